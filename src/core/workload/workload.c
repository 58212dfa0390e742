/* A workload's life, and reading and comparing workloads. */
#include "core/workload/workload.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/base/status.h"

FritStatus workload_create(FritWorkload **workload) {
  *workload = calloc(1, sizeof(FritWorkload));
  if (!*workload) {
    (void)frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a workload");
    return FRIT_ERROR_OUT_OF_MEMORY;
  }
  workload_retain(*workload)->build_start_ns = clock_ns();
  return FRIT_OK;
}

FritStatus workload_settle(FritStatus status, FritWorkload *made, FritWorkload **workload) {
  if (status == FRIT_OK) {
    if (!made->original) made->build_ns = clock_ns() - made->build_start_ns;
    *workload = made;
  } else {
    frit_workload_destroy(made);
  }
  return status;
}

FritTensorDescPack *workload_new_pack(FritWorkload *workload) {
  VECTOR_PUSH(&workload->arena, &workload->packs, NULL);
  FritTensorDescPack **pack = &workload->packs.items[workload->packs.count - 1];
  arena_require(&workload->arena, frit_desc_pack_create(pack));
  return *pack;
}

void workload_view(const FritWorkload *workload, FritWorkload *view) {
  view->target = workload->target;
  view->interface = workload->interface;
  view->tensors = workload->tensors;
  memcpy(view->region_bytes, workload->region_bytes, sizeof(view->region_bytes));
  memcpy(view->kernels, workload->kernels, sizeof(view->kernels));
  view->build_start_ns = workload->build_start_ns;
  view->build_ns = workload->build_ns;
}

Blob *workload_data(const FritWorkload *workload, size_t index) {
  return workload->tensors.items[index].data ? workload->blobs.items[index] : NULL;
}

static FritStatus forget_data(FritWorkload *copy) {
  if (setjmp(copy->arena.escape)) return copy->arena.status;
  copy->tensors.items =
      arena_copy(&copy->arena, copy->tensors.items, copy->tensors.count, sizeof(FritTensorInfo));
  for (size_t i = 0; i < copy->tensors.count; i++) copy->tensors.items[i].data = NULL;
  return FRIT_OK;
}

FritStatus workload_copy_without_data(const FritWorkload *workload, FritWorkload **copy) {
  FritWorkload *made = NULL;
  TRY(workload_create(&made));
  made->original = workload_retain(workload);
  workload_view(workload, made);
  return workload_settle(forget_data(made), made, copy);
}

FritWorkload *workload_retain(const FritWorkload *workload) {
  FritWorkload *shared = (FritWorkload *)workload;
  atomic_fetch_add(&shared->owners, 1);
  return shared;
}

void workload_release(FritWorkload *workload) {
  if (!workload || atomic_fetch_sub(&workload->owners, 1) > 1) return;
  for (size_t i = 0; i < workload->packs.count; i++) {
    frit_desc_pack_destroy(workload->packs.items[i]);
  }
  workload_release(workload->original);
  arena_release(&workload->arena);
  free(workload);
}

void frit_workload_destroy(FritWorkload *workload) {
  if (!workload) return;
  for (size_t i = 0; i < workload->blobs.count; i++) blob_release(workload->blobs.items[i]);
  workload_release(workload);
}

const FritTarget *frit_workload_target(const FritWorkload *workload) {
  return workload ? &workload->target : NULL;
}

const FritTensorDescPack *frit_workload_interface(const FritWorkload *workload) {
  return workload ? workload->interface : NULL;
}

uint64_t frit_workload_region_bytes(const FritWorkload *workload, FritRegion region) {
  return workload && (size_t)region < COUNT_OF(workload->region_bytes)
             ? workload->region_bytes[region]
             : 0;
}

size_t frit_workload_tensor_count(const FritWorkload *workload) {
  return workload ? workload->tensors.count : 0;
}

const FritTensorInfo *frit_workload_tensor(const FritWorkload *workload, size_t index) {
  return index < frit_workload_tensor_count(workload) ? &workload->tensors.items[index] : NULL;
}

int compare_tensor_ids(const void *left, const void *right) {
  const FritTensorId a = ((const FritTensorInfo *)left)->id;
  const FritTensorId b = ((const FritTensorInfo *)right)->id;
  return (a > b) - (a < b);
}

const FritTensorInfo *frit_workload_find_tensor(const FritWorkload *workload, FritTensorId id) {
  if (!frit_workload_tensor_count(workload)) return NULL;
  return bsearch(&(FritTensorInfo){.id = id}, workload->tensors.items, workload->tensors.count,
                 sizeof(FritTensorInfo), compare_tensor_ids);
}

size_t frit_workload_kernel_count(const FritWorkload *workload, FritStage stage) {
  return workload && (size_t)stage < COUNT_OF(workload->kernels) ? workload->kernels[stage].count
                                                                 : 0;
}

const FritKernelInfo *frit_workload_kernel(const FritWorkload *workload, FritStage stage,
                                           size_t index) {
  if (index >= frit_workload_kernel_count(workload, stage)) return NULL;
  return &workload->kernels[stage].items[index];
}

static bool tensors_equal(const FritTensorInfo *a, const FritTensorInfo *b) {
  if (a->id != b->id || a->region != b->region || a->offset != b->offset ||
      !frit_desc_equal(a->desc, b->desc)) {
    return false;
  }
  return a->data && b->data ? memcmp(a->data, b->data, frit_desc_bytes(a->desc)) == 0
                            : a->data == b->data;
}

static bool same_slots(const FritTensorDescPack *a, const FritTensorDescPack *b, FritRole role) {
  for (size_t i = 0; i <= frit_desc_pack_count(a, role); i++) {
    if (frit_desc_pack_id(a, role, i) != frit_desc_pack_id(b, role, i)) return false;
  }
  return true;
}

/* The grid follows from the source, and the dependencies from the bindings. */
static bool kernels_equal(const FritKernelInfo *a, const FritKernelInfo *b) {
  return strcmp(a->source, b->source) == 0 && same_slots(a->bindings, b->bindings, FRIT_SOURCE) &&
         same_slots(a->bindings, b->bindings, FRIT_DESTINATION);
}

bool frit_workload_equal(const FritWorkload *a, const FritWorkload *b) {
  if (!a || !b) return a == b;
  if (a->tensors.count != b->tensors.count || !frit_desc_pack_equal(a->interface, b->interface)) {
    return false;
  }
  for (size_t stage = 0; stage < COUNT_OF(a->kernels); stage++) {
    if (a->kernels[stage].count != b->kernels[stage].count) return false;
    for (size_t i = 0; i < a->kernels[stage].count; i++) {
      if (!kernels_equal(&a->kernels[stage].items[i], &b->kernels[stage].items[i])) return false;
    }
  }
  for (size_t i = 0; i < a->tensors.count; i++) {
    if (!tensors_equal(&a->tensors.items[i], &b->tensors.items[i])) return false;
  }
  return true;
}
