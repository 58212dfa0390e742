/* What the reference's operators are made of. These compute elements and leave the graph alone. */
#ifndef FRIT_TESTS_PLAIN_H
#define FRIT_TESTS_PLAIN_H

#include "harness/case.h"

/* Zeros, of the same case as `like`. */
Twin *plain_new(const Twin *like, FritType type, Sizes shape);

/* A rank 0 twin in the arithmetic of `like`. */
Twin *plain_number(const Twin *like, double number);

/* Makes `result` the twin of `value`: compares their shapes, allows for rounding to `type`, and
 * logs the call. `operands` ends at its first NULL. */
Twin *plain_finish(const Twin *result, FritType type, FritValue value, const char *call,
                   Twin *const *operands);
#define OPERANDS(...) ((Twin *const[]){__VA_ARGS__, NULL})

static inline FritOperatorGraph *graph_of(const Twin *x) { return x->owner->graph; }
static inline FritValue value_of(const Twin *x) { return x ? x->value : FRIT_NONE; }

/* Whether every element is known to the bit. */
bool is_settled(const Twin *x);

/* Whether no element can be NaN or infinite. */
bool is_finite(const Twin *x);

static inline int axis_from(int64_t axis, int rank) { return (int)(axis < 0 ? axis + rank : axis); }
unsigned mask_from(FritInts axes, int rank);
Sizes sizes_from(FritInts ints);
Sizes sizes_without(const Sizes *sizes, unsigned mask);
Sizes sizes_broadcast(const Sizes *a, const Sizes *b);

/* The point at a row-major position. */
Sizes point_at(const Sizes *shape, int64_t position);

/* The way back. The last axes are aligned, and those of extent 1 repeat. */
int64_t position_at(const Sizes *shape, const Sizes *point);

/* Text such as "[2,3]" that lives as long as the case. */
const char *ints_text(const Twin *like, FritInts ints);

Interval interval_apply(FritOp op, FritType type, Interval a, Interval b, Interval c);
Twin *plain_map(FritOp op, const Twin *a, const Twin *b, const Twin *c);
Twin *plain_with(FritOp op, const Twin *a, double number);

static inline Twin *plain_unary(FritOp op, const Twin *x) { return plain_map(op, x, NULL, NULL); }
static inline Twin *plain_binary(FritOp op, const Twin *a, const Twin *b) {
  return plain_map(op, a, b, NULL);
}

Twin *plain_gather_elements(const Twin *x, const Twin *indices, int axis);
Twin *plain_gather_nd(const Twin *x, const Twin *indices, int batch_rank);
Twin *plain_reshape(const Twin *x, Sizes shape);
Twin *plain_transpose(const Twin *x, FritInts order);

/* Element i along `axis` is element `sources[i]` of x, or `fill` where that is negative. */
Twin *plain_take(const Twin *x, int axis, const int64_t *sources, int64_t count, Interval fill);

/* `count` elements along `axis`. Past its end they start again. */
Twin *plain_steps(const Twin *x, int axis, int64_t start, int64_t count, int64_t step);

/* `op` is FRIT_OP_ADD, _MUL, _MAX or _MIN. The axes of `mask` stay with extent 1. */
Twin *plain_fold(FritOp op, const Twin *x, unsigned mask);
Twin *plain_reduce(FritReduction reduction, const Twin *x, unsigned mask);
Twin *plain_softmax(const Twin *x, int axis, bool is_log);

/* Both have rank 2 or more. */
Twin *plain_matmul(const Twin *left, const Twin *right);

/* A product's operand as matrix units may see it. */
Twin *plain_operand(const Twin *x);

/* A product past a budget of work has only a sample of its elements computed. */
bool is_sampled(const Twin *result, int64_t depth, int64_t position);

#endif
