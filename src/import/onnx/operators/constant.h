/* Constants from numbers that the host has. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_CONSTANT_H
#define FRIT_IMPORT_ONNX_OPERATORS_CONSTANT_H

#include "import/onnx/node.h"

/* A scalar and a vector of i64. */
FritValue constant_int(Node *node, int64_t number);
FritValue constant_ints(Node *node, FritInts ints);

/* A tensor of `type` from as many doubles as `extents` says. */
FritValue constant_reals(Node *node, FritType type, FritInts extents, const double *numbers);

#endif
