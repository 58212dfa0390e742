// How sums leave a product: through the start of shared memory, a slice of columns at a time, so
// that the store hook sees plain coordinates and WIDTH neighbours whatever the product. Those lie
// along the rows with STORES_ALONG_ROWS; in the hook, the coordinate that has them counts chunks.
//
// Constants: ROWS, COLUMNS, TILE_ROWS, TILE_COLUMNS; SLICE_COLUMNS, SLICE_STRIDE; WIDTH,
// STORES_ALONG_ROWS, STORE_LOOP; Number; `finish`, which gives a sum its last touch.

INLINE void store(Io io, uint batch, uint row, uint column, Number totals[WIDTH]);

#define is_in_slice(column, slice) ((column) / SLICE_COLUMNS == (slice))
#define slice_word(row, column) ((row)*SLICE_STRIDE + (column) % SLICE_COLUMNS)
#define SLICE_SIZE (TILE_ROWS * SLICE_COLUMNS)
#define ROW_LANES (STORES_ALONG_ROWS != 0 ? WIDTH : 1)

// A work-group's part of the result.
STRUCT(Tile) {
  uint batch;
  uint row;
  uint column;
};

bool is_in_result(Tile tile, uint row, uint column) {
  const bool columns_fit = COLUMNS % TILE_COLUMNS == 0 && TILE_COLUMNS % SLICE_COLUMNS == 0;
  return (ROWS % TILE_ROWS == 0 || tile.row + row < ROWS) &&
         (columns_fit || tile.column + column < COLUMNS);
}

INLINE void store_at(Io io, Tile tile, uint row, uint column, Number totals[WIDTH]) {
  store(io, tile.batch, (tile.row + row) / ROW_LANES, (tile.column + column) / (WIDTH / ROW_LANES),
        totals);
}

INLINE void read_totals(Io io, uint row, uint column, INOUT Number totals[WIDTH]) {
#if WIDTH >= 4 && !STORES_ALONG_ROWS
  UNROLL for (uint first = 0; first < WIDTH; first += 4) {
    const uint4 bits = SHARED.chunks[(slice_word(row, column) + first) / 4];
    const uint words[4] = {words_16(bits)};
    UNROLL for (uint i = 0; i < 4; i++) totals[first + i] = finish(decode_number(words[i]), row);
  }
#else
  UNROLL for (uint lane = 0; lane < WIDTH; lane++) {
    const uint own_row = row + (STORES_ALONG_ROWS != 0 ? lane : 0);
    const uint word = slice_word(own_row, column) + (STORES_ALONG_ROWS != 0 ? 0 : lane);
    totals[lane] = finish(decode_number(SHARED_WORD(chunks, word)), own_row);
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
      read_totals(io, row, column, totals);
      store_at(io, tile, row, column, totals);
    }
  }
}
