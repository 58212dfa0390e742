/* The search for devices, across the back ends that were built. */
#ifndef FRIT_RUNTIME_SURVEY_H
#define FRIT_RUNTIME_SURVEY_H

#include "runtime/backend.h"

/* A device that could be opened. */
typedef struct Candidate {
  const Backend *backend;
  const Driver *driver;
  size_t driver_index;
  Description description;
  FritDeviceInfo info; /* Points into `description`. */
} Candidate;

enum { API_COUNT = 2, ABSENCE_TEXT_BYTES = 1024 };

/* Zero is an empty survey. */
typedef struct Survey {
  Driver *drivers[API_COUNT];
  Candidate *candidates; /* Best first. */
  size_t count;
  char absences[ABSENCE_TEXT_BYTES]; /* Why an API has no device, for a message. */
} Survey;

/* Looks through one API or all, until the `wanted` best devices are certain: a driver takes a tenth
 * of a second to load. The caller releases the survey, even after a failure. */
FritStatus survey_take(Survey *survey, FritApi api, size_t wanted);

/* A survey of the one device of a host's driver, which it takes over. */
FritStatus survey_adopt(Survey *survey, const Backend *backend, Driver *driver);
void survey_release(Survey *survey);

/* Completes the candidate's target as it opens the device. */
FritStatus candidate_open(Candidate *candidate, Device **device);

#endif
