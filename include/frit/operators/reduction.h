/* Reductions along axes, and the normalisations that are made of them. */
#ifndef FRIT_OPERATORS_REDUCTION_H
#define FRIT_OPERATORS_REDUCTION_H

#include "frit/graph.h"

typedef enum FritReduction {
  FRIT_REDUCE_SUM = 0,
  FRIT_REDUCE_MEAN = 1,
  FRIT_REDUCE_MAX = 2, /* Also "any" of bools. Of nothing, the type's least value. */
  FRIT_REDUCE_MIN = 3, /* Also "all" of bools. Of nothing, the type's greatest value. */
  FRIT_REDUCE_PRODUCT = 4,
  FRIT_REDUCE_L1 = 5, /* Σ |x| */
  FRIT_REDUCE_L2 = 6, /* √Σ x² */
  FRIT_REDUCE_SUM_SQUARE = 7,
  FRIT_REDUCE_LOG_SUM = 8,
  FRIT_REDUCE_LOG_SUM_EXP = 9,
} FritReduction;

/* Reduces exactly the axes that are listed. They stay with extent 1 if `keep_axes`. */
FRIT_API FritValue frit_reduce(FritOperatorGraph *graph, FritReduction reduction, FritValue x,
                               FritInts axes, bool keep_axes);

typedef struct FritArgOptions {
  size_t size;    /* sizeof(FritArgOptions) */
  bool keep_axis; /* It stays with extent 1. */
  bool last;      /* Of equal elements the last wins, not the first. */
} FritArgOptions;

#define FRIT_ARG_OPTIONS(...) (&(FritArgOptions){.size = sizeof(FritArgOptions), __VA_ARGS__})

/* Where along `axis` the FRIT_REDUCE_MAX or FRIT_REDUCE_MIN is, as an integer of `type`. A NaN
 * beats every number. */
FRIT_API FritValue frit_arg_reduce(FritOperatorGraph *graph, FritReduction reduction, FritValue x,
                                   int64_t axis, FritType type, const FritArgOptions *options);

/* The rest take floats. Their scales, biases and statistics may be of any float type. */

FRIT_API FritValue frit_softmax(FritOperatorGraph *graph, FritValue x, int64_t axis);
FRIT_API FritValue frit_log_softmax(FritOperatorGraph *graph, FritValue x, int64_t axis);

/* (x - mean) / √(variance + epsilon) × scale + bias, over `axes`. Scale and bias broadcast to x,
 * or are FRIT_NONE. */
FRIT_API FritValue frit_layer_norm(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                   FritValue bias, FritInts axes, double epsilon);

/* x / √(mean(x²) + epsilon) × scale, likewise. */
FRIT_API FritValue frit_rms_norm(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                 FritInts axes, double epsilon);

/* x over its length along `axis`, (Σ |x| ^ power) ^ (1 / power). Zeros stay zeros. */
FRIT_API FritValue frit_lp_norm(FritOperatorGraph *graph, FritValue x, int64_t axis, double power);

/* In the next four, x is [N, C, …]. Scale and bias are [C], or FRIT_NONE. */

/* Normalises by a given mean and variance, each [C]. */
FRIT_API FritValue frit_batch_norm(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                   FritValue bias, FritValue mean, FritValue variance,
                                   double epsilon);

/* Normalises each of `groups` runs of channels, in each sample. */
FRIT_API FritValue frit_group_norm(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                   FritValue bias, int64_t groups, double epsilon);

/* A group norm with a group for each channel. */
FRIT_API FritValue frit_instance_norm(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                      FritValue bias, double epsilon);

/* x / (bias + alpha / window × Σ x²) ^ beta, where the sum is over `window` channels. An even
 * window has its odd channel after the centre. */
FRIT_API FritValue frit_local_response_norm(FritOperatorGraph *graph, FritValue x, int64_t window,
                                            double alpha, double beta, double bias);

#endif
