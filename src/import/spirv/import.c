/* Walks a module's graph, and states each instruction through the public API. */
#include <string.h>

#include "import/spirv/constant.h"
#include "import/spirv/operators/tosa.h"

static const char tosa_set[] = "TOSA.001000.1";
static const char non_semantic_prefix[] = "NonSemantic.";

typedef struct GraphReader {
  Cursor cursor;
  FritOperatorGraph *graph;
  FritSpirvTensor *tensors[SPIRV_ROLE_COUNT];
  TosaResult *results; /* By a definition's number. */
} GraphReader;

static const char *type_text(const Cursor *cursor, const SpirvType *type) {
  const char *extents = type->rank < 0 ? "..." : "";
  for (int axis = 0; axis < type->rank; axis++) {
    const int64_t extent = type->extents[axis];
    const char *own = extent < 0 ? "?" : arena_format(cursor->arena, "%" PRId64, extent);
    extents = arena_format(cursor->arena, "%s%s%s", extents, axis ? "," : "", own);
  }
  return arena_format(cursor->arena, "%s[%s]", frit_type_name(type->element), extents);
}

/* Either sign will do. */
static void require_agreement(const Cursor *cursor, const FritTensorDesc *desc,
                              const SpirvType *type, const char *what) {
  arena_require(cursor->arena, frit_desc_check(desc));
  cursor_supported(cursor, type);
  bool agrees = desc->type == type->element || desc->type == tosa_unsigned(type->element);
  if (type->rank >= 0 && desc->rank != type->rank) agrees = false;
  for (int axis = 0; axis < type->rank; axis++) {
    if (type->extents[axis] >= 0 && desc->extents[axis] != type->extents[axis]) agrees = false;
  }
  char text[FRIT_DESC_TEXT_SIZE];
  SPIRV_REQUIRE(cursor, agrees, "%s is %s, but the module declares %s", what,
                frit_desc_format(desc, text), type_text(cursor, type));
}

static const FritTensorDesc *desc_of(const GraphReader *reader, FritValue value) {
  arena_require(reader->cursor.arena, frit_graph_status(reader->graph));
  return frit_value_desc(reader->graph, value);
}

static FritValue with_type(const GraphReader *reader, FritValue value, FritType type) {
  return desc_of(reader, value)->type == type ? value : frit_cast(reader->graph, value, type);
}

static SpirvType type_of_port(const FritSpirvPort *port) {
  SpirvType type = {.element = port->type, .rank = port->rank};
  memcpy(type.extents, port->extents, sizeof(type.extents));
  return type;
}

static void add_sources(const GraphReader *reader, FritSpirvRole role) {
  const Cursor *cursor = &reader->cursor;
  for (size_t i = 0; i < cursor->module->ports[role].count; i++) {
    const FritSpirvPort *port = &cursor->module->ports[role].items[i];
    const SpirvType type = type_of_port(port);
    FritSpirvTensor *tensor = &reader->tensors[role][i];
    const FritTensorDesc declared =
        tensor->desc ? (FritTensorDesc){0} : spirv_declared_desc(cursor, &type, port->name);
    const FritTensorDesc *desc = tensor->desc ? tensor->desc : &declared;
    require_agreement(cursor, desc, &type, port->name);
    if (role == FRIT_SPIRV_INPUT) {
      tensor->id = frit_input(reader->graph, port->name, desc);
      continue;
    }
    tensor->id = frit_constant(reader->graph, port->name, desc, tensor->data);
    frit_graph_name_operators(reader->graph, port->name);
    reader->results[cursor->module->constants.items[i]->number].values[0] =
        with_type(reader, tensor->id, port->type);
  }
}

