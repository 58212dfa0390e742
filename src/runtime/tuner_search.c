/* The course of a search: splits and then tiles, in rounds, while the budget lasts. */
#include "runtime/tuner_search.h"

#include "core/base/clock.h"
#include "core/base/sized.h"
#include "core/base/status.h"

enum {
  DEFAULT_BUDGET_MS = 60000,
  DEFAULT_MAX_CANDIDATES = 24,
  MARGIN_PER_MILLE = 20, /* A smaller gain may be noise. */
};

FritStatus record_trial(Search *search, Winner *winner, FritTrial *trial) {
  const uint64_t per_mille = (trial->ns + 1) * PER_MILLE / (trial->default_ns + 1);
  trial->is_winner = !trial->rejection && per_mille < winner->per_mille &&
                     per_mille < PER_MILLE - MARGIN_PER_MILLE;
  if (trial->is_winner) {
    winner->rank = trial->rank;
    winner->per_mille = (uint32_t)per_mille;
    winner->tile = arena_format(&search->arena, "%s", trial->tile);
  }
  winner->searched = trial->rank + 1;
  return tuning_put(search->tuning, *winner);
}

void report_trial(Search *search, FritTrial *trial) {
  trial->done = ++search->done;
  trial->total = search->done + search->split_ranks.count + search->tiles_left;
  const FritSearchOptions *options = &search->options;
  if (options->on_trial && !options->on_trial(trial, options->user_data)) search->is_stopped = true;
}

static bool goes_on(const Search *search, uint64_t start_ns) {
  const uint64_t spent_ms = (clock_ns() - start_ns) / NANOSECONDS_PER_MS;
  return !search->is_stopped && (search->done == 0 || spent_ms < search->options.budget_ms);
}

static FritStatus run_search(Search *search) {
  if (setjmp(search->arena.escape)) return search->arena.status;
  const uint64_t start = clock_ns();
  TRY(frit_workload_build(search->graph, search->device->target, &search->build, &search->plan));
  TRY(duel_start(&search->duel, search->plan));
  TRY(list_splits(search));
  TRY(list_tiles(search));

  while (search->split_ranks.count && goes_on(search, start)) TRY(try_next_splits(search));
  if (search->splits.rank && search->tiles_left && goes_on(search, start)) {
    TRY(duel_replace_default(&search->duel, search->plan));
  }
  while (search->tiles_left && goes_on(search, start)) TRY(try_next_tiles(search));
  return FRIT_OK;
}

FritStatus frit_tuning_search(FritTuning *tuning, FritContext *context,
                              const FritOperatorGraph *graph, const FritTensorPack *tensors,
                              const FritSearchOptions *options) {
  if (!tuning) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_search: `tuning` is NULL");
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_search: `context` is NULL");
  Search search = {.tuning = tuning, .device = frit_context_device(context), .graph = graph};
  TRY(sized_struct_read(options, "FritSearchOptions", sizeof(search.options), &search.options));
  if (!search.options.budget_ms) search.options.budget_ms = DEFAULT_BUDGET_MS;
  if (!search.options.max_candidates) search.options.max_candidates = DEFAULT_MAX_CANDIDATES;
  TRY(read_build_options(search.options.build, &search.build));
  search.duel = (Duel){&search.arena, context, tensors, search.options.constants};

  const FritStatus status = run_search(&search);
  duel_release(&search.duel);
  frit_workload_destroy(search.challenger);
  frit_workload_destroy(search.plan);
  arena_release(&search.arena);
  return status;
}
