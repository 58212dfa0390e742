/* The container behind descriptor packs and tensor packs: items of one size, by id and by role. */
#ifndef FRIT_CORE_GRAPH_PACK_H
#define FRIT_CORE_GRAPH_PACK_H

#include "frit/descriptor.h"

enum { ROLE_COUNT = 2 };

/* Parallel arrays, in the order of adding. */
typedef struct PackList {
  FritTensorId *ids;
  char *items;
  size_t count;
  size_t capacity;
  bool is_shuffled; /* Some id came after a greater one. */
} PackList;

/* Starts as `{.item_size = sizeof(item)}`. Reading takes NULL as an empty pack. */
typedef struct Pack {
  size_t item_size;
  PackList roles[ROLE_COUNT];
} Pack;

void pack_release(Pack *pack);

/* Copies `item` in place of any with that id. Refuses id 0 and a number that is no role. */
FritStatus pack_add(Pack *pack, FritTensorId id, FritRole role, const void *item);

/* NULL if the id is absent. Valid until the pack changes. */
const void *pack_get(const Pack *pack, FritTensorId id);

bool pack_remove(Pack *pack, FritTensorId id);
size_t pack_count(const Pack *pack, FritRole role);

/* 0 past the last. */
FritTensorId pack_id(const Pack *pack, FritRole role, size_t index);

/* True when both give the same ids the same roles and equal items, in any order. */
bool pack_equal(const Pack *a, const Pack *b, bool (*items_equal)(const void *, const void *));

#endif
