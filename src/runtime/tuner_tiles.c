/* Searches for tiles. One workload tries a candidate for every kernel at once, so that they compile
 * in parallel and each is timed among its true neighbours. If that workload fails, its candidates
 * are halved until those at fault stand alone. */
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "runtime/tuner_search.h"

/* The kernels of a run that have one source. */
struct Kind {
  const FritKernelInfo *kernel;
  size_t first; /* That kernel's index. */
  Winner winner;
  uint32_t candidate_count;
  bool is_on_trial; /* In the workload being tried, with rank `winner.searched`. */
};

static const char *challengers_tile(const Search *search, const Kind *kind) {
  return frit_workload_kernel(search->challenger, FRIT_STAGE_RUN, kind->first)->tile;
}

/* Builds with these kinds at their next ranks, and the rest at their defaults. */
static FritStatus build_challenger(Search *search, Kind **kinds, size_t count) {
  for (size_t i = 0; i < count; i++) kinds[i]->is_on_trial = true;
  for (size_t i = 0; i < search->kernel_count; i++) {
    const Kind *kind = search->kind_of[i];
    search->tile_ranks[i] = kind->is_on_trial ? kind->winner.searched : 0;
  }
  for (size_t i = 0; i < count; i++) kinds[i]->is_on_trial = false;
  return build_with_ranks(search->graph, search->device->target, &search->build, search->tile_ranks,
                          search->kernel_count, &search->challenger);
}

static uint64_t mean_ns(const Search *search, const Contender *contender, const Kind *kind) {
  uint64_t sum = contender->least_ns[kind->first];
  uint64_t count = 1;
  for (size_t i = kind->first + 1; i < search->kernel_count; i++) {
    if (search->kind_of[i] != kind) continue;
    sum += contender->least_ns[i];
    count++;
  }
  return sum / count;
}

/* Records the challenger's candidate for `kind`, which has been timed unless it is rejected. */
static FritStatus conclude_trial(Search *search, Kind *kind, const char *rejection) {
  FritTrial trial = {.kernel = kind->kernel,
                     .rank = kind->winner.searched,
                     .tile = challengers_tile(search, kind),
                     .rejection = rejection};
  if (!rejection) {
    trial.ns = mean_ns(search, &search->duel.challenger, kind);
    trial.default_ns = mean_ns(search, &search->duel.defaults, kind);
  }
  TRY(record_trial(search, &kind->winner, &trial));
  search->tiles_left--;
  report_trial(search, &trial);
  return FRIT_OK;
}

static FritStatus try_kinds(Search *search, Kind **kinds, size_t count) {
  TRY(build_challenger(search, kinds, count));
  const char *rejection = NULL;
  TRY(duel_challenge(&search->duel, search->challenger, &rejection));
  if (rejection && count > 1) {
    TRY(try_kinds(search, kinds, count / 2));
    return try_kinds(search, kinds + count / 2, count - count / 2);
  }
  for (size_t i = 0; i < count; i++) TRY(conclude_trial(search, kinds[i], rejection));
  return FRIT_OK;
}

FritStatus try_next_tiles(Search *search) {
  Kind **round = ARENA_NEW(&search->arena, Kind *, search->kinds.count);
  size_t count = 0;
  for (size_t i = 0; i < search->kinds.count; i++) {
    Kind *kind = search->kinds.items[i];
    if (kind->winner.searched < kind->candidate_count) round[count++] = kind;
  }
  return try_kinds(search, round, count);
}

/* The challenger holds the tuning's winners, so it shows which of them still stand. */
static Kind *new_kind(Search *search, size_t index, const char *key) {
  const FritKernelInfo *kernel = frit_workload_kernel(search->plan, FRIT_STAGE_RUN, index);
  Kind *kind = ARENA_NEW(&search->arena, Kind, 1);
  *kind =
      (Kind){.kernel = kernel,
             .first = index,
             .winner = {.key = key, .searched = 1, .per_mille = PER_MILLE, .tile = kernel->tile},
             .candidate_count =
                 (uint32_t)smaller(kernel->candidate_count, search->options.max_candidates)};
  const Winner *known = tuning_find(search->tuning, key);
  if (known && strcmp(known->tile, challengers_tile(search, kind)) == 0) kind->winner = *known;
  search->tiles_left += (size_t)larger((int64_t)kind->candidate_count - kind->winner.searched, 0);
  VECTOR_PUSH(&search->arena, &search->kinds, kind);
  return kind;
}

FritStatus list_tiles(Search *search) {
  frit_workload_destroy(search->challenger);
  TRY(frit_tuning_build(search->tuning, search->device, search->graph, &search->build,
                        &search->challenger));
  Arena *arena = &search->arena;
  const size_t count = frit_workload_kernel_count(search->plan, FRIT_STAGE_RUN);
  search->kernel_count = count;
  search->kind_of = ARENA_NEW(arena, Kind *, count);
  search->tile_ranks = ARENA_NEW(arena, uint32_t, count);
  search->kinds.count = 0;
  search->tiles_left = 0;
  Table by_key = {0};
  for (size_t i = 0; i < count; i++) {
    const char *key =
        winner_key(arena, search->device, frit_workload_kernel(search->plan, FRIT_STAGE_RUN, i));
    const void **slot = table_slot(arena, &by_key, key, strlen(key));
    if (!*slot) *slot = new_kind(search, i, key);
    search->kind_of[i] = (Kind *)*slot;
  }
  return FRIT_OK;
}
