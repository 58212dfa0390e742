/* Writes terms as statements, each once and after what it needs. */
#include "core/codegen/site.h"

#include "core/codegen/custom.h"
#include "core/codegen/spelling.h"

Site *site_create(Hook *hook) {
  const Emitter *emitter = hook->emitter;
  const Group *group = emitter->group;
  Site *site = ARENA_NEW(emitter->arena, Site, 1);
  site->hook = hook;
  site->values = ARENA_NEW(emitter->arena, const Index *, LOOKUP_VARIABLE + group->lookups.count);
  site->guard = index_constant(emitter->pool, 1);
  site->terms = ARENA_NEW(emitter->arena, Operand, group->terms.count);
  for (int axis = 0; axis < MAX_AXES; axis++) site->values[axis] = index_constant(emitter->pool, 0);
  return site;
}

void site_place(Site *site, const AxisList *axes, const Index *position) {
  const Emitter *emitter = site->hook->emitter;
  Shape shape = {.rank = axes->count};
  for (int i = 0; i < axes->count; i++)
    shape.extents[i] = emitter->group->domain.extents[axes->axes[i]];
  Point point = {0};
  point_unflatten(emitter->pool, position, &shape, 0, shape.rank, &point);
  for (int i = 0; i < axes->count; i++) site->values[axes->axes[i]] = point.at[i];
}

void site_take(Site *site, const AxisList *axes, const char *name, bool is_chunked) {
  const int64_t extent = axes_product(site->hook->emitter->group, axes);
  site_place(site, axes, hook_coordinate(site->hook, name, extent, is_chunked));
}

void site_provide(Site *site, const Term *term, const char *text) {
  site->terms[term->id] = (Operand){text, true};
}

void site_provide_result(Site *site, Value anchor, Operand result) {
  const Group *group = site->hook->emitter->group;
  for (size_t id = 0; id < group->terms.count; id++) {
    const Term *term = group->terms.items[id];
    if (term->kind == TERM_RESULT && term->value == anchor) site->terms[id] = result;
  }
}

/* A lookup is clamped, so that no index in the data can lead outside a buffer. */
static const Index *write_lookup(Site *site, const Lookup *lookup) {
  Hook *hook = site->hook;
  Operand index = site_value(site, lookup->term);
  const long long last = lookup->extent - 1;
  index.text = arena_format(hook->emitter->arena, "%s < 0 ? 0u : %s > %lld ? %lldu : uint(%s)",
                            index.text, index.text, last, last, index.text);
  index = hook_define(hook, "uint", "looked_up", index, NULL);
  return hook_variable(hook, index.text, lookup->extent, index.varies);
}

const Index *site_index(Site *site, const Index *index) {
  const Emitter *emitter = site->hook->emitter;
  for (size_t i = 0; i < emitter->group->lookups.count; i++) {
    const size_t number = LOOKUP_VARIABLE + i;
    if (site->values[number] || !(index->variables & index_variable_bit((int64_t)number))) continue;
    site->values[number] = write_lookup(site, &emitter->group->lookups.items[i]);
  }
  return index_substitute(emitter->pool, index, site->values);
}

Access site_access(Site *site, const Term *load) {
  IndexPool *pool = site->hook->emitter->pool;
  const Index *offset = site_index(site, tensor_offset(pool, load->tensor, &load->point));
  return (Access){load->tensor, offset,
                  index_and(pool, site->guard, site_index(site, load->index))};
}

static bool is_real_zero(const Term *term) {
  return term->kind == TERM_LITERAL && frit_type_is_float(term->type) &&
         term->value->literal.real == 0;
}

/* Compilers fold these with a zero, whatever the other operand is. */
static bool multiplies(FritOp op) {
  return op == FRIT_OP_MUL || op == FRIT_OP_DIV || op == FRIT_OP_LEAKY_RELU ||
         op == FRIT_OP_HARD_SIGMOID;
}

