/* Searches for a graph's split rank. A rank changes which kernels there are, so each has a round of
 * its own and is judged by the time of all the kernels. */
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "core/fusion/splits.h"
#include "runtime/tuner_search.h"

static FritStatus build_rank(const Search *search, uint32_t rank, FritWorkload **workload) {
  FritBuildOptions options = search->build;
  options.split_rank = rank;
  return build_with_ranks(search->graph, search->device->target, &options, NULL, 0, workload);
}

static FritStatus adopt_winner(Search *search) {
  search->build.split_rank = search->splits.rank;
  return build_rank(search, search->splits.rank, &search->plan);
}

static bool repeats_an_earlier_rank(const Digest *plans, uint32_t rank) {
  for (uint32_t earlier = 0; earlier < rank; earlier++) {
    if (digest_equal(plans[earlier], plans[rank])) return true;
  }
  return false;
}

FritStatus list_splits(Search *search) {
  if (!leaves_splits_open(&search->build)) return FRIT_OK;
  Arena *arena = &search->arena;
  const char *key = splits_key(arena, search->device, search->plan);
  const Winner *known = tuning_find(search->tuning, key);
  search->splits = (Winner){.key = key, .searched = 1, .per_mille = PER_MILLE};
  search->splits.tile = describe_splits(arena, 0, search->plan);

  Digest plans[SPLIT_RANK_COUNT];
  for (uint32_t rank = 0; rank < SPLIT_RANK_COUNT; rank++) {
    TRY(build_rank(search, rank, &search->challenger));
    plans[rank] = plan_digest(search->challenger);
    if (known && known->rank == rank &&
        strcmp(known->tile, describe_splits(arena, rank, search->challenger)) == 0) {
      search->splits = *known;
    }
  }
  const uint32_t count = (uint32_t)smaller(SPLIT_RANK_COUNT, search->options.max_candidates);
  for (uint32_t rank = count - 1; rank >= search->splits.searched; rank--) {
    if (!repeats_an_earlier_rank(plans, rank)) VECTOR_PUSH(arena, &search->split_ranks, rank);
  }
  return search->splits.rank ? adopt_winner(search) : FRIT_OK;
}

static uint64_t total_ns(const Contender *contender) {
  uint64_t sum = 0;
  for (size_t i = 0; i < contender->kernel_count; i++) sum += contender->least_ns[i];
  return sum;
}

FritStatus try_next_splits(Search *search) {
  FritTrial trial = {.rank = search->split_ranks.items[--search->split_ranks.count]};
  TRY(build_rank(search, trial.rank, &search->challenger));
  trial.tile = describe_splits(&search->arena, trial.rank, search->challenger);
  TRY(duel_challenge(&search->duel, search->challenger, &trial.rejection));
  if (!trial.rejection) {
    trial.ns = total_ns(&search->duel.challenger);
    trial.default_ns = total_ns(&search->duel.defaults);
  }
  TRY(record_trial(search, &search->splits, &trial));
  if (trial.is_winner) {
    TRY(adopt_winner(search));
    TRY(list_tiles(search));
  }
  report_trial(search, &trial);
  return FRIT_OK;
}
