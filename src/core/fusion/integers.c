/* Products of quantized operands. Two of them multiply as integers, with their scales applied to
 * the sums. Weights that meet floats stay packed, and are widened as they are read. */
#include <limits.h>

#include "core/fusion/cost.h"
#include "core/fusion/packing.h"
#include "core/fusion/rewrite.h"

enum {
  MAX_EXACT_DEPTH = INT32_MAX / (UINT8_MAX * UINT8_MAX), /* Whose sums fit in an i32. */
  /* So many multiplications as i32 take as long as a kernel that sums an operand's rows. */
  PRODUCTS_PER_LAUNCH = 1 << 26,
};

typedef struct Product {
  Program *program;
  const Primitive *whole;
  ContractionSize size;
  Quantized sides[2];
} Product;

static Axes depth_axes(const Product *product, int side) {
  const int rank = product->whole->contraction.depth_rank;
  return axes_range(product->whole->operands[side]->shape.rank - rank, rank);
}

/* A parameter of one side that is the same all along the depth, at each point of the result. */
static Value over_result(const Product *product, int side, Parameter parameter, FritType type) {
  IndexPool *pool = &product->program->indices;
  const Contraction parts = product->whole->contraction;
  const Point result = point_of_axes(pool, &product->whole->shape);
  const int own_end = parts.batch_rank + (side ? parts.column_rank : parts.row_rank);
  Point at = {0};
  for (int axis = 0; axis < own_end; axis++) {
    at.at[axis] = result.at[axis + (side && axis >= parts.batch_rank ? parts.row_rank : 0)];
  }
  parameter.point = point_substitute(pool, &parameter.point, at.at);
  return spread_parameter(product->program, &parameter, &product->whole->shape, type);
}

static Value sums_of_side(const Product *product, int side) {
  Program *program = product->program;
  Value wide = ir_cast(program, product->sides[side].integers, FRIT_I32);
  Value sums = ir_reduce(program, FRIT_OP_ADD, wide, depth_axes(product, side));
  return over_result(product, side,
                     (Parameter){sums, point_of_axes(&program->indices, &sums->shape)}, FRIT_I32);
}

/* The integers of one side, as a product of bytes takes them. */
static Value bytes_of_side(const Product *product, int side) {
  Quantized own = product->sides[side];
  if (own.bits == CHAR_BIT || !own.integers->is_constant) return own.integers;
  own.zero = (Parameter){ir_literal(product->program, FRIT_F32, &(Shape){0}, (Scalar){0})};
  own.zero_bounds = (Bounds){0};
  return ir_cast(product->program, widen_in_each_run(product->program, &own, FRIT_I32), FRIT_I8);
}

/* Σ (a - x)(b - y) = Σ ab - y (Σ a - depth × x) - x Σ b. Factors that are spread over the result
 * meet in each run, or `prepare` would store a tensor of that size. */
static Value multiply_bytes(const Product *product) {
  Program *program = product->program;
  const Quantized *sides = product->sides;
  Contraction parts = product->whole->contraction;
  parts.widens = true;
  Value left_zero = over_result(product, 0, sides[0].zero, FRIT_I32);
  Value excesses[2] = {0};
  if (!is_nought(sides[0].zero_bounds))
    excesses[0] = deferred_map(program, FRIT_OP_MUL, left_zero, sums_of_side(product, 1));
  if (!is_nought(sides[1].zero_bounds)) {
    Value depth =
        ir_literal(program, FRIT_I32, &left_zero->shape, (Scalar){.integer = product->size.depth});
    Value zeros = deferred_map(program, FRIT_OP_MUL, left_zero, depth);
    Value centred = deferred_map(program, FRIT_OP_SUB, sums_of_side(product, 0), zeros);
    excesses[1] = deferred_map(program, FRIT_OP_MUL,
                               over_result(product, 1, sides[1].zero, FRIT_I32), centred);
  }
  /* The product comes last, so that all that follows can join its kernel. */
  Value right = bytes_of_side(product, 1);
  Value sums = ir_contract(program, bytes_of_side(product, 0), right, parts);
  for (int side = 0; side < 2; side++) {
    if (excesses[side]) sums = ir_map(program, FRIT_OP_SUB, sums, excesses[side], NULL);
  }
  return sums;
}

