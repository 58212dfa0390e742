/* Matmul, Gemm and einsum. All label their operands' axes, and one function contracts by label. */
#include "core/graph/operators/product.h"

#include <math.h>
#include <string.h>

/* An einsum's letters follow the labels that leading axes and "..." take, in ASCII order. */
enum {
  LETTER_COUNT = 26,
  FIRST_LETTER = FRIT_MAX_RANK,
  LABEL_COUNT = FIRST_LETTER + 2 * LETTER_COUNT
};
enum { ROW_LABEL = FIRST_LETTER, COLUMN_LABEL, DEPTH_LABEL };

/* Bit N stands for label N. */
typedef uint64_t LabelSet;

typedef struct Labels {
  int count;
  int of[MAX_AXES];
} Labels;

/* A value with a label for each axis. */
typedef struct Term {
  Value value;
  Labels labels;
} Term;

static LabelSet label_bit(int label) { return (LabelSet)1 << label; }

static LabelSet set_of(const Labels *labels) {
  LabelSet set = 0;
  for (int i = 0; i < labels->count; i++) set |= label_bit(labels->of[i]);
  return set;
}

/* The first axis with this label, or -1. */
static int axis_of(const Labels *labels, int label) {
  for (int i = 0; i < labels->count; i++) {
    if (labels->of[i] == label) return i;
  }
  return -1;
}

/* Appends those of `source` that are in `set`, and counts them. */
static int append_labels(Labels *labels, const Labels *source, LabelSet set) {
  const int before = labels->count;
  for (int i = 0; i < source->count; i++) {
    if (set & label_bit(source->of[i])) labels->of[labels->count++] = source->of[i];
  }
  return labels->count - before;
}

static Value arrange(Graph *graph, const Term *term, const Labels *order) {
  int axes[MAX_AXES] = {0};
  for (int i = 0; i < order->count; i++) axes[i] = axis_of(&term->labels, order->of[i]);
  return transpose(graph, term->value, axes);
}

/* Sums away the axes whose labels are not in `kept`. */
static Term keep_labels(Graph *graph, const Term *term, LabelSet kept) {
  Axes dropped = 0;
  Axes summed = 0;
  for (int axis = 0; axis < term->labels.count; axis++) {
    if (kept & label_bit(term->labels.of[axis])) continue;
    dropped |= one_axis(axis);
    if (extent_of(term->value, axis) != 1) summed |= one_axis(axis);
  }
  Term rest = {squeeze(graph, reduce(graph, FRIT_OP_ADD, term->value, summed), dropped)};
  append_labels(&rest.labels, &term->labels, kept);
  return rest;
}

/* The labels along which `term` broadcasts against `other`. */
static LabelSet repeating_labels(Graph *graph, const Term *term, const Term *other) {
  LabelSet set = 0;
  for (int axis = 0; axis < term->labels.count; axis++) {
    const int other_axis = axis_of(&other->labels, term->labels.of[axis]);
    if (other_axis < 0) continue;
    const int64_t extent = extent_of(term->value, axis);
    const int64_t other_extent = extent_of(other->value, other_axis);
    REQUIRE(graph, extent == other_extent || extent == 1 || other_extent == 1,
            "axis %d of %s does not match axis %d of %s", axis, value_text(graph, term->value),
            other_axis, value_text(graph, other->value));
    if (extent == 1 && other_extent != 1) set |= label_bit(term->labels.of[axis]);
  }
  return set;
}

/* Multiplies two terms and sums over every label that is not in `kept`. An operand loses the axes
 * along which it broadcasts, so they become the other's rows or columns and it is never copied. */
