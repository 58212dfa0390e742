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
  SCALAR_TEAM_ROWS = 4,
  MIN_SCALAR_TEAMS_ACROSS = 4,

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
  const bool all_f16 =
      are_f16(inner->operands[0], inner->operands[1]) && outer->operands[1]->type == FRIT_F16;
  const Product product = choose_product(emitter->target, all_f16, attention.size.rows);
  Staging *staging = &attention.staging;
  *staging = staging_create(group, product, FRIT_F32);
  staging_add_side(emitter, staging, "queries", terms[ATTENTION_QUERIES], axes.rows, head);
  staging_add_side(emitter, staging, "keys", terms[ATTENTION_KEYS], axes.depth, head);
  staging_add_side(emitter, staging, "weights", NULL, axes.rows, axes.depth);
  staging_add_side(emitter, staging, "values", terms[ATTENTION_VALUES], axes.columns, axes.depth);
  return attention;
}

/* The weights come first, since they lie in the slice. NVIDIA's products keep them in registers. */
static void plan_shared_memory(const Emitter *emitter, const Staging *staging, Tile *tile) {
  SideTile *weights = &tile->sides[SIDE_WEIGHTS];
  const int factor_words =
      staging->product == PRODUCT_COOPERATIVE ? (int)emitter->target->matrix_columns : 4;
  weights->line_stride =
      (int)larger(weights->depth / 4 + 1, weights->depth / staging->chunk + factor_words / 4) | 1;
  tile->query_start = is_ptx(staging->product) ? 0 : staged_chunks(staging, SIDE_WEIGHTS, *weights);
  tile->key_start =
      tile->query_start + staged_chunks(staging, SIDE_QUERIES, tile->sides[SIDE_QUERIES]);
  tile->key_chunks = staged_chunks(staging, SIDE_KEYS, tile->sides[SIDE_KEYS]);
  tile->stage_chunks =
      tile->key_chunks + staged_chunks(staging, SIDE_VALUES, tile->sides[SIDE_VALUES]);
  tile->shared_chunks = tile->key_start + tile->stages * tile->stage_chunks;
}

/* Prefers tiles that fill the device, and then those of the size that measured best. */
static double judge(const Emitter *emitter, const Attention *attention, const Tile *tile) {
  const FritTarget *target = emitter->target;
  const Product product = attention->staging.product;
  int64_t rows = product == PRODUCT_SCALAR ? 64 : 128;
  while (rows > 2L * BLOCK &&
         attention->size.batch * ceil_divide(attention->size.rows, rows) < target->unit_count) {
    rows /= 2;
  }
  const int64_t keys = is_ptx(product) ? 64 : 32;
  const SideTile queries = tile->sides[SIDE_QUERIES];
  return 2 * doublings(queries.side, target->is_cpu ? BLOCK : rows) +
         doublings(tile->sides[SIDE_KEYS].side, target->is_cpu ? BLOCK : keys) +
         doublings(tile->threads, is_ptx(product) ? tile->threads : 2 * queries.side) / 2 +
         (MAX_STAGES - tile->stages) / 8.0;
}

/* `teams_across` teams share each row. */
static void add_tiles(Emitter *emitter, const Attention *attention, Tiles *tiles, SideTile queries,
                      int keys, int teams_across) {
  const FritTarget *target = emitter->target;
  const Product product = attention->staging.product;
  const bool is_cooperative = product == PRODUCT_COOPERATIVE;
  const int64_t multiple = is_cooperative
                               ? larger(BLOCK, larger(target->matrix_columns, target->matrix_depth))
                               : larger(BLOCK, 4L * teams_across);
  const int values = (int)round_up(attention->size.columns, multiple);
  queries.depth = (int)round_up(attention->head, is_cooperative ? multiple : BLOCK);
  Tile tile = {
      .sides = {queries,
                {keys, queries.depth, keys / teams_across},
                {queries.side, keys, queries.team_side},
                {values, keys, values / teams_across}},
      .threads = queries.side / queries.team_side * teams_across * team_threads(target, product)};
  if (keys % multiple != 0 || (is_cooperative && queries.team_side % target->matrix_rows != 0))
    return;
  if (tile.threads < queries.side || tile.threads > smaller(target->max_group_size, MAX_THREADS))
    return;

  const int64_t numbers =
      (int64_t)queries.side * (values + keys + queries.depth / 2) / tile.threads;
  const bool spills =
      numbers > smaller(MAX_NUMBERS_PER_THREAD, UNIT_REGISTERS / tile.threads * 2 / 3);
  const int blocks = (int)smaller(ceil_divide(attention->size.depth, keys), MAX_STAGES);
  const int most_stages = is_ptx(product) ? blocks : 1;
  for (tile.stages = (int)smaller(most_stages, 2); tile.stages <= most_stages; tile.stages++) {
    plan_shared_memory(emitter, &attention->staging, &tile);
    if ((uint32_t)tile.shared_chunks * VECTOR_BYTES > target->max_shared_bytes) return;
    tile.cost = judge(emitter, attention, &tile) + (spills ? (double)numbers : 0);
    VECTOR_PUSH(emitter->arena, tiles, tile);
  }
}

static Tile choose_tile(Emitter *emitter, const Attention *attention) {
  const Product product = attention->staging.product;
  const int least = product == PRODUCT_WGMMA ? WGMMA_ROWS : BLOCK;
  const int subgroup = (int)emitter->target->subgroup_size;
  const int64_t most_rows =
      smaller(power_of_two_above(larger(attention->size.rows, least)), MAX_ROWS);
  const int64_t most_keys =
      smaller(power_of_two_above(larger(attention->size.depth, 2L * BLOCK)), MAX_KEYS);
  Tiles tiles = {0};
  for (int rows = least; rows <= most_rows; rows += product == PRODUCT_WGMMA ? least : rows) {
    for (int keys = BLOCK; keys <= most_keys; keys *= 2) {
      for (int times = 1; times <= (is_ptx(product) ? 1 : 2); times++) {
        if (product == PRODUCT_SCALAR) {
          add_tiles(emitter, attention, &tiles,
                    (SideTile){.side = rows, .team_side = SCALAR_TEAM_ROWS}, keys,
                    MIN_SCALAR_TEAMS_ACROSS * times);
          continue;
        }
        const int team_rows = (is_ptx(product) ? least : (int)smaller(subgroup, BLOCK)) * times;
        if (team_rows <= rows)
          add_tiles(emitter, attention, &tiles, (SideTile){.side = rows, .team_side = team_rows},
                    keys, 1);
      }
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
  emitter->kernel.tile = arena_format(
      emitter->arena, "%s, %d queries x %d keys, %d threads, %d stages",
      product_name(attention->staging.product), rows, keys, tile->threads, tile->stages);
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
    if (staging->product == PRODUCT_WGMMA) emit_wgmma(emitter, SIDE_KEYS, keys, true);
    if (staging->product == PRODUCT_WGMMA) emit_wgmma(emitter, SIDE_VALUES, values, true);
  }
  emit_template(emitter,
                is_ptx(staging->product) ? kernel_cl_weigh_ptx : kernel_common_weigh_shared);
  emit_adjust(emitter, &attention, keys, is_ptx(staging->product) ? 2 : staging->chunk);
  emit_storing(emitter, staging, storing, tile.sides, is_ptx(staging->product) ? values : keys,
               4 * tile.sides[SIDE_WEIGHTS].line_stride);
  return true;
}
