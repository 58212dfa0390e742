/* Steps that move elements to places that the shapes decide. */
#include "generator/steps.h"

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

Twin *slice_step(Generator *generator, Twin *x) {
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
  Twin *fill =
      is_constant && one_in(generator, 2) ? value_shaped(generator, x->type, (Sizes){0}) : NULL;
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
    parts[i] = i == own ? x : value_shaped(generator, x->type, shape);
  }
  return twin_concat(parts, count, axis);
}

static Twin *tile(Generator *generator, Twin *x) {
  Sizes repeats = {.rank = x->shape.rank};
  for (int axis = 0; axis < repeats.rank; axis++) repeats.at[axis] = 1;
  repeats.at[pick_axis(generator, x)] = pick(generator, 2, 4);
  return twin_tile(x, ints_of(&repeats));
}

static Twin *triangle(Generator *generator, Twin *x) {
  const int diagonal = pick(generator, -2, 2);
  return x->shape.rank < 2 ? NULL : twin_triangle(x, diagonal, one_in(generator, 2));
}

static Twin *split(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  const int64_t extent = x->shape.at[axis];
  if (extent < 2) return NULL;
  const int64_t first = one_in(generator, 2) ? extent / 2 : pick(generator, 1, extent - 1);
  Twin *parts[2];
  twin_split(x, axis, FRIT_INTS(first, extent - first), parts);
  if (2 * first == extent) return twin_binary(FRIT_OP_MAX, parts[0], parts[1]);
  perhaps_output(generator, parts[0], 2);
  return parts[1];
}

static Twin *change_rank(Generator *generator, Twin *x) {
  const int axis = pick_axis(generator, x);
  if (x->shape.at[axis] == 1) return twin_squeeze(x, FRIT_INTS(axis));
  if (x->shape.rank == MAX_RANK) return NULL;
  Twin *result = twin_unsqueeze(x, FRIT_INTS(axis));
  Sizes shape = result->shape;
  shape.at[axis] = pick(generator, 1, 3);
  return twin_broadcast(result, ints_of(&shape));
}

static Twin *move_blocks(Generator *generator, Twin *x) {
  const int64_t *at = x->shape.at;
  const FritBlockOrder order = (FritBlockOrder)pick(generator, 0, 1);
  if (x->shape.rank != 4) return NULL;
  if (at[1] % 4 == 0 && one_in(generator, 2)) return twin_depth_to_space(x, 2, order);
  return at[2] % 2 == 0 && at[3] % 2 == 0 ? twin_space_to_depth(x, 2, order) : NULL;
}

Step *const MOVEMENT_STEPS[] = {reshape,    reshape, transpose,   transpose,   slice_step,
                                slice_step, pad,     concat,      concat,      tile,
                                triangle,   split,   change_rank, move_blocks, NULL};
