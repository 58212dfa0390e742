/* The planner on preset targets, with no device: kernel counts, stages, memory and limits. */
#include <stdlib.h>
#include <string.h>

#include "frit/frit.h"
#include "harness/german.h"
#include "harness/preset.h"

static const char *const GPUS[] = {"opencl", "vulkan", "opencl-h100", "vulkan-h100"};

static const FritKernelInfo *kernel_at(const FritWorkload *workload, size_t index) {
  return frit_workload_kernel(workload, FRIT_STAGE_RUN, index);
}

static FritValue conv_with_norm(FritOperatorGraph *graph, FritValue x, int64_t filters,
                                int64_t window, int64_t stride) {
  const int64_t pad = window / 2;
  const FritValue weights =
      WEIGHTS(graph, filters, frit_value_desc(graph, x)->extents[1], window, window);
  const FritValue y =
      frit_conv(graph, x, weights, FRIT_NONE,
                FRIT_CONV_OPTIONS(.strides = {stride, stride}, .pads = {pad, pad, pad, pad}));
  FritValue statistics[4];
  for (int i = 0; i < LENGTH(statistics); i++) statistics[i] = WEIGHTS(graph, filters);
  return frit_batch_norm(graph, y, statistics[0], statistics[1], statistics[2], statistics[3],
                         1e-5);
}

static FritValue bottleneck(FritOperatorGraph *graph, FritValue x, int64_t width, int64_t stride) {
  FritValue y = frit_relu(graph, conv_with_norm(graph, x, width, 1, 1));
  y = frit_relu(graph, conv_with_norm(graph, y, width, 3, stride));
  y = conv_with_norm(graph, y, 4 * width, 1, 1);
  if (frit_value_desc(graph, x)->extents[1] != 4 * width)
    x = conv_with_norm(graph, x, 4 * width, 1, stride);
  return frit_relu(graph, frit_add(graph, y, x));
}

static FritOperatorGraph *resnet50(int64_t batch) {
  static const int BLOCKS[] = {3, 4, 6, 3};
  FritOperatorGraph *graph = frit_graph_create();
  FritValue x = frit_input(graph, "image", &FRIT_DESC(FRIT_F32, batch, 3, 224, 224));
  x = frit_pool(graph, FRIT_POOL_MAX, frit_relu(graph, conv_with_norm(graph, x, 64, 7, 2)),
                FRIT_POOL_OPTIONS(.window = {3, 3}, .strides = {2, 2}, .pads = {1, 1, 1, 1}));
  for (int stage = 0; stage < LENGTH(BLOCKS); stage++) {
    for (int block = 0; block < BLOCKS[stage]; block++) {
      x = bottleneck(graph, x, 64 << stage, stage > 0 && block == 0 ? 2 : 1);
    }
  }
  x = frit_reshape(graph, frit_pool(graph, FRIT_POOL_AVERAGE, x, NULL), FRIT_INTS(batch, -1));
  const FritValue weights = WEIGHTS(graph, 1000, 2048);
  frit_output(graph, "logits",
              frit_gemm(graph, x, weights, WEIGHTS(graph, 1000), 1, 1,
                        FRIT_GEMM_OPTIONS(.transpose_b = true)));
  return graph;
}

TEST_LOOP(resnet50_is_58_kernels_in_little_memory, ON_HOST, 4 * LENGTH(GPUS)) {
  const int64_t batch = _i & 1 ? 8 : 1;
  const FritPrecision precision = _i & 2 ? FRIT_PRECISION_F16 : FRIT_PRECISION_EXACT;
  FritWorkload *workload = build(resnet50(batch), GPUS[_i / 4],
                                 FRIT_BUILD_OPTIONS(.precision = precision, .no_splits = true));
  ck_assert_uint_le(frit_workload_kernel_count(workload, FRIT_STAGE_RUN), 58);
  /* The most that is live at once: a shortcut, its block's result, and a tensor of the block. */
  const uint64_t peak = (uint64_t)batch * (256 + 256 + 64) * 56 * 56 * (_i & 2 ? 2 : 4);
  ck_assert_uint_le(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH), peak + peak / 5);
  frit_workload_destroy(workload);
}

TEST_LOOP(resnet50_fits_every_preset, ON_HOST, 6) {
  FritWorkload *workload = build(resnet50(1), frit_target_preset_name((size_t)_i), NULL);
  ck_assert_int_ge(plan_kernels(workload, FRIT_STAGE_RUN), 54);
  frit_workload_destroy(workload);
}

