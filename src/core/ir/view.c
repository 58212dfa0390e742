/* The constructors of views, and what a view passes on. */
#include "core/ir/primitive.h"

Value ir_view(Program *program, const Shape *shape, const View *view, Value source, Value otherwise,
              Value lookup) {
  View *kept = arena_copy(program->arena, view, 1, sizeof(*view));
  if (kept->valid && index_is(kept->valid, 1)) kept->valid = NULL;
  const Primitive added = {.kind = PRIMITIVE_VIEW,
                           .type = source->type,
                           .shape = *shape,
                           .operands = {source, kept->valid ? otherwise : NULL, lookup},
                           .view = kept};
  return program_add(program, &added);
}

Value ir_transpose(Program *program, Value source, const int *order) {
  IndexPool *pool = &program->indices;
  Shape shape = {.rank = source->shape.rank};
  View view = {.is_bijective = true};
  bool moves = false;
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.extents[axis] = source->shape.extents[order[axis]];
    view.point.at[order[axis]] = index_variable(pool, axis, shape.extents[axis]);
    view.inverse.at[axis] = index_variable(pool, order[axis], shape.extents[axis]);
    moves |= order[axis] != axis;
  }
  return moves ? ir_view(program, &shape, &view, source, NULL, NULL) : source;
}

Value ir_reshape(Program *program, Value source, const Shape *shape) {
  if (shape_equal(shape, &source->shape)) return source;
  IndexPool *pool = &program->indices;
  const Point own = point_of_axes(pool, shape);
  const Point sources = point_of_axes(pool, &source->shape);
  const View view = {.point = point_reshape(pool, &own, shape, &source->shape),
                     .is_bijective = true,
                     .inverse = point_reshape(pool, &sources, &source->shape, shape)};
  return ir_view(program, shape, &view, source, NULL, NULL);
}

Value ir_broadcast(Program *program, Value source, const Shape *shape) {
  const int64_t elements = shape_elements(shape);
  if (elements > 0 && elements == shape_elements(&source->shape)) {
    return ir_reshape(program, source, shape);
  }
  View view = {0};
  const int added_axes = shape->rank - source->shape.rank;
  for (int axis = 0; axis < source->shape.rank; axis++) {
    view.point.at[axis] =
        index_variable(&program->indices, added_axes + axis, source->shape.extents[axis]);
  }
  return ir_view(program, shape, &view, source, NULL, NULL);
}

Value ir_place(Program *program, Value source, int axis, int64_t first, Value rest) {
  IndexPool *pool = &program->indices;
  View view = {.point = point_of_axes(pool, &rest->shape)};
  view.point.at[axis] = index_affine(pool, view.point.at[axis], 1, -first);
  view.valid = index_within(pool, view.point.at[axis], 0, source->shape.extents[axis]);
  return ir_view(program, &rest->shape, &view, source, rest, NULL);
}

Value ir_surround(Program *program, Value source, int axis, int64_t first, int64_t extent,
                  Scalar fill) {
  if (first == 0 && extent == source->shape.extents[axis]) return source;
  Shape shape = source->shape;
  shape.extents[axis] = extent;
  return ir_place(program, source, axis, first, ir_literal(program, source->type, &shape, fill));
}

int passed_axis(Value value, int axis) {
  if (value->kind != PRIMITIVE_VIEW || value->operands[VIEW_LOOKUP]) return -1;
  Value otherwise = value->operands[VIEW_OTHERWISE];
  const uint64_t variable = index_variable_bit(axis);
  if (otherwise && (otherwise->kind != PRIMITIVE_LITERAL || otherwise->literal.integer != 0 ||
                    value->view->valid->variables & variable)) {
    return -1;
  }
  const Shape *source = &value->operands[VIEW_SOURCE]->shape;
  int passed = -1;
  for (int i = 0; i < source->rank; i++) {
    const Index *at = value->view->point.at[i];
    if (!(at->variables & variable)) continue;
    const bool is_whole = at->kind == INDEX_VARIABLE && source->extents[i] == at->max + 1;
    if (passed >= 0 || !is_whole) return -1;
    passed = i;
  }
  return passed;
}

Value ir_repeat_view(Program *program, Value view, Value source, int axis) {
  const int passed = passed_axis(view, axis);
  Shape shape = view->shape;
  shape.extents[axis] = source->shape.extents[passed];
  View longer = {.point = view->view->point, .valid = view->view->valid};
  longer.point.at[passed] = index_variable(&program->indices, axis, shape.extents[axis]);
  return ir_view(program, &shape, &longer, source,
                 ir_literal(program, view->type, &shape, (Scalar){0}), NULL);
}
