/* The reference for convolutions and pools. */
#include "reference/plain.h"

/* How a window moves along one spatial axis. */
typedef struct Slide {
  int64_t extent; /* Of the input. */
  int64_t window;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
} Slide;

typedef struct Sliding {
  bool is_transposed;
  Slide axes[FRIT_MAX_SPATIAL_RANK];
  Sizes window;
} Sliding;

enum { IN_PADDING = -1, PAST_PADDING = -2 };

static int64_t or_else(int64_t option, int64_t fallback) { return option ? option : fallback; }
static int64_t span_of(const Slide *slide) { return (slide->window - 1) * slide->dilation + 1; }

static Sliding sliding_over(const Twin *x, const int64_t *window, const int64_t *strides,
                            const int64_t *dilations, const int64_t *pads) {
  const int rank = x->shape.rank - 2;
  Sliding sliding = {.window = {.rank = rank}};
  for (int i = 0; i < rank; i++) {
    const int64_t extent = x->shape.at[i + 2];
    sliding.window.at[i] = or_else(window[i], extent);
    sliding.axes[i] = (Slide){.extent = extent,
                              .window = sliding.window.at[i],
                              .stride = or_else(strides[i], 1),
                              .dilation = or_else(dilations[i], 1),
                              .before = pads[i],
                              .after = pads[rank + i]};
  }
  return sliding;
}

static void share_padding(Slide *slide, FritPadding padding, int64_t total) {
  if (padding == FRIT_PADDING_EXPLICIT) return;
  const int64_t half = (int64_t)floor((double)total / 2);
  slide->before = padding == FRIT_PADDING_SAME_UPPER ? half : total - half;
  slide->after = total - slide->before;
}

/* Settles the padding, and returns the result's extent. */
static int64_t settle_forward(Slide *slide, FritPadding padding, bool ceil_mode) {
  const int64_t same = (slide->extent + slide->stride - 1) / slide->stride;
  const int64_t missing = (same - 1) * slide->stride + span_of(slide) - slide->extent;
  share_padding(slide, padding, missing > 0 ? missing : 0);
  const int64_t room = slide->before + slide->extent + slide->after - span_of(slide);
  const int64_t whole = (int64_t)floor((double)room / (double)slide->stride) + 1;
  const bool starts_inside = whole * slide->stride < slide->before + slide->extent;
  return whole + (ceil_mode && room % slide->stride != 0 && starts_inside);
}

static int64_t settle_transposed(Slide *slide, FritPadding padding, int64_t output_pad) {
  const int64_t full = (slide->extent - 1) * slide->stride + span_of(slide) + output_pad;
  share_padding(slide, padding, full - slide->extent * slide->stride);
  return full - slide->before - slide->after;
}

/* Where in a channel of the input one tap of the result's `point` reads. */
static int64_t tap_source(const Sliding *sliding, const Sizes *point, int64_t tap_position) {
  const Sizes tap = point_at(&sliding->window, tap_position);
  int64_t position = 0;
  bool is_inside = true;
  for (int i = 0; i < tap.rank; i++) {
    const Slide *slide = &sliding->axes[i];
    const int64_t shift = tap.at[i] * slide->dilation - slide->before;
    int64_t at = point->at[i + 2] * slide->stride + shift;
    if (sliding->is_transposed) {
      if ((point->at[i + 2] - shift) % slide->stride != 0) return IN_PADDING;
      at = (point->at[i + 2] - shift) / slide->stride;
    } else if (at >= slide->extent + slide->after) {
      return PAST_PADDING;
    }
    is_inside = is_inside && 0 <= at && at < slide->extent;
    position = position * slide->extent + at;
  }
  return is_inside ? position : IN_PADDING;
}

static int64_t channel_size(const Twin *x) {
  const Sizes spatial = sizes_from((FritInts){x->shape.at + 2, (size_t)x->shape.rank - 2});
  return sizes_product(&spatial);
}

static Interval convolve_at(const Twin *x, const Twin *weights, const Sliding *sliding,
                            int64_t groups, const Sizes *point) {
  const int64_t taps = sizes_product(&sliding->window);
  const int64_t channels = x->shape.at[1] / groups;
  const int64_t filters =
      sliding->is_transposed ? weights->shape.at[1] : weights->shape.at[0] / groups;
  const int64_t filter = point->at[1];
  const int64_t first = filter / filters * channels;
  const int64_t size = channel_size(x);
  Sum sum = {.type = x->type};
  for (int64_t tap = 0; tap < taps; tap++) {
    const int64_t source = tap_source(sliding, point, tap);
    for (int64_t i = 0; source >= 0 && i < channels; i++) {
      const int64_t plane = point->at[0] * x->shape.at[1] + first + i;
      const int64_t pair =
          sliding->is_transposed ? (first + i) * filters + filter % filters : filter * channels + i;
      sum_add(&sum, x->elements[plane * size + source], weights->elements[pair * taps + tap]);
    }
  }
  return sum_total(&sum);
}

