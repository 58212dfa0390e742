/* The row component's tile choices. */
#include "core/codegen/row.h"

enum {
  MIN_THREADS = 32,
  MAX_THREADS = 1024,
  WANTED_THREADS = 128,
  BUSY_THREADS = 512,   /* On each unit. */
  WANTED_ELEMENTS = 32, /* Of each thread. */
  MAX_KEPT_NUMBERS = 64,
  MAX_KEPT_CHUNKS = 16,
  MAX_STREAMING_TEAM = 128,
  COALESCED_CHUNKS = 4, /* So many neighbouring threads should read neighbouring chunks. */
  RUN_CHUNKS = 4,       /* In flight together; twice as many in a row that is read once. */
  MAX_BUNDLE = 4,
  MAX_CPU_TURNS = 4096, /* Mesa 22's lavapipe ends a thread's loops after 65,535 turns in all. */
  OPERATION_TURNS = 32,
};

/* Powers and remainders are loops, whose turns depend on the numbers. */
static int64_t turns_of_chunk(const Group *group) {
  int64_t turns = 1;
  for (size_t i = 0; i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    const bool loops = is_map_term(term, FRIT_OP_POW) || is_map_term(term, FRIT_OP_FMOD) ||
                       is_map_term(term, FRIT_OP_MODULO);
    if (loops) turns += OPERATION_TURNS;
  }
  return turns * ((int64_t)group->anchors.count + 1);
}

/* Enough threads for a few chunks each, and more while the device would otherwise be idle. */
static int64_t wanted_team(const Emitter *emitter, const Row *row) {
  if (emitter->target->is_cpu) {
    const int64_t turns = row->column_count * turns_of_chunk(emitter->group);
    return power_of_two_above(ceil_divide(turns, MAX_CPU_TURNS));
  }
  const int64_t chunks = smaller(WANTED_ELEMENTS / row->width, MAX_KEPT_CHUNKS);
  int64_t team = power_of_two_above(ceil_divide(row->column_count, chunks));
  if (!row->reads_again) team = row->across ? 1 : smaller(team, MAX_STREAMING_TEAM);
  if (!row->across) team = larger(team, COALESCED_CHUNKS);
  while (row->row_count * team < (int64_t)emitter->target->unit_count * BUSY_THREADS) team *= 2;
  return smaller(team, power_of_two_above(row->column_count));
}

/* So many rows that their packed weights outweigh the vector, if that leaves the device busy. */
static int64_t wanted_bundle(const Emitter *emitter, const Row *row) {
  const int64_t threads = row->row_count * wanted_team(emitter, row);
  const int64_t spare = threads / ((int64_t)emitter->target->unit_count * 2 * BUSY_THREADS);
  return emitter->target->is_cpu
             ? 1
             : power_of_two_below(larger(smaller(spare, row->width / USUAL_WIDTH), 1));
}

/* Decides whether a thread keeps its chunks in registers, and how many it loads at once. */
static RowTile plan_loads(const FritTarget *target, const Row *row, RowTile tile) {
  const int64_t chunks = ceil_divide(row->column_count, tile.team);
  const int run = row->reads_again ? RUN_CHUNKS : 2 * RUN_CHUNKS / tile.bundle;
  tile.keeps = row->reads_again && chunks <= MAX_KEPT_CHUNKS &&
               chunks * row->width * (int64_t)row->kept.count <= MAX_KEPT_NUMBERS;
  tile.run = (int)(tile.keeps ? chunks : smaller(chunks, target->is_cpu ? 1 : run));
  return tile;
}

RowTile choose_row_tile(Emitter *emitter, const Row *row) {
  const FritTarget *target = emitter->target;
  const int64_t wanted = wanted_team(emitter, row);
  const int64_t word_bytes = row->has_long_words ? sizeof(uint64_t) : sizeof(uint32_t);
  const int64_t thread_bytes = (row->across ? row->width : 1) * word_bytes;
  const int64_t most = smaller(target->max_group_size, target->max_shared_bytes / thread_bytes);
  const int64_t least =
      smaller(larger(MIN_THREADS, target->subgroup_size), power_of_two_below(most));
  const int64_t least_teams = row->across ? smaller(row->row_count, COALESCED_CHUNKS) : 1;
  const int64_t best_bundle = wanted_bundle(emitter, row);
  VECTOR(RowTile) tiles = {0};
  for (int threads = (int)least; threads <= smaller(most, MAX_THREADS); threads *= 2) {
    for (int team = 1; team == 1 || (team * least_teams <= threads && team < 2 * row->column_count);
         team *= 2) {
      const double cost = doublings(team, wanted) + doublings(threads, WANTED_THREADS) / 4;
      for (int bundle = 1; bundle <= (row->is_packed ? MAX_BUNDLE : 1); bundle *= 2) {
        VECTOR_PUSH(emitter->arena, &tiles,
                    {cost + doublings(bundle, best_bundle) / 2, threads, team, bundle});
      }
    }
  }
  return plan_loads(target, row, CHOOSE_TILE(emitter, tiles));
}
