/* Number formats from their definitions, and the error of sums. */
#include "reference/number.h"

#include <float.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "a Number must hold a 64-bit integer");

/* A sum of whole numbers of grains is exact in any order, while it fits the significand. */
#define GRAIN (COARSE_STEP * COARSE_STEP)

static const Format FORMATS[TYPE_COUNT] = {
    [FRIT_F32] = {"f32", 32, 23, true},  [FRIT_F16] = {"f16", 16, 10, true},
    [FRIT_BF16] = {"bf16", 16, 7, true}, [FRIT_F64] = {"f64", 64, 52, true},
    [FRIT_BOOL] = {"bool", 8, 0, false}, [FRIT_I8] = {"i8", 8, 0, true},
    [FRIT_I16] = {"i16", 16, 0, true},   [FRIT_I32] = {"i32", 32, 0, true},
    [FRIT_I64] = {"i64", 64, 0, true},   [FRIT_U8] = {"u8", 8, 0, false},
    [FRIT_U16] = {"u16", 16, 0, false},  [FRIT_U32] = {"u32", 32, 0, false},
    [FRIT_U64] = {"u64", 64, 0, false},
};

const Format *format_of(FritType type) { return &FORMATS[type]; }

FritType arithmetic_of(FritType type) {
  return type == FRIT_F16 || type == FRIT_BF16 ? FRIT_F32 : type;
}

double epsilon_of(FritType type) { return type == FRIT_F64 ? DBL_EPSILON : FLT_EPSILON; }

