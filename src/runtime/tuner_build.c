/* Builds a workload with a tuning's winners. */
#include <string.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "runtime/tuner.h"

FritStatus build_with_ranks(const FritOperatorGraph *graph, const FritTarget *target,
                            const FritBuildOptions *options, const uint32_t *ranks, size_t count,
                            FritWorkload **workload) {
  FritBuildOptions read;
  TRY(sized_struct_read(options, "FritBuildOptions", sizeof(read), &read));
  if (read.candidate_count) {
    return frit_fail(FRIT_ERROR_INVALID, "FritBuildOptions: a tuning chooses the candidates");
  }
  read.size = sizeof(read);
  read.candidates = ranks;
  read.candidate_count = count;
  frit_workload_destroy(*workload);
  return frit_workload_build(graph, target, &read, workload);
}

/* Builds with the default tiles to learn the keys, then with the winners' ranks. If a rank now
 * means another tile than the one that won, it builds once more without that one. */
static FritStatus build_tuned(Arena *arena, const FritTuning *tuning, const FritDeviceInfo *device,
                              const FritOperatorGraph *graph, const FritBuildOptions *options,
                              FritWorkload **workload) {
  if (setjmp(arena->escape)) return arena->status;
  TRY(build_with_ranks(graph, device->target, options, NULL, 0, workload));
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
  Arena arena = {0};
  FritWorkload *built = NULL;
  const FritStatus status = build_tuned(&arena, tuning, device, graph, options, &built);
  arena_release(&arena);
  if (status == FRIT_OK) {
    *workload = built;
  } else {
    frit_workload_destroy(built);
  }
  return status;
}
