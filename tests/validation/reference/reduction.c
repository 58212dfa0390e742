/* The reference for reductions and norms. Each follows the stable textbook algorithm, so that is
 * the accuracy that it demands. */
#include "reference/plain.h"

static Interval identity_of(FritOp op, FritType type) {
  if (op == FRIT_OP_MUL) return exactly(1);
  return exactly(op == FRIT_OP_MAX ? range_of(type).low : range_of(type).high);
}

Twin *plain_fold(FritOp op, const Twin *x, unsigned mask) {
  Sizes shape = x->shape;
  Sizes folded = x->shape;
  for (int axis = 0; axis < shape.rank; axis++) (mask >> axis & 1 ? &shape : &folded)->at[axis] = 1;
  Twin *result = plain_new(x, x->type, shape);
  const int64_t count = sizes_product(&folded);
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes start = point_at(&shape, i);
    Sum sum = {.type = x->type};
    Interval total = identity_of(op, x->type);
    for (int64_t j = 0; j < count; j++) {
      Sizes point = point_at(&folded, j);
      for (int axis = 0; axis < shape.rank; axis++) point.at[axis] += start.at[axis];
      const Interval element = x->elements[position_at(&x->shape, &point)];
      if (op == FRIT_OP_ADD) sum_add(&sum, element, exactly(1));
      if (op != FRIT_OP_ADD) total = interval_apply(op, x->type, total, element, exactly(0));
    }
    result->elements[i] = op == FRIT_OP_ADD ? sum_total(&sum) : total;
  }
  return result;
}

static Twin *square(const Twin *x) {
  const Twin *size = plain_unary(FRIT_OP_ABS, x);
  return plain_binary(FRIT_OP_MUL, size, size);
}

static Twin *mean(const Twin *x, unsigned mask) {
  const Twin *total = plain_fold(FRIT_OP_ADD, x, mask);
  const int64_t count = total->count ? x->count / total->count : 0;
  return plain_with(FRIT_OP_DIV, total, (double)count);
}

static Twin *log_sum_exp(const Twin *x, unsigned mask) {
  Twin *shift = plain_fold(FRIT_OP_MAX, x, mask);
  for (int64_t i = 0; i < shift->count; i++) {
    if (is_exact(shift->elements[i]) && isinf(shift->elements[i].low))
      shift->elements[i] = exactly(0);
  }
  const Twin *weights = plain_unary(FRIT_OP_EXP, plain_binary(FRIT_OP_SUB, x, shift));
  return plain_binary(FRIT_OP_ADD, plain_unary(FRIT_OP_LOG, plain_fold(FRIT_OP_ADD, weights, mask)),
                      shift);
}

Twin *plain_reduce(FritReduction reduction, const Twin *x, unsigned mask) {
  switch (reduction) {
    case FRIT_REDUCE_SUM: return plain_fold(FRIT_OP_ADD, x, mask);
    case FRIT_REDUCE_MEAN: return mean(x, mask);
    case FRIT_REDUCE_MAX: return plain_fold(FRIT_OP_MAX, x, mask);
    case FRIT_REDUCE_MIN: return plain_fold(FRIT_OP_MIN, x, mask);
    case FRIT_REDUCE_PRODUCT: return plain_fold(FRIT_OP_MUL, x, mask);
    case FRIT_REDUCE_L1: return plain_fold(FRIT_OP_ADD, plain_unary(FRIT_OP_ABS, x), mask);
    case FRIT_REDUCE_L2: return plain_unary(FRIT_OP_SQRT, plain_fold(FRIT_OP_ADD, square(x), mask));
    case FRIT_REDUCE_SUM_SQUARE: return plain_fold(FRIT_OP_ADD, square(x), mask);
    case FRIT_REDUCE_LOG_SUM: return plain_unary(FRIT_OP_LOG, plain_fold(FRIT_OP_ADD, x, mask));
    default: return log_sum_exp(x, mask);
  }
}

Twin *twin_reduce(FritReduction reduction, Twin *x, FritInts axes, bool keep_axes) {
  const unsigned mask = mask_from(axes, x->shape.rank);
  Twin *result = plain_reduce(reduction, x, mask);
  if (!keep_axes) result->shape = sizes_without(&result->shape, mask);
  const FritValue value = frit_reduce(graph_of(x), reduction, x->value, axes, keep_axes);
  const char *call = case_format(x->owner, "reduce(kind %d, %s)", reduction, ints_text(x, axes));
  return plain_finish(result, x->type, value, call, OPERANDS(x));
}

