// The inner loop for any device and any 32-bit type. A team is one thread, which multiplies blocks
// of 4 × 4 words in registers. With HAS_BYTES a word is four depths.
//
// Constants: TEAM_COLUMNS, the most of any product; DEPTH_LOOP.

#define TEAM_ROWS TEAM_SIDE(0)
#define SUMS(name) Number name[TEAM_ROWS][TEAM_COLUMNS]
#define FACTOR_WORDS 1
#define finish_products(sums)
#if HAS_BYTES
#define times(a, b) dot_of_bytes(a, b)
#else
#define times(a, b) ((a) * (b))
#endif

// The thread's `i`th row or column. Neighbouring threads read neighbouring lines or chunks.
INLINE uint own(uint side, uint i) {
  const uint threads = TILE_SIDE(side) / TEAM_SIDE(side);
  const uint thread = side % 2 == 0 ? THREAD / TEAMS_ACROSS : THREAD % TEAMS_ACROSS;
  return ALONG_DEPTH(side) != 0 ? i * threads + thread : (i / 4 * threads + thread) * 4 + i % 4;
}

// Four of the thread's rows or columns from `first`, at four words' depths from `depth`.
INLINE void read_block(Io io, Staged tile, uint first, uint depth, INOUT Number block[4][4]) {
  const bool along_depth = ALONG_DEPTH(tile.side) != 0;
  UNROLL for (uint i = 0; i < 4; i++) {
    const uint4 bits =
        SHARED.chunks[along_depth ? place_of(tile, own(tile.side, first + i), depth)
                                  : place_of(tile, own(tile.side, first), depth + i)];
    const uint words[4] = {words_16(bits)};
    UNROLL for (uint j = 0; j < 4; j++) {
      block[along_depth ? i : j][along_depth ? j : i] = decode_number(words[j]);
    }
  }
}

INLINE void clear(INOUT SUMS(sums)) {
  UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS; j++) sums[i][j] = Number(0);
  }
}

INLINE void multiply(Io io, Staged left, Staged right, INOUT SUMS(sums)) {
  DEPTH_LOOP for (uint depth = 0; depth < TILE_DEPTH(left.side); depth += CHUNK) {
    Number rows[TEAM_ROWS / 4][4][4];
    UNROLL for (uint i = 0; i < TEAM_ROWS; i += 4) read_block(io, left, i, depth, rows[i / 4]);
    UNROLL for (uint first = 0; first < TEAM_COLUMNS; first += 4) {
      if (first >= TEAM_SIDE(right.side)) continue;
      Number columns[4][4];
      read_block(io, right, first, depth, columns);
      UNROLL for (uint k = 0; k < 4; k++) {
        UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
          UNROLL for (uint j = 0; j < 4; j++) {
            sums[i][first + j] += times(rows[i / 4][i % 4][k], columns[j][k]);
          }
        }
      }
    }
  }
}

// Multiplies each row of the second product's sums by word `at` of that row of the slice.
INLINE void scale_rows(Io io, uint at, INOUT SUMS(sums)) {
  UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
    const Number factor = decode_number(SHARED_WORD(chunks, slice_word(own(2, i), 0) + at));
    UNROLL for (uint j = 0; j < TEAM_COLUMNS; j++) sums[i][j] *= factor;
  }
}

// Writes a slice of the sums whose columns are `side`.
INLINE void spill(Io io, uint side, uint slice, INOUT SUMS(sums)) {
  UNROLL for (uint j = 0; j < TEAM_COLUMNS; j++) {
    if (j >= TEAM_SIDE(side) || !is_in_slice(own(side, j), slice)) continue;
    UNROLL for (uint i = 0; i < TEAM_ROWS; i++) {
      SHARED_WORD(chunks, slice_word(own(side - 1, i), own(side, j))) = encode_number(sums[i][j]);
    }
  }
}
