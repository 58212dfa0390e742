/* The reference for determinants of a few rows, by cofactors. */
#include <float.h>

#include "reference/plain.h"

typedef struct Matrix {
  FritType type;
  const Interval *elements;
  int order;
  double slack;
} Matrix;

/* The minor of the rows from `row` on, without the columns in the mask `taken`. */
static Interval minor_of(const Matrix *matrix, int row, unsigned taken) {
  if (row == matrix->order) return exactly(1);
  Sum sum = {.type = matrix->type};
  bool is_negated = false;
  for (int column = 0; column < matrix->order; column++) {
    if (taken >> column & 1) continue;
    const Interval x = widened(matrix->elements[row * matrix->order + column], 0, matrix->slack);
    sum_add(&sum, is_negated ? (Interval){-x.high, -x.low} : x,
            minor_of(matrix, row + 1, taken | 1U << column));
    is_negated = !is_negated;
  }
  return sum_total(&sum);
}

/* An elimination is exact for a matrix near the given one. Each step may double its elements. */
static Interval determinant_of(Matrix matrix) {
  double largest = 0;
  for (int i = 0; i < matrix.order * matrix.order; i++) {
    if (is_nan(matrix.elements[i])) return UNKNOWN;
    largest = fmax(largest, (double)fmaxl(-matrix.elements[i].low, matrix.elements[i].high));
  }
  const double grown = ldexp(largest, matrix.order);
  if (pow(grown, matrix.order) > FLT_MAX) return UNKNOWN;
  matrix.slack = matrix.order * epsilon_of(matrix.type) * grown;
  return minor_of(&matrix, 0, 0);
}

Twin *twin_determinant(Twin *x) {
  Sizes shape = x->shape;
  shape.rank -= 2;
  const int64_t order = x->shape.at[shape.rank];
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    result->elements[i] =
        determinant_of((Matrix){x->type, x->elements + i * order * order, (int)order});
  }
  return plain_finish(result, x->type, frit_determinant(graph_of(x), x->value), "determinant",
                      OPERANDS(x));
}
