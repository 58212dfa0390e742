/* Reductions, for the operators that are built on them. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_REDUCTION_H
#define FRIT_CORE_GRAPH_OPERATORS_REDUCTION_H

#include "core/graph/lower.h"

/* FRIT_OP_MAX or FRIT_OP_MIN. Fails for any other reduction. */
FritOp read_extremum(Graph *graph, FritReduction reduction);

/* Of the places where x has its FRIT_OP_MAX or FRIT_OP_MIN `op` along `axes`, the one whose
 * `position`, which is not negative, is least or else greatest. The axes stay, with extent 1. */
Value position_of_best(Graph *graph, FritOp op, Value x, Axes axes, Value position, bool greatest);

/* (Σ |x| ^ power) ^ (1 / power). Fails unless the power is positive. */
Value lp_length(Graph *graph, Value x, Axes axes, double power);

Value softmax(Graph *graph, Value x, Axes axes);

#endif
