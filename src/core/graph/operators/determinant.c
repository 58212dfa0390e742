/* Determinants, by Gaussian elimination with the greatest pivot. Each step takes a row and a column
 * off every matrix. */
#include "core/graph/operators/gather.h"
#include "core/graph/operators/reduction.h"

enum { MAX_ORDER = 256 };
enum { ROW_AXIS = 1, COLUMN_AXIS };

/* Returns the smaller matrices, and multiplies `product` by the factor that they have lost. */
static Value eliminate(Graph *graph, Value matrices, Value *product) {
  const int64_t rest = extent_of(matrices, ROW_AXIS) - 1;
  const Value sizes = map1(graph, FRIT_OP_ABS, slice(graph, matrices, COLUMN_AXIS, 0, 1, 1));
  const Value rows = positions(graph, FRIT_I32, &sizes->shape, ROW_AXIS);
  const Value chosen = position_of_best(graph, FRIT_OP_MAX, sizes, one_axis(ROW_AXIS), rows, false);
  const Value first_row = slice(graph, matrices, ROW_AXIS, 0, 1, 1);
  const Value pivot_row =
      gather_elements(graph, matrices, ROW_AXIS, broadcast(graph, chosen, &first_row->shape));
  const Value pivot = slice(graph, pivot_row, COLUMN_AXIS, 0, 1, 1);
  const Value negated = map1(graph, FRIT_OP_NEG, pivot);
  *product =
      map2(graph, FRIT_OP_MUL, *product,
           map3(graph, FRIT_OP_SELECT, map_with(graph, FRIT_OP_EQUAL, chosen, 0), pivot, negated));

  const Value swapped =
      map3(graph, FRIT_OP_SELECT, map2(graph, FRIT_OP_EQUAL, rows, chosen), first_row, matrices);
  const Value others = slice(graph, swapped, ROW_AXIS, 1, rest, 1);
  const Value divisor = select_or(graph, map_with(graph, FRIT_OP_NOT_EQUAL, pivot, 0), pivot, 1);
  const Value ratios =
      map2(graph, FRIT_OP_DIV, slice(graph, others, COLUMN_AXIS, 0, 1, 1), divisor);
  const Value cleared =
      map2(graph, FRIT_OP_SUB, others, map2(graph, FRIT_OP_MUL, ratios, pivot_row));
  return slice(graph, cleared, COLUMN_AXIS, 1, rest, 1);
}

FritValue frit_determinant(Graph *graph, FritValue x_id) {
  BEGIN_OPERATOR(graph, "Determinant");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  require_rank(graph, x, "input", 2, FRIT_MAX_RANK);
  const int64_t order = extent_of(x, x->shape.rank - 1);
  REQUIRE(graph, extent_of(x, x->shape.rank - 2) == order, "the matrices of %s are not square",
          value_text(graph, x));
  if (order > MAX_ORDER) UNSUPPORTED(graph, "matrices of more than %d rows", MAX_ORDER);

  const Shape shape = shape_without(&x->shape, axes_range(x->shape.rank - 2, 2));
  const int64_t count = shape_elements(&shape);
  Value matrices = reshape(graph, x, &SHAPE(count, order, order));
  Value product = broadcast(graph, number(graph, x, 1), &SHAPE(count, 1, 1));
  while (extent_of(matrices, ROW_AXIS) > 1) matrices = eliminate(graph, matrices, &product);
  if (order > 0) product = map2(graph, FRIT_OP_MUL, product, matrices);
  return finish(graph, reshape(graph, product, &shape), x->type);
}
