/* From kernels to launches and barriers, and from those to a back end's schedule. */
#include "runtime/stage.h"

#include <stdlib.h>

#include "core/base/status.h"
#include "runtime/programs.h"

static Launch make_launch(Stage *stage, const FritKernelInfo *kernel) {
  Arena *arena = &stage->arena;
  Launch launch = {.kernel = kernel,
                   .program = programs_find(stage->context, kernel),
                   .slot_count = pack_slot_count(kernel->bindings)};
  launch.slots = ARENA_NEW(arena, const Range *, launch.slot_count);
  for (size_t slot = 0; slot < launch.slot_count; slot++) {
    const FritTensorId id = pack_slot_id(kernel->bindings, slot);
    launch.slots[slot] =
        stage->find_range(arena, stage->owner, frit_workload_find_tensor(stage->workload, id));
  }
  return launch;
}

/* The first barrier puts a run after earlier work, and each other one is as late as it can be. */
static void place_barriers(Launch *launches, size_t count) {
  size_t first_unfenced = 0;
  for (size_t i = 0; i < count; i++) {
    const FritKernelInfo *kernel = launches[i].kernel;
    const size_t waits = kernel->dependency_count;
    launches[i].needs_barrier =
        i == 0 || (waits > 0 && kernel->dependencies[waits - 1] >= first_unfenced);
    if (launches[i].needs_barrier) first_unfenced = i;
  }
}

FritStatus stage_bind(Stage *stage, const FritKernelInfo *kernels, size_t count) {
  if (count == 0) return FRIT_OK;
  if (setjmp(stage->arena.escape)) return stage->arena.status;
  Launch *launches = ARENA_NEW(&stage->arena, Launch, count);
  for (size_t i = 0; i < count; i++) launches[i] = make_launch(stage, &kernels[i]);
  place_barriers(launches, count);
  stage->plan.launches = launches;
  stage->plan.launch_count = count;
  const FritContext *context = stage->context;
  return context->backend->schedule_create(context->device, &stage->plan, &stage->schedule);
}

void stage_release(Stage *stage) {
  if (stage->schedule) stage->context->backend->schedule_destroy(stage->schedule);
  arena_release(&stage->arena);
}

FritStatus stage_run(const Stage *stage) {
  return timeline_run(stage->context, stage->workload, &stage->plan, stage->schedule);
}

static FritStatus time_launches(const Stage *stage, Interval *intervals) {
  const Backend *backend = stage->context->backend;
  Device *device = stage->context->device;
  Stamps *stamps = NULL;
  TRY(backend->queue_allow_timing(device));
  TRY(backend->schedule_run_timed(stage->schedule, &stamps));
  FritStatus status = backend->queue_finish(device);
  if (status == FRIT_OK) status = backend->stamps_read(device, stamps, intervals);
  backend->stamps_destroy(device, stamps);
  return status;
}

FritStatus stage_profile(const Stage *stage, uint64_t *kernel_ns) {
  Interval *intervals = calloc(stage->plan.launch_count, sizeof(*intervals));
  if (!intervals) return no_host_memory();
  const FritStatus status = time_launches(stage, intervals);
  for (size_t i = 0; i < stage->plan.launch_count; i++) {
    kernel_ns[i] = intervals[i].end_ns - intervals[i].start_ns;
  }
  free(intervals);
  return status;
}
