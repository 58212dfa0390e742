// The pointwise component, where some loads run along the rows of a plane and the stores along its
// columns. Those loads cross a tile in shared memory, so that both sides move whole chunks.
//
// Constants: ROWS, COLUMNS; TILE, a side; CROSSED, the number of such loads; ROW_WIDTH and
// WIDTH, the neighbours in a chunk along the rows and along the columns; PER_WORD, the rows that
// share a word of the tile; THREADS.
// In `load` the row counts chunks, and in `compute` the column does.

// The spare column spreads a column of the tile over the memory banks.
STRUCT(Shared) { uint tile[CROSSED][TILE / PER_WORD][TILE + 1]; };
DECLARE_IO

#define ROW_WORDS (ROW_WIDTH / PER_WORD)

INLINE void load(Io io, uint plane, uint row, uint column, INOUT uint words[CROSSED][ROW_WORDS]);
INLINE void compute(Io io, uint plane, uint row, uint column, uint bits[CROSSED][WIDTH]);

#define ROW_TILES divide_up(ROWS, TILE)
#define COLUMN_TILES divide_up(COLUMNS, TILE)

// Tests only what the constants leave open, so that a thread's loads are in flight together.
INLINE bool is_inside(uint first_row, uint first_column, uint row, uint column) {
  return (ROWS % TILE == 0 || first_row + row < ROWS) &&
         (COLUMNS % TILE == 0 || first_column + column < COLUMNS);
}
#define has_chunk(at, width) (TILE * TILE % (THREADS * (width)) == 0 || (at) < TILE * TILE)

KERNEL {
  const uint plane = GROUP / (ROW_TILES * COLUMN_TILES);
  const uint first_row = GROUP / COLUMN_TILES % ROW_TILES * TILE;
  const uint first_column = GROUP % COLUMN_TILES * TILE;

  UNROLL for (uint i = 0; i < divide_up(TILE * TILE, THREADS * ROW_WIDTH); i++) {
    const uint at = (i * THREADS + THREAD) * ROW_WIDTH;
    const uint row = at % TILE, column = at / TILE;
    if (has_chunk(at, ROW_WIDTH) && is_inside(first_row, first_column, row, column)) {
      uint words[CROSSED][ROW_WORDS];
      load(io, plane, (first_row + row) / ROW_WIDTH, first_column + column, words);
      UNROLL for (uint n = 0; n < CROSSED * ROW_WORDS; n++) {
        SHARED.tile[n / ROW_WORDS][row / PER_WORD + n % ROW_WORDS][column] =
            words[n / ROW_WORDS][n % ROW_WORDS];
      }
    }
  }
  sync_group();

  UNROLL for (uint i = 0; i < divide_up(TILE * TILE, THREADS * WIDTH); i++) {
    const uint at = (i * THREADS + THREAD) * WIDTH;
    const uint row = at / TILE, column = at % TILE;
    if (has_chunk(at, WIDTH) && is_inside(first_row, first_column, row, column)) {
      uint bits[CROSSED][WIDTH];
      UNROLL for (uint n = 0; n < CROSSED * WIDTH; n++) {
        const uint word = SHARED.tile[n / WIDTH][row / PER_WORD][column + n % WIDTH];
        bits[n / WIDTH][n % WIDTH] = word >> row % PER_WORD * (32 / PER_WORD);
      }
      compute(io, plane, first_row + row, (first_column + column) / WIDTH, bits);
    }
  }
}
