/* Grid sampling: a look-up of every tap of every point, and a weighted sum over the taps.
 *
 * Values here are [N, 1 or C, the grid's axes…, an axis of taps for each spatial axis…]. */
#include "core/graph/operators/grid_sample.h"

#include "core/graph/operators/gather.h"

static const double cubic_coefficient = -0.75;

/* Where the points lie along one axis of `extent`. */
typedef struct Sampler {
  const FritGridSampleOptions *options;
  double extent;
} Sampler;

/* The taps along the spatial axes so far. */
typedef struct Samples {
  Value position; /* Row-major, and inside x. */
  Value weight;   /* These two may be NULL. */
  Value is_inside;
} Samples;

static Value distance_from(Graph *graph, Value x, double centre) {
  return map1(graph, FRIT_OP_ABS, map_with(graph, FRIT_OP_SUB, x, centre));
}

static Value mirror(Graph *graph, const Sampler *sampler, Value place) {
  const double low = sampler->options->align_corners ? 0 : -0.5;
  const double span = sampler->extent - 1 - 2 * low;
  if (span == 0) return place;
  const Value phase = map_with(graph, FRIT_OP_FMOD, distance_from(graph, place, low), 2 * span);
  return map2(graph, FRIT_OP_SUB, number(graph, place, low + span),
              distance_from(graph, phase, span));
}

static Value bring_inside(Graph *graph, const Sampler *sampler, Value place) {
  if (sampler->options->border == FRIT_BORDER_MIRROR) place = mirror(graph, sampler, place);
  return clamp(graph, place, 0, sampler->extent - 1);
}

static Value cubic_weight(Graph *graph, Value distance) {
  const double a = cubic_coefficient;
  const Value slope = map_with(graph, FRIT_OP_SUB, scaled(graph, distance, a + 2), a + 3);
  const Value near =
      scale_and_shift(graph, power_of(graph, distance, 2), slope, number(graph, distance, 1));
  const Value to_end = power_of(graph, map_with(graph, FRIT_OP_SUB, distance, 2), 2);
  const Value far =
      map2(graph, FRIT_OP_MUL, to_end, scaled(graph, map_with(graph, FRIT_OP_SUB, distance, 1), a));
  return map3(graph, FRIT_OP_SELECT, map_with(graph, FRIT_OP_LESS, distance, 1), near, far);
}

/* The taps' positions, as floats. Multiplies their weights into `samples`. */
static Value place_taps(Graph *graph, const Sampler *sampler, Value place, int tap_axis,
                        Samples *samples) {
  const FritInterpolation interpolation = sampler->options->interpolation;
  const bool is_cubic = interpolation == FRIT_INTERPOLATE_CUBIC;
  if (!is_cubic && sampler->options->border != FRIT_BORDER_ZEROS)
    place = bring_inside(graph, sampler, place);
  if (interpolation == FRIT_INTERPOLATE_NEAREST) return map1(graph, FRIT_OP_ROUND, place);

  const int64_t reach = is_cubic ? 2 : 1;
  const Value steps = positions(graph, type_widened(place->type), &SHAPE(2 * reach), 0);
  const Value offsets = place_at(graph, map_with(graph, FRIT_OP_SUB, steps, (double)reach - 1),
                                 tap_axis, place->shape.rank);
  const Value taps = map2(graph, FRIT_OP_ADD, map1(graph, FRIT_OP_FLOOR, place), offsets);
  const Value distance = map1(graph, FRIT_OP_ABS, map2(graph, FRIT_OP_SUB, taps, place));
  const Value weight = is_cubic ? cubic_weight(graph, distance)
                                : map2(graph, FRIT_OP_SUB, number(graph, distance, 1), distance);
  samples->weight = scale_and_shift(graph, weight, samples->weight, NULL);
  return taps;
}

static void sample_axis(Graph *graph, const Sampler *sampler, Value place, int tap_axis,
                        Samples *samples) {
  const Value taps = place_taps(graph, sampler, place, tap_axis, samples);
  const Value inside = bring_inside(graph, sampler, taps);
  if (sampler->options->border == FRIT_BORDER_ZEROS) {
    const Value holds = map2(graph, FRIT_OP_EQUAL, taps, inside);
    samples->is_inside =
        samples->is_inside ? map2(graph, FRIT_OP_AND, samples->is_inside, holds) : holds;
  }
  const Value index = convert(graph, inside, FRIT_I32);
  samples->position =
      map2(graph, FRIT_OP_ADD, scaled(graph, samples->position, sampler->extent), index);
}

