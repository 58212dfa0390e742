/* Kinds of fault that fusing libraries are known for, each as a small graph with known results. */
#include <stdlib.h>
#include <string.h>

#include "harness/case.h"
#include "harness/device.h"
#include "harness/german.h"

TEST(an_intermediate_is_also_an_output, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = twin_plus(F32(test, SIZES(2), VALUES(-1, 2)), 1);
  EXPECT(a, 0, 3);
  EXPECT(twin_times(a, 2), 0, 6);
  case_finish_both_ways(test, (Run){.kernels = 1});
}

TEST(the_first_operand_broadcasts, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = F32(test, SIZES(1, 10, 1));
  Twin *b = F32(test, SIZES(3));
  case_output(twin_mul(a, b));
  case_output(twin_mul(b, a));
  case_finish(test, (Run){0});
}

TEST(an_epilogue_enlarges_its_producer, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = F32(test, SIZES(3, 3));
  Twin *product = twin_matmul(a, F32(test, SIZES(3, 1)));
  case_output(twin_add(product, F32(test, SIZES(1, 4))));
  case_finish(test, (Run){0});
}

TEST(an_epilogue_reads_its_producer_in_two_places, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = F32(test, SIZES(2, 2), VALUES(1, 2, 3, 4));
  Twin *product = twin_matmul(a, a);
  EXPECT(twin_add(product, twin_transpose(product, FRIT_INTS(1, 0))), 14, 25, 25, 44);
  case_finish(test, (Run){0});
}

TEST(a_look_alike_is_no_norm, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(2, 2), VALUES(1, 3, 5, 11));
  Twin *centred = twin_sub(x, twin_reduce(FRIT_REDUCE_MEAN, x, FRIT_INTS(-1), false));
  Twin *variance = twin_reduce(FRIT_REDUCE_MEAN, twin_mul(centred, centred), FRIT_INTS(-1), false);
  EXPECT(twin_div(centred, twin_unary(FRIT_OP_SQRT, variance)), -0.27735, -1.66667, 0.83205, 1);
  case_finish(test, (Run){0});
}

/* A compiler that regroups sums makes x of the first, and one that folds x - x makes 0. */
TEST(sums_are_not_regrouped, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(4), VALUES(INFINITY, -INFINITY, NAN, 3));
  Twin *y = F32(test, SIZES(4), VALUES(INFINITY, -INFINITY, NAN, 3));
  EXPECT(twin_add(x, twin_sub(x, x)), NAN, NAN, NAN, 3);
  EXPECT(twin_sub(y, y), NAN, NAN, NAN, 0);
  case_finish(test, (Run){0});
}

/* Only a mask hides keys. Without one, scores of -infinity are a softmax's 0 / 0. */
TEST(an_infinite_query_is_not_a_masked_one, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *query = F32(test, SIZES(1, 1, 2, 1), VALUES(-INFINITY, 1));
  Twin *key = F32(test, SIZES(1, 1, 2, 1), VALUES(2, 2));
  EXPECT(twin_attention(query, key, key, NULL, FRIT_ATTENTION_OPTIONS()), NAN, 2);
  case_finish(test, (Run){0});
}

TEST(a_masked_query_gives_zeros_where_the_values_are_finite, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(1, 1, 1, 2));
  Twin *mask = INPUT(test, FRIT_BOOL, SIZES(1, 1), VALUES(0));
  Twin *value = F32(test, SIZES(1, 1, 1, 2), VALUES(NAN, 3));
  Twin *result = twin_attention(x, x, value, mask, FRIT_ATTENTION_OPTIONS());
  ck_assert(is_unknown(result->elements[0]));
  EXPECT(twin_slice(result, 3, 1, 2, 1), 0);
  case_finish(test, (Run){0});
}

TEST(epsilon_is_kept, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(4), VALUES(1e-3, 1e-3, 1e-3, 1e-3));
  EXPECT(twin_times(twin_rms_norm(x, NULL, FRIT_INTS(0), 1e-5), 2), 0.603023, 0.603023, 0.603023,
         0.603023);
  case_finish(test, (Run){0});
}

