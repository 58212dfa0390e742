/* The reference for scans, top-k and scatters. Indices, and the elements of a top-k, are exact. */
#include "reference/plain.h"

Twin *twin_scan(FritReduction reduction, Twin *x, int axis, const FritScanOptions *options) {
  const int along = axis_from(axis, x->shape.rank);
  const int64_t extent = x->shape.at[along];
  Twin *result = plain_new(x, x->type, x->shape);
  for (int64_t place = 0; place < extent; place++) {
    const int64_t count = (options->reverse ? extent - place : place + 1) - options->exclusive;
    const Twin *run = plain_steps(x, along, options->reverse ? extent - count : 0, count, 1);
    const Twin *total = plain_reduce(reduction, run, 1U << along);
    for (int64_t i = 0; i < total->count; i++) {
      Sizes point = point_at(&total->shape, i);
      point.at[along] = place;
      result->elements[position_at(&x->shape, &point)] = total->elements[i];
    }
  }
  const char *call = case_format(x->owner, "scan(kind %d, %d, exclusive %d, reverse %d)", reduction,
                                 axis, options->exclusive, options->reverse);
  return plain_finish(result, x->type, frit_scan(graph_of(x), reduction, x->value, axis, options),
                      call, OPERANDS(x));
}

static bool is_greater(Number a, Number b) { return isnan(a) ? !isnan(b) : a > b; }

/* How many elements of its row come before the one at `point`. */
static int64_t standing_of(const Twin *x, Sizes point, int axis, bool greatest_first) {
  const int64_t own_place = point.at[axis];
  const Number own = x->elements[position_at(&x->shape, &point)].low;
  int64_t standing = 0;
  for (point.at[axis] = 0; point.at[axis] < x->shape.at[axis]; point.at[axis]++) {
    const Number other = x->elements[position_at(&x->shape, &point)].low;
    const bool is_tie = !is_greater(own, other) && !is_greater(other, own);
    standing += is_tie ? point.at[axis] < own_place : is_greater(other, own) == greatest_first;
  }
  return standing;
}

Twin *twin_top_k(FritReduction reduction, Twin *x, int axis, int64_t count, FritType type) {
  const int along = axis_from(axis, x->shape.rank);
  Sizes shape = x->shape;
  shape.at[along] = count;
  Twin *result = plain_new(x, type, shape);
  for (int64_t i = 0; i < x->count; i++) {
    Sizes point = point_at(&x->shape, i);
    const int64_t place = point.at[along];
    point.at[along] = standing_of(x, point, along, reduction == FRIT_REDUCE_MAX);
    if (point.at[along] < count) result->elements[position_at(&shape, &point)] = exactly(place);
  }
  case_use_type(x->owner, type);
  const FritValue value = frit_top_k(graph_of(x), reduction, x->value, axis, count, type);
  return plain_finish(result, type, value,
                      case_format(x->owner, "top_k(kind %d, %d)", reduction, axis), OPERANDS(x));
}

/* Each element's own position. Gathering these tells where a scatter writes. */
static Twin *positions_in(const Twin *x) {
  Twin *positions = plain_new(x, FRIT_I64, x->shape);
  for (int64_t i = 0; i < x->count; i++) positions->elements[i] = exactly(i);
  return positions;
}

/* Several updates of one place may be added in any order. */
static Twin *scatter(FritOp op, const Twin *x, const Twin *positions, const Twin *updates) {
  Twin *result = plain_reshape(x, x->shape);
  Sum *sums = case_allocate(x->owner, x->count, sizeof(Sum));
  for (int64_t i = 0; i < x->count; i++) {
    sums[i].type = x->type;
    sum_add(&sums[i], x->elements[i], exactly(1));
  }
  for (int64_t i = 0; i < updates->count; i++) {
    const int64_t place = (int64_t)positions->elements[i].low;
    const Interval update = updates->elements[i];
    Interval *element = &result->elements[place];
    sum_add(&sums[place], update, exactly(1));
    if (op == FRIT_OP_IDENTITY) {
      *element = update;
    } else if (op == FRIT_OP_ADD && sums[place].count > 2) {
      *element = sum_total(&sums[place]);
    } else {
      *element = interval_apply(op, x->type, *element, update, exactly(0));
    }
  }
  return result;
}

Twin *twin_scatter_elements(FritOp op, Twin *x, Twin *indices, Twin *updates, int axis) {
  const Twin *result =
      scatter(op, x, plain_gather_elements(positions_in(x), indices, axis), updates);
  const FritValue value =
      frit_scatter_elements(graph_of(x), op, x->value, indices->value, updates->value, axis);
  const char *call = case_format(x->owner, "scatter_elements(%s, %d)", frit_op_name(op), axis);
  return plain_finish(result, x->type, value, call, OPERANDS(x, indices, updates));
}

Twin *twin_scatter_nd(FritOp op, Twin *x, Twin *indices, Twin *updates) {
  const Twin *result = scatter(op, x, plain_gather_nd(positions_in(x), indices, 0), updates);
  const FritValue value =
      frit_scatter_nd(graph_of(x), op, x->value, indices->value, updates->value);
  const char *call = case_format(x->owner, "scatter_nd(%s)", frit_op_name(op));
  return plain_finish(result, x->type, value, call, OPERANDS(x, indices, updates));
}
