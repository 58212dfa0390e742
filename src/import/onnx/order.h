/* Putting nodes in an order in which they can run. ONNX asks for one, but common tools do not keep
 * to it. */
#ifndef FRIT_IMPORT_ONNX_ORDER_H
#define FRIT_IMPORT_ONNX_ORDER_H

#include "import/onnx/message.h"

/* Keeps the given order where it can. A cycle leaves by the arena. */
const NodeProto **order_nodes(Arena *arena, NodeProto *const *nodes, size_t count);

#endif
