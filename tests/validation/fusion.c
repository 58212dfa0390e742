/* Graphs that must be few kernels, each with its values, fused and not. */
#include "harness/case.h"

/* Each graph is tested in f32, in f16, and in f32 with precision f16. */
enum { FORMS = 3 };

static Case *open_form(int round) { return case_open((Setup){.narrows = round % FORMS == 2}); }
static FritType type_of(int round) { return round % FORMS == 1 ? FRIT_F16 : FRIT_F32; }

static Twin *weights(Twin *like, Sizes shape) {
  return CONSTANT(like->owner, like->type, shape, .domain = {-0.25, 0.25});
}

static Twin *convolve(Twin *x, int64_t filters, int64_t window) {
  const int64_t pad = window / 2;
  Twin *filter = weights(x, (Sizes)SIZES(filters, x->shape.at[1], window, window));
  return twin_conv(x, filter, weights(x, (Sizes)SIZES(filters)),
                   FRIT_CONV_OPTIONS(.pads = {pad, pad, pad, pad}));
}

static Twin *batch_norm(Twin *x) {
  const Sizes channels = SIZES(x->shape.at[1]);
  Twin *variance = CONSTANT(x->owner, x->type, channels, .domain = {0.5, 2});
  Twin *scale = CONSTANT(x->owner, x->type, channels, .domain = {0.5, 1});
  Twin *mean = weights(x, channels);
  return twin_batch_norm(x, scale, weights(x, channels), mean, variance, 1e-5);
}

static Twin *linear(Twin *x, int64_t columns) {
  Twin *product = twin_matmul(x, weights(x, (Sizes)SIZES(x->shape.at[x->shape.rank - 1], columns)));
  return twin_add(product, weights(x, (Sizes)SIZES(columns)));
}

static Twin *mean_of_rows(Twin *x) { return twin_reduce(FRIT_REDUCE_MEAN, x, FRIT_INTS(-1), true); }

static void convolution_with_residual(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(2, 16, 9, 7), .layout = CHANNELS_LAST);
  case_output_as(twin_relu(twin_add(batch_norm(convolve(x, 16, 3)), x)), CHANNELS_LAST);
}

static void convolution_with_any_graph(Case *test, FritType type) {
  Twin *y = convolve(INPUT(test, type, SIZES(2, 8, 6, 7), .layout = CHANNELS_LAST), 12, 3);
  Twin *gate = twin_unary(FRIT_OP_SIGMOID, twin_mul(y, INPUT(test, type, SIZES(2, 12, 1, 1))));
  Twin *other = twin_sub(twin_unary(FRIT_OP_TANH, y), INPUT(test, type, SIZES(7)));
  Twin *mask = INPUT(test, FRIT_BOOL, SIZES(6, 7));
  case_output(twin_elementwise(FRIT_OP_SELECT, mask, twin_mul(y, gate), other));
  case_output(twin_cast(gate, FRIT_F16));
  case_output(y);
}

static void convolution_of_a_padded_input(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 8, 6, 6), .layout = CHANNELS_LAST);
  case_output(
      convolve(twin_pad(x, FRIT_INTS(0, 0, 1, 0, 0, 0, 1, 2), FRIT_PAD_REFLECT, NULL), 8, 3));
}

static void depthwise_with_activation(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 16, 9, 9), .layout = CHANNELS_LAST);
  Twin *y = twin_conv(x, weights(x, (Sizes)SIZES(16, 1, 3, 3)), NULL,
                      FRIT_CONV_OPTIONS(.pads = {1, 1, 1, 1}, .groups = 16));
  case_output_as(twin_unary(FRIT_OP_HARD_SWISH, batch_norm(y)), CHANNELS_LAST);
}

static void matmul_with_work_before(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(20, 48));
  Twin *gated = twin_mul(twin_unary(FRIT_OP_SILU, x), INPUT(test, type, SIZES(20, 48)));
  case_output(twin_unary(FRIT_OP_GELU, linear(gated, 24)));
}

static void matmul_split_into_heads(Case *test, FritType type) {
  Twin *y = linear(INPUT(test, type, SIZES(2, 13, 32)), 48);
  case_output(twin_transpose(twin_reshape(y, FRIT_INTS(2, 13, 3, 16)), FRIT_INTS(0, 2, 1, 3)));
}

static void diamond_with_two_outputs(Case *test, FritType type) {
  Twin *top = twin_add(INPUT(test, type, SIZES(9, 37)), INPUT(test, type, SIZES(37)));
  Twin *left = twin_unary(FRIT_OP_EXP, top);
  Twin *right = twin_unary(FRIT_OP_TANH, top);
  case_output(twin_mul(left, right));
  case_output(twin_sub(left, right));
}

