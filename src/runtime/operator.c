/* A workload on a device: its memory, its constants and its runs. */
#include "runtime/operator.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/status.h"
#include "core/workload/workload.h"
#include "runtime/constants.h"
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
  atomic_size_t owners;
  FritContext *context;
  FritWorkload *workload;
  Arena arena;

  pthread_mutex_t lock; /* Guards the rest. */
  FritTensor *regions[REGION_COUNT];
  Ports ports;
  Stage run;
  bool is_prepared;
};

static FritStatus allocate_region(FritCompositeOperator *op, FritRegion region) {
  const int64_t bytes = (int64_t)frit_workload_region_bytes(op->workload, region);
  return frit_tensor_create(op->context, &FRIT_DESC(FRIT_U8, bytes), &op->regions[region]);
}

static const Range *slot_range(Arena *arena, const FritCompositeOperator *op, FritTensorId id) {
  const FritTensorInfo *info = frit_workload_find_tensor(op->workload, id);
  if (info->region == FRIT_REGION_EXTERNAL) return ports_range(&op->ports, id);
  const Range range = range_in_region(op->regions, info);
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

/* The caller releases the stage, even after a failure. */
static FritStatus stage_create(const FritCompositeOperator *op, FritStage which, Stage *stage) {
  Arena *arena = &stage->arena;
  if (setjmp(arena->escape)) return arena->status;
  const size_t count = frit_workload_kernel_count(op->workload, which);
  Launch *launches = ARENA_NEW(arena, Launch, count);
  for (size_t i = 0; i < count; i++) {
    launches[i] = make_launch(arena, op, frit_workload_kernel(op->workload, which, i));
  }
  place_barriers(launches, count);
  stage->plan = (Plan){.launches = launches,
                       .launch_count = count,
                       .externals = op->ports.ranges,
                       .external_count = op->ports.count};
  if (count == 0) return FRIT_OK;
  return op->context->backend->schedule_create(op->context->device, &stage->plan, &stage->schedule);
}

static void stage_release(const FritCompositeOperator *op, Stage *stage) {
  if (stage->schedule) op->context->backend->schedule_destroy(stage->schedule);
  arena_release(&stage->arena);
}

static bool needs_preparing(const FritWorkload *workload) {
  return frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT) > 0 ||
         frit_workload_kernel_count(workload, FRIT_STAGE_PREPARE) > 0;
}

static FritStatus borrow_scratch(FritCompositeOperator *op, const FritTensor *scratch) {
  const uint64_t needed = frit_workload_region_bytes(op->workload, FRIT_REGION_SCRATCH);
  if (scratch->context != op->context) {
    return frit_fail(FRIT_ERROR_INVALID, "the scratch tensor is of another context");
  }
  if (scratch->range.bytes < needed) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the scratch tensor has %" PRIu64 " bytes, but the workload needs %" PRIu64,
                     scratch->range.bytes, needed);
  }
  if (scratch->location.address % PLACE_ALIGNMENT != 0 || scratch->location.is_read_only) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the scratch tensor must be writable, with an alignment of %d",
                     PLACE_ALIGNMENT);
  }
  op->regions[FRIT_REGION_SCRATCH] = tensor_retain(scratch);
  return FRIT_OK;
}

static FritStatus borrow_constants(FritCompositeOperator *op, FritCompositeOperator *lender) {
  (void)pthread_mutex_lock(&lender->lock);
  op->is_prepared = lender->is_prepared;
  (void)pthread_mutex_unlock(&lender->lock);
  if (lender->context != op->context || !op->is_prepared) {
    return frit_fail(FRIT_ERROR_INVALID, "`constants_from` must be prepared, on the same context");
  }
  if (!constants_are_shareable(op->workload, lender->workload)) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED,
                     "`constants_from` has other constants than this workload, or packs them "
                     "another way");
  }
  op->regions[FRIT_REGION_CONSTANT] = tensor_retain(lender->regions[FRIT_REGION_CONSTANT]);
  return FRIT_OK;
}

static FritStatus set_up(FritCompositeOperator *op, const FritOperatorOptions *options) {
  op->is_prepared = !needs_preparing(op->workload);
  TRY(options->scratch ? borrow_scratch(op, options->scratch)
                       : allocate_region(op, FRIT_REGION_SCRATCH));
  TRY(options->constants_from ? borrow_constants(op, options->constants_from)
                              : allocate_region(op, FRIT_REGION_CONSTANT));
  TRY(programs_compile(op->context->programs, op->workload));
  if (setjmp(op->arena.escape)) return op->arena.status;
  op->ports = ports_create(&op->arena, op->workload, op->regions[FRIT_REGION_SCRATCH]);
  return stage_create(op, FRIT_STAGE_RUN, &op->run);
}

FritStatus frit_operator_create_with(FritContext *context, const FritWorkload *workload,
                                     const FritOperatorOptions *options,
                                     FritCompositeOperator **op) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `op` is NULL");
  *op = NULL;
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `context` is NULL");
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_create: `workload` is NULL");
  FritOperatorOptions read;
  TRY(sized_struct_read(options, "FritOperatorOptions", sizeof(read), &read));
  TRY(check_coverage(frit_context_device(context), frit_workload_target(workload)));

  FritCompositeOperator *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->context = context_retain(context);
  made->workload = workload_retain(workload);
  (void)pthread_mutex_init(&made->lock, NULL);
  const FritStatus status = set_up(operator_retain(made), &read);
  if (status == FRIT_OK) {
    *op = made;
  } else {
    frit_operator_destroy(made);
  }
  return status;
}