Value sample_at(Graph *graph, Value x, const Value *places, int place_rank,
                const FritGridSampleOptions *options) {
  const int rank = x->shape.rank - FIRST_SPATIAL_AXIS;
  const Axes tap_axes = axes_range(place_rank, rank);
  const int64_t pixels = shape_product(&x->shape, FIRST_SPATIAL_AXIS, rank);
  if (position_type(pixels) != FRIT_I32) UNSUPPORTED(graph, "the input has 2^31 pixels or more");
  Samples samples = {
      .position = ir_literal(&graph->program, FRIT_I32, &(Shape){0}, (Scalar){.integer = 0})};
  for (int i = 0; i < rank; i++) {
    const Sampler sampler = {options, (double)extent_of(x, FIRST_SPATIAL_AXIS + i)};
    const Value place = unsqueeze(graph, places[i], tap_axes);
    sample_axis(graph, &sampler, place, place_rank + i, &samples);
  }

  Shape shape = samples.position->shape;
  shape.extents[CHANNEL_AXIS] = extent_of(x, CHANNEL_AXIS);
  const Value flat =
      reshape(graph, x, &SHAPE(extent_of(x, BATCH_AXIS), extent_of(x, CHANNEL_AXIS), pixels));
  const Point point =
      point_around(graph, &shape, FIRST_SPATIAL_AXIS, shape.rank - FIRST_SPATIAL_AXIS);
  Value taps =
      look_up(graph, flat, point, FIRST_SPATIAL_AXIS, broadcast(graph, samples.position, &shape));
  taps = scale_and_shift(graph, taps, convert(graph, samples.weight, x->type), NULL);
  if (samples.is_inside) taps = select_or(graph, samples.is_inside, taps, 0);
  return squeeze(graph, reduce(graph, FRIT_OP_ADD, taps, samples.weight ? tap_axes : 0), tap_axes);
}

FritValue frit_grid_sample(Graph *graph, FritValue x_id, FritValue grid_id,
                           const FritGridSampleOptions *given) {
  BEGIN_OPERATOR(graph, "GridSample");
  READ_OPTIONS(graph, FritGridSampleOptions, options, given);
  read_number(graph, options.interpolation, "the interpolation", 0, FRIT_INTERPOLATE_CUBIC);
  read_number(graph, options.border, "the border", 0, FRIT_BORDER_MIRROR);
  const Value x =
      operand(graph, x_id, "input",
              options.interpolation == FRIT_INTERPOLATE_NEAREST ? DOMAIN_ALL : DOMAIN_FLOATS);
  const Value grid = operand(graph, grid_id, "grid", DOMAIN_FLOATS);
  require_rank(graph, x, "input", FIRST_SPATIAL_AXIS + 1, FRIT_MAX_RANK);
  require_rank(graph, grid, "grid", x->shape.rank, x->shape.rank);
  const int rank = x->shape.rank - FIRST_SPATIAL_AXIS;
  Shape points = grid->shape;
  points.extents[BATCH_AXIS] = extent_of(x, BATCH_AXIS);
  points.extents[points.rank - 1] = rank;
  require_shape(graph, grid, "grid", &points);

  Value places[FRIT_MAX_SPATIAL_RANK] = {0};
  for (int i = 0; i < rank; i++) {
    const double extent = (double)extent_of(x, FIRST_SPATIAL_AXIS + i);
    const Value own = slice(graph, grid, points.rank - 1, rank - 1 - i, 1, 1);
    const Value from_centre = scaled(graph, own, (extent - options.align_corners) / 2);
    places[i] = move_axis(graph, map_with(graph, FRIT_OP_ADD, from_centre, (extent - 1) / 2),
                          points.rank - 1, CHANNEL_AXIS);
  }
  return finish(graph, sample_at(graph, x, places, points.rank, &options), x->type);
}
