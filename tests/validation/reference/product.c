/* The reference for matrix products. */
#include <string.h>

#include "reference/plain.h"

/* Multiply-adds: under a second's work. */
enum { PRODUCT_BUDGET = 1 << 26 };

/* Rounding at another scale costs half a unit of any number, or this much of a subnormal one. */
#define HALF_OF_LEAST_F16 0x1p-25

bool is_sampled(const Twin *result, int64_t depth, int64_t position) {
  const uint64_t one_in = (uint64_t)(result->count * depth / PRODUCT_BUDGET) + 1;
  Random random = {(uint64_t)position};
  return random_bits(&random) % one_in == 0 || position == result->count - 1;
}

Twin *plain_operand(const Twin *x) {
  Twin *operand = plain_reshape(x, x->shape);
  const FritType type = x->owner->setup.narrows && x->type == FRIT_F32 ? FRIT_F16 : x->type;
  for (int64_t i = 0; i < x->count; i++) {
    operand->elements[i] = perhaps_rounded(type, x->elements[i]);
    if (x->follows_softmax && type != arithmetic_of(type) && !is_exact(x->elements[i])) {
      const Interval scaled =
          widened(x->elements[i], ldexp(1, -1 - format_of(type)->fraction_bits), HALF_OF_LEAST_F16);
      operand->elements[i] = hull_of(operand->elements[i], scaled);
    }
  }
  return operand;
}

static Sizes batch_of(const Twin *x) {
  Sizes batch = x->shape;
  batch.rank -= 2;
  return batch;
}

Twin *plain_matmul(const Twin *left, const Twin *right) {
  const Twin *a = plain_operand(left);
  const Twin *b = plain_operand(right);
  const Sizes a_batch = batch_of(a);
  const Sizes b_batch = batch_of(b);
  const int64_t rows = a->shape.at[a_batch.rank];
  const int64_t depth = b->shape.at[b_batch.rank];
  const int64_t columns = b->shape.at[b_batch.rank + 1];
  const Sizes batch = sizes_broadcast(&a_batch, &b_batch);
  Sizes shape = batch;
  shape.at[shape.rank++] = rows;
  shape.at[shape.rank++] = columns;
  Twin *result = plain_new(a, a->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] = UNKNOWN;
    if (!is_sampled(result, depth, i)) continue;
    const Sizes point = point_at(&batch, i / columns / rows);
    const int64_t row = (position_at(&a_batch, &point) * rows + i / columns % rows) * depth;
    const int64_t column = position_at(&b_batch, &point) * depth * columns + i % columns;
    Sum sum = {.type = a->type};
    for (int64_t k = 0; k < depth; k++) {
      sum_add(&sum, a->elements[row + k], b->elements[column + k * columns]);
    }
    result->elements[i] = sum_total(&sum);
  }
  return result;
}

Twin *twin_matmul(Twin *a, Twin *b) {
  Twin left = *a;
  Twin right = *b;
  if (a->shape.rank == 1) left.shape = (Sizes)SIZES(1, a->count);
  if (b->shape.rank == 1) right.shape = (Sizes)SIZES(b->count, 1);
  Twin *result = plain_matmul(&left, &right);
  Sizes *shape = &result->shape;
  if (a->shape.rank == 1) shape->at[shape->rank - 2] = shape->at[shape->rank - 1];
  shape->rank -= (a->shape.rank == 1) + (b->shape.rank == 1);
  result->follows_product = true;
  const FritValue value = frit_matmul(graph_of(a), a->value, b->value);
  return plain_finish(result, a->type, value, "matmul", OPERANDS(a, b));
}

Twin *twin_gemm(Twin *a, Twin *b, Twin *c, double alpha, double beta,
                const FritGemmOptions *options) {
  const Twin *left = options->transpose_a ? plain_transpose(a, FRIT_INTS(1, 0)) : a;
  const Twin *right = options->transpose_b ? plain_transpose(b, FRIT_INTS(1, 0)) : b;
  Twin *result = plain_with(FRIT_OP_MUL, plain_matmul(left, right), alpha);
  if (c) result = plain_map(FRIT_OP_ADD, result, plain_with(FRIT_OP_MUL, c, beta), NULL);
  result->follows_product = true;
  const FritValue value =
      frit_gemm(graph_of(a), a->value, b->value, value_of(c), alpha, beta, options);
  const char *call = case_format(a->owner, "gemm(%g, %g, transposes %d %d)", alpha, beta,
                                 options->transpose_a, options->transpose_b);
  return plain_finish(result, a->type, value, call, OPERANDS(a, b, c));
}

/* An einsum as one space of all its letters, those of the result first. */
typedef struct Letters {
  char names[FRIT_MAX_RANK + 1];
  Sizes extents;
} Letters;

static int letter_axis(Letters *letters, char name) {
  if (!strchr(letters->names, name)) letters->names[letters->extents.rank++] = name;
  return (int)(strchr(letters->names, name) - letters->names);
}

static Interval einsum_factor(Letters *letters, const char *term, const Twin *x,
                              const Sizes *point) {
  Sizes source = x->shape;
  for (int axis = 0; axis < source.rank; axis++)
    source.at[axis] = point->at[letter_axis(letters, term[axis])];
  return x->elements[position_at(&x->shape, &source)];
}

static Interval einsum_term(Letters *letters, const char *terms, Twin *const *operands,
                            const Sizes *point) {
  const Interval first = einsum_factor(letters, terms, operands[0], point);
  if (!operands[1]) return first;
  const Interval rest =
      einsum_term(letters, terms + operands[0]->shape.rank + 1, operands + 1, point);
  return interval_apply(FRIT_OP_MUL, operands[0]->type, first, rest, exactly(0));
}

Twin *twin_einsum(const char *equation, const char *spelled_out, Twin *const *operands) {
  const Twin *x = operands[0];
  const FritType type = x->type;
  Letters letters = {0};
  for (const char *name = strchr(spelled_out, '>') + 1; *name; name++) letter_axis(&letters, *name);
  const size_t result_rank = (size_t)letters.extents.rank;
  FritValue values[FRIT_MAX_RANK];
  size_t count = 0;
  for (const char *term = spelled_out; operands[count]; term += operands[count++]->shape.rank + 1) {
    values[count] = operands[count]->value;
    for (int axis = 0; axis < operands[count]->shape.rank; axis++) {
      int64_t *extent = &letters.extents.at[letter_axis(&letters, term[axis])];
      if (*extent <= 1) *extent = operands[count]->shape.at[axis];
    }
  }

  Twin *result = plain_new(x, type, sizes_from((FritInts){letters.extents.at, result_rank}));
  const int64_t depth = sizes_product(&letters.extents) / result->count;
  for (int64_t i = 0; i < result->count; i++) {
    Sum sum = {.type = type};
    for (int64_t k = 0; k < depth; k++) {
      const Sizes point = point_at(&letters.extents, i * depth + k);
      sum_add(&sum, einsum_term(&letters, spelled_out, operands, &point), exactly(1));
    }
    result->elements[i] = sum_total(&sum);
  }
  return plain_finish(result, type, frit_einsum(graph_of(x), equation, values, count), equation,
                      operands);
}
