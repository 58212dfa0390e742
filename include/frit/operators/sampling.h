/* Operators that read a tensor between its elements. */
#ifndef FRIT_OPERATORS_SAMPLING_H
#define FRIT_OPERATORS_SAMPLING_H

#include "frit/graph.h"

/* Nearest takes every type, and the others floats. */
typedef enum FritInterpolation {
  FRIT_INTERPOLATE_NEAREST = 0,
  FRIT_INTERPOLATE_LINEAR = 1,
  FRIT_INTERPOLATE_CUBIC = 2,
} FritInterpolation;

/* Where element i of a resized axis lies in the original. These are ONNX's modes. */
typedef enum FritCoordinates {
  FRIT_COORDINATES_HALF_PIXEL = 0,           /* (i + ½) / scale - ½ */
  FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC = 1, /* The same, centred if the extent was rounded. */
  FRIT_COORDINATES_PYTORCH_HALF_PIXEL = 2,   /* The same, but 0 for a lone element. */
  FRIT_COORDINATES_ALIGN_CORNERS = 3,        /* The first elements coincide, as do the last. */
  FRIT_COORDINATES_ASYMMETRIC = 4,           /* i / scale */
  FRIT_COORDINATES_CENTRES = 5,              /* (i + ½) / scale */
  FRIT_COORDINATES_CROP = 6,                 /* The corners align with `crop_start`, `crop_end`. */
} FritCoordinates;

/* Which element is the nearest. */
typedef enum FritRounding {
  FRIT_ROUND_HALF_DOWN = 0,
  FRIT_ROUND_HALF_UP = 1,
  FRIT_ROUND_DOWN = 2,
  FRIT_ROUND_UP = 3,
} FritRounding;

typedef struct FritResizeOptions {
  size_t size; /* sizeof(FritResizeOptions) */
  FritInterpolation interpolation;
  FritCoordinates coordinates;
  FritRounding rounding;
  bool antialias;           /* Shrinking widens a linear or cubic filter to match. */
  bool exclude_outside;     /* Taps outside x count for nothing, rather than as its edge. */
  double cubic_coefficient; /* By default -0.75. */
  /* By default the new extent over the old. If set, aligned corners span extent × scale. */
  double scales[FRIT_MAX_RANK];
  /* For FRIT_COORDINATES_CROP: set both on every axis. 0 is its first element and 1 its last. */
  double crop_start[FRIT_MAX_RANK];
  double crop_end[FRIT_MAX_RANK];
  double crop_fill; /* The result where the crop leaves x. */
} FritResizeOptions;

#define FRIT_RESIZE_OPTIONS(...) \
  (&(FritResizeOptions){.size = sizeof(FritResizeOptions), __VA_ARGS__})

/* Resamples x to `extents`, which has one for every axis. */
FRIT_API FritValue frit_resize(FritOperatorGraph *graph, FritValue x, FritInts extents,
                               const FritResizeOptions *options);

/* What lies beyond the edges of a sampled tensor. */
typedef enum FritBorder {
  FRIT_BORDER_ZEROS = 0,
  FRIT_BORDER_EDGE = 1,
  FRIT_BORDER_MIRROR = 2, /* With its mirrors at -1 and 1. */
} FritBorder;

typedef struct FritGridSampleOptions {
  size_t size; /* sizeof(FritGridSampleOptions) */
  FritInterpolation interpolation;
  FritBorder border;
  bool align_corners; /* -1 and 1 are the centres of the outer elements, not their outer edges. */
} FritGridSampleOptions;

#define FRIT_GRID_SAMPLE_OPTIONS(...) \
  (&(FritGridSampleOptions){.size = sizeof(FritGridSampleOptions), __VA_ARGS__})

/* Reads x [N, C, S spatial axes] at the points of `grid` [N, S axes, S], and gives [N, C, the
 * grid's S axes]. A point is floats from -1 to 1, with the coordinate for the last axis first. */
FRIT_API FritValue frit_grid_sample(FritOperatorGraph *graph, FritValue x, FritValue grid,
                                    const FritGridSampleOptions *options);

typedef enum FritRegionPool {
  FRIT_REGION_POOL_AVERAGE = 0, /* RoI Align: the mean of a bin's bilinear samples. */
  /* RoI Pool: the greatest pixel that a bin overlaps, or zero. A box is the pixels nearest to its
   * corners and all between. */
  FRIT_REGION_POOL_MAX = 1,
  /* ONNX's: the greatest of the weighted pixels in a bin's samples. */
  FRIT_REGION_POOL_MAX_TAP = 2,
} FritRegionPool;

typedef struct FritRegionPoolOptions {
  size_t size;  /* sizeof(FritRegionPoolOptions) */
  double scale; /* From a box's coordinates to pixels. By default 1. */
  /* In a bin, along each axis. By default its size in pixels, rounded up. Then, as with
   * FRIT_REGION_POOL_MAX, each bin visits every pixel of its image. */
  int64_t samples;
  bool half_pixel; /* Pixel i lies at i + ½, not at i, and a box may be smaller than a pixel. */
} FritRegionPoolOptions;

#define FRIT_REGION_POOL_OPTIONS(...) \
  (&(FritRegionPoolOptions){.size = sizeof(FritRegionPoolOptions), __VA_ARGS__})

/* Cuts R boxes out of x [N, C, H, W], divides each into `bins` (rows, columns), and gives [R, C,
 * rows, columns]. `boxes` is [R, 4]: left, top, right, bottom. `images` is [R]: indices along N. */
FRIT_API FritValue frit_region_pool(FritOperatorGraph *graph, FritRegionPool pool, FritValue x,
                                    FritValue boxes, FritValue images, FritInts bins,
                                    const FritRegionPoolOptions *options);

#endif
