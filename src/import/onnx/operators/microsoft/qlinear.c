/* The operators that onnxruntime's quantiser writes. Each is one of ONNX's own, between the
 * dequantising of its operands and the quantising of its result. */
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

#define QUANTIZED MICROSOFT "QLinear"

/* A quantised operand is three inputs in a row. Of the result's, only the last two are there. */
enum { INTEGERS, SCALE, ZERO_POINT, OPERAND_INPUTS, RESULT_INPUTS = 2 };

static FritValue apply(Node *node, const char *name) {
  const Operator *row = *name_slot(node->arena, &node->importer->operators, name);
  node->variant = row->variant;
  return row->import(node);
}

/* For an operator that differs from ONNX's only in the types that it takes. */
static FritValue import_alias(Node *node) { return apply(node, node->kind + strlen(MICROSOFT)); }

static FritValue apply_to(Node *node, const char *name, Items operands) {
  Node plain = node_with_inputs(node, operands);
  return apply(&plain, name);
}

static void push(Node *node, Items *operands, FritValue value) {
  VECTOR_PUSH(node->arena, operands, node_result(node, value));
}

static FritValue dequantize(Node *node, size_t first, int64_t axis) {
  return frit_dequantize(node->graph, node_input(node, first), node_input(node, first + SCALE),
                         node_optional(node, first + ZERO_POINT), FRIT_F32,
                         FRIT_QUANTIZE_OPTIONS(.axis = axis));
}

/* To the type of the result's zero point, or else to that of the input `like`. */
static FritValue quantize(Node *node, FritValue y, size_t scale, size_t like) {
  const FritValue zero_point = node_optional(node, scale + 1);
  const FritType type = type_of(node, zero_point ? zero_point : node_input(node, like));
  return frit_quantize(node->graph, y, node_input(node, scale), zero_point, type, NULL);
}

/* The variant is the number of operands. */
static FritValue import_quantized(Node *node) {
  if (attribute_flag(node, "channels_last", false)) NODE_UNSUPPORTED(node, "channels_last");
  const size_t end = (size_t)node->variant * OPERAND_INPUTS;
  Items operands = {0};
  for (size_t i = 0; i < end; i += OPERAND_INPUTS) push(node, &operands, dequantize(node, i, 0));
  return quantize(node, apply_to(node, node->kind + strlen(QUANTIZED), operands), end, 0);
}

/* `opset` gives an axis its meaning. With no axis, it is over the last in every opset. */
static FritValue import_softmax(Node *node) {
  const int64_t opset = attribute_int(node, "opset", node->opset);
  node->opset = attribute_find(node, "axis") ? opset : INT64_MAX;
  return import_quantized(node);
}

static FritValue import_concat(Node *node) {
  Items operands = {0};
  for (size_t i = RESULT_INPUTS; i < node->inputs.count; i += OPERAND_INPUTS) {
    push(node, &operands, dequantize(node, i, 0));
  }
  return quantize(node, apply_to(node, "Concat", operands), 0, RESULT_INPUTS);
}

static FritValue import_where(Node *node) {
  enum {
    IF_TRUE = 1,
    IF_FALSE = IF_TRUE + OPERAND_INPUTS,
    RESULT_SCALE = IF_FALSE + OPERAND_INPUTS
  };
  const FritValue if_false = dequantize(node, IF_FALSE, 0);
  const FritValue y =
      frit_select(node->graph, node_input(node, 0), dequantize(node, IF_TRUE, 0), if_false);
  return quantize(node, y, RESULT_SCALE, IF_TRUE);
}

/* The weights come as [directions, inputs, gates], and their parameters have no axis of inputs. */
static FritValue dequantize_gates(Node *node, size_t weights, size_t scale) {
  FritOperatorGraph *graph = node->graph;
  const FritValue levels = swap_axes(node, node_input(node, weights), 1, 2);
  const FritValue zero = align_to_axis(node, node_input(node, scale + 1), 0, rank_of(node, levels));
  const FritValue origin = frit_cast(graph, zero, FRIT_F32);
  const FritValue steps = frit_sub(graph, frit_cast(graph, levels, FRIT_F32), origin);
  return frit_mul(graph, steps,
                  align_to_axis(node, node_input(node, scale), 0, rank_of(node, levels)));
}

/* The activations stay floats. */
static FritValue import_lstm(Node *node) {
  enum { WEIGHTS = 1, RECURRENCE, WEIGHT_SCALE = 8, RECURRENCE_SCALE = 10 };
  Items operands = {0};
  VECTOR_PUSH(node->arena, &operands, node_item(node, 0));
  push(node, &operands, dequantize_gates(node, WEIGHTS, WEIGHT_SCALE));
  push(node, &operands, dequantize_gates(node, RECURRENCE, RECURRENCE_SCALE));
  for (size_t i = operands.count; i < WEIGHT_SCALE; i++) {
    VECTOR_PUSH(node->arena, &operands, node_has(node, i) ? node_item(node, i) : NULL);
  }
  return apply_to(node, "LSTM", operands);
}

/* The bias is in units of the product, so that alpha scales it too. */
static FritValue import_gemm(Node *node) {
  enum { RIGHT = OPERAND_INPUTS, BIAS = 2 * OPERAND_INPUTS, RESULT_SCALE };
  FritOperatorGraph *graph = node->graph;
  Items operands = {0};
  push(node, &operands, dequantize(node, 0, 0));
  push(node, &operands, dequantize(node, RIGHT, attribute_flag(node, "transB", false) ? 0 : 1));
  if (node_has(node, BIAS)) {
    FritValue unit = frit_mul(graph, node_input(node, SCALE), node_input(node, RIGHT + SCALE));
    unit = frit_elementwise_with(graph, FRIT_OP_MUL, unit, attribute_real(node, "alpha", 1), 0);
    push(node, &operands,
         frit_mul(graph, frit_cast(graph, node_input(node, BIAS), FRIT_F32), unit));
  }
  const FritValue y = apply_to(node, "Gemm", operands);
  return node_has(node, RESULT_SCALE) ? quantize(node, y, RESULT_SCALE, 0) : y;
}

const Operator QLINEAR_OPERATORS[] = {
    OPERATOR(MICROSOFT "DequantizeLinear", import_alias, 0),
    OPERATOR(MICROSOFT "DynamicQuantizeLSTM", import_lstm, 0),
    OPERATOR(MICROSOFT "QGemm", import_gemm, 0),
    OPERATOR(QUANTIZED "Add", import_quantized, 2),
    OPERATOR(QUANTIZED "AveragePool", import_quantized, 1),
    OPERATOR(QUANTIZED "Concat", import_concat, 0),
    OPERATOR(QUANTIZED "GlobalAveragePool", import_quantized, 1),
    OPERATOR(QUANTIZED "LeakyRelu", import_quantized, 1),
    OPERATOR(QUANTIZED "Mul", import_quantized, 2),
    OPERATOR(QUANTIZED "Sigmoid", import_quantized, 1),
    OPERATOR(QUANTIZED "Softmax", import_softmax, 1),
    OPERATOR(QUANTIZED "Where", import_where, 0),
    OPERATOR(MICROSOFT "QuantizeLinear", import_alias, 0),
    {0},
};
