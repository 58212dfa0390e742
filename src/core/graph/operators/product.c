/* Matmul and Gemm. */
#include "core/graph/operators/product.h"

#include <math.h>

#include "core/graph/operators/labels.h"

enum { ROW_LABEL = FIRST_LETTER, COLUMN_LABEL, DEPTH_LABEL };

static Labelled matrix_term(Value x, int outer_label, bool depth_is_last) {
  Labelled term = {.value = x};
  append_leading(&term.labels, x->shape.rank - 2);
  const bool is_matrix = x->shape.rank > 1;
  if (is_matrix && depth_is_last) term.labels.of[term.labels.count++] = outer_label;
  term.labels.of[term.labels.count++] = DEPTH_LABEL;
  if (is_matrix && !depth_is_last) term.labels.of[term.labels.count++] = outer_label;
  return term;
}

Value matmul(Graph *graph, Value a, Value b) {
  const Labelled left = matrix_term(a, ROW_LABEL, true);
  const Labelled right = matrix_term(b, COLUMN_LABEL, false);
  const int64_t columns = extent_of(a, axis_of(&left.labels, DEPTH_LABEL));
  const int64_t rows = extent_of(b, axis_of(&right.labels, DEPTH_LABEL));
  REQUIRE(graph, columns == rows, "%s has %" PRId64 " columns, but %s has %" PRId64 " rows",
          value_text(graph, a), columns, value_text(graph, b), rows);
  const Labelled product = contract(graph, &left, &right, ~label_bit(DEPTH_LABEL));
  const Labels order = sorted_labels(graph, set_of(&product.labels));
  return arrange(graph, &product, &order);
}

Value transpose_matrices(Graph *graph, Value x) {
  return move_axis(graph, x, x->shape.rank - 1, x->shape.rank - 2);
}

FritValue frit_matmul(Graph *graph, FritValue a_id, FritValue b_id) {
  BEGIN_OPERATOR(graph, "Matmul");
  const Value a = operand(graph, a_id, "a", DOMAIN_NUMBERS);
  const Value b = operand_of(graph, b_id, "b", a->type);
  require_rank(graph, a, "a", 1, FRIT_MAX_RANK);
  require_rank(graph, b, "b", 1, FRIT_MAX_RANK);
  return finish(graph, matmul(graph, a, b), a->type);
}

static Value gemm_operand(Graph *graph, Value x, const char *role, bool is_transposed) {
  require_rank(graph, x, role, 2, 2);
  return is_transposed ? transpose_matrices(graph, x) : x;
}

FritValue frit_gemm(Graph *graph, FritValue a_id, FritValue b_id, FritValue c_id, double alpha,
                    double beta, const FritGemmOptions *given) {
  BEGIN_OPERATOR(graph, "Gemm");
  READ_OPTIONS(graph, FritGemmOptions, options, given);
  const Value a =
      gemm_operand(graph, operand(graph, a_id, "a", DOMAIN_NUMBERS), "a", options.transpose_a);
  const Value b =
      gemm_operand(graph, operand_of(graph, b_id, "b", a->type), "b", options.transpose_b);
  const Value c = optional_operand_of(graph, c_id, "c", a->type);
  if (!frit_type_is_float(a->type) && (alpha != trunc(alpha) || beta != trunc(beta))) {
    UNSUPPORTED(graph, "alpha and beta must be whole for integer matrices");
  }
  const Value product = scaled(graph, matmul(graph, a, b), alpha);
  require_broadcast(graph, c, "c", &product->shape);
  const Value term = c && beta != 0 ? scaled(graph, c, beta) : NULL;
  return finish(graph, scale_and_shift(graph, product, NULL, term), a->type);
}