TEST(zero_padding_counts_in_a_maximum, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(1, 1, 2, 2), VALUES(-1, -2, -3, -4));
  Twin *padded = twin_pad(x, FRIT_INTS(0, 0, 1, 1, 0, 0, 1, 1), FRIT_PAD_CONSTANT, NULL);
  EXPECT(twin_pool(FRIT_POOL_MAX, padded, FRIT_POOL_OPTIONS(.window = {2, 2}, .strides = {2, 2})),
         0, 0, 0, 0);
  case_finish(test, (Run){0});
}

TEST(padding_follows_a_fused_producer, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *ones = twin_unary(FRIT_OP_EXP, F32(test, SIZES(2), VALUES(0, 0)));
  EXPECT(twin_pad(ones, FRIT_INTS(1, 1), FRIT_PAD_CONSTANT, NULL), 0, 1, 1, 0);
  Twin *image = twin_unary(FRIT_OP_EXP, F32(test, SIZES(1, 2, 2), VALUES(0, 0, 0, 0)));
  Twin *weights = case_fill(test, FRIT_F32, (Sizes)SIZES(2, 2, 3), 1);
  EXPECT(twin_conv(image, weights, NULL, FRIT_CONV_OPTIONS(.pads = {1, 1})), 4, 4, 4, 4);
  case_finish(test, (Run){0});
}

TEST(padding_outlives_the_folding_of_literals, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *twos = case_fill(test, FRIT_F32, (Sizes)SIZES(2), 2);
  EXPECT(twin_pad(twos, FRIT_INTS(1, 1), FRIT_PAD_CONSTANT, NULL), 0, 2, 2, 0);
  case_finish(test, (Run){0});
}

TEST(a_factor_that_leaves_a_product_spares_the_padding, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = twin_times(F32(test, SIZES(2, 1), VALUES(1, 2)), 3);
  Twin *one = case_fill(test, FRIT_F32, (Sizes){0}, 1);
  Twin *padded = twin_pad(x, FRIT_INTS(0, 0, 0, 1), FRIT_PAD_CONSTANT, one);
  EXPECT(twin_matmul(padded, F32(test, SIZES(2, 2), VALUES(1, 2, 10, 20))), 13, 26, 16, 32);
  case_finish(test, (Run){0});
}

TEST(batch_norm_leaves_shared_weights_alone, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(1, 1, 1), VALUES(1));
  Twin *weights = CONSTANT(test, FRIT_F32, SIZES(1, 1, 1), VALUES(2));
  Twin *zero = CONSTANT(test, FRIT_F32, SIZES(1), VALUES(0));
  Twin *one = CONSTANT(test, FRIT_F32, SIZES(1), VALUES(1));
  Twin *three = CONSTANT(test, FRIT_F32, SIZES(1), VALUES(3));
  EXPECT(
      twin_batch_norm(twin_conv(x, weights, NULL, FRIT_CONV_OPTIONS()), three, one, zero, one, 0),
      7);
  EXPECT(twin_conv(x, weights, NULL, FRIT_CONV_OPTIONS()), 2);
  case_finish(test, (Run){0});
}

TEST(a_number_against_itself_keeps_nan, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(4, 1), VALUES(NAN, INFINITY, 0, -2));
  EXPECT(twin_sub(x, x), NAN, NAN, 0, 0);
  EXPECT(twin_binary(FRIT_OP_DIV, x, x), NAN, NAN, NAN, 1);
  EXPECT(twin_add(x, twin_unary(FRIT_OP_NEG, x)), NAN, NAN, 0, 0);
  EXPECT(twin_softmax(x, -1), NAN, NAN, 1, 1);
  case_finish(test, (Run){0});
}