FritStatus frit_operator_create(FritContext *context, const FritWorkload *workload,
                                FritCompositeOperator **op) {
  return frit_operator_create_with(context, workload, NULL, op);
}

FritCompositeOperator *operator_retain(FritCompositeOperator *op) {
  atomic_fetch_add(&op->owners, 1);
  return op;
}

FritContext *operator_context(const FritCompositeOperator *op) { return op->context; }

void frit_operator_destroy(FritCompositeOperator *op) {
  if (!op || atomic_fetch_sub(&op->owners, 1) > 1) return;
  stage_release(op, &op->run);
  for (size_t i = 0; i < REGION_COUNT; i++) frit_tensor_destroy(op->regions[i]);
  (void)pthread_mutex_destroy(&op->lock);
  arena_release(&op->arena);
  frit_workload_destroy(op->workload);
  frit_context_destroy(op->context);
  free(op);
}

static FritStatus fill_constant_region(FritCompositeOperator *op, GivenConstants given,
                                       Stage *stage) {
  TRY(allocate_region(op, FRIT_REGION_STAGING));
  TRY(constants_upload(op->workload, given, op->regions));
  TRY(stage_create(op, FRIT_STAGE_PREPARE, stage));
  if (stage->schedule) TRY(op->context->backend->schedule_run(stage->schedule));
  return frit_context_finish(op->context);
}

static FritStatus prepare(FritCompositeOperator *op, GivenConstants given) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "the operator to prepare is NULL");
  TRY(constants_check(op->context, op->workload, given));
  Stage stage = {0};
  (void)pthread_mutex_lock(&op->lock);
  const FritStatus status = fill_constant_region(op, given, &stage);
  op->is_prepared = status == FRIT_OK;
  stage_release(op, &stage);
  frit_tensor_destroy(op->regions[FRIT_REGION_STAGING]);
  op->regions[FRIT_REGION_STAGING] = NULL;
  (void)pthread_mutex_unlock(&op->lock);
  return status;
}

FritStatus frit_operator_prepare(FritCompositeOperator *op, const FritTensorPack *constants) {
  return prepare(op, (GivenConstants){.tensors = constants});
}

FritStatus frit_operator_prepare_from_host(FritCompositeOperator *op,
                                           const FritHostConstant *constants, size_t count) {
  if (count && !constants) return frit_fail(FRIT_ERROR_INVALID, "the list of constants is NULL");
  return prepare(op, (GivenConstants){.host = constants, .host_count = count});
}

FritStatus operator_use(FritCompositeOperator *op, const FritTensorPack *tensors, ScheduleUser *use,
                        void *argument) {
  if (!tensors) return frit_fail(FRIT_ERROR_INVALID, "the pack of tensors to run on is NULL");
  (void)pthread_mutex_lock(&op->lock);
  FritStatus status =
      op->is_prepared
          ? ports_bind(&op->ports, op->context, tensors)
          : frit_fail(
                FRIT_ERROR_INVALID,
                "the operator has constants, so frit_operator_prepare must come before a run");
  if (status == FRIT_OK && op->run.schedule) status = use(op->run.schedule, argument);
  (void)pthread_mutex_unlock(&op->lock);
  return status;
}

static FritStatus run_schedule(Schedule *schedule, void *context) {
  return ((const FritContext *)context)->backend->schedule_run(schedule);
}

FritStatus frit_operator_run(FritCompositeOperator *op, const FritTensorPack *tensors,
                             const FritRunOptions *options, FritEvent **done) {
  if (done) *done = NULL;
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_run: `op` is NULL");
  FritRunOptions read;
  TRY(sized_struct_read(options, "FritRunOptions", sizeof(read), &read));
  TRY(events_precede(read.wait_events, read.wait_event_count, op->context));
  TRY(operator_use(op, tensors, run_schedule, op->context));
  return read.defer && !done ? FRIT_OK : flush_with_event(op->context, done);
}

typedef struct Profile {
  const Backend *backend;
  uint64_t *kernel_ns;
} Profile;

static FritStatus profile_schedule(Schedule *schedule, void *argument) {
  const Profile *profile = argument;
  return profile->backend->schedule_profile(schedule, profile->kernel_ns);
}

FritStatus frit_operator_profile(FritCompositeOperator *op, const FritTensorPack *tensors,
                                 uint64_t *kernel_ns, size_t count) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_profile: `op` is NULL");
  const size_t room = kernel_ns ? count : 0;
  if (room != op->run.plan.launch_count) {
    return frit_fail(FRIT_ERROR_INVALID, "a run has %zu kernels, but `kernel_ns` holds %zu times",
                     op->run.plan.launch_count, room);
  }
  Profile profile = {.backend = op->context->backend};
  profile.kernel_ns = kernel_ns;
  return operator_use(op, tensors, profile_schedule, &profile);
}
