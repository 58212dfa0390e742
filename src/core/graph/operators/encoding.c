/* Bit casts and small floats. Kernels reinterpret only whole words, so every narrower float is
 * taken apart and put together by integer arithmetic on the bits of an f32. */
#include <math.h>

#include "core/graph/lower.h"

enum { F32_FRACTION_BITS = 23, F32_BIAS = 127, F32_SIGN_BIT = 31, POWER_NAN = 0xff };

/* A code is a sign bit and a magnitude. Magnitudes rise with the numbers that they stand for. */
typedef struct Format {
  int sign_bit;
  int fraction_bits;
  int bias;
  int largest; /* The magnitude of the greatest finite number. */
  int nan;     /* Where this is the sign bit alone, there is no -0. Zero if there is no NaN. */
  bool has_infinity;
} Format;

static const Format F16 = {15, 10, 15, 0x7bff, 0x7e00, true};
static const Format FORMATS[] = {
    [FRIT_FLOAT_E4M3] = {7, 3, 7, 0x7e, 0x7f, false},
    [FRIT_FLOAT_E4M3_UZ] = {7, 3, 8, 0x7f, 0x80, false},
    [FRIT_FLOAT_E5M2] = {7, 2, 15, 0x7b, 0x7e, true},
    [FRIT_FLOAT_E5M2_UZ] = {7, 2, 16, 0x7f, 0x80, false},
    [FRIT_FLOAT_E2M1] = {3, 1, 1, 0x7, 0, false},
};

static bool has_one_zero(const Format *format) { return format->nan == 1 << format->sign_bit; }

/* What is added to a normal number's magnitude to give it the exponent of an f32. */
static int rebias(const Format *format) {
  return (F32_BIAS - format->bias) << format->fraction_bits;
}

/* The distance between two subnormal numbers. */
static double least_step(const Format *format) {
  return ldexp(1, 1 - format->bias - format->fraction_bits);
}

static Value bits_of(Graph *graph, Value x) { return ir_bit_cast(&graph->program, x, FRIT_U32); }
static Value from_bits(Graph *graph, Value x) { return ir_bit_cast(&graph->program, x, FRIT_F32); }

static Value field_of(Graph *graph, Value bits, int first, int count) {
  if (first > 0) bits = map_with(graph, FRIT_OP_SHIFT_RIGHT, bits, first);
  return map_with(graph, FRIT_OP_AND, bits, ldexp(1, count) - 1);
}

/* `x`, but `special` wherever `op` holds between `key` and `bound`. */
static Value except(Graph *graph, Value x, FritOp op, Value key, double bound, double special) {
  return map3(graph, FRIT_OP_SELECT, map_with(graph, op, key, bound), number(graph, x, special), x);
}

/* Here and below, codes are u32 and numbers f32. */
static Value decode(Graph *graph, Value codes, const Format *format) {
  const Value magnitude = field_of(graph, codes, 0, format->sign_bit);
  const Value normal =
      map_with(graph, FRIT_OP_SHIFT_LEFT, map_with(graph, FRIT_OP_ADD, magnitude, rebias(format)),
               F32_FRACTION_BITS - format->fraction_bits);
  const Value subnormal = scaled(graph, convert(graph, magnitude, FRIT_F32), least_step(format));
  const Value is_normal = map_with(graph, FRIT_OP_GREATER, magnitude, 1 << format->fraction_bits);
  Value size = map3(graph, FRIT_OP_SELECT, is_normal, from_bits(graph, normal), subnormal);
  if (has_one_zero(format)) {
    size = except(graph, size, FRIT_OP_EQUAL, codes, format->nan, NAN);
  } else if (format->nan) {
    size = except(graph, size, FRIT_OP_GREATER, magnitude, format->largest, NAN);
  }
  if (format->has_infinity) {
    size = except(graph, size, FRIT_OP_EQUAL, magnitude, format->largest + 1, INFINITY);
  }
  const Value sign = map_with(graph, FRIT_OP_SHIFT_LEFT,
                              field_of(graph, codes, format->sign_bit, 1), F32_SIGN_BIT);
  return from_bits(graph, map2(graph, FRIT_OP_OR, bits_of(graph, size), sign));
}

/* It may pass the format's largest. A fraction that rounds up to 1 carries into the exponent. */
static Value nearest_magnitude(Graph *graph, Value size, const Format *format) {
  const int dropped = F32_FRACTION_BITS - format->fraction_bits;
  const Value bits = bits_of(graph, size);
  const Value nudge =
      map_with(graph, FRIT_OP_ADD, field_of(graph, bits, dropped, 1), ldexp(1, dropped - 1) - 1);
  const Value kept =
      map_with(graph, FRIT_OP_SHIFT_RIGHT, map2(graph, FRIT_OP_ADD, bits, nudge), dropped);
  const Value steps = map1(graph, FRIT_OP_ROUND, scaled(graph, size, 1 / least_step(format)));
  const Value normal = map_with(graph, FRIT_OP_SUB, kept, rebias(format));
  const Value subnormal = convert(graph, steps, FRIT_U32);
  return map3(graph, FRIT_OP_SELECT,
              map_with(graph, FRIT_OP_LESS, size, ldexp(1, 1 - format->bias)), subnormal, normal);
}

