/* Divides a program into groups, in one pass over its values.
 *
 * A contraction opens a group, and so does a reduction that can join none. A map joins the last
 * group that it waits for, if it needs that group's values just where they are computed; otherwise
 * it floats into its readers, until that costs more than storing it. */
#include "core/fusion/cost.h"
#include "core/fusion/membership.h"
#include "core/fusion/order.h"

enum {
  FREE_ARITHMETIC = 8,       /* So much work on an element hides behind its load. */
  MAX_TILE_ARITHMETIC = 32,  /* More, such as a rotary embedding's sines, stalls attention. */
  MAX_REREADS = 3,           /* Large tensors that a value may be computed from again. */
  ACCESSOR_READS = 8,        /* Of each element, as a guess at a user's code. */
  WORK_PER_BYTE = 20,        /* Writing a byte and reading it back. */
  WORK_PER_LAUNCH = 1 << 19, /* On each unit. */
};

static bool floats(const Grouping *grouping, Value value) {
  return (value->kind == PRIMITIVE_MAP || value->kind == PRIMITIVE_VIEW) &&
         !grouping->plan->placements[value->id].group;
}

static Group *last_group(const Grouping *grouping, Value value) {
  const Groups *groups = &grouping->plan->groups[stage_of(value)];
  return groups->count ? groups->items[groups->count - 1] : NULL;
}

static void store(Grouping *grouping, Value value, const char *cut);

/* The first value beneath any plain views that is in memory or takes more than a load. */
static Value beneath_plain_views(const Grouping *grouping, Value value) {
  while (floats(grouping, value) && is_plain_view(value)) value = value->operands[VIEW_SOURCE];
  return value;
}

/* What to store in order to lighten `operand`, or NULL. That is a view only if the views themselves
 * are too long, and never one that repeats its source, as a window does. */
static Value part_to_store(const Grouping *grouping, Value operand, bool is_long) {
  Value base = beneath_plain_views(grouping, operand);
  if (floats(grouping, base)) return base;
  while (shape_elements(&operand->shape) > shape_elements(&base->shape))
    operand = operand->operands[VIEW_SOURCE];
  return is_long && operand != base ? operand : NULL;
}

typedef struct Burden {
  Value value;
  int cost;
} Burden;

/* The floating operand that takes the most of a kernel's length or else of its buffers. Scores
 * and accessors cannot be stored, so their own operands stand for them. */
static Burden heaviest_operand(Grouping *grouping, Value value, bool is_long) {
  Burden heaviest = {NULL, -1};
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value operand = value->operands[i];
    Burden burden = {NULL, -1};
    if (operand && (operand->is_score || is_accessor(operand))) {
      burden = heaviest_operand(grouping, operand, is_long);
    } else if (operand && floats(grouping, operand)) {
      const Survey part = survey_alone(grouping, operand);
      burden = (Burden){part_to_store(grouping, operand, is_long),
                        is_long ? part.work : part.reads.count};
    }
    if (burden.value && burden.cost > heaviest.cost) heaviest = burden;
  }
  return heaviest;
}

/* Stores operands of `value` until what floats beneath it fits in a kernel. */
static Survey make_fit(Grouping *grouping, Value value) {
  for (;;) {
    const Survey whole = survey_alone(grouping, value);
    if (fits_alone(grouping, &whole)) return whole;
    const bool is_long = whole.work > MAX_FLOATING_WORK || whole.lookups > MAX_LOOKUPS;
    Value heaviest = heaviest_operand(grouping, value, is_long).value;
    if (!heaviest) return whole;
    store(grouping, heaviest, "its reader would pass a kernel's limits on buffers or length");
  }
}

/* Tries the last group that `value` waits for. Notes the reason if that fails. */
static bool join_latest(Grouping *grouping, Value value, const Survey *survey) {
  Group *latest = survey_latest(grouping, survey, stage_of(value));
  if (!latest) return false;
  Node *node = &grouping->nodes[value->id];
  node->refusal = try_join(grouping, value, latest);
  return !node->refusal;
}

