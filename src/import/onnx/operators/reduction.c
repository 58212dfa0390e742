/* Reductions, running totals, the kinds of softmax, and losses. */
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { ONE_AXIS_SOFTMAX_OPSET = 13 };

static FritValue import_reduce(Node *node) {
  const FritValue x = node_input(node, 0);
  FritInts axes = node_list(node, "axes", 1);
  const bool none_means_all = !attribute_flag(node, "noop_with_empty_axes", false);
  if (axes.count == 0 && none_means_all) axes = axis_range(node, 0, rank_of(node, x));
  return frit_reduce(node->graph, node->variant, x, axes, attribute_flag(node, "keepdims", true));
}

static FritValue import_inexact_reduce(Node *node) {
  refuse_unless_floats(node, node_input(node, 0));
  return import_reduce(node);
}

static FritValue import_arg_reduce(Node *node) {
  return frit_arg_reduce(
      node->graph, node->variant, node_input(node, 0), attribute_int(node, "axis", 0), FRIT_I64,
      FRIT_ARG_OPTIONS(.keep_axis = attribute_flag(node, "keepdims", true),
                       .last = attribute_flag(node, "select_last_index", false)));
}

typedef enum SoftmaxKind { SOFTMAX, LOG_SOFTMAX, HARDMAX } SoftmaxKind;

static FritValue softmax_along(Node *node, FritValue x, int axis) {
  FritOperatorGraph *graph = node->graph;
  if (node->variant == SOFTMAX) return frit_softmax(graph, x, axis);
  if (node->variant == LOG_SOFTMAX) return frit_log_softmax(graph, x, axis);
  const FritValue best = frit_arg_reduce(graph, FRIT_REDUCE_MAX, x, axis, FRIT_I32,
                                         FRIT_ARG_OPTIONS(.keep_axis = true));
  const FritValue positions = positions_along(node, x, axis, FRIT_I32);
  return frit_cast(graph, frit_binary(graph, FRIT_OP_EQUAL, positions, best), type_of(node, x));
}

/* In early opsets it is over every axis from the given one. */
static FritValue import_softmax(Node *node) {
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  const bool is_early = node->opset < ONE_AXIS_SOFTMAX_OPSET;
  const int axis = resolve_axis(node, attribute_int(node, "axis", is_early ? 1 : -1), rank);
  if (!is_early || axis == rank - 1) return softmax_along(node, x, axis);
  const FritValue rows = frit_reshape(
      node->graph, x, FRIT_INTS(span_of(node, x, 0, axis), span_of(node, x, axis, rank)));
  return frit_reshape(node->graph, softmax_along(node, rows, 1), extents_of(node, x));
}

static FritValue import_cumulative(Node *node) {
  return frit_scan(node->graph, node->variant, node_input(node, 0), node_int(node, 1),
                   FRIT_SCAN_OPTIONS(.exclusive = attribute_flag(node, "exclusive", false),
                                     .reverse = attribute_flag(node, "reverse", false)));
}

static FritValue loss_of(Node *node, FritValue log_probabilities) {
  static const Choice REDUCTIONS[] = {
      {"mean", FRIT_LOSS_MEAN}, {"sum", FRIT_LOSS_SUM}, {"none", FRIT_LOSS_EACH}, {0}};
  return frit_likelihood_loss(
      node->graph, log_probabilities, node_input(node, 1), node_optional(node, 2),
      FRIT_LOSS_OPTIONS(.reduction = attribute_choice(node, "reduction", REDUCTIONS),
                        .ignores = attribute_find(node, "ignore_index") != NULL,
                        .ignored_target = attribute_int(node, "ignore_index", 0)));
}

static FritValue import_likelihood_loss(Node *node) { return loss_of(node, node_input(node, 0)); }

static FritValue import_cross_entropy(Node *node) {
  const FritValue log_probabilities = frit_log_softmax(node->graph, node_input(node, 0), 1);
  node_set(node, 1, log_probabilities);
  return loss_of(node, log_probabilities);
}

const Operator REDUCTION_OPERATORS[] = {
    OPERATOR("ArgMax", import_arg_reduce, FRIT_REDUCE_MAX),
    OPERATOR("ArgMin", import_arg_reduce, FRIT_REDUCE_MIN),
    OPERATOR("CumProd", import_cumulative, FRIT_REDUCE_PRODUCT),
    OPERATOR("CumSum", import_cumulative, FRIT_REDUCE_SUM),
    OPERATOR("Hardmax", import_softmax, HARDMAX),
    OPERATOR("LogSoftmax", import_softmax, LOG_SOFTMAX),
    OPERATOR("NegativeLogLikelihoodLoss", import_likelihood_loss, 0),
    OPERATOR("ReduceL1", import_reduce, FRIT_REDUCE_L1),
    OPERATOR("ReduceL2", import_inexact_reduce, FRIT_REDUCE_L2),
    OPERATOR("ReduceLogSum", import_inexact_reduce, FRIT_REDUCE_LOG_SUM),
    OPERATOR("ReduceLogSumExp", import_inexact_reduce, FRIT_REDUCE_LOG_SUM_EXP),
    OPERATOR("ReduceMax", import_reduce, FRIT_REDUCE_MAX),
    OPERATOR("ReduceMean", import_reduce, FRIT_REDUCE_MEAN),
    OPERATOR("ReduceMin", import_reduce, FRIT_REDUCE_MIN),
    OPERATOR("ReduceProd", import_reduce, FRIT_REDUCE_PRODUCT),
    OPERATOR("ReduceSum", import_reduce, FRIT_REDUCE_SUM),
    OPERATOR("ReduceSumSquare", import_reduce, FRIT_REDUCE_SUM_SQUARE),
    OPERATOR("Softmax", import_softmax, SOFTMAX),
    OPERATOR("SoftmaxCrossEntropyLoss", import_cross_entropy, 0),
    {0},
};
