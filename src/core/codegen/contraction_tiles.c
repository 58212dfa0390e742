/* Lists the tiles that a product and a target allow. */
#include "core/codegen/contraction.h"

enum {
  MAX_SUMS_PER_THREAD = 128,
  MAX_THREADS = 512,
  MAX_CPU_SIDE = 32,
  MAX_CPU_DEPTH = 16,
  MIN_SLICE_COLUMNS = 16,
  FULL_SLICE_COLUMNS = 64, /* Of f16, these fill a cache line. */
  HALF_SLICE_COLUMNS = FULL_SLICE_COLUMNS / 2,
  ENOUGH_GROUPS = 3, /* In a unit, to hide each other's waits. */
  INTERLEAVED_COLUMNS = 32,
  INTERLEAVED_WIDTH = 8,
  OVERLAPPING_STAGES = 4, /* From here on, one warpgroup product stays in flight in its own. */
};

/* Each list rises, and ends with 0. */
typedef struct Choices {
  int sides[10];
  int team_rows[4];
  int team_columns[4]; /* With none, a team takes every column. */
  int depths[6];       /* Of the product's usual type. */
  int stages[6];
} Choices;

static const Choices choices[] = {
    [PRODUCT_SCALAR] = {{16, 32, 64, 128}, {4, 8}, {4, 8}, {8, 16, 32}, {1, 2}},
    [PRODUCT_COOPERATIVE] = {{16, 32, 48, 64, 96, 128, 192, 256},
                             {16, 32, 64},
                             {16, 32, 64},
                             {16, 32, 64, 128, 256},
                             {1, 2}},
    [PRODUCT_MMA] =
        {{16, 32, 64, 128, 256}, {16, 32, 64}, {16, 32, 64}, {16, 32, 64, 128}, {2, 3, 4}},
    [PRODUCT_WGMMA] = {{16, 32, 48, 64, 96, 128, 160, 192, 256},
                       {64, 128},
                       {0},
                       {16, 32, 64, 128},
                       {2, 3, 4, 6, 8}},
};

typedef struct Search {
  Emitter *emitter;
  const ContractionProblem *problem;
  Product product;
  const Choices *choices;
  VECTOR(ContractionTile) tiles;
} Search;

/* Takes the widest slice that needs no more memory than the stages, but a full one if the target
 * has room, or a narrow one if more work-groups then fit in a unit. */
static bool plan_shared_memory(const Search *search, ContractionTile *tile) {
  const ContractionProblem *problem = search->problem;
  const FritTarget *target = search->emitter->target;
  const int limit = (int)(target->max_shared_bytes / VECTOR_BYTES);
  /* After each row of a slice, to spread rows over the memory banks. */
  const int spare_words = (is_ptx(search->product) ? 2 : 1) * CHUNK_WORDS;
  tile->left_chunks = staged_chunks(&problem->staging, 0, tile->sides[0]);
  tile->stage_chunks = tile->left_chunks + staged_chunks(&problem->staging, 1, tile->sides[1]);
  tile->is_interleaved = is_ptx(search->product) && problem->staging.sides[1].along_depth &&
                         problem->storing.width == INTERLEAVED_WIDTH &&
                         !problem->storing.along_rows &&
                         tile->sides[1].team_side % INTERLEAVED_COLUMNS == 0;

  const int staged = tile->stages * tile->stage_chunks;
  if (staged > limit) return false;
  const int narrow =
      tile->sides[1].side % HALF_SLICE_COLUMNS ? MIN_SLICE_COLUMNS : HALF_SLICE_COLUMNS;
  int groups = 0;
  for (int columns = tile->sides[1].side; columns > 0 && groups < ENOUGH_GROUPS;
       columns -= MIN_SLICE_COLUMNS) {
    const int chunks =
        tile->is_interleaved ? 0 : tile->sides[0].side * (columns + spare_words) / CHUNK_WORDS;
    if (tile->sides[1].side % columns != 0 || chunks > limit) continue;
    if (chunks > staged && columns >= 2 * FULL_SLICE_COLUMNS) continue;
    const int needed = (int)larger(staged, chunks);
    if (groups && (columns < narrow || groups_that_share(target, needed) == groups)) continue;
    groups = groups_that_share(target, needed);
    tile->slice_columns = columns;
    tile->slice_stride = columns + spare_words;
    tile->shared_chunks = needed;
  }
  return groups > 0;
}

/* Whether an entry of a list is within `extent`, or the first to cover it. */
static bool is_sensible(const int *list, const int *entry, int64_t extent) {
  return *entry && (entry == list || entry[-1] < extent);
}

