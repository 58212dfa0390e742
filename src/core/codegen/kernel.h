/* From a group to the source and grid of its kernel. */
#ifndef FRIT_CORE_CODEGEN_KERNEL_H
#define FRIT_CORE_CODEGEN_KERNEL_H

#include "core/fusion/plan.h"

/* Its buffers are the group's reads, and then its stores. */
typedef struct Kernel {
  const char *component;
  const char *tile;
  const char *source;
  uint32_t features;
  uint64_t addressed_slots;
  int64_t threads;
  int64_t groups;
  size_t candidate_count;
} Kernel;

/* Uses the component's tile candidate with that rank, or its last. Rank 0 is its best guess. The
 * kernel lies in `arena`, and the plan keeps nothing there. */
Kernel generate_kernel(Arena *arena, Plan *plan, const Group *group, size_t candidate);

#endif
