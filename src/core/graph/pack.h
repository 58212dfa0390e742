/* The container behind descriptor packs and tensor packs: items of one size, by id and by role. */
#ifndef FRIT_CORE_GRAPH_PACK_H
#define FRIT_CORE_GRAPH_PACK_H

#include "frit/descriptor.h"

/* The slots of one kernel that may be reached by address. They fill the push constants that Vulkan
 * promises. */
enum { MAX_ADDRESSES = 16 };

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

/* A pack's sources take the first slots, and its destinations the rest. */
static inline uint32_t pack_slot_count(const FritTensorDescPack *pack) {
  return (uint32_t)(frit_desc_pack_count(pack, FRIT_SOURCE) +
                    frit_desc_pack_count(pack, FRIT_DESTINATION));
}

static inline FritTensorId pack_slot_id(const FritTensorDescPack *pack, size_t slot) {
  const size_t source_count = frit_desc_pack_count(pack, FRIT_SOURCE);
  if (slot < source_count) return frit_desc_pack_id(pack, FRIT_SOURCE, slot);
  return frit_desc_pack_id(pack, FRIT_DESTINATION, slot - source_count);
}

#endif
