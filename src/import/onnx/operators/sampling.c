/* Sampling on a grid or in boxes. */
#include <math.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

static FritValue import_grid_sample(Node *node) {
  static const Choice MODES[] = {
      {"linear", FRIT_INTERPOLATE_LINEAR},   {"bilinear", FRIT_INTERPOLATE_LINEAR},
      {"nearest", FRIT_INTERPOLATE_NEAREST}, {"cubic", FRIT_INTERPOLATE_CUBIC},
      {"bicubic", FRIT_INTERPOLATE_CUBIC},   {0}};
  static const Choice BORDERS[] = {{"zeros", FRIT_BORDER_ZEROS},
                                   {"border", FRIT_BORDER_EDGE},
                                   {"reflection", FRIT_BORDER_MIRROR},
                                   {0}};
  const FritValue x = node_input(node, 0);
  const FritInterpolation interpolation = attribute_choice(node, "mode", MODES);
  if (interpolation != FRIT_INTERPOLATE_NEAREST) refuse_unless_floats(node, x);
  return frit_grid_sample(
      node->graph, x, node_input(node, 1),
      FRIT_GRID_SAMPLE_OPTIONS(.interpolation = interpolation,
                               .border = attribute_choice(node, "padding_mode", BORDERS),
                               .align_corners = attribute_flag(node, "align_corners", false)));
}

/* Where the elements of an axis lie between -1 and 1. */
static FritValue grid_coordinates(Node *node, FritType type, int64_t extent) {
  const bool aligns = attribute_flag(node, "align_corners", false);
  const double step = 2 / fmax((double)(extent - aligns), 1);
  const FritValue distances = frit_elementwise_with(node->graph, FRIT_OP_MUL,
                                                    frit_iota(node->graph, type, extent), step, 0);
  return frit_elementwise_with(node->graph, FRIT_OP_ADD, distances, aligns ? -1 : step / 2 - 1, 0);
}

static FritValue import_affine_grid(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue matrices = as_wide(node, node_input(node, 0));
  const FritInts size = node_ints(node, 1);
  expect_rank(node, matrices, "theta", 3);
  const int64_t rank = extent_of(node, matrices, 1);
  expect_count(node, size.count, "size", (size_t)rank + 2);
  expect_count(node, (size_t)extent_of(node, matrices, 2), "a row of theta", (size_t)rank + 1);
  /* Each column, as [N, 1 for each spatial axis, rank], takes one coordinate: the last axis's
   * first. */
  const FritValue columns = frit_unsqueeze(graph, matrices, axis_range(node, 1, (int)rank + 1));
  FritValue grid = take_at(node, columns, -1, rank);
  for (int axis = 0; axis < rank; axis++) {
    const FritValue column = take_at(node, columns, -1, rank - 1 - axis);
    const FritValue line = grid_coordinates(node, type_of(node, matrices), size.items[2 + axis]);
    grid = frit_add(graph, grid,
                    frit_mul(graph, column, align_to_axis(node, line, axis, (int)rank + 1)));
  }
  return as_type(node, grid, type_of(node, node_input(node, 0)));
}

static double read_spatial_scale(Node *node) {
  const double scale = attribute_real(node, "spatial_scale", 1);
  if (!(scale > 0)) NODE_INVALID(node, "its spatial_scale is %g", scale);
  return scale;
}

static FritValue import_roi_align(Node *node) {
  enum { HALF_PIXEL_OPSET = 16 };
  static const Choice POOLS[] = {
      {"avg", FRIT_REGION_POOL_AVERAGE}, {"max", FRIT_REGION_POOL_MAX_TAP}, {0}};
  static const Choice ORIGINS[] = {{"half_pixel", true}, {"output_half_pixel", false}, {0}};
  const bool half_pixel = node->opset >= HALF_PIXEL_OPSET &&
                          attribute_choice(node, "coordinate_transformation_mode", ORIGINS);
  return frit_region_pool(
      node->graph, attribute_choice(node, "mode", POOLS), node_input(node, 0), node_input(node, 1),
      node_input(node, 2),
      FRIT_INTS(attribute_int(node, "output_height", 1), attribute_int(node, "output_width", 1)),
      FRIT_REGION_POOL_OPTIONS(.scale = read_spatial_scale(node),
                               .samples = larger(attribute_int(node, "sampling_ratio", 0), 0),
                               .half_pixel = half_pixel));
}

/* A box begins with the index of its image. */
static FritValue import_max_roi_pool(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue boxes = node_input(node, 1);
  const FritValue images = frit_cast(graph, take_at(node, boxes, 1, 0), FRIT_I32);
  return frit_region_pool(graph, FRIT_REGION_POOL_MAX, node_input(node, 0),
                          frit_slice(graph, boxes, 1, 1, INT64_MAX, 1), images,
                          attribute_ints(node, "pooled_shape"),
                          FRIT_REGION_POOL_OPTIONS(.scale = read_spatial_scale(node)));
}

const Operator SAMPLING_OPERATORS[] = {
    OPERATOR("AffineGrid", import_affine_grid, 0),
    OPERATOR("GridSample", import_grid_sample, 0),
    OPERATOR("MaxRoiPool", import_max_roi_pool, 0),
    OPERATOR("RoiAlign", import_roi_align, 0),
    {0},
};
