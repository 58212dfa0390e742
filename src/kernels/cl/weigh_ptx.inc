// Attention on NVIDIA's matrix units. A warp keeps the scores of 16 queries in registers: the
// sums of one product lie just as the next wants its left operand, and four threads share a row.
//
// Constants: WGMMA_1 and WGMMA_3, the instructions whose columns are those sides.

#define HEAD_BLOCKS (TILE_DEPTH(SIDE_QUERIES) / 16)
#define KEY_BLOCKS (BLOCK_KEYS / 16)

// The best score may lag by this much, which spares most rescaling. Weights then stay under 150.
#define SLACK 5.0f

#define own_row(lower) (WARP * 16 + (lower)*8 + LANE / 4)

// sums = rows × tile, plus the old sums where there are any.
#define adds(side) (side == SIDE_VALUES || PARTS > 1)
#if HAS_PTX_WGMMA
#define wgmma_of(side) WGMMA_##side
#define multiply_rows(side, rows, tile, sums)                          \
  pin("+f", sums, adds(side) ? TILE_SIDE(side) / 2 : 0);               \
  pin("+r", (uint *)rows, TILE_DEPTH(side) / 4);                       \
  begin_products();                                                    \
  wgmma_of(side)(sums, rows[0], describe(io, tile, 0, 0), adds(side)); \
  UNROLL for (uint k = 1; k < TILE_DEPTH(side) / 16; k++) {            \
    wgmma_of(side)(sums, rows[k], describe(io, tile, 0, k * 16), 1);   \
  }                                                                    \
  commit_products()
#define finish_rows(side, sums) \
  await_products(0);            \
  pin("+f", sums, TILE_SIDE(side) / 2)
#else
#define multiply_rows(side, rows, tile, sums)                                          \
  UNROLL for (uint n = 0; !adds(side) && n < TILE_SIDE(side) / 2; n++) sums[n] = 0.0f; \
  UNROLL for (uint k = 0; k < TILE_DEPTH(side) / 16; k++) {                            \
    UNROLL for (uint j = 0; j < TILE_SIDE(side) / 16; j++) {                           \
      uint columns[4];                                                                 \
      read_block(io, tile, j * 16, k * 16, columns);                                   \
      multiply_blocks(rows[k], columns, sums + 8 * j);                                 \
    }                                                                                  \
  }
#define finish_rows(side, sums)
#endif

// exp(x × SCORE_SCALE), flushed to zero where it would be subnormal, in two instructions.
INLINE float weight_of(float x) {
  float weight;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(x * (SCORE_SCALE * M_LOG2E_F)));
  return weight;
}

#define from_neighbour(x, mask) as_float(shuffle_xor(as_uint(x), mask))

// Turns the upper or lower row's scores into weights. `total` stays the thread's own share.
INLINE void weigh_row(Io io, Tile tile, uint block, uint lower, float scores[BLOCK_KEYS / 2],
                      float *best, float *total, float sums[TILE_COLUMNS / 2]) {
  float highest = *best;
  UNROLL for (uint j = 0; j < BLOCK_KEYS / 8; j++) {
    float *pair = scores + 4 * j + 2 * lower;
    adjust(io, tile.batch, query_at(tile.row + own_row(lower)),
           block * (BLOCK_KEYS / 2) + 4 * j + LANE % 4, pair);
    highest = fmax(highest, fmax(pair[0], pair[1]));
  }
  UNROLL for (uint mask = 1; mask < 4; mask *= 2) highest =
      fmax(highest, from_neighbour(highest, mask));

  if ((highest - *best) * SCORE_SCALE > SLACK) {
    const float factor = weight_of(*best - highest);
    *best = highest;
    *total *= factor;
    UNROLL for (uint j = 0; j < TILE_COLUMNS / 4; j++) {
      sums[j / 2 * 4 + 2 * lower + j % 2] *= factor;
    }
  }
  UNROLL for (uint j = 0; j < BLOCK_KEYS / 4; j++) {
    float *score = scores + j / 2 * 4 + 2 * lower + j % 2;
    *score = weight_of(*score - *best);
    *total += *score;
  }
}

INLINE void store_row(Io io, Tile tile, uint lower, float best, float total,
                      float sums[TILE_COLUMNS / 2]) {
  UNROLL for (uint mask = 1; mask < 4; mask *= 2) total += from_neighbour(total, mask);
  UNROLL for (uint j = 0; j < TILE_COLUMNS / 4; j += WIDTH) {
    const uint column = j / 2 * 8 + LANE % 4 * 2 + j % 2;
    float totals[WIDTH];
    UNROLL for (uint n = 0; n < WIDTH; n++) {
      totals[n] =
          outcome(sums[j / 2 * 4 + 2 * lower + j % 2 + n], tile.column + column + n, best, total);
    }
    if (is_in_result(tile, own_row(lower), column))
      store_at(io, tile, own_row(lower), column, totals);
  }
}

KERNEL {
  const Tile tile = own_tile();
  const uint blocks = blocks_seen(io, tile);

  uint4 held[2][MAX_FETCHES];
  fill_stages(io, tile, held);
  float best[2] = {LOWEST, LOWEST}, total[2] = {0}, sums[TILE_COLUMNS / 2] = {0};
  ROLLED for (uint block = 0; block < blocks; block++) {
    await_block(io, block, blocks, held);
    float scores[BLOCK_KEYS / 2];
    UNROLL for (uint n = 0; adds(SIDE_KEYS) && n < BLOCK_KEYS / 2; n++) scores[n] = 0.0f;
    ROLLED for (uint part = 0; part < PARTS; part++) {
      stage_part(io, tile, block, part);
      // Read anew each time: the assembler overwrites a wgmma operand that outlives a loop's body.
      uint queries[HEAD_BLOCKS][4];
      UNROLL for (uint k = 0; k < HEAD_BLOCKS; k++) {
        read_block(io, QUERY_TILE, WARP * 16, k * 16, queries[k]);
      }
      multiply_rows(SIDE_KEYS, queries, key_tile(block), scores);
      if (BLOCKS > AHEAD && part + 1 == PARTS && block + AHEAD < blocks) {
        start_block(io, tile, block + AHEAD, held);
      }
      commit_copies();
      finish_rows(SIDE_KEYS, scores);
    }

    UNROLL for (uint lower = 0; lower < 2; lower++) {
      weigh_row(io, tile, block, lower, scores, &best[lower], &total[lower], sums);
    }
    uint weights[KEY_BLOCKS][4];
    UNROLL for (uint i = 0; i < BLOCK_KEYS / 4; i++) {
      weights[i / 4][i % 4] = encode_f16(scores[2 * i], scores[2 * i + 1]);
    }
    multiply_rows(SIDE_VALUES, weights, value_tile(block), sums);
    finish_rows(SIDE_VALUES, sums);
  }
  UNROLL for (uint lower = 0; lower < 2; lower++)
      store_row(io, tile, lower, best[lower], total[lower], sums);
}
