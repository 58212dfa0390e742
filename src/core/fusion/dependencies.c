/* Gives each group the groups that it must wait for. */
#include <stdlib.h>

#include "core/fusion/plan.h"
#include "core/fusion/spans.h"

/* A group that writes over scratch waits for those that read what was there. `present` says which
 * tensor each byte holds. */
static void wait_for_overwritten(Plan *plan, Group *group, const Tensor *written, Spans *present) {
  for (size_t i = spans_past(present, written->offset);
       i < present->count && present->items[i].start < tensor_end(written); i++) {
    const Tensor *old = present->items[i].owner;
    for (size_t j = 0; j < old->readers.count; j++) {
      VECTOR_PUSH(plan->arena, &group->dependencies, old->readers.items[j]->index);
    }
  }
  spans_assign(plan->arena, present, (Span){written->offset, tensor_end(written), written});
}

static void list_dependencies(Plan *plan, Group *group, Spans *present) {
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
}

static int by_index(const void *left, const void *right) {
  const uint32_t a = *(const uint32_t *)left;
  const uint32_t b = *(const uint32_t *)right;
  return (a > b) - (a < b);
}

static void sort_without_repeats(Group *group) {
  uint32_t *indices = group->dependencies.items;
  if (!indices) return;
  qsort(indices, group->dependencies.count, sizeof(*indices), by_index);
  size_t kept = 1;
  for (size_t i = 1; i < group->dependencies.count; i++) {
    if (indices[i] != indices[kept - 1]) indices[kept++] = indices[i];
  }
  group->dependencies.count = kept;
}

void find_dependencies(Plan *plan) {
  Spans present = {0};
  for (int stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    const Groups *groups = &plan->groups[stage];
    for (size_t i = 0; i < groups->count; i++) {
      list_dependencies(plan, groups->items[i], &present);
      sort_without_repeats(groups->items[i]);
    }
  }
}
