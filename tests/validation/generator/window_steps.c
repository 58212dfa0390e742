/* Steps that read an element's neighbours. */
#include "generator/steps.h"

/* Windows that fit, with padding that leaves none of them empty. */
static FritPoolOptions pick_window(Generator *generator, const Twin *x) {
  FritPoolOptions options = {.size = sizeof options};
  const int rank = x->shape.rank - 2;
  for (int i = 0; i < rank; i++) {
    const int64_t extent = x->shape.at[i + 2];
    options.window[i] = pick(generator, 1, extent < 3 ? extent : 3);
    options.strides[i] = one_in(generator, 3) ? 2 : 1;
    options.dilations[i] = extent > 4 && one_in(generator, 5) ? 2 : 1;
    options.pads[i] = pick(generator, 0, options.window[i] - 1);
    options.pads[rank + i] = pick(generator, 0, options.window[i] - 1);
  }
  return options;
}

static bool takes_windows(const Twin *x) {
  return x->shape.rank >= 3 && x->count > 0 && x->type != FRIT_BOOL;
}

/* Chooses the options, and gives the weights' shape. */
static Sizes pick_filters(Generator *generator, const Twin *x, bool is_transposed,
                          FritConvOptions *options) {
  const FritPoolOptions window = pick_window(generator, x);
  const int64_t channels = x->shape.at[1];
  *options = *FRIT_CONV_OPTIONS(.groups = 1);
  if (one_in(generator, 3))
    options->groups = channels % 2 == 0 && one_in(generator, 2) ? 2 : channels;
  int64_t filters =
      options->groups > 2 ? pick(generator, 1, 2) : 1 + (pick_extent(generator) + 23) % 24;
  if (x->count / channels * filters * options->groups > MAX_ELEMENTS) filters = 1;
  Sizes shape = x->shape;
  shape.at[0] = is_transposed ? channels : filters * options->groups;
  shape.at[1] = is_transposed ? filters : channels / options->groups;
  for (int i = 0; i < shape.rank - 2; i++) {
    shape.at[i + 2] = window.window[i];
    options->strides[i] = window.strides[i];
    options->dilations[i] = window.dilations[i];
    options->output_pads[i] = is_transposed ? pick(generator, 0, window.strides[i] - 1) : 0;
  }
  for (int i = 0; i < LENGTH(options->pads); i++)
    options->pads[i] = window.pads[i] / (1 + is_transposed);
  return shape;
}

static FritPadding pick_padding(Generator *generator) {
  const FritPadding any = (FritPadding)pick(generator, 0, FRIT_PADDING_SAME_LOWER);
  return one_in(generator, 4) ? any : FRIT_PADDING_EXPLICIT;
}

static Twin *convolve(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  const bool is_transposed = one_in(generator, 6);
  FritConvOptions options;
  const Sizes shape = pick_filters(generator, x, is_transposed, &options);
  options.padding = pick_padding(generator);
  const bool is_quantized = one_in(generator, 5) && is_smooth(x);
  Twin *weights = is_quantized ? new_quantized(generator, x->type, shape)
                               : new_parameter(generator, x->type, shape, (Domain){0});
  const Sizes filters = SIZES(is_transposed ? shape.at[1] * options.groups : shape.at[0]);
  Twin *bias = one_in(generator, 2) ? new_leaf(generator, x->type, filters) : NULL;
  /* Products of bytes need both operands quantized, so x is then an output of its own. */
  if (is_quantized && one_in(generator, 2)) {
    case_output(x);
    x = new_quantized(generator, x->type, x->shape);
  }
  return (is_transposed ? twin_conv_transpose : twin_conv)(x, weights, bias, &options);
}

static Twin *deform(Generator *generator, Twin *x) {
  if (!takes_windows(x) || x->shape.rank > 4 || x->count > MAX_ELEMENTS / 4) return NULL;
  if (!is_real(x->type) || !is_finite(x)) return NULL;
  const int rank = x->shape.rank - 2;
  FritConvOptions options;
  const Sizes filters = pick_filters(generator, x, false, &options);
  Sizes shape = x->shape;
  shape.at[1] = shape.at[1] % 2 == 0 && one_in(generator, 2) ? 2 : 1;
  for (int i = 0; i < rank; i++) {
    const int64_t span = (filters.at[i + 2] - 1) * options.dilations[i] + 1;
    const int64_t room = shape.at[i + 2] + options.pads[i] + options.pads[rank + i] - span;
    shape.at[i + 2] = room / options.strides[i] + 1;
    shape.at[1] *= filters.at[i + 2];
  }
  Twin *mask = one_in(generator, 2) ? new_parameter(generator, x->type, shape, (Domain){0}) : NULL;
  shape.at[1] *= rank;
  Twin *offsets = new_coordinates(generator, x->type, shape, (Domain){-2, 2});
  Twin *weights = new_parameter(generator, x->type, filters, (Domain){0});
  return twin_deform_conv(x, weights, offsets, mask, &options);
}

