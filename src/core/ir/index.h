/* Integer expressions of bounded variables: where a view reads, and whether it may.
 *
 * Every constructor simplifies, using each variable's range, and a pool holds each expression
 * once, so equal pointers mean equal expressions. Division rounds down. A condition is an
 * expression that is 0 or 1. */
#ifndef FRIT_CORE_IR_INDEX_H
#define FRIT_CORE_IR_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/table.h"

typedef enum IndexKind {
  INDEX_SUM,         /* number + Σ factor × part. With no parts, a constant. */
  INDEX_VARIABLE,    /* Variable `number`, from 0 to `max`. */
  INDEX_QUOTIENT,    /* part / number. The part is never negative. */
  INDEX_REMAINDER,   /* part % number. The part is never negative. */
  INDEX_POSITIVE,    /* max(part, 0) */
  INDEX_NONNEGATIVE, /* part >= 0 */
  INDEX_ALL,         /* Every part holds. */
} IndexKind;

typedef struct Index Index;

typedef struct IndexPart {
  const Index *index;
  int64_t factor;
} IndexPart;

struct Index {
  IndexKind kind;
  uint32_t id;    /* Rises with age in the pool. */
  uint32_t depth; /* Of its nesting. */
  int64_t number;
  int64_t min; /* Both bounds are inclusive. */
  int64_t max;
  uint64_t variables; /* The `index_variable_bit` of each variable in it. */
  size_t part_count;
  IndexPart parts[];
};

/* Starts as `{.arena = arena}`. Arithmetic that overflows fails the arena as unsupported. */
typedef struct IndexPool {
  Arena *arena;
  Table known;
} IndexPool;

/* Variables from 63 on share the last bit. */
static inline uint64_t index_variable_bit(int64_t number) {
  return UINT64_C(1) << (number < 63 ? number : 63);
}

static inline bool index_is_constant(const Index *index) { return index->min == index->max; }
static inline bool index_is(const Index *index, int64_t value) {
  return index->min == value && index->max == value;
}

const Index *index_constant(IndexPool *pool, int64_t value);

/* A variable from 0 to extent - 1. With an extent under 2 it is the constant 0. */
const Index *index_variable(IndexPool *pool, int number, int64_t extent);

const Index *index_add(IndexPool *pool, const Index *a, const Index *b);
const Index *index_subtract(IndexPool *pool, const Index *a, const Index *b);

/* a × factor + offset */
const Index *index_affine(IndexPool *pool, const Index *a, int64_t factor, int64_t offset);

/* a × factor + b */
const Index *index_multiply_add(IndexPool *pool, const Index *a, int64_t factor, const Index *b);

/* The divisor is positive. */
const Index *index_divide(IndexPool *pool, const Index *a, int64_t divisor);
const Index *index_modulo(IndexPool *pool, const Index *a, int64_t divisor);

const Index *index_min(IndexPool *pool, const Index *a, const Index *b);
const Index *index_max(IndexPool *pool, const Index *a, const Index *b);

/* Conditions: a >= 0; first <= a < end; both hold. */
const Index *index_nonnegative(IndexPool *pool, const Index *a);
const Index *index_within(IndexPool *pool, const Index *a, int64_t first, int64_t end);
const Index *index_and(IndexPool *pool, const Index *a, const Index *b);

/* `index`, which may be of another pool, with variable N replaced by `values[N]`. With NULL for
 * `values` it is copied. */
const Index *index_substitute(IndexPool *pool, const Index *index, const Index *const *values);

/* Its value when variable N is `values[N]`. */
int64_t index_evaluate(const Index *index, const int64_t *values);

/* How much it grows with each step of `variable`, or INDEX_UNEVEN if that is not one number. */
#define INDEX_UNEVEN INT64_MIN
int64_t index_step(const Index *index, const Index *variable);

/* A number that always divides it. For the constant 0, which any number divides, 0. */
int64_t index_common_factor(const Index *index);

#endif
