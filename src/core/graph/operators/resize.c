/* Resize. The host works out in f64 where each element of a resized axis reads, and with what
 * weights, so the device does no rounding of coordinates. */
#include <math.h>

#include "core/graph/operators/gather.h"

static const double default_cubic_coefficient = -0.75;

/* One axis of a resize. Its scale is `stretched` / `original`, kept apart so that a position which
 * is exactly a half comes out so. */
typedef struct Resampling {
  const FritResizeOptions *options;
  int axis;
  int64_t from;
  int64_t to;
  double stretched;
  double original;
} Resampling;

/* Output i is a weighted sum of `count` neighbours from `firsts[i]`, which may leave the axis. */
typedef struct Taps {
  int64_t count;
  int64_t *firsts;
  double *weights;  /* [to, count] */
  bool *is_outside; /* NULL unless the crop leaves the axis. */
} Taps;

static double source_position(const Resampling *resampling, int64_t output) {
  const FritResizeOptions *options = resampling->options;
  const double i = (double)output;
  const double last = (double)resampling->from - 1;
  const double length = (double)resampling->from * resampling->stretched / resampling->original;
  const double centre = (i + 0.5) * resampling->original / resampling->stretched;
  const double start = options->crop_start[resampling->axis];
  const double span = options->crop_end[resampling->axis] - start;
  switch (options->coordinates) {
    case FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC:
      return centre - 0.5 + (last + 1) / 2 * (1 - (double)resampling->to / length);
    case FRIT_COORDINATES_PYTORCH_HALF_PIXEL: return resampling->to > 1 ? centre - 0.5 : 0;
    case FRIT_COORDINATES_ALIGN_CORNERS: return length > 1 ? i * last / (length - 1) : 0;
    case FRIT_COORDINATES_ASYMMETRIC: return i * resampling->original / resampling->stretched;
    case FRIT_COORDINATES_CENTRES: return centre;
    case FRIT_COORDINATES_CROP:
      return start * last + (length > 1 ? i * span * last / (length - 1) : span * last / 2);
    default: return centre - 0.5;
  }
}

static double nearest(FritRounding rounding, double position) {
  switch (rounding) {
    case FRIT_ROUND_HALF_UP: return floor(position + 0.5);
    case FRIT_ROUND_DOWN: return floor(position);
    case FRIT_ROUND_UP: return ceil(position);
    default: return ceil(position - 0.5);
  }
}

