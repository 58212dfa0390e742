/* The one structural match: a contraction whose left operand is a softmax, over its depth, of
 * elementwise work on another contraction. The softmax becomes a flag of the outer contraction, and
 * all that leads to it is marked as scores, which only that contraction's kernel computes. */
#include <math.h>

#include "core/fusion/cost.h"
#include "core/fusion/rewrite.h"

enum {
  MAX_VALUES = 96,    /* In one match. */
  MAX_COLUMNS = 1024, /* Each tile of them computes the scores again. */
  MIN_SHARED_BYTES = 8 << 10,
  SPLIT_AXES = 2,     /* That a split of the keys may add. */
  FIXED_BINDINGS = 4, /* Queries, keys, values and a result. */
};

/* A value, and the element of it that each element of the outer contraction's left operand reads.
 */
typedef struct Reach {
  Value value;
  Point point;
} Reach;

typedef struct Match {
  Program *program;
  const uint32_t *readers;
  const bool *follows; /* By id: a contraction leads to it by maps and bijective views alone. */
  Value outer;
  Axes keys; /* The left operand's depth axes. */
  Softmax softmax;
  Reach scores;
  Reach inner;
  int side_inputs;
  int count;
  int first_score; /* The values before this one are the softmax's. */
  Value values[MAX_VALUES];
} Match;

static bool is_taken(const Match *match, Value value) {
  for (int i = 0; i < match->count; i++) {
    if (match->values[i] == value) return true;
  }
  return false;
}

static bool take(Match *match, Value value) {
  if (is_taken(match, value)) return true;
  if (match->count == MAX_VALUES) return false;
  match->values[match->count++] = value;
  return true;
}

static bool is_map(Value value, FritOp op) {
  return value->kind == PRIMITIVE_MAP && value->op == op;
}

static bool is_literal(Value value, double number) {
  return value->kind == PRIMITIVE_LITERAL && value->literal.real == number;
}

