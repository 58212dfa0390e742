/* The stencil component: its tile choices and its hooks. */
#include "core/codegen/components.h"
#include "core/codegen/site.h"
#include "core/codegen/spelling.h"
#include "kernel_files.h"

enum {
  MAX_TAPS = 128,
  MAX_TAPS_OF_FEW = 16, /* With few results, a team of the row component shares a longer window. */
  MAX_LINE_TAPS = 16,   /* That `accumulate` spells out. */
  MAX_UNROLLED_TAPS = 27,
  MAX_PIXELS = 8,
  WANTED_PIXELS = 2,
  MIN_THREADS = 64,
  MAX_THREADS = 256,
  WANTED_THREADS = 128,
  BUSY_THREADS = 256, /* On each unit. */
  LONG_LINE = 8,      /* So many taps along the fastest axis are better read as a row. */
};

typedef struct Stencil {
  AxisList results; /* The fastest has the lanes, and the one before it the pixels. */
  AxisList lines;   /* The window but for `taps`, which a hook goes through. */
  AxisList taps;
  int width;
  bool overlaps; /* Neighbouring pixels read some of the same elements. */
} Stencil;

typedef struct Tile {
  double cost;
  int threads;
  int pixels;
} Tile;

static bool is_stencil(const Emitter *emitter) {
  const Group *group = emitter->group;
  if (group->kind != GROUP_REDUCTION || group->anchors.count > 1) return false;
  const int64_t results = shape_product_of(&group->domain, ~group->summed);
  for (size_t i = 0; i < group->stores.count; i++) {
    if (shape_elements(&group->stores.items[i].tensor->value->shape) != results) return false;
  }
  const int fastest = fastest_of(&group->order);
  if (axes_have(group->summed, fastest) && group->domain.extents[fastest] >= LONG_LINE)
    return false;
  const bool are_few =
      results / chunk_width(results) < (int64_t)emitter->target->unit_count * BUSY_THREADS;
  return shape_product_of(&group->domain, group->summed) <= (are_few ? MAX_TAPS_OF_FEW : MAX_TAPS);
}

/* Whether two of the domain's axes move some load along the same axis of its tensor. */
static bool slide_together(const Group *group, int first, int second) {
  const uint64_t both = index_variable_bit(first) | index_variable_bit(second);
  for (size_t i = 0; i < group->terms.count; i++) {
    const Point *point = &group->terms.items[i]->point;
    for (int axis = 0; axis < MAX_AXES && point->at[axis]; axis++) {
      if ((point->at[axis]->variables & both) == both) return true;
    }
  }
  return false;
}

static int pixel_axis(const Stencil *stencil) {
  return stencil->results.axes[stencil->results.count - 2];
}

static Stencil describe_stencil(const Group *group) {
  Stencil stencil = {.results = axes_among(&group->order, ~group->summed),
                     .lines = axes_among(&group->order, group->summed),
                     .width = 1};
  const int tap = fastest_of(&stencil.lines);
  if (tap < 0) return stencil;
  if (group->domain.extents[tap] <= MAX_LINE_TAPS) {
    stencil.lines.count--;
    stencil.taps = (AxisList){1, {tap}};
  }
  const int count = stencil.results.count;
  const int lanes = fastest_of(&stencil.results);
  if (lanes < 0 || slide_together(group, lanes, tap)) return stencil;
  stencil.width = chunk_width(group->domain.extents[lanes]);
  stencil.overlaps = count > 1 && slide_together(group, pixel_axis(&stencil), tap);
  return stencil;
}

static Tile choose_tile(Emitter *emitter, const Stencil *stencil) {
  const FritTarget *target = emitter->target;
  const int64_t chunks = axes_product(emitter->group, &stencil->results) / stencil->width;
  const int64_t spare = chunks / ((int64_t)target->unit_count * BUSY_THREADS);
  const int64_t wanted = target->is_cpu ? 1 : smaller(larger(spare, 1), WANTED_PIXELS);
  const int64_t extent =
      stencil->overlaps ? emitter->group->domain.extents[pixel_axis(stencil)] : 1;
  const int most = fit_threads(emitter, MAX_THREADS);
  VECTOR(Tile) tiles = {0};
  for (int pixels = 1; pixels <= MAX_PIXELS; pixels++) {
    if (extent % pixels != 0) continue;
    for (int threads = fit_threads(emitter, MIN_THREADS); threads <= most; threads *= 2) {
      const double cost = doublings(pixels, wanted) + doublings(threads, WANTED_THREADS) / 2;
      VECTOR_PUSH(emitter->arena, &tiles, {cost, threads, pixels});
    }
  }
  return CHOOSE_TILE(emitter, tiles);
}

