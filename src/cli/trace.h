/* Timelines in the Trace Event format, which Perfetto and Chrome open. */
#ifndef FRIT_CLI_TRACE_H
#define FRIT_CLI_TRACE_H

#include "cli/support.h"

/* The timelines are of one device, and follow one another. */
FritStatus trace_write(FritTimeline *const *timelines, size_t count, const FritDeviceInfo *device,
                       const char *path);

#endif