static Value multiply_centred(const Product *product) {
  Value operands[2];
  for (int side = 0; side < 2; side++) {
    const Quantized *own = &product->sides[side];
    operands[side] = holds_weights(own->integers)
                         ? widen_in_each_run(product->program, own, FRIT_I32)
                         : own->centred;
  }
  return ir_contract(product->program, operands[0], operands[1], product->whole->contraction);
}

static bool suits_bytes(const Product *product, const FritTarget *target) {
  const ContractionSize size = product->size;
  const double products = (double)shape_elements(&product->whole->shape) * (double)size.depth;
  bool suits = has_byte_products(target) && size.rows > 1 && size.columns > 1;
  for (int side = 0; side < 2; side++) {
    const Quantized *own = &product->sides[side];
    const bool takes_kernel =
        !is_nought(own->zero_bounds) && !product->sides[1 - side].integers->is_constant;
    suits &= !varies_along(&own->zero, depth_axes(product, side)) &&
             (!takes_kernel || products >= PRODUCTS_PER_LAUNCH);
  }
  return suits;
}

static bool scales_sums(const Product *product, int side) {
  return !varies_along(&product->sides[side].scale, depth_axes(product, side));
}

static bool is_integral(const Product *product, int side) {
  return fits_byte(product->sides[side].zero_bounds) && scales_sums(product, side) &&
         (product->whole->type == FRIT_I32 || product->size.depth <= MAX_EXACT_DEPTH);
}

static Value apply_scale(const Product *product, int side, Value sums) {
  const Parameter scale = product->sides[side].scale;
  if (!scale.source) return sums;
  return ir_map(product->program, FRIT_OP_MUL, sums, over_result(product, side, scale, FRIT_F32),
                NULL);
}

static Value multiply_integers(const Product *product, const FritTarget *target) {
  Value sums = suits_bytes(product, target) ? multiply_bytes(product) : multiply_centred(product);
  if (product->whole->type == FRIT_I32) return sums;
  return apply_scale(product, 1,
                     apply_scale(product, 0, ir_cast(product->program, sums, FRIT_F32)));
}

/* A constant's numbers from its packed integers, with or without their scale. */
static Value unpacked(Program *program, Value constant, const Quantized *parts, bool is_scaled) {
  Value numbers = widen_in_each_run(program, parts, type_widened(constant->type));
  if (is_scaled && parts->scale.source) {
    Parameter copy = parts->scale; /* Which the planner lays out as it is read. */
    copy.source = ir_store_as(program, copy.source, copy.source->type);
    Value scale = spread_parameter(program, &copy, &constant->shape, FRIT_F32);
    numbers = ir_map(program, FRIT_OP_MUL, numbers, scale, NULL);
  }
  return ir_store_as(program, numbers, constant->type);
}

static Value shape_quantized_product(Program *program, Primitive *draft, const FritTarget *target) {
  Product product = {program, draft, product_size(draft)};
  bool is_quantized[2];
  for (int side = 0; side < 2; side++) {
    is_quantized[side] = find_quantized(program, draft->operands[side], &product.sides[side]);
  }
  if (is_quantized[0] && is_quantized[1] && is_integral(&product, 0) && is_integral(&product, 1)) {
    return multiply_integers(&product, target);
  }
  for (int side = 0; side < 2; side++) {
    Value operand = draft->operands[side];
    if (!is_quantized[side] || !holds_weights(operand)) continue;
    const bool waits = scales_sums(&product, side);
    draft->operands[side] = unpacked(program, operand, &product.sides[side], !waits);
    if (waits) return apply_scale(&product, side, program_add(program, draft));
  }
  return program_add(program, draft);
}

static Value use_integers_in(Program *program, Value old, Primitive *draft, void *target) {
  if (old->is_constant) return program_add(program, draft);
  if (is_plain_contraction(draft)) return shape_quantized_product(program, draft, target);

  Value table = draft->operands[VIEW_SOURCE];
  Quantized parts;
  const bool gathers = draft->kind == PRIMITIVE_VIEW && draft->operands[VIEW_LOOKUP];
  if (gathers && holds_weights(table) && find_quantized(program, table, &parts)) {
    draft->operands[VIEW_SOURCE] = unpacked(program, table, &parts, true);
  }
  return program_add(program, draft);
}

void use_integers(Program *program, const FritTarget *target) {
  rewrite(program, program, use_integers_in, (void *)target);
  simplify(program, program);
}
