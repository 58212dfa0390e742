/* Types, constants and decorations. What only shaders use is passed over. */
#include <limits.h>

#include "import/spirv/module.h"

enum { WORD_BITS = 32, ENCODING_BF16 = 0 };

static Definition *entry_of(FritSpirvModule *module, const Cursor *cursor, size_t operand) {
  const uint32_t id = cursor_word(cursor, operand);
  SPIRV_REQUIRE(cursor, id > 0 && id < module->bound,
                "id %%%" PRIu32 " is outside the module's bound, %" PRIu32, id, module->bound);
  if (!module->definitions[id]) module->definitions[id] = ARENA_NEW(cursor->arena, Definition, 1);
  return module->definitions[id];
}

static Definition *define(FritSpirvModule *module, const Cursor *cursor, size_t operand,
                          DefinitionKind kind) {
  Definition *definition = entry_of(module, cursor, operand);
  SPIRV_REQUIRE(cursor, !definition->instruction, "%%%" PRIu32 " is defined twice",
                cursor_word(cursor, operand));
  definition->kind = kind;
  definition->instruction = cursor->at;
  definition->number = module->definition_count++;
  return definition;
}

static Definition *define_value(FritSpirvModule *module, const Cursor *cursor,
                                DefinitionKind kind) {
  Definition *definition = define(module, cursor, RESULT_ID, kind);
  definition->type = cursor_type(cursor, RESULT_TYPE);
  return definition;
}

static void decorate(FritSpirvModule *module, const Cursor *cursor,
                     const FritSpirvOptions *options) {
  Definition *target = entry_of(module, cursor, 0);
  const uint32_t decoration = cursor_word(cursor, 1);
  if (decoration == SpvDecorationDescriptorSet) target->set = cursor_word(cursor, 2);
  if (decoration == SpvDecorationBinding) target->binding = cursor_word(cursor, 2);
  for (size_t i = 0; decoration == SpvDecorationSpecId && i < options->specialization_count; i++) {
    if (options->specializations[i].id == cursor_word(cursor, 2))
      target->specialization = &options->specializations[i];
  }
}

/* A group's decorations come before it is applied. */
static void decorate_as_group(FritSpirvModule *module, const Cursor *cursor) {
  const Definition *group = entry_of(module, cursor, 0);
  for (size_t i = 1; i < cursor->at->count; i++) {
    Definition *target = entry_of(module, cursor, i);
    if (group->set) target->set = group->set;
    if (group->binding) target->binding = group->binding;
    if (group->specialization) target->specialization = group->specialization;
  }
}

static bool is_scalar(const SpirvType *type) {
  const uint32_t opcode = type->instruction->opcode;
  return opcode == SpvOpTypeBool || opcode == SpvOpTypeInt || opcode == SpvOpTypeFloat;
}

static SpirvType number_type(const Cursor *cursor) {
  static const FritType integers[] = {FRIT_I8, FRIT_I16, FRIT_I32, FRIT_I64};
  static const FritType floats[] = {FRIT_F16, FRIT_F32, FRIT_F64};
  static const FritType encoded[] = {FRIT_BF16};
  const FritType *choices = integers;
  size_t count = COUNT_OF(integers);
  if (cursor->at->opcode == SpvOpTypeFloat) {
    const bool is_encoded = cursor->at->count > 2;
    choices = is_encoded ? encoded : floats;
    count = is_encoded ? cursor_word(cursor, 2) == ENCODING_BF16 : COUNT_OF(floats);
  }
  const uint32_t width = cursor_word(cursor, 1);
  for (size_t i = 0; i < count; i++) {
    if (frit_type_size(choices[i]) * CHAR_BIT == width) return (SpirvType){.element = choices[i]};
  }
  const char *kind = choices == integers ? "integers" : "floats";
  return (SpirvType){.obstacle =
                         arena_format(cursor->arena, "such %" PRIu32 "-bit %s", width, kind)};
}

static int64_t extent_operand(const Cursor *cursor, size_t operand) {
  const uint64_t extent = cursor_integer(cursor, operand);
  SPIRV_REQUIRE(cursor, extent <= UINT32_MAX, "an extent is %" PRIu64, extent);
  return (int64_t)extent;
}

static SpirvType array_type(const Cursor *cursor) {
  const SpirvType *item = cursor_type(cursor, 1);
  if (item->instruction->opcode == OP_TYPE_TENSOR) {
    return (SpirvType){.obstacle = "operations on arrays of tensors",
                       .extents = {extent_operand(cursor, 2)},
                       .item = item};
  }
  if (!is_scalar(item)) return (SpirvType){.obstacle = "arrays of composites"};
  return (SpirvType){.obstacle = item->obstacle,
                     .element = item->element,
                     .rank = 1,
                     .extents = {extent_operand(cursor, 2)}};
}

static void read_tensor_shape(const Cursor *cursor, SpirvType *type) {
  Cursor shape = *cursor;
  shape.at = cursor_definition_of(cursor, 3, DEFINES_COMPOSITE, "an array constant")->instruction;
  const bool repeats = is_replicated(shape.at);
  SPIRV_REQUIRE(cursor, repeats || shape.at->count == FIRST_ARGUMENT + (size_t)type->rank,
                "the shape does not have %d extents", type->rank);
  for (int axis = 0; axis < type->rank; axis++) {
    type->extents[axis] = extent_operand(&shape, FIRST_ARGUMENT + (repeats ? 0 : (size_t)axis));
  }
}

