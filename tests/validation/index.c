/* The index simplifier: against brute force, and the simplifications that speed depends on. */
#include "core/ir/index.h"

#include <math.h>

#include "core/ir/primitive.h"
#include "harness/random.h"
#include "harness/runner.h"

enum { VARIABLES = 3, MAX_EXTENT = 12, MAX_POINTS = 12 * 12 * 12, TERMS = 48, POOLS = 60 };

/* Larger terms are not built on, so that none overflows. */
enum { LARGEST_OPERAND = 1 << 20 };

static Arena arena;

/* Declares `pool`. Armed in the test's own frame, so that a failing arena fails the test. */
#define OPEN_POOL()                                                \
  if (setjmp(arena.escape)) ck_abort_msg("%s", frit_last_error()); \
  IndexPool *pool = ARENA_NEW(&arena, IndexPool, 1);               \
  pool->arena = &arena

/* An expression, and its value at every point as plain arithmetic gives it. */
typedef struct Term {
  const Index *index;
  int64_t values[MAX_POINTS];
} Term;

typedef struct Space {
  IndexPool *pool;
  Random random;
  int64_t extents[VARIABLES];
  int point_count;
  Term *terms;
  int term_count;
} Space;

typedef enum Step {
  STEP_ADD,
  STEP_SUBTRACT,
  STEP_AFFINE,
  STEP_MULTIPLY_ADD,
  STEP_DIVIDE,
  STEP_MODULO,
  STEP_MIN,
  STEP_MAX,
  STEP_NONNEGATIVE,
  STEP_WITHIN,
  STEP_BOTH,
} Step;

typedef struct Numbers {
  int64_t factor;
  int64_t offset;
  int64_t divisor;
} Numbers;

static const Index *build_step(IndexPool *pool, Step step, const Index *a, const Index *b,
                               Numbers n) {
  switch (step) {
    case STEP_ADD: return index_add(pool, a, b);
    case STEP_SUBTRACT: return index_subtract(pool, a, b);
    case STEP_AFFINE: return index_affine(pool, a, n.factor, n.offset);
    case STEP_MULTIPLY_ADD: return index_multiply_add(pool, a, n.factor, b);
    case STEP_DIVIDE: return index_divide(pool, a, n.divisor);
    case STEP_MODULO: return index_modulo(pool, a, n.divisor);
    case STEP_MIN: return index_min(pool, a, b);
    case STEP_MAX: return index_max(pool, a, b);
    case STEP_NONNEGATIVE: return index_nonnegative(pool, a);
    case STEP_WITHIN: return index_within(pool, a, n.offset, n.offset + n.divisor);
    default:
      return index_and(pool, index_nonnegative(pool, a), index_within(pool, b, 1, n.divisor));
  }
}

static int64_t compute_step(Step step, int64_t a, int64_t b, Numbers n) {
  const int64_t quotient = (int64_t)floor((double)a / (double)n.divisor);
  switch (step) {
    case STEP_ADD: return a + b;
    case STEP_SUBTRACT: return a - b;
    case STEP_AFFINE: return a * n.factor + n.offset;
    case STEP_MULTIPLY_ADD: return a * n.factor + b;
    case STEP_DIVIDE: return quotient;
    case STEP_MODULO: return a - quotient * n.divisor;
    case STEP_MIN: return a < b ? a : b;
    case STEP_MAX: return a > b ? a : b;
    case STEP_NONNEGATIVE: return a >= 0;
    case STEP_WITHIN: return n.offset <= a && a < n.offset + n.divisor;
    default: return a >= 0 && 1 <= b && b < n.divisor;
  }
}

static void coordinates_of(const Space *space, int point, int64_t at[VARIABLES]) {
  for (int variable = 0; variable < VARIABLES; variable++) {
    at[variable] = point % space->extents[variable];
    point /= (int)space->extents[variable];
  }
}

static Space open_space(IndexPool *pool, uint64_t seed) {
  Space space = {.pool = pool, .random = {seed}, .point_count = 1, .term_count = VARIABLES};
  space.terms = ARENA_NEW(&arena, Term, TERMS);
  for (int variable = 0; variable < VARIABLES; variable++) {
    space.extents[variable] = random_integer(&space.random, 1, MAX_EXTENT);
    space.point_count *= (int)space.extents[variable];
    space.terms[variable].index = index_variable(pool, variable, space.extents[variable]);
  }
  for (int point = 0; point < space.point_count; point++) {
    int64_t at[VARIABLES];
    coordinates_of(&space, point, at);
    for (int i = 0; i < VARIABLES; i++) space.terms[i].values[point] = at[i];
  }
  return space;
}

