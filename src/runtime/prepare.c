/* Uploads constants and runs the kernels of `prepare`, one at a time. Each weight leaves the host
 * as it arrives on the device, and leaves the staging region once it is packed, so no model is ever
 * held twice over. */
#include <inttypes.h>

#include "core/base/status.h"
#include "runtime/constants.h"
#include "runtime/ports.h"
#include "runtime/stage.h"

static const FritHostConstant *find_on_host(GivenConstants given, FritTensorId id) {
  for (size_t i = 0; i < given.host_count; i++) {
    if (given.host[i].id == id) return &given.host[i];
  }
  return NULL;
}

/* Data that came with the graph may also have been folded into kernels, so none can replace it. */
static FritStatus check_given(const Constants *constants, size_t index, GivenConstants given) {
  const FritTensorInfo *info = frit_workload_tensor(constants->workload, index);
  if (!info->is_constant || !is_prepared_tensor(info)) return FRIT_OK;
  const FritHostConstant *host = find_on_host(given, info->id);
  const uint64_t bytes = frit_desc_bytes(info->desc);
  FritStatus status = FRIT_OK;
  if (!constants->lineages[index].can_change) {
    if (host || frit_tensor_pack_get(given.tensors, info->id)) {
      status = frit_fail(FRIT_ERROR_INVALID, "came with the graph and cannot change");
    }
  } else if (given.tensors) {
    const FritTensor *tensor = NULL;
    return find_matching_tensor(constants->context, given.tensors, info, FRIT_SOURCE, &tensor);
  } else if (!host || !host->data) {
    status = frit_fail(FRIT_ERROR_INVALID, "has no data");
  } else if (host->bytes != bytes) {
    status = frit_fail(FRIT_ERROR_INVALID, "has %" PRIu64 " bytes, but is given %zu", bytes,
                       host->bytes);
  }
  return blame_tensor(status, info, FRIT_SOURCE);
}

static Constant *in_slot(const Constants *constants, const FritKernelInfo *kernel, size_t slot) {
  return &constants->items[tensor_in_slot(constants->workload, kernel, slot)];
}

static bool must_run(const Constants *constants, const FritKernelInfo *kernel) {
  for (size_t slot = frit_desc_pack_count(kernel->bindings, FRIT_SOURCE);
       slot < pack_slot_count(kernel->bindings); slot++) {
    const Constant *result = in_slot(constants, kernel, slot);
    if (result->is_wanted && !result->is_ready) return true;
  }
  return false;
}

/* Runs want the constant region, and each kernel that must run wants its sources. */
static void find_wanted(Constants *constants) {
  const FritWorkload *workload = constants->workload;
  for (size_t i = 0; i < constants->count; i++) {
    const FritTensorInfo *info = frit_workload_tensor(workload, i);
    constants->items[i].is_wanted = is_prepared_tensor(info) && info->region != FRIT_REGION_STAGING;
    constants->items[i].last_reader = NULL;
  }
  for (size_t i = frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE); i-- > 0;) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_PREPARE, i);
    if (!must_run(constants, kernel)) continue;
    for (size_t slot = 0; slot < frit_desc_pack_count(kernel->bindings, FRIT_SOURCE); slot++) {
      Constant *source = in_slot(constants, kernel, slot);
      source->is_wanted = true;
      if (!source->last_reader) source->last_reader = kernel;
    }
  }
}

static void drop_data(Constant *constant) {
  blob_release(constant->data);
  constant->data = NULL;
}

