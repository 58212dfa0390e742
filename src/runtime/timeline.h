/* The recording of a context's timeline. Several threads may add to it. */
#ifndef FRIT_RUNTIME_TIMELINE_H
#define FRIT_RUNTIME_TIMELINE_H

#include <pthread.h>
#include <stdatomic.h>

#include "frit/timeline.h"
#include "runtime/backend.h"

typedef struct Recorder {
  pthread_mutex_t lock;             /* Guards what the timeline holds, and its changing. */
  _Atomic(FritTimeline *) timeline; /* NULL while nothing is recorded. */
} Recorder;

/* When a slice that begins now starts, or 0 while nothing is recorded. */
uint64_t timeline_now(FritContext *context);

/* Adds a slice of this thread's, unless its `start_ns` is 0. With no duration, it ends now. Its
 * workload is an operator's. A failure is kept for `frit_timeline_stop`. */
void timeline_note(FritContext *context, FritSlice slice);

/* Enqueues a schedule of an operator's workload, and puts its kernels on any timeline. */
FritStatus timeline_run(FritContext *context, const FritWorkload *workload, const Plan *plan,
                        Schedule *schedule);

/* Ends any recording, once its runs are done, and hands its timeline over. */
FritTimeline *timeline_end(FritContext *context);

#endif
