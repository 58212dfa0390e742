/* Convolutions and pools. */
#include "import/onnx/operators/window.h"

#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { FIRST_SPATIAL_AXIS = 2 };

static size_t spatial_rank(Node *node, FritValue value) {
  const int rank = rank_of(node, value);
  if (rank <= FIRST_SPATIAL_AXIS) NODE_INVALID(node, "an operand has rank %d, below 3", rank);
  return (size_t)(rank - FIRST_SPATIAL_AXIS);
}

/* False if the node has no such list. `least` keeps out zeros, which would mean a default. */
static bool read_list(Node *node, const char *name, size_t count, int64_t least, int64_t *list) {
  const FritInts given = attribute_ints(node, name);
  if (given.count == 0) return false;
  expect_count(node, given.count, name, count);
  for (size_t i = 0; i < count; i++) {
    if (given.items[i] < least)
      NODE_INVALID(node, "%s has the entry %" PRId64, name, given.items[i]);
    list[i] = given.items[i];
  }
  return true;
}

static FritPadding read_padding(Node *node, size_t rank, int64_t *pads) {
  static const Choice KINDS[] = {
      {"NOTSET", FRIT_PADDING_EXPLICIT},       {"", FRIT_PADDING_EXPLICIT},
      {"VALID", FRIT_PADDING_EXPLICIT},        {"SAME_UPPER", FRIT_PADDING_SAME_UPPER},
      {"SAME_LOWER", FRIT_PADDING_SAME_LOWER}, {0}};
  read_list(node, "pads", 2 * rank, INT64_MIN, pads);
  if (strcmp(attribute_string(node, "auto_pad", ""), "VALID") == 0) {
    memset(pads, 0, 2 * rank * sizeof(*pads));
  }
  return attribute_choice(node, "auto_pad", KINDS);
}

FritConvOptions read_conv_options(Node *node, FritValue weights) {
  const size_t rank = spatial_rank(node, weights);
  FritConvOptions options = {.size = sizeof(options), .groups = attribute_int(node, "group", 1)};
  if (options.groups < 1) NODE_INVALID(node, "its group is %" PRId64, options.groups);
  read_list(node, "strides", rank, 1, options.strides);
  read_list(node, "dilations", rank, 1, options.dilations);
  options.padding = read_padding(node, rank, options.pads);
  int64_t window[FRIT_MAX_SPATIAL_RANK];
  const int64_t *true_window = extents_of(node, weights).items + FIRST_SPATIAL_AXIS;
  if (read_list(node, "kernel_shape", rank, 1, window) &&
      memcmp(window, true_window, rank * sizeof(*window)) != 0) {
    NODE_INVALID(node, "kernel_shape is not that of the weights");
  }
  return options;
}

static FritValue import_conv(Node *node) {
  const FritValue weights = node_input(node, 1);
  const FritConvOptions options = read_conv_options(node, weights);
  return frit_conv(node->graph, node_input(node, 0), weights, node_optional(node, 2), &options);
}

/* Sets the pads that cut a transposed convolution to `wanted`. It grows at its end alone. */
static void pad_to_extents(Node *node, FritInts wanted, FritConvOptions *options) {
  const FritValue weights = node_input(node, 1);
  const size_t rank = spatial_rank(node, weights);
  if (wanted.count != rank + FIRST_SPATIAL_AXIS) {
    expect_count(node, wanted.count, "output_shape", rank);
  }
  const bool is_upper = options->padding == FRIT_PADDING_SAME_UPPER;
  options->padding = FRIT_PADDING_EXPLICIT;
  memset(options->pads, 0, sizeof(options->pads));
  const FritValue whole =
      frit_conv_transpose(node->graph, node_input(node, 0), weights, FRIT_NONE, options);
  for (size_t i = 0; i < rank; i++) {
    const int64_t extent = wanted.items[wanted.count - rank + i];
    if (extent < 0) NODE_INVALID(node, "output_shape has a negative extent");
    const int64_t excess = extent_of(node, whole, FIRST_SPATIAL_AXIS + (int64_t)i) - extent;
    options->pads[i] = larger(is_upper ? excess / 2 : excess - excess / 2, 0);
    options->pads[rank + i] = excess - options->pads[i];
  }
}

static FritValue import_conv_transpose(Node *node) {
  const FritValue weights = node_input(node, 1);
  FritConvOptions options = read_conv_options(node, weights);
  read_list(node, "output_padding", spatial_rank(node, weights), 0, options.output_pads);
  const FritInts wanted = attribute_ints(node, "output_shape");
  if (wanted.count > 0) pad_to_extents(node, wanted, &options);
  return frit_conv_transpose(node->graph, node_input(node, 0), weights, node_optional(node, 2),
                             &options);
}

static double read_power(Node *node) {
  const int64_t power = node->variant == FRIT_POOL_LP ? attribute_int(node, "p", 2) : 1;
  if (power < 1) NODE_INVALID(node, "p is %" PRId64, power);
  return (double)power;
}

static FritPoolOptions read_pool_options(Node *node) {
  const size_t rank = spatial_rank(node, node_input(node, 0));
  FritPoolOptions options = {.size = sizeof(options),
                             .ceil_mode = attribute_flag(node, "ceil_mode", false),
                             .count_pads = attribute_flag(node, "count_include_pad", false),
                             .power = read_power(node)};
  if (!read_list(node, "kernel_shape", rank, 1, options.window)) {
    NODE_INVALID(node, "it has no kernel_shape");
  }
  read_list(node, "strides", rank, 1, options.strides);
  read_list(node, "dilations", rank, 1, options.dilations);
  options.padding = read_padding(node, rank, options.pads);
  return options;
}

static FritValue import_pool(Node *node) {
  const FritPoolOptions options = read_pool_options(node);
  attribute_find(node, "storage_order");
  return frit_pool(node->graph, node->variant, node_input(node, 0), &options);
}

static FritValue import_global_pool(Node *node) {
  return frit_pool(node->graph, node->variant, node_input(node, 0),
                   FRIT_POOL_OPTIONS(.power = read_power(node)));
}

const Operator WINDOW_OPERATORS[] = {
    OPERATOR("AveragePool", import_pool, FRIT_POOL_AVERAGE),
    OPERATOR("Conv", import_conv, 0),
    OPERATOR("ConvTranspose", import_conv_transpose, 0),
    OPERATOR("GlobalAveragePool", import_global_pool, FRIT_POOL_AVERAGE),
    OPERATOR("GlobalLpPool", import_global_pool, FRIT_POOL_LP),
    OPERATOR("GlobalMaxPool", import_global_pool, FRIT_POOL_MAX),
    OPERATOR("LpPool", import_pool, FRIT_POOL_LP),
    OPERATOR("MaxPool", import_pool, FRIT_POOL_MAX),
    {0},
};
