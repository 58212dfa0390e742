/* The norms and activations that onnxruntime's optimiser writes, taken apart again. */
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

static FritValue add_input(Node *node, FritValue x, size_t index) {
  return node_has(node, index) ? frit_add(node->graph, x, node_input(node, index)) : x;
}

static FritValue import_gelu(Node *node) {
  return frit_unary(node->graph, node->variant, add_input(node, node_input(node, 0), 1));
}

static FritValue import_quick_gelu(Node *node) {
  static const float USUAL_SLOPE = 1.702F;
  const FritValue x = node_input(node, 0);
  const double slope = attribute_real(node, "alpha", USUAL_SLOPE);
  const FritValue steeper = frit_elementwise_with(node->graph, FRIT_OP_MUL, x, slope, 0);
  return frit_mul(node->graph, x, frit_sigmoid(node->graph, steeper));
}

static double epsilon_of(Node *node) {
  static const float USUAL_EPSILON = 1e-12F;
  return attribute_real(node, "epsilon", USUAL_EPSILON);
}

/* The scale is input `scale`, and a bias may follow it. */
static FritValue normalize(Node *node, FritValue x, size_t scale) {
  return frit_layer_norm(node->graph, x, node_input(node, scale), node_optional(node, scale + 1),
                         FRIT_INTS(-1), epsilon_of(node));
}

/* The variant says whether it takes the mean away, and so has a bias after the norm. */
static FritValue import_skip_norm(Node *node) {
  enum { SKIP = 1, SCALE, SUM_OUTPUT = 3 };
  const size_t bias = SCALE + 1 + (size_t)node->variant;
  const FritValue sum =
      frit_add(node->graph, add_input(node, node_input(node, 0), bias), node_input(node, SKIP));
  node_set(node, SUM_OUTPUT, sum);
  if (node->variant) return normalize(node, sum, SCALE);
  return frit_rms_norm(node->graph, sum, node_input(node, SCALE), FRIT_INTS(-1), epsilon_of(node));
}

static FritValue import_embedding(Node *node) {
  enum { WORDS, SEGMENTS, WORD_TABLE, POSITION_TABLE, SEGMENT_TABLE, SCALE, MASK = 7, POSITIONS };
  enum { LENGTHS_OUTPUT = 1, SUM_OUTPUT };
  FritOperatorGraph *graph = node->graph;
  const FritValue words = node_input(node, WORDS);
  const FritValue positions = node_has(node, POSITIONS)
                                  ? node_input(node, POSITIONS)
                                  : frit_iota(graph, FRIT_I32, extent_of(node, words, 1));
  const FritValue places = frit_gather(graph, node_input(node, POSITION_TABLE), positions, 0);
  FritValue sum =
      frit_add(graph, frit_gather(graph, node_input(node, WORD_TABLE), words, 0), places);
  if (node_has(node, SEGMENTS)) {
    sum = frit_add(
        graph, sum,
        frit_gather(graph, node_input(node, SEGMENT_TABLE), node_input(node, SEGMENTS), 0));
  }
  attribute_find(node, "mask_index_type");
  const FritValue mask = node_has(node, MASK)
                             ? node_input(node, MASK)
                             : frit_fill(graph, FRIT_I32, extents_of(node, words), 0);
  node_set(node, LENGTHS_OUTPUT, frit_reduce(graph, FRIT_REDUCE_SUM, mask, FRIT_INTS(1), false));
  node_set(node, SUM_OUTPUT, sum);
  return normalize(node, sum, SCALE);
}

static FritValue read_factor(Node *node, size_t index, const char *transposes) {
  const FritValue x = node_input(node, index);
  return attribute_flag(node, transposes, false)
             ? swap_axes(node, x, rank_of(node, x) - 2, rank_of(node, x) - 1)
             : x;
}

static FritValue import_matmul(Node *node) {
  if (attribute_flag(node, "transBatchA", false) || attribute_flag(node, "transBatchB", false)) {
    NODE_UNSUPPORTED(node, "transBatchA or transBatchB");
  }
  const FritValue left = read_factor(node, 0, "transA");
  const FritValue y = frit_matmul(node->graph, left, read_factor(node, 1, "transB"));
  return frit_elementwise_with(node->graph, FRIT_OP_MUL, y, attribute_real(node, "alpha", 1), 0);
}

const Operator FUSED_OPERATORS[] = {
    OPERATOR(MICROSOFT "BiasGelu", import_gelu, FRIT_OP_GELU),
    OPERATOR(MICROSOFT "EmbedLayerNormalization", import_embedding, 0),
    OPERATOR(MICROSOFT "FastGelu", import_gelu, FRIT_OP_GELU_TANH),
    OPERATOR(MICROSOFT "FusedMatMul", import_matmul, 0),
    OPERATOR(MICROSOFT "Gelu", import_gelu, FRIT_OP_GELU),
    OPERATOR(MICROSOFT "QuickGelu", import_quick_gelu, 0),
    OPERATOR(MICROSOFT "SkipLayerNormalization", import_skip_norm, true),
    OPERATOR(MICROSOFT "SkipSimplifiedLayerNormalization", import_skip_norm, false),
    {0},
};
