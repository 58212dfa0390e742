/* The table of scalar operations, as data for the emitter and as code for the host. */
#include "core/ir/scalar.h"

#include <limits.h>
#include <math.h>

#include "core/base/arena.h"

/* The host's prelude to the kernels' own functions. It computes in its widest types. */
typedef uint64_t ulong;
#define ulong(x) ((ulong)(x))
#define rsqrt(x) (1 / sqrt(x))
#define HAS_INT64 1
#define HAS_FLOAT64 1
#define INLINE static
#include "kernels/common/math.inc"

/* An operation yields its operands' type by exact steps, or a bool, or sums a series. */
enum { FORM_PLAIN, FORM_TEST, FORM_SERIES };

static const ScalarOp operations[] = {
#define ROW(id, name, arity, domain, form, cost, real, integer)       \
  [FRIT_OP_##id] = {name,                                             \
                    arity,                                            \
                    DOMAIN_##domain,                                  \
                    FORM_##form == FORM_TEST,                         \
                    FORM_##form == FORM_SERIES,                       \
                    cost,                                             \
                    (DOMAIN_##domain & DOMAIN_FLOATS) ? #real : NULL, \
                    (DOMAIN_##domain & DOMAIN_BITS) ? #integer : NULL},
#include "core/ir/scalar_table.inc"
#undef ROW
};

bool domain_has(Domain domain, FritType type) {
  if (type == FRIT_BOOL) return domain & DOMAIN_BOOLS;
  return domain & (frit_type_is_float(type) ? DOMAIN_FLOATS : DOMAIN_INTEGERS);
}

const ScalarOp *scalar_op(FritOp op) {
  return (size_t)op < COUNT_OF(operations) ? &operations[op] : NULL;
}

const char *frit_op_name(FritOp op) { return scalar_op(op) ? scalar_op(op)->name : NULL; }
int32_t frit_op_arity(FritOp op) { return scalar_op(op) ? scalar_op(op)->arity : 0; }

/* One formula serves signed and unsigned integers, and for the latter `a < 0` is simply false. */
#pragma GCC diagnostic ignored "-Wtype-limits"

/* NOLINTBEGIN(readability-*, bugprone-branch-clone): these switches are the table. */
static double apply_real(FritOp op, double a, double b, double c) {
  switch (op) {
#define ROW(id, name, arity, domain, form, cost, real, integer) \
  case FRIT_OP_##id:                                            \
    return real;
#include "core/ir/scalar_table.inc"
#undef ROW
  }
  return 0;
}

#define ROW(id, name, arity, domain, form, cost, real, integer) \
  case FRIT_OP_##id: return (int64_t)(integer);

static int64_t apply_signed(FritOp op, int64_t a, int64_t b, int64_t c) {
  switch (op) {
#include "core/ir/scalar_table.inc"
  }
  return 0;
}

static int64_t apply_unsigned(FritOp op, uint64_t a, uint64_t b, uint64_t c) {
  switch (op) {
#include "core/ir/scalar_table.inc"
  }
  return 0;
}
/* NOLINTEND(readability-*, bugprone-branch-clone) */

Scalar scalar_convert(FritOp op, Scalar value, FritType from, FritType to) {
  if (op == FRIT_OP_CAST) return scalar_cast(value, from, to);
  uint64_t bits = 0;
  scalar_store(type_widened(from), &bits, 0, value);
  return scalar_load(type_widened(to), &bits, 0);
}

Scalar scalar_apply(FritOp op, FritType type, const Scalar *operands) {
  if (op == FRIT_OP_SELECT) return operands[operands[0].integer ? 1 : 2];
  const ScalarOp *row = scalar_op(op);
  const Scalar a = operands[0];
  const Scalar b = row->arity > 1 ? operands[1] : a;
  const Scalar c = row->arity > 2 ? operands[2] : a;
  const FritType result = row->is_test ? FRIT_BOOL : type_widened(type);
  if (frit_type_is_float(type)) return scalar_of(result, apply_real(op, a.real, b.real, c.real));
  const int64_t integer =
      type == FRIT_U64 ? apply_unsigned(op, ulong(a.integer), ulong(b.integer), ulong(c.integer))
                       : apply_signed(op, a.integer, b.integer, c.integer);
  return scalar_cast((Scalar){.integer = integer}, type, result);
}

Scalar scalar_identity(FritOp op, FritType type) {
  if (op == FRIT_OP_ADD || op == FRIT_OP_MUL) return scalar_of(type, op == FRIT_OP_MUL);
  if (frit_type_is_float(type)) return scalar_of(type, op == FRIT_OP_MAX ? -INFINITY : INFINITY);
  const uint64_t top_bit = UINT64_C(1) << (CHAR_BIT * frit_type_size(type) - 1);
  const uint64_t least = type_is_signed(type) ? top_bit : 0;
  return scalar_cast((Scalar){.integer = (int64_t)(op == FRIT_OP_MAX ? least : ~least)}, type,
                     type);
}
