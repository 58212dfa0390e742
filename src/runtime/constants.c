/* Checks, uploads and compares constants. */
#include "runtime/constants.h"

#include <inttypes.h>
#include <string.h>

#include "core/base/status.h"
#include "runtime/ports.h"

Range range_in_region(FritTensor *const *regions, const FritTensorInfo *info) {
  Range range = regions[info->region]->range;
  range.offset += info->offset;
  range.bytes = frit_desc_bytes(info->desc);
  return range;
}

static bool takes_memory(const FritTensorInfo *info) {
  return info->is_constant && frit_desc_bytes(info->desc) > 0;
}

static const FritHostConstant *find_on_host(GivenConstants given, FritTensorId id) {
  for (size_t i = 0; i < given.host_count; i++) {
    if (given.host[i].id == id) return &given.host[i];
  }
  return NULL;
}

/* Data that came with the graph may also have been folded into kernels, so none can replace it. */
static FritStatus check_constant(const FritContext *context, const FritTensorInfo *info,
                                 GivenConstants given) {
  const FritHostConstant *host = find_on_host(given, info->id);
  const uint64_t bytes = frit_desc_bytes(info->desc);
  FritStatus status = FRIT_OK;
  if (info->data) {
    if (host || frit_tensor_pack_get(given.tensors, info->id)) {
      status = frit_fail(FRIT_ERROR_INVALID, "came with the graph and cannot change");
    }
  } else if (given.tensors) {
    const FritTensor *tensor = NULL;
    return find_matching_tensor(context, given.tensors, info, FRIT_SOURCE, &tensor);
  } else if (!host || !host->data) {
    status = frit_fail(FRIT_ERROR_INVALID, "has no data");
  } else if (host->bytes != bytes) {
    status = frit_fail(FRIT_ERROR_INVALID, "has %" PRIu64 " bytes, but is given %zu", bytes,
                       host->bytes);
  }
  return blame_tensor(status, info, FRIT_SOURCE);
}

FritStatus constants_check(const FritContext *context, const FritWorkload *workload,
                           GivenConstants given) {
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    const FritTensorInfo *info = frit_workload_tensor(workload, i);
    if (takes_memory(info)) TRY(check_constant(context, info, given));
  }
  return FRIT_OK;
}

FritStatus constants_upload(const FritWorkload *workload, GivenConstants given,
                            FritTensor *const *regions) {
  FritContext *context = regions[FRIT_REGION_CONSTANT]->context;
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    const FritTensorInfo *info = frit_workload_tensor(workload, i);
    if (!takes_memory(info)) continue;
    const Range to = range_in_region(regions, info);
    const FritHostConstant *host = find_on_host(given, info->id);
    const FritTensor *tensor = frit_tensor_pack_get(given.tensors, info->id);
    if (tensor) {
      TRY(context->backend->buffer_copy(context->device, tensor->range, to));
    } else {
      TRY(range_write(context, to, host ? host->data : info->data));
    }
  }
  return FRIT_OK;
}

/* Ids do not count, since those of two graphs need not agree. */
static bool are_alike(const FritTensorInfo *a, const FritTensorInfo *b) {
  return a->region == b->region && a->offset == b->offset && a->is_constant == b->is_constant &&
         frit_desc_equal(a->desc, b->desc);
}

/* Constants whose data is to come are known by their names. */
static bool hold_same_data(const FritTensorInfo *a, const FritTensorInfo *b) {
  if (!a->data || !b->data) return a->data == b->data && !strcmp(a->name, b->name);
  return a->data == b->data || !memcmp(a->data, b->data, frit_desc_bytes(a->desc));
}

static const FritTensorInfo *next_constant(const FritWorkload *workload, size_t *index) {
  const FritTensorInfo *info = NULL;
  do {
    info = frit_workload_tensor(workload, (*index)++);
  } while (info && !takes_memory(info));
  return info;
}

static bool upload_the_same(const FritWorkload *a, const FritWorkload *b) {
  size_t in_a = 0;
  size_t in_b = 0;
  while (true) {
    const FritTensorInfo *from_a = next_constant(a, &in_a);
    const FritTensorInfo *from_b = next_constant(b, &in_b);
    if (!from_a || !from_b) return from_a == from_b;
    if (!are_alike(from_a, from_b) || !hold_same_data(from_a, from_b)) return false;
  }
}

static bool compute_the_same(const FritWorkload *a, const FritWorkload *b, size_t index) {
  const FritKernelInfo *of_a = frit_workload_kernel(a, FRIT_STAGE_PREPARE, index);
  const FritKernelInfo *of_b = frit_workload_kernel(b, FRIT_STAGE_PREPARE, index);
  const size_t slot_count = pack_slot_count(of_a->bindings);
  bool is_same = !strcmp(of_a->source, of_b->source) &&
                 !memcmp(of_a->grid, of_b->grid, sizeof(of_a->grid)) &&
                 slot_count == pack_slot_count(of_b->bindings);
  for (size_t slot = 0; is_same && slot < slot_count; slot++) {
    is_same = are_alike(frit_workload_find_tensor(a, pack_slot_id(of_a->bindings, slot)),
                        frit_workload_find_tensor(b, pack_slot_id(of_b->bindings, slot)));
  }
  return is_same;
}

bool constants_are_shareable(const FritWorkload *a, const FritWorkload *b) {
  const size_t count = frit_workload_kernel_count(a, FRIT_STAGE_PREPARE);
  bool is_same = count == frit_workload_kernel_count(b, FRIT_STAGE_PREPARE) &&
                 frit_workload_region_bytes(a, FRIT_REGION_CONSTANT) ==
                     frit_workload_region_bytes(b, FRIT_REGION_CONSTANT);
  for (size_t i = 0; is_same && i < count; i++) is_same = compute_the_same(a, b, i);
  return is_same && upload_the_same(a, b);
}