static SpirvType tensor_type(const Cursor *cursor) {
  SpirvType type = *cursor_type(cursor, 1);
  SPIRV_REQUIRE(cursor, is_scalar(&type), "a tensor's elements must be scalars");
  const int64_t rank = cursor->at->count > 2 ? extent_operand(cursor, 2) : FRIT_SPIRV_UNKNOWN;
  if (rank > FRIT_MAX_RANK) return (SpirvType){.obstacle = "tensors of so high a rank"};
  type.rank = (int32_t)rank;
  for (int axis = 0; axis < type.rank; axis++) type.extents[axis] = FRIT_SPIRV_UNKNOWN;
  if (cursor->at->count > 3) read_tensor_shape(cursor, &type);
  return type;
}

static SpirvType read_type(const Cursor *cursor) {
  switch (cursor->at->opcode) {
    case SpvOpTypeBool: return (SpirvType){.element = FRIT_BOOL};
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return number_type(cursor);
    case SpvOpTypeArray: return array_type(cursor);
    case OP_TYPE_TENSOR: return tensor_type(cursor);
    case SpvOpTypeRuntimeArray: return (SpirvType){.obstacle = "arrays of open length"};
    default: return (SpirvType){.obstacle = "such type of value"};
  }
}

static void declare_type(FritSpirvModule *module, const Cursor *cursor) {
  SpirvType *type = ARENA_NEW(cursor->arena, SpirvType, 1);
  *type = read_type(cursor);
  type->instruction = cursor->at;
  define(module, cursor, 0, DEFINES_TYPE)->type = type;
}

/* The arithmetic that sizes are made of. */
static uint64_t compute_constant(const Cursor *cursor) {
  const uint32_t opcode = cursor_word(cursor, FIRST_ARGUMENT);
  if (opcode != SpvOpIAdd && opcode != SpvOpISub && opcode != SpvOpIMul && opcode != SpvOpUDiv) {
    SPIRV_UNSUPPORTED(cursor, "OpSpecConstantOp with opcode %" PRIu32, opcode);
  }
  const uint64_t a = cursor_integer(cursor, FIRST_ARGUMENT + 1);
  const uint64_t b = cursor_integer(cursor, FIRST_ARGUMENT + 2);
  if (opcode == SpvOpIAdd || opcode == SpvOpISub) return opcode == SpvOpIAdd ? a + b : a - b;
  if (opcode == SpvOpIMul) return a * b;
  SPIRV_REQUIRE(cursor, b != 0, "it divides by zero");
  return a / b;
}

static uint64_t scalar_bits(const Cursor *cursor, size_t width) {
  switch (cursor->at->opcode) {
    case SpvOpConstantTrue:
    case SpvOpSpecConstantTrue: return 1;
    case SpvOpSpecConstantOp: return compute_constant(cursor);
    case SpvOpConstant:
    case SpvOpSpecConstant: {
      const uint64_t high = width > WORD_BITS ? cursor_word(cursor, FIRST_ARGUMENT + 1) : 0;
      return high << WORD_BITS | cursor_word(cursor, FIRST_ARGUMENT);
    }
    default: return 0;
  }
}

static void declare_scalar(FritSpirvModule *module, const Cursor *cursor) {
  Definition *scalar = define_value(module, cursor, DEFINES_SCALAR);
  if (cursor->at->opcode == SpvOpSpecConstantOp && !is_scalar(scalar->type))
    SPIRV_UNSUPPORTED(cursor, "OpSpecConstantOp of composites");
  SPIRV_REQUIRE(cursor, is_scalar(scalar->type), "the constant's type is not a scalar");
  const size_t width = frit_type_size(scalar->type->element) * CHAR_BIT;
  const uint64_t bits =
      scalar->specialization ? scalar->specialization->bits : scalar_bits(cursor, width);
  scalar->bits = scalar->type->element == FRIT_BOOL
                     ? bits != 0
                     : bits & UINT64_MAX >> (sizeof(bits) * CHAR_BIT - width);
  scalar->specialization = NULL; /* It is the caller's. */
}

static bool is_type(uint32_t opcode) {
  return (opcode >= SpvOpTypeVoid && opcode <= SpvOpTypePipe) || opcode == OP_TYPE_TENSOR ||
         opcode == OP_TYPE_GRAPH;
}

void spirv_declare(FritSpirvModule *module, const Cursor *cursor, const FritSpirvOptions *options) {
  if (is_type(cursor->at->opcode)) declare_type(module, cursor);
  switch (cursor->at->opcode) {
    case SpvOpDecorate: decorate(module, cursor, options); break;
    case SpvOpGroupDecorate: decorate_as_group(module, cursor); break;
    case SpvOpExtInstImport: define(module, cursor, 0, DEFINES_INSTRUCTION_SET); break;
    case SpvOpUndef:
    case SpvOpConstantNull:
      if (is_scalar(cursor_type(cursor, RESULT_TYPE))) {
        declare_scalar(module, cursor);
      } else {
        define_value(module, cursor, DEFINES_COMPOSITE);
      }
      break;
    case SpvOpConstantTrue:
    case SpvOpConstantFalse:
    case SpvOpConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse:
    case SpvOpSpecConstant:
    case SpvOpSpecConstantOp: declare_scalar(module, cursor); break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case OP_CONSTANT_REPLICATE:
    case OP_SPEC_CONSTANT_REPLICATE: define_value(module, cursor, DEFINES_COMPOSITE); break;
    case OP_GRAPH_CONSTANT: define_value(module, cursor, DEFINES_GRAPH_CONSTANT); break;
    case SpvOpVariable: define_value(module, cursor, DEFINES_VARIABLE); break;
    case OP_GRAPH: define_value(module, cursor, DEFINES_GRAPH); break;
    case OP_GRAPH_INPUT:
    case SpvOpExtInst:
    case SpvOpCompositeExtract: define_value(module, cursor, DEFINES_RESULT); break;
    default: break;
  }
}
