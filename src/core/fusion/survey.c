/* Walks over floating values. They stop at what is in memory and at the group's own members. */
#include "core/fusion/survey.h"

enum { LOAD_WORK = 2, VIEW_WORK = 2 };

bool reads_add(Reads *reads, Value value) {
  for (int i = 0; i < reads->count; i++) {
    if (reads->values[i] == value) return false;
  }
  if (reads->count <= MAX_BINDINGS) reads->values[reads->count++] = value;
  return true;
}

static void walk(Grouping *grouping, Survey *survey, Value value, const Point *point,
                 uint32_t visit);

static void walk_view(Grouping *grouping, Survey *survey, Value view, const Point *point,
                      uint32_t visit) {
  Value otherwise = view->operands[VIEW_OTHERWISE];
  Value lookup = view->operands[VIEW_LOOKUP];
  survey->work += VIEW_WORK;
  survey->lookups += lookup != NULL;
  survey->arithmetic += !is_plain_view(view);
  if (otherwise) walk(grouping, survey, otherwise, point, visit);
  if (lookup) walk(grouping, survey, lookup, point, visit);

  /* The source is read at another point, so what lies beneath it is computed anew. */
  Point inner;
  const bool is_known = point && !lookup;
  if (is_known) {
    inner = point_substitute(&grouping->plan->program.indices, &view->view->point, point->at);
  }
  walk(grouping, survey, view->operands[VIEW_SOURCE], is_known ? &inner : NULL, ++grouping->visits);
}

static void walk(Grouping *grouping, Survey *survey, Value value, const Point *point,
                 uint32_t visit) {
  Node *node = &grouping->nodes[value->id];
  if (node->visit == visit || survey->work > MAX_GROUP_WORK) return;
  node->visit = visit;

  const Placement *placement = &grouping->plan->placements[value->id];
  if (is_loaded_by(grouping->plan, value, survey->group)) {
    reads_add(&survey->reads, value);
    survey->work += LOAD_WORK;
  } else if (placement->group) {
    const bool is_own = placement->group == survey->group;
    survey->is_misaligned |= !is_own || !point || !point_equal(point, placement->point);
    /* A user's kernel has each of its outputs at another time. */
    survey->is_misaligned |= placement->group->kind == GROUP_CUSTOM && survey->guard &&
                             survey->guard != placement->guard;
    survey->guard = placement->guard;
  } else if (value->kind == PRIMITIVE_VIEW) {
    walk_view(grouping, survey, value, point, visit);
  } else if (value->kind == PRIMITIVE_CONTRACT) { /* The scores of attention. */
    for (int i = 0; i < 2; i++)
      walk(grouping, survey, value->operands[i], NULL, ++grouping->visits);
  } else if (value->kind == PRIMITIVE_MAP) {
    const int cost = is_custom(value) ? value->custom->cost : scalar_op(value->op)->cost;
    if (is_call(value)) survey->more_stores = (int)value->custom->outputs.count - 1;
    survey->work += cost > 0 ? cost : 1;
    survey->arithmetic += cost > 0 ? cost : 1;
    for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
      walk(grouping, survey, value->operands[i], point, visit);
    }
  }
}

Survey survey_value(Grouping *grouping, Group *group, Value value, const Point *point) {
  Survey survey = {.group = group};
  if (!is_anchor(value) || grouping->plan->placements[value->id].group) {
    walk(grouping, &survey, value, point, ++grouping->visits);
    return survey;
  }
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    walk(grouping, &survey, value->operands[i], point, ++grouping->visits);
  }
  return survey;
}

int count_large_reads(Grouping *grouping, Value value) {
  const Survey survey = survey_alone(grouping, value);
  int count = 0;
  for (int i = 0; i < survey.reads.count; i++) {
    count += shape_elements(&survey.reads.values[i]->shape) >= shape_elements(&value->shape);
  }
  return count;
}

Group *survey_latest(const Grouping *grouping, const Survey *survey, FritStage stage) {
  Group *latest = NULL;
  for (int i = 0; i < survey->reads.count; i++) {
    Group *home = grouping->plan->placements[survey->reads.values[i]->id].group;
    if (home && home->stage == stage && (!latest || home->index > latest->index)) latest = home;
  }
  return latest;
}

/* Follows a view that keeps a box of its source. Only a contraction's store can skip the rest. */
static bool follow_slice(IndexPool *pool, Value view, const Group *group, Spot *spot) {
  const Shape *source = &view->operands[VIEW_SOURCE]->shape;
  if (group->kind != GROUP_CONTRACTION || view->view->valid || source->rank != view->shape.rank)
    return false;
  const Point own = point_of_axes(pool, &view->shape);
  for (int axis = 0; axis < source->rank; axis++) {
    const Index *first = index_subtract(pool, view->view->point.at[axis], own.at[axis]);
    if (!index_is_constant(first)) return false;
    if (view->shape.extents[axis] == source->extents[axis]) continue;
    const Index *at = index_subtract(pool, spot->point.at[axis], first);
    spot->point.at[axis] = at;
    spot->guard =
        index_and(pool, spot->guard, index_within(pool, at, 0, view->shape.extents[axis]));
  }
  return true;
}

static bool search(Grouping *grouping, Value value, const Group *group, Spot *spot) {
  const Placement *placement = &grouping->plan->placements[value->id];
  if (placement->group == group) *spot = (Spot){*placement->point, placement->guard};
  if (placement->group) return placement->group == group;

  Node *node = &grouping->nodes[value->id];
  if (node->visit == grouping->visits) return false;
  node->visit = grouping->visits;

  if (value->kind == PRIMITIVE_VIEW) {
    IndexPool *pool = &grouping->plan->program.indices;
    Value lookup = value->operands[VIEW_LOOKUP];
    if (lookup) return search(grouping, lookup, group, spot);
    if (!search(grouping, value->operands[VIEW_SOURCE], group, spot)) return false;
    if (!value->view->is_bijective) return follow_slice(pool, value, group, spot);
    spot->point = point_substitute(pool, &value->view->inverse, spot->point.at);
    return true;
  }
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    if (search(grouping, value->operands[i], group, spot)) return true;
  }
  return false;
}

bool locate(Grouping *grouping, Value value, const Group *group, Spot *spot) {
  grouping->visits++;
  return search(grouping, value, group, spot);
}