static const TosaResult *result_operand(const GraphReader *reader, size_t operand) {
  const Cursor *cursor = &reader->cursor;
  const Definition *definition = cursor_definition(cursor, operand);
  TosaResult *result = &reader->results[definition->number];
  if (!result->values[0] &&
      (definition->kind == DEFINES_SCALAR || definition->kind == DEFINES_COMPOSITE)) {
    result->values[0] = spirv_constant(cursor, reader->graph, definition);
  }
  arena_require(cursor->arena, frit_graph_status(reader->graph));
  SPIRV_REQUIRE(cursor, result->values[0], "%%%" PRIu32 " is not a value of this graph",
                cursor_word(cursor, operand));
  return result;
}

static FritValue value_operand(const GraphReader *reader, size_t operand) {
  const TosaResult *result = result_operand(reader, operand);
  SPIRV_REQUIRE(&reader->cursor, !result->values[1], "%%%" PRIu32 " is a pair of tensors",
                cursor_word(&reader->cursor, operand));
  return result->values[0];
}

/* The declared type of the result, or of one member if it is a structure. */
static const SpirvType *result_type(const Cursor *cursor, size_t member) {
  const SpirvType *type = cursor_definition(cursor, RESULT_TYPE)->type;
  if (type->instruction->opcode != SpvOpTypeStruct) return cursor_supported(cursor, type);
  const Cursor structure = {cursor->arena, cursor->module, type->instruction};
  return cursor_supported(cursor, cursor_type(&structure, 1 + member));
}

static void set_result(const GraphReader *reader, TosaResult result) {
  const Cursor *cursor = &reader->cursor;
  arena_require(cursor->arena, frit_graph_status(reader->graph));
  for (size_t i = 0; i < COUNT_OF(result.values) && result.values[i]; i++) {
    require_agreement(cursor, desc_of(reader, result.values[i]), result_type(cursor, i),
                      "the result");
  }
  reader->results[cursor->module->definitions[cursor_word(cursor, RESULT_ID)]->number] = result;
}

static const PortRange *range_operand(const Cursor *cursor, size_t operand, FritSpirvRole role) {
  const uint64_t index = cursor_integer(cursor, operand);
  SPIRV_REQUIRE(cursor, index < cursor->module->ranges[role].count, "the graph has no %s %" PRIu64,
                role == FRIT_SPIRV_INPUT ? "input" : "output", index);
  return &cursor->module->ranges[role].items[index];
}

static size_t port_in(const Cursor *cursor, const PortRange *range, uint64_t element) {
  SPIRV_REQUIRE(cursor, element < range->count, "an array of %zu tensors has no element %" PRIu64,
                range->count, element);
  return range->first + element;
}

/* The last operands are an input's or output's index and, for an array, an element's. */
static size_t port_operand(const Cursor *cursor, size_t operand, FritSpirvRole role) {
  const PortRange *range = range_operand(cursor, operand, role);
  const size_t expected = operand + 1 + range->is_array;
  if (cursor->at->count < expected)
    SPIRV_UNSUPPORTED(cursor, "Frit sets no array of tensors whole");
  SPIRV_REQUIRE(cursor, cursor->at->count == expected, "it has %zu operands, but takes %zu",
                cursor->at->count, expected);
  return port_in(cursor, range, range->is_array ? cursor_integer(cursor, operand + 1) : 0);
}

static void take_input(const GraphReader *reader, size_t index) {
  const FritSpirvPort *port = frit_spirv_port(reader->cursor.module, FRIT_SPIRV_INPUT, index);
  frit_graph_name_operators(reader->graph, port->name);
  set_result(
      reader,
      (TosaResult){{with_type(reader, reader->tensors[FRIT_SPIRV_INPUT][index].id, port->type)}});
}

/* The array of tensors that the instruction takes whole as an input, or NULL. */
static const PortRange *whole_array(const Cursor *cursor) {
  if (cursor->at->opcode != OP_GRAPH_INPUT || cursor->at->count > FIRST_ARGUMENT + 1) return NULL;
  const PortRange *range = range_operand(cursor, FIRST_ARGUMENT, FRIT_SPIRV_INPUT);
  return range->is_array ? range : NULL;
}

