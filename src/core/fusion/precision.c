/* FRIT_PRECISION_F16: which f32 values are stored as f16. */
#include "core/fusion/rewrite.h"

enum { MAX_VIEW_DEPTH = 256 };

typedef struct Narrowing {
  bool *narrows;  /* By old id: results that are stored as f16. */
  Table narrowed; /* From a new value to its f16 form. */
} Narrowing;

/* Marks what may lie far outside f16's range: the terms that are made only to be reduced, such as
 * squares, and all the work between a contraction and an extremum, such as adding a mask. */
static bool *find_spared(const Program *program) {
  const size_t count = program->primitives.count;
  const uint32_t *readers = count_readers(program->arena, program);
  bool *spared = ARENA_NEW(program->arena, bool, count);
  bool *is_score = ARENA_NEW(program->arena, bool, count);
  for (size_t id = count; id-- > 0;) {
    Value value = program->primitives.items[id];
    const bool reduces = value->kind == PRIMITIVE_REDUCE;
    const bool picks = reduces && (value->op == FRIT_OP_MAX || value->op == FRIT_OP_MIN);
    const bool passes = value->kind == PRIMITIVE_MAP ||
                        (value->kind == PRIMITIVE_VIEW && value->view->is_bijective);
    spared[id] |= is_score[id];
    for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
      const uint32_t operand = value->operands[i]->id;
      is_score[operand] |= picks || (passes && is_score[id]);
      spared[operand] |= reduces && readers[operand] == 1;
    }
  }
  return spared;
}

static bool compares_results(Value value) {
  if (value->kind != PRIMITIVE_MAP || value->type != FRIT_BOOL) return false;
  Value a = value->operands[0];
  Value b = value->operands[1];
  return b && frit_type_is_float(a->type) && !a->is_constant && !b->is_constant;
}

/* Marks all the work between a contraction and a comparison of two results. One side is often a
 * copy of the other, such as its k-th largest, and would differ if only one were rounded. */
static bool *find_compared(const Program *program) {
  bool *compared = ARENA_NEW(program->arena, bool, program->primitives.count);
  for (size_t id = program->primitives.count; id-- > 0;) {
    Value value = program->primitives.items[id];
    const bool passes = compared[id] && value->kind != PRIMITIVE_CONTRACT;
    if (!passes && !compares_results(value)) continue;
    for (int i = 0; i < MAX_OPERANDS; i++) {
      if (value->operands[i]) compared[value->operands[i]->id] = true;
    }
  }
  return compared;
}

/* A result narrows if it follows from a contraction with no reduction between. That leaves masks,
 * position tables and statistics alone. */
static bool *choose_results(const Program *program) {
  const size_t count = program->primitives.count;
  const bool *spared = find_spared(program);
  const bool *compared = find_compared(program);
  bool *follows = ARENA_NEW(program->arena, bool, count);
  bool *narrows = ARENA_NEW(program->arena, bool, count);
  for (size_t id = 0; id < count; id++) {
    Value value = program->primitives.items[id];
    follows[id] = value->kind == PRIMITIVE_CONTRACT && !value->is_constant;
    for (int i = 0; value->kind != PRIMITIVE_REDUCE && i < MAX_OPERANDS; i++) {
      if (value->operands[i]) follows[id] |= follows[value->operands[i]->id];
    }
    narrows[id] = follows[id] && !spared[id] && !compared[id] && value->is_result &&
                  value->type == FRIT_F32 && shape_elements(&value->shape) > 1;
  }
  return narrows;
}

/* Narrows beneath the views, so that a window is not stored once for each of its taps. */
static Value narrow(Program *program, Narrowing *narrowing, Value value, int depth) {
  if (value->type == FRIT_F16 && !(value->kind == PRIMITIVE_VIEW && value->view->valid)) {
    return value;
  }
  const void **slot =
      table_slot(program->arena, &narrowing->narrowed, &value->id, sizeof(value->id));
  if (*slot) return *slot;

  Primitive draft = *value;
  draft.type = FRIT_F16;
  draft.is_result = false;
  if (value->kind == PRIMITIVE_VIEW && depth < MAX_VIEW_DEPTH) {
    for (int i = VIEW_SOURCE; i <= VIEW_OTHERWISE && draft.operands[i]; i++) {
      draft.operands[i] = narrow(program, narrowing, draft.operands[i], depth + 1);
    }
    *slot = program_add(program, &draft);
  } else if (value->kind == PRIMITIVE_LITERAL) {
    *slot = program_add(program, &draft);
  } else {
    *slot = ir_store_as(program, value, FRIT_F16);
  }
  return *slot;
}

static Value narrow_primitive(Program *program, Value old, Primitive *draft, void *context) {
  Narrowing *narrowing = context;
  if (draft->kind == PRIMITIVE_CONTRACT && !old->is_constant) {
    for (int i = 0; i < 2; i++) {
      if (old->operands[i]->type != FRIT_F32) continue;
      draft->operands[i] = narrow(program, narrowing, draft->operands[i], 0);
    }
  }
  if (draft->kind == PRIMITIVE_VIEW) draft->type = draft->operands[VIEW_SOURCE]->type;
  Value value = program_add(program, draft);
  const bool narrows = narrowing->narrows[old->id] && value->type == FRIT_F32;
  return narrows ? ir_store_as(program, value, FRIT_F16) : value;
}

void narrow_precision(Program *program) {
  Narrowing narrowing = {.narrows = choose_results(program)};
  rewrite(program, program, narrow_primitive, &narrowing);
}
