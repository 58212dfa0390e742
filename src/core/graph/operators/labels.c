/* Contraction by label, which every matrix product and einsum comes to. */
#include "core/graph/operators/labels.h"

LabelSet set_of(const Labels *labels) {
  LabelSet set = 0;
  for (int i = 0; i < labels->count; i++) set |= label_bit(labels->of[i]);
  return set;
}

int axis_of(const Labels *labels, int label) {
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

Value arrange(Graph *graph, const Labelled *term, const Labels *order) {
  int axes[MAX_AXES] = {0};
  for (int i = 0; i < order->count; i++) axes[i] = axis_of(&term->labels, order->of[i]);
  return transpose(graph, term->value, axes);
}

Labelled keep_labels(Graph *graph, const Labelled *term, LabelSet kept) {
  Axes dropped = 0;
  Axes summed = 0;
  for (int axis = 0; axis < term->labels.count; axis++) {
    if (kept & label_bit(term->labels.of[axis])) continue;
    dropped |= one_axis(axis);
    if (extent_of(term->value, axis) != 1) summed |= one_axis(axis);
  }
  Labelled rest = {squeeze(graph, reduce(graph, FRIT_OP_ADD, term->value, summed), dropped)};
  append_labels(&rest.labels, &term->labels, kept);
  return rest;
}

/* The labels along which `term` broadcasts against `other`. */
static LabelSet repeating_labels(Graph *graph, const Labelled *term, const Labelled *other) {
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

Labelled contract(Graph *graph, const Labelled *left, const Labelled *right, LabelSet kept) {
  const LabelSet in_a = set_of(&left->labels) & ~repeating_labels(graph, left, right);
  const LabelSet in_b = set_of(&right->labels) & ~repeating_labels(graph, right, left);
  const Labelled a = keep_labels(graph, left, in_a & (kept | in_b));
  const Labelled b = keep_labels(graph, right, in_b & (kept | in_a));
  if (__builtin_popcountll((in_a | in_b) & kept) > MAX_AXES) {
    UNSUPPORTED(graph, "a partial product has over %d axes", MAX_AXES);
  }

  Contraction parts = {0};
  Labels a_order = {0};
  parts.batch_rank = append_labels(&a_order, &a.labels, in_b & kept);
  Labels b_order = a_order;
  parts.row_rank = append_labels(&a_order, &a.labels, ~in_b);
  parts.column_rank = append_labels(&b_order, &b.labels, ~in_a);
  Labelled product = {.labels = a_order};
  append_labels(&product.labels, &b.labels, ~in_a);
  parts.depth_rank = append_labels(&a_order, &a.labels, ~kept);
  append_labels(&b_order, &a.labels, ~kept);

  const Value rows = arrange(graph, &a, &a_order);
  product.value = ir_contract(&graph->program, rows, arrange(graph, &b, &b_order), parts);
  return product;
}

void append_leading(Labels *labels, int count) {
  for (int i = count; i > 0; i--) labels->of[labels->count++] = FIRST_LETTER - i;
}

Labels sorted_labels(Graph *graph, LabelSet set) {
  if (__builtin_popcountll(set) > FRIT_MAX_RANK)
    UNSUPPORTED(graph, "the result has over %d axes", FRIT_MAX_RANK);
  Labels labels = {0};
  for (int label = 0; label < LABEL_COUNT; label++) {
    if (set & label_bit(label)) labels.of[labels.count++] = label;
  }
  return labels;
}
