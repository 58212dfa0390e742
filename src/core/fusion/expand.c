/* Turns each group into terms: the numbers that it computes at one point of its domain. Views
 * vanish here, into the index expressions of loads. */
#include "core/fusion/plan.h"
#include "core/fusion/values.h"

typedef struct Expansion {
  Plan *plan;
  Group *group;
  Point scores; /* Where attention reads its inner contraction, perhaps out of bounds. */
  Table known;  /* From a value, a guard and a point to their term. */
  const Index *always;
} Expansion;

static Tensor *tensor_of(Plan *plan, Value value) {
  Placement *placement = &plan->placements[value->id];
  if (placement->tensor) return placement->tensor;
  Tensor *tensor = ARENA_NEW(plan->arena, Tensor, 1);
  tensor->value = value;
  tensor->writer = placement->group;
  tensor->port = placement->group ? placement->output : value->port;
  tensor->id = tensor->port ? tensor->port->id : plan->next_id++;
  placement->tensor = tensor;
  VECTOR_PUSH(plan->arena, &plan->tensors, tensor);
  return tensor;
}

/* Whether an expression holds a lookup that depends on an anchor. */
static bool index_needs_result(const Group *group, const Index *index) {
  for (size_t i = 0; index && i < group->lookups.count; i++) {
    const bool uses = index->variables & index_variable_bit(LOOKUP_VARIABLE + (int64_t)i);
    if (uses && group->lookups.items[i].term->needs_result) return true;
  }
  return false;
}

static const Term *add_term(Expansion *expansion, Value value, Term term) {
  Group *group = expansion->group;
  term.id = (uint32_t)group->terms.count;
  term.type = type_widened(value->type);
  term.value = value;
  term.needs_result = term.kind == TERM_RESULT || index_needs_result(group, term.index);
  for (int i = 0; i < MAX_OPERANDS && term.operands[i]; i++) {
    term.needs_result |= term.operands[i]->needs_result;
  }
  for (int axis = 0; axis < MAX_AXES; axis++) {
    term.needs_result |= index_needs_result(group, term.point.at[axis]);
  }
  const Term *added = arena_copy(expansion->plan->arena, &term, 1, sizeof(term));
  VECTOR_PUSH(expansion->plan->arena, &group->terms, added);
  return added;
}

static const Term *expand_load(Expansion *expansion, Value value, const Point *point,
                               const Index *guard) {
  Plan *plan = expansion->plan;
  Group *group = expansion->group;
  Tensor *tensor = tensor_of(plan, value);
  if (!tensor->readers.count || tensor->readers.items[tensor->readers.count - 1] != group) {
    VECTOR_PUSH(plan->arena, &tensor->readers, group);
    VECTOR_PUSH(plan->arena, &group->reads, tensor);
  }
  return add_term(expansion, value,
                  (Term){.kind = TERM_LOAD, .tensor = tensor, .point = *point, .index = guard});
}

static const Term *expand(Expansion *expansion, Value value, const Point *point,
                          const Index *guard);

static const Index *expand_lookup(Expansion *expansion, Value view, const Point *point,
                                  const Index *guard) {
  Group *group = expansion->group;
  const Lookup lookup = {expand(expansion, view->operands[VIEW_LOOKUP], point, guard),
                         view->view->lookup_extent};
  VECTOR_PUSH(expansion->plan->arena, &group->lookups, lookup);
  return index_variable(&expansion->plan->program.indices,
                        LOOKUP_VARIABLE + (int)group->lookups.count - 1, lookup.extent);
}

