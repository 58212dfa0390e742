/* Operators that move elements and compute nothing. They take every type, and fuse into their
 * neighbours as index arithmetic. */
#ifndef FRIT_OPERATORS_MOVEMENT_H
#define FRIT_OPERATORS_MOVEMENT_H

#include "frit/graph.h"

/* The same elements in row-major order. One extent may be -1, for whatever is left. */
FRIT_API FritValue frit_reshape(FritOperatorGraph *graph, FritValue x, FritInts extents);

/* Removes axes of extent 1. */
FRIT_API FritValue frit_squeeze(FritOperatorGraph *graph, FritValue x, FritInts axes);

/* Inserts axes of extent 1, which `axes` numbers as in the result. */
FRIT_API FritValue frit_unsqueeze(FritOperatorGraph *graph, FritValue x, FritInts axes);

/* Axis N of the result is axis `order[N]` of x. */
FRIT_API FritValue frit_transpose(FritOperatorGraph *graph, FritValue x, FritInts order);

/* Broadcasts x against a shape, as an elementwise operator would. */
FRIT_API FritValue frit_broadcast(FritOperatorGraph *graph, FritValue x, FritInts extents);

/* Repeats all of x `repeats[N]` times along each axis N. */
FRIT_API FritValue frit_tile(FritOperatorGraph *graph, FritValue x, FritInts repeats);

/* Python's x[start:end:step] along one axis: a negative bound counts from the end, bounds beyond
 * the axis are clamped, and the step may be negative. */
FRIT_API FritValue frit_slice(FritOperatorGraph *graph, FritValue x, int64_t axis, int64_t start,
                              int64_t end, int64_t step);

/* Cuts an axis into `extents.count` parts, which add up to it, and writes them to `parts`. */
FRIT_API void frit_split(FritOperatorGraph *graph, FritValue x, int64_t axis, FritInts extents,
                         FritValue *parts);

/* Joins one or more values whose shapes differ only along `axis`. */
FRIT_API FritValue frit_concat(FritOperatorGraph *graph, const FritValue *parts, size_t count,
                               int64_t axis);

/* What two elements on each side make of "abcd". */
typedef enum FritPadMode {
  FRIT_PAD_CONSTANT = 0, /* 00 abcd 00 */
  FRIT_PAD_REFLECT = 1,  /* cb abcd cb */
  FRIT_PAD_EDGE = 2,     /* aa abcd dd */
  FRIT_PAD_WRAP = 3,     /* cd abcd ab */
} FritPadMode;

/* `pads` has the amount before each axis, then the amount after each. A negative amount removes
 * elements first. `fill` is one element for FRIT_PAD_CONSTANT, or FRIT_NONE for zero. */
FRIT_API FritValue frit_pad(FritOperatorGraph *graph, FritValue x, FritInts pads, FritPadMode mode,
                            FritValue fill);

/* Keeps the elements on and above, or on and below, a diagonal of the last two axes, and zeroes the
 * rest. Diagonal 0 is the main one, and 1 the next above it. */
FRIT_API FritValue frit_triangle(FritOperatorGraph *graph, FritValue x, int64_t diagonal,
                                 bool upper);

/* How the B × B pixels of a block, each with C channels, lie in one pixel's channels. */
typedef enum FritBlockOrder {
  FRIT_BLOCK_PIXELS_FIRST = 0,   /* [B, B, C], as in TensorFlow. */
  FRIT_BLOCK_CHANNELS_FIRST = 1, /* [C, B, B], as in PyTorch's pixel shuffle. */
} FritBlockOrder;

/* [N, C × B × B, H, W] → [N, C, H × B, W × B], and back. */
FRIT_API FritValue frit_depth_to_space(FritOperatorGraph *graph, FritValue x, int64_t block,
                                       FritBlockOrder order);
FRIT_API FritValue frit_space_to_depth(FritOperatorGraph *graph, FritValue x, int64_t block,
                                       FritBlockOrder order);

/* Replaces `axis` by the axes of `indices`: y[a, i, j, b] = x[a, indices[i, j], b].
 *
 * Indices are integers of any type, and a negative one counts from the end. One that is out of
 * range is an error if the host knows it, and is clamped if it comes at run time. */
FRIT_API FritValue frit_gather(FritOperatorGraph *graph, FritValue x, FritValue indices,
                               int64_t axis);

/* The result has the shape of `indices`, which have the rank of x and give the position along
 * `axis`: y[a, i, b] = x[a, indices[a, i, b], b]. */
FRIT_API FritValue frit_gather_elements(FritOperatorGraph *graph, FritValue x, FritValue indices,
                                        int64_t axis);

/* The last axis of `indices` holds positions along several axes of x, after the `batch_rank` axes
 * that both share: y[n, i, b] = x[n, indices[n, i, 0], indices[n, i, 1], b]. */
FRIT_API FritValue frit_gather_nd(FritOperatorGraph *graph, FritValue x, FritValue indices,
                                  int64_t batch_rank);

/* Bools with a new axis of extent `depth`, true at each index. One out of range gives none. */
FRIT_API FritValue frit_one_hot(FritOperatorGraph *graph, FritValue indices, int64_t depth,
                                int64_t axis);

#endif
