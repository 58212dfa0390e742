/* Events: markers in a context's queue. */
#include "runtime/event.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/status.h"
#include "runtime/context.h"

struct FritEvent {
  FritContext *context;
  Marker *marker; /* NULL if the work was done before the event was made. */
};

FritStatus flush_with_event(FritContext *context, FritEvent **event) {
  if (!event) return context->backend->queue_flush(context->device);
  FritEvent *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->context = context_retain(context);
  const FritStatus status = context->backend->queue_mark(context->device, &made->marker);
  if (status == FRIT_OK) {
    *event = made;
  } else {
    frit_event_destroy(made);
  }
  return status;
}

FritStatus events_precede(FritEvent *const *events, size_t count, const FritContext *context) {
  for (size_t i = 0; i < count; i++) {
    if (!events || !events[i]) return frit_fail(FRIT_ERROR_INVALID, "wait event %zu is NULL", i);
    if (events[i]->context != context) TRY(frit_event_wait(events[i], FRIT_FOREVER));
  }
  return FRIT_OK;
}

FritStatus frit_event_wait(FritEvent *event, uint64_t timeout_ns) {
  if (!event) return frit_fail(FRIT_ERROR_INVALID, "the event is NULL");
  if (!event->marker) return FRIT_OK;
  const FritContext *context = event->context;
  const FritStatus status =
      context->backend->marker_wait(context->device, event->marker, timeout_ns);
  if (status != FRIT_TIMEOUT) return status;
  return frit_fail(status, "the work was not done within %" PRIu64 " ns", timeout_ns);
}

FritStatus frit_event_poll(FritEvent *event) { return frit_event_wait(event, 0); }

void frit_event_destroy(FritEvent *event) {
  if (!event) return;
  FritContext *context = event->context;
  if (event->marker) context->backend->marker_destroy(context->device, event->marker);
  frit_context_destroy(context);
  free(event);
}
