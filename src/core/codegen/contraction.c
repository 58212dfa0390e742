/* The contraction component: its inner loop, its constants and its hooks. */
#include "core/codegen/contraction_tiles.h"
#include "core/codegen/site.h"
#include "core/codegen/spelling.h"
#include "core/fusion/cost.h"
#include "kernel_files.h"

enum { BAND_TILES = 8, MAX_UNROLLED_STORES = 8, PROBE_DEPTH = 16, MIN_WGMMA_ROWS = 33 };

static const struct {
  const char *name;
  const char *source;
  uint32_t features;
} products[] = {
    [PRODUCT_SCALAR] = {"scalar", kernel_common_product_scalar, 0},
    [PRODUCT_COOPERATIVE] = {"cooperative matrices", kernel_vk_product_cooperative,
                             FRIT_FEATURE_COOPERATIVE_MATRIX},
    [PRODUCT_MMA] = {"mma.sync", kernel_cl_product_mma, FRIT_FEATURE_PTX_MMA},
    [PRODUCT_WGMMA] = {"wgmma", kernel_cl_product_wgmma,
                       FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA},
};

static const char *const side_names[] = {"left", "right"};

typedef struct Layout {
  ContractionProblem problem;
  FritType staged; /* The type of the tiles in shared memory. */
  AxisList batch;
  AxisList sides[2];
  AxisList depth;
} Layout;

static Product choose_product(const FritTarget *target, Value anchor, ContractionSize size) {
  if (!uses_matrix_units(target, anchor->operands[0], anchor->operands[1])) return PRODUCT_SCALAR;
  if (target->features & FRIT_FEATURE_COOPERATIVE_MATRIX) return PRODUCT_COOPERATIVE;
  const bool has_wgmma = target->features & FRIT_FEATURE_PTX_WGMMA;
  return has_wgmma && size.rows >= MIN_WGMMA_ROWS ? PRODUCT_WGMMA : PRODUCT_MMA;
}

/* A site for one chunk of an operand's tile. Its guard fails past the operand's edges. */
static Site *open_operand(Hook *hook, const Layout *layout, int side, int tile_side,
                          int tile_depth) {
  IndexPool *pool = hook->emitter->pool;
  const ContractionProblem *problem = &layout->problem;
  const bool along_depth = problem->along_depth[side];
  const int64_t extent = side == 0 ? problem->size.rows : problem->size.columns;
  const Index *batch = hook_coordinate(hook, "batch", problem->size.batch, false);
  const Index *across = hook_coordinate(hook, "across", round_up(extent, tile_side), !along_depth);
  const Index *step =
      hook_coordinate(hook, "step_at", ceil_divide(problem->size.depth, tile_depth), false);
  const Index *depth = index_multiply_add(pool, step, tile_depth,
                                          hook_coordinate(hook, "depth", tile_depth, along_depth));
  Site *site = site_create(hook);
  site_place(site, &layout->batch, batch);
  site_place(site, &layout->sides[side], across);
  site_place(site, &layout->depth, depth);
  site->guard = index_and(pool, index_within(pool, across, 0, extent),
                          index_within(pool, depth, 0, problem->size.depth));
  return site;
}

/* Whether the operand's chunk at this site is 16 bytes of memory, as they are. */
static bool find_direct_chunk(Site *site, const Layout *layout, int side, Access *chunk) {
  const Term *term = site->hook->emitter->group->operands.items[side];
  if (term->kind != TERM_LOAD || term->tensor->value->type != layout->staged) return false;
  const Access access = site_access(site, term);
  return access_is_chunk(site->hook, &access, chunk);
}

/* Whether the loads beneath a term run along the depth, as the largest of them does. */
static bool runs_along_depth(Emitter *emitter, const Layout *layout, int side) {
  const Group *group = emitter->group;
  const Term *term = group->operands.items[side];
  while (term->kind != TERM_LOAD && term->operands[0]) term = term->operands[0];
  if (term->kind != TERM_LOAD || !layout->sides[side].count || !layout->depth.count) return true;
  const AxisList order = order_of_access(emitter->plan, group, term->tensor, &term->point);
  const int fastest_across = layout->sides[side].axes[layout->sides[side].count - 1];
  const int fastest_depth = layout->depth.axes[layout->depth.count - 1];
  const AxisList pair = axes_among(&order, 1U << fastest_across | 1U << fastest_depth);
  const bool is_window = !index_is(term->index, 1);
  return is_window || pair.axes[1] == fastest_depth;
}

/* Lines follow whichever axis makes the operand direct. */
static void orient_operand(Emitter *emitter, Layout *layout, int side) {
  ContractionProblem *problem = &layout->problem;
  for (int along_depth = 1; along_depth >= 0; along_depth--) {
    problem->along_depth[side] = along_depth;
    Hook *probe = hook_open(emitter, problem->chunk, "");
    Access chunk;
    problem->is_direct[side] = find_direct_chunk(
        open_operand(probe, layout, side, PROBE_DEPTH, PROBE_DEPTH), layout, side, &chunk);
    if (problem->is_direct[side]) return;
  }
  problem->along_depth[side] = runs_along_depth(emitter, layout, side);
}

