/* A workload on a device: its memory, its constants and its runs. */
#include "frit/operator.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/status.h"
#include "core/workload/workload.h"
#include "runtime/coverage.h"
#include "runtime/event.h"
#include "runtime/ports.h"

enum { REGION_COUNT = FRIT_REGION_STAGING + 1 };

/* A stage's kernels with their bindings, as the back end runs them. Zero is none. */
typedef struct Stage {
  Arena arena;
  Plan plan;
  Schedule *schedule;
} Stage;

struct FritCompositeOperator {
  FritContext *context;
  FritWorkload *workload;
  Arena arena;

  pthread_mutex_t lock; /* Guards the rest. */
  Range regions[REGION_COUNT];
  Ports ports;
  Stage run;
  bool is_prepared;
};

static FritStatus allocate_region(FritCompositeOperator *op, FritRegion region) {
  return context_allocate(op->context, frit_workload_region_bytes(op->workload, region),
                          &op->regions[region]);
}

/* Of a tensor that is not external. */
static Range place_of(const FritCompositeOperator *op, const FritTensorInfo *info) {
  Range range = op->regions[info->region];
  range.offset = info->offset;
  range.bytes = frit_desc_bytes(info->desc);
  return range;
}

static const Range *slot_range(Arena *arena, const FritCompositeOperator *op, FritTensorId id) {
  const FritTensorInfo *info = frit_workload_find_tensor(op->workload, id);
  if (info->region == FRIT_REGION_EXTERNAL) return ports_range(&op->ports, id);
  const Range range = place_of(op, info);
  return arena_copy(arena, &range, 1, sizeof(range));
}

static Launch make_launch(Arena *arena, const FritCompositeOperator *op,
                          const FritKernelInfo *kernel) {
  Launch launch = {.kernel = kernel, .slot_count = pack_slot_count(kernel->bindings)};
  arena_require(arena, programs_get(op->context->programs, kernel, &launch.program));
  launch.slots = ARENA_NEW(arena, const Range *, launch.slot_count);
  for (size_t slot = 0; slot < launch.slot_count; slot++) {
    launch.slots[slot] = slot_range(arena, op, pack_slot_id(kernel->bindings, slot));
  }
  return launch;
}

/* The caller releases the stage, even after a failure. */
static FritStatus stage_create(const FritCompositeOperator *op, FritStage which, Stage *stage) {
  Arena *arena = &stage->arena;
  if (setjmp(arena->escape)) return arena->status;
  const size_t count = frit_workload_kernel_count(op->workload, which);
  Launch *launches = ARENA_NEW(arena, Launch, count);
  for (size_t i = 0; i < count; i++) {
    launches[i] = make_launch(arena, op, frit_workload_kernel(op->workload, which, i));
  }
  stage->plan = (Plan){.launches = launches,
                       .launch_count = count,
                       .externals = op->ports.ranges,
                       .external_count = op->ports.count};
  if (count == 0) return FRIT_OK;
  return op->context->backend->schedule_create(op->context->device, &stage->plan, &stage->schedule);
}

static FritStatus stage_run(const FritCompositeOperator *op, const Stage *stage) {
  return stage->schedule ? op->context->backend->schedule_run(stage->schedule) : FRIT_OK;
}

static void stage_release(const FritCompositeOperator *op, Stage *stage) {
  if (stage->schedule) op->context->backend->schedule_destroy(stage->schedule);
  arena_release(&stage->arena);
}

static bool needs_preparing(const FritWorkload *workload) {
  return frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT) > 0 ||
         frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE) > 0;
}

static FritStatus set_up(FritCompositeOperator *op) {
  if (setjmp(op->arena.escape)) return op->arena.status;
  op->ports = ports_create(&op->arena, op->workload);
  op->is_prepared = !needs_preparing(op->workload);
  TRY(allocate_region(op, FRIT_REGION_SCRATCH));
  TRY(allocate_region(op, FRIT_REGION_CONSTANT));
  TRY(programs_compile(op->context->programs, op->workload));
  return stage_create(op, FRIT_STAGE_RUN, &op->run);
}

FritStatus frit_operator_create(FritContext *context, const FritWorkload *workload,
                                FritCompositeOperator **op) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `op` is NULL");
  *op = NULL;
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `context` is NULL");
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `workload` is NULL");
  TRY(check_coverage(frit_context_device(context), frit_workload_target(workload)));

  FritCompositeOperator *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->context = context_retain(context);
  made->workload = workload_retain(workload);
  (void)pthread_mutex_init(&made->lock, NULL);
  const FritStatus status = set_up(made);
  if (status == FRIT_OK) {
    *op = made;
  } else {
    frit_operator_destroy(made);
  }
  return status;
}

