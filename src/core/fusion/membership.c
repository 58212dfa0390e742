/* Joins values to groups, within the target's limits. */
#include "core/fusion/membership.h"

#include "core/graph/pack.h"

enum { MAX_PASSES = 8 }; /* Reductions of one group. */

/* A group, with what it has used of its limits. */
typedef struct OpenGroup {
  Group group;
  const Origin *origin;
  Reads reads;
  int work;
  int lookups;
  int live; /* Members with a reader outside the group, so far: at most these will be stored. */
} OpenGroup;

bool exceeds_binding(const Plan *plan, Value value) {
  const bool is_given = value->kind == PRIMITIVE_INPUT || value->kind == PRIMITIVE_CONSTANT;
  const Port *port = is_given ? value->port : plan->placements[value->id].output;
  const uint64_t most = plan->target->max_binding_bytes;
  return port ? frit_desc_bytes(&port->desc) > most
              : (uint64_t)shape_elements(&value->shape) > most / frit_type_size(value->type);
}

/* Whether a kernel can reach so many tensors. Which members it stores is not settled yet, so in a
 * program that has large values each store counts as one. */
static bool can_bind(const Grouping *grouping, const Reads *reads, int stores) {
  const Plan *plan = grouping->plan;
  if (reads->count + stores > smaller(plan->target->max_bindings, MAX_BINDINGS)) return false;
  if (!grouping->has_large_values) return true;
  int addresses = stores;
  for (int i = 0; i < reads->count; i++) addresses += exceeds_binding(plan, reads->values[i]);
  return addresses <= MAX_ADDRESSES;
}

bool fits_alone(const Grouping *grouping, const Survey *survey) {
  return can_bind(grouping, &survey->reads, survey->more_stores + 1) &&
         survey->work <= MAX_FLOATING_WORK && survey->lookups <= MAX_LOOKUPS;
}

bool shares_a_read(const Group *group, const Survey *survey) {
  Reads reads = ((const OpenGroup *)group)->reads;
  for (int i = 0; i < survey->reads.count; i++) {
    if (!reads_add(&reads, survey->reads.values[i])) return true;
  }
  return false;
}

/* Counts `reader`'s operands as read inside the group (`step` 1), or takes that back (-1). A member
 * whose readers are all inside need not be stored. */
static void absorb(Grouping *grouping, OpenGroup *open, Value reader, int step) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    Value value = reader->operands[i];
    if (!value) continue;
    Node *node = &grouping->nodes[value->id];
    if (node->absorber != &open->group) node->absorbed = 0;
    node->absorber = &open->group;
    const bool was_whole = node->absorbed == node->readers;
    node->absorbed += (uint32_t)step;
    if (!was_whole && node->absorbed != node->readers) continue;

    const Group *home = grouping->plan->placements[value->id].group;
    if (home == &open->group) open->live -= step;
    if (!home) absorb(grouping, open, value, step);
  }
}

static void add_member(Grouping *grouping, OpenGroup *open, Value value, const Point *point,
                       const Index *guard) {
  Plan *plan = grouping->plan;
  plan->placements[value->id].group = &open->group;
  plan->placements[value->id].point = arena_copy(plan->arena, point, 1, sizeof(*point));
  plan->placements[value->id].guard = guard;
  VECTOR_PUSH(plan->arena, &open->group.members, value);
  open->live++;
}

/* Whether later readers would move fewer bytes by loading `value` than by computing it again. */
static bool is_worth_keeping(Grouping *grouping, Value value) {
  if (grouping->plan->placements[grouping->nodes[value->id].last_reader->id].output) return true;
  return count_large_reads(grouping, value) > 1;
}

typedef struct Adoption {
  OpenGroup *open;
  Value root;
  const Index *guard;
  uint32_t visit;
} Adoption;

/* Notes that the group computes the floating values beneath a new member, and makes members of
 * those that are worth storing for later readers. `point` is NULL where not every element is met
 * exactly once. */
