/* Marks attention in a program. The softmax becomes a flag of the outer contraction, and all that
 * leads to it is marked as scores, which only that contraction's kernel computes. */
#include "core/fusion/attention_match.h"
#include "core/fusion/rewrite.h"

/* The contraction with its operands swapped, whose rows are therefore the columns. */
static Primitive commuted(Value product) {
  const Contraction parts = product->contraction;
  Primitive result = *product;
  result.operands[0] = product->operands[1];
  result.operands[1] = product->operands[0];
  result.contraction.row_rank = parts.column_rank;
  result.contraction.column_rank = parts.row_rank;
  result.shape = (Shape){0};
  shape_append(&result.shape, &product->shape, 0, parts.batch_rank);
  shape_append(&result.shape, &product->shape, parts.batch_rank + parts.row_rank,
               parts.column_rank);
  shape_append(&result.shape, &product->shape, parts.batch_rank, parts.row_rank);
  return result;
}

/* Adds a commuted contraction, and gives its result as it was before. */
static Value add_commuted(Program *program, const Primitive *product) {
  const Contraction parts = product->contraction;
  int order[MAX_AXES];
  for (int axis = 0; axis < product->shape.rank; axis++) {
    const int step =
        axis < parts.batch_rank + parts.column_rank ? parts.row_rank : -parts.column_rank;
    order[axis] = axis < parts.batch_rank ? axis : axis + step;
  }
  Value result = ir_transpose(program, program_add(program, product), order);
  flags_of(program, result)->is_score = product->is_score;
  return result;
}

typedef struct Fusing {
  Program *program;
  const FritTarget *target;
  const uint32_t *readers; /* By old id, as are the rest. */
  const Value *sources;
  const Match **matches; /* Under each of its two contractions. */
  Value *replaced;
} Fusing;

static Value add_sinks(Program *program, const Match *match, Value values) {
  const int last = values->shape.rank - 1;
  Shape shape = values->shape;
  shape.extents[last] = match->weights.extents[match->weights.rank - 1];
  if (shape_equal(&shape, &values->shape)) return values;
  return ir_place(program, values, last, match->first_key,
                  ir_literal(program, values->type, &shape, (Scalar){0}));
}

static void give_scores(Program *program, const Match *match, Value scores, Primitive *outer) {
  const Origin *origin = program->origin;
  program->origin = match->origin;
  scores =
      ir_view(program, &match->weights, &(View){.point = match->scores.point}, scores, NULL, NULL);
  flags_of(program, scores)->is_score = true;
  program_mark_result(program, scores); /* It stands for the softmax in a kernel's operators. */
  program->origin = origin;
  outer->operands[0] = scores;
  outer->operands[1] = add_sinks(program, match, outer->operands[1]);
  outer->contraction.softmax = match->softmax;
}

static Value fuse_primitive(Program *program, Value old, Primitive *draft, void *context) {
  Fusing *fusing = context;
  const Match *match = fusing->matches[old->id];
  const bool is_outer = match && !old->is_score;
  const bool commutes = match && (is_outer ? match->commutes_outer : match->commutes_inner);
  if (commutes) *draft = commuted(draft);
  if (is_outer) give_scores(program, match, fusing->replaced[match->scores.value->id], draft);
  return fusing->replaced[old->id] =
             commutes ? add_commuted(program, draft) : program_add(program, draft);
}

/* Notes the attention that ends in `product`, if there is one with its weights on that side. */
static void note_match(Fusing *fusing, Value product, bool weighs_right) {
  if (fusing->matches[product->id]) return;
  Program *program = fusing->program;
  const Primitive outer = weighs_right ? commuted(product) : *product;
  Match match = {program, fusing->readers, fusing->sources, &outer, .commutes_outer = weighs_right};
  if (!find_match(&match, fusing->target) || fusing->matches[match.inner.value->id]) return;
  for (int i = match.first_score; i < match.count; i++) {
    flags_of(program, match.values[i])->is_score = true;
  }
  match.outer = NULL;
  fusing->matches[product->id] = fusing->matches[match.inner.value->id] =
      arena_copy(program->arena, &match, 1, sizeof(match));
}

void fuse_attention(Program *program, const FritTarget *target) {
  const size_t count = program->primitives.count;
  Fusing fusing = {.program = program,
                   .target = target,
                   .readers = count_readers(program->arena, program),
                   .sources = find_sources(program),
                   .matches = ARENA_NEW(program->arena, const Match *, count),
                   .replaced = ARENA_NEW(program->arena, Value, count)};
  for (size_t id = 0; id < count; id++) {
    Value value = program->primitives.items[id];
    if (!fusing.readers[id] || value->kind != PRIMITIVE_CONTRACT) continue;
    note_match(&fusing, value, false);
    note_match(&fusing, value, true);
  }
  rewrite(program, program, fuse_primitive, &fusing);
}