static const char *sliding_text(const Twin *x, const char *name, const Sliding *sliding) {
  const char *text = name;
  for (int i = 0; i < sliding->window.rank; i++) {
    const Slide *slide = &sliding->axes[i];
    text = case_format(x->owner, "%s(window %d, stride %d, dilation %d, pads %d %d)", text,
                       (int)slide->window, (int)slide->stride, (int)slide->dilation,
                       (int)slide->before, (int)slide->after);
  }
  return text;
}

static Twin *convolve(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options,
                      bool is_transposed) {
  const int64_t groups = or_else(options->groups, 1);
  Sliding sliding =
      sliding_over(x, weights->shape.at + 2, options->strides, options->dilations, options->pads);
  sliding.is_transposed = is_transposed;
  Sizes shape = x->shape;
  shape.at[1] = is_transposed ? weights->shape.at[1] * groups : weights->shape.at[0];
  for (int i = 0; i < sliding.window.rank; i++) {
    shape.at[i + 2] = is_transposed ? settle_transposed(&sliding.axes[i], options->padding,
                                                        options->output_pads[i])
                                    : settle_forward(&sliding.axes[i], options->padding, false);
  }
  const Twin *left = plain_operand(x);
  const Twin *right = plain_operand(weights);
  const int64_t depth = sizes_product(&sliding.window) * x->shape.at[1] / groups;
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] = UNKNOWN;
    if (!is_sampled(result, depth, i)) continue;
    const Sizes point = point_at(&shape, i);
    result->elements[i] =
        interval_apply(FRIT_OP_ADD, x->type, convolve_at(left, right, &sliding, groups, &point),
                       bias ? bias->elements[point.at[1]] : exactly(0), exactly(0));
  }
  result->follows_product = true;
  const FritValue value = (is_transposed ? frit_conv_transpose : frit_conv)(
      graph_of(x), x->value, weights->value, value_of(bias), options);
  const char *call = sliding_text(x, is_transposed ? "conv_transpose" : "conv", &sliding);
  return plain_finish(result, x->type, value, call, OPERANDS(x, weights, bias));
}

Twin *twin_conv(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options) {
  return convolve(x, weights, bias, options, false);
}

Twin *twin_conv_transpose(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options) {
  return convolve(x, weights, bias, options, true);
}

/* Adds the elements around a moved tap, along `axis` and the axes after it. */
static void add_neighbours(Sum *sum, const Twin *x, Sizes point, int axis, const double *places,
                           double weight) {
  if (axis == x->shape.rank) {
    const double slack = 4 * epsilon_of(x->type);
    sum_add(sum, x->elements[position_at(&x->shape, &point)], widened(exactly(weight), 0, slack));
    return;
  }
  for (int side = 0; side < 2; side++) {
    const double at = floor(places[axis]) + side;
    if (at < 0 || at >= (double)x->shape.at[axis]) continue;
    point.at[axis] = (int64_t)at;
    add_neighbours(sum, x, point, axis + 1, places, weight * (1 - fabs(at - places[axis])));
  }
}

/* What one tap takes from the sample and channel of `point`, for the window at the rest of it. */
static Interval deformed_tap(const Twin *x, const Twin *offsets, const Twin *mask,
                             const Sliding *sliding, Sizes point, int64_t tap_position) {
  const int rank = sliding->window.rank;
  const int64_t taps = sizes_product(&sliding->window);
  const int64_t run = point.at[1] * (offsets->shape.at[1] / taps / rank) / x->shape.at[1];
  const Sizes tap = point_at(&sliding->window, tap_position);
  Sizes given = point;
  double places[FRIT_MAX_RANK] = {0};
  for (int i = 0; i < rank; i++) {
    const Slide *slide = &sliding->axes[i];
    given.at[1] = (run * taps + tap_position) * rank + i;
    const int64_t usual =
        point.at[i + 2] * slide->stride + tap.at[i] * slide->dilation - slide->before;
    places[i + 2] = (double)(usual + offsets->elements[position_at(&offsets->shape, &given)].low);
  }
  Sum sum = {.type = x->type};
  add_neighbours(&sum, x, point, 2, places, 1);
  given.at[1] = run * taps + tap_position;
  const Interval share = mask ? mask->elements[position_at(&mask->shape, &given)] : exactly(1);
  return interval_apply(FRIT_OP_MUL, x->type, sum_total(&sum), share, exactly(0));
}

/* x is finite, and the offsets are coarse, so that places are exact. The taps of each window become
 * channels, under a window of one element. */