static Term contract(Graph *graph, const Term *left, const Term *right, LabelSet kept) {
  const LabelSet in_a = set_of(&left->labels) & ~repeating_labels(graph, left, right);
  const LabelSet in_b = set_of(&right->labels) & ~repeating_labels(graph, right, left);
  const Term a = keep_labels(graph, left, in_a & (kept | in_b));
  const Term b = keep_labels(graph, right, in_b & (kept | in_a));
  if (__builtin_popcountll((in_a | in_b) & kept) > MAX_AXES) {
    UNSUPPORTED(graph, "a partial product has over %d axes", MAX_AXES);
  }

  Contraction parts = {0};
  Labels a_order = {0};
  parts.batch_rank = append_labels(&a_order, &a.labels, in_b & kept);
  Labels b_order = a_order;
  parts.row_rank = append_labels(&a_order, &a.labels, ~in_b);
  parts.column_rank = append_labels(&b_order, &b.labels, ~in_a);
  Term product = {.labels = a_order};
  append_labels(&product.labels, &b.labels, ~in_a);
  parts.depth_rank = append_labels(&a_order, &a.labels, ~kept);
  append_labels(&b_order, &a.labels, ~kept);

  const Value rows = arrange(graph, &a, &a_order);
  product.value = ir_contract(&graph->program, rows, arrange(graph, &b, &b_order), parts);
  return product;
}

/* Labels that align at the last of `count` leading axes, as broadcasting does. */
static void append_leading(Labels *labels, int count) {
  for (int i = count; i > 0; i--) labels->of[labels->count++] = FIRST_LETTER - i;
}

static Term matrix_term(Value x, int outer_label, bool depth_is_last) {
  Term term = {.value = x};
  append_leading(&term.labels, x->shape.rank - 2);
  const bool is_matrix = x->shape.rank > 1;
  if (is_matrix && depth_is_last) term.labels.of[term.labels.count++] = outer_label;
  term.labels.of[term.labels.count++] = DEPTH_LABEL;
  if (is_matrix && !depth_is_last) term.labels.of[term.labels.count++] = outer_label;
  return term;
}

/* The labels of a set, in rising order. */
static Labels sorted_labels(Graph *graph, LabelSet set) {
  if (__builtin_popcountll(set) > FRIT_MAX_RANK)
    UNSUPPORTED(graph, "the result has over %d axes", FRIT_MAX_RANK);
  Labels labels = {0};
  for (int label = 0; label < LABEL_COUNT; label++) {
    if (set & label_bit(label)) labels.of[labels.count++] = label;
  }
  return labels;
}

