/* Sampling between elements, for the operators that are built on it. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_GRID_SAMPLE_H
#define FRIT_CORE_GRAPH_OPERATORS_GRID_SAMPLE_H

#include "core/graph/lower.h"

/* Reads x [N, C, …] at points, and gives [N, C, the points' axes]. `places` has the coordinates, in
 * elements, along each spatial axis in turn, each as [N, 1, the points' axes]: of `place_rank`. */
Value sample_at(Graph *graph, Value x, const Value *places, int place_rank,
                const FritGridSampleOptions *options);

#endif
