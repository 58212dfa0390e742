// The contraction component: a work-group sums one tile of the result, fetching operand tiles AHEAD
// steps before the product needs them. It follows `staging`, `slices` and one of the products.
//
// Constants: STEPS, each of one tile's depth; STAGES, AHEAD; STAGE_CHUNKS, LEFT_CHUNKS;
// BAND; INTERLEAVED, if the sums leave straight from registers.

#define stage_of(side, step_at) staged(side, (step_at) % STAGES * STAGE_CHUNKS + (side)*LEFT_CHUNKS)

// Work-groups go down a BAND of row tiles before they go across, so that those which run together
// share operands in the cache.
INLINE Tile own_tile() {
  const uint at = GROUP % (ROW_TILES * COLUMN_TILES);
  const uint first = at / (BAND * COLUMN_TILES) * BAND;
  const uint height = ROW_TILES % BAND == 0 || first + BAND <= ROW_TILES ? BAND : ROW_TILES - first;
  const uint in_band = at % (BAND * COLUMN_TILES);
  const Tile tile = {GROUP / (ROW_TILES * COLUMN_TILES), (first + in_band % height) * TILE_ROWS,
                     in_band / height * TILE_COLUMNS};
  return tile;
}

INLINE void start_step(Io io, Tile tile, uint step_at, INOUT uint4 held[2][MAX_FETCHES]) {
  start_tile(io, stage_of(0, step_at), tile.batch, tile.row, step_at, held[0]);
  start_tile(io, stage_of(1, step_at), tile.batch, tile.column, step_at, held[1]);
}

INLINE void deposit_step(Io io, uint step_at, INOUT uint4 held[2][MAX_FETCHES]) {
  deposit_tile(io, stage_of(0, step_at), held[0]);
  deposit_tile(io, stage_of(1, step_at), held[1]);
}

// The product comes last in the loop. With a barrier or a test after it, NVIDIA's Vulkan compiler
// copies all the sums in every step.
INLINE void sum_tile(Io io, Tile tile, INOUT SUMS(sums)) {
  uint4 held[2][MAX_FETCHES];
  UNROLL for (uint step_at = 0; step_at < AHEAD; step_at++) {
    start_step(io, tile, step_at, held);
    if (step_at + 1 < AHEAD) deposit_step(io, step_at, held);
    commit_copies();
  }
  clear(sums);
  ROLLED for (uint step_at = 0; step_at < STEPS; step_at++) {
    if (STAGES == 1 && STEPS > 1) sync_group();
    if (AHEAD == 1 || step_at + AHEAD <= STEPS) deposit_step(io, step_at + AHEAD - 1, held);
    await_copies(AHEAD - 1);
    publish_tiles();
    sync_group();
    // Whichever of the two works in the background starts first.
    if (HAS_PTX_WGMMA != 0) multiply(io, stage_of(0, step_at), stage_of(1, step_at), sums);
    if (STEPS > AHEAD && step_at + AHEAD < STEPS) start_step(io, tile, step_at + AHEAD, held);
    commit_copies();  // Even an empty batch, so that the number to wait for stays the same.
    if (HAS_PTX_WGMMA == 0) multiply(io, stage_of(0, step_at), stage_of(1, step_at), sums);
    await_products(STAGES == STEPS ? 1 : STAGES - AHEAD - 1);
  }
  finish_products(sums);
}

KERNEL {
  const Tile tile = own_tile();

  SUMS(sums);
  sum_tile(io, tile, sums);
#if INTERLEAVED
  store_from_registers(io, tile, sums);
#else
  store_slices(io, tile, 1, sums);
#endif
}
