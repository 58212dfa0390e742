/* Values whose axes have labels, and products that go by those. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_LABELS_H
#define FRIT_CORE_GRAPH_OPERATORS_LABELS_H

#include "core/graph/lower.h"

/* An einsum's letters follow the labels that leading axes and "..." take, in ASCII order. */
enum {
  LETTER_COUNT = 26,
  FIRST_LETTER = FRIT_MAX_RANK,
  LABEL_COUNT = FIRST_LETTER + 2 * LETTER_COUNT
};

/* Bit N stands for label N. */
typedef uint64_t LabelSet;

typedef struct Labels {
  int count;
  int of[MAX_AXES];
} Labels;

/* A value with a label for each axis. */
typedef struct Labelled {
  Value value;
  Labels labels;
} Labelled;

static inline LabelSet label_bit(int label) { return (LabelSet)1 << label; }

LabelSet set_of(const Labels *labels);

/* The first axis with this label, or -1. */
int axis_of(const Labels *labels, int label);

/* The labels of a set, in rising order. */
Labels sorted_labels(Graph *graph, LabelSet set);

/* Labels that align at the last of `count` leading axes, as broadcasting does. */
void append_leading(Labels *labels, int count);

/* Transposes the term so that its labels are in that order. */
Value arrange(Graph *graph, const Labelled *term, const Labels *order);

/* Sums away the axes whose labels are not in `kept`. */
Labelled keep_labels(Graph *graph, const Labelled *term, LabelSet kept);

/* Multiplies two terms and sums over every label that is not in `kept`. An operand loses the axes
 * along which it broadcasts, so they become the other's rows or columns and it is never copied. */
Labelled contract(Graph *graph, const Labelled *left, const Labelled *right, LabelSet kept);

#endif
