/* Views that look their positions up, for the operators that are built on them. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_GATHER_H
#define FRIT_CORE_GRAPH_OPERATORS_GATHER_H

#include "core/graph/lower.h"

/* A user's indices into an axis of `extent`, with the negative ones counted from its end. Fails if
 * the host can see that one is out of range. */
Value wrap_indices(Graph *graph, Value indices, int64_t extent);

/* The same, clamped to the axis, as integers of `type`. */
Value clamp_indices(Graph *graph, Value indices, int64_t extent, FritType type);

/* The row-major position that each tuple on the last axis of `indices` has among the axes of x
 * from `first`. */
Value flatten_tuples(Graph *graph, Value x, int first, Value indices);

/* A constant of indices below `extent`, so narrow that it asks for no needless 64-bit integers. */
Value index_table(Graph *graph, const int64_t *indices, const Shape *shape, int64_t extent);

/* `indices` has the rank of x, and stays inside it along every other axis. */
void require_element_indices(Graph *graph, Value x, Value indices, int axis);

/* A view with the shape of `lookup`, which gives the position along `axis`. `point` has the other
 * axes' positions. */
Value look_up(Graph *graph, Value x, Point point, int axis, Value lookup);

/* `point` for a view of `shape` that has `count` axes in place of the source's `axis`. */
Point point_around(Graph *graph, const Shape *shape, int axis, int count);

/* Replaces `axis` by the axes of `indices`, which are not negative. */
Value gather(Graph *graph, Value x, int axis, Value indices);

/* Gives the shape of `indices`, which are not negative: y[a, i, b] = x[a, indices[a, i, b], b]. */
Value gather_elements(Graph *graph, Value x, int axis, Value indices);

#endif
