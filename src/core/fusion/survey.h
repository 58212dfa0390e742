/* What grouping knows of each value, and its walks over the floating values beneath one. */
#ifndef FRIT_CORE_FUSION_SURVEY_H
#define FRIT_CORE_FUSION_SURVEY_H

#include "core/fusion/plan.h"
#include "core/fusion/values.h"

enum {
  MAX_BINDINGS = 64, /* Of one kernel, whatever the target allows. */
  /* Work is roughly in instructions for one element. These bound a kernel's size and the depth of
   * every walk. */
  MAX_FLOATING_WORK = 1024,
  MAX_GROUP_WORK = 4096,
};

typedef struct Node {
  uint32_t readers;
  Value last_reader;
  bool has_data;       /* It depends on a tensor or a sum, not just on literals and positions. */
  const char *refusal; /* Why it, or something beneath it, could not join a group. */
  bool joins_parts;    /* It or something floating beneath it finishes a split sum. */
  bool is_in_tiles;    /* Attention's queries or keys follow from it, by maps and views. */
  bool is_inlined;     /* Some group computes it, though it is no member. */
  uint32_t inlined_by; /* No group before this index may take it, for a later one computes it. */
  Group *absorber;     /* The group that holds `absorbed` of its readers. */
  uint32_t absorbed;
  uint32_t visit; /* Marks that keep each walk from going the same way twice. */
  uint32_t adoption;
} Node;

typedef struct Grouping {
  Plan *plan;
  Node *nodes; /* By value id. */
  uint32_t visits;
  bool has_large_values; /* Some may be stored that `exceeds_binding`. */
} Grouping;

/* A set of values that are loaded. Past MAX_BINDINGS it only says that it is too large. */
typedef struct Reads {
  int count;
  Value values[MAX_BINDINGS + 1];
} Reads;

/* Says whether it was new. */
bool reads_add(Reads *reads, Value value);

/* What it would take for a group to compute some values. */
typedef struct Survey {
  Group *group; /* NULL for a new one. */
  Reads reads;
  int work;
  int arithmetic; /* The part of `work` that is neither a load nor a plain view. */
  int lookups;
  int more_stores;    /* Than one. */
  const Index *guard; /* Of the last member of `group` that it needs. */
  bool is_misaligned; /* It needs a member of `group` at a point other than the member's own. */
} Survey;

/* The cost of `value`, or of an anchor's operands, at `point` of the group's domain. NULL is a
 * point that matches none. */
Survey survey_value(Grouping *grouping, Group *group, Value value, const Point *point);

static inline Survey survey_alone(Grouping *grouping, Value value) {
  return survey_value(grouping, NULL, value, NULL);
}

/* How many tensors at least as large as a floating value it is computed from. */
int count_large_reads(Grouping *grouping, Value value);

/* The last group of `stage` that the surveyed values wait for, or NULL. */
Group *survey_latest(const Grouping *grouping, const Survey *survey, FritStage stage);

/* The element of a value that each point of a domain leads to, where `guard` holds. */
typedef struct Spot {
  Point point;
  const Index *guard;
} Spot;

/* Follows a member of `group` up to `value`, through maps, bijective views and slices. False if
 * there is no such way. */
bool locate(Grouping *grouping, Value value, const Group *group, Spot *spot);

#endif
