// The attention component: a work-group takes TILE_ROWS queries through the keys, a block at a
// time. It keeps each query's best score so far, the total of its weights and its weighted values,
// and rescales the last two when the best rises. So no score reaches memory.
//
// This file has what every product shares; a `weigh` template follows it.
//
// Constants: BLOCKS, of BLOCK_KEYS; SCORE_WIDTH; SCORE_SCALE, a last factor on the scores;
// SKIPS_KEYS; PARTS, of a head; `outcome`, which makes a sum the result; STAGES, AHEAD;
// QUERY_START, KEY_START, KEY_CHUNKS, STAGE_CHUNKS.

#define SIDE_QUERIES 0
#define SIDE_KEYS 1
#define SIDE_WEIGHTS 2
#define SIDE_VALUES 3

// Applies the graph's work on the scores, and makes those past the last key -INFINITY. `key` counts
// chunks.
INLINE void adjust(Io io, uint batch, uint row, uint key, INOUT float scores[SCORE_WIDTH]);

// The query's scores are -INFINITY from this key on.
INLINE uint keys_seen(Io io, uint batch, uint row);

#define QUERY_TILE staged(SIDE_QUERIES, QUERY_START)
#define key_tile(block) staged(SIDE_KEYS, KEY_START + (block) % STAGES * STAGE_CHUNKS)
#define value_tile(block) \
  staged(SIDE_VALUES, KEY_START + (block) % STAGES * STAGE_CHUNKS + KEY_CHUNKS)

// The best score starts finite, so that a block of masked keys weighs 0 and not NaN. NVIDIA's
// Vulkan compiler makes NaN all the same if it knows both this and that every key is masked.
#define LOWEST (unfoldable(-1.0f) * 3.40282347e38f)

// If a compiler scaled the two apart, LOWEST would no longer cancel itself.
INLINE float score_gap(float score, float best) {
  PRECISE float gap = score - best;
  return gap;
}

// The last queries go first, since under a causal mask they take longest.
INLINE Tile own_tile() {
  const uint at = GROUP / COLUMN_TILES;
  const Tile tile = {at / ROW_TILES, (ROW_TILES - 1 - at % ROW_TILES) * TILE_ROWS,
                     GROUP % COLUMN_TILES * TILE_COLUMNS};
  return tile;
}

// A row past the last repeats that one, and stores nothing.
INLINE uint query_at(uint row) {
  return ROWS % TILE_ROWS == 0 ? row : minimum(row, uint(ROWS - 1));
}

// The blocks that any of the tile's queries sees, and at least those that `fill_stages` fetches.
INLINE uint blocks_seen(Io io, Tile tile) {
  if (SKIPS_KEYS == 0) return BLOCKS;
  uint most = AHEAD * BLOCK_KEYS;
  for (uint row = 0; row < TILE_ROWS; row++) {
    const uint own = keys_seen(io, tile.batch, query_at(tile.row + row));
    most = maximum(most, own);
  }
  return divide_up(most, BLOCK_KEYS);
}

INLINE void start_block(Io io, Tile tile, uint block, INOUT uint4 held[2][MAX_FETCHES]) {
  if (PARTS == 1) start_tile(io, key_tile(block), tile.batch, block * BLOCK_KEYS, 0, held[0]);
  start_tile(io, value_tile(block), tile.batch, tile.column, block, held[1]);
}

INLINE void deposit_block(Io io, uint block, INOUT uint4 held[2][MAX_FETCHES]) {
  if (PARTS == 1) deposit_tile(io, key_tile(block), held[0]);
  deposit_tile(io, value_tile(block), held[1]);
}

INLINE void fetch_tile(Io io, Staged tile, uint batch, uint first, uint part) {
  uint4 held[MAX_FETCHES];
  start_tile(io, tile, batch, first, part, held);
  deposit_tile(io, tile, held);
}

// Fetches the queries and the first AHEAD blocks, the last of which is left to deposit.
INLINE void fill_stages(Io io, Tile tile, INOUT uint4 held[2][MAX_FETCHES]) {
  if (PARTS == 1) fetch_tile(io, QUERY_TILE, tile.batch, tile.row, 0);
  UNROLL for (uint block = 0; block < AHEAD; block++) {
    start_block(io, tile, block, held);
    if (block + 1 < AHEAD) deposit_block(io, block, held);
    commit_copies();
  }
}

// Afterwards the block is in shared memory, and no thread works on an earlier one.
INLINE void await_block(Io io, uint block, uint blocks, INOUT uint4 held[2][MAX_FETCHES]) {
  if (STAGES == 1) sync_group();
  if (AHEAD == 1 || block + AHEAD <= blocks) deposit_block(io, block + AHEAD - 1, held);
  await_copies(AHEAD - 1);
  publish_tiles();
  sync_group();
}

// A head that is too deep for one tile has its queries and keys fetched part by part.
INLINE void stage_part(Io io, Tile tile, uint block, uint part) {
#if PARTS > 1
  sync_group();
  fetch_tile(io, QUERY_TILE, tile.batch, tile.row, part);
  fetch_tile(io, key_tile(block), tile.batch, block * BLOCK_KEYS, part);
  commit_copies();
  await_copies(0);
  publish_tiles();
  sync_group();
#endif
}
