/* Graphs that are wrong: each gets a status, and a message that names the cause. */
#include <string.h>

#include "frit/frit.h"
#include "harness/runner.h"

/* A graph with some inputs to misuse. */
typedef struct Bench {
  FritOperatorGraph *graph;
  FritValue image;    /* f32[1,64,8,8] */
  FritValue matrix;   /* f32[5,7] */
  FritValue halves;   /* f16[5,7] */
  FritValue integers; /* i32[5,7] */
} Bench;

static Bench open_bench(void) {
  Bench bench = {.graph = frit_graph_create()};
  bench.image = frit_input(bench.graph, "image", &FRIT_DESC(FRIT_F32, 1, 64, 8, 8));
  bench.matrix = frit_input(bench.graph, "matrix", &FRIT_DESC(FRIT_F32, 5, 7));
  bench.halves = frit_input(bench.graph, "halves", &FRIT_DESC(FRIT_F16, 5, 7));
  bench.integers = frit_input(bench.graph, "integers", &FRIT_DESC(FRIT_I32, 5, 7));
  frit_graph_name_operators(bench.graph, "suspect");
  return bench;
}

/* `call` fails with a message that has `words`, and leaves a graph that can go on. */
#define REFUSED(graph, call, words)                                                      \
  do {                                                                                   \
    ck_assert_uint_eq(call, FRIT_NONE);                                                  \
    ASSERT_STATUS(frit_graph_status(graph), FRIT_ERROR_INVALID);                         \
    ck_assert_msg(strstr(frit_last_error(), words), "%s: %s", #call, frit_last_error()); \
    frit_graph_clear_error(graph);                                                       \
  } while (0)

/* The message also names the node. */
#define REFUSED_BY_NAME(graph, call, words)                      \
  do {                                                           \
    REFUSED(graph, call, words);                                 \
    ck_assert_ptr_nonnull(strstr(frit_last_error(), "suspect")); \
  } while (0)

#define ONES(graph, ...) frit_fill(graph, FRIT_F32, FRIT_INTS(__VA_ARGS__), 1)

TEST(the_first_error_sticks, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue wrong = frit_add(graph, bench.matrix, bench.image);
  frit_graph_name_operators(graph, "later");
  frit_output(graph, "y", frit_relu(graph, wrong));
  ck_assert_uint_eq(frit_relu(graph, bench.matrix), FRIT_NONE);
  FritWorkload *workload = NULL;
  ASSERT_STATUS(frit_workload_build(graph, frit_target_preset("vulkan"), NULL, &workload),
                FRIT_ERROR_INVALID);
  ck_assert_ptr_nonnull(strstr(frit_last_error(), "suspect"));
  frit_graph_clear_error(graph);
  frit_output(graph, "y", frit_relu(graph, bench.matrix));
  ASSERT_OK(frit_workload_build(graph, frit_target_preset("vulkan"), NULL, &workload));
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
}

TEST(no_graph_is_a_failed_graph, ON_HOST) {
  ck_assert_uint_eq(frit_input(NULL, "x", &FRIT_DESC(FRIT_F32, 1)), FRIT_NONE);
  ck_assert_uint_eq(frit_matmul(NULL, 1, 2), FRIT_NONE);
  ck_assert_uint_eq(frit_output(NULL, "y", 1), FRIT_NONE);
  ck_assert_ptr_null(frit_value_desc(NULL, 1));
  ck_assert_int_ne(frit_graph_status(NULL), FRIT_OK);
  frit_graph_destroy(NULL);
}

TEST(wrong_leaves_and_outputs, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  FritTensorDesc overlapping = FRIT_DESC(FRIT_F32, 5, 7);
  overlapping.strides[0] = overlapping.strides[1] = 1;
  REFUSED(graph, frit_input(graph, "x", NULL), "desc");
  REFUSED(graph, frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 3, -4)), "-4");
  REFUSED(graph, frit_scalar(graph, (FritType)77, 1), "77");
  REFUSED(graph, frit_iota(graph, FRIT_I32, -3), "-3");
  REFUSED(graph, frit_output(graph, "y", 999), "999");
  REFUSED(graph, frit_output_as(graph, "y", bench.matrix, &FRIT_DESC(FRIT_F32, 7, 5)), "[7,5]");
  REFUSED(graph, frit_output_as(graph, "y", bench.matrix, &overlapping), "stride");
  frit_graph_destroy(graph);
}

