/* A workload on a device: its memory, its constants and its runs. */
#include "runtime/operator.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/workload/workload.h"
#include "runtime/constants.h"
#include "runtime/coverage.h"
#include "runtime/event.h"
#include "runtime/ports.h"
#include "runtime/stage.h"

struct FritCompositeOperator {
  atomic_size_t owners;
  FritContext *context;
  FritWorkload *workload; /* A copy without data. */
  Batch *programs;
  Arena arena;
  FritTensor *scratch;
  uint64_t own_scratch_bytes;

  pthread_mutex_t lock; /* Guards the rest. */
  Constants constants;
  Ports ports;
  Stage run;
};

static const Range *find_range(Arena *arena, const void *owner, const FritTensorInfo *info) {
  const FritCompositeOperator *op = owner;
  if (info->region == FRIT_REGION_EXTERNAL) return ports_range(&op->ports, info->id);
  if (info->region == FRIT_REGION_CONSTANT) return constants_range(&op->constants, info);
  Range range = op->scratch->range;
  range.offset += info->offset;
  range.bytes = frit_desc_bytes(info->desc);
  return arena_copy(arena, &range, 1, sizeof(range));
}

static FritStatus allocate_scratch(FritCompositeOperator *op) {
  op->own_scratch_bytes = frit_workload_region_bytes(op->workload, FRIT_REGION_SCRATCH);
  return frit_tensor_create(op->context, &FRIT_DESC(FRIT_U8, (int64_t)op->own_scratch_bytes),
                            &op->scratch);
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
  if (scratch->location.is_read_only) {
    return frit_fail(FRIT_ERROR_INVALID, "the scratch tensor is in a read-only buffer");
  }
  /* A buffer over the host's memory may itself start at any address. */
  if (scratch->range.offset % FRIT_REGION_ALIGNMENT ||
      scratch->location.address % FRIT_DEFAULT_ALIGNMENT) {
    return frit_fail(
        FRIT_ERROR_INVALID,
        "the scratch tensor needs an alignment of %d in its buffer, and of %d in memory",
        FRIT_REGION_ALIGNMENT, FRIT_DEFAULT_ALIGNMENT);
  }
  op->scratch = tensor_retain(scratch);
  return FRIT_OK;
}

static FritStatus create_constants(FritCompositeOperator *op, const FritWorkload *with_data,
                                   FritCompositeOperator *lender) {
  op->constants.workload = op->workload;
  if (!lender) return constants_create(&op->constants, with_data, NULL);
  (void)pthread_mutex_lock(&lender->lock);
  const FritStatus status = constants_create(&op->constants, with_data, &lender->constants);
  (void)pthread_mutex_unlock(&lender->lock);
  return status;
}

static FritStatus bind_run(FritCompositeOperator *op) {
  if (setjmp(op->arena.escape)) return op->arena.status;
  op->ports = ports_create(&op->arena, op->workload, op->scratch);
  op->run = (Stage){.context = op->context,
                    .workload = op->workload,
                    .find_range = find_range,
                    .owner = op,
                    .plan = {.externals = op->ports.ranges, .external_count = op->ports.count}};
  return stage_bind(&op->run, frit_workload_kernel(op->workload, FRIT_STAGE_RUN, 0),
                    frit_workload_kernel_count(op->workload, FRIT_STAGE_RUN));
}

