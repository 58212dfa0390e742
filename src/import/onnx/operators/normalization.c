/* Normalisations. Their statistics are always in f32 or wider, whatever `stash_type` says. */
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { X, SCALE, BIAS, MEAN, VARIANCE };
enum { CHANNEL_SCALE_OPSET = 21 };

static double epsilon_of(Node *node) {
  static const float DEFAULT_EPSILON = 1e-5F;
  return attribute_real(node, "epsilon", DEFAULT_EPSILON);
}

typedef struct Moments {
  FritValue mean;
  FritValue variance;
} Moments;

/* Widened, and with the axes kept. */
static Moments moments_of(Node *node, FritValue x, FritInts axes) {
  FritOperatorGraph *graph = node->graph;
  const FritValue wide = as_wide(node, x);
  const FritValue mean = frit_reduce(graph, FRIT_REDUCE_MEAN, wide, axes, true);
  const FritValue centred = frit_sub(graph, wide, mean);
  const FritValue squares = frit_mul(graph, centred, centred);
  return (Moments){mean, frit_reduce(graph, FRIT_REDUCE_MEAN, squares, axes, true)};
}

/* Sets an output to a running statistic that has taken in this batch's, and returns the latter. */
static FritValue update_statistic(Node *node, size_t input, size_t output, FritValue of_batch) {
  static const float DEFAULT_MOMENTUM = 0.9F;
  FritOperatorGraph *graph = node->graph;
  const double momentum = attribute_real(node, "momentum", DEFAULT_MOMENTUM);
  const FritValue running = node_input(node, input);
  const FritValue vector = frit_reshape(graph, of_batch, FRIT_INTS(-1));
  const FritValue old_part = frit_elementwise_with(graph, FRIT_OP_MUL, running, momentum, 0);
  const FritValue new_part = frit_elementwise_with(graph, FRIT_OP_MUL, vector, 1 - momentum, 0);
  node_set(node, output,
           frit_add(graph, old_part, frit_cast(graph, new_part, type_of(node, running))));
  return vector;
}

/* Each element of a sample has statistics of its own, as if it were a channel. */
static FritValue normalize_each_element(Node *node, FritValue x) {
  FritOperatorGraph *graph = node->graph;
  FritValue flat[VARIANCE + 1] = {frit_reshape(
      graph, x, FRIT_INTS(extent_of(node, x, 0), span_of(node, x, 1, rank_of(node, x))))};
  for (size_t i = SCALE; i <= VARIANCE; i++) {
    flat[i] = frit_reshape(graph, node_input(node, i), FRIT_INTS(-1));
  }
  const FritValue y = frit_batch_norm(graph, flat[X], flat[SCALE], flat[BIAS], flat[MEAN],
                                      flat[VARIANCE], epsilon_of(node));
  return frit_reshape(graph, y, extents_of(node, x));
}

static FritValue normalize_batch(Node *node, FritValue x) {
  const bool is_training = attribute_flag(node, "training_mode", !attribute_is_test(node));
  attribute_find(node, "momentum");
  if (!attribute_flag(node, "spatial", true)) {
    if (is_training) NODE_UNSUPPORTED(node, "training with spatial = 0");
    if (rank_of(node, node_input(node, SCALE)) > 1) return normalize_each_element(node, x);
  }
  Moments moments = {node_input(node, MEAN), node_input(node, VARIANCE)};
  if (is_training) {
    const FritInts later = axis_range(node, 1, rank_of(node, x));
    int64_t *axes = copy_ints(node, later);
    if (later.count > 0) axes[0] = 0;
    moments = moments_of(node, x, (FritInts){axes, later.count});
    moments.mean = update_statistic(node, MEAN, 1, moments.mean);
    moments.variance = update_statistic(node, VARIANCE, 2, moments.variance);
  }
  return frit_batch_norm(node->graph, x, node_input(node, SCALE), node_input(node, BIAS),
                         moments.mean, moments.variance, epsilon_of(node));
}

/* A vector is a batch with one channel. */
static FritValue import_batch_norm(Node *node) {
  const FritValue x = node_input(node, X);
  if (rank_of(node, x) != 1) return normalize_batch(node, x);
  const FritValue column = frit_unsqueeze(node->graph, x, FRIT_INTS(1));
  return frit_squeeze(node->graph, normalize_batch(node, column), FRIT_INTS(1));
}

static FritInts trailing_axes(Node *node, FritValue x) {
  const int rank = rank_of(node, x);
  return axis_range(node, resolve_axis(node, attribute_int(node, "axis", -1), rank), rank);
}

