/* A model of the cycles that a contraction takes with a tile. Its constants are fitted to timings
 * of many tiles and shapes on an H100; only the order of its answers matters. */
#include "core/codegen/contraction_tiles.h"
#include "core/fusion/cost.h"

enum { UNIT_THREADS = 2048, MAX_REGISTERS = 255, WARP = 32, SCHEDULERS = 4 };

/* Rates are for one unit and one cycle. */
typedef struct Rates {
  double multiplies;
  double fetched_bytes;
  double step_cycles; /* For the barrier and the start of each step. */
} Rates;

static const Rates rates[] = {
    [PRODUCT_SCALAR] = {100, 32, 60},
    [PRODUCT_COOPERATIVE] = {2200, 32, 150},
    [PRODUCT_MMA] = {2400, 36, 60},
    [PRODUCT_WGMMA] = {3800, 36, 80},
};

static double occupancy(const FritTarget *target, const ContractionProblem *problem,
                        const ContractionTile *tile) {
  const Staging *staging = &problem->staging;
  const int64_t sums = (int64_t)tile->sides[0].side * tile->sides[1].side / tile->threads;
  int64_t registers = 48 + sums + (staging->product == PRODUCT_WGMMA ? 0 : sums / 2);
  for (int side = 0; side < 2; side++) {
    const bool is_held = !is_ptx(staging->product) || !staging->sides[side].is_direct;
    if (is_held)
      registers +=
          4L * tile->sides[side].side * tile->sides[side].depth / staging->chunk / tile->threads;
  }
  if (registers > MAX_REGISTERS) return 0;
  const int64_t shared = larger(target->max_shared_bytes, 192 << 10);
  const int64_t by_shared = shared / ((int64_t)tile->shared_chunks * VECTOR_BYTES);
  const int64_t by_registers = UNIT_REGISTERS / (registers * tile->threads);
  return (double)smaller(smaller(by_shared, by_registers), UNIT_THREADS / tile->threads);
}

double estimate_contraction(const Emitter *emitter, const ContractionProblem *problem,
                            const ContractionTile *tile) {
  const double together = occupancy(emitter->target, problem, tile);
  if (together < 1) return 0;
  const double memory_latency = 700;
  const Staging *staging = &problem->staging;
  const Rates *own = &rates[staging->product];
  const ContractionSize size = problem->size;
  const SideTile *sides = tile->sides;
  const double area = (double)sides[0].side * sides[1].side;
  const double number_bytes = (double)VECTOR_BYTES / staging->chunk;
  const double steps = (double)ceil_divide(size.depth, sides[0].depth);
  const double warps = (double)tile->threads / WARP;
  double fetched = 0;
  for (int side = 0; side < 2; side++)
    fetched += sides[side].side * number_bytes * (staging->sides[side].is_direct ? 1 : 4);
  const double reuse = staging->product == PRODUCT_SCALAR ? 1.5 : 1;
  const double read =
      area * number_bytes * (1.0 / sides[0].team_side + 1.0 / sides[1].team_side) / reuse;
  const double multiplying = fmax(area / own->multiplies, (read + fetched) / 128);
  const double step = sides[0].depth * fmax(multiplying, fetched / own->fetched_bytes);
  const double storing = area / (tile->is_interleaved ? 10 : 7);
  const double exposed = tile->stages > 2 || tile->stages == steps ? 0 : 500;
  const double own_step =
      fmax(step * fmax(1, SCHEDULERS / warps), memory_latency / tile->ahead) + exposed;
  const double alone =
      2 * memory_latency + steps * (own_step + own->step_cycles) + storing * fmax(1, 8 / warps);
  const double tiles = (double)(size.batch * ceil_divide(size.rows, sides[0].side) *
                                ceil_divide(size.columns, sides[1].side));
  const double each_unit = ceil(tiles / emitter->target->unit_count);
  return hypot(each_unit * (steps * step + storing), ceil(each_unit / together) * alone);
}
