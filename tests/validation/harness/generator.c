/* Grows a graph step by step. Each step takes a value, and declines if it does not suit. */
#include "harness/generator.h"

#include "reference/plain.h"

enum { MAX_STEPS = 14, MAX_ELEMENTS = 12000, MAX_RANK = 5 };

typedef struct Generator {
  Case *test;
  Random *random;
  Filter *filter;
  FritType type; /* Of every value below. */
  bool has_empties;
  bool prefers_vectors; /* Most extents are multiples of 8, as the fast paths need. */
  Twin *values[MAX_STEPS + 1];
  bool is_read[MAX_STEPS + 1];
  int count;
} Generator;

typedef Twin *Step(Generator *generator, Twin *x);

static int pick(Generator *generator, int64_t low, int64_t high) {
  return random_integer(generator->random, (int)low, (int)high);
}

static bool one_in(Generator *generator, int count) {
  return random_one_in(generator->random, count);
}
static int pick_axis(Generator *generator, const Twin *x) {
  return pick(generator, 0, x->shape.rank - 1);
}

static int64_t pick_extent(Generator *generator) {
  static const int ODD[] = {1, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 17, 33, 70};
  static const int ROUND[] = {1, 2, 4, 8, 8, 8, 16, 16, 24, 32, 64, 136};
  if (generator->has_empties && one_in(generator, 6)) return 0;
  return generator->prefers_vectors ? RANDOM_ITEM(generator->random, ROUND)
                                    : RANDOM_ITEM(generator->random, ODD);
}

/* The elements that a shape would have if none of its axes were empty. */
static int64_t bulk_of(const Sizes *shape) {
  int64_t bulk = 1;
  for (int axis = 0; axis < shape->rank; axis++) bulk *= shape->at[axis] ? shape->at[axis] : 1;
  return bulk;
}

static Layout pick_layout(Generator *generator) {
  return one_in(generator, 3) ? (Layout)pick(generator, 0, LAYOUT_COUNT - 1) : DENSE;
}

static Twin *new_leaf(Generator *generator, Sizes shape) {
  static const Source SOURCES[] = {FROM_INPUT, FROM_INPUT, FROM_CONSTANT, FROM_CONSTANT,
                                   FROM_PREPARE};
  const Source source = generator->count ? RANDOM_ITEM(generator->random, SOURCES) : FROM_INPUT;
  if (generator->count && one_in(generator, 12)) {
    return case_fill(generator->test, generator->type, shape, pick(generator, 0, 2));
  }
  return LEAF(generator->test, source, generator->type, shape, .layout = pick_layout(generator));
}

/* A value that has this shape already, if there is one, since sharing is what tries a planner. */
static Twin *value_shaped(Generator *generator, Sizes shape) {
  for (int i = 0; i < generator->count; i++) {
    Twin *value = generator->values[i];
    if (value->count != sizes_product(&shape) || one_in(generator, 3)) continue;
    bool is_same = value->shape.rank == shape.rank;
    for (int axis = 0; axis < shape.rank; axis++)
      is_same &= value->shape.at[axis] == shape.at[axis];
    if (!is_same && value->count == 0) continue;
    generator->is_read[i] = true;
    return is_same ? value : twin_reshape(value, ints_of(&shape));
  }
  return new_leaf(generator, shape);
}

/* A value that broadcasts against x, and may enlarge it. */
static Twin *partner_of(Generator *generator, const Twin *x) {
  if (one_in(generator, 2)) return value_shaped(generator, x->shape);
  Sizes shape = {.rank = pick(generator, 0, x->shape.rank)};
  for (int axis = 0; axis < shape.rank; axis++) {
    const int64_t extent = x->shape.at[x->shape.rank - shape.rank + axis];
    shape.at[axis] = one_in(generator, 2) ? extent : extent == 1 ? pick(generator, 1, 4) : 1;
  }
  return value_shaped(generator, shape);
}

static Twin *unary(Generator *generator, Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_RELU,    FRIT_OP_NEG,  FRIT_OP_ABS, FRIT_OP_TANH,
                               FRIT_OP_SIGMOID, FRIT_OP_SILU, FRIT_OP_COS, FRIT_OP_IDENTITY};
  const FritOp op = RANDOM_ITEM(generator->random, OPS);
  if (one_in(generator, 3)) {
    return (one_in(generator, 2) ? twin_plus : twin_times)(x, pick(generator, -2, 3));
  }
  return operation_of(op, x->type) ? twin_unary(op, x) : NULL;
}

