/* Every tile candidate of every component, since the tuner may choose any. No extent is a multiple
 * of a tile. */
#include <string.h>

#include "harness/case.h"

static Twin *pointwise(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(67, 200));
  return twin_add(x, INPUT(test, type, SIZES(200)));
}

static Twin *transpose(Case *test, FritType type) {
  return twin_transpose(INPUT(test, type, SIZES(136, 200)), FRIT_INTS(1, 0));
}

static Twin *rows(Case *test, FritType type) {
  return twin_softmax(INPUT(test, type, SIZES(37, 520)), 1);
}

static Twin *columns(Case *test, FritType type) {
  return twin_reduce(FRIT_REDUCE_SUM, INPUT(test, type, SIZES(150, 72)), FRIT_INTS(0), false);
}

static Twin *stencil(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 24, 11, 13), .layout = CHANNELS_LAST);
  return twin_conv(x, CONSTANT(test, type, SIZES(24, 1, 3, 3)), NULL,
                   FRIT_CONV_OPTIONS(.groups = 24, .pads = {1, 1, 1, 1}));
}

static Twin *product(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(261, 136));
  return twin_relu(twin_matmul(x, CONSTANT(test, type, SIZES(136, 264))));
}

static Twin *byte_product(Case *test, FritType type) {
  Twin *x = twin_cast(INPUT(test, type, SIZES(133, 272)), FRIT_I32);
  return twin_matmul(x, twin_cast(CONSTANT(test, type, SIZES(272, 144)), FRIT_I32));
}

static Twin *convolution(Case *test, FritType type) {
  Twin *x = INPUT(test, type, SIZES(1, 24, 11, 13), .layout = CHANNELS_LAST);
  return twin_conv(x, CONSTANT(test, type, SIZES(72, 24, 3, 3)), NULL,
                   FRIT_CONV_OPTIONS(.pads = {1, 1, 1, 1}));
}

static Twin *attention(Case *test, FritType type) {
  Twin *query = INPUT(test, type, SIZES(1, 1, 133, 32), .domain = {-2, 2});
  Twin *key = INPUT(test, type, SIZES(1, 1, 200, 32), .domain = {-2, 2});
  return twin_attention(query, key, INPUT(test, type, key->shape), NULL,
                        FRIT_ATTENTION_OPTIONS(.causal = true, .causal_offset = 67));
}

static const struct {
  Twin *(*make)(Case *test, FritType type);
  FritType type;
  const char *component;
} KERNELS[] = {
    {pointwise, FRIT_F16, "pointwise"},
    {transpose, FRIT_F16, "pointwise"},
    {rows, FRIT_F32, "row"},
    {columns, FRIT_F16, "row"},
    {stencil, FRIT_F16, "stencil"},
    {product, FRIT_F32, "contraction"},
    {product, FRIT_F16, "contraction"},
    {byte_product, FRIT_I8, "contraction"},
    {convolution, FRIT_F16, "contraction"},
    {attention, FRIT_F32, "attention"},
    {attention, FRIT_F16, "attention"},
};

static Case *kernel_case(int row) {
  Case *test = case_open((Setup){.is_planned = true});
  case_output(KERNELS[row].make(test, KERNELS[row].type));
  return test;
}

/* Zero if the target is too small for the component. */
static int count_candidates(Case *test, int row, const FritTarget *target) {
  FritWorkload *workload = case_plan(test, target, (Run){0});
  uint32_t count = 0;
  for (size_t i = 0; !count && i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, i);
    if (strcmp(kernel->component, KERNELS[row].component) == 0) count = kernel->candidate_count;
  }
  frit_workload_destroy(workload);
  return (int)count;
}

TEST_LOOP(each_fits_its_target, ON_HOST, LENGTH(KERNELS)) {
  static const char *const PRESETS[] = {"vulkan-minimum", "opencl-h100", "vulkan-h100"};
  Case *test = kernel_case(_i);
  ck_assert_int_gt(count_candidates(test, _i, frit_target_preset("vulkan")), 1);
  for (int i = 0; i < LENGTH(PRESETS); i++) {
    const FritTarget *target = frit_target_preset(PRESETS[i]);
    for (int tile = count_candidates(test, _i, target) - 1; tile > 0; tile--) {
      frit_workload_destroy(case_plan(test, target, (Run){.tile = tile}));
    }
  }
  case_close(test);
}

/* A round takes a share of one kernel's candidates: those of a GPU, even on a CPU driver. */
enum { SHARES = 16 };

TEST_LOOP(each_is_right, ON_DEVICES | ONLY_HEAVY, SHARES *LENGTH(KERNELS)) {
  const int row = _i / SHARES;
  Case *test = kernel_case(row);
  Run run = {.variant = AS_LARGE_GPU};
  const FritTarget target = case_target(test, run);
  const int count = count_candidates(test, row, &target);
  ck_assert_int_gt(count, 0);
  for (run.tile = _i % SHARES; run.tile < count; run.tile += SHARES) case_run(test, run);
  case_close(test);
}
