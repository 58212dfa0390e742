// The attention component: a work-group takes TILE_ROWS queries through the keys, a block at a
// time. It keeps each query's best score so far, the total of its weights and its weighted values,
// and rescales the last two when the best rises. So no score reaches memory.
//
// This file has what every product shares; a `weigh` template follows it. The sides are the
// queries, the keys, the weights and the values.
//
// Constants: BLOCKS, of BLOCK_KEYS; SCORE_WIDTH; SCORE_SCALE, a last factor on the scores; STAGES,
// AHEAD; QUERY_START, KEY_START, KEY_CHUNKS, STAGE_CHUNKS.

// Applies the graph's work on the scores, and makes those past the last key -INFINITY. `key` counts
// chunks.
INLINE void adjust(Io io, uint batch, uint row, uint key, INOUT float scores[SCORE_WIDTH]);

#define ROW_TILES divide_up(ROWS, TILE_ROWS)
#define QUERY_TILE staged(0, QUERY_START)
#define key_tile(block) staged(1, KEY_START + (block) % STAGES * STAGE_CHUNKS)
#define value_tile(block) staged(3, KEY_START + (block) % STAGES * STAGE_CHUNKS + KEY_CHUNKS)

// The best score starts finite, so that a block of masked keys weighs 0 and not NaN.
#define LOWEST (-3.40282347e38f)

Tile own_tile() {
  const Tile tile = {GROUP / ROW_TILES, GROUP % ROW_TILES * TILE_ROWS, 0u};
  return tile;
}

// A row past the last repeats that one, and stores nothing.
uint query_of(Tile tile, uint row) {
  return ROWS % TILE_ROWS == 0 ? tile.row + row : minimum(tile.row + row, uint(ROWS - 1));
}

INLINE void start_block(Io io, Tile tile, uint block, INOUT uint4 held[2][MAX_FETCHES]) {
  start_tile(io, key_tile(block), tile.batch, block * BLOCK_KEYS, 0, held[0]);
  start_tile(io, value_tile(block), tile.batch, 0, block, held[1]);
}

INLINE void deposit_block(Io io, uint block, INOUT uint4 held[2][MAX_FETCHES]) {
  deposit_tile(io, key_tile(block), held[0]);
  deposit_tile(io, value_tile(block), held[1]);
}

// Fetches the queries and the first AHEAD blocks, the last of which is left to deposit.
INLINE void fill_stages(Io io, Tile tile, INOUT uint4 held[2][MAX_FETCHES]) {
  start_tile(io, QUERY_TILE, tile.batch, tile.row, 0, held[0]);
  deposit_tile(io, QUERY_TILE, held[0]);
  UNROLL for (uint block = 0; block < AHEAD; block++) {
    start_block(io, tile, block, held);
    if (block + 1 < AHEAD) deposit_block(io, block, held);
    commit_copies();
  }
}