static double filter_weight(const FritResizeOptions *options, double distance) {
  const double a = options->cubic_coefficient;
  if (options->interpolation == FRIT_INTERPOLATE_LINEAR) return fmax(1 - distance, 0);
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/* How much of the filter one element's step covers. */
static double filter_step(const Resampling *resampling) {
  return resampling->options->antialias ? fmin(resampling->stretched / resampling->original, 1) : 1;
}

static void weigh_taps(const Resampling *resampling, const Taps *taps, int64_t output,
                       double position) {
  double *weights = &taps->weights[output * taps->count];
  double total = 0;
  for (int64_t tap = 0; tap < taps->count; tap++) {
    const int64_t source = taps->firsts[output] + tap;
    if (resampling->options->exclude_outside && (source < 0 || source >= resampling->from))
      continue;
    weights[tap] = filter_weight(resampling->options,
                                 fabs((double)source - position) * filter_step(resampling));
    total += weights[tap];
  }
  for (int64_t tap = 0; tap < taps->count && total != 0; tap++) weights[tap] /= total;
}

static Taps plan_taps(Graph *graph, const Resampling *resampling) {
  const FritResizeOptions *options = resampling->options;
  const size_t outputs = (size_t)resampling->to;
  const double radius = options->interpolation == FRIT_INTERPOLATE_CUBIC ? 2 : 1;
  const int64_t reach = (int64_t)fmin(ceil(radius / filter_step(resampling)), INT32_MAX);
  Taps taps = {.count = options->interpolation == FRIT_INTERPOLATE_NEAREST ? 1 : 2 * reach};
  taps.firsts = ARENA_NEW(&graph->arena, int64_t, outputs);
  taps.weights =
      ARENA_NEW(&graph->arena, double, (size_t)multiply_extents(graph, resampling->to, taps.count));
  for (int64_t output = 0; output < resampling->to; output++) {
    const double last = (double)resampling->from - 1;
    const double exact = source_position(resampling, output);
    if (options->coordinates == FRIT_COORDINATES_CROP && !(exact >= 0 && exact <= last)) {
      if (!taps.is_outside) taps.is_outside = ARENA_NEW(&graph->arena, bool, outputs);
      taps.is_outside[output] = true;
    }
    const double position = fmin(fmax(exact, -(double)reach), last + (double)reach);
    if (taps.count == 1) {
      taps.firsts[output] = (int64_t)nearest(options->rounding, position);
    } else {
      taps.firsts[output] = (int64_t)floor(position) + 1 - reach;
      weigh_taps(resampling, &taps, output, position);
    }
  }
  return taps;
}

/* floor((rise × output + some offset) / run), if that gives every first tap; otherwise NULL. */
static const Index *fit_line(IndexPool *pool, const Taps *taps, const Index *output, int64_t rise,
                             int64_t run) {
  if (run < 1 || run > INT32_MAX || rise > INT32_MAX) return NULL;
  const int64_t divisor = greatest_common_divisor(rise, run);
  rise /= divisor;
  run /= divisor;
  int64_t least = INT64_MIN;
  int64_t most = INT64_MAX;
  for (int64_t i = 0; i <= output->max; i++) {
    const int64_t offset = taps->firsts[i] * run - i * rise;
    least = larger(least, offset);
    most = smaller(most, offset + run - 1);
  }
  return least <= most ? index_divide(pool, index_affine(pool, output, rise, least), run) : NULL;
}

/* A table along the resized axis and, with `count` above 1, the last of a tensor of `rank`. */
static Value axis_table(Graph *graph, const Resampling *resampling, FritType type, const void *data,
                        int64_t count, int rank) {
  Shape shape = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) shape.extents[axis] = 1;
  shape.extents[rank - 1] = count;
  shape.extents[resampling->axis] = resampling->to;
  return table_of(graph, type, &shape, data);
}

/* Resizes the axis, and adds a last one for the taps if there are several. Usual scales make the
 * first taps a line, and only the rest need a look-up. */
static Value read_taps(Graph *graph, Value x, const Resampling *resampling, const Taps *taps) {
  IndexPool *pool = pool_of(graph);
  const int axis = resampling->axis;
  Shape shape = x->shape;
  shape.extents[axis] = resampling->to;
  View view = {.point = point_of_axes(pool, &shape)};
  const Index *tap = index_variable(pool, shape.rank, taps->count);
  if (taps->count > 1) shape.extents[shape.rank++] = taps->count;

  const Index *first = fit_line(pool, taps, view.point.at[axis], resampling->from, resampling->to);
  if (!first)
    first = fit_line(pool, taps, view.point.at[axis], resampling->from - 1, resampling->to - 1);
  if (first) {
    view.point.at[axis] = clamp_position(pool, index_add(pool, first, tap), resampling->from);
    return ir_view(&graph->program, &shape, &view, x, NULL, NULL);
  }
  int32_t *sources = ARENA_NEW(&graph->arena, int32_t, (size_t)(resampling->to * taps->count));
  for (int64_t i = 0; i < resampling->to * taps->count; i++) {
    sources[i] = (int32_t)larger(
        smaller(taps->firsts[i / taps->count] + i % taps->count, resampling->from - 1), 0);
  }
  const Value lookup = axis_table(graph, resampling, FRIT_I32, sources, taps->count, shape.rank);
  return look_up(graph, x, view.point, axis, broadcast(graph, lookup, &shape));
}

/* A resize in progress: x with an axis of taps after its own for each weight table. */
typedef struct Resized {
  Value taps;
  Value weights[FRIT_MAX_RANK];
  int weight_count;
  Value is_outside; /* Or NULL. */
} Resized;

static void sum_taps(Graph *graph, Resized *resized) {
  Value terms = resized->taps;
  const int rank = terms->shape.rank;
  for (int i = 0; i < resized->weight_count; i++) {
    terms = map2(graph, FRIT_OP_MUL, terms, place_at(graph, resized->weights[i], 0, rank));
  }
  const Axes axes = axes_range(rank - resized->weight_count, resized->weight_count);
  resized->taps = squeeze(graph, reduce(graph, FRIT_OP_ADD, terms, axes), axes);
  resized->weight_count = 0;
}

