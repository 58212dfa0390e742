/* The loop over a program's needed primitives. */
#include "core/fusion/rewrite.h"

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

void rewrite(const Program *from, Program *to, RewriteRule *rule, void *context) {
  const Program old = *from;
  const uint32_t *readers = count_readers(to->arena, &old);
  Value *replaced = ARENA_NEW(to->arena, Value, old.primitives.count);
  *to = (Program){.arena = to->arena, .indices = to->indices, .inputs = old.inputs};

  for (size_t turn = 0; turn < 2 * old.primitives.count; turn++) {
    const size_t id = turn % old.primitives.count;
    Value value = old.primitives.items[id];
    if (!readers[id] || value->is_constant != (turn == id)) continue;
    Primitive draft = *value;
    draft.is_result = false;
    for (int i = 0; i < MAX_OPERANDS; i++) {
      if (value->operands[i]) draft.operands[i] = replaced[value->operands[i]->id];
    }
    to->origin = value->origin;
    replaced[id] = rule(to, value, &draft, context);
    if (value->is_result) program_mark_result(to, replaced[id]);
  }
  for (size_t i = 0; i < old.outputs.count; i++) {
    const Output output = old.outputs.items[i];
    VECTOR_PUSH(to->arena, &to->outputs, {output.port, replaced[output.value->id]});
  }
}