TEST(an_explicit_cast_rounds, ON_ALL) {
  Case *test = case_open((Setup){0});
  EXPECT(twin_cast(twin_cast(F32(test, SIZES(2), VALUES(1.0001, 2049)), FRIT_F16), FRIT_F32), 1,
         2048);
  case_finish(test, (Run){0});
}

TEST(edge_lanes_read_no_guard, ON_ALL) {
  for (FritType type = FRIT_F32; type <= FRIT_F16; type++) {
    Case *test = case_open((Setup){0});
    Twin *a = INPUT(test, type, SIZES(33, 17), .domain = {1, 1});
    case_output(twin_matmul(a, INPUT(test, type, SIZES(17, 35), .domain = {1, 1})));
    case_finish(test, (Run){0});
  }
}

TEST(same_padding_with_a_stride, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x =
      F32(test, SIZES(1, 1, 4, 4), VALUES(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16));
  Twin *ones = CONSTANT(test, FRIT_F32, SIZES(1, 1, 3, 3), .domain = {1, 1});
  FritConvOptions *options =
      FRIT_CONV_OPTIONS(.strides = {2, 2}, .padding = FRIT_PADDING_SAME_UPPER);
  EXPECT(twin_conv(x, ones, NULL, options), 54, 45, 72, 54);
  options->padding = FRIT_PADDING_SAME_LOWER;
  EXPECT(twin_conv(x, ones, NULL, options), 14, 30, 57, 99);
  case_finish(test, (Run){0});
}

TEST(the_divisor_of_a_window_that_hangs_over, ON_ALL) {
  Case *test = case_open((Setup){0});
  const FritPoolOptions *options =
      FRIT_POOL_OPTIONS(.window = {2}, .strides = {2}, .ceil_mode = true, .count_pads = true);
  EXPECT(twin_pool(FRIT_POOL_AVERAGE, F32(test, SIZES(1, 1, 5), VALUES(1, 2, 3, 4, 5)), options),
         1.5, 3.5, 5);
  case_finish(test, (Run){0});
}

TEST(nearest_resize_breaks_ties_exactly, ON_ALL) {
  Case *test = case_open((Setup){0});
  EXPECT(twin_resize(case_iota(test, FRIT_F32, 20), FRIT_INTS(6),
                     FRIT_RESIZE_OPTIONS(.rounding = FRIT_ROUND_HALF_UP)),
         1, 5, 8, 11, 15, 18);
  case_finish(test, (Run){0});
}

TEST(functions_hold_far_from_zero, ON_ALL) {
  Case *test = case_open((Setup){0});
  EXPECT(twin_unary(FRIT_OP_GELU_TANH, F32(test, SIZES(4), VALUES(-100, -13.24, 1, 20.625))), 0, 0,
         0.841192, 20.625);
  Twin *bases = F32(test, SIZES(4), VALUES(-2, -2, 0, 576));
  EXPECT(twin_binary(FRIT_OP_POW, bases, F32(test, SIZES(4), VALUES(2, 3, 0, 0.5))), 4, -8, 1, 24);
  case_finish(test, (Run){0});
}

TEST(a_known_power_is_the_general_one_at_the_ends, ON_ALL) {
  static const double EXPONENTS[] = {0.5, -0.5, -1, 2, 3};
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(6), VALUES(-INFINITY, INFINITY, -0.0, -4, 4, NAN));
  for (int i = 0; i < LENGTH(EXPONENTS); i++)
    case_output(twin_elementwise_with(FRIT_OP_POW, x, EXPONENTS[i], 0));
  case_finish(test, (Run){0});
}

TEST(sums_of_f16_are_kept_in_f32, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *twos = INPUT(test, FRIT_F16, SIZES(256, 256), .domain = {2, 2});
  EXPECT(twin_reduce(FRIT_REDUCE_MEAN, twos, FRIT_INTS(0, 1), false), 2);
  Twin *x = INPUT(test, FRIT_F16, SIZES(4), VALUES(1000, -1000, 1000, -1000));
  EXPECT(twin_layer_norm(x, NULL, NULL, FRIT_INTS(0), 1e-5), 1, -1, 1, -1);
  case_finish_both_ways(test, (Run){0});
}

