/* Random numbers, shapes and operands. */
#include "generator/steps.h"

int pick(Generator *generator, int64_t low, int64_t high) {
  return random_integer(&generator->random, (int)low, (int)high);
}

bool one_in(Generator *generator, int count) { return random_one_in(&generator->random, count); }

bool twists(Generator *generator, Twist twist, int count) {
  return one_in(generator, count) && !(generator->recipe.spared_twists & twist);
}

int pick_axis(Generator *generator, const Twin *x) { return pick(generator, 0, x->shape.rank - 1); }

int64_t pick_extent(Generator *generator) {
  static const int ODD[] = {1, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 17, 33, 70};
  static const int ROUND[] = {1, 2, 4, 8, 8, 8, 16, 16, 24, 32, 64, 136};
  if (generator->has_empties && one_in(generator, 6)) return 0;
  const int extent =
      generator->prefers_vectors ? PICK_FROM(generator, ROUND) : PICK_FROM(generator, ODD);
  const int most = generator->recipe.max_extent;
  return most && extent > most ? most : extent;
}

FritType pick_type(Generator *generator) {
  static const FritType USUAL[] = {FRIT_F32, FRIT_F16, FRIT_BF16, FRIT_I32};
  return one_in(generator, 4) ? PICK_FROM(generator, USUAL)
                              : (FritType)pick(generator, 0, TYPE_COUNT - 1);
}

FritType pick_index_type(Generator *generator) {
  return one_in(generator, 3) ? FRIT_I64 : FRIT_I32;
}

Layout pick_layout(Generator *generator) {
  const Layout layout = (Layout)pick(generator, 0, LAYOUT_COUNT - 1);
  return twists(generator, TWIST_LAYOUTS, 3) ? layout : DENSE;
}

int64_t bulk_of(const Sizes *shape) {
  int64_t bulk = 1;
  for (int axis = 0; axis < shape->rank; axis++) bulk *= shape->at[axis] ? shape->at[axis] : 1;
  return bulk;
}

static Leaf pick_leaf(Generator *generator, FritType type, Sizes shape) {
  const Source constant = one_in(generator, 3) ? FROM_PREPARE : FROM_CONSTANT;
  const bool is_constant = twists(generator, TWIST_CONSTANTS, 2) && generator->count > 0;
  return (Leaf){is_constant ? constant : FROM_INPUT, type, shape, pick_layout(generator)};
}

Twin *new_parameter(Generator *generator, FritType type, Sizes shape, Domain domain) {
  Leaf leaf = pick_leaf(generator, type, shape);
  leaf.domain = domain;
  return case_leaf(generator->test, leaf);
}

Twin *new_coordinates(Generator *generator, FritType type, Sizes shape, Domain domain) {
  Leaf leaf = pick_leaf(generator, type, shape);
  leaf.domain = domain;
  leaf.is_coarse = true;
  return case_leaf(generator->test, leaf);
}

Twin *new_leaf(Generator *generator, FritType type, Sizes shape) {
  enum { NON_FINITE_ELEMENTS = 3 };
  Leaf leaf = pick_leaf(generator, type, shape);
  const int fill = pick(generator, 0, type == FRIT_BOOL ? 1 : 2);
  if (twists(generator, TWIST_CONSTANTS, 12) && generator->count > 0) {
    return case_fill(generator->test, type, shape, fill);
  }
  leaf.is_coarse = one_in(generator, 4);
  if (one_in(generator, 3) && !is_real(type)) leaf.domain = ALL_INTEGERS;
  if (generator->has_non_finite) leaf.non_finite_count = NON_FINITE_ELEMENTS;
  return case_leaf(generator->test, leaf);
}

Twin *value_shaped(Generator *generator, FritType type, Sizes shape) {
  for (int i = 0; i < generator->count; i++) {
    Twin *value = generator->values[i];
    if (value->count != sizes_product(&shape) || one_in(generator, 3)) continue;
    bool is_same = value->shape.rank == shape.rank;
    for (int axis = 0; axis < shape.rank; axis++) {
      is_same &= value->shape.at[axis] == shape.at[axis];
    }
    if (!is_same && value->count == 0) continue;
    generator->is_read[i] = true;
    if (value->type != type) value = twin_cast(value, type);
    return is_same ? value : twin_reshape(value, ints_of(&shape));
  }
  return new_leaf(generator, type, shape);
}

Twin *partner_of(Generator *generator, const Twin *x) {
  if (one_in(generator, 2)) return value_shaped(generator, x->type, x->shape);
  Sizes shape = {.rank = pick(generator, 0, x->shape.rank)};
  for (int axis = 0; axis < shape.rank; axis++) {
    const int64_t extent = x->shape.at[x->shape.rank - shape.rank + axis];
    shape.at[axis] = one_in(generator, 2) ? extent : extent == 1 ? pick(generator, 1, 4) : 1;
  }
  return value_shaped(generator, x->type, shape);
}

Twin *with_rank(Twin *x, int rank) {
  if (x->shape.rank == rank) return x;
  Sizes shape = {.rank = rank};
  for (int axis = 0; axis < rank; axis++) shape.at[axis] = 1;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    const int place = axis + rank - x->shape.rank;
    shape.at[place > 0 ? place : 0] *= x->shape.at[axis];
  }
  return twin_reshape(x, ints_of(&shape));
}

Twin *at_most(Twin *x, int axis, int64_t extent) {
  return x->shape.at[axis] > extent ? twin_slice(x, axis, 0, extent, 1) : x;
}

Twin *perhaps_output(Generator *generator, Twin *x, int count) {
  if (twists(generator, TWIST_OUTPUTS, count)) case_output(x);
  return x;
}
