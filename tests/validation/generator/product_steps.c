/* Steps that multiply matrices, and the layers that are made of such products. */
#include "generator/steps.h"

/* Both operands are one value. */
static Twin *gram_matrix(Generator *generator, Twin *x) {
  const int rank = x->shape.rank;
  if (x->type == FRIT_BOOL) return NULL;
  if (rank < 2 || bulk_of(&x->shape) * x->shape.at[rank - 2] > MAX_ELEMENTS * x->shape.at[rank - 1])
    return NULL;
  Sizes order = {.rank = rank};
  for (int axis = 0; axis < rank; axis++)
    order.at[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
  return twin_matmul(x, twin_transpose(one_in(generator, 2) ? x : twin_relu(x), ints_of(&order)));
}

static Twin *matmul(Generator *generator, Twin *x) {
  const int rank = x->shape.rank;
  if (x->type == FRIT_BOOL) return NULL;
  if (rank == 1)
    return twin_matmul(
        x, value_shaped(generator, x->type, (Sizes)SIZES(x->count, pick_extent(generator))));
  const bool is_left = !one_in(generator, 4);
  const int64_t depth = x->shape.at[is_left ? rank - 1 : rank - 2];
  const int64_t across = x->shape.at[is_left ? rank - 2 : rank - 1];
  const int64_t extent = one_in(generator, 4) ? across : pick_extent(generator);
  Sizes shape = one_in(generator, 2) ? x->shape : (Sizes){.rank = 2};
  shape.at[shape.rank - 2] = is_left ? depth : extent;
  shape.at[shape.rank - 1] = is_left ? extent : depth;
  if (bulk_of(&shape) > MAX_ELEMENTS ||
      bulk_of(&x->shape) * extent > 4 * (depth + 1) * MAX_ELEMENTS)
    return NULL;
  const bool is_quantized = one_in(generator, 5) && is_smooth(x) && sizes_product(&shape) > 0;
  Twin *other = is_quantized ? new_quantized(generator, x->type, shape)
                             : value_shaped(generator, x->type, shape);
  return is_left ? twin_matmul(x, other) : twin_matmul(other, x);
}

static Twin *attend(Generator *generator, Twin *x) {
  if (x->shape.rank < 2 || x->count == 0 || !is_smooth(x)) return NULL;
  const int rank = x->shape.rank;
  const int64_t keys = 1 + pick_extent(generator) % 40;
  if (x->count / x->shape.at[rank - 1] * keys > MAX_ELEMENTS) return NULL;
  Sizes shape = x->shape;
  shape.at[rank - 2] = x->shape.at[rank - 1];
  shape.at[rank - 1] = keys;
  if (sizes_product(&shape) > MAX_ELEMENTS) return NULL;
  Twin *scores = twin_matmul(x, value_shaped(generator, x->type, shape));
  if (one_in(generator, 2))
    scores = twin_add(scores, new_leaf(generator, x->type, (Sizes)SIZES(keys)));
  Twin *shares = twin_softmax(scores, -1);
  perhaps_output(generator, one_in(generator, 2) ? shares : scores, 6);
  if (one_in(generator, 4)) shares = twin_mul(shares, new_leaf(generator, x->type, shares->shape));
  shape.at[rank - 2] = keys;
  shape.at[rank - 1] = 1 + pick_extent(generator) % 24;
  return twin_matmul(shares, value_shaped(generator, x->type, shape));
}

/* Products of one value with constants, as a planner merges them. */
static Twin *siblings(Generator *generator, Twin *x) {
  const Sizes shape = SIZES(x->shape.at[x->shape.rank - 1], 1 + pick_extent(generator) % 32);
  if (!is_real(x->type) || bulk_of(&x->shape) * shape.at[1] > (shape.at[0] + 1) * MAX_ELEMENTS)
    return NULL;
  Twin *first = twin_matmul(x, CONSTANT(generator->test, x->type, shape));
  Twin *second = twin_matmul(x, CONSTANT(generator->test, x->type, shape));
  return twin_mul(twin_relu(perhaps_output(generator, first, 3)), second);
}

/* A product of bytes, as the epilogue's term. */
static Twin *add_quantized_product(Generator *generator, Twin *x) {
  if (!is_smooth(x) || x->shape.rank < 2 || x->count == 0) return NULL;
  const int64_t depth = 1 + (pick_extent(generator) + 63) % 64;
  const int64_t *last = x->shape.at + x->shape.rank - 2;
  Twin *left = new_quantized(generator, x->type, (Sizes)SIZES(last[0], depth));
  Twin *right = new_quantized(generator, x->type, (Sizes)SIZES(depth, last[1]));
  return twin_add(x, twin_matmul(left, right));
}

static Twin *gemm(Generator *generator, Twin *x) {
  if (x->shape.rank != 2 || !is_real(x->type)) return NULL;
  FritGemmOptions *options = FRIT_GEMM_OPTIONS(.transpose_a = one_in(generator, 3));
  options->transpose_b = one_in(generator, 2);
  const int64_t depth = x->shape.at[!options->transpose_a];
  const int64_t columns = pick_extent(generator) % 40;
  const Sizes shape =
      options->transpose_b ? (Sizes)SIZES(columns, depth) : (Sizes)SIZES(depth, columns);
  Twin *weights = value_shaped(generator, x->type, shape);
  Twin *bias = new_leaf(generator, x->type, (Sizes)SIZES(columns));
  return twin_gemm(x, weights, bias, pick(generator, 1, 3) / 2.0, 0.5, options);
}

/* Each axis of x is its own, a batch or summed, and the result's axes are reversed. */
static Twin *einsum(Generator *generator, Twin *x) {
  if (x->count == 0 || arithmetic_of(x->type) != x->type || !is_real(x->type)) return NULL;
  if (generator->test->setup.narrows) return NULL;
  Sizes shape = SIZES(pick(generator, 1, 5));
  const char *shared = "z";
  const char *kept = "z";
  for (int axis = 0; axis < x->shape.rank; axis++) {
    const bool is_shared = one_in(generator, 2);
    if (is_shared) shape.at[shape.rank++] = x->shape.at[axis];
    if (is_shared) shared = case_format(generator->test, "%s%c", shared, 'a' + axis);
    const bool is_summed = axis == 0 || (is_shared && one_in(generator, 2));
    if (!is_summed) kept = case_format(generator->test, "%c%s", 'a' + axis, kept);
  }
  const char *equation =
      case_format(generator->test, "%.*s,%s->%s", x->shape.rank, "abcdefgh", shared, kept);
  return twin_einsum(equation, equation,
                     OPERANDS(x, new_parameter(generator, x->type, shape, (Domain){0})));
}

static Twin *attention(Generator *generator, Twin *x) {
  enum { MAX_DEPTH = 136 };
  if (x->count == 0 || !is_smooth(x)) return NULL;
  x = at_most(with_rank(x, 4), 3, MAX_DEPTH);
  const int64_t *at = x->shape.at;
  const int64_t heads = at[1] % 2 == 0 && one_in(generator, 2) ? at[1] / 2 : at[1];
  int64_t keys = one_in(generator, 3) ? at[2] : 1 + (pick_extent(generator) + 79) % 80;
  while (keys > 1 && keys * (x->count / at[3] + x->count / at[2]) > 4 * (int64_t)MAX_ELEMENTS)
    keys /= 2;
  const Sizes shape = SIZES(at[0], heads, keys, at[3]);
  Twin *key = value_shaped(generator, x->type, shape);
  Twin *value = value_shaped(generator, x->type, shape);
  const FritType mask_type = one_in(generator, 2) ? FRIT_BOOL : x->type;
  Twin *mask =
      one_in(generator, 2) ? new_leaf(generator, mask_type, (Sizes)SIZES(at[2], keys)) : NULL;
  FritAttentionOptions *options = FRIT_ATTENTION_OPTIONS(.causal = one_in(generator, 3));
  options->causal_offset = options->causal ? pick(generator, -1, keys) : 0;
  options->soft_cap = one_in(generator, 5) ? 2 : 0;
  return twin_attention(x, key, value, mask, options);
}

static Twin *recur(Generator *generator, Twin *x) {
  enum { MAX_TIME = 3, MAX_HIDDEN = 9 };
  static const int64_t GATES[] = {1, 3, 4};
  if (x->count == 0 || x->type != FRIT_F32 || generator->test->setup.narrows) return NULL;
  x = at_most(with_rank(x, 3), 0, MAX_TIME);
  Recurrence recurrence = {.cell = (FritCell)pick(generator, 0, FRIT_CELL_LSTM)};
  recurrence.options.reverse = one_in(generator, 2);
  const int64_t hidden = pick(generator, 1, MAX_HIDDEN);
  const int64_t rows = GATES[recurrence.cell] * hidden;
  recurrence.input_weights =
      new_parameter(generator, x->type, (Sizes)SIZES(rows, x->shape.at[2]), (Domain){0});
  recurrence.hidden_weights =
      new_parameter(generator, x->type, (Sizes)SIZES(rows, hidden), (Domain){0});
  if (one_in(generator, 2)) {
    const Sizes state = SIZES(x->shape.at[1], hidden);
    const Domain lengths = {1, (double)x->shape.at[0]};
    recurrence.options.reset_after = true;
    recurrence.hidden_bias = new_parameter(generator, x->type, (Sizes)SIZES(rows), (Domain){0});
    recurrence.initial_hidden = new_parameter(generator, x->type, state, (Domain){0});
    recurrence.lengths = new_parameter(generator, FRIT_I32, (Sizes)SIZES(state.at[0]), lengths);
  }
  Twin *states = twin_recurrent(x, &recurrence);
  perhaps_output(generator, recurrence.final_hidden, 3);
  return states;
}

static Twin *determinant(Generator *generator, Twin *x) {
  enum { MAX_ORDER = 4 };
  if (x->shape.rank < 2 || !is_real(x->type)) return NULL;
  int64_t order = pick(generator, 2, MAX_ORDER);
  const int64_t *last = x->shape.at + x->shape.rank - 2;
  for (int i = 0; i < 2; i++) order = last[i] < order ? last[i] : order;
  return twin_determinant(at_most(at_most(x, x->shape.rank - 1, order), x->shape.rank - 2, order));
}

Step *const PRODUCT_STEPS[] = {
    matmul, matmul, matmul, matmul,    gram_matrix, attend,      siblings, add_quantized_product,
    gemm,   gemm,   einsum, attention, recur,       determinant, NULL};
