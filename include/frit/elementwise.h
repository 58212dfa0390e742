/* Operators that work on each element alone.
 *
 * Operands have one type, and broadcast as in NumPy: last axes are aligned, and an axis that is
 * missing or has extent 1 repeats. NaN in gives NaN out. Integers wrap around. */
#ifndef FRIT_ELEMENTWISE_H
#define FRIT_ELEMENTWISE_H

#include "frit/graph.h"

/* The operands are a, b and c. */
typedef enum FritOp {
  /* For every type. */
  FRIT_OP_IDENTITY = 0,
  FRIT_OP_CAST = 1,   /* Through `frit_cast`, which takes the type. */
  FRIT_OP_SELECT = 2, /* a ? b : c, where a is a bool. */
  FRIT_OP_MAX = 3,
  FRIT_OP_MIN = 4,

  /* For floats and integers. An integer over zero is 0, and so is what remains. */
  FRIT_OP_ADD = 5,
  FRIT_OP_SUB = 6,
  FRIT_OP_MUL = 7,
  FRIT_OP_DIV = 8,    /* Integers round to zero. */
  FRIT_OP_MODULO = 9, /* With the sign of b, as in Python. */
  FRIT_OP_FMOD = 10,  /* With the sign of a, as in C, for integers too. */
  FRIT_OP_POW = 11,
  FRIT_OP_NEG = 12,
  FRIT_OP_ABS = 13,
  FRIT_OP_SIGN = 14,
  FRIT_OP_CLAMP = 15,      /* min(max(a, b), c) */
  FRIT_OP_RELU = 16,       /* max(a, 0) */
  FRIT_OP_LEAKY_RELU = 17, /* a < 0 ? a × b : a */
  FRIT_OP_SHRINK = 18,     /* For floats: a < -b ? a + c : a > b ? a - c : 0 */

  /* Comparisons, for every type. They yield a bool. */
  FRIT_OP_EQUAL = 19,
  FRIT_OP_NOT_EQUAL = 20,
  FRIT_OP_LESS = 21,
  FRIT_OP_LESS_EQUAL = 22,
  FRIT_OP_GREATER = 23,
  FRIT_OP_GREATER_EQUAL = 24,

  /* For integers and bools. */
  FRIT_OP_AND = 25,
  FRIT_OP_OR = 26,
  FRIT_OP_XOR = 27,
  FRIT_OP_NOT = 28, /* The bool a == 0. */

  /* For integers. A shift by less than 0, or by the type's width or more, shifts every bit out. */
  FRIT_OP_COMPLEMENT = 29,
  FRIT_OP_SHIFT_LEFT = 30,
  FRIT_OP_SHIFT_RIGHT = 31, /* It keeps a signed number's sign. */

  /* The rest are for floats. */
  FRIT_OP_IS_NAN = 32, /* Yields a bool. */
  FRIT_OP_IS_INF = 33, /* Yields a bool. */
  FRIT_OP_FLOOR = 34,
  FRIT_OP_CEIL = 35,
  FRIT_OP_ROUND = 36, /* Halves go to the even neighbour. */
  FRIT_OP_TRUNC = 37,
  FRIT_OP_RECIPROCAL = 38,
  FRIT_OP_SQRT = 39,
  FRIT_OP_RSQRT = 40,
  FRIT_OP_EXP = 41,
  FRIT_OP_EXPM1 = 42,
  FRIT_OP_LOG = 43,
  FRIT_OP_LOG1P = 44,
  FRIT_OP_SIN = 45,
  FRIT_OP_COS = 46,
  FRIT_OP_TAN = 47,
  FRIT_OP_ASIN = 48,
  FRIT_OP_ACOS = 49,
  FRIT_OP_ATAN = 50,
  FRIT_OP_SINH = 51,
  FRIT_OP_COSH = 52,
  FRIT_OP_TANH = 53,
  FRIT_OP_ASINH = 54,
  FRIT_OP_ACOSH = 55,
  FRIT_OP_ATANH = 56,
  FRIT_OP_ERF = 57,
  FRIT_OP_SIGMOID = 58,
  FRIT_OP_SILU = 59,             /* a × sigmoid(a) */
  FRIT_OP_GELU = 60,             /* a × (1 + erf(a / √2)) / 2 */
  FRIT_OP_GELU_TANH = 61,        /* Its approximation by tanh. */
  FRIT_OP_SOFTPLUS = 62,         /* log(1 + exp(a)) */
  FRIT_OP_SOFTSIGN = 63,         /* a / (1 + |a|) */
  FRIT_OP_MISH = 64,             /* a × tanh(softplus(a)) */
  FRIT_OP_ELU = 65,              /* a < 0 ? b × (exp(a) - 1) : a */
  FRIT_OP_SELU = 66,             /* c × elu(a, b) */
  FRIT_OP_CELU = 67,             /* a < 0 ? b × (exp(a / b) - 1) : a */
  FRIT_OP_HARD_SIGMOID = 68,     /* clamp(a × b + c, 0, 1) */
  FRIT_OP_HARD_SWISH = 69,       /* a × clamp(a / 6 + 1 / 2, 0, 1) */
  FRIT_OP_THRESHOLDED_RELU = 70, /* a <= b ? 0 : a */

  FRIT_OP_BIT_CAST = 71, /* Through `frit_bit_cast`, which takes the type. */
} FritOp;

