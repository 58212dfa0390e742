/* Operators that read where another tensor says. */
#include "core/graph/operators/gather.h"

/* Known indices, checked and none of them negative, or NULL. */
static const int64_t *known_indices(Graph *graph, Value indices, int64_t extent) {
  const Scalar *elements = known_elements(graph, indices);
  if (!elements) return NULL;
  const int64_t count = shape_elements(&indices->shape);
  const int64_t least = type_is_signed(indices->type) ? -extent : 0;
  int64_t *wrapped = ARENA_NEW(&graph->arena, int64_t, (size_t)count);
  for (int64_t i = 0; i < count; i++) {
    const int64_t index = elements[i].integer;
    REQUIRE(graph, index >= least && index < extent,
            "index %" PRId64 " is outside an axis of extent %" PRId64, index, extent);
    wrapped[i] = index < 0 ? index + extent : index;
  }
  return wrapped;
}

Value index_table(Graph *graph, const int64_t *indices, const Shape *shape, int64_t extent) {
  const FritType type = position_type(extent);
  const size_t count = (size_t)shape_elements(shape);
  void *data = arena_allocate(&graph->arena, count, frit_type_size(type));
  for (size_t i = 0; i < count; i++) scalar_store(type, data, i, (Scalar){.integer = indices[i]});
  return table_of(graph, type, shape, data);
}

Value wrap_indices(Graph *graph, Value indices, int64_t extent) {
  const int64_t *known = known_indices(graph, indices, extent);
  if (known) return index_table(graph, known, &indices->shape, extent);
  if (!type_is_signed(indices->type)) return indices;
  const Value wide =
      convert(graph, indices, indices->type == FRIT_I64 ? FRIT_I64 : position_type(extent));
  const Value is_negative = map_with(graph, FRIT_OP_LESS, wide, 0);
  return map3(graph, FRIT_OP_SELECT, is_negative,
              map_with(graph, FRIT_OP_ADD, wide, (double)extent), wide);
}

Value look_up(Graph *graph, Value x, Point point, int axis, Value lookup) {
  const int64_t extent = extent_of(x, axis);
  REQUIRE(graph, extent > 0 || shape_elements(&lookup->shape) == 0,
          "axis %d of %s is empty, so no index is in range", axis, value_text(graph, x));
  View view = {.point = point, .lookup_extent = larger(extent, 1)};
  view.point.at[axis] = index_variable(pool_of(graph), LOOKUP_VARIABLE, extent);
  return ir_view(&graph->program, &lookup->shape, &view, x, NULL, lookup);
}

Point point_around(Graph *graph, const Shape *shape, int axis, int count) {
  const Point own = point_of_axes(pool_of(graph), shape);
  Point point = {0};
  for (int other = 0; other < shape->rank - count + 1; other++) {
    if (other != axis) point.at[other] = own.at[other < axis ? other : other + count - 1];
  }
  return point;
}

static Shape gathered_shape(Value x, int axis, const Shape *indices) {
  Shape shape = {0};
  shape_append(&shape, &x->shape, 0, axis);
  shape_append(&shape, indices, 0, indices->rank);
  shape_append(&shape, &x->shape, axis + 1, x->shape.rank - axis - 1);
  return shape;
}

Value gather(Graph *graph, Value x, int axis, Value indices) {
  const Shape shape = gathered_shape(x, axis, &indices->shape);
  const Value lookup = broadcast(graph, place_at(graph, indices, axis, shape.rank), &shape);
  return look_up(graph, x, point_around(graph, &shape, axis, indices->shape.rank), axis, lookup);
}

Value gather_elements(Graph *graph, Value x, int axis, Value indices) {
  return look_up(graph, x, point_of_axes(pool_of(graph), &indices->shape), axis, indices);
}

static bool is_progression(const int64_t *indices, int64_t count) {
  for (int64_t i = 2; i < count; i++) {
    if (indices[i] - indices[i - 1] != indices[1] - indices[0]) return false;
  }
  return count > 0;
}

FritValue frit_gather(Graph *graph, FritValue x_id, FritValue indices_id, int64_t axis) {
  BEGIN_OPERATOR(graph, "Gather");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Value indices = operand(graph, indices_id, "indices", DOMAIN_INTEGERS);
  const int along = read_axis(graph, axis, x->shape.rank);
  const int64_t count = shape_elements(&indices->shape);
  const int64_t *known = known_indices(graph, indices, extent_of(x, along));
  if (known && is_progression(known, count)) {
    const Value sliced =
        slice(graph, x, along, known[0], count, count > 1 ? known[1] - known[0] : 1);
    const Shape shape = gathered_shape(x, along, &indices->shape);
    return finish(graph, reshape(graph, sliced, &shape), x->type);
  }
  return finish(graph, gather(graph, x, along, wrap_indices(graph, indices, extent_of(x, along))),
                x->type);
}

