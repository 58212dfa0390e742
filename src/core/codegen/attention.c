/* The attention component: its sides, its tile choices and its score hook. */
#include "core/codegen/spelling.h"
#include "core/codegen/staging.h"
#include "core/fusion/cost.h"
#include "kernel_files.h"

enum { SIDE_QUERIES, SIDE_KEYS, SIDE_WEIGHTS, SIDE_VALUES };

enum {
  BLOCK = 16, /* Rows, keys and head sizes are padded to multiples of this. */
  MAX_ROWS = 256,
  MAX_KEYS = 128,
  MAX_THREADS = 512,
  MAX_STAGES = 3,
  MAX_NUMBERS_PER_THREAD = 200,
  CHUNK_WORDS = 4,

};

/* The rows of a team, and how many teams share them. */
typedef struct Teams {
  int rows;
  int across;
} Teams;

typedef struct Choices {
  int best_rows;
  int best_keys;
  Teams teams[4]; /* Ends with zeros. */
} Choices;

static const Choices choices[] = {
    [PRODUCT_SCALAR] = {64, 32, {{4, 4}, {4, 8}}},
    [PRODUCT_COOPERATIVE] = {128, 32, {{8, 1}, {16, 1}, {32, 1}}},
    [PRODUCT_MMA] = {128, 64, {{16, 1}}},
    [PRODUCT_WGMMA] = {128, 64, {{WGMMA_ROWS, 1}}},
};

typedef struct Attention {
  Staging staging;
  ContractionSize size; /* Of the second product, whose depth is the keys. */
  int64_t head;         /* The depth of the first. */
} Attention;

typedef struct Tile {
  double cost;
  SideTile sides[MAX_SIDES];
  int threads;
  int stages;
  int query_start;
  int key_start;
  int key_chunks;
  int stage_chunks;
  int shared_chunks;
} Tile;

typedef VECTOR(Tile) Tiles;

static Attention describe_attention(Emitter *emitter) {
  const Group *group = emitter->group;
  Value outer = group->anchors.items[0];
  const Term *const *terms = group->operands.items;
  const ContractionAxes axes = contraction_axes(group);
  const Axes head = group->summed & ~axes.depth;
  Attention attention = {
      .size = contraction_size(outer->operands[0], outer->operands[1], outer->contraction),
      .head = shape_product_of(&group->domain, head)};
  Value inner = group->anchors.items[1];
  const FritType type = outer->operands[1]->type == FRIT_F16
                            ? product_type(emitter->target, inner->operands[0], inner->operands[1])
                            : FRIT_F32;
  Staging *staging = &attention.staging;
  *staging = staging_create(emitter, type, attention.size.rows);
  staging_add_side(emitter, staging, "queries", terms[ATTENTION_QUERIES], axes.rows, head);
  /* They are fetched only once, and take less room this way round. */
  if (staging->product == PRODUCT_SCALAR) staging->sides[SIDE_QUERIES].along_depth = true;
  staging_add_side(emitter, staging, "keys", terms[ATTENTION_KEYS], axes.depth, head);
  staging_add_side(emitter, staging, "weights", NULL, axes.rows, axes.depth);
  staging_add_side(emitter, staging, "values", terms[ATTENTION_VALUES], axes.columns, axes.depth);
  return attention;
}

/* The weights come first, since they lie in the slice, each row followed by its factor and its
 * total. NVIDIA's products keep them in registers. */
static void plan_shared_memory(const FritTarget *target, const Staging *staging, Tile *tile) {
  SideTile *sides = tile->sides;
  const int keys = sides[SIDE_KEYS].side;
  const int factor_chunks =
      staging->product == PRODUCT_COOPERATIVE ? (int)target->matrix_columns / CHUNK_WORDS : 1;
  sides[SIDE_WEIGHTS].line_stride =
      (int)larger(keys / CHUNK_WORDS + 1, keys / staging->chunk + factor_chunks) | 1;
  int chunks[MAX_SIDES];
  for (int side = 0; side < MAX_SIDES; side++)
    chunks[side] = staged_chunks(staging, side, sides[side]);
  tile->query_start = is_ptx(staging->product) ? 0 : chunks[SIDE_WEIGHTS];
  tile->key_start = tile->query_start + chunks[SIDE_QUERIES];
  tile->key_chunks = chunks[SIDE_KEYS];
  tile->stage_chunks = chunks[SIDE_KEYS] + chunks[SIDE_VALUES];
  tile->shared_chunks = tile->key_start + tile->stages * tile->stage_chunks;
}