static void read_input(const GraphReader *reader) {
  if (whole_array(&reader->cursor)) return; /* OpCompositeExtract takes its tensors. */
  take_input(reader, port_operand(&reader->cursor, FIRST_ARGUMENT, FRIT_SPIRV_INPUT));
}

static void read_extract(const GraphReader *reader) {
  const Cursor *cursor = &reader->cursor;
  Cursor source = *cursor;
  source.at = cursor_definition(cursor, FIRST_ARGUMENT)->instruction;
  if (cursor->at->count > FIRST_ARGUMENT + 2)
    SPIRV_UNSUPPORTED(cursor, "OpCompositeExtract from a tensor");
  const PortRange *array = source.at > cursor->module->graph ? whole_array(&source) : NULL;
  if (array) {
    take_input(reader, port_in(cursor, array, cursor_word(cursor, FIRST_ARGUMENT + 1)));
    return;
  }
  const TosaResult *pair = result_operand(reader, FIRST_ARGUMENT);
  if (!pair->values[1]) SPIRV_UNSUPPORTED(cursor, "OpCompositeExtract from a tensor");
  const uint32_t member = cursor_word(cursor, FIRST_ARGUMENT + 1);
  SPIRV_REQUIRE(cursor, member < COUNT_OF(pair->values), "a pair has no member %" PRIu32, member);
  set_result(reader, (TosaResult){{pair->values[member]}});
}

static void read_operator(const GraphReader *reader) {
  const Cursor *cursor = &reader->cursor;
  Cursor import = *cursor;
  import.at =
      cursor_definition_of(cursor, INSTRUCTION_SET, DEFINES_INSTRUCTION_SET, "an instruction set")
          ->instruction;
  const char *set = cursor_string(&import, &(size_t){1});
  if (strncmp(set, non_semantic_prefix, strlen(non_semantic_prefix)) == 0) return;
  if (strcmp(set, tosa_set) != 0)
    SPIRV_UNSUPPORTED(cursor, "Frit has the instructions of %s, not of \"%s\"", tosa_set, set);

  const uint32_t number = cursor_word(cursor, INSTRUCTION_NUMBER);
  const TosaOperator *row = tosa_operator(number);
  SPIRV_REQUIRE(cursor, row, "%s has no instruction %" PRIu32, tosa_set, number);
  const size_t count = cursor->at->count - FIRST_TOSA_OPERAND;
  const size_t takes = strlen(row->roles);
  SPIRV_REQUIRE(cursor, count == takes || (row->takes_more && count > takes),
                "%s has %zu operands, but takes %zu", row->name, count, takes);
  const char *name =
      arena_format(cursor->arena, "%s_%" PRIu32, row->name, cursor_word(cursor, RESULT_ID));
  frit_graph_name_operators(reader->graph, name);

  FritValue *operands = ARENA_NEW(cursor->arena, FritValue, count);
  for (size_t i = 0; i < count; i++) operands[i] = value_operand(reader, FIRST_TOSA_OPERAND + i);
  const SpirvType *declared = result_type(cursor, 0);
  Tosa tosa = {cursor, reader->graph, row, operands, count, declared->element, declared};
  for (size_t i = 0; i < count; i++) {
    if (tosa_role(row, i) == TOSA_MOVED)
      tosa.result.is_unsigned |= result_operand(reader, FIRST_TOSA_OPERAND + i)->is_unsigned;
  }
  tosa_lower(&tosa);
  set_result(reader, tosa.result);
}

static void set_output(const GraphReader *reader, TosaResult *outputs) {
  const Cursor *cursor = &reader->cursor;
  const size_t index = port_operand(cursor, 1, FRIT_SPIRV_OUTPUT);
  const FritSpirvPort *port = frit_spirv_port(cursor->module, FRIT_SPIRV_OUTPUT, index);
  const SpirvType type = type_of_port(port);
  SPIRV_REQUIRE(cursor, !outputs[index].values[0], "%s is set twice", port->name);
  require_agreement(cursor, desc_of(reader, value_operand(reader, 0)), &type, port->name);
  outputs[index] = *result_operand(reader, 0);
}

