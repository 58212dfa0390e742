/* The rules of thumb that several passes must agree on. */
#ifndef FRIT_CORE_FUSION_COST_H
#define FRIT_CORE_FUSION_COST_H

#include "core/base/arithmetic.h"
#include "core/ir/primitive.h"
#include "frit/target.h"

enum {
  VECTOR_BYTES = 16, /* The widest access to memory. */
  UNIT_REGISTERS = 1 << 16,
  TYPICAL_TILE = 128, /* Rows or columns of a contraction's tile. */
  /* A kernel of its own takes about as long as fetching so many operand elements one by one. */
  FETCHES_PER_LAUNCH = 1 << 21,
};

static inline bool has_matrix_units(const FritTarget *target) {
  return target->features & (FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_PTX_MMA);
}

/* Whether matrix units could take two operands. */
static inline bool are_f16(Value a, Value b) { return a->type == FRIT_F16 && b->type == FRIT_F16; }

/* Whether a contraction fetches an operand so often that it pays to store it ready for copying.
 * `across` is the other operand's rows or columns, and `distinct` counts the elements beneath the
 * operand's views. */
static inline bool is_worth_storing(Value operand, int64_t across, int64_t distinct) {
  const double fetches =
      (double)shape_elements(&operand->shape) * (double)ceil_divide(across, TYPICAL_TILE);
  return fetches - (double)distinct > FETCHES_PER_LAUNCH;
}

/* What a chain of views reads in the end. */
static inline Value beneath_views(Value value) {
  while (value->kind == PRIMITIVE_VIEW) value = value->operands[VIEW_SOURCE];
  return value;
}

#endif
