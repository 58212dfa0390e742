/* Attention and rotary embeddings, whose heads may be an axis or may lie side by side in the last.
 */
#include "import/onnx/operators/attention.h"

#include <inttypes.h>
#include <math.h>

#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, KEY_COUNTS };
enum { PRESENT_KEY = 1, PRESENT_VALUE, SCORES };
enum { SHORT_MASK_OPSET = 24 };

FritValue split_heads(Node *node, FritValue x, int64_t heads) {
  if (rank_of(node, x) == HEADED_RANK) return x;
  expect_rank(node, x, "an operand", HEADED_RANK - 1);
  if (heads < 1) NODE_INVALID(node, "operands of rank 3 need a number of heads");
  const FritInts extents =
      FRIT_INTS(extent_of(node, x, 0), extent_of(node, x, 1), heads, extent_of(node, x, 2) / heads);
  return swap_axes(node, frit_reshape(node->graph, x, extents), HEAD_AXIS, POSITION_AXIS);
}

FritValue join_heads(Node *node, FritValue y) {
  if (rank_of(node, node_input(node, 0)) == HEADED_RANK) return y;
  y = swap_axes(node, y, HEAD_AXIS, POSITION_AXIS);
  return frit_reshape(
      node->graph, y,
      FRIT_INTS(extent_of(node, y, 0), extent_of(node, y, 1), span_of(node, y, 2, HEADED_RANK)));
}

FritValue append_to_cache(Node *node, FritValue x, size_t past, size_t output) {
  if (node_has(node, past)) {
    x = frit_concat(node->graph, (FritValue[]){node_input(node, past), x}, 2, POSITION_AXIS);
  }
  node_set(node, output, x);
  return x;
}

double read_soft_cap(Node *node) { return fmax(attribute_real(node, "softcap", 0), 0); }

static FritValue read_heads(Node *node, size_t index, const char *attribute) {
  return split_heads(node, node_input(node, index), attribute_int(node, attribute, 0));
}

/* What a mask of this type has for a key that is not seen. */
static FritValue hidden_mark(Node *node, FritValue mask) {
  const FritType type = type_of(node, mask);
  return frit_scalar(node->graph, type, type == FRIT_BOOL ? 0 : -INFINITY);
}

/* Keys past the end of the mask are not seen. Before that rule, a lone column broadcast. */
static FritValue read_mask(Node *node, int64_t keys) {
  FritValue mask = node_optional(node, MASK);
  if (!mask) return FRIT_NONE;
  if (type_of(node, mask) != FRIT_BOOL) {
    mask = as_type(node, mask, type_of(node, node_input(node, QUERY)));
  }
  const size_t rank = (size_t)rank_of(node, mask);
  if (rank == 0 || extent_of(node, mask, -1) >= keys) return mask;
  if (node->opset < SHORT_MASK_OPSET && extent_of(node, mask, -1) == 1) return mask;
  int64_t pads[2 * FRIT_MAX_RANK] = {0};
  pads[2 * rank - 1] = keys - extent_of(node, mask, -1);
  return frit_pad(node->graph, mask, (FritInts){pads, 2 * rank}, FRIT_PAD_CONSTANT,
                  hidden_mark(node, mask));
}

static FritValue restrict_mask(Node *node, FritValue mask, FritValue is_seen) {
  return mask ? frit_select(node->graph, is_seen, mask, hidden_mark(node, mask)) : is_seen;
}

/* Hides the keys that are padding, or too far from the query: by the mask, or by the options. */
static FritValue limit_reach(Node *node, FritValue mask, FritValue query, FritValue key,
                             FritAttentionOptions *options) {
  FritOperatorGraph *graph = node->graph;
  const int64_t queries = extent_of(node, query, POSITION_AXIS);
  const FritValue keys = frit_iota(graph, FRIT_I32, extent_of(node, key, POSITION_AXIS));
  const int64_t past =
      node_has(node, PAST_KEY) ? extent_of(node, node_input(node, PAST_KEY), POSITION_AXIS) : 0;
  FritValue first_query = frit_scalar(graph, FRIT_I32, (double)past);
  if (node_has(node, KEY_COUNTS)) {
    const FritValue counts =
        align_to_axis(node, as_type(node, node_input(node, KEY_COUNTS), FRIT_I32), 0, HEADED_RANK);
    mask = restrict_mask(node, mask, frit_binary(graph, FRIT_OP_LESS, keys, counts));
    first_query = frit_elementwise_with(graph, FRIT_OP_SUB, counts, (double)queries, 0);
  }
  const FritValue rows = positions_along(node, query, POSITION_AXIS, FRIT_I32);
  const FritValue ahead = frit_sub(graph, keys, frit_add(graph, rows, first_query));
  const double left = fmin((double)attribute_int(node, "left_window_size", -1), INT32_MAX);
  double right = fmin((double)attribute_int(node, "right_window_size", -1), INT32_MAX);
  if (attribute_flag(node, "is_causal", false)) right = 0;
  if (left >= 0) {
    mask = restrict_mask(node, mask,
                         frit_elementwise_with(graph, FRIT_OP_GREATER_EQUAL, ahead, -left, 0));
  }
  options->causal = right >= 0 && !node_has(node, KEY_COUNTS);
  options->causal_offset = options->causal ? (int64_t)fmin((double)past + right, INT32_MAX) : 0;
  if (right < 0 || options->causal) return mask;
  return restrict_mask(node, mask,
                       frit_elementwise_with(graph, FRIT_OP_LESS_EQUAL, ahead, right, 0));
}

