/* Finds devices and ranks them. */
#include "runtime/survey.h"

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

/* Those that no device of a later API would rank above. */
static size_t count_unbeatable(const Survey *survey) {
  size_t count = 0;
  for (size_t i = 0; i < survey->count; i++) {
    const Candidate *candidate = &survey->candidates[i];
    count += candidate->description.kind == FRIT_DEVICE_DISCRETE_GPU && has_matrix_units(candidate);
  }
  return count;
}

FritStatus survey_take(Survey *survey, FritApi api, size_t wanted) {
  for (size_t i = 0; i < API_COUNT && count_unbeatable(survey) < wanted; i++) {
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
