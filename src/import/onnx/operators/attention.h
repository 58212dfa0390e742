/* The heads of attention, as ONNX's operators and onnxruntime's both lay them out. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_ATTENTION_H
#define FRIT_IMPORT_ONNX_OPERATORS_ATTENTION_H

#include "import/onnx/node.h"

enum { HEAD_AXIS = 1, POSITION_AXIS, DEPTH_AXIS, HEADED_RANK };

/* x as [batch, heads, positions, depth]. If it has rank 3, its heads lie side by side. */
FritValue split_heads(Node *node, FritValue x, int64_t heads);

/* Gives a result the form of the first input. */
FritValue join_heads(Node *node, FritValue y);

/* Puts x behind the input `past`, if there is one, and sets `output` to the result. */
FritValue append_to_cache(Node *node, FritValue x, size_t past, size_t output);

/* Zero, for none, unless the attribute is positive. */
double read_soft_cap(Node *node);

/* Rotates x by rows of the inputs `cosines` and `cosines` + 1: those at `positions`, if there are
 * any. */
FritValue rotate_heads(Node *node, FritValue x, size_t cosines, FritValue positions, int64_t pairs,
                       bool interleaved);

#endif
