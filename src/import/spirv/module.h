/* A parsed module: what each id is, and the instructions of one graph. */
#ifndef FRIT_IMPORT_SPIRV_MODULE_H
#define FRIT_IMPORT_SPIRV_MODULE_H

#include <inttypes.h>
#include <spirv/unified1/spirv.h>

#include "core/base/arena.h"
#include "frit/spirv.h"

/* Instructions that the distributions' SPIRV-Headers predate. */
enum {
  OP_TYPE_TENSOR = 4163,
  OP_GRAPH_CONSTANT = 4181,
  OP_GRAPH_ENTRY_POINT = 4182,
  OP_GRAPH = 4183,
  OP_GRAPH_INPUT = 4184,
  OP_GRAPH_SET_OUTPUT = 4185,
  OP_GRAPH_END = 4186,
  OP_TYPE_GRAPH = 4190,
  OP_CONSTANT_REPLICATE = 4461,
  OP_SPEC_CONSTANT_REPLICATE = 4462,
};

/* Where an instruction with a result has its operands. */
enum { RESULT_TYPE, RESULT_ID, FIRST_ARGUMENT };

/* And those of an OpExtInst. */
enum { INSTRUCTION_SET = FIRST_ARGUMENT, INSTRUCTION_NUMBER, FIRST_TOSA_OPERAND };

enum { SPIRV_ROLE_COUNT = FRIT_SPIRV_OUTPUT + 1 };

typedef struct Instruction {
  uint32_t opcode;
  size_t position; /* In words from the module's start. */
  const uint32_t *operands;
  size_t count;
} Instruction;

/* Of a composite constant: whether it lists one constituent for all. */
static inline bool is_replicated(const Instruction *constant) {
  return constant->opcode == OP_CONSTANT_REPLICATE ||
         constant->opcode == OP_SPEC_CONSTANT_REPLICATE;
}

/* A scalar has rank 0, and an array of scalars rank 1. */
typedef struct SpirvType {
  const Instruction *instruction;
  const char *obstacle; /* Why no tensor can have it, or NULL. */
  FritType element;
  int32_t rank;
  int64_t extents[FRIT_MAX_RANK];
  const struct SpirvType *item; /* Of an array of tensors, whose length is the first extent. */
} SpirvType;

typedef enum DefinitionKind {
  DEFINES_NOTHING, /* So far it has only been decorated. */
  DEFINES_INSTRUCTION_SET,
  DEFINES_TYPE,
  DEFINES_SCALAR,
  DEFINES_COMPOSITE,
  DEFINES_GRAPH_CONSTANT,
  DEFINES_VARIABLE,
  DEFINES_GRAPH,
  DEFINES_RESULT, /* Of an instruction in a graph. */
} DefinitionKind;

typedef struct Definition {
  DefinitionKind kind;
  const Instruction *instruction;
  const SpirvType *type; /* Itself, or that of its value. */
  uint64_t bits;         /* Of a scalar. */
  size_t number;         /* Counts the module's definitions from 0. */
  const FritSpirvSpecialization *specialization;
  uint32_t set;
  uint32_t binding;
} Definition;

/* The ports of one of a graph's inputs or outputs. */
typedef struct PortRange {
  size_t first;
  size_t count;
  bool is_array;
} PortRange;

struct FritSpirvModule {
  Arena arena;
  VECTOR(Instruction) instructions;
  Definition **definitions; /* By id. */
  uint32_t bound;
  size_t definition_count;
  const Instruction *graph; /* Its body follows, up to an OP_GRAPH_END. */
  VECTOR(FritSpirvPort) ports[SPIRV_ROLE_COUNT];
  VECTOR(PortRange) ranges[SPIRV_ROLE_COUNT]; /* Of inputs and outputs. */
  VECTOR(const Definition *) constants;       /* Beside their ports. */
};

/* NULL if the id is out of bounds, or nothing has named it. */
static inline const Definition *module_find(const FritSpirvModule *module, uint32_t id) {
  return id < module->bound ? module->definitions[id] : NULL;
}

/* Work on a module, at one of its instructions. Failures leave by the arena's escape. */
typedef struct Cursor {
  Arena *arena;
  const FritSpirvModule *module;
  const Instruction *at; /* Or NULL. */
} Cursor;

#define SPIRV_REQUIRE(cursor, condition, ...) \
  ((condition) ? (void)0 : arena_fail((cursor)->arena, FRIT_ERROR_INVALID, __VA_ARGS__))
#define SPIRV_UNSUPPORTED(cursor, ...) \
  arena_fail((cursor)->arena, FRIT_ERROR_UNSUPPORTED, __VA_ARGS__)

/* Puts the cursor's position before the message of the failure that ended its work. */
FritStatus cursor_failure(const Cursor *cursor);

uint32_t cursor_word(const Cursor *cursor, size_t operand);

/* Moves `operand` past the string. */
const char *cursor_string(const Cursor *cursor, size_t *operand);

/* What an operand names, which an earlier instruction has defined. */
const Definition *cursor_definition(const Cursor *cursor, size_t operand);

/* The same, of one kind. `what` describes that in a message. */
const Definition *cursor_definition_of(const Cursor *cursor, size_t operand, DefinitionKind kind,
                                       const char *what);

const SpirvType *cursor_type(const Cursor *cursor, size_t operand);

/* The value of an integer constant, taken as unsigned. */
uint64_t cursor_integer(const Cursor *cursor, size_t operand);

/* Fails for a type that no tensor can have. */
const SpirvType *cursor_supported(const Cursor *cursor, const SpirvType *type);

/* Records the instruction's result or decoration, if a graph could need it. */
void spirv_declare(FritSpirvModule *module, const Cursor *cursor, const FritSpirvOptions *options);

#endif
