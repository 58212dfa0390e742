/* Whether a device can run what was planned for a target. */
#ifndef FRIT_RUNTIME_COVERAGE_H
#define FRIT_RUNTIME_COVERAGE_H

#include "frit/context.h"

/* FRIT_ERROR_UNSUPPORTED, naming the first thing that the device lacks, unless it has all. */
FritStatus check_coverage(const FritDeviceInfo *device, const FritTarget *wanted);

#endif
