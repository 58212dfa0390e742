/* The harness must notice the faults that it is there for. */
#include <string.h>

#include "harness/case.h"
#include "harness/image.h"
#include "harness/plan.h"

/* Whether the elements of `given` would pass for those of `expected`. */
static bool passes_for(const Twin *given, const Twin *expected) {
  const FritTensorDesc desc = desc_of(given, DENSE);
  Image image = image_of(given, &desc, 0, false);
  for (int64_t i = 0; i < given->count; i++) {
    const Number middle = (given->elements[i].low + given->elements[i].high) / 2;
    number_write(given->type, image.bytes + i * bytes_of(given->type),
                 number_as(given->type, middle));
  }
  image.twin = expected;
  return image_fault(&image) == NULL;
}

TEST(any_changed_byte_is_noticed, ON_HOST) {
  Case *test = case_open((Setup){0});
  const Twin *x = INPUT(test, FRIT_F16, SIZES(3, 5), .layout = GAPPED);
  const FritTensorDesc desc = desc_of(x, GAPPED);
  const Image image = image_of(x, &desc, 16, true);
  for (size_t i = 0; i < image.size; i++) {
    ck_assert_ptr_null(image_fault(&image));
    image.bytes[i] ^= 1;
    ck_assert_ptr_nonnull(image_fault(&image));
    image.bytes[i] ^= 1;
  }
  case_close(test);
}

TEST(an_unwritten_element_is_not_taken_for_nan, ON_HOST) {
  Case *test = case_open((Setup){0});
  const Twin *x = INPUT(test, FRIT_F32, SIZES(1), VALUES(NAN));
  const FritTensorDesc desc = desc_of(x, DENSE);
  const Image image = image_of(x, &desc, 0, false);
  ck_assert_ptr_nonnull(image_fault(&image));
  case_close(test);
}

TEST(silent_narrowing_is_noticed, ON_HOST) {
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, FRIT_F32, SIZES(8, 100));
  Twin *b = INPUT(test, FRIT_F32, SIZES(100, 8));
  const Twin *product = twin_matmul(a, b);
  ck_assert(passes_for(product, product));
  ck_assert(!passes_for(twin_matmul(twin_cast(twin_cast(a, FRIT_F16), FRIT_F32), b), product));
  case_close(test);
}

TEST(one_missing_term_of_a_long_sum_is_noticed, ON_HOST) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(50000), .is_coarse = true, VALUES(COARSE_STEP));
  const Twin *sum = twin_reduce(FRIT_REDUCE_SUM, x, FRIT_INTS(0), false);
  Twin *rest = twin_slice(x, 0, 1, INT64_MAX, 1);
  ck_assert(passes_for(sum, sum));
  ck_assert(!passes_for(twin_reduce(FRIT_REDUCE_SUM, rest, FRIT_INTS(0), false), sum));
  case_close(test);
}

TEST(one_gelu_does_not_pass_for_the_other, ON_HOST) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(16));
  const Twin *gelu = twin_unary(FRIT_OP_GELU, x);
  ck_assert(passes_for(gelu, gelu));
  ck_assert(!passes_for(twin_unary(FRIT_OP_GELU_TANH, x), gelu));
  case_close(test);
}

static void plan_without_int64(void *test) {
  FritTarget target = *frit_target_preset("vulkan-h100");
  target.features &= ~FRIT_FEATURE_INT64;
  ck_assert_ptr_null(case_plan(test, &target, (Run){0}));
}

/* The target has f64, but no exponential for it. */
TEST_LOOP(a_missing_type_excuses_no_other_refusal, ON_HOST, 2) {
  Case *test = case_open((Setup){.is_planned = true});
  case_output(twin_unary(FRIT_OP_EXP, INPUT(test, _i ? FRIT_F64 : FRIT_F32, SIZES(4))));
  case_output(twin_relu(INPUT(test, FRIT_I64, SIZES(5))));
  const char *failure = case_failure(plan_without_int64, test);
  ck_assert(_i ? failure && strstr(failure, "no exp for f64") : !failure);
  case_close(test);
}

TEST(a_missing_dependency_is_noticed, ON_HOST) {
  Case *test = case_open((Setup){.is_planned = true});
  case_output(twin_relu(twin_plus(F32(test, SIZES(16)), 1)));
  FritWorkload *workload = case_plan(test, frit_target_preset("vulkan"), (Run){.no_fusion = true});
  ((FritKernelInfo *)frit_workload_kernel(workload, FRIT_STAGE_RUN, 1))->dependency_count = 0;
  const char *fault = plan_fault(workload);
  ck_assert(fault && strstr(fault, "races with"));
  frit_workload_destroy(workload);
  case_close(test);
}
