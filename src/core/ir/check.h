/* The rules of the primitive graph, checked as it grows. */
#ifndef FRIT_CORE_IR_CHECK_H
#define FRIT_CORE_IR_CHECK_H

#include "core/ir/primitive.h"

/* Fails the program's arena if `value` is too large, or breaks a rule: a fault of its lowering. */
void primitive_check(Program *program, Value value);

#endif