static const Term *expand_view(Expansion *expansion, Value value, const Point *point,
                               const Index *guard) {
  IndexPool *pool = &expansion->plan->program.indices;
  const Index *variables[LOOKUP_VARIABLE + 1] = {0};
  for (int axis = 0; axis < MAX_AXES; axis++) variables[axis] = point->at[axis];
  if (value->operands[VIEW_LOOKUP]) {
    variables[LOOKUP_VARIABLE] = expand_lookup(expansion, value, point, guard);
  }
  const View *view = value->view;
  const Index *valid =
      view->valid ? index_substitute(pool, view->valid, variables) : expansion->always;
  Value otherwise = value->operands[VIEW_OTHERWISE];
  if (index_is(valid, 0)) return expand(expansion, otherwise, point, guard);

  const Point inner = point_substitute(pool, &view->point, variables);
  const Term *source =
      expand(expansion, value->operands[VIEW_SOURCE], &inner, index_and(pool, guard, valid));
  if (index_is(valid, 1)) return source;

  /* A guarded load gives zero by itself, and so stays fit for a direct copy. */
  const Term *fill = expand(expansion, otherwise, point, guard);
  const bool fills_zero = fill->kind == TERM_LITERAL && fill->value->literal.integer == 0;
  const bool is_guarded =
      source->kind == TERM_LOAD && index_and(pool, source->index, valid) == source->index;
  if (fills_zero && is_guarded) return source;
  return add_term(expansion, value,
                  (Term){.kind = TERM_SELECT, .index = valid, .operands = {source, fill}});
}

/* An accessor becomes a function of its own, which knows nothing of the caller's point. */
static const Term *expand_custom(Expansion *expansion, Value value, const Point *point,
                                 const Index *guard) {
  Term term = {.kind = TERM_CUSTOM, .point = *point, .index = guard};
  for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
    term.operands[i] = is_addressed(value->custom, i)
                           ? expand(expansion, value->operands[i], &(Point){0}, expansion->always)
                           : expand(expansion, value->operands[i], point, guard);
  }
  return add_term(expansion, value, term);
}

static const Term *expand_computed(Expansion *expansion, Value value, const Point *point,
                                   const Index *guard) {
  Term term = {.kind = TERM_RESULT};
  switch (value->kind) {
    case PRIMITIVE_VIEW: return expand_view(expansion, value, point, guard);
    case PRIMITIVE_LITERAL: term.kind = TERM_LITERAL; break;
    case PRIMITIVE_POSITION:
      term.kind = TERM_INDEX;
      term.index = index_substitute(&expansion->plan->program.indices, value->position, point->at);
      break;
    case PRIMITIVE_MAP:
      if (is_custom(value)) return expand_custom(expansion, value, point, guard);
      term.kind = TERM_MAP;
      for (int i = 0; i < MAX_OPERANDS && value->operands[i]; i++) {
        term.operands[i] = expand(expansion, value->operands[i], point, guard);
      }
      if (value->op == FRIT_OP_IDENTITY) return term.operands[0];
      break;
    default:
      if (!value->is_score) break;
      expansion->scores = *point;
      VECTOR_PUSH(expansion->plan->arena, &expansion->group->anchors, value);
      break;
  }
  return add_term(expansion, value, term);
}

/* `value` at `point`. Where `guard` fails the point may be out of bounds, and nothing is read. */
static const Term *expand(Expansion *expansion, Value value, const Point *point,
                          const Index *guard) {
  Plan *plan = expansion->plan;
  const Placement *place = &plan->placements[value->id];
  /* A member is computed once, whatever its readers' guards. */
  if (place->group == expansion->group && point_equal(point, place->point)) guard = place->guard;
  if (value->is_score && value->kind == PRIMITIVE_CONTRACT)
    guard = expansion->always; /* Its operands have their own. */
  uint32_t key[2 + MAX_AXES] = {value->id, guard->id};
  for (int axis = 0; axis < MAX_AXES && point->at[axis]; axis++) {
    key[2 + axis] = point->at[axis]->id;
  }
  const size_t key_bytes = (size_t)(2 + value->shape.rank) * sizeof(key[0]);
  const void **slot = table_slot(plan->arena, &expansion->known, key, key_bytes);
  if (*slot) return *slot;

  if (is_loaded_by(plan, value, expansion->group)) {
    *slot = expand_load(expansion, value, point, guard);
  } else {
    *slot = expand_computed(expansion, value, point, guard);
    const bool is_copy = value->kind == PRIMITIVE_VIEW || is_map(value, FRIT_OP_IDENTITY);
    if (value->origin && value->kind != PRIMITIVE_LITERAL && (!is_copy || value->is_result)) {
      VECTOR_PUSH(plan->arena, &expansion->group->origins, value->origin);
    }
  }
  return *slot;
}

