/* Steps that work element by element: every operation, and casts. */
#include "generator/steps.h"

static bool takes(const Twin *x, FritOp op) {
  return operation_of(op, x->type) && !(is_transcendental(op) && x->type == FRIT_F64);
}

static Twin *activate(Generator *generator, Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_RELU,    FRIT_OP_NEG,  FRIT_OP_ABS, FRIT_OP_TANH,
                               FRIT_OP_SIGMOID, FRIT_OP_SILU, FRIT_OP_COS, FRIT_OP_GELU};
  const FritOp op = PICK_FROM(generator, OPS);
  return takes(x, op) ? twin_unary(op, x) : NULL;
}

/* Among the numbers are those that a simplifier has rules for. */
static Twin *with_number(Generator *generator, Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_ADD, FRIT_OP_ADD, FRIT_OP_MUL, FRIT_OP_MUL, FRIT_OP_MUL,
                               FRIT_OP_SUB, FRIT_OP_DIV, FRIT_OP_MAX, FRIT_OP_POW, FRIT_OP_MODULO};
  const FritOp op = PICK_FROM(generator, OPS);
  const int whole = pick(generator, format_of(x->type)->is_signed ? -2 : 0, 3);
  const double number = one_in(generator, 3) && is_real(x->type) ? whole / 2.0 : whole;
  const bool has_pole = op == FRIT_OP_POW && number < 0 && is_real(x->type);
  return takes(x, op) && !has_pole ? twin_elementwise_with(op, x, number, 0) : NULL;
}

static Twin *combine(Generator *generator, Twin *x) {
  static const FritOp OPS[] = {FRIT_OP_ADD, FRIT_OP_ADD, FRIT_OP_SUB, FRIT_OP_MUL, FRIT_OP_MAX};
  const FritOp op = PICK_FROM(generator, OPS);
  if (!takes(x, op)) return NULL;
  Twin *other = partner_of(generator, x);
  return one_in(generator, 2) ? twin_binary(op, x, other) : twin_binary(op, other, x);
}

/* The sign of a zero is not promised, so no zero may reach a pole. */
static Twin *off_zero(Twin *x) {
  return is_real(x->type) ? twin_plus(twin_unary(FRIT_OP_ABS, x), COARSE_STEP) : x;
}

static Twin *any_operation(Generator *generator, Twin *x) {
  int count = 0;
  while (frit_op_name((FritOp)count)) count++;
  const FritOp op = (FritOp)pick(generator, 0, count - 1);
  if (op == FRIT_OP_SELECT || !takes(x, op)) return NULL;
  const Operation *operation = operation_of(op, x->type);
  Twin *operands[3] = {x};
  if (op == FRIT_OP_RECIPROCAL || operation->first.low > 0) operands[0] = off_zero(x);
  for (int i = 1; i < operation->arity; i++) {
    const bool is_parameter = operation->others.low > 0 || i == 2;
    operands[i] = is_parameter ? new_parameter(generator, x->type, (Sizes){0}, operation->others)
                               : partner_of(generator, x);
  }
  if (op == FRIT_OP_DIV && operands[1]) operands[1] = off_zero(operands[1]);
  Twin *result = twin_elementwise(op, operands[0], operands[1], operands[2]);
  return result->type == x->type ? result : twin_cast(result, x->type);
}

static Twin *choose(Generator *generator, Twin *x) {
  Twin *other = partner_of(generator, x);
  Twin *condition = twin_binary(FRIT_OP_LESS, new_leaf(generator, x->type, other->shape), x);
  return twin_elementwise(FRIT_OP_SELECT, perhaps_output(generator, condition, 4), x, other);
}

static Twin *cast(Generator *generator, Twin *x) {
  const FritType type = pick_type(generator);
  const bool must_fit = is_real(x->type) && !format_of(type)->is_signed && type != FRIT_BOOL;
  Twin *result = twin_cast(must_fit ? twin_unary(FRIT_OP_ABS, x) : x, type);
  return one_in(generator, 3) ? result : twin_cast(result, x->type);
}

static Twin *mask_by_position(Generator *generator, Twin *x) {
  const int64_t extent = x->shape.at[x->shape.rank - 1];
  Twin *positions = case_iota(generator->test, pick_index_type(generator), extent);
  Twin *is_early = twin_elementwise_with(FRIT_OP_LESS, positions, pick(generator, 0, extent), 0);
  return twin_elementwise(FRIT_OP_SELECT, is_early, x, partner_of(generator, x));
}

static Twin *rotate(Generator *generator, Twin *x) {
  const int64_t extent = x->shape.at[x->shape.rank - 1];
  if (!is_real(x->type) || extent < 2) return NULL;
  const Sizes angles = SIZES(one_in(generator, 2) ? extent / 2 : pick(generator, 1, extent / 2));
  Twin *cosines = new_leaf(generator, x->type, angles);
  Twin *sines = new_leaf(generator, x->type, angles);
  return twin_rotary_embedding(x, cosines, sines, one_in(generator, 2));
}

Step *const ELEMENTWISE_STEPS[] = {activate,         activate,      with_number,   with_number,
                                   any_operation,    any_operation, any_operation, any_operation,
                                   combine,          combine,       combine,       combine,
                                   combine,          choose,        cast,          cast,
                                   mask_by_position, rotate,        NULL};
