/* Ids usually come in rising order, and a look-up is then a bisection. */
#include "core/graph/pack.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/status.h"

enum { FIRST_CAPACITY = 4 };

static bool is_role(FritRole role) { return role == FRIT_SOURCE || role == FRIT_DESTINATION; }

static void *item_at(const Pack *pack, FritRole role, size_t index) {
  return pack->roles[role].items + index * pack->item_size;
}

static void *find(const Pack *pack, FritRole role, FritTensorId id, size_t *index) {
  if (pack_count(pack, role) == 0) return NULL;
  const PackList *list = &pack->roles[role];
  size_t end = list->count;
  *index = 0;
  while (!list->is_shuffled && end - *index > 1) {
    const size_t middle = *index + (end - *index) / 2;
    *(list->ids[middle] <= id ? index : &end) = middle;
  }
  for (; *index < end; ++*index) {
    if (list->ids[*index] == id) return item_at(pack, role, *index);
  }
  return NULL;
}

static bool remove_from(Pack *pack, FritRole role, FritTensorId id) {
  size_t index = 0;
  char *item = find(pack, role, id, &index);
  if (!item) return false;
  PackList *list = &pack->roles[role];
  const size_t later = --list->count - index;
  memmove(list->ids + index, list->ids + index + 1, later * sizeof(FritTensorId));
  memmove(item, item + pack->item_size, later * pack->item_size);
  return true;
}

/* `item` may lie in the list itself, so it is copied before the old items are freed. */
static FritStatus append(PackList *list, FritTensorId id, const void *item, size_t item_size) {
  char *items = list->items;
  if (list->count == list->capacity) {
    const size_t capacity = list->count ? 2 * list->count : FIRST_CAPACITY;
    FritTensorId *ids = realloc(list->ids, capacity * sizeof(FritTensorId));
    if (ids) list->ids = ids;
    items = ids ? malloc(capacity * item_size) : NULL;
    if (!items) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a pack's entry");
    if (list->count) memcpy(items, list->items, list->count * item_size);
    list->capacity = capacity;
  }
  memcpy(items + list->count * item_size, item, item_size);
  list->is_shuffled |= list->count > 0 && id < list->ids[list->count - 1];
  list->ids[list->count++] = id;
  if (items != list->items) free(list->items);
  list->items = items;
  return FRIT_OK;
}

void pack_release(Pack *pack) {
  for (int role = 0; role < ROLE_COUNT; role++) {
    free(pack->roles[role].ids);
    free(pack->roles[role].items);
    pack->roles[role] = (PackList){0};
  }
}

FritStatus pack_add(Pack *pack, FritTensorId id, FritRole role, const void *item) {
  if (!pack) return frit_fail(FRIT_ERROR_INVALID, "the pack is NULL");
  if (id == 0) return frit_fail(FRIT_ERROR_INVALID, "no tensor has id 0");
  if (!is_role(role)) return frit_fail(FRIT_ERROR_INVALID, "%d is not a role", (int)role);

  size_t index = 0;
  void *present = find(pack, role, id, &index);
  if (present) {
    memmove(present, item, pack->item_size);
    return FRIT_OK;
  }
  TRY(append(&pack->roles[role], id, item, pack->item_size));
  remove_from(pack, role == FRIT_SOURCE ? FRIT_DESTINATION : FRIT_SOURCE, id);
  return FRIT_OK;
}

const void *pack_get(const Pack *pack, FritTensorId id) {
  size_t index = 0;
  const void *source = find(pack, FRIT_SOURCE, id, &index);
  return source ? source : find(pack, FRIT_DESTINATION, id, &index);
}

bool pack_remove(Pack *pack, FritTensorId id) {
  return pack && (remove_from(pack, FRIT_SOURCE, id) || remove_from(pack, FRIT_DESTINATION, id));
}

size_t pack_count(const Pack *pack, FritRole role) {
  return pack && is_role(role) ? pack->roles[role].count : 0;
}

FritTensorId pack_id(const Pack *pack, FritRole role, size_t index) {
  return index < pack_count(pack, role) ? pack->roles[role].ids[index] : 0;
}

bool pack_equal(const Pack *a, const Pack *b, bool (*items_equal)(const void *, const void *)) {
  for (FritRole role = FRIT_SOURCE; is_role(role); role++) {
    if (pack_count(a, role) != pack_count(b, role)) return false;
    for (size_t index = 0; index < pack_count(a, role); index++) {
      size_t other_index = 0;
      const void *other = find(b, role, pack_id(a, role, index), &other_index);
      if (!other || !items_equal(item_at(a, role, index), other)) return false;
    }
  }
  return true;
}
