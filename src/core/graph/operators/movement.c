/* Operators that are views, with no look-up. */
#include "core/graph/lower.h"

/* Reads a shape in which one extent may be -1. */
static Shape infer_shape(Graph *graph, Value x, FritInts extents) {
  int64_t *items = arena_copy(&graph->arena, read_list(graph, extents, "extents", extents.count),
                              extents.count, sizeof(int64_t));
  size_t open = 0;
  while (open < extents.count && items[open] != -1) open++;
  if (open < extents.count) items[open] = 1;
  Shape shape = read_shape(graph, (FritInts){items, extents.count});

  const int64_t elements = shape_elements(&x->shape);
  const int64_t given = shape_elements(&shape);
  if (open < extents.count) {
    shape.extents[open] = given > 0 && elements % given == 0 ? elements / given : -1;
  }
  REQUIRE(graph, open < extents.count ? shape.extents[open] >= 0 : given == elements,
          "input %s has %" PRId64 " elements, which do not make %s", value_text(graph, x), elements,
          shape_text(graph, &shape));
  return shape;
}

FritValue frit_reshape(Graph *graph, FritValue x_id, FritInts extents) {
  BEGIN_OPERATOR(graph, "Reshape");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Shape shape = infer_shape(graph, x, extents);
  return finish(graph, reshape(graph, x, &shape), x->type);
}

FritValue frit_squeeze(Graph *graph, FritValue x_id, FritInts axes) {
  BEGIN_OPERATOR(graph, "Squeeze");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Axes removed = read_axes(graph, axes, x->shape.rank);
  REQUIRE(graph, shape_product_of(&x->shape, removed) == 1,
          "input is %s, but the axes to remove must have extent 1", value_text(graph, x));
  return finish(graph, squeeze(graph, x, removed), x->type);
}

FritValue frit_unsqueeze(Graph *graph, FritValue x_id, FritInts axes) {
  BEGIN_OPERATOR(graph, "Unsqueeze");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  if (axes.count > FRIT_MAX_RANK) UNSUPPORTED(graph, "the result has over %d axes", FRIT_MAX_RANK);
  const Axes added = read_axes(graph, axes, x->shape.rank + (int)axes.count);
  return finish(graph, unsqueeze(graph, x, added), x->type);
}

FritValue frit_transpose(Graph *graph, FritValue x_id, FritInts order) {
  BEGIN_OPERATOR(graph, "Transpose");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int rank = x->shape.rank;
  const int64_t *items = read_list(graph, order, "axes", (size_t)rank);
  read_axes(graph, order, rank);
  int sources[MAX_AXES] = {0};
  for (int axis = 0; axis < rank; axis++) sources[axis] = read_axis(graph, items[axis], rank);
  return finish(graph, transpose(graph, x, sources), x->type);
}

FritValue frit_broadcast(Graph *graph, FritValue x_id, FritInts extents) {
  BEGIN_OPERATOR(graph, "Broadcast");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Shape given = read_shape(graph, extents);
  const Shape shape = broadcast_shapes(graph, &x->shape, &given);
  return finish(graph, broadcast(graph, x, &shape), x->type);
}

FritValue frit_tile(Graph *graph, FritValue x_id, FritInts repeats) {
  BEGIN_OPERATOR(graph, "Tile");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int64_t *counts = read_list(graph, repeats, "repeats", (size_t)x->shape.rank);
  Shape shape = x->shape;
  View view = {0};
  for (int axis = 0; axis < shape.rank; axis++) {
    read_number(graph, counts[axis], "a repeat count", 0, MAX_ELEMENTS);
    shape.extents[axis] = multiply_extents(graph, extent_of(x, axis), counts[axis]);
    const Index *position = index_variable(pool_of(graph), axis, shape.extents[axis]);
    view.point.at[axis] = index_modulo(pool_of(graph), position, larger(extent_of(x, axis), 1));
  }
  return finish(graph, ir_view(&graph->program, &shape, &view, x, NULL, NULL), x->type);
}

/* Going backwards, the bounds run from the last element to the place before the first. */
static int64_t clamp_bound(int64_t bound, int64_t extent, int64_t step) {
  const int64_t shift = step < 0 ? -1 : 0;
  return larger(shift, smaller(bound < 0 ? bound + extent : bound, extent + shift));
}

FritValue frit_slice(Graph *graph, FritValue x_id, int64_t axis, int64_t start, int64_t end,
                     int64_t step) {
  BEGIN_OPERATOR(graph, "Slice");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int along = read_axis(graph, axis, x->shape.rank);
  REQUIRE(graph, step != 0, "the step is 0");
  const int64_t first = clamp_bound(start, extent_of(x, along), step);
  const int64_t span = clamp_bound(end, extent_of(x, along), step) - first;
  const int64_t count =
      step > 0 ? ceil_divide(span, step) : ceil_divide(-span, -larger(step, -MAX_ELEMENTS));
  return finish(graph, slice(graph, x, along, larger(first, 0), larger(count, 0), step), x->type);
}

