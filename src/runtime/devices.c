/* Devices as a user meets them: their names, and the list of all. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/survey.h"

const char *frit_api_name(FritApi api) {
  switch (api) {
    case FRIT_OPENCL: return "opencl";
    case FRIT_VULKAN: return "vulkan";
    case FRIT_ANY_API: break;
  }
  return NULL;
}

/* Nothing, or a colon and a number. */
static bool parse_index(const char *text, unsigned long *index) {
  enum { DECIMAL = 10 };
  if (!*text) return true;
  char *end = NULL;
  *index = strtoul(text + 1, &end, DECIMAL);
  return isdigit((unsigned char)text[1]) && !*end && *index <= UINT32_MAX;
}

FritStatus frit_device_parse(const char *text, FritContextOptions *options) {
  if (!text || !options) return frit_fail(FRIT_ERROR_INVALID, "the text or the options are NULL");
  const size_t length = strcspn(text, ":");
  unsigned long index = 0;
  for (FritApi api = FRIT_OPENCL; frit_api_name(api); api++) {
    const char *name = frit_api_name(api);
    if (strlen(name) != length || strncmp(text, name, length) != 0) continue;
    if (!parse_index(text + length, &index)) break;
    options->api = api;
    options->index = (uint32_t)index;
    return FRIT_OK;
  }
  return frit_fail(FRIT_ERROR_INVALID, "expected opencl[:N] or vulkan[:N], but got \"%s\"", text);
}

const char *frit_device_kind_name(FritDeviceKind kind) {
  switch (kind) {
    case FRIT_DEVICE_DISCRETE_GPU: return "discrete GPU";
    case FRIT_DEVICE_INTEGRATED_GPU: return "integrated GPU";
    case FRIT_DEVICE_OTHER: return "other device";
    case FRIT_DEVICE_CPU: return "CPU";
  }
  return NULL;
}

struct FritDeviceList {
  Survey survey;
};

/* A device that will not open keeps its place and its reported target, so that indices hold. */
static void complete_target(Candidate *candidate) {
  Device *device = NULL;
  if (candidate_open(candidate, &device) == FRIT_OK) candidate->backend->device_close(device);
}

FritStatus frit_device_list_create(FritDeviceList **list) {
  if (!list) return frit_fail(FRIT_ERROR_INVALID, "frit_device_list_create: `list` is NULL");
  *list = NULL;
  FritDeviceList *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  const FritStatus status = survey_take(&made->survey, FRIT_ANY_API, SIZE_MAX);
  if (status != FRIT_OK) {
    frit_device_list_destroy(made);
    return status;
  }
  for (size_t i = 0; i < made->survey.count; i++) complete_target(&made->survey.candidates[i]);
  *list = made;
  return FRIT_OK;
}

void frit_device_list_destroy(FritDeviceList *list) {
  if (!list) return;
  survey_release(&list->survey);
  free(list);
}

size_t frit_device_list_count(const FritDeviceList *list) { return list ? list->survey.count : 0; }

const FritDeviceInfo *frit_device_list_get(const FritDeviceList *list, size_t index) {
  return index < frit_device_list_count(list) ? &list->survey.candidates[index].info : NULL;
}
