// The contraction's inner loop on NVIDIA's wgmma, for compute capability 9.0. A team is four warps,
// whose products read shared memory by themselves and finish in the background.
//
// Constants: PRODUCT, the instruction with its list of registers; SUM_OPERANDS, those registers.

// The driver compiles for sm_90, which refuses wgmma. These lines pass through as PTX comments; the
// runtime then strips the marker and builds the PTX for sm_90a.
#define HOPPER(text) "//HOPPER " text

#define SUMS float sums[TEAM_ROWS / 64][TEAM_COLUMNS / 2]
#define TEAM (THREAD / 128)

// Fields: the address; the distances between panels and between groups of eight lines; the swizzle.
INLINE ulong describe(Io io, uint stage, uint side, uint across, uint depth) {
  const ulong width = PANEL_CHUNKS(side);
  const ulong swizzle = width == 8 ? 1 : width == 4 ? 2 : 3;
  const uint start = shared_address(0) / 16 % 0x4000 + place_of(stage, side, across, depth);
  return start | LINES(side) * width << 16 | 8 * width << 32 | swizzle << 62;
}

INLINE void clear(SUMS) {
  UNROLL for (uint i = 0; i < TEAM_ROWS / 64; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 2; j++) sums[i][j] = 0.0f;
  }
}

INLINE void multiply(Io io, uint stage, SUMS) {
  asm volatile(HOPPER("wgmma.fence.sync.aligned;")::: "memory");
  UNROLL for (uint depth = 0; depth < TILE_DEPTH; depth += 16) {
    UNROLL for (uint i = 0; i < TEAM_ROWS / 64; i++) {
      asm volatile(HOPPER(PRODUCT)
                   : SUM_OPERANDS(sums[i])
                   : "l"(describe(io, stage, 0, first_row_of(TEAM) + i * 64, depth)),
                     "l"(describe(io, stage, 1, first_column_of(TEAM), depth)),
                     "n"(1 - LEFT_ALONG_DEPTH), "n"(1 - RIGHT_ALONG_DEPTH)
                   : "memory");
    }
  }
  asm volatile(HOPPER("wgmma.commit_group.sync.aligned;")::: "memory");
}

// The products see what a thread wrote to shared memory only after this.
#define publish_tiles() asm volatile("fence.proxy.async.shared::cta;" ::: "memory")

#define await_products(pending) \
  asm volatile(HOPPER("wgmma.wait_group.sync.aligned %0;")::"n"(pending) : "memory")

// Keeps the compiler from reading the sums before the wait that precedes this.
INLINE void claim_sums(SUMS) {
  UNROLL for (uint i = 0; i < TEAM_ROWS / 64; i++) asm volatile("" : SUM_OPERANDS(sums[i])::"memory");
}

INLINE void spill(Io io, uint slice, SUMS) {
  UNROLL for (uint j = 0; j < TEAM_COLUMNS / 8; j++) {
    const uint column = first_column_of(TEAM) + j * 8;
    if (!is_in_slice(column, slice)) continue;
    UNROLL for (uint i = 0; i < TEAM_ROWS / 64; i++) {
      spill_block(io, first_row_of(TEAM) + i * 64 + WARP % 4 * 16, column, sums[i] + 4 * j);
    }
  }
}
