/* The helpers of `values.h` that loop or build. */
#include "core/fusion/values.h"

int fastest_axis(const Shape *shape, int first, int count) {
  int axis = first + count - 1;
  while (axis > first && shape->extents[axis] == 1) axis--;
  return axis;
}

uint32_t *count_readers(Arena *arena, const Program *program) {
  uint32_t *readers = ARENA_NEW(arena, uint32_t, program->primitives.count);
  for (size_t i = 0; i < program->outputs.count; i++) {
    readers[program->outputs.items[i].value->id]++;
  }
  for (size_t id = program->primitives.count; id-- > 0;) {
    Value value = program->primitives.items[id];
    for (int i = 0; readers[id] && i < MAX_OPERANDS; i++) {
      if (value->operands[i]) readers[value->operands[i]->id]++;
    }
  }
  return readers;
}

Value slice_axis(Program *program, Value source, int axis, int64_t first, int64_t count,
                 int64_t step) {
  Shape shape = source->shape;
  shape.extents[axis] = count;
  View view = {.point = point_of_axes(&program->indices, &shape)};
  view.point.at[axis] = index_affine(&program->indices, view.point.at[axis], step, first);
  return ir_view(program, &shape, &view, source, NULL, NULL);
}
