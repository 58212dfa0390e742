/* Packs of descriptors. */
#include <stdlib.h>

#include "core/base/status.h"
#include "core/graph/descriptor.h"
#include "core/graph/pack.h"

struct FritTensorDescPack {
  Pack entries;
};

FritStatus frit_desc_pack_create(FritTensorDescPack **pack) {
  if (!pack) return frit_fail(FRIT_ERROR_INVALID, "the place for the pack is NULL");
  *pack = calloc(1, sizeof(**pack));
  if (!*pack) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a pack");
  (*pack)->entries.item_size = sizeof(FritTensorDesc);
  return FRIT_OK;
}

void frit_desc_pack_destroy(FritTensorDescPack *pack) {
  if (pack) pack_release(&pack->entries);
  free(pack);
}

static const Pack *entries_of(const FritTensorDescPack *pack) {
  return pack ? &pack->entries : NULL;
}

FritStatus frit_desc_pack_add(FritTensorDescPack *pack, FritTensorId id, FritRole role,
                              const FritTensorDesc *desc) {
  FritTensorDesc whole;
  TRY(desc_read(desc, &whole));
  return pack_add(pack ? &pack->entries : NULL, id, role, &whole);
}

const FritTensorDesc *frit_desc_pack_get(const FritTensorDescPack *pack, FritTensorId id) {
  return pack_get(entries_of(pack), id);
}

bool frit_desc_pack_remove(FritTensorDescPack *pack, FritTensorId id) {
  return pack && pack_remove(&pack->entries, id);
}

size_t frit_desc_pack_count(const FritTensorDescPack *pack, FritRole role) {
  return pack_count(entries_of(pack), role);
}

FritTensorId frit_desc_pack_id(const FritTensorDescPack *pack, FritRole role, size_t index) {
  return pack_id(entries_of(pack), role, index);
}

static bool items_equal(const void *a, const void *b) { return frit_desc_equal(a, b); }

bool frit_desc_pack_equal(const FritTensorDescPack *a, const FritTensorDescPack *b) {
  return pack_equal(entries_of(a), entries_of(b), items_equal);
}
