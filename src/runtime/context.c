/* Chooses and opens a device, and closes it after its last user. */
#include "runtime/context.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/sized.h"
#include "core/base/status.h"

static FritStatus open_device(FritContext *context, Candidate *chosen,
                              const FritContextOptions *options) {
  context->chosen = chosen;
  context->backend = chosen->backend;
  TRY(candidate_open(chosen, &context->device));
  context->log = log_of(options);
  programs_open(context, options);
  (void)pthread_mutex_init(&context->recorder.lock, NULL);
  (void)pthread_mutex_init(&context->lenders_lock, NULL);
  log_write(context->log, FRIT_LOG_INFO, "opened %s through %s, with the driver %s",
            chosen->info.name, frit_api_name(chosen->info.api), chosen->info.driver);
  return FRIT_OK;
}

static FritStatus open_by_index(FritContext *context, const FritContextOptions *given) {
  FritContextOptions options;
  TRY(sized_struct_read(given, "FritContextOptions", sizeof(options), &options));
  if (options.api != FRIT_ANY_API && !frit_api_name(options.api)) {
    return frit_fail(FRIT_ERROR_INVALID, "FritContextOptions: %d is no API", (int)options.api);
  }
  Survey *survey = &context->survey;
  TRY(survey_take(survey, options.api, (size_t)options.index + 1));
  if (survey->count == 0) return frit_fail(FRIT_ERROR_NO_DEVICE, "no device%s", survey->absences);
  if (options.index >= survey->count) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "no %s device has index %" PRIu32 ": the last is %zu",
                     options.api ? frit_api_name(options.api) : "OpenCL or Vulkan", options.index,
                     survey->count - 1);
  }
  return open_device(context, &survey->candidates[options.index], &options);
}

static FritStatus open_adopted(FritContext *context, const Backend *backend, Driver *driver,
                               const FritContextOptions *given) {
  TRY(survey_adopt(&context->survey, backend, driver));
  FritContextOptions options;
  TRY(sized_struct_read(given, "FritContextOptions", sizeof(options), &options));
  return open_device(context, context->survey.candidates, &options);
}

/* Hands the context over, or destroys it if `status` is a failure. */
static FritStatus settle(FritStatus status, FritContext *made, FritContext **context) {
  if (status == FRIT_OK) {
    *context = made;
  } else {
    frit_context_destroy(made);
  }
  return status;
}

FritStatus frit_context_create(const FritContextOptions *options, FritContext **context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_context_create: `context` is NULL");
  *context = NULL;
  FritContext *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  return settle(open_by_index(context_retain(made), options), made, context);
}

FritStatus context_adopt(const Backend *backend, Driver *driver, const FritContextOptions *options,
                         FritContext **context) {
  FritContext *made = calloc(1, sizeof(*made));
  if (!made) {
    backend->driver_close(driver);
    return no_host_memory();
  }
  return settle(open_adopted(context_retain(made), backend, driver, options), made, context);
}

FritContext *context_retain(FritContext *context) {
  atomic_fetch_add(&context->owners, 1);
  return context;
}

void frit_context_destroy(FritContext *context) {
  if (!context || atomic_fetch_sub(&context->owners, 1) > 1) return;
  if (context->device) {
    (void)context->backend->queue_finish(context->device);
    frit_timeline_destroy(timeline_end(context));
    (void)pthread_mutex_destroy(&context->recorder.lock);
    (void)pthread_mutex_destroy(&context->lenders_lock);
    program_store_close(&context->programs.store);
    context->backend->device_close(context->device);
  }
  survey_release(&context->survey);
  free(context);
}

const FritDeviceInfo *frit_context_device(const FritContext *context) {
  return context ? &context->chosen->info : NULL;
}

const FritTarget *frit_context_target(const FritContext *context) {
  return context ? context->chosen->info.target : NULL;
}

const char *frit_context_cache_dir(const FritContext *context) {
  const bool is_on = context && disk_cache_is_on(&context->programs.disk);
  return is_on ? context->programs.disk.folder : NULL;
}

void frit_context_log(const FritContext *context, FritLogLevel level, const char *message) {
  if (!context || !message || !frit_log_level_name(level)) return;
  log_write(context->log, level, "%s", message);
}

FritStatus frit_context_finish(FritContext *context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_context_finish: `context` is NULL");
  return context->backend->queue_finish(context->device);
}

uint64_t context_new_serial(FritContext *context) {
  return atomic_fetch_add(&context->last_serial, 1) + 1;
}

FritStatus context_check_api(const FritContext *context, FritApi api) {
  if (context && context->backend->api == api) return FRIT_OK;
  (void)frit_fail(FRIT_ERROR_INVALID, "the call needs a context of %s, but was given %s",
                  frit_api_name(api), context ? frit_api_name(context->backend->api) : "NULL");
  return FRIT_ERROR_INVALID;
}
