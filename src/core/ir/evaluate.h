/* The host evaluator: it runs any primitive, plainly and slowly. */
#ifndef FRIT_CORE_IR_EVALUATE_H
#define FRIT_CORE_IR_EVALUATE_H

#include "core/ir/primitive.h"

/* The elements of `value` in row-major order, as a kernel's registers would hold them. It visits
 * only what `value` depends on, and fails the arena at an input or a constant with no data. */
const Scalar *evaluate(Arena *arena, Value value);

#endif
