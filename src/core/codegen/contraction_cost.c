/* A model of the cycles that a contraction takes with a tile. Only the order of its answers
 * matters. The rates of wgmma and of cooperative matrices are fitted to timings on an H100, of the
 * tiles of ResNet-50, MobileNetV2 and BERT; the others are estimates. */
#include "core/codegen/contraction_tiles.h"
#include "core/fusion/cost.h"

enum {
  UNIT_THREADS = 2048,
  UNIT_GROUPS = 32,
  UNIT_SHARED_BYTES = 100 << 10, /* Where a target's limit for one work-group is less. */
  RESERVED_SHARED_BYTES = 1 << 10,
  MAX_REGISTERS = 255,
  WARP = 32,
  COMPUTED_FETCH_COST = 4, /* Against a direct one. */
};

/* Rates are for one unit in one cycle. */
typedef struct Machine {
  double multiply_rate;
  double fetch_rate; /* Of bytes from memory, */
  double read_rate;  /* and from shared memory. */
  double store_rate; /* Of results. */
  double busy_warps; /* So many reach those rates. */
  double start_cycles;
  double fetch_cycles;
  double step_cycles;
  double drain_cycles; /* In each step whose product must end before the next can be staged. */
  double store_cycles; /* For each chunk of a thread. */
  double slice_cost;   /* Of storing through shared memory, against storing from registers. */
  double base_registers;
  double sum_registers; /* For each sum, with the operands that it needs. */
} Machine;

static const Machine machines[] = {
    [PRODUCT_SCALAR] = {100, 32, 190, 7, 4, 1400, 700, 60, 60, 100, 1, 40, 1.5},
    [PRODUCT_COOPERATIVE] = {2220, 21, 127, 14, 6.9, 1000, 1570, 80, 60, 85, 1, 16, 1.25},
    [PRODUCT_MMA] = {2400, 60, 128, 19, 6, 1500, 1000, 100, 60, 250, 1.3, 24, 1.5},
    [PRODUCT_WGMMA] = {3810, 111, 217, 19, 4, 1540, 990, 260, 165, 255, 1.3, 24, 1},
};

static double area_of(const ContractionTile *tile) {
  return (double)tile->sides[0].side * tile->sides[1].side;
}

/* The work-groups that one unit runs at once. */
static double occupancy(const FritTarget *target, const Staging *staging,
                        const ContractionTile *tile) {
  const Machine *machine = &machines[staging->product];
  double registers =
      machine->base_registers + area_of(tile) / tile->threads * machine->sum_registers;
  for (int side = 0; side < 2; side++) {
    if (is_ptx(staging->product) && staging->sides[side].is_direct) continue;
    registers +=
        4.0 * tile->sides[side].side * tile->sides[side].depth / staging->chunk / tile->threads;
  }
  if (registers > MAX_REGISTERS) return 0;
  const int64_t shared =
      larger(target->max_shared_bytes + 2L * RESERVED_SHARED_BYTES, UNIT_SHARED_BYTES);
  const int64_t by_shared =
      shared / ((int64_t)tile->shared_chunks * VECTOR_BYTES + RESERVED_SHARED_BYTES);
  const int64_t by_registers = UNIT_REGISTERS / (round_up((int64_t)registers, 8) * tile->threads);
  return (double)smaller(smaller(by_shared, by_registers),
                         smaller(UNIT_THREADS / tile->threads, UNIT_GROUPS));
}

/* How long one step keeps a unit's arithmetic and memory busy. */
static double busy_cycles(const Staging *staging, const ContractionTile *tile) {
  const Machine *machine = &machines[staging->product];
  const double number_bytes = (double)VECTOR_BYTES / staging->chunk;
  double fetched = 0;
  for (int side = 0; side < 2; side++) {
    const double cost = staging->sides[side].is_direct ? 1 : COMPUTED_FETCH_COST;
    fetched += tile->sides[side].side * number_bytes * cost;
  }
  const int rows = staging->product == PRODUCT_WGMMA ? WGMMA_ROWS : tile->sides[0].team_side;
  const double read = area_of(tile) * number_bytes * (1.0 / rows + 1.0 / tile->sides[1].team_side);
  const double multiplying =
      fmax(area_of(tile) / machine->multiply_rate, (read + fetched) / machine->read_rate);
  return tile->sides[0].depth * hypot(multiplying, fetched / machine->fetch_rate);
}

/* How long one step takes a work-group that has the unit to itself. */
static double lone_cycles(const Staging *staging, const ContractionTile *tile, int64_t steps) {
  const Machine *machine = &machines[staging->product];
  const double working =
      busy_cycles(staging, tile) * fmax(1, machine->busy_warps * WARP / tile->threads);
  if (tile->stages == steps) return working + machine->step_cycles;
  const bool drains =
      staging->product == PRODUCT_WGMMA ? tile->stages - tile->ahead == 1 : tile->stages == 1;
  return fmax(working, machine->fetch_cycles / tile->ahead) + machine->step_cycles +
         (drains ? machine->drain_cycles : 0);
}

/* A unit is bound both by the throughput that its tiles share and by each one's own waits. */
double estimate_contraction(const FritTarget *target, const ContractionProblem *problem,
                            const ContractionTile *tile) {
  const Staging *staging = &problem->staging;
  const Machine *machine = &machines[staging->product];
  const double together = occupancy(target, staging, tile);
  if (together < 1) return 0;

  const ContractionSize size = problem->size;
  const int64_t steps = ceil_divide(size.depth, tile->sides[0].depth);
  const int64_t tiles = size.batch * ceil_divide(size.rows, tile->sides[0].side) *
                        ceil_divide(size.columns, tile->sides[1].side);
  const double each_unit = (double)ceil_divide(tiles, target->unit_count);
  const double storing =
      area_of(tile) / machine->store_rate * (tile->is_interleaved ? 1 : machine->slice_cost);
  const double chunks = area_of(tile) / tile->threads / problem->storing.width;
  const double alone = machine->start_cycles + (double)steps * lone_cycles(staging, tile, steps) +
                       storing + chunks * machine->store_cycles;
  return hypot(each_unit * ((double)steps * busy_cycles(staging, tile) + storing),
               ceil(each_unit / together) * alone);
}
