/* The calls of users' components, and the accessors that their code calls. */
#include "core/codegen/custom.h"

#include <string.h>

#include "core/codegen/spelling.h"

/* The group's first term for each component, and NULL after the last. */
static const Term **first_terms(const Emitter *emitter) {
  const Group *group = emitter->group;
  VECTOR(const Term *) found = {0};
  for (size_t id = 0; id < group->terms.count; id++) {
    const Term *term = group->terms.items[id];
    bool is_new = term->kind == TERM_CUSTOM;
    for (size_t i = 0; is_new && i < found.count; i++) {
      is_new = found.items[i]->value->custom != term->value->custom;
    }
    if (is_new) VECTOR_PUSH(emitter->arena, &found, term);
  }
  VECTOR_PUSH(emitter->arena, &found, NULL);
  return found.items;
}

const char *custom_function(const Emitter *emitter, const Custom *custom) {
  const Term **terms = first_terms(emitter);
  int number = 0;
  while (terms[number]->value->custom != custom) number++;
  return arena_format(emitter->arena, "custom%d", number);
}

bool returns_outputs(const Custom *custom) {
  for (size_t i = 0; i < custom->outputs.count; i++) {
    if (custom->outputs.items[i].is_automatic) return true;
  }
  return false;
}

/* A number that the code left, as its type holds it. */
static const char *as_output(Arena *arena, FritType type, const char *number) {
  return frit_type_is_float(type) ? number : spell_cast(arena, number, register_type(type), type);
}

Operand call_custom(Site *site, const Term *term, const Point *point, const char *more) {
  Hook *hook = site->hook;
  Arena *arena = hook->emitter->arena;
  const Custom *custom = term->value->custom;
  VECTOR(Operand) arguments = {0};
  for (size_t i = 0; i < custom->inputs.count; i++) {
    if (!custom->inputs.items[i].is_automatic) continue;
    VECTOR_PUSH(arena, &arguments, site_value(site, term->operands[i]));
  }
  for (int axis = 0; axis < custom->shape.rank; axis++) {
    VECTOR_PUSH(arena, &arguments, hook_index(hook, point->at[axis]));
  }
  Text list = {.arena = arena};
  Operand call = {0};
  for (size_t i = 0; i < arguments.count; i++) {
    text_append(&list, ", %s", arguments.items[i].text);
    call.varies |= arguments.items[i].varies;
  }
  call.text = arena_format(arena, "%s(io%s%s)", custom_function(hook->emitter, custom),
                           text_string(&list), more);
  return call;
}

Operand keep_outputs(Hook *hook, const Custom *custom, Operand call) {
  Arena *arena = hook->emitter->arena;
  const void **slot = table_slot(arena, &hook->known, call.text, strlen(call.text));
  if (!*slot) {
    const char *type = arena_format(arena, "%s_Outputs", custom_function(hook->emitter, custom));
    *slot = hook_define(hook, type, "outputs", call, custom->name).text;
  }
  return (Operand){*slot, call.varies};
}

/* Unlike a built-in formula, the code may count on real elements and positions, to end a loop or to
 * index an array. So it does not run for padding, or past the edge of a tile. */
Operand custom_value(Site *site, const Term *term) {
  const Emitter *emitter = site->hook->emitter;
  const Custom *custom = term->value->custom;
  Point point = {0};
  for (int axis = 0; axis < term->value->shape.rank; axis++) {
    point.at[axis] = site_index(site, term->point.at[axis]);
  }
  Operand call = call_custom(site, term, &point, "");
  const Index *guard = index_and(emitter->pool, site->guard, site_index(site, term->index));
  if (!index_is(guard, 1)) {
    const Operand holds = hook_condition(site->hook, guard);
    call.text = arena_format(emitter->arena, "%s ? %s : %s_skipped()", holds.text, call.text,
                             custom_function(emitter, custom));
    call.varies |= holds.varies;
  }
  const Operand outputs = keep_outputs(site->hook, custom, call);
  const char *own = arena_format(emitter->arena, "%s.of%d", outputs.text, term->value->output);
  return (Operand){as_output(emitter->arena, term->type, own), outputs.varies};
}

Site *open_reading_site(Hook *hook, const Index *position) {
  const Group *group = hook->emitter->group;
  Site *site = site_create(hook);
  for (size_t i = 0; i < group->lookups.count; i++) {
    if (is_address(group->lookups.items[i].term->value))
      site->values[LOOKUP_VARIABLE + i] = position;
  }
  return site;
}

