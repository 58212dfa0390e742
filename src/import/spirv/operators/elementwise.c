/* TOSA's elementwise operators and conversions. Each enum lists an instruction's operands. */
#include <float.h>
#include <limits.h>
#include <math.h>

#include "import/spirv/operators/tosa.h"

enum { WORD_BITS = 32, MAX_SHIFT = 63 };

FritValue tosa_plain(Tosa *tosa) {
  const FritValue *x = tosa->operands;
  return frit_elementwise(tosa->graph, tosa->row->variant, x[0], tosa->count > 1 ? x[1] : FRIT_NONE,
                          tosa->count > 2 ? x[2] : FRIT_NONE);
}

static FritValue unless_nan(const Tosa *tosa, FritValue x, FritValue otherwise) {
  return frit_select(tosa->graph, frit_unary(tosa->graph, FRIT_OP_IS_NAN, x), otherwise, x);
}

FritValue tosa_extremum(Tosa *tosa) {
  enum { NAN_MODE, FIRST, SECOND };
  FritValue a = tosa->operands[FIRST];
  FritValue b = tosa->operands[SECOND];
  if (tosa_ignores_nan(tosa, NAN_MODE, a)) {
    a = unless_nan(tosa, a, b);
    b = unless_nan(tosa, b, a);
  }
  return frit_binary(tosa->graph, tosa->row->variant, a, b);
}

FritValue tosa_clamp(Tosa *tosa) {
  enum { LEAST, MOST, NAN_MODE, INPUT };
  const FritValue least = tosa_scalar(tosa, LEAST);
  const FritValue most = tosa_scalar(tosa, MOST);
  const FritValue is_in_order = frit_binary(tosa->graph, FRIT_OP_LESS_EQUAL, least, most);
  SPIRV_REQUIRE(tosa->cursor, !tosa_is_zero(tosa, is_in_order),
                "the bounds of CLAMP are NaN, or not in order");
  FritValue x = tosa->operands[INPUT];
  if (tosa_ignores_nan(tosa, NAN_MODE, x)) x = unless_nan(tosa, x, least);
  return frit_elementwise(tosa->graph, FRIT_OP_CLAMP, x, least, most);
}

FritValue tosa_arithmetic_shift(Tosa *tosa) {
  enum { ROUNDS, INPUT, SHIFT };
  FritOperatorGraph *graph = tosa->graph;
  const FritValue x = tosa->operands[INPUT];
  const FritValue shift = tosa->operands[SHIFT];
  const FritValue shifted = frit_binary(graph, FRIT_OP_SHIFT_RIGHT, x, shift);
  if (!tosa_integer(tosa, ROUNDS, 0, 1)) return shifted;
  const FritValue doubled =
      frit_binary(graph, FRIT_OP_SHIFT_RIGHT, x, tosa_with(tosa, FRIT_OP_SUB, shift, 1));
  const FritValue last_out =
      frit_binary(graph, FRIT_OP_AND, doubled, tosa_with(tosa, FRIT_OP_MIN, shift, 1));
  return frit_add(graph, shifted, last_out);
}

FritValue tosa_logical_shift(Tosa *tosa) {
  const FritType own = tosa_desc(tosa, tosa->operands[0])->type;
  const FritValue x = tosa_as(tosa, tosa->operands[0], tosa_unsigned(own));
  const FritValue shift = tosa_as(tosa, tosa->operands[1], tosa_unsigned(own));
  return tosa_as(tosa, frit_binary(tosa->graph, FRIT_OP_SHIFT_RIGHT, x, shift), own);
}

FritValue tosa_scale(const Tosa *tosa, FritValue x, FritValue multiplier, FritValue shift,
                     bool rounds_twice) {
  FritOperatorGraph *graph = tosa->graph;
  const FritValue wide_shift = tosa_as(tosa, shift, FRIT_I64);
  const FritValue one = frit_scalar(graph, FRIT_I64, 1);
  FritValue half =
      frit_binary(graph, FRIT_OP_SHIFT_LEFT, one, tosa_with(tosa, FRIT_OP_SUB, wide_shift, 1));
  if (rounds_twice) {
    /* As if the product had first been rounded to its high word. */
    const FritValue applies =
        tosa_as(tosa, tosa_with(tosa, FRIT_OP_GREATER_EQUAL, shift, WORD_BITS), FRIT_I64);
    const FritValue nudge = tosa_with(tosa, FRIT_OP_SHIFT_LEFT, applies, WORD_BITS - 2);
    const FritValue is_negative = tosa_with(tosa, FRIT_OP_LESS, x, 0);
    const FritValue lowered = frit_sub(graph, half, nudge);
    half = frit_select(graph, is_negative, lowered, frit_add(graph, half, nudge));
  }
  const FritValue wide = tosa_as(tosa, x, FRIT_I64);
  const FritValue product = frit_mul(graph, wide, tosa_as(tosa, multiplier, FRIT_I64));
  return frit_binary(graph, FRIT_OP_SHIFT_RIGHT, frit_add(graph, product, half), wide_shift);
}

