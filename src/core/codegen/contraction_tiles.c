/* Lists the tiles that a product and a target allow, and estimates the cycles that each takes. */
#include "core/codegen/contraction_tiles.h"

#include "core/base/arithmetic.h"
#include "core/fusion/cost.h"

enum {
  MAX_SUMS_PER_THREAD = 128,
  MAX_THREADS = 512,
  MAX_CPU_SIDE = 32,
  MIN_SLICE_COLUMNS = 16,
  PANEL_CHUNKS = 8,
  SWIZZLE_CHUNKS = 64, /* A swizzled tile starts at a multiple of this. */
  UNIT_REGISTERS = 1 << 16,
  UNIT_THREADS = 2048,
  UNIT_SHARED_BYTES = 192 << 10, /* Where a target's limit for one work-group is less. */
};

/* Lists end with 0. Rates are for one unit and one cycle. */
typedef struct ProductTraits {
  int sides[10];
  int team_rows[4];
  int team_columns[4]; /* With none, a team takes every column. */
  int depths[5];
  int stages[6];
  double multiply_rate;
  double fetch_rate;  /* In bytes. */
  double step_cycles; /* For the barrier and the start of each step. */
} ProductTraits;

static const ProductTraits product_traits[] = {
    [PRODUCT_SCALAR] = {{16, 32, 64, 128}, {4, 8}, {4, 8}, {8, 16, 32}, {1, 2}, 100, 32, 60},
    [PRODUCT_COOPERATIVE] = {{16, 32, 64, 128, 256},
                             {16, 32, 64},
                             {16, 32, 64},
                             {16, 32, 64, 128},
                             {1, 2},
                             2200,
                             32,
                             150},
    [PRODUCT_MMA] =
        {{16, 32, 64, 128, 256}, {16, 32, 64}, {16, 32, 64}, {16, 32, 64}, {2, 3, 4}, 2400, 36, 60},
    [PRODUCT_WGMMA] = {{16, 32, 48, 64, 96, 128, 144, 192, 256},
                       {64, 128},
                       {0},
                       {16, 32, 64, 128},
                       {2, 3, 4, 6, 8},
                       3800,
                       36,
                       80},
};

typedef struct Search {
  const FritTarget *target;
  const ContractionProblem *problem;
  const ProductTraits *traits;
  Arena *arena;
  VECTOR(ContractionTile) tiles;
} Search;

static int team_threads(const Search *search) {
  switch (search->problem->product) {
    case PRODUCT_SCALAR: return 1;
    case PRODUCT_WGMMA: return 4 * (int)search->target->subgroup_size;
    default: return (int)search->target->subgroup_size;
  }
}

/* The chunks of one operand's tile, or 0 if its lines cannot be swizzled. */
static int tile_chunks(const ContractionProblem *problem, const ContractionTile *tile, int side) {
  const int lines = problem->along_depth[side] ? tile->sides[side] : tile->depth;
  const int chunks = tile->sides[side] * tile->depth / lines / problem->chunk;
  if (!is_swizzled(problem->product)) return lines * (chunks + 1);
  if (chunks % PANEL_CHUNKS != 0 && PANEL_CHUNKS % chunks != 0) return 0;
  return (int)round_up((int64_t)lines * chunks, SWIZZLE_CHUNKS);
}

/* Takes the widest slice that needs no more memory than the stages, but one that fills 128 bytes of
 * each row if the target has room. */
static bool plan_shared_memory(const Search *search, ContractionTile *tile) {
  const int right_chunks = tile_chunks(search->problem, tile, 1);
  tile->left_chunks = tile_chunks(search->problem, tile, 0);
  tile->stage_chunks = tile->left_chunks + right_chunks;
  if (!tile->left_chunks || !right_chunks) return false;

  const int limit = (int)(search->target->max_shared_bytes / VECTOR_BYTES);
  const int spare_words = is_swizzled(search->problem->product) ? 8 : 4;
  const int staged = tile->stages * tile->stage_chunks;
  for (int columns = tile->sides[1]; columns >= MIN_SLICE_COLUMNS; columns -= MIN_SLICE_COLUMNS) {
    const int chunks = tile->sides[0] * (columns + spare_words) / 4;
    if (tile->sides[1] % columns != 0 || chunks > limit || (chunks > staged && columns > 64))
      continue;
    tile->slice_columns = columns;
    tile->slice_stride = columns + spare_words;
    tile->shared_chunks = (int)larger(staged, chunks);
    return staged <= limit;
  }
  return false;
}

/* The work-groups that one unit runs at once. */
static double occupancy(const Search *search, const ContractionTile *tile) {
  const ContractionProblem *problem = search->problem;
  const int64_t sums = (int64_t)tile->sides[0] * tile->sides[1] / tile->threads;
  int64_t registers = 48 + sums + (problem->product == PRODUCT_WGMMA ? 0 : sums / 2);
  for (int side = 0; side < 2; side++) {
    const bool is_held = !is_swizzled(problem->product) || !problem->is_direct[side];
    if (is_held) registers += 4L * tile->sides[side] * tile->depth / problem->chunk / tile->threads;
  }
  if (registers > 255) return 0;
  const int64_t shared = larger(search->target->max_shared_bytes, UNIT_SHARED_BYTES);
  const int64_t by_shared = shared / ((int64_t)tile->shared_chunks * VECTOR_BYTES);
  const int64_t by_registers = UNIT_REGISTERS / (registers * tile->threads);
  return (double)smaller(smaller(by_shared, by_registers), UNIT_THREADS / tile->threads);
}

