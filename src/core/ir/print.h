/* The primitive graph as text, for whoever works on a lowering or a pass. */
#ifndef FRIT_CORE_IR_PRINT_H
#define FRIT_CORE_IR_PRINT_H

#include "core/base/text.h"
#include "core/ir/primitive.h"

/* A line for each primitive and each output, in which iN is the coordinate along axis N:
 *
 *   %2 f32[4] = view %0[i0 - 1] if i0 - 1 >= 0 else %1  # pad_1 */
void program_print(Text *text, const Program *program);

#endif
