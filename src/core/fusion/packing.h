/* Keeps a quantized constant small in memory, and widens it as it is read. */
#ifndef FRIT_CORE_FUSION_PACKING_H
#define FRIT_CORE_FUSION_PACKING_H

#include "core/fusion/quantized.h"

/* integers - zero as `type`, for a constant: `prepare` stores its integers as densely as they go,
 * in the order of its axes, and each run widens them. */
Value widen_in_each_run(Program *program, const Quantized *constant, FritType type);

/* A map that is done in each run, even of constants. */
Value deferred_map(Program *program, FritOp op, Value a, Value b);

#endif
