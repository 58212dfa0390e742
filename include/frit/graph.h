/* The OperatorGraph: tensors and operators, as the user states them. It needs no device.
 *
 * An operator is a function that takes values and returns one; see elementwise.h and operators.h.
 * Errors are sticky: after the first, every such call returns FRIT_NONE and does nothing, so state
 * the whole graph and look once, with `frit_graph_status` or `frit_workload_build`.
 *
 * A graph copies whatever it is given, unless that is lent. One thread at a time may use it. */
#ifndef FRIT_GRAPH_H
#define FRIT_GRAPH_H

#include "frit/descriptor.h"

typedef struct FritOperatorGraph FritOperatorGraph;

/* A tensor of a graph. That of an input or a constant is also its id in packs. */
typedef FritTensorId FritValue;

/* No value: an operand that is left out, or the result of a call that failed. */
#define FRIT_NONE ((FritValue)0)

/* Axes or extents, which the caller owns. Everywhere, a negative axis counts from the last. */
typedef struct FritInts {
  const int64_t *items;
  size_t count;
} FritInts;

/* Lists written in place: FRIT_INTS(0, 2, 1). C only. */
#define FRIT_INTS(...) \
  ((FritInts){(const int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#define FRIT_NO_INTS ((FritInts){NULL, 0})

/* NULL when out of memory. Every function takes that as a graph that has failed. */
FRIT_API FritOperatorGraph *frit_graph_create(void);
FRIT_API void frit_graph_destroy(FritOperatorGraph *graph);

/* The graph's first error, whose message it puts in `frit_last_error`. */
FRIT_API FritStatus frit_graph_status(const FritOperatorGraph *graph);

/* Forgets the error. The call that failed has added nothing, so the graph can go on. */
FRIT_API void frit_graph_clear_error(FritOperatorGraph *graph);

/* Names all operators from now on, for messages and for a workload's kernels. With NULL, as at the
 * start, each gets a name such as "conv_3". */
FRIT_API void frit_graph_name_operators(FritOperatorGraph *graph, const char *name);

/* A tensor that is bound at each run. Here and below, `name` may be NULL. */
FRIT_API FritValue frit_input(FritOperatorGraph *graph, const char *name,
                              const FritTensorDesc *desc);

/* A tensor that never changes. `data` has `frit_desc_bytes(desc)` bytes. If it is NULL, the data
 * must be given by id to `frit_operator_prepare`. */
FRIT_API FritValue frit_constant(FritOperatorGraph *graph, const char *name,
                                 const FritTensorDesc *desc, const void *data);

typedef void FritReleaseFunction(void *user_data);

/* The same with no copy. `data` is not NULL, needs no alignment, and must stay as it is until
 * `release` is called: once the graph and its workloads are destroyed and their operators are
 * prepared or destroyed, on the thread that does the last of these. It is called exactly once, even
 * if this call fails, and must not call Frit. It may be NULL, for data that outlasts them all. */
FRIT_API FritValue frit_constant_lent(FritOperatorGraph *graph, const char *name,
                                      const FritTensorDesc *desc, const void *data,
                                      FritReleaseFunction *release, void *user_data);

/* One number, rounded to its type: with rank 0, or in every element. It takes no memory. */
FRIT_API FritValue frit_scalar(FritOperatorGraph *graph, FritType type, double number);
FRIT_API FritValue frit_fill(FritOperatorGraph *graph, FritType type, FritInts extents,
                             double number);

/* The vector 0, 1, …, count - 1. It takes no memory. */
FRIT_API FritValue frit_iota(FritOperatorGraph *graph, FritType type, int64_t count);

/* Has each run write `value` to a dense tensor, and returns that tensor's id, which is new. Any
 * value may be an output, any number of times. */
FRIT_API FritTensorId frit_output(FritOperatorGraph *graph, const char *name, FritValue value);

/* The same, with the strides and alignment of `desc`, whose type and shape must be the value's. */
FRIT_API FritTensorId frit_output_as(FritOperatorGraph *graph, const char *name, FritValue value,
                                     const FritTensorDesc *desc);

/* A value's type and shape, which live as long as the graph. Inputs, constants and outputs also
 * have their strides. NULL if the graph has no such value. */
FRIT_API const FritTensorDesc *frit_value_desc(const FritOperatorGraph *graph, FritValue value);

/* True if the value depends on no input, and on no constant whose data is still to come. */
FRIT_API bool frit_value_is_known(const FritOperatorGraph *graph, FritValue value);

/* Computes a known value on the host, densely and in its own type, into `data`, which has room for
 * `bytes`. It is meant for shapes and other small values: more than a few seconds of work is
 * FRIT_ERROR_UNSUPPORTED. A failure does not stick to the graph. */
FRIT_API FritStatus frit_value_evaluate(FritOperatorGraph *graph, FritValue value, void *data,
                                        size_t bytes);

#endif
