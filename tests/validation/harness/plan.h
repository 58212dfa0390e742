/* What must hold of any workload's kernels and memory plan. */
#ifndef FRIT_TESTS_PLAN_H
#define FRIT_TESTS_PLAN_H

#include "frit/workload.h"

/* The first rule that `workload` breaks, or NULL. Valid until the next call. */
const char *plan_fault(const FritWorkload *workload);

/* A stage's kernels, less those that finish a split sum. */
int plan_kernels(const FritWorkload *workload, FritStage stage);

/* The FritFeature bits that any kernel of a run uses. */
uint32_t plan_features(const FritWorkload *workload);

#endif