TEST(repeated_blocks_share_their_source, ON_HOST) {
  FritWorkload *workload = build(resnet50(8), "vulkan-h100", FRIT_BUILD_OPTIONS(.no_splits = true));
  int distinct = 0;
  for (size_t i = 0; kernel_at(workload, i); i++) {
    size_t first = 0;
    while (strcmp(kernel_at(workload, first)->source, kernel_at(workload, i)->source) != 0) first++;
    distinct += first == i;
  }
  ck_assert_int_le(distinct, 28);
  frit_workload_destroy(workload);
}

TEST(a_shortcut_goes_before_the_end_of_its_branch, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 1, 32, 8, 8));
  frit_output(graph, "y", bottleneck(graph, x, 16, 1));
  FritWorkload *workload = build(graph, "vulkan", NULL);
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 4);
  const FritTensorId id = frit_desc_pack_id(frit_workload_interface(workload), FRIT_SOURCE, 0);
  ck_assert_ptr_nonnull(frit_desc_pack_get(kernel_at(workload, 2)->bindings, id));
  ck_assert_ptr_null(frit_desc_pack_get(kernel_at(workload, 3)->bindings, id));
  frit_workload_destroy(workload);
}

/* Each projection is a shortcut to the one before it. Were all moved, all would be stored. */
TEST(a_running_sum_keeps_its_order, ON_HOST) {
  enum { LAYERS = 12, NARROW = 8, WIDE = 1024, ROWS = 64 };
  FritOperatorGraph *graph = frit_graph_create();
  FritValue layers[LAYERS] = {frit_input(graph, "x", &FRIT_DESC(FRIT_F32, ROWS, NARROW))};
  for (int i = 1; i < LAYERS; i++) {
    layers[i] = frit_matmul(graph, layers[i - 1], WEIGHTS(graph, NARROW, NARROW));
  }
  FritValue sum = frit_matmul(graph, layers[LAYERS - 1], WEIGHTS(graph, NARROW, WIDE));
  for (int i = LAYERS - 1; i-- > 0;) {
    sum = frit_add(graph, sum, frit_matmul(graph, layers[i], WEIGHTS(graph, NARROW, WIDE)));
  }
  frit_output(graph, "y", sum);
  FritWorkload *workload = build(graph, "vulkan", NULL);
  ck_assert_uint_lt(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH),
                    sizeof(float) * 4 * ROWS * WIDE);
  frit_workload_destroy(workload);
}

TEST_LOOP(a_depth_is_padded_only_where_that_pays, ON_HOST, 3) {
  static const struct {
    int64_t channels, side, filters, window, stride;
    size_t is_padded;
  } CASES[] = {{3, 112, 64, 7, 2, false},
               {3, 224, 64, 7, 2, true},    /* With the weights' fetches, and not without. */
               {5, 160, 128, 3, 1, false}}; /* Even when padded, the image would not be stored. */
  const size_t is_padded = CASES[_i].is_padded;
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(
      graph, "x", &FRIT_DESC(FRIT_F32, 1, CASES[_i].channels, CASES[_i].side, CASES[_i].side));
  frit_output(graph, "y",
              conv_with_norm(graph, x, CASES[_i].filters, CASES[_i].window, CASES[_i].stride));
  FritWorkload *workload =
      build(graph, "vulkan-h100", FRIT_BUILD_OPTIONS(.precision = FRIT_PRECISION_F16));
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 1 + is_padded);
  ck_assert_ptr_nonnull(strstr(kernel_at(workload, is_padded)->tile,
                               is_padded ? "direct and direct" : "computed and computed"));
  frit_workload_destroy(workload);
}

static FritOperatorGraph *scaled_by_constant(float number, double bound) {
  FritOperatorGraph *graph = frit_graph_create();
  const float numbers[4] = {1, 2, 3, number};
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 8, 4));
  const FritValue w = frit_constant(graph, "w", &FRIT_DESC(FRIT_F32, 4), numbers);
  const FritValue y = frit_mul(graph, x, frit_sqrt(graph, frit_exp(graph, w)));
  frit_output(graph, "y", frit_elementwise_with(graph, FRIT_OP_MIN, y, bound, 0));
  return graph;
}