void store_outputs(Hook *hook, int writer, const Index *position, const char *const *numbers) {
  const Emitter *emitter = hook->emitter;
  const Group *group = emitter->group;
  Site *site = site_create(hook);
  site->values[WRITER_VARIABLE] = index_constant(emitter->pool, writer);
  site->values[WRITTEN_VARIABLE] = position;
  for (size_t id = 0; id < group->terms.count; id++) {
    const Term *term = group->terms.items[id];
    if (!is_call_output(term->value) || term->kind != TERM_RESULT) continue;
    const char *number = numbers[term->value->output];
    if (!number) continue;
    site->terms[id] = hook_define(hook, register_name(term->type), "given",
                                  (Operand){as_output(emitter->arena, term->type, number)}, NULL);
  }
  for (size_t i = 0; i < group->stores.count; i++) {
    const Store *store = &group->stores.items[i];
    if (!index_is(site_index(site, store->guard), 0)) site_store(site, store);
  }
}

/* ", uint i0, uint i1" */
static const char *coordinate_parameters(Arena *arena, int rank) {
  Text text = {.arena = arena};
  for (int axis = 0; axis < rank; axis++) text_append(&text, ", uint i%d", axis);
  return text_string(&text);
}

/* Leaves an accessor by `exit` unless its coordinates are in `shape`, and gives their position. */
static const Index *check_coordinates(Hook *hook, const Shape *shape, const char *exit) {
  Point point = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    const char *name = arena_format(hook->emitter->arena, "i%d", axis);
    point.at[axis] = hook_variable(hook, name, shape->extents[axis], false);
    hook_line(hook, false, "if (%s >= %lldu) %s", name, (long long)shape->extents[axis], exit);
  }
  return point_flatten(hook->emitter->pool, &point, shape, 0, shape->rank);
}

static void emit_reader(Emitter *emitter, const Term *term, int input) {
  Arena *arena = emitter->arena;
  const CustomPort *port = &term->value->custom->inputs.items[input];
  Hook *hook =
      hook_open(emitter, 1,
                arena_format(arena, "INLINE %s %s_read%d(Io io%s)", register_name(port->type),
                             custom_function(emitter, term->value->custom), input,
                             coordinate_parameters(arena, port->shape.rank)));
  Site *site = open_reading_site(hook, check_coordinates(hook, &port->shape, "return 0;"));
  hook_close(hook, arena_format(arena, "return %s;", site_value(site, term->operands[input]).text));
}

static void emit_writer(Emitter *emitter, const Custom *custom, int output) {
  Arena *arena = emitter->arena;
  const CustomPort *port = &custom->outputs.items[output];
  Hook *hook = hook_open(
      emitter, 1,
      arena_format(arena, "INLINE void %s_write%d(Io io%s, %s value)",
                   custom_function(emitter, custom), output,
                   coordinate_parameters(arena, port->shape.rank), register_name(port->type)));
  const char *numbers[FRIT_CUSTOM_MAX_TENSORS] = {0};
  numbers[output] = "value";
  store_outputs(hook, custom_writer(custom, output),
                check_coordinates(hook, &port->shape, "return;"), numbers);
  hook_close(hook, NULL);
}

static void require_features(Emitter *emitter, Value value) {
  const uint32_t lacking = value->custom->features & ~emitter->target->features;
  emitter->kernel.features |= value->custom->features;
  if (!lacking) return;
  arena_fail(emitter->arena, FRIT_ERROR_UNSUPPORTED, "\"%s\" needs %s, which the target lacks",
             value_name(value), frit_feature_name((FritFeature)(lacking & -lacking)));
}

void emit_custom_functions(Emitter *emitter) {
  const Term **terms = first_terms(emitter);
  if (!terms[0]) return;
  Text code = {.arena = emitter->arena};
  for (; *terms; terms++) {
    const Custom *custom = (*terms)->value->custom;
    require_features(emitter, (*terms)->value);
    for (int i = 0; i < (int)custom->inputs.count; i++) {
      if (!custom->inputs.items[i].is_automatic) emit_reader(emitter, *terms, i);
    }
    for (int i = 0; i < (int)custom->outputs.count; i++) {
      if (!custom->outputs.items[i].is_automatic) emit_writer(emitter, custom, i);
    }
    text_append(&code, "%s", define_custom(emitter, custom));
  }
  append_users_code(emitter, text_string(&code));
}
