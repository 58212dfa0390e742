/* The attention component's tile choices. */
#include "core/codegen/attention.h"

enum {
  BLOCK = 16, /* Rows, keys and head sizes are padded to multiples of this. */
  MAX_ROWS = 256,
  MAX_KEYS = 128,
  MAX_HEAD = 256,           /* Of one tile. */
  MAX_CPU_MATRIX_HEAD = 64, /* Lavapipe takes minutes to compile more. */
  MAX_THREADS = 512,
  MAX_NUMBERS_PER_THREAD = 200,
};

/* The rows of a team, and how many teams share them. */
typedef struct Teams {
  int rows;
  int across;
} Teams;

typedef struct Choices {
  int best_rows;
  int best_keys;
  int row_threads; /* The best number for each row. */
  int least_stages;
  int most_stages;
  Teams teams[4]; /* Ends with zeros. */
} Choices;

static const Choices *choices_of(const Attention *attention) {
  static const Choices in_matrices = {128, 64, 1, 1, 2, {{8, 1}, {16, 1}, {32, 1}}};
  static const Choices by_product[] = {
      [PRODUCT_SCALAR] = {64, 32, 2, 1, 1, {{4, 4}, {4, 8}}},
      [PRODUCT_COOPERATIVE] = {128, 32, 2, 1, 1, {{8, 1}, {16, 1}, {32, 1}}},
      [PRODUCT_MMA] = {128, 64, 2, 2, 3, {{16, 1}}},
      [PRODUCT_WGMMA] = {128, 64, 2, 2, 3, {{WGMMA_ROWS, 1}}},
  };
  return attention->weighing == WEIGH_COOPERATIVE ? &in_matrices
                                                  : &by_product[attention->staging.product];
}

typedef struct Search {
  Emitter *emitter;
  const Attention *attention;
  int most_head; /* Of one tile. */
  VECTOR(AttentionTile) tiles;
} Search;

/* The slice comes first. With WEIGH_SHARED the weights lie in it, each row followed by its factor.
 * Otherwise only the result passes through it, when the other tiles are no longer needed. */
static void plan_shared_memory(const FritTarget *target, const Attention *attention,
                               AttentionTile *tile) {
  const Staging *staging = &attention->staging;
  SideTile *sides = tile->sides;
  const int keys = sides[SIDE_KEYS].side;
  const int factor_chunks =
      staging->product == PRODUCT_COOPERATIVE ? (int)target->matrix_columns / CHUNK_WORDS : 1;
  const bool holds_weights = attention->weighing == WEIGH_SHARED;
  tile->slice_columns = holds_weights ? keys : (int)smaller(keys, 2L * BLOCK);
  sides[SIDE_WEIGHTS].line_stride =
      (int)larger(tile->slice_columns / CHUNK_WORDS + 1,
                  holds_weights ? keys / staging->chunk + factor_chunks : 0) |
      1;
  int chunks[MAX_SIDES];
  for (int side = 0; side < MAX_SIDES; side++)
    chunks[side] = staged_chunks(staging, side, sides[side]);
  tile->query_start = holds_weights ? chunks[SIDE_WEIGHTS] : 0;
  const bool frees_queries =
      attention->weighing == WEIGH_COOPERATIVE && sides[SIDE_QUERIES].depth >= attention->head;
  tile->key_start = frees_queries ? 0 : tile->query_start + chunks[SIDE_QUERIES];
  tile->key_chunks = chunks[SIDE_KEYS];
  tile->stage_chunks = chunks[SIDE_KEYS] + chunks[SIDE_VALUES];
  tile->shared_chunks = (int)larger(
      tile->key_start + tile->stages * tile->stage_chunks,
      larger(chunks[SIDE_QUERIES], attention->weighing == WEIGH_PTX ? 0 : chunks[SIDE_WEIGHTS]));
}

static int64_t numbers_per_thread(const Attention *attention, const AttentionTile *tile) {
  const SideTile *sides = tile->sides;
  const int64_t row_numbers =
      sides[SIDE_VALUES].side + sides[SIDE_KEYS].side + sides[SIDE_KEYS].depth / 2;
  const int64_t held = is_ptx(attention->staging.product) ? 0 : CHUNK_WORDS * tile->stage_chunks;
  return (sides[SIDE_QUERIES].side * row_numbers + held) / tile->threads;
}

