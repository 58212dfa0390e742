/* Steps that change how numbers are held: quantization, packing, small floats and bit casts. */
#include "generator/steps.h"

/* Chooses the options too: one scale, or one for each place or block along an axis. */
static Sizes pick_scales(Generator *generator, Sizes shape, FritQuantizeOptions *options) {
  options->axis = pick(generator, 0, shape.rank - 1);
  int64_t *extent = &shape.at[options->axis];
  if (!one_in(generator, 4)) return one_in(generator, 2) ? (Sizes){0} : (Sizes)SIZES(*extent);
  options->block = 1 << pick(generator, 1, 5);
  *extent = (*extent + options->block - 1) / options->block;
  return shape;
}

static Twin *new_integers(Generator *generator, FritType type, int bits, Sizes shape) {
  if (bits == 8) return new_parameter(generator, type, shape, ALL_INTEGERS);
  const Sizes bytes = SIZES((sizes_product(&shape) * bits + 7) / 8);
  return twin_unpack(new_parameter(generator, FRIT_U8, bytes, ALL_INTEGERS), type, bits, shape);
}

Twin *new_quantized(Generator *generator, FritType type, Sizes shape) {
  static const int BITS[] = {8, 8, 8, 4, 4, 2};
  const int bits = PICK_FROM(generator, BITS);
  const FritType stored = one_in(generator, 2) ? FRIT_I8 : FRIT_U8;
  FritQuantizeOptions *options = FRIT_QUANTIZE_OPTIONS();
  const Sizes scales = pick_scales(generator, shape, options);
  Twin *integers = new_integers(generator, stored, bits, shape);
  const double step = ldexp(1, -bits);
  Twin *scale = new_parameter(generator, type, scales, (Domain){step / 2, 2 * step});
  Twin *zero = one_in(generator, 2) ? NULL : new_integers(generator, stored, bits, scales);
  return twin_dequantize(integers, scale, zero, type, options);
}

static Twin *quantize(Generator *generator, Twin *x) {
  static const FritType TYPES[] = {FRIT_I8, FRIT_U8, FRIT_I16};
  /* No integer stands for NaN. */
  if (!is_smooth(x) || x->count == 0 || !is_finite(x)) return NULL;
  const FritType type = PICK_FROM(generator, TYPES);
  FritQuantizeOptions *options = FRIT_QUANTIZE_OPTIONS(.bits = one_in(generator, 5) ? 4 : 0);
  const Sizes shape = pick_scales(generator, x->shape, options);
  Twin *scale = new_parameter(generator, x->type, shape, (Domain){0.01, 0.05});
  Twin *zero = one_in(generator, 3) ? NULL : new_parameter(generator, type, shape, (Domain){0});
  Twin *integers = perhaps_output(generator, twin_quantize(x, scale, zero, type, options), 4);
  return twin_dequantize(integers, scale, zero, x->type, options);
}

/* Rows of a table that a planner may keep packed. */
static Twin *add_embedding(Generator *generator, Twin *x) {
  if (!is_smooth(x) || x->shape.rank < 2 || x->count == 0) return NULL;
  const int64_t *last = x->shape.at + x->shape.rank - 2;
  const int rows = pick(generator, 1, 5);
  Twin *table = new_quantized(generator, x->type, (Sizes)SIZES(rows, last[1]));
  Twin *tokens = new_parameter(generator, FRIT_I32, (Sizes)SIZES(last[0]), (Domain){-1, rows - 1});
  return twin_add(x, twin_gather(table, tokens, 0));
}

static Twin *through_small_float(Generator *generator, Twin *x) {
  if (!is_real(x->type)) return NULL;
  const FritSmallFloat format = (FritSmallFloat)pick(generator, 0, FRIT_FLOAT_E8M0);
  FritEncodeOptions *options = FRIT_ENCODE_OPTIONS(.overflows = one_in(generator, 3));
  options->rounding = (FritPowerRounding)pick(generator, 0, FRIT_POWER_NEAREST);
  return twin_decode(perhaps_output(generator, twin_encode(x, format, options), 3), format,
                     x->type);
}

/* Flips the low bits of x, or of a term for it where its own are not known. */
static Twin *flip_bits(Generator *generator, Twin *x) {
  static const FritType WORDS[][2] = {[1] = {FRIT_I8, FRIT_U8},
                                      [2] = {FRIT_I16, FRIT_U16},
                                      [4] = {FRIT_I32, FRIT_U32},
                                      [8] = {FRIT_I64, FRIT_U64}};
  if (x->type == FRIT_BOOL) return NULL;
  Twin *source = is_settled(x) ? x : new_leaf(generator, x->type, x->shape);
  Twin *bits = twin_bit_cast(source, PICK_FROM(generator, WORDS[bytes_of(x->type)]));
  Twin *flipped = twin_elementwise_with(FRIT_OP_XOR, perhaps_output(generator, bits, 3), 5, 0);
  Twin *result = twin_bit_cast(flipped, x->type);
  return source == x ? result : twin_add(x, result);
}

Step *const ENCODING_STEPS[] = {quantize,  quantize, add_embedding, through_small_float,
                                flip_bits, NULL};