static Reach step_down(Match *match, Reach reach, int operand) {
  if (reach.value->kind == PRIMITIVE_VIEW) {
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
  const Shape *operand = &match->outer->operands[0]->shape;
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

/* Takes exp(scores - max(scores)) / its sum. */
static bool take_softmax(Match *match, Reach weights) {
  if (!is_map(weights.value, FRIT_OP_DIV)) return false;
  const Reach powers = operand_of(match, weights, 0);
  if (!is_map(powers.value, FRIT_OP_EXP)) return false;
  const Reach shifted = operand_of(match, powers, 0);
  if (!is_map(shifted.value, FRIT_OP_SUB)) return false;
  match->scores = operand_of(match, shifted, 0);
  return take_reduction(match, operand_of(match, weights, 1), FRIT_OP_ADD, &powers) &&
         take_reduction(match, operand_of(match, shifted, 1), FRIT_OP_MAX, &match->scores);
}

/* Takes a softmax, and the choice that gives a query with no keys zeros in place of NaN. */
static bool take_weights(Match *match, Reach weights) {
  /* The weights round to the type of the product in any case. */
  weights = strip(match, weights);
  while (
      is_map(weights.value, FRIT_OP_CAST) && match->count < MAX_VALUES &&
      (weights.value->type == FRIT_F32 || weights.value->type == match->outer->operands[0]->type)) {
    weights = operand_of(match, weights, 0);
  }
  match->softmax = SOFTMAX_PLAIN;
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

/* Takes the work between the inner contraction and the softmax. Other operands are side inputs. */
static bool take_scores(Match *match, Reach reach, int *budget) {
  Value value = reach.value;
  if (!match->follows[value->id]) {
    match->side_inputs += value->kind != PRIMITIVE_LITERAL;
    return true;
  }
  if (--*budget < 0 || !take(match, value)) return false;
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
    for (int j = 0; j < match->count * MAX_OPERANDS; j++) {
      readers += match->values[j / MAX_OPERANDS]->operands[j % MAX_OPERANDS] == value;
    }
    if (readers != match->readers[value->id]) return false;
  }
  return true;
}

/* Whether the inner contraction's operands are queries that ignore the key, and keys that ignore
 * the query. */
static bool separates(const Match *match) {
  const Contraction outer = match->outer->contraction;
  const Contraction inner = match->inner.value->contraction;
  const uint64_t queries = axes_range(outer.batch_rank, outer.row_rank);
  uint64_t used[2] = {0};
  for (int axis = 0; axis < match->inner.value->shape.rank; axis++) {
    const uint64_t variables = match->inner.point.at[axis]->variables;
    if (axis < inner.batch_rank + inner.row_rank) used[0] |= variables;
    if (axis < inner.batch_rank || axis >= inner.batch_rank + inner.row_rank) used[1] |= variables;
  }
  return !(used[0] & match->keys) && !(used[1] & queries);
}

static bool fits(const Match *match, const FritTarget *target) {
  Value inner = match->inner.value;
  Value outer = match->outer;
  const ContractionSize size =
      contraction_size(outer->operands[0], outer->operands[1], outer->contraction);
  const int domain_rank =
      outer->shape.rank + outer->contraction.depth_rank + inner->contraction.depth_rank;
  return inner->type == FRIT_F32 && type_widened(match->scores.value->type) == FRIT_F32 &&
         size.columns <= MAX_COLUMNS && domain_rank + SPLIT_AXES <= MAX_AXES &&
         target->max_shared_bytes >= MIN_SHARED_BYTES &&
         match->side_inputs + FIXED_BINDINGS <= (int64_t)target->max_bindings;
}

static bool find_match(Match *match, const FritTarget *target) {
  Value outer = match->outer;
  Value left = outer->operands[0];
  const int depth_rank = outer->contraction.depth_rank;
  match->keys = axes_range(left->shape.rank - depth_rank, depth_rank);
  if (outer->type != FRIT_F32) return false;
  if (!take_weights(match, (Reach){left, point_of_axes(&match->program->indices, &left->shape)}))
    return false;
  match->first_score = match->count;
  int budget = MAX_VALUES;
  return shape_elements(&match->scores.value->shape) == shape_elements(&left->shape) &&
         take_scores(match, match->scores, &budget) && match->inner.value && is_private(match) &&
         separates(match) && fits(match, target);
}

static bool *find_followers(const Program *program) {
  bool *follows = ARENA_NEW(program->arena, bool, program->primitives.count);
  for (size_t id = 0; id < program->primitives.count; id++) {
    Value value = program->primitives.items[id];
    const bool passes = value->kind == PRIMITIVE_MAP ||
                        (value->kind == PRIMITIVE_VIEW && value->view->is_bijective);
    follows[id] = value->kind == PRIMITIVE_CONTRACT && !value->is_constant;
    for (int i = 0; passes && i < MAX_OPERANDS && value->operands[i]; i++) {
      follows[id] |= follows[value->operands[i]->id];
    }
  }
  return follows;
}

typedef struct Fusing {
  const Match **matches; /* By the outer contraction's old id. */
  Value *replaced;
} Fusing;

static Value fuse_primitive(Program *program, Value old, Primitive *draft, void *context) {
  Fusing *fusing = context;
  const Match *match = fusing->matches[old->id];
  if (match) {
    const Origin *origin = program->origin;
    program->origin = match->values[match->first_score - 1]->origin;
    Value scores = ir_view(program, &old->operands[0]->shape, &(View){.point = match->scores.point},
                           fusing->replaced[match->scores.value->id], NULL, NULL);
    program->primitives.items[scores->id]->is_score = true;
    program_mark_result(program, scores); /* It stands for the softmax in a kernel's operators. */
    program->origin = origin;
    draft->operands[0] = scores;
    draft->contraction.softmax = match->softmax;
  }
  return fusing->replaced[old->id] = program_add(program, draft);
}

void fuse_attention(Program *program, const FritTarget *target) {
  const size_t count = program->primitives.count;
  const uint32_t *readers = count_readers(program->arena, program);
  const bool *follows = find_followers(program);
  Fusing fusing = {ARENA_NEW(program->arena, const Match *, count),
                   ARENA_NEW(program->arena, Value, count)};

  for (size_t id = 0; id < count; id++) {
    Match match = {program, readers, follows, program->primitives.items[id]};
    if (!readers[id] || match.outer->kind != PRIMITIVE_CONTRACT) continue;
    if (!find_match(&match, target) || fusing.matches[match.inner.value->id]) continue;
    for (int i = match.first_score; i < match.count; i++) {
      program->primitives.items[match.values[i]->id]->is_score = true;
    }

    fusing.matches[id] = arena_copy(program->arena, &match, 1, sizeof(match));
  }
  rewrite(program, program, fuse_primitive, &fusing);
}