TEST(variance_does_not_cancel, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(4), VALUES(10000, 10001, 10002, 10003));
  EXPECT(twin_layer_norm(x, NULL, NULL, FRIT_INTS(0), 1e-5), -1.341635, -0.447212, 0.447212,
         1.341635);
  case_finish(test, (Run){0});
}

TEST(masked_scores_stay_finite, ON_ALL) {
  enum { MASKED = 160 };
  Case *test = case_open((Setup){0});
  EXPECT(twin_softmax(INPUT(test, FRIT_F16, SIZES(2), VALUES(-60000, -60000)), 0), 0.5, 0.5);
  Number mask[MASKED];
  for (int i = 0; i < MASKED; i++) mask[i] = -INFINITY;
  Twin *query = F32(test, SIZES(5, 16));
  Twin *scores = twin_matmul(query, F32(test, SIZES(16, MASKED + 9)));
  scores = twin_add(scores, F32(test, SIZES(MASKED + 9), .values = mask, .value_count = MASKED));
  case_output(twin_matmul(twin_softmax(scores, 1), F32(test, SIZES(MASKED + 9, 16))));
  case_finish(test, (Run){0});
}

TEST(a_concat_of_more_inputs_than_bindings, ON_DEVICES) {
  Case *test = case_open((Setup){0});
  Twin *parts[40];
  for (int i = 0; i < LENGTH(parts); i++) parts[i] = F32(test, SIZES(2, 3));
  case_output(twin_concat(parts, LENGTH(parts), 1));
  case_finish(test, (Run){.variant = AS_MINIMUM});
}

TEST(a_product_of_no_terms_is_written, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = F32(test, SIZES(2, 0));
  EXPECT(twin_matmul(a, F32(test, SIZES(0, 3))), 0, 0, 0, 0, 0, 0);
  case_finish(test, (Run){0});
}

TEST(close_literals_make_different_kernels, ON_ALL) {
  static const double BOUNDS[] = {1000015, 1000025};
  for (int i = 0; i < LENGTH(BOUNDS); i++) {
    Case *test = case_open((Setup){0});
    case_output(
        twin_elementwise_with(FRIT_OP_CLAMP, F32(test, SIZES(1), VALUES(2e6)), 0, BOUNDS[i]));
    case_finish(test, (Run){0});
  }
}

TEST(a_view_is_not_aligned, ON_ALL) {
  Case *test = case_open((Setup){0});
  for (int i = 0; i < 2; i++) {
    const Layout layout = i ? MISALIGNED : DENSE;
    Twin *x = INPUT(test, FRIT_F16, SIZES(5), VALUES(0, 1, 2, 3, 4), .layout = layout);
    EXPECT(twin_plus(twin_slice(x, 0, 1, INT64_MAX, 1), 1), 2, 3, 4, 5);
  }
  case_finish(test, (Run){0});
}

/* The driver compiles in the host's locale too. */
TEST(a_comma_for_the_decimal_point, ON_ALL) {
  enter_german_locale();
  Case *test = case_open((Setup){0});
  EXPECT(twin_elementwise_with(FRIT_OP_LEAKY_RELU, F32(test, SIZES(2), VALUES(-10, 2)), 0.1, 0), -1,
         2);
  case_finish(test, (Run){0});
  leave_german_locale();
}

TEST(a_factor_of_zero_keeps_nan, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(3), VALUES(NAN, -INFINITY, 5));
  EXPECT(twin_times(x, 0), NAN, NAN, 0);
  EXPECT(twin_elementwise_with(FRIT_OP_HARD_SIGMOID, x, 0, 0.5), NAN, NAN, 0.5);
  EXPECT(twin_sub(x, x), NAN, NAN, 0);
  case_finish(test, (Run){0});
}

