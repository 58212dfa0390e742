/* TOSA's products and pools. Each enum lists an instruction's operands.
 *
 * TOSA's images are channels-last. The transposes here only rename axes: they move no data. */
#include <math.h>
#include <string.h>

#include "import/spirv/operators/tosa.h"

enum { IMAGE_RANK = 4, PLANE_RANK = 2 };
enum { CONV_PADS, CONV_STRIDES, CONV_DILATIONS, CONV_INPUT = 5 };

static FritValue channels_first(const Tosa *tosa, FritValue x) {
  const bool is_image = tosa_desc(tosa, x)->rank == IMAGE_RANK;
  return frit_transpose(tosa->graph, x,
                        is_image ? FRIT_INTS(0, 3, 1, 2) : FRIT_INTS(0, 4, 1, 2, 3));
}

static FritValue channels_last(const Tosa *tosa, FritValue x) {
  const bool is_image = tosa_desc(tosa, x)->rank == IMAGE_RANK;
  return frit_transpose(tosa->graph, x,
                        is_image ? FRIT_INTS(0, 2, 3, 1) : FRIT_INTS(0, 2, 3, 4, 1));
}

static void read_steps(const Tosa *tosa, size_t operand, size_t rank, int64_t *steps) {
  memcpy(steps, tosa_integers(tosa, operand, rank, 1).items, rank * sizeof(*steps));
}

/* TOSA lists both ends of an axis together. Padding a transposed convolution's result is the
 * opposite of padding its input, so `sign` is then -1. */
static void read_pads(const Tosa *tosa, size_t operand, size_t rank, int64_t sign, int64_t *pads) {
  const int64_t *given = tosa_integers(tosa, operand, 2 * rank, sign > 0 ? 0 : INT32_MIN).items;
  for (size_t i = 0; i < 2 * rank; i++) pads[i % 2 * rank + i / 2] = sign * given[i];
}

typedef struct Filtering {
  FritValue x; /* Channels-first. */
  FritValue weights;
  FritValue bias;
} Filtering;

/* Every convolution ends with the same operands, from `first`. */
static Filtering read_filtering(const Tosa *tosa, size_t first, int rank) {
  enum { INPUT, WEIGHTS, BIAS, INPUT_ZERO, WEIGHT_ZERO };
  const FritValue x =
      tosa_centre(tosa, tosa_tensor(tosa, first + INPUT, rank), first + INPUT_ZERO, tosa->type);
  const FritValue weights =
      tosa_centre(tosa, tosa_tensor(tosa, first + WEIGHTS, rank), first + WEIGHT_ZERO, tosa->type);
  return (Filtering){channels_first(tosa, x), weights, tosa_tensor(tosa, first + BIAS, 1)};
}

static FritConvOptions read_convolution(const Tosa *tosa, size_t rank) {
  FritConvOptions options = {.size = sizeof(options)};
  read_pads(tosa, CONV_PADS, rank, 1, options.pads);
  read_steps(tosa, CONV_STRIDES, rank, options.strides);
  read_steps(tosa, CONV_DILATIONS, rank, options.dilations);
  return options;
}

/* y is channels-first, and the result channels-last. */
static FritValue add_bias(const Tosa *tosa, FritValue y, FritValue bias) {
  const int64_t channels = tosa_desc(tosa, y)->extents[1];
  const int64_t count = tosa_desc(tosa, bias)->extents[0];
  SPIRV_REQUIRE(tosa->cursor, count == channels || count == 1,
                "%s has %" PRId64 " biases for %" PRId64 " channels", tosa->row->name, count,
                channels);
  return frit_add(tosa->graph, channels_last(tosa, y), bias);
}

FritValue tosa_convolution(Tosa *tosa) {
  const FritConvOptions options = read_convolution(tosa, (size_t)tosa->row->variant);
  const Filtering parts = read_filtering(tosa, CONV_INPUT, tosa->row->variant + 2);
  const FritValue y =
      frit_conv(tosa->graph, parts.x, channels_first(tosa, parts.weights), FRIT_NONE, &options);
  return add_bias(tosa, y, parts.bias);
}

