/* An event: the end of a run, and of all that its context was given before it. */
#ifndef FRIT_EVENT_H
#define FRIT_EVENT_H

#include "frit/types.h"

/* Several threads may wait on one event. */
typedef struct FritEvent FritEvent;

#define FRIT_FOREVER UINT64_MAX

/* FRIT_OK once the work is done, or FRIT_TIMEOUT if that many nanoseconds pass first. */
FRIT_API FritStatus frit_event_wait(FritEvent *event, uint64_t timeout_ns);

/* The same without waiting. */
FRIT_API FritStatus frit_event_poll(FritEvent *event);

/* The work goes on. */
FRIT_API void frit_event_destroy(FritEvent *event);

#endif