/* The driver learns that these factors are zero only once it has unrolled a loop. */
TEST_LOOP(a_filled_zero_keeps_nan, ON_ALL, 2) {
  const FritType type = _i ? FRIT_F64 : FRIT_F32;
  Case *test = case_open((Setup){0});
  Twin *ones = INPUT(test, type, SIZES(1, 2), VALUES(1, 1));
  Twin *padded = twin_pad(ones, FRIT_INTS(0, 0, 0, 2), FRIT_PAD_CONSTANT, NULL);
  Twin *x = INPUT(test, type, SIZES(3, 4), VALUES(1, 2, NAN, 0, 1, 2, 3, INFINITY, 1, 2, 3, 4));
  EXPECT(twin_reduce(FRIT_REDUCE_SUM, twin_mul(padded, x), FRIT_INTS(1), false), NAN, NAN, 3);
  Twin *row = INPUT(test, type, SIZES(1, 4), VALUES(INFINITY, 2, NAN, 0));
  EXPECT(twin_div(padded, row), 0, 0.5, NAN, NAN);
  EXPECT(twin_unary(FRIT_OP_RECIPROCAL, padded), 1, 1, INFINITY, INFINITY);
  EXPECT(twin_mul(case_iota(test, type, 4), row), NAN, 2, NAN, 0);
  Twin *chosen = twin_pad(twin_plus(ones, 1), FRIT_INTS(0, 2, 0, 0), FRIT_PAD_CONSTANT, NULL);
  EXPECT(twin_mul(chosen, row), NAN, 0, NAN, 0);
  EXPECT(twin_unary(FRIT_OP_RECIPROCAL, chosen), INFINITY, INFINITY, 0.5, 0.5);
  case_finish(test, (Run){0});
}

TEST(a_quotient_with_a_literal_zero_is_exact, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(4), VALUES(NAN, 0, -3, INFINITY));
  EXPECT(twin_elementwise_with(FRIT_OP_DIV, x, 0, 0), NAN, NAN, -INFINITY, INFINITY);
  EXPECT(twin_elementwise_with(FRIT_OP_DIV, x, -0.0, 0), NAN, NAN, INFINITY, -INFINITY);
  EXPECT(twin_binary(FRIT_OP_DIV, case_fill(test, FRIT_F32, (Sizes)SIZES(4), 0), x), NAN, NAN, 0,
         0);
  case_finish(test, (Run){0});
}

TEST(f64_is_made_whole_at_any_size, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x =
      INPUT(test, FRIT_F64, SIZES(99), .domain = {-1e12, 1e12},
            VALUES(0x1p24 + 0.5, 0x1p24 + 1.5, -0x1p31 - 0.75, 0x1p32 + 0.25, 0x1p52 - 0.5,
                   -0x1p52 + 1.5, 0x1p52 + 1, 1e300, 0.5 - 0x1p-54, -0.5, 1e-300, NAN, -INFINITY));
  for (FritOp op = FRIT_OP_FLOOR; op <= FRIT_OP_TRUNC; op++) case_output(twin_unary(op, x));
  case_finish(test, (Run){0});
}

TEST_LOOP(a_widened_integer_keeps_its_sign, ON_ALL, 2) {
  Case *test = case_open((Setup){0});
  Twin *wide =
      twin_cast(INPUT(test, _i ? FRIT_I8 : FRIT_I32, SIZES(4), VALUES(-128, -1, 0, 127)), FRIT_I64);
  EXPECT(twin_elementwise_with(FRIT_OP_LESS, wide, 5, 0), 1, 1, 1, 0);
  EXPECT(twin_elementwise_with(FRIT_OP_EQUAL, wide, -1, 0), 0, 1, 0, 0);
  EXPECT(twin_elementwise_with(FRIT_OP_CLAMP, wide, -100, 100), -100, -1, 0, 100);
  EXPECT(twin_elementwise_with(FRIT_OP_CLAMP, wide, -0x1p31, 0x1p31), -128, -1, 0, 127);
  case_finish(test, (Run){0});
}

