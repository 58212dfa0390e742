/* The forms of attention that onnxruntime's optimiser and its model builder write. */
#include "import/onnx/operators/attention.h"
#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { QUERY, KEY, VALUE, PARTS };
enum { PRESENT_KEY = 1, PRESENT_VALUE };

/* What is added to the scores. `mask` has each row's length, or ones for the keys that are seen. */
static FritValue padding_bias(Node *node, FritValue mask, FritValue key) {
  static const double USUAL_PENALTY = -10000;
  FritOperatorGraph *graph = node->graph;
  const double penalty = attribute_real(node, "mask_filter_value", USUAL_PENALTY);
  if (!mask) return FRIT_NONE;
  const int rank = rank_of(node, mask);
  if (rank >= HEADED_RANK || extent_of(node, mask, 0) != extent_of(node, key, 0)) {
    NODE_UNSUPPORTED(node, "a mask of rank 4, or with starts");
  }
  if (rank == 1) {
    const FritValue keys =
        frit_iota(graph, type_of(node, mask), extent_of(node, key, POSITION_AXIS));
    mask = frit_binary(graph, FRIT_OP_LESS, keys, align_to_axis(node, mask, 0, HEADED_RANK));
  } else {
    mask = frit_unsqueeze(graph, frit_elementwise_with(graph, FRIT_OP_GREATER, mask, 0, 0),
                          axis_range(node, 1, 1 + HEADED_RANK - rank));
  }
  const FritValue unseen = frit_scalar(graph, FRIT_F32, penalty);
  return frit_select(graph, mask, frit_scalar(graph, FRIT_F32, 0), unseen);
}

/* The last keys are those of the queries. */
static FritValue attend(Node *node, const FritValue *parts, FritValue mask, FritValue bias) {
  const FritValue padding = padding_bias(node, mask, parts[KEY]);
  if (padding) bias = bias ? frit_add(node->graph, as_wide(node, bias), padding) : padding;
  const bool is_causal = attribute_flag(node, "unidirectional", false);
  const int64_t past =
      extent_of(node, parts[KEY], POSITION_AXIS) - extent_of(node, parts[QUERY], POSITION_AXIS);
  const FritValue y = frit_attention(
      node->graph, parts[QUERY], parts[KEY], parts[VALUE], bias,
      FRIT_ATTENTION_OPTIONS(.scale = attribute_real(node, "scale", 0), .causal = is_causal,
                             .causal_offset = is_causal ? past : 0));
  return join_heads(node, y);
}

/* It projects its input, and holds past keys and values in one tensor. */
static FritValue import_projecting(Node *node) {
  enum { WEIGHTS = 1, BIAS, MASK, PAST, SCORE_BIAS };
  FritOperatorGraph *graph = node->graph;
  if (attribute_flag(node, "past_present_share_buffer", false) ||
      attribute_flag(node, "do_rotary", false)) {
    NODE_UNSUPPORTED(node, "past_present_share_buffer or do_rotary");
  }
  FritValue all = frit_matmul(graph, node_input(node, 0), node_input(node, WEIGHTS));
  if (node_has(node, BIAS)) all = frit_add(graph, all, node_input(node, BIAS));
  const int64_t width = extent_of(node, all, -1);
  FritInts widths = attribute_ints(node, "qkv_hidden_sizes");
  if (widths.count == 0) widths = even_parts(node, width, width / PARTS, PARTS);
  expect_count(node, widths.count, "qkv_hidden_sizes", PARTS);
  FritValue parts[PARTS] = {0};
  frit_split(graph, all, -1, widths, parts);
  for (int i = QUERY; i < PARTS; i++) {
    parts[i] = split_heads(node, parts[i], attribute_count(node, "num_heads"));
    if (i == QUERY || !node_has(node, PAST)) continue;
    const FritValue past = take_at(node, node_input(node, PAST), 0, i - KEY);
    parts[i] = frit_concat(graph, (FritValue[]){past, parts[i]}, 2, POSITION_AXIS);
  }
  if (node_wants(node, 1)) {
    const FritValue present[] = {frit_unsqueeze(graph, parts[KEY], FRIT_INTS(0)),
                                 frit_unsqueeze(graph, parts[VALUE], FRIT_INTS(0))};
    node_set(node, 1, frit_concat(graph, present, COUNT_OF(present), 0));
  }
  return attend(node, parts, node_optional(node, MASK), node_optional(node, SCORE_BIAS));
}

