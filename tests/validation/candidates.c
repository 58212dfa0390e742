/* Every tile candidate of every component, since the tuner may choose any. No extent is a multiple
 * of a tile. */
#include <stdlib.h>
#include <string.h>

#include "harness/case.h"

/* Each makes its kernel with `count` rows, and `length` elements along the axis that it walks. */
typedef Twin *Maker(Case *test, FritType type, int64_t count, int64_t length);

static Twin *pointwise(Case *test, FritType type, int64_t count, int64_t length) {
  Twin *x = INPUT(test, type, SIZES(count, length));
  return twin_add(x, INPUT(test, type, SIZES(length)));
}

static Twin *transpose(Case *test, FritType type, int64_t count, int64_t length) {
  return twin_transpose(INPUT(test, type, SIZES(count + 3, length)), FRIT_INTS(1, 0));
}

static Twin *rows(Case *test, FritType type, int64_t count, int64_t length) {
  return twin_softmax(INPUT(test, type, SIZES(count / 7, 4 * length)), 1);
}

static Twin *columns(Case *test, FritType type, int64_t count, int64_t length) {
  Twin *x = INPUT(test, type, SIZES(length, count + 3));
  return twin_reduce(FRIT_REDUCE_SUM, x, FRIT_INTS(0), false);
}

static Twin *matrix_vector(Case *test, FritType type, int64_t count, int64_t length) {
  Twin *x = INPUT(test, FRIT_F16, SIZES(1, 4 * length));
  return twin_matmul(x, twin_cast(CONSTANT(test, type, SIZES(4 * length, count)), FRIT_F16));
}

static Twin *convolve(Case *test, FritType type, int64_t count, int64_t channels, int64_t groups) {
  Twin *x = INPUT(test, type, SIZES(1, channels, 7, count / 7), .layout = CHANNELS_LAST);
  return twin_conv(x, CONSTANT(test, type, SIZES(channels, channels / groups, 3, 3)), NULL,
                   FRIT_CONV_OPTIONS(.groups = groups, .pads = {1, 1, 1, 1}));
}

static Twin *stencil(Case *test, FritType type, int64_t count, int64_t length) {
  return convolve(test, type, count, length, length);
}

static Twin *convolution(Case *test, FritType type, int64_t count, int64_t length) {
  return convolve(test, type, count, length / 16 * 8, 1);
}

static Twin *product(Case *test, FritType type, int64_t count, int64_t length) {
  const FritType sum_type = is_real(type) ? type : FRIT_I32;
  Twin *x = twin_cast(INPUT(test, type, SIZES(count, length)), sum_type);
  return twin_matmul(x, twin_cast(CONSTANT(test, type, SIZES(length, count + 3)), sum_type));
}

static Twin *attention(Case *test, FritType type, int64_t count, int64_t length) {
  Twin *query = INPUT(test, type, SIZES(1, 1, count, 32), .domain = {-2, 2});
  Twin *key = INPUT(test, type, SIZES(1, 1, length + 64, 32), .domain = {-2, 2});
  return twin_attention(query, key, INPUT(test, type, key->shape), NULL,
                        FRIT_ATTENTION_OPTIONS(.causal = true, .causal_offset = length));
}

static const struct {
  Maker *make;
  FritType type;
  const char *component;
} KERNELS[] = {
    {pointwise, FRIT_F16, "pointwise"},
    {transpose, FRIT_F16, "pointwise"},
    {rows, FRIT_F32, "row"},
    {columns, FRIT_F16, "row"},
    {matrix_vector, FRIT_I8, "row"},
    {stencil, FRIT_F16, "stencil"},
    {product, FRIT_F32, "contraction"},
    {product, FRIT_F16, "contraction"},
    {product, FRIT_I8, "contraction"},
    {convolution, FRIT_F16, "contraction"},
    {attention, FRIT_F32, "attention"},
    {attention, FRIT_F16, "attention"},
};

static Case *kernel_case(int row, bool is_small) {
  Case *test = case_open((Setup){.is_planned = true});
  case_output(KERNELS[row].make(test, KERNELS[row].type, is_small ? 21 : 261, is_small ? 48 : 144));
  return test;
}

/* NULL if the target is too small for the component. */
static const FritKernelInfo *kernel_in(const FritWorkload *workload, int row) {
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, i);
    if (strcmp(kernel->component, KERNELS[row].component) == 0) return kernel;
  }
  return NULL;
}

static int count_candidates(Case *test, int row, const FritTarget *target) {
  FritWorkload *workload = case_plan(test, target, (Run){0});
  const FritKernelInfo *kernel = kernel_in(workload, row);
  const int count = kernel ? (int)kernel->candidate_count : 0;
  frit_workload_destroy(workload);
  return count;
}

