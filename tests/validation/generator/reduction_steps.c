/* Steps that reduce, normalise or scan. */
#include "generator/steps.h"

/* A longer product could overflow in one order and not in another. */
enum { MAX_SCANNED = 200, MAX_FACTORS = 4 };

static const double EPSILON = 0.25;

static Sizes pick_axes(Generator *generator, const Twin *x) {
  const int certain = one_in(generator, 2) ? x->shape.rank - 1 : pick_axis(generator, x);
  Sizes axes = {0};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    if (axis == certain || one_in(generator, 5)) axes.at[axes.rank++] = axis;
  }
  return axes;
}

static bool can_reduce(FritReduction kind, const Twin *x, int64_t count) {
  switch (kind) {
    case FRIT_REDUCE_MAX:
    case FRIT_REDUCE_MIN: return true;
    case FRIT_REDUCE_PRODUCT:
      return x->type != FRIT_BOOL && (count <= MAX_FACTORS || !is_real(x->type));
    case FRIT_REDUCE_MEAN:
    case FRIT_REDUCE_L2: return is_real(x->type);
    case FRIT_REDUCE_LOG_SUM:
    case FRIT_REDUCE_LOG_SUM_EXP: return is_smooth(x);
    default: return x->type != FRIT_BOOL;
  }
}

Twin *reduce_step(Generator *generator, Twin *x) {
  const int last_kind = one_in(generator, 2) ? FRIT_REDUCE_MIN : FRIT_REDUCE_LOG_SUM_EXP;
  const FritReduction kind = (FritReduction)pick(generator, 0, last_kind);
  const Sizes axes = pick_axes(generator, x);
  int64_t count = 1;
  for (int i = 0; i < axes.rank; i++) count *= x->shape.at[axes.at[i]];
  if (!can_reduce(kind, x, count)) return NULL;
  const bool keeps_axes = !one_in(generator, 3);
  Twin *result = twin_reduce(kind, x, ints_of(&axes), keeps_axes);
  if (!keeps_axes || x->type == FRIT_BOOL || one_in(generator, 2)) return result;
  return twin_sub(x, perhaps_output(generator, result, 3));
}

static Twin *softmax(Generator *generator, Twin *x) {
  if (!is_smooth(x)) return NULL;
  const int axis = (int)pick_axes(generator, x).at[0];
  return (one_in(generator, 4) ? twin_log_softmax : twin_softmax)(x, axis);
}

static Twin *perhaps_vector(Generator *generator, const Twin *x, int axis) {
  const Sizes shape = SIZES(x->shape.at[axis]);
  return one_in(generator, 3) ? NULL : new_parameter(generator, x->type, shape, (Domain){0});
}

static Twin *normalize_rows(Generator *generator, Twin *x) {
  if (!is_smooth(x)) return NULL;
  const Sizes axes = pick_axes(generator, x);
  if (one_in(generator, 6)) return twin_lp_norm(x, (int)axes.at[0], pick(generator, 1, 2));
  Twin *scale = perhaps_vector(generator, x, x->shape.rank - 1);
  if (one_in(generator, 3)) return twin_rms_norm(x, scale, ints_of(&axes), EPSILON);
  Twin *bias = perhaps_vector(generator, x, x->shape.rank - 1);
  return twin_layer_norm(x, scale, bias, ints_of(&axes), EPSILON);
}

static Twin *normalize_channels(Generator *generator, Twin *x) {
  if (!is_smooth(x) || x->shape.rank < 3 || x->count == 0) return NULL;
  if (one_in(generator, 6)) return twin_local_response_norm(x, pick(generator, 1, 5), 0.5, 0.75, 1);
  const Sizes channels = SIZES(x->shape.at[1]);
  Twin *scale = perhaps_vector(generator, x, 1);
  Twin *bias = perhaps_vector(generator, x, 1);
  if (one_in(generator, 4)) return twin_instance_norm(x, scale, bias, EPSILON);
  if (one_in(generator, 3)) return twin_group_norm(x, scale, bias, 2 - channels.at[0] % 2, EPSILON);
  Twin *mean = new_parameter(generator, x->type, channels, (Domain){0});
  Twin *variance = new_parameter(generator, x->type, channels, (Domain){0, 2});
  return twin_batch_norm(x, scale, bias, mean, variance, EPSILON);
}

static Twin *scan(Generator *generator, Twin *x) {
  static const FritReduction KINDS[] = {FRIT_REDUCE_SUM, FRIT_REDUCE_SUM, FRIT_REDUCE_MAX,
                                        FRIT_REDUCE_MIN, FRIT_REDUCE_PRODUCT};
  const FritReduction kind = PICK_FROM(generator, KINDS);
  const int axis = pick_axis(generator, x);
  if (x->shape.at[axis] > MAX_SCANNED || !can_reduce(kind, x, x->shape.at[axis])) return NULL;
  FritScanOptions *options = FRIT_SCAN_OPTIONS(.reverse = one_in(generator, 2));
  options->exclusive = one_in(generator, 3);
  return twin_scan(kind, x, axis, options);
}

Step *const REDUCTION_STEPS[] = {reduce_step,        reduce_step, reduce_step,
                                 reduce_step,        softmax,     normalize_rows,
                                 normalize_channels, scan,        NULL};
