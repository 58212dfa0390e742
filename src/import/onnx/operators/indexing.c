/* Operators that read or write at indices that are themselves data. */
#include "import/onnx/operators/constant.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { DATA, INDICES, UPDATES };

static FritValue import_gather(Node *node) {
  return frit_gather(node->graph, node_input(node, DATA), node_input(node, INDICES),
                     attribute_int(node, "axis", 0));
}

static FritValue import_gather_elements(Node *node) {
  return frit_gather_elements(node->graph, node_input(node, DATA), node_input(node, INDICES),
                              attribute_int(node, "axis", 0));
}

static FritValue import_gather_nd(Node *node) {
  return frit_gather_nd(node->graph, node_input(node, DATA), node_input(node, INDICES),
                        attribute_int(node, "batch_dims", 0));
}

static FritValue import_compress(Node *node) {
  FritValue x = node_input(node, DATA);
  if (!attribute_find(node, "axis")) x = frit_reshape(node->graph, x, FRIT_INTS(-1));
  const FritInts condition = node_ints(node, 1);
  VECTOR(int64_t) kept = {0};
  for (size_t i = 0; i < condition.count; i++) {
    if (condition.items[i]) VECTOR_PUSH(node->arena, &kept, (int64_t)i);
  }
  return frit_gather(node->graph, x, constant_ints(node, (FritInts){kept.items, kept.count}),
                     attribute_int(node, "axis", 0));
}

static FritOp read_combination(Node *node) {
  static const Choice REDUCTIONS[] = {{"none", FRIT_OP_IDENTITY}, {"add", FRIT_OP_ADD},
                                      {"mul", FRIT_OP_MUL},       {"max", FRIT_OP_MAX},
                                      {"min", FRIT_OP_MIN},       {0}};
  return attribute_choice(node, "reduction", REDUCTIONS);
}

static FritValue import_scatter_elements(Node *node) {
  return frit_scatter_elements(node->graph, read_combination(node), node_input(node, DATA),
                               node_input(node, INDICES), node_input(node, UPDATES),
                               attribute_int(node, "axis", 0));
}

static FritValue import_scatter_nd(Node *node) {
  return frit_scatter_nd(node->graph, read_combination(node), node_input(node, DATA),
                         node_input(node, INDICES), node_input(node, UPDATES));
}

/* x at `positions` along `axis`, which broadcast to `extents`. */
static FritValue gather_broadcast(Node *node, FritValue x, FritValue positions, FritInts extents,
                                  int axis) {
  return frit_gather_elements(node->graph, x, frit_broadcast(node->graph, positions, extents),
                              axis);
}

/* Each place of the cache works out which step of the update, if any, lands on it. */
static FritValue import_tensor_scatter(Node *node) {
  static const Choice MODES[] = {{"linear", false}, {"circular", true}, {0}};
  FritOperatorGraph *graph = node->graph;
  const FritValue cache = node_input(node, 0);
  const FritValue update = node_input(node, 1);
  const int rank = rank_of(node, cache);
  const int axis = resolve_axis(node, attribute_int(node, "axis", -2), rank);
  FritValue step = positions_along(node, cache, axis, FRIT_I32);
  if (node_has(node, 2)) {
    const FritValue starts = as_type(node, node_input(node, 2), FRIT_I32);
    step = frit_sub(graph, step, align_to_axis(node, starts, 0, rank));
  }
  const double places = (double)extent_of(node, cache, axis);
  const double steps = (double)extent_of(node, update, axis);
  if (attribute_choice(node, "mode", MODES)) {
    step = frit_elementwise_with(graph, FRIT_OP_MODULO, step, places, 0);
  }
  if (steps == 0) return cache;
  const FritValue nearest = frit_elementwise_with(graph, FRIT_OP_CLAMP, step, 0, steps - 1);
  const FritValue fresh = gather_broadcast(node, update, nearest, extents_of(node, cache), axis);
  return frit_select(graph, frit_binary(graph, FRIT_OP_EQUAL, step, nearest), fresh, cache);
}

static FritValue import_reverse_sequence(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, DATA);
  const int rank = rank_of(node, x);
  const int time_axis = resolve_axis(node, attribute_int(node, "time_axis", 0), rank);
  const int batch_axis = resolve_axis(node, attribute_int(node, "batch_axis", 1), rank);
  const FritValue lengths =
      align_to_axis(node, as_type(node, node_input(node, 1), FRIT_I32), batch_axis, rank);
  const FritValue step = positions_along(node, x, time_axis, FRIT_I32);
  const FritValue last = frit_elementwise_with(graph, FRIT_OP_SUB, lengths, 1, 0);
  const FritValue mirrored = frit_sub(graph, last, step);
  const FritValue source =
      frit_select(graph, frit_binary(graph, FRIT_OP_LESS, step, lengths), mirrored, step);
  return gather_broadcast(node, x, source, extents_of(node, x), time_axis);
}

static FritValue import_one_hot(Node *node) {
  enum { DEPTH = 1, VALUES };
  FritOperatorGraph *graph = node->graph;
  FritValue indices = node_input(node, 0);
  if (frit_type_is_float(type_of(node, indices))) indices = frit_cast(graph, indices, FRIT_I32);
  const FritValue is_hot =
      frit_one_hot(graph, indices, node_int(node, DEPTH), attribute_int(node, "axis", -1));
  FritValue values[2];
  frit_split(graph, node_input(node, VALUES), 0, FRIT_INTS(1, 1), values);
  return frit_select(graph, is_hot, values[1], values[0]);
}

static FritValue import_top_k(Node *node) {
  const FritValue x = node_input(node, DATA);
  const int64_t axis = attribute_int(node, "axis", -1);
  const int64_t count = node_has(node, 1) ? node_int(node, 1) : attribute_required_int(node, "k");
  const FritReduction best =
      attribute_flag(node, "largest", true) ? FRIT_REDUCE_MAX : FRIT_REDUCE_MIN;
  attribute_find(node, "sorted");
  const FritValue positions = frit_top_k(node->graph, best, x, axis, count, FRIT_I32);
  node_set(node, 1, frit_cast(node->graph, positions, FRIT_I64));
  return frit_gather_elements(node->graph, x, positions, axis);
}

const Operator INDEXING_OPERATORS[] = {
    OPERATOR("Compress", import_compress, 0),
    OPERATOR("Gather", import_gather, 0),
    OPERATOR("GatherElements", import_gather_elements, 0),
    OPERATOR("GatherND", import_gather_nd, 0),
    OPERATOR("OneHot", import_one_hot, 0),
    OPERATOR("ReverseSequence", import_reverse_sequence, 0),
    OPERATOR("Scatter", import_scatter_elements, 0),
    OPERATOR("ScatterElements", import_scatter_elements, 0),
    OPERATOR("ScatterND", import_scatter_nd, 0),
    OPERATOR("TensorScatter", import_tensor_scatter, 0),
    OPERATOR("TopK", import_top_k, 0),
    {0},
};
