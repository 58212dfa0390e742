/* The planner at its limits: on its own memory, and on the size of a tensor. */
#include <string.h>

#include "core/workload/workload.h"
#include "frit/frit.h"
#include "harness/runner.h"

#define GIB (INT64_C(1) << 30)

static FritOperatorGraph *chain_of_layers(int count) {
  FritOperatorGraph *graph = frit_graph_create();
  FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 40, 40));
  for (int i = 0; i < count; i++) x = frit_softmax(graph, frit_matmul(graph, x, x), 1);
  frit_output(graph, "y", x);
  return graph;
}

/* A rising limit is met in each pass in turn. The real one would take gigabytes to reach. */
TEST(planning_stops_at_its_limit_on_memory, ON_HOST) {
  enum { STEP_BYTES = 64 << 10, LEAST_REFUSALS = 10 };
  FritOperatorGraph *graph = chain_of_layers(40);
  const FritTarget *target = frit_target_preset("vulkan");
  FritWorkload *limited = NULL;
  size_t refusals = 0;
  for (; !limited; refusals += !limited) {
    const FritStatus status =
        workload_build_within(graph, target, NULL, (refusals + 1) * STEP_BYTES, &limited);
    ASSERT_STATUS(status, limited ? FRIT_OK : FRIT_ERROR_UNSUPPORTED);
    ck_assert(limited || strstr(frit_last_error(), "planning the graph needs more than"));
  }
  ck_assert_uint_ge(refusals, LEAST_REFUSALS);
  FritWorkload *usual = NULL;
  ASSERT_OK(frit_workload_build(graph, target, NULL, &usual));
  ck_assert(frit_workload_equal(limited, usual));
  frit_workload_destroy(limited);
  frit_workload_destroy(usual);
  frit_graph_destroy(graph);
}

static const struct {
  const char *preset;
  int64_t bytes;
  uint32_t lacks;
  bool is_addressed;
  const char *refusal;
} TENSORS[] = {
    {"vulkan-minimum", GIB / 8},
    {"vulkan-minimum", GIB / 8 + 4, .refusal = "binds at most"},
    {"vulkan-h100", 4 * GIB - 4},
    {"vulkan-h100", 4 * GIB, .is_addressed = true},
    {"vulkan-h100", 4 * GIB, FRIT_FEATURE_BUFFER_ADDRESSES, .refusal = "lacks buffer-addresses"},
    {"opencl-h100", 6 * GIB},
    {"opencl-h100", 8 * GIB + 4, .refusal = "32 bits"},
};

TEST_LOOP(a_large_tensor_is_bound_addressed_or_refused, ON_HOST, LENGTH(TENSORS)) {
  FritTarget target = *frit_target_preset(TENSORS[_i].preset);
  target.features &= ~TENSORS[_i].lacks;
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, TENSORS[_i].bytes / 4));
  frit_output(graph, "y", frit_relu(graph, x));
  FritWorkload *workload = NULL;
  ASSERT_STATUS(frit_workload_build(graph, &target, NULL, &workload),
                TENSORS[_i].refusal ? FRIT_ERROR_UNSUPPORTED : FRIT_OK);
  if (TENSORS[_i].refusal) {
    ck_assert_msg(strstr(frit_last_error(), TENSORS[_i].refusal), "%s", frit_last_error());
  } else {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, 0);
    ck_assert_int_eq(kernel->addressed_slots != 0, TENSORS[_i].is_addressed);
  }
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
}
