/* The operators that prepare numeric features for classical models. */
#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/constant.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { MAX_SKIPS = 64 };

/* Of the comparison of every n-gram in the pool with every place in every row. */
enum { ROW_AXIS, PLACE_AXIS, GRAM_AXIS, WORD_AXIS };

/* How often each of `grams` [count, length] occurs in each row, with its words `stride` apart. */
static FritValue count_with_stride(Node *node, FritValue rows, FritValue grams, int64_t stride) {
  FritOperatorGraph *graph = node->graph;
  const int64_t length = extent_of(node, grams, 1);
  const int64_t places = larger(extent_of(node, rows, 1) - (length - 1) * stride, 0);
  const FritValue steps = frit_elementwise_with(
      graph, FRIT_OP_MUL, frit_iota(graph, FRIT_I32, length), (double)stride, 0);
  const FritValue starts =
      align_to_axis(node, frit_iota(graph, FRIT_I32, places), PLACE_AXIS, WORD_AXIS + 1);
  const FritValue words = frit_gather(graph, rows, frit_add(graph, starts, steps), 1);
  const FritValue agree =
      frit_cast(graph, frit_binary(graph, FRIT_OP_EQUAL, words, grams), FRIT_F32);
  const FritValue found = frit_reduce(graph, FRIT_REDUCE_MIN, agree, FRIT_INTS(WORD_AXIS), false);
  return frit_reduce(graph, FRIT_REDUCE_SUM, found, FRIT_INTS(PLACE_AXIS), false);
}

/* `pool` has n-grams of one length. The result is [rows, n-grams]. */
static FritValue count_grams(Node *node, FritValue rows, FritInts pool, int64_t length) {
  FritOperatorGraph *graph = node->graph;
  const int64_t count = (int64_t)pool.count / length;
  const FritValue grams =
      frit_reshape(graph, as_type(node, constant_ints(node, pool), type_of(node, rows)),
                   FRIT_INTS(count, length));
  const int64_t skips = attribute_required_int(node, "max_skip_count");
  const int64_t least = attribute_required_int(node, "min_gram_length");
  const int64_t most = attribute_required_int(node, "max_gram_length");
  FritValue counts = frit_fill(graph, FRIT_F32, FRIT_INTS(extent_of(node, rows, 0), count), 0);
  if (length < least || length > most) return counts;
  if (skips > MAX_SKIPS) NODE_UNSUPPORTED(node, "more than %d skips", MAX_SKIPS);
  for (int64_t skip = 0; skip <= (length > 1 ? skips : 0); skip++) {
    counts = frit_add(graph, counts, count_with_stride(node, rows, grams, skip + 1));
  }
  return counts;
}

/* The pool has the 1-grams, then the 2-grams, and so on. */
static FritValue count_pool(Node *node, FritValue rows) {
  const FritInts pool = attribute_ints(node, "pool_int64s");
  if (!pool.items) NODE_INVALID(node, "it has no \"pool_int64s\"");
  const FritInts starts = attribute_ints(node, "ngram_counts");
  FritValue *parts = ARENA_NEW(node->arena, FritValue, starts.count);
  for (size_t i = 0; i < starts.count; i++) {
    const int64_t start = starts.items[i];
    const int64_t end = i + 1 < starts.count ? starts.items[i + 1] : (int64_t)pool.count;
    if (start < 0 || end < start || end > (int64_t)pool.count) {
      NODE_INVALID(node, "ngram_counts does not divide its pool of %zu", pool.count);
    }
    parts[i] = count_grams(node, rows, (FritInts){pool.items + start, (size_t)(end - start)},
                           (int64_t)i + 1);
  }
  return frit_concat(node->graph, parts, starts.count, 1);
}

static FritValue import_tf_idf(Node *node) {
  enum { COUNTS, WEIGHTS, WEIGHTED_COUNTS };
  static const Choice MODES[] = {{"TF", COUNTS}, {"IDF", WEIGHTS}, {"TFIDF", WEIGHTED_COUNTS}, {0}};
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, 0);
  const bool is_one_row = rank_of(node, x) == 1;
  const FritValue rows = is_one_row ? frit_unsqueeze(graph, x, FRIT_INTS(0)) : x;
  expect_rank(node, rows, "the input", 2);
  FritValue counts = count_pool(node, rows);
  const int mode = attribute_choice(node, "mode", MODES);
  if (mode == WEIGHTS) counts = frit_elementwise_with(graph, FRIT_OP_MIN, counts, 1, 0);
  const Reals weights = attribute_reals(node, "weights");
  if (mode != COUNTS && weights.count > 0) {
    const FritInts length = FRIT_INTS((int64_t)weights.count);
    counts = frit_mul(graph, counts, constant_reals(node, FRIT_F32, length, weights.items));
  }

  const FritInts columns = attribute_ints(node, "ngram_indexes");
  int64_t last = 0;
  for (size_t i = 0; i < columns.count; i++) last = larger(last, columns.items[i]);
  if (last >= INT32_MAX) NODE_INVALID(node, "ngram_indexes has the entry %" PRId64, last);
  const FritValue places =
      frit_broadcast(graph, constant_ints(node, columns), extents_of(node, counts));
  const FritValue zeros =
      frit_fill(graph, FRIT_F32, FRIT_INTS(extent_of(node, rows, 0), last + 1), 0);
  const FritValue y = frit_scatter_elements(graph, FRIT_OP_ADD, zeros, places, counts, 1);
  return is_one_row ? frit_squeeze(graph, y, FRIT_INTS(0)) : y;
}

static FritValue import_binarizer(Node *node) {
  const FritValue x = node_input(node, 0);
  const FritValue numbers = frit_type_is_float(type_of(node, x)) ? x : as_type(node, x, FRIT_F32);
  const FritValue is_above = frit_elementwise_with(node->graph, FRIT_OP_GREATER, numbers,
                                                   attribute_real(node, "threshold", 0), 0);
  return frit_cast(node->graph, is_above, type_of(node, x));
}

/* The features of a vector come as one row. */
static FritValue import_feature_extractor(Node *node) {
  FritOperatorGraph *graph = node->graph;
  FritValue x = node_input(node, 0);
  if (rank_of(node, x) == 1) x = frit_unsqueeze(graph, x, FRIT_INTS(0));
  return frit_gather(graph, x, frit_reshape(graph, node_input(node, 1), FRIT_INTS(-1)), -1);
}

const Operator FEATURE_OPERATORS[] = {
    OPERATOR("TfIdfVectorizer", import_tf_idf, 0),
    OPERATOR("ai.onnx.ml.ArrayFeatureExtractor", import_feature_extractor, 0),
    OPERATOR("ai.onnx.ml.Binarizer", import_binarizer, 0),
    {0},
};
