// The contraction component, part 1 of 3: how operand tiles lie in shared memory. Part 2 is one of
// the products, and part 3 the kernel.
//
// A tile is lines of 16-byte chunks, each of CHUNK numbers. A line follows the operand's fast axis:
// the depth if ALONG_DEPTH, else its rows or columns. Side 0 is the left operand, side 1 the right.
//
// Constants: BATCHES, ROWS, COLUMNS; STEPS, each of TILE_DEPTH; TILE_ROWS, TILE_COLUMNS; TEAM_ROWS
// and TEAM_COLUMNS, the part of the tile that one team of threads sums; STAGES, STAGE_CHUNKS,
// LEFT_CHUNKS, SHARED_CHUNKS; SLICE_COLUMNS, SLICE_STRIDE; SWIZZLED; THREADS; Number.

#define ALONG_DEPTH(side) (((side) == 0 ? LEFT_ALONG_DEPTH : RIGHT_ALONG_DEPTH) != 0)
#define TILE_SIDE(side) ((side) == 0 ? TILE_ROWS : TILE_COLUMNS)
#define LINES(side) (ALONG_DEPTH(side) ? TILE_SIDE(side) : TILE_DEPTH)
#define LINE_CHUNKS(side) ((ALONG_DEPTH(side) ? TILE_DEPTH : TILE_SIDE(side)) / CHUNK)

// A swizzled tile is cut into panels this many chunks wide.
#define PANEL_CHUNKS(side) minimum(LINE_CHUNKS(side), 8)

#define TEAMS_ACROSS (TILE_COLUMNS / TEAM_COLUMNS)
#define first_row_of(team) ((team) / TEAMS_ACROSS * TEAM_ROWS)
#define first_column_of(team) ((team) % TEAMS_ACROSS * TEAM_COLUMNS)

// The stages. Once the sums are done, the same memory holds one slice of their columns at a time.
STRUCT(Shared) { uint4 chunks[SHARED_CHUNKS]; };
DECLARE_IO

// Where a chunk lies. Either the XOR or a spare chunk in each line spreads lines over the banks.
uint place(uint stage, uint side, uint line, uint chunk) {
  const uint tile = stage * STAGE_CHUNKS + side * LEFT_CHUNKS;
#if SWIZZLED
  const uint width = PANEL_CHUNKS(side);
  return tile + (chunk / width * LINES(side) + line) * width + (chunk ^ line * width / 8) % width;
#else
  return tile + line * (LINE_CHUNKS(side) + 1) + chunk;
#endif
}

// The chunk that starts at a row or column of the tile and at a depth.
uint place_of(uint stage, uint side, uint across, uint depth) {
  return ALONG_DEPTH(side) ? place(stage, side, across, depth / CHUNK)
                           : place(stage, side, depth, across / CHUNK);
}

#define is_in_slice(column, slice) ((column) / SLICE_COLUMNS == (slice))
#define slice_word(row, column) ((row)*SLICE_STRIDE + (column) % SLICE_COLUMNS)
