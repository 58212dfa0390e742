/* The tuner: it times other tiles for a graph's kernels on a device, and keeps the winners.
 *
 * Tuning is optional. It changes no plan and no tensor, only the tile that each kernel uses, and
 * with it the order of the kernel's sums. */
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

/* As `frit_workload_build` for the device's target, with the winner for each kernel that has one.
 * `tuning` and `options` may be NULL. The options may not choose candidates themselves. */
FRIT_API FritStatus frit_tuning_build(const FritTuning *tuning, const FritDeviceInfo *device,
                                      const FritOperatorGraph *graph,
                                      const FritBuildOptions *options, FritWorkload **workload);

/* One candidate for one kernel, and for those that are equal to it. */
typedef struct FritTrial {
  const FritKernelInfo *kernel; /* With its default tile. */
  uint32_t rank;
  const char *tile;
  const char *rejection; /* Why it cannot be used, or NULL. */
  uint64_t ns;           /* Its time by the device's clock, unless it was rejected, */
  uint64_t default_ns;   /* and the default tile's, measured alternately with it. */
  bool is_winner;        /* So far. */
  size_t done;           /* The search's trials up to and including this one, */
  size_t total;          /* and how many there will be if the budget allows. */
} FritTrial;

typedef struct FritSearchOptions {
  size_t size; /* sizeof(FritSearchOptions) */
  const FritBuildOptions *build;
  const FritTensorPack *constants; /* As for `frit_operator_prepare`. */
  uint64_t budget_ms;              /* No round but the first starts later. By default a minute. */
  uint32_t max_candidates;         /* Of each kernel, its default included. By default 24. */

  /* Hears of each trial, which is valid during the call. False ends the search after this round. */
  bool (*on_trial)(const FritTrial *trial, void *user_data);
  void *user_data;
} FritSearchOptions;

#define FRIT_SEARCH_OPTIONS(...) \
  (&(FritSearchOptions){.size = sizeof(FritSearchOptions), __VA_ARGS__})

/* Searches in rounds, each of which tries every kernel's next candidate, and goes on from wherever
 * an earlier search stopped. A candidate counts only if the graph's outputs agree with those of the
 * default tiles. What has been found is kept even after a failure.
 *
 * `tensors` binds the graph's interface as for a run. Its inputs should hold typical data, since
 * zeros would hide a wrong result; its outputs are overwritten. `options` may be NULL. */
FRIT_API FritStatus frit_tuning_search(FritTuning *tuning, FritContext *context,
                                       const FritOperatorGraph *graph,
                                       const FritTensorPack *tensors,
                                       const FritSearchOptions *options);

/* The tuning as versioned text, a line for each kernel. Valid until the next export. */
FRIT_API FritStatus frit_tuning_export(FritTuning *tuning, const char **text);

/* Merges exported text in. Of two entries for a kernel, the longer search's stays, or else the
 * faster. Bad lines are skipped and counted in `*skipped`, which may be NULL; if there were any,
 * `frit_last_error` describes the first. Text of another version is FRIT_ERROR_UNSUPPORTED. */
FRIT_API FritStatus frit_tuning_import(FritTuning *tuning, const char *text, size_t *skipped);

#endif