TEST(workloads_are_equal_when_everything_is, ON_HOST) {
  FritWorkload *workloads[] = {
      build(scaled_by_constant(4, 0.5), "vulkan", NULL),
      build(scaled_by_constant(4, 0.5), "vulkan", FRIT_BUILD_OPTIONS()),
      build(scaled_by_constant(5, 0.5), "vulkan", NULL),
      build(scaled_by_constant(4, 0.5000001), "vulkan", NULL),
      build(scaled_by_constant(4, 0.5), "opencl", NULL),
      build(scaled_by_constant(4, 0.5), "vulkan", FRIT_BUILD_OPTIONS(.no_fusion = true)),
  };
  for (int i = 0; i < LENGTH(workloads); i++) {
    ck_assert_int_eq(frit_workload_equal(workloads[0], workloads[i]), i < 2);
  }
  for (int i = 0; i < LENGTH(workloads); i++) frit_workload_destroy(workloads[i]);
}

TEST(work_on_constants_is_done_in_prepare, ON_HOST) {
  FritWorkload *workload = build(scaled_by_constant(4, 0.5), "opencl", NULL);
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_PREPARE), 1);
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 1);
  ck_assert_uint_eq(frit_workload_kernel(workload, FRIT_STAGE_PREPARE, 0)->operator_count, 2);
  ck_assert_uint_eq(kernel_at(workload, 0)->operator_count, 2);
  ck_assert_uint_eq(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH), 0);
  frit_workload_destroy(workload);
}

TEST(source_does_not_depend_on_the_locale, ON_HOST) {
  FritWorkload *plain = build(scaled_by_constant(4, 0.1), "opencl", NULL);
  enter_german_locale();
  FritWorkload *local = build(scaled_by_constant(4, 0.1), "opencl", NULL);
  leave_german_locale();
  ck_assert_str_eq(kernel_at(plain, 0)->source, kernel_at(local, 0)->source);
  frit_workload_destroy(plain);
  frit_workload_destroy(local);
}

TEST(the_interface_lists_inputs_and_outputs_in_order, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritTensorDesc desc = FRIT_DESC(FRIT_F16, 3, 5);
  const FritValue unused = frit_input(graph, "unused", &desc);
  const FritValue x = frit_input(graph, "x", &desc);
  const FritTensorId first = frit_output(graph, "first", frit_relu(graph, x));
  const FritTensorId second = frit_output(graph, "second", x);
  frit_softmax(graph, x, 0);
  FritWorkload *workload = build(graph, "vulkan", NULL);
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  ck_assert_uint_eq(frit_desc_pack_id(interface, FRIT_SOURCE, 0), unused);
  ck_assert_uint_eq(frit_desc_pack_id(interface, FRIT_SOURCE, 1), x);
  ck_assert_uint_eq(frit_desc_pack_id(interface, FRIT_DESTINATION, 0), first);
  ck_assert_uint_eq(frit_desc_pack_id(interface, FRIT_DESTINATION, 1), second);
  ck_assert(frit_desc_equal(frit_desc_pack_get(interface, second), &desc));
  ck_assert_str_eq(frit_workload_find_tensor(workload, second)->name, "second");
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 1);
  ck_assert_str_eq(kernel_at(workload, 0)->component, "pointwise");
  ck_assert_uint_eq(frit_desc_pack_count(kernel_at(workload, 0)->bindings, FRIT_SOURCE), 1);
  frit_workload_destroy(workload);
}

TEST(independent_kernels_do_not_wait_for_each_other, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 512, 512));
  const FritValue rows = frit_softmax(graph, x, 1);
  const FritValue square = frit_matmul(graph, x, x);
  frit_output(graph, "y", frit_matmul(graph, rows, square));
  FritWorkload *workload = build(graph, "vulkan", FRIT_BUILD_OPTIONS(.no_splits = true));
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 3);
  ck_assert_uint_eq(kernel_at(workload, 1)->dependency_count, 0);
  ck_assert_uint_eq(kernel_at(workload, 2)->dependency_count, 2);
  ck_assert_uint_ge(kernel_at(workload, 2)->flops, UINT64_C(2) * 512 * 512 * 512);
  ck_assert_str_ne(kernel_at(workload, 2)->cut, "");
  frit_workload_destroy(workload);
}

TEST(a_chain_reuses_its_scratch, ON_HOST) {
  enum { SIDE = 1024, LAYERS = 12 };
  FritOperatorGraph *graph = frit_graph_create();
  FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, SIDE, SIDE));
  for (int i = 0; i < LAYERS; i++)
    x = frit_relu(graph, frit_matmul(graph, x, WEIGHTS(graph, SIDE, SIDE)));
  frit_output(graph, "y", x);
  FritWorkload *workload = build(graph, "opencl", FRIT_BUILD_OPTIONS(.no_splits = true));
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), LAYERS);
  ck_assert_uint_eq(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH),
                    sizeof(float[2][SIDE][SIDE]));
  frit_workload_destroy(workload);
}

