/* Separate chaining, so that a slot stays put while the table grows. */
#include "core/base/table.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 16 };

typedef struct TableEntry {
  struct TableEntry *next;
  const void *value;
  uint64_t hash;
  size_t key_bytes;
  char key[];
} TableEntry;

static void link_entry(Table *table, TableEntry *entry) {
  TableEntry **bucket = &table->buckets[entry->hash % table->capacity];
  entry->next = *bucket;
  *bucket = entry;
}

static void grow(Arena *arena, Table *table) {
  const Table old = *table;
  const size_t capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
  table->buckets = ARENA_NEW(arena, TableEntry *, capacity);
  table->capacity = capacity;
  for (size_t i = 0; i < old.capacity; i++) {
    while (old.buckets[i]) {
      TableEntry *entry = old.buckets[i];
      old.buckets[i] = entry->next;
      link_entry(table, entry);
    }
  }
}

const void **table_slot(Arena *arena, Table *table, const void *key, size_t key_bytes) {
  if (table->count == table->capacity) grow(arena, table);
  const uint64_t hash = XXH64(key, key_bytes, 0);
  for (TableEntry *entry = table->buckets[hash % table->capacity]; entry; entry = entry->next) {
    if (entry->key_bytes == key_bytes && !memcmp(entry->key, key, key_bytes)) return &entry->value;
  }
  TableEntry *entry = arena_allocate(arena, 1, sizeof(TableEntry) + key_bytes);
  entry->hash = hash;
  entry->key_bytes = key_bytes;
  memcpy(entry->key, key, key_bytes);
  link_entry(table, entry);
  table->count++;
  return &entry->value;
}