static FritValue split(Graph *graph, FritValue x_id, int64_t axis, FritInts extents,
                       FritValue *parts) {
  BEGIN_OPERATOR(graph, "Split");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int along = read_axis(graph, axis, x->shape.rank);
  const int64_t *items = read_list(graph, extents, "extents", extents.count);
  REQUIRE(graph, parts, "the place for the parts is NULL");
  int64_t total = 0;
  for (size_t i = 0; i < extents.count && total <= MAX_ELEMENTS; i++) {
    total += read_number(graph, items[i], "a part's extent", 0, MAX_ELEMENTS);
  }
  REQUIRE(graph, total == extent_of(x, along),
          "the parts add up to %" PRId64 ", but axis %d of %s has %" PRId64, total, along,
          value_text(graph, x), extent_of(x, along));
  int64_t first = 0;
  for (size_t i = 0; i < extents.count; first += items[i++]) {
    parts[i] = finish(graph, slice(graph, x, along, first, items[i], 1), x->type);
  }
  return FRIT_NONE;
}

void frit_split(Graph *graph, FritValue x, int64_t axis, FritInts extents, FritValue *parts) {
  for (size_t i = 0; parts && i < extents.count; i++) parts[i] = FRIT_NONE;
  split(graph, x, axis, extents, parts);
}

FritValue frit_concat(Graph *graph, const FritValue *part_ids, size_t count, int64_t axis) {
  BEGIN_OPERATOR(graph, "Concat");
  REQUIRE(graph, part_ids && count > 0, "there is nothing to join");
  const Value first = operand(graph, part_ids[0], "a part", DOMAIN_ALL);
  const int along = read_axis(graph, axis, first->shape.rank);
  Value *parts = ARENA_NEW(&graph->arena, Value, count);
  for (size_t i = 0; i < count; i++) {
    parts[i] = operand_of(graph, part_ids[i], "a part", first->type);
    Shape shape = parts[i]->shape;
    shape.extents[along] = extent_of(first, along);
    REQUIRE(graph, shape_equal(&shape, &first->shape), "parts %s and %s differ outside axis %d",
            value_text(graph, first), value_text(graph, parts[i]), along);
  }
  return finish(graph, concat(graph, parts, count, along), first->type);
}

/* Brings a position that may lie outside 0 .. extent - 1 back in. */
static const Index *fold_position(IndexPool *pool, FritPadMode mode, const Index *position,
                                  int64_t extent) {
  if (position->min >= 0 && position->max < extent) return position;
  if (mode == FRIT_PAD_WRAP) return index_modulo(pool, position, extent);
  if (mode == FRIT_PAD_EDGE || extent == 1) return clamp_position(pool, position, extent);
  const int64_t period = 2 * (extent - 1);
  const Index *distance = index_max(pool, position, index_affine(pool, position, -1, 0));
  const Index *phase = index_modulo(pool, distance, period);
  return index_min(pool, phase, index_affine(pool, phase, -1, period));
}

/* `pads` has been cropped by already, so only its positive amounts count. */
static Value pad(Graph *graph, Value x, const int64_t *pads, FritPadMode mode, Value fill) {
  IndexPool *pool = pool_of(graph);
  Shape shape = x->shape;
  View view = {.valid = index_constant(pool, 1)};
  for (int axis = 0; axis < shape.rank; axis++) {
    const int64_t extent = extent_of(x, axis);
    const int64_t before = larger(pads[axis], 0);
    shape.extents[axis] += before + larger(pads[shape.rank + axis], 0);
    const Index *position =
        index_affine(pool, index_variable(pool, axis, shape.extents[axis]), 1, -before);
    if (mode == FRIT_PAD_CONSTANT) {
      view.valid = index_and(pool, view.valid, index_within(pool, position, 0, extent));
    } else if (shape.extents[axis] > 0) {
      REQUIRE(graph, extent > 0, "axis %d is empty, so only a constant can pad it", axis);
      position = fold_position(pool, mode, position, extent);
    }
    view.point.at[axis] = position;
  }
  if (shape_equal(&shape, &x->shape)) return x;
  return ir_view(&graph->program, &shape, &view, x, broadcast(graph, fill, &shape), NULL);
}