void require_element_indices(Graph *graph, Value x, Value indices, int axis) {
  require_rank(graph, indices, "indices", x->shape.rank, x->shape.rank);
  for (int other = 0; other < x->shape.rank; other++) {
    REQUIRE(graph, other == axis || extent_of(indices, other) <= extent_of(x, other),
            "indices %s reach past input %s along axis %d", value_text(graph, indices),
            value_text(graph, x), other);
  }
}

FritValue frit_gather_elements(Graph *graph, FritValue x_id, FritValue indices_id, int64_t axis) {
  BEGIN_OPERATOR(graph, "GatherElements");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Value indices = operand(graph, indices_id, "indices", DOMAIN_INTEGERS);
  const int along = read_axis(graph, axis, x->shape.rank);
  require_element_indices(graph, x, indices, along);
  const Value lookup = wrap_indices(graph, indices, extent_of(x, along));
  return finish(graph, gather_elements(graph, x, along, lookup), x->type);
}

Value clamp_indices(Graph *graph, Value indices, int64_t extent, FritType type) {
  Value index = wrap_indices(graph, indices, extent);
  if (frit_type_size(index->type) < frit_type_size(type)) index = convert(graph, index, type);
  return convert(graph, clamp(graph, index, 0, (double)extent - 1), type);
}

/* Each coordinate is clamped alone, so that none spills into its neighbour. */
Value flatten_tuples(Graph *graph, Value x, int first, Value indices) {
  const int last = indices->shape.rank - 1;
  const int depth = (int)extent_of(indices, last);
  const FritType type = position_type(shape_product(&x->shape, first, depth));
  const Shape shape = shape_without(&indices->shape, one_axis(last));
  Value position = ir_literal(&graph->program, type, &shape, (Scalar){.integer = 0});
  for (int i = 0; i < depth; i++) {
    const int64_t extent = extent_of(x, first + i);
    const Value coordinate = reshape(graph, slice(graph, indices, last, i, 1, 1), &shape);
    const Value index = clamp_indices(graph, coordinate, extent, type);
    position = i ? map2(graph, FRIT_OP_ADD, scaled(graph, position, (double)extent), index) : index;
  }
  return position;
}

FritValue frit_gather_nd(Graph *graph, FritValue x_id, FritValue indices_id, int64_t batch_rank) {
  BEGIN_OPERATOR(graph, "GatherNd");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Value indices = operand(graph, indices_id, "indices", DOMAIN_INTEGERS);
  require_rank(graph, indices, "indices", 1, FRIT_MAX_RANK);
  const int last = indices->shape.rank - 1;
  const int batch =
      (int)read_number(graph, batch_rank, "the batch rank", 0, smaller(last, x->shape.rank));
  const int depth = (int)read_number(graph, extent_of(indices, last), "the last extent of indices",
                                     0, x->shape.rank - batch);
  for (int axis = 0; axis < batch; axis++) {
    REQUIRE(graph, extent_of(x, axis) == extent_of(indices, axis),
            "input %s and indices %s differ along batch axis %d", value_text(graph, x),
            value_text(graph, indices), axis);
  }

  Shape flat = {0};
  shape_append(&flat, &x->shape, 0, batch);
  flat.extents[flat.rank++] = shape_product(&x->shape, batch, depth);
  shape_append(&flat, &x->shape, batch + depth, x->shape.rank - batch - depth);
  Shape shape = shape_without(&indices->shape, one_axis(last));
  shape_append(&shape, &flat, batch + 1, flat.rank - batch - 1);

  const Value position = place_at(graph, flatten_tuples(graph, x, batch, indices), 0, shape.rank);
  const Point point = point_around(graph, &shape, batch, last - batch);
  const Value everywhere = broadcast(graph, position, &shape);
  return finish(graph, look_up(graph, reshape(graph, x, &flat), point, batch, everywhere), x->type);
}

FritValue frit_one_hot(Graph *graph, FritValue indices_id, int64_t depth, int64_t axis) {
  BEGIN_OPERATOR(graph, "OneHot");
  Value indices = operand(graph, indices_id, "indices", DOMAIN_INTEGERS);
  const int rank = indices->shape.rank + 1;
  const int along = read_axis(graph, axis, rank);
  read_number(graph, depth, "the depth", 0, INT32_MAX);
  indices =
      unsqueeze(graph, convert(graph, indices, at_least_32_bits(indices->type)), one_axis(along));
  const Value classes =
      place_at(graph, positions(graph, indices->type, &SHAPE(depth), 0), along, rank);
  const Value from_start = map2(graph, FRIT_OP_EQUAL, indices, classes);
  if (!type_is_signed(indices->type)) return finish(graph, from_start, FRIT_BOOL);
  const Value from_end =
      map2(graph, FRIT_OP_EQUAL, indices, map_with(graph, FRIT_OP_SUB, classes, (double)depth));
  return finish(graph, map2(graph, FRIT_OP_OR, from_start, from_end), FRIT_BOOL);
}
