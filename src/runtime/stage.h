/* Kernels with their bindings, as a back end runs them. */
#ifndef FRIT_RUNTIME_STAGE_H
#define FRIT_RUNTIME_STAGE_H

#include "core/base/arena.h"
#include "runtime/context.h"

/* Where one of a workload's tensors lies, for as long as the stage lives. */
typedef const Range *RangeFinder(Arena *arena, const void *owner, const FritTensorInfo *info);

/* The caller fills in the first fields and the plan's externals, and leaves the rest zero. */
typedef struct Stage {
  FritContext *context;
  const FritWorkload *workload; /* An operator's. */
  RangeFinder *find_range;
  const void *owner;

  Plan plan;
  Arena arena;
  Schedule *schedule; /* NULL if there are no kernels. */
} Stage;

/* Binds either all the kernels of a FritStage, or one alone. The caller releases the stage, even
 * after a failure. */
FritStatus stage_bind(Stage *stage, const FritKernelInfo *kernels, size_t count);
void stage_release(Stage *stage);

/* Enqueues the kernels, which may be held back until the queue is next flushed. */
FritStatus stage_run(const Stage *stage);

/* Runs them with none overlapping, waits, and gives each one's time by the device's clock. */
FritStatus stage_profile(const Stage *stage, uint64_t *kernel_ns);

#endif