static Twin *binary(Generator *generator, Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_ADD, FRIT_OP_ADD, FRIT_OP_SUB, FRIT_OP_MUL, FRIT_OP_MAX};
  const FritOp op = RANDOM_ITEM(generator->random, OPS);
  Twin *other = partner_of(generator, x);
  return one_in(generator, 2) ? twin_binary(op, x, other) : twin_binary(op, other, x);
}

static Twin *choice(Generator *generator, Twin *x) {
  Twin *other = partner_of(generator, x);
  Twin *condition = twin_binary(FRIT_OP_LESS, new_leaf(generator, other->shape), x);
  if (one_in(generator, 4)) case_output(condition);
  return twin_elementwise(FRIT_OP_SELECT, condition, x, other);
}

static Twin *cast_and_back(Generator *generator, Twin *x) {
  static const FritType TYPES[] = {FRIT_F32, FRIT_F16, FRIT_BF16, FRIT_I16, FRIT_I32};
  return twin_cast(twin_cast(x, RANDOM_ITEM(generator->random, TYPES)), x->type);
}

/* Either merges or splits axes, or deals the factors anew. */
static Twin *reshape(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  Sizes shape = {.rank = pick(generator, 1, MAX_RANK)};
  for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = 1;
  const bool keeps_order = !one_in(generator, 3);
  int place = 0;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    for (int64_t rest = x->shape.at[axis], factor = 2; rest > 1; rest /= factor) {
      while (rest % factor != 0) factor++;
      place = keeps_order ? place + (place + 1 < shape.rank && one_in(generator, 3))
                          : pick(generator, 0, shape.rank - 1);
      shape.at[place] *= factor;
    }
  }
  return twin_reshape(x, ints_of(&shape));
}

static Twin *transpose(Generator *generator, Twin *x) {
  Sizes order = {.rank = x->shape.rank};
  for (int axis = 0; axis < order.rank; axis++) {
    const int other = pick(generator, 0, axis);
    order.at[axis] = order.at[other];
    order.at[other] = axis;
  }
  return twin_transpose(x, ints_of(&order));
}

static Twin *slice(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  const int64_t start = pick(generator, 0, x->shape.at[axis] / 2);
  const int64_t end = start + pick(generator, !generator->has_empties, x->shape.at[axis] + 1);
  if (one_in(generator, 4)) return twin_slice(x, axis, end, INT64_MIN, -pick(generator, 1, 2));
  return twin_slice(x, axis, start, end, one_in(generator, 3) ? pick(generator, 2, 3) : 1);
}

static Twin *pad(Generator *generator, Twin *x) {
  const int rank = x->shape.rank;
  int64_t pads[2 * FRIT_MAX_RANK] = {0};
  for (int i = pick(generator, 1, 3); i > 0; i--) {
    const int side = pick(generator, 0, 2 * rank - 1);
    pads[side] = pick(generator, x->shape.at[side % rank] > 2 ? -1 : 0, 3);
    if (generator->prefers_vectors && one_in(generator, 2)) pads[side] = 8;
  }
  const bool is_constant = x->count == 0 || one_in(generator, 2);
  const FritPadMode mode =
      is_constant ? FRIT_PAD_CONSTANT : (FritPadMode)pick(generator, 1, FRIT_PAD_WRAP);
  Twin *fill = is_constant && one_in(generator, 2) ? value_shaped(generator, (Sizes){0}) : NULL;
  return twin_pad(x, (FritInts){pads, 2 * (size_t)rank}, mode, fill);
}

static Twin *concat(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  Twin *parts[4];
  const int count = pick(generator, 1, LENGTH(parts));
  const int own = pick(generator, 0, count - 1);
  for (int i = 0; i < count; i++) {
    Sizes shape = x->shape;
    if (one_in(generator, 2)) shape.at[axis] = pick_extent(generator) % 9;
    parts[i] = i == own ? x : value_shaped(generator, shape);
  }
  return twin_concat(parts, count, axis);
}

