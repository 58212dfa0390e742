/* Chooses a product, and writes the constants and hooks that stage its operands. */
#include "core/codegen/staging.h"

#include "core/codegen/spelling.h"
#include "kernel_files.h"

enum {
  PROBE_SIDE = 16, /* Divides every tile's sides and depth. */
  MIN_WGMMA_ROWS = WGMMA_ROWS / 2 + 1,
  WGMMA_WARPS = 4,
  SWIZZLE_CHUNKS = 64, /* A swizzled tile starts at a multiple of this. */
};

static const struct {
  const char *name;
  const char *name_for_bytes;
  int usual_chunk; /* Numbers of the type that it usually takes. */
  const char *source;
  uint32_t features;
} products[] = {
    [PRODUCT_SCALAR] = {"scalar", "i8 dot products", 4, kernel_common_product_scalar, 0},
    [PRODUCT_COOPERATIVE] = {"cooperative matrices", "i8 cooperative matrices", 8,
                             kernel_vk_product_cooperative, FRIT_FEATURE_COOPERATIVE_MATRIX},
    [PRODUCT_MMA] = {"mma.sync", "i8 mma.sync", 8, kernel_cl_ptx, FRIT_FEATURE_PTX_MMA},
    [PRODUCT_WGMMA] = {"wgmma", "i8 wgmma", 8, kernel_cl_ptx,
                       FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA},
};

static Product choose_product(const FritTarget *target, FritType type, int64_t rows) {
  if (type != FRIT_F16 && (type != FRIT_I8 || !has_byte_matrices(target))) return PRODUCT_SCALAR;
  if (target->features & FRIT_FEATURE_COOPERATIVE_MATRIX) return PRODUCT_COOPERATIVE;
  const bool has_wgmma = target->features & FRIT_FEATURE_PTX_WGMMA;
  return has_wgmma && rows >= MIN_WGMMA_ROWS ? PRODUCT_WGMMA : PRODUCT_MMA;
}

const char *product_name(const Staging *staging) {
  return staging->type == FRIT_I8 ? products[staging->product].name_for_bytes
                                  : products[staging->product].name;
}

int matrix_depth(const FritTarget *target, FritType type) {
  return (int)(type == FRIT_I8 ? target->integer_matrix_depth : target->matrix_depth);
}

int team_threads(const FritTarget *target, Product product) {
  if (product == PRODUCT_SCALAR) return 1;
  return (int)target->subgroup_size * (product == PRODUCT_WGMMA ? WGMMA_WARPS : 1);
}

Staging staging_create(const Emitter *emitter, FritType type, int64_t rows) {
  const Group *group = emitter->group;
  const Product product = choose_product(emitter->target, type, rows);
  int chunk = VECTOR_BYTES / (int)frit_type_size(type);
  /* A matrix can start only where a chunk does, so a shallow one leaves half of each unused. */
  if (product == PRODUCT_COOPERATIVE && matrix_depth(emitter->target, type) < chunk) chunk /= 2;
  return (Staging){.product = product,
                   .type = type,
                   .chunk = chunk,
                   .packing = (int)larger(chunk / products[product].usual_chunk, 1),
                   .batch = axes_among(&group->order, contraction_axes(group).batch)};
}

/* A site for one chunk of a side's tile. Its guard fails past the operand's edges. */
static Site *open_side(Hook *hook, const Staging *staging, const Side *side, SideTile tile) {
  IndexPool *pool = hook->emitter->pool;
  const Group *group = hook->emitter->group;
  const int64_t extent = axes_product(group, &side->across);
  const int64_t whole_depth = axes_product(group, &side->depth);
  const Index *batch = hook_coordinate(hook, "batch", axes_product(group, &staging->batch), false);
  const Index *across =
      hook_coordinate(hook, "across", round_up(extent, tile.side), !side->along_depth);
  const Index *step = hook_coordinate(hook, "step_at", ceil_divide(whole_depth, tile.depth), false);
  const Index *depth = index_multiply_add(
      pool, step, tile.depth, hook_coordinate(hook, "depth", tile.depth, side->along_depth));
  Site *site = site_create(hook);
  site_place(site, &staging->batch, batch);
  site_place(site, &side->across, across);
  site_place(site, &side->depth, depth);
  const Index *has_depth = index_within(pool, depth, 0, whole_depth);
  site->guard = index_and(pool, index_within(pool, across, 0, extent), has_depth);
  return site;
}

