/* Chooses and opens a device, and closes it after its last user. */
#include "runtime/context.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/status.h"

static FritStatus open_device(FritContext *context, const FritContextOptions *options) {
  Survey *survey = &context->survey;
  TRY(survey_take(survey, options->api));
  if (survey->count == 0) return frit_fail(FRIT_ERROR_NO_DEVICE, "no device%s", survey->absences);
  if (options->index >= survey->count) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "no %s device has index %" PRIu32 ": the last is %zu",
                     options->api ? frit_api_name(options->api) : "OpenCL or Vulkan",
                     options->index, survey->count - 1);
  }
  Candidate *chosen = &survey->candidates[options->index];
  context->chosen = chosen;
  context->backend = chosen->backend;
  TRY(candidate_open(chosen, &context->device));
  return programs_create(chosen, context->device, options, &context->programs);
}

FritStatus frit_context_create(const FritContextOptions *options, FritContext **context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_context_create: `context` is NULL");
  *context = NULL;
  FritContextOptions read;
  TRY(sized_struct_read(options, "FritContextOptions", sizeof(read), &read));
  if (read.api != FRIT_ANY_API && !frit_api_name(read.api)) {
    return frit_fail(FRIT_ERROR_INVALID, "FritContextOptions: %d is no API", (int)read.api);
  }

  FritContext *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  const FritStatus status = open_device(context_retain(made), &read);
  if (status == FRIT_OK) {
    *context = made;
  } else {
    frit_context_destroy(made);
  }
  return status;
}

FritContext *context_retain(FritContext *context) {
  atomic_fetch_add(&context->owners, 1);
  return context;
}

void frit_context_destroy(FritContext *context) {
  if (!context || atomic_fetch_sub(&context->owners, 1) > 1) return;
  if (context->device) {
    (void)context->backend->queue_finish(context->device);
    programs_destroy(context->programs);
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

FritStatus frit_context_finish(FritContext *context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_context_finish: `context` is NULL");
  return context->backend->queue_finish(context->device);
}

uint64_t context_new_serial(FritContext *context) {
  return atomic_fetch_add(&context->last_serial, 1) + 1;
}

FritStatus context_allocate(FritContext *context, uint64_t bytes, Range *range) {
  *range = (Range){.serial = context_new_serial(context), .bytes = bytes};
  if (bytes == 0) return FRIT_OK;
  const uint64_t padded = (bytes + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
  const Backend *backend = context->backend;
  FritStatus status = backend->buffer_create(context->device, padded, &range->buffer);
  if (status == FRIT_ERROR_OUT_OF_MEMORY) {
    /* Work in flight may be all that keeps destroyed buffers. */
    TRY(backend->queue_finish(context->device));
    status = backend->buffer_create(context->device, padded, &range->buffer);
  }
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "cannot allocate %" PRIu64 " bytes on %s: %s", bytes,
                   context->chosen->info.name, frit_last_error());
}

void context_free(FritContext *context, Range *range) {
  if (range->buffer) context->backend->buffer_destroy(context->device, range->buffer);
  *range = (Range){0};
}
