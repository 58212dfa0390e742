/* The reference for quantizing and its inverse. */
#include "reference/plain.h"

/* The scale or the zero point of element `position` of x. */
static Interval parameter_for(const Twin *parameter, const Twin *x, int64_t position,
                              const FritQuantizeOptions *options) {
  if (!parameter) return exactly(0);
  if (parameter->count == 1) return parameter->elements[0];
  const int axis = axis_from(options->axis, x->shape.rank);
  Sizes point = point_at(&x->shape, position);
  if (!options->block) return parameter->elements[point.at[axis]];
  point.at[axis] /= options->block;
  return parameter->elements[position_at(&parameter->shape, &point)];
}

static Interval apply(FritOp op, Interval a, Interval b) {
  return interval_apply(op, FRIT_F32, a, b, exactly(0));
}

static Interval saturation_of(FritType type, int64_t bits) {
  const Interval whole = range_of(type);
  const Number shrinking = bits ? ldexpl(1, (int)bits - format_of(type)->bits) : 1;
  return (Interval){whole.low * shrinking, (whole.high + 1) * shrinking - 1};
}

/* Any device divides by a power of two exactly, so ties can be tested. */
static Interval quotient_of(Interval a, Interval scale) {
  const bool is_power = is_exact(scale) && scale.low == ldexpl(1, ilogbl(scale.low));
  return is_power ? apply(FRIT_OP_MUL, a, exactly(1 / scale.low)) : apply(FRIT_OP_DIV, a, scale);
}

Twin *twin_quantize(Twin *x, Twin *scale, Twin *zero_point, FritType type,
                    const FritQuantizeOptions *options) {
  const Interval limits = saturation_of(type, options->bits);
  Twin *result = plain_new(x, type, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    const Interval quotient = quotient_of(x->elements[i], parameter_for(scale, x, i, options));
    const Interval steps = apply(FRIT_OP_ROUND, quotient, exactly(0));
    const Number zero = parameter_for(zero_point, x, i, options).low;
    result->elements[i] =
        interval_apply(FRIT_OP_CLAMP, FRIT_F32, (Interval){steps.low + zero, steps.high + zero},
                       exactly(limits.low), exactly(limits.high));
  }
  const FritValue value =
      frit_quantize(graph_of(x), x->value, scale->value, value_of(zero_point), type, options);
  return plain_finish(result, type, value, "quantize", OPERANDS(x, scale, zero_point));
}

Twin *twin_dequantize(Twin *x, Twin *scale, Twin *zero_point, FritType type,
                      const FritQuantizeOptions *options) {
  Twin *result = plain_new(x, type, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    const Interval steps =
        apply(FRIT_OP_SUB, x->elements[i], parameter_for(zero_point, x, i, options));
    result->elements[i] = apply(FRIT_OP_MUL, steps, parameter_for(scale, x, i, options));
  }
  const FritValue value =
      frit_dequantize(graph_of(x), x->value, scale->value, value_of(zero_point), type, options);
  return plain_finish(result, type, value, "dequantize", OPERANDS(x, scale, zero_point));
}

Twin *twin_unpack(Twin *bytes, FritType type, int bits, Sizes shape) {
  const int levels = 1 << bits;
  Twin *result = plain_new(bytes, type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    const int field = ((int)bytes->elements[i * bits / 8].low >> i * bits % 8) % levels;
    result->elements[i] = exactly(type == FRIT_I8 && field >= levels / 2 ? field - levels : field);
  }
  const FritValue value = frit_unpack(graph_of(bytes), bytes->value, type, bits, ints_of(&shape));
  return plain_finish(result, type, value, "unpack", OPERANDS(bytes));
}
