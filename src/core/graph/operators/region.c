/* Pools over boxes that come at run time. Along each axis a bin has a list of taps, and it folds
 * the pixels at every pair of them.
 *
 * Values along one axis are [box, bin, tap], with an axis for the samples where they need one. */
#include <math.h>

#include "core/graph/operators/gather.h"

enum { BOX_AXIS, BIN_AXIS, TAP_AXIS, SAMPLE_AXIS };
enum { BOX_NUMBERS = 4, MAX_SAMPLES = 1 << 10 };

/* Samples that are counted by their bin's size lie over half a pixel apart, so no more than this
 * many are within a pixel of any one, with one to spare at each end. */
enum { NEAR_SAMPLES = 6 };

typedef struct Span {
  const FritRegionPoolOptions *options;
  int64_t extent; /* Of the image. */
  int64_t bins;
  Value start; /* Of each box. */
  Value end;
} Span;

typedef struct Taps {
  Value pixel;  /* As a float. */
  Value weight; /* Zero for a pixel that is not in the bin. */
} Taps;

static Value count_along(Graph *graph, const Span *span, int axis, int64_t count) {
  return place_at(graph, positions(graph, type_widened(span->start->type), &SHAPE(count), 0), axis,
                  SAMPLE_AXIS + 1);
}

static Value round_half_away(Graph *graph, Value x) {
  return map1(graph, FRIT_OP_TRUNC,
              scale_and_shift(graph, map1(graph, FRIT_OP_SIGN, x), number(graph, x, 0.5), x));
}

/* Every pixel is a tap. Distances are multiplied by the bins, so that they stay whole. */
static Taps overlapping_pixels(Graph *graph, const Span *span) {
  const Value start = round_half_away(graph, span->start);
  const Value last = map2(graph, FRIT_OP_SUB, round_half_away(graph, span->end), start);
  const Value size = map_with(graph, FRIT_OP_ADD, map1(graph, FRIT_OP_RELU, last), 1);
  const Value pixel = count_along(graph, span, TAP_AXIS, span->extent);
  const Value bin = map2(graph, FRIT_OP_MUL, count_along(graph, span, BIN_AXIS, span->bins), size);
  const Value into_box = scaled(graph, map2(graph, FRIT_OP_SUB, pixel, start), (double)span->bins);
  const Value into_bin = map2(graph, FRIT_OP_SUB, into_box, bin);
  const Value starts_in_time = map2(graph, FRIT_OP_LESS, into_bin, size);
  const Value overlaps =
      map2(graph, FRIT_OP_AND, map_with(graph, FRIT_OP_GREATER, into_bin, (double)-span->bins),
           starts_in_time);
  return (Taps){pixel, convert(graph, overlaps, start->type)};
}

/* A bin's samples. */
typedef struct Grid {
  Value first;
  Value step;
  Value count;
} Grid;

/* ceil(size / bins), on a device whose division is not exact too. */
static Value pixels_in_bin(Graph *graph, Value size, double bins) {
  const Value nearest = map1(graph, FRIT_OP_ROUND, scaled(graph, size, 1 / bins));
  const Value is_short = map2(graph, FRIT_OP_LESS, scaled(graph, nearest, bins), size);
  return map2(graph, FRIT_OP_ADD, nearest, convert(graph, is_short, size->type));
}

static Grid lay_grid(Graph *graph, const Span *span) {
  const FritRegionPoolOptions *options = span->options;
  Value size = map2(graph, FRIT_OP_SUB, span->end, span->start);
  if (!options->half_pixel) size = map_with(graph, FRIT_OP_MAX, size, 1);
  const Value bin = scaled(graph, size, 1 / (double)span->bins);
  const Value count = options->samples ? number(graph, size, (double)options->samples)
                                       : pixels_in_bin(graph, size, (double)span->bins);
  const Value step = map2(graph, FRIT_OP_DIV, bin, map_with(graph, FRIT_OP_MAX, count, 1));
  const Value origin = map_with(graph, FRIT_OP_SUB, span->start, options->half_pixel ? 0.5 : 0);
  const Value start =
      scale_and_shift(graph, count_along(graph, span, BIN_AXIS, span->bins), bin, origin);
  return (Grid){map2(graph, FRIT_OP_ADD, start, scaled(graph, step, 0.5)), step, count};
}