static void chain_of_views(Case *test, FritType type) {
  Twin *x = twin_reshape(INPUT(test, type, SIZES(4, 6, 10)), FRIT_INTS(8, 5, 6));
  x = twin_slice(twin_transpose(x, FRIT_INTS(2, 0, 1)), 1, -1, 0, -2);
  x = twin_pad(x, FRIT_INTS(0, 1, 2, 1, 0, 0), FRIT_PAD_CONSTANT, NULL);
  x = twin_concat((Twin *[]){x, INPUT(test, type, SIZES(7, 5, 2))}, 2, 2);
  case_output(twin_tile(twin_reshape(x, FRIT_INTS(21, -1)), FRIT_INTS(1, 2)));
}

static void softmax_by_hand(Case *test, FritType type) {
  Twin *x =
      twin_add(twin_times(INPUT(test, type, SIZES(3, 7, 50)), 3), INPUT(test, type, SIZES(50)));
  Twin *greatest = twin_reduce(FRIT_REDUCE_MAX, x, FRIT_INTS(2), false);
  Twin *weight = twin_unary(FRIT_OP_EXP, twin_sub(x, twin_unsqueeze(greatest, FRIT_INTS(2))));
  case_output(twin_div(weight, twin_reduce(FRIT_REDUCE_SUM, weight, FRIT_INTS(2), true)));
}

static void layer_norm_by_hand(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(11, 96));
  Twin *centred = twin_sub(x, mean_of_rows(x));
  Twin *variance = mean_of_rows(twin_elementwise_with(FRIT_OP_POW, centred, 2, 0));
  Twin *normal = twin_div(centred, twin_unary(FRIT_OP_SQRT, twin_plus(variance, 1e-5)));
  Twin *scaled = twin_mul(normal, weights(x, (Sizes)SIZES(96)));
  case_output(twin_add(scaled, weights(x, (Sizes)SIZES(96))));
}

static void rms_norm_by_hand(Case *test, FritType type) {
  Twin *x = twin_cast(INPUT(test, type, SIZES(2, 5, 72)), FRIT_F32);
  Twin *inverse = twin_unary(FRIT_OP_RSQRT, twin_plus(mean_of_rows(twin_mul(x, x)), 1e-6));
  Twin *normal = twin_cast(twin_mul(x, inverse), type);
  case_output(twin_mul(weights(normal, (Sizes)SIZES(72)), normal));
}

static void group_norm_by_hand(Case *test, FritType type) {
  Twin *x = twin_reshape(INPUT(test, type, SIZES(2, 12, 4, 6)), FRIT_INTS(2, 3, -1));
  Twin *normal = twin_reshape(twin_instance_norm(x, NULL, NULL, 1e-5), FRIT_INTS(2, 12, 4, 6));
  case_output(twin_unary(FRIT_OP_SILU, twin_mul(normal, weights(x, (Sizes)SIZES(12, 1, 1)))));
}

static void norm_that_nobody_named(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(13, 41));
  Twin *shifted = twin_sub(x, twin_reduce(FRIT_REDUCE_MIN, x, FRIT_INTS(1), true));
  Twin *spread = twin_reduce(FRIT_REDUCE_L2, twin_unary(FRIT_OP_TANH, shifted), FRIT_INTS(1), true);
  case_output(twin_div(shifted, twin_add(spread, mean_of_rows(shifted))));
  case_output(spread);
}

static void residual_with_norm(Case *test, FritType type) {
  Twin *sum = twin_add(INPUT(test, type, SIZES(2, 9, 128)), INPUT(test, type, SIZES(2, 9, 128)));
  Twin *scale = weights(sum, (Sizes)SIZES(128));
  case_output(twin_layer_norm(sum, scale, weights(sum, (Sizes)SIZES(128)), FRIT_INTS(2), 1e-5));
  case_output(sum);
}

static void embedding_with_norm(Case *test, FritType type) {
  Twin *table = CONSTANT(test, type, SIZES(30, 64));
  Twin *words = twin_gather(table, INPUT(test, FRIT_I32, SIZES(2, 7), .domain = {0, 29}), 0);
  Twin *sum = twin_add(words, twin_slice(table, 0, 0, 7, 1));
  case_output(twin_layer_norm(sum, NULL, NULL, FRIT_INTS(-1), 1e-12));
}

static void bottleneck(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 32, 7, 7), .layout = CHANNELS_LAST);
  Twin *y = twin_relu(batch_norm(convolve(x, 8, 1)));
  y = twin_relu(batch_norm(convolve(y, 8, 3)));
  case_output(twin_relu(twin_add(batch_norm(convolve(y, 32, 1)), x)));
}

static void squeeze_and_excitation(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(2, 24, 5, 5));
  Twin *squeezed = twin_pool(FRIT_POOL_AVERAGE, x, FRIT_POOL_OPTIONS());
  Twin *gate = twin_unary(FRIT_OP_SIGMOID, convolve(twin_relu(convolve(squeezed, 6, 1)), 24, 1));
  case_output(convolve(twin_mul(x, gate), 16, 1));
}

static void branches_with_a_concat(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 8, 6, 6), .layout = CHANNELS_LAST);
  Twin *pooled =
      twin_pool(FRIT_POOL_MAX, x, FRIT_POOL_OPTIONS(.window = {3, 3}, .pads = {1, 1, 1, 1}));
  Twin *narrow = twin_relu(convolve(x, 8, 1));
  Twin *parts[] = {narrow, twin_relu(convolve(x, 5, 3)), pooled};
  case_output(convolve(twin_concat(parts, LENGTH(parts), 1), 8, 1));
}

