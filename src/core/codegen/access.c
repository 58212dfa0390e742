/* Cuts an access into the widest pieces that are contiguous and aligned, or else goes lane by lane.
 */
#include "core/codegen/access.h"

#include "core/base/arithmetic.h"
#include "core/codegen/spelling.h"
#include "core/fusion/cost.h"

enum { WORD_BYTES = 4, MAX_PIECES = VECTOR_BYTES };

static int element_bytes(const Access *access) {
  return (int)frit_type_size(access->tensor->value->type);
}

/* Whether `lanes` lanes from `first` move as one piece, which `piece` then is. */
static bool find_piece(Hook *hook, const Access *access, int first, int lanes, Access *piece) {
  IndexPool *pool = hook->emitter->pool;
  const Index **values = hook->variables.items;
  const Index *within = index_variable(pool, 0, lanes);
  values[0] = index_affine(pool, within, 1, first);
  const Index *offset = index_substitute(pool, access->offset, values);
  const Index *guard = index_substitute(pool, access->guard, values);
  values[0] = hook->lane;

  const Index *start = index_subtract(pool, offset, within);
  if ((start->variables | guard->variables) & hook->varying) return false;
  if (index_common_factor(start) % lanes != 0) return false;
  *piece = (Access){access->tensor, index_divide(pool, start, lanes), guard};
  return true;
}

/* The lanes in each piece, or 0 if the access must go lane by lane. */
static int cut_into_pieces(Hook *hook, const Access *access, Access *pieces) {
  const int64_t widest = smaller(VECTOR_BYTES, (int64_t)access->tensor->alignment);
  int lanes = (int)smaller(hook->width, widest / element_bytes(access));
  for (; lanes > 1 && lanes * element_bytes(access) >= WORD_BYTES; lanes /= 2) {
    int first = 0;
    while (first < hook->width && find_piece(hook, access, first, lanes, &pieces[first / lanes])) {
      first += lanes;
    }
    if (first == hook->width) return lanes;
  }
  return 0;
}

bool access_is_chunk(Hook *hook, const Access *access, Access *chunk) {
  return access->tensor->alignment >= VECTOR_BYTES &&
         hook->width * element_bytes(access) == VECTOR_BYTES &&
         find_piece(hook, access, 0, hook->width, chunk);
}

Operand access_read(Hook *hook, const Access *piece, int bytes) {
  Arena *arena = hook->emitter->arena;
  if (index_is(piece->guard, 0)) return (Operand){arena_format(arena, "ZERO_%d", bytes), false};
  const Operand at = hook_index(hook, piece->offset);
  const char *read = arena_format(arena, "read_%d(%s, %s)", bytes,
                                  buffer_name(hook->emitter, piece->tensor), at.text);
  if (index_is(piece->guard, 1)) return (Operand){read, at.varies};
  const Operand guard = hook_condition(hook, piece->guard);
  return (Operand){arena_format(arena, "%s ? %s : ZERO_%d", guard.text, read, bytes),
                   at.varies || guard.varies};
}

static Operand define_bits(Hook *hook, const Access *piece, int bytes) {
  const char *type = bytes == VECTOR_BYTES ? "uint4" : "uint2";
  if (bytes <= WORD_BYTES) type = "uint";
  return hook_define(hook, type, "bits", access_read(hook, piece, bytes), NULL);
}

/* Reads the pieces into an array of words, and gives the expression of a lane's bits. */
static Operand read_pieces(Hook *hook, const Access *pieces, int lanes) {
  Arena *arena = hook->emitter->arena;
  const int size = element_bytes(pieces);
  Text words = {.arena = arena};
  for (int i = 0; i < hook->width / lanes; i++) {
    text_append(&words, "%swords_%d(%s)", i ? ", " : "", lanes * size,
                define_bits(hook, &pieces[i], lanes * size).text);
  }
  const char *array = hook_name(hook, "words");
  hook_line(hook, false, "const uint %s[%d] = {%s};", array, hook->width * size / WORD_BYTES,
            text_string(&words));
  if (size == WORD_BYTES) return (Operand){arena_format(arena, "%s[lane]", array), true};
  if (size > WORD_BYTES) {
    return (Operand){
        arena_format(arena, "make_uint2(%s[2 * lane], %s[2 * lane + 1])", array, array), true};
  }
  const int per_word = WORD_BYTES / size;
  return (Operand){
      arena_format(arena, "%s[lane / %d] >> lane %% %d * %d", array, per_word, per_word, 8 * size),
      true};
}

