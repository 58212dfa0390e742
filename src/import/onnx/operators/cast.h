/* Inputs and outputs of any type, the narrow ones too. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_CAST_H
#define FRIT_IMPORT_ONNX_OPERATORS_CAST_H

#include "import/onnx/node.h"

const DataType *node_input_type(Node *node, size_t index);

/* The numbers that an input stands for. Small floats become f32. */
FritValue node_numbers(Node *node, size_t index);

/* Sets the first output to `numbers` as `type`: integers that it holds, or floats to round. Returns
 * FRIT_NONE. */
FritValue node_set_numbers(Node *node, FritValue numbers, const DataType *type);

#endif
