/* The reference for elementwise operations: a row for each, with its domain and its tolerance. */
#include <float.h>

#include "harness/runner.h"
#include "reference/plain.h"

typedef enum Trait {
  PLAIN = 0,
  YIELDS_BOOL = 1 << 0,
  IEEE = 1 << 1,       /* A result that the type can hold has no error. */
  ABSOLUTE = 1 << 2,   /* Below 1, the error does not shrink with the result. */
  GROWING = 1 << 3,    /* Made from exp, whose error grows with its argument. */
  WAVY = 1 << 4,       /* It has smooth extremes, with a second derivative of at most 2. */
  JUMPY = 1 << 5,      /* The ends of an interval say nothing of what lies between. */
  TAKES_BOOL = 1 << 6, /* As well as integers. */
} Trait;

static double greater(double a, double b) { return isnan(a) || a > b ? a : b; }
static double lesser(double a, double b) { return isnan(a) || a < b ? a : b; }
static double unit_clamp(double a) { return lesser(greater(a, 0), 1); }
static double logistic(double a) { return 1 / (1 + exp(-a)); }
static double softplus(double a) { return greater(a, 0) + log1p(exp(-fabs(a))); }
static double elu(double a, double alpha) { return a < 0 ? alpha * expm1(a) : a; }

static double gelu_tanh(double a) {
  return a * logistic(2 * sqrt(2 / M_PI) * (a + 0.044715 * a * a * a));
}

