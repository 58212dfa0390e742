/* Cuts a module into instructions, finds the entry point's graph and lists its ports. */
#include "import/spirv/module.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "import/file.h"

enum { HEADER_WORDS = 5, BOUND_WORD = 3, MAX_BOUND = 1 << 22, MAX_ARRAY_LENGTH = 256 };

/* A module may be of either byte order. */
static const uint32_t *read_words(const Cursor *cursor, const void *bytes, size_t size) {
  SPIRV_REQUIRE(cursor, bytes && size >= HEADER_WORDS * sizeof(uint32_t),
                "it ends at word %zu, which is too short for a SPIR-V module",
                size / sizeof(uint32_t));
  const size_t count = size / sizeof(uint32_t);
  uint32_t *words = arena_copy(cursor->arena, bytes, count, sizeof(uint32_t));
  if (words[0] == __builtin_bswap32(SpvMagicNumber)) {
    for (size_t i = 0; i < count; i++) words[i] = __builtin_bswap32(words[i]);
  }
  SPIRV_REQUIRE(cursor, words[0] == SpvMagicNumber, "it is not a SPIR-V module");
  SPIRV_REQUIRE(cursor, size % sizeof(uint32_t) == 0, "the module is cut short within word %zu",
                count);
  return words;
}

static void split_instructions(FritSpirvModule *module, const Cursor *cursor, const uint32_t *words,
                               size_t count) {
  for (size_t position = HEADER_WORDS; position < count;) {
    const size_t length = words[position] >> SpvWordCountShift;
    SPIRV_REQUIRE(cursor, length > 0 && length <= count - position,
                  "instruction at word %zu: its length is %zu, and the module has %zu words left",
                  position, length, count - position);
    VECTOR_PUSH(
        cursor->arena, &module->instructions,
        (Instruction){words[position] & SpvOpCodeMask, position, words + position + 1, length - 1});
    position += length;
  }
}

static const Instruction *end_of(const FritSpirvModule *module) {
  return module->instructions.items + module->instructions.count;
}

/* Leaves the cursor there, and gives the operand at which its interface starts. */
static size_t find_entry_point(Cursor *cursor, const char *name, size_t word_count) {
  const char *others = "";
  const Instruction *shader = NULL;
  for (size_t i = 0; i < cursor->module->instructions.count; i++) {
    cursor->at = &cursor->module->instructions.items[i];
    if (cursor->at->opcode == SpvOpEntryPoint && !shader) shader = cursor->at;
    if (cursor->at->opcode != OP_GRAPH_ENTRY_POINT) continue;
    size_t operand = 1;
    const char *own = cursor_string(cursor, &operand);
    if (!name || strcmp(own, name) == 0) return operand;
    others = arena_format(cursor->arena, "%.200s \"%.200s\"", others, own);
  }
  cursor->at = *others ? NULL : shader;
  SPIRV_REQUIRE(cursor, !cursor->at, "the module is a shader: its entry point is not a graph's");
  SPIRV_REQUIRE(
      cursor, *others,
      "the module ends at word %zu with no graph entry point: it is a shader, or is cut short",
      word_count);
  arena_fail(cursor->arena, FRIT_ERROR_INVALID, "the module has no graph \"%s\"; it has%s", name,
             others);
}

static void declare_all(FritSpirvModule *module, Cursor *cursor, const FritSpirvOptions *options) {
  bool is_in_function = false;
  for (cursor->at = module->instructions.items; cursor->at < end_of(module); cursor->at++) {
    if (cursor->at->opcode == SpvOpFunction) is_in_function = true;
    if (!is_in_function) spirv_declare(module, cursor, options);
    if (cursor->at->opcode == SpvOpFunctionEnd) is_in_function = false;
  }
}

