/* How types, numbers and scalar operations are written in a kernel. */
#ifndef FRIT_CORE_CODEGEN_SPELLING_H
#define FRIT_CORE_CODEGEN_SPELLING_H

#include "core/base/arena.h"
#include "core/ir/scalar.h"

/* The 32-bit or 64-bit type that holds `type` in registers, and that type's name in a kernel. */
FritType register_type(FritType type);
const char *register_name(FritType type);

/* What follows `encode_` and `decode_` for that type. */
static inline const char *register_format(FritType type) {
  return frit_type_name(register_type(type));
}

const char *spell_literal(Arena *arena, FritType type, Scalar number);

/* The operands are names, or need no parentheses. `type` is the last operand's. */
const char *spell_operation(Arena *arena, FritOp op, FritType type, const char *const *operands);
const char *spell_cast(Arena *arena, const char *operand, FritType from, FritType to);
const char *spell_bit_cast(Arena *arena, const char *operand, FritType from, FritType to);

/* Kernels count in 32 bits. Fails as unsupported for a number that they could not hold. */
void require_32_bits(Arena *arena, int64_t number);

#endif