static double real_modulo(double a, double b) {
  const double rest = fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static Wide integer_modulo(Wide a, Wide b) { return b == 0 ? 0 : (a % b + b) % b; }
static Wide integer_product(Wide a, Wide b) {
  const uint64_t low_bits = (uint64_t)a * (uint64_t)b;
  return low_bits;
}

static Wide integer_power(Wide a, Wide b) {
  if (b < 0) return a == 1 || a == -1 ? (b % 2 ? a : 1) : 0;
  return b == 0 ? 1 : integer_product(b % 2 ? a : 1, integer_power(integer_product(a, a), b / 2));
}

static Wide shift_count(Wide count, int bits) { return count < 0 || count > bits ? bits : count; }

/* clang-format off */
#define SMALL {-8, 8}
#define LARGE {-60, 60}
#define UNIT {-1, 1}
#define POSITIVE {0.001, 100}
#define ABOVE_ONE {1, 100}
#define FACTOR {0.25, 2}
#define WHOLE_RANGE {-INFINITY, INFINITY}
#define SHIFTS {-2, 66}

/* The tolerances of the basic functions are those that both specifications grant. The rest add up
 * the functions that they are made of. */
#define REAL_OPERATIONS(X) \
  /* op, arity, formula, first operand, others, ulps, traits */ \
  X(IDENTITY, 1, a, SMALL, SMALL, 0, PLAIN) \
  X(SELECT, 3, a != 0 ? b : c, SMALL, SMALL, 0, PLAIN) \
  X(MAX, 2, greater(a, b), SMALL, SMALL, 0, PLAIN) \
  X(MIN, 2, lesser(a, b), SMALL, SMALL, 0, PLAIN) \
  X(ADD, 2, a + b, SMALL, SMALL, 1, IEEE) \
  X(SUB, 2, a - b, SMALL, SMALL, 1, IEEE) \
  X(MUL, 2, a * b, SMALL, SMALL, 1, IEEE) \
  X(DIV, 2, a / b, SMALL, SMALL, 3, PLAIN) \
  X(MODULO, 2, real_modulo(a, b), LARGE, SMALL, 1, IEEE | JUMPY) \
  X(FMOD, 2, fmod(a, b), LARGE, SMALL, 1, IEEE | JUMPY) \
  X(POW, 2, pow(a, b), POSITIVE, SMALL, 16, GROWING) \
  X(NEG, 1, -a, SMALL, SMALL, 0, PLAIN) \
  X(ABS, 1, fabs(a), SMALL, SMALL, 0, PLAIN) \
  X(SIGN, 1, a > 0 ? 1 : a < 0 ? -1 : a, SMALL, SMALL, 0, PLAIN) \
  X(CLAMP, 3, lesser(greater(a, b), c), SMALL, SMALL, 0, PLAIN) \
  X(RELU, 1, greater(a, 0), SMALL, SMALL, 0, PLAIN) \
  X(LEAKY_RELU, 2, a < 0 ? a * b : a, SMALL, FACTOR, 1, IEEE) \
  X(SHRINK, 3, isnan(a) ? a : a < -b ? a + c : a > b ? a - c : 0, SMALL, FACTOR, 1, IEEE | JUMPY) \
  X(EQUAL, 2, a == b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(NOT_EQUAL, 2, a != b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(LESS, 2, a < b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(LESS_EQUAL, 2, a <= b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(GREATER, 2, a > b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(GREATER_EQUAL, 2, a >= b, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(IS_NAN, 1, isnan(a) != 0, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(IS_INF, 1, isinf(a) != 0, SMALL, SMALL, 0, YIELDS_BOOL) \
  X(FLOOR, 1, floor(a), SMALL, SMALL, 0, PLAIN) \
  X(CEIL, 1, ceil(a), SMALL, SMALL, 0, PLAIN) \
  X(ROUND, 1, rint(a), SMALL, SMALL, 0, PLAIN) \
  X(TRUNC, 1, trunc(a), SMALL, SMALL, 0, PLAIN) \
  X(RECIPROCAL, 1, 1 / a, SMALL, SMALL, 3, PLAIN) \
  X(SQRT, 1, sqrt(a), POSITIVE, SMALL, 5, PLAIN) \
  X(RSQRT, 1, 1 / sqrt(a), POSITIVE, SMALL, 5, PLAIN) \
  X(EXP, 1, exp(a), LARGE, SMALL, 3, GROWING) \
  X(EXPM1, 1, expm1(a), SMALL, SMALL, 12, GROWING) \
  X(LOG, 1, log(a), POSITIVE, SMALL, 4, ABSOLUTE) \
  X(LOG1P, 1, log1p(a), UNIT, SMALL, 16, PLAIN) \
  X(SIN, 1, sin(a), LARGE, SMALL, 8, ABSOLUTE | WAVY) \
  X(COS, 1, cos(a), LARGE, SMALL, 8, ABSOLUTE | WAVY) \
  X(TAN, 1, tan(a), UNIT, SMALL, 32, ABSOLUTE | JUMPY) \
  X(ASIN, 1, asin(a), UNIT, SMALL, 16, PLAIN) \
  X(ACOS, 1, acos(a), UNIT, SMALL, 16, PLAIN) \
  X(ATAN, 1, atan(a), LARGE, SMALL, 16, PLAIN) \
  X(SINH, 1, sinh(a), SMALL, SMALL, 16, GROWING) \
  X(COSH, 1, cosh(a), SMALL, SMALL, 8, GROWING) \
  X(TANH, 1, tanh(a), SMALL, SMALL, 16, PLAIN) \
  X(ASINH, 1, asinh(a), LARGE, SMALL, 32, PLAIN) \
  X(ACOSH, 1, acosh(a), ABOVE_ONE, SMALL, 32, PLAIN) \
  X(ATANH, 1, atanh(a), UNIT, SMALL, 32, PLAIN) \
  X(ERF, 1, erf(a), SMALL, SMALL, 16, PLAIN) \
  X(SIGMOID, 1, logistic(a), LARGE, SMALL, 8, GROWING) \
  X(SILU, 1, a * logistic(a), SMALL, SMALL, 12, GROWING | WAVY) \
  X(GELU, 1, a * erfc(-a / M_SQRT2) / 2, SMALL, SMALL, 16, ABSOLUTE | WAVY) \
  X(GELU_TANH, 1, gelu_tanh(a), SMALL, SMALL, 16, ABSOLUTE | WAVY) \
  X(SOFTPLUS, 1, softplus(a), LARGE, SMALL, 20, GROWING) \
  X(SOFTSIGN, 1, a / (1 + fabs(a)), SMALL, SMALL, 4, PLAIN) \
  X(MISH, 1, a * tanh(softplus(a)), SMALL, SMALL, 36, GROWING | WAVY) \
  X(ELU, 2, elu(a, b), SMALL, FACTOR, 16, PLAIN) \
  X(SELU, 3, c * elu(a, b), SMALL, FACTOR, 16, PLAIN) \
  X(CELU, 2, a < 0 ? b * expm1(a / b) : a, SMALL, FACTOR, 20, PLAIN) \
  X(HARD_SIGMOID, 3, unit_clamp(a * b + c), SMALL, FACTOR, 2, ABSOLUTE) \
  X(HARD_SWISH, 1, a * unit_clamp(a / 6 + 0.5), SMALL, SMALL, 6, ABSOLUTE | WAVY) \
  X(THRESHOLDED_RELU, 2, a <= b ? 0 : a, SMALL, FACTOR, 0, JUMPY)

#define INTEGER_OPERATIONS(X) \
  /* op, arity, formula, other operands, traits */ \
  X(IDENTITY, 1, a, WHOLE_RANGE, TAKES_BOOL) \
  X(SELECT, 3, a ? b : c, WHOLE_RANGE, TAKES_BOOL) \
  X(MAX, 2, a > b ? a : b, WHOLE_RANGE, TAKES_BOOL) \
  X(MIN, 2, a < b ? a : b, WHOLE_RANGE, TAKES_BOOL) \
  X(ADD, 2, a + b, WHOLE_RANGE, PLAIN) \
  X(SUB, 2, a - b, WHOLE_RANGE, PLAIN) \
  X(MUL, 2, integer_product(a, b), WHOLE_RANGE, PLAIN) \
  X(DIV, 2, b ? a / b : 0, SMALL, PLAIN) \
  X(MODULO, 2, integer_modulo(a, b), SMALL, PLAIN) \
  X(FMOD, 2, b ? a % b : 0, SMALL, PLAIN) \
  X(POW, 2, integer_power(a, b), SMALL, PLAIN) \
  X(NEG, 1, -a, WHOLE_RANGE, PLAIN) \
  X(ABS, 1, a < 0 ? -a : a, WHOLE_RANGE, PLAIN) \
  X(SIGN, 1, (a > 0) - (a < 0), WHOLE_RANGE, PLAIN) \
  X(CLAMP, 3, (a > b ? a : b) < c ? (a > b ? a : b) : c, WHOLE_RANGE, PLAIN) \
  X(RELU, 1, a > 0 ? a : 0, WHOLE_RANGE, PLAIN) \
  X(LEAKY_RELU, 2, a < 0 ? integer_product(a, b) : a, SMALL, PLAIN) \
  X(EQUAL, 2, a == b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(NOT_EQUAL, 2, a != b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(LESS, 2, a < b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(LESS_EQUAL, 2, a <= b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(GREATER, 2, a > b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(GREATER_EQUAL, 2, a >= b, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(AND, 2, a & b, WHOLE_RANGE, TAKES_BOOL) \
  X(OR, 2, a | b, WHOLE_RANGE, TAKES_BOOL) \
  X(XOR, 2, a ^ b, WHOLE_RANGE, TAKES_BOOL) \
  X(NOT, 1, a == 0, WHOLE_RANGE, YIELDS_BOOL | TAKES_BOOL) \
  X(COMPLEMENT, 1, ~a, WHOLE_RANGE, PLAIN) \
  X(SHIFT_LEFT, 2, integer_product(a, (Wide)1 << shift_count(b, bits)), SHIFTS, PLAIN) \
  X(SHIFT_RIGHT, 2, a >> shift_count(b, bits), SHIFTS, PLAIN)

#define UNUSED __attribute__((unused))
#define REAL_FUNCTION(op, arity, formula, ...) \
  static double real_##op(double a, UNUSED double b, UNUSED double c) { return formula; }
#define INTEGER_FUNCTION(op, arity, formula, ...) \
  static Wide integer_##op(Wide a, UNUSED Wide b, UNUSED Wide c, UNUSED int bits) { return formula; }
#define REAL_ROW(op, arity, formula, first, others, ulps, traits) \
  [FRIT_OP_##op] = {arity, traits, first, others, ulps, real_##op, NULL},
#define INTEGER_ROW(op, arity, formula, others, traits) \
  [FRIT_OP_##op] = {arity, traits, WHOLE_RANGE, others, 0, NULL, integer_##op},
/* clang-format on */

REAL_OPERATIONS(REAL_FUNCTION)
INTEGER_OPERATIONS(INTEGER_FUNCTION)

static const Operation REAL_ROWS[] = {REAL_OPERATIONS(REAL_ROW)};
static const Operation INTEGER_ROWS[] = {INTEGER_OPERATIONS(INTEGER_ROW)};

const Operation *operation_of(FritOp op, FritType type) {
  if ((int)op >= (is_real(type) ? LENGTH(REAL_ROWS) : LENGTH(INTEGER_ROWS))) return NULL;
  const Operation *row = is_real(type) ? &REAL_ROWS[op] : &INTEGER_ROWS[op];
  return row->arity > 0 && (type != FRIT_BOOL || (row->traits & TAKES_BOOL)) ? row : NULL;
}

/* Where in an interval an operation may have an extreme: at the ends, on either side of zero, and
 * where it meets the other operand. */
typedef struct Probes {
  int count;
  double at[5];
} Probes;

static Probes probes_of(Interval x, Interval other) {
  Probes probes = {.count = 1, .at = {(double)x.low}};
  if (is_exact(x)) return probes;
  probes.at[probes.count++] = (double)x.high;
  if (x.low <= 0 && 0 <= x.high) {
    probes.at[probes.count++] = 0.0;
    probes.at[probes.count++] = -0.0;
  }
  if (x.low < other.low && other.low < x.high) probes.at[probes.count++] = (double)other.low;
  return probes;
}

static Interval allow_error(const Operation *row, FritType type, double result) {
  const bool is_held = number_as(arithmetic_of(type), result) == result && type != FRIT_F64;
  if (row->ulps == 0 || (is_held && (row->traits & IEEE))) return exactly(result);
  if (result == 0 && !(row->traits & ABSOLUTE)) return exactly(result);
  const double growth = row->traits & GROWING ? 2 * fabs(log(fabs(result))) : 0;
  const double relative = (row->ulps + growth) * epsilon_of(type);
  /* Devices may flush subnormal numbers, in a result or on the way to it. */
  const double flushed = 256 * FLT_MIN;
  Interval allowed =
      widened(exactly(result), relative, row->traits & ABSOLUTE ? relative : flushed);
  if (result >= 0 && allowed.low < 0 && !(row->traits & ABSOLUTE)) allowed.low = 0;
  return allowed;
}

static Interval apply_real(const Operation *row, FritType type, Interval a, Interval b,
                           Interval c) {
  const bool all_exact = is_exact(a) && is_exact(b) && is_exact(c);
  if (!all_exact && (row->traits & JUMPY)) return UNKNOWN;
  Interval result = allow_error(row, type, row->real((double)a.low, (double)b.low, (double)c.low));
  if (all_exact) return result;
  const Probes first = probes_of(a, b);
  const Probes second = probes_of(b, a);
  const Probes third = probes_of(c, a);
  for (int i = 0; i < first.count; i++) {
    for (int j = 0; j < second.count; j++) {
      for (int k = 0; k < third.count; k++) {
        const double probed = row->real(first.at[i], second.at[j], third.at[k]);
        result = hull_of(result, allow_error(row, type, probed));
      }
    }
  }
  const double width = (double)(a.high - a.low);
  return row->traits & WAVY ? widened(result, 0, width * width / 4) : result;
}

Interval interval_apply(FritOp op, FritType type, Interval a, Interval b, Interval c) {
  if (op == FRIT_OP_SELECT) return !is_exact(a) ? hull_of(b, c) : a.low != 0 ? b : c;
  const Operation *row = operation_of(op, type);
  if (is_unknown(a) || is_unknown(b) || is_unknown(c)) return UNKNOWN;
  if (row->real) return apply_real(row, type, a, b, c);
  if (!is_exact(a) || !is_exact(b) || !is_exact(c)) return UNKNOWN;
  const Wide result = row->integer((Wide)a.low, (Wide)b.low, (Wide)c.low, format_of(type)->bits);
  return exactly(wrapped(type, result));
}

static Interval element_for(const Twin *x, const Twin *result, int64_t position) {
  if (!x) return exactly(0);
  if (x->count == result->count || x->count == 1) return x->elements[position % x->count];
  const Sizes point = point_at(&result->shape, position);
  return x->elements[position_at(&x->shape, &point)];
}

Twin *plain_map(FritOp op, const Twin *a, const Twin *b, const Twin *c) {
  const FritType type = op == FRIT_OP_SELECT ? b->type : a->type;
  Sizes shape = b ? sizes_broadcast(&a->shape, &b->shape) : a->shape;
  if (c) shape = sizes_broadcast(&shape, &c->shape);
  Twin *result =
      plain_new(a, operation_of(op, type)->traits & YIELDS_BOOL ? FRIT_BOOL : type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] = interval_apply(op, type, element_for(a, result, i),
                                         element_for(b, result, i), element_for(c, result, i));
  }
  return result;
}

Twin *plain_with(FritOp op, const Twin *a, double number) {
  return plain_map(op, a, plain_number(a, number), NULL);
}

Twin *twin_elementwise(FritOp op, Twin *a, Twin *b, Twin *c) {
  const FritValue value = frit_elementwise(graph_of(a), op, a->value, value_of(b), value_of(c));
  const Twin *result = plain_map(op, a, b, c);
  return plain_finish(result, result->type, value, frit_op_name(op), OPERANDS(a, b, c));
}

Twin *twin_elementwise_with(FritOp op, Twin *a, double b, double c) {
  const FritValue value = frit_elementwise_with(graph_of(a), op, a->value, b, c);
  const Twin *result = plain_map(op, a, plain_number(a, b), plain_number(a, c));
  const char *call = case_format(a->owner, "%s(%g, %g)", frit_op_name(op), b, c);
  return plain_finish(result, result->type, value, call, OPERANDS(a));
}

static Interval interval_cast(Interval x, FritType from, FritType to) {
  /* A wide integer or an f64 may pass through f32 on its way to a 16-bit float. */
  if (is_real(to)) return rounded(to, perhaps_rounded(arithmetic_of(to), x));
  if (to == FRIT_BOOL) {
    return is_exact(x) || x.low > 0 || x.high < 0 ? exactly(x.low != 0) : range_of(to);
  }
  if (!is_real(from)) return is_exact(x) ? exactly(number_as(to, x.low)) : UNKNOWN;
  const Interval whole = {truncl(x.low), truncl(x.high)};
  return range_of(to).low <= whole.low && whole.high <= range_of(to).high ? whole : UNKNOWN;
}

Twin *twin_cast(Twin *x, FritType type) {
  Twin *result = plain_new(x, type, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    result->elements[i] = interval_cast(x->elements[i], x->type, type);
  }
  case_use_type(x->owner, type);
  return plain_finish(result, type, frit_cast(graph_of(x), x->value, type), "cast", OPERANDS(x));
}
