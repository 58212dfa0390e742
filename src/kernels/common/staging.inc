// How the operands of products reach shared memory, and how they lie there.
//
// Each operand is a numbered side. Product N multiplies side 2N, its rows, by side 2N + 1, its
// columns. A side's tile is lines of 16-byte chunks, each of CHUNK numbers. A line follows the
// operand's fast axis: the depth if ALONG_DEPTH, else across it. A side is COPIED in the
// background, or else held in registers and deposited later.
//
// Constants of a side: TILE_SIDE and TILE_DEPTH; TEAM_SIDE, the part that one team of threads sums;
// ALONG_DEPTH; COPIED; LINE_STRIDE. Others: CHUNK, HAS_BYTES, SWIZZLED, INTERLEAVED, MAX_FETCHES,
// SHARED_CHUNKS, THREADS.

#define LINES(side) (ALONG_DEPTH(side) != 0 ? TILE_SIDE(side) : TILE_DEPTH(side))
#define TILE_CHUNKS(side) (TILE_SIDE(side) * TILE_DEPTH(side) / CHUNK)
#define LINE_CHUNKS(side) (TILE_CHUNKS(side) / LINES(side))

// A swizzled tile is cut into panels this many chunks wide.
#define PANEL_CHUNKS(side) minimum(LINE_CHUNKS(side) & -LINE_CHUNKS(side), 8)

#define TEAMS_ACROSS (TILE_SIDE(1) / TEAM_SIDE(1))
#define first_row_of(team) ((team) / TEAMS_ACROSS * TEAM_SIDE(0))
#define first_column_of(team) ((team) % TEAMS_ACROSS * TEAM_SIDE(1))

STRUCT(Shared) { uint4 chunks[SHARED_CHUNKS]; };
DECLARE_IO

// Gives a chunk of an operand, or starts its copy to `to`. Of `across` and `depth`, the one along a
// line counts chunks. Past the operand's edges the numbers are zero.
INLINE uint4 fetch(Io io, uint side, uint batch, uint across, uint step_at, uint depth, uint to);

// A side's tile in shared memory.
STRUCT(Staged) {
  uint side;
  uint start;
};

INLINE Staged staged(uint side, uint start) {
  const Staged tile = {side, start};
  return tile;
}

// Where a chunk lies. Either the XOR or an odd stride spreads lines over the banks.
INLINE uint place(Staged tile, uint line, uint chunk) {
#if SWIZZLED
  const uint width = PANEL_CHUNKS(tile.side);
  const uint panel_line = chunk / width * LINES(tile.side) + line;
  return tile.start + panel_line * width + (chunk ^ line * width / 8) % width;
#else
  return tile.start + line * LINE_STRIDE(tile.side) + chunk;
#endif
}

// The chunk that starts at a row or column of the tile, and at a depth.
INLINE uint place_of(Staged tile, uint across, uint depth) {
  return ALONG_DEPTH(tile.side) != 0 ? place(tile, across, depth / CHUNK)
                                     : place(tile, depth, across / CHUNK);
}

// In NVIDIA's products a thread sums two neighbouring columns of every eight. With INTERLEAVED, the
// right operand's lines are shuffled so that, of every 32, those columns are eight neighbours.
INLINE uint line_source(uint side, uint line) {
  if (INTERLEAVED == 0 || side != 1) return line;
  return line / 32 * 32 + line / 2 % 4 * 8 + line / 8 % 4 * 2 + line % 2;
}

INLINE bool has_fetch(uint side, uint i) {
  return (i + 1) * THREADS <= TILE_CHUNKS(side) ||
         (i * THREADS < TILE_CHUNKS(side) && i * THREADS + THREAD < TILE_CHUNKS(side));
}

// Lines are counted apart from the thread where they can be, so that addresses differ by constants.
INLINE uint fetch_line(uint side, uint i) {
  const uint chunks = LINE_CHUNKS(side);
  return THREADS % chunks == 0 ? i * (THREADS / chunks) + THREAD / chunks
                               : (i * THREADS + THREAD) / chunks;
}

INLINE uint fetch_chunk(uint side, uint i) {
  return (i * THREADS % LINE_CHUNKS(side) + THREAD) % LINE_CHUNKS(side);
}

// Starts to fetch the tile whose rows or columns begin at `first`.
INLINE void start_tile(Io io, Staged tile, uint batch, uint first, uint step_at,
                       INOUT uint4 held[MAX_FETCHES]) {
  const bool along_depth = ALONG_DEPTH(tile.side) != 0;
  UNROLL for (uint i = 0; i < MAX_FETCHES; i++) {
    if (!has_fetch(tile.side, i)) continue;
    const uint line = fetch_line(tile.side, i), chunk = fetch_chunk(tile.side, i);
    const uint across = along_depth ? first + line_source(tile.side, line) : first / CHUNK + chunk;
    held[i] = fetch(io, tile.side, batch, across, step_at, along_depth ? chunk : line,
                    place(tile, line, chunk));
  }
}

INLINE void deposit_tile(Io io, Staged tile, INOUT uint4 held[MAX_FETCHES]) {
  if (COPIED(tile.side) != 0) return;
  UNROLL for (uint i = 0; i < MAX_FETCHES; i++) {
    if (!has_fetch(tile.side, i)) continue;
    SHARED.chunks[place(tile, fetch_line(tile.side, i), fetch_chunk(tile.side, i))] = held[i];
  }
}

#if !SWIZZLED
#define commit_copies()
#define await_copies(pending)
#endif
#if !HAS_PTX_WGMMA
#define publish_tiles()
#define await_products(pending)
#endif