void frit_operator_destroy(FritCompositeOperator *op) {
  if (!op) return;
  stage_release(op, &op->run);
  for (size_t i = 0; i < REGION_COUNT; i++) context_free(op->context, &op->regions[i]);
  (void)pthread_mutex_destroy(&op->lock);
  arena_release(&op->arena);
  frit_workload_destroy(op->workload);
  frit_context_destroy(op->context);
  free(op);
}

static bool holds_data(const FritTensorInfo *info) {
  return info->is_constant && frit_desc_bytes(info->desc) > 0;
}

/* Data that came with the graph may also have been folded into kernels, so none can replace it. */
static FritStatus check_constants(const FritCompositeOperator *op, const FritTensorPack *given) {
  for (size_t i = 0; i < frit_workload_tensor_count(op->workload); i++) {
    const FritTensorInfo *info = frit_workload_tensor(op->workload, i);
    if (!holds_data(info)) continue;
    if (!info->data) {
      const FritTensor *tensor = NULL;
      TRY(find_matching_tensor(op->context, given, info, FRIT_SOURCE, &tensor));
    } else if (frit_tensor_pack_get(given, info->id)) {
      return frit_fail(FRIT_ERROR_INVALID,
                       "constant \"%s\" (id %" PRIu32 ") came with the graph and cannot change",
                       info->name, info->id);
    }
  }
  return FRIT_OK;
}

static FritStatus upload_constants(const FritCompositeOperator *op, const FritTensorPack *given) {
  const Backend *backend = op->context->backend;
  Device *device = op->context->device;
  for (size_t i = 0; i < frit_workload_tensor_count(op->workload); i++) {
    const FritTensorInfo *info = frit_workload_tensor(op->workload, i);
    if (!holds_data(info)) continue;
    const Range place = place_of(op, info);
    if (info->data) {
      TRY(backend->buffer_write(device, place, info->data));
    } else {
      TRY(backend->buffer_copy(device, frit_tensor_pack_get(given, info->id)->range, place));
    }
  }
  return FRIT_OK;
}

static FritStatus fill_constant_region(FritCompositeOperator *op, const FritTensorPack *given,
                                       Stage *stage) {
  TRY(allocate_region(op, FRIT_REGION_STAGING));
  TRY(upload_constants(op, given));
  TRY(stage_create(op, FRIT_STAGE_PREPARE, stage));
  TRY(stage_run(op, stage));
  return frit_context_finish(op->context);
}

FritStatus frit_operator_prepare(FritCompositeOperator *op, const FritTensorPack *constants) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_prepare: `op` is NULL");
  TRY(check_constants(op, constants));
  Stage stage = {0};
  (void)pthread_mutex_lock(&op->lock);
  const FritStatus status = fill_constant_region(op, constants, &stage);
  op->is_prepared = status == FRIT_OK;
  stage_release(op, &stage);
  context_free(op->context, &op->regions[FRIT_REGION_STAGING]);
  (void)pthread_mutex_unlock(&op->lock);
  return status;
}

/* The caller holds the lock. */
static FritStatus bind_tensors(FritCompositeOperator *op, const FritTensorPack *tensors) {
  if (!tensors) return frit_fail(FRIT_ERROR_INVALID, "the pack of tensors to run on is NULL");
  if (!op->is_prepared) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the operator has constants, so frit_operator_prepare must come before a run");
  }
  return ports_bind(&op->ports, op->context, tensors);
}

FritStatus frit_operator_run(FritCompositeOperator *op, const FritTensorPack *tensors,
                             const FritRunOptions *options, FritEvent **done) {
  if (done) *done = NULL;
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_run: `op` is NULL");
  FritRunOptions read;
  TRY(sized_struct_read(options, "FritRunOptions", sizeof(read), &read));
  FritContext *context = op->context;
  TRY(events_precede(read.wait_events, read.wait_event_count, context));

  (void)pthread_mutex_lock(&op->lock);
  FritStatus status = bind_tensors(op, tensors);
  if (status == FRIT_OK) status = stage_run(op, &op->run);
  (void)pthread_mutex_unlock(&op->lock);
  TRY(status);

  if (done) return event_create(context, done);
  return read.defer ? FRIT_OK : context->backend->queue_flush(context->device);
}

FritStatus frit_operator_profile(FritCompositeOperator *op, const FritTensorPack *tensors,
                                 uint64_t *kernel_ns, size_t count) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_profile: `op` is NULL");
  const size_t room = kernel_ns ? count : 0;
  if (room != op->run.plan.launch_count) {
    return frit_fail(FRIT_ERROR_INVALID, "a run has %zu kernels, but `kernel_ns` holds %zu times",
                     op->run.plan.launch_count, room);
  }
  (void)pthread_mutex_lock(&op->lock);
  FritStatus status = bind_tensors(op, tensors);
  if (status == FRIT_OK && op->run.schedule) {
    status = op->context->backend->schedule_profile(op->run.schedule, kernel_ns);
  }
  (void)pthread_mutex_unlock(&op->lock);
  return status;
}
