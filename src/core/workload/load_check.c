/* Checks ids, places and launches. What a kernel's source does is beyond checking. */
#include "core/workload/load_check.h"

#include "core/graph/pack.h"
#include "core/workload/workload.h"

static const char *tensor_fault(const FritWorkload *workload, size_t index) {
  const FritTensorInfo *tensor = &workload->tensors.items[index];
  if (index > 0 && tensor[-1].id >= tensor->id) return "its tensors are out of order";
  const bool is_external = tensor->region == FRIT_REGION_EXTERNAL;
  const FritTensorDesc *declared = frit_desc_pack_get(workload->interface, tensor->id);
  if (is_external ? !declared || !frit_desc_equal(declared, tensor->desc) : declared != NULL) {
    return "a tensor disagrees with the interface";
  }
  if (tensor->is_constant && (is_external || tensor->region == FRIT_REGION_SCRATCH)) {
    return "a constant is in the wrong region";
  }
  if (tensor->data && !tensor->is_constant) return "a tensor has data, but is no constant";
  const uint64_t room = workload->region_bytes[tensor->region];
  const bool fits = tensor->offset % FRIT_REGION_ALIGNMENT == 0 && tensor->offset <= room &&
                    frit_desc_bytes(tensor->desc) <= room - tensor->offset;
  return is_external || fits ? NULL : "a tensor lies outside its region";
}

/* Whether each id of the pack is a tensor that `suits`. */
static bool all_suit(const FritWorkload *workload, const FritTensorDescPack *pack,
                     bool (*suits)(const FritTensorInfo *)) {
  for (size_t slot = 0; slot < pack_slot_count(pack); slot++) {
    const FritTensorInfo *tensor = frit_workload_find_tensor(workload, pack_slot_id(pack, slot));
    if (!tensor || !suits(tensor)) return false;
  }
  return true;
}

static bool suits_interface(const FritTensorInfo *tensor) {
  return tensor->region == FRIT_REGION_EXTERNAL;
}

static bool suits_run(const FritTensorInfo *tensor) {
  return tensor->region != FRIT_REGION_STAGING && frit_desc_bytes(tensor->desc) > 0;
}

static bool suits_prepare(const FritTensorInfo *tensor) {
  return tensor->region >= FRIT_REGION_CONSTANT && frit_desc_bytes(tensor->desc) > 0;
}

static bool is_within(uint64_t number, uint64_t greatest) { return number && number <= greatest; }

static const char *kernel_fault(const FritWorkload *workload, FritStage stage, size_t index) {
  const FritKernelInfo *kernel = &workload->kernels[stage].items[index];
  const FritTarget *target = &workload->target;
  const size_t slot_count = pack_slot_count(kernel->bindings);
  if ((kernel->features & ~target->features) || !is_within(slot_count, target->max_bindings) ||
      !is_within(kernel->group_size, target->max_group_size) ||
      !is_within(kernel->grid[0], MAX_GRID_SIDE) || !is_within(kernel->grid[1], MAX_GRID_SIDE)) {
    return "a kernel is beyond its target";
  }
  const bool has_addresses = kernel->features & FRIT_FEATURE_BUFFER_ADDRESSES;
  if (__builtin_popcountll(kernel->addressed_slots) > (has_addresses ? MAX_ADDRESSES : 0)) {
    return "a kernel has more addresses than it may";
  }
  if (!all_suit(workload, kernel->bindings, stage == FRIT_STAGE_RUN ? suits_run : suits_prepare)) {
    return "a kernel binds a tensor that it cannot have";
  }
  for (size_t i = 0; i < kernel->dependency_count; i++) {
    const size_t next = i + 1 < kernel->dependency_count ? kernel->dependencies[i + 1] : index;
    if (kernel->dependencies[i] >= next) return "a kernel's dependencies are out of order";
  }
  return NULL;
}

const char *find_workload_fault(const FritWorkload *workload) {
  const char *fault = NULL;
  for (size_t i = 0; !fault && i < workload->tensors.count; i++) fault = tensor_fault(workload, i);
  if (!fault && !all_suit(workload, workload->interface, suits_interface)) {
    fault = "its interface names a tensor that it lacks";
  }
  for (FritStage stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    for (size_t i = 0; !fault && i < workload->kernels[stage].count; i++) {
      fault = kernel_fault(workload, stage, i);
    }
  }
  return fault;
}