/* Tries the newest group, which saves a launch, or for a reduction a second read. */
static bool join_sibling(Grouping *grouping, Value value, const Survey *survey) {
  Group *last = last_group(grouping, value);
  Value element = value->kind == PRIMITIVE_REDUCE ? value->operands[0] : value;
  if (!last) return false;
  const bool is_pointwise = last->kind == GROUP_POINTWISE;
  const bool shares = shares_a_read(last, survey);
  /* In another shape it may have to gather, which only a small one can afford. */
  const bool suits =
      shape_equal(&last->domain, &element->shape)
          ? is_pointwise || shares
          : is_pointwise && shares && shape_elements(&element->shape) <= FETCHES_PER_LAUNCH;
  return suits && !try_join(grouping, value, last);
}

/* Gives a floating value or a reduction a group. */
static void store(Grouping *grouping, Value value, const char *cut) {
  const Survey survey = make_fit(grouping, value);
  if (join_latest(grouping, value, &survey) || join_sibling(grouping, value, &survey)) return;
  const char *refusal = grouping->nodes[value->id].refusal;
  open_group(grouping, value,
             refusal ? arena_format(grouping->plan->arena, "%s; %s", cut, refusal) : cut);
}

/* Stores what must be, so that reading `value` is one load through views. */
static void settle(Grouping *grouping, Value value, const char *cut) {
  Value base = beneath_plain_views(grouping, value);
  if (floats(grouping, base)) store(grouping, base, cut);
}

static bool joins_parts(const Grouping *grouping, Value value) {
  return value && floats(grouping, value) && grouping->nodes[value->id].joins_parts;
}

/* Moves the constant work beneath a value of the run stage into `prepare`. */
static void settle_constants(Grouping *grouping, Value value) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value operand = value->operands[i];
    if (operand && operand->is_constant && grouping->nodes[operand->id].has_data) {
      settle(grouping, operand, "it depends on constants alone");
    }
  }
}

/* A view that repeats its source repeats the source's arithmetic too. */
static void weigh_repetition(Grouping *grouping, Value view) {
  Value source = view->operands[VIEW_SOURCE];
  const double elements = (double)shape_elements(&source->shape);
  const double reads =
      is_accessor(view) ? ACCESSOR_READS * elements : (double)shape_elements(&view->shape);
  const double repeats = reads - elements;
  if (repeats <= 0) return;
  const int arithmetic = survey_alone(grouping, source).arithmetic;
  const double recomputing = repeats * (arithmetic - FREE_ARITHMETIC);
  const bool stalls = grouping->nodes[view->id].is_in_tiles && arithmetic > MAX_TILE_ARITHMETIC;
  const double storing = (double)grouping->plan->target->unit_count * WORK_PER_LAUNCH +
                         elements * (double)frit_type_size(source->type) * WORK_PER_BYTE;
  if (recomputing > storing || stalls || joins_parts(grouping, source))
    settle(grouping, source, "its reader would compute it many times");
}

/* Without this, each step of a recurrence would compute its state from the first step on. */
static void weigh_recomputation(Grouping *grouping, Value value) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value operand = value->operands[i];
    if (!operand || operand->kind != PRIMITIVE_MAP || !floats(grouping, operand)) continue;
    if (grouping->nodes[operand->id].is_inlined &&
        count_large_reads(grouping, operand) > MAX_REREADS) {
      store(grouping, operand, "several kernels would read all that it is made from");
    }
  }
}

/* Whether a map is better computed by its readers than stored by the group before it. */
static bool prefers_readers(const Grouping *grouping, Value map) {
  const Node *node = &grouping->nodes[map->id];
  const bool converts = map->op == FRIT_OP_CAST || map->op == FRIT_OP_IDENTITY;
  if (converts && frit_type_size(map->type) > frit_type_size(map->operands[0]->type)) return true;
  return !converts && node->readers == 1 && node->last_reader->kind == PRIMITIVE_REDUCE;
}

static void place_floating(Grouping *grouping, Value value) {
  weigh_recomputation(grouping, value);
  if (value->kind == PRIMITIVE_VIEW) weigh_repetition(grouping, value);
  if (grouping->plan->placements[value->id].output) {
    store(grouping, value, "it is an output");
  } else if (grouping->plan->options->no_fusion && value->is_result && !value->is_constant) {
    store(grouping, value, "it is an operator's result");
  } else {
    const Survey survey = make_fit(grouping, value);
    if (value->kind == PRIMITIVE_MAP && !prefers_readers(grouping, value)) {
      join_latest(grouping, value, &survey);
    }
  }
}

