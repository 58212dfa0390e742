/* Convolutions and pools: a window slides over the S spatial axes of an [N, C, …] tensor.
 *
 * That is the order of the axes, not of memory: give inputs and outputs any strides, and Frit
 * chooses those of everything between. */
#ifndef FRIT_OPERATORS_WINDOW_H
#define FRIT_OPERATORS_WINDOW_H

#include "frit/graph.h"

#define FRIT_MAX_SPATIAL_RANK (FRIT_MAX_RANK - 2)

/* The two SAME kinds ignore `pads`, and pad so that an extent becomes ceil(extent / stride), or in
 * a transposed convolution extent × stride. */
typedef enum FritPadding {
  FRIT_PADDING_EXPLICIT = 0,
  FRIT_PADDING_SAME_UPPER = 1, /* An odd element of padding goes after the axis, */
  FRIT_PADDING_SAME_LOWER = 2, /* or before it. */
} FritPadding;

typedef struct FritConvOptions {
  size_t size;                              /* sizeof(FritConvOptions) */
  int64_t strides[FRIT_MAX_SPATIAL_RANK];   /* By default 1. */
  int64_t dilations[FRIT_MAX_SPATIAL_RANK]; /* By default 1. */
  /* S amounts before the axes, then S after: top, left, bottom, right. Negative ones crop. */
  int64_t pads[2 * FRIT_MAX_SPATIAL_RANK];
  FritPadding padding;
  int64_t groups; /* By default 1. With C groups the convolution is depthwise. */
  int64_t output_pads[FRIT_MAX_SPATIAL_RANK]; /* Transposed only: added after each axis. */
} FritConvOptions;

#define FRIT_CONV_OPTIONS(...) (&(FritConvOptions){.size = sizeof(FritConvOptions), __VA_ARGS__})

/* [N, C, …] and weights [M, C / groups, window…] give [N, M, …]. `bias` is [M], or FRIT_NONE. */
FRIT_API FritValue frit_conv(FritOperatorGraph *graph, FritValue x, FritValue weights,
                             FritValue bias, const FritConvOptions *options);

/* The transpose of the convolution with these options. Weights are [C, M / groups, window…]. An
 * extent E becomes (E - 1) × stride + (window - 1) × dilation + 1 + output pad - both pads. */
FRIT_API FritValue frit_conv_transpose(FritOperatorGraph *graph, FritValue x, FritValue weights,
                                       FritValue bias, const FritConvOptions *options);

/* A convolution of floats whose taps move by `offsets` and are then scaled by `mask`, if there is
 * one. A tap between elements is interpolated, with zeros outside x.
 *
 * The channels make R equal runs, each with its own offsets. For T taps in a window, `offsets` is
 * [N, R × T × S, the result's spatial axes], and `mask` is [N, R × T, those axes]. */
FRIT_API FritValue frit_deform_conv(FritOperatorGraph *graph, FritValue x, FritValue weights,
                                    FritValue bias, FritValue offsets, FritValue mask,
                                    const FritConvOptions *options);

typedef enum FritPool {
  FRIT_POOL_MAX = 0,
  FRIT_POOL_AVERAGE = 1,
  FRIT_POOL_LP = 2, /* (Σ |x| ^ power) ^ (1 / power) */
} FritPool;

typedef struct FritPoolOptions {
  size_t size;                              /* sizeof(FritPoolOptions) */
  int64_t window[FRIT_MAX_SPATIAL_RANK];    /* By default the whole axis: a global pool. */
  int64_t strides[FRIT_MAX_SPATIAL_RANK];   /* By default 1. */
  int64_t dilations[FRIT_MAX_SPATIAL_RANK]; /* By default 1. */
  int64_t pads[2 * FRIT_MAX_SPATIAL_RANK];  /* As a convolution's. */
  FritPadding padding;
  bool ceil_mode;  /* Keeps a last window that hangs over, unless it starts past x. */
  bool count_pads; /* An average's divisor counts padding, though not what hangs over that. */
  double power;    /* By default 2. */
} FritPoolOptions;

#define FRIT_POOL_OPTIONS(...) (&(FritPoolOptions){.size = sizeof(FritPoolOptions), __VA_ARGS__})

/* The maximum takes every type, and the others floats. */
FRIT_API FritValue frit_pool(FritOperatorGraph *graph, FritPool pool, FritValue x,
                             const FritPoolOptions *options);

/* Where FRIT_POOL_MAX finds each maximum first: its row-major position in all of x, as an integer
 * of `type`. */
FRIT_API FritValue frit_max_pool_positions(FritOperatorGraph *graph, FritValue x, FritType type,
                                           const FritPoolOptions *options);

#endif
