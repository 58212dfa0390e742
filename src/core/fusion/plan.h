/* A plan: a program divided into groups, one for each kernel, with a place for each stored value.
 *
 * A value is a *member* of the one group that computes it, or it *floats*: each group that needs
 * it computes it again. Views always float, unless a cut stores one. */
#ifndef FRIT_CORE_FUSION_PLAN_H
#define FRIT_CORE_FUSION_PLAN_H

#include "core/base/arithmetic.h"
#include "core/base/table.h"
#include "core/ir/custom.h"
#include "frit/workload.h"

enum { MAX_LOOKUPS = 32 }; /* Of one group. */

typedef struct Group Group;

/* A value in memory. */
typedef struct Tensor {
  Value value;
  const Port *port; /* NULL unless it is one of the graph's inputs, outputs or constants. */
  FritTensorId id;
  FritRegion region;
  bool has_layout;
  int64_t strides[MAX_AXES];
  uint64_t alignment;
  uint64_t bytes;
  uint64_t offset;
  Group *writer;           /* NULL for an input or a constant. */
  VECTOR(Group *) readers; /* In no order. */
} Tensor;

typedef enum TermKind {
  TERM_LITERAL,
  TERM_INDEX,  /* `index` as a number. */
  TERM_LOAD,   /* `tensor` at `point`, or zero where the condition `index` fails. */
  TERM_MAP,    /* `value->op` of the operands. */
  TERM_CUSTOM, /* A user's code on the operands, for the element at `point`, where `index` holds. */
  TERM_SELECT, /* The first operand where the condition `index` holds, else the second. */
  TERM_RESULT, /* What the group's template computed for the anchor `value`. */
} TermKind;

/* One number that a group computes at a point of its domain. In its expressions, variable N is
 * the domain's axis N, and variable LOOKUP_VARIABLE + N is the group's lookup N. */
typedef struct Term Term;
struct Term {
  TermKind kind;
  uint32_t id;       /* Its place in the group's terms. */
  FritType type;     /* Never f16 or bf16. */
  bool needs_result; /* It depends on a TERM_RESULT. */
  Value value;
  const Term *operands[MAX_OPERANDS];
  const Index *index;
  Tensor *tensor;
  Point point;
};

static inline bool is_map_term(const Term *term, FritOp op) {
  return term->kind == TERM_MAP && term->value->op == op;
}

/* An integer term that serves as an index, once clamped to 0 .. extent - 1. */
typedef struct Lookup {
  const Term *term;
  int64_t extent;
} Lookup;

typedef struct Store {
  Tensor *tensor;
  Point point;
  const Index *guard; /* Where the group has an element of it. */
  const Term *term;
} Store;

/* Some axes of a domain, slowest first. */
typedef struct AxisList {
  int count;
  int axes[MAX_AXES];
} AxisList;

/* -1 if the list is empty. */
static inline int fastest_of(const AxisList *list) {
  return list->count ? list->axes[list->count - 1] : -1;
}

typedef enum GroupKind {
  GROUP_POINTWISE,
  GROUP_REDUCTION,   /* Its anchors reduce the axes `summed`, one after another. */
  GROUP_CONTRACTION, /* One anchor. Its domain is [batch, rows, columns, depth]. */
  /* A contraction with a softmax, and then the one that makes its scores, whose depth axes end the
   * domain. */
  GROUP_ATTENTION,
  GROUP_CUSTOM, /* A user's kernel. Its one operand is the call, which is its first member. */
} GroupKind;

/* The operands of an attention group. */
enum { ATTENTION_SCORES, ATTENTION_VALUES, ATTENTION_QUERIES, ATTENTION_KEYS };

struct Group {
  GroupKind kind;
  FritStage stage;
  uint32_t index;  /* In its stage, which runs in this order. */
  const char *cut; /* Why it is no part of an earlier group. */
  bool is_split;   /* It exists to finish a split sum. */
  Shape domain;
  Axes summed;
  VECTOR(Value) anchors; /* Its reductions or contractions. */
  VECTOR(Value) members;

  /* From `expand_groups`. */
  VECTOR(const Term *) terms;    /* Each after what it needs. */
  VECTOR(const Term *) operands; /* Those of each anchor in turn. */
  VECTOR(Lookup) lookups;
  VECTOR(Store) stores;
  VECTOR(Tensor *) reads;
  VECTOR(const Origin *) origins; /* With repeats, in no order. */

  /* From `choose_layouts`: the domain's axes that have more than one element. */
  AxisList order;

  /* From `find_dependencies`: rising indices. */
  VECTOR(uint32_t) dependencies;
};

/* Where a value is computed and kept. */
typedef struct Placement {
  Group *group;       /* NULL if it floats, or is an input or a constant. */
  const Point *point; /* Which element the group computes at each point of its domain. */
  const Index *guard; /* Where it computes one: everywhere, unless it follows from a slice. */
  const Point *source_point; /* The same for a reduction's source. */
  const Port *output;
  Tensor *tensor;
} Placement;

typedef VECTOR(Group *) Groups;

typedef struct Plan {
  Arena *arena;
  const FritTarget *target;
  const FritBuildOptions *options;
  Program program;
  Placement *placements; /* By value id. */
  Groups groups[2];      /* By FritStage. */
  VECTOR(Tensor *) tensors;
  FritTensorId next_id;
  uint64_t region_bytes[FRIT_REGION_STAGING + 1];
  Table chosen_tiles; /* The code generator's, for contractions that are alike. */
} Plan;

/* Runs every pass. `first_free_id` is for the tensors that the plan adds. */
Plan *plan_create(Arena *arena, const Program *program, FritTensorId first_free_id,
                  const FritTarget *target, const FritBuildOptions *options);

/* The passes that follow the rewrites, in order. */
void form_groups(Plan *plan);
void expand_groups(Plan *plan);
void choose_layouts(Plan *plan);
void plan_memory(Plan *plan);
void find_dependencies(Plan *plan);

/* Whether `group` finds `value` in memory. Otherwise it computes it. NULL means a new group. */
bool is_loaded_by(const Plan *plan, Value value, const Group *group);

/* The parts of the domain of a group whose first anchor is a contraction. */
typedef struct ContractionAxes {
  Axes batch;
  Axes rows;
  Axes columns;
  Axes depth;
  Axes head; /* The depth of attention's scores. */
} ContractionAxes;

ContractionAxes contraction_axes(const Group *group);

static inline bool has_products(const Group *group) {
  return group->kind == GROUP_CONTRACTION || group->kind == GROUP_ATTENTION;
}

/* Where the next tensor of its region may start. */
static inline uint64_t tensor_end(const Tensor *tensor) {
  return tensor->offset + (uint64_t)round_up((int64_t)tensor->bytes, FRIT_REGION_ALIGNMENT);
}

/* The offset of a point in elements. */
const Index *tensor_offset(IndexPool *pool, const Tensor *tensor, const Point *point);

/* The group's axes, ordered by their strides in an access. */
AxisList order_of_access(Plan *plan, const Group *group, const Tensor *tensor, const Point *point);

#endif
