/* The arena's way out is put aside while the work runs. */
#include "import/onnx/attempt.h"

#include <string.h>

static FritStatus arm_and_work(Arena *arena, void (*work)(void *context), void *context) {
  if (setjmp(arena->escape)) return arena->status;
  work(context);
  return FRIT_OK;
}

FritStatus attempt(Arena *arena, void (*work)(void *context), void *context) {
  jmp_buf outer;
  memcpy(outer, arena->escape, sizeof(outer));
  const FritStatus status = arm_and_work(arena, work, context);
  memcpy(arena->escape, outer, sizeof(outer));
  return status;
}
