/* Convolutions: one contraction, whose batch is the groups, whose rows are the windows, whose
 * columns are the output channels, and whose depth is the taps and then the input channels. */
#include "core/graph/operators/grid_sample.h"
#include "core/graph/operators/window.h"

enum { GROUP_AXIS, SAMPLE_AXIS };

typedef struct Convolution {
  Value x;
  Value weights;
  Value bias;
  int64_t groups;
  Window window;
} Convolution;

static Convolution read_convolution(Graph *graph, FritValue x_id, FritValue weights_id,
                                    FritValue bias_id, const FritConvOptions *options) {
  const Value x = operand(graph, x_id, "input", DOMAIN_NUMBERS);
  const Value weights = operand_of(graph, weights_id, "the weight tensor", x->type);
  require_rank(graph, x, "input", FIRST_SPATIAL_AXIS + 1, FRIT_MAX_RANK);
  require_rank(graph, weights, "the weight tensor", x->shape.rank, x->shape.rank);
  const int64_t groups = larger(read_number(graph, options->groups, "groups", 0, INT32_MAX), 1);
  REQUIRE(graph, extent_of(weights, 0) % groups == 0, "weights %s do not make %" PRId64 " groups",
          shape_text(graph, &weights->shape), groups);
  const int64_t *taps = &weights->shape.extents[FIRST_SPATIAL_AXIS];
  Convolution conv = {.x = x, .weights = weights, .groups = groups};
  conv.bias = optional_operand_of(graph, bias_id, "bias", x->type);
  conv.window = read_window(graph, x, taps, options->strides, options->dilations, options->pads);
  return conv;
}

static void require_channels(Graph *graph, const Convolution *conv, int64_t inputs,
                             int64_t outputs) {
  REQUIRE(graph, extent_of(conv->x, CHANNEL_AXIS) == inputs,
          "input has %" PRId64 " channels, but weights %s with group %" PRId64 " expect %" PRId64,
          extent_of(conv->x, CHANNEL_AXIS), shape_text(graph, &conv->weights->shape), conv->groups,
          inputs);
  require_shape(graph, conv->bias, "bias", &SHAPE(outputs));
}

/* Completes a view of x that has its spatial axes: [group, sample, windows…, taps…, channel]. */
static Value view_patches(Graph *graph, const Convolution *conv, Shape *shape, View *view) {
  IndexPool *pool = pool_of(graph);
  const int64_t channels = extent_of(conv->x, CHANNEL_AXIS) / conv->groups;
  shape->extents[shape->rank++] = channels;
  const Point own = point_of_axes(pool, shape);
  view->point.at[BATCH_AXIS] = own.at[SAMPLE_AXIS];
  view->point.at[CHANNEL_AXIS] =
      index_multiply_add(pool, own.at[GROUP_AXIS], channels, own.at[shape->rank - 1]);
  return view_or(graph, conv->x, shape, view, scalar_of(conv->x->type, 0));
}

/* Contracts patches with filters [group, columns…, taps…, channel], whose last column axis is the
 * output channel. Gives [sample, output channel, windows…, the other columns…]. */
static Value apply_filters(Graph *graph, const Convolution *conv, Value patches, Value filters) {
  const int rank = conv->window.rank;
  const Contraction parts = {.batch_rank = 1,
                             .row_rank = 1 + rank,
                             .column_rank = filters->shape.rank - rank - 2,
                             .depth_rank = rank + 1};
  const Value product = ir_contract(&graph->program, patches, filters, parts);
  int order[MAX_AXES] = {SAMPLE_AXIS, GROUP_AXIS, product->shape.rank - 1};
  for (int axis = FIRST_SPATIAL_AXIS + 1; axis < product->shape.rank; axis++)
    order[axis] = axis - 1;
  return merge_axes(graph, transpose(graph, product, order), CHANNEL_AXIS);
}

static FritValue finish_with_bias(Graph *graph, const Convolution *conv, Value y) {
  const Value bias = place_at(graph, conv->bias, CHANNEL_AXIS, y->shape.rank);
  return finish(graph, scale_and_shift(graph, y, NULL, bias), conv->x->type);
}

static Value grouped_weights(Graph *graph, const Convolution *conv) {
  return split_axis(graph, conv->weights, 0, conv->groups,
                    extent_of(conv->weights, 0) / conv->groups);
}

static Convolution read_forward(Graph *graph, FritValue x, FritValue weights, FritValue bias,
                                const FritConvOptions *options) {
  Convolution conv = read_convolution(graph, x, weights, bias, options);
  require_channels(graph, &conv, multiply_extents(graph, extent_of(conv.weights, 1), conv.groups),
                   extent_of(conv.weights, 0));
  fit_window(graph, &conv.window, options->padding, false);
  return conv;
}

static FritValue finish_forward(Graph *graph, const Convolution *conv, Value patches) {
  const Value filters =
      move_axis(graph, grouped_weights(graph, conv), 2, conv->weights->shape.rank);
  return finish_with_bias(graph, conv, apply_filters(graph, conv, patches, filters));
}

