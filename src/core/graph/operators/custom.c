/* Checks a user's component, and copies it into the graph. */
#include "core/ir/custom.h"

#include <string.h>

#include "core/graph/descriptor.h"
#include "core/graph/lower.h"
#include "frit/target.h"

enum {
  DEFAULT_COST = 16,
  MAX_COST = 512, /* One component always fits in a kernel. */
  USABLE_FEATURES = FRIT_FEATURE_INT64 | FRIT_FEATURE_FLOAT64 | FRIT_FEATURE_SUBGROUPS,
};

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A component that is being read. */
typedef struct Reader {
  Graph *graph;
  const FritCustomComponent *given;
  Custom *custom;
  VECTOR(const char *) names;
  Value operands[FRIT_CUSTOM_MAX_TENSORS];
} Reader;

static const char *read_name(Graph *graph, const char *name, const char *role) {
  REQUIRE(graph, name, "the name of %s is NULL", role);
  REQUIRE(graph, strspn(name, LETTERS) > 0 && !name[strspn(name, LETTERS "0123456789_")],
          "%s is named \"%s\", but a name is a letter and then letters, digits or underscores",
          role, name);
  return arena_format(&graph->arena, "%s", name);
}

/* A name in the code's scope. */
static const char *declare(Reader *reader, const char *name, const char *role) {
  static const char *const provided[] = {"io", "position", "inside", "group_id", "thread_id"};
  Graph *graph = reader->graph;
  name = read_name(graph, name, role);
  for (size_t i = 0; i < COUNT_OF(provided); i++) {
    REQUIRE(graph, strcmp(name, provided[i]), "%s is named \"%s\", which Frit defines", role, name);
  }
  for (size_t i = 0; i < reader->names.count; i++) {
    REQUIRE(graph, strcmp(name, reader->names.items[i]), "the name \"%s\" is used twice", name);
  }
  VECTOR_PUSH(&graph->arena, &reader->names, name);
  return name;
}

static void use_type(Reader *reader, FritType type, const char *name) {
  require_type(reader->graph, type, name, DOMAIN_ALL);
  if (frit_type_size(type) < sizeof(uint64_t)) return;
  reader->custom->features |= type == FRIT_F64 ? FRIT_FEATURE_FLOAT64 : FRIT_FEATURE_INT64;
}

static bool is_automatic(Graph *graph, FritCustomAccess access) {
  return read_number(graph, access, "an access", 0, FRIT_CUSTOM_DEFINITIONS_ONLY) ==
         FRIT_CUSTOM_AUTOMATIC;
}

static void add_operand(Reader *reader, const char *name, Value value, bool automatic) {
  Graph *graph = reader->graph;
  Custom *custom = reader->custom;
  if (custom->inputs.count == FRIT_CUSTOM_MAX_TENSORS) {
    UNSUPPORTED(graph, "it has over %d inputs, objects and run-time parameters",
                FRIT_CUSTOM_MAX_TENSORS);
  }
  use_type(reader, value->type, name);
  reader->operands[custom->inputs.count] = value;
  VECTOR_PUSH(&graph->arena, &custom->inputs, {name, value->type, value->shape, automatic});
}

/* Also sets the shape that an output has by default. */
static void read_inputs(Reader *reader) {
  Graph *graph = reader->graph;
  Custom *custom = reader->custom;
  for (size_t i = 0; i < reader->given->input_count; i++) {
    const FritCustomInput *input = &reader->given->inputs[i];
    const char *name = declare(reader, input->name, "an input");
    const Value value = operand(graph, input->value, name, DOMAIN_ALL);
    const bool automatic = is_automatic(graph, input->access);
    add_operand(reader, name, value, automatic);
    if (automatic) custom->shape = broadcast_shapes(graph, &custom->shape, &value->shape);
    custom->has_automatic |= automatic;
  }
  if (!custom->has_automatic && custom->inputs.count) custom->shape = custom->inputs.items[0].shape;
}

static CustomPort read_output(Reader *reader, const FritCustomOutput *output) {
  Graph *graph = reader->graph;
  const Custom *custom = reader->custom;
  CustomPort port = {.name = declare(reader, output->name, "an output"),
                     .shape = custom->shape,
                     .is_automatic = is_automatic(graph, output->access)};
  if (output->desc) {
    FritTensorDesc desc;
    arena_require(&graph->arena, desc_read(output->desc, &desc));
    port.type = desc.type;
    port.shape = read_shape(graph, (FritInts){desc.extents, (size_t)desc.rank});
  } else {
    REQUIRE(graph, custom->inputs.count, "%s needs a descriptor, since there is no input",
            port.name);
    port.type = custom->inputs.items[0].type;
  }
  use_type(reader, port.type, port.name);
  return port;
}

/* Also settles the shape of the automatic tensors. */
static void read_outputs(Reader *reader) {
  Graph *graph = reader->graph;
  Custom *custom = reader->custom;
  const int64_t count = read_number(graph, (int64_t)reader->given->output_count,
                                    "the number of outputs", 1, FRIT_CUSTOM_MAX_TENSORS);
  for (int64_t i = 0; i < count; i++) {
    VECTOR_PUSH(&graph->arena, &custom->outputs, read_output(reader, &reader->given->outputs[i]));
  }
  const CustomPort *first = NULL;
  for (const CustomPort *port = custom->outputs.items; port < custom->outputs.items + count;
       port++) {
    custom->has_own_kernel |= !port->is_automatic;
    if (!port->is_automatic) continue;
    if (!first) first = port;
    REQUIRE(graph, shape_equal(&port->shape, &first->shape),
            "the automatic outputs %s and %s have the shapes %s and %s, but must have one",
            first->name, port->name, shape_text(graph, &first->shape),
            shape_text(graph, &port->shape));
  }
  custom->has_automatic |= first != NULL;
  if (first || !custom->has_automatic)
    custom->shape = (first ? first : custom->outputs.items)->shape;
}

