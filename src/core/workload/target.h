/* Reading a caller's target. */
#ifndef FRIT_CORE_WORKLOAD_TARGET_H
#define FRIT_CORE_WORKLOAD_TARGET_H

#include "frit/target.h"

/* Checks `given`, and copies it with its defaults filled in. */
FritStatus target_read(const FritTarget *given, FritTarget *target);

#endif