static FritSpirvPort *add_port(FritSpirvModule *module, const Cursor *cursor, FritSpirvRole role,
                               const SpirvType *type, size_t number) {
  static const char *const words[SPIRV_ROLE_COUNT] = {"input", "constant", "output"};
  cursor_supported(cursor, type);
  SPIRV_REQUIRE(cursor, type->instruction->opcode == OP_TYPE_TENSOR, "%s %zu is not a tensor",
                words[role], number);
  FritSpirvPort port = {arena_format(cursor->arena, "%s_%zu", words[role], number), type->element,
                        type->rank};
  memcpy(port.extents, type->extents, sizeof(port.extents));
  VECTOR_PUSH(cursor->arena, &module->ports[role], port);
  return &module->ports[role].items[module->ports[role].count - 1];
}

static void add_variable(FritSpirvModule *module, const Cursor *cursor, FritSpirvRole role,
                         const SpirvType *type, const Definition *variable) {
  const PortRange range = {module->ports[role].count, type->item ? (size_t)type->extents[0] : 1,
                           type->item != NULL};
  VECTOR_PUSH(cursor->arena, &module->ranges[role], range);
  if (range.count > MAX_ARRAY_LENGTH) {
    SPIRV_UNSUPPORTED(cursor, "Frit has no arrays of over %d tensors", MAX_ARRAY_LENGTH);
  }
  for (uint32_t i = 0; i < range.count; i++) {
    FritSpirvPort *port =
        add_port(module, cursor, role, type->item ? type->item : type, range.first + i);
    port->set = variable->set;
    port->binding = variable->binding;
    port->array_element = i;
    port->position = variable->instruction->position;
  }
}

/* The cursor is at the entry point, which may come before its graph. */
static void read_interface(FritSpirvModule *module, const Cursor *cursor, size_t first_variable) {
  const uint32_t id = cursor_word(cursor, 0);
  const Definition *graph = module_find(module, id);
  SPIRV_REQUIRE(
      cursor,
      graph && graph->kind == DEFINES_GRAPH && graph->type->instruction->opcode == OP_TYPE_GRAPH,
      "%%%" PRIu32 " is not a graph", id);
  module->graph = graph->instruction;

  enum { INPUT_COUNT = 1, FIRST_PORT };
  const Cursor signature = {cursor->arena, module, graph->type->instruction};
  const size_t inputs = cursor_word(&signature, INPUT_COUNT);
  const size_t ports = signature.at->count - FIRST_PORT;
  SPIRV_REQUIRE(cursor, inputs < ports, "the graph's type has no output");
  SPIRV_REQUIRE(cursor, cursor->at->count - first_variable == ports,
                "it lists %zu variables for %zu inputs and outputs",
                cursor->at->count - first_variable, ports);
  for (size_t i = 0; i < ports; i++) {
    const SpirvType *type = cursor_type(&signature, FIRST_PORT + i);
    const Definition *variable =
        cursor_definition_of(cursor, first_variable + i, DEFINES_VARIABLE, "a variable");
    add_variable(module, cursor, i < inputs ? FRIT_SPIRV_INPUT : FRIT_SPIRV_OUTPUT, type, variable);
  }
}

/* Marks the definitions that the instruction takes as values. */
static void mark_values(const Cursor *cursor, bool *is_used) {
  size_t first = 0;
  size_t end = cursor->at->opcode == OP_GRAPH_SET_OUTPUT;
  if (cursor->at->opcode == SpvOpCompositeExtract) {
    first = FIRST_ARGUMENT;
    end = first + 1;
  } else if (cursor->at->opcode == SpvOpExtInst) {
    first = FIRST_TOSA_OPERAND;
    end = cursor->at->count;
  }
  for (size_t i = first; i < end; i++) {
    const uint32_t id = cursor_word(cursor, i);
    const Definition *used = module_find(cursor->module, id);
    if (used && used->instruction) is_used[used->number] = true;
  }
}