/* Of a 64-bit product. Those that only come at `prepare` cannot be checked. */
static void check_shifts(const Tosa *tosa, size_t operand) {
  const FritValue shifts = tosa->operands[operand];
  if (!frit_value_is_known(tosa->graph, shifts)) return;
  const size_t count = (size_t)frit_desc_elements(tosa_desc(tosa, shifts));
  const int64_t *items = tosa_integers(tosa, operand, count, 0).items;
  for (size_t i = 0; i < count; i++) {
    SPIRV_REQUIRE(tosa->cursor, items[i] <= MAX_SHIFT,
                  "%s shifts by %" PRId64 ", but the most is %d", tosa->row->name, items[i],
                  MAX_SHIFT);
  }
}

FritValue tosa_multiply(Tosa *tosa) {
  enum { FIRST, SECOND, SHIFT };
  const FritValue a = tosa->operands[FIRST];
  const FritValue b = tosa->operands[SECOND];
  if (frit_type_is_float(tosa_desc(tosa, a)->type)) {
    tosa_require_zero(tosa, SHIFT);
    return frit_mul(tosa->graph, a, b);
  }
  check_shifts(tosa, SHIFT);
  const FritValue shift = tosa_scalar(tosa, SHIFT);
  const FritValue wide_a = tosa_widened(tosa, a, FRIT_I32);
  const FritValue wide_b = tosa_widened(tosa, b, FRIT_I32);
  if (tosa_is_zero(tosa, shift)) return frit_mul(tosa->graph, wide_a, wide_b);
  return tosa_as(tosa, tosa_scale(tosa, wide_a, wide_b, shift, false), FRIT_I32);
}

FritValue tosa_centre(const Tosa *tosa, FritValue x, size_t zero_point, FritType type) {
  if (frit_type_is_float(tosa_desc(tosa, x)->type)) {
    tosa_require_zero(tosa, zero_point);
    return x;
  }
  const FritValue zero = tosa_scalar(tosa, zero_point);
  x = tosa_widened(tosa, x, type);
  return tosa_is_zero(tosa, zero) ? x : frit_sub(tosa->graph, x, tosa_widened(tosa, zero, type));
}

/* One more than the greatest value of an integer type. */
static double limit_of(FritType type) {
  return ldexp(1, (int)frit_type_size(type) * CHAR_BIT - (type != tosa_unsigned(type)));
}

FritValue tosa_saturate(const Tosa *tosa, FritValue x, FritValue zero_point, FritType type) {
  const double limit = limit_of(type);
  const FritValue sum =
      frit_add(tosa->graph, x, tosa_widened(tosa, zero_point, tosa_desc(tosa, x)->type));
  const double least = type == tosa_unsigned(type) ? 0 : -limit;
  return tosa_as(tosa, frit_elementwise_with(tosa->graph, FRIT_OP_CLAMP, sum, least, limit - 1),
                 type);
}

FritValue tosa_negate(Tosa *tosa) {
  enum { INPUT, INPUT_ZERO, OUTPUT_ZERO };
  const FritType type = tosa_desc(tosa, tosa->operands[INPUT])->type;
  const FritType wide = type == FRIT_I64 ? type : FRIT_I32;
  const FritValue negated = frit_unary(tosa->graph, FRIT_OP_NEG,
                                       tosa_centre(tosa, tosa->operands[INPUT], INPUT_ZERO, wide));
  if (!frit_type_is_float(type))
    return tosa_saturate(tosa, negated, tosa_scalar(tosa, OUTPUT_ZERO), type);
  tosa_require_zero(tosa, OUTPUT_ZERO);
  return negated;
}