FritValue frit_pad(Graph *graph, FritValue x_id, FritInts pads, FritPadMode mode,
                   FritValue fill_id) {
  BEGIN_OPERATOR(graph, "Pad");
  Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int rank = x->shape.rank;
  const int64_t *amounts = read_list(graph, pads, "pads", 2 * (size_t)rank);
  read_number(graph, mode, "the mode", FRIT_PAD_CONSTANT, FRIT_PAD_WRAP);
  const Value fill =
      fill_id ? operand_of(graph, fill_id, "the fill", x->type) : number(graph, x, 0);
  REQUIRE(graph, shape_elements(&fill->shape) == 1, "the fill is %s, but must be one element",
          value_text(graph, fill));

  for (int axis = 0; axis < rank; axis++) {
    const int64_t extent = extent_of(x, axis);
    const int64_t first =
        -smaller(read_number(graph, amounts[axis], "a pad", -extent, MAX_ELEMENTS), 0);
    const int64_t after =
        read_number(graph, amounts[rank + axis], "a pad", first - extent, MAX_ELEMENTS);
    x = slice(graph, x, axis, first, extent - first + smaller(after, 0), 1);
  }
  return finish(graph, pad(graph, x, amounts, mode, reshape(graph, fill, &(Shape){0})), x->type);
}

FritValue frit_triangle(Graph *graph, FritValue x_id, int64_t diagonal, bool upper) {
  BEGIN_OPERATOR(graph, "Triangle");
  IndexPool *pool = pool_of(graph);
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  require_rank(graph, x, "input", 2, FRIT_MAX_RANK);
  View view = {.point = point_of_axes(pool, &x->shape)};
  const Index *own =
      index_subtract(pool, view.point.at[x->shape.rank - 1], view.point.at[x->shape.rank - 2]);
  const int64_t bound = larger(smaller(diagonal, MAX_ELEMENTS), -MAX_ELEMENTS);
  const int64_t side = upper ? 1 : -1;
  view.valid = index_nonnegative(pool, index_affine(pool, own, side, -side * bound));
  return finish(graph, view_or(graph, x, &x->shape, &view, scalar_of(x->type, 0)), x->type);
}

/* The axes of an image cut into blocks, in the order that they have in space. */
enum { SAMPLE, CHANNEL, BLOCK_ROW, ROW, BLOCK_COLUMN, COLUMN, BLOCKED_RANK };

/* The order that they have in depth. */
static const int *depth_order(Graph *graph, FritBlockOrder order) {
  static const int orders[][BLOCKED_RANK] = {
      [FRIT_BLOCK_PIXELS_FIRST] = {SAMPLE, ROW, COLUMN, CHANNEL, BLOCK_ROW, BLOCK_COLUMN},
      [FRIT_BLOCK_CHANNELS_FIRST] = {SAMPLE, CHANNEL, ROW, COLUMN, BLOCK_ROW, BLOCK_COLUMN},
  };
  return orders[read_number(graph, order, "the order", 0, FRIT_BLOCK_CHANNELS_FIRST)];
}

static Value read_image(Graph *graph, FritValue id, int64_t block) {
  const Value x = operand(graph, id, "input", DOMAIN_ALL);
  require_rank(graph, x, "input", 4, 4);
  read_number(graph, block, "the block", 1, INT32_MAX);
  return x;
}

static int64_t divide_axis(Graph *graph, Value x, int axis, int64_t divisor) {
  REQUIRE(graph, extent_of(x, axis) % divisor == 0, "axis %d of %s is not a multiple of %" PRId64,
          axis, value_text(graph, x), divisor);
  return extent_of(x, axis) / divisor;
}

FritValue frit_depth_to_space(Graph *graph, FritValue x_id, int64_t block, FritBlockOrder order) {
  BEGIN_OPERATOR(graph, "DepthToSpace");
  const Value x = read_image(graph, x_id, block);
  const int *in_depth = depth_order(graph, order);
  const int64_t channels = divide_axis(graph, x, CHANNEL, block * block);
  const Shape in_space =
      SHAPE(extent_of(x, SAMPLE), channels, extent_of(x, 2), block, extent_of(x, 3), block);
  Shape blocked = {0};
  int inverse[BLOCKED_RANK] = {0};
  for (int axis = 0; axis < BLOCKED_RANK; axis++) {
    shape_append(&blocked, &in_space, in_depth[axis], 1);
    inverse[in_depth[axis]] = axis;
  }
  const Value moved = transpose(graph, reshape(graph, x, &blocked), inverse);
  return finish(graph, merge_axes(graph, merge_axes(graph, moved, BLOCK_COLUMN), BLOCK_ROW),
                x->type);
}

FritValue frit_space_to_depth(Graph *graph, FritValue x_id, int64_t block, FritBlockOrder order) {
  BEGIN_OPERATOR(graph, "SpaceToDepth");
  const Value x = read_image(graph, x_id, block);
  const int64_t rows = divide_axis(graph, x, 2, block);
  const int64_t columns = divide_axis(graph, x, 3, block);
  const Value blocked =
      split_axis(graph, split_axis(graph, x, BLOCK_ROW, rows, block), BLOCK_COLUMN, columns, block);
  const Value moved = transpose(graph, blocked, depth_order(graph, order));
  return finish(graph, merge_axes(graph, merge_axes(graph, moved, CHANNEL), CHANNEL), x->type);
}