static void adopt(Grouping *grouping, const Adoption *adoption, Value value, const Point *point) {
  OpenGroup *open = adoption->open;
  Node *node = &grouping->nodes[value->id];
  const bool is_computed =
      value->kind == PRIMITIVE_MAP || value->kind == PRIMITIVE_VIEW || value->is_score;
  if (!is_computed || grouping->plan->placements[value->id].group) return;
  if (node->adoption == adoption->visit) return;
  node->adoption = adoption->visit;

  const bool keeps =
      point && value->kind == PRIMITIVE_MAP && stage_of(value) == open->group.stage &&
      node->inlined_by <= open->group.index && node->last_reader->id > adoption->root->id &&
      can_bind(grouping, &open->reads, open->live + 1) && is_worth_keeping(grouping, value);
  node->is_inlined = true;
  node->inlined_by = (uint32_t)larger(node->inlined_by, open->group.index);

  Point inner;
  if (value->kind == PRIMITIVE_VIEW && point) {
    if (value->view->is_bijective) {
      inner = point_substitute(&grouping->plan->program.indices, &value->view->point, point->at);
    }
    point = value->view->is_bijective ? &inner : NULL;
  }
  if (keeps) add_member(grouping, open, value, point, adoption->guard);
  for (int i = 0; i < MAX_OPERANDS; i++) {
    if (value->operands[i]) adopt(grouping, adoption, value->operands[i], point);
  }
}

/* A point of an anchor's domain, less the axes that it sums. Any other value's is unchanged. */
static Point own_point(IndexPool *pool, Value value, const Point *point) {
  Point own = {0};
  for (int axis = 0; axis < value->shape.rank; axis++) {
    const bool is_summed = value->kind == PRIMITIVE_REDUCE && axes_have(value->axes, axis);
    own.at[axis] = is_summed ? index_constant(pool, 0) : point->at[axis];
  }
  return own;
}

/* Admits a value that is known to be aligned, unless that would pass a limit. The spot is the
 * value's own, or for a reduction its source's. */
static const char *admit(Grouping *grouping, OpenGroup *open, Value value, const Spot *spot,
                         const Survey *survey) {
  const Point *point = &spot->point;
  if (open->work + survey->work > MAX_GROUP_WORK || open->lookups + survey->lookups > MAX_LOOKUPS) {
    return "the kernel would grow too long";
  }
  Reads reads = open->reads;
  for (int i = 0; i < survey->reads.count; i++) reads_add(&reads, survey->reads.values[i]);
  absorb(grouping, open, value, 1);
  if (!can_bind(grouping, &reads, open->live + 1)) {
    absorb(grouping, open, value, -1);
    return "the kernel would need more buffers than the target can bind";
  }
  open->reads = reads;
  open->work += survey->work;
  open->lookups += survey->lookups;

  const Point own = own_point(&grouping->plan->program.indices, value, point);
  add_member(grouping, open, value, &own, spot->guard);
  if (is_anchor(value)) {
    Plan *plan = grouping->plan;
    plan->placements[value->id].source_point = arena_copy(plan->arena, point, 1, sizeof(*point));
    VECTOR_PUSH(plan->arena, &open->group.anchors, value);
  }

  const Adoption adoption = {open, value, spot->guard, ++grouping->visits};
  const bool keeps_point = value->kind == PRIMITIVE_MAP || value->kind == PRIMITIVE_REDUCE;
  for (int i = 0; i < MAX_OPERANDS; i++) {
    if (!value->operands[i]) continue;
    adopt(grouping, &adoption, value->operands[i], keeps_point ? point : NULL);
  }
  return NULL;
}

static void require_admission(Grouping *grouping, Group *group, Value value, const Spot *spot) {
  const Survey survey = survey_value(grouping, group, value, NULL);
  const char *refusal = admit(grouping, (OpenGroup *)group, value, spot, &survey);
  if (!refusal) return;
  arena_fail(grouping->plan->arena, FRIT_ERROR_UNSUPPORTED, "cannot plan a kernel for \"%s\": %s",
             value_name(value), refusal);
}