Value matmul(Graph *graph, Value a, Value b) {
  const Term left = matrix_term(a, ROW_LABEL, true);
  const Term right = matrix_term(b, COLUMN_LABEL, false);
  const int64_t columns = extent_of(a, axis_of(&left.labels, DEPTH_LABEL));
  const int64_t rows = extent_of(b, axis_of(&right.labels, DEPTH_LABEL));
  REQUIRE(graph, columns == rows, "%s has %" PRId64 " columns, but %s has %" PRId64 " rows",
          value_text(graph, a), columns, value_text(graph, b), rows);
  const Term product = contract(graph, &left, &right, ~label_bit(DEPTH_LABEL));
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

static int letter_label(Graph *graph, char letter) {
  if (letter >= 'A' && letter <= 'Z') return FIRST_LETTER + letter - 'A';
  REQUIRE(graph, letter >= 'a' && letter <= 'z', "the equation has a stray '%c'", letter);
  return FIRST_LETTER + LETTER_COUNT + letter - 'a';
}

/* Reads one operand's or the result's labels, up to `end`. A "..." stands for `leading` axes. */
static Labels read_labels(Graph *graph, const char *text, const char *end, int leading) {
  Labels labels = {0};
  for (; text < end; text++) {
    if (labels.count > FRIT_MAX_RANK) UNSUPPORTED(graph, "a term has over %d axes", FRIT_MAX_RANK);
    if (strncmp(text, "...", strlen("...")) == 0) {
      append_leading(&labels, leading);
      text += strlen("..");
    } else if (*text != ' ') {
      labels.of[labels.count++] = letter_label(graph, *text);
    }
  }
  return labels;
}

/* A label that occurs twice takes a diagonal. */
static Term take_diagonals(Graph *graph, const Term *term) {
  Term diagonal = {0};
  Shape shape = {0};
  View view = {0};
  for (int axis = 0; axis < term->labels.count; axis++) {
    if (axis_of(&diagonal.labels, term->labels.of[axis]) < 0) {
      diagonal.labels.of[diagonal.labels.count++] = term->labels.of[axis];
      shape_append(&shape, &term->value->shape, axis, 1);
    }
    const int own = axis_of(&diagonal.labels, term->labels.of[axis]);
    REQUIRE(graph, shape.extents[own] == extent_of(term->value, axis),
            "one label names axes of %s that differ in extent", value_text(graph, term->value));
    view.point.at[axis] = index_variable(pool_of(graph), own, shape.extents[own]);
  }
  if (shape.rank == term->labels.count) return *term;
  diagonal.value = ir_view(&graph->program, &shape, &view, term->value, NULL, NULL);
  return diagonal;
}

/* The labels of an equation's operands. */
typedef struct Usage {
  LabelSet used;
  LabelSet repeated;
} Usage;

static Term read_term(Graph *graph, const char *text, size_t length, Value x, Usage *usage) {
  const int leading = x->shape.rank - read_labels(graph, text, text + length, 0).count;
  const Term term = {x, read_labels(graph, text, text + length, leading)};
  REQUIRE(graph, term.labels.count == x->shape.rank, "\"%.*s\" does not name the axes of %s",
          (int)length, text, value_text(graph, x));
  for (int axis = 0; axis < term.labels.count; axis++) {
    usage->repeated |= usage->used & label_bit(term.labels.of[axis]);
    usage->used |= label_bit(term.labels.of[axis]);
  }
  return take_diagonals(graph, &term);
}

/* With no arrow, the result has the leading axes and the letters that occur once. */
static Labels read_result(Graph *graph, const char *text, Usage usage) {
  const LabelSet leading = usage.used & (label_bit(FIRST_LETTER) - 1);
  if (!*text) return sorted_labels(graph, leading | (usage.used & ~usage.repeated));
  REQUIRE(graph, text[0] == '-' && text[1] == '>', "the equation has \"%s\" after its last operand",
          text);
  const Labels labels =
      read_labels(graph, text + strlen("->"), text + strlen(text), __builtin_popcountll(leading));
  REQUIRE(graph, __builtin_popcountll(set_of(&labels) & usage.used) == labels.count,
          "the result \"%s\" repeats a label, or has one that no operand has", text);
  return labels;
}

FritValue frit_einsum(Graph *graph, const char *equation, const FritValue *operands, size_t count) {
  BEGIN_OPERATOR(graph, "Einsum");
  REQUIRE(graph, equation && operands && count > 0, "it needs an equation and an operand");
  const FritType type = operand(graph, operands[0], "an operand", DOMAIN_NUMBERS)->type;
  Term *terms = ARENA_NEW(&graph->arena, Term, count);
  Usage usage = {0};
  const char *text = equation;
  for (size_t i = 0; i < count; i++) {
    if (i > 0) {
      REQUIRE(graph, *text == ',', "\"%s\" names fewer than %zu operands", equation, count);
      text++;
    }
    const size_t length = strcspn(text, ",-");
    terms[i] =
        read_term(graph, text, length, operand_of(graph, operands[i], "an operand", type), &usage);
    text += length;
  }
  const Labels result = read_result(graph, text, usage);

  Term product = terms[0];
  for (size_t i = 1; i < count; i++) {
    LabelSet needed = set_of(&result);
    for (size_t later = i + 1; later < count; later++) needed |= set_of(&terms[later].labels);
    product = contract(graph, &product, &terms[i], needed);
  }
  product = keep_labels(graph, &product, set_of(&result));
  return finish(graph, arrange(graph, &product, &result), type);
}
