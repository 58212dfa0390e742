/* Builds a workload with a tuning's winners. */
#include <string.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/fusion/splits.h"
#include "runtime/tuner.h"

FritStatus read_build_options(const FritBuildOptions *given, FritBuildOptions *options) {
  TRY(sized_struct_read(given, "FritBuildOptions", sizeof(*options), options));
  if (!options->candidate_count) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "FritBuildOptions: a tuning chooses the candidates");
}

FritStatus build_with_ranks(const FritOperatorGraph *graph, const FritTarget *target,
                            const FritBuildOptions *options, const uint32_t *ranks, size_t count,
                            FritWorkload **workload) {
  FritBuildOptions read;
  TRY(read_build_options(options, &read));
  read.candidates = ranks;
  read.candidate_count = count;
  frit_workload_destroy(*workload);
  return frit_workload_build(graph, target, &read, workload);
}

/* Builds with the winning splits and the default tiles. `options` become those that it used. */
static FritStatus apply_splits(Arena *arena, const FritTuning *tuning, const FritDeviceInfo *device,
                               const FritOperatorGraph *graph, FritBuildOptions *options,
                               FritWorkload **workload) {
  if (setjmp(arena->escape)) return arena->status;
  TRY(build_with_ranks(graph, device->target, options, NULL, 0, workload));
  if (!tuning || !tuning->winners.count || !leaves_splits_open(options)) return FRIT_OK;
  const Winner *winner = tuning_find(tuning, splits_key(arena, device, *workload));
  if (!winner || winner->rank == 0 || winner->rank >= SPLIT_RANK_COUNT) return FRIT_OK;
  options->split_rank = winner->rank;
  TRY(build_with_ranks(graph, device->target, options, NULL, 0, workload));
  if (strcmp(describe_splits(arena, winner->rank, *workload), winner->tile) == 0) return FRIT_OK;
  options->split_rank = 0;
  return build_with_ranks(graph, device->target, options, NULL, 0, workload);
}

/* `*workload` comes with the default tiles, which give the keys, and is built again with the
 * winners' ranks. If a rank now means another tile than the one that won, it is built once more
 * without that one. */
static FritStatus apply_tiles(Arena *arena, const FritTuning *tuning, const FritDeviceInfo *device,
                              const FritOperatorGraph *graph, const FritBuildOptions *options,
                              FritWorkload **workload) {
  if (setjmp(arena->escape)) return arena->status;
  const size_t count = tuning ? frit_workload_kernel_count(*workload, FRIT_STAGE_RUN) : 0;
  uint32_t *ranks = ARENA_NEW(arena, uint32_t, count);
  const char **tiles = ARENA_NEW(arena, const char *, count);
  bool must_rebuild = false;
  for (size_t i = 0; i < count; i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(*workload, FRIT_STAGE_RUN, i);
    const Winner *winner = tuning_find(tuning, winner_key(arena, device, kernel));
    if (!winner || winner->rank == 0) continue;
    ranks[i] = winner->rank;
    tiles[i] = winner->tile;
    must_rebuild = true;
  }
  while (must_rebuild) {
    TRY(build_with_ranks(graph, device->target, options, ranks, count, workload));
    must_rebuild = false;
    for (size_t i = 0; i < count; i++) {
      const char *tile = frit_workload_kernel(*workload, FRIT_STAGE_RUN, i)->tile;
      if (ranks[i] == 0 || strcmp(tile, tiles[i]) == 0) continue;
      ranks[i] = 0;
      must_rebuild = true;
    }
  }
  return FRIT_OK;
}

FritStatus frit_tuning_build(const FritTuning *tuning, const FritDeviceInfo *device,
                             const FritOperatorGraph *graph, const FritBuildOptions *options,
                             FritWorkload **workload) {
  if (!workload) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_build: `workload` is NULL");
  *workload = NULL;
  if (!device) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_build: `device` is NULL");
  FritBuildOptions read;
  TRY(read_build_options(options, &read));
  Arena arena = {0};
  FritWorkload *built = NULL;
  FritStatus status = apply_splits(&arena, tuning, device, graph, &read, &built);
  if (status == FRIT_OK) status = apply_tiles(&arena, tuning, device, graph, &read, &built);
  arena_release(&arena);
  if (status == FRIT_OK) {
    *workload = built;
  } else {
    frit_workload_destroy(built);
  }
  return status;
}

FritStatus frit_tuning_split_rank(const FritTuning *tuning, const FritDeviceInfo *device,
                                  const FritOperatorGraph *graph, const FritBuildOptions *options,
                                  uint32_t *rank) {
  if (!rank) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_split_rank: `rank` is NULL");
  *rank = 0;
  if (!device) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_split_rank: `device` is NULL");
  FritBuildOptions read;
  TRY(read_build_options(options, &read));
  Arena arena = {0};
  FritWorkload *built = NULL;
  const FritStatus status = apply_splits(&arena, tuning, device, graph, &read, &built);
  arena_release(&arena);
  frit_workload_destroy(built);
  if (status == FRIT_OK) *rank = read.split_rank;
  return status;
}
