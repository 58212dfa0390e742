/* The primitives that a user's component is made of. */
#include "core/ir/custom.h"

_Static_assert(FRIT_CUSTOM_MAX_TENSORS <= MAX_OPERANDS, "each tensor is an operand");

static Point point_at_variable(IndexPool *pool, int number, const Shape *shape) {
  Point point = {0};
  point_unflatten(pool, index_variable(pool, number, shape_elements(shape)), shape, 0, shape->rank,
                  &point);
  return point;
}

static Value add_accessor(Program *program, Value source) {
  /* Components share their addresses, so these belong to no operator. */
  const Origin *origin = program->origin;
  program->origin = NULL;
  Value address = program_add(program, &(Primitive){.kind = PRIMITIVE_OPAQUE, .type = FRIT_I32});
  program->origin = origin;

  const View view = {.point = point_at_variable(&program->indices, LOOKUP_VARIABLE, &source->shape),
                     .lookup_extent = shape_elements(&source->shape)};
  return ir_view(program, &(Shape){0}, &view, source, NULL, address);
}

void ir_custom(Program *program, const Custom *custom, const Value *inputs, Value *outputs) {
  Primitive added = {.kind = PRIMITIVE_MAP, .type = FRIT_U32, .op = OP_CUSTOM, .custom = custom};
  for (int i = 0; i < (int)custom->inputs.count; i++) {
    added.operands[i] = is_addressed(custom, i) ? add_accessor(program, inputs[i]) : inputs[i];
  }
  if (custom->has_own_kernel) {
    Value call = program_add(program, &added);
    added = (Primitive){.kind = PRIMITIVE_OPAQUE, .operands = {call}, .custom = custom};
  }
  for (int i = 0; i < (int)custom->outputs.count; i++) {
    added.type = type_widened(custom->outputs.items[i].type);
    added.shape = custom->outputs.items[i].shape;
    added.output = i;
    outputs[i] = program_add(program, &added);
  }
}

int custom_writer(const Custom *custom, int output) {
  return custom->outputs.items[output].is_automatic ? AUTOMATIC_WRITER : 1 + output;
}

Point call_output_point(IndexPool *pool, Value output) {
  return point_at_variable(pool, WRITTEN_VARIABLE, &output->shape);
}

const Index *call_output_guard(IndexPool *pool, Value output) {
  const int writer = custom_writer(output->custom, output->output);
  return index_within(pool, index_variable(pool, WRITER_VARIABLE, 1 + FRIT_CUSTOM_MAX_TENSORS),
                      writer, writer + 1);
}
