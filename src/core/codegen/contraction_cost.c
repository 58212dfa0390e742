/* A model of the cycles that a contraction takes with a tile. Only the order of its answers
 * matters. The rates of wgmma and of cooperative matrices are fitted to timings on Hopper, of the
 * tiles of ResNet-50, MobileNetV2, BERT and some plain products; the others are estimates. */
#include "core/codegen/contraction.h"

enum {
  UNIT_THREADS = 2048,
  UNIT_GROUPS = 32,
  RESERVED_SHARED_BYTES = 1 << 10, /* For each work-group, by NVIDIA's OpenCL. */
  REGISTER_STEP = 8,               /* A thread is given them in multiples of this. */
  SPARE_REGISTERS = 24, /* For hooks. A tile that lacks them would keep its sums in memory. */
  WARP = 32,
  EVEN_THREADS = 4 * WARP, /* A warp for each scheduler. The fullest one sets the pace. */
  FULL_DEPTH = 64,         /* Of f16, this fills a cache line. */
  COMPUTED_FETCH_COST = 4, /* Against a direct one. */
};

/* Rates are for one unit in one cycle. */
typedef struct Machine {
  double multiply_rate;
  double fetch_rate;      /* Of bytes from memory, */
  double read_rate;       /* and from shared memory. */
  double store_rate;      /* Of results. */
  double busy_warps;      /* So many reach those rates. */
  double lone_fetch_rate; /* Of one tile that a work-group waits for. */
  double waste;           /* The share of the rest of a cache line that a shallow tile pays for. */
  double start_cycles;
  double fetch_cycles;
  double step_cycles;
  double drain_cycles;  /* In each step whose product must end before the next can be staged. */
  double store_cycles;  /* For each chunk of a thread. */
  double slice_cycles;  /* For each slice. */
  double slice_cost;    /* Of storing through shared memory, against storing from registers. */
  double uneven_cycles; /* For each fetch of a tile whose chunks do not go evenly to its threads. */
  double overlap;       /* The greater, the better a unit's work hides a work-group's waits. */
  double base_registers;
  double sum_registers; /* For each sum, with the operands that it needs. */
} Machine;

static const Machine machines[] = {
    [PRODUCT_SCALAR] = {.multiply_rate = 100,
                        .fetch_rate = 32,
                        .read_rate = 190,
                        .store_rate = 7,
                        .busy_warps = 4,
                        .lone_fetch_rate = 40,
                        .waste = 0,
                        .start_cycles = 1400,
                        .fetch_cycles = 500,
                        .step_cycles = 60,
                        .drain_cycles = 60,
                        .store_cycles = 100,
                        .slice_cost = 1,
                        .overlap = 2,
                        .base_registers = 40,
                        .sum_registers = 1.5},
    [PRODUCT_COOPERATIVE] = {.multiply_rate = 1850,
                             .fetch_rate = 23.7,
                             .read_rate = 143,
                             .store_rate = 37.1,
                             .busy_warps = 5.25,
                             .lone_fetch_rate = 29.5,
                             .waste = 0.257,
                             .start_cycles = 586,
                             .fetch_cycles = 768,
                             .step_cycles = 26.7,
                             .drain_cycles = 29.5,
                             .store_cycles = 127,
                             .slice_cycles = 143,
                             .slice_cost = 1,
                             .uneven_cycles = 16.4,
                             .overlap = 7.67,
                             .base_registers = 43.6,
                             .sum_registers = 1.11},
    [PRODUCT_MMA] = {.multiply_rate = 2400,
                     .fetch_rate = 46,
                     .read_rate = 128,
                     .store_rate = 13.3,
                     .busy_warps = 6,
                     .lone_fetch_rate = 32,
                     .waste = 0.55,
                     .start_cycles = 1260,
                     .fetch_cycles = 920,
                     .step_cycles = 60,
                     .drain_cycles = 60,
                     .store_cycles = 73,
                     .slice_cost = 1.74,
                     .overlap = 2,
                     .base_registers = 24,
                     .sum_registers = 1.5},
    [PRODUCT_WGMMA] = {.multiply_rate = 3730,
                       .fetch_rate = 46,
                       .read_rate = 168,
                       .store_rate = 13.3,
                       .busy_warps = 4,
                       .lone_fetch_rate = 32,
                       .waste = 0.55,
                       .start_cycles = 1260,
                       .fetch_cycles = 920,
                       .step_cycles = 51,
                       .drain_cycles = 115,
                       .store_cycles = 73,
                       .slice_cost = 1.74,
                       .overlap = 2,
                       .base_registers = 24,
                       .sum_registers = 1},
};

static double area_of(const ContractionTile *tile) {
  return (double)tile->sides[0].side * tile->sides[1].side;
}

