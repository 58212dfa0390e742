/* Walks down from the outer contraction: through the softmax, and then through its scores. */
#include "core/fusion/attention_match.h"

#include <math.h>

#include "core/fusion/values.h"

enum {
  MIN_SHARED_BYTES = 8 << 10, /* That the smallest tile needs. */
  SPLIT_AXES = 2,             /* That a split of the keys may add. */
  FIXED_BINDINGS = 4,         /* Queries, keys, values and a result. */
};

static bool is_taken(const Match *match, Value value) {
  for (int i = 0; i < match->count; i++) {
    if (match->values[i] == value) return true;
  }
  return false;
}

static bool take(Match *match, Value value) {
  if (is_taken(match, value)) return true;
  if (match->count == MAX_MATCHED) return false;
  match->values[match->count++] = value;
  return true;
}

static bool is_literal(Value value, double number) {
  return value->kind == PRIMITIVE_LITERAL && value->literal.real == number;
}

static Reach step_down(Match *match, Reach reach, int operand) {
  if (reach.value->kind == PRIMITIVE_VIEW && operand == VIEW_SOURCE) {
    reach.point =
        point_substitute(&match->program->indices, &reach.value->view->point, reach.point.at);
  }
  reach.value = reach.value->operands[operand];
  return reach;
}

static bool is_transparent(Value value) {
  return is_map(value, FRIT_OP_IDENTITY) ||
         (value->kind == PRIMITIVE_VIEW && !value->view->valid && !value->operands[VIEW_LOOKUP]);
}

/* Takes the copies and views above what really computes a value. */
static Reach strip(Match *match, Reach reach) {
  while (is_transparent(reach.value) && take(match, reach.value))
    reach = step_down(match, reach, 0);
  return reach;
}

/* Takes a map, and gives one of its operands. */
static Reach operand_of(Match *match, Reach map, int operand) {
  return take(match, map.value) ? strip(match, step_down(match, map, operand)) : map;
}

static bool same_reach(const Reach *a, const Reach *b) {
  return a->value == b->value && point_equal(&a->point, &b->point);
}

/* Whether `total` is `op` over the keys of `element`. */
static bool take_reduction(Match *match, Reach total, FritOp op, const Reach *element) {
  Value reduction = total.value;
  if (reduction->kind != PRIMITIVE_REDUCE || reduction->op != op || !take(match, reduction))
    return false;
  Value source = reduction->operands[0];
  const Shape *operand = &match->weights;
  if (shape_product_of(&source->shape, reduction->axes) != shape_product_of(operand, match->keys))
    return false;

  /* The keys go through the reduced axes in the order that `element` has them. */
  Reach within = {source, total.point};
  for (int axis = 0; axis < source->shape.rank; axis++) {
    if (total.point.at[axis]->variables & match->keys) return false;
  }
  int first = __builtin_ctz(reduction->axes);
  int count = __builtin_popcount(reduction->axes);
  if (reduction->axes != axes_range(first, count)) return false;
  IndexPool *pool = &match->program->indices;
  const Point own = point_of_axes(pool, operand);
  const int depth_rank = match->outer->contraction.depth_rank;
  const Index *key = point_flatten(pool, &own, operand, operand->rank - depth_rank, depth_rank);
  point_unflatten(pool, key, &source->shape, first, count, &within.point);
  within = strip(match, within);
  return same_reach(&within, element);
}

/* Takes scores - max(scores), if that is what the match's scores are. */
static bool take_shift(Match *match) {
  const int count = match->count;
  if (!is_map(match->scores.value, FRIT_OP_SUB)) return false;
  const Reach scores = operand_of(match, match->scores, 0);
  if (!take_reduction(match, operand_of(match, match->scores, 1), FRIT_OP_MAX, &scores)) {
    match->count = count;
    return false;
  }
  match->scores = scores;
  return true;
}

