/* Quantize and dequantize: a few maps, with the parameters spread over the tensor by views. */
#include <limits.h>
#include <math.h>

#include "core/graph/lower.h"

/* Makes a scale or a zero point broadcast to x. NULL stays NULL. */
static Value spread(Graph *graph, Value parameter, const char *role, Value x,
                    const FritQuantizeOptions *options) {
  if (!parameter) return NULL;
  if (shape_elements(&parameter->shape) == 1) return reshape(graph, parameter, &(Shape){0});
  const int axis = read_axis(graph, options->axis, x->shape.rank);
  if (read_number(graph, options->block, "the block", 0, INT32_MAX) == 0) {
    require_shape(graph, parameter, role, &SHAPE(extent_of(x, axis)));
    return place_at(graph, parameter, axis, x->shape.rank);
  }
  Shape blocks = x->shape;
  blocks.extents[axis] = ceil_divide(extent_of(x, axis), options->block);
  require_shape(graph, parameter, role, &blocks);
  View view = {.point = point_of_axes(pool_of(graph), &x->shape)};
  view.point.at[axis] = index_divide(pool_of(graph), view.point.at[axis], options->block);
  return ir_view(&graph->program, &x->shape, &view, parameter, NULL, NULL);
}

FritValue frit_quantize(Graph *graph, FritValue x_id, FritValue scale_id, FritValue zero_point_id,
                        FritType type, const FritQuantizeOptions *given) {
  BEGIN_OPERATOR(graph, "Quantize");
  READ_OPTIONS(graph, FritQuantizeOptions, options, given);
  require_type(graph, type, "the result", DOMAIN_NUMBERS);
  const bool is_whole = !frit_type_is_float(type);
  if (is_whole && frit_type_size(type) > sizeof(int16_t))
    UNSUPPORTED(graph, "%s is wider than 16 bits", frit_type_name(type));
  const int width = CHAR_BIT * (int)frit_type_size(type);
  const int bits = (int)read_number(graph, options.bits ? options.bits : width, "bits", 1, width);
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  const Value scale = convert(graph, operand(graph, scale_id, "scale", DOMAIN_FLOATS), x->type);
  const Value zero =
      convert(graph, optional_operand_of(graph, zero_point_id, "zero point", type), x->type);

  Value steps = map2(graph, FRIT_OP_DIV, x, spread(graph, scale, "scale", x, &options));
  if (is_whole) steps = map1(graph, FRIT_OP_ROUND, steps);
  const Value level =
      scale_and_shift(graph, steps, NULL, spread(graph, zero, "zero point", x, &options));
  if (!is_whole) return finish(graph, convert(graph, level, type), type);
  const double levels = ldexp(1, bits);
  const double least = type_is_signed(type) ? -levels / 2 : 0;
  return finish(graph, convert(graph, clamp(graph, level, least, least + levels - 1), type), type);
}

FritValue frit_dequantize(Graph *graph, FritValue x_id, FritValue scale_id, FritValue zero_point_id,
                          FritType type, const FritQuantizeOptions *given) {
  BEGIN_OPERATOR(graph, "Dequantize");
  READ_OPTIONS(graph, FritQuantizeOptions, options, given);
  require_type(graph, type, "the result", DOMAIN_FLOATS);
  const Value x = operand(graph, x_id, "input", DOMAIN_NUMBERS);
  const Value scale = convert(graph, operand(graph, scale_id, "scale", DOMAIN_FLOATS), type);
  const Value zero =
      convert(graph, optional_operand_of(graph, zero_point_id, "zero point", x->type), type);
  Value steps = convert(graph, x, type);
  if (zero) steps = map2(graph, FRIT_OP_SUB, steps, spread(graph, zero, "zero point", x, &options));
  return finish(graph, map2(graph, FRIT_OP_MUL, steps, spread(graph, scale, "scale", x, &options)),
                type);
}

/* A field moves to the top of its byte, and from there down with its sign. */
FritValue frit_unpack(Graph *graph, FritValue bytes_id, FritType type, int64_t bits,
                      FritInts extents) {
  BEGIN_OPERATOR(graph, "Unpack");
  const Value bytes = operand(graph, bytes_id, "input", DOMAIN_INTEGERS);
  const Shape shape = read_shape(graph, extents);
  REQUIRE(graph, bytes->type == FRIT_U8, "the input is %s, not u8", value_text(graph, bytes));
  REQUIRE(graph, type == FRIT_I8 || type == FRIT_U8, "the result must be i8 or u8");
  REQUIRE(graph, bits == 2 || bits == 4, "bits is %lld, not 2 or 4", (long long)bits);
  const int64_t per_byte = CHAR_BIT / bits;
  const int64_t count = ceil_divide(shape_elements(&shape), per_byte);
  REQUIRE(graph, shape_elements(&bytes->shape) == count,
          "the input is %s, but the result fills %lld bytes", value_text(graph, bytes),
          (long long)count);

  IndexPool *pool = pool_of(graph);
  const Point own = point_of_axes(pool, &shape);
  const Index *at = point_flatten(pool, &own, &shape, 0, shape.rank);
  const View holding = {.point.at = {index_divide(pool, at, per_byte)}};
  const Value byte =
      ir_view(&graph->program, &shape, &holding, reshape(graph, bytes, &SHAPE(count)), NULL, NULL);
  const Index *rise = index_affine(pool, index_modulo(pool, at, per_byte), -bits, CHAR_BIT - bits);
  const Value top =
      map2(graph, FRIT_OP_SHIFT_LEFT, byte, ir_position(&graph->program, FRIT_U8, &shape, rise));
  return finish(
      graph,
      map_with(graph, FRIT_OP_SHIFT_RIGHT, convert(graph, top, type), (double)(CHAR_BIT - bits)),
      type);
}
