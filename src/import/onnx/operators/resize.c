/* Resizing, in each opset's form. */
#include <float.h>
#include <math.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { COORDINATE_MODES_OPSET = 11 };

/* The inputs of Resize from that opset on. */
enum { REGION = 1, SCALES, SIZES };

static const Choice INTERPOLATIONS[] = {{"nearest", FRIT_INTERPOLATE_NEAREST},
                                        {"linear", FRIT_INTERPOLATE_LINEAR},
                                        {"bilinear", FRIT_INTERPOLATE_LINEAR},
                                        {"cubic", FRIT_INTERPOLATE_CUBIC},
                                        {0}};

static const Choice COORDINATES[] = {
    {"half_pixel", FRIT_COORDINATES_HALF_PIXEL},
    {"half_pixel_symmetric", FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC},
    {"pytorch_half_pixel", FRIT_COORDINATES_PYTORCH_HALF_PIXEL},
    {"align_corners", FRIT_COORDINATES_ALIGN_CORNERS},
    {"asymmetric", FRIT_COORDINATES_ASYMMETRIC},
    {"tf_half_pixel_for_nn", FRIT_COORDINATES_CENTRES},
    {"tf_crop_and_resize", FRIT_COORDINATES_CROP},
    {0}};

static const Choice ROUNDINGS[] = {{"round_prefer_floor", FRIT_ROUND_HALF_DOWN},
                                   {"round_prefer_ceil", FRIT_ROUND_HALF_UP},
                                   {"floor", FRIT_ROUND_DOWN},
                                   {"ceil", FRIT_ROUND_UP},
                                   {0}};

typedef struct Resize {
  Node *node;
  FritValue x;
  FritInts axes;
  int64_t *extents; /* Of the result, on every axis. */
  FritResizeOptions options;
} Resize;

static Resize start_resize(Node *node) {
  const FritValue x = node_input(node, 0);
  const FritInts axes = attribute_ints(node, "axes");
  return (Resize){.node = node,
                  .x = x,
                  .axes = axes.count > 0 ? axes : axis_range(node, 0, rank_of(node, x)),
                  .extents = copy_ints(node, extents_of(node, x)),
                  .options = {.size = sizeof(FritResizeOptions),
                              .interpolation = attribute_choice(node, "mode", INTERPOLATIONS)}};
}

/* An f32 scale such as 1/3 was rounded, and 3 / scale falls just short of 9. So a scale that uses
 * its low bits moves by that much, to the side where a position on a boundary rounds as meant. */
static void allow_for_rounded_scales(FritResizeOptions *options) {
  enum { EXACT_FRACTION_BITS = 12 };
  /* Positions on the two halves of an axis would move in opposite directions. */
  if (options->coordinates == FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC) return;
  const bool boundary_goes_up =
      options->rounding == FRIT_ROUND_DOWN || options->rounding == FRIT_ROUND_HALF_UP;
  for (int axis = 0; axis < FRIT_MAX_RANK; axis++) {
    const double shifted = ldexp(options->scales[axis], EXACT_FRACTION_BITS);
    if (shifted == floor(shifted)) continue;
    options->scales[axis] *= 1 + (boundary_goes_up ? -0.5 : 0.5) * FLT_EPSILON;
  }
}

static FritValue finish_resize(Resize *resize) {
  if (resize->options.interpolation == FRIT_INTERPOLATE_NEAREST) {
    allow_for_rounded_scales(&resize->options);
  } else {
    refuse_unless_floats(resize->node, resize->x);
  }
  const FritInts extents = {resize->extents, (size_t)rank_of(resize->node, resize->x)};
  return frit_resize(resize->node->graph, resize->x, extents, &resize->options);
}

static int axis_at(const Resize *resize, size_t index) {
  return resolve_axis(resize->node, resize->axes.items[index], rank_of(resize->node, resize->x));
}

/* The first and last elements of the result then have places that no scale changes. */
static bool aligns_corners(const Resize *resize) {
  return resize->options.coordinates == FRIT_COORDINATES_ALIGN_CORNERS ||
         resize->options.coordinates == FRIT_COORDINATES_CROP;
}

/* `is_whole` says that the extent was not rounded, so that it gives the scale exactly. */
static void set_axis(Resize *resize, int axis, double scale, double extent, bool is_whole) {
  static const double MOST_EXTENT = 0x1p53;
  if (!(scale > 0 && extent <= MOST_EXTENT))
    NODE_INVALID(resize->node, "it has the scale %g", scale);
  if (!is_whole && !aligns_corners(resize)) resize->options.scales[axis] = scale;
  resize->extents[axis] = (int64_t)extent;
}

static void apply_scales(Resize *resize, Reals scales) {
  expect_count(resize->node, scales.count, "scales", resize->axes.count);
  for (size_t i = 0; i < scales.count; i++) {
    const int axis = axis_at(resize, i);
    /* The product rounds to f32, as the scale has: 10 × 0.7 is 7. */
    const double scale = scales.items[i];
    const double exact = (double)extent_of(resize->node, resize->x, axis) * scale;
    const double extent = exact == floor(exact) ? exact : (float)exact;
    const bool is_whole = extent == floor(extent);
    /* ONNX 1.21 aligns the corner with the extent before it is rounded, and runtimes after. */
    if (!is_whole && aligns_corners(resize)) {
      node_dispute(resize->node, SCALES, "aligned corners with a scale that gives no whole extent");
    }
    set_axis(resize, axis, scale, floor(extent), is_whole);
  }
}