/* Prefers the size that measured best, or a smaller one that fills the device. */
static double judge(const FritTarget *target, const Attention *attention, const Tile *tile) {
  const Choices *own = &choices[attention->staging.product];
  const ContractionSize size = attention->size;
  const SideTile *sides = tile->sides;
  int64_t rows = target->is_cpu ? BLOCK : own->best_rows;
  while (rows > 2L * BLOCK && size.batch * ceil_divide(size.rows, rows) < target->unit_count)
    rows /= 2;

  const int64_t row_numbers =
      sides[SIDE_VALUES].side + sides[SIDE_KEYS].side + sides[SIDE_KEYS].depth / 2;
  const int64_t numbers = sides[SIDE_QUERIES].side * row_numbers / tile->threads;
  const bool spills =
      numbers > smaller(MAX_NUMBERS_PER_THREAD, UNIT_REGISTERS / tile->threads * 2 / 3);
  return 2 * doublings(sides[SIDE_QUERIES].side, rows) +
         doublings(sides[SIDE_KEYS].side, target->is_cpu ? BLOCK : own->best_keys) +
         doublings(tile->threads, 2L * sides[SIDE_QUERIES].side) / 2 + tile->stages / 8.0 +
         (spills ? (double)numbers : 0);
}

static void add_tiles(Emitter *emitter, const Attention *attention, Tiles *tiles, int rows,
                      int keys, Teams teams) {
  const FritTarget *target = emitter->target;
  const Product product = attention->staging.product;
  const int64_t multiple = larger(BLOCK, larger(target->matrix_columns, target->matrix_depth));
  const int64_t across = larger(multiple, (int64_t)CHUNK_WORDS * teams.across);
  const int head = (int)round_up(attention->head, multiple);
  const int values = (int)round_up(attention->size.columns, across);
  if (rows % teams.rows != 0 || keys % across != 0) return;
  if (product == PRODUCT_COOPERATIVE && teams.rows % target->matrix_rows != 0) return;

  Tile tile = {.sides = {[SIDE_QUERIES] = {rows, head, teams.rows},
                         [SIDE_KEYS] = {keys, head, keys / teams.across},
                         [SIDE_WEIGHTS] = {rows, keys, teams.rows},
                         [SIDE_VALUES] = {values, keys, values / teams.across}},
               .threads = rows / teams.rows * teams.across * team_threads(target, product)};
  if (tile.threads < rows || tile.threads > smaller(target->max_group_size, MAX_THREADS)) return;

  const int most =
      is_ptx(product) ? (int)smaller(ceil_divide(attention->size.depth, keys), MAX_STAGES) : 1;
  for (tile.stages = (int)smaller(most, 2); tile.stages <= most; tile.stages++) {
    plan_shared_memory(target, &attention->staging, &tile);
    if ((uint32_t)tile.shared_chunks * VECTOR_BYTES > target->max_shared_bytes) return;
    tile.cost = judge(target, attention, &tile);
    VECTOR_PUSH(emitter->arena, tiles, tile);
  }
}

static Tile choose_tile(Emitter *emitter, const Attention *attention) {
  const Teams *teams = choices[attention->staging.product].teams;
  const ContractionSize size = attention->size;
  const int64_t most_rows = smaller(power_of_two_above(larger(size.rows, BLOCK)), MAX_ROWS);
  const int64_t most_keys = smaller(power_of_two_above(larger(size.depth, 2L * BLOCK)), MAX_KEYS);
  Tiles tiles = {0};
  for (int rows = BLOCK; rows <= most_rows; rows *= 2) {
    for (int keys = BLOCK; keys <= most_keys; keys *= 2) {
      for (int i = 0; teams[i].rows; i++)
        add_tiles(emitter, attention, &tiles, rows, keys, teams[i]);
    }
  }
  return *(const Tile *)choose_candidate(emitter, tiles.items, tiles.count, sizeof(Tile));
}

/* A last positive factor changes no maximum, so it can wait for the exponential's own. */
static const Term *take_scale(Emitter *emitter, const Term *scores) {
  const bool is_product = scores->kind == TERM_MAP && scores->value->op == FRIT_OP_MUL;
  const Term *factor = is_product ? scores->operands[1] : NULL;
  const bool waits = factor && factor->kind == TERM_LITERAL && factor->value->literal.real > 0 &&
                     factor->value->literal.real <= 1;
  emit_macro(emitter, "SCORE_SCALE",
             spell_literal(emitter->arena, FRIT_F32,
                           waits ? factor->value->literal : (Scalar){.real = 1}));
  return waits ? scores->operands[0] : scores;
}

