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

static Twin *convolve(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  const FritPoolOptions window = pick_window(generator, x);
  const int64_t channels = x->shape.at[1];
  const bool is_transposed = one_in(generator, 6);
  FritConvOptions options = {.size = sizeof options, .groups = 1};
  if (one_in(generator, 3))
    options.groups = channels % 2 == 0 && one_in(generator, 2) ? 2 : channels;
  const int64_t filters =
      options.groups > 2 ? pick(generator, 1, 2) : 1 + (pick_extent(generator) + 23) % 24;
  if (x->count / channels * filters * options.groups > MAX_ELEMENTS) return NULL;
  Sizes shape = x->shape;
  shape.at[0] = is_transposed ? channels : filters * options.groups;
  shape.at[1] = is_transposed ? filters : channels / options.groups;
  for (int i = 0; i < shape.rank - 2; i++) {
    shape.at[i + 2] = window.window[i];
    options.strides[i] = window.strides[i];
    options.dilations[i] = window.dilations[i];
  }
  for (int i = 0; i < LENGTH(options.pads); i++)
    options.pads[i] = window.pads[i] / (1 + is_transposed);
  Twin *weights = new_parameter(generator, x->type, shape, (Domain){0});
  Twin *bias = one_in(generator, 2)
                   ? new_leaf(generator, x->type, (Sizes)SIZES(filters * options.groups))
                   : NULL;
  return (is_transposed ? twin_conv_transpose : twin_conv)(x, weights, bias, &options);
}

static Twin *pool(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  FritPoolOptions options = one_in(generator, 5) ? *FRIT_POOL_OPTIONS() : pick_window(generator, x);
  options.ceil_mode = one_in(generator, 3);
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

static Twin *sample_grid(Generator *generator, Twin *x) {
  enum { MAX_SIDE = 17 };
  if (x->shape.rank != 4 || x->count == 0) return NULL;
  const int64_t *at = x->shape.at;
  if (at[2] < 2 || at[3] < 2 || at[2] > MAX_SIDE || at[3] > MAX_SIDE) return NULL;
  FritGridSampleOptions *options =
      FRIT_GRID_SAMPLE_OPTIONS(.interpolation = pick_interpolation(generator, x));
  if (!options->interpolation) return NULL; /* A coordinate's rounding could decide the nearest. */
  options->border = (FritBorder)pick(generator, 0, FRIT_BORDER_MIRROR);
  options->align_corners = one_in(generator, 2);
  const Sizes shape = SIZES(at[0], pick(generator, 1, 3), at[3], 2);
  return twin_grid_sample(x, new_parameter(generator, x->type, shape, (Domain){-1.5, 1.5}),
                          options);
}

Step *const WINDOW_STEPS[] = {convolve, convolve, convolve,    convolve, pool,
                              pool,     resize,   sample_grid, NULL};
