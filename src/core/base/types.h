/* One number of any element type, on the host. */
#ifndef FRIT_CORE_BASE_TYPES_H
#define FRIT_CORE_BASE_TYPES_H

#include "frit/types.h"

/* `real` for a float type. `integer` for the rest: bool is 0 or 1, and u64 keeps its bits. */
typedef union Scalar {
  double real;
  int64_t integer;
} Scalar;

/* The type that arithmetic on `type` yields: f32 for f16 and bf16, else `type` itself. */
FritType type_widened(FritType type);

/* True for floats too. */
bool type_is_signed(FritType type);

Scalar scalar_load(FritType type, const void *data, size_t index);
void scalar_store(FritType type, void *data, size_t index, Scalar value);

/* What FRIT_OP_CAST does. */
Scalar scalar_cast(Scalar value, FritType from, FritType to);

/* `number`, cast to `type`. */
Scalar scalar_of(FritType type, double number);

#endif