TEST(no_name_reaches_kernel_source, ON_HOST) {
  static const char NAME[] = "Zebra */\n#error \\";
  static const float WEIGHTS[8 * 8] = {1};
  const FritTensorDesc square = FRIT_DESC(FRIT_F32, 8, 8);
  FritOperatorGraph *graph = frit_graph_create();
  frit_graph_name_operators(graph, NAME);
  const FritValue weights = frit_tanh(graph, frit_constant(graph, NAME, &square, WEIGHTS));
  const FritValue product = frit_matmul(graph, frit_input(graph, NAME, &square), weights);
  frit_output(graph, NAME, frit_softmax(graph, product, 0));
  for (size_t preset = 0; frit_target_preset_name(preset); preset++) {
    FritWorkload *workload = NULL;
    const FritTarget *target = frit_target_preset(frit_target_preset_name(preset));
    ASSERT_OK(frit_workload_build(graph, target, NULL, &workload));
    ck_assert_str_eq(frit_workload_kernel(workload, FRIT_STAGE_RUN, 0)->operators[0], NAME);
    for (FritStage stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
      ck_assert_uint_gt(frit_workload_kernel_count(workload, stage), 0);
      for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++)
        ck_assert_ptr_null(strstr(frit_workload_kernel(workload, stage, i)->source, "Zebra"));
    }
    frit_workload_destroy(workload);
  }
  frit_graph_destroy(graph);
}

/* The rest are too large for the reference. Runs a graph that has no input and one output. */
static FritStatus run_alone(FritOperatorGraph *graph, FritValue value, const FritTarget *target,
                            void *result, size_t bytes) {
  const FritTensorId id = frit_output(graph, "y", value);
  FritWorkload *workload = NULL;
  const FritStatus status = frit_workload_build(graph, target, NULL, &workload);
  frit_graph_destroy(graph);
  if (status != FRIT_OK) return status;
  FritCompositeOperator *op = NULL;
  FritTensorPack *tensors = NULL;
  ASSERT_OK(frit_operator_create(test_context(), workload, &op));
  ASSERT_OK(frit_operator_prepare(op, NULL));
  ASSERT_OK(frit_tensor_pack_allocate(test_context(), frit_workload_interface(workload), &tensors));
  ASSERT_OK(frit_tensor_write(frit_tensor_pack_get(tensors, id), result, bytes));
  ASSERT_OK(frit_operator_run(op, tensors, NULL, NULL));
  ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(tensors, id), result, bytes));
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
  return FRIT_OK;
}

/* Small groups, so that there are more than one axis of a grid can hold. */
TEST(more_than_65535_groups, ON_DEVICES) {
  enum { COUNT = 33685504, F16_ONE = 0x3c00 };
  FritTarget target = *frit_context_target(test_context());
  target.max_group_size = 64;
  FritOperatorGraph *graph = frit_graph_create();
  uint16_t *result = calloc(COUNT, sizeof *result);
  ASSERT_OK(run_alone(graph, frit_fill(graph, FRIT_F16, FRIT_INTS(COUNT), 1), &target, result,
                      COUNT * sizeof *result));
  int written = 0;
  for (int i = 0; i < COUNT; i++) written += result[i] == F16_ONE;
  free(result);
  ck_assert_int_eq(written, COUNT);
}

TEST(an_index_past_32_bits_is_right_or_refused, ON_DEVICES) {
  enum { SIDE = 46341 };
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue row = frit_iota(graph, FRIT_F32, SIDE);
  const FritValue sums = frit_add(graph, frit_unsqueeze(graph, row, FRIT_INTS(1)), row);
  float greatest = 0;
  const FritStatus status =
      run_alone(graph, frit_reduce(graph, FRIT_REDUCE_MAX, sums, FRIT_INTS(0, 1), false),
                frit_context_target(test_context()), &greatest, sizeof greatest);
  ck_assert(status == FRIT_OK ? greatest == 2 * (SIDE - 1) : status == FRIT_ERROR_UNSUPPORTED);
}
