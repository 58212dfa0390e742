/* The planner's rewrites must change neither a graph's numbers nor whether it can be built. */
#include <string.h>

#include "frit/frit.h"
#include "harness/case.h"
#include "harness/preset.h"

#define AROUND(middle) .domain = {(middle)*0.99, (middle)*1.01}

TEST(scores_that_equal_another_product_stay_apart, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = F32(test, SIZES(20, 16));
  Twin *keys = twin_transpose(x, FRIT_INTS(1, 0));
  case_output(twin_matmul(twin_softmax(twin_matmul(x, keys), -1), x));
  case_output(twin_matmul(twin_times(x, 2), keys));
  case_finish(test, (Run){.kernels = 2});
}

TEST(a_mean_keeps_its_divisor_before_it_narrows, ON_ALL) {
  Case *test = case_open((Setup){.narrows = true});
  Twin *x = F32(test, SIZES(4, 8, 3136), AROUND(25));
  Twin *means = twin_reduce(FRIT_REDUCE_MEAN, x, FRIT_INTS(2), false);
  case_output(twin_matmul(means, CONSTANT(test, FRIT_F32, SIZES(8, 8), AROUND(1))));
  case_finish(test, (Run){0});
}

TEST(a_diamond_whose_outputs_differ_in_shape_is_one_kernel, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *shared = twin_unary(FRIT_OP_EXP, F32(test, SIZES(6, 10)));
  case_output(twin_reshape(twin_relu(shared), FRIT_INTS(60)));
  case_output(twin_transpose(twin_times(shared, 3), FRIT_INTS(1, 0)));
  case_finish(test, (Run){.kernels = 1});
}

TEST(a_result_that_is_read_under_many_guards_is_computed_once, ON_ALL) {
  enum { SIDE = 32, LINKS = 24 };
  Case *test = case_open((Setup){0});
  Twin *y = twin_matmul(F32(test, SIZES(SIDE, 8)), F32(test, SIZES(8, SIDE)));
  for (int link = 1; link <= LINKS; link++) {
    const FritInts pads = link % 2 ? FRIT_INTS(0, link, 0, 0) : FRIT_INTS(link, 0, 0, 0);
    y = twin_add(y,
                 twin_pad(twin_slice(y, link % 2, link, SIDE, 1), pads, FRIT_PAD_CONSTANT, NULL));
  }
  case_output(y);
  case_finish(test, (Run){.kernels = 1});
}

TEST(attention_sees_every_one_of_very_many_keys, ON_VULKAN) {
  enum { KEYS = 100000 };
  Case *test = case_open((Setup){0});
  Twin *scores = twin_matmul(F32(test, SIZES(2, 8)), F32(test, SIZES(8, KEYS)));
  Twin *rising =
      twin_cast(twin_reshape(case_iota(test, FRIT_I32, KEYS), FRIT_INTS(KEYS, 1)), FRIT_F32);
  case_output(twin_matmul(twin_softmax(scores, -1), twin_broadcast(rising, FRIT_INTS(KEYS, 8))));
  case_finish(test, (Run){0});
}

TEST(attention_fits_whichever_way_its_operands_lie, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *queries = F32(test, SIZES(16, 64), .layout = COLUMN_MAJOR);
  Twin *weights = twin_softmax(twin_matmul(queries, F32(test, SIZES(64, 16))), -1);
  case_output(twin_matmul(weights, F32(test, SIZES(16, 64), .layout = COLUMN_MAJOR)));
  case_finish(test, (Run){.kernels = 1, .variant = AS_MINIMUM});
}

/* Whether f16 holds what the operator with this name returns. Something must hold it. */
static bool is_stored_as_f16(const FritWorkload *workload, const char *name) {
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    const FritTensorInfo *tensor = frit_workload_tensor(workload, i);
    if (strcmp(tensor->name, name) == 0) return tensor->desc->type == FRIT_F16;
  }
  ck_abort_msg("no tensor is named %s", name);
  return false;
}

TEST(squares_totals_and_masked_scores_do_not_narrow, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 8, 8));
  const FritValue weights = WEIGHTS(graph, 8, 8);
  frit_graph_name_operators(graph, "product");
  const FritValue y = frit_matmul(graph, x, weights);
  frit_graph_name_operators(graph, "squares");
  const FritValue squares = frit_mul(graph, y, y);
  frit_graph_name_operators(graph, "total");
  const FritValue total = frit_reduce(graph, FRIT_REDUCE_SUM, squares, FRIT_INTS(1), true);
  frit_graph_name_operators(graph, "masked");
  const FritValue masked = frit_add(graph, frit_matmul(graph, y, weights), x);
  frit_graph_name_operators(graph, "rest");
  frit_output(graph, "norm", frit_div(graph, y, total));
  frit_output(graph, "weights",
              frit_softmax(graph, frit_reshape(graph, masked, FRIT_INTS(4, 16)), -1));
  FritWorkload *workload = build(
      graph, "vulkan", FRIT_BUILD_OPTIONS(.precision = FRIT_PRECISION_F16, .no_fusion = true));
  ck_assert(is_stored_as_f16(workload, "product"));
  ck_assert(!is_stored_as_f16(workload, "squares"));
  ck_assert(!is_stored_as_f16(workload, "total"));
  ck_assert(!is_stored_as_f16(workload, "masked"));
  frit_workload_destroy(workload);
}

TEST(siblings_do_not_merge_past_a_binding, ON_HOST) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 16384, 64));
  const char *const names[] = {"a", "b", "c"};
  for (int i = 0; i < LENGTH(names); i++) {
    frit_output(graph, names[i],
                frit_softmax(graph, frit_matmul(graph, x, WEIGHTS(graph, 64, 1024)), -1));
  }
  FritWorkload *workload = build(graph, "vulkan-minimum", NULL);
  ck_assert_int_eq(plan_kernels(workload, FRIT_STAGE_RUN), 6);
  frit_workload_destroy(workload);
}

TEST(too_few_bindings_store_no_window, ON_HOST) {
  const FritTensorDesc image = FRIT_DESC(FRIT_F32, 4, 64, 128, 128);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue product =
      frit_mul(graph, frit_input(graph, "a", &image), frit_input(graph, "b", &image));
  const FritValue x =
      frit_add(graph, product, frit_input(graph, "c", &FRIT_DESC(FRIT_F32, 64, 1, 1)));
  frit_output(
      graph, "y",
      frit_conv(graph, x, WEIGHTS(graph, 64, 1, 5, 5), FRIT_NONE, FRIT_CONV_OPTIONS(.groups = 64)));
  FritWorkload *workload = build(graph, "vulkan-minimum", NULL);
  ck_assert_uint_eq(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH),
                    frit_desc_bytes(&image));
  frit_workload_destroy(workload);
}