static FritStatus set_up(FritCompositeOperator *op, const FritWorkload *workload,
                         const FritOperatorOptions *options) {
  TRY(workload_copy_without_data(workload, &op->workload));
  timeline_note(op->context, (FritSlice){.kind = FRIT_SLICE_BUILD,
                                         .start_ns = workload->build_start_ns,
                                         .duration_ns = workload->build_ns,
                                         .workload = op->workload});
  TRY(options->scratch ? borrow_scratch(op, options->scratch) : allocate_scratch(op));
  TRY(programs_compile(op->context, op->workload, workload, &op->programs));
  TRY(create_constants(op, workload, options->constants_from));
  TRY(bind_run(op));
  log_write(op->context->log, FRIT_LOG_INFO,
            "made an operator of %zu kernels, which has %" PRIu64 " bytes of scratch and %" PRIu64
            " of constants to itself",
            op->run.plan.launch_count, op->own_scratch_bytes, op->constants.own_bytes);
  return FRIT_OK;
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
  made->context = made->constants.context = context_retain(context);
  (void)pthread_mutex_init(&made->lock, NULL);
  const FritStatus status = set_up(operator_retain(made), workload, &read);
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

const FritWorkload *frit_operator_workload(const FritCompositeOperator *op) {
  return op ? op->workload : NULL;
}

uint64_t frit_operator_own_bytes(const FritCompositeOperator *op) {
  return op ? op->own_scratch_bytes + op->constants.own_bytes : 0;
}

void frit_operator_destroy(FritCompositeOperator *op) {
  if (!op || atomic_fetch_sub(&op->owners, 1) > 1) return;
  stage_release(&op->run);
  constants_release(&op->constants);
  programs_destroy_batch(op->programs);
  frit_tensor_destroy(op->scratch);
  (void)pthread_mutex_destroy(&op->lock);
  arena_release(&op->arena);
  workload_release(op->workload);
  frit_context_destroy(op->context);
  free(op);
}

static FritStatus prepare(FritCompositeOperator *op, GivenConstants given) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "the operator to prepare is NULL");
  (void)pthread_mutex_lock(&op->lock);
  const FritStatus status = constants_prepare(&op->constants, given);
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

FritStatus operator_use(FritCompositeOperator *op, const FritTensorPack *tensors, StageUser *use,
                        void *argument) {
  if (!tensors) return frit_fail(FRIT_ERROR_INVALID, "the pack of tensors to run on is NULL");
  (void)pthread_mutex_lock(&op->lock);
  FritStatus status =
      op->constants.is_prepared
          ? ports_bind(&op->ports, op->context, tensors)
          : frit_fail(
                FRIT_ERROR_INVALID,
                "the operator has constants, so frit_operator_prepare must come before a run");
  if (status == FRIT_OK && op->run.schedule) status = use(&op->run, argument);
  (void)pthread_mutex_unlock(&op->lock);
  return status;
}

static FritStatus run_stage(const Stage *stage, void *unused) {
  (void)unused;
  return stage_run(stage);
}

FritStatus frit_operator_run(FritCompositeOperator *op, const FritTensorPack *tensors,
                             const FritRunOptions *options, FritEvent **done) {
  if (done) *done = NULL;
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_run: `op` is NULL");
  FritRunOptions read;
  TRY(sized_struct_read(options, "FritRunOptions", sizeof(read), &read));
  TRY(events_precede(read.wait_events, read.wait_event_count, op->context));
  const uint64_t start_ns = timeline_now(op->context);
  TRY(operator_use(op, tensors, run_stage, NULL));
  if (done || !read.defer) TRY(flush_with_event(op->context, done));
  timeline_note(
      op->context,
      (FritSlice){.kind = FRIT_SLICE_RUN, .start_ns = start_ns, .workload = op->workload});
  return FRIT_OK;
}

static FritStatus profile_stage(const Stage *stage, void *kernel_ns) {
  return stage_profile(stage, kernel_ns);
}

FritStatus frit_operator_profile(FritCompositeOperator *op, const FritTensorPack *tensors,
                                 uint64_t *kernel_ns, size_t count) {
  if (!op) return frit_fail(FRIT_ERROR_INVALID, "frit_operator_profile: `op` is NULL");
  const size_t room = kernel_ns ? count : 0;
  if (room != op->run.plan.launch_count) {
    return frit_fail(FRIT_ERROR_INVALID, "a run has %zu kernels, but `kernel_ns` holds %zu times",
                     op->run.plan.launch_count, room);
  }
  return operator_use(op, tensors, profile_stage, kernel_ns);
}