Twin *twin_deform_conv(Twin *x, Twin *weights, Twin *offsets, Twin *mask,
                       const FritConvOptions *options) {
  const Sliding sliding =
      sliding_over(x, weights->shape.at + 2, options->strides, options->dilations, options->pads);
  const int64_t taps = sizes_product(&sliding.window);
  Sizes shape = offsets->shape;
  shape.at[1] = x->shape.at[1] * taps;
  Twin *patches = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < patches->count; i++) {
    Sizes point = point_at(&shape, i);
    const int64_t tap = point.at[1] % taps;
    point.at[1] /= taps;
    patches->elements[i] = deformed_tap(x, offsets, mask, &sliding, point, tap);
  }
  const int64_t groups = or_else(options->groups, 1);
  const int64_t depth = shape.at[1] / groups;
  shape.at[1] = weights->shape.at[0];
  const Twin *left = plain_reshape(weights, (Sizes)SIZES(groups, shape.at[1] / groups, depth));
  const Twin *right =
      plain_reshape(patches, (Sizes)SIZES(shape.at[0], groups, depth, channel_size(patches)));
  Twin *result = plain_reshape(plain_matmul(left, right), shape);
  result->follows_product = true;
  const FritValue value = frit_deform_conv(graph_of(x), x->value, weights->value, FRIT_NONE,
                                           offsets->value, value_of(mask), options);
  return plain_finish(result, x->type, value, sliding_text(x, "deform_conv", &sliding),
                      OPERANDS(x, weights, offsets, mask));
}

static Interval pool_at(FritPool pool, const Twin *x, const Sliding *sliding, bool count_pads,
                        const Sizes *point) {
  const int64_t plane = (point->at[0] * x->shape.at[1] + point->at[1]) * channel_size(x);
  Interval greatest = exactly(range_of(x->type).low);
  Sum sum = {.type = x->type};
  int64_t divisor = 0;
  for (int64_t tap = 0; tap < sizes_product(&sliding->window); tap++) {
    const int64_t source = tap_source(sliding, point, tap);
    divisor += source >= 0 || (source == IN_PADDING && count_pads);
    if (source < 0) continue;
    greatest =
        interval_apply(FRIT_OP_MAX, x->type, greatest, x->elements[plane + source], exactly(0));
    sum_add(&sum, x->elements[plane + source], exactly(1));
  }
  if (pool != FRIT_POOL_AVERAGE) return pool == FRIT_POOL_MAX ? greatest : sum_total(&sum);
  if (divisor == 0) return UNKNOWN;
  return interval_apply(FRIT_OP_DIV, x->type, sum_total(&sum), exactly(divisor), exactly(0));
}

static Sliding pool_sliding(const Twin *x, const FritPoolOptions *options, Sizes *shape) {
  Sliding sliding =
      sliding_over(x, options->window, options->strides, options->dilations, options->pads);
  *shape = x->shape;
  for (int i = 0; i < sliding.window.rank; i++) {
    shape->at[i + 2] = settle_forward(&sliding.axes[i], options->padding, options->ceil_mode);
  }
  return sliding;
}

Twin *twin_pool(FritPool pool, Twin *x, const FritPoolOptions *options) {
  Sizes shape;
  const Sliding sliding = pool_sliding(x, options, &shape);
  const double power = options->power != 0 ? options->power : 2;
  const Twin *terms = x;
  if (pool == FRIT_POOL_LP) {
    terms = plain_with(FRIT_OP_POW, plain_map(FRIT_OP_ABS, x, NULL, NULL), power);
  }
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&shape, i);
    result->elements[i] = pool_at(pool, terms, &sliding, options->count_pads, &point);
  }
  if (pool == FRIT_POOL_LP) result = plain_with(FRIT_OP_POW, result, 1 / power);
  const char *name = case_format(x->owner, "pool(kind %d, ceil %d, count_pads %d)", pool,
                                 options->ceil_mode, options->count_pads);
  return plain_finish(result, x->type, frit_pool(graph_of(x), pool, x->value, options),
                      sliding_text(x, name, &sliding), OPERANDS(x));
}

/* The elements of x are exact, and no window is empty. */
Twin *twin_max_pool_positions(Twin *x, FritType type, const FritPoolOptions *options) {
  Sizes shape;
  const Sliding sliding = pool_sliding(x, options, &shape);
  Twin *result = plain_new(x, type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&shape, i);
    const int64_t plane = (point.at[0] * x->shape.at[1] + point.at[1]) * channel_size(x);
    const Number greatest = pool_at(FRIT_POOL_MAX, x, &sliding, false, &point).low;
    for (int64_t tap = sizes_product(&sliding.window) - 1; tap >= 0; tap--) {
      const int64_t source = tap_source(&sliding, &point, tap);
      if (source < 0 || x->elements[plane + source].low != greatest) continue;
      result->elements[i] = exactly(plane + source);
    }
  }
  case_use_type(x->owner, type);
  return plain_finish(result, type, frit_max_pool_positions(graph_of(x), x->value, type, options),
                      sliding_text(x, "max_pool_positions", &sliding), OPERANDS(x));
}