static Twin *gather(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  const double extent = (double)x->shape.at[axis];
  if (extent == 0) return NULL;
  Sizes shape = {.rank = pick(generator, 0, x->shape.rank < MAX_RANK ? 2 : 1)};
  for (int i = 0; i < shape.rank; i++) shape.at[i] = pick(generator, 1, i ? 3 : 8);
  const Source source = (Source)pick(generator, FROM_INPUT, FROM_CONSTANT);
  return twin_gather(
      x, LEAF(generator->test, source, FRIT_I32, shape, .domain = {-extent, extent - 1}), axis);
}

static Twin *tile(Generator *generator, Twin *x) {
  Sizes repeats = {.rank = x->shape.rank};
  for (int axis = 0; axis < repeats.rank; axis++) repeats.at[axis] = 1;
  repeats.at[pick_axis(generator, x)] = pick(generator, 2, 4);
  return twin_tile(x, ints_of(&repeats));
}

static Sizes pick_axes(Generator *generator, const Twin *x) {
  const int certain = one_in(generator, 2) ? x->shape.rank - 1 : pick_axis(generator, x);
  Sizes axes = {0};
  for (int axis = 0; axis < x->shape.rank; axis++) {
    if (axis == certain || one_in(generator, 5)) axes.at[axes.rank++] = axis;
  }
  return axes;
}

static Twin *reduce(Generator *generator, Twin *x) {
  static const FritReduction KINDS[] = {FRIT_REDUCE_SUM, FRIT_REDUCE_MAX, FRIT_REDUCE_MIN,
                                        FRIT_REDUCE_MEAN};
  const FritReduction kind = KINDS[pick(generator, 0, LENGTH(KINDS) - 1 - !is_real(x->type))];
  const Sizes axes = pick_axes(generator, x);
  const bool keeps_axes = !one_in(generator, 3);
  Twin *result = twin_reduce(kind, x, ints_of(&axes), keeps_axes);
  if (!keeps_axes || one_in(generator, 2)) return result;
  if (one_in(generator, 3)) case_output(result);
  return twin_sub(x, result);
}

static Twin *normalize(Generator *generator, Twin *x) {
  if (!is_real(x->type)) return NULL;
  const Sizes axes = pick_axes(generator, x);
  if (one_in(generator, 2)) return twin_softmax(x, (int)axes.at[0]);
  return twin_layer_norm(x, NULL, NULL, ints_of(&axes), 0.25);
}

static Twin *place_of_maximum(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  const int axis = pick_axis(generator, x);
  const FritArgOptions *options = FRIT_ARG_OPTIONS(.keep_axis = one_in(generator, 2));
  return twin_cast(twin_arg_reduce(FRIT_REDUCE_MAX, x, axis, FRIT_I32, options), x->type);
}

static Twin *scan(Generator *generator, Twin *x) {
  enum { MAX_EXTENT = 200 };
  const int axis = pick_axis(generator, x);
  if (x->shape.at[axis] > MAX_EXTENT) return NULL;
  return twin_scan(FRIT_REDUCE_SUM, x, axis, FRIT_SCAN_OPTIONS(.reverse = one_in(generator, 2)));
}

static Twin *triangle(Generator *generator, Twin *x) {
  const int diagonal = pick(generator, -2, 2);
  return x->shape.rank < 2 ? NULL : twin_triangle(x, diagonal, one_in(generator, 2));
}

