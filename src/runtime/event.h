/* How runs make events and wait for them. */
#ifndef FRIT_RUNTIME_EVENT_H
#define FRIT_RUNTIME_EVENT_H

#include "frit/context.h"
#include "frit/event.h"

/* An event for the end of all the context's work so far. */
FritStatus event_create(FritContext *context, FritEvent **event);

/* Sees to it that the context's next work follows each of the events. */
FritStatus events_precede(FritEvent *const *events, size_t count, const FritContext *context);

#endif
