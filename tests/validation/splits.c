/* Every split rank for every kind of sum, since the tuner may choose any. */
#include "core/fusion/splits.h"

#include "harness/case.h"
#include "runtime/tuner.h"

enum { ONLY_WHERE_NEEDED = 2, FOUR_TIMES = 4 };

typedef Twin *Maker(Case *test, int64_t length);

static Twin *reduction(Case *test, int64_t length) {
  Twin *x = INPUT(test, FRIT_F32, SIZES(2, length), .domain = {1, 2});
  return twin_reduce(FRIT_REDUCE_SUM, x, FRIT_INTS(1), false);
}

static Twin *product(Case *test, int64_t length) {
  Twin *x = INPUT(test, FRIT_F32, SIZES(7, length), .domain = {0, 1});
  return twin_relu(twin_matmul(x, CONSTANT(test, FRIT_F32, SIZES(length, 9), .domain = {0, 1})));
}

static Twin *attention(Case *test, int64_t length) {
  Twin *query = INPUT(test, FRIT_F32, SIZES(1, 1, 3, 16), .domain = {-2, 2});
  Twin *key = INPUT(test, FRIT_F32, SIZES(1, 1, length, 16), .domain = {-2, 2});
  return twin_attention(query, key, INPUT(test, FRIT_F32, key->shape), NULL,
                        FRIT_ATTENTION_OPTIONS(.scale = 0.25));
}

/* A large GPU splits each at this length, which is no multiple of a part's. */
static const struct {
  Maker *make;
  int64_t length;
} SUMS[] = {{reduction, 66001}, {product, 2501}, {attention, 1301}};

static Case *sum_case(Maker *make, int64_t length) {
  Case *test = case_open((Setup){.is_planned = true});
  case_output(make(test, length));
  return test;
}

static bool is_split(const Case *test, const FritTarget *target, const FritBuildOptions *options) {
  FritWorkload *workload = NULL;
  ck_assert_int_eq(frit_workload_build(test->graph, target, options, &workload), FRIT_OK);
  const size_t count = frit_workload_kernel_count(workload, FRIT_STAGE_RUN);
  frit_workload_destroy(workload);
  return count > 1;
}

TEST_LOOP(each_rank_is_right, ON_DEVICES, LENGTH(SUMS) * SPLIT_RANK_COUNT) {
  const uint32_t rank = _i % SPLIT_RANK_COUNT;
  const int row = _i / SPLIT_RANK_COUNT;
  case_finish(
      sum_case(SUMS[row].make, SUMS[row].length),
      (Run){.variant = AS_LARGE_GPU, .split_rank = rank, .is_split = rank != ONLY_WHERE_NEEDED});
}

TEST_LOOP(each_rank_plans_differently, ON_HOST, LENGTH(SUMS)) {
  Case *test = sum_case(SUMS[_i].make, SUMS[_i].length);
  const FritTarget *target = frit_target_preset("vulkan-h100");
  Digest plans[SPLIT_RANK_COUNT + 1];
  for (uint32_t rank = 0; rank <= SPLIT_RANK_COUNT; rank++) {
    FritWorkload *workload = case_plan(test, target, (Run){.split_rank = rank});
    plans[rank] = plan_digest(workload);
    frit_workload_destroy(workload);
    for (uint32_t earlier = 0; earlier < rank; earlier++) {
      ck_assert_int_eq(digest_equal(plans[earlier], plans[rank]), earlier == SPLIT_RANK_COUNT - 1);
    }
    ck_assert(!is_split(test, target, FRIT_BUILD_OPTIONS(.no_splits = true, .split_rank = rank)));
  }
  ck_assert(!is_split(test, target, FRIT_BUILD_OPTIONS(.split_rank = ONLY_WHERE_NEEDED)));
  case_close(test);
}

TEST_LOOP(more_parts_split_shorter_sums, ON_HOST, LENGTH(SUMS)) {
  Case *test = sum_case(SUMS[_i].make, SUMS[_i].length / 3);
  const FritTarget *target = frit_target_preset("vulkan-h100");
  ck_assert(!is_split(test, target, NULL));
  ck_assert(is_split(test, target, FRIT_BUILD_OPTIONS(.split_rank = FOUR_TIMES)));
  case_close(test);
}

TEST_LOOP(no_rank_drops_a_split_that_is_needed, ON_HOST, 2) {
  Case *test = _i ? sum_case(product, 1 << 16) : sum_case(attention, 9000);
  FritTarget target = *frit_target_preset("vulkan");
  target.is_cpu = true;
  for (uint32_t rank = 0; rank < SPLIT_RANK_COUNT; rank++) {
    ck_assert(is_split(test, &target, FRIT_BUILD_OPTIONS(.split_rank = rank)));
  }
  case_close(test);
}
