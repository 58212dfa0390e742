/* Values' shapes and types. All of these fail the node rather than go out of bounds. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_SHAPE_H
#define FRIT_IMPORT_ONNX_OPERATORS_SHAPE_H

#include "import/onnx/node.h"

FritType type_of(Node *node, FritValue value);
int rank_of(Node *node, FritValue value);
FritInts extents_of(Node *node, FritValue value);
int64_t extent_of(Node *node, FritValue value, int64_t axis);

/* The product of the extents from axis `first` to before `end`. */
int64_t span_of(Node *node, FritValue value, int first, int end);

/* An axis of a shape of `rank`, counted from the first. */
int resolve_axis(Node *node, int64_t axis, int rank);

/* The list first, first + 1, …, end - 1. */
FritInts axis_range(Node *node, int first, int end);

/* A list that may be changed. */
int64_t *copy_ints(Node *node, FritInts ints);

/* `count` extents that add up to `whole`, each of `part` until too little is left. */
FritInts even_parts(Node *node, int64_t whole, int64_t part, size_t count);

/* For an operator that ONNX allows on other types too, with no rule for rounding the result. */
void refuse_unless_floats(Node *node, FritValue value);

void expect_rank(Node *node, FritValue value, const char *what, int rank);
void expect_count(Node *node, size_t count, const char *what, size_t expected);

/* Gives `value` axes of extent 1, so that its own start at `axis` of a shape of `rank`. */
FritValue align_to_axis(Node *node, FritValue value, int axis, int rank);

FritValue swap_axes(Node *node, FritValue value, int a, int b);

/* The part at one index of an axis, without that axis. */
FritValue take_at(Node *node, FritValue value, int64_t axis, int64_t at);

/* Each element's index along `axis` of x, in a shape that broadcasts to x. */
FritValue positions_along(Node *node, FritValue x, int axis, FritType type);

/* A cast, unless the value has that type. */
FritValue as_type(Node *node, FritValue value, FritType type);

/* Converts f16 and bf16 to f32, for work in several steps that should round only once. */
FritValue as_wide(Node *node, FritValue value);

#endif
