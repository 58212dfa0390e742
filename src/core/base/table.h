/* A hash table from byte strings to pointers, in an arena. */
#ifndef FRIT_CORE_BASE_TABLE_H
#define FRIT_CORE_BASE_TABLE_H

#include "core/base/arena.h"

/* Zero is an empty table. */
typedef struct Table {
  struct TableEntry **buckets;
  size_t count;
  size_t capacity;
} Table;

/* The place of a key's value, which starts as NULL and never moves. The key is copied, and must
 * have no padding bytes. */
const void **table_slot(Arena *arena, Table *table, const void *key, size_t key_bytes)
    __attribute__((nonnull));

#endif
