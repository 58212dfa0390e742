/* The reference for resizing, one axis after another, and for grid sampling. */
#include "reference/plain.h"

/* Far below the distance between two coordinates, and far above the error in one. */
#define TIE 1e-9

typedef struct Resizing {
  const FritResizeOptions *options;
  int axis;
  double old_extent;
  double new_extent;
  double scale;
} Resizing;

static double crop_coordinate(const Resizing *resizing, double fraction) {
  const double start = resizing->options->crop_start[resizing->axis];
  const double end = resizing->options->crop_end[resizing->axis];
  return (start + (end - start) * fraction) * (resizing->old_extent - 1);
}

static double coordinate_of(const Resizing *resizing, int64_t index) {
  const double i = (double)index;
  const double centre = (i + 0.5) / resizing->scale;
  const double unrounded = resizing->scale * resizing->old_extent;
  const bool is_lone = resizing->new_extent == 1;
  switch (resizing->options->coordinates) {
    case FRIT_COORDINATES_HALF_PIXEL: return centre - 0.5;
    case FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC:
      return resizing->old_extent / 2 * (1 - resizing->new_extent / unrounded) + centre - 0.5;
    case FRIT_COORDINATES_PYTORCH_HALF_PIXEL: return is_lone ? 0 : centre - 0.5;
    case FRIT_COORDINATES_ALIGN_CORNERS:
      return is_lone ? 0 : i * (resizing->old_extent - 1) / (resizing->new_extent - 1);
    case FRIT_COORDINATES_ASYMMETRIC: return i / resizing->scale;
    case FRIT_COORDINATES_CENTRES: return centre;
    default: return crop_coordinate(resizing, is_lone ? 0.5 : i / (resizing->new_extent - 1));
  }
}

static double nearest_to(double coordinate, FritRounding rounding) {
  switch (rounding) {
    case FRIT_ROUND_HALF_DOWN: return ceil(coordinate - 0.5 - TIE);
    case FRIT_ROUND_HALF_UP: return floor(coordinate + 0.5 + TIE);
    case FRIT_ROUND_DOWN: return floor(coordinate + TIE);
    default: return ceil(coordinate - TIE);
  }
}

static double filter_weight(const FritResizeOptions *options, double distance) {
  if (options->interpolation == FRIT_INTERPOLATE_LINEAR) return fmax(1 - distance, 0);
  const double a = options->cubic_coefficient != 0 ? options->cubic_coefficient : -0.75;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

static Interval element_near(const Twin *x, Sizes point, int axis, double at) {
  point.at[axis] = (int64_t)fmin(fmax(at, 0), (double)x->shape.at[axis] - 1);
  return x->elements[position_at(&x->shape, &point)];
}

static Interval interpolate(const Twin *x, const Resizing *resizing, Sizes point, double centre) {
  const FritResizeOptions *options = resizing->options;
  const double squeeze = options->antialias ? fmin(resizing->scale, 1) : 1;
  const int reach = (int)ceil(2 / squeeze);
  /* A coordinate in f32 is off by a few units in its last place, and the weights follow it. */
  const double slack = 4 * epsilon_of(x->type) * (resizing->old_extent + 4);
  Sum sum = {.type = x->type};
  double total = 0;
  for (int tap = -reach; tap <= reach; tap++) {
    const double at = floor(centre) + tap;
    if (options->exclude_outside && (at < 0 || at >= resizing->old_extent)) continue;
    const double weight = filter_weight(options, fabs(at - centre) * squeeze);
    sum_add(&sum, element_near(x, point, resizing->axis, at), widened(exactly(weight), 0, slack));
    total += weight;
  }
  return interval_apply(FRIT_OP_DIV, x->type, sum_total(&sum), exactly(total), exactly(0));
}

static Interval sample(const Twin *x, const Resizing *resizing, Sizes point) {
  const FritResizeOptions *options = resizing->options;
  const double centre = coordinate_of(resizing, point.at[resizing->axis]);
  const bool is_outside = centre < -TIE || centre > resizing->old_extent - 1 + TIE;
  if (options->coordinates == FRIT_COORDINATES_CROP && is_outside) {
    return exactly(options->crop_fill);
  }
  if (options->interpolation != FRIT_INTERPOLATE_NEAREST) {
    return interpolate(x, resizing, point, centre);
  }
  return element_near(x, point, resizing->axis, nearest_to(centre, options->rounding));
}

static const Twin *resize_axis(const Twin *x, int axis, int64_t extent,
                               const FritResizeOptions *options) {
  Resizing resizing = {options, axis, (double)x->shape.at[axis], (double)extent,
                       options->scales[axis]};
  if (resizing.scale == 0) resizing.scale = resizing.new_extent / resizing.old_extent;
  if (resizing.scale == 1 && options->coordinates != FRIT_COORDINATES_CROP) return x;
  Sizes shape = x->shape;
  shape.at[axis] = extent;
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] = sample(x, &resizing, point_at(&shape, i));
  }
  return result;
}

