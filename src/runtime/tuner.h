/* The inside of a tuning, for the files that fill, use and write it. */
#ifndef FRIT_RUNTIME_TUNER_H
#define FRIT_RUNTIME_TUNER_H

#include "core/base/arena.h"
#include "core/base/digest.h"
#include "frit/tuner.h"

enum { PER_MILLE = 1000 };

/* What is known of one kernel's tiles, or of one graph's splits, on one device. */
typedef struct Winner {
  const char *key;
  uint32_t searched;  /* The ranks below this have been tried. */
  uint32_t rank;      /* Trusted only while it still gives `tile`. */
  uint32_t per_mille; /* Its time over the default's. */
  const char *tile;   /* For splits, what `describe_splits` gives. */
} Winner;

struct FritTuning {
  Arena arena;
  VECTOR(Winner) winners; /* In order of key. */
  Arena exported;
};

/* `kernel` has its default tile. */
const char *winner_key(Arena *arena, const FritDeviceInfo *device, const FritKernelInfo *kernel);

/* Stands for all the kernels of a run. */
Digest plan_digest(const FritWorkload *workload);

/* `untuned` has split rank 0 and its default tiles. */
const char *splits_key(Arena *arena, const FritDeviceInfo *device, const FritWorkload *untuned);

/* Names the rank, and the kernels that it gave: `plan` has that rank and its default tiles. */
const char *describe_splits(Arena *arena, uint32_t rank, const FritWorkload *plan);

/* NULL if there is none. Valid until the tuning changes. */
const Winner *tuning_find(const FritTuning *tuning, const char *key);

/* Copies `winner` in, in place of any with its key. */
FritStatus tuning_put(FritTuning *tuning, Winner winner);

/* Copies a caller's options, which may be NULL and may not choose candidates. */
FritStatus read_build_options(const FritBuildOptions *given, FritBuildOptions *options);

static inline bool leaves_splits_open(const FritBuildOptions *options) {
  return !options->no_splits && !options->split_rank;
}

/* `frit_workload_build` with a rank for each of `count` kernels, in place of any `*workload`. */
FritStatus build_with_ranks(const FritOperatorGraph *graph, const FritTarget *target,
                            const FritBuildOptions *options, const uint32_t *ranks, size_t count,
                            FritWorkload **workload);

#endif
