/* The index simplifier. An expression is a sum of atoms with constant factors; divisions and tests
 * become atoms only after all that the ranges decide has been taken out of them. */
#include "core/ir/index.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"

enum { MAX_PARTS = 64, MAX_PLAIN_DEPTH = 4 };

/* A sum being built: parts in order of id, none with factor 0. */
typedef struct Sum {
  int64_t constant;
  size_t count;
  IndexPart parts[MAX_PARTS];
} Sum;

/* a × factor + b, kept far enough from overflow that it can be negated or rounded. */
static int64_t checked(IndexPool *pool, int64_t a, int64_t factor, int64_t b) {
  int64_t result = 0;
  if (__builtin_mul_overflow(a, factor, &result) || __builtin_add_overflow(result, b, &result) ||
      result > INT64_MAX / 2 || result < INT64_MIN / 2) {
    arena_fail(pool->arena, FRIT_ERROR_UNSUPPORTED, "an index does not fit in 63 bits");
  }
  return result;
}

/* The pool's one copy of `head`, which gives the kind, number and bounds, with these parts. */
static const Index *intern(IndexPool *pool, const Index *head, const IndexPart *parts,
                           size_t count) {
  int64_t key[3 + 2 * MAX_PARTS];
  size_t words = 0;
  key[words++] = head->kind;
  key[words++] = head->number;
  key[words++] = head->max;
  for (size_t i = 0; i < count; i++) {
    key[words++] = parts[i].index->id;
    key[words++] = parts[i].factor;
  }
  const void **slot = table_slot(pool->arena, &pool->known, key, words * sizeof(key[0]));
  if (*slot) return *slot;

  Index *index = arena_allocate(pool->arena, 1, sizeof(Index) + count * sizeof(IndexPart));
  *index = *head;
  index->id = (uint32_t)pool->known.count;
  index->part_count = count;
  for (size_t i = 0; i < count; i++) {
    index->parts[i] = parts[i];
    index->variables |= parts[i].index->variables;
    index->depth = (uint32_t)larger(index->depth, parts[i].index->depth + 1);
  }
  *slot = index;
  return index;
}

static const Index *atom(IndexPool *pool, IndexKind kind, const Index *operand, int64_t number,
                         int64_t max) {
  const Index head = {.kind = kind, .number = number, .max = max};
  return intern(pool, &head, &(IndexPart){operand, 1}, 1);
}

const Index *index_constant(IndexPool *pool, int64_t value) {
  return intern(pool, &(Index){.kind = INDEX_SUM, .number = value, .min = value, .max = value},
                NULL, 0);
}

const Index *index_variable(IndexPool *pool, int number, int64_t extent) {
  if (extent < 2) return index_constant(pool, 0);
  const Index head = {.kind = INDEX_VARIABLE,
                      .number = number,
                      .max = extent - 1,
                      .variables = index_variable_bit(number)};
  return intern(pool, &head, NULL, 0);
}

static void sum_add_atom(IndexPool *pool, Sum *sum, const Index *index, int64_t factor) {
  size_t at = 0;
  while (at < sum->count && sum->parts[at].index->id < index->id) at++;
  IndexPart *part = &sum->parts[at];
  if (at == sum->count || part->index != index) {
    if (sum->count == MAX_PARTS) {
      arena_fail(pool->arena, FRIT_ERROR_UNSUPPORTED, "an index has over %d terms", MAX_PARTS);
    }
    memmove(part + 1, part, (sum->count++ - at) * sizeof(*part));
    *part = (IndexPart){index, 0};
  }
  part->factor = checked(pool, factor, 1, part->factor);
  if (part->factor == 0) memmove(part, part + 1, (--sum->count - at) * sizeof(*part));
}

static void sum_add(IndexPool *pool, Sum *sum, const Index *index, int64_t factor) {
  if (index->kind != INDEX_SUM) {
    sum_add_atom(pool, sum, index, factor);
    return;
  }
  sum->constant = checked(pool, index->number, factor, sum->constant);
  for (size_t i = 0; i < index->part_count; i++) {
    sum_add_atom(pool, sum, index->parts[i].index,
                 checked(pool, index->parts[i].factor, factor, 0));
  }
}

static void sum_start(IndexPool *pool, Sum *sum, const Index *index, int64_t factor) {
  sum->constant = 0;
  sum->count = 0;
  sum_add(pool, sum, index, factor);
}

static int64_t sum_factor_of(const Sum *sum, const Index *index) {
  for (size_t i = 0; i < sum->count; i++) {
    if (sum->parts[i].index == index) return sum->parts[i].factor;
  }
  return 0;
}