Operand access_load(Hook *hook, const Access *access) {
  Arena *arena = hook->emitter->arena;
  const uint32_t key[] = {access->tensor->id, access->offset->id, access->guard->id};
  const void **slot = table_slot(arena, &hook->known, key, sizeof(key));
  if (*slot) return *(const Operand *)*slot;

  Access pieces[MAX_PIECES];
  const int lanes = cut_into_pieces(hook, access, pieces);
  const FritType type = access->tensor->value->type;
  Operand value =
      lanes ? read_pieces(hook, pieces, lanes) : define_bits(hook, access, element_bytes(access));
  value.text = arena_format(arena, "decode_%s(%s)", frit_type_name(type), value.text);
  value = hook_define(hook, register_name(type), "loaded", value, NULL);
  *slot = arena_copy(arena, &value, 1, sizeof(value));
  return value;
}

const char *gather_lanes(Hook *hook, FritType type, Operand value) {
  const char *array = hook_name(hook, "lanes");
  hook_line(hook, false, "%s %s[%d];", register_name(type), array, hook->width);
  hook_line(hook, true, "%s[lane] = %s;", array, value.text);
  return array;
}

/* A call that fills a word, or two for a 64-bit type, from `numbers` and those `step` apart. */
static const char *encode_word(Arena *arena, FritType type, const char *const *numbers, int step) {
  Text text = {.arena = arena};
  text_append(&text, "encode_%s(%s", frit_type_name(type), numbers[0]);
  for (int i = 1; i < WORD_BYTES / (int)frit_type_size(type); i++) {
    text_append(&text, ", %s", numbers[(ptrdiff_t)i * step]);
  }
  text_append(&text, ")");
  return text_string(&text);
}

const char *encode_lanes(Hook *hook, FritType type, const char *array, int first, int count) {
  Arena *arena = hook->emitter->arena;
  const int size = (int)frit_type_size(type);
  const char *numbers[MAX_PIECES] = {0};
  for (int i = 0; i < count; i++) numbers[i] = arena_format(arena, "%s[%d]", array, first + i);
  Text words = {.arena = arena};
  for (int i = 0; i < count; i += (int)ceil_divide(WORD_BYTES, size)) {
    const char *word = encode_word(arena, type, &numbers[i], 1);
    if (size > WORD_BYTES) word = arena_format(arena, "%s.x, %s.y", word, word);
    text_append(&words, "%s%s", i ? ", " : "", word);
  }
  if (count * size == WORD_BYTES) return text_string(&words);
  return arena_format(arena, "make_uint%d(%s)", count * size / WORD_BYTES, text_string(&words));
}

/* What goes before a statement that needs `guard`. */
static Operand spell_test(Hook *hook, const Index *guard) {
  if (index_is(guard, 1)) return (Operand){"", false};
  const Operand holds = hook_condition(hook, guard);
  return (Operand){arena_format(hook->emitter->arena, "if (%s) ", holds.text), holds.varies};
}

void access_store(Hook *hook, const Access *access, Operand value) {
  const char *buffer = buffer_name(hook->emitter, access->tensor);
  const FritType type = access->tensor->value->type;
  Access pieces[MAX_PIECES];
  const int lanes = cut_into_pieces(hook, access, pieces);
  if (!lanes) {
    const Operand at = hook_index(hook, access->offset);
    const Operand test = spell_test(hook, access->guard);
    hook_line(hook, at.varies || test.varies || value.varies, "%swrite_%d(%s, %s, %s);", test.text,
              element_bytes(access), buffer, at.text,
              encode_word(hook->emitter->arena, type, &value.text, 0));
    return;
  }
  const char *array = gather_lanes(hook, type, value);
  for (int i = 0; i < hook->width / lanes; i++) {
    text_append(&hook->after, "  %swrite_%d(%s, %s, %s);\n", spell_test(hook, pieces[i].guard).text,
                lanes * element_bytes(access), buffer, hook_index(hook, pieces[i].offset).text,
                encode_lanes(hook, type, array, i * lanes, lanes));
  }
}