/* A name such as "leaky_relu", and the number of operands. NULL and 0 past the last operation. */
FRIT_API const char *frit_op_name(FritOp op);
FRIT_API int32_t frit_op_arity(FritOp op);

/* Operands past the operation's arity are FRIT_NONE. */
FRIT_API FritValue frit_elementwise(FritOperatorGraph *graph, FritOp op, FritValue a, FritValue b,
                                    FritValue c);

/* The same with numbers for b and c, which are not rounded to f16 or bf16. Those past the arity
 * are ignored: frit_elementwise_with(graph, FRIT_OP_CLAMP, x, 0, 6). */
FRIT_API FritValue frit_elementwise_with(FritOperatorGraph *graph, FritOp op, FritValue a, double b,
                                         double c);

/* To a float it rounds to nearest even, always; to f16 or bf16 that may be by way of f32. A float
 * goes to an integer towards zero, and must be in its range. An integer wraps into a narrower one.
 * Whatever is not zero is a true bool. */
FRIT_API FritValue frit_cast(FritOperatorGraph *graph, FritValue x, FritType type);

/* Short forms. */
static inline FritValue frit_unary(FritOperatorGraph *graph, FritOp op, FritValue a) {
  return frit_elementwise(graph, op, a, FRIT_NONE, FRIT_NONE);
}
static inline FritValue frit_binary(FritOperatorGraph *graph, FritOp op, FritValue a, FritValue b) {
  return frit_elementwise(graph, op, a, b, FRIT_NONE);
}
static inline FritValue frit_add(FritOperatorGraph *graph, FritValue a, FritValue b) {
  return frit_binary(graph, FRIT_OP_ADD, a, b);
}
static inline FritValue frit_sub(FritOperatorGraph *graph, FritValue a, FritValue b) {
  return frit_binary(graph, FRIT_OP_SUB, a, b);
}
static inline FritValue frit_mul(FritOperatorGraph *graph, FritValue a, FritValue b) {
  return frit_binary(graph, FRIT_OP_MUL, a, b);
}
static inline FritValue frit_div(FritOperatorGraph *graph, FritValue a, FritValue b) {
  return frit_binary(graph, FRIT_OP_DIV, a, b);
}
static inline FritValue frit_exp(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_EXP, x);
}
static inline FritValue frit_sqrt(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_SQRT, x);
}
static inline FritValue frit_relu(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_RELU, x);
}
static inline FritValue frit_sigmoid(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_SIGMOID, x);
}
static inline FritValue frit_tanh(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_TANH, x);
}
static inline FritValue frit_silu(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_SILU, x);
}
static inline FritValue frit_gelu(FritOperatorGraph *graph, FritValue x) {
  return frit_unary(graph, FRIT_OP_GELU, x);
}
static inline FritValue frit_select(FritOperatorGraph *graph, FritValue condition,
                                    FritValue if_true, FritValue if_false) {
  return frit_elementwise(graph, FRIT_OP_SELECT, condition, if_true, if_false);
}

#endif
