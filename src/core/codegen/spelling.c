/* The text of numbers and operations, which is the same in both dialects. */
#include "core/codegen/spelling.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "core/base/text.h"

FritType register_type(FritType type) {
  if (frit_type_is_float(type) || frit_type_size(type) >= sizeof(int32_t))
    return type_widened(type);
  return type_is_signed(type) ? FRIT_I32 : FRIT_U32;
}

const char *register_name(FritType type) {
  static const char *const names[] = {
      [FRIT_F32] = "float", [FRIT_F64] = "double", [FRIT_I32] = "int",
      [FRIT_U32] = "uint",  [FRIT_I64] = "long",   [FRIT_U64] = "ulong"};
  return names[register_type(type)];
}

/* Nine digits name any f32. The host's locale may put anything between the first and the rest. */
static const char *spell_magnitude(Arena *arena, double magnitude) {
  if (isinf(magnitude)) return "INFINITY";
  const char *digits = arena_format(arena, "%.9g", magnitude);
  const int whole = (int)strspn(digits, "0123456789");
  const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
  return arena_format(arena, "%.*s.%s%sf", whole, digits, isdigit(*rest) ? "" : "0", rest);
}

const char *spell_literal(Arena *arena, FritType type, Scalar number) {
  const uint64_t bits = (uint64_t)number.integer;
  switch (register_type(type)) {
    case FRIT_F32:
      if (isnan(number.real)) return "NAN";
      const char *magnitude = spell_magnitude(arena, fabsf((float)number.real));
      return signbit(number.real) ? arena_format(arena, "(-%s)", magnitude) : magnitude;
    case FRIT_U32: return arena_format(arena, "%uu", (unsigned)bits);
    case FRIT_I32:
      return arena_format(arena, number.integer < 0 ? "int(0x%xu)" : "%u", (unsigned)bits);
    default:
      return arena_format(arena, "decode_%s(make_uint2(%uu, %uu))", frit_type_name(type),
                          (unsigned)bits, (unsigned)(bits >> 32));
  }
}

/* Converts to the register type, and wraps a narrow integer around. */
static const char *spell_result(Arena *arena, FritType type, const char *number) {
  if (!frit_type_is_float(type) && type != FRIT_BOOL && frit_type_size(type) < sizeof(int32_t)) {
    return arena_format(arena, "decode_%s(uint(%s))", frit_type_name(type), number);
  }
  return arena_format(arena, "%s(%s)", register_name(type), number);
}

const char *spell_operation(Arena *arena, FritOp op, FritType type, const char *const *operands) {
  static const char *const word_characters = "abcdefghijklmnopqrstuvwxyz_0123456789.";
  const ScalarOp *row = scalar_op(op);
  Text text = {.arena = arena};
  for (const char *at = frit_type_is_float(type) ? row->real_formula : row->integer_formula; *at;) {
    const int word = (int)strspn(at, word_characters);
    if (word == 1 && *at >= 'a' && *at < 'a' + row->arity) {
      text_append(&text, "%s", operands[*at - 'a']);
    } else {
      text_append(&text, "%.*s", word ? word : 1, at);
    }
    at += word ? word : 1;
  }
  if (row->is_test) return arena_format(arena, "uint(%s)", text_string(&text));
  return frit_type_is_float(type) ? text_string(&text)
                                  : spell_result(arena, type, text_string(&text));
}

const char *spell_cast(Arena *arena, const char *operand, FritType from, FritType to) {
  if (to == FRIT_BOOL) return arena_format(arena, "uint(!(%s == 0))", operand);
  if (to != type_widened(to)) {
    return arena_format(arena, "round_%s(float(%s))", frit_type_name(to), operand);
  }
  if (frit_type_is_float(from) && !frit_type_is_float(to) && frit_type_size(to) < sizeof(int32_t)) {
    operand = arena_format(arena, "int(%s)", operand);
  }
  /* Mesa 22's lavapipe compares a sign-extended integer with a constant wrongly. */
  if (to == FRIT_I64 && from != FRIT_I64 && type_is_signed(from) && !frit_type_is_float(from)) {
    return arena_format(arena, "(long(uint(%s) ^ 0x80000000u) - long(0x80000000u))", operand);
  }
  return spell_result(arena, to, operand);
}

const char *spell_bit_cast(Arena *arena, const char *operand, FritType from, FritType to) {
  return arena_format(arena, "decode_%s(encode_%s(%s))", register_format(to), register_format(from),
                      operand);
}

void require_32_bits(Arena *arena, int64_t number) {
  if (number >= -INT32_MAX && number <= INT32_MAX) return;
  arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "an index reaches %lld, but kernels count in 32 bits",
             (long long)number);
}