TEST(wrong_elementwise_operands, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  REFUSED(graph, frit_add(graph, bench.matrix, bench.image), "[5,7]");
  REFUSED(graph, frit_add(graph, bench.matrix, bench.halves), "f16");
  REFUSED_BY_NAME(graph, frit_add(graph, bench.matrix, FRIT_NONE), "operand b is FRIT_NONE");
  REFUSED(graph, frit_relu(graph, 999), "999");
  REFUSED_BY_NAME(graph, frit_binary(graph, FRIT_OP_RELU, bench.matrix, bench.matrix),
                  "takes 1 operand");
  REFUSED(graph, frit_exp(graph, bench.integers), "i32");
  REFUSED(graph, frit_select(graph, bench.matrix, bench.matrix, bench.matrix), "bool");
  REFUSED(graph, frit_unary(graph, (FritOp)999, bench.matrix), "999");
  REFUSED(graph, frit_cast(graph, bench.matrix, (FritType)77), "77");
  frit_graph_destroy(graph);
}

TEST(wrong_movements, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue x = bench.matrix;
  REFUSED(graph, frit_reshape(graph, x, FRIT_INTS(6, 6)), "[6,6]");
  REFUSED(graph, frit_reshape(graph, x, FRIT_INTS(-1, -1)), "-1");
  REFUSED(graph, frit_reshape(graph, x, FRIT_INTS(0, -1)), "-1");
  REFUSED_BY_NAME(graph, frit_reshape(graph, x, (FritInts){NULL, 2}), "extents is NULL");
  REFUSED(graph, frit_squeeze(graph, x, FRIT_INTS(1)), "[5,7], but the axes to remove");
  REFUSED_BY_NAME(graph, frit_transpose(graph, x, FRIT_INTS(1, 1)), "listed twice");
  REFUSED_BY_NAME(graph, frit_transpose(graph, x, FRIT_INTS(0)), "but needs 2");
  REFUSED(graph, frit_broadcast(graph, x, FRIT_INTS(4, 7)), "[4,7]");
  REFUSED(graph, frit_tile(graph, x, FRIT_INTS(1, -2)), "-2");
  REFUSED(graph, frit_slice(graph, x, 2, 0, 1, 1), "axis");
  REFUSED(graph, frit_slice(graph, x, 0, 0, 1, 0), "step");
  REFUSED_BY_NAME(graph, frit_concat(graph, NULL, 0, 0), "nothing to join");
  REFUSED(graph, frit_concat(graph, (FritValue[]){x, ONES(graph, 4, 6)}, 2, 0), "[4,6]");
  REFUSED(graph, frit_pad(graph, x, FRIT_INTS(1, 1), FRIT_PAD_CONSTANT, FRIT_NONE), "pads");
  REFUSED_BY_NAME(graph, frit_pad(graph, x, FRIT_INTS(-6, 0, 0, 0), FRIT_PAD_CONSTANT, FRIT_NONE),
                  "a pad is -6");
  REFUSED(graph, frit_pad(graph, x, FRIT_INTS(0, 0, 0, 0), (FritPadMode)9, FRIT_NONE), "mode is 9");
  REFUSED_BY_NAME(graph, frit_pad(graph, ONES(graph, 0), FRIT_INTS(1, 1), FRIT_PAD_EDGE, FRIT_NONE),
                  "axis 0 is empty");
  REFUSED(graph, frit_gather(graph, x, x, 0), "f32");
  REFUSED(graph, frit_gather(graph, x, frit_scalar(graph, FRIT_I32, 55), 0), "55");
  frit_graph_destroy(graph);
}

TEST(wrong_products_and_windows, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue x = bench.image;
  const FritValue filter = ONES(graph, 4, 64, 3, 3);
  REFUSED(graph, frit_matmul(graph, bench.matrix, bench.matrix), "[5,7]");
  REFUSED_BY_NAME(graph, frit_matmul(graph, ONES(graph, 2, 3, 3), ONES(graph, 4, 3, 3)),
                  "does not match");
  REFUSED_BY_NAME(graph, frit_matmul(graph, frit_scalar(graph, FRIT_F32, 1), bench.matrix),
                  "rank from 1");
  REFUSED(graph, frit_gemm(graph, bench.matrix, ONES(graph, 7, 1), ONES(graph, 3), 1, 1, NULL),
          "[3]");
  REFUSED(graph, frit_conv(graph, x, ONES(graph, 64, 32, 3, 3), FRIT_NONE, NULL), "64 channels");
  REFUSED(graph, frit_conv(graph, x, ONES(graph, 4, 64, 3), FRIT_NONE, NULL), "[4,64,3]");
  REFUSED(graph, frit_conv(graph, x, filter, ONES(graph, 5), NULL), "[5]");
  REFUSED(graph, frit_conv(graph, x, ONES(graph, 4, 64, 11, 11), FRIT_NONE, NULL), "window");
  REFUSED(graph, frit_conv(graph, x, filter, FRIT_NONE, FRIT_CONV_OPTIONS(.groups = 3)), "group");
  REFUSED(graph, frit_conv(graph, x, filter, FRIT_NONE, FRIT_CONV_OPTIONS(.strides = {-1})),
          "stride");
  REFUSED(graph, frit_conv(graph, x, filter, FRIT_NONE, &(FritConvOptions){0}), "size");
  REFUSED(graph, frit_pool(graph, (FritPool)9, x, NULL), "pool is 9");
  REFUSED(graph, frit_pool(graph, FRIT_POOL_MAX, x, FRIT_POOL_OPTIONS(.window = {-2})), "window");
  REFUSED_BY_NAME(graph, frit_resize(graph, x, FRIT_INTS(4, 4), NULL), "but needs 4");
  frit_graph_destroy(graph);
}