static FritValue import_layer_norm(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, X);
  const FritInts axes = trailing_axes(node, x);
  const FritType stash_type = attribute_type(node, "stash_type", FRIT_F32);
  if (node_wants(node, 1) || node_wants(node, 2)) {
    const Moments moments = moments_of(node, x, axes);
    const FritValue variance =
        frit_elementwise_with(graph, FRIT_OP_ADD, moments.variance, epsilon_of(node), 0);
    node_set(node, 1, frit_cast(graph, moments.mean, stash_type));
    node_set(node, 2, frit_cast(graph, frit_unary(graph, FRIT_OP_RSQRT, variance), stash_type));
  }
  return frit_layer_norm(graph, x, node_input(node, SCALE), node_optional(node, BIAS), axes,
                         epsilon_of(node));
}

static FritValue import_rms_norm(Node *node) {
  attribute_find(node, "stash_type");
  const FritValue x = node_input(node, X);
  const FritValue scale = node_input(node, SCALE);
  const FritValue y =
      frit_rms_norm(node->graph, x, scale, trailing_axes(node, x), epsilon_of(node));
  return as_type(node, y, type_of(node, scale));
}

/* At first there was one scale and one bias for each group. */
static FritValue per_channel(Node *node, size_t index, int64_t groups) {
  const FritValue given = node_input(node, index);
  const int64_t channels = extent_of(node, node_input(node, X), 1);
  if (node->opset >= CHANNEL_SCALE_OPSET || groups <= 0 || extent_of(node, given, 0) != groups) {
    return given;
  }
  const FritValue column = frit_unsqueeze(node->graph, given, FRIT_INTS(1));
  const FritValue repeated = frit_broadcast(node->graph, column, FRIT_INTS(channels / groups));
  return frit_reshape(node->graph, repeated, FRIT_INTS(-1));
}

static FritValue import_group_norm(Node *node) {
  attribute_find(node, "stash_type");
  const int64_t groups = attribute_required_int(node, "num_groups");
  const FritValue scale = per_channel(node, SCALE, groups);
  const FritValue bias = per_channel(node, BIAS, groups);
  return frit_group_norm(node->graph, node_input(node, X), scale, bias, groups, epsilon_of(node));
}

static FritValue import_instance_norm(Node *node) {
  return frit_instance_norm(node->graph, node_input(node, X), node_input(node, SCALE),
                            node_input(node, BIAS), epsilon_of(node));
}

static FritValue import_local_response_norm(Node *node) {
  static const float DEFAULT_ALPHA = 1e-4F;
  static const float DEFAULT_BETA = 0.75F;
  return frit_local_response_norm(
      node->graph, node_input(node, X), attribute_required_int(node, "size"),
      attribute_real(node, "alpha", DEFAULT_ALPHA), attribute_real(node, "beta", DEFAULT_BETA),
      attribute_real(node, "bias", 1));
}

static FritValue import_mean_variance_norm(Node *node) {
  static const float DEFAULT_EPSILON = 1e-9F;
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, X);
  const FritInts axes = attribute_ints(node, "axes");
  const Moments moments = moments_of(node, x, axes.items ? axes : FRIT_INTS(0, 2, 3));
  const FritValue deviation =
      frit_elementwise_with(graph, FRIT_OP_ADD, frit_sqrt(graph, moments.variance),
                            attribute_real(node, "epsilon", DEFAULT_EPSILON), 0);
  const FritValue centred = frit_sub(graph, as_wide(node, x), moments.mean);
  return as_type(node, frit_div(graph, centred, deviation), type_of(node, x));
}

static FritValue import_lp_norm(Node *node) {
  return frit_lp_norm(node->graph, node_input(node, X), attribute_int(node, "axis", -1),
                      (double)attribute_int(node, "p", 2));
}

const Operator NORMALIZATION_OPERATORS[] = {
    OPERATOR("BatchNormalization", import_batch_norm, 0),
    OPERATOR("GroupNormalization", import_group_norm, 0),
    OPERATOR("InstanceNormalization", import_instance_norm, 0),
    OPERATOR("LayerNormalization", import_layer_norm, 0),
    OPERATOR("LpNormalization", import_lp_norm, 0),
    OPERATOR("LRN", import_local_response_norm, 0),
    OPERATOR("MeanVarianceNormalization", import_mean_variance_norm, 0),
    OPERATOR("RMSNormalization", import_rms_norm, 0),
    OPERATOR("SimplifiedLayerNormalization", import_rms_norm, 0),
    {0},
};
