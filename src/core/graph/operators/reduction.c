/* Reductions, arg-max and softmax. */
#include "core/graph/operators/reduction.h"

static Domain domain_of(FritReduction reduction) {
  switch (reduction) {
    case FRIT_REDUCE_MAX:
    case FRIT_REDUCE_MIN: return DOMAIN_ALL;
    case FRIT_REDUCE_L2:
    case FRIT_REDUCE_LOG_SUM:
    case FRIT_REDUCE_LOG_SUM_EXP: return DOMAIN_FLOATS;
    default: return DOMAIN_NUMBERS;
  }
}

static Value sum(Graph *graph, Value x, Axes axes) { return reduce(graph, FRIT_OP_ADD, x, axes); }

Value lp_length(Graph *graph, Value x, Axes axes, double power) {
  REQUIRE(graph, power > 0, "the power is %g, but must be positive", power);
  const Value magnitude = power == 2 ? x : map1(graph, FRIT_OP_ABS, x);
  return power_of(graph, sum(graph, power_of(graph, magnitude, power), axes), 1 / power);
}

/* Shifting by an infinite maximum would make NaN of a result that is merely infinite. */
static Value log_sum_exp(Graph *graph, Value x, Axes axes) {
  const Value top = reduce(graph, FRIT_OP_MAX, x, axes);
  const Value is_infinite = map1(graph, FRIT_OP_IS_INF, top);
  const Value shift = map3(graph, FRIT_OP_SELECT, is_infinite, number(graph, x, 0), top);
  const Value total =
      sum(graph, map1(graph, FRIT_OP_EXP, map2(graph, FRIT_OP_SUB, x, shift)), axes);
  return map2(graph, FRIT_OP_ADD, map1(graph, FRIT_OP_LOG, total), shift);
}

static Value lower_reduction(Graph *graph, FritReduction reduction, Value x, Axes axes) {
  switch (reduction) {
    case FRIT_REDUCE_MEAN:
      return convert(graph, mean(graph, convert(graph, x, at_least_32_bits(x->type)), axes),
                     x->type);
    case FRIT_REDUCE_MAX: return reduce(graph, FRIT_OP_MAX, x, axes);
    case FRIT_REDUCE_MIN: return reduce(graph, FRIT_OP_MIN, x, axes);
    case FRIT_REDUCE_PRODUCT: return reduce(graph, FRIT_OP_MUL, x, axes);
    case FRIT_REDUCE_L1: return lp_length(graph, x, axes, 1);
    case FRIT_REDUCE_L2: return lp_length(graph, x, axes, 2);
    case FRIT_REDUCE_SUM_SQUARE: return sum(graph, power_of(graph, x, 2), axes);
    case FRIT_REDUCE_LOG_SUM: return map1(graph, FRIT_OP_LOG, sum(graph, x, axes));
    case FRIT_REDUCE_LOG_SUM_EXP: return log_sum_exp(graph, x, axes);
    default: return sum(graph, x, axes);
  }
}

FritValue frit_reduce(Graph *graph, FritReduction reduction, FritValue x_id, FritInts axes,
                      bool keep_axes) {
  BEGIN_OPERATOR(graph, "Reduce");
  read_number(graph, reduction, "the reduction", FRIT_REDUCE_SUM, FRIT_REDUCE_LOG_SUM_EXP);
  const Value x = operand(graph, x_id, "input", domain_of(reduction));
  const Axes reduced = read_axes(graph, axes, x->shape.rank);
  const Value result = lower_reduction(graph, reduction, x, reduced);
  return finish(graph, squeeze(graph, result, keep_axes ? 0 : reduced), x->type);
}

FritOp read_extremum(Graph *graph, FritReduction reduction) {
  REQUIRE(graph, reduction == FRIT_REDUCE_MAX || reduction == FRIT_REDUCE_MIN,
          "the reduction must be FRIT_REDUCE_MAX or FRIT_REDUCE_MIN");
  return reduction == FRIT_REDUCE_MAX ? FRIT_OP_MAX : FRIT_OP_MIN;
}

Value position_of_best(Graph *graph, FritOp op, Value x, Axes axes, Value position, bool greatest) {
  Value is_best = map2(graph, FRIT_OP_EQUAL, x, reduce(graph, op, x, axes));
  if (frit_type_is_float(x->type))
    is_best = map2(graph, FRIT_OP_OR, is_best, map1(graph, FRIT_OP_IS_NAN, x));
  const FritOp choice = greatest ? FRIT_OP_MAX : FRIT_OP_MIN;
  const Value never = identity_of(graph, choice, position);
  return reduce(graph, choice, map3(graph, FRIT_OP_SELECT, is_best, position, never), axes);
}

FritValue frit_arg_reduce(Graph *graph, FritReduction reduction, FritValue x_id, int64_t axis,
                          FritType type, const FritArgOptions *given) {
  BEGIN_OPERATOR(graph, "ArgReduce");
  READ_OPTIONS(graph, FritArgOptions, options, given);
  const FritOp op = read_extremum(graph, reduction);
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const int along = read_axis(graph, axis, x->shape.rank);
  REQUIRE(graph, extent_of(x, along) > 0, "axis %d of %s is empty", along, value_text(graph, x));
  require_positions(graph, type, extent_of(x, along));

  const Value position = positions(graph, position_type(extent_of(x, along)), &x->shape, along);
  const Value best = position_of_best(graph, op, x, one_axis(along), position, options.last);
  return finish(graph,
                squeeze(graph, convert(graph, best, type), options.keep_axis ? 0 : one_axis(along)),
                type);
}

static Value below_maximum(Graph *graph, Value x, Axes axes) {
  return map2(graph, FRIT_OP_SUB, x, reduce(graph, FRIT_OP_MAX, x, axes));
}

Value softmax(Graph *graph, Value x, Axes axes) {
  const Value weights = map1(graph, FRIT_OP_EXP, below_maximum(graph, x, axes));
  return map2(graph, FRIT_OP_DIV, weights, sum(graph, weights, axes));
}

static Value log_softmax(Graph *graph, Value x, Axes axes) {
  const Value shifted = below_maximum(graph, x, axes);
  const Value total = sum(graph, map1(graph, FRIT_OP_EXP, shifted), axes);
  return map2(graph, FRIT_OP_SUB, shifted, map1(graph, FRIT_OP_LOG, total));
}

FritValue frit_softmax(Graph *graph, FritValue x_id, int64_t axis) {
  BEGIN_OPERATOR(graph, "Softmax");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  return finish(graph, softmax(graph, x, one_axis(read_axis(graph, axis, x->shape.rank))), x->type);
}

FritValue frit_log_softmax(Graph *graph, FritValue x_id, int64_t axis) {
  BEGIN_OPERATOR(graph, "LogSoftmax");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  return finish(graph, log_softmax(graph, x, one_axis(read_axis(graph, axis, x->shape.rank))),
                x->type);
}
