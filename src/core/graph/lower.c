/* Short forms of the primitives. */
#include "core/graph/lower.h"

#include <math.h>

/* The greatest whole power that becomes products. */
enum { MAX_PRODUCT_POWER = 8 };

Shape shape_without(const Shape *shape, Axes axes) {
  Shape rest = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    if (!axes_have(axes, axis)) shape_append(&rest, shape, axis, 1);
  }
  return rest;
}

Shape broadcast_shapes(Graph *graph, const Shape *a, const Shape *b) {
  const Shape *shorter = a->rank < b->rank ? a : b;
  Shape shape = a->rank < b->rank ? *b : *a;
  for (int axis = 0; axis < shorter->rank; axis++) {
    const int64_t other = shorter->extents[axis];
    int64_t *extent = &shape.extents[shape.rank - shorter->rank + axis];
    REQUIRE(graph, *extent == other || *extent == 1 || other == 1,
            "shapes %s and %s do not broadcast", shape_text(graph, a), shape_text(graph, b));
    if (*extent == 1) *extent = other;
  }
  return shape;
}

Value number(Graph *graph, Value like, double real) {
  const FritType type = type_widened(like->type);
  return ir_literal(&graph->program, type, &(Shape){0}, scalar_of(type, real));
}

Value identity_of(Graph *graph, FritOp op, Value like) {
  const FritType type = type_widened(like->type);
  return ir_literal(&graph->program, type, &(Shape){0}, scalar_identity(op, type));
}

Value positions(Graph *graph, FritType type, const Shape *shape, int axis) {
  const Index *position = index_variable(pool_of(graph), axis, shape->extents[axis]);
  return ir_position(&graph->program, type, shape, position);
}

Value where_holds(Graph *graph, const Shape *shape, const Index *condition) {
  return ir_position(&graph->program, FRIT_BOOL, shape, condition);
}

Value convert(Graph *graph, Value value, FritType type) {
  if (!value || type_widened(value->type) == type_widened(type)) return value;
  return ir_cast(&graph->program, value, type_widened(type));
}

Value stored_as(Graph *graph, Value value, FritType type) {
  return value->type == type ? value : ir_store_as(&graph->program, value, type);
}

Value map3(Graph *graph, FritOp op, Value a, Value b, Value c) {
  Shape shape = a->shape;
  if (b) shape = broadcast_shapes(graph, &shape, &b->shape);
  if (c) shape = broadcast_shapes(graph, &shape, &c->shape);
  a = broadcast(graph, a, &shape);
  if (b) b = broadcast(graph, b, &shape);
  if (c) c = broadcast(graph, c, &shape);
  return ir_map(&graph->program, op, a, b, c);
}

Value map2(Graph *graph, FritOp op, Value a, Value b) { return map3(graph, op, a, b, NULL); }
Value map1(Graph *graph, FritOp op, Value a) { return map3(graph, op, a, NULL, NULL); }

Value map_with(Graph *graph, FritOp op, Value a, double b) {
  return map2(graph, op, a, number(graph, a, b));
}

Value select_or(Graph *graph, Value condition, Value x, double otherwise) {
  return map3(graph, FRIT_OP_SELECT, condition, x, number(graph, x, otherwise));
}

Value clamp(Graph *graph, Value x, double least, double most) {
  return map3(graph, FRIT_OP_CLAMP, x, number(graph, x, least), number(graph, x, most));
}

Value scale_and_shift(Graph *graph, Value x, Value factor, Value term) {
  if (factor) x = map2(graph, FRIT_OP_MUL, x, factor);
  return term ? map2(graph, FRIT_OP_ADD, x, term) : x;
}

Value scaled(Graph *graph, Value x, double factor) {
  return factor == 1 ? x : map_with(graph, FRIT_OP_MUL, x, factor);
}

Value power_of(Graph *graph, Value x, double exponent) {
  if (exponent == 1) return x;
  if (exponent == 0.5) return map1(graph, FRIT_OP_SQRT, x);
  if (exponent == -0.5) return map1(graph, FRIT_OP_RSQRT, x);
  if (exponent == -1) return map1(graph, FRIT_OP_RECIPROCAL, x);
  if (exponent < 1 || exponent > MAX_PRODUCT_POWER || exponent != floor(exponent)) {
    return map_with(graph, FRIT_OP_POW, x, exponent);
  }
  const Value root = power_of(graph, x, floor(exponent / 2));
  const Value square = map2(graph, FRIT_OP_MUL, root, root);
  return (int)exponent % 2 ? map2(graph, FRIT_OP_MUL, square, x) : square;
}