static Twin *pool(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  FritPoolOptions options = one_in(generator, 5) ? *FRIT_POOL_OPTIONS() : pick_window(generator, x);
  options.padding = pick_padding(generator);
  options.ceil_mode = one_in(generator, 3) && !options.padding;
  options.power = pick(generator, 1, 3);
  if (one_in(generator, 8) && is_smooth(x)) return twin_pool(FRIT_POOL_LP, x, &options);
  options.count_pads = one_in(generator, 2);
  if (one_in(generator, 2) && is_real(x->type)) return twin_pool(FRIT_POOL_AVERAGE, x, &options);
  if (twists(generator, TWIST_OUTPUTS, 2) && is_settled(x) && is_finite(x)) {
    case_output(twin_max_pool_positions(x, FRIT_I32, &options));
  }
  return twin_pool(FRIT_POOL_MAX, x, &options);
}

/* Whether a tap of no weight passes an infinity on as NaN is not promised. */
static FritInterpolation pick_interpolation(Generator *generator, const Twin *x) {
  const FritInterpolation any = (FritInterpolation)pick(generator, 0, FRIT_INTERPOLATE_CUBIC);
  return is_smooth(x) && is_finite(x) ? any : FRIT_INTERPOLATE_NEAREST;
}

static Twin *resize(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  Sizes extents = x->shape;
  const int axis = pick_axis(generator, x);
  extents.at[axis] = pick(generator, 1, 2 * extents.at[axis]);
  FritResizeOptions *options =
      FRIT_RESIZE_OPTIONS(.interpolation = pick_interpolation(generator, x));
  options->antialias = one_in(generator, 4) && options->interpolation;
  options->coordinates = (FritCoordinates)pick(generator, 0, FRIT_COORDINATES_CENTRES);
  options->rounding = (FritRounding)pick(generator, 0, FRIT_ROUND_UP);
  return twin_resize(x, ints_of(&extents), options);
}

static Twin *as_small_images(Twin *x) {
  enum { MAX_SIDE = 17 };
  return at_most(at_most(with_rank(x, 4), 2, MAX_SIDE), 3, MAX_SIDE);
}

static Twin *sample_grid(Generator *generator, Twin *x) {
  if (x->shape.rank < 2 || x->count == 0) return NULL;
  const int64_t *last = x->shape.at + x->shape.rank - 2;
  if (last[0] < 2 || last[1] < 2) return NULL;
  FritGridSampleOptions *options =
      FRIT_GRID_SAMPLE_OPTIONS(.interpolation = pick_interpolation(generator, x));
  if (!options->interpolation) return NULL; /* A coordinate's rounding could decide the nearest. */
  options->border = (FritBorder)pick(generator, 0, FRIT_BORDER_MIRROR);
  options->align_corners = one_in(generator, 2);
  x = as_small_images(x);
  const Sizes shape = SIZES(x->shape.at[0], pick(generator, 1, 3), x->shape.at[3], 2);
  return twin_grid_sample(x, new_parameter(generator, x->type, shape, (Domain){-1.5, 1.5}),
                          options);
}

static Twin *pool_regions(Generator *generator, Twin *x) {
  if (x->shape.rank < 3 || x->count == 0 || !is_real(x->type) || !is_finite(x)) return NULL;
  x = as_small_images(x);
  const int64_t *at = x->shape.at;
  const FritRegionPool kind = (FritRegionPool)pick(generator, 0, FRIT_REGION_POOL_MAX_TAP);
  FritRegionPoolOptions *options = FRIT_REGION_POOL_OPTIONS(.half_pixel = one_in(generator, 2));
  options->samples = pick(generator, kind == FRIT_REGION_POOL_MAX_TAP, 3);
  options->scale = one_in(generator, 3) ? 0.5 : 1;
  Sizes bins = {.rank = 2};
  for (int i = 0; i < bins.rank; i++) bins.at[i] = pick(generator, 1, 3);
  const int count = pick(generator, 1, 4);
  const Domain corners = {-2, (double)(at[2] + at[3]) / 2 + 2};
  Twin *boxes = new_coordinates(generator, x->type, (Sizes)SIZES(count, 4), corners);
  Twin *images = new_parameter(generator, pick_index_type(generator), (Sizes)SIZES(count),
                               (Domain){-0.5, (double)at[0] - 1});
  return twin_region_pool(kind, x, boxes, images, ints_of(&bins), options);
}

Step *const WINDOW_STEPS[] = {convolve, convolve, convolve, convolve,    convolve,     deform,
                              pool,     pool,     resize,   sample_grid, pool_regions, NULL};