static Operand spell_map(Site *site, const Term *map) {
  Arena *arena = site->hook->emitter->arena;
  const FritOp op = map->value->op;
  const char *operands[MAX_OPERANDS] = {0};
  FritType type = map->type;
  bool varies = false;
  for (int i = 0; i < MAX_OPERANDS && map->operands[i]; i++) {
    const Operand operand = site_value(site, map->operands[i]);
    const bool hides = multiplies(op) && is_real_zero(map->operands[i]);
    operands[i] = hides ? arena_format(arena, "unfoldable(%s)", operand.text) : operand.text;
    type = map->operands[i]->type;
    varies |= operand.varies;
  }
  if (op == FRIT_OP_BIT_CAST) {
    return (Operand){spell_bit_cast(arena, operands[0], type, map->value->type), varies};
  }
  return (Operand){op == FRIT_OP_CAST ? spell_cast(arena, operands[0], type, map->value->type)
                                      : spell_operation(arena, op, type, operands),
                   varies};
}

static Operand spell_choice(Site *site, const Term *choice) {
  Operand operand = site_value(site, choice);
  if (choice->kind == TERM_LITERAL)
    operand.text = arena_format(site->hook->emitter->arena, "made_up(%s)", operand.text);
  return operand;
}

static Operand spell_select(Site *site, const Term *select) {
  const Index *condition = site_index(site, select->index);
  if (index_is_constant(condition))
    return spell_choice(site, select->operands[condition->min ? 0 : 1]);
  const Operand holds = hook_condition(site->hook, condition);
  const Operand first = spell_choice(site, select->operands[0]);
  const Operand second = spell_choice(site, select->operands[1]);
  return (Operand){
      arena_format(site->hook->emitter->arena, "%s ? %s : %s", holds.text, first.text, second.text),
      holds.varies || first.varies || second.varies};
}

static Operand spell_position(Site *site, const Term *position) {
  Arena *arena = site->hook->emitter->arena;
  const Operand index = hook_index(site->hook, site_index(site, position->index));
  const char *number = arena_format(arena, "made_up(int(%s))", index.text);
  return (Operand){spell_cast(arena, number, FRIT_I32, position->type), index.varies};
}

/* Vulkan drivers otherwise regroup sums, and cancel x - x even if x is NaN. */
static bool must_be_precise(const Term *map) {
  return frit_type_is_float(map->type) &&
         (map->value->op == FRIT_OP_ADD || map->value->op == FRIT_OP_SUB);
}

static Operand write_term(Site *site, const Term *term) {
  Hook *hook = site->hook;
  const char *type = register_name(term->type);
  const char *comment = term->value->origin ? term->value->origin->kind : NULL;
  switch (term->kind) {
    case TERM_LITERAL:
      return (Operand){spell_literal(hook->emitter->arena, term->type, term->value->literal),
                       false};
    case TERM_INDEX:
      return hook_define(hook, type, "position", spell_position(site, term), comment);
    case TERM_SELECT: return hook_define(hook, type, "chosen", spell_select(site, term), comment);
    case TERM_MAP:
      if (must_be_precise(term)) type = arena_format(hook->emitter->arena, "PRECISE %s", type);
      return hook_define(hook, type, scalar_op(term->value->op)->name, spell_map(site, term),
                         comment);
    case TERM_CUSTOM: return hook_define(hook, type, "custom", custom_value(site, term), NULL);
    case TERM_LOAD: {
      const Access access = site_access(site, term);
      return access_load(hook, &access);
    }
    case TERM_RESULT: break;
  }
  arena_fail(hook->emitter->arena, FRIT_ERROR_UNSUPPORTED, "internal fault: \"%s\" is needed early",
             value_name(term->value));
}

Operand site_value(Site *site, const Term *term) {
  if (!site->terms[term->id].text) site->terms[term->id] = write_term(site, term);
  return site->terms[term->id];
}

void site_store(Site *site, const Store *store) {
  IndexPool *pool = site->hook->emitter->pool;
  const Index *offset = site_index(site, tensor_offset(pool, store->tensor, &store->point));
  const Access access = {store->tensor, offset, site_index(site, store->guard)};
  access_store(site->hook, &access, site_value(site, store->term));
}

void site_store_all(Site *site) {
  const Group *group = site->hook->emitter->group;
  for (size_t i = 0; i < group->stores.count; i++) site_store(site, &group->stores.items[i]);
}
