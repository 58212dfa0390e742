/* Matrix products, for the operators that are built on them. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_PRODUCT_H
#define FRIT_CORE_GRAPH_OPERATORS_PRODUCT_H

#include "core/graph/lower.h"

/* As `frit_matmul`, with the sums left widened. */
Value matmul(Graph *graph, Value a, Value b);

/* Exchanges the last two axes. */
Value transpose_matrices(Graph *graph, Value x);

#endif
