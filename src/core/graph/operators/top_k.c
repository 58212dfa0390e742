/* Top-k without sorting: an element's rank is the number of those that beat it. A long row is
 * played as a tournament, so that only short blocks are compared all with all. */
#include <math.h>

#include "core/graph/operators/gather.h"
#include "core/graph/operators/reduction.h"

/* A block is this many times as long as what is kept of it, and at least the least. */
enum { BLOCK_PER_WINNER = 4, LEAST_BLOCK = 64 };

/* a > b, where NaN is above every number. */
static Value is_above(Graph *graph, Value a, Value b) {
  const Value is_greater = map2(graph, FRIT_OP_GREATER, a, b);
  if (!frit_type_is_float(a->type)) return is_greater;
  const Value b_is_nan = map1(graph, FRIT_OP_IS_NAN, b);
  const Value only_a_is_nan =
      map2(graph, FRIT_OP_GREATER, map1(graph, FRIT_OP_IS_NAN, a), b_is_nan);
  return map2(graph, FRIT_OP_OR, is_greater, only_a_is_nan);
}

static Value beats(Graph *graph, FritOp op, Value a, Value b) {
  return op == FRIT_OP_MAX ? is_above(graph, a, b) : is_above(graph, b, a);
}

static Value sum_last_axis(Graph *graph, Value x) {
  const Axes last = one_axis(x->shape.rank - 1);
  return squeeze(graph, reduce(graph, FRIT_OP_ADD, x, last), last);
}

/* Here and below, rows lie along the last axis. */
static Value best_by_rank(Graph *graph, FritOp op, Value x, int64_t count) {
  const int last = x->shape.rank - 1;
  const int64_t extent = extent_of(x, last);
  if (shape_elements(&x->shape) > MAX_PAIRS / larger(extent, 1)) {
    UNSUPPORTED(graph, "ranking %s takes too many comparisons", value_text(graph, x));
  }
  const Shape pairs = SHAPE(extent, extent);
  const Value own = unsqueeze(graph, x, one_axis(last + 1));
  const Value rival = unsqueeze(graph, x, one_axis(last));
  const Value own_place = positions(graph, FRIT_I32, &pairs, 0);
  const Value is_earlier =
      map2(graph, FRIT_OP_LESS, positions(graph, FRIT_I32, &pairs, 1), own_place);
  const Value holds = map1(graph, FRIT_OP_NOT, beats(graph, op, own, rival));
  const Value is_ahead =
      map3(graph, FRIT_OP_SELECT, is_earlier, holds, beats(graph, op, rival, own));
  const Value ranks = sum_last_axis(graph, convert(graph, is_ahead, FRIT_I32));

  const Shape choices = SHAPE(count, extent);
  const Value wanted = positions(graph, FRIT_I32, &choices, 0);
  const Value has_rank =
      map2(graph, FRIT_OP_EQUAL, unsqueeze(graph, ranks, one_axis(last)), wanted);
  return sum_last_axis(graph,
                       select_or(graph, has_rank, positions(graph, FRIT_I32, &choices, 1), 0));
}

/* Padding is the worst value and comes last, so it loses every tie. */
static Value best_positions(Graph *graph, FritOp op, Value x, int64_t count) {
  const int last = x->shape.rank - 1;
  const int64_t block = larger(BLOCK_PER_WINNER * count, LEAST_BLOCK);
  const int64_t blocks = ceil_divide(extent_of(x, last), block);
  if (blocks <= 2) return best_by_rank(graph, op, x, count);

  const bool worst_is_nan = op == FRIT_OP_MIN && frit_type_is_float(x->type);
  const Scalar worst = worst_is_nan ? scalar_of(x->type, NAN) : scalar_identity(op, x->type);
  const Value padded = ir_surround(&graph->program, x, last, 0, blocks * block, worst);
  const Value within =
      best_by_rank(graph, op, split_axis(graph, padded, last, blocks, block), count);
  const Value starts =
      scaled(graph, positions(graph, FRIT_I32, &within->shape, last), (double)block);
  const Value winners = merge_axes(graph, map2(graph, FRIT_OP_ADD, starts, within), last);
  const Value finals =
      best_positions(graph, op, gather_elements(graph, padded, last, winners), count);
  return gather_elements(graph, winners, last, finals);
}

FritValue frit_top_k(Graph *graph, FritReduction reduction, FritValue x_id, int64_t axis,
                     int64_t count, FritType type) {
  BEGIN_OPERATOR(graph, "TopK");
  const FritOp op = read_extremum(graph, reduction);
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int along = read_axis(graph, axis, x->shape.rank);
  read_number(graph, count, "the count", 0, extent_of(x, along));
  require_positions(graph, type, extent_of(x, along));
  if (extent_of(x, along) > INT32_MAX / 2) UNSUPPORTED(graph, "axis %d is too long to rank", along);
  const int last = x->shape.rank - 1;
  const Value best = best_positions(graph, op, move_axis(graph, x, along, last), count);
  return finish(graph, move_axis(graph, convert(graph, best, type), last, along), type);
}