/* Gives a tensor memory, and fills it if it is one of the graph's. */
static FritStatus bring_in(Constants *constants, size_t index, GivenConstants given) {
  FritContext *context = constants->context;
  const FritTensorInfo *info = frit_workload_tensor(constants->workload, index);
  Constant *constant = &constants->items[index];
  const int64_t bytes = (int64_t)frit_desc_bytes(info->desc);
  if (!constant->memory) {
    TRY(frit_tensor_create(context, &FRIT_DESC(FRIT_U8, bytes), &constant->memory));
  }
  if (constant->is_ready || !info->is_constant) return FRIT_OK;
  const Range to = constant->memory->range;
  const FritHostConstant *host = find_on_host(given, info->id);
  const FritTensor *tensor = frit_tensor_pack_get(given.tensors, info->id);
  if (tensor) {
    TRY(context->backend->buffer_copy(context->device, tensor->range, to));
    TRY(frit_context_finish(context));
  } else if (host || constant->data) {
    TRY(range_write(context, to, host ? host->data : constant->data->bytes));
  } else {
    return blame_tensor(frit_fail(FRIT_ERROR_INVALID, "has no data"), info, FRIT_SOURCE);
  }
  constant->is_ready = true;
  drop_data(constant);
  return FRIT_OK;
}

/* What a later `prepare` will combine with new data stays on the device. */
static void drop_staged(Constants *constants, size_t index) {
  const Lineage *lineage = &constants->lineages[index];
  if (frit_workload_tensor(constants->workload, index)->region != FRIT_REGION_STAGING) return;
  if (lineage->feeds_change && !lineage->can_change) return;
  Constant *constant = &constants->items[index];
  frit_tensor_destroy(constant->memory);
  constant->memory = NULL;
  constant->is_ready = false;
}

static const Range *find_range(Arena *arena, const void *constants, const FritTensorInfo *info) {
  (void)arena;
  return constants_range(constants, info);
}

static FritStatus run_alone(const Constants *constants, const FritKernelInfo *kernel) {
  Stage stage = {.context = constants->context,
                 .workload = constants->workload,
                 .find_range = find_range,
                 .owner = constants};
  FritStatus status = stage_bind(&stage, kernel, 1);
  if (status == FRIT_OK) status = stage_run(&stage);
  if (status == FRIT_OK) status = frit_context_finish(constants->context);
  stage_release(&stage);
  return status;
}

static FritStatus compute(Constants *constants, const FritKernelInfo *kernel,
                          GivenConstants given) {
  const size_t slot_count = pack_slot_count(kernel->bindings);
  for (size_t slot = 0; slot < slot_count; slot++) {
    TRY(bring_in(constants, tensor_in_slot(constants->workload, kernel, slot), given));
  }
  TRY(run_alone(constants, kernel));
  for (size_t slot = 0; slot < slot_count; slot++) {
    const size_t index = tensor_in_slot(constants->workload, kernel, slot);
    Constant *constant = &constants->items[index];
    constant->is_ready = true;
    if (!constant->last_reader || constant->last_reader == kernel) drop_staged(constants, index);
  }
  return FRIT_OK;
}

FritStatus constants_complete(Constants *constants, GivenConstants given) {
  const FritWorkload *workload = constants->workload;
  find_wanted(constants);
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_PREPARE, i);
    if (must_run(constants, kernel)) TRY(compute(constants, kernel, given));
  }
  for (size_t i = 0; i < constants->count; i++) {
    const Constant *constant = &constants->items[i];
    if (constant->is_wanted && constant->memory) TRY(bring_in(constants, i, given));
  }
  for (size_t i = 0; i < constants->count; i++) {
    drop_data(&constants->items[i]);
    drop_staged(constants, i);
  }
  constants_offer(constants);
  return FRIT_OK;
}

FritStatus constants_prepare(Constants *constants, GivenConstants given) {
  for (size_t i = 0; i < constants->count; i++) TRY(check_given(constants, i, given));
  constants->is_prepared = false;
  for (size_t i = 0; i < constants->count; i++) {
    if (constants->lineages[i].can_change) constants->items[i].is_ready = false;
  }
  const uint64_t start_ns = timeline_now(constants->context);
  const FritStatus status = constants_complete(constants, given);
  timeline_note(constants->context, (FritSlice){.kind = FRIT_SLICE_PREPARE,
                                                .start_ns = start_ns,
                                                .workload = constants->workload});
  return status;
}
