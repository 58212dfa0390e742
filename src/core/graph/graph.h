/* What the planner reads of an OperatorGraph. */
#ifndef FRIT_CORE_GRAPH_GRAPH_H
#define FRIT_CORE_GRAPH_GRAPH_H

#include "core/ir/primitive.h"
#include "frit/graph.h"

/* The graph's primitives, some of which no output may need. Fails for NULL, or with the graph's
 * first error. */
FritStatus graph_program(const FritOperatorGraph *graph, const Program **program);

/* No tensor of the graph has this id or a later one. */
FritTensorId graph_next_id(const FritOperatorGraph *graph);

#endif