static void read_parameter(Reader *reader, FritCustomParameter parameter) {
  Graph *graph = reader->graph;
  parameter.name = declare(reader, parameter.name, "a parameter");
  use_type(reader, parameter.type, parameter.name);
  if (parameter.value == FRIT_NONE) {
    VECTOR_PUSH(&graph->arena, &reader->custom->built_in, parameter);
    return;
  }
  const Value value = operand_of(graph, parameter.value, parameter.name, parameter.type);
  REQUIRE(graph, shape_elements(&value->shape) == 1, "%s is %s, but must have one element",
          parameter.name, value_text(graph, value));
  add_operand(reader, parameter.name, reshape(graph, value, &(Shape){0}), true);
}

static void read_object(Reader *reader, const FritCustomObject *object) {
  Graph *graph = reader->graph;
  const char *name = declare(reader, object->name, "an object");
  const Shape shape = read_shape(graph, object->extents);
  use_type(reader, object->type, name);
  REQUIRE(graph, object->data, "the data of %s is NULL", name);
  add_operand(reader, name, table_of(graph, object->type, &shape, object->data), false);
}

static void read_shared(Reader *reader, FritCustomShared shared) {
  Graph *graph = reader->graph;
  shared.name = declare(reader, shared.name, "a shared variable");
  use_type(reader, shared.type, shared.name);
  REQUIRE(graph, frit_type_size(shared.type) >= sizeof(uint32_t),
          "%s has type %s, but a shared variable's has 32 or 64 bits", shared.name,
          frit_type_name(shared.type));
  REQUIRE(graph, shared.count > 0, "%s has no elements", shared.name);
  VECTOR_PUSH(&graph->arena, &reader->custom->shared, shared);
}

/* Text that was read from a file may start with a byte-order mark. */
static const char *read_code(Graph *graph, const char *code) {
  static const char mark[] = "\xef\xbb\xbf";
  if (code && strncmp(code, mark, strlen(mark)) == 0) code += strlen(mark);
  return arena_format(&graph->arena, "%s", code ? code : "");
}

static Custom *start_custom(Graph *graph, const FritCustomComponent *given) {
  Custom *custom = ARENA_NEW(&graph->arena, Custom, 1);
  custom->name = read_name(graph, given->name, "a custom component");
  graph_start_operator(graph, custom->name);
  REQUIRE(graph, given->source, "its source is NULL");
  REQUIRE(graph,
          (given->inputs || !given->input_count) && (given->outputs || !given->output_count) &&
              (given->parameters || !given->parameter_count) &&
              (given->objects || !given->object_count) && (given->shared || !given->shared_count),
          "one of its lists has a count, but is NULL");
  REQUIRE(graph, !(given->features & ~(uint32_t)USABLE_FEATURES),
          "its code can use no features but int64, float64 and subgroups");
  custom->source = read_code(graph, given->source);
  custom->definitions = read_code(graph, given->definitions);
  custom->features = given->features;
  custom->cost = given->cost ? (int)smaller(given->cost, MAX_COST) : DEFAULT_COST;
  custom->has_own_kernel = given->shared_count || given->features & FRIT_FEATURE_SUBGROUPS;
  for (int axis = 0; axis < LAUNCH_AXES; axis++) {
    custom->grid[axis] = given->grid[axis];
    custom->group_size[axis] = given->group_size[axis];
    custom->has_own_kernel |= given->grid[axis] || given->group_size[axis];
  }
  return custom;
}

/* In a kernel of its own a parameter stays one number, which threads with no element have too. */
static void broadcast_operands(Reader *reader) {
  Custom *custom = reader->custom;
  const size_t count = custom->has_own_kernel ? reader->given->input_count : custom->inputs.count;
  for (size_t i = 0; i < count; i++) {
    CustomPort *port = &custom->inputs.items[i];
    if (!port->is_automatic) continue;
    require_broadcast(reader->graph, reader->operands[i], port->name, &custom->shape);
    reader->operands[i] = broadcast(reader->graph, reader->operands[i], &custom->shape);
  }
}

static FritValue add_custom(Graph *graph, const FritCustomComponent *component, FritValue *ids) {
  BEGIN_CALL(graph);
  REQUIRE(graph, component, "the custom component is NULL");
  READ_OPTIONS(graph, FritCustomComponent, given, component);
  Reader reader = {graph, &given, start_custom(graph, &given)};
  read_inputs(&reader);
  read_outputs(&reader);
  for (size_t i = 0; i < given.parameter_count; i++) read_parameter(&reader, given.parameters[i]);
  for (size_t i = 0; i < given.object_count; i++) read_object(&reader, &given.objects[i]);
  for (size_t i = 0; i < given.shared_count; i++) read_shared(&reader, given.shared[i]);
  broadcast_operands(&reader);

  Value outputs[FRIT_CUSTOM_MAX_TENSORS];
  ir_custom(&graph->program, reader.custom, reader.operands, outputs);
  for (size_t i = 0; i < given.output_count; i++) {
    ids[i] = finish(graph, outputs[i], reader.custom->outputs.items[i].type);
  }
  return ids[0];
}

FritValue frit_custom(Graph *graph, const FritCustomComponent *component, FritValue *outputs) {
  FritValue ids[FRIT_CUSTOM_MAX_TENSORS] = {0};
  const FritValue first = add_custom(graph, component, ids);
  for (size_t i = 0; outputs && component && i < component->output_count; i++) {
    outputs[i] = first == FRIT_NONE ? FRIT_NONE : ids[i];
  }
  return first;
}
