/* How runs make events and wait for them. */
#ifndef FRIT_RUNTIME_EVENT_H
#define FRIT_RUNTIME_EVENT_H

#include "frit/context.h"
#include "frit/event.h"

/* Starts all the context's work so far, and makes an event for its end unless `event` is NULL. */
FritStatus flush_with_event(FritContext *context, FritEvent **event);

/* Sees to it that the context's next work follows each of the events. */
FritStatus events_precede(FritEvent *const *events, size_t count, const FritContext *context);

#endif