/* x % d + d × (x / d) is x. */
static bool merge_with_quotient(IndexPool *pool, Sum *sum, IndexPart low, int64_t high_factor) {
  const Index *dividend = low.index->parts[0].index;
  const Index *quotient = index_divide(pool, dividend, low.index->number);
  Sum wanted;
  sum_start(pool, &wanted, quotient, high_factor);
  for (size_t i = 0; i < wanted.count; i++) {
    if (sum_factor_of(sum, wanted.parts[i].index) != wanted.parts[i].factor) return false;
  }
  sum_add(pool, sum, low.index, -low.factor);
  sum_add(pool, sum, quotient, -high_factor);
  sum_add(pool, sum, dividend, low.factor);
  return true;
}

/* x % d + d × (y % e) is (x % d + d × y) % (d × e), which is simpler if y holds x / d. */
static bool merge_with_remainder(IndexPool *pool, Sum *sum, IndexPart low, IndexPart high) {
  const int64_t divisor = low.index->number;
  const Index *joined = index_multiply_add(pool, high.index->parts[0].index, divisor, low.index);
  Sum parts;
  sum_start(pool, &parts, joined, 1);
  if (sum_factor_of(&parts, low.index) != 0) return false;
  sum_add(pool, sum, low.index, -low.factor);
  sum_add(pool, sum, high.index, -high.factor);
  const int64_t modulus = checked(pool, divisor, high.index->number, 0);
  sum_add(pool, sum, index_modulo(pool, joined, modulus), low.factor);
  return true;
}

/* Joins one pair of digits of a position that was taken apart and is being put together again. */
static bool merge_digits(IndexPool *pool, Sum *sum) {
  for (size_t i = 0; i < sum->count; i++) {
    const IndexPart low = sum->parts[i];
    if (low.index->kind != INDEX_REMAINDER) continue;
    const int64_t high_factor = checked(pool, low.factor, low.index->number, 0);
    for (size_t j = 0; j < sum->count; j++) {
      const IndexPart high = sum->parts[j];
      if (high.factor % high_factor != 0) continue;
      if (merge_with_quotient(pool, sum, low, high_factor)) return true;
      if (high.factor == high_factor && high.index->kind == INDEX_REMAINDER &&
          merge_with_remainder(pool, sum, low, high)) {
        return true;
      }
    }
  }
  return false;
}

static const Index *sum_finish(IndexPool *pool, Sum *sum) {
  while (merge_digits(pool, sum)) continue;
  if (sum->constant == 0 && sum->count == 1 && sum->parts[0].factor == 1) {
    return sum->parts[0].index;
  }
  Index head = {.kind = INDEX_SUM, .number = sum->constant};
  head.min = head.max = sum->constant;
  for (size_t i = 0; i < sum->count; i++) {
    const IndexPart part = sum->parts[i];
    const bool rises = part.factor > 0;
    head.min = checked(pool, rises ? part.index->min : part.index->max, part.factor, head.min);
    head.max = checked(pool, rises ? part.index->max : part.index->min, part.factor, head.max);
  }
  return intern(pool, &head, sum->parts, sum->count);
}

const Index *index_multiply_add(IndexPool *pool, const Index *a, int64_t factor, const Index *b) {
  Sum sum;
  sum_start(pool, &sum, a, factor);
  sum_add(pool, &sum, b, 1);
  return sum_finish(pool, &sum);
}

const Index *index_add(IndexPool *pool, const Index *a, const Index *b) {
  return index_multiply_add(pool, a, 1, b);
}

const Index *index_subtract(IndexPool *pool, const Index *a, const Index *b) {
  return index_multiply_add(pool, b, -1, a);
}

const Index *index_affine(IndexPool *pool, const Index *a, int64_t factor, int64_t offset) {
  return index_multiply_add(pool, a, factor, index_constant(pool, offset));
}

/* index = whole × unit + rest, where the least that `rest` can be is from 0 to unit - 1. */
typedef struct Split {
  int64_t unit;
  const Index *whole;
  const Index *rest;
} Split;

