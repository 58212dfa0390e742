/* Einsum: reads the equation, and contracts the operands from left to right. */
#include <string.h>

#include "core/graph/operators/labels.h"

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
static Labelled take_diagonals(Graph *graph, const Labelled *term) {
  Labelled diagonal = {0};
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

static Labelled read_term(Graph *graph, const char *text, size_t length, Value x, Usage *usage) {
  const int leading = x->shape.rank - read_labels(graph, text, text + length, 0).count;
  const Labelled term = {x, read_labels(graph, text, text + length, leading)};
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
  Labelled *terms = ARENA_NEW(&graph->arena, Labelled, count);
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

  Labelled product = terms[0];
  for (size_t i = 1; i < count; i++) {
    LabelSet needed = set_of(&result);
    for (size_t later = i + 1; later < count; later++) needed |= set_of(&terms[later].labels);
    product = contract(graph, &product, &terms[i], needed);
  }
  product = keep_labels(graph, &product, set_of(&result));
  return finish(graph, arrange(graph, &product, &result), type);
}
