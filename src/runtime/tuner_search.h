/* A search under way, for the files that try its splits and its tiles. */
#ifndef FRIT_RUNTIME_TUNER_SEARCH_H
#define FRIT_RUNTIME_TUNER_SEARCH_H

#include "runtime/tuner.h"
#include "runtime/tuner_duel.h"

typedef struct Kind Kind;

typedef struct Search {
  Arena arena;
  FritTuning *tuning;
  const FritDeviceInfo *device;
  const FritOperatorGraph *graph;
  FritSearchOptions options;
  Duel duel;
  FritWorkload *challenger;

  Winner splits;
  VECTOR(uint32_t) split_ranks; /* Those left to try, the next one last. */
  FritBuildOptions build;       /* The caller's, with the best splits so far. */
  FritWorkload *plan;           /* Built with those, and with the default tiles. */

  VECTOR(Kind *) kinds; /* Of the plan's kernels. */
  size_t kernel_count;
  Kind **kind_of; /* These two are by kernel. */
  uint32_t *tile_ranks;
  size_t tiles_left;

  size_t done;
  bool is_stopped;
} Search;

/* Counts `trial` as searched, and makes it the winner if it is that. */
FritStatus record_trial(Search *search, Winner *winner, FritTrial *trial);

/* Tells the caller, once the counts of what is left are up to date. */
void report_trial(Search *search, FritTrial *trial);

/* Takes up the tuning's winner for `plan`, which comes untuned, and lists the ranks to try. */
FritStatus list_splits(Search *search);
FritStatus try_next_splits(Search *search);

/* Takes up the tuning's winners for the plan's kernels, and counts the tiles to try. */
FritStatus list_tiles(Search *search);
FritStatus try_next_tiles(Search *search);

#endif