/* Weights are [height, width, channel, multiple]. */
FritValue tosa_depthwise(Tosa *tosa) {
  FritConvOptions options = read_convolution(tosa, PLANE_RANK);
  const Filtering parts = read_filtering(tosa, CONV_INPUT, IMAGE_RANK);
  const int64_t *extents = tosa_desc(tosa, parts.weights)->extents;
  options.groups = extents[2];
  const FritValue merged =
      frit_reshape(tosa->graph, parts.weights, FRIT_INTS(extents[0], extents[1], 1, -1));
  const FritValue weights = frit_transpose(tosa->graph, merged, FRIT_INTS(3, 2, 0, 1));
  return add_bias(tosa, frit_conv(tosa->graph, parts.x, weights, FRIT_NONE, &options), parts.bias);
}

FritValue tosa_transposed(Tosa *tosa) {
  enum { PADS, STRIDES, INPUT = 4 };
  FritConvOptions options = {.size = sizeof(options)};
  read_pads(tosa, PADS, PLANE_RANK, -1, options.pads);
  read_steps(tosa, STRIDES, PLANE_RANK, options.strides);
  const Filtering parts = read_filtering(tosa, INPUT, IMAGE_RANK);
  const FritValue weights = frit_transpose(tosa->graph, parts.weights, FRIT_INTS(3, 0, 1, 2));
  const FritValue y = frit_conv_transpose(tosa->graph, parts.x, weights, FRIT_NONE, &options);
  return add_bias(tosa, y, parts.bias);
}

/* f16 and bf16 may be multiplied into f32, and must then not be rounded on the way. */
FritValue tosa_matmul(Tosa *tosa) {
  enum { LEFT, RIGHT, LEFT_ZERO, RIGHT_ZERO };
  const FritValue a = tosa_centre(tosa, tosa_tensor(tosa, LEFT, 3), LEFT_ZERO, tosa->type);
  const FritValue b = tosa_centre(tosa, tosa_tensor(tosa, RIGHT, 3), RIGHT_ZERO, tosa->type);
  const FritValue wide_a = tosa_widened(tosa, a, tosa->type);
  return frit_matmul(tosa->graph, wide_a, tosa_widened(tosa, b, tosa->type));
}

/* TOSA rules out a stride that leaves a remainder. Some modules have one all the same, and declare
 * a result with one more window, which hangs over the end. Arm's emulation layer runs those. */
static void allow_last_window(const Tosa *tosa, const FritTensorDesc *input, int axis,
                              FritPoolOptions *pool) {
  int64_t *end = &pool->pads[PLANE_RANK + axis];
  const int64_t stride = pool->strides[axis];
  const int64_t room = input->extents[1 + axis] + pool->pads[axis] + *end - pool->window[axis];
  const bool has_one_more =
      tosa->declared->rank == IMAGE_RANK && tosa->declared->extents[1 + axis] == room / stride + 2;
  if (has_one_more && room % stride > 0) *end += stride - room % stride;
}

static FritPoolOptions read_pool(const Tosa *tosa, size_t input) {
  enum { WINDOW, STRIDES, PADS };
  FritPoolOptions options = {.size = sizeof(options)};
  read_steps(tosa, WINDOW, PLANE_RANK, options.window);
  read_steps(tosa, STRIDES, PLANE_RANK, options.strides);
  read_pads(tosa, PADS, PLANE_RANK, 1, options.pads);
  const FritTensorDesc *desc = tosa_desc(tosa, tosa_tensor(tosa, input, IMAGE_RANK));
  for (int axis = 0; axis < PLANE_RANK; axis++) allow_last_window(tosa, desc, axis, &options);
  for (int i = 0; i < 2 * PLANE_RANK; i++) {
    SPIRV_REQUIRE(tosa->cursor, options.pads[i] < options.window[i % PLANE_RANK],
                  "a pad of %s is as wide as its window", tosa->row->name);
  }
  return options;
}

