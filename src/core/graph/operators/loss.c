/* Losses. */
#include "core/graph/operators/gather.h"

static Value counted_targets(Graph *graph, Value targets, int64_t ignored) {
  const Scalar given = {.integer = ignored};
  if (scalar_cast(given, FRIT_I64, targets->type).integer != ignored) return NULL;
  return map2(graph, FRIT_OP_NOT_EQUAL, targets,
              ir_literal(&graph->program, targets->type, &(Shape){0}, given));
}

FritValue frit_likelihood_loss(Graph *graph, FritValue log_probabilities, FritValue targets_id,
                               FritValue weights_id, const FritLossOptions *given) {
  BEGIN_OPERATOR(graph, "LikelihoodLoss");
  READ_OPTIONS(graph, FritLossOptions, options, given);
  read_number(graph, options.reduction, "the reduction", 0, FRIT_LOSS_EACH);
  const Value x = operand(graph, log_probabilities, "input", DOMAIN_FLOATS);
  Value targets = operand(graph, targets_id, "targets", DOMAIN_INTEGERS);
  const Value weights = optional_operand_of(graph, weights_id, "weights", x->type);
  require_rank(graph, x, "input", CHANNEL_AXIS + 1, FRIT_MAX_RANK);
  const Shape shape = shape_without(&x->shape, one_axis(CHANNEL_AXIS));
  require_shape(graph, targets, "targets", &shape);
  require_shape(graph, weights, "weights", &SHAPE(extent_of(x, CHANNEL_AXIS)));

  const Value is_counted =
      options.ignores ? counted_targets(graph, targets, options.ignored_target) : NULL;
  if (is_counted) targets = select_or(graph, is_counted, targets, 0);
  targets = wrap_indices(graph, targets, extent_of(x, CHANNEL_AXIS));
  const Value chosen =
      gather_elements(graph, x, CHANNEL_AXIS, unsqueeze(graph, targets, one_axis(CHANNEL_AXIS)));
  Value shares =
      weights ? gather(graph, weights, 0, targets) : broadcast(graph, number(graph, x, 1), &shape);
  Value losses =
      map2(graph, FRIT_OP_MUL, map1(graph, FRIT_OP_NEG, reshape(graph, chosen, &shape)), shares);
  if (is_counted) {
    shares = select_or(graph, is_counted, shares, 0);
    losses = select_or(graph, is_counted, losses, 0);
  }

  const Axes axes = options.reduction == FRIT_LOSS_EACH ? 0 : axes_range(0, shape.rank);
  Value loss = reduce(graph, FRIT_OP_ADD, losses, axes);
  if (options.reduction == FRIT_LOSS_MEAN)
    loss = map2(graph, FRIT_OP_DIV, loss, reduce(graph, FRIT_OP_ADD, shares, axes));
  return finish(graph, squeeze(graph, loss, axes), x->type);
}
