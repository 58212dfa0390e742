/* Gives each contraction the form that runs best. */
#include <math.h>

#include "core/fusion/cost.h"
#include "core/fusion/rewrite.h"

/* An operand over the axes [batch, rows, columns, depth]: `count` are missing from `first` on. */
static Value spread_operand(Program *program, Value operand, const Shape *all, int first,
                            int count) {
  Shape own = *all;
  for (int axis = first; axis < first + count; axis++) own.extents[axis] = 1;
  return ir_broadcast(program, ir_reshape(program, operand, &own), all);
}

/* With one row or one column there is nothing for a tile to reuse: depthwise convolutions and
 * matrix-vector products are reductions. */
static Value as_reduction(Program *program, const Primitive *product) {
  const Contraction parts = product->contraction;
  Value a = product->operands[0];
  Shape all = product->shape;
  shape_append(&all, &a->shape, a->shape.rank - parts.depth_rank, parts.depth_rank);
  Value right =
      spread_operand(program, product->operands[1], &all, parts.batch_rank, parts.row_rank);
  Value left =
      spread_operand(program, a, &all, parts.batch_rank + parts.row_rank, parts.column_rank);
  Value terms = ir_map(program, FRIT_OP_MUL, left, right, NULL);
  const Axes depth = axes_range(product->shape.rank, parts.depth_rank);
  if (shape_product_of(&all, depth) > 1) terms = ir_reduce(program, FRIT_OP_ADD, terms, depth);
  return ir_reshape(program, terms, &product->shape);
}

/* Where a view of an input or a constant reads, or NULL if a lookup decides that. */
static const Index *offset_in_port(IndexPool *pool, Value operand) {
  Value source = beneath_views(operand);
  Point point = point_of_axes(pool, &operand->shape);
  for (Value view = operand; view != source; view = view->operands[VIEW_SOURCE]) {
    if (view->operands[VIEW_LOOKUP]) return NULL;
    point = point_substitute(pool, &view->view->point, point.at);
  }
  const Index *offset = index_constant(pool, 0);
  for (int axis = 0; axis < source->shape.rank; axis++) {
    offset = index_multiply_add(pool, point.at[axis], source->port->desc.strides[axis], offset);
  }
  return offset;
}

/* Whether the operand is an input whose strides suit neither its depth nor its rows. Bytes can only
 * be copied along the depth. */
static bool is_scattered_input(Program *program, Value operand, Contraction parts) {
  IndexPool *pool = &program->indices;
  Value input = beneath_views(operand);
  const Index *offset = input->kind == PRIMITIVE_INPUT ? offset_in_port(pool, operand) : NULL;
  if (!offset) return false;

  const Point own = point_of_axes(pool, &operand->shape);
  const int first_depth = operand->shape.rank - parts.depth_rank;
  const int depth = fastest_axis(&operand->shape, first_depth, parts.depth_rank);
  const int row = fastest_axis(&operand->shape, parts.batch_rank, first_depth - parts.batch_rank);
  const bool repeats = shape_elements(&operand->shape) > shape_elements(&input->shape);
  return index_step(offset, own.at[depth]) != 1 &&
         (repeats || operand->type == FRIT_I8 || index_step(offset, own.at[row]) != 1);
}

/* Pads `axis` with zeros in a copy that the planner may lay out as it likes. The copy is made
 * beneath a window, not of it. NULL where that cannot be done. */
static Value repack(Program *program, Value operand, int axis, int64_t extent) {
  const int passed = passed_axis(operand, axis);
  if (passed < 0) {
    if (shape_elements(&operand->shape) > shape_elements(&beneath_views(operand)->shape))
      return NULL;
    return ir_store_as(program, pad_axis(program, operand, axis, extent, (Scalar){0}),
                       operand->type);
  }
  Value padded = pad_axis(program, operand->operands[VIEW_SOURCE], passed, extent, (Scalar){0});
  return ir_repeat_view(program, operand, ir_store_as(program, padded, operand->type), axis);
}

/* Matrix units starve unless operands move 16 bytes at a time, which needs a last depth axis that
 * is contiguous and a multiple of that. A large product repacks the operands that lack one. */
static void align_operands(Program *program, Primitive *product, ContractionSize size) {
  const Contraction parts = product->contraction;
  const int64_t across[2] = {size.columns, size.rows};
  Value aligned[2] = {product->operands[0], product->operands[1]};
  const Shape *shape = &aligned[0]->shape;
  const int64_t depth =
      shape->extents[fastest_axis(shape, shape->rank - parts.depth_rank, parts.depth_rank)];
  const int64_t extent = round_up(depth, VECTOR_BYTES / (int)frit_type_size(aligned[0]->type));
  double fetches = 0;
  bool is_stored = false; /* Padding an operand that then floats would only add to its work. */
  for (int i = 0; i < 2; i++) {
    if (aligned[i]->is_constant && extent == depth) continue;
    const int64_t distinct = shape_elements(&beneath_views(aligned[i])->shape);
    const double own = fmax(repeated_fetches(aligned[i], across[i], distinct), 0);
    fetches += own;
    is_stored |=
        !aligned[i]->is_constant && own * (double)extent > FETCHES_PER_LAUNCH * (double)depth;
  }
  if (fetches <= FETCHES_PER_LAUNCH || !is_stored || size.depth == 1) return;

  for (int i = 0; i < 2; i++) {
    shape = &aligned[i]->shape;
    const int axis = fastest_axis(shape, shape->rank - parts.depth_rank, parts.depth_rank);
    if (extent != depth || is_scattered_input(program, aligned[i], parts)) {
      aligned[i] = repack(program, aligned[i], axis, extent);
    }
    if (!aligned[i]) return;
  }
  product->operands[0] = aligned[0];
  product->operands[1] = aligned[1];
}

/* Whether the operand is a whole constant, in the order of its own axes. */
static bool is_packed_already(IndexPool *pool, Value operand) {
  Value source = beneath_views(operand);
  if (source->kind != PRIMITIVE_CONSTANT || source->type != operand->type ||
      shape_elements(&source->shape) != shape_elements(&operand->shape)) {
    return false;
  }
  const Point own = point_of_axes(pool, &operand->shape);
  const Index *offset = offset_in_port(pool, operand);
  return offset == point_flatten(pool, &own, &operand->shape, 0, operand->shape.rank);
}

/* A constant operand is stored once, as it is read, whatever the batch or the tile. */
static void pack_constants(Program *program, Primitive *product, bool is_reduction) {
  for (int i = 0; i < 2; i++) {
    Value operand = product->operands[i];
    if (!is_reduction && is_packed_already(&program->indices, operand)) continue;
    if (holds_weights(operand)) product->operands[i] = ir_store_as(program, operand, operand->type);
  }
}

static Value shape_product_primitive(Program *program, Value old, Primitive *draft, void *target) {
  if (!is_plain_contraction(draft)) return program_add(program, draft);
  const ContractionSize size = product_size(draft);
  const bool suits_tiles = frit_type_size(draft->type) <= sizeof(uint32_t);
  const bool is_reduction = size.rows == 1 || size.columns == 1 || !suits_tiles;
  const bool is_narrow = frit_type_size(product_type(target, draft)) < sizeof(uint32_t);
  if (!is_reduction && is_narrow) align_operands(program, draft, size);
  if (!old->is_constant) pack_constants(program, draft, is_reduction);
  return is_reduction ? as_reduction(program, draft) : program_add(program, draft);
}

void shape_products(Program *program, const FritTarget *target) {
  rewrite(program, program, shape_product_primitive, (void *)target);
}
