/* Scatters, turned inside out: each place finds the updates that name it. No two threads write one
 * element, so there are no atomics and no races.
 *
 * Both operators come to one form. `indices` has the rank of `updates`, broadcasts to it, and gives
 * each update's place along `axis`. Along other axes, updates have the extents of x. */
#include "core/graph/operators/gather.h"

enum { NO_UPDATE = -1 };

typedef struct Scatter {
  FritOp op;
  Value x;
  Value indices;
  Value updates;
  int axis;
} Scatter;

/* Bools with an axis for the places, before the one for the updates. */
static Value find_hits(Graph *graph, const Scatter *scatter, Value spanned) {
  const int64_t places = extent_of(scatter->x, scatter->axis);
  if (shape_elements(&spanned->shape) > MAX_PAIRS / larger(places, 1)) {
    UNSUPPORTED(graph, "matching %s with %" PRId64 " places takes too many comparisons",
                value_text(graph, spanned), places);
  }
  const Value indices = unsqueeze(graph, scatter->indices, one_axis(scatter->axis));
  const Value own = positions(graph, indices->type, &SHAPE(places), 0);
  return map2(graph, FRIT_OP_EQUAL, indices,
              place_at(graph, own, scatter->axis, indices->shape.rank));
}

static Value reduce_updates(Graph *graph, const Scatter *scatter, FritOp op, Value pairs) {
  const Axes updates = one_axis(scatter->axis + 1);
  return squeeze(graph, reduce(graph, op, pairs, updates), updates);
}

static Value known_last_updates(Graph *graph, const Scatter *scatter, const Scalar *indices) {
  const int axis = scatter->axis;
  Shape shape = scatter->indices->shape;
  const int64_t count = shape_elements(&shape);
  const int64_t updates = shape.extents[axis];
  const int64_t inner = shape_product(&shape, axis + 1, shape.rank - axis - 1);
  const int64_t places = shape.extents[axis] = extent_of(scatter->x, axis);
  const int64_t total = shape_elements(&shape);
  int64_t *last = ARENA_NEW(&graph->arena, int64_t, (size_t)total);
  for (int64_t i = 0; i < total; i++) last[i] = NO_UPDATE;
  for (int64_t i = 0; i < count; i++) {
    last[(i / inner / updates * places + indices[i].integer) * inner + i % inner] =
        i / inner % updates;
  }
  return index_table(graph, last, &shape, updates);
}

/* For each place, the last update that names it, or a negative number. */
static Value last_updates(Graph *graph, const Scatter *scatter) {
  const Scalar *known = known_elements(graph, scatter->indices);
  if (known) return known_last_updates(graph, scatter, known);
  const Value hits = find_hits(graph, scatter, scatter->indices);
  const FritType type = position_type(extent_of(scatter->indices, scatter->axis));
  const Value numbers = positions(graph, type, &hits->shape, scatter->axis + 1);
  return reduce_updates(graph, scatter, FRIT_OP_MAX, select_or(graph, hits, numbers, NO_UPDATE));
}

static Value lower_scatter(Graph *graph, const Scatter *scatter) {
  const Value x = scatter->x;
  if (shape_elements(&scatter->updates->shape) == 0) return x;
  REQUIRE(graph, shape_elements(&x->shape) > 0, "the input is empty, so no index is in range");
  if (scatter->op == FRIT_OP_IDENTITY) {
    const Value last = broadcast(graph, last_updates(graph, scatter), &x->shape);
    const Value update = gather_elements(graph, scatter->updates, scatter->axis, last);
    return map3(graph, FRIT_OP_SELECT, map_with(graph, FRIT_OP_LESS, last, 0), x, update);
  }
  const Value hits = find_hits(graph, scatter, scatter->updates);
  const Value updates = unsqueeze(graph, scatter->updates, one_axis(scatter->axis));
  const Value terms =
      map3(graph, FRIT_OP_SELECT, hits, updates, identity_of(graph, scatter->op, x));
  return map2(graph, scatter->op, x, reduce_updates(graph, scatter, scatter->op, terms));
}

static Scatter read_scatter(Graph *graph, FritOp op, FritValue x, FritValue indices,
                            FritValue updates) {
  REQUIRE(graph,
          op == FRIT_OP_IDENTITY || op == FRIT_OP_ADD || op == FRIT_OP_MUL || op == FRIT_OP_MAX ||
              op == FRIT_OP_MIN,
          "the operation must be identity, add, mul, max or min");
  Scatter scatter = {.op = op, .x = operand(graph, x, "input", scalar_op(op)->domain)};
  scatter.indices = operand(graph, indices, "indices", DOMAIN_INTEGERS);
  scatter.updates = operand_of(graph, updates, "updates", scatter.x->type);
  return scatter;
}

/* `corner` in place of the first elements of x along every axis. */
static Value overlay(Graph *graph, Value x, Value corner) {
  if (shape_equal(&x->shape, &corner->shape)) return corner;
  IndexPool *pool = pool_of(graph);
  View view = {.point = point_of_axes(pool, &x->shape), .valid = index_constant(pool, 1)};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    view.valid = index_and(pool, view.valid,
                           index_within(pool, view.point.at[axis], 0, extent_of(corner, axis)));
  }
  return ir_view(&graph->program, &x->shape, &view, corner, x, NULL);
}

FritValue frit_scatter_elements(Graph *graph, FritOp op, FritValue x_id, FritValue indices,
                                FritValue updates, int64_t axis) {
  BEGIN_OPERATOR(graph, "ScatterElements");
  Scatter scatter = read_scatter(graph, op, x_id, indices, updates);
  const Value x = scatter.x;
  scatter.axis = read_axis(graph, axis, x->shape.rank);
  require_element_indices(graph, x, scatter.indices, scatter.axis);
  require_shape(graph, scatter.updates, "updates", &scatter.indices->shape);

  const int64_t places = extent_of(x, scatter.axis);
  scatter.indices = clamp_indices(graph, scatter.indices, places, position_type(places));
  for (int other = 0; other < x->shape.rank; other++) {
    if (other != scatter.axis)
      scatter.x = slice(graph, scatter.x, other, 0, extent_of(scatter.indices, other), 1);
  }
  return finish(graph, overlay(graph, x, lower_scatter(graph, &scatter)), x->type);
}

FritValue frit_scatter_nd(Graph *graph, FritOp op, FritValue x_id, FritValue indices,
                          FritValue updates) {
  BEGIN_OPERATOR(graph, "ScatterNd");
  Scatter scatter = read_scatter(graph, op, x_id, indices, updates);
  const Value x = scatter.x;
  require_rank(graph, scatter.indices, "indices", 1, FRIT_MAX_RANK);
  const int last = scatter.indices->shape.rank - 1;
  const int depth = (int)read_number(graph, extent_of(scatter.indices, last),
                                     "the last extent of indices", 0, x->shape.rank);
  Shape shape = shape_without(&scatter.indices->shape, one_axis(last));
  const int64_t count = shape_elements(&shape);
  shape_append(&shape, &x->shape, depth, x->shape.rank - depth);
  require_shape(graph, scatter.updates, "updates", &shape);

  const int64_t row = shape_product(&x->shape, depth, x->shape.rank - depth);
  scatter.indices = reshape(graph, flatten_tuples(graph, x, 0, scatter.indices), &SHAPE(count, 1));
  scatter.updates = reshape(graph, scatter.updates, &SHAPE(count, row));
  scatter.x = reshape(graph, x, &SHAPE(shape_product(&x->shape, 0, depth), row));
  return finish(graph, reshape(graph, lower_scatter(graph, &scatter), &x->shape), x->type);
}
