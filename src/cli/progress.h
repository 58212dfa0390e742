/* The tuner's search, as people watch it. */
#ifndef FRIT_CLI_PROGRESS_H
#define FRIT_CLI_PROGRESS_H

#include "cli/session.h"

typedef struct Progress {
  int64_t budget_seconds; /* Zero is the library's default. */
  bool is_verbose;        /* A line for each trial, in place of the bar. */
  size_t done;
  size_t total;
  size_t rejected;
} Progress;

/* Searches on the session's tensors, into its device's tuning. An interrupt ends the search early,
 * and a second one the process. */
FritStatus progress_search(Progress *progress, const Session *session, const Model *model,
                           const FritBuildOptions *options);

#endif
