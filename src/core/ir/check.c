/* Each function names the rule that a primitive breaks, or gives NULL. */
#include "core/ir/check.h"

#include "core/ir/custom.h"

static bool same_arithmetic(Value a, Value b) {
  return type_widened(a->type) == type_widened(b->type);
}

static const char *check_map(Value map) {
  const ScalarOp *op = scalar_op(map->op);
  Value last = map->operands[op->arity - 1];
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value operand = map->operands[i];
    if (!last || (operand != NULL) != (i < op->arity)) return "a map has the wrong operand count";
    if (!operand) continue;
    if (!shape_equal(&operand->shape, &map->shape)) return "a map's operands differ in shape";
    const bool is_condition = map->op == FRIT_OP_SELECT && i == 0;
    if (!is_condition && !same_arithmetic(operand, last)) return "a map's operands differ in type";
  }
  if (map->op == FRIT_OP_IDENTITY && !same_arithmetic(map, last)) return "a conversion is no cast";
  return NULL;
}

static const char *check_view(Value value) {
  Value source = value->operands[VIEW_SOURCE];
  Value otherwise = value->operands[VIEW_OTHERWISE];
  Value lookup = value->operands[VIEW_LOOKUP];
  for (int axis = 0; axis < MAX_AXES; axis++) {
    if ((value->view->point.at[axis] != NULL) != (axis < source->shape.rank)) {
      return "a view's point does not have its source's rank";
    }
  }
  if (value->view->valid && !otherwise) return "a view with a test has no fill";
  if (otherwise && !same_arithmetic(otherwise, source)) return "a view's fill has another type";
  if (lookup && frit_type_is_float(lookup->type)) return "a view's lookup is no integer";
  if ((otherwise && !shape_equal(&otherwise->shape, &value->shape)) ||
      (lookup && !shape_equal(&lookup->shape, &value->shape))) {
    return "a view's fill or lookup does not have its shape";
  }
  if (value->view->is_bijective &&
      (otherwise || lookup || shape_elements(&value->shape) != shape_elements(&source->shape))) {
    return "a view is not bijective as it claims";
  }
  return NULL;
}

/* An operand's batch and depth axes. */
static Shape shared_axes(const Shape *shape, Contraction parts) {
  Shape shared = {0};
  shape_append(&shared, shape, 0, parts.batch_rank);
  shape_append(&shared, shape, shape->rank - parts.depth_rank, parts.depth_rank);
  return shared;
}

static const char *check_contraction(Value value) {
  const Contraction parts = value->contraction;
  Value a = value->operands[0];
  Value b = value->operands[1];
  const int shared_rank = parts.batch_rank + parts.depth_rank;
  if (a->shape.rank != shared_rank + parts.row_rank ||
      b->shape.rank != shared_rank + parts.column_rank) {
    return "a contraction's operands have the wrong ranks";
  }
  const Shape shared_by_a = shared_axes(&a->shape, parts);
  const Shape shared_by_b = shared_axes(&b->shape, parts);
  if (!shape_equal(&shared_by_a, &shared_by_b)) return "a contraction's operands do not match";
  return same_arithmetic(a, b) ? NULL : "a contraction's operands differ in type";
}

static const char *broken_rule(Value value) {
  switch (value->kind) {
    case PRIMITIVE_MAP: return is_custom(value) ? NULL : check_map(value);
    case PRIMITIVE_VIEW: return check_view(value);
    case PRIMITIVE_CONTRACT: return check_contraction(value);
    case PRIMITIVE_REDUCE:
      return value->axes >> value->shape.rank ? "a reduction names an axis past its rank" : NULL;
    default: return NULL;
  }
}

void primitive_check(Program *program, Value value) {
  const char *name = program->origin ? program->origin->name : "";
  if (shape_elements(&value->shape) > MAX_ELEMENTS) {
    arena_fail(program->arena, FRIT_ERROR_UNSUPPORTED, "node \"%s\": over 2^56 elements", name);
  }
  const char *rule = broken_rule(value);
  if (rule) {
    arena_fail(program->arena, FRIT_ERROR_UNSUPPORTED, "node \"%s\": internal fault: %s", name,
               rule);
  }
}
