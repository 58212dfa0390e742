/* Element types: their names, sizes and bit formats. */
#include "core/base/types.h"

#include <math.h>
#include <string.h>

#include "core/base/arena.h"
#include "core/base/arithmetic.h"

enum { F16_FRACTION_BITS = 10, BF16_FRACTION_BITS = 7, HALF_MAGNITUDE_BITS = 15 };
enum { HALF_SIGN = 1 << HALF_MAGNITUDE_BITS };

typedef struct TypeInfo {
  const char *name;
  size_t size;
  bool is_float;
  bool is_signed;
} TypeInfo;

static const TypeInfo *info_of(FritType type) {
  static const TypeInfo none = {0};
  static const TypeInfo types[] = {
      [FRIT_F32] = {"f32", 4, true, true},     [FRIT_F16] = {"f16", 2, true, true},
      [FRIT_BF16] = {"bf16", 2, true, true},   [FRIT_F64] = {"f64", 8, true, true},
      [FRIT_BOOL] = {"bool", 1, false, false}, [FRIT_I8] = {"i8", 1, false, true},
      [FRIT_I16] = {"i16", 2, false, true},    [FRIT_I32] = {"i32", 4, false, true},
      [FRIT_I64] = {"i64", 8, false, true},    [FRIT_U8] = {"u8", 1, false, false},
      [FRIT_U16] = {"u16", 2, false, false},   [FRIT_U32] = {"u32", 4, false, false},
      [FRIT_U64] = {"u64", 8, false, false},
  };
  return (size_t)type < COUNT_OF(types) ? &types[type] : &none;
}

const char *frit_type_name(FritType type) { return info_of(type)->name; }
size_t frit_type_size(FritType type) { return info_of(type)->size; }
bool frit_type_is_float(FritType type) { return info_of(type)->is_float; }
bool type_is_signed(FritType type) { return info_of(type)->is_signed; }

FritType type_widened(FritType type) {
  return type == FRIT_F16 || type == FRIT_BF16 ? FRIT_F32 : type;
}

/* The two 16-bit float formats differ only in where the exponent ends. */
static int exponent_bias(int fraction_bits) {
  return (1 << (HALF_MAGNITUDE_BITS - fraction_bits - 1)) - 1;
}

static int infinity_bits(int fraction_bits) { return HALF_SIGN - (1 << fraction_bits); }

static double decode_half(uint16_t bits, int fraction_bits) {
  const int magnitude = bits % HALF_SIGN;
  if (magnitude > infinity_bits(fraction_bits)) return NAN;
  const int exponent = (int)larger(magnitude >> fraction_bits, 1);
  const int significand = magnitude - ((exponent - 1) << fraction_bits);
  const double value =
      magnitude == infinity_bits(fraction_bits)
          ? INFINITY
          : ldexp(significand, exponent - exponent_bias(fraction_bits) - fraction_bits);
  return bits & HALF_SIGN ? -value : value;
}

/* A significand that rounds up to 2 carries into the exponent, and from there to infinity. */
static uint16_t encode_half(double value, int fraction_bits) {
  const int sign = signbit(value) ? HALF_SIGN : 0;
  const int infinity = infinity_bits(fraction_bits);
  if (isnan(value)) return (uint16_t)(infinity | 1 << (fraction_bits - 1));
  if (isinf(value) || value == 0) return (uint16_t)(sign | (value == 0 ? 0 : infinity));
  const int bias = exponent_bias(fraction_bits);
  const int exponent = (int)larger(ilogb(value), 1 - bias);
  const int significand = (int)rint(ldexp(fabs(value), fraction_bits - exponent));
  return (uint16_t)(sign |
                    smaller(((exponent + bias - 1) << fraction_bits) + significand, infinity));
}

/* A caller's array need not be aligned, so elements pass through this. */
typedef union Element {
  float f32;
  double f64;
  int8_t i8;
  int16_t i16;
  int32_t i32;
  int64_t i64;
  uint8_t u8;
  uint16_t u16;
  uint32_t u32;
} Element;

