// The contraction component, part 3 of 3: a work-group sums one tile of the result. It fetches
// operand tiles AHEAD steps before the product needs them. The sums then pass through shared memory,
// so that the store hook sees plain coordinates and WIDTH neighbours, whatever the product.
//
// An operand is COPIED to shared memory in the background, or else loaded into registers and
// deposited after the step's product. In a hook, the coordinate along a line counts chunks.
//
// Constants: AHEAD; LEFT_COPIED, RIGHT_COPIED; BAND; WIDTH; STORES_ALONG_ROWS; STORE_LOOP.

#if LEFT_COPIED
INLINE void copy_left(Io io, uint batch, uint across, uint step_at, uint depth, uint to);
#else
INLINE uint4 load_left(Io io, uint batch, uint across, uint step_at, uint depth);
#endif
#if RIGHT_COPIED
INLINE void copy_right(Io io, uint batch, uint across, uint step_at, uint depth, uint to);
#else
INLINE uint4 load_right(Io io, uint batch, uint across, uint step_at, uint depth);
#endif
INLINE void store(Io io, uint batch, uint row, uint column, Number totals[WIDTH]);

#if !SWIZZLED
#define commit_copies()
#define await_copies(pending)
#endif
#if !HAS_PTX_WGMMA
#define publish_tiles()
#define await_products(pending)
#define claim_sums(sums)
#endif

#define ROW_TILES divide_up(ROWS, TILE_ROWS)
#define COLUMN_TILES divide_up(COLUMNS, TILE_COLUMNS)
#define TILE_CHUNKS(side) (LINES(side) * LINE_CHUNKS(side))
#define FETCHES(side) divide_up(TILE_CHUNKS(side), THREADS)
#define ALL_FETCHES (FETCHES(0) + FETCHES(1))

STRUCT(Tile) {
  uint batch;
  uint row;
  uint column;
};

// Work-groups go down a BAND of row tiles before they go across, so that those which run together
// share operands in the cache.
Tile own_tile() {
  const uint at = GROUP % (ROW_TILES * COLUMN_TILES);
  const uint first = at / (BAND * COLUMN_TILES) * BAND;
  const uint height = ROW_TILES % BAND == 0 || first + BAND <= ROW_TILES ? BAND : ROW_TILES - first;
  const uint in_band = at % (BAND * COLUMN_TILES);
  const Tile tile = {GROUP / (ROW_TILES * COLUMN_TILES), (first + in_band % height) * TILE_ROWS,
                     in_band / height * TILE_COLUMNS};
  return tile;
}

// One of the chunks that a thread moves in each step.
STRUCT(Fetch) {
  uint side;
  uint line;
  uint chunk;
  bool exists;
};

Fetch own_fetch(uint i) {
  const uint side = i < FETCHES(0) ? 0 : 1;
  const uint first = (i - side * FETCHES(0)) * THREADS;
  const Fetch fetch = {side, (first + THREAD) / LINE_CHUNKS(side), (first + THREAD) % LINE_CHUNKS(side),
                       first + THREADS <= TILE_CHUNKS(side) || first + THREAD < TILE_CHUNKS(side)};
  return fetch;
}

INLINE void start_fetches(Io io, Tile tile, uint step_at, INOUT uint4 held[ALL_FETCHES]) {
  UNROLL for (uint i = 0; i < ALL_FETCHES; i++) {
    const Fetch fetch = own_fetch(i);
    if (!fetch.exists) continue;
    const uint first = fetch.side == 0 ? tile.row : tile.column;
    const uint across = ALONG_DEPTH(fetch.side) ? first + fetch.line : first / CHUNK + fetch.chunk;
    const uint depth = ALONG_DEPTH(fetch.side) ? fetch.chunk : fetch.line;
    const uint to = place(step_at % STAGES, fetch.side, fetch.line, fetch.chunk);
#if LEFT_COPIED
    if (fetch.side == 0) copy_left(io, tile.batch, across, step_at, depth, to);
#else
    if (fetch.side == 0) held[i] = load_left(io, tile.batch, across, step_at, depth);
#endif
#if RIGHT_COPIED
    if (fetch.side == 1) copy_right(io, tile.batch, across, step_at, depth, to);
#else
    if (fetch.side == 1) held[i] = load_right(io, tile.batch, across, step_at, depth);
#endif
  }
}