/* Prefers the size that measured best, or a smaller one that fills the device. */
static double judge(const FritTarget *target, const Attention *attention,
                    const AttentionTile *tile) {
  const Choices *own = choices_of(attention);
  const ContractionSize size = attention->size;
  const SideTile *sides = tile->sides;
  int64_t rows = target->is_cpu ? BLOCK : own->best_rows;
  rows = smaller(rows, power_of_two_above(larger(size.rows, BLOCK)));
  while (rows > 2L * BLOCK && size.batch * ceil_divide(size.rows, rows) < target->unit_count)
    rows /= 2;

  /* A lone team would hold shared memory that more work-groups could use. */
  const int64_t keys = target->is_cpu ? BLOCK : smaller(own->best_keys, 2 * rows);
  const int64_t numbers = numbers_per_thread(attention, tile);
  const bool spills =
      numbers > smaller(MAX_NUMBERS_PER_THREAD, UNIT_REGISTERS / tile->threads * 2 / 3);
  return 2 * doublings(sides[SIDE_QUERIES].side, rows) + doublings(sides[SIDE_KEYS].side, keys) +
         doublings(tile->threads, (int64_t)own->row_threads * sides[SIDE_QUERIES].side) / 2 +
         tile->stages / 8.0 + (spills ? (double)numbers : 0);
}

/* The side of the fewest tiles that cover `extent`. */
static int even_part(int64_t extent, int most, int64_t multiple) {
  return (int)round_up(ceil_divide(extent, ceil_divide(extent, most)), multiple);
}

static void add_tiles(Search *search, int rows, int keys, Teams teams) {
  const FritTarget *target = search->emitter->target;
  const Attention *attention = search->attention;
  const Product product = attention->staging.product;
  const int64_t multiple = larger(BLOCK, larger(target->matrix_columns, target->matrix_depth));
  const int64_t across = larger(multiple, (int64_t)CHUNK_WORDS * teams.across);
  const int head = even_part(attention->head, search->most_head, multiple);
  const int values = even_part(attention->size.columns, search->most_head, across);
  if (rows % teams.rows != 0 || keys % across != 0) return;
  if (product == PRODUCT_COOPERATIVE && teams.rows % target->matrix_rows != 0) return;

  AttentionTile tile = {
      .sides = {[SIDE_QUERIES] = {rows, head, teams.rows},
                [SIDE_KEYS] = {keys, head, keys / teams.across},
                [SIDE_WEIGHTS] = {rows, keys, teams.rows},
                [SIDE_VALUES] = {values, keys, values / teams.across}},
      .threads = rows / teams.rows * teams.across * team_threads(target, product)};
  if (tile.threads < rows || tile.threads > fit_threads(search->emitter, MAX_THREADS)) return;

  const Choices *own = choices_of(attention);
  const int most = (int)smaller(ceil_divide(attention->size.depth, keys), own->most_stages);
  for (tile.stages = (int)smaller(most, own->least_stages); tile.stages <= most; tile.stages++) {
    plan_shared_memory(target, attention, &tile);
    if ((uint32_t)tile.shared_chunks * VECTOR_BYTES > target->max_shared_bytes) return;
    if (!target->is_cpu && numbers_per_thread(attention, &tile) > THREAD_REGISTERS) return;
    tile.cost = judge(target, attention, &tile);
    VECTOR_PUSH(search->emitter->arena, &search->tiles, tile);
  }
}

AttentionTile choose_attention_tile(Emitter *emitter, const Attention *attention) {
  const Teams *teams = choices_of(attention)->teams;
  const ContractionSize size = attention->size;
  const int64_t most_rows = smaller(power_of_two_above(larger(size.rows, 2L * BLOCK)), MAX_ROWS);
  const int64_t most_keys = smaller(power_of_two_above(larger(size.depth, 2L * BLOCK)), MAX_KEYS);
  const bool is_slow = emitter->target->is_cpu && attention->staging.product == PRODUCT_COOPERATIVE;
  Search search = {emitter, attention, is_slow ? MAX_CPU_MATRIX_HEAD : MAX_HEAD};
  /* Heads are cut no finer than shared memory and registers demand. */
  for (; !search.tiles.count && search.most_head >= BLOCK; search.most_head /= 2) {
    for (int rows = BLOCK; rows <= most_rows; rows *= 2) {
      for (int keys = BLOCK; keys <= most_keys; keys *= 2) {
        for (int i = 0; teams[i].rows; i++) add_tiles(&search, rows, keys, teams[i]);
      }
    }
  }
  return CHOOSE_TILE(emitter, search.tiles);
}