/* What `pixel` gives to a sample at `place`. One that is over a pixel outside the image is zero. */
static Value share_of(Graph *graph, const Span *span, Value place, Value pixel) {
  const double extent = (double)span->extent;
  const Value is_near = map2(graph, FRIT_OP_EQUAL, place, clamp(graph, place, -1, extent));
  const Value distance =
      map1(graph, FRIT_OP_ABS, map2(graph, FRIT_OP_SUB, clamp(graph, place, 0, extent - 1), pixel));
  const Value share = map2(graph, FRIT_OP_SUB, number(graph, distance, 1), distance);
  return select_or(graph, is_near, map1(graph, FRIT_OP_RELU, share), 0);
}

/* Each sample has two taps. */
static Taps taps_of_samples(Graph *graph, const Span *span, const Grid *grid) {
  const Value sample = count_along(graph, span, TAP_AXIS, span->options->samples);
  const Value place = scale_and_shift(graph, sample, grid->step, grid->first);
  const Value below = map1(graph, FRIT_OP_FLOOR, clamp(graph, place, 0, (double)span->extent - 1));
  const Value pixel = map2(graph, FRIT_OP_ADD, below, count_along(graph, span, SAMPLE_AXIS, 2));
  return (Taps){map_with(graph, FRIT_OP_MIN, pixel, (double)span->extent - 1),
                share_of(graph, span, place, pixel)};
}

/* The number of samples is not known, so every pixel is a tap, and adds up those near it. */
static Taps taps_of_pixels(Graph *graph, const Span *span, const Grid *grid) {
  const Value pixel = count_along(graph, span, TAP_AXIS, span->extent);
  const Value reach = map2(graph, FRIT_OP_SUB, map_with(graph, FRIT_OP_SUB, pixel, 1), grid->first);
  const Value skipped = map1(graph, FRIT_OP_FLOOR, map2(graph, FRIT_OP_DIV, reach, grid->step));
  const Value near = count_along(graph, span, SAMPLE_AXIS, NEAR_SAMPLES);
  const Value sample = map2(graph, FRIT_OP_ADD, map1(graph, FRIT_OP_RELU, skipped), near);
  const Value place = scale_and_shift(graph, sample, grid->step, grid->first);
  const Value share = share_of(graph, span, place, pixel);
  const Value shares = select_or(graph, map2(graph, FRIT_OP_LESS, sample, grid->count), share, 0);
  return (Taps){pixel, reduce(graph, FRIT_OP_ADD, shares, one_axis(SAMPLE_AXIS))};
}

static Taps taps_of(Graph *graph, FritRegionPool pool, const Span *span) {
  if (pool == FRIT_REGION_POOL_MAX) return overlapping_pixels(graph, span);
  const Grid grid = lay_grid(graph, span);
  Taps taps = (span->options->samples ? taps_of_samples : taps_of_pixels)(graph, span, &grid);
  if (pool == FRIT_REGION_POOL_AVERAGE) {
    taps.weight =
        map2(graph, FRIT_OP_DIV, taps.weight, map_with(graph, FRIT_OP_MAX, grid.count, 1));
  }
  return taps;
}

/* The values of both axes are [channel, box, row bin, column bin, row tap, column tap]. */
enum { ROW_BIN_AXIS = 2, ROW_TAP_AXIS = 4, PAIR_RANK = 6 };

/* `axis` is 0 for the rows and 1 for the columns. */
static Value pair_up(Graph *graph, Value along_one, int axis) {
  const Axes others = one_axis(0) | one_axis(ROW_BIN_AXIS + !axis) | one_axis(ROW_TAP_AXIS + !axis);
  return unsqueeze(graph, merge_axes(graph, along_one, TAP_AXIS), others);
}

