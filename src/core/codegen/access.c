/* Cuts an access into the widest pieces that are contiguous and aligned, or goes lane by lane. */
#include "core/codegen/access.h"

#include <limits.h>

#include "core/codegen/spelling.h"

enum { MAX_PIECES = 16 }; /* Of one access. */

static int element_bytes(const Access *access) {
  return (int)frit_type_size(access->tensor->value->type);
}

/* The access with `lane` in place of the hook's own. */
static Access at_lane(Hook *hook, const Access *access, const Index *lane) {
  IndexPool *pool = hook->emitter->pool;
  const Index **values = hook->variables.items;
  values[0] = lane;
  const Index *offset = index_substitute(pool, access->offset, values);
  const Access moved = {access->tensor, offset, index_substitute(pool, access->guard, values)};
  values[0] = hook->lane;
  return moved;
}

/* Whether `count` elements from `first` move as one piece, which `piece` then is. */
static bool find_piece(Hook *hook, const Access *access, int first, int count, Access *piece) {
  IndexPool *pool = hook->emitter->pool;
  const Index *within = index_variable(pool, 0, count);
  const Access own = at_lane(hook, access, index_affine(pool, within, 1, first));
  const Index *start = index_subtract(pool, own.offset, within);
  if ((start->variables | own.guard->variables) & hook->varying) return false;
  if (index_common_factor(start) % count != 0) return false;
  *piece = (Access){access->tensor, index_divide(pool, start, count), own.guard};
  return true;
}

/* Of the access's `width` elements, those in each piece; or 0 if it must go lane by lane. */
static int cut_into_pieces(Hook *hook, const Access *access, int width, Access *pieces) {
  const int64_t widest = smaller(VECTOR_BYTES, (int64_t)access->tensor->alignment);
  int count = (int)smaller(width, widest / element_bytes(access));
  for (; count > 1 && count * element_bytes(access) >= WORD_BYTES && width / count <= MAX_PIECES;
       count /= 2) {
    int first = 0;
    while (first < width && find_piece(hook, access, first, count, &pieces[first / count])) {
      first += count;
    }
    if (first == width) return count;
  }
  return 0;
}

/* How many neighbouring lanes read the same element, as those of packed weights do. */
static int count_sharers(Hook *hook, const Access *access) {
  IndexPool *pool = hook->emitter->pool;
  int sharers = 1;
  for (int more = 2; more < hook->width; more *= 2) {
    const Index *leader = index_affine(pool, index_divide(pool, hook->lane, more), more, 0);
    const Access led = at_lane(hook, access, leader);
    if (led.offset == access->offset && led.guard == access->guard) sharers = more;
  }
  return sharers;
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

/* Reads pieces into an array of words, and gives the expression of a lane's bits. Its text is NULL
 * if the access has no pieces. */
static Operand read_pieces(Hook *hook, const Access *access) {
  Arena *arena = hook->emitter->arena;
  IndexPool *pool = hook->emitter->pool;
  const int sharers = count_sharers(hook, access);
  const int width = hook->width / sharers;
  const Access distinct =
      at_lane(hook, access, index_affine(pool, index_variable(pool, 0, width), sharers, 0));
  Access pieces[MAX_PIECES];
  const int count = cut_into_pieces(hook, &distinct, width, pieces);
  if (!count) return (Operand){0};

  const int size = element_bytes(access);
  Text words = {.arena = arena};
  for (int i = 0; i < width / count; i++) {
    text_append(&words, "%swords_%d(%s)", i ? ", " : "", count * size,
                define_bits(hook, &pieces[i], count * size).text);
  }
  const char *array = hook_name(hook, "words");
  hook_line(hook, false, "const uint %s[%d] = {%s};", array, width * size / WORD_BYTES,
            text_string(&words));
  const char *at = sharers > 1 ? arena_format(arena, "(lane / %d)", sharers) : "lane";
  if (size == WORD_BYTES) return (Operand){arena_format(arena, "%s[%s]", array, at), true};
  if (size > WORD_BYTES) {
    return (Operand){
        arena_format(arena, "make_uint2(%s[2 * %s], %s[2 * %s + 1])", array, at, array, at), true};
  }
  const int per_word = WORD_BYTES / size;
  return (Operand){arena_format(arena, "%s[%s / %d] >> %s %% %d * %d", array, at, per_word, at,
                                per_word, CHAR_BIT * size),
                   true};
}

Operand access_load(Hook *hook, const Access *access) {
  Arena *arena = hook->emitter->arena;
  const uint32_t key[] = {access->tensor->id, access->offset->id, access->guard->id};
  const void **slot = table_slot(arena, &hook->known, key, sizeof(key));
  if (*slot) return *(const Operand *)*slot;

  const FritType type = access->tensor->value->type;
  Operand value = read_pieces(hook, access);
  if (!value.text) value = define_bits(hook, access, element_bytes(access));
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
  const char *numbers[VECTOR_BYTES] = {0};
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
  const int lanes = cut_into_pieces(hook, access, hook->width, pieces);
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
    const Operand at = hook_index(hook, pieces[i].offset);
    const Operand test = spell_test(hook, pieces[i].guard);
    text_append(&hook->after, "  %swrite_%d(%s, %s, %s);\n", test.text,
                lanes * element_bytes(access), buffer, at.text,
                encode_lanes(hook, type, array, i * lanes, lanes));
  }
}