/* Sets the results' axes for one pixel of the patch at `position`, which includes the lane. */
static Site *open_site(Hook *hook, const Stencil *stencil, int pixels, const Index *position,
                       const Index *pixel) {
  IndexPool *pool = hook->emitter->pool;
  if (pixels > 1) {
    const int64_t channels = hook->emitter->group->domain.extents[fastest_of(&stencil->results)];
    const Index *own =
        index_multiply_add(pool, index_divide(pool, position, channels), pixels, pixel);
    position = index_multiply_add(pool, own, channels, index_modulo(pool, position, channels));
  }
  Site *site = site_create(hook);
  site_place(site, &stencil->results, position);
  return site;
}

static void emit_accumulate(Emitter *emitter, const Stencil *stencil, int pixels) {
  const Group *group = emitter->group;
  Value anchor = group->anchors.items[0];
  Hook *hook = hook_open(emitter, stencil->width,
                         "INLINE void accumulate(Io io, uint patch_at, uint line, INOUT Number "
                         "totals[PIXELS][WIDTH])");
  const Index *position =
      hook_coordinate(hook, "patch_at", axes_product(group, &stencil->results) / pixels, true);
  const Index *line = hook_coordinate(hook, "line", axes_product(group, &stencil->lines), false);
  for (int pixel = 0; pixel < pixels; pixel++) {
    const char *total = arena_format(emitter->arena, "totals[%d][lane]", pixel);
    for (int64_t tap = 0; tap < axes_product(group, &stencil->taps); tap++) {
      Site *site = open_site(hook, stencil, pixels, position, index_constant(emitter->pool, pixel));
      site_place(site, &stencil->lines, line);
      site_place(site, &stencil->taps, index_constant(emitter->pool, tap));
      const char *operands[] = {total, site_value(site, group->operands.items[0]).text};
      hook_line(hook, true, "%s = %s;", total,
                spell_operation(emitter->arena, anchor->op, anchor->type, operands));
    }
  }
  hook_close(hook, NULL);
}

static void emit_store(Emitter *emitter, const Stencil *stencil, int pixels) {
  const Group *group = emitter->group;
  Hook *hook =
      hook_open(emitter, stencil->width,
                "INLINE void store(Io io, uint patch_at, uint pixel, Number totals[WIDTH])");
  const Index *position =
      hook_coordinate(hook, "patch_at", axes_product(group, &stencil->results) / pixels, true);
  Site *site =
      open_site(hook, stencil, pixels, position, hook_coordinate(hook, "pixel", pixels, false));
  site_provide_result(site, group->anchors.items[0], (Operand){"totals[lane]", true});
  site_store_all(site);
  hook_close(hook, NULL);
}

bool emit_stencil(Emitter *emitter) {
  if (!is_stencil(emitter)) return false;
  const Group *group = emitter->group;
  Value anchor = group->anchors.items[0];
  const Stencil stencil = describe_stencil(group);
  const Tile tile = choose_tile(emitter, &stencil);
  const int64_t patches = axes_product(group, &stencil.results) / stencil.width / tile.pixels;
  emitter->kernel.tile = arena_format(emitter->arena, "%d threads, %d x %d results each",
                                      tile.threads, tile.pixels, stencil.width);
  emit_constant(emitter, "PATCHES", patches);
  emit_constant(emitter, "LINES", axes_product(group, &stencil.lines));
  emit_constant(emitter, "PIXELS", tile.pixels);
  emit_constant(emitter, "WIDTH", stencil.width);
  emit_loop_hint(emitter, "LINE_LOOP",
                 !emitter->target->is_cpu &&
                     shape_product_of(&group->domain, group->summed) <= MAX_UNROLLED_TAPS);
  emit_number_type(emitter, anchor->type);
  emit_macro(
      emitter, "IDENTITY",
      spell_literal(emitter->arena, anchor->type, scalar_identity(anchor->op, anchor->type)));
  emit_grid(emitter, tile.threads, ceil_divide(patches, tile.threads));
  emit_template(emitter, kernel_common_stencil);
  emit_accumulate(emitter, &stencil, tile.pixels);
  emit_store(emitter, &stencil, tile.pixels);
  return true;
}