static void add_stages(Search *search, ContractionTile tile) {
  const int *list = search->choices->stages;
  const int64_t steps = ceil_divide(search->problem->size.depth, tile.sides[0].depth);
  for (const int *stages = list; is_sensible(list, stages, steps); stages++) {
    tile.stages = (int)smaller(*stages, steps);
    const bool overlaps = search->product == PRODUCT_WGMMA && tile.stages >= OVERLAPPING_STAGES;
    tile.ahead = tile.stages == steps ? tile.stages : tile.stages - 1 - overlaps;
    if (!is_ptx(search->product)) tile.ahead = 1;
    if (!plan_shared_memory(search, &tile)) continue;
    tile.cost = estimate_contraction(search->emitter->target, search->problem, &tile);
    if (tile.cost > 0) VECTOR_PUSH(search->emitter->arena, &search->tiles, tile);
  }
}

static void add_team(Search *search, ContractionTile tile, int rows, int columns) {
  const FritTarget *target = search->emitter->target;
  const bool is_cooperative = search->product == PRODUCT_COOPERATIVE;
  const int team = team_threads(target, search->product);
  if (tile.sides[0].side % rows != 0 || tile.sides[1].side % columns != 0) return;
  if (is_cooperative && (rows % target->matrix_rows != 0 || columns % target->matrix_columns != 0))
    return;
  tile.sides[0].team_side = rows;
  tile.sides[1].team_side = columns;
  tile.threads = tile.sides[0].side / rows * (tile.sides[1].side / columns) * team;
  if (tile.threads > fit_threads(search->emitter, MAX_THREADS)) return;
  if (rows * columns > MAX_SUMS_PER_THREAD * team) return;

  const int *list = search->choices->depths;
  const Staging *staging = &search->problem->staging;
  const int64_t least = is_cooperative ? matrix_depth(target, staging->type) / staging->packing : 1;
  const int64_t most = smaller(ceil_divide(search->problem->size.depth, staging->packing),
                               target->is_cpu ? MAX_CPU_DEPTH : INT64_MAX);
  for (const int *depth = list; is_sensible(list, depth, larger(most, least)); depth++) {
    tile.sides[0].depth = tile.sides[1].depth = *depth * staging->packing;
    if (*depth % least == 0) add_stages(search, tile);
  }
}

static void add_teams(Search *search, int tile_rows, int tile_columns) {
  const ContractionTile tile = {.sides = {{.side = tile_rows}, {.side = tile_columns}}};
  const Choices *own = search->choices;
  for (const int *rows = own->team_rows; *rows; rows++) {
    if (!own->team_columns[0]) add_team(search, tile, *rows, tile_columns);
    for (const int *columns = own->team_columns; *columns; columns++) {
      add_team(search, tile, *rows, *columns);
    }
  }
}

static ContractionTile search_tiles(Emitter *emitter, const ContractionProblem *problem) {
  const FritTarget *target = emitter->target;
  const Product product = problem->staging.product;
  Search search = {emitter, problem, product, &choices[product]};
  const int *sides = search.choices->sides;
  const int64_t most = target->is_cpu ? MAX_CPU_SIDE : INT64_MAX;
  const int64_t least_rows = larger(search.choices->team_rows[0], target->matrix_rows);
  const int64_t rows = larger(smaller(power_of_two_above(problem->size.rows), most), least_rows);
  const int64_t columns =
      larger(smaller(power_of_two_above(problem->size.columns), most), target->matrix_columns);
  for (const int *down = sides; is_sensible(sides, down, rows); down++) {
    for (const int *across = sides; is_sensible(sides, across, columns); across++) {
      add_teams(&search, *down, *across);
    }
  }
  return CHOOSE_TILE(emitter, search.tiles);
}

typedef struct Chosen {
  ContractionTile tile;
  size_t candidate_count;
} Chosen;

/* A search weighs up to a thousand tiles, and a network's layers repeat. The key is all that a
 * search reads of the problem. */
ContractionTile choose_contraction_tile(Emitter *emitter, const ContractionProblem *problem) {
  const ContractionSize size = problem->size;
  const Side *sides = problem->staging.sides;
  const int64_t key[] = {size.batch,
                         size.rows,
                         size.columns,
                         size.depth,
                         problem->staging.type,
                         sides[0].along_depth,
                         sides[0].is_direct,
                         sides[1].along_depth,
                         sides[1].is_direct,
                         problem->storing.width,
                         problem->storing.along_rows,
                         (int64_t)emitter->candidate};
  Plan *plan = emitter->plan;
  const void **slot = table_slot(plan->arena, &plan->chosen_tiles, key, sizeof(key));
  if (!*slot) {
    Chosen *made = ARENA_NEW(plan->arena, Chosen, 1);
    made->tile = search_tiles(emitter, problem);
    made->candidate_count = emitter->kernel.candidate_count;
    *slot = made;
  }
  const Chosen *chosen = *slot;
  emitter->kernel.candidate_count = chosen->candidate_count;
  return chosen->tile;
}