/* Whether the side's chunk at this site is 16 bytes of memory, as they are. */
static bool find_direct_chunk(Site *site, const Staging *staging, const Side *side, Access *chunk) {
  if (side->term->kind != TERM_LOAD || side->term->tensor->value->type != staging->type)
    return false;
  const Access access = site_access(site, side->term);
  return access_is_chunk(site->hook, &access, chunk);
}

/* Whether the first load beneath a side runs along the depth. A window's rows are not worth
 * following, for each lane would take its own coordinates apart. */
static bool runs_along_depth(Emitter *emitter, const Side *side) {
  const Term *term = side->term;
  while (term->kind != TERM_LOAD && term->operands[0]) term = term->operands[0];
  if (term->kind != TERM_LOAD || !side->across.count || !side->depth.count) return true;
  const AxisList order = order_of_access(emitter->plan, emitter->group, term->tensor, &term->point);
  const AxisList pair =
      axes_among(&order, one_axis(fastest_of(&side->across)) | one_axis(fastest_of(&side->depth)));
  return !index_is(term->index, 1) || fastest_of(&pair) == fastest_of(&side->depth);
}

void staging_add_side(Emitter *emitter, Staging *staging, const char *name, const Term *term,
                      Axes across, Axes depth) {
  const AxisList *order = &emitter->group->order;
  Side *side = &staging->sides[staging->count++];
  *side = (Side){name, term, axes_among(order, across), axes_among(order, depth), true, false};
  const bool must_follow_depth = staging->type == FRIT_I8; /* No instruction transposes bytes. */
  for (int along_depth = 1; term && along_depth >= must_follow_depth && !side->is_direct;
       along_depth--) {
    side->along_depth = along_depth;
    Hook *probe = hook_open(emitter, staging->chunk, "");
    Site *site = open_side(probe, staging, side, (SideTile){PROBE_SIDE, PROBE_SIDE});
    side->is_direct = find_direct_chunk(site, staging, side, &(Access){0});
  }
  if (term && !side->is_direct)
    side->along_depth = must_follow_depth || runs_along_depth(emitter, side);
}

static int tile_lines(const Side *side, SideTile tile) {
  return side->along_depth ? tile.side : tile.depth;
}

static int line_stride(const Staging *staging, const Side *side, SideTile tile) {
  if (tile.line_stride) return tile.line_stride;
  const int chunks = tile.side * tile.depth / staging->chunk / tile_lines(side, tile);
  return is_ptx(staging->product) ? chunks : chunks | 1;
}

int staged_chunks(const Staging *staging, int side, SideTile tile) {
  const int chunks =
      tile_lines(&staging->sides[side], tile) * line_stride(staging, &staging->sides[side], tile);
  return is_ptx(staging->product) ? (int)round_up(chunks, SWIZZLE_CHUNKS) : chunks;
}

/* Past the depth's end both operands must be zero, whatever a prologue makes of a guarded load. */
static const char *spell_computed_chunk(Site *site, const Staging *staging, const Term *term) {
  Hook *hook = site->hook;
  Arena *arena = hook->emitter->arena;
  Operand value = site_value(site, term);
  if (term->kind != TERM_LOAD && !index_is(site->guard, 1)) {
    value.text = arena_format(arena, "%s ? %s : %s", hook_condition(hook, site->guard).text,
                              value.text, spell_literal(arena, term->type, (Scalar){0}));
  }
  const char *bits =
      encode_lanes(hook, staging->type, gather_lanes(hook, staging->type, value), 0, hook->width);
  const bool is_full = hook->width * frit_type_size(staging->type) == VECTOR_BYTES;
  return is_full ? bits : arena_format(arena, "make_uint4(%s, 0u, 0u)", bits);
}

/* A window reads each element again in later steps, which the unit's own cache can serve. */
static const char *cache_of(const Group *group, const Side *side) {
  const int64_t fetched = axes_product(group, &side->across) * axes_product(group, &side->depth);
  return fetched > 2 * shape_elements(&side->term->value->shape) ? "ca" : "cg";
}

#define FETCH_PARAMETERS "uint batch, uint across, uint step_at, uint depth, uint to"