/* The tuner would time a repeated tile twice, and knows a winner by its description. */
TEST_LOOP(each_fits_its_target_and_is_listed_once, ON_HOST, LENGTH(KERNELS)) {
  static const char *const PRESETS[] = {"vulkan-minimum", "opencl-h100", "vulkan-h100"};
  Case *test = kernel_case(_i, false);
  ck_assert_int_gt(count_candidates(test, _i, frit_target_preset("vulkan")), 1);
  for (int i = 0; i < LENGTH(PRESETS); i++) {
    const FritTarget *target = frit_target_preset(PRESETS[i]);
    const int count = count_candidates(test, _i, target);
    ck_assert(count > 0 || target == frit_target_preset("vulkan-minimum"));
    const char **tiles = case_allocate(test, count, sizeof *tiles);
    for (int tile = 0; tile < count; tile++) {
      FritWorkload *workload = case_plan(test, target, (Run){.tile = tile});
      tiles[tile] = case_format(test, "%s", kernel_in(workload, _i)->tile);
      frit_workload_destroy(workload);
      for (int earlier = 0; earlier < tile; earlier++) {
        if (strcmp(tiles[earlier], tiles[tile]) != 0) continue;
        ck_abort_msg("%s lists twice: %s", PRESETS[i], tiles[tile]);
      }
    }
  }
  case_close(test);
}

static long constant_in(const char *source, const char *definition) {
  const char *found = strstr(source, definition);
  ck_assert_ptr_nonnull(found);
  return strtol(found + strlen(definition), NULL, 0);
}

/* A thread that holds more numbers than a GPU has registers for is slow to compile and to run. */
TEST(no_attention_tile_overfills_a_thread, ON_HOST) {
  enum { REGISTERS = 255, TEAM_ROWS = 4, FETCH_WORDS = 4 };
  Case *test = case_open((Setup){.is_planned = true});
  Twin *key = INPUT(test, FRIT_F32, SIZES(1, 1, 6, 136));
  case_output(twin_attention(INPUT(test, FRIT_F32, SIZES(1, 2, 1, 136)), key,
                             INPUT(test, FRIT_F32, key->shape), NULL,
                             FRIT_ATTENTION_OPTIONS(.causal = true)));
  for (int tile = 0, count = 1; tile < count; tile++) {
    FritWorkload *workload =
        case_plan(test, frit_target_preset("vulkan-h100"), (Run){.tile = tile});
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, 0);
    count = (int)kernel->candidate_count;
    ck_assert_int_le(TEAM_ROWS * constant_in(kernel->source, "#define TEAM_COLUMNS ") +
                         FETCH_WORDS * constant_in(kernel->source, "#define MAX_FETCHES "),
                     REGISTERS);
    frit_workload_destroy(workload);
  }
  case_close(test);
}

/* Where two work-groups' operands fit in a unit, their slices do too, unless the tile is tall. */
TEST(slices_leave_room_for_a_second_group, ON_HOST) {
  enum { F16_PRODUCT = 7, CHUNK_BYTES = 16, TALL = 128 };
  FritTarget graphics = *frit_target_preset("vulkan-h100");
  graphics.unit_shared_bytes = 0;
  const FritTarget *target = &graphics;
  const long half = target->max_shared_bytes / CHUNK_BYTES / 2;
  Case *test = kernel_case(F16_PRODUCT, false);
  int paired = 0;
  for (int tile = count_candidates(test, F16_PRODUCT, target); tile-- > 0;) {
    FritWorkload *workload = case_plan(test, target, (Run){.tile = tile});
    const char *source = kernel_in(workload, F16_PRODUCT)->source;
    const long staged =
        constant_in(source, "#define STAGES ") * constant_in(source, "#define STAGE_CHUNKS ");
    if (staged <= half && constant_in(source, "#define TILE_ROWS ") <= TALL) {
      ck_assert_int_le(constant_in(source, "#define SHARED_CHUNKS "), half);
      paired++;
    }
    frit_workload_destroy(workload);
  }
  ck_assert_int_gt(paired, 0);
  case_close(test);
}

/* A round takes a share of one kernel's candidates: those of a GPU, even on a CPU driver. */
enum { SHARES = 16 };

TEST_LOOP(each_is_right, ON_DEVICES | ONLY_NAMED, SHARES *LENGTH(KERNELS)) {
  const int row = _i / SHARES;
  Case *test = kernel_case(row, false);
  Run run = {.variant = AS_LARGE_GPU};
  const FritTarget target = case_target(test, run);
  const int count = count_candidates(test, row, &target);
  ck_assert_int_gt(count, 0);
  for (run.tile = _i % SHARES; run.tile < count; run.tile += SHARES) case_run(test, run);
  case_close(test);
}

/* For Oclgrind, which interprets kernels and so finds races, but is slow. */
TEST_LOOP(small_ones_are_right, ON_OPENCL | ONLY_NAMED, LENGTH(KERNELS)) {
  Case *test = kernel_case(_i, true);
  const FritTarget target = case_target(test, (Run){.variant = AS_LARGE_GPU});
  const int count = count_candidates(test, _i, &target);
  ck_assert_int_gt(count, 0);
  case_run(test, (Run){.variant = AS_LARGE_GPU});
  case_finish(test, (Run){.variant = AS_LARGE_GPU, .tile = count / 3});
}
