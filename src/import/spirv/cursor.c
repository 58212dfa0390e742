/* Checked reading of an instruction's operands. */
#include <limits.h>

#include "import/spirv/module.h"

FritStatus cursor_failure(const Cursor *cursor) {
  if (!cursor->at) return cursor->arena->status;
  return frit_fail(cursor->arena->status, "instruction at word %zu: %s", cursor->at->position,
                   frit_last_error());
}

uint32_t cursor_word(const Cursor *cursor, size_t operand) {
  SPIRV_REQUIRE(cursor, operand < cursor->at->count, "it has %zu operands, which is too few",
                cursor->at->count);
  return cursor->at->operands[operand];
}

const char *cursor_string(const Cursor *cursor, size_t *operand) {
  char *text = ARENA_NEW(cursor->arena, char, cursor->at->count * sizeof(uint32_t) + 1);
  for (char *end = text;;) {
    const uint32_t word = cursor_word(cursor, (*operand)++);
    for (size_t byte = 0; byte < sizeof(word); byte++) {
      *end = (char)(word >> byte * CHAR_BIT);
      if (!*end++) return text;
    }
  }
}

const Definition *cursor_definition(const Cursor *cursor, size_t operand) {
  const uint32_t id = cursor_word(cursor, operand);
  const Definition *found = module_find(cursor->module, id);
  SPIRV_REQUIRE(cursor, found && found->instruction && found->instruction < cursor->at,
                "no earlier type, constant or tensor has id %%%" PRIu32, id);
  return found;
}

const Definition *cursor_definition_of(const Cursor *cursor, size_t operand, DefinitionKind kind,
                                       const char *what) {
  const Definition *found = cursor_definition(cursor, operand);
  SPIRV_REQUIRE(cursor, found->kind == kind, "%%%" PRIu32 " is not %s",
                cursor_word(cursor, operand), what);
  return found;
}

const SpirvType *cursor_type(const Cursor *cursor, size_t operand) {
  return cursor_definition_of(cursor, operand, DEFINES_TYPE, "a type")->type;
}

uint64_t cursor_integer(const Cursor *cursor, size_t operand) {
  const Definition *found =
      cursor_definition_of(cursor, operand, DEFINES_SCALAR, "a scalar constant");
  SPIRV_REQUIRE(cursor, found->type->instruction->opcode == SpvOpTypeInt,
                "%%%" PRIu32 " is not an integer", cursor_word(cursor, operand));
  return found->bits;
}

const SpirvType *cursor_supported(const Cursor *cursor, const SpirvType *type) {
  if (type->obstacle) SPIRV_UNSUPPORTED(cursor, "Frit has no %s", type->obstacle);
  return type;
}
