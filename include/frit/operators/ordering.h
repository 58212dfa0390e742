/* Operators in which an element's result depends on the order of many others. */
#ifndef FRIT_OPERATORS_ORDERING_H
#define FRIT_OPERATORS_ORDERING_H

#include "frit/elementwise.h"
#include "frit/operators/reduction.h"

typedef struct FritScanOptions {
  size_t size;    /* sizeof(FritScanOptions) */
  bool exclusive; /* An element's result leaves that element out. */
  bool reverse;   /* It runs from the end of the axis. */
} FritScanOptions;

#define FRIT_SCAN_OPTIONS(...) (&(FritScanOptions){.size = sizeof(FritScanOptions), __VA_ARGS__})

/* The running FRIT_REDUCE_SUM, _PRODUCT, _MAX or _MIN along an axis. */
FRIT_API FritValue frit_scan(FritOperatorGraph *graph, FritReduction reduction, FritValue x,
                             int64_t axis, const FritScanOptions *options);

/* Where along `axis` the `count` greatest (FRIT_REDUCE_MAX) or least (FRIT_REDUCE_MIN) elements
 * are, best first, as integers of `type`. `frit_gather_elements` gives the elements. Of equal ones
 * the first wins, and NaN is greater than every number. The work is about count × the size of x. */
FRIT_API FritValue frit_top_k(FritOperatorGraph *graph, FritReduction reduction, FritValue x,
                              int64_t axis, int64_t count, FritType type);

/* The scatters give x with `updates` written where the gathers of the same name would read them.
 * `op` is FRIT_OP_IDENTITY to replace, where the last of several updates wins, or else FRIT_OP_ADD,
 * _MUL, _MAX or _MIN to combine. Results are the same on every run.
 *
 * Unless it replaces at indices that the host knows, a scatter compares each place with each index
 * that could name it, and is unsupported past 2^36 such pairs. */
FRIT_API FritValue frit_scatter_elements(FritOperatorGraph *graph, FritOp op, FritValue x,
                                         FritValue indices, FritValue updates, int64_t axis);
FRIT_API FritValue frit_scatter_nd(FritOperatorGraph *graph, FritOp op, FritValue x,
                                   FritValue indices, FritValue updates);

#endif
