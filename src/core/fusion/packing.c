/* Packs fields of a few bits into words, and takes them out again, all as primitives. */
#include "core/fusion/packing.h"

#include <math.h>

#include "core/fusion/values.h"

enum { WORD_BITS = 32, F32_FRACTION_BITS = 23, F32_EXPONENT_BIAS = 127 };

Value deferred_map(Program *program, FritOp op, Value a, Value b) {
  return program_add(program, &(Primitive){.kind = PRIMITIVE_MAP,
                                           .type = type_widened(a->type),
                                           .shape = a->shape,
                                           .operands = {a, b},
                                           .op = op,
                                           .is_deferred = true});
}

/* Unsigned fields in words: the word that holds each, and how far up it lies there. */
typedef struct Fields {
  Value words;
  const Index *shift;
  int bits;
} Fields;

static Value position_in(Program *program, Fields fields, const Index *position) {
  return ir_position(program, FRIT_U32, &fields.words->shape, position);
}

/* Each field, `height` bits up in a word that is otherwise clear. */
static Value isolate(Program *program, Fields fields, const Index *height) {
  const Index *drop = index_subtract(&program->indices, fields.shift, height);
  Value moved =
      deferred_map(program, FRIT_OP_SHIFT_RIGHT, fields.words, position_in(program, fields, drop));
  Value ones = literal_like(program, moved, ldexp(1, fields.bits) - 1);
  Value mask =
      ir_map(program, FRIT_OP_SHIFT_LEFT, ones, position_in(program, fields, height), NULL);
  return ir_map(program, FRIT_OP_AND, moved, mask, NULL);
}

/* fields - zero, for whole f32 zeros. Under the right exponent a field's bits are already a float's
 * units, so it needs no conversion, and half a word needs no shift. */
static Value centre_as_floats(Program *program, Fields fields, Value zero) {
  IndexPool *pool = &program->indices;
  const Index *height = index_modulo(pool, fields.shift, WORD_BITS / 2);
  const Index *exponent = index_affine(pool, height, -1, F32_EXPONENT_BIAS + F32_FRACTION_BITS);
  Value base =
      position_in(program, fields, index_affine(pool, exponent, 1 << F32_FRACTION_BITS, 0));
  Value raised = ir_map(program, FRIT_OP_OR, isolate(program, fields, height), base, NULL);
  Value excess = deferred_map(program, FRIT_OP_ADD, ir_bit_cast(program, base, FRIT_F32), zero);
  return ir_map(program, FRIT_OP_SUB, ir_bit_cast(program, raised, FRIT_F32), excess, NULL);
}

/* Stores unsigned fields of `bits` in words along `axis`, and gives them back in each run. The
 * lanes of a hook then share one load. */
static Fields through_words(Program *program, Value fields, int axis, int bits) {
  IndexPool *pool = &program->indices;
  const int count = WORD_BITS / bits;
  Shape shape = fields->shape;
  shape.extents[axis] /= count;
  Value words = ir_literal(program, FRIT_U32, &shape, (Scalar){0});
  for (int i = 0; i < count; i++) {
    Value field = slice_axis(program, fields, axis, i, shape.extents[axis], count);
    words = ir_map(program, FRIT_OP_OR, words,
                   map_with(program, FRIT_OP_SHIFT_LEFT, field, i * bits), NULL);
  }

  View holding = {.point = point_of_axes(pool, &fields->shape)};
  const Index *shift =
      index_affine(pool, index_modulo(pool, holding.point.at[axis], count), bits, 0);
  holding.point.at[axis] = index_divide(pool, holding.point.at[axis], count);
  return (Fields){ir_view(program, &fields->shape, &holding, words, NULL, NULL), shift, bits};
}

Value widen_in_each_run(Program *program, const Quantized *constant, FritType type) {
  Value integers = constant->integers;
  const Shape *shape = &integers->shape;
  const int axis = fastest_axis(shape, 0, shape->rank);
  const int bits = constant->bits;
  const bool packs =
      bits < CHAR_BIT && shape->rank > 0 && shape->extents[axis] % (WORD_BITS / bits) == 0;
  const double half = ldexp(1, bits - 1);
  const bool has_whole_floats = type == FRIT_F32 && fits_byte(constant->zero_bounds);
  Parameter zero = constant->zero;
  if (packs) zero.source = map_with(program, FRIT_OP_ADD, zero.source, half);
  if (has_whole_floats) zero.source = ir_store_as(program, zero.source, FRIT_F16);
  Value zeros = spread_parameter(program, &zero, shape, type);

  if (packs) {
    Value raised = ir_cast(program, map_with(program, FRIT_OP_ADD, integers, half), FRIT_U32);
    const Fields fields = through_words(program, raised, axis, bits);
    if (has_whole_floats) return centre_as_floats(program, fields, zeros);
    integers = isolate(program, fields, index_constant(&program->indices, 0));
  } else {
    integers =
        deferred_map(program, FRIT_OP_IDENTITY, ir_store_as(program, integers, FRIT_I8), NULL);
  }
  Value wide = ir_cast(program, integers, type);
  if (!packs && is_nought(constant->zero_bounds)) return wide;
  return ir_map(program, FRIT_OP_SUB, wide, zeros, NULL);
}
