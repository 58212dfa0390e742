/* The attention component: its sides, and its hooks for the scores. */
#include "core/codegen/attention.h"

#include <math.h>

#include "core/codegen/components.h"
#include "core/codegen/spelling.h"
#include "core/codegen/storing.h"
#include "core/codegen/wgmma.h"
#include "kernel_files.h"

static Weighing choose_weighing(const FritTarget *target, Product product) {
  if (is_ptx(product)) return WEIGH_PTX;
  const bool converts = target->features & FRIT_FEATURE_MATRIX_REDUCTIONS &&
                        target->matrix_columns == target->matrix_depth;
  return product == PRODUCT_COOPERATIVE && converts ? WEIGH_COOPERATIVE : WEIGH_SHARED;
}

static Attention describe_attention(Emitter *emitter) {
  const Group *group = emitter->group;
  Value outer = group->anchors.items[0];
  const Term *const *terms = group->operands.items;
  const ContractionAxes axes = contraction_axes(group);
  Attention attention = {.size = product_size(outer),
                         .head = shape_product_of(&group->domain, axes.head)};
  Value inner = group->anchors.items[1];
  const FritType type =
      outer->operands[1]->type == FRIT_F16 ? product_type(emitter->target, inner) : FRIT_F32;
  Staging *staging = &attention.staging;
  *staging = staging_create(emitter, type, attention.size.rows);
  staging_add_side(emitter, staging, "queries", terms[ATTENTION_QUERIES], axes.rows, axes.head);
  /* They are fetched only once, and take less room this way round. */
  if (staging->product == PRODUCT_SCALAR) staging->sides[SIDE_QUERIES].along_depth = true;
  staging_add_side(emitter, staging, "keys", terms[ATTENTION_KEYS], axes.depth, axes.head);
  staging_add_side(emitter, staging, "weights", NULL, axes.rows, axes.depth);
  staging_add_side(emitter, staging, "values", terms[ATTENTION_VALUES], axes.columns, axes.depth);
  attention.weighing = choose_weighing(emitter->target, staging->product);
  return attention;
}

/* A last positive factor changes no maximum, so it can wait for the exponential's own. */
static const Term *take_scale(Emitter *emitter, const Term *scores) {
  const Term *factor = is_map_term(scores, FRIT_OP_MUL) ? scores->operands[1] : NULL;
  const bool waits = factor && factor->kind == TERM_LITERAL && factor->value->literal.real > 0 &&
                     factor->value->literal.real <= 1;
  emit_macro(emitter, "SCORE_SCALE",
             spell_literal(emitter->arena, FRIT_F32,
                           waits ? factor->value->literal : (Scalar){.real = 1}));
  return waits ? scores->operands[0] : scores;
}

static Site *open_scores(Hook *hook, const Attention *attention, const Index *key) {
  const Staging *staging = &attention->staging;
  Site *site = site_create(hook);
  site_take(site, &staging->batch, "batch", false);
  site_take(site, &staging->sides[SIDE_QUERIES].across, "row", false);
  site_place(site, &staging->sides[SIDE_KEYS].across, key);
  return site;
}

/* The least of the limits, each a number of keys, from which on `scores` is -infinity by its
 * position alone. */
static const Index *keys_seen(Site *site, const Term *scores, const Index *key, const Index *seen) {
  IndexPool *pool = site->hook->emitter->pool;
  const bool has_test = is_map_term(scores, FRIT_OP_SELECT); /* As its first operand. */
  if (!has_test && scores->kind != TERM_SELECT) return seen;
  const Term *const *choices = &scores->operands[has_test];
  if (choices[1]->kind != TERM_LITERAL || choices[1]->value->literal.real != -INFINITY) return seen;
  seen = keys_seen(site, choices[0], key, seen);
  if (!has_test || scores->operands[0]->kind != TERM_INDEX) return seen;

  const Index *condition = site_index(site, scores->operands[0]->index);
  if (condition->kind != INDEX_NONNEGATIVE || index_step(condition->parts[0].index, key) != -1)
    return seen;
  const Index *limit = index_affine(pool, index_add(pool, condition->parts[0].index, key), 1, 1);
  return index_min(pool, seen, index_max(pool, limit, index_constant(pool, 0)));
}

static void emit_keys_seen(Emitter *emitter, const Attention *attention) {
  Hook *hook = hook_open(emitter, 1, "INLINE uint keys_seen(Io io, uint batch, uint row)");
  const int64_t count = attention->size.depth;
  const Index *key = hook_variable(hook, "key", count, false);
  const Index *seen =
      keys_seen(open_scores(hook, attention, key), emitter->group->operands.items[ATTENTION_SCORES],
                key, index_constant(emitter->pool, count));
  emit_constant(emitter, "SKIPS_KEYS", !index_is(seen, count));
  hook_close(hook, arena_format(emitter->arena, "return %s;", hook_index(hook, seen).text));
}

static void emit_adjust(Emitter *emitter, const Attention *attention, int keys, int width) {
  const Group *group = emitter->group;
  const ContractionSize size = attention->size;
  Hook *hook = hook_open(
      emitter, width,
      "INLINE void adjust(Io io, uint batch, uint row, uint key, INOUT float scores[SCORE_WIDTH])");
  const Index *key = hook_coordinate(hook, "key", round_up(size.depth, keys), true);
  Site *site = open_scores(hook, attention, key);
  site->guard = index_within(emitter->pool, key, 0, size.depth);
  site_provide_result(site, group->anchors.items[1], (Operand){"scores[lane]", true});
  const char *score =
      site_value(site, take_scale(emitter, group->operands.items[ATTENTION_SCORES])).text;
  hook_line(hook, true, "scores[lane] = %s ? %s : -INFINITY;",
            hook_condition(hook, site->guard).text, score);
  hook_close(hook, NULL);
  emit_constant(emitter, "SCORE_WIDTH", width);
}

