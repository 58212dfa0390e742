// How sums leave a product: through the start of shared memory, a slice of columns at a time, so
// that the store hook sees plain coordinates and WIDTH neighbours whatever the product. Those lie
// along the rows with STORES_ALONG_ROWS; in the hook, the coordinate that has them counts chunks.
//
// Constants: ROWS, COLUMNS, TILE_ROWS, TILE_COLUMNS; SLICE_COLUMNS, SLICE_STRIDE; WIDTH,
// STORES_ALONG_ROWS; STORE_LOOP, SLICE_LOOP; Number; `finish`, which gives a sum its last touch.

INLINE void store(Io io, uint batch, uint row, uint column, Number totals[WIDTH]);

#define is_in_slice(column, slice) ((column) / SLICE_COLUMNS == (slice))
#define slice_word(row, column) ((row)*SLICE_STRIDE + (column) % SLICE_COLUMNS)
#define ROW_TILES divide_up(ROWS, TILE_ROWS)
#define COLUMN_TILES divide_up(COLUMNS, TILE_COLUMNS)
#define SLICE_SIZE (TILE_ROWS * SLICE_COLUMNS)
#define ROW_LANES (STORES_ALONG_ROWS != 0 ? WIDTH : 1)

// A work-group's part of the result.
STRUCT(Tile) {
  uint batch;
  uint row;
  uint column;
};

INLINE bool is_in_result(Tile tile, uint row, uint column) {
  return (ROWS % TILE_ROWS == 0 || tile.row + row < ROWS) &&
         (COLUMNS % TILE_COLUMNS == 0 || tile.column + column < COLUMNS) &&
         (TILE_COLUMNS % SLICE_COLUMNS == 0 || column < TILE_COLUMNS);
}

INLINE void store_at(Io io, Tile tile, uint row, uint column, Number totals[WIDTH]) {
  store(io, tile.batch, (tile.row + row) / ROW_LANES, (tile.column + column) / (WIDTH / ROW_LANES),
        totals);
}

INLINE void read_totals(Io io, Tile tile, uint row, uint column, INOUT Number totals[WIDTH]) {
#if WIDTH >= 4 && !STORES_ALONG_ROWS
  UNROLL for (uint first = 0; first < WIDTH; first += 4) {
    const uint4 bits = SHARED.chunks[(slice_word(row, column) + first) / 4];
    const uint words[4] = {words_16(bits)};
    UNROLL for (uint i = 0; i < 4; i++) {
      totals[first + i] = finish(decode_number(words[i]), row, tile.column + column + first + i);
    }
  }
#else
  UNROLL for (uint lane = 0; lane < WIDTH; lane++) {
    const uint own_row = row + (STORES_ALONG_ROWS != 0 ? lane : 0);
    const uint further = STORES_ALONG_ROWS != 0 ? 0 : lane;
    const uint bits = SHARED_WORD(chunks, slice_word(own_row, column) + further);
    totals[lane] = finish(decode_number(bits), own_row, tile.column + column + further);
  }
#endif
}

INLINE void store_slice(Io io, Tile tile, uint slice) {
  STORE_LOOP for (uint first = 0; first < SLICE_SIZE; first += THREADS * WIDTH) {
    const uint at = first + THREAD * WIDTH;
    const uint row = STORES_ALONG_ROWS != 0 ? at % TILE_ROWS : at / SLICE_COLUMNS;
    const uint column =
        slice * SLICE_COLUMNS + (STORES_ALONG_ROWS != 0 ? at / TILE_ROWS : at % SLICE_COLUMNS);
    if ((SLICE_SIZE % (THREADS * WIDTH) == 0 || at < SLICE_SIZE) &&
        is_in_result(tile, row, column)) {
      Number totals[WIDTH];
      read_totals(io, tile, row, column, totals);
      store_at(io, tile, row, column, totals);
    }
  }
}

// Stores the sums whose columns are `side`. It is a macro, since the product defines their type.
#define store_slices(io, tile, side, sums)                                                   \
  SLICE_LOOP for (uint slice = 0; slice < divide_up(TILE_COLUMNS, SLICE_COLUMNS); slice++) { \
    sync_group();                                                                            \
    spill(io, side, slice, sums);                                                            \
    sync_group();                                                                            \
    store_slice(io, tile, slice);                                                            \
  }