/* The span of the places that may hold `best`, given that rounding may decide between them. */
static Interval place_of(const Twin *x, Sizes point, int axis, Interval best, bool last) {
  if (is_unknown(best)) return UNKNOWN;
  const int64_t extent = x->shape.at[axis];
  Interval places = UNKNOWN;
  for (int64_t i = 0; i < extent; i++) {
    point.at[axis] = last ? extent - 1 - i : i;
    const Interval element = x->elements[position_at(&x->shape, &point)];
    const bool may_be =
        is_nan(best) ? is_nan(element) : element.high >= best.low && element.low <= best.high;
    if (!may_be) continue;
    const Interval place = exactly(point.at[axis]);
    places = is_unknown(places) ? place : hull_of(places, place);
    if (is_exact(best) && is_exact(element)) break;
  }
  return places;
}

Twin *twin_arg_reduce(FritReduction reduction, Twin *x, int axis, FritType type,
                      const FritArgOptions *options) {
  const int along = axis_from(axis, x->shape.rank);
  Twin *result = plain_reduce(reduction, x, 1U << along);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] =
        place_of(x, point_at(&result->shape, i), along, result->elements[i], options->last);
  }
  if (!options->keep_axis) result->shape = sizes_without(&result->shape, 1U << along);
  case_use_type(x->owner, type);
  const FritValue value = frit_arg_reduce(graph_of(x), reduction, x->value, axis, type, options);
  const char *call =
      case_format(x->owner, "arg_reduce(kind %d, %d, last %d)", reduction, axis, options->last);
  return plain_finish(result, type, value, call, OPERANDS(x));
}

Twin *plain_softmax(const Twin *x, int axis, bool is_log) {
  const unsigned mask = 1U << axis_from(axis, x->shape.rank);
  const Twin *shifted = plain_binary(FRIT_OP_SUB, x, plain_fold(FRIT_OP_MAX, x, mask));
  const Twin *weights = plain_unary(FRIT_OP_EXP, shifted);
  const Twin *total = plain_fold(FRIT_OP_ADD, weights, mask);
  return is_log ? plain_binary(FRIT_OP_SUB, shifted, plain_unary(FRIT_OP_LOG, total))
                : plain_binary(FRIT_OP_DIV, weights, total);
}

static Twin *softmax(Twin *x, int axis, bool is_log) {
  Twin *result = plain_softmax(x, axis, is_log);
  result->follows_softmax = !is_log;
  const FritValue value = (is_log ? frit_log_softmax : frit_softmax)(graph_of(x), x->value, axis);
  const char *call = case_format(x->owner, "%ssoftmax(%d)", is_log ? "log_" : "", axis);
  return plain_finish(result, x->type, value, call, OPERANDS(x));
}

Twin *twin_softmax(Twin *x, int axis) { return softmax(x, axis, false); }
Twin *twin_log_softmax(Twin *x, int axis) { return softmax(x, axis, true); }

static Twin *over_root(const Twin *x, const Twin *variance, double epsilon) {
  return plain_binary(FRIT_OP_DIV, x,
                      plain_unary(FRIT_OP_SQRT, plain_with(FRIT_OP_ADD, variance, epsilon)));
}

static Twin *standardized(const Twin *x, unsigned mask, double epsilon) {
  const Twin *centred = plain_binary(FRIT_OP_SUB, x, mean(x, mask));
  return over_root(centred, mean(square(centred), mask), epsilon);
}

static const Twin *affine(const Twin *x, const Twin *scale, const Twin *bias) {
  const Twin *scaled = scale ? plain_binary(FRIT_OP_MUL, x, scale) : x;
  return bias ? plain_binary(FRIT_OP_ADD, scaled, bias) : scaled;
}

static Twin *finish_norm(const Twin *result, FritValue value, const char *call, Twin *x,
                         Twin *scale, Twin *bias) {
  return plain_finish(result, x->type, value, call,
                      scale ? OPERANDS(x, scale, bias) : OPERANDS(x, bias));
}

Twin *twin_layer_norm(Twin *x, Twin *scale, Twin *bias, FritInts axes, double epsilon) {
  const Twin *result =
      affine(standardized(x, mask_from(axes, x->shape.rank), epsilon), scale, bias);
  const FritValue value =
      frit_layer_norm(graph_of(x), x->value, value_of(scale), value_of(bias), axes, epsilon);
  const char *call = case_format(x->owner, "layer_norm%s", ints_text(x, axes));
  return finish_norm(result, value, call, x, scale, bias);
}

Twin *twin_rms_norm(Twin *x, Twin *scale, FritInts axes, double epsilon) {
  const Twin *power = mean(square(x), mask_from(axes, x->shape.rank));
  const FritValue value = frit_rms_norm(graph_of(x), x->value, value_of(scale), axes, epsilon);
  const char *call = case_format(x->owner, "rms_norm%s", ints_text(x, axes));
  return finish_norm(affine(over_root(x, power, epsilon), scale, NULL), value, call, x, scale,
                     NULL);
}