TEST(without_fusion_each_operator_is_a_kernel, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 64, 64));
  const FritValue y = frit_relu(graph, frit_add(graph, frit_matmul(graph, x, x), x));
  frit_output(graph, "y", frit_softmax(graph, y, 1));
  FritWorkload *workload = build(graph, "vulkan", FRIT_BUILD_OPTIONS(.no_fusion = true));
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 4);
  for (size_t i = 0; kernel_at(workload, i); i++)
    ck_assert_uint_eq(kernel_at(workload, i)->operator_count, 1);
  frit_workload_destroy(workload);
}

TEST_LOOP(long_sums_are_split_unless_forbidden, ON_HOST, 4) {
  const bool no_splits = _i & 1;
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F16, 32, 1 << 18));
  frit_output(graph, "y",
              _i & 2 ? frit_matmul(graph, x, frit_transpose(graph, x, FRIT_INTS(1, 0)))
                     : frit_reduce(graph, FRIT_REDUCE_SUM, x, FRIT_INTS(0, 1), false));
  FritWorkload *workload = build(graph, "vulkan-h100", FRIT_BUILD_OPTIONS(.no_splits = no_splits));
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 1);
  ck_assert_int_eq(frit_workload_kernel_count(workload, FRIT_STAGE_RUN) == 1, no_splits);
  frit_workload_destroy(workload);
}

TEST_LOOP(only_f16_goes_to_matrix_units, ON_HOST, 4) {
  const uint32_t units =
      _i & 2 ? FRIT_FEATURE_COOPERATIVE_MATRIX : FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA;
  const FritPrecision precision = _i & 1 ? FRIT_PRECISION_F16 : FRIT_PRECISION_EXACT;
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 1024, 1024));
  frit_output(graph, "y", frit_matmul(graph, x, WEIGHTS(graph, 1024, 1024)));
  FritWorkload *workload = build(graph, _i & 2 ? "vulkan-h100" : "opencl-h100",
                                 FRIT_BUILD_OPTIONS(.precision = precision));
  ck_assert_int_eq((plan_features(workload) & units) != 0, precision == FRIT_PRECISION_F16);
  frit_workload_destroy(workload);
}

TEST(what_a_target_cannot_hold_is_unsupported, ON_HOST) {
  const FritTensorDesc descs[] = {FRIT_DESC(FRIT_F64, 4), FRIT_DESC(FRIT_I64, 4),
                                  FRIT_DESC(FRIT_F32, 1 << 26)};
  for (int i = 0; i < LENGTH(descs); i++) {
    FritOperatorGraph *graph = frit_graph_create();
    frit_output(graph, "y", frit_relu(graph, frit_input(graph, "x", &descs[i])));
    FritWorkload *workload = NULL;
    ASSERT_STATUS(frit_workload_build(graph, frit_target_preset("vulkan-minimum"), NULL, &workload),
                  FRIT_ERROR_UNSUPPORTED);
    ck_assert_ptr_null(workload);
    frit_graph_destroy(graph);
  }
}

TEST(bad_arguments_are_invalid, ON_HOST) {
  FritOperatorGraph *graph = scaled_by_constant(4, 0.5);
  const FritTarget *target = frit_target_preset("vulkan");
  FritTarget strange = *target;
  strange.dialect = (FritDialect)7;
  FritWorkload *workload = NULL;
  ck_assert_int_ne(frit_workload_build(NULL, target, NULL, &workload), FRIT_OK);
  ASSERT_STATUS(frit_workload_build(graph, NULL, NULL, &workload), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_workload_build(graph, &strange, NULL, &workload), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_workload_build(graph, target, NULL, NULL), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_workload_build(graph, target, &(FritBuildOptions){0}, &workload),
                FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_workload_build(graph, target,
                                    FRIT_BUILD_OPTIONS(.precision = (FritPrecision)9), &workload),
                FRIT_ERROR_INVALID);
  ck_assert_ptr_null(frit_target_preset("abacus"));
  ck_assert_ptr_nonnull(strstr(frit_last_error(), "abacus"));
  ck_assert_uint_eq(frit_workload_kernel_count(NULL, FRIT_STAGE_RUN), 0);
  frit_workload_destroy(NULL);
  frit_graph_destroy(graph);
}