/* Takes exp(scores - max(scores)) / its sum. */
static bool take_softmax(Match *match, Reach weights) {
  if (!is_map(weights.value, FRIT_OP_DIV)) return false;
  match->origin = weights.value->origin;
  const Reach powers = operand_of(match, weights, 0);
  if (!is_map(powers.value, FRIT_OP_EXP)) return false;
  match->scores = operand_of(match, powers, 0);
  if (!take_shift(match)) return false;
  take_shift(match); /* Some models shift their scores before the softmax does. */
  return take_reduction(match, operand_of(match, weights, 1), FRIT_OP_ADD, &powers);
}

/* A sink is a key that has a score but no value, so its weight is sliced off. The match takes it
 * back, with a value of zero. */
static Reach restore_sinks(Match *match, Reach weights) {
  IndexPool *pool = &match->program->indices;
  const Shape *whole = &weights.value->shape;
  const int last = match->weights.rank - 1;
  int axis = -1;
  for (int i = 0; i < whole->rank; i++) {
    if (!(weights.point.at[i]->variables & match->keys)) continue;
    if (axis >= 0) return weights;
    axis = i;
  }
  if (axis < 0 || match->outer->contraction.depth_rank != 1) return weights;
  const Index *key = index_variable(pool, last, match->weights.extents[last]);
  const Index *first = index_subtract(pool, weights.point.at[axis], key);
  if (!index_is_constant(first) || shape_elements(whole) == shape_elements(&match->weights))
    return weights;
  match->first_key = first->min;
  match->weights.extents[last] = whole->extents[axis];
  weights.point.at[axis] = index_variable(pool, last, whole->extents[axis]);
  return weights;
}

/* Takes a softmax, and the choice that gives a query with no keys zeros in place of NaN. */
static bool take_weights(Match *match, Reach weights) {
  /* The weights round to the type of the product in any case. */
  weights = strip(match, weights);
  while (
      is_map(weights.value, FRIT_OP_CAST) && match->count < MAX_MATCHED &&
      (weights.value->type == FRIT_F32 || weights.value->type == match->outer->operands[0]->type)) {
    weights = operand_of(match, weights, 0);
  }
  match->softmax = SOFTMAX_PLAIN;
  weights = restore_sinks(match, weights);
  if (!is_map(weights.value, FRIT_OP_SELECT)) return take_softmax(match, weights);

  const Reach test = operand_of(match, weights, 0);
  const bool tests_nan = is_map(test.value, FRIT_OP_IS_NAN);
  if (!tests_nan &&
      !(is_map(test.value, FRIT_OP_NOT_EQUAL) && is_literal(test.value->operands[1], -INFINITY))) {
    return false;
  }
  match->softmax = tests_nan ? SOFTMAX_ZERO_IF_NAN : SOFTMAX_ZERO_IF_MASKED;
  const Reach kept = operand_of(match, weights, tests_nan ? 2 : 1);
  const Reach tested = operand_of(match, test, 0);
  return is_literal(weights.value->operands[tests_nan ? 1 : 2], 0) && take_softmax(match, kept) &&
         (tests_nan ? same_reach(&tested, &kept)
                    : take_reduction(match, tested, FRIT_OP_MAX, &match->scores));
}

/* Whether the reach is a view that never reads one of its two operands there. */
static bool has_idle_operand(const Match *match, Reach reach) {
  const Index *valid = reach.value->kind == PRIMITIVE_VIEW ? reach.value->view->valid : NULL;
  return valid &&
         index_is_constant(index_substitute(&match->program->indices, valid, reach.point.at));
}

/* Takes the work between the inner contraction and the softmax. Other operands are side inputs. */
static bool take_scores(Match *match, Reach reach, int *budget) {
  Value value = reach.value;
  if (match->sources[value->id] != match->sources[match->scores.value->id]) {
    match->side_inputs += value->kind != PRIMITIVE_LITERAL;
    return true;
  }
  if (--*budget < 0 || !take(match, value) || has_idle_operand(match, reach)) return false;
  if (value->kind == PRIMITIVE_CONTRACT) {
    if (!match->inner.value) match->inner = reach;
    return same_reach(&reach, &match->inner);
  }
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    if (!take_scores(match, step_down(match, reach, i), budget)) return false;
  }
  return true;
}

