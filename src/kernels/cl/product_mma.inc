// The contraction's inner loop on NVIDIA's mma.sync, for compute capability 8.0 and later. A team is
// a warp.

#define SUMS float sums[TEAM_ROWS / 16][TEAM_COLUMNS / 8][4]

#define LOAD_MATRICES(form, words, chunk)                                                    \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"    \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])              \
               : "r"(shared_address(chunk)))

// 16 rows or columns at 16 depths, as four 8 × 8 matrices with the deeper two last. Each thread
// names one line of one of them.
INLINE void read_block(Io io, uint stage, uint side, uint first, uint depth, uint words[4]) {
  const uint across = first + LANE / 8 % 2 * 8;
  const uint deep = depth + LANE / 16 * 8;
  if (ALONG_DEPTH(side)) {
    LOAD_MATRICES("", words, place_of(stage, side, across + LANE % 8, deep));
  } else {
    LOAD_MATRICES(".trans", words, place_of(stage, side, across, deep + LANE % 8));
  }
}

INLINE void multiply_block(float sums[4], const uint left[4], uint shallow, uint deep) {
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(shallow), "r"(deep));
}

INLINE void clear(SUMS) {
  UNROLL for (uint i = 0; i < TEAM_ROWS / 16; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 2; j++) sums[i][j / 4][j % 4] = 0.0f;
  }
}

INLINE void multiply(Io io, uint stage, SUMS) {
  UNROLL for (uint depth = 0; depth < TILE_DEPTH; depth += 16) {
    uint left[TEAM_ROWS / 16][4];
    UNROLL for (uint i = 0; i < TEAM_ROWS / 16; i++) {
      read_block(io, stage, 0, first_row_of(WARP) + i * 16, depth, left[i]);
    }
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 16; j++) {
      uint right[4];
      read_block(io, stage, 1, first_column_of(WARP) + j * 16, depth, right);
      UNROLL for (uint i = 0; i < TEAM_ROWS / 16; i++) {
        multiply_block(sums[i][2 * j], left[i], right[0], right[2]);
        multiply_block(sums[i][2 * j + 1], left[i], right[1], right[3]);
      }
    }
  }
}

INLINE void spill(Io io, uint slice, SUMS) {
  UNROLL for (uint j = 0; j < TEAM_COLUMNS / 8; j++) {
    const uint column = first_column_of(WARP) + j * 8;
    if (!is_in_slice(column, slice)) continue;
    UNROLL for (uint i = 0; i < TEAM_ROWS / 16; i++) {
      spill_block(io, first_row_of(WARP) + i * 16, column, sums[i][j]);
    }
  }
}