/* A [C] vector shaped to broadcast along axis 1 of x. */
static const Twin *per_channel(const Twin *vector, const Twin *x) {
  if (!vector) return NULL;
  Sizes shape = {.rank = x->shape.rank - 1};
  for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = axis == 0 ? vector->count : 1;
  return plain_reshape(vector, shape);
}

/* As one multiply-add with folded constants, whose error covers the unfolded form's too. */
Twin *twin_batch_norm(Twin *x, Twin *scale, Twin *bias, Twin *mean, Twin *variance,
                      double epsilon) {
  const Twin *gain = over_root(scale ? scale : plain_number(x, 1), variance, epsilon);
  const Twin *offset = affine(plain_unary(FRIT_OP_NEG, mean), gain, bias);
  const Twin *result = affine(x, per_channel(gain, x), per_channel(offset, x));
  const FritValue value = frit_batch_norm(graph_of(x), x->value, value_of(scale), value_of(bias),
                                          mean->value, variance->value, epsilon);
  return plain_finish(result, x->type, value, "batch_norm",
                      OPERANDS(x, mean, variance, scale ? scale : bias, scale ? bias : NULL));
}

static const Twin *group_norm(const Twin *x, const Twin *scale, const Twin *bias, int64_t groups,
                              double epsilon) {
  const int64_t rows = x->shape.at[0] * groups;
  const Twin *grouped = plain_reshape(x, (Sizes)SIZES(rows, rows ? x->count / rows : 0));
  const Twin *normal = plain_reshape(standardized(grouped, 1U << 1, epsilon), x->shape);
  return affine(normal, per_channel(scale, x), per_channel(bias, x));
}

Twin *twin_group_norm(Twin *x, Twin *scale, Twin *bias, int64_t groups, double epsilon) {
  const FritValue value =
      frit_group_norm(graph_of(x), x->value, value_of(scale), value_of(bias), groups, epsilon);
  const char *call = case_format(x->owner, "group_norm(%d)", (int)groups);
  return finish_norm(group_norm(x, scale, bias, groups, epsilon), value, call, x, scale, bias);
}

Twin *twin_instance_norm(Twin *x, Twin *scale, Twin *bias, double epsilon) {
  const FritValue value =
      frit_instance_norm(graph_of(x), x->value, value_of(scale), value_of(bias), epsilon);
  const Twin *result = group_norm(x, scale, bias, x->shape.at[1], epsilon);
  return finish_norm(result, value, "instance_norm", x, scale, bias);
}

Twin *twin_local_response_norm(Twin *x, int64_t window, double alpha, double beta, double bias) {
  const Twin *squares = square(x);
  Twin *sums = plain_new(x, x->type, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    Sizes point = point_at(&x->shape, i);
    const int64_t first = point.at[1] - (window - 1) / 2;
    Sum sum = {.type = x->type};
    for (point.at[1] = first; point.at[1] < first + window; point.at[1]++) {
      if (point.at[1] < 0 || point.at[1] >= x->shape.at[1]) continue;
      sum_add(&sum, squares->elements[position_at(&x->shape, &point)], exactly(1));
    }
    sums->elements[i] = sum_total(&sum);
  }
  const Twin *base =
      plain_with(FRIT_OP_ADD, plain_with(FRIT_OP_MUL, sums, alpha / (double)window), bias);
  const Twin *result = plain_binary(FRIT_OP_DIV, x, plain_with(FRIT_OP_POW, base, beta));
  const FritValue value =
      frit_local_response_norm(graph_of(x), x->value, window, alpha, beta, bias);
  const char *call = case_format(x->owner, "local_response_norm(%d)", (int)window);
  return plain_finish(result, x->type, value, call, OPERANDS(x));
}

Twin *twin_lp_norm(Twin *x, int axis, double power) {
  const Twin *terms = plain_with(FRIT_OP_POW, plain_unary(FRIT_OP_ABS, x), power);
  const Twin *total = plain_fold(FRIT_OP_ADD, terms, 1U << axis_from(axis, x->shape.rank));
  const Twin *ratio = plain_binary(FRIT_OP_DIV, x, plain_with(FRIT_OP_POW, total, 1 / power));
  const Twin *result = plain_map(FRIT_OP_SELECT, plain_with(FRIT_OP_EQUAL, total, 0), x, ratio);
  return plain_finish(result, x->type, frit_lp_norm(graph_of(x), x->value, axis, power),
                      case_format(x->owner, "lp_norm(%d, %g)", axis, power), OPERANDS(x));
}
