/* Attention and rotary embedding. */
#include <math.h>

#include "core/graph/operators/product.h"
#include "core/graph/operators/reduction.h"

enum { HEAD_AXIS = 1, POSITION_AXIS, DEPTH_AXIS, ATTENTION_RANK };

/* The scores' last axis. */
enum { KEY_AXIS = DEPTH_AXIS };

static void check_attention(Graph *graph, Value query, Value key, Value value) {
  require_rank(graph, query, "query", ATTENTION_RANK, ATTENTION_RANK);
  require_rank(graph, key, "key", ATTENTION_RANK, ATTENTION_RANK);
  require_rank(graph, value, "value", ATTENTION_RANK, ATTENTION_RANK);
  const int64_t heads = extent_of(key, HEAD_AXIS);
  REQUIRE(graph, heads > 0 && extent_of(query, HEAD_AXIS) % heads == 0,
          "the %" PRId64 " heads of the keys do not divide the %" PRId64 " of the queries", heads,
          extent_of(query, HEAD_AXIS));
  Shape shape = SHAPE(extent_of(query, BATCH_AXIS), heads, extent_of(key, POSITION_AXIS),
                      extent_of(query, DEPTH_AXIS));
  require_shape(graph, key, "key", &shape);
  shape.extents[DEPTH_AXIS] = extent_of(value, DEPTH_AXIS);
  require_shape(graph, value, "value", &shape);
}

/* a × b, where each head of b serves a run of the heads of a. */
static Value multiply_heads(Graph *graph, Value a, Value b) {
  const int64_t heads = extent_of(b, HEAD_AXIS);
  if (heads == extent_of(a, HEAD_AXIS)) return matmul(graph, a, b);
  const Value runs = split_axis(graph, a, HEAD_AXIS, heads, extent_of(a, HEAD_AXIS) / heads);
  return merge_axes(graph, matmul(graph, runs, unsqueeze(graph, b, one_axis(HEAD_AXIS + 1))),
                    HEAD_AXIS);
}

static Value cap_scores(Graph *graph, Value scores, double cap) {
  return cap == 0 ? scores
                  : scaled(graph, map1(graph, FRIT_OP_TANH, scaled(graph, scores, 1 / cap)), cap);
}

static Value mask_scores(Graph *graph, Value scores, Value mask,
                         const FritAttentionOptions *options) {
  require_broadcast(graph, mask, "mask", &scores->shape);
  if (mask && mask->type == FRIT_BOOL) {
    scores = select_or(graph, mask, scores, -INFINITY);
  } else {
    scores = scale_and_shift(graph, scores, NULL, convert(graph, mask, scores->type));
  }
  if (!options->causal) return scores;
  IndexPool *pool = pool_of(graph);
  const Point point = point_of_axes(pool, &scores->shape);
  const Index *age = index_subtract(pool, point.at[POSITION_AXIS], point.at[KEY_AXIS]);
  const int64_t offset =
      read_number(graph, options->causal_offset, "the causal offset", -INT32_MAX, INT32_MAX);
  const Index *is_seen = index_nonnegative(pool, index_affine(pool, age, 1, offset));
  return select_or(graph, where_holds(graph, &scores->shape, is_seen), scores, -INFINITY);
}

static Value weigh_keys(Graph *graph, Value scores, bool may_see_none) {
  const Value weights = softmax(graph, scores, one_axis(KEY_AXIS));
  if (!may_see_none) return weights;
  const Value best = reduce(graph, FRIT_OP_MAX, scores, one_axis(KEY_AXIS));
  return select_or(graph, map_with(graph, FRIT_OP_NOT_EQUAL, best, -INFINITY), weights, 0);
}

FritValue frit_attention(Graph *graph, FritValue query_id, FritValue key_id, FritValue value_id,
                         FritValue mask_id, const FritAttentionOptions *given) {
  BEGIN_OPERATOR(graph, "Attention");
  READ_OPTIONS(graph, FritAttentionOptions, options, given);
  read_number(graph, options.scores_step, "the step of the scores", 0, FRIT_SCORES_SOFTMAX);
  const Value query = operand(graph, query_id, "query", DOMAIN_FLOATS);
  const FritType type = query->type;
  const Value key = operand_of(graph, key_id, "key", type);
  const Value value = operand_of(graph, value_id, "value", type);
  const Value mask = optional_operand(graph, mask_id, "mask", DOMAIN_ALL);
  if (mask && mask->type != FRIT_BOOL) require_type(graph, mask->type, "mask", DOMAIN_FLOATS);
  check_attention(graph, query, key, value);
  if (options.scale == 0) options.scale = 1 / sqrt((double)larger(extent_of(query, DEPTH_AXIS), 1));

  const Value products =
      scaled(graph, multiply_heads(graph, query, transpose_matrices(graph, key)), options.scale);
  const Value capped = cap_scores(graph, products, options.soft_cap);
  const Value masked = mask_scores(graph, capped, mask, &options);
  const Value weights = weigh_keys(graph, masked, mask || options.causal_offset < 0);
  const Value steps[] = {products, capped, masked, weights};
  if (options.scores) *options.scores = finish(graph, steps[options.scores_step], type);
  return finish(graph, multiply_heads(graph, stored_as(graph, weights, type), value), type);
}

FritValue frit_rotary_embedding(Graph *graph, FritValue x_id, FritValue cosines_id,
                                FritValue sines_id, bool interleaved) {
  BEGIN_OPERATOR(graph, "RotaryEmbedding");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value cosines =
      convert(graph, operand(graph, cosines_id, "cosines", DOMAIN_FLOATS), x->type);
  const Value sines = convert(graph, operand(graph, sines_id, "sines", DOMAIN_FLOATS), x->type);
  require_rank(graph, cosines, "cosines", 1, FRIT_MAX_RANK);
  require_rank(graph, x, "input", 1, FRIT_MAX_RANK);
  require_shape(graph, sines, "sines", &cosines->shape);
  const int last = x->shape.rank - 1;
  const int64_t pairs = read_number(graph, extent_of(cosines, cosines->shape.rank - 1),
                                    "the number of pairs", 0, extent_of(x, last) / 2);

  const int64_t step = interleaved ? 2 : 1;
  const Value real = slice(graph, x, last, 0, pairs, step);
  const Value imaginary = slice(graph, x, last, interleaved ? 1 : pairs, pairs, step);
  require_broadcast(graph, cosines, "cosines", &real->shape);
  const Value turned = map2(graph, FRIT_OP_MUL, imaginary, sines);
  const Value first = map2(graph, FRIT_OP_SUB, map2(graph, FRIT_OP_MUL, real, cosines), turned);
  const Value second =
      scale_and_shift(graph, real, sines, map2(graph, FRIT_OP_MUL, imaginary, cosines));

  const int pair_axis = interleaved ? last + 1 : last;
  const Value halves[] = {unsqueeze(graph, first, one_axis(pair_axis)),
                          unsqueeze(graph, second, one_axis(pair_axis))};
  const Value rotated = merge_axes(graph, concat(graph, halves, COUNT_OF(halves), pair_axis), last);
  const Value parts[] = {rotated,
                         slice(graph, x, last, 2 * pairs, extent_of(x, last) - 2 * pairs, 1)};
  return finish(graph, concat(graph, parts, COUNT_OF(parts), last), x->type);
}
