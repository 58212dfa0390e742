/* The order in which values are given to groups. */
#ifndef FRIT_CORE_FUSION_ORDER_H
#define FRIT_CORE_FUSION_ORDER_H

#include "core/ir/primitive.h"

typedef VECTOR(Value) Order;

/* Lists the values that the outputs need, each after its operands. */
Order order_values(Arena *arena, const Program *program);

#endif
