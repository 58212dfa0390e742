/* The host's slices are noted as they end. A run's kernels follow once the device has done them. */
#include "runtime/timeline.h"

#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/base/clock.h"
#include "core/base/status.h"
#include "core/workload/workload.h"
#include "frit/event.h"
#include "runtime/context.h"

/* A run whose kernels are not yet slices. */
typedef struct TimedRun {
  struct TimedRun *next;
  const FritWorkload *workload;
  const FritKernelInfo *kernels;
  size_t kernel_count;
  uint64_t enqueued_ns;
  Stamps *stamps;
  Marker *end; /* NULL if it is done already. */
  Interval intervals[];
} TimedRun;

struct FritTimeline {
  Arena arena;
  VECTOR(FritSlice) slices;
  VECTOR(FritWorkload *) workloads; /* Its shares in those that the slices point into. */

  /* The rest serves only the recording. */
  VECTOR(pthread_t) threads;
  VECTOR(uint64_t) build_starts;
  TimedRun *oldest;
  TimedRun *newest;
  int64_t device_to_host_ns;
  FritStatus status; /* Of the first slice that was lost. */
};

const char *frit_slice_kind_name(FritSliceKind kind) {
  switch (kind) {
    case FRIT_SLICE_BUILD: return "build";
    case FRIT_SLICE_COMPILE: return "compile";
    case FRIT_SLICE_PREPARE: return "prepare";
    case FRIT_SLICE_RUN: return "run";
    case FRIT_SLICE_KERNEL: return "kernel";
  }
  return NULL;
}

static uint32_t number_this_thread(FritTimeline *timeline) {
  uint32_t index = 0;
  while (index < timeline->threads.count &&
         !pthread_equal(timeline->threads.items[index], pthread_self())) {
    index++;
  }
  if (index == timeline->threads.count) {
    VECTOR_PUSH(&timeline->arena, &timeline->threads, pthread_self());
  }
  return index + 1;
}

/* Several operators may be made of one workload. */
static bool is_new_build(FritTimeline *timeline, uint64_t start_ns) {
  for (size_t i = 0; i < timeline->build_starts.count; i++) {
    if (timeline->build_starts.items[i] == start_ns) return false;
  }
  VECTOR_PUSH(&timeline->arena, &timeline->build_starts, start_ns);
  return true;
}

static FritStatus keep_workload(FritTimeline *timeline, const FritWorkload *workload) {
  if (setjmp(timeline->arena.escape)) return timeline->arena.status;
  const size_t count = timeline->workloads.count;
  if (count && timeline->workloads.items[count - 1] == workload) return FRIT_OK;
  VECTOR_PUSH(&timeline->arena, &timeline->workloads, (FritWorkload *)workload);
  (void)workload_retain(workload);
  return FRIT_OK;
}

static FritStatus add_slice(FritTimeline *timeline, FritSlice slice) {
  TRY(keep_workload(timeline, slice.workload));
  if (setjmp(timeline->arena.escape)) return timeline->arena.status;
  if (slice.kind == FRIT_SLICE_BUILD && !is_new_build(timeline, slice.start_ns)) return FRIT_OK;
  if (slice.kind != FRIT_SLICE_KERNEL) slice.thread = number_this_thread(timeline);
  slice.name = slice.kernel ? slice.kernel->name : frit_slice_kind_name(slice.kind);
  VECTOR_PUSH(&timeline->arena, &timeline->slices, slice);
  return FRIT_OK;
}

static void keep_failure(FritTimeline *timeline, FritStatus status) {
  if (timeline->status == FRIT_OK) timeline->status = status;
}

uint64_t timeline_now(FritContext *context) { return context->recorder.timeline ? clock_ns() : 0; }

void timeline_note(FritContext *context, FritSlice slice) {
  Recorder *recorder = &context->recorder;
  if (!slice.start_ns || !recorder->timeline) return;
  if (!slice.duration_ns) slice.duration_ns = clock_ns() - slice.start_ns;
  (void)pthread_mutex_lock(&recorder->lock);
  FritTimeline *timeline = recorder->timeline;
  if (timeline) keep_failure(timeline, add_slice(timeline, slice));
  (void)pthread_mutex_unlock(&recorder->lock);
}

/* Neither baseline relates the device's clock to the host's. But no run starts before its call, so
 * each gives a bound on their difference, which also follows a clock that wraps round. */
static FritStatus add_kernels(const FritContext *context, FritTimeline *timeline, TimedRun *run) {
  TRY(context->backend->stamps_read(context->device, run->stamps, run->intervals));
  timeline->device_to_host_ns =
      larger(timeline->device_to_host_ns, (int64_t)(run->enqueued_ns - run->intervals[0].start_ns));
  for (size_t i = 0; i < run->kernel_count; i++) {
    const Interval interval = run->intervals[i];
    TRY(add_slice(timeline,
                  (FritSlice){.kind = FRIT_SLICE_KERNEL,
                              .start_ns = interval.start_ns + (uint64_t)timeline->device_to_host_ns,
                              .duration_ns = interval.end_ns - interval.start_ns,
                              .workload = run->workload,
                              .kernel = &run->kernels[i]}));
  }
  return FRIT_OK;
}