Value reduce(Graph *graph, FritOp op, Value x, Axes axes) {
  return axes ? ir_reduce(&graph->program, op, x, axes) : x;
}

Value mean(Graph *graph, Value x, Axes axes) {
  const double count = (double)shape_product_of(&x->shape, axes);
  return map_with(graph, FRIT_OP_DIV, reduce(graph, FRIT_OP_ADD, x, axes), count);
}

Value reshape(Graph *graph, Value x, const Shape *shape) {
  return ir_reshape(&graph->program, x, shape);
}

Value transpose(Graph *graph, Value x, const int *order) {
  return ir_transpose(&graph->program, x, order);
}

Value broadcast(Graph *graph, Value x, const Shape *shape) {
  if (shape_equal(&x->shape, shape)) return x;
  if (x->kind == PRIMITIVE_LITERAL) return ir_literal(&graph->program, x->type, shape, x->literal);
  return ir_broadcast(&graph->program, x, shape);
}

Value move_axis(Graph *graph, Value x, int from, int to) {
  int order[MAX_AXES] = {0};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    const int among_others = axis - (axis > to);
    order[axis] = axis == to ? from : among_others + (among_others >= from);
  }
  return transpose(graph, x, order);
}

Value squeeze(Graph *graph, Value x, Axes axes) {
  const Shape shape = shape_without(&x->shape, axes);
  return reshape(graph, x, &shape);
}

Value unsqueeze(Graph *graph, Value x, Axes axes) {
  Shape shape = {.rank = x->shape.rank + __builtin_popcount(axes)};
  for (int axis = 0, own = 0; axis < shape.rank; axis++) {
    shape.extents[axis] = axes_have(axes, axis) ? 1 : extent_of(x, own++);
  }
  return reshape(graph, x, &shape);
}

Value place_at(Graph *graph, Value x, int first, int rank) {
  return x ? unsqueeze(graph, x, axes_range(0, rank) & ~axes_range(first, x->shape.rank)) : NULL;
}

Value split_axis(Graph *graph, Value x, int axis, int64_t outer, int64_t inner) {
  Shape shape = {0};
  shape_append(&shape, &x->shape, 0, axis);
  shape_append(&shape, &SHAPE(outer, inner), 0, 2);
  shape_append(&shape, &x->shape, axis + 1, x->shape.rank - axis - 1);
  return reshape(graph, x, &shape);
}

Value merge_axes(Graph *graph, Value x, int axis) {
  Shape shape = shape_without(&x->shape, one_axis(axis));
  shape.extents[axis] = multiply_extents(graph, extent_of(x, axis), extent_of(x, axis + 1));
  return reshape(graph, x, &shape);
}

Value view_or(Graph *graph, Value x, const Shape *shape, const View *view, Scalar fill) {
  const Value otherwise = view->valid ? ir_literal(&graph->program, x->type, shape, fill) : NULL;
  return ir_view(&graph->program, shape, view, x, otherwise, NULL);
}

Value slice(Graph *graph, Value x, int axis, int64_t first, int64_t count, int64_t step) {
  if (count < 2) step = 1;
  if (step == 1 && count == extent_of(x, axis)) return x;
  Shape shape = x->shape;
  shape.extents[axis] = count;
  View view = {.point = point_of_axes(pool_of(graph), &shape)};
  view.point.at[axis] = index_affine(pool_of(graph), view.point.at[axis], step, first);
  return ir_view(&graph->program, &shape, &view, x, NULL, NULL);
}

/* Each part is a view that leaves the rest of the result to the parts before it. */
Value concat(Graph *graph, const Value *parts, size_t count, int axis) {
  Shape shape = parts[0]->shape;
  for (size_t i = 1; i < count; i++) {
    shape.extents[axis] =
        multiply_extents(graph, shape.extents[axis] + extent_of(parts[i], axis), 1);
  }
  Value joined = ir_literal(&graph->program, parts[0]->type, &shape, scalar_of(parts[0]->type, 0));
  int64_t first = 0;
  for (size_t i = 0; i < count; i++) {
    const int64_t extent = extent_of(parts[i], axis);
    if (extent == shape.extents[axis]) return parts[i];
    if (extent == 0) continue;
    joined = ir_place(&graph->program, parts[i], axis, first, joined);
    first += extent;
  }
  return joined;
}
