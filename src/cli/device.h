/* The device that a command works on, and the tuning that it builds with. */
#ifndef FRIT_CLI_DEVICE_H
#define FRIT_CLI_DEVICE_H

#include <pthread.h>
#include <stdio.h>

#include "cli/support.h"

/* A context that is being made on a thread of its own. */
typedef struct Opening {
  const FritContextOptions *options; /* NULL if there is none. */
  pthread_t thread;
  FritContext *context;
  FritStatus status;
  char *message; /* Of a failure. */
} Opening;

typedef struct Device {
  FritContext *context;
  FritTuning *tuning;
  Opening opening;
} Device;

/* Starts in silence what a later `device_open`, with the same options, finishes. */
void device_open_ahead(Device *device, const FritContextOptions *options);

/* Opens a device, with an empty tuning, and names it on `stream`. */
FritStatus device_open(Device *device, const FritContextOptions *options, FILE *stream);

/* Merges a tuning file in, and warns of its bad lines. */
FritStatus device_import_tuning(const Device *device, const char *path);

FritStatus device_build(const Device *device, const FritOperatorGraph *graph,
                        const FritBuildOptions *options, FritWorkload **workload);

/* A FritLogFunction for standard error. */
void device_print_log(FritLogLevel level, const char *message, void *user_data);

void device_release(Device *device);

#endif
