/* The one structural match: a contraction one of whose operands is a softmax, over its depth, of
 * elementwise work on another contraction. */
#ifndef FRIT_CORE_FUSION_ATTENTION_MATCH_H
#define FRIT_CORE_FUSION_ATTENTION_MATCH_H

#include "core/ir/primitive.h"
#include "frit/target.h"

enum { MAX_MATCHED = 96 }; /* Values of one match. */

/* A value, and the element of it that each of a match's weights reads. */
typedef struct Reach {
  Value value;
  Point point;
} Reach;

/* The caller sets the fields up to `commutes_outer`. */
typedef struct Match {
  Program *program;
  const uint32_t *readers;
  const Value *sources; /* From `find_sources`. */
  Value outer;          /* With the weights on the left, whichever way the program has it. */
  bool commutes_outer;
  bool commutes_inner;
  Shape weights;     /* The left operand's shape, with any sinks among its keys. */
  Axes keys;         /* Its depth axes. */
  int64_t first_key; /* That is no sink. */
  Softmax softmax;
  const Origin *origin; /* The softmax's. */
  Reach scores;
  Reach inner;
  int side_inputs; /* Masks, biases and the like. */
  int count;
  int first_score; /* The values before this one are the softmax's. */
  Value values[MAX_MATCHED];
} Match;

/* For each value by id, the contraction that its attention would start from, or NULL. */
Value *find_sources(const Program *program);

/* Whether `match->outer` ends an attention that the target can run as one kernel. */
bool find_match(Match *match, const FritTarget *target);

#endif