FritValue frit_conv(Graph *graph, FritValue x, FritValue weights, FritValue bias,
                    const FritConvOptions *given) {
  BEGIN_OPERATOR(graph, "Conv");
  READ_OPTIONS(graph, FritConvOptions, options, given);
  const Convolution conv = read_forward(graph, x, weights, bias, &options);
  Shape shape = SHAPE(conv.groups, extent_of(conv.x, BATCH_AXIS));
  View view = {0};
  append_window(graph, &conv.window, &shape, &view);
  return finish_forward(graph, &conv, view_patches(graph, &conv, &shape, &view));
}

/* Offsets or a mask, which have `depth` numbers for each tap, as [sample and run, depth, window,
 * tap]. `all` is [group, sample, windows…, taps…]. */
static Value read_deformation(Graph *graph, const Shape *all, Value given, const char *role,
                              int64_t runs, int64_t depth) {
  const int rank = (all->rank - FIRST_SPATIAL_AXIS) / 2;
  const int64_t samples = all->extents[SAMPLE_AXIS];
  const int64_t taps = shape_product(all, FIRST_SPATIAL_AXIS + rank, rank);
  Shape shape = SHAPE(samples, runs * taps * depth);
  shape_append(&shape, all, FIRST_SPATIAL_AXIS, rank);
  require_shape(graph, given, role, &shape);
  const Shape apart =
      SHAPE(samples * runs, taps, depth, shape_product(all, FIRST_SPATIAL_AXIS, rank));
  return move_axis(graph, reshape(graph, given, &apart), 1, apart.rank - 1);
}

/* Each run of channels has its own offsets, and is sampled as if it were another image. */
static Value deformed_patches(Graph *graph, const Convolution *conv, Value offsets, Value mask) {
  const Value x = conv->x;
  const int rank = conv->window.rank;
  const int64_t channels = extent_of(x, CHANNEL_AXIS);
  Shape all = SHAPE(1, extent_of(x, BATCH_AXIS));
  View view = {0};
  append_window(graph, &conv->window, &all, &view);
  const int64_t windows = shape_product(&all, FIRST_SPATIAL_AXIS, rank);
  const int64_t taps = shape_product(&all, FIRST_SPATIAL_AXIS + rank, rank);
  const int64_t runs = larger(extent_of(offsets, CHANNEL_AXIS) / taps / rank, 1);
  REQUIRE(graph, channels % runs == 0,
          "%" PRId64 " sets of offsets do not divide %" PRId64 " channels", runs, channels);
  offsets = read_deformation(graph, &all, offsets, "offsets", runs, rank);

  Shape one = all;
  one.extents[SAMPLE_AXIS] = 1;
  Value places[FRIT_MAX_SPATIAL_RANK] = {0};
  for (int i = 0; i < rank; i++) {
    const Value usual = ir_position(&graph->program, type_widened(x->type), &one,
                                    view.point.at[FIRST_SPATIAL_AXIS + i]);
    const Value offset = slice(graph, offsets, 1, i, 1, 1);
    places[i] = map2(graph, FRIT_OP_ADD, reshape(graph, usual, &SHAPE(windows, taps)), offset);
  }
  const Value images =
      merge_axes(graph, split_axis(graph, x, CHANNEL_AXIS, runs, channels / runs), BATCH_AXIS);
  Value sampled = sample_at(graph, images, places, offsets->shape.rank,
                            FRIT_GRID_SAMPLE_OPTIONS(.interpolation = FRIT_INTERPOLATE_LINEAR));
  if (mask) {
    sampled =
        map2(graph, FRIT_OP_MUL, sampled, read_deformation(graph, &all, mask, "mask", runs, 1));
  }

  const Shape grouped =
      SHAPE(extent_of(x, BATCH_AXIS), conv->groups, channels / conv->groups, windows * taps);
  all.extents[GROUP_AXIS] = conv->groups;
  all.extents[all.rank++] = channels / conv->groups;
  const Value stored = reshape(graph, stored_as(graph, sampled, x->type), &grouped);
  return reshape(graph, transpose(graph, stored, (const int[]){1, 0, 3, 2}), &all);
}

FritValue frit_deform_conv(Graph *graph, FritValue x, FritValue weights, FritValue bias,
                           FritValue offsets_id, FritValue mask_id, const FritConvOptions *given) {
  BEGIN_OPERATOR(graph, "DeformConv");
  READ_OPTIONS(graph, FritConvOptions, options, given);
  const Convolution conv = read_forward(graph, x, weights, bias, &options);
  require_type(graph, conv.x->type, "input", DOMAIN_FLOATS);
  const Value offsets = operand_of(graph, offsets_id, "offsets", conv.x->type);
  const Value mask = optional_operand_of(graph, mask_id, "mask", conv.x->type);
  require_rank(graph, offsets, "offsets", conv.x->shape.rank, conv.x->shape.rank);
  return finish_forward(graph, &conv, deformed_patches(graph, &conv, offsets, mask));
}