Twin *twin_resize(Twin *x, FritInts extents, const FritResizeOptions *options) {
  const Twin *result = x;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    result = resize_axis(result, axis, extents.items[axis], options);
  }
  const FritValue value = frit_resize(graph_of(x), x->value, extents, options);
  const char *call = case_format(x->owner, "resize(interpolation %d, coordinates %d, rounding %d)",
                                 options->interpolation, options->coordinates, options->rounding);
  return plain_finish(result, x->type, value, call, OPERANDS(x));
}

/* Folds a coordinate, or a tap's place, back into the axis. */
static double within_border(double at, double extent, const FritGridSampleOptions *options) {
  if (options->border == FRIT_BORDER_ZEROS) return at;
  const double margin = options->align_corners ? 0 : 0.5;
  const double span = extent - 1 + 2 * margin;
  if (options->border == FRIT_BORDER_MIRROR) at = fabs(remainder(at + margin, 2 * span)) - margin;
  return fmin(fmax(at, 0), extent - 1);
}

/* Adds the taps along `axis` and the axes after it. `where` has the last axis first. */
static void add_taps(Sum *sum, const Twin *x, Sizes point, int axis, const Interval *where,
                     double weight, const FritGridSampleOptions *options) {
  if (axis == x->shape.rank) {
    const double slack = options->interpolation ? 64 * epsilon_of(x->type) : 0;
    sum_add(sum, x->elements[position_at(&x->shape, &point)], widened(exactly(weight), 0, slack));
    return;
  }
  const double extent = (double)x->shape.at[axis];
  const double fraction = (double)(where[x->shape.rank - 1 - axis].low + 1) / 2;
  const double centre = options->align_corners ? fraction * (extent - 1) : fraction * extent - 0.5;
  const FritResizeOptions filter = {.interpolation = options->interpolation};
  const int reach = options->interpolation == FRIT_INTERPOLATE_NEAREST ? 0 : 2;
  for (int tap = -reach; tap <= reach; tap++) {
    const double at = within_border(rint(centre) + tap, extent, options);
    if (at < 0 || at >= extent) continue;
    point.at[axis] = (int64_t)at;
    const double share = reach ? filter_weight(&filter, fabs(rint(centre) + tap - centre)) : 1;
    add_taps(sum, x, point, axis + 1, where, weight * share, options);
  }
}

Twin *twin_grid_sample(Twin *x, Twin *grid, const FritGridSampleOptions *options) {
  const int spatial_rank = x->shape.rank - 2;
  Sizes shape = x->shape;
  for (int i = 0; i < spatial_rank; i++) shape.at[i + 2] = grid->shape.at[i + 1];
  Twin *result = plain_new(x, x->type, shape);
  const int64_t points = result->count / shape.at[0] / shape.at[1];
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&shape, i);
    Sum sum = {.type = x->type};
    add_taps(&sum, x, point, 2, grid->elements + (point.at[0] * points + i % points) * spatial_rank,
             1, options);
    result->elements[i] = sum_total(&sum);
  }
  const char *call = case_format(x->owner, "grid_sample(interpolation %d, border %d)",
                                 options->interpolation, options->border);
  return plain_finish(result, x->type,
                      frit_grid_sample(graph_of(x), x->value, grid->value, options), call,
                      OPERANDS(x, grid));
}