static Split split(IndexPool *pool, const Index *index, int64_t unit) {
  Sum rest;
  Sum whole;
  sum_start(pool, &rest, index, 1);
  whole.count = 0;
  int64_t least = rest.constant;
  size_t kept = 0;
  for (size_t i = 0; i < rest.count; i++) {
    const IndexPart part = rest.parts[i];
    if (part.factor % unit == 0) {
      whole.parts[whole.count++] = (IndexPart){part.index, part.factor / unit};
    } else {
      rest.parts[kept++] = part;
      least =
          checked(pool, part.factor > 0 ? part.index->min : part.index->max, part.factor, least);
    }
  }
  rest.count = kept;
  whole.constant = floor_divide(least, unit);
  rest.constant = checked(pool, whole.constant, -unit, rest.constant);
  return (Split){unit, sum_finish(pool, &whole), sum_finish(pool, &rest)};
}

/* The split with the largest unit that divides `divisor` and that its rest stays under, so that
 * the rest cannot change a quotient. This is what frees an index of the lane in a vector. */
static Split split_low_digits(IndexPool *pool, const Index *index, int64_t divisor) {
  Split best = {.unit = 1};
  for (size_t i = 0; index->kind == INDEX_SUM && i < index->part_count; i++) {
    int64_t unit = divisor;
    for (size_t j = 0; j < index->part_count; j++) {
      if (llabs(index->parts[j].factor) < llabs(index->parts[i].factor)) continue;
      unit = greatest_common_divisor(unit, index->parts[j].factor);
    }
    if (unit <= best.unit) continue;
    const Split tried = split(pool, index, unit);
    if (tried.rest->max < unit) best = tried;
  }
  return best;
}

/* Divides the rest of a split, which reaches past the divisor. */
static const Index *divide_rest(IndexPool *pool, const Index *rest, int64_t divisor) {
  const Split low = split_low_digits(pool, rest, divisor);
  if (low.unit > 1) return index_divide(pool, low.whole, divisor / low.unit);

  Sum sum;
  sum_start(pool, &sum, rest, 1);
  const Index *only = sum.count == 1 && sum.parts[0].factor == 1 ? sum.parts[0].index : NULL;
  if (only && only->kind == INDEX_QUOTIENT) {
    const int64_t shift = checked(pool, sum.constant, only->number, 0);
    return index_divide(pool, index_affine(pool, only->parts[0].index, 1, shift),
                        checked(pool, divisor, only->number, 0));
  }
  if (rest->kind == INDEX_REMAINDER && rest->number % divisor == 0) {
    return index_modulo(pool, index_divide(pool, rest->parts[0].index, divisor),
                        rest->number / divisor);
  }
  return atom(pool, INDEX_QUOTIENT, rest, divisor, rest->max / divisor);
}

const Index *index_divide(IndexPool *pool, const Index *a, int64_t divisor) {
  const Split parts = split(pool, a, divisor);
  if (parts.rest->max < divisor) return parts.whole;
  return index_add(pool, parts.whole, divide_rest(pool, parts.rest, divisor));
}

const Index *index_modulo(IndexPool *pool, const Index *a, int64_t divisor) {
  const Index *rest = split(pool, a, divisor).rest;
  if (rest->max < divisor) return rest;

  const Split low = split_low_digits(pool, rest, divisor);
  if (low.unit > 1) {
    const Index *high = index_modulo(pool, low.whole, divisor / low.unit);
    return index_multiply_add(pool, high, low.unit, low.rest);
  }
  if (rest->kind == INDEX_REMAINDER && rest->number % divisor == 0) {
    return index_modulo(pool, rest->parts[0].index, divisor);
  }
  return atom(pool, INDEX_REMAINDER, rest, divisor, divisor - 1);
}

static const Index *positive_part(IndexPool *pool, const Index *a) {
  if (a->min >= 0) return a;
  return a->max <= 0 ? index_constant(pool, 0) : atom(pool, INDEX_POSITIVE, a, 0, a->max);
}

/* Both measure from the operand that is constant, if one is, for then the bounds are exact. */
const Index *index_max(IndexPool *pool, const Index *a, const Index *b) {
  const Index *base = index_is_constant(a) ? a : b;
  const Index *other = index_is_constant(a) ? b : a;
  return index_add(pool, base, positive_part(pool, index_subtract(pool, other, base)));
}

const Index *index_min(IndexPool *pool, const Index *a, const Index *b) {
  const Index *base = index_is_constant(a) ? a : b;
  const Index *other = index_is_constant(a) ? b : a;
  return index_subtract(pool, base, positive_part(pool, index_subtract(pool, base, other)));
}

const Index *index_nonnegative(IndexPool *pool, const Index *a) {
  if (a->min >= 0 || a->max < 0) return index_constant(pool, a->min >= 0);
  const Split low = split_low_digits(pool, a, 0);
  if (low.unit > 1) return index_nonnegative(pool, low.whole);
  return atom(pool, INDEX_NONNEGATIVE, a, 0, 1);
}

