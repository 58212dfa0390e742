/* Pools: reductions over the taps of a window view. */
#include "core/graph/operators/reduction.h"
#include "core/graph/operators/window.h"

/* A view of every window, and the axes to reduce. */
typedef struct Pooling {
  Window window;
  Shape shape;
  View view;
  Axes taps;
  Shape result;
} Pooling;

static bool is_global(const Window *window) {
  for (int i = 0; i < window->rank; i++) {
    const Slide *slide = &window->slides[i];
    if (slide->count != 1 || slide->taps != slide->extent || slide->dilation != 1 || slide->before)
      return false;
  }
  return true;
}

static Pooling read_pooling(Graph *graph, Value x, const FritPoolOptions *options) {
  require_rank(graph, x, "input", FIRST_SPATIAL_AXIS, FRIT_MAX_RANK);
  const int rank = x->shape.rank - FIRST_SPATIAL_AXIS;
  int64_t taps[FRIT_MAX_SPATIAL_RANK] = {0};
  for (int i = 0; i < rank; i++) {
    taps[i] =
        options->window[i] ? options->window[i] : larger(extent_of(x, FIRST_SPATIAL_AXIS + i), 1);
  }
  Pooling pooling = {
      .window = read_window(graph, x, taps, options->strides, options->dilations, options->pads)};
  fit_window(graph, &pooling.window, options->padding, options->ceil_mode);
  shape_append(&pooling.shape, &x->shape, 0, FIRST_SPATIAL_AXIS);
  pooling.view.point = point_of_axes(pool_of(graph), &pooling.shape);
  append_window(graph, &pooling.window, &pooling.shape, &pooling.view);
  pooling.taps = axes_range(x->shape.rank, rank);
  pooling.result = shape_without(&pooling.shape, pooling.taps);
  return pooling;
}

/* How many taps of each window along spatial axis `i` fall from `first` up to `end`. */
static const Index *count_taps(IndexPool *pool, const Window *window, int i, int64_t first,
                               int64_t end) {
  const Slide *slide = &window->slides[i];
  const Index *start =
      index_affine(pool, index_variable(pool, i, slide->count), slide->stride, -slide->before);
  const Index *bounds[2] = {NULL};
  for (int side = 0; side < 2; side++) {
    const Index *distance =
        index_affine(pool, start, -1, (side ? end : first) + slide->dilation - 1);
    bounds[side] =
        clamp_position(pool, index_divide(pool, distance, slide->dilation), slide->taps + 1);
  }
  return index_subtract(pool, bounds[1], bounds[0]);
}

/* The divisor is a product over the axes, most of whose factors are the same for every window. */
static Value average(Graph *graph, const Pooling *pooling, Value total, bool count_pads) {
  const Shape spatial = shape_without(&pooling->result, axes_range(0, FIRST_SPATIAL_AXIS));
  double fixed = 1;
  Value varying = NULL;
  for (int i = 0; i < spatial.rank; i++) {
    const Slide *slide = &pooling->window.slides[i];
    const Index *count =
        count_taps(pool_of(graph), &pooling->window, i, count_pads ? -slide->before : 0,
                   slide->extent + (count_pads ? slide->after : 0));
    if (index_is_constant(count)) {
      fixed *= (double)count->min;
    } else {
      const Value factor = ir_position(&graph->program, type_widened(total->type), &spatial, count);
      varying = scale_and_shift(graph, factor, varying, NULL);
    }
  }
  return map2(graph, FRIT_OP_DIV, total,
              varying ? scaled(graph, varying, fixed) : number(graph, total, fixed));
}

static Value reduce_windows(Graph *graph, FritPool pool, Value x, const Pooling *pooling,
                            double power) {
  const FritOp op = pool == FRIT_POOL_MAX ? FRIT_OP_MAX : FRIT_OP_ADD;
  Axes axes = axes_range(FIRST_SPATIAL_AXIS, pooling->window.rank);
  if (!is_global(&pooling->window)) {
    x = view_or(graph, x, &pooling->shape, &pooling->view, scalar_identity(op, x->type));
    axes = pooling->taps;
  }
  const Value reduced =
      pool == FRIT_POOL_LP ? lp_length(graph, x, axes, power) : reduce(graph, op, x, axes);
  return reshape(graph, reduced, &pooling->result);
}

FritValue frit_pool(Graph *graph, FritPool pool, FritValue x_id, const FritPoolOptions *given) {
  BEGIN_OPERATOR(graph, "Pool");
  READ_OPTIONS(graph, FritPoolOptions, options, given);
  read_number(graph, pool, "the kind of pool", FRIT_POOL_MAX, FRIT_POOL_LP);
  const Value x = operand(graph, x_id, "input", pool == FRIT_POOL_MAX ? DOMAIN_ALL : DOMAIN_FLOATS);
  const Pooling pooling = read_pooling(graph, x, &options);
  Value pooled = reduce_windows(graph, pool, x, &pooling, options.power == 0 ? 2 : options.power);
  if (pool == FRIT_POOL_AVERAGE) pooled = average(graph, &pooling, pooled, options.count_pads);
  return finish(graph, pooled, x->type);
}

FritValue frit_max_pool_positions(Graph *graph, FritValue x_id, FritType type,
                                  const FritPoolOptions *given) {
  BEGIN_OPERATOR(graph, "MaxPoolPositions");
  READ_OPTIONS(graph, FritPoolOptions, options, given);
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  const Pooling pooling = read_pooling(graph, x, &options);
  const int64_t count = shape_elements(&x->shape);
  require_positions(graph, type, count);

  /* Padding has the greatest position, so that it loses a tie. */
  const Value numbers =
      reshape(graph, positions(graph, position_type(count), &SHAPE(count), 0), &x->shape);
  const Value places = view_or(graph, numbers, &pooling.shape, &pooling.view,
                               scalar_identity(FRIT_OP_MIN, numbers->type));
  const Value windows =
      view_or(graph, x, &pooling.shape, &pooling.view, scalar_identity(FRIT_OP_MAX, x->type));
  const Value best = position_of_best(graph, FRIT_OP_MAX, windows, pooling.taps, places, false);
  return finish(graph, reshape(graph, convert(graph, best, type), &pooling.result), type);
}