static void add_output(const GraphReader *reader, size_t index, const TosaResult *result) {
  const FritSpirvPort *port = frit_spirv_port(reader->cursor.module, FRIT_SPIRV_OUTPUT, index);
  FritSpirvTensor *tensor = &reader->tensors[FRIT_SPIRV_OUTPUT][index];
  SPIRV_REQUIRE(&reader->cursor, result->values[0], "the graph never sets %s", port->name);
  frit_graph_name_operators(reader->graph, port->name);
  if (!tensor->desc) {
    const FritType type = result->is_unsigned ? tosa_unsigned(port->type) : port->type;
    tensor->id = frit_output(reader->graph, port->name, with_type(reader, result->values[0], type));
    return;
  }
  const SpirvType type = type_of_port(port);
  require_agreement(&reader->cursor, tensor->desc, &type, port->name);
  tensor->id =
      frit_output_as(reader->graph, port->name,
                     with_type(reader, result->values[0], tensor->desc->type), tensor->desc);
}

static void read_body(GraphReader *reader, TosaResult *outputs) {
  Cursor *cursor = &reader->cursor;
  for (cursor->at = cursor->module->graph + 1; cursor->at->opcode != OP_GRAPH_END; cursor->at++) {
    switch (cursor->at->opcode) {
      case OP_GRAPH_INPUT: read_input(reader); break;
      case SpvOpExtInst: read_operator(reader); break;
      case SpvOpCompositeExtract: read_extract(reader); break;
      case OP_GRAPH_SET_OUTPUT: set_output(reader, outputs); break;
      case SpvOpLine:
      case SpvOpNoLine: break;
      default:
        arena_fail(cursor->arena, FRIT_ERROR_INVALID, "a graph may not hold opcode %" PRIu32,
                   cursor->at->opcode);
    }
  }
}

static FritStatus read_graph(GraphReader *reader) {
  const Cursor *cursor = &reader->cursor;
  if (setjmp(cursor->arena->escape)) return cursor_failure(cursor);
  for (int role = 0; role < SPIRV_ROLE_COUNT; role++) {
    const FritSpirvPort *first = frit_spirv_port(cursor->module, role, 0);
    SPIRV_REQUIRE(cursor, !first || reader->tensors[role], "the array for %s is NULL", first->name);
  }
  const size_t output_count = frit_spirv_port_count(cursor->module, FRIT_SPIRV_OUTPUT);
  TosaResult *outputs = ARENA_NEW(cursor->arena, TosaResult, output_count);
  reader->results = ARENA_NEW(cursor->arena, TosaResult, cursor->module->definition_count);
  add_sources(reader, FRIT_SPIRV_INPUT);
  add_sources(reader, FRIT_SPIRV_CONSTANT);
  read_body(reader, outputs);
  for (size_t i = 0; i < output_count; i++) add_output(reader, i, &outputs[i]);
  frit_graph_name_operators(reader->graph, NULL);
  return frit_graph_status(reader->graph);
}

FritStatus frit_spirv_import(const FritSpirvModule *module, FritSpirvTensor *inputs,
                             FritSpirvTensor *constants, FritSpirvTensor *outputs,
                             FritOperatorGraph **graph) {
  if (graph) *graph = NULL;
  if (!module || !graph)
    return frit_fail(FRIT_ERROR_INVALID, "the module or the place for its graph is NULL");
  Arena arena = arena_limited("expanding the module");
  GraphReader reader = {{&arena, module}, frit_graph_create(), {inputs, constants, outputs}};
  if (!reader.graph) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a graph");
  const FritStatus status = read_graph(&reader);
  arena_release(&arena);
  if (status == FRIT_OK) {
    *graph = reader.graph;
  } else {
    frit_graph_destroy(reader.graph);
  }
  return status;
}