/* Whether nothing outside the match reads a value of it. */
static bool is_private(const Match *match) {
  for (int i = 0; i < match->count; i++) {
    Value value = match->values[i];
    uint32_t readers = match->outer->operands[0] == value;
    for (int j = 0; j < match->count; j++) {
      for (int k = 0; k < MAX_OPERANDS; k++) readers += match->values[j]->operands[k] == value;
    }
    if (readers != match->readers[value->id]) return false;
  }
  return true;
}

/* Whether the inner contraction's operands are queries that ignore the key, and keys that ignore
 * the query. Notes which comes first. */
static bool separates(Match *match) {
  const Contraction outer = match->outer->contraction;
  const Contraction inner = match->inner.value->contraction;
  const uint64_t queries = axes_range(outer.batch_rank, outer.row_rank);
  uint64_t used[2] = {0};
  for (int axis = 0; axis < match->inner.value->shape.rank; axis++) {
    const uint64_t variables = match->inner.point.at[axis]->variables;
    if (axis < inner.batch_rank + inner.row_rank) used[0] |= variables;
    if (axis < inner.batch_rank || axis >= inner.batch_rank + inner.row_rank) used[1] |= variables;
  }
  match->commutes_inner = used[0] & match->keys || used[1] & queries;
  return !match->commutes_inner || !(used[1] & match->keys || used[0] & queries);
}

static bool fits(const Match *match, const FritTarget *target) {
  Value inner = match->inner.value;
  Value outer = match->outer;
  const int domain_rank =
      outer->shape.rank + outer->contraction.depth_rank + inner->contraction.depth_rank;
  return inner->type == FRIT_F32 && type_widened(match->scores.value->type) == FRIT_F32 &&
         domain_rank + SPLIT_AXES <= MAX_AXES && target->max_shared_bytes >= MIN_SHARED_BYTES &&
         match->side_inputs + FIXED_BINDINGS <= (int64_t)target->max_bindings;
}

bool find_match(Match *match, const FritTarget *target) {
  Value outer = match->outer;
  Value left = outer->operands[0];
  const int depth_rank = outer->contraction.depth_rank;
  match->weights = left->shape;
  match->keys = axes_range(left->shape.rank - depth_rank, depth_rank);
  if (outer->type != FRIT_F32) return false;
  if (!take_weights(match, (Reach){left, point_of_axes(&match->program->indices, &left->shape)}))
    return false;
  match->first_score = match->count;
  int budget = MAX_MATCHED;
  return match->sources[match->scores.value->id] &&
         shape_elements(&match->scores.value->shape) == shape_elements(&match->weights) &&
         take_scores(match, match->scores, &budget) && is_private(match) && separates(match) &&
         fits(match, target);
}

/* Whether a value holds all of an operand's elements, as a map or a concatenation does. */
static bool passes_on(Value value, int operand) {
  if (value->kind != PRIMITIVE_VIEW) return value->kind == PRIMITIVE_MAP;
  if (value->operands[VIEW_LOOKUP]) return false;
  return value->view->is_bijective || operand == VIEW_OTHERWISE ||
         (value->view->valid &&
          shape_elements(&value->shape) >= shape_elements(&value->operands[VIEW_SOURCE]->shape));
}

/* Of two contractions, which may be NULL: the larger, or else the later. */
static Value better_source(Value a, Value b) {
  if (!a || !b) return a ? a : b;
  const int64_t excess = shape_elements(&a->shape) - shape_elements(&b->shape);
  return excess > 0 || (excess == 0 && a->id > b->id) ? a : b;
}

Value *find_sources(const Program *program) {
  Value *sources = ARENA_NEW(program->arena, Value, program->primitives.count);
  for (size_t id = 0; id < program->primitives.count; id++) {
    Value value = program->primitives.items[id];
    if (value->kind == PRIMITIVE_CONTRACT && !value->is_constant) sources[id] = value;
    for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
      if (passes_on(value, i))
        sources[id] = better_source(sources[id], sources[value->operands[i]->id]);
    }
  }
  return sources;
}