Interval hull_of(Interval a, Interval b) {
  if (is_nan(a) != is_nan(b)) return UNKNOWN;
  return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

Interval widened(Interval x, double relative, double absolute) {
  if (isfinite(x.low)) x.low -= fabsl(x.low) * relative + absolute;
  if (isfinite(x.high)) x.high += fabsl(x.high) * relative + absolute;
  return x;
}

Interval range_of(FritType type) {
  if (is_real(type)) return UNKNOWN;
  if (type == FRIT_BOOL) return (Interval){0, 1};
  const Number count = ldexpl(1, FORMATS[type].bits);
  return FORMATS[type].is_signed ? (Interval){-count / 2, count / 2 - 1} : (Interval){0, count - 1};
}

static int exponent_bias(const Format *format) {
  return (1 << (format->bits - format->fraction_bits - 2)) - 1;
}

/* Subnormal numbers share the least normal one's. */
static int exponent_of(const Format *format, Number number) {
  const int least = 1 - exponent_bias(format);
  return number == 0 || ilogbl(number) < least ? least : ilogbl(number);
}

static Number round_real(const Format *format, Number number) {
  if (!isfinite(number)) return number;
  const int last_place = exponent_of(format, number) - format->fraction_bits;
  const Number nearest = ldexpl(rintl(ldexpl(number, -last_place)), last_place);
  return exponent_of(format, nearest) > exponent_bias(format) ? nearest * INFINITY : nearest;
}

Number wrapped(FritType type, Wide number) {
  if (type == FRIT_BOOL) return number != 0;
  const Wide count = (Wide)1 << FORMATS[type].bits;
  const Wide rest = number & (count - 1);
  return (Number)(FORMATS[type].is_signed && rest >= count / 2 ? rest - count : rest);
}

Number number_as(FritType type, Number number) {
  if (type == FRIT_F32) return (float)number;
  if (type == FRIT_BOOL) return number != 0;
  return is_real(type) ? round_real(&FORMATS[type], number) : wrapped(type, (Wide)number);
}

Interval rounded(FritType type, Interval x) {
  if (!is_real(type) || is_unknown(x)) return x;
  if (is_exact(x)) return exactly(number_as(type, x.low));
  return (Interval){number_as(type, x.low), number_as(type, x.high)};
}

Interval perhaps_rounded(FritType type, Interval x) { return hull_of(x, rounded(type, x)); }

static Number decode_real(const Format *format, uint64_t bits) {
  const uint64_t one = UINT64_C(1) << format->fraction_bits;
  const int bias = exponent_bias(format);
  const int field = (int)(bits >> format->fraction_bits) & (2 * bias + 1);
  const uint64_t fraction = bits & (one - 1);
  const Number sign = bits >> (format->bits - 1) ? -1 : 1;
  if (field == 2 * bias + 1) return fraction ? NAN : sign * INFINITY;
  if (field == 0) return sign * ldexpl(fraction, 1 - bias - format->fraction_bits);
  return sign * ldexpl(one + fraction, field - bias - format->fraction_bits);
}

static uint64_t encode_real(const Format *format, Number number) {
  const uint64_t one = UINT64_C(1) << format->fraction_bits;
  const uint64_t sign = (uint64_t)(signbit(number) != 0) << (format->bits - 1);
  const int bias = exponent_bias(format);
  if (!isfinite(number)) return sign + (2 * bias + 1) * one + (isnan(number) ? one / 2 : 0);
  const int exponent = exponent_of(format, number);
  /* A normal number's leading 1 carries into the exponent's field. */
  const uint64_t significand = (uint64_t)ldexpl(fabsl(number), format->fraction_bits - exponent);
  return sign + (exponent + bias - 1) * one + significand;
}

Number number_read(FritType type, const void *element) {
  uint64_t bits = 0;
  memcpy(&bits, element, bytes_of(type));
  if (type == FRIT_BOOL) return bits;
  return is_real(type) ? decode_real(&FORMATS[type], bits) : wrapped(type, bits);
}

void number_write(FritType type, void *element, Number number) {
  const uint64_t bits =
      is_real(type) ? encode_real(&FORMATS[type], number) : (uint64_t)(Wide)number;
  memcpy(element, &bits, bytes_of(type));
}

static void add_inexact(Sum *sum, Interval a, Interval b) {
  const double a_middle = (double)(a.low + a.high) / 2;
  const double b_middle = (double)(b.low + b.high) / 2;
  const double a_radius = is_exact(a) ? 0 : (double)(a.high - a.low) / 2;
  const double b_radius = is_exact(b) ? 0 : (double)(b.high - b.low) / 2;
  const double radius = fabs(a_middle) * b_radius + (fabs(b_middle) + b_radius) * a_radius;
  sum->middle += a_middle * b_middle;
  sum->radius += radius;
  sum->magnitude += fabs(a_middle * b_middle) + radius;
  sum->is_rounded = true;
  sum->is_unknown |= !isfinite(radius);
}

void sum_add(Sum *sum, Interval a, Interval b) {
  sum->count++;
  const bool both_exact = is_exact(a) && is_exact(b);
  if (!is_real(sum->type)) {
    sum->is_unknown |= !both_exact;
    if (both_exact) sum->integer += (uint64_t)(Wide)a.low * (uint64_t)(Wide)b.low;
  } else if (both_exact) {
    const double term = (double)a.low * (double)b.low;
    sum->middle += term;
    sum->magnitude += fabs(term);
    sum->is_rounded = sum->is_rounded || term / GRAIN != rint(term / GRAIN);
  } else {
    add_inexact(sum, a, b);
  }
}

Interval sum_total(const Sum *sum) {
  if (sum->is_unknown) return UNKNOWN;
  if (!is_real(sum->type)) return exactly(wrapped(sum->type, sum->integer));
  if (!isfinite(sum->middle)) return exactly(sum->middle);
  if (sum->type != FRIT_F64 && sum->magnitude > FLT_MAX) return UNKNOWN;
  const double epsilon = epsilon_of(sum->type);
  if (!sum->is_rounded && sum->magnitude * epsilon < GRAIN) return exactly(sum->middle);
  /* Half a unit for each addition and two for the products. Devices may flush subnormal terms. */
  const double count = (double)sum->count;
  const double error = (count / 2 + 2) * epsilon * sum->magnitude + count * FLT_MIN;
  return widened(exactly(sum->middle), 0, sum->radius + error);
}
