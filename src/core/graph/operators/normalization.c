/* The norms. Variance is the mean square of the centred values, which does not cancel. */
#include "core/graph/operators/reduction.h"

static Value inverse_deviation(Graph *graph, Value variance, double epsilon) {
  return map1(graph, FRIT_OP_RSQRT, map_with(graph, FRIT_OP_ADD, variance, epsilon));
}

static Value over_root_mean_square(Graph *graph, Value x, Axes axes, double epsilon) {
  const Value mean_square = mean(graph, power_of(graph, x, 2), axes);
  return map2(graph, FRIT_OP_MUL, x, inverse_deviation(graph, mean_square, epsilon));
}

static Value standardize(Graph *graph, Value x, Axes axes, double epsilon) {
  return over_root_mean_square(graph, map2(graph, FRIT_OP_SUB, x, mean(graph, x, axes)), axes,
                               epsilon);
}

/* An optional operand that broadcasts to x, in its arithmetic. */
static Value broadcast_parameter(Graph *graph, Value x, FritValue id, const char *role) {
  const Value parameter = optional_operand(graph, id, role, DOMAIN_FLOATS);
  require_broadcast(graph, parameter, role, &x->shape);
  return convert(graph, parameter, x->type);
}

/* An optional operand with an element for each channel of x, in its arithmetic. */
static Value channel_parameter(Graph *graph, Value x, FritValue id, const char *role) {
  const Value parameter = optional_operand(graph, id, role, DOMAIN_FLOATS);
  require_shape(graph, parameter, role, &SHAPE(extent_of(x, CHANNEL_AXIS)));
  return convert(graph, parameter, x->type);
}

static Value input_with_channels(Graph *graph, FritValue id) {
  const Value x = operand(graph, id, "input", DOMAIN_FLOATS);
  require_rank(graph, x, "input", CHANNEL_AXIS + 1, FRIT_MAX_RANK);
  return x;
}

static Value scale_channels(Graph *graph, Value x, Value scale, Value bias) {
  const Value factor = place_at(graph, scale, CHANNEL_AXIS, x->shape.rank);
  return scale_and_shift(graph, x, factor, place_at(graph, bias, CHANNEL_AXIS, x->shape.rank));
}

FritValue frit_layer_norm(Graph *graph, FritValue x_id, FritValue scale_id, FritValue bias_id,
                          FritInts axes, double epsilon) {
  BEGIN_OPERATOR(graph, "LayerNorm");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value scale = broadcast_parameter(graph, x, scale_id, "scale");
  const Value bias = broadcast_parameter(graph, x, bias_id, "bias");
  const Value standard = standardize(graph, x, read_axes(graph, axes, x->shape.rank), epsilon);
  return finish(graph, scale_and_shift(graph, standard, scale, bias), x->type);
}

FritValue frit_rms_norm(Graph *graph, FritValue x_id, FritValue scale_id, FritInts axes,
                        double epsilon) {
  BEGIN_OPERATOR(graph, "RmsNorm");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value scale = broadcast_parameter(graph, x, scale_id, "scale");
  const Value unit =
      over_root_mean_square(graph, x, read_axes(graph, axes, x->shape.rank), epsilon);
  return finish(graph, scale_and_shift(graph, unit, scale, NULL), x->type);
}

/* All but one multiply-add is on vectors, which are usually constant. */
FritValue frit_batch_norm(Graph *graph, FritValue x_id, FritValue scale_id, FritValue bias_id,
                          FritValue mean_id, FritValue variance_id, double epsilon) {
  BEGIN_OPERATOR(graph, "BatchNorm");
  const Value x = input_with_channels(graph, x_id);
  const Value scale = channel_parameter(graph, x, scale_id, "scale");
  const Value bias = channel_parameter(graph, x, bias_id, "bias");
  const Value centre = channel_parameter(graph, x, mean_id, "mean");
  const Value variance = channel_parameter(graph, x, variance_id, "variance");
  REQUIRE(graph, centre && variance, "it needs a mean and a variance");
  const Value factor =
      scale_and_shift(graph, inverse_deviation(graph, variance, epsilon), scale, NULL);
  const Value shift = scale_and_shift(graph, map1(graph, FRIT_OP_NEG, centre), factor, bias);
  return finish(graph, scale_channels(graph, x, factor, shift), x->type);
}

