/* Reading a caller's target. */
#ifndef FRIT_CORE_WORKLOAD_TARGET_H
#define FRIT_CORE_WORKLOAD_TARGET_H

#include "frit/target.h"

enum {
  PTX_FEATURES = FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA,
  /* Those that need a subgroup size. */
  SUBGROUP_FEATURES = FRIT_FEATURE_SUBGROUPS | FRIT_FEATURE_COOPERATIVE_MATRIX | PTX_FEATURES,
};

/* Checks `given`, and copies it with its defaults filled in. */
FritStatus target_read(const FritTarget *given, FritTarget *target);

#endif
