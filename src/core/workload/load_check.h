/* What the runtime takes for granted of a workload, which a file need not hold to. */
#ifndef FRIT_CORE_WORKLOAD_LOAD_CHECK_H
#define FRIT_CORE_WORKLOAD_LOAD_CHECK_H

#include "frit/workload.h"

/* The first way in which the workload's parts do not fit together, or NULL. */
const char *find_workload_fault(const FritWorkload *workload);

#endif