/* Writes a side's hook, and says whether that copies in the background. */
static bool emit_fetch(Emitter *emitter, const Staging *staging, const Side *side, SideTile tile) {
  Arena *arena = emitter->arena;
  Hook *hook = hook_open(
      emitter, staging->chunk,
      arena_format(arena, "INLINE uint4 fetch_%s(Io io, " FETCH_PARAMETERS ")", side->name));
  Site *site = open_side(hook, staging, side, tile);
  Access chunk;
  const bool is_direct = find_direct_chunk(site, staging, side, &chunk);
  const bool copies = is_direct && is_ptx(staging->product);
  const char *bits = "ZERO_16";
  if (copies) {
    const char *at = hook_index(hook, chunk.offset).text;
    const char *valid = hook_condition(hook, chunk.guard).text;
    hook_line(hook, false, "copy_16(\"%s\", to, %s, %s, %s);", cache_of(emitter->group, side),
              buffer_name(emitter, chunk.tensor), at, valid);
  } else {
    bits = is_direct ? access_read(hook, &chunk, VECTOR_BYTES).text
                     : spell_computed_chunk(site, staging, side->term);
  }
  hook_close(hook, arena_format(arena, "return %s;", bits));
  return copies;
}

static void emit_by_side(Emitter *emitter, const char *name, const int *values, int count) {
  text_append(&emitter->constants, "#define %s(side) (", name);
  for (int side = 0; side + 1 < count; side++) {
    if (values[side] == values[count - 1]) continue;
    text_append(&emitter->constants, "(side) == %d ? %d : ", side, values[side]);
  }
  text_append(&emitter->constants, "%d)\n", values[count - 1]);
}

static void emit_product(Emitter *emitter, const Staging *staging, const SideTile *tiles) {
  const FritTarget *target = emitter->target;
  emitter->kernel.features |= products[staging->product].features;
  const bool has_bytes = staging->type == FRIT_I8;
  if (has_bytes && staging->product == PRODUCT_SCALAR)
    emitter->kernel.features |= FRIT_FEATURE_INTEGER_DOT;
  if (has_bytes && staging->product == PRODUCT_COOPERATIVE)
    emitter->kernel.features |= FRIT_FEATURE_INTEGER_MATRIX;
  emit_constant(emitter, "HAS_BYTES", has_bytes);
  emit_constant(emitter, "CHUNK", staging->chunk);
  emit_constant(emitter, "SWIZZLED", is_ptx(staging->product));
  emit_constant(emitter, "TEAM_COLUMNS",
                larger(tiles[1].team_side, tiles[staging->count - 1].team_side));
  if (staging->product == PRODUCT_SCALAR)
    emit_loop_hint(emitter, "DEPTH_LOOP", !target->is_cpu && staging->count == 2);
  if (staging->product == PRODUCT_COOPERATIVE) {
    emit_constant(emitter, "MATRIX_ROWS", target->matrix_rows);
    emit_constant(emitter, "MATRIX_COLUMNS", target->matrix_columns);
    emit_constant(emitter, "MATRIX_DEPTH", matrix_depth(target, staging->type));
  }
  emit_template(emitter, kernel_common_staging);
  emit_template(emitter, kernel_common_slices);
  emit_template(emitter, products[staging->product].source);
}

void emit_staging(Emitter *emitter, const Staging *staging, const SideTile *tiles) {
  static const char *const names[] = {"TILE_SIDE",   "TILE_DEPTH",  "TEAM_SIDE",
                                      "LINE_STRIDE", "ALONG_DEPTH", "COPIED"};
  int values[COUNT_OF(names)][MAX_SIDES] = {0};
  int64_t fetches = 1;
  Text calls = {.arena = emitter->arena};
  for (int i = 0; i < staging->count; i++) {
    const Side *side = &staging->sides[i];
    const SideTile tile = tiles[i];
    const bool copies = side->term && emit_fetch(emitter, staging, side, tile);
    const int own[] = {tile.side,         tile.depth,
                       tile.team_side,    line_stride(staging, side, tile),
                       side->along_depth, copies};
    for (size_t name = 0; name < COUNT_OF(names); name++) values[name][i] = own[name];
    if (!side->term) continue;
    fetches = larger(fetches,
                     ceil_divide(tile.side * tile.depth / staging->chunk, emitter->kernel.threads));
    if (i + 1 < staging->count) text_append(&calls, "  if (side == %d)", i);
    text_append(&calls, "  return fetch_%s(io, batch, across, step_at, depth, to);\n", side->name);
  }
  text_append(&emitter->hooks,
              "\nINLINE uint4 fetch(Io io, uint side, " FETCH_PARAMETERS ") {\n%s}\n",
              text_string(&calls));
  for (size_t name = 0; name < COUNT_OF(names); name++) {
    emit_by_side(emitter, names[name], values[name], staging->count);
  }
  emit_constant(emitter, "MAX_FETCHES", fetches);
  emit_product(emitter, staging, tiles);
}
