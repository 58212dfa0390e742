/* The reference for pools over boxes. Boxes are exact, and images finite. */
#include "reference/plain.h"

/* A sample this near to where the image's reach ends may fall on either side. */
#define TIE 1e-4

/* One bin of a box, along one axis. */
typedef struct Bin {
  double extent; /* Of the image. */
  double start;  /* Of the box. */
  double end;
  double index;
  double count;
} Bin;

typedef struct Pooling {
  FritRegionPool pool;
  const FritRegionPoolOptions *options;
  FritType type;
  const Interval *plane;
  Bin rows;
  Bin columns;
} Pooling;

static Interval greater(const Pooling *pooling, Interval a, Interval b) {
  return interval_apply(FRIT_OP_MAX, pooling->type, a, b, exactly(0));
}

static Interval pixel_at(const Pooling *pooling, double row, double column) {
  return pooling->plane[(int64_t)(row * pooling->columns.extent + column)];
}

static bool overlaps(const Bin *bin, int pixel) {
  const double size = fmax(round(bin->end) - round(bin->start), 0) + 1;
  const double into_box = pixel - round(bin->start);
  return floor(bin->index * size / bin->count) <= into_box &&
         into_box < ceil((bin->index + 1) * size / bin->count);
}

static Interval greatest_pixel(const Pooling *pooling) {
  Interval best = exactly(0);
  int seen = 0;
  for (int row = 0; row < pooling->rows.extent; row++) {
    for (int column = 0; column < pooling->columns.extent; column++) {
      if (!overlaps(&pooling->rows, row) || !overlaps(&pooling->columns, column)) continue;
      const Interval pixel = pixel_at(pooling, row, column);
      best = seen++ ? greater(pooling, best, pixel) : pixel;
    }
  }
  return best;
}

/* Each sample of a bin has two taps. */
typedef struct Tap {
  double pixel;
  double weight;
  bool is_in_doubt;
} Tap;

static double size_of(const Bin *bin, const FritRegionPoolOptions *options) {
  return fmax(bin->end - bin->start, options->half_pixel ? -INFINITY : 1) / bin->count;
}

static int samples_in(const Bin *bin, const FritRegionPoolOptions *options) {
  return options->samples ? (int)options->samples : (int)fmax(ceil(size_of(bin, options)), 0);
}

static Tap tap_of(const Bin *bin, const FritRegionPoolOptions *options, int index) {
  const int sample = index / 2;
  const double bins_before = bin->index + (sample + 0.5) / samples_in(bin, options);
  const double place =
      bin->start - (options->half_pixel ? 0.5 : 0) + bins_before * size_of(bin, options);
  const double beyond = fmax(-1 - place, place - bin->extent);
  const double inside = fmin(fmax(place, 0), bin->extent - 1);
  const double pixel = floor(inside) + index % 2;
  return (Tap){fmin(pixel, bin->extent - 1), beyond > 0 ? 0 : 1 - fabs(pixel - inside),
               fabs(beyond) < TIE};
}

/* A place in f32 is off by a few units in its last place, and may then weigh any pixel. */
static double slack_of(const Pooling *pooling) {
  Number largest = 0;
  for (int i = 0; i < pooling->rows.extent * pooling->columns.extent; i++) {
    largest = fmaxl(largest, fmaxl(-pooling->plane[i].low, pooling->plane[i].high));
  }
  const double reach = pooling->rows.extent + pooling->columns.extent + 8;
  return 4 * epsilon_of(pooling->type) * reach * (double)largest;
}

static Interval fold_samples(const Pooling *pooling) {
  const int rows = samples_in(&pooling->rows, pooling->options);
  const int columns = samples_in(&pooling->columns, pooling->options);
  Sum sum = {.type = pooling->type};
  Interval best = exactly(-INFINITY);
  for (int i = 0; i < 4 * rows * columns; i++) {
    const Tap down = tap_of(&pooling->rows, pooling->options, i / (2 * columns));
    const Tap across = tap_of(&pooling->columns, pooling->options, i % (2 * columns));
    if (down.is_in_doubt || across.is_in_doubt) return UNKNOWN;
    const Interval pixel = pixel_at(pooling, down.pixel, across.pixel);
    const double weight = down.weight * across.weight;
    sum_add(&sum, pixel, exactly(weight / rows / columns));
    best = greater(pooling, best, (Interval){pixel.low * weight, pixel.high * weight});
  }
  const Interval result = pooling->pool == FRIT_REGION_POOL_AVERAGE ? sum_total(&sum) : best;
  return widened(result, 0, slack_of(pooling));
}

Twin *twin_region_pool(FritRegionPool pool, Twin *x, Twin *boxes, Twin *images, FritInts bins,
                       const FritRegionPoolOptions *options) {
  const int64_t *at = x->shape.at;
  const double scale = options->scale != 0 ? options->scale : 1;
  Twin *result =
      plain_new(x, x->type, (Sizes)SIZES(images->count, at[1], bins.items[0], bins.items[1]));
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&result->shape, i);
    const Interval *box = boxes->elements + 4 * point.at[0];
    const int64_t plane = (int64_t)images->elements[point.at[0]].low * at[1] + point.at[1];
    Pooling pooling = {pool, options, x->type, x->elements + plane * at[2] * at[3]};
    for (int axis = 0; axis < 2; axis++) {
      *(axis ? &pooling.columns : &pooling.rows) = (Bin){
          (double)at[2 + axis], scale * (double)box[1 - axis].low,
          scale * (double)box[3 - axis].low, (double)point.at[2 + axis], (double)bins.items[axis]};
    }
    result->elements[i] = (pool == FRIT_REGION_POOL_MAX ? greatest_pixel : fold_samples)(&pooling);
  }
  const FritValue value =
      frit_region_pool(graph_of(x), pool, x->value, boxes->value, images->value, bins, options);
  const char *call = case_format(x->owner, "region_pool(kind %d, samples %d, half_pixel %d)", pool,
                                 (int)options->samples, options->half_pixel);
  return plain_finish(result, x->type, value, call, OPERANDS(x, boxes, images));
}
