/* The words that lowerings are written in: the primitives, with broadcasting and short forms. */
#ifndef FRIT_CORE_GRAPH_LOWER_H
#define FRIT_CORE_GRAPH_LOWER_H

#include "core/base/arithmetic.h"
#include "core/graph/builder.h"

/* Of a tensor that is [N, C, …]. */
enum { BATCH_AXIS, CHANNEL_AXIS, FIRST_SPATIAL_AXIS };

/* The most pairs that an operator which compares all with all may ask a device for. */
#define MAX_PAIRS (INT64_C(1) << 36)

#define SHAPE(...) ((Shape){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), {__VA_ARGS__}})

static inline IndexPool *pool_of(Graph *graph) { return &graph->program.indices; }
static inline int64_t extent_of(Value value, int axis) { return value->shape.extents[axis]; }

/* A narrow integer type becomes i32, so that sums and positions fit. */
static inline FritType at_least_32_bits(FritType type) {
  return frit_type_size(type_widened(type)) < sizeof(int32_t) ? FRIT_I32 : type_widened(type);
}

/* The narrowest of i32 and i64 that holds 0 to `extent`. */
static inline FritType position_type(int64_t extent) {
  return extent < INT32_MAX ? FRIT_I32 : FRIT_I64;
}

/* Brings a position into 0 .. extent - 1. */
static inline const Index *clamp_position(IndexPool *pool, const Index *position, int64_t extent) {
  const Index *from_first = index_max(pool, position, index_constant(pool, 0));
  return index_min(pool, from_first, index_constant(pool, extent - 1));
}

Shape shape_without(const Shape *shape, Axes axes);

/* Fails if they do not broadcast. */
Shape broadcast_shapes(Graph *graph, const Shape *a, const Shape *b);

/* A literal of rank 0, in the arithmetic of `like`. */
Value number(Graph *graph, Value like, double real);

/* The result of reducing nothing by `op`, likewise. */
Value identity_of(Graph *graph, FritOp op, Value like);

/* Each element's coordinate along `axis`. */
Value positions(Graph *graph, FritType type, const Shape *shape, int axis);

/* A bool that holds where `condition`, an expression of the axes of `shape`, does. */
Value where_holds(Graph *graph, const Shape *shape, const Index *condition);

/* `value` in the arithmetic of `type`, with no rounding to f16 or bf16. NULL stays NULL. */
Value convert(Graph *graph, Value value, FritType type);

/* `value`, or the same numbers to be stored as `type`, which has the same arithmetic. */
Value stored_as(Graph *graph, Value value, FritType type);

/* Maps whose operands broadcast. */
Value map1(Graph *graph, FritOp op, Value a);
Value map2(Graph *graph, FritOp op, Value a, Value b);
Value map3(Graph *graph, FritOp op, Value a, Value b, Value c);

/* A map with a number for its second operand. */
Value map_with(Graph *graph, FritOp op, Value a, double b);

/* condition ? x : otherwise */
Value select_or(Graph *graph, Value condition, Value x, double otherwise);
Value clamp(Graph *graph, Value x, double least, double most);

/* x × factor + term. Either may be NULL. */
Value scale_and_shift(Graph *graph, Value x, Value factor, Value term);

/* x × factor, with no work for a factor of 1. */
Value scaled(Graph *graph, Value x, double factor);

/* x to a known power, by products and roots where they will do. */
Value power_of(Graph *graph, Value x, double exponent);

/* Reduced axes stay, with extent 1. */
Value reduce(Graph *graph, FritOp op, Value x, Axes axes);
Value mean(Graph *graph, Value x, Axes axes);

Value reshape(Graph *graph, Value x, const Shape *shape);
Value transpose(Graph *graph, Value x, const int *order);
Value broadcast(Graph *graph, Value x, const Shape *shape);
Value move_axis(Graph *graph, Value x, int from, int to);

/* Removes axes of extent 1, or inserts them where `axes` says in the result. */
Value squeeze(Graph *graph, Value x, Axes axes);
Value unsqueeze(Graph *graph, Value x, Axes axes);

/* Adds axes of extent 1 on both sides, so that x broadcasts along the axes from `first` of a
 * tensor of `rank`. NULL stays NULL. */
Value place_at(Graph *graph, Value x, int first, int rank);

/* Makes `axis` two: [outer, the rest]. And back: joins it with the next. */
Value split_axis(Graph *graph, Value x, int axis, int64_t outer, int64_t inner);
Value merge_axes(Graph *graph, Value x, int axis);

/* A view that gives `fill` where it is not valid. */
Value view_or(Graph *graph, Value x, const Shape *shape, const View *view, Scalar fill);

/* `count` elements along `axis`, from `first` in steps of `step`. All lie in x. */
Value slice(Graph *graph, Value x, int axis, int64_t first, int64_t count, int64_t step);

/* The parts have one type, and shapes that differ only along `axis`. */
Value concat(Graph *graph, const Value *parts, size_t count, int axis);

#endif
