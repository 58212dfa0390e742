/* Moves literal factors from a contraction's operands to its result. */
#include <math.h>

#include "core/fusion/rewrite.h"

enum { MAX_DEPTH = 16 }; /* Of the copies and views above a factor. */

/* Between these, the sums that lack a factor are unlikely to overflow where the graph's own would
 * not have. */
#define LEAST_FACTOR 1e-4
#define GREATEST_FACTOR 1e4

static bool is_modest(Value value) {
  return value->kind == PRIMITIVE_LITERAL && fabs(value->literal.real) > LEAST_FACTOR &&
         fabs(value->literal.real) < GREATEST_FACTOR;
}

/* `value` less a literal factor beneath its copies and views, which goes into `factor`; or NULL. */
static Value without_factor(Program *program, Value value, double *factor, int depth) {
  Value first = value->operands[0];
  Value second = value->operands[1];
  if (depth == MAX_DEPTH || value->is_constant) return NULL;
  if (value->kind == PRIMITIVE_VIEW) {
    const bool fills_zero =
        !second || (second->kind == PRIMITIVE_LITERAL && second->literal.real == 0);
    Primitive view = *value;
    view.operands[VIEW_SOURCE] =
        fills_zero ? without_factor(program, first, factor, depth + 1) : NULL;
    if (!view.operands[VIEW_SOURCE]) return NULL;
    view.type = view.operands[VIEW_SOURCE]->type;
    return program_add(program, &view);
  }
  if (value->kind != PRIMITIVE_MAP) return NULL;
  if (value->op == FRIT_OP_IDENTITY) return without_factor(program, first, factor, depth + 1);
  if (value->op == FRIT_OP_MUL && is_modest(first)) {
    *factor = first->literal.real;
    return second;
  }
  if ((value->op != FRIT_OP_MUL && value->op != FRIT_OP_DIV) || !is_modest(second)) return NULL;
  *factor = value->op == FRIT_OP_MUL ? second->literal.real : 1 / second->literal.real;
  return first;
}

static Value hoist_from(Program *program, Value old, Primitive *draft, void *context) {
  (void)old;
  (void)context;
  double factor = 1;
  for (int i = 0; draft->kind == PRIMITIVE_CONTRACT && draft->type == FRIT_F32 && i < 2; i++) {
    double own = 1;
    Value bare = without_factor(program, draft->operands[i], &own, 0);
    /* An operand that is stored narrower than `bare` may need its factor to stay in range. */
    if (!bare || bare->type != draft->operands[i]->type) continue;
    draft->operands[i] = bare;
    factor *= own;
  }
  Value value = program_add(program, draft);
  if (factor == 1) return value;
  return ir_map(program, FRIT_OP_MUL, value,
                ir_literal(program, FRIT_F32, &value->shape, scalar_of(FRIT_F32, factor)), NULL);
}

void hoist_factors(Program *program) { rewrite(program, program, hoist_from, NULL); }