static Scalar decode(FritType type, Element element) {
  switch (type) {
    case FRIT_F32: return (Scalar){.real = element.f32};
    case FRIT_F16: return (Scalar){.real = decode_half(element.u16, F16_FRACTION_BITS)};
    case FRIT_BF16: return (Scalar){.real = decode_half(element.u16, BF16_FRACTION_BITS)};
    case FRIT_F64: return (Scalar){.real = element.f64};
    case FRIT_BOOL: return (Scalar){.integer = element.u8 != 0};
    case FRIT_I8: return (Scalar){.integer = element.i8};
    case FRIT_I16: return (Scalar){.integer = element.i16};
    case FRIT_I32: return (Scalar){.integer = element.i32};
    case FRIT_U8: return (Scalar){.integer = element.u8};
    case FRIT_U16: return (Scalar){.integer = element.u16};
    case FRIT_U32: return (Scalar){.integer = element.u32};
    default: return (Scalar){.integer = element.i64};
  }
}

static Element encode(FritType type, Scalar value) {
  switch (type) {
    case FRIT_F32: return (Element){.f32 = (float)value.real};
    case FRIT_F16: return (Element){.u16 = encode_half(value.real, F16_FRACTION_BITS)};
    case FRIT_BF16: return (Element){.u16 = encode_half(value.real, BF16_FRACTION_BITS)};
    case FRIT_F64: return (Element){.f64 = value.real};
    case FRIT_BOOL: return (Element){.u8 = value.integer != 0};
    case FRIT_I8:
    case FRIT_U8: return (Element){.u8 = (uint8_t)value.integer};
    case FRIT_I16:
    case FRIT_U16: return (Element){.u16 = (uint16_t)value.integer};
    case FRIT_I32:
    case FRIT_U32: return (Element){.u32 = (uint32_t)value.integer};
    default: return (Element){.i64 = value.integer};
  }
}

Scalar scalar_load(FritType type, const void *data, size_t index) {
  Element element = {.i64 = 0};
  memcpy(&element, (const char *)data + index * frit_type_size(type), frit_type_size(type));
  return decode(type, element);
}

void scalar_store(FritType type, void *data, size_t index, Scalar value) {
  const Element element = encode(type, value);
  memcpy((char *)data + index * frit_type_size(type), &element, frit_type_size(type));
}

/* C leaves a conversion out of range undefined. */
static int64_t truncate_real(double real, FritType type) {
  const double limit = -(double)INT64_MIN;
  if (type == FRIT_BOOL) return real != 0;
  if (isnan(real)) return 0;
  if (type == FRIT_U64 && real >= limit) return real < 2 * limit ? (int64_t)(uint64_t)real : -1;
  if (real >= limit) return INT64_MAX;
  return real > -limit ? (int64_t)real : INT64_MIN;
}

/* Going by way of f64 would round a long integer twice. */
static double round_integer(int64_t integer, FritType from, FritType to) {
  if (to == FRIT_F64) return from == FRIT_U64 ? (double)(uint64_t)integer : (double)integer;
  return from == FRIT_U64 ? (float)(uint64_t)integer : (float)integer;
}

Scalar scalar_cast(Scalar value, FritType from, FritType to) {
  if (frit_type_is_float(from) && !frit_type_is_float(to)) {
    value.integer = truncate_real(value.real, to);
  } else if (!frit_type_is_float(from) && frit_type_is_float(to)) {
    value.real = round_integer(value.integer, from, to);
  }
  return decode(to, encode(to, value));
}

Scalar scalar_of(FritType type, double number) {
  return scalar_cast((Scalar){.real = number}, FRIT_F64, type);
}

double frit_element_get(FritType type, const void *data, size_t index) {
  if (!data || !frit_type_name(type)) return NAN;
  return scalar_cast(scalar_load(type, data, index), type, FRIT_F64).real;
}

void frit_element_set(FritType type, void *data, size_t index, double value) {
  if (data && frit_type_name(type)) scalar_store(type, data, index, scalar_of(type, value));
}
