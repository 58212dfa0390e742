// Attention on cooperative matrices that can be reduced, mapped and converted, so that scores stay
// in registers. Each row's best score and total stand in every column of a matrix.

#define LOG2_OF_E 1.44269504f
#define HEAD_BLOCKS (TILE_DEPTH(SIDE_QUERIES) / MATRIX_DEPTH)
#define own_key(j) ((j)*MATRIX_COLUMNS)

float adjusted(const uint row, const uint column, const float score, const uint batch,
               const uint first_row, const uint first_key) {
  float scores[1] = {score};
  adjust(0, batch, query_at(first_row + row), first_key + column, scores);
  return scores[0];
}

float higher(const float a, const float b) { return fmax(a, b); }
float added(const float a, const float b) { return a + b; }
float each_higher(const uint row, const uint column, const float a, const float b) {
  return fmax(a, b);
}

float each_weight(const uint row, const uint column, const float score, const float best) {
  return exp2(score_gap(score, best) * (SCORE_SCALE * LOG2_OF_E));
}

float each_outcome(const uint row, const uint column, const float sum, const float best,
                   const float total, const uint first_column) {
  return outcome(sum, first_column + column, best, total);
}

void read_queries(Io io, INOUT Left queries[HEAD_BLOCKS][SUMS_DOWN]) {
  UNROLL for (uint k = 0; k < HEAD_BLOCKS; k++)
      read_rows(io, QUERY_TILE, k * MATRIX_DEPTH, queries[k]);
}

// Turns scores into weights. Each element of `total` is the share of its own column.
void weigh_rows(Tile tile, uint block, uint i, INOUT SUMS(scores), INOUT Sum best, INOUT Sum total,
                INOUT SUMS(sums)) {
  Sum highest = best;
  UNROLL for (uint j = 0; j < BLOCK_KEYS / MATRIX_COLUMNS; j++) {
    coopMatPerElementNV(scores[i][j], scores[i][j], adjusted, tile.batch, tile.row + own_row(i),
                        block * BLOCK_KEYS + own_key(j));
    coopMatPerElementNV(highest, highest, each_higher, scores[i][j]);
  }
  Sum new_best, factor;
  coopMatReduceNV(new_best, highest, gl_CooperativeMatrixReduceRowNV, higher);
  coopMatPerElementNV(factor, best, each_weight, new_best);
  best = new_best;
  total = total * factor;
  UNROLL for (uint j = 0; j < TILE_COLUMNS / MATRIX_COLUMNS; j++) sums[i][j] = sums[i][j] * factor;
  UNROLL for (uint j = 0; j < BLOCK_KEYS / MATRIX_COLUMNS; j++) {
    coopMatPerElementNV(scores[i][j], scores[i][j], each_weight, best);
    total = total + scores[i][j];
  }
}

KERNEL {
  const Tile tile = own_tile();
  const uint blocks = blocks_seen(io, tile);

  uint4 held[2][MAX_FETCHES];
  fill_stages(io, tile, held);
  Left queries[HEAD_BLOCKS][SUMS_DOWN];
  if (PARTS == 1) {  // They stay in registers, and the blocks take their place in shared memory.
    sync_group();
    read_queries(io, queries);
    sync_group();
  }
  Sum best[SUMS_DOWN], totals[SUMS_DOWN];
  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    best[i] = Sum(LOWEST);
    totals[i] = Sum(0);
  }
  SUMS(sums);
  clear(sums);
  ROLLED for (uint block = 0; block < blocks; block++) {
    await_block(io, block, blocks, held);
    if (block + AHEAD < blocks) start_block(io, tile, block + AHEAD, held);
    SUMS(scores);
    clear(scores);
    ROLLED for (uint part = 0; part < PARTS; part++) {
      stage_part(io, tile, block, part);
      if (PARTS > 1) read_queries(io, queries);
      UNROLL for (uint k = 0; k < HEAD_BLOCKS; k++) {
        multiply_rows(io, queries[k], key_tile(block), k * MATRIX_DEPTH, scores);
      }
    }
    UNROLL for (uint i = 0; i < SUMS_DOWN; i++)
        weigh_rows(tile, block, i, scores, best[i], totals[i], sums);
    UNROLL for (uint j = 0; j < BLOCK_KEYS / MATRIX_COLUMNS; j++) {
      Left weights[SUMS_DOWN];
      UNROLL for (uint i = 0; i < SUMS_DOWN; i++) weights[i] = Left(scores[i][j]);
      multiply_rows(io, weights, value_tile(block), own_key(j), sums);
    }
  }

  UNROLL for (uint i = 0; i < SUMS_DOWN; i++) {
    Sum total;
    coopMatReduceNV(total, totals[i], gl_CooperativeMatrixReduceRowNV, added);
    UNROLL for (uint j = 0; j < TILE_COLUMNS / MATRIX_COLUMNS; j++) {
      coopMatPerElementNV(sums[i][j], sums[i][j], each_outcome, best[i], total,
                          tile.column + own_column(j));
    }
  }
  store_slices(io, tile, SIDE_VALUES, sums);
}
