/* The reference for bit casts and small floats. */
#include <float.h>

#include "reference/plain.h"

/* A zero's sign and a NaN's bits are not promised, and a device may flush a subnormal number. */
static bool has_certain_bits(FritType type, Number number) {
  return !is_real(type) || fabsl(number) >= (type == FRIT_F64 ? DBL_MIN : FLT_MIN);
}

static Interval reinterpreted(Interval x, FritType from, FritType to) {
  x = rounded(from, x);
  if (!is_exact(x) || !has_certain_bits(from, x.low)) return UNKNOWN;
  uint64_t bits = 0;
  number_write(from, &bits, x.low);
  const Interval result = exactly(number_read(to, &bits));
  return is_nan(result) || has_certain_bits(to, result.low) ? result : hull_of(result, exactly(0));
}

Twin *twin_bit_cast(Twin *x, FritType type) {
  Twin *result = plain_new(x, type, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    result->elements[i] = reinterpreted(x->elements[i], x->type, type);
  }
  case_use_type(x->owner, type);
  return plain_finish(result, type, frit_bit_cast(graph_of(x), x->value, type), "bit_cast",
                      OPERANDS(x));
}

typedef struct SmallFormat {
  int sign; /* The bit's value, or past every code if there is none. */
  int fraction_bits;
  int bias;
  double largest;
  bool has_one_zero;
} SmallFormat;

static const SmallFormat FORMATS[] = {
    [FRIT_FLOAT_E4M3] = {0x80, 3, 7, 448},    [FRIT_FLOAT_E4M3_UZ] = {0x80, 3, 8, 240, true},
    [FRIT_FLOAT_E5M2] = {0x80, 2, 15, 57344}, [FRIT_FLOAT_E5M2_UZ] = {0x80, 2, 16, 57344, true},
    [FRIT_FLOAT_E2M1] = {0x8, 1, 1, 6},       [FRIT_FLOAT_E8M0] = {0x100, 0, 127, 0x1p127},
};

/* As if the exponents went on for ever. */
static double size_of(const SmallFormat *format, int magnitude) {
  const int one = 1 << format->fraction_bits;
  const int exponent = magnitude / one - format->bias - format->fraction_bits;
  const bool is_subnormal = magnitude < one && format->fraction_bits > 0;
  return is_subnormal ? ldexp(magnitude, exponent + 1) : ldexp(one + magnitude % one, exponent);
}

static Interval number_of(FritSmallFloat name, int code) {
  const SmallFormat *format = &FORMATS[name];
  if (format->has_one_zero && code == format->sign) return exactly(NAN);
  double size = size_of(format, code % format->sign);
  if (size > format->largest) size = name == FRIT_FLOAT_E5M2 && size == 0x1p16 ? INFINITY : NAN;
  const Interval number = exactly(code & format->sign ? -size : size);
  return size < FLT_MIN ? hull_of(number, exactly(0)) : number;
}

/* Whether a size between those of two magnitudes takes the greater. */
static bool rounds_up(FritSmallFloat name, FritPowerRounding rounding, int below, double size) {
  const double above = size_of(&FORMATS[name], below + 1);
  const double middle = (size_of(&FORMATS[name], below) + above) / 2;
  if (name != FRIT_FLOAT_E8M0) return size > middle || (size == middle && below % 2);
  if (rounding == FRIT_POWER_UP) return size > size_of(&FORMATS[name], below);
  return size >= (rounding == FRIT_POWER_DOWN ? above : middle);
}

static Interval code_of(FritSmallFloat name, const FritEncodeOptions *options, double number) {
  const SmallFormat *format = &FORMATS[name];
  if (isnan(number) || fabs(number) < FLT_MIN) return UNKNOWN;
  int magnitude = 0;
  for (; rounds_up(name, options->rounding, magnitude, fabs(number)); magnitude++) {
    if (size_of(format, magnitude) < format->largest) continue;
    if (options->overflows) return UNKNOWN;
    break;
  }
  const bool is_signed = name != FRIT_FLOAT_E8M0 && (magnitude > 0 || !format->has_one_zero);
  return exactly(magnitude + (number < 0 && is_signed ? format->sign : 0));
}

Twin *twin_encode(Twin *x, FritSmallFloat format, const FritEncodeOptions *options) {
  Twin *result = plain_new(x, FRIT_U8, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    const Interval ends = rounded(FRIT_F32, x->elements[i]);
    result->elements[i] = ends.low < 0 && ends.high > 0
                              ? UNKNOWN
                              : hull_of(code_of(format, options, (double)ends.low),
                                        code_of(format, options, (double)ends.high));
  }
  return plain_finish(result, FRIT_U8, frit_encode(graph_of(x), x->value, format, options),
                      case_format(x->owner, "encode(format %d)", format), OPERANDS(x));
}

Twin *twin_decode(Twin *codes, FritSmallFloat format, FritType type) {
  Twin *result = plain_new(codes, type, codes->shape);
  for (int64_t i = 0; i < codes->count; i++) {
    const Interval ends = codes->elements[i];
    result->elements[i] = is_unknown(ends) ? UNKNOWN : number_of(format, (int)ends.low);
    for (int code = 0; !is_unknown(ends) && code <= ends.high; code++) {
      if (code > ends.low)
        result->elements[i] = hull_of(result->elements[i], number_of(format, code));
    }
  }
  case_use_type(codes->owner, type);
  return plain_finish(result, type, frit_decode(graph_of(codes), codes->value, format, type),
                      case_format(codes->owner, "decode(format %d)", format), OPERANDS(codes));
}
