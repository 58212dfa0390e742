/* Running reductions, in a few passes. After each, an element holds the reduction of a run that is
 * RADIX times longer than before. */
#include "core/graph/lower.h"

enum { RADIX = 16 };

static FritOp scan_op(Graph *graph, FritReduction reduction) {
  switch (reduction) {
    case FRIT_REDUCE_SUM: return FRIT_OP_ADD;
    case FRIT_REDUCE_PRODUCT: return FRIT_OP_MUL;
    case FRIT_REDUCE_MAX: return FRIT_OP_MAX;
    case FRIT_REDUCE_MIN: return FRIT_OP_MIN;
    default: INVALID(graph, "the reduction must be a sum, a product, a maximum or a minimum");
  }
}

/* Combines each element with those at 1 to taps - 1 times `step` from it. */
static Value combine_runs(Graph *graph, FritOp op, Value x, int axis, int64_t step, int64_t taps) {
  IndexPool *pool = pool_of(graph);
  const int tap_axis = x->shape.rank;
  Shape shape = x->shape;
  shape.extents[shape.rank++] = taps;
  View view = {.point = point_of_axes(pool, &x->shape)};
  view.point.at[axis] =
      index_multiply_add(pool, index_variable(pool, tap_axis, taps), step, view.point.at[axis]);
  view.valid = index_within(pool, view.point.at[axis], 0, extent_of(x, axis));
  const Value runs = view_or(graph, x, &shape, &view, scalar_identity(op, x->type));
  return reshape(graph, reduce(graph, op, runs, one_axis(tap_axis)), &x->shape);
}

FritValue frit_scan(Graph *graph, FritReduction reduction, FritValue x_id, int64_t axis,
                    const FritScanOptions *given) {
  BEGIN_OPERATOR(graph, "Scan");
  READ_OPTIONS(graph, FritScanOptions, options, given);
  const FritOp op = scan_op(graph, reduction);
  const Value x = operand(graph, x_id, "input", scalar_op(op)->domain);
  const int along = read_axis(graph, axis, x->shape.rank);
  const int64_t extent = extent_of(x, along);
  const int64_t direction = options.reverse ? -1 : 1;

  Value running = ir_surround(&graph->program, x, along, options.exclusive ? direction : 0, extent,
                              scalar_identity(op, x->type));
  for (int64_t run = 1; run < extent; run *= RADIX) {
    const int64_t taps = smaller(RADIX, ceil_divide(extent, run));
    running = combine_runs(graph, op, running, along, -direction * run, taps);
  }
  return finish(graph, running, x->type);
}