/* An i16 has a table entry every 2^7 values, and is interpolated between them. */
FritValue tosa_table(Tosa *tosa) {
  enum { INPUT, TABLE };
  enum { FRACTION_BITS = 7, BYTE_ENTRIES = 256, WORD_ENTRIES = 513 };
  FritOperatorGraph *graph = tosa->graph;
  const FritType type = tosa_desc(tosa, tosa->operands[INPUT])->type;
  const FritValue table = tosa_tensor(tosa, TABLE, 1);
  tosa_require_type(tosa, TABLE, type);
  const int64_t entries = tosa_desc(tosa, table)->extents[0];
  SPIRV_REQUIRE(
      tosa->cursor,
      (type == FRIT_I8 && entries == BYTE_ENTRIES) || (type == FRIT_I16 && entries == WORD_ENTRIES),
      "a table has %d entries for i8 or %d for i16, not %" PRId64 " for %s", BYTE_ENTRIES,
      WORD_ENTRIES, entries, frit_type_name(type));
  const FritValue place = tosa_as(
      tosa,
      tosa_with(tosa, FRIT_OP_ADD, tosa_as(tosa, tosa->operands[INPUT], FRIT_I32), limit_of(type)),
      FRIT_U32);
  if (type == FRIT_I8) return frit_gather(graph, table, place, 0);

  const FritValue index = tosa_with(tosa, FRIT_OP_SHIFT_RIGHT, place, FRACTION_BITS);
  const FritValue fraction =
      tosa_as(tosa, tosa_with(tosa, FRIT_OP_AND, place, (1 << FRACTION_BITS) - 1), FRIT_I32);
  const FritValue base = tosa_as(tosa, frit_gather(graph, table, index, 0), FRIT_I32);
  const FritValue next =
      tosa_as(tosa, frit_gather(graph, table, tosa_with(tosa, FRIT_OP_ADD, index, 1), 0), FRIT_I32);
  const FritValue rise = frit_mul(graph, frit_sub(graph, next, base), fraction);
  return frit_add(graph, tosa_with(tosa, FRIT_OP_SHIFT_LEFT, base, FRACTION_BITS), rise);
}

/* A binary search for the highest bit, which leaves 0 or 1 in `rest`. */
FritValue tosa_leading_zeros(const Tosa *tosa, FritValue x) {
  FritOperatorGraph *graph = tosa->graph;
  FritValue rest = tosa_as(tosa, x, FRIT_U32);
  FritValue zeros = frit_scalar(graph, FRIT_U32, WORD_BITS);
  for (int step = WORD_BITS / 2; step > 0; step /= 2) {
    const FritValue reaches = tosa_with(tosa, FRIT_OP_GREATER_EQUAL, rest, ldexp(1, step));
    const FritValue shift = tosa_with(tosa, FRIT_OP_MUL, tosa_as(tosa, reaches, FRIT_U32), step);
    rest = frit_binary(graph, FRIT_OP_SHIFT_RIGHT, rest, shift);
    zeros = frit_sub(graph, zeros, shift);
  }
  return tosa_as(tosa, frit_sub(graph, zeros, rest), FRIT_I32);
}

FritValue tosa_count_zeros(Tosa *tosa) {
  SPIRV_REQUIRE(tosa->cursor, tosa_desc(tosa, tosa->operands[0])->type == FRIT_I32,
                "CLZ takes i32");
  return tosa_leading_zeros(tosa, tosa->operands[0]);
}

/* A cast to bf16 goes by way of f32, where a large i32 could round onto a tie. So the bits that f32
 * may lack are folded into the lowest that it always has. */
static FritValue exact_in_f32(const Tosa *tosa, FritValue x) {
  enum { EXACT_LIMIT = 1 << FLT_MANT_DIG, LOW_BITS = (1 << (WORD_BITS - 1 - FLT_MANT_DIG)) - 1 };
  FritOperatorGraph *graph = tosa->graph;
  const FritValue carry =
      tosa_with(tosa, FRIT_OP_ADD, tosa_with(tosa, FRIT_OP_AND, x, LOW_BITS), LOW_BITS);
  const FritValue folded =
      tosa_with(tosa, FRIT_OP_AND, frit_binary(graph, FRIT_OP_OR, x, carry), -1 - LOW_BITS);
  const FritValue bounded =
      frit_elementwise_with(graph, FRIT_OP_CLAMP, x, -EXACT_LIMIT, EXACT_LIMIT);
  return frit_select(graph, frit_binary(graph, FRIT_OP_EQUAL, x, bounded), x, folded);
}

/* Floats round to nearest and saturate. The greatest i32 is no f32, so it is chosen apart. */
FritValue tosa_cast(Tosa *tosa) {
  FritOperatorGraph *graph = tosa->graph;
  const FritType from = tosa_desc(tosa, tosa->operands[0])->type;
  if (from == FRIT_I32 && tosa->type == FRIT_BF16)
    return frit_cast(graph, exact_in_f32(tosa, tosa->operands[0]), FRIT_BF16);
  if (!frit_type_is_float(from) || frit_type_is_float(tosa->type) || tosa->type == FRIT_BOOL) {
    return frit_cast(graph, tosa->operands[0], tosa->type);
  }
  const double limit = limit_of(tosa->type);
  const FritValue whole = frit_unary(
      graph, FRIT_OP_ROUND, tosa_as(tosa, tosa->operands[0], from == FRIT_F64 ? from : FRIT_F32));
  const FritValue fits = tosa_with(tosa, FRIT_OP_LESS, whole, limit);
  const FritValue zero = frit_scalar(graph, tosa_desc(tosa, whole)->type, 0);
  const FritValue bounded =
      frit_select(graph, fits, tosa_with(tosa, FRIT_OP_MAX, whole, -limit), zero);
  const FritValue greatest = frit_scalar(graph, tosa->type, limit - 1);
  return frit_select(graph, fits, frit_cast(graph, bounded, tosa->type), greatest);
}

