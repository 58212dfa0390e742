/* A composite's constituents are its slices along the first axis, down to scalars. A replicated one
 * has a single slice or a single scalar. */
#include "import/spirv/constant.h"

#include <string.h>

#include "frit/operators.h"

FritTensorDesc spirv_declared_desc(const Cursor *cursor, const SpirvType *type, const char *what) {
  SPIRV_REQUIRE(cursor, type->rank >= 0 && type->extents[0] >= 0,
                "the module leaves the shape of %s open, so it must be given", what);
  FritTensorDesc desc = {.size = sizeof(desc), .type = type->element, .rank = type->rank};
  memcpy(desc.extents, type->extents, sizeof(desc.extents));
  arena_require(cursor->arena, frit_desc_check(&desc));
  return desc;
}

/* What is undefined may as well be zero. */
static bool is_null(const Definition *constant) {
  const uint32_t opcode = constant->instruction->opcode;
  return opcode == SpvOpConstantNull || opcode == SpvOpUndef;
}

static const Definition *constituent(const Cursor *cursor, const Definition *composite,
                                     size_t index) {
  const Cursor own = {cursor->arena, cursor->module, composite->instruction};
  const SpirvType *whole = composite->type;
  const size_t expected = is_replicated(composite->instruction) ? 1 : (size_t)whole->extents[0];
  SPIRV_REQUIRE(cursor, whole->rank > 0 && own.at->count - FIRST_ARGUMENT == expected,
                "the constant at word %zu has the wrong number of constituents", own.at->position);
  const Definition *part = cursor_definition(&own, FIRST_ARGUMENT + index);
  if (part->kind == DEFINES_GRAPH_CONSTANT)
    SPIRV_UNSUPPORTED(cursor, "Frit has no composites of graph constants");
  const bool is_slice =
      part->type && part->type->rank == whole->rank - 1 &&
      !memcmp(part->type->extents, whole->extents + 1, (size_t)part->type->rank * sizeof(int64_t));
  const bool fits = part->kind == DEFINES_SCALAR ? is_slice || is_replicated(composite->instruction)
                                                 : is_slice && part->kind == DEFINES_COMPOSITE;
  SPIRV_REQUIRE(
      cursor, fits && part->type && !part->type->obstacle && part->type->element == whole->element,
      "the constant at word %zu has a constituent of the wrong type", own.at->position);
  return part;
}

static void write_scalar(uint64_t bits, size_t size, char *place) {
  const union {
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t whole;
  } forms[] = {[sizeof(uint8_t)].byte = (uint8_t)bits,
               [sizeof(uint16_t)].half = (uint16_t)bits,
               [sizeof(uint32_t)].word = (uint32_t)bits,
               [sizeof(uint64_t)].whole = bits};
  memcpy(place, &forms[size], size);
}

/* `place` starts as zeros. */
static void write_elements(const Cursor *cursor, const Definition *constant, size_t bytes,
                           char *place) {
  const size_t size = frit_type_size(constant->type->element);
  for (size_t at = 0; constant->kind == DEFINES_SCALAR && at < bytes; at += size)
    write_scalar(constant->bits, size, place + at);
  if (constant->kind == DEFINES_SCALAR || is_null(constant) || bytes == 0) return;
  const size_t count = constant->type->rank > 0 ? (size_t)constant->type->extents[0] : 1;
  for (size_t i = 0; i < count; i++) {
    const Definition *part =
        constituent(cursor, constant, is_replicated(constant->instruction) ? 0 : i);
    write_elements(cursor, part, bytes / count, place + i * (bytes / count));
  }
}

/* Null and replicated tensors take no memory. */
FritValue spirv_constant(const Cursor *cursor, FritOperatorGraph *graph,
                         const Definition *constant) {
  const FritTensorDesc desc =
      spirv_declared_desc(cursor, cursor_supported(cursor, constant->type), "a constant");
  const FritInts extents = {desc.extents, (size_t)desc.rank};
  if (is_null(constant)) return frit_fill(graph, desc.type, extents, 0);
  if (is_replicated(constant->instruction)) {
    return frit_broadcast(graph, spirv_constant(cursor, graph, constituent(cursor, constant, 0)),
                          extents);
  }
  const size_t bytes = frit_desc_bytes(&desc);
  char *data = ARENA_NEW(cursor->arena, char, bytes);
  write_elements(cursor, constant, bytes, data);
  const char *name =
      arena_format(cursor->arena, "literal_%" PRIu32, constant->instruction->operands[RESULT_ID]);
  return frit_constant(graph, name, &desc, data);
}