/* Keys and values that come with their heads apart have had their bias. */
static FritValue import_multi_head(Node *node) {
  enum { BIAS = PARTS, MASK, SCORE_BIAS, PAST_KEY, PAST_VALUE };
  FritOperatorGraph *graph = node->graph;
  if (!node_has(node, VALUE)) NODE_UNSUPPORTED(node, "packed operands");
  FritValue parts[PARTS] = {0};
  int64_t start = 0;
  for (size_t i = QUERY; i < PARTS; i++) {
    FritValue part = node_input(node, i);
    if (node_has(node, BIAS) && rank_of(node, part) < HEADED_RANK) {
      const int64_t end = start + extent_of(node, part, -1);
      part = frit_add(graph, part, frit_slice(graph, node_input(node, BIAS), 0, start, end, 1));
      start = end;
    }
    parts[i] = split_heads(node, part, attribute_count(node, "num_heads"));
  }
  if (rank_of(node, node_input(node, KEY)) == HEADED_RANK && node_has(node, PAST_KEY)) {
    NODE_UNSUPPORTED(node, "a past, with keys that have their heads apart");
  }
  /* onnxruntime then aligns the first query with the first key, but shows the last every key. */
  const int64_t queries = extent_of(node, parts[QUERY], POSITION_AXIS);
  if (attribute_flag(node, "unidirectional", false) && queries > 1 &&
      queries != extent_of(node, parts[KEY], POSITION_AXIS)) {
    NODE_UNSUPPORTED(node, "unidirectional, with more or fewer new keys than queries");
  }
  parts[KEY] = append_to_cache(node, parts[KEY], PAST_KEY, PRESENT_KEY);
  parts[VALUE] = append_to_cache(node, parts[VALUE], PAST_VALUE, PRESENT_VALUE);
  return attend(node, parts, node_optional(node, MASK), node_optional(node, SCORE_BIAS));
}

/* A lone position is that of the first token. */
static FritValue import_rotary_embedding(Node *node) {
  enum { POSITIONS = 1, COSINES };
  FritOperatorGraph *graph = node->graph;
  if (attribute_flag(node, "is_packed_batching", false) || attribute_real(node, "scale", 1) != 1) {
    NODE_UNSUPPORTED(node, "is_packed_batching or a scale");
  }
  const int64_t pairs = extent_of(node, node_input(node, COSINES), -1);
  const int64_t rotated = attribute_int(node, "rotary_embedding_dim", 0);
  if (rotated > 0 && rotated / 2 != pairs) {
    NODE_UNSUPPORTED(node, "caches that are not half as wide as rotary_embedding_dim");
  }
  const int64_t heads = attribute_int(node, "num_heads", 0);
  FritValue x = node_input(node, 0);
  x = split_heads(node, x, heads ? heads : extent_of(node, x, -1) / larger(2 * pairs, 1));
  FritValue positions = node_input(node, POSITIONS);
  if (rank_of(node, positions) < 2) {
    const FritValue steps =
        frit_iota(graph, type_of(node, positions), extent_of(node, x, POSITION_AXIS));
    positions = frit_unsqueeze(graph, frit_add(graph, positions, steps), FRIT_INTS(0));
  }
  return join_heads(node, rotate_heads(node, x, COSINES, positions, pairs,
                                       attribute_flag(node, "interleaved", false)));
}

/* The inputs of GroupQueryAttention, whose rows each fill their cache from the start. */
enum { CACHED_KEYS = PARTS, CACHED_VALUES, LAST_POSITIONS, TOTAL_LENGTH, COSINES };

/* With no key, the first input has all the heads. */
static void read_groups(Node *node, FritValue *parts) {
  const int64_t groups = attribute_count(node, "kv_num_heads");
  const int64_t heads[PARTS] = {attribute_count(node, "num_heads"), groups, groups};
  if (node_has(node, KEY)) {
    for (size_t i = 0; i < PARTS; i++) parts[i] = split_heads(node, node_input(node, i), heads[i]);
  } else {
    const FritValue all = split_heads(node, node_input(node, QUERY), heads[QUERY] + 2 * groups);
    frit_split(node->graph, all, HEAD_AXIS, (FritInts){heads, PARTS}, parts);
  }
}

/* How many tokens each row has cached, as [batch, 1]. A first prompt may be padded at its end. */
static FritValue count_cached(Node *node, int64_t length) {
  const FritValue last = frit_reshape(
      node->graph, as_type(node, node_input(node, LAST_POSITIONS), FRIT_I32), FRIT_INTS(-1, 1));
  if (node_int(node, TOTAL_LENGTH) == length)
    return frit_fill(node->graph, FRIT_I32, extents_of(node, last), 0);
  return frit_elementwise_with(node->graph, FRIT_OP_SUB, last, (double)length - 1, 0);
}