static FritValue finish_group_norm(Graph *graph, Value x, FritValue scale_id, FritValue bias_id,
                                   int64_t groups, double epsilon) {
  const Value scale = channel_parameter(graph, x, scale_id, "scale");
  const Value bias = channel_parameter(graph, x, bias_id, "bias");
  const int64_t channels = extent_of(x, CHANNEL_AXIS);
  REQUIRE(graph, groups > 0 && channels % groups == 0,
          "%" PRId64 " channels do not make %" PRId64 " groups", channels, groups);
  const Value grouped = split_axis(graph, x, CHANNEL_AXIS, groups, channels / groups);
  const Axes within_group = axes_range(CHANNEL_AXIS + 1, x->shape.rank - 1);
  const Value standard =
      reshape(graph, standardize(graph, grouped, within_group, epsilon), &x->shape);
  return finish(graph, scale_channels(graph, standard, scale, bias), x->type);
}

FritValue frit_group_norm(Graph *graph, FritValue x_id, FritValue scale, FritValue bias,
                          int64_t groups, double epsilon) {
  BEGIN_OPERATOR(graph, "GroupNorm");
  return finish_group_norm(graph, input_with_channels(graph, x_id), scale, bias, groups, epsilon);
}

FritValue frit_instance_norm(Graph *graph, FritValue x_id, FritValue scale, FritValue bias,
                             double epsilon) {
  BEGIN_OPERATOR(graph, "InstanceNorm");
  const Value x = input_with_channels(graph, x_id);
  return finish_group_norm(graph, x, scale, bias, larger(extent_of(x, CHANNEL_AXIS), 1), epsilon);
}

FritValue frit_local_response_norm(Graph *graph, FritValue x_id, int64_t window, double alpha,
                                   double beta, double bias) {
  BEGIN_OPERATOR(graph, "LocalResponseNorm");
  IndexPool *pool = pool_of(graph);
  const Value x = input_with_channels(graph, x_id);
  const int tap_axis = x->shape.rank;
  Shape shape = x->shape;
  shape.extents[shape.rank++] = read_number(graph, window, "the window", 1, INT32_MAX);

  View view = {.point = point_of_axes(pool, &x->shape)};
  const Index *offset =
      index_affine(pool, index_variable(pool, tap_axis, window), 1, -((window - 1) / 2));
  view.point.at[CHANNEL_AXIS] = index_add(pool, view.point.at[CHANNEL_AXIS], offset);
  view.valid = index_within(pool, view.point.at[CHANNEL_AXIS], 0, extent_of(x, CHANNEL_AXIS));
  const Value squares = power_of(graph, view_or(graph, x, &shape, &view, scalar_of(x->type, 0)), 2);

  const Value total =
      squeeze(graph, reduce(graph, FRIT_OP_ADD, squares, one_axis(tap_axis)), one_axis(tap_axis));
  const Value base =
      map_with(graph, FRIT_OP_ADD, scaled(graph, total, alpha / (double)window), bias);
  return finish(graph, map2(graph, FRIT_OP_MUL, x, power_of(graph, base, -beta)), x->type);
}

FritValue frit_lp_norm(Graph *graph, FritValue x_id, int64_t axis, double power) {
  BEGIN_OPERATOR(graph, "LpNorm");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value length = lp_length(graph, x, one_axis(read_axis(graph, axis, x->shape.rank)), power);
  const Value is_zero = map_with(graph, FRIT_OP_EQUAL, length, 0);
  const Value divisor = map3(graph, FRIT_OP_SELECT, is_zero, number(graph, x, 1), length);
  return finish(graph, map2(graph, FRIT_OP_DIV, x, divisor), x->type);
}
