/* A timeline of what a context did: building, compiling, preparing, runs, and every kernel.
 *
 * While none is being recorded it costs nothing. While one is, runs still only enqueue, but their
 * kernels do not overlap, and none is deferred. */
#ifndef FRIT_TIMELINE_H
#define FRIT_TIMELINE_H

#include "frit/context.h"
#include "frit/workload.h"

typedef enum FritSliceKind {
  /* A workload was planned or loaded. It appears when an operator is first made of it, as the work
   * of that thread, even if it came before the timeline's start. */
  FRIT_SLICE_BUILD = 0,
  FRIT_SLICE_COMPILE = 1, /* All of an operator's kernels, or within that one new program. */
  FRIT_SLICE_PREPARE = 2,
  FRIT_SLICE_RUN = 3,    /* The host's call, which only enqueues. */
  FRIT_SLICE_KERNEL = 4, /* On the device, of either stage. */
} FritSliceKind;

/* A word such as "compile", or NULL for a number that is no kind. */
FRIT_API const char *frit_slice_kind_name(FritSliceKind kind);

typedef struct FritSlice {
  FritSliceKind kind;
  uint32_t thread;  /* 0 for the device. The host's threads count from 1. */
  const char *name; /* The kernel's, or else the kind's. */

  /* On the host's CLOCK_MONOTONIC. A kernel's times are the device's, moved by the least that keeps
   * each run after its call. */
  uint64_t start_ns;
  uint64_t duration_ns;

  const FritWorkload *workload; /* As `frit_operator_workload` gives it. */
  const FritKernelInfo *kernel; /* With its operators and source. NULL unless it is about one. */
} FritSlice;

/* Immutable, and may outlive its context and operators. */
typedef struct FritTimeline FritTimeline;

/* A context records one timeline at a time, of all its threads. A run that is recorded into a
 * host's command buffer is not on it. FRIT_ERROR_UNSUPPORTED if the queue has no timestamps. */
FRIT_API FritStatus frit_timeline_start(FritContext *context);

/* Waits for the recorded runs. Recording ends even if this fails. */
FRIT_API FritStatus frit_timeline_stop(FritContext *context, FritTimeline **timeline);

FRIT_API void frit_timeline_destroy(FritTimeline *timeline);

/* In order of start, and NULL past the last. A slice lives as long as the timeline. */
FRIT_API size_t frit_timeline_count(const FritTimeline *timeline);
FRIT_API const FritSlice *frit_timeline_get(const FritTimeline *timeline, size_t index);

#endif
