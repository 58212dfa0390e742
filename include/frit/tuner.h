/* The tuner: it times other splits of a graph's sums and other tiles for its kernels on a device,
 * and keeps the winners.
 *
 * Tuning is optional. It changes the order of sums, and may change a workload's kernels and scratch
 * memory, but never its interface. */
#ifndef FRIT_TUNER_H
#define FRIT_TUNER_H

#include "frit/context.h"
#include "frit/tensor.h"
#include "frit/workload.h"

/* Winners by device, driver and kernel, so that one tuning serves any number of graphs and devices.
 * Threads may build with one together while none searches, imports or exports. */
typedef struct FritTuning FritTuning;

FRIT_API FritStatus frit_tuning_create(FritTuning **tuning);
FRIT_API void frit_tuning_destroy(FritTuning *tuning);

/* As `frit_workload_build` for the device's target, with the winning splits and then the winning
 * tile for each kernel that has one. `tuning` and `options` may be NULL. The options may not choose
 * candidates themselves. If they set `no_splits` or `split_rank`, that holds, in a search too. */
FRIT_API FritStatus frit_tuning_build(const FritTuning *tuning, const FritDeviceInfo *device,
                                      const FritOperatorGraph *graph,
                                      const FritBuildOptions *options, FritWorkload **workload);

/* The `split_rank` that `frit_tuning_build` would use. */
FRIT_API FritStatus frit_tuning_split_rank(const FritTuning *tuning, const FritDeviceInfo *device,
                                           const FritOperatorGraph *graph,
                                           const FritBuildOptions *options, uint32_t *rank);

/* One tile for one kernel and those that are equal to it, or one split rank for the whole graph. */
typedef struct FritTrial {
  const FritKernelInfo *kernel; /* With its default tile. NULL for splits. */
  uint32_t rank;
  const char *tile;      /* The candidate, for people. */
  const char *rejection; /* Why it cannot be used, or NULL. */
  uint64_t ns;           /* Its time by the device's clock, unless it was rejected, */
  uint64_t default_ns;   /* and the default's, measured alternately with it. */
  bool is_winner;        /* So far. */
  size_t done;           /* The search's trials up to and including this one, */
  size_t total; /* and how many there will be if the budget allows. New splits change it. */
} FritTrial;

typedef struct FritSearchOptions {
  size_t size; /* sizeof(FritSearchOptions) */
  const FritBuildOptions *build;
  const FritTensorPack *constants; /* As for `frit_operator_prepare`. */
  uint64_t budget_ms;              /* No round but the first starts later. By default a minute. */
  uint32_t max_candidates; /* Of splits, and of each kernel, with the first. By default 24. */

  /* Hears of each trial, which is valid during the call. False ends the search after this round. */
  bool (*on_trial)(const FritTrial *trial, void *user_data);
  void *user_data;
} FritSearchOptions;

#define FRIT_SEARCH_OPTIONS(...) \
  (&(FritSearchOptions){.size = sizeof(FritSearchOptions), __VA_ARGS__})

/* Searches in rounds, and goes on from wherever an earlier search stopped. The first rounds each
 * try a split rank, and the rest each try every kernel's next tile. A candidate counts only if the
 * graph's outputs agree with the untuned ones. What has been found is kept even after a failure.
 *
 * `tensors` binds the graph's interface as for a run. Its inputs should hold typical data, since
 * zeros would hide a wrong result; its outputs are overwritten. `options` may be NULL. */
FRIT_API FritStatus frit_tuning_search(FritTuning *tuning, FritContext *context,
                                       const FritOperatorGraph *graph,
                                       const FritTensorPack *tensors,
                                       const FritSearchOptions *options);

/* The tuning as versioned text, a line for each winner. Valid until the next export. */
FRIT_API FritStatus frit_tuning_export(FritTuning *tuning, const char **text);

/* Merges exported text in. Of two entries with one key, the longer search's stays, or else the
 * faster. Bad lines are skipped and counted in `*skipped`, which may be NULL; if there were any,
 * `frit_last_error` describes the first. Text of another version is FRIT_ERROR_UNSUPPORTED. */
FRIT_API FritStatus frit_tuning_import(FritTuning *tuning, const char *text, size_t *skipped);

#endif