/* Up to ONNX 1.21 the mask came before the soft cap, and so did not hide a key. Since then it comes
 * after, in the same opsets, and the modes of the output of scores have changed places. */
static void refuse_ambiguity(Node *node, FritValue mask, const FritAttentionOptions *options) {
  if (!options->scores || (!mask && !options->causal)) return;
  if (options->scores_step == FRIT_SCORES_CAPPED || options->soft_cap != 0) {
    NODE_UNSUPPORTED(node, "an output of scores on which ONNX's releases disagree");
  }
}

static FritValue import_attention(Node *node) {
  const FritValue query = read_heads(node, QUERY, "q_num_heads");
  const FritValue key =
      append_to_cache(node, read_heads(node, KEY, "kv_num_heads"), PAST_KEY, PRESENT_KEY);
  const FritValue value =
      append_to_cache(node, read_heads(node, VALUE, "kv_num_heads"), PAST_VALUE, PRESENT_VALUE);
  const int64_t step = attribute_int(node, "qk_matmul_output_mode", 0);
  if (step < 0 || step > FRIT_SCORES_SOFTMAX) NODE_UNSUPPORTED(node, "output mode %" PRId64, step);
  if (attribute_real(node, "scale", 1) == 0) NODE_UNSUPPORTED(node, "scale = 0");
  attribute_find(node, "softmax_precision");
  FritValue scores = FRIT_NONE;
  FritAttentionOptions options =
      *FRIT_ATTENTION_OPTIONS(.scale = attribute_real(node, "scale", 0),
                              .soft_cap = read_soft_cap(node),
                              .scores = node_wants(node, SCORES) ? &scores : NULL,
                              .scores_step = (FritScores)step);
  const FritValue mask =
      limit_reach(node, read_mask(node, extent_of(node, key, POSITION_AXIS)), query, key, &options);
  refuse_ambiguity(node, mask, &options);
  const FritValue y = frit_attention(node->graph, query, key,
                                     as_type(node, value, type_of(node, query)), mask, &options);
  if (options.scores) node_set(node, SCORES, scores);
  return join_heads(node, y);
}

/* Cosines or sines as [batch, 1, positions, pairs]. */
static FritValue read_rotation(Node *node, size_t index, FritValue positions, int64_t pairs) {
  FritValue table = node_input(node, index);
  if (positions) table = frit_gather(node->graph, table, positions, 0);
  expect_rank(node, table, "a cache, at the positions,", HEADED_RANK - 1);
  if (extent_of(node, table, -1) < pairs) NODE_INVALID(node, "a cache has too few angles");
  return frit_unsqueeze(node->graph, frit_slice(node->graph, table, -1, 0, pairs, 1),
                        FRIT_INTS(HEAD_AXIS));
}

FritValue rotate_heads(Node *node, FritValue x, size_t cosines, FritValue positions, int64_t pairs,
                       bool interleaved) {
  const FritValue real = read_rotation(node, cosines, positions, pairs);
  const FritValue imaginary = read_rotation(node, cosines + 1, positions, pairs);
  return frit_rotary_embedding(node->graph, x, real, imaginary, interleaved);
}

static FritValue import_rotary_embedding(Node *node) {
  enum { COSINES = 1, POSITIONS = 3 };
  const FritValue x = read_heads(node, 0, "num_heads");
  const int64_t rotated = attribute_int(node, "rotary_embedding_dim", 0);
  const int64_t pairs = (rotated > 0 ? rotated : extent_of(node, x, DEPTH_AXIS)) / 2;
  return join_heads(node, rotate_heads(node, x, COSINES, node_optional(node, POSITIONS), pairs,
                                       attribute_flag(node, "interleaved", false)));
}

const Operator ATTENTION_OPERATORS[] = {
    OPERATOR("Attention", import_attention, 0),
    OPERATOR("RotaryEmbedding", import_rotary_embedding, 0),
    {0},
};