/* Each row has its cached tokens, then those of x, then zeros. */
static FritValue write_cache(Node *node, FritValue x, size_t past, FritValue cached) {
  FritOperatorGraph *graph = node->graph;
  const FritValue zero = frit_scalar(graph, type_of(node, x), 0);
  const int64_t room =
      node_has(node, past) ? extent_of(node, node_input(node, past), POSITION_AXIS) : 0;
  int64_t *extents = copy_ints(node, extents_of(node, x));
  extents[POSITION_AXIS] = larger(node_int(node, TOTAL_LENGTH), room);
  FritValue old = zero;
  if (node_has(node, past)) {
    int64_t pads[2 * HEADED_RANK] = {[HEADED_RANK + POSITION_AXIS] = extents[POSITION_AXIS] - room};
    old = frit_pad(graph, node_input(node, past), (FritInts){pads, COUNT_OF(pads)},
                   FRIT_PAD_CONSTANT, zero);
  }
  const FritValue places = align_to_axis(node, frit_iota(graph, FRIT_I32, extents[POSITION_AXIS]),
                                         POSITION_AXIS, HEADED_RANK);
  const FritValue steps = frit_sub(graph, places, align_to_axis(node, cached, 0, HEADED_RANK));
  const double length = (double)extent_of(node, x, POSITION_AXIS);
  const FritValue nearest = frit_elementwise_with(graph, FRIT_OP_CLAMP, steps, 0, length - 1);
  const FritValue fresh = frit_gather_elements(
      graph, x, frit_broadcast(graph, nearest, (FritInts){extents, HEADED_RANK}), POSITION_AXIS);
  const FritValue rest =
      frit_select(graph, frit_elementwise_with(graph, FRIT_OP_LESS, steps, length, 0), fresh, zero);
  return frit_select(graph, frit_elementwise_with(graph, FRIT_OP_LESS, steps, 0, 0), old, rest);
}

/* A query sees its own key, and those in the window before it. `positions` is [batch, queries]. */
static FritValue visible_keys(Node *node, FritValue positions, int64_t keys) {
  FritOperatorGraph *graph = node->graph;
  const int64_t window = attribute_int(node, "local_window_size", -1);
  const FritValue places = frit_iota(graph, FRIT_I32, keys);
  const FritValue ages =
      frit_sub(graph, frit_unsqueeze(graph, positions, FRIT_INTS(HEAD_AXIS, DEPTH_AXIS)), places);
  const double oldest = (double)(window < 0 ? keys : smaller(window, keys)) - 1;
  const FritValue is_recent = frit_elementwise_with(graph, FRIT_OP_LESS_EQUAL, ages, oldest, 0);
  return frit_binary(graph, FRIT_OP_AND,
                     frit_elementwise_with(graph, FRIT_OP_GREATER_EQUAL, ages, 0, 0), is_recent);
}

static FritValue import_group_query(Node *node) {
  FritOperatorGraph *graph = node->graph;
  if (attribute_int(node, "smooth_softmax", 0) > 0) NODE_UNSUPPORTED(node, "smooth_softmax");
  FritValue parts[PARTS] = {0};
  read_groups(node, parts);
  const int64_t length = extent_of(node, parts[QUERY], POSITION_AXIS);
  const FritValue cached = count_cached(node, length);
  const FritValue positions = frit_add(graph, cached, frit_iota(graph, FRIT_I32, length));
  const bool interleaved = attribute_flag(node, "rotary_interleaved", false);
  for (int i = QUERY; i <= KEY && attribute_flag(node, "do_rotary", false); i++) {
    const int64_t pairs = extent_of(node, node_input(node, COSINES), -1);
    parts[i] = rotate_heads(node, parts[i], COSINES, positions, pairs, interleaved);
  }
  const FritValue key = write_cache(node, parts[KEY], CACHED_KEYS, cached);
  const FritValue value = write_cache(node, parts[VALUE], CACHED_VALUES, cached);
  node_set(node, PRESENT_KEY, key);
  node_set(node, PRESENT_VALUE, value);
  const FritValue y =
      frit_attention(graph, parts[QUERY], key, value,
                     visible_keys(node, positions, extent_of(node, key, POSITION_AXIS)),
                     FRIT_ATTENTION_OPTIONS(.scale = attribute_real(node, "scale", 0),
                                            .soft_cap = read_soft_cap(node)));
  return join_heads(node, y);
}

const Operator FUSED_ATTENTION_OPERATORS[] = {
    OPERATOR(MICROSOFT "Attention", import_projecting, 0),
    OPERATOR(MICROSOFT "GroupQueryAttention", import_group_query, 0),
    OPERATOR(MICROSOFT "MultiHeadAttention", import_multi_head, 0),
    OPERATOR(MICROSOFT "RotaryEmbedding", import_rotary_embedding, 0),
    {0},
};
