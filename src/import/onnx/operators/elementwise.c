/* Arithmetic, comparisons, logic and activations. */
#include <float.h>
#include <math.h>

#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { NUMPY_BROADCAST_OPSET = 7, BOOL_MASK_OPSET = 10, CLIP_INPUTS_OPSET = 11 };

static FritValue import_unary(Node *node) {
  return frit_unary(node->graph, node->variant, node_input(node, 0));
}

static FritValue import_erf(Node *node) {
  refuse_unless_floats(node, node_input(node, 0));
  return import_unary(node);
}

/* Early opsets could align the second operand with any axis of the first. */
static FritValue second_operand(Node *node) {
  const FritValue b = node_input(node, 1);
  if (!attribute_flag(node, "broadcast", false) || !attribute_find(node, "axis")) return b;
  const int rank = rank_of(node, node_input(node, 0));
  return align_to_axis(node, b, resolve_axis(node, attribute_int(node, "axis", 0), rank), rank);
}

static FritValue import_binary(Node *node) {
  return frit_binary(node->graph, node->variant, node_input(node, 0), second_operand(node));
}

static FritValue import_variadic(Node *node) {
  FritValue result = node_input(node, 0);
  for (size_t i = 1; i < node->inputs.count; i++) {
    result = frit_binary(node->graph, node->variant, result, node_input(node, i));
  }
  return result;
}

static FritValue import_mean(Node *node) {
  FritValue sum = as_wide(node, node_input(node, 0));
  for (size_t i = 1; i < node->inputs.count; i++) {
    sum = frit_add(node->graph, sum, as_wide(node, node_input(node, i)));
  }
  const FritValue mean =
      frit_elementwise_with(node->graph, FRIT_OP_DIV, sum, (double)node->inputs.count, 0);
  return as_type(node, mean, type_of(node, node_input(node, 0)));
}

/* Whether it is a known number that stays odd, even or a fraction as an f32 or an i32. */
static bool is_plain_exponent(Node *node, FritValue exponent) {
  const bool is_lone = span_of(node, exponent, 0, rank_of(node, exponent)) == 1;
  if (!is_lone || !frit_value_is_known(node->graph, exponent)) return false;
  const double number = node_real(node, 1);
  if (!(fabs(number) <= 1 << FLT_MANT_DIG)) return false;
  const float rounded = (float)number;
  return rounded == number || rounded != truncf(rounded);
}

static FritValue power_in(Node *node, FritType type, FritValue base, FritValue exponent) {
  base = as_type(node, base, type);
  return frit_binary(node->graph, FRIT_OP_POW, base, as_type(node, exponent, type));
}

/* A large integer rounds to an even float, so the sign comes from the integer itself. */
static FritValue power_of_integer(Node *node, FritValue base, FritValue exponent) {
  FritOperatorGraph *graph = node->graph;
  const FritValue size =
      power_in(node, type_of(node, base), frit_unary(graph, FRIT_OP_ABS, base), exponent);
  const FritValue is_odd =
      as_type(node, frit_elementwise_with(graph, FRIT_OP_AND, exponent, 1, 0), FRIT_BOOL);
  /* The reciprocal tells -0 from 0. */
  const FritValue side = frit_add(graph, base, frit_unary(graph, FRIT_OP_RECIPROCAL, base));
  const FritValue is_negative = frit_elementwise_with(graph, FRIT_OP_LESS, side, 0, 0);
  const FritValue flips = frit_binary(graph, FRIT_OP_AND, is_odd, is_negative);
  return frit_select(graph, flips, frit_unary(graph, FRIT_OP_NEG, size), size);
}

/* The exponent may have another type. The work is then in one that holds both. */
static FritValue mixed_power(Node *node, FritValue base, FritValue exponent) {
  const FritType type = type_of(node, base);
  const FritType other = type_of(node, exponent);
  if (type == other) return power_in(node, type, base, exponent);
  const bool is_plain = is_plain_exponent(node, exponent);
  if (!frit_type_is_float(type)) {
    if (frit_type_is_float(other)) return power_in(node, FRIT_F64, base, exponent);
    const bool is_longer = frit_type_size(other) > frit_type_size(type);
    return power_in(node, is_longer && !is_plain ? FRIT_I64 : type, base, exponent);
  }
  const FritValue wide = as_wide(node, base);
  if (!is_plain && !frit_type_is_float(other)) return power_of_integer(node, wide, exponent);
  const bool needs_f64 = !is_plain && other == FRIT_F64;
  return power_in(node, needs_f64 ? FRIT_F64 : type_of(node, wide), wide, exponent);
}