/* Both operands are one value. */
static Twin *gram_matrix(Generator *generator, Twin *x) {
  const int rank = x->shape.rank;
  if (rank < 2 || bulk_of(&x->shape) * x->shape.at[rank - 2] > MAX_ELEMENTS * x->shape.at[rank - 1])
    return NULL;
  Sizes order = {.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    order.at[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
  return twin_matmul(x, twin_transpose(one_in(generator, 2) ? x : twin_relu(x), ints_of(&order)));
}

static Twin *matmul(Generator *generator, Twin *x) {
  const int rank = x->shape.rank;
  if (rank == 1)
    return twin_matmul(x, value_shaped(generator, (Sizes)SIZES(x->count, pick_extent(generator))));
  const bool is_left = !one_in(generator, 4);
  const int64_t depth = x->shape.at[is_left ? rank - 1 : rank - 2];
  const int64_t across = x->shape.at[is_left ? rank - 2 : rank - 1];
  const int64_t extent = one_in(generator, 4) ? across : pick_extent(generator);
  Sizes shape = one_in(generator, 2) ? x->shape : (Sizes){.rank = 2};
  shape.at[shape.rank - 2] = is_left ? depth : extent;
  shape.at[shape.rank - 1] = is_left ? extent : depth;
  if (bulk_of(&shape) > MAX_ELEMENTS ||
      bulk_of(&x->shape) * extent > 4 * (depth + 1) * MAX_ELEMENTS)
    return NULL;
  Twin *other = value_shaped(generator, shape);
  return is_left ? twin_matmul(x, other) : twin_matmul(other, x);
}

static Twin *attend(Generator *generator, Twin *x) {
  if (x->shape.rank < 2 || x->count == 0 || !is_real(x->type)) return NULL;
  const int rank = x->shape.rank;
  const int64_t keys = 1 + pick_extent(generator) % 40;
  if (x->count / x->shape.at[rank - 1] * keys > MAX_ELEMENTS) return NULL;
  Sizes shape = x->shape;
  shape.at[rank - 2] = x->shape.at[rank - 1];
  shape.at[rank - 1] = keys;
  if (sizes_product(&shape) > MAX_ELEMENTS) return NULL;
  Twin *scores = twin_matmul(x, value_shaped(generator, shape));
  if (one_in(generator, 2)) scores = twin_add(scores, new_leaf(generator, (Sizes)SIZES(keys)));
  Twin *shares = twin_softmax(scores, -1);
  if (one_in(generator, 6)) case_output(one_in(generator, 2) ? shares : scores);
  if (one_in(generator, 4)) shares = twin_mul(shares, new_leaf(generator, shares->shape));
  shape.at[rank - 2] = keys;
  shape.at[rank - 1] = 1 + pick_extent(generator) % 24;
  return twin_matmul(shares, value_shaped(generator, shape));
}

/* Windows that fit, with padding that leaves none of them empty. */
static FritPoolOptions pick_window(Generator *generator, const Twin *x) {
  FritPoolOptions options = {.size = sizeof options};
  const int rank = x->shape.rank - 2;
  for (int i = 0; i < rank; i++) {
    const int64_t extent = x->shape.at[i + 2];
    options.window[i] = pick(generator, 1, extent < 3 ? extent : 3);
    options.strides[i] = one_in(generator, 3) ? 2 : 1;
    options.dilations[i] = extent > 4 && one_in(generator, 5) ? 2 : 1;
    options.pads[i] = pick(generator, 0, options.window[i] - 1);
    options.pads[rank + i] = pick(generator, 0, options.window[i] - 1);
  }
  return options;
}

static bool takes_windows(const Twin *x) {
  return x->shape.rank >= 3 && x->count > 0 && is_real(x->type);
}

static Twin *convolve(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  const FritPoolOptions window = pick_window(generator, x);
  const int64_t channels = x->shape.at[1];
  const bool is_transposed = one_in(generator, 6);
  FritConvOptions options = {.size = sizeof options, .groups = 1};
  if (one_in(generator, 3))
    options.groups = channels % 2 == 0 && one_in(generator, 2) ? 2 : channels;
  const int64_t filters =
      options.groups > 2 ? pick(generator, 1, 2) : 1 + (pick_extent(generator) + 23) % 24;
  if (x->count / channels * filters * options.groups > MAX_ELEMENTS) return NULL;
  Sizes shape = x->shape;
  shape.at[0] = is_transposed ? channels : filters * options.groups;
  shape.at[1] = is_transposed ? filters : channels / options.groups;
  for (int i = 0; i < shape.rank - 2; i++) {
    shape.at[i + 2] = window.window[i];
    options.strides[i] = window.strides[i];
    options.dilations[i] = window.dilations[i];
  }
  for (int i = 0; i < LENGTH(options.pads); i++)
    options.pads[i] = window.pads[i] / (1 + is_transposed);
  Twin *weights = new_leaf(generator, shape);
  Twin *bias =
      one_in(generator, 2) ? new_leaf(generator, (Sizes)SIZES(filters * options.groups)) : NULL;
  return (is_transposed ? twin_conv_transpose : twin_conv)(x, weights, bias, &options);
}

static Twin *pool(Generator *generator, Twin *x) {
  if (!takes_windows(x)) return NULL;
  FritPoolOptions options = one_in(generator, 5) ? *FRIT_POOL_OPTIONS() : pick_window(generator, x);
  options.ceil_mode = one_in(generator, 3);
  options.count_pads = one_in(generator, 2);
  return twin_pool(one_in(generator, 2) ? FRIT_POOL_MAX : FRIT_POOL_AVERAGE, x, &options);
}

static Twin *resize(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  Sizes extents = x->shape;
  const int axis = pick_axis(generator, x);
  extents.at[axis] = pick(generator, 1, 2 * extents.at[axis]);
  FritResizeOptions *options =
      FRIT_RESIZE_OPTIONS(.interpolation = is_real(x->type) && one_in(generator, 2));
  options->coordinates = (FritCoordinates)pick(generator, 0, FRIT_COORDINATES_CENTRES);
  options->rounding = (FritRounding)pick(generator, 0, FRIT_ROUND_UP);
  return twin_resize(x, ints_of(&extents), options);
}

/* A step that is listed more often is taken more often. */
static Step *const STEPS[] = {
    unary,     unary,
    unary,     binary,
    binary,    binary,
    binary,    binary,
    choice,    cast_and_back,
    reshape,   reshape,
    transpose, transpose,
    slice,     slice,
    pad,       concat,
    concat,    gather,
    tile,      reduce,
    reduce,    reduce,
    normalize, place_of_maximum,
    matmul,    matmul,
    matmul,    convolve,
    convolve,  convolve,
    pool,      pool,
    resize,    scan,
    triangle,  gram_matrix,
    attend,
};

static void grow(Generator *generator) {
  const int last = generator->count - 1;
  const int from = one_in(generator, 4) ? pick(generator, 0, last) : last;
  Twin *x = generator->values[from];
  Step *step = RANDOM_ITEM(generator->random, STEPS);
  if (x->shape.rank == 0) step = one_in(generator, 2) ? reshape : binary;
  if (bulk_of(&x->shape) > MAX_ELEMENTS) step = one_in(generator, 2) ? slice : reduce;
  Twin *result = step(generator, x);
  if (!result) return;
  generator->is_read[from] = true;
  generator->values[generator->count++] = generator->filter ? generator->filter(result) : result;
}

/* Few rows, so long that a planner splits their sums. */
static Sizes long_shape(Generator *generator) {
  static const int LENGTHS[] = {1024, 2050, 4096, 5003, 9000};
  Sizes shape = {.rank = pick(generator, 1, 3)};
  for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = pick(generator, 1, 2);
  shape.at[pick(generator, 0, shape.rank - 1)] = RANDOM_ITEM(generator->random, LENGTHS);
  return shape;
}

static Sizes first_shape(Generator *generator) {
  if (one_in(generator, 6)) return long_shape(generator);
  Sizes shape = {.rank = pick(generator, 1, 4) + one_in(generator, 2)};
  do {
    for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = pick_extent(generator);
  } while (bulk_of(&shape) > MAX_ELEMENTS / 2);
  return shape;
}

Case *generate_case(uint64_t seed, bool is_planned) {
  return generate_filtered_case(seed, is_planned, NULL);
}

Case *generate_filtered_case(uint64_t seed, bool is_planned, Filter *filter) {
  static const FritType TYPES[] = {FRIT_F32, FRIT_F32, FRIT_F32,  FRIT_F32, FRIT_F16,
                                   FRIT_F16, FRIT_F16, FRIT_BF16, FRIT_I32, FRIT_I8};
  Case *test = case_open((Setup){.seed = seed, .is_planned = is_planned, .may_be_loose = true});
  Generator generator = {.test = test, .random = &test->random, .filter = filter};
  generator.type = RANDOM_ITEM(generator.random, TYPES);
  test->setup.narrows = generator.type == FRIT_F32 && one_in(&generator, 4);
  generator.has_empties = one_in(&generator, 16);
  generator.prefers_vectors = one_in(&generator, 2);
  generator.values[0] = new_leaf(&generator, first_shape(&generator));
  generator.count = 1;
  for (const int steps = pick(&generator, 2, MAX_STEPS); generator.count <= steps;)
    grow(&generator);
  for (int i = 0; i < generator.count; i++) {
    if (generator.is_read[i] && !one_in(&generator, 6)) continue;
    case_output_as(generator.values[i], pick_layout(&generator));
  }
  return test;
}
