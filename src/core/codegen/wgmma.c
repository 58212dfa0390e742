/* The instruction names each of its registers, so their number cannot be a macro's parameter. Its
 * operands are the sums, and then those of `Input`. */
#include "core/codegen/wgmma.h"

/* A left operand is four words, or else a descriptor and whether it is transposed. */
enum Input { RIGHT, ADDS, RIGHT_IS_TRANSPOSED, LEFT };

void emit_wgmma(Emitter *emitter, const Staging *staging, int side, int columns,
                bool from_registers) {
  const int count = columns / 2; /* The sums of one thread. */
  Text *text = &emitter->constants;
  text_append(text,
              "#define WGMMA_%d(sums, left, right, adds) asm volatile( \\\n"
              "  HOPPER(\"wgmma.mma_async.sync.aligned.m64n%d\" WGMMA_FORM \" {",
              side, columns);
  for (int i = 0; i < count; i++) text_append(text, "%s%%%d", i ? "," : "", i);
  const int left = count + LEFT;
  if (from_registers) {
    text_append(text, "}, {%%%d,%%%d,%%%d,%%%d}", left, left + 1, left + 2, left + 3);
  } else {
    text_append(text, "}, %%%d", left);
  }
  text_append(text, ", %%%d, %%%d", count + RIGHT, count + ADDS);
  if (staging->type == FRIT_F16) { /* The operands' signs, and whether each is transposed. */
    text_append(text, ", 1, 1");
    if (!from_registers) text_append(text, ", %%%d", left + 1);
    text_append(text, ", %%%d", count + RIGHT_IS_TRANSPOSED);
  }
  text_append(text, ";\") \\\n  : ");
  for (int i = 0; i < count; i++) text_append(text, "%sSUM(sums[%d])", i ? ", " : "", i);
  text_append(text,
              " \\\n  : \"l\"(right), \"n\"(adds), \"n\"(1 - ALONG_DEPTH(%d)), %s : \"memory\")\n",
              side,
              from_registers ? "\"r\"(left[0]), \"r\"(left[1]), \"r\"(left[2]), \"r\"(left[3])"
                             : "\"l\"(left), \"n\"(1 - ALONG_DEPTH(0))");
}