static FritValue import_pow(Node *node) {
  const FritValue base = node_input(node, 0);
  return as_type(node, mixed_power(node, base, second_operand(node)), type_of(node, base));
}

static FritValue import_mod(Node *node) {
  node->variant = attribute_flag(node, "fmod", false) ? FRIT_OP_FMOD : FRIT_OP_MODULO;
  return import_binary(node);
}

static FritValue import_bit_shift(Node *node) {
  static const Choice DIRECTIONS[] = {
      {"LEFT", FRIT_OP_SHIFT_LEFT}, {"RIGHT", FRIT_OP_SHIFT_RIGHT}, {0}};
  node->variant = attribute_choice(node, "direction", DIRECTIONS);
  return import_binary(node);
}

static FritValue import_gelu(Node *node) {
  static const Choice FORMS[] = {{"none", FRIT_OP_GELU}, {"tanh", FRIT_OP_GELU_TANH}, {0}};
  return frit_unary(node->graph, attribute_choice(node, "approximate", FORMS), node_input(node, 0));
}

/* An attribute that is an operation's second or third operand. */
typedef struct Parameter {
  const char *name;
  float fallback;
} Parameter;

static const Parameter PARAMETERS[][2] = {
    [FRIT_OP_CELU] = {{"alpha", 1}},
    [FRIT_OP_ELU] = {{"alpha", 1}},
    [FRIT_OP_HARD_SIGMOID] = {{"alpha", 0.2F}, {"beta", 0.5F}},
    [FRIT_OP_LEAKY_RELU] = {{"alpha", 0.01F}},
    [FRIT_OP_SELU] = {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}},
    [FRIT_OP_SHRINK] = {{"lambd", 0.5F}, {"bias", 0}},
    [FRIT_OP_THRESHOLDED_RELU] = {{"alpha", 1}},
};

static double read_parameter(Node *node, int index) {
  const Parameter *parameter = &PARAMETERS[node->variant][index];
  return parameter->name ? attribute_real(node, parameter->name, parameter->fallback) : 0;
}

static FritValue import_activation(Node *node) {
  return frit_elementwise_with(node->graph, node->variant, node_input(node, 0),
                               read_parameter(node, 0), read_parameter(node, 1));
}

static FritValue import_shrink(Node *node) {
  refuse_unless_floats(node, node_input(node, 0));
  return import_activation(node);
}

static FritValue import_swish(Node *node) {
  const FritValue x = node_input(node, 0);
  const double alpha = attribute_real(node, "alpha", 1);
  if (alpha == 1) return frit_silu(node->graph, x);
  const FritValue scaled = frit_elementwise_with(node->graph, FRIT_OP_MUL, x, alpha, 0);
  return frit_mul(node->graph, x, frit_sigmoid(node->graph, scaled));
}

static FritValue import_prelu(Node *node) {
  const FritValue x = node_input(node, 0);
  FritValue slope = node_input(node, 1);
  if (node->opset < NUMPY_BROADCAST_OPSET) slope = align_to_axis(node, slope, 1, rank_of(node, x));
  return frit_binary(node->graph, FRIT_OP_LEAKY_RELU, x, slope);
}

/* The greatest finite number of a float type, or of an attribute while bounds were those. */
static double usual_clip_bound(const Node *node, FritType type) {
  static const double GREATEST[] = {[FRIT_F16] = 0x1.ffcp15,
                                    [FRIT_BF16] = 0x1.fep127,
                                    [FRIT_F32] = FLT_MAX,
                                    [FRIT_F64] = DBL_MAX};
  return node->opset < CLIP_INPUTS_OPSET ? FLT_MAX : GREATEST[type];
}