static void emit_adjust(Emitter *emitter, const Attention *attention, int keys, int width) {
  const Group *group = emitter->group;
  const Staging *staging = &attention->staging;
  const ContractionSize size = attention->size;
  Hook *hook = hook_open(
      emitter, width,
      "INLINE void adjust(Io io, uint batch, uint row, uint key, INOUT float scores[SCORE_WIDTH])");
  Site *site = site_create(hook);
  site_place(site, &staging->batch, hook_coordinate(hook, "batch", size.batch, false));
  site_place(site, &staging->sides[SIDE_QUERIES].across,
             hook_coordinate(hook, "row", size.rows, false));
  const Index *key = hook_coordinate(hook, "key", round_up(size.depth, keys), true);
  site_place(site, &staging->sides[SIDE_KEYS].across, key);
  site->guard = index_within(emitter->pool, key, 0, size.depth);
  site_provide_result(site, group->anchors.items[1], (Operand){"scores[lane]", true});
  const char *score =
      site_value(site, take_scale(emitter, group->operands.items[ATTENTION_SCORES])).text;
  hook_line(hook, true, "scores[lane] = %s ? %s : -INFINITY;",
            hook_condition(hook, site->guard).text, score);
  hook_close(hook, NULL);
  emit_constant(emitter, "SCORE_WIDTH", width);
}

static void emit_tile(Emitter *emitter, const Attention *attention, const Tile *tile) {
  static const char *const means[] = {
      [SOFTMAX_PLAIN] = "((sum) * (1.0f / (total)))",
      [SOFTMAX_ZERO_IF_MASKED] = "((total) == 0.0f ? 0.0f : (sum) * (1.0f / (total)))",
      [SOFTMAX_ZERO_IF_NAN] = "((total) > 0.0f ? (sum) * (1.0f / (total)) : 0.0f)"};
  const int rows = tile->sides[SIDE_QUERIES].side;
  const int keys = tile->sides[SIDE_KEYS].side;
  const int64_t blocks = ceil_divide(attention->size.depth, keys);
  emitter->kernel.tile =
      arena_format(emitter->arena, "%s, %d queries x %d keys, %d threads, %d stages",
                   product_name(&attention->staging), rows, keys, tile->threads, tile->stages);
  emit_grid(emitter, tile->threads,
            attention->size.batch * ceil_divide(attention->size.rows, rows));
  emit_constant(emitter, "BLOCKS", blocks);
  emit_constant(emitter, "BLOCK_KEYS", keys);
  emit_constant(emitter, "STAGES", tile->stages);
  emit_constant(emitter, "AHEAD", tile->stages == blocks ? blocks : larger(tile->stages - 1, 1));
  emit_constant(emitter, "QUERY_START", tile->query_start);
  emit_constant(emitter, "KEY_START", tile->key_start);
  emit_constant(emitter, "KEY_CHUNKS", tile->key_chunks);
  emit_constant(emitter, "STAGE_CHUNKS", tile->stage_chunks);
  emit_constant(emitter, "SHARED_CHUNKS", tile->shared_chunks);
  emit_constant(emitter, "INTERLEAVED", false);
  emit_macro(emitter, "weighted_mean(sum, total)",
             means[emitter->group->anchors.items[0]->contraction.softmax]);
  emit_macro(emitter, "total_word(row)", "((row) * SLICE_STRIDE + BLOCK_KEYS)");
  emit_macro(emitter, "finish(sum, row)",
             "weighted_mean(sum, decode_f32(SHARED_WORD(chunks, total_word(row))))");
}

bool emit_attention(Emitter *emitter) {
  if (emitter->group->kind != GROUP_ATTENTION) return false;
  const Attention attention = describe_attention(emitter);
  const Staging *staging = &attention.staging;
  const Tile tile = choose_tile(emitter, &attention);
  const int keys = tile.sides[SIDE_KEYS].side;
  const int values = tile.sides[SIDE_VALUES].side;
  Storing storing = describe_storing(emitter, staging);
  emit_tile(emitter, &attention, &tile);
  emit_staging(emitter, staging, tile.sides);
  emit_template(emitter, kernel_common_attention);
  if (is_ptx(staging->product)) {
    /* Its threads hold pairs of neighbours, and shuffle. */
    storing = (Storing){.width = attention.size.columns % 2 == 0 ? 2 : 1};
    if (staging->product == PRODUCT_WGMMA) emit_wgmma(emitter, staging, SIDE_KEYS, keys, true);
    if (staging->product == PRODUCT_WGMMA) emit_wgmma(emitter, staging, SIDE_VALUES, values, true);
  }
  emit_template(emitter,
                is_ptx(staging->product) ? kernel_cl_weigh_ptx : kernel_common_weigh_shared);
  emit_adjust(emitter, &attention, keys, is_ptx(staging->product) ? 2 : staging->chunk);
  emit_storing(emitter, staging, storing, tile.sides, is_ptx(staging->product) ? values : keys,
               CHUNK_WORDS * tile.sides[SIDE_WEIGHTS].line_stride);
  return true;
}