static Layout describe_contraction(Emitter *emitter) {
  const Group *group = emitter->group;
  Value anchor = group->anchors.items[0];
  const Contraction parts = anchor->contraction;
  const ContractionSize size = contraction_size(anchor->operands[0], anchor->operands[1], parts);
  const Product product = choose_product(emitter->target, anchor, size);
  const int first_column = parts.batch_rank + parts.row_rank;
  Layout layout = {
      .problem = {.size = size, .product = product},
      .staged = product == PRODUCT_SCALAR ? register_type(anchor->type) : FRIT_F16,
      .batch = axes_among(&group->order, axes_range(0, parts.batch_rank)),
      .sides = {axes_among(&group->order, axes_range(parts.batch_rank, parts.row_rank)),
                axes_among(&group->order, axes_range(first_column, parts.column_rank))},
      .depth = axes_among(&group->order, group->summed)};
  layout.problem.chunk = VECTOR_BYTES / (int)frit_type_size(layout.staged);
  for (int side = 0; side < 2; side++) orient_operand(emitter, &layout, side);
  return layout;
}

static bool is_copied(const Layout *layout, int side) {
  return is_swizzled(layout->problem.product) && layout->problem.is_direct[side];
}

/* Past the depth's end both operands must be zero, whatever a prologue makes of a guarded load. */
static const char *spell_computed_chunk(Site *site, const Layout *layout, int side) {
  Hook *hook = site->hook;
  const Term *term = hook->emitter->group->operands.items[side];
  Operand value = site_value(site, term);
  if (term->kind != TERM_LOAD && !index_is(site->guard, 1)) {
    value.text =
        arena_format(hook->emitter->arena, "%s ? %s : %s", hook_condition(hook, site->guard).text,
                     value.text, spell_literal(hook->emitter->arena, term->type, (Scalar){0}));
  }
  return encode_lanes(hook, layout->staged, gather_lanes(hook, layout->staged, value), 0,
                      hook->width);
}

static void emit_operand(Emitter *emitter, const Layout *layout, const ContractionTile *tile,
                         int side) {
  Arena *arena = emitter->arena;
  const bool copies = is_copied(layout, side);
  Hook *hook = hook_open(
      emitter, layout->problem.chunk,
      arena_format(
          arena, "INLINE %s_%s(Io io, uint batch, uint across, uint step_at, uint depth%s)",
          copies ? "void copy" : "uint4 load", side_names[side], copies ? ", uint to" : ""));
  Site *site = open_operand(hook, layout, side, tile->sides[side], tile->depth);
  Access chunk;
  if (!find_direct_chunk(site, layout, side, &chunk)) {
    const char *bits = spell_computed_chunk(site, layout, side);
    hook_close(hook, arena_format(arena, copies ? "SHARED.chunks[to] = %s;" : "return %s;", bits));
  } else if (copies) {
    const char *at = hook_index(hook, chunk.offset).text;
    hook_close(hook,
               arena_format(arena, "copy_16(to, %s, %s, %s);", buffer_name(emitter, chunk.tensor),
                            at, hook_condition(hook, chunk.guard).text));
  } else {
    hook_close(hook,
               arena_format(arena, "return %s;", access_read(hook, &chunk, VECTOR_BYTES).text));
  }
}

static void emit_store(Emitter *emitter, const Layout *layout, const ContractionTile *tile) {
  const Group *group = emitter->group;
  const ContractionSize size = layout->problem.size;
  const Store *last = &group->stores.items[group->stores.count - 1];
  const AxisList order = order_of_access(emitter->plan, group, last->tensor, &last->point);
  const AxisList stored = axes_among(&order, ~group->summed);
  const bool along_rows =
      stored.axes[stored.count - 1] == layout->sides[0].axes[layout->sides[0].count - 1];
  const int width = chunk_width(along_rows ? size.rows : size.columns);
  const int64_t stores =
      ceil_divide((int64_t)tile->sides[0] * tile->slice_columns, (int64_t)tile->threads * width);
  emit_constant(emitter, "STORES_ALONG_ROWS", along_rows);
  emit_constant(emitter, "WIDTH", width);
  emit_loop_hint(emitter, "STORE_LOOP", !emitter->target->is_cpu && stores <= MAX_UNROLLED_STORES);
  emit_loop_hint(emitter, "SLICE_LOOP", !emitter->target->is_cpu);

  Hook *hook = hook_open(
      emitter, width,
      "INLINE void store(Io io, uint batch, uint row, uint column, Number totals[WIDTH])");
  Site *site = site_create(hook);
  site_place(site, &layout->batch, hook_coordinate(hook, "batch", size.batch, false));
  site_place(site, &layout->sides[0], hook_coordinate(hook, "row", size.rows, along_rows));
  site_place(site, &layout->sides[1], hook_coordinate(hook, "column", size.columns, !along_rows));
  Value anchor = group->anchors.items[0];
  const char *total =
      spell_cast(emitter->arena, "totals[lane]", register_type(anchor->type), anchor->type);
  site_provide_result(site, anchor, (Operand){total, true});
  site_store_all(site);
  hook_close(hook, NULL);
}

