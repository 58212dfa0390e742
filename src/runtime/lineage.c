/* Starts from the graph's constants, and follows them through the kernels of `prepare`. */
#include "runtime/lineage.h"

#include "core/base/parallel.h"
#include "core/graph/pack.h"

enum { HASHED_BYTES_PER_THREAD = 8 << 20 };

bool is_prepared_tensor(const FritTensorInfo *info) {
  return (info->region == FRIT_REGION_CONSTANT || info->region == FRIT_REGION_STAGING) &&
         frit_desc_bytes(info->desc) > 0;
}

size_t tensor_in_slot(const FritWorkload *workload, const FritKernelInfo *kernel, size_t slot) {
  return (size_t)(frit_workload_find_tensor(workload, pack_slot_id(kernel->bindings, slot)) -
                  frit_workload_tensor(workload, 0));
}

/* The ids of two graphs need not agree, so data that is still to come is known by its name, its
 * layout and its place among such constants. */
static Digest recipe_by_id(const FritTensorInfo *info, uint64_t place) {
  char desc[FRIT_DESC_TEXT_SIZE];
  Digest recipe = digest_add((Digest){0}, &place, sizeof(place));
  recipe = digest_add_text(recipe, frit_desc_format(info->desc, desc));
  return digest_add_text(recipe, info->name);
}

static void trace_kernel(const FritWorkload *workload, const FritKernelInfo *kernel,
                         Lineage *lineages) {
  const size_t source_count = frit_desc_pack_count(kernel->bindings, FRIT_SOURCE);
  Lineage result = {.recipe = digest_add_text((Digest){0}, kernel->source)};
  result.recipe = digest_add(result.recipe, kernel->grid, sizeof(kernel->grid));
  for (size_t slot = 0; slot < source_count; slot++) {
    const Lineage *source = &lineages[tensor_in_slot(workload, kernel, slot)];
    result.recipe = digest_add(result.recipe, &source->recipe, sizeof(source->recipe));
    result.can_change |= source->can_change;
  }
  for (size_t slot = 0; slot < pack_slot_count(kernel->bindings); slot++) {
    Lineage *lineage = &lineages[tensor_in_slot(workload, kernel, slot)];
    if (slot < source_count) {
      lineage->feeds_change |= result.can_change;
    } else {
      *lineage = result;
      lineage->recipe = digest_add(result.recipe, &slot, sizeof(slot));
    }
  }
}

typedef struct Hashing {
  const FritWorkload *workload;
  Lineage *lineages;
} Hashing;

static void hash_data(void *context, size_t index) {
  const Hashing *hashing = context;
  const FritTensorInfo *info = frit_workload_tensor(hashing->workload, index);
  if (!info->data || !is_prepared_tensor(info)) return;
  hashing->lineages[index].recipe =
      digest_add((Digest){0}, info->data, frit_desc_bytes(info->desc));
}

Lineage *lineages_trace(Arena *arena, const FritWorkload *workload) {
  const size_t count = frit_workload_tensor_count(workload);
  Lineage *lineages = ARENA_NEW(arena, Lineage, count);
  const uint64_t bytes = frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT);
  parallel_for(count, 1 + bytes / HASHED_BYTES_PER_THREAD, hash_data,
               &(Hashing){workload, lineages});
  uint64_t given_by_id = 0;
  for (size_t i = 0; i < count; i++) {
    const FritTensorInfo *info = frit_workload_tensor(workload, i);
    if (info->data || !info->is_constant || !is_prepared_tensor(info)) continue;
    lineages[i] = (Lineage){.recipe = recipe_by_id(info, given_by_id++), .can_change = true};
  }
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE); i++) {
    trace_kernel(workload, frit_workload_kernel(workload, FRIT_STAGE_PREPARE, i), lineages);
  }
  return lineages;
}
