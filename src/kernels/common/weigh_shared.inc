// Attention on any product. A block's scores are spilled as a slice; one thread for each row turns
// them into weights, in place; and the slice is then the left operand of the second product.

#define WEIGHT_TILE staged(SIDE_WEIGHTS, 0)
#define FACTOR_WORD (BLOCK_KEYS / CHUNK * 4)  // After the row's weights.

STRUCT(Running) {
  float best;
  float total;
};

INLINE uint4 encode_weights(float weights[BLOCK_KEYS], uint chunk) {
  uint words[4];
  UNROLL for (uint i = 0; i < 4; i++) {
#if CHUNK == 8
    words[i] = encode_f16(weights[chunk * 8 + 2 * i], weights[chunk * 8 + 2 * i + 1]);
#else
    words[i] = encode_f32(weights[chunk * 4 + i]);
#endif
  }
  return make_uint4(words[0], words[1], words[2], words[3]);
}

INLINE Running weigh_row(Io io, Tile tile, uint block, uint row, Running before) {
  const uint first_chunk = slice_word(row, 0) / 4;
  float weights[BLOCK_KEYS];
  Running after = before;
  UNROLL for (uint first = 0; first < BLOCK_KEYS; first += SCORE_WIDTH) {
    float scores[SCORE_WIDTH];
    UNROLL for (uint i = 0; i < SCORE_WIDTH; i += 4) {
      const uint4 bits = SHARED.chunks[first_chunk + (first + i) / 4];
      const uint words[4] = {words_16(bits)};
      UNROLL for (uint j = 0; j < 4; j++) scores[i + j] = decode_f32(words[j]);
    }
    adjust(io, tile.batch, query_at(tile.row + row), (block * BLOCK_KEYS + first) / SCORE_WIDTH,
           scores);
    UNROLL for (uint i = 0; i < SCORE_WIDTH; i++) {
      weights[first + i] = scores[i];
      after.best = fmax(after.best, scores[i]);
    }
  }
  const float factor = fast_exp(score_gap(before.best, after.best) * SCORE_SCALE);
  float total = 0.0f;
  UNROLL for (uint key = 0; key < BLOCK_KEYS; key++) {
    weights[key] = fast_exp(score_gap(weights[key], after.best) * SCORE_SCALE);
    total += weights[key];
  }
  after.total = before.total * factor + total;

  UNROLL for (uint chunk = 0; chunk < BLOCK_KEYS / CHUNK; chunk++) {
    SHARED.chunks[first_chunk + chunk] = encode_weights(weights, chunk);
  }
  const uint bits = encode_f32(factor);
  UNROLL for (uint word = FACTOR_WORD; word < FACTOR_WORD + FACTOR_WORDS; word += 4) {
    SHARED.chunks[first_chunk + word / 4] = make_uint4(bits, bits, bits, bits);
  }
  return after;
}

KERNEL {
  const Tile tile = own_tile();
  const uint blocks = blocks_seen(io, tile);

  uint4 held[2][MAX_FETCHES];
  fill_stages(io, tile, held);
  Running own = {LOWEST, 0.0f};
  SUMS(sums);
  clear(sums);
  ROLLED for (uint block = 0; block < blocks; block++) {
    await_block(io, block, blocks, held);
    if (block + 1 < blocks) start_block(io, tile, block + 1, held);
    SUMS(scores);
    clear(scores);
    ROLLED for (uint part = 0; part < PARTS; part++) {
      stage_part(io, tile, block, part);
      multiply(io, QUERY_TILE, key_tile(block), scores);
    }
    spill(io, SIDE_KEYS, 0, scores);
    sync_group();
    if (THREAD < TILE_ROWS) own = weigh_row(io, tile, block, THREAD, own);
    sync_group();
    scale_rows(io, FACTOR_WORD, sums);
    multiply(io, WEIGHT_TILE, value_tile(block), sums);
  }

  sync_group();
  if (THREAD < TILE_ROWS) {  // Where `finish` finds them.
    SHARED.chunks[(THREAD * SLICE_STRIDE + BLOCK_KEYS) / 4] =
        make_uint4(encode_f32(own.best), encode_f32(own.total), 0u, 0u);
  }
  store_slices(io, tile, SIDE_VALUES, sums);
}
