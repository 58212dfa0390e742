/* The loop over a program's needed primitives. */
#include "core/fusion/rewrite.h"

static Primitive draft_of(Value old, const Value *replaced) {
  Primitive draft = *old;
  draft.is_result = false;
  for (int i = 0; i < MAX_OPERANDS; i++) {
    if (old->operands[i]) draft.operands[i] = replaced[old->operands[i]->id];
  }
  return draft;
}

void rewrite(const Program *from, Program *to, RewriteRule *rule, void *context) {
  const Program old = *from;
  const uint32_t *readers = count_readers(to->arena, &old);
  Value *replaced = ARENA_NEW(to->arena, Value, old.primitives.count);
  *to = (Program){.arena = to->arena, .indices = to->indices, .inputs = old.inputs};

  for (int takes_constants = 1; takes_constants >= 0; takes_constants--) {
    for (size_t id = 0; id < old.primitives.count; id++) {
      Value value = old.primitives.items[id];
      if (!readers[id] || value->is_constant != takes_constants) continue;
      Primitive draft = draft_of(value, replaced);
      to->origin = value->origin;
      replaced[id] = rule(to, value, &draft, context);
      if (value->is_result) program_mark_result(to, replaced[id]);
    }
  }
  for (size_t i = 0; i < old.outputs.count; i++) {
    const Output output = old.outputs.items[i];
    VECTOR_PUSH(to->arena, &to->outputs, {output.port, replaced[output.value->id]});
  }
}
