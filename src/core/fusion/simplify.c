/* Copies a program, with less in it. The first time, that is into the build's own memory. */
#include "core/fusion/rewrite.h"

static void copy_indices(Program *program, Primitive *draft) {
  IndexPool *pool = &program->indices;
  if (draft->kind == PRIMITIVE_POSITION) {
    draft->position = index_substitute(pool, draft->position, NULL);
  } else if (draft->kind == PRIMITIVE_VIEW) {
    View *view = arena_copy(program->arena, draft->view, 1, sizeof(View));
    view->point = point_substitute(pool, &view->point, NULL);
    view->inverse = point_substitute(pool, &view->inverse, NULL);
    if (view->valid) view->valid = index_substitute(pool, view->valid, NULL);
    draft->view = view;
  }
}

static void become_literal(Primitive *draft, Scalar number) {
  *draft = (Primitive){
      .kind = PRIMITIVE_LITERAL, .type = draft->type, .shape = draft->shape, .literal = number};
}

static void become_copy(Primitive *draft, Value source) {
  *draft = (Primitive){.kind = PRIMITIVE_MAP,
                       .type = draft->type,
                       .shape = draft->shape,
                       .operands = {source},
                       .op = FRIT_OP_IDENTITY};
}

static void fold_map(Primitive *map) {
  Scalar numbers[MAX_OPERANDS] = {0};
  FritType type = map->type;
  for (int i = 0; i < MAX_OPERANDS && map->operands[i]; i++) {
    if (map->operands[i]->kind != PRIMITIVE_LITERAL) return;
    numbers[i] = map->operands[i]->literal;
    type = map->operands[i]->type;
  }
  become_literal(map, op_converts(map->op) ? scalar_convert(map->op, numbers[0], type, map->type)
                                           : scalar_apply(map->op, type, numbers));
}

static void fold_view(Primitive *view) {
  Value source = view->operands[VIEW_SOURCE];
  Value otherwise = view->operands[VIEW_OTHERWISE];
  const Index *valid = view->view->valid;
  if (otherwise && (shape_elements(&source->shape) == 0 || index_is(valid, 0))) {
    become_copy(view, otherwise);
    fold_map(view);
  } else if (source->kind == PRIMITIVE_LITERAL && !otherwise) {
    become_literal(view, source->literal);
  }
}

static void fold_reduction(Primitive *reduction) {
  Value source = reduction->operands[0];
  const int64_t length = shape_product_of(&source->shape, reduction->axes);
  if (length == 0) become_literal(reduction, scalar_identity(reduction->op, reduction->type));
  if (length == 1) become_copy(reduction, source);
}

static void fold(Primitive *draft) {
  const int64_t elements = shape_elements(&draft->shape);
  const bool is_empty_product =
      draft->kind == PRIMITIVE_CONTRACT && shape_elements(&draft->operands[0]->shape) == 0;
  if (elements == 0 || is_empty_product) {
    become_literal(draft, (Scalar){0});
  } else if (draft->kind == PRIMITIVE_CONSTANT && elements == 1 && draft->port->data) {
    become_literal(draft, scalar_load(draft->type, draft->port->data->bytes, 0));
  } else if (draft->kind == PRIMITIVE_MAP && !is_custom(draft)) {
    fold_map(draft);
  } else if (draft->kind == PRIMITIVE_VIEW) {
    fold_view(draft);
  } else if (draft->kind == PRIMITIVE_REDUCE) {
    fold_reduction(draft);
  }
}

/* Four words for any primitive, and at most four for its kind, beside its operands and axes. */
enum { FIXED_WORDS = 8 };

/* All that decides a primitive's numbers. */
typedef struct Signature {
  int64_t words[FIXED_WORDS + MAX_OPERANDS + 2 * MAX_AXES];
  size_t count;
} Signature;

static void sign(Signature *signature, int64_t word) {
  signature->words[signature->count++] = word;
}

static void sign_details(Signature *signature, const Primitive *draft) {
  switch (draft->kind) {
    case PRIMITIVE_INPUT:
    case PRIMITIVE_CONSTANT: sign(signature, draft->port->id); break;
    case PRIMITIVE_LITERAL: sign(signature, draft->literal.integer); break;
    case PRIMITIVE_POSITION: sign(signature, draft->position->id); break;
    case PRIMITIVE_MAP:
    case PRIMITIVE_OPAQUE:
      sign(signature, draft->is_deferred);
      if (!is_custom(draft) && !is_call_output(draft)) break;
      sign(signature, (intptr_t)draft->custom);
      sign(signature, draft->output);
      break;
    case PRIMITIVE_REDUCE: sign(signature, draft->axes); break;
    case PRIMITIVE_CONTRACT:
      sign(signature, draft->contraction.batch_rank);
      sign(signature, draft->contraction.depth_rank);
      sign(signature, draft->contraction.softmax);
      break;
    case PRIMITIVE_VIEW:
      sign(signature, draft->view->valid ? draft->view->valid->id : 0);
      sign(signature, draft->view->lookup_extent);
      for (int axis = 0; axis < draft->operands[VIEW_SOURCE]->shape.rank; axis++) {
        sign(signature, draft->view->point.at[axis]->id);
      }
      break;
  }
}

static Value simplify_primitive(Program *program, Value old, Primitive *draft, void *known) {
  (void)old;
  copy_indices(program, draft);
  fold(draft);

  if (draft->is_score) return program_add(program, draft); /* It belongs to one attention. */

  Signature signature = {0};
  sign(&signature, draft->kind);
  sign(&signature, draft->type);
  sign(&signature, draft->op);
  sign(&signature, draft->shape.rank);
  for (int axis = 0; axis < draft->shape.rank; axis++) sign(&signature, draft->shape.extents[axis]);
  for (int i = 0; i < MAX_OPERANDS; i++) {
    sign(&signature, draft->operands[i] ? (int64_t)draft->operands[i]->id : -1);
  }
  sign_details(&signature, draft);

  const void **slot =
      table_slot(program->arena, known, signature.words, signature.count * sizeof(int64_t));
  if (!*slot) *slot = program_add(program, draft);
  return *slot;
}

void simplify(const Program *from, Program *to) {
  Table known = {0};
  rewrite(from, to, simplify_primitive, &known);
}