static void read_constants(FritSpirvModule *module, Cursor *cursor) {
  bool *is_used = ARENA_NEW(cursor->arena, bool, module->definition_count);
  for (cursor->at = module->graph; cursor->at->opcode != OP_GRAPH_END; cursor->at++) {
    SPIRV_REQUIRE(cursor, cursor->at + 1 < end_of(module), "the module ends within the graph");
    mark_values(cursor, is_used);
  }
  for (cursor->at = module->instructions.items; cursor->at < module->graph; cursor->at++) {
    if (cursor->at->opcode != OP_GRAPH_CONSTANT) continue;
    const uint32_t id = cursor_word(cursor, RESULT_ID);
    const Definition *constant = module_find(module, id);
    if (!constant || constant->instruction != cursor->at || !is_used[constant->number]) continue;
    const uint32_t number = cursor_word(cursor, FIRST_ARGUMENT);
    FritSpirvPort *port = add_port(module, cursor, FRIT_SPIRV_CONSTANT, constant->type, number);
    port->constant_id = number;
    port->position = cursor->at->position;
    VECTOR_PUSH(cursor->arena, &module->constants, constant);
  }
}

static FritStatus parse(FritSpirvModule *module, Cursor *cursor, const void *bytes, size_t size,
                        const FritSpirvOptions *options) {
  if (setjmp(cursor->arena->escape)) return cursor_failure(cursor);
  SPIRV_REQUIRE(cursor, options->specializations || !options->specialization_count,
                "the specializations are NULL");
  const uint32_t *words = read_words(cursor, bytes, size);
  module->bound = words[BOUND_WORD];
  SPIRV_REQUIRE(cursor, module->bound <= MAX_BOUND,
                "the module's bound, %" PRIu32 ", is past SPIR-V's limit", module->bound);
  module->definitions = ARENA_NEW(cursor->arena, Definition *, module->bound);
  split_instructions(module, cursor, words, size / sizeof(uint32_t));

  const size_t first_variable =
      find_entry_point(cursor, options->entry_point, size / sizeof(uint32_t));
  const Instruction *entry_point = cursor->at;
  declare_all(module, cursor, options);
  cursor->at = entry_point;
  read_interface(module, cursor, first_variable);
  read_constants(module, cursor);
  return FRIT_OK;
}

FritStatus frit_spirv_parse(const void *bytes, size_t size, const FritSpirvOptions *given,
                            FritSpirvModule **module) {
  if (!module) return frit_fail(FRIT_ERROR_INVALID, "the place for the module is NULL");
  *module = NULL;
  FritSpirvOptions options;
  TRY(sized_struct_read(given, "FritSpirvOptions", sizeof(options), &options));
  FritSpirvModule *made = calloc(1, sizeof(*made));
  if (!made) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a module");
  const FritStatus status = parse(made, &(Cursor){&made->arena, made}, bytes, size, &options);
  if (status == FRIT_OK) {
    *module = made;
  } else {
    frit_spirv_destroy(made);
  }
  return status;
}

FritStatus frit_spirv_load(const char *path, const FritSpirvOptions *options,
                           FritSpirvModule **module) {
  if (module) *module = NULL;
  if (!path) return frit_fail(FRIT_ERROR_INVALID, "the path is NULL");
  size_t size = 0;
  TRY(file_size(path, &size));
  void *bytes = malloc(size + 1);
  if (!bytes) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for \"%s\"", path);
  FritStatus status = file_read(path, 0, size, bytes);
  if (status == FRIT_OK) {
    status = frit_spirv_parse(bytes, size, options, module);
    if (status != FRIT_OK) frit_fail(status, "\"%s\": %s", path, frit_last_error());
  }
  free(bytes);
  return status;
}

void frit_spirv_destroy(FritSpirvModule *module) {
  if (module) arena_release(&module->arena);
  free(module);
}

size_t frit_spirv_port_count(const FritSpirvModule *module, FritSpirvRole role) {
  return module && (size_t)role < SPIRV_ROLE_COUNT ? module->ports[role].count : 0;
}

const FritSpirvPort *frit_spirv_port(const FritSpirvModule *module, FritSpirvRole role,
                                     size_t index) {
  return index < frit_spirv_port_count(module, role) ? &module->ports[role].items[index] : NULL;
}
