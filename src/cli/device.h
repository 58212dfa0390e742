/* The device that a command works on, and the tuning that it builds with. */
#ifndef FRIT_CLI_DEVICE_H
#define FRIT_CLI_DEVICE_H

#include <stdio.h>

#include "cli/support.h"

typedef struct Device {
  FritContext *context;
  FritTuning *tuning;
} Device;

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
