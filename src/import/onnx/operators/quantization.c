/* Quantised models: conversions, and products of integers. */
#include "import/onnx/operators/cast.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"
#include "import/onnx/operators/window.h"

/* A quantised operand is three inputs in a row. */
enum { INTEGERS, SCALE, ZERO_POINT, QUANTIZED_INPUTS };

static FritQuantizeOptions read_layout(Node *node) {
  return (FritQuantizeOptions){.size = sizeof(FritQuantizeOptions),
                               .axis = attribute_int(node, "axis", 1),
                               .block = attribute_int(node, "block_size", 0)};
}

static FritValue read_zero_point(Node *node) {
  return node_has(node, ZERO_POINT) ? node_numbers(node, ZERO_POINT) : FRIT_NONE;
}

/* Later opsets allow a scale of integers. */
static FritValue read_scale(Node *node) {
  const FritValue scale = node_numbers(node, SCALE);
  return frit_type_is_float(type_of(node, scale)) ? scale : as_type(node, scale, FRIT_F32);
}

static FritValue import_quantize(Node *node) {
  const int64_t number = attribute_int(node, "output_dtype", 0);
  const DataType *type = node_has(node, ZERO_POINT) ? node_input_type(node, ZERO_POINT)
                         : number                   ? data_type_find(node->arena, number)
                                                    : data_type_of(FRIT_U8);
  FritQuantizeOptions options = read_layout(node);
  options.bits = type->bits;
  const FritValue scale = read_scale(node);
  const FritType precision = attribute_type(node, "precision", type_of(node, scale));
  const FritValue zero_point = read_zero_point(node);
  const FritValue step = as_type(node, scale, precision);
  const FritValue levels =
      frit_quantize(node->graph, as_type(node, node_input(node, 0), precision), step, zero_point,
                    type->is_small_float ? FRIT_F32 : type->type, &options);
  return node_set_numbers(node, levels, type);
}

static FritValue import_dequantize(Node *node) {
  const FritQuantizeOptions options = read_layout(node);
  const FritValue scale = read_scale(node);
  const FritValue zero_point = read_zero_point(node);
  return frit_dequantize(node->graph, node_numbers(node, INTEGERS), scale, zero_point,
                         attribute_type(node, "output_dtype", type_of(node, scale)), &options);
}

/* The greatest or the least element, with zero counted among them. */
static FritValue range_bound(Node *node, FritValue x, FritReduction reduction, FritOp op) {
  const FritInts axes = axis_range(node, 0, rank_of(node, x));
  const FritValue bound = frit_reduce(node->graph, reduction, x, axes, false);
  return frit_elementwise_with(node->graph, op, bound, 0, 0);
}

static FritValue import_dynamic_quantize(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, 0);
  const FritValue low = range_bound(node, x, FRIT_REDUCE_MIN, FRIT_OP_MIN);
  const FritValue range = frit_sub(graph, range_bound(node, x, FRIT_REDUCE_MAX, FRIT_OP_MAX), low);
  const FritValue step = frit_elementwise_with(graph, FRIT_OP_DIV, range, UINT8_MAX, 0);
  const FritValue one = frit_scalar(graph, type_of(node, x), 1);
  const FritValue scale =
      frit_select(graph, frit_elementwise_with(graph, FRIT_OP_EQUAL, range, 0, 0), one, step);
  const FritValue zero_point =
      frit_quantize(graph, frit_unary(graph, FRIT_OP_NEG, low), scale, FRIT_NONE, FRIT_U8, NULL);
  node_set(node, SCALE, scale);
  node_set(node, ZERO_POINT, zero_point);
  return frit_quantize(graph, x, scale, zero_point, FRIT_U8, NULL);
}

typedef enum Product { CONVOLUTION, MATRIX_PRODUCT } Product;

/* Shapes a vector of scales or zero points so that it runs along `axis` of x. */
static FritValue along(Node *node, FritValue parameter, FritValue x, int64_t axis) {
  if (rank_of(node, parameter) != 1) return parameter;
  if (extent_of(node, parameter, 0) == 1) return frit_reshape(node->graph, parameter, FRIT_NO_INTS);
  const int rank = rank_of(node, x);
  return align_to_axis(node, parameter, resolve_axis(node, axis, rank), rank);
}

static FritValue centred(Node *node, size_t index, size_t zero_index, int64_t axis) {
  const FritValue x = frit_cast(node->graph, node_input(node, index), FRIT_I32);
  if (!node_has(node, zero_index)) return x;
  const FritValue zero_point = frit_cast(node->graph, node_input(node, zero_index), FRIT_I32);
  return frit_sub(node->graph, x, along(node, zero_point, x, axis));
}

/* The sums, as i32, of the products of two inputs less their zero points. */
static FritValue integer_product(Node *node, size_t right, size_t left_zero, size_t right_zero,
                                 FritValue bias) {
  const FritValue a = centred(node, 0, left_zero, -2);
  if (node->variant == MATRIX_PRODUCT) {
    return frit_matmul(node->graph, a, centred(node, right, right_zero, -1));
  }
  const FritValue weights = centred(node, right, right_zero, 0);
  const FritConvOptions options = read_conv_options(node, weights);
  return frit_conv(node->graph, a, weights, bias, &options);
}

static FritValue import_integer_product(Node *node) {
  enum { RIGHT = 1, LEFT_ZERO, RIGHT_ZERO };
  return integer_product(node, RIGHT, LEFT_ZERO, RIGHT_ZERO, FRIT_NONE);
}

static FritValue import_linear_product(Node *node) {
  enum { RIGHT = QUANTIZED_INPUTS, RESULT_SCALE = 2 * QUANTIZED_INPUTS, RESULT_ZERO, BIAS };
  FritOperatorGraph *graph = node->graph;
  const bool is_convolution = node->variant == CONVOLUTION;
  const FritValue sums = integer_product(node, RIGHT, ZERO_POINT, RIGHT + ZERO_POINT,
                                         is_convolution ? node_optional(node, BIAS) : FRIT_NONE);
  const FritValue left_scale = along(node, as_wide(node, node_input(node, SCALE)), sums, -2);
  const FritValue right_scale =
      along(node, as_wide(node, node_input(node, RIGHT + SCALE)), sums, is_convolution ? 1 : -1);
  const FritValue result_scale =
      along(node, as_wide(node, node_input(node, RESULT_SCALE)), sums, -2);
  const FritValue scale = frit_div(graph, frit_mul(graph, left_scale, right_scale), result_scale);
  const FritValue zero_point = node_input(node, RESULT_ZERO);
  if (!is_convolution && type_of(node, zero_point) == FRIT_I8) {
    node_dispute(node, RESULT_SCALE, "the overflow of an int8 result");
  }
  const FritValue one = frit_scalar(graph, FRIT_F32, 1);
  return frit_quantize(graph, frit_mul(graph, frit_cast(graph, sums, FRIT_F32), scale), one,
                       zero_point, type_of(node, zero_point), NULL);
}

const Operator QUANTIZATION_OPERATORS[] = {
    OPERATOR("ConvInteger", import_integer_product, CONVOLUTION),
    OPERATOR("DequantizeLinear", import_dequantize, 0),
    OPERATOR("DynamicQuantizeLinear", import_dynamic_quantize, 0),
    OPERATOR("MatMulInteger", import_integer_product, MATRIX_PRODUCT),
    OPERATOR("QLinearConv", import_linear_product, CONVOLUTION),
    OPERATOR("QLinearMatMul", import_linear_product, MATRIX_PRODUCT),
    OPERATOR("QuantizeLinear", import_quantize, 0),
    {0},
};