static const Term *pick_operand(Space *space) {
  for (;;) {
    const Term *term = &space->terms[random_integer(&space->random, 0, space->term_count - 1)];
    if (term->index->min > -LARGEST_OPERAND && term->index->max < LARGEST_OPERAND) return term;
  }
}

/* Rules fire where factors, divisors and extents divide each other, so all come from one list. */
static int64_t pick_size(Space *space) {
  static const int SIZES[] = {1, 2, 2, 3, 4, 4, 5, 6, 8, 8, 12, 16, 24, 64};
  if (random_one_in(&space->random, 3)) return RANDOM_ITEM(&space->random, space->extents);
  return RANDOM_ITEM(&space->random, SIZES);
}

static const Term *add_term(Space *space) {
  static const Step COMMON[] = {STEP_MULTIPLY_ADD, STEP_DIVIDE, STEP_MODULO};
  Random *random = &space->random;
  const Step step = random_one_in(random, 2) ? RANDOM_ITEM(random, COMMON)
                                             : (Step)random_integer(random, 0, STEP_BOTH);
  Numbers numbers = {.factor = pick_size(space)};
  if (random_one_in(random, 4)) numbers.factor *= -1;
  numbers.offset = random_integer(random, -MAX_EXTENT, MAX_EXTENT);
  numbers.divisor = pick_size(space);
  const Term *a = pick_operand(space);
  const Term *b = pick_operand(space);
  Term *term = &space->terms[space->term_count++];
  term->index = build_step(space->pool, step, a->index, b->index, numbers);
  for (int point = 0; point < space->point_count; point++) {
    term->values[point] = compute_step(step, a->values[point], b->values[point], numbers);
  }
  return term;
}

/* Kernels divide with C's operators, which round a negative number the other way. */
static bool divides_no_negative(const Index *index) {
  const bool divides = index->kind == INDEX_QUOTIENT || index->kind == INDEX_REMAINDER;
  for (size_t i = 0; i < index->part_count; i++) {
    const Index *part = index->parts[i].index;
    if ((divides && part->min < 0) || !divides_no_negative(part)) return false;
  }
  return true;
}

static void assert_term(const Space *space, const Index *index, const int64_t *values, int seed) {
  ck_assert_msg(divides_no_negative(index), "seed %d, term %d", seed, space->term_count);
  for (int point = 0; point < space->point_count; point++) {
    int64_t at[VARIABLES];
    coordinates_of(space, point, at);
    const int64_t given = index_evaluate(index, at);
    if (given == values[point] && index->min <= given && given <= index->max) continue;
    ck_abort_msg("seed %d, term %d at (%ld, %ld, %ld) is %ld, bounded by %ld and %ld; expected %ld",
                 seed, space->term_count, at[0], at[1], at[2], given, index->min, index->max,
                 values[point]);
  }
}

TEST_LOOP(random_expressions_keep_their_values_and_bounds, ON_HOST, 16) {
  for (int seed = _i * POOLS; seed < (_i + 1) * POOLS; seed++) {
    OPEN_POOL();
    Space space = open_space(pool, (uint64_t)seed);
    while (space.term_count < TERMS) {
      const Term *term = add_term(&space);
      assert_term(&space, term->index, term->values, seed);
    }
    arena_release(&arena);
  }
}

/* Replaces each variable by a term that is folded into the variable's range. */
static void assert_substitution(Space *space, const Term *outer, int seed) {
  const Index *replacements[VARIABLES];
  int64_t landing[MAX_POINTS] = {0};
  for (int variable = VARIABLES - 1; variable >= 0; variable--) {
    const Numbers numbers = {.divisor = space->extents[variable]};
    const Term *inner = pick_operand(space);
    replacements[variable] = index_modulo(space->pool, inner->index, numbers.divisor);
    for (int point = 0; point < space->point_count; point++) {
      landing[point] *= numbers.divisor;
      landing[point] += compute_step(STEP_MODULO, inner->values[point], 0, numbers);
    }
  }
  int64_t expected[MAX_POINTS] = {0};
  for (int point = 0; point < space->point_count; point++) {
    expected[point] = outer->values[landing[point]];
  }
  assert_term(space, index_substitute(space->pool, outer->index, replacements), expected, seed);
}

TEST_LOOP(substitution_composes, ON_HOST, 4) {
  for (int seed = _i * POOLS; seed < (_i + 1) * POOLS; seed++) {
    OPEN_POOL();
    Space space = open_space(pool, (uint64_t)seed);
    IndexPool other = {.arena = &arena};
    while (space.term_count < TERMS / 2) {
      const Term *term = add_term(&space);
      assert_substitution(&space, term, seed);
      assert_term(&space, index_substitute(&other, term->index, NULL), term->values, seed);
    }
    arena_release(&arena);
  }
}

