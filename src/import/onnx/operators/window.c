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

static FritValue flatten(Node *node, FritValue x) {
  return frit_reshape(node->graph, x, FRIT_INTS(span_of(node, x, 0, rank_of(node, x))));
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

static FritValue import_deform_conv(Node *node) {
  enum { WEIGHTS = 1, OFFSETS, BIAS, MASK };
  const FritValue weights = node_input(node, WEIGHTS);
  const FritConvOptions options = read_conv_options(node, weights);
  attribute_find(node, "offset_group"); /* The shape of the offsets says as much. */
  return frit_deform_conv(node->graph, node_input(node, 0), weights, node_optional(node, BIAS),
                          node_input(node, OFFSETS), node_optional(node, MASK), &options);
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

/* Numbers the elements of x with its spatial axes reversed, and looks the positions up in that. */
static FritValue to_column_major(Node *node, FritValue x, FritValue positions) {
  FritOperatorGraph *graph = node->graph;
  const int rank = rank_of(node, x);
  int64_t *order = copy_ints(node, axis_range(node, 0, rank));
  for (int axis = FIRST_SPATIAL_AXIS; axis < rank; axis++) {
    order[axis] = rank - 1 + FIRST_SPATIAL_AXIS - axis;
  }
  const FritInts reversal = {order, (size_t)rank};
  const FritValue reversed = frit_transpose(graph, x, reversal);
  const FritValue numbers = frit_reshape(
      graph, frit_iota(graph, FRIT_I64, span_of(node, x, 0, rank)), extents_of(node, reversed));
  return frit_gather(graph, flatten(node, frit_transpose(graph, numbers, reversal)), positions, 0);
}

static FritValue import_pool(Node *node) {
  const FritPoolOptions options = read_pool_options(node);
  const bool is_column_major = attribute_flag(node, "storage_order", false);
  if (node->variant == FRIT_POOL_MAX && node_wants(node, 1)) {
    const FritValue x = node_input(node, 0);
    const FritValue positions = frit_max_pool_positions(node->graph, x, FRIT_I64, &options);
    node_set(node, 1, is_column_major ? to_column_major(node, x, positions) : positions);
  }
  return frit_pool(node->graph, node->variant, node_input(node, 0), &options);
}

static FritValue import_global_pool(Node *node) {
  return frit_pool(node->graph, node->variant, node_input(node, 0),
                   FRIT_POOL_OPTIONS(.power = read_power(node)));
}

static FritValue import_max_unpool(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, 0);
  const FritPoolOptions options = read_pool_options(node);
  const size_t rank = spatial_rank(node, x);
  int64_t *extents = copy_ints(node, extents_of(node, x));
  for (size_t i = 0; i < rank; i++) {
    int64_t *extent = &extents[FIRST_SPATIAL_AXIS + i];
    if (__builtin_mul_overflow(*extent - 1, larger(options.strides[i], 1), extent) ||
        __builtin_add_overflow(*extent, options.window[i], extent) ||
        __builtin_sub_overflow(*extent, options.pads[i], extent) ||
        __builtin_sub_overflow(*extent, options.pads[rank + i], extent)) {
      NODE_INVALID(node, "the result's shape overflows");
    }
  }
  const FritInts shape = {extents, FIRST_SPATIAL_AXIS + rank};
  const FritInts given = node_has(node, 2) ? node_ints(node, 2) : shape;
  if (given.count != shape.count ||
      memcmp(given.items, extents, shape.count * sizeof(*extents)) != 0) {
    node_dispute(node, 2, "an output_shape of its own");
  }
  const FritValue zeros = flatten(node, frit_fill(graph, type_of(node, x), given, 0));
  const FritValue updates = flatten(node, x);
  const FritValue spread = frit_scatter_elements(graph, FRIT_OP_IDENTITY, zeros,
                                                 flatten(node, node_input(node, 1)), updates, 0);
  return frit_reshape(graph, spread, given);
}

const Operator WINDOW_OPERATORS[] = {
    OPERATOR("AveragePool", import_pool, FRIT_POOL_AVERAGE),
    OPERATOR("Conv", import_conv, 0),
    OPERATOR("ConvTranspose", import_conv_transpose, 0),
    OPERATOR("DeformConv", import_deform_conv, 0),
    OPERATOR("GlobalAveragePool", import_global_pool, FRIT_POOL_AVERAGE),
    OPERATOR("GlobalLpPool", import_global_pool, FRIT_POOL_LP),
    OPERATOR("GlobalMaxPool", import_global_pool, FRIT_POOL_MAX),
    OPERATOR("LpPool", import_pool, FRIT_POOL_LP),
    OPERATOR("MaxPool", import_pool, FRIT_POOL_MAX),
    OPERATOR("MaxUnpool", import_max_unpool, 0),
    {0},
};