const Index *index_within(IndexPool *pool, const Index *a, int64_t first, int64_t end) {
  const Index *is_before_end = index_nonnegative(pool, index_affine(pool, a, -1, end - 1));
  return index_and(pool, index_nonnegative(pool, index_affine(pool, a, 1, -first)), is_before_end);
}

static void add_conditions(IndexPool *pool, Sum *set, const Index *condition) {
  const bool is_list = condition->kind == INDEX_ALL;
  for (size_t i = 0; i < (is_list ? condition->part_count : 1); i++) {
    const Index *part = is_list ? condition->parts[i].index : condition;
    if (sum_factor_of(set, part) == 0) sum_add_atom(pool, set, part, 1);
  }
}

const Index *index_and(IndexPool *pool, const Index *a, const Index *b) {
  if (index_is(a, 0) || index_is(b, 1) || a == b) return a;
  if (index_is(b, 0) || index_is(a, 1)) return b;
  Sum set;
  set.count = 0;
  add_conditions(pool, &set, a);
  add_conditions(pool, &set, b);
  return intern(pool, &(Index){.kind = INDEX_ALL, .max = 1}, set.parts, set.count);
}

/* Expressions share their parts, so without the memo a deep substitution could take exponential
 * time. */
typedef struct Substitution {
  IndexPool *pool;
  const Index *const *values;
  Table memo;
} Substitution;

static const Index *substitute(Substitution *work, const Index *index);

static const Index *substitute_parts(Substitution *work, const Index *index) {
  IndexPool *pool = work->pool;
  const Index *result = index_constant(pool, index->kind == INDEX_ALL ? 1 : index->number);
  for (size_t i = 0; i < index->part_count; i++) {
    const Index *part = substitute(work, index->parts[i].index);
    switch (index->kind) {
      case INDEX_QUOTIENT: return index_divide(pool, part, index->number);
      case INDEX_REMAINDER: return index_modulo(pool, part, index->number);
      case INDEX_POSITIVE: return positive_part(pool, part);
      case INDEX_NONNEGATIVE: return index_nonnegative(pool, part);
      case INDEX_ALL: result = index_and(pool, result, part); break;
      default: result = index_multiply_add(pool, part, index->parts[i].factor, result); break;
    }
  }
  return result;
}

static const Index *substitute(Substitution *work, const Index *index) {
  if (index->kind == INDEX_VARIABLE) {
    if (work->values) return work->values[index->number];
    return index_variable(work->pool, (int)index->number, index->max + 1);
  }
  if (index->depth <= MAX_PLAIN_DEPTH) return substitute_parts(work, index);
  const void **slot = table_slot(work->pool->arena, &work->memo, &index->id, sizeof(index->id));
  if (!*slot) *slot = substitute_parts(work, index);
  return *slot;
}

const Index *index_substitute(IndexPool *pool, const Index *index, const Index *const *values) {
  return substitute(&(Substitution){.pool = pool, .values = values}, index);
}

int64_t index_evaluate(const Index *index, const int64_t *values) {
  if (index->kind == INDEX_VARIABLE) return values[index->number];
  int64_t total = 0;
  for (size_t i = 0; i < index->part_count; i++) {
    total += index->parts[i].factor * index_evaluate(index->parts[i].index, values);
  }
  switch (index->kind) {
    case INDEX_QUOTIENT: return floor_divide(total, index->number);
    case INDEX_REMAINDER: return floor_modulo(total, index->number);
    case INDEX_POSITIVE: return larger(total, 0);
    case INDEX_NONNEGATIVE: return total >= 0;
    case INDEX_ALL: return total == (int64_t)index->part_count;
    default: return total + index->number;
  }
}

int64_t index_step(const Index *index, const Index *variable) {
  if (index == variable) return 1;
  int64_t step = 0;
  if (!(index->variables & variable->variables)) return step;
  if (index->kind != INDEX_SUM) return INDEX_UNEVEN;
  for (size_t i = 0; i < index->part_count; i++) {
    const IndexPart part = index->parts[i];
    if (part.index == variable) {
      step = part.factor;
    } else if (part.index->variables & variable->variables) {
      return INDEX_UNEVEN;
    }
  }
  return step;
}

int64_t index_common_factor(const Index *index) {
  if (index->kind != INDEX_SUM) return 1;
  int64_t factor = llabs(index->number);
  for (size_t i = 0; i < index->part_count; i++) {
    factor = greatest_common_divisor(factor, index->parts[i].factor);
  }
  return factor;
}