void open_group(Grouping *grouping, Value value, const char *cut) {
  Plan *plan = grouping->plan;
  Groups *groups = &plan->groups[stage_of(value)];
  OpenGroup *open = ARENA_NEW(plan->arena, OpenGroup, 1);
  Group *group = &open->group;
  *group = (Group){.stage = stage_of(value),
                   .index = (uint32_t)groups->count,
                   .cut = cut,
                   .is_split = grouping->nodes[value->id].joins_parts,
                   .domain = value->shape};
  if (value->kind == PRIMITIVE_REDUCE) {
    group->kind = GROUP_REDUCTION;
    group->domain = value->operands[0]->shape;
    group->summed = value->axes;
  } else if (value->kind == PRIMITIVE_CONTRACT) {
    const Shape *operand = &value->operands[0]->shape;
    const int depth_rank = value->contraction.depth_rank;
    group->kind = value->contraction.softmax ? GROUP_ATTENTION : GROUP_CONTRACTION;
    group->summed = axes_range(value->shape.rank, depth_rank);
    shape_append(&group->domain, operand, operand->rank - depth_rank, depth_rank);
  } else if (is_call(value)) {
    group->kind = GROUP_CUSTOM;
  }
  open->origin = value->origin;
  VECTOR_PUSH(plan->arena, groups, group);

  IndexPool *pool = &plan->program.indices;
  const Spot spot = {point_of_axes(pool, &group->domain), index_constant(pool, 1)};
  require_admission(grouping, group, value, &spot);
}

void join_call(Grouping *grouping, Value output) {
  IndexPool *pool = &grouping->plan->program.indices;
  const Spot spot = {call_output_point(pool, output), call_output_guard(pool, output)};
  require_admission(grouping, grouping->plan->placements[output->operands[0]->id].group, output,
                    &spot);
}

/* Whether a reduction of a source at `point` sums exactly what the group does. */
static bool reduces_alike(const Group *group, Value reduction, const Point *point) {
  const Shape *source = &reduction->operands[0]->shape;
  if (group->kind != GROUP_REDUCTION || group->anchors.count == MAX_PASSES ||
      shape_elements(source) != shape_elements(&group->domain)) {
    return false;
  }
  for (int axis = 0; axis < source->rank; axis++) {
    const uint64_t others = axes_have(reduction->axes, axis) ? ~group->summed : group->summed;
    if (point->at[axis]->variables & others) return false;
  }
  return true;
}

/* A value as large as the domain, such as a row less its mean, may follow it in row-major order. */
static bool spread(Grouping *grouping, Value value, const Group *group, Spot *spot) {
  if (has_products(group) || group->kind == GROUP_CUSTOM ||
      shape_elements(&value->shape) != shape_elements(&group->domain)) {
    return false;
  }
  IndexPool *pool = &grouping->plan->program.indices;
  const Point domain = point_of_axes(pool, &group->domain);
  *spot =
      (Spot){point_reshape(pool, &domain, &group->domain, &value->shape), index_constant(pool, 1)};
  return true;
}

const char *try_join(Grouping *grouping, Value value, Group *group) {
  static const char *const misaligned = "it reads an earlier kernel's result at other positions";
  OpenGroup *open = (OpenGroup *)group;
  if (grouping->plan->options->no_fusion && value->origin != open->origin) return "fusion is off";
  if (grouping->nodes[value->id].inlined_by > group->index) return "a later kernel computes it too";

  const bool is_reduction = value->kind == PRIMITIVE_REDUCE;
  Value element = is_reduction ? value->operands[0] : value;
  Spot spot;
  if (!locate(grouping, element, group, &spot) && !spread(grouping, element, group, &spot)) {
    return misaligned;
  }
  if (is_reduction && !reduces_alike(group, value, &spot.point)) {
    return "it sums along axes that the kernel before it spreads among threads";
  }
  const Survey survey = survey_value(grouping, group, value, &spot.point);
  return survey.is_misaligned ? misaligned : admit(grouping, open, value, &spot, &survey);
}