static void attention_by_hand(Case *test, FritType type) {
  const Sizes shape = SIZES(2, 3, 19, 16);
  Twin *query = twin_times(INPUT(test, type, shape), 0.5);
  Twin *key = twin_times(twin_transpose(INPUT(test, type, shape), FRIT_INTS(0, 1, 3, 2)), 0.5);
  Twin *mask = INPUT(test, type, SIZES(19), VALUES(-INFINITY, -INFINITY, 0, -INFINITY));
  Twin *shares = twin_softmax(twin_add(twin_matmul(query, key), mask), -1);
  case_output(twin_matmul(shares, INPUT(test, type, shape)));
}

static Twin *heads_of(Twin *x, FritInts order) {
  return twin_transpose(twin_reshape(x, FRIT_INTS(2, 11, 2, 16)), order);
}

static Twin *residual_norm(Twin *x, Twin *change) {
  return twin_layer_norm(twin_add(x, change), weights(x, (Sizes)SIZES(32)), NULL, FRIT_INTS(-1),
                         1e-5);
}

/* As PyTorch exports it: query and key are scaled apart, and NaN shares become zeros. */
static void encoder_attention(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(2, 11, 32));
  Twin *query = twin_times(heads_of(linear(x, 32), FRIT_INTS(0, 2, 1, 3)), 0.5);
  Twin *key = twin_times(heads_of(linear(x, 32), FRIT_INTS(0, 2, 3, 1)), 0.5);
  Twin *value = heads_of(linear(x, 32), FRIT_INTS(0, 2, 1, 3));
  Twin *mask = INPUT(test, type, SIZES(2, 1, 11, 1), VALUES(0, -INFINITY));
  Twin *shares = twin_softmax(twin_add(twin_matmul(query, key), mask), -1);
  Twin *zero = case_fill(test, type, (Sizes){0}, 0);
  shares = twin_elementwise(FRIT_OP_SELECT, twin_unary(FRIT_OP_IS_NAN, shares), zero, shares);
  Twin *mixed = twin_transpose(twin_matmul(shares, value), FRIT_INTS(0, 2, 1, 3));
  case_output(residual_norm(x, linear(twin_reshape(mixed, FRIT_INTS(2, 11, 32)), 32)));
}

static void siblings_with_biases(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(2, 21, 48));
  for (int i = 0; i < 3; i++) case_output(linear(x, 32));
}

static void siblings_of_unequal_width(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(19, 24));
  Twin *gate = twin_unary(FRIT_OP_SILU, linear(x, 40));
  case_output(twin_mul(gate, linear(x, 40)));
  case_output(twin_relu(linear(x, 13)));
}

static const struct {
  void (*state)(Case *test, FritType type);
  int kernels;
} GRAPHS[] = {
    {convolution_with_residual, 1},
    {convolution_with_any_graph, 1},
    {convolution_of_a_padded_input, 1},
    {depthwise_with_activation, 1},
    {matmul_with_work_before, 1},
    {matmul_split_into_heads, 1},
    {diamond_with_two_outputs, 1},
    {chain_of_views, 1},
    {softmax_by_hand, 1},
    {layer_norm_by_hand, 1},
    {rms_norm_by_hand, 1},
    {group_norm_by_hand, 1},
    {norm_that_nobody_named, 1},
    {residual_with_norm, 1},
    {embedding_with_norm, 1},
    {bottleneck, 3},
    {squeeze_and_excitation, 5},
    {branches_with_a_concat, 5},
    {attention_by_hand, 1},
    {encoder_attention, 4},
    {siblings_with_biases, 1},
    {siblings_of_unequal_width, 3},
};

static Case *graph_case(int graph, int form) {
  Case *test = open_form(form);
  GRAPHS[graph].state(test, type_of(form));
  return test;
}

TEST_LOOP(fused_in_f32, ON_ALL, LENGTH(GRAPHS)) {
  case_finish(graph_case(_i, 0), (Run){.kernels = GRAPHS[_i].kernels});
}

TEST_LOOP(fused_in_f16, ON_ALL | SAMPLED, LENGTH(GRAPHS)) {
  case_finish(graph_case(_i, 1), (Run){.kernels = GRAPHS[_i].kernels});
}

TEST_LOOP(fused_in_precision_f16, ON_DEVICES | SAMPLED, LENGTH(GRAPHS)) {
  case_finish(graph_case(_i, 2), (Run){0});
}

TEST_LOOP(unfused, ON_DEVICES | SAMPLED, LENGTH(GRAPHS)) {
  case_finish(graph_case(_i, _i / 3), (Run){.no_fusion = true});
}

TEST_LOOP(within_the_least_limits, ON_DEVICES | ONLY_FULL | SAMPLED, LENGTH(GRAPHS)) {
  case_finish(graph_case(_i, _i + 1), (Run){.variant = AS_MINIMUM});
}