static FritValue sum_windows(const Tosa *tosa, FritValue x, const FritPoolOptions *pool) {
  FritConvOptions options = {.size = sizeof(options), .groups = tosa_desc(tosa, x)->extents[1]};
  memcpy(options.strides, pool->strides, sizeof(options.strides));
  memcpy(options.pads, pool->pads, sizeof(options.pads));
  const FritValue ones = frit_fill(
      tosa->graph, FRIT_I32, FRIT_INTS(options.groups, 1, pool->window[0], pool->window[1]), 1);
  return frit_conv(tosa->graph, x, ones, FRIT_NONE, &options);
}

/* TOSA divides by multiplying with a reciprocal of 31 bits. */
static FritValue divide_by_count(const Tosa *tosa, FritValue total, FritValue count) {
  enum { WORD_BITS = 32, UNIT_BITS = 30 };
  FritOperatorGraph *graph = tosa->graph;
  const FritValue zeros =
      tosa_as(tosa, tosa_leading_zeros(tosa, tosa_with(tosa, FRIT_OP_SUB, count, 1)), FRIT_I64);
  const FritValue bits = frit_sub(graph, frit_scalar(graph, FRIT_I64, WORD_BITS), zeros);
  const FritValue numerator = frit_binary(graph, FRIT_OP_SHIFT_LEFT,
                                          frit_scalar(graph, FRIT_I64, (1 << UNIT_BITS) + 1), bits);
  const FritValue multiplier = frit_div(graph, numerator, tosa_as(tosa, count, FRIT_I64));
  return tosa_scale(tosa, total, multiplier, tosa_with(tosa, FRIT_OP_ADD, bits, UNIT_BITS), false);
}

FritValue tosa_average_pool(Tosa *tosa) {
  enum { INPUT = 4, INPUT_ZERO, OUTPUT_ZERO };
  const FritPoolOptions options = read_pool(tosa, INPUT);
  const FritTensorDesc *desc = tosa_desc(tosa, tosa_tensor(tosa, INPUT, IMAGE_RANK));
  const FritValue x =
      channels_first(tosa, tosa_centre(tosa, tosa->operands[INPUT], INPUT_ZERO, FRIT_I32));
  if (frit_type_is_float(desc->type)) {
    tosa_require_zero(tosa, OUTPUT_ZERO);
    return channels_last(tosa, frit_pool(tosa->graph, FRIT_POOL_AVERAGE, x, &options));
  }
  const FritValue ones =
      frit_fill(tosa->graph, FRIT_I32, FRIT_INTS(1, 1, desc->extents[1], desc->extents[2]), 1);
  const FritValue total = sum_windows(tosa, x, &options);
  const FritValue mean = divide_by_count(tosa, total, sum_windows(tosa, ones, &options));
  return channels_last(tosa, tosa_saturate(tosa, mean, tosa_scalar(tosa, OUTPUT_ZERO), desc->type));
}

/* To ignore NaN, it becomes the worst number, and comes back only where there was nothing else. */
FritValue tosa_max_pool(Tosa *tosa) {
  enum { NAN_MODE = 3, INPUT };
  FritOperatorGraph *graph = tosa->graph;
  const FritPoolOptions options = read_pool(tosa, INPUT);
  const FritValue x = channels_first(tosa, tosa_tensor(tosa, INPUT, IMAGE_RANK));
  if (!tosa_ignores_nan(tosa, NAN_MODE, x))
    return channels_last(tosa, frit_pool(graph, FRIT_POOL_MAX, x, &options));
  const FritValue numbers = tosa_is_number(tosa, x);
  const FritValue best =
      frit_pool(graph, FRIT_POOL_MAX, tosa_kept_or(tosa, numbers, x, -INFINITY), &options);
  return channels_last(
      tosa, tosa_kept_or(tosa, frit_pool(graph, FRIT_POOL_MAX, numbers, &options), best, NAN));
}
