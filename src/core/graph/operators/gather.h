/* Views that look their positions up, for the operators that are built on them. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_GATHER_H
#define FRIT_CORE_GRAPH_OPERATORS_GATHER_H

#include "core/graph/lower.h"

/* A user's indices into an axis of `extent`, with the negative ones counted from its end. Fails if
 * the host can see that one is out of range. */
Value wrap_indices(Graph *graph, Value indices, int64_t extent);

/* A view with the shape of `lookup`, which gives the position along `axis`. `point` has the other
 * axes' positions. */
Value look_up(Graph *graph, Value x, Point point, int axis, Value lookup);

/* `point` for a view of `shape` that has `count` axes in place of the source's `axis`. */
Point point_around(Graph *graph, const Shape *shape, int axis, int count);

/* Replaces `axis` by the axes of `indices`, which are not negative. */
Value gather(Graph *graph, Value x, int axis, Value indices);

#endif