/* In a transposed convolution, output o takes element i through tap t where
 * o + before = i × stride + t × dilation, so most taps miss. Where a period divides the stride and
 * the taps, the outputs of each phase of it use only their own taps: the phases become columns,
 * and the taps that must miss are never multiplied. */
static int64_t period_of(const Slide *slide) {
  return slide->dilation == 1 ? greatest_common_divisor(slide->taps, slide->stride) : 1;
}

/* Sets each `count` to the result's extent. */
static void fit_transposed(Graph *graph, Window *window, const FritConvOptions *options) {
  read_number(graph, options->padding, "the padding", FRIT_PADDING_EXPLICIT,
              FRIT_PADDING_SAME_LOWER);
  for (int i = 0; i < window->rank; i++) {
    Slide *slide = &window->slides[i];
    const int64_t stretched = multiply_extents(graph, slide->extent, slide->stride);
    const int64_t whole =
        stretched - slide->stride + slide_span(slide) +
        read_number(graph, options->output_pads[i], "an output pad", 0, INT32_MAX);
    if (options->padding != FRIT_PADDING_EXPLICIT)
      share_padding(slide, options->padding, whole - stretched);
    slide->count = whole - slide->before - slide->after;
    REQUIRE(graph, slide->count >= 0, "the pads of axis %d take more than its %" PRId64 " elements",
            FIRST_SPATIAL_AXIS + i, whole);
  }
}

/* Its windows are the periods that hold an output. */
static Value transposed_patches(Graph *graph, const Convolution *conv) {
  IndexPool *pool = pool_of(graph);
  const int rank = conv->window.rank;
  Shape shape = {FIRST_SPATIAL_AXIS + 2 * rank, {conv->groups, extent_of(conv->x, BATCH_AXIS)}};
  View view = {.valid = index_constant(pool, 1)};
  for (int i = 0; i < rank; i++) {
    const Slide *slide = &conv->window.slides[i];
    const int axis = FIRST_SPATIAL_AXIS + i;
    const int64_t period = period_of(slide);
    const int64_t first = floor_divide(slide->before, period);
    const int64_t step = slide->stride / period;
    shape.extents[axis] = ceil_divide(slide->before + slide->count, period) - first;
    shape.extents[axis + rank] = slide->taps / period;
    const Index *output =
        index_affine(pool, index_variable(pool, axis, shape.extents[axis]), 1, first);
    const Index *tap = index_variable(pool, axis + rank, shape.extents[axis + rank]);
    const Index *place = index_multiply_add(pool, tap, -slide->dilation, output);
    view.point.at[axis] = index_divide(pool, place, step);
    view.valid = index_and(pool, view.valid, index_within(pool, place, 0, slide->extent * step));
    view.valid =
        index_and(pool, view.valid, index_within(pool, index_modulo(pool, place, step), 0, 1));
  }
  return view_patches(graph, conv, &shape, &view);
}

/* From [group, input channel, output channel, (tap, phase)…]
 * to [group, phases…, output channel, taps…, input channel]. */
static Value transposed_filters(Graph *graph, const Convolution *conv) {
  const int rank = conv->window.rank;
  Value filters = grouped_weights(graph, conv);
  int order[MAX_AXES] = {GROUP_AXIS};
  order[1 + rank] = 2;
  order[2 + 2 * rank] = 1;
  for (int i = 0; i < rank; i++) {
    const Slide *slide = &conv->window.slides[i];
    const int tap_axis = 3 + 2 * i;
    filters =
        split_axis(graph, filters, tap_axis, slide->taps / period_of(slide), period_of(slide));
    order[1 + i] = tap_axis + 1;
    order[2 + rank + i] = tap_axis;
  }
  return transpose(graph, filters, order);
}

FritValue frit_conv_transpose(Graph *graph, FritValue x, FritValue weights, FritValue bias,
                              const FritConvOptions *given) {
  BEGIN_OPERATOR(graph, "ConvTranspose");
  READ_OPTIONS(graph, FritConvOptions, options, given);
  Convolution conv = read_convolution(graph, x, weights, bias, &options);
  require_channels(graph, &conv, extent_of(conv.weights, 0),
                   multiply_extents(graph, extent_of(conv.weights, 1), conv.groups));
  fit_transposed(graph, &conv.window, &options);

  const Value patches = transposed_patches(graph, &conv);
  Value y = apply_filters(graph, &conv, patches, transposed_filters(graph, &conv));
  const int first_phase_axis = FIRST_SPATIAL_AXIS + conv.window.rank;
  for (int i = 0; i < conv.window.rank; i++) {
    const Slide *slide = &conv.window.slides[i];
    const int axis = FIRST_SPATIAL_AXIS + i;
    y = merge_axes(graph, move_axis(graph, y, first_phase_axis, axis + 1), axis);
    y = slice(graph, y, axis, floor_modulo(slide->before, period_of(slide)), slide->count, 1);
  }
  return finish_with_bias(graph, &conv, y);
}