/* A unit is bound either by the throughput that its tiles share, or by each one's own waits. */
static double estimate(const Search *search, const ContractionTile *tile, double together) {
  const double memory_latency = 700;
  const double shared_rate = 128;
  const ContractionProblem *problem = search->problem;
  const ProductTraits *traits = search->traits;
  const ContractionSize size = problem->size;
  const double area = (double)tile->sides[0] * tile->sides[1];
  const double number_bytes = (double)VECTOR_BYTES / problem->chunk;
  const double steps = (double)ceil_divide(size.depth, tile->depth);
  const double warps = tile->threads / 32.0;

  double fetched = 0;
  for (int side = 0; side < 2; side++) {
    fetched += tile->sides[side] * number_bytes * (problem->is_direct[side] ? 1 : 4);
  }
  const double reuse = problem->product == PRODUCT_SCALAR ? 4 : 1;
  const double read =
      area * number_bytes * (1.0 / tile->team_sides[0] + 1.0 / tile->team_sides[1]) / reuse;
  const double multiplying = fmax(area / traits->multiply_rate, (read + fetched) / shared_rate);
  const double step = tile->depth * fmax(multiplying, fetched / traits->fetch_rate);
  const double storing = area / 8;

  const double own_step = fmax(step * fmax(1, 4 / warps), memory_latency / tile->ahead);
  const double alone =
      2 * memory_latency + steps * (own_step + traits->step_cycles) + storing * fmax(1, 8 / warps);
  const double tiles = (double)(size.batch * ceil_divide(size.rows, tile->sides[0]) *
                                ceil_divide(size.columns, tile->sides[1]));
  const double each_unit = ceil(tiles / search->target->unit_count);
  return hypot(each_unit * (steps * step + storing), ceil(each_unit / together) * alone);
}

/* Whether a side is within the problem, or the first to cover it. */
static bool is_sensible(const int *list, const int *entry, int64_t extent) {
  return entry == list || entry[-1] < extent;
}

static void add_pipelines(Search *search, ContractionTile tile) {
  const ContractionProblem *problem = search->problem;
  const ProductTraits *traits = search->traits;
  const bool is_cooperative = problem->product == PRODUCT_COOPERATIVE;
  for (const int *depth = traits->depths; *depth; depth++) {
    if (is_cooperative && *depth % search->target->matrix_depth != 0) continue;
    if (!is_cooperative && !is_sensible(traits->depths, depth, problem->size.depth)) break;
    const int64_t steps = ceil_divide(problem->size.depth, *depth);
    for (const int *stages = traits->stages; *stages && is_sensible(traits->stages, stages, steps);
         stages++) {
      tile.depth = *depth;
      tile.stages = (int)smaller(*stages, steps);
      /* One warpgroup product stays in flight, and holds its stage. */
      const bool overlaps = problem->product == PRODUCT_WGMMA && tile.stages > 3;
      tile.ahead = tile.stages == steps ? tile.stages : (int)larger(tile.stages - 1 - overlaps, 1);
      if (!is_swizzled(problem->product)) tile.ahead = 1;
      if (!plan_shared_memory(search, &tile)) continue;
      const double together = occupancy(search, &tile);
      if (together < 1) continue;
      tile.cost = estimate(search, &tile, together);
      VECTOR_PUSH(search->arena, &search->tiles, tile);
    }
  }
}

static void add_team(Search *search, ContractionTile tile, int rows, int columns) {
  const FritTarget *target = search->target;
  if (tile.sides[0] % rows != 0 || tile.sides[1] % columns != 0) return;
  if (search->problem->product == PRODUCT_COOPERATIVE &&
      (rows % target->matrix_rows != 0 || columns % target->matrix_columns != 0)) {
    return;
  }
  tile.team_sides[0] = rows;
  tile.team_sides[1] = columns;
  tile.threads = tile.sides[0] / rows * (tile.sides[1] / columns) * team_threads(search);
  if (tile.threads <= smaller(target->max_group_size, MAX_THREADS) &&
      rows * columns <= MAX_SUMS_PER_THREAD * team_threads(search)) {
    add_pipelines(search, tile);
  }
}

static void add_teams(Search *search, ContractionTile tile) {
  const ProductTraits *traits = search->traits;
  for (const int *rows = traits->team_rows; *rows; rows++) {
    if (!traits->team_columns[0]) add_team(search, tile, *rows, tile.sides[1]);
    for (const int *columns = traits->team_columns; *columns; columns++) {
      add_team(search, tile, *rows, *columns);
    }
  }
}

ContractionTile choose_contraction_tile(Emitter *emitter, const ContractionProblem *problem) {
  Search search = {emitter->target, problem, &product_traits[problem->product], emitter->arena};
  const int *sides = search.traits->sides;
  const int64_t most = emitter->target->is_cpu ? MAX_CPU_SIDE : INT64_MAX;
  const int64_t rows = larger(smaller(problem->size.rows, most), search.traits->team_rows[0]);
  const int64_t columns = smaller(problem->size.columns, most);
  for (const int *down = sides; *down && (down == sides || *down < 2 * rows); down++) {
    for (const int *across = sides; *across && (across == sides || *across < 2 * columns);
         across++) {
      add_teams(&search, (ContractionTile){.sides = {*down, *across}});
    }
  }
  return *(const ContractionTile *)choose_candidate(emitter, search.tiles.items, search.tiles.count,
                                                    sizeof(ContractionTile));
}
