/* The rules of thumb that several passes must agree on. */
#ifndef FRIT_CORE_FUSION_COST_H
#define FRIT_CORE_FUSION_COST_H

#include "core/base/arithmetic.h"
#include "core/ir/primitive.h"
#include "frit/target.h"

enum {
  VECTOR_BYTES = 16,        /* The widest access to memory. */
  UNIT_REGISTERS = 1 << 16, /* Shared by the threads that one unit of a GPU runs. */
  THREAD_REGISTERS = 255,
  TYPICAL_TILE = 128, /* Rows or columns of a contraction's tile. */
  /* A kernel of its own takes about as long as fetching so many operand elements one by one. */
  FETCHES_PER_LAUNCH = 1 << 21,
};

static inline bool has_matrix_units(const FritTarget *target) {
  return target->features & (FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_PTX_MMA);
}

static inline bool has_byte_matrices(const FritTarget *target) {
  return has_matrix_units(target) &&
         target->features & (FRIT_FEATURE_INTEGER_MATRIX | FRIT_FEATURE_PTX_MMA);
}

static inline bool has_byte_products(const FritTarget *target) {
  return has_byte_matrices(target) || target->features & FRIT_FEATURE_INTEGER_DOT;
}

/* The type in which the target multiplies a contraction's operands: f16 or i8 if it has
 * instructions for those, and otherwise a 32-bit one. */
static inline FritType product_type(const FritTarget *target, Value product) {
  Value a = product->operands[0];
  Value b = product->operands[1];
  if (a->type == FRIT_F16 && b->type == FRIT_F16 && has_matrix_units(target)) return FRIT_F16;
  if (a->type == FRIT_I8 && has_byte_products(target)) return FRIT_I8;
  if (frit_type_is_float(a->type)) return FRIT_F32;
  return type_is_signed(a->type) ? FRIT_I32 : FRIT_U32;
}

/* The fetches of an operand that storing it ready for copying would save a contraction. `across` is
 * the other operand's rows or columns, and `distinct` counts the elements beneath its views. */
static inline double repeated_fetches(Value operand, int64_t across, int64_t distinct) {
  return (double)shape_elements(&operand->shape) * (double)ceil_divide(across, TYPICAL_TILE) -
         (double)distinct;
}

#endif