static void emit_tile(Emitter *emitter, const Attention *attention, const AttentionTile *tile) {
  const int rows = tile->sides[SIDE_QUERIES].side;
  const int keys = tile->sides[SIDE_KEYS].side;
  const int64_t blocks = ceil_divide(attention->size.depth, keys);
  emitter->kernel.tile = arena_format(emitter->arena, "%s, %d queries x %d keys, %d threads, %s",
                                      product_name(&attention->staging), rows, keys, tile->threads,
                                      count_words(emitter, tile->stages, "stage"));
  emit_grid(emitter, tile->threads,
            attention->size.batch * ceil_divide(attention->size.rows, rows) *
                ceil_divide(attention->size.columns, tile->sides[SIDE_VALUES].side));
  emit_constant(emitter, "BLOCKS", blocks);
  emit_constant(emitter, "BLOCK_KEYS", keys);
  emit_constant(emitter, "STAGES", tile->stages);
  emit_constant(emitter, "AHEAD",
                attention->weighing == WEIGH_PTX && tile->stages == blocks
                    ? blocks
                    : larger(tile->stages - 1, 1));
  emit_constant(emitter, "QUERY_START", tile->query_start);
  emit_constant(emitter, "KEY_START", tile->key_start);
  emit_constant(emitter, "KEY_CHUNKS", tile->key_chunks);
  emit_constant(emitter, "STAGE_CHUNKS", tile->stage_chunks);
  emit_constant(emitter, "SHARED_CHUNKS", tile->shared_chunks);
  emit_constant(emitter, "INTERLEAVED", false);
  emit_constant(emitter, "PARTS", ceil_divide(attention->head, tile->sides[SIDE_KEYS].depth));
}

/* Writes the macros that make a sum of weighted values the result. */
static void emit_outcome(Emitter *emitter, const Attention *attention) {
  /* For keys that are one part of many: the sums as they are, the best score, the total. */
  static const char partial[] =
      "((column) + 2 < COLUMNS ? (sum) : (column) + 2 == COLUMNS ? (best) * SCORE_SCALE : (total))";
  static const char *const outcomes[] = {
      [SOFTMAX_PLAIN] = "((sum) * (1.0f / (total)))",
      [SOFTMAX_ZERO_IF_MASKED] = "((total) == 0.0f ? 0.0f : (sum) * (1.0f / (total)))",
      [SOFTMAX_ZERO_IF_NAN] = "((total) > 0.0f ? (sum) * (1.0f / (total)) : 0.0f)",
      [SOFTMAX_PARTIAL] = partial};
  emit_macro(emitter, "outcome(sum, column, best, total)",
             outcomes[emitter->group->anchors.items[0]->contraction.softmax]);
  emit_macro(emitter, "running(row, word)",
             "decode_f32(SHARED_WORD(chunks, (row) * SLICE_STRIDE + BLOCK_KEYS + (word)))");
  emit_macro(emitter, "finish(sum, row, column)",
             attention->weighing == WEIGH_SHARED
                 ? "outcome(sum, column, running(row, 0), running(row, 1))"
                 : "(sum)");
}

bool emit_attention(Emitter *emitter) {
  if (emitter->group->kind != GROUP_ATTENTION) return false;
  const Attention attention = describe_attention(emitter);
  const Staging *staging = &attention.staging;
  const AttentionTile tile = choose_attention_tile(emitter, &attention);
  const int keys = tile.sides[SIDE_KEYS].side;
  const int values = tile.sides[SIDE_VALUES].side;
  Storing storing = describe_storing(emitter, staging);
  emit_tile(emitter, &attention, &tile);
  emit_outcome(emitter, &attention);
  emit_staging(emitter, staging, tile.sides);
  emit_template(emitter, kernel_common_attention);
  switch (attention.weighing) {
    case WEIGH_SHARED:
      emit_template(emitter, kernel_common_weigh_shared);
      emit_adjust(emitter, &attention, keys, staging->chunk);
      break;
    case WEIGH_COOPERATIVE:
      emitter->kernel.features |= FRIT_FEATURE_MATRIX_REDUCTIONS;
      emit_template(emitter, kernel_vk_weigh_cooperative);
      emit_adjust(emitter, &attention, keys, 1);
      break;
    case WEIGH_PTX: /* Its threads hold pairs of neighbours. */
      storing = (Storing){.width = attention.size.columns % 2 == 0 ? 2 : 1};
      if (staging->product == PRODUCT_WGMMA) {
        emit_wgmma(emitter, staging, SIDE_KEYS, keys, true);
        emit_wgmma(emitter, staging, SIDE_VALUES, values, true);
      }
      emit_template(emitter, kernel_cl_weigh_ptx);
      emit_adjust(emitter, &attention, keys, 2);
      break;
  }
  emit_keys_seen(emitter, &attention);
  emit_storing(emitter, staging, storing, tile.sides, tile.slice_columns,
               CHUNK_WORDS * tile.sides[SIDE_WEIGHTS].line_stride);
  return true;
}
