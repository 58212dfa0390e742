/* Packs of tensors, each of which the pack owns a share of. */
#include <stdlib.h>

#include "core/base/status.h"
#include "core/graph/pack.h"
#include "runtime/tensor.h"

struct FritTensorPack {
  Pack entries; /* Of pointers to tensors. */
};

static const Pack *entries_of(const FritTensorPack *pack) { return pack ? &pack->entries : NULL; }

static FritTensor *tensor_in(const void *entry) {
  return entry ? *(FritTensor *const *)entry : NULL;
}

FritStatus frit_tensor_pack_create(FritTensorPack **pack) {
  if (!pack) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_pack_create: `pack` is NULL");
  *pack = malloc(sizeof(FritTensorPack));
  if (!*pack) return no_host_memory();
  (*pack)->entries = (Pack){.item_size = sizeof(FritTensor *)};
  return FRIT_OK;
}

void frit_tensor_pack_destroy(FritTensorPack *pack) {
  if (!pack) return;
  for (FritRole role = FRIT_SOURCE; role <= FRIT_DESTINATION; role++) {
    for (size_t i = 0; i < frit_tensor_pack_count(pack, role); i++) {
      frit_tensor_destroy(frit_tensor_pack_get(pack, frit_tensor_pack_id(pack, role, i)));
    }
  }
  pack_release(&pack->entries);
  free(pack);
}

FritStatus frit_tensor_pack_add(FritTensorPack *pack, FritTensorId id, FritRole role,
                                FritTensor *tensor) {
  if (!pack) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_pack_add: `pack` is NULL");
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_pack_add: `tensor` is NULL");
  FritTensor *replaced = frit_tensor_pack_get(pack, id);
  TRY(pack_add(&pack->entries, id, role, &tensor));
  (void)tensor_retain(tensor);
  frit_tensor_destroy(replaced);
  return FRIT_OK;
}

FritTensor *frit_tensor_pack_get(const FritTensorPack *pack, FritTensorId id) {
  return tensor_in(pack_get(entries_of(pack), id));
}

const FritTensor *tensor_pack_find(const FritTensorPack *pack, FritTensorId id, FritRole role) {
  for (size_t i = 0; i < frit_tensor_pack_count(pack, role); i++) {
    if (frit_tensor_pack_id(pack, role, i) == id) return frit_tensor_pack_get(pack, id);
  }
  return NULL;
}

FritStatus tensor_pack_add_all(FritTensorPack *pack, const FritTensorPack *from) {
  for (FritRole role = FRIT_SOURCE; role <= FRIT_DESTINATION; role++) {
    for (size_t i = 0; i < frit_tensor_pack_count(from, role); i++) {
      const FritTensorId id = frit_tensor_pack_id(from, role, i);
      TRY(frit_tensor_pack_add(pack, id, role, frit_tensor_pack_get(from, id)));
    }
  }
  return FRIT_OK;
}

bool frit_tensor_pack_remove(FritTensorPack *pack, FritTensorId id) {
  FritTensor *tensor = frit_tensor_pack_get(pack, id);
  if (!tensor) return false;
  frit_tensor_destroy(tensor);
  return pack_remove(&pack->entries, id);
}

size_t frit_tensor_pack_count(const FritTensorPack *pack, FritRole role) {
  return pack_count(entries_of(pack), role);
}

FritTensorId frit_tensor_pack_id(const FritTensorPack *pack, FritRole role, size_t index) {
  return pack_id(entries_of(pack), role, index);
}

static bool hold_same_tensor(const void *a, const void *b) { return tensor_in(a) == tensor_in(b); }

bool frit_tensor_pack_equal(const FritTensorPack *a, const FritTensorPack *b) {
  return pack_equal(entries_of(a), entries_of(b), hold_same_tensor);
}

static FritStatus add_new_tensors(FritContext *context, const FritTensorDescPack *descs,
                                  FritTensorPack *pack) {
  for (FritRole role = FRIT_SOURCE; role <= FRIT_DESTINATION; role++) {
    for (size_t i = 0; i < frit_desc_pack_count(descs, role); i++) {
      const FritTensorId id = frit_desc_pack_id(descs, role, i);
      FritTensor *tensor = NULL;
      TRY(frit_tensor_create(context, frit_desc_pack_get(descs, id), &tensor));
      const FritStatus status = frit_tensor_pack_add(pack, id, role, tensor);
      frit_tensor_destroy(tensor);
      TRY(status);
    }
  }
  return FRIT_OK;
}

FritStatus frit_tensor_pack_allocate(FritContext *context, const FritTensorDescPack *descs,
                                     FritTensorPack **pack) {
  if (!pack) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_pack_allocate: `pack` is NULL");
  *pack = NULL;
  if (!context || !descs) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_pack_allocate: `%s` is NULL",
                     context ? "descs" : "context");
  }
  TRY(frit_tensor_pack_create(pack));
  const FritStatus status = add_new_tensors(context, descs, *pack);
  if (status != FRIT_OK) {
    frit_tensor_pack_destroy(*pack);
    *pack = NULL;
  }
  return status;
}
