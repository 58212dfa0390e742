/* Gives each tensor a region and an offset, and each group the groups that it must wait for. */
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/fusion/plan.h"

enum { OFFSET_ALIGNMENT = 256 }; /* The most that Vulkan may ask of a binding. */

typedef VECTOR(Tensor *) Tensors;

static uint64_t end_of(const Tensor *tensor) {
  return tensor->offset + (uint64_t)round_up((int64_t)tensor->bytes, OFFSET_ALIGNMENT);
}

static FritRegion region_of(const Tensor *tensor) {
  if (!tensor->value->is_constant) return tensor->port ? FRIT_REGION_EXTERNAL : FRIT_REGION_SCRATCH;
  for (size_t i = 0; i < tensor->readers.count; i++) {
    if (tensor->readers.items[i]->stage == FRIT_STAGE_RUN) return FRIT_REGION_CONSTANT;
  }
  return FRIT_REGION_STAGING;
}

static uint32_t last_use(const Tensor *tensor) {
  uint32_t last = tensor->writer->index;
  for (size_t i = 0; i < tensor->readers.count; i++) {
    last = (uint32_t)larger(last, tensor->readers.items[i]->index);
  }
  return last;
}

static int compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

static int by_falling_size(const void *left, const void *right) {
  const Tensor *a = *(Tensor *const *)left;
  const Tensor *b = *(Tensor *const *)right;
  return a->bytes != b->bytes ? compare(b->bytes, a->bytes) : compare(b->id, a->id);
}

static int by_offset(const void *a, const void *b) {
  return compare((*(Tensor *const *)a)->offset, (*(Tensor *const *)b)->offset);
}

static int by_index(const void *a, const void *b) {
  return compare(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Places the largest tensors first, each in the lowest gap among those that live beside it. */
static void place_scratch(Plan *plan, Tensors *scratch) {
  if (!scratch->count) return;
  qsort(scratch->items, scratch->count, sizeof(Tensor *), by_falling_size);
  Tensors *live_in = ARENA_NEW(plan->arena, Tensors, plan->groups[FRIT_STAGE_RUN].count);
  Tensors beside = {0};
  for (size_t i = 0; i < scratch->count; i++) {
    Tensor *tensor = scratch->items[i];
    const uint32_t first = tensor->writer->index;
    const uint32_t last = last_use(tensor);
    beside.count = 0;
    for (uint32_t group = first; group <= last; group++) {
      for (size_t j = 0; j < live_in[group].count; j++) {
        Tensor *other = live_in[group].items[j];
        if (group == first || group == other->writer->index)
          VECTOR_PUSH(plan->arena, &beside, other);
      }
      VECTOR_PUSH(plan->arena, &live_in[group], tensor);
    }
    if (beside.count) qsort(beside.items, beside.count, sizeof(Tensor *), by_offset);
    for (size_t j = 0; j < beside.count && beside.items[j]->offset < end_of(tensor); j++) {
      if (end_of(beside.items[j]) > tensor->offset) tensor->offset = end_of(beside.items[j]);
    }
    uint64_t *bytes = &plan->region_bytes[FRIT_REGION_SCRATCH];
    if (end_of(tensor) > *bytes) *bytes = end_of(tensor);
  }
}

/* A group that writes over scratch waits for those that read what was there. `present` holds the
 * tensors that nothing has wholly overwritten yet. */
static void wait_for_overwritten(Plan *plan, Group *group, Tensor *written, Tensors *present) {
  size_t kept = 0;
  for (size_t i = 0; i < present->count; i++) {
    Tensor *old = present->items[i];
    const bool overlaps = old->offset < end_of(written) && written->offset < end_of(old);
    for (size_t j = 0; overlaps && j < old->readers.count; j++) {
      VECTOR_PUSH(plan->arena, &group->dependencies, old->readers.items[j]->index);
    }
    if (old->offset < written->offset || end_of(old) > end_of(written))
      present->items[kept++] = old;
  }
  present->count = kept;
  VECTOR_PUSH(plan->arena, present, written);
}

static void find_dependencies(Plan *plan, Group *group, Tensors *present) {
  for (size_t i = 0; i < group->reads.count; i++) {
    const Group *writer = group->reads.items[i]->writer;
    if (writer && writer->stage == group->stage) {
      VECTOR_PUSH(plan->arena, &group->dependencies, writer->index);
    }
  }
  for (size_t i = 0; i < group->stores.count; i++) {
    Tensor *written = group->stores.items[i].tensor;
    if (written->region == FRIT_REGION_SCRATCH) wait_for_overwritten(plan, group, written, present);
  }
  uint32_t *indices = group->dependencies.items;
  if (!indices) return;
  qsort(indices, group->dependencies.count, sizeof(*indices), by_index);
  size_t kept = 1;
  for (size_t i = 1; i < group->dependencies.count; i++) {
    if (indices[i] != indices[kept - 1]) indices[kept++] = indices[i];
  }
  group->dependencies.count = kept;
}

void plan_memory(Plan *plan) {
  Tensors scratch = {0};
  for (size_t i = 0; i < plan->tensors.count; i++) {
    Tensor *tensor = plan->tensors.items[i];
    if (tensor->bytes > plan->target->max_binding_bytes) {
      arena_fail(plan->arena, FRIT_ERROR_UNSUPPORTED,
                 "\"%s\" needs %llu bytes, but the target binds at most %llu",
                 value_name(tensor->value), (unsigned long long)tensor->bytes,
                 (unsigned long long)plan->target->max_binding_bytes);
    }
    tensor->region = region_of(tensor);
    if (tensor->region == FRIT_REGION_SCRATCH) {
      VECTOR_PUSH(plan->arena, &scratch, tensor);
    } else if (tensor->region != FRIT_REGION_EXTERNAL) {
      tensor->offset = plan->region_bytes[tensor->region];
      plan->region_bytes[tensor->region] = end_of(tensor);
    }
  }
  place_scratch(plan, &scratch);

  Tensors present = {0};
  for (int stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    const Groups *groups = &plan->groups[stage];
    for (size_t i = 0; i < groups->count; i++) find_dependencies(plan, groups->items[i], &present);
  }
}
