/* Steps in which data decides where an element goes. */
#include "generator/steps.h"

enum { MAX_SORTED = 200 };

static Twin *new_indices(Generator *generator, Sizes shape, int64_t extent) {
  const Domain places = {(double)-extent, (double)extent - 1};
  return new_parameter(generator, pick_index_type(generator), shape, places);
}

static FritOp pick_update(Generator *generator, const Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_IDENTITY, FRIT_OP_IDENTITY, FRIT_OP_ADD,
                               FRIT_OP_MAX,      FRIT_OP_MIN,      FRIT_OP_MUL};
  const FritOp op = PICK_FROM(generator, OPS);
  return x->type == FRIT_BOOL ? FRIT_OP_IDENTITY : op;
}

static Twin *gather(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  if (x->shape.at[axis] == 0) return NULL;
  Sizes shape = {.rank = pick(generator, 0, x->shape.rank < MAX_RANK ? 2 : 1)};
  for (int i = 0; i < shape.rank; i++) shape.at[i] = pick(generator, 1, i ? 3 : 8);
  return twin_gather(x, new_indices(generator, shape, x->shape.at[axis]), axis);
}

static Twin *by_elements(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  const int axis = pick_axis(generator, x);
  Sizes shape = x->shape;
  shape.at[axis] = pick(generator, 1, 4);
  Twin *places = new_indices(generator, shape, x->shape.at[axis]);
  if (one_in(generator, 2)) return twin_gather_elements(x, places, axis);
  Twin *updates = value_shaped(generator, x->type, shape);
  return twin_scatter_elements(pick_update(generator, x), x, places, updates, axis);
}

static Twin *by_points(Generator *generator, Twin *x) {
  if (x->count == 0) return NULL;
  const int depth = pick(generator, 1, x->shape.rank);
  int64_t least = x->shape.at[0];
  Sizes shape = SIZES(pick(generator, 1, 5));
  for (int axis = 0; axis < x->shape.rank; axis++) {
    if (axis >= depth) shape.at[shape.rank++] = x->shape.at[axis];
    if (axis < depth && x->shape.at[axis] < least) least = x->shape.at[axis];
  }
  Twin *points = new_indices(generator, (Sizes)SIZES(shape.at[0], depth), least);
  if (one_in(generator, 2)) return twin_gather_nd(x, points, 0);
  Twin *updates = value_shaped(generator, x->type, shape);
  return twin_scatter_nd(pick_update(generator, x), x, points, updates);
}

static Twin *find_extreme(Generator *generator, Twin *x) {
  if (x->count == 0 || x->type == FRIT_BOOL) return NULL;
  const int axis = pick_axis(generator, x);
  const FritReduction kind = one_in(generator, 2) ? FRIT_REDUCE_MAX : FRIT_REDUCE_MIN;
  FritArgOptions *options = FRIT_ARG_OPTIONS(.keep_axis = one_in(generator, 2));
  options->last = one_in(generator, 3);
  Twin *places = twin_arg_reduce(kind, x, axis, pick_index_type(generator), options);
  if (one_in(generator, 2)) return twin_cast(places, x->type);
  if (!options->keep_axis) return twin_cast(twin_one_hot(places, x->shape.at[axis], axis), x->type);
  return twin_gather_elements(value_shaped(generator, x->type, x->shape), places, axis);
}

static Twin *top_k(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  const int64_t extent = x->shape.at[axis];
  if (x->count == 0 || x->type == FRIT_BOOL || extent > MAX_SORTED || !is_settled(x)) return NULL;
  const FritReduction kind = one_in(generator, 2) ? FRIT_REDUCE_MAX : FRIT_REDUCE_MIN;
  const int count = pick(generator, 1, extent);
  Twin *places = twin_top_k(kind, x, axis, count, pick_index_type(generator));
  return twin_gather_elements(x, perhaps_output(generator, places, 2), axis);
}

static Twin *take_loss(Generator *generator, Twin *x) {
  if (!is_smooth(x) || x->count == 0 || x->shape.rank < 2) return NULL;
  const Sizes shape = sizes_without(&x->shape, 1U << 1);
  const FritLossReduction reduction = (FritLossReduction)pick(generator, 0, FRIT_LOSS_EACH);
  const Domain classes = {-1, (double)x->shape.at[1] - 1};
  Twin *targets = new_parameter(generator, FRIT_I32, shape, classes);
  return twin_likelihood_loss(
      x, targets, NULL,
      FRIT_LOSS_OPTIONS(.reduction = reduction, .ignores = true, .ignored_target = -1));
}

Step *const INDEXING_STEPS[] = {gather,       gather, by_elements, by_points, find_extreme,
                                find_extreme, top_k,  top_k,       take_loss, NULL};