/* A bound that is left out still makes an infinity finite. */
static FritValue clip_bound(Node *node, const char *attribute, size_t index, double sign) {
  if (node_has(node, index)) return node_input(node, index);
  const FritType type = type_of(node, node_input(node, 0));
  if (!frit_type_is_float(type) && !attribute_find(node, attribute)) return FRIT_NONE;
  const double usual = frit_type_is_float(type) ? sign * usual_clip_bound(node, type) : 0;
  return frit_scalar(node->graph, type, attribute_real(node, attribute, usual));
}

static FritValue import_clip(Node *node) {
  const FritValue x = node_input(node, 0);
  const FritValue low = clip_bound(node, "min", 1, -1);
  const FritValue high = clip_bound(node, "max", 2, 1);
  if (low && high) return frit_elementwise(node->graph, FRIT_OP_CLAMP, x, low, high);
  if (low) return frit_binary(node->graph, FRIT_OP_MAX, x, low);
  return high ? frit_binary(node->graph, FRIT_OP_MIN, x, high) : x;
}

static FritValue import_is_inf(Node *node) {
  const FritValue x = node_input(node, 0);
  const bool negative = attribute_flag(node, "detect_negative", true);
  const bool positive = attribute_flag(node, "detect_positive", true);
  if (negative && positive) return frit_unary(node->graph, FRIT_OP_IS_INF, x);
  if (!negative && !positive) return frit_fill(node->graph, FRIT_BOOL, extents_of(node, x), 0);
  return frit_elementwise_with(node->graph, FRIT_OP_EQUAL, x, positive ? INFINITY : -INFINITY, 0);
}

static FritValue import_where(Node *node) {
  return frit_select(node->graph, node_input(node, 0), node_input(node, 1), node_input(node, 2));
}

static FritValue import_identity(Node *node) { return node_return_item(node, node_item(node, 0)); }

/* In the first opset it trains unless told otherwise, and in the latest only if told to. */
static bool drops_elements(Node *node) {
  static const double USUAL_RATIO = 0.5;
  enum { RATIO = 1, TRAINING = 2 };
  const double ratio = attribute_real(node, "ratio", USUAL_RATIO);
  const bool has_ratio = node_optional(node, RATIO);
  const bool is_training =
      node_has(node, TRAINING) ? node_int(node, TRAINING) != 0 : !attribute_is_test(node);
  return is_training && (has_ratio ? node_real(node, RATIO) : ratio) != 0;
}

static FritValue import_dropout(Node *node) {
  const FritValue x = node_input(node, 0);
  attribute_find(node, "seed");
  if (drops_elements(node)) NODE_UNSUPPORTED(node, "random numbers, since it is training");
  const FritType mask_type = node->opset < BOOL_MASK_OPSET ? type_of(node, x) : FRIT_BOOL;
  node_set(node, 1, frit_fill(node->graph, mask_type, extents_of(node, x), 1));
  return x;
}

