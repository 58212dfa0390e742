/* The operations on scalar numbers, for the host and for kernels alike. */
#ifndef FRIT_CORE_IR_SCALAR_H
#define FRIT_CORE_IR_SCALAR_H

#include "core/base/types.h"
#include "frit/elementwise.h"

/* A set of kinds of type. */
typedef enum Domain {
  DOMAIN_FLOATS = 1 << 0,
  DOMAIN_INTEGERS = 1 << 1,
  DOMAIN_BOOLS = 1 << 2,
  DOMAIN_NUMBERS = DOMAIN_FLOATS | DOMAIN_INTEGERS,
  DOMAIN_BITS = DOMAIN_INTEGERS | DOMAIN_BOOLS,
  DOMAIN_ALL = DOMAIN_NUMBERS | DOMAIN_BOOLS,
} Domain;

bool domain_has(Domain domain, FritType type);

/* One row of the table of elementwise operations. */
typedef struct ScalarOp {
  const char *name; /* A lower-case identifier. */
  int arity;
  Domain domain;          /* Of its last operand. */
  bool is_test;           /* It yields a bool. */
  bool is_transcendental; /* GLSL has no f64 form of it. */
  int cost;               /* Roughly, in GPU instructions. */
  /* Expressions of `a`, `b` and `c` that hold in C, OpenCL C and GLSL, with the functions of the
   * kernels' `math.inc`. NULL where the operation does not take such numbers. In a kernel a bool is
   * a `uint`; the emitter converts every result to its type, and wraps a narrow integer. */
  const char *real_formula;
  const char *integer_formula;
} ScalarOp;

/* NULL for a number that is no operation. */
const ScalarOp *scalar_op(FritOp op);

/* Whether the operation's result has a type that its operand's does not settle. */
static inline bool op_converts(FritOp op) { return op == FRIT_OP_CAST || op == FRIT_OP_BIT_CAST; }

/* Applies such an operation. */
Scalar scalar_convert(FritOp op, Scalar value, FritType from, FritType to);

/* Applies any other. `type` is the last operand's. */
Scalar scalar_apply(FritOp op, FritType type, const Scalar *operands);

/* The reduction of no elements. */
Scalar scalar_identity(FritOp op, FritType type);

#endif