static Value fold_taps(Graph *graph, FritRegionPool pool, Value pixels, Value weight) {
  const Axes taps = axes_range(ROW_TAP_AXIS, 2);
  const Value counts = map_with(graph, FRIT_OP_NOT_EQUAL, weight, 0);
  if (pool == FRIT_REGION_POOL_MAX) {
    const Value best =
        reduce(graph, FRIT_OP_MAX, select_or(graph, counts, pixels, -INFINITY), taps);
    const Value has_pixels =
        map_with(graph, FRIT_OP_GREATER, reduce(graph, FRIT_OP_MAX, weight, taps), 0);
    return squeeze(graph, select_or(graph, has_pixels, best, 0), taps);
  }
  const Value terms = select_or(graph, counts, map2(graph, FRIT_OP_MUL, pixels, weight), 0);
  const FritOp op = pool == FRIT_REGION_POOL_AVERAGE ? FRIT_OP_ADD : FRIT_OP_MAX;
  return squeeze(graph, reduce(graph, op, terms, taps), taps);
}

static Value pool_boxes(Graph *graph, FritRegionPool pool, Value x, Value boxes, Value images,
                        const int64_t *bins, const FritRegionPoolOptions *options) {
  const Value corners = place_at(graph, scaled(graph, boxes, options->scale), 0, SAMPLE_AXIS + 1);
  Value position = place_at(graph, clamp_indices(graph, images, extent_of(x, BATCH_AXIS), FRIT_I32),
                            1, PAIR_RANK);
  Value weight = NULL;
  for (int axis = 0; axis < 2; axis++) {
    const Span span = {options, extent_of(x, FIRST_SPATIAL_AXIS + axis), bins[axis],
                       slice(graph, corners, 1, 1 - axis, 1, 1),
                       slice(graph, corners, 1, 3 - axis, 1, 1)};
    const Taps taps = taps_of(graph, pool, &span);
    position = scale_and_shift(graph, position, number(graph, position, (double)span.extent),
                               pair_up(graph, convert(graph, taps.pixel, FRIT_I32), axis));
    weight = scale_and_shift(graph, pair_up(graph, taps.weight, axis), weight, NULL);
  }
  const Value channels = move_axis(graph, x, CHANNEL_AXIS, 0);
  const Value flat = merge_axes(graph, merge_axes(graph, channels, 1), 1);
  const Value pixels = gather(graph, flat, 1, squeeze(graph, position, one_axis(0)));
  const Shape all = broadcast_shapes(graph, &pixels->shape, &weight->shape);
  if (shape_elements(&all) > MAX_PAIRS) UNSUPPORTED(graph, "the boxes have too many taps");
  return move_axis(graph, fold_taps(graph, pool, pixels, weight), 0, CHANNEL_AXIS);
}

FritValue frit_region_pool(Graph *graph, FritRegionPool pool, FritValue x_id, FritValue boxes_id,
                           FritValue images_id, FritInts bins, const FritRegionPoolOptions *given) {
  BEGIN_OPERATOR(graph, "RegionPool");
  READ_OPTIONS(graph, FritRegionPoolOptions, options, given);
  read_number(graph, pool, "the pool", 0, FRIT_REGION_POOL_MAX_TAP);
  read_number(graph, options.samples, "the samples", 0, MAX_SAMPLES);
  if (options.scale == 0) options.scale = 1;
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value boxes = convert(graph, operand(graph, boxes_id, "boxes", DOMAIN_FLOATS), x->type);
  const Value images = operand(graph, images_id, "images", DOMAIN_INTEGERS);
  require_rank(graph, x, "input", FIRST_SPATIAL_AXIS + 2, FIRST_SPATIAL_AXIS + 2);
  require_rank(graph, images, "images", 1, 1);
  require_shape(graph, boxes, "boxes", &SHAPE(extent_of(images, 0), BOX_NUMBERS));
  const int64_t *counts = read_list(graph, bins, "the bins", 2);
  for (int i = 0; i < 2; i++) read_number(graph, counts[i], "a number of bins", 1, INT32_MAX);
  if (pool == FRIT_REGION_POOL_MAX_TAP && !options.samples) {
    UNSUPPORTED(graph, "the greatest tap, unless the number of samples is given");
  }
  if (shape_product_of(&x->shape, ~one_axis(CHANNEL_AXIS)) >= INT32_MAX) {
    UNSUPPORTED(graph, "the input has 2^31 pixels or more");
  }
  return finish(graph, pool_boxes(graph, pool, x, boxes, images, counts, &options), x->type);
}