/* Stores the operands that a contraction would otherwise compute too often. */
static void settle_operands(Grouping *grouping, Value value) {
  const ContractionSize size = product_size(value);
  const int64_t across[2] = {size.columns, size.rows};
  for (int i = 0; i < 2; i++) {
    Value operand = value->operands[i];
    if (i == 0 && !is_plain_contraction(value)) continue; /* Attention fetches it once. */
    const int64_t distinct = shape_elements(&beneath_plain_views(grouping, operand)->shape);
    if (repeated_fetches(operand, across[i], distinct) > FETCHES_PER_LAUNCH ||
        joins_parts(grouping, operand)) {
      settle(grouping, operand, "a large contraction reads it many times");
    }
  }
}

static void describe_nodes(Grouping *grouping) {
  const Program *program = &grouping->plan->program;
  const uint32_t *readers = count_readers(grouping->plan->arena, program);
  for (size_t id = 0; id < program->primitives.count; id++) {
    Value value = program->primitives.items[id];
    Node *node = &grouping->nodes[id];
    node->readers = readers[id];
    grouping->has_large_values |= !is_plain_view(value) && exceeds_binding(grouping->plan, value);
    node->has_data = value->kind != PRIMITIVE_LITERAL && value->kind != PRIMITIVE_POSITION &&
                     value->kind != PRIMITIVE_MAP && value->kind != PRIMITIVE_VIEW;
    for (int i = 0; node->readers && i < MAX_OPERANDS; i++) {
      if (!value->operands[i]) continue;
      Node *operand = &grouping->nodes[value->operands[i]->id];
      operand->last_reader = value;
      node->has_data |= operand->has_data;
    }
  }
}

static void mark_tile_operands(Grouping *grouping) {
  const Program *program = &grouping->plan->program;
  for (size_t id = program->primitives.count; id-- > 0;) {
    Value value = program->primitives.items[id];
    const bool passes = is_anchor(value) ? value->is_score : grouping->nodes[id].is_in_tiles;
    for (int i = 0; passes && i < MAX_OPERANDS; i++) {
      if (value->operands[i]) grouping->nodes[value->operands[i]->id].is_in_tiles = true;
    }
  }
}

static void place(Grouping *grouping, Value value) {
  Node *node = &grouping->nodes[value->id];
  node->joins_parts = value->finishes_split;
  for (int i = 0; !is_anchor(value) && i < MAX_OPERANDS; i++) {
    node->joins_parts |= joins_parts(grouping, value->operands[i]);
  }
  if (!value->is_constant) settle_constants(grouping, value);
  if (value->kind == PRIMITIVE_CONTRACT) settle_operands(grouping, value);
  if (value->is_score) return;
  if (value->kind == PRIMITIVE_CONTRACT) {
    make_fit(grouping, value);
    open_group(grouping, value, "a contraction starts a kernel");
  } else if (value->kind == PRIMITIVE_REDUCE) {
    store(grouping, value, "a reduction starts a kernel");
  } else if (is_call(value)) {
    make_fit(grouping, value);
    open_group(grouping, value, "the component has a kernel of its own");
  } else if (is_call_output(value)) {
    join_call(grouping, value);
  } else if (floats(grouping, value)) {
    place_floating(grouping, value);
  }
}

void form_groups(Plan *plan) {
  const Program *program = &plan->program;
  plan->placements = ARENA_NEW(plan->arena, Placement, program->primitives.count);
  for (size_t i = 0; i < program->outputs.count; i++) {
    plan->placements[program->outputs.items[i].value->id].output = program->outputs.items[i].port;
  }
  Grouping grouping = {plan, ARENA_NEW(plan->arena, Node, program->primitives.count)};
  describe_nodes(&grouping);
  mark_tile_operands(&grouping);

  const Order order = order_values(plan->arena, program);
  for (size_t i = 0; i < order.count; i++) {
    if (shape_elements(&order.items[i]->shape) > 0) place(&grouping, order.items[i]);
  }
}
