/* Graphs that are built for a preset target, and never run. */
#ifndef FRIT_TESTS_PRESET_H
#define FRIT_TESTS_PRESET_H

#include "frit/frit.h"
#include "harness/plan.h"
#include "harness/runner.h"

/* Its data would come at `prepare`. */
#define WEIGHTS(graph, ...) frit_constant(graph, NULL, &FRIT_DESC(FRIT_F32, __VA_ARGS__), NULL)

/* Checks the plan, and destroys the graph. */
static inline FritWorkload *build(FritOperatorGraph *graph, const char *preset,
                                  const FritBuildOptions *options) {
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(graph, frit_target_preset(preset), options, &workload));
  frit_graph_destroy(graph);
  const char *fault = plan_fault(workload);
  ck_assert_msg(!fault, "%s", fault);
  return workload;
}

#endif
