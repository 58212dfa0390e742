/* Scalar numbers and the operations on them, for the host and for kernels alike. */
#ifndef FRIT_CORE_IR_SCALAR_H
#define FRIT_CORE_IR_SCALAR_H

#include "frit/elementwise.h"
#include "frit/types.h"

/* `real` for a float type. `integer` for the rest: bool is 0 or 1, and u64 keeps its bits. */
typedef union Scalar {
  double real;
  int64_t integer;
} Scalar;

/* The type that arithmetic on `type` yields: f32 for f16 and bf16, else `type` itself. */
FritType type_widened(FritType type);
bool type_is_signed(FritType type);

Scalar scalar_load(FritType type, const void *data, size_t index);
void scalar_store(FritType type, void *data, size_t index, Scalar value);

/* What FRIT_OP_CAST does. */
Scalar scalar_cast(Scalar value, FritType from, FritType to);

/* One row of the table of elementwise operations. */
typedef struct ScalarOp {
  const char *name; /* A lower-case identifier. */
  int arity;
  bool is_test; /* It yields a bool. */
  int cost;     /* Roughly, in GPU instructions. */
  /* Expressions of `a`, `b` and `c` that hold in C, OpenCL C and GLSL, with the functions of
   * `kernels/common/math.inc`. NULL where the operation does not take such numbers. In a kernel a
   * bool is a `uint`; the emitter converts a test's result and wraps a narrow integer's. */
  const char *real_formula;
  const char *integer_formula;
} ScalarOp;

/* NULL for a number that is no operation. */
const ScalarOp *scalar_op(FritOp op);

/* Applies any operation but FRIT_OP_CAST. `type` is the last operand's. */
Scalar scalar_apply(FritOp op, FritType type, const Scalar *operands);

/* The reduction of no elements. */
Scalar scalar_identity(FritOp op, FritType type);

#endif