static void resize_axis(Graph *graph, const Resampling *resampling, Resized *resized) {
  const int rank = resized->taps->shape.rank - resized->weight_count;
  const Taps taps = plan_taps(graph, resampling);
  resized->taps = read_taps(graph, resized->taps, resampling, &taps);
  if (taps.is_outside) {
    const Value outside = axis_table(graph, resampling, FRIT_BOOL, taps.is_outside, 1, rank);
    resized->is_outside =
        resized->is_outside ? map2(graph, FRIT_OP_OR, resized->is_outside, outside) : outside;
  }
  if (taps.count == 1) return;
  const FritType type = type_widened(resized->taps->type);
  const size_t count = (size_t)(resampling->to * taps.count);
  void *weights = arena_allocate(&graph->arena, count, frit_type_size(type));
  for (size_t i = 0; i < count; i++) frit_element_set(type, weights, i, taps.weights[i]);
  resized->weights[resized->weight_count++] =
      axis_table(graph, resampling, type, weights, taps.count, resized->taps->shape.rank);
  /* Wide filters cost less one axis at a time, and narrow ones in a single pass. */
  if (filter_step(resampling) < 1) sum_taps(graph, resized);
}

static Resampling read_resampling(Graph *graph, const FritResizeOptions *options, int axis,
                                  int64_t from, int64_t to) {
  const double scale = options->scales[axis];
  REQUIRE(graph, scale >= 0 && isfinite(scale), "the scale of axis %d is %g, but must be positive",
          axis, scale);
  REQUIRE(graph, from > 0, "axis %d is empty, so it has nothing to resample", axis);
  return (Resampling){
      options, axis, from, to, scale > 0 ? scale : (double)to, scale > 0 ? 1 : (double)from};
}

static bool changes_axis(const Resampling *resampling) {
  if (resampling->from != resampling->to) return true;
  if (resampling->options->coordinates != FRIT_COORDINATES_CROP)
    return resampling->stretched != resampling->original;
  return resampling->options->crop_start[resampling->axis] != 0 ||
         resampling->options->crop_end[resampling->axis] != 1;
}

FritValue frit_resize(Graph *graph, FritValue x_id, FritInts extents,
                      const FritResizeOptions *given) {
  BEGIN_OPERATOR(graph, "Resize");
  READ_OPTIONS(graph, FritResizeOptions, options, given);
  read_number(graph, options.interpolation, "the interpolation", 0, FRIT_INTERPOLATE_CUBIC);
  read_number(graph, options.coordinates, "the coordinate mode", 0, FRIT_COORDINATES_CROP);
  read_number(graph, options.rounding, "the rounding", 0, FRIT_ROUND_UP);
  if (options.cubic_coefficient == 0) options.cubic_coefficient = default_cubic_coefficient;
  const Value x =
      operand(graph, x_id, "input",
              options.interpolation == FRIT_INTERPOLATE_NEAREST ? DOMAIN_ALL : DOMAIN_FLOATS);
  read_list(graph, extents, "extents", (size_t)x->shape.rank);
  const Shape shape = read_shape(graph, extents);
  if (shape_elements(&shape) == 0)
    return finish(graph, broadcast(graph, number(graph, x, 0), &shape), x->type);

  Resized resized = {.taps = x};
  for (int axis = 0; axis < shape.rank; axis++) {
    const Resampling resampling =
        read_resampling(graph, &options, axis, extent_of(x, axis), shape.extents[axis]);
    if (!changes_axis(&resampling)) continue;
    if (larger(resampling.from, resampling.to) > INT32_MAX / 2)
      UNSUPPORTED(graph, "axis %d is too long to resize", axis);
    resize_axis(graph, &resampling, &resized);
  }
  sum_taps(graph, &resized);
  if (!resized.is_outside) return finish(graph, resized.taps, x->type);
  const Value fill = number(graph, x, options.crop_fill);
  return finish(graph, map3(graph, FRIT_OP_SELECT, resized.is_outside, fill, resized.taps),
                x->type);
}