static const Shape SHAPES[] = {
    {2, {7, 9}},         {3, {2, 3, 4}},         {4, {32, 56, 56, 64}},
    {4, {1, 7, 1, 512}}, {5, {3, 5, 7, 11, 13}}, {6, {2, 2, 2, 2, 2, 2}},
};

TEST_LOOP(flattening_undoes_unflattening, ON_HOST, LENGTH(SHAPES)) {
  OPEN_POOL();
  const Shape *shape = &SHAPES[_i];
  const Index *position = index_variable(pool, 0, shape_elements(shape));
  Point point = {0};
  point_unflatten(pool, position, shape, 0, shape->rank, &point);
  ck_assert_ptr_eq(point_flatten(pool, &point, shape, 0, shape->rank), position);
  arena_release(&arena);
}

TEST_LOOP(unflattening_undoes_flattening, ON_HOST, LENGTH(SHAPES)) {
  OPEN_POOL();
  const Shape *shape = &SHAPES[_i];
  const Point axes = point_of_axes(pool, shape);
  Point point = {0};
  point_unflatten(pool, point_flatten(pool, &axes, shape, 0, shape->rank), shape, 0, shape->rank,
                  &point);
  for (int axis = 0; axis < shape->rank; axis++) ck_assert_ptr_eq(point.at[axis], axes.at[axis]);
  arena_release(&arena);
}

TEST(eight_neighbours_stay_contiguous, ON_HOST) {
  OPEN_POOL();
  const Index *chunk = index_variable(pool, 0, 1000);
  const Index *lane = index_variable(pool, 1, 8);
  const Index *element = index_multiply_add(pool, chunk, 8, lane);
  ck_assert_ptr_eq(index_divide(pool, element, 64), index_divide(pool, chunk, 8));
  ck_assert_ptr_eq(index_modulo(pool, element, 64),
                   index_multiply_add(pool, index_modulo(pool, chunk, 8), 8, lane));
  ck_assert_ptr_eq(index_divide(pool, element, 8), chunk);
  ck_assert_ptr_eq(index_modulo(pool, element, 8), lane);
  ck_assert(!(index_within(pool, element, 16, 4000)->variables & index_variable_bit(1)));
  ck_assert(index_divide(pool, element, 12)->variables & index_variable_bit(1));
  arena_release(&arena);
}

TEST(needless_tests_and_divisions_vanish, ON_HOST) {
  OPEN_POOL();
  const Index *pixel = index_variable(pool, 0, 27);
  const Index *tap = index_variable(pool, 1, 3);
  const Index *row = index_multiply_add(pool, pixel, 2, tap);
  ck_assert(index_is(index_within(pool, row, 0, 55), 1));
  ck_assert(index_is(index_within(pool, row, 55, 60), 0));
  ck_assert(index_is(index_divide(pool, row, 55), 0));
  ck_assert_ptr_eq(index_modulo(pool, row, 55), row);
  ck_assert_ptr_eq(index_min(pool, row, index_constant(pool, 54)), row);
  ck_assert_ptr_eq(index_max(pool, row, index_constant(pool, 0)), row);

  const Index *padded = index_affine(pool, row, 1, -1);
  const Index *inside = index_within(pool, padded, 0, 54);
  ck_assert_ptr_eq(inside, index_nonnegative(pool, padded));
  ck_assert_ptr_eq(index_and(pool, inside, inside), inside);
  ck_assert_ptr_eq(index_and(pool, inside, index_constant(pool, 1)), inside);
  arena_release(&arena);
}

TEST(equal_expressions_are_one_object, ON_HOST) {
  OPEN_POOL();
  const Index *a = index_variable(pool, 0, 1000);
  const Index *b = index_variable(pool, 1, 7);
  ck_assert_ptr_eq(index_add(pool, a, b), index_add(pool, b, a));
  ck_assert_ptr_eq(index_subtract(pool, index_add(pool, a, b), b), a);
  ck_assert_ptr_eq(index_divide(pool, index_divide(pool, a, 4), 5), index_divide(pool, a, 20));
  ck_assert_ptr_eq(index_modulo(pool, index_modulo(pool, a, 20), 5), index_modulo(pool, a, 5));
  ck_assert_ptr_eq(index_variable(pool, 2, 1), index_constant(pool, 0));
  arena_release(&arena);
}

TEST(overflow_is_unsupported, ON_HOST) {
  if (setjmp(arena.escape) == 0) {
    IndexPool pool = {.arena = &arena};
    index_affine(&pool, index_variable(&pool, 0, INT64_C(1) << 40), INT64_C(1) << 40, 0);
    ck_abort_msg("a bound of 2^80 was accepted");
  }
  ck_assert_int_eq(arena.status, FRIT_ERROR_UNSUPPORTED);
  arena_release(&arena);
}