INLINE void deposit(Io io, uint step_at, INOUT uint4 held[ALL_FETCHES]) {
  UNROLL for (uint i = 0; i < ALL_FETCHES; i++) {
    const Fetch fetch = own_fetch(i);
    if (!fetch.exists || (fetch.side == 0 ? LEFT_COPIED : RIGHT_COPIED) != 0) continue;
    SHARED.chunks[place(step_at % STAGES, fetch.side, fetch.line, fetch.chunk)] = held[i];
  }
}

INLINE void sum_tile(Io io, Tile tile, INOUT SUMS) {
  uint4 held[ALL_FETCHES];
  UNROLL for (uint step_at = 0; step_at < AHEAD; step_at++) {
    if (step_at < STEPS) {
      start_fetches(io, tile, step_at, held);
      deposit(io, step_at, held);
    }
    commit_copies();  // Even an empty batch, so that the number to wait for stays the same.
  }
  clear(sums);
  ROLLED for (uint step_at = 0; step_at < STEPS; step_at++) {
    const bool fetches = STEPS > AHEAD && step_at + AHEAD < STEPS;
    await_copies(AHEAD - 1);
    publish_tiles();
    sync_group();
    // Whichever of the two works in the background starts first.
    if (HAS_PTX_WGMMA != 0) multiply(io, step_at % STAGES, sums);
    if (fetches) start_fetches(io, tile, step_at + AHEAD, held);
    commit_copies();
    if (HAS_PTX_WGMMA == 0) multiply(io, step_at % STAGES, sums);
    if (STAGES == 1) sync_group();
    if (fetches) deposit(io, step_at + AHEAD, held);
    await_products(maximum(STAGES - AHEAD - 1, 0));
  }
  await_products(0);
  claim_sums(sums);
}

INLINE void read_totals(Io io, uint row, uint column, INOUT Number totals[WIDTH]) {
#if WIDTH >= 4 && !STORES_ALONG_ROWS
  UNROLL for (uint first = 0; first < WIDTH; first += 4) {
    const uint4 bits = SHARED.chunks[(slice_word(row, column) + first) / 4];
    const uint words[4] = {words_16(bits)};
    UNROLL for (uint i = 0; i < 4; i++) totals[first + i] = decode_number(words[i]);
  }
#else
  UNROLL for (uint lane = 0; lane < WIDTH; lane++) {
    const uint word = slice_word(row, column) + lane * (STORES_ALONG_ROWS != 0 ? SLICE_STRIDE : 1);
    totals[lane] = decode_number(SHARED_WORD(chunks, word));
  }
#endif
}

#define SLICE_SIZE (TILE_ROWS * SLICE_COLUMNS)
#define ROW_LANES (STORES_ALONG_ROWS != 0 ? WIDTH : 1)

INLINE void store_slice(Io io, Tile tile, uint slice) {
  STORE_LOOP for (uint first = 0; first < SLICE_SIZE; first += THREADS * WIDTH) {
    const uint at = first + THREAD * WIDTH;
    const uint row = STORES_ALONG_ROWS != 0 ? at % TILE_ROWS : at / SLICE_COLUMNS;
    const uint column =
        slice * SLICE_COLUMNS + (STORES_ALONG_ROWS != 0 ? at / TILE_ROWS : at % SLICE_COLUMNS);
    if ((SLICE_SIZE % (THREADS * WIDTH) == 0 || at < SLICE_SIZE) &&
        (ROWS % TILE_ROWS == 0 || tile.row + row < ROWS) &&
        (COLUMNS % TILE_COLUMNS == 0 || tile.column + column < COLUMNS)) {
      Number totals[WIDTH];
      read_totals(io, row, column, totals);
      store(io, tile.batch, (tile.row + row) / ROW_LANES, (tile.column + column) / (WIDTH / ROW_LANES),
            totals);
    }
  }
}

KERNEL {
  const Tile tile = own_tile();
  if (tile.batch >= BATCHES) return;  // The whole group leaves, so no barrier is left waiting.

  SUMS;
  sum_tile(io, tile, sums);
  SLICE_LOOP for (uint slice = 0; slice < TILE_COLUMNS / SLICE_COLUMNS; slice++) {
    sync_group();
    spill(io, slice, sums);
    sync_group();
    store_slice(io, tile, slice);
  }
}
