/* The device that a command works on, and the tuning that it builds with. */
#include "cli/device.h"

#include <stdlib.h>

#include "cli/file.h"

static void *create_context(void *argument) {
  Opening *opening = argument;
  opening->status = frit_context_create(opening->options, &opening->context);
  if (opening->status != FRIT_OK) opening->message = text_format("%s", frit_last_error());
  return NULL;
}

void device_open_ahead(Device *device, const FritContextOptions *options) {
  Opening *opening = &device->opening;
  opening->options = options;
  if (pthread_create(&opening->thread, NULL, create_context, opening) != 0) opening->options = NULL;
}

static FritStatus finish_opening(Device *device) {
  Opening *opening = &device->opening;
  pthread_join(opening->thread, NULL);
  device->context = opening->context;
  if (opening->message) frit_fail(opening->status, "%s", opening->message);
  free(opening->message);
  opening->options = NULL;
  return opening->status;
}

FritStatus device_open(Device *device, const FritContextOptions *options, FILE *stream) {
  TRY(device->opening.options ? finish_opening(device)
                              : frit_context_create(options, &device->context));
  const FritDeviceInfo *info = frit_context_device(device->context);
  fprintf(stream, "device %s:%u, %s\n", frit_api_name(info->api), info->index, info->name);
  fflush(stream);
  return frit_tuning_create(&device->tuning);
}

FritStatus device_import_tuning(const Device *device, const char *path) {
  char *text;
  TRY(file_diagnose(file_read_text(path, &text), path));
  size_t skipped;
  const FritStatus status = frit_tuning_import(device->tuning, text, &skipped);
  free(text);
  if (status != FRIT_OK) {
    return file_diagnose(frit_fail(status, "\"%s\": %s", path, frit_last_error()), path);
  }
  if (skipped) fprintf(stderr, "frit: \"%s\": %s (%zu in all)\n", path, frit_last_error(), skipped);
  return FRIT_OK;
}

FritStatus device_build(const Device *device, const FritOperatorGraph *graph,
                        const FritBuildOptions *options, FritWorkload **workload) {
  return frit_tuning_build(device->tuning, frit_context_device(device->context), graph, options,
                           workload);
}

void device_print_log(FritLogLevel level, const char *message, void *user_data) {
  (void)user_data;
  fprintf(stderr, "frit: %s: %s\n", frit_log_level_name(level), message);
}

void device_release(Device *device) {
  if (device->opening.options) finish_opening(device);
  frit_tuning_destroy(device->tuning);
  frit_context_destroy(device->context);
}