static void apply_sizes(Resize *resize, FritInts sizes) {
  enum { STRETCH, NOT_LARGER, NOT_SMALLER };
  static const Choice POLICIES[] = {
      {"stretch", STRETCH}, {"not_larger", NOT_LARGER}, {"not_smaller", NOT_SMALLER}, {0}};
  Node *node = resize->node;
  expect_count(node, sizes.count, "sizes", resize->axes.count);
  const int policy = attribute_choice(node, "keep_aspect_ratio_policy", POLICIES);
  double scale = NAN;
  for (size_t i = 0; i < sizes.count; i++) {
    const int axis = axis_at(resize, i);
    const double ratio = (double)sizes.items[i] / (double)extent_of(node, resize->x, axis);
    scale = policy == NOT_LARGER ? fmin(scale, ratio) : fmax(scale, ratio);
    resize->extents[axis] = sizes.items[i];
  }
  for (size_t i = 0; policy != STRETCH && i < sizes.count; i++) {
    const int axis = axis_at(resize, i);
    const double extent = scale * (double)extent_of(node, resize->x, axis);
    set_axis(resize, axis, scale, round(extent), extent == round(extent));
  }
}

static void apply_crop(Resize *resize, Reals region) {
  expect_count(resize->node, region.count, "roi", 2 * resize->axes.count);
  for (int axis = 0; axis < rank_of(resize->node, resize->x); axis++) {
    resize->options.crop_end[axis] = 1;
  }
  for (size_t i = 0; i < resize->axes.count; i++) {
    resize->options.crop_start[axis_at(resize, i)] = region.items[i];
    resize->options.crop_end[axis_at(resize, i)] = region.items[resize->axes.count + i];
  }
}

/* Upsample, and the first Resize, where the nearest element is found upwards when shrinking. */
static FritValue import_upsample(Node *node) {
  Resize resize = start_resize(node);
  const double of_image[] = {1, 1, attribute_real(node, "height_scale", 0),
                             attribute_real(node, "width_scale", 0)};
  Reals scales = node_has(node, 1) ? node_reals(node, 1) : attribute_reals(node, "scales");
  if (!scales.items) scales = (Reals){of_image, COUNT_OF(of_image)};
  apply_scales(&resize, scales);
  bool shrinks = false;
  bool grows = false;
  for (size_t i = 0; i < scales.count; i++) {
    shrinks |= scales.items[i] < 1;
    grows |= scales.items[i] > 1;
  }
  if (shrinks && grows && resize.options.interpolation == FRIT_INTERPOLATE_NEAREST) {
    NODE_UNSUPPORTED(node, "shrinking one axis and growing another, before opset 11");
  }
  resize.options.coordinates = FRIT_COORDINATES_ASYMMETRIC;
  resize.options.rounding = shrinks ? FRIT_ROUND_UP : FRIT_ROUND_DOWN;
  return finish_resize(&resize);
}

/* An empty tensor stands for an input that is left out. */
static bool has_numbers(Node *node, size_t index) {
  const FritValue value = node_optional(node, index);
  return value && frit_desc_elements(importer_desc(node->importer, value)) > 0;
}

static FritValue import_resize(Node *node) {
  static const double DEFAULT_CUBIC_COEFFICIENT = -0.75;
  if (node->opset < COORDINATE_MODES_OPSET) return import_upsample(node);
  Resize resize = start_resize(node);
  FritResizeOptions *options = &resize.options;
  options->coordinates = attribute_choice(node, "coordinate_transformation_mode", COORDINATES);
  options->rounding = attribute_choice(node, "nearest_mode", ROUNDINGS);
  options->antialias = attribute_flag(node, "antialias", false);
  options->exclude_outside = attribute_flag(node, "exclude_outside", false);
  options->crop_fill = attribute_real(node, "extrapolation_value", 0);
  options->cubic_coefficient = attribute_real(node, "cubic_coeff_a", DEFAULT_CUBIC_COEFFICIENT);
  if (options->cubic_coefficient == 0 && options->interpolation == FRIT_INTERPOLATE_CUBIC) {
    NODE_UNSUPPORTED(node, "cubic_coeff_a = 0");
  }
  node_optional(node, REGION);
  if (options->coordinates == FRIT_COORDINATES_CROP) apply_crop(&resize, node_reals(node, REGION));
  const bool has_sizes = has_numbers(node, SIZES);
  if (has_numbers(node, SCALES) == has_sizes) NODE_INVALID(node, "it needs scales or sizes alone");
  attribute_find(node, "keep_aspect_ratio_policy");
  if (has_sizes) {
    apply_sizes(&resize, node_ints(node, SIZES));
  } else {
    apply_scales(&resize, node_reals(node, SCALES));
  }
  return finish_resize(&resize);
}

const Operator RESIZE_OPERATORS[] = {
    OPERATOR("Resize", import_resize, 0),
    OPERATOR("Upsample", import_upsample, 0),
    {0},
};
