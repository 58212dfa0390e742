/* Elementwise operators: each is one map. */
#include <math.h>

#include "core/graph/lower.h"

/* "LeakyRelu" for the operation "leaky_relu". */
static const char *kind_of(Graph *graph, const ScalarOp *row) {
  char *kind = arena_format(&graph->arena, "%s", row->name);
  char *end = kind;
  for (const char *letter = row->name; *letter; letter++) {
    const bool starts_word = letter == row->name || letter[-1] == '_';
    if (*letter != '_') *end++ = (char)(starts_word ? *letter - 'a' + 'A' : *letter);
  }
  *end = '\0';
  return kind;
}

static const ScalarOp *start_operation(Graph *graph, FritOp op) {
  const ScalarOp *row = scalar_op(op);
  REQUIRE(graph, row, "%d is not an elementwise operation", (int)op);
  graph_start_operator(graph, kind_of(graph, row));
  REQUIRE(graph, !op_converts(op), "a cast needs a type: use frit_%s", row->name);
  return row;
}

/* Unlike a square root, a power of one half takes -infinity and -0 for positive. */
static Value known_power(Graph *graph, Value x, double exponent) {
  if (fabs(exponent) != 0.5) return power_of(graph, x, exponent);
  const Value is_zero = map_with(graph, FRIT_OP_EQUAL, x, 0);
  const Value is_infinite = map1(graph, FRIT_OP_IS_INF, x);
  const Value loses_sign = map2(graph, FRIT_OP_OR, is_zero, is_infinite);
  const Value size = map1(graph, FRIT_OP_ABS, x);
  return power_of(graph, map3(graph, FRIT_OP_SELECT, loses_sign, size, x), exponent);
}

/* A general power costs tens of instructions, and most in real models are squares or cubes. */
static Value lower_map(Graph *graph, FritOp op, Value a, Value b, Value c) {
  if (op == FRIT_OP_POW && frit_type_is_float(a->type) && b && shape_elements(&b->shape) == 1) {
    const Scalar *exponent = known_elements(graph, b);
    const Shape shape = broadcast_shapes(graph, &a->shape, &b->shape);
    if (exponent) return known_power(graph, broadcast(graph, a, &shape), exponent->real);
  }
  return map3(graph, op, a, b, c);
}

/* An f16 or bf16 rounds only if it is stored, so a number could differ from a copy of itself, such
 * as the maximum that another kernel found. A constant is no copy of what a run computes. */
static Value lower_comparison(Graph *graph, FritOp op, Value a, Value b) {
  if (a->type != type_widened(a->type) && a->is_constant == b->is_constant) {
    a = ir_cast(&graph->program, a, a->type);
    b = ir_cast(&graph->program, b, b->type);
  }
  return map2(graph, op, a, b);
}

FritValue frit_elementwise(Graph *graph, FritOp op, FritValue a_id, FritValue b_id,
                           FritValue c_id) {
  BEGIN_CALL(graph);
  const ScalarOp *row = start_operation(graph, op);
  REQUIRE(graph, (row->arity > 1 || !b_id) && (row->arity > 2 || !c_id),
          "the operation takes %d operands, and the rest must be FRIT_NONE", row->arity);
  const bool selects = op == FRIT_OP_SELECT;
  const Value a = operand(graph, a_id, "operand a", selects ? DOMAIN_BOOLS : row->domain);
  const FritType type = selects ? operand(graph, b_id, "operand b", row->domain)->type : a->type;
  const Value b = row->arity > 1 ? operand_of(graph, b_id, "operand b", type) : NULL;
  const Value c = row->arity > 2 ? operand_of(graph, c_id, "operand c", type) : NULL;
  if (row->is_test && b) return finish(graph, lower_comparison(graph, op, a, b), FRIT_BOOL);
  return finish(graph, lower_map(graph, op, a, b, c), row->is_test ? FRIT_BOOL : type);
}

FritValue frit_elementwise_with(Graph *graph, FritOp op, FritValue a_id, double b, double c) {
  BEGIN_CALL(graph);
  const ScalarOp *row = start_operation(graph, op);
  const Value a =
      operand(graph, a_id, "operand a", op == FRIT_OP_SELECT ? DOMAIN_BOOLS : row->domain);
  const Value second = row->arity > 1 ? number(graph, a, b) : NULL;
  const Value third = row->arity > 2 ? number(graph, a, c) : NULL;
  return finish(graph, lower_map(graph, op, a, second, third), row->is_test ? FRIT_BOOL : a->type);
}

FritValue frit_cast(Graph *graph, FritValue x_id, FritType type) {
  BEGIN_OPERATOR(graph, "Cast");
  const Value x = operand(graph, x_id, "input", DOMAIN_ALL);
  require_type(graph, type, "the result", DOMAIN_ALL);
  return finish(graph, ir_cast(&graph->program, x, type), type);
}
