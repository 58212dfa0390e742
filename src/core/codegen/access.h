/* Loads and stores in a hook, each as wide as the simplifier can prove safe. */
#ifndef FRIT_CORE_CODEGEN_ACCESS_H
#define FRIT_CORE_CODEGEN_ACCESS_H

#include "core/codegen/hook.h"

/* One element for each lane: `offset` counts elements, and both are of the hook's variables. */
typedef struct Access {
  const Tensor *tensor;
  const Index *offset;
  const Index *guard;
} Access;

/* Whether all lanes are one aligned 16-byte chunk under one guard. If so, `chunk` is that access
 * with its offset in chunks. */
bool access_is_chunk(Hook *hook, const Access *access, Access *chunk);

/* The bits of a piece of `bytes`, whose offset counts such pieces; zero where the guard fails. */
Operand access_read(Hook *hook, const Access *piece, int bytes);

Operand access_load(Hook *hook, const Access *access);
void access_store(Hook *hook, const Access *access, Operand value);

/* Keeps each lane's value in an array, and gives its name. */
const char *gather_lanes(Hook *hook, FritType type, Operand value);

/* The bits of `count` elements of such an array, from `first`: 4, 8 or 16 bytes. */
const char *encode_lanes(Hook *hook, FritType type, const char *array, int first, int count);

#endif