static Value encode(Graph *graph, Value x, const Format *format, bool overflows) {
  const Value nearest = nearest_magnitude(graph, map1(graph, FRIT_OP_ABS, x), format);
  const int limit = format->largest + (overflows && format->nan);
  const int nan = format->nan ? format->nan : 1 << format->sign_bit;
  const Value is_nan = map1(graph, FRIT_OP_IS_NAN, x);
  const Value magnitude =
      except(graph, map_with(graph, FRIT_OP_MIN, nearest, limit), FRIT_OP_EQUAL, is_nan, true, nan);
  Value sign = map_with(graph, FRIT_OP_SHIFT_LEFT,
                        field_of(graph, bits_of(graph, x), F32_SIGN_BIT, 1), format->sign_bit);
  if (has_one_zero(format)) sign = except(graph, sign, FRIT_OP_EQUAL, magnitude, 0, 0);
  return map2(graph, FRIT_OP_OR, magnitude, sign);
}

/* The least power is subnormal in f32, with this bit alone. */
enum { HALF_FRACTION = 1 << (F32_FRACTION_BITS - 1) };

static Value decode_power(Graph *graph, Value codes) {
  const Value shifted = map_with(graph, FRIT_OP_SHIFT_LEFT, codes, F32_FRACTION_BITS);
  const Value power = from_bits(graph, map_with(graph, FRIT_OP_MAX, shifted, HALF_FRACTION));
  return except(graph, power, FRIT_OP_EQUAL, codes, POWER_NAN, NAN);
}

static Value encode_power(Graph *graph, Value x, const FritEncodeOptions *options) {
  static const int NUDGES[] = {
      [FRIT_POWER_UP] = 2 * HALF_FRACTION - 1, [FRIT_POWER_NEAREST] = HALF_FRACTION};
  const Value bits = field_of(graph, bits_of(graph, x), 0, F32_SIGN_BIT);
  const Value nudged = map_with(graph, FRIT_OP_ADD, bits, NUDGES[options->rounding]);
  Value codes = map_with(graph, FRIT_OP_SHIFT_RIGHT, nudged, F32_FRACTION_BITS);
  codes = map_with(graph, FRIT_OP_MIN, codes, POWER_NAN - !options->overflows);
  codes = except(graph, codes, FRIT_OP_LESS_EQUAL, bits, HALF_FRACTION, 0);
  if (options->overflows)
    codes = except(graph, codes, FRIT_OP_LESS, bits, HALF_FRACTION, POWER_NAN);
  return except(graph, codes, FRIT_OP_EQUAL, map1(graph, FRIT_OP_IS_NAN, x), true, POWER_NAN);
}

FritValue frit_encode(Graph *graph, FritValue x_id, FritSmallFloat format,
                      const FritEncodeOptions *given) {
  BEGIN_OPERATOR(graph, "Encode");
  READ_OPTIONS(graph, FritEncodeOptions, options, given);
  read_number(graph, format, "the format", 0, FRIT_FLOAT_E8M0);
  read_number(graph, options.rounding, "the rounding", 0, FRIT_POWER_NEAREST);
  const Value x = convert(graph, operand(graph, x_id, "input", DOMAIN_FLOATS), FRIT_F32);
  const Value codes = format == FRIT_FLOAT_E8M0
                          ? encode_power(graph, x, &options)
                          : encode(graph, x, &FORMATS[format], options.overflows);
  return finish(graph, convert(graph, codes, FRIT_U8), FRIT_U8);
}

FritValue frit_decode(Graph *graph, FritValue codes_id, FritSmallFloat format, FritType type) {
  BEGIN_OPERATOR(graph, "Decode");
  read_number(graph, format, "the format", 0, FRIT_FLOAT_E8M0);
  require_type(graph, type, "the result", DOMAIN_FLOATS);
  const Value codes = convert(graph, operand_of(graph, codes_id, "input", FRIT_U8), FRIT_U32);
  const Value x = format == FRIT_FLOAT_E8M0 ? decode_power(graph, codes)
                                            : decode(graph, codes, &FORMATS[format]);
  return finish(graph, convert(graph, x, type), type);
}

/* A bf16 is the high half of an f32. */
enum { BF16_SHIFT = 16 };

/* The bits of x, as the low ones of a u32 or a u64. */
static Value to_word(Graph *graph, Value x, FritType word) {
  if (x->type == FRIT_F16) return encode(graph, x, &F16, true);
  if (x->type == FRIT_BF16) {
    const Value rounded = ir_cast(&graph->program, x, FRIT_BF16);
    return map_with(graph, FRIT_OP_SHIFT_RIGHT, bits_of(graph, rounded), BF16_SHIFT);
  }
  return frit_type_is_float(x->type) ? ir_bit_cast(&graph->program, x, word)
                                     : convert(graph, x, word);
}

static Value from_word(Graph *graph, Value word, FritType type) {
  if (type == FRIT_F16) return decode(graph, word, &F16);
  if (type == FRIT_BF16) word = map_with(graph, FRIT_OP_SHIFT_LEFT, word, BF16_SHIFT);
  return frit_type_is_float(type) ? ir_bit_cast(&graph->program, word, type_widened(type))
                                  : convert(graph, word, type);
}

FritValue frit_bit_cast(Graph *graph, FritValue x_id, FritType type) {
  BEGIN_OPERATOR(graph, "BitCast");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  require_type(graph, type, "the result", DOMAIN_ALL);
  REQUIRE(graph, frit_type_size(type) == frit_type_size(x->type), "%s and %s differ in size",
          frit_type_name(x->type), frit_type_name(type));
  const FritType word = frit_type_size(type) > sizeof(uint32_t) ? FRIT_U64 : FRIT_U32;
  return finish(graph, from_word(graph, to_word(graph, x, word), type), type);
}
