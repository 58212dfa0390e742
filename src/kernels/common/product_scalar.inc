// The contraction's inner loop for any device and any 32-bit type. A team is one thread, which
// multiplies blocks of 4 × 4 numbers in registers.

#define SUMS Number sums[TEAM_ROWS][TEAM_COLUMNS]
#define TEAM_SIDE(side) ((side) == 0 ? TEAM_ROWS : TEAM_COLUMNS)

// The thread's `i`th row or column. Neighbouring threads read neighbouring lines or chunks.
uint own(uint side, uint i) {
  const uint threads = TILE_SIDE(side) / TEAM_SIDE(side);
  const uint thread = side == 0 ? THREAD / TEAMS_ACROSS : THREAD % TEAMS_ACROSS;
  return ALONG_DEPTH(side) ? i * threads + thread : (i / 4 * threads + thread) * 4 + i % 4;
}

// Four of the thread's rows or columns from `first`, at four depths from `depth`.
INLINE void read_block(Io io, uint stage, uint side, uint first, uint depth,
                       INOUT Number block[4][4]) {
  UNROLL for (uint i = 0; i < 4; i++) {
    const uint4 bits = SHARED.chunks[ALONG_DEPTH(side)
                                         ? place_of(stage, side, own(side, first + i), depth)
                                         : place_of(stage, side, own(side, first), depth + i)];
    const uint words[4] = {words_16(bits)};
    UNROLL for (uint j = 0; j < 4; j++) {
      block[ALONG_DEPTH(side) ? i : j][ALONG_DEPTH(side) ? j : i] = decode_number(words[j]);
    }
  }
}

INLINE void clear(INOUT SUMS) {
  UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS; j++) sums[i][j] = Number(0);
  }
}

INLINE void multiply(Io io, uint stage, INOUT SUMS) {
  DEPTH_LOOP for (uint depth = 0; depth < TILE_DEPTH; depth += 4) {
    Number left[TEAM_ROWS / 4][4][4];
    UNROLL for (uint i = 0; i < TEAM_ROWS; i += 4) read_block(io, stage, 0, i, depth, left[i / 4]);
    UNROLL for (uint first = 0; first < TEAM_COLUMNS; first += 4) {
      Number right[4][4];
      read_block(io, stage, 1, first, depth, right);
      UNROLL for (uint k = 0; k < 4; k++) {
        UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
          UNROLL for (uint j = 0; j < 4; j++) sums[i][first + j] += left[i / 4][i % 4][k] * right[j][k];
        }
      }
    }
  }
}

INLINE void spill(Io io, uint slice, INOUT SUMS) {
  UNROLL for (uint j = 0; j < TEAM_COLUMNS; j++) {
    if (!is_in_slice(own(1, j), slice)) continue;
    UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
      SHARED_WORD(chunks, slice_word(own(0, i), own(1, j))) = encode_number(sums[i][j]);
    }
  }
}
