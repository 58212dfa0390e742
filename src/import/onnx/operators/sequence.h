/* Joining the elements of a sequence, which loops do too. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_SEQUENCE_H
#define FRIT_IMPORT_ONNX_OPERATORS_SEQUENCE_H

#include "import/onnx/node.h"

/* The elements of an input that must be a sequence. */
Items node_sequence(Node *node, size_t index);

/* Along an axis that they have, or along a new one. */
const Item *join_items(Node *node, Items elements, int64_t axis, bool is_new_axis);

#endif