/* With room for the difference of two. */
static FritValue read_as(const Tosa *tosa, FritValue x, bool is_unsigned) {
  const FritType type = tosa_desc(tosa, x)->type;
  SPIRV_REQUIRE(tosa->cursor, type != tosa_unsigned(type), "RESCALE takes integers, not %s",
                frit_type_name(type));
  if (frit_type_size(type) < sizeof(int32_t))
    return tosa_as(tosa, is_unsigned ? tosa_as(tosa, x, tosa_unsigned(type)) : x, FRIT_I32);
  SPIRV_REQUIRE(tosa->cursor, !is_unsigned, "only 8-bit and 16-bit integers may be unsigned");
  return x;
}

/* Whether the scale is known to be 1, as it is where a RESCALE only changes the sign. */
static bool keeps_scale(const Tosa *tosa, size_t multiplier, size_t shift) {
  for (size_t operand = multiplier; operand <= shift; operand++) {
    const FritValue value = tosa->operands[operand];
    if (frit_desc_elements(tosa_desc(tosa, value)) != 1) return false;
    if (!frit_value_is_known(tosa->graph, value)) return false;
  }
  const int64_t bits = tosa_integer(tosa, shift, INT64_MIN, INT64_MAX);
  return bits > 0 && bits < WORD_BITS &&
         tosa_integer(tosa, multiplier, INT64_MIN, INT64_MAX) == INT64_C(1) << bits;
}

/* Inexact rounding may be done exactly. Mode 0 is not defined, but modules use it, and Arm's
 * emulation layer rounds once for it. */
FritValue tosa_rescale(Tosa *tosa) {
  enum {
    SCALE_32,
    ROUNDING,
    PER_CHANNEL,
    INPUT_UNSIGNED,
    OUTPUT_UNSIGNED,
    INPUT,
    MULTIPLIER,
    SHIFT,
    INPUT_ZERO,
    OUTPUT_ZERO
  };
  enum { ROUND_TWICE = 3 };
  const bool rounds_twice = tosa_integer(tosa, ROUNDING, 0, ROUND_TWICE) == ROUND_TWICE;
  const bool is_scale_32 = tosa_integer(tosa, SCALE_32, 0, 1);
  SPIRV_REQUIRE(tosa->cursor, is_scale_32 || !rounds_twice,
                "double rounding needs 32-bit multipliers");
  SPIRV_REQUIRE(tosa->cursor, tosa->type != tosa_unsigned(tosa->type), "RESCALE gives integers");
  const bool from_unsigned = tosa_integer(tosa, INPUT_UNSIGNED, 0, 1);
  const bool to_unsigned = tosa->result.is_unsigned = tosa_integer(tosa, OUTPUT_UNSIGNED, 0, 1);

  const FritTensorDesc *desc = tosa_desc(tosa, tosa->operands[INPUT]);
  SPIRV_REQUIRE(tosa->cursor, !is_scale_32 || desc->type != FRIT_I64,
                "48-bit integers need 16-bit multipliers");
  check_shifts(tosa, SHIFT);
  const bool per_channel = tosa_integer(tosa, PER_CHANNEL, 0, desc->rank > 0);
  const FritInts channels = {per_channel ? &desc->extents[desc->rank - 1] : NULL, per_channel};
  const FritValue multiplier =
      frit_reshape(tosa->graph, tosa_widened(tosa, tosa->operands[MULTIPLIER], FRIT_I32), channels);
  const FritValue shift = frit_reshape(tosa->graph, tosa->operands[SHIFT], channels);

  const FritValue x = read_as(tosa, tosa->operands[INPUT], from_unsigned);
  const FritValue input_zero = read_as(tosa, tosa_scalar(tosa, INPUT_ZERO), from_unsigned);
  const FritValue centred =
      frit_sub(tosa->graph, x, tosa_as(tosa, input_zero, tosa_desc(tosa, x)->type));
  /* A wide input needs the 64 bits in any case, to take the zero point without overflow. */
  const bool is_narrow = frit_type_size(desc->type) < sizeof(int32_t);
  const FritValue scaled = is_narrow && keeps_scale(tosa, MULTIPLIER, SHIFT)
                               ? centred
                               : tosa_scale(tosa, centred, multiplier, shift, rounds_twice);
  const FritValue zero_point = read_as(tosa, tosa_scalar(tosa, OUTPUT_ZERO), to_unsigned);
  return tosa_as(
      tosa,
      tosa_saturate(tosa, scaled, zero_point, to_unsigned ? tosa_unsigned(tosa->type) : tosa->type),
      tosa->type);
}
