/* Finds devices, ranks them and lists them. */
#include "runtime/survey.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/status.h"

static const struct {
  FritApi api;
  const Backend *backend; /* NULL if it was left out of the build. */
} apis[API_COUNT] = {
    {.api = FRIT_OPENCL,
#if FRIT_WITH_OPENCL
     .backend = &opencl_backend
#endif
    },
    {.api = FRIT_VULKAN,
#if FRIT_WITH_VULKAN
     .backend = &vulkan_backend
#endif
    },
};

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

static void note_absence(Survey *survey, FritApi api, const char *reason) {
  const size_t used = strlen(survey->absences);
  (void)snprintf(survey->absences + used, sizeof(survey->absences) - used, "; %s: %s",
                 frit_api_name(api), reason);
}

static FritStatus add_devices(Survey *survey, const Backend *backend, const Driver *driver,
                              size_t device_count) {
  const size_t earlier = survey->count;
  Candidate *grown = realloc(survey->candidates, (earlier + device_count + 1) * sizeof(Candidate));
  if (!grown) return no_host_memory();
  survey->candidates = grown;
  for (size_t i = 0; i < device_count; i++) {
    Candidate *candidate = &survey->candidates[survey->count];
    *candidate = (Candidate){.backend = backend, .driver = driver, .driver_index = i};
    if (backend->driver_describe(driver, i, &candidate->description)) survey->count++;
  }
  if (survey->count > earlier) return FRIT_OK;
  return frit_fail(FRIT_ERROR_NO_DEVICE, "no device meets the baseline, OpenCL 1.2 or Vulkan 1.1");
}

static bool has_matrix_units(const Candidate *candidate) {
  return candidate->description.target.features &
         (FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_PTX_MMA);
}

static int compare_candidates(const void *first, const void *second) {
  const Candidate *a = first;
  const Candidate *b = second;
  if (a->description.kind != b->description.kind) {
    return a->description.kind < b->description.kind ? -1 : 1;
  }
  if (has_matrix_units(a) != has_matrix_units(b)) return has_matrix_units(a) ? -1 : 1;
  if (a->backend != b->backend) return a->backend->api < b->backend->api ? -1 : 1;
  return (a->driver_index > b->driver_index) - (a->driver_index < b->driver_index);
}

static void rank_candidates(Survey *survey) {
  if (survey->count == 0) return;
  qsort(survey->candidates, survey->count, sizeof(Candidate), compare_candidates);
  uint32_t seen[API_COUNT + 1] = {0};
  for (size_t i = 0; i < survey->count; i++) {
    Candidate *candidate = &survey->candidates[i];
    const Description *description = &candidate->description;
    candidate->info = (FritDeviceInfo){.api = candidate->backend->api,
                                       .index = seen[candidate->backend->api]++,
                                       .kind = description->kind,
                                       .name = description->name,
                                       .driver = description->driver,
                                       .target = &description->target,
                                       .binding_alignment = description->binding_alignment};
  }
}

FritStatus survey_take(Survey *survey, FritApi api) {
  for (size_t i = 0; i < API_COUNT; i++) {
    if (api != FRIT_ANY_API && api != apis[i].api) continue;
    if (!apis[i].backend) {
      note_absence(survey, apis[i].api, "left out of this build");
      continue;
    }
    size_t count = 0;
    FritStatus status = apis[i].backend->driver_open(&survey->drivers[i], &count);
    if (status == FRIT_OK) status = add_devices(survey, apis[i].backend, survey->drivers[i], count);
    if (status == FRIT_ERROR_OUT_OF_MEMORY) return status;
    if (status != FRIT_OK) note_absence(survey, apis[i].api, frit_last_error());
  }
  rank_candidates(survey);
  return FRIT_OK;
}

FritStatus survey_adopt(Survey *survey, const Backend *backend, Driver *driver) {
  for (size_t i = 0; i < API_COUNT; i++) {
    if (apis[i].backend == backend) survey->drivers[i] = driver;
  }
  TRY(add_devices(survey, backend, driver, 1));
  rank_candidates(survey);
  return FRIT_OK;
}

void survey_release(Survey *survey) {
  for (size_t i = 0; i < API_COUNT; i++) {
    if (apis[i].backend && survey->drivers[i]) apis[i].backend->driver_close(survey->drivers[i]);
  }
  free(survey->candidates);
}

FritStatus candidate_open(Candidate *candidate, Device **device) {
  const FritStatus status = candidate->backend->device_open(
      candidate->driver, candidate->driver_index, &candidate->description.target, device);
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "cannot open %s: %s", candidate->info.name, frit_last_error());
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
  const FritStatus status = survey_take(&made->survey, FRIT_ANY_API);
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
