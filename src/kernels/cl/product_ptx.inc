// The contraction's inner loop on NVIDIA's matrix units. With mma.sync a team is a warp. With wgmma
// it is four, whose products read shared memory by themselves and finish in the background.
//
// Constants: TEAM_COLUMNS; WGMMA_1, the instruction whose columns are side 1.

#define TEAM_WARPS (HAS_PTX_WGMMA ? 4 : 1)
#define TEAM (WARP / TEAM_WARPS)
#define BLOCKS_DOWN (TEAM_SIDE(0) / (16 * TEAM_WARPS))
#define SUMS(name) Number name[BLOCKS_DOWN][TEAM_COLUMNS / 2]

// The thread's upper or lower row in its `i`th blocks.
#define own_row(i, lower) \
  (first_row_of(TEAM) + ((i)*TEAM_WARPS + WARP % TEAM_WARPS) * 16 + (lower)*8 + LANE / 4)

INLINE void clear(SUMS(sums)) {
  UNROLL for (uint i = 0; i < BLOCKS_DOWN; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 2; j++) sums[i][j] = Number(0);
  }
}

#if HAS_PTX_WGMMA

INLINE void multiply(Io io, Staged left, Staged right, SUMS(sums)) {
  begin_products();
  UNROLL for (uint depth = 0; depth < TILE_DEPTH(0); depth += BLOCK_DEPTH) {
    UNROLL for (uint i = 0; i < BLOCKS_DOWN; i++) {
      WGMMA_1(sums[i], describe(io, left, first_row_of(TEAM) + i * 64, depth),
              describe(io, right, first_column_of(TEAM), depth), 1);
    }
  }
  commit_products();
}

INLINE void finish_products(SUMS(sums)) {
  await_products(0);
  UNROLL for (uint i = 0; i < BLOCKS_DOWN; i++) pin(SUM, sums[i], TEAM_COLUMNS / 2);
}

#else

INLINE void multiply(Io io, Staged left, Staged right, SUMS(sums)) {
  UNROLL for (uint depth = 0; depth < TILE_DEPTH(0); depth += BLOCK_DEPTH) {
    uint rows[BLOCKS_DOWN][4];
    UNROLL for (uint i = 0; i < BLOCKS_DOWN; i++) {
      read_block(io, left, first_row_of(TEAM) + i * 16, depth, rows[i]);
    }
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 16; j++) {
      uint columns[4];
      read_block(io, right, first_column_of(TEAM) + j * 16, depth, columns);
      UNROLL for (uint i = 0; i < BLOCKS_DOWN; i++)
          multiply_blocks(rows[i], columns, sums[i] + 8 * j);
    }
  }
}

#define finish_products(sums)

#endif

#if INTERLEAVED

// A thread already holds eight neighbours, so nothing passes through shared memory.
INLINE void store_from_registers(Io io, Tile tile, SUMS(sums)) {
  UNROLL for (uint i = 0; i < 2 * BLOCKS_DOWN; i++) {
    UNROLL for (uint j = 0; j < TEAM_COLUMNS / 32; j++) {
      const uint row = own_row(i / 2, i % 2);
      const uint column = first_column_of(TEAM) + j * 32 + LANE % 4 * 8;
      Number totals[8];
      UNROLL for (uint n = 0; n < 8; n++) {
        totals[n] = sums[i / 2][16 * j + n / 2 * 4 + i % 2 * 2 + n % 2];
      }
      if (is_in_result(tile, row, column)) store_at(io, tile, row, column, totals);
    }
  }
}

#else

INLINE void spill(Io io, uint side, uint slice, SUMS(sums)) {
  UNROLL for (uint j = 0; j < TEAM_COLUMNS / 8; j++) {
    const uint column = first_column_of(TEAM) + j * 8;
    if (!is_in_slice(column, slice)) continue;
    UNROLL for (uint i = 0; i < 2 * BLOCKS_DOWN; i++) {
      const Number *pair = sums[i / 2] + 4 * j + i % 2 * 2;
      ((local uint2 *)SHARED.chunks)[slice_word(own_row(i / 2, i % 2), column) / 2 + LANE % 4] =
          make_uint2(encode_number(pair[0]), encode_number(pair[1]));
    }
  }
}

#endif