static void destroy_run(const FritContext *context, TimedRun *run) {
  if (run->end) context->backend->marker_destroy(context->device, run->end);
  if (run->stamps) context->backend->stamps_destroy(context->device, run->stamps);
  free(run);
}

/* Turns the runs that end within the timeout into slices. */
static void collect_runs(const FritContext *context, FritTimeline *timeline, uint64_t timeout_ns) {
  while (timeline->oldest) {
    TimedRun *run = timeline->oldest;
    const FritStatus status =
        run->end ? context->backend->marker_wait(context->device, run->end, timeout_ns) : FRIT_OK;
    if (status == FRIT_TIMEOUT) return;
    keep_failure(timeline, status == FRIT_OK ? add_kernels(context, timeline, run) : status);
    timeline->oldest = run->next;
    destroy_run(context, run);
  }
}

static FritStatus start_timed_run(const FritContext *context, FritTimeline *timeline,
                                  const FritWorkload *workload, const Plan *plan,
                                  Schedule *schedule) {
  collect_runs(context, timeline, 0);
  TRY(keep_workload(timeline, workload));
  TimedRun *run = malloc(sizeof(*run) + plan->launch_count * sizeof(Interval));
  if (!run) return no_host_memory();
  *run = (TimedRun){.workload = workload,
                    .kernels = plan->launches[0].kernel,
                    .kernel_count = plan->launch_count,
                    .enqueued_ns = clock_ns()};
  FritStatus status = context->backend->schedule_run_timed(schedule, &run->stamps);
  if (status == FRIT_OK) status = context->backend->queue_mark(context->device, &run->end);
  if (status == FRIT_OK) {
    *(timeline->oldest ? &timeline->newest->next : &timeline->oldest) = run;
    timeline->newest = run;
  } else {
    destroy_run(context, run);
  }
  return status;
}

FritStatus timeline_run(FritContext *context, const FritWorkload *workload, const Plan *plan,
                        Schedule *schedule) {
  Recorder *recorder = &context->recorder;
  if (!recorder->timeline) return context->backend->schedule_run(schedule);
  (void)pthread_mutex_lock(&recorder->lock);
  FritTimeline *timeline = recorder->timeline;
  const FritStatus status = timeline ? start_timed_run(context, timeline, workload, plan, schedule)
                                     : context->backend->schedule_run(schedule);
  (void)pthread_mutex_unlock(&recorder->lock);
  return status;
}

FritStatus frit_timeline_start(FritContext *context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_timeline_start: `context` is NULL");
  TRY(context->backend->queue_allow_timing(context->device));
  FritTimeline *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->device_to_host_ns = INT64_MIN;
  FritTimeline *none = NULL;
  if (atomic_compare_exchange_strong(&context->recorder.timeline, &none, made)) return FRIT_OK;
  free(made);
  return frit_fail(FRIT_ERROR_INVALID, "the context is recording a timeline already");
}

/* Of two that start together, the one that holds the other comes first. */
static int compare_starts(const void *first, const void *second) {
  const FritSlice *a = first;
  const FritSlice *b = second;
  if (a->start_ns != b->start_ns) return a->start_ns < b->start_ns ? -1 : 1;
  return (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

FritTimeline *timeline_end(FritContext *context) {
  (void)pthread_mutex_lock(&context->recorder.lock);
  FritTimeline *ended = atomic_exchange(&context->recorder.timeline, NULL);
  (void)pthread_mutex_unlock(&context->recorder.lock);
  if (ended) collect_runs(context, ended, FRIT_FOREVER);
  return ended;
}

FritStatus frit_timeline_stop(FritContext *context, FritTimeline **timeline) {
  if (timeline) *timeline = NULL;
  if (!context || !timeline) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_timeline_stop: an argument is NULL");
  }
  FritTimeline *ended = timeline_end(context);
  if (!ended) return frit_fail(FRIT_ERROR_INVALID, "the context is not recording a timeline");
  const FritStatus status = ended->status;
  if (status != FRIT_OK) {
    frit_timeline_destroy(ended);
    return frit_fail(status, "the timeline lost a slice: %s", frit_status_name(status));
  }
  if (ended->slices.count) {
    qsort(ended->slices.items, ended->slices.count, sizeof(FritSlice), compare_starts);
  }
  *timeline = ended;
  return FRIT_OK;
}

void frit_timeline_destroy(FritTimeline *timeline) {
  if (!timeline) return;
  for (size_t i = 0; i < timeline->workloads.count; i++) {
    workload_release(timeline->workloads.items[i]);
  }
  arena_release(&timeline->arena);
  free(timeline);
}

size_t frit_timeline_count(const FritTimeline *timeline) {
  return timeline ? timeline->slices.count : 0;
}

const FritSlice *frit_timeline_get(const FritTimeline *timeline, size_t index) {
  return index < frit_timeline_count(timeline) ? &timeline->slices.items[index] : NULL;
}