/* Adds a contraction's operands, for its result at `point`. The domain ends with its depth. */
static void expand_operands(Expansion *expansion, Value contraction, const Point *point) {
  IndexPool *pool = &expansion->plan->program.indices;
  Group *group = expansion->group;
  const Contraction parts = contraction->contraction;
  const Point domain = point_of_axes(pool, &group->domain);
  const Axes others[] = {axes_range(parts.batch_rank + parts.row_rank, parts.column_rank),
                         axes_range(parts.batch_rank, parts.row_rank)};
  for (int i = 0; i < 2; i++) {
    Point own = {0};
    int count = 0;
    const Index *guard = expansion->always;
    for (int axis = 0; axis < contraction->shape.rank; axis++) {
      if (axes_have(others[i], axis)) continue;
      own.at[count++] = point->at[axis];
      guard = index_and(pool, guard,
                        index_within(pool, point->at[axis], 0, contraction->shape.extents[axis]));
    }
    for (int axis = group->domain.rank - parts.depth_rank; axis < group->domain.rank; axis++) {
      own.at[count++] = domain.at[axis];
    }
    VECTOR_PUSH(expansion->plan->arena, &group->operands,
                expand(expansion, contraction->operands[i], &own, guard));
  }
}

static void expand_anchor(Expansion *expansion, Value anchor) {
  Plan *plan = expansion->plan;
  Group *group = expansion->group;
  const Point *point =
      anchor->is_score ? &expansion->scores : plan->placements[anchor->id].source_point;
  if (anchor->kind == PRIMITIVE_REDUCE) {
    VECTOR_PUSH(plan->arena, &group->operands,
                expand(expansion, anchor->operands[0], point, expansion->always));
    return;
  }
  if (anchor->is_score) {
    const Shape *queries = &anchor->operands[0]->shape;
    const int depth_rank = anchor->contraction.depth_rank;
    group->summed |= axes_range(group->domain.rank, depth_rank);
    shape_append(&group->domain, queries, queries->rank - depth_rank, depth_rank);
  }
  expand_operands(expansion, anchor, point);
}

/* Its readers are expanded by now, so a member that they load has a tensor. */
static void expand_group(Plan *plan, Group *group) {
  Expansion expansion = {
      .plan = plan, .group = group, .always = index_constant(&plan->program.indices, 1)};
  for (size_t i = 0; i < group->members.count; i++) {
    Value member = group->members.items[i];
    const Placement *place = &plan->placements[member->id];
    if (!place->tensor && !place->output) continue;
    const Term *term = expand(&expansion, member, place->point, place->guard);
    VECTOR_PUSH(plan->arena, &group->stores,
                {tensor_of(plan, member), *place->point, place->guard, term});
  }
  for (size_t i = 0; group->stores.count && i < group->anchors.count; i++) {
    expand_anchor(&expansion, group->anchors.items[i]);
  }
  if (group->stores.count && group->kind == GROUP_CUSTOM) {
    const Term *call = expand(&expansion, group->members.items[0], &(Point){0}, expansion.always);
    VECTOR_PUSH(plan->arena, &group->operands, call);
  }
}

/* A group can lose its readers to a view that never reaches its result. */
static void drop_idle_groups(Groups *groups) {
  size_t kept = 0;
  for (size_t i = 0; i < groups->count; i++) {
    Group *group = groups->items[i];
    if (!group->stores.count) continue;
    group->index = (uint32_t)kept;
    groups->items[kept++] = group;
  }
  groups->count = kept;
}

void expand_groups(Plan *plan) {
  for (int stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    Groups *groups = &plan->groups[stage];
    for (size_t i = groups->count; i-- > 0;) expand_group(plan, groups->items[i]);
    drop_idle_groups(groups);
  }
}