int groups_that_share(const FritTarget *target, int chunks) {
  const int reserved = target->features & FRIT_FEATURE_PTX_MMA ? RESERVED_SHARED_BYTES : 0;
  const int64_t unit = larger(target->unit_shared_bytes, target->max_shared_bytes + 2L * reserved);
  return (int)(unit / ((int64_t)chunks * VECTOR_BYTES + reserved));
}

/* The work-groups that one unit runs at once. */
static double occupancy(const FritTarget *target, const Staging *staging,
                        const ContractionTile *tile) {
  const Machine *machine = &machines[staging->product];
  double registers =
      machine->base_registers + area_of(tile) / tile->threads * machine->sum_registers;
  for (int side = 0; side < 2; side++) {
    if (is_ptx(staging->product) && staging->sides[side].is_direct) continue;
    registers += (double)CHUNK_WORDS * tile->sides[side].side * tile->sides[side].depth /
                 staging->chunk / tile->threads;
  }
  const double least = registers + SPARE_REGISTERS;
  if (least > THREAD_REGISTERS || least * tile->threads > UNIT_REGISTERS) return 0;
  const int64_t by_shared = groups_that_share(target, tile->shared_chunks);
  const int64_t by_registers =
      UNIT_REGISTERS / (round_up((int64_t)registers, REGISTER_STEP) * tile->threads);
  return (double)smaller(smaller(by_shared, by_registers),
                         smaller(UNIT_THREADS / tile->threads, UNIT_GROUPS));
}

/* The bytes of both operands at one depth. */
static double edge_bytes(const Staging *staging, const ContractionTile *tile) {
  double bytes = 0;
  for (int side = 0; side < 2; side++) {
    const double cost = staging->sides[side].is_direct ? 1 : COMPUTED_FETCH_COST;
    bytes += cost * tile->sides[side].side * VECTOR_BYTES / staging->chunk;
  }
  return bytes;
}

static double fetched_bytes(const Staging *staging, const ContractionTile *tile) {
  const double depth = tile->sides[0].depth;
  return edge_bytes(staging, tile) * (depth + machines[staging->product].waste *
                                                  fmax(FULL_DEPTH * staging->packing - depth, 0));
}

/* The fetches of one step, unless each thread's addresses differ by constants. */
static double uneven_fetches(const Staging *staging, const ContractionTile *tile) {
  const int line = tile->sides[0].depth / staging->chunk;
  const int left = tile->sides[0].side * line;
  const int right = tile->sides[1].side * line;
  const bool is_even =
      tile->threads % line == 0 && left % tile->threads == 0 && right % tile->threads == 0;
  return is_even ? 0 : (double)(left + right) / EVEN_THREADS;
}

/* How long one step keeps a unit's arithmetic and memory busy. */
static double busy_cycles(const Staging *staging, const ContractionTile *tile) {
  const Machine *machine = &machines[staging->product];
  const int rows = staging->product == PRODUCT_WGMMA ? WGMMA_ROWS : tile->sides[0].team_side;
  const double reads = area_of(tile) * (1.0 / rows + 1.0 / tile->sides[1].team_side);
  const double shared_bytes = reads * VECTOR_BYTES / staging->chunk + edge_bytes(staging, tile);
  const double multiplying = fmax(area_of(tile) / machine->multiply_rate / staging->packing,
                                  shared_bytes / machine->read_rate);
  return hypot(tile->sides[0].depth * multiplying,
               fetched_bytes(staging, tile) / machine->fetch_rate) +
         uneven_fetches(staging, tile) * machine->uneven_cycles;
}

/* How long one step takes a work-group that has the unit to itself. */
static double lone_cycles(const Staging *staging, const ContractionTile *tile, int64_t steps) {
  const Machine *machine = &machines[staging->product];
  const double seats =
      fmax((double)round_up(tile->threads, EVEN_THREADS), machine->busy_warps * WARP);
  const double working = busy_cycles(staging, tile) * (seats / tile->threads);
  if (tile->stages == steps) return working + machine->step_cycles;
  const bool drains =
      staging->product == PRODUCT_WGMMA ? tile->stages - tile->ahead == 1 : tile->stages == 1;
  const double waiting =
      machine->fetch_cycles + fetched_bytes(staging, tile) / machine->lone_fetch_rate;
  return fmax(working, waiting / tile->ahead) + machine->step_cycles +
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
  const double slices = (double)tile->sides[1].side / tile->slice_columns;
  const double alone = machine->start_cycles + (double)steps * lone_cycles(staging, tile, steps) +
                       storing + chunks * machine->store_cycles + slices * machine->slice_cycles;
  const double working = each_unit * ((double)steps * busy_cycles(staging, tile) + storing);
  const double waiting = ceil(each_unit / together) * alone;
  return working * pow(1 + pow(waiting / working, machine->overlap), 1 / machine->overlap);
}