TEST(wrong_reductions, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue x = bench.matrix;
  REFUSED(graph, frit_reduce(graph, FRIT_REDUCE_SUM, x, FRIT_INTS(-3), false), "-3");
  REFUSED_BY_NAME(graph, frit_reduce(graph, FRIT_REDUCE_SUM, x, FRIT_INTS(1, -1), false),
                  "listed twice");
  REFUSED(graph, frit_reduce(graph, (FritReduction)99, x, FRIT_INTS(0), false), "99");
  REFUSED_BY_NAME(graph, frit_arg_reduce(graph, FRIT_REDUCE_SUM, x, 0, FRIT_I32, NULL),
                  "FRIT_REDUCE_MAX or");
  REFUSED(graph, frit_arg_reduce(graph, FRIT_REDUCE_MAX, x, 0, FRIT_F32, NULL), "f32");
  REFUSED(graph, frit_softmax(graph, bench.integers, 0), "i32");
  REFUSED(graph, frit_layer_norm(graph, x, ONES(graph, 6), FRIT_NONE, FRIT_INTS(1), 0), "[6]");
  REFUSED(graph, frit_group_norm(graph, bench.image, FRIT_NONE, FRIT_NONE, 5, 0), "5 groups");
  REFUSED(graph,
          frit_batch_norm(graph, bench.image, FRIT_NONE, FRIT_NONE, ONES(graph, 64),
                          ONES(graph, 63), 0),
          "[63]");
  frit_graph_destroy(graph);
}

static void assert_failed(FritOperatorGraph *graph, FritValue value) {
  ck_assert_uint_eq(value, FRIT_NONE);
  ck_assert_int_ne(frit_graph_status(graph), FRIT_OK);
  frit_graph_clear_error(graph);
}

TEST(sizes_that_overflow, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue x = bench.matrix;
  const int64_t huge = INT64_MAX - 2;
  assert_failed(graph, frit_tile(graph, x, FRIT_INTS(huge, huge)));
  assert_failed(graph, frit_broadcast(graph, x, FRIT_INTS(huge, huge, 1, 1)));
  assert_failed(graph, frit_pad(graph, x, FRIT_INTS(huge, 0, huge, 0), FRIT_PAD_EDGE, FRIT_NONE));
  assert_failed(graph, frit_unsqueeze(graph, x, FRIT_INTS(0, 1, 2, 3, 4, 5, 6)));
  assert_failed(graph, frit_pool(graph, FRIT_POOL_MAX, bench.image,
                                 FRIT_POOL_OPTIONS(.window = {3, 3}, .dilations = {huge})));
  frit_graph_destroy(graph);
}

TEST(only_known_values_are_evaluated, ON_HOST) {
  const Bench bench = open_bench();
  FritOperatorGraph *graph = bench.graph;
  const FritValue known = frit_iota(graph, FRIT_I32, 3);
  const FritValue late = frit_constant(graph, "late", &FRIT_DESC(FRIT_I32, 3), NULL);
  int32_t numbers[35] = {0};
  ck_assert(frit_value_is_known(graph, known));
  ck_assert(!frit_value_is_known(graph, frit_add(graph, known, late)));
  ASSERT_STATUS(frit_value_evaluate(graph, bench.integers, numbers, sizeof numbers),
                FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_value_evaluate(graph, known, numbers, sizeof(int32_t[2])), FRIT_ERROR_INVALID);
  ASSERT_OK(frit_value_evaluate(graph, known, numbers, sizeof numbers));
  ck_assert_int_eq(numbers[2], 2);
  ASSERT_OK(frit_graph_status(graph));
  frit_graph_destroy(graph);
}
