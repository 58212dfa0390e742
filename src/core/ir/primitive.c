/* The program, and the constructors of every primitive but views. */
#include "core/ir/primitive.h"

#include "core/ir/check.h"

Value program_add(Program *program, const Primitive *primitive) {
  Primitive *added = arena_copy(program->arena, primitive, 1, sizeof(*primitive));
  const bool is_port = added->kind == PRIMITIVE_INPUT || added->kind == PRIMITIVE_CONSTANT;
  added->id = (uint32_t)program->primitives.count;
  added->origin = is_port ? NULL : program->origin;
  added->is_constant = added->kind != PRIMITIVE_INPUT && !added->is_deferred;
  for (int i = 0; i < MAX_OPERANDS; i++) {
    if (added->operands[i] && !added->operands[i]->is_constant) added->is_constant = false;
  }
  primitive_check(program, added);
  VECTOR_PUSH(program->arena, &program->primitives, added);
  return added;
}

void program_mark_result(Program *program, Value value) {
  program->primitives.items[value->id]->is_result = true;
}

const char *value_name(Value value) {
  if (value->kind == PRIMITIVE_INPUT || value->kind == PRIMITIVE_CONSTANT) return value->port->name;
  return value->origin ? value->origin->name : "copy";
}

static Value add_port(Program *program, PrimitiveKind kind, const Port *port) {
  Primitive added = {.kind = kind, .type = port->desc.type, .port = port};
  added.shape.rank = port->desc.rank;
  for (int axis = 0; axis < port->desc.rank; axis++) {
    added.shape.extents[axis] = port->desc.extents[axis];
  }
  return program_add(program, &added);
}

Value ir_input(Program *program, const Port *port) {
  return add_port(program, PRIMITIVE_INPUT, port);
}

Value ir_constant(Program *program, const Port *port) {
  return add_port(program, PRIMITIVE_CONSTANT, port);
}

Value ir_literal(Program *program, FritType type, const Shape *shape, Scalar number) {
  const Primitive added = {
      .kind = PRIMITIVE_LITERAL, .type = type, .shape = *shape, .literal = number};
  return program_add(program, &added);
}

Value ir_position(Program *program, FritType type, const Shape *shape, const Index *position) {
  const Primitive added = {
      .kind = PRIMITIVE_POSITION, .type = type, .shape = *shape, .position = position};
  return program_add(program, &added);
}

static Value add_map(Program *program, FritOp op, FritType type, Value a, Value b, Value c) {
  const Primitive added = {
      .kind = PRIMITIVE_MAP, .type = type, .shape = a->shape, .operands = {a, b, c}, .op = op};
  return program_add(program, &added);
}

Value ir_map(Program *program, FritOp op, Value a, Value b, Value c) {
  Value last = c ? c : b;
  if (!last) last = a;
  const FritType type = scalar_op(op)->is_test ? FRIT_BOOL : type_widened(last->type);
  return add_map(program, op, type, a, b, c);
}

Value ir_store_as(Program *program, Value value, FritType type) {
  return add_map(program, FRIT_OP_IDENTITY, type, value, NULL, NULL);
}

Value ir_cast(Program *program, Value value, FritType type) {
  return add_map(program, FRIT_OP_CAST, type, value, NULL, NULL);
}

Value ir_bit_cast(Program *program, Value value, FritType type) {
  return add_map(program, FRIT_OP_BIT_CAST, type, value, NULL, NULL);
}

Value ir_reduce(Program *program, FritOp op, Value source, Axes axes) {
  Primitive added = {.kind = PRIMITIVE_REDUCE,
                     .type = type_widened(source->type),
                     .shape = source->shape,
                     .operands = {source},
                     .op = op,
                     .axes = axes};
  for (int axis = 0; axis < added.shape.rank; axis++) {
    if (axes_have(axes, axis)) added.shape.extents[axis] = 1;
  }
  return program_add(program, &added);
}

Value ir_contract(Program *program, Value a, Value b, Contraction contraction) {
  Primitive added = {.kind = PRIMITIVE_CONTRACT,
                     .type = contraction.widens ? FRIT_I32 : type_widened(a->type),
                     .operands = {a, b},
                     .contraction = contraction};
  if (a->shape.rank + contraction.column_rank > MAX_AXES) {
    arena_fail(program->arena, FRIT_ERROR_UNSUPPORTED, "a product has over %d axes", MAX_AXES);
  }
  shape_append(&added.shape, &a->shape, 0, contraction.batch_rank + contraction.row_rank);
  shape_append(&added.shape, &b->shape, contraction.batch_rank, contraction.column_rank);
  return program_add(program, &added);
}

ContractionSize contraction_size(Value a, Value b, Contraction contraction) {
  const int batch_rank = contraction.batch_rank;
  return (ContractionSize){
      .batch = shape_product(&a->shape, 0, batch_rank),
      .rows = shape_product(&a->shape, batch_rank, contraction.row_rank),
      .columns = shape_product(&b->shape, batch_rank, contraction.column_rank),
      .depth = shape_product(&a->shape, batch_rank + contraction.row_rank, contraction.depth_rank)};
}