const Operator ELEMENTWISE_OPERATORS[] = {
    OPERATOR("Abs", import_unary, FRIT_OP_ABS),
    OPERATOR("Acos", import_unary, FRIT_OP_ACOS),
    OPERATOR("Acosh", import_unary, FRIT_OP_ACOSH),
    OPERATOR("Add", import_binary, FRIT_OP_ADD),
    OPERATOR("And", import_binary, FRIT_OP_AND),
    OPERATOR("Asin", import_unary, FRIT_OP_ASIN),
    OPERATOR("Asinh", import_unary, FRIT_OP_ASINH),
    OPERATOR("Atan", import_unary, FRIT_OP_ATAN),
    OPERATOR("Atanh", import_unary, FRIT_OP_ATANH),
    OPERATOR("BitShift", import_bit_shift, 0),
    OPERATOR("BitwiseAnd", import_binary, FRIT_OP_AND),
    OPERATOR("BitwiseNot", import_unary, FRIT_OP_COMPLEMENT),
    OPERATOR("BitwiseOr", import_binary, FRIT_OP_OR),
    OPERATOR("BitwiseXor", import_binary, FRIT_OP_XOR),
    OPERATOR("Ceil", import_unary, FRIT_OP_CEIL),
    OPERATOR("Celu", import_activation, FRIT_OP_CELU),
    OPERATOR("Clip", import_clip, 0),
    OPERATOR("Cos", import_unary, FRIT_OP_COS),
    OPERATOR("Cosh", import_unary, FRIT_OP_COSH),
    OPERATOR("Div", import_binary, FRIT_OP_DIV),
    OPERATOR("Dropout", import_dropout, 0),
    OPERATOR("Elu", import_activation, FRIT_OP_ELU),
    OPERATOR("Equal", import_binary, FRIT_OP_EQUAL),
    OPERATOR("Erf", import_erf, FRIT_OP_ERF),
    OPERATOR("Exp", import_unary, FRIT_OP_EXP),
    OPERATOR("Expm1", import_unary, FRIT_OP_EXPM1),
    OPERATOR("Floor", import_unary, FRIT_OP_FLOOR),
    OPERATOR("Gelu", import_gelu, 0),
    OPERATOR("Greater", import_binary, FRIT_OP_GREATER),
    OPERATOR("GreaterOrEqual", import_binary, FRIT_OP_GREATER_EQUAL),
    OPERATOR("HardSigmoid", import_activation, FRIT_OP_HARD_SIGMOID),
    OPERATOR("HardSwish", import_unary, FRIT_OP_HARD_SWISH),
    OPERATOR("Identity", import_identity, 0),
    OPERATOR("IsInf", import_is_inf, 0),
    OPERATOR("IsNaN", import_unary, FRIT_OP_IS_NAN),
    OPERATOR("LeakyRelu", import_activation, FRIT_OP_LEAKY_RELU),
    OPERATOR("Less", import_binary, FRIT_OP_LESS),
    OPERATOR("LessOrEqual", import_binary, FRIT_OP_LESS_EQUAL),
    OPERATOR("Log", import_unary, FRIT_OP_LOG),
    OPERATOR("Log1p", import_unary, FRIT_OP_LOG1P),
    OPERATOR("Max", import_variadic, FRIT_OP_MAX),
    OPERATOR("Mean", import_mean, 0),
    OPERATOR("Min", import_variadic, FRIT_OP_MIN),
    OPERATOR("Mish", import_unary, FRIT_OP_MISH),
    OPERATOR("Mod", import_mod, 0),
    OPERATOR("Mul", import_binary, FRIT_OP_MUL),
    OPERATOR("Neg", import_unary, FRIT_OP_NEG),
    OPERATOR("Not", import_unary, FRIT_OP_NOT),
    OPERATOR("Or", import_binary, FRIT_OP_OR),
    OPERATOR("PRelu", import_prelu, 0),
    OPERATOR("Pow", import_pow, 0),
    OPERATOR("Reciprocal", import_unary, FRIT_OP_RECIPROCAL),
    OPERATOR("Relu", import_unary, FRIT_OP_RELU),
    OPERATOR("Round", import_unary, FRIT_OP_ROUND),
    OPERATOR("Selu", import_activation, FRIT_OP_SELU),
    OPERATOR("Shrink", import_shrink, FRIT_OP_SHRINK),
    OPERATOR("Sigmoid", import_unary, FRIT_OP_SIGMOID),
    OPERATOR("Sign", import_unary, FRIT_OP_SIGN),
    OPERATOR("Sin", import_unary, FRIT_OP_SIN),
    OPERATOR("Sinh", import_unary, FRIT_OP_SINH),
    OPERATOR("Softplus", import_unary, FRIT_OP_SOFTPLUS),
    OPERATOR("Softsign", import_unary, FRIT_OP_SOFTSIGN),
    OPERATOR("Sqrt", import_unary, FRIT_OP_SQRT),
    OPERATOR("Sub", import_binary, FRIT_OP_SUB),
    OPERATOR("Sum", import_variadic, FRIT_OP_ADD),
    OPERATOR("Swish", import_swish, 0),
    OPERATOR("Tan", import_unary, FRIT_OP_TAN),
    OPERATOR("Tanh", import_unary, FRIT_OP_TANH),
    OPERATOR("ThresholdedRelu", import_activation, FRIT_OP_THRESHOLDED_RELU),
    OPERATOR("Where", import_where, 0),
    OPERATOR("Xor", import_binary, FRIT_OP_XOR),
    {0},
};