/* The instruction names each of its registers, so their number cannot be a macro's parameter. */
static void emit_wgmma_operands(Emitter *emitter, int columns) {
  const int count = columns / 2;
  Text *text = &emitter->constants;
  text_append(text, "#define PRODUCT \"wgmma.mma_async.sync.aligned.m64n%dk16.f32.f16.f16 {",
              columns);
  for (int i = 0; i < count; i++) text_append(text, "%s%%%d", i ? "," : "", i);
  text_append(text, "}, %%%d, %%%d, 1, 1, 1, %%%d, %%%d;\"\n#define SUM_OPERANDS(sums) ", count,
              count + 1, count + 2, count + 3);
  for (int i = 0; i < count; i++) text_append(text, "%s\"+f\"(sums[%d])", i ? ", " : "", i);
  text_append(text, "\n");
}

static void emit_tile(Emitter *emitter, const Layout *layout, const ContractionTile *tile) {
  const ContractionProblem *problem = &layout->problem;
  const ContractionSize size = problem->size;
  const struct {
    const char *name;
    int64_t value;
  } constants[] = {
      {"BATCHES", size.batch},
      {"ROWS", size.rows},
      {"COLUMNS", size.columns},
      {"STEPS", ceil_divide(size.depth, tile->depth)},
      {"TILE_ROWS", tile->sides[0]},
      {"TILE_COLUMNS", tile->sides[1]},
      {"TILE_DEPTH", tile->depth},
      {"TEAM_ROWS", tile->team_sides[0]},
      {"TEAM_COLUMNS", tile->team_sides[1]},
      {"STAGES", tile->stages},
      {"AHEAD", tile->ahead},
      {"CHUNK", problem->chunk},
      {"LEFT_CHUNKS", tile->left_chunks},
      {"STAGE_CHUNKS", tile->stage_chunks},
      {"SHARED_CHUNKS", tile->shared_chunks},
      {"SLICE_COLUMNS", tile->slice_columns},
      {"SLICE_STRIDE", tile->slice_stride},
      {"SWIZZLED", is_swizzled(problem->product)},
      {"LEFT_ALONG_DEPTH", problem->along_depth[0]},
      {"RIGHT_ALONG_DEPTH", problem->along_depth[1]},
      {"LEFT_COPIED", is_copied(layout, 0)},
      {"RIGHT_COPIED", is_copied(layout, 1)},
      {"BAND", smaller(BAND_TILES, ceil_divide(size.rows, tile->sides[0]))},
  };
  for (size_t i = 0; i < COUNT_OF(constants); i++) {
    emit_constant(emitter, constants[i].name, constants[i].value);
  }
  emit_grid(emitter, tile->threads,
            size.batch * ceil_divide(size.rows, tile->sides[0]) *
                ceil_divide(size.columns, tile->sides[1]));
  emitter->kernel.tile = arena_format(
      emitter->arena, "%s, %d x %d x %d in teams of %d x %d, %d stages, %s and %s operands",
      products[problem->product].name, tile->sides[0], tile->sides[1], tile->depth,
      tile->team_sides[0], tile->team_sides[1], tile->stages,
      problem->is_direct[0] ? "direct" : "computed", problem->is_direct[1] ? "direct" : "computed");
}

static void emit_product(Emitter *emitter, Product product, const ContractionTile *tile) {
  const FritTarget *target = emitter->target;
  emitter->kernel.features |= products[product].features;
  if (product == PRODUCT_SCALAR) emit_loop_hint(emitter, "DEPTH_LOOP", !target->is_cpu);
  if (product == PRODUCT_WGMMA) emit_wgmma_operands(emitter, tile->team_sides[1]);
  if (product == PRODUCT_COOPERATIVE) {
    emit_constant(emitter, "MATRIX_ROWS", target->matrix_rows);
    emit_constant(emitter, "MATRIX_COLUMNS", target->matrix_columns);
    emit_constant(emitter, "MATRIX_DEPTH", target->matrix_depth);
  }
  emit_template(emitter, kernel_common_contraction_tiles);
  if (is_swizzled(product)) emit_template(emitter, kernel_cl_ptx);
  emit_template(emitter, products[product].source);
  emit_template(emitter, kernel_common_contraction);
}

bool emit_contraction(Emitter *emitter) {
  if (emitter->group->kind != GROUP_CONTRACTION) return false;
  const Layout layout = describe_contraction(emitter);
  const ContractionTile tile = choose_contraction_tile(emitter, &layout.problem);
  emit_number_type(emitter, emitter->group->anchors.items[0]->type);
  emit_tile(emitter, &layout, &tile);
  emit_product(emitter, layout.problem.product, &tile);
  for (int side = 0; side < 2; side++) emit_operand(emitter, &layout, &tile, side);
  emit_store(emitter, &layout, &tile);
  return true;
}
