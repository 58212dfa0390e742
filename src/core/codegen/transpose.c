/* The pointwise component for a group whose loads and stores disagree on the fast axis. */
#include "core/codegen/components.h"
#include "core/codegen/site.h"
#include "core/codegen/spelling.h"
#include "kernel_files.h"

enum {
  MIN_SIDE = 16,
  MAX_SIDE = 64,
  MIN_THREADS = 64,
  MAX_THREADS = 256,
  WANTED_ELEMENTS = 16, /* Of each thread. */
  MAX_CROSSED = 3,
  TILES_AT_ONCE = 5, /* So many must fit in a unit, or too few loads are in flight. */
};

/* The domain as planes. Stores run along the columns, and the crossed loads along the rows. */
typedef struct Planes {
  AxisList planes;
  AxisList rows;
  AxisList columns;
  int count;
  const Term *crossed[MAX_CROSSED];
} Planes;

typedef struct Tile {
  double cost;
  int side;
  int threads;
} Tile;

/* The fastest axes of `order`, as far as the first that is among `stops`. */
static Axes fastest_until(const AxisList *order, Axes stops) {
  Axes axes = 0;
  for (int i = order->count - 1; i >= 0 && !axes_have(stops, order->axes[i]); i--) {
    axes |= one_axis(order->axes[i]);
  }
  return axes;
}

/* Whether a load is of whole words or less, and goes through the whole domain once. */
static bool may_cross(const Emitter *emitter, const Term *term) {
  if (term->kind != TERM_LOAD || frit_type_size(term->type) > sizeof(uint32_t)) return false;
  const Shape *domain = &emitter->group->domain;
  const uint64_t variables = tensor_offset(emitter->pool, term->tensor, &term->point)->variables;
  return variables >> MAX_AXES == 0 &&
         shape_product_of(domain, (Axes)variables) == shape_elements(domain);
}

static Planes find_planes(Emitter *emitter) {
  const Group *group = emitter->group;
  Planes found = {0};
  for (size_t i = 0; i < group->terms.count && found.count < MAX_CROSSED; i++) {
    const Term *term = group->terms.items[i];
    if (!may_cross(emitter, term)) continue;
    const AxisList order = order_of_access(emitter->plan, group, term->tensor, &term->point);
    const int fastest = fastest_of(&order);
    if (fastest < 0) continue;
    if (found.count == 0) {
      const Axes columns = fastest_until(&group->order, one_axis(fastest));
      const Axes rows = fastest_until(&order, columns);
      if (shape_product_of(&group->domain, rows) < MIN_SIDE) continue;
      if (shape_product_of(&group->domain, columns) < MIN_SIDE) continue;
      found.planes = axes_among(&group->order, ~(rows | columns));
      found.rows = axes_among(&order, rows);
      found.columns = axes_among(&group->order, columns);
    }
    if (fastest == fastest_of(&found.rows)) found.crossed[found.count++] = term;
  }
  return found;
}

static FritType stored_type(const Term *load) { return load->tensor->value->type; }

/* Numbers cross as they are stored if all are equally narrow, and a chunk fills whole words. */
static int rows_per_word(const Emitter *emitter, const Planes *planes) {
  const size_t size = frit_type_size(stored_type(planes->crossed[0]));
  for (int i = 1; i < planes->count; i++) {
    if (frit_type_size(stored_type(planes->crossed[i])) != size) return 1;
  }
  const int count = WORD_BYTES / (int)size;
  return axes_product(emitter->group, &planes->rows) % count == 0 ? count : 1;
}

static int64_t tile_bytes(const Emitter *emitter, const Planes *planes, int side) {
  return (int64_t)WORD_BYTES * planes->count * side / rows_per_word(emitter, planes) * (side + 1);
}

static Tile choose_tile(Emitter *emitter, const Planes *planes) {
  const FritTarget *target = emitter->target;
  const int64_t shorter = smaller(axes_product(emitter->group, &planes->rows),
                                  axes_product(emitter->group, &planes->columns));
  const bool is_tight =
      TILES_AT_ONCE * tile_bytes(emitter, planes, MAX_SIDE) > target->max_shared_bytes;
  const int most = is_tight ? MAX_SIDE / 2 : MAX_SIDE;
  const int64_t wanted = target->is_cpu ? MIN_SIDE : smaller(power_of_two_above(shorter), most);
  const int most_threads = fit_threads(emitter, MAX_THREADS);
  VECTOR(Tile) tiles = {0};
  for (int side = MIN_SIDE; side <= MAX_SIDE; side *= 2) {
    if (tile_bytes(emitter, planes, side) > target->max_shared_bytes) break;
    const int wanted_threads = fit_threads(emitter, side * side / WANTED_ELEMENTS);
    for (int threads = fit_threads(emitter, MIN_THREADS); threads <= most_threads; threads *= 2) {
      const double cost = 2 * doublings(side, wanted) + doublings(threads, wanted_threads);
      VECTOR_PUSH(emitter->arena, &tiles, {cost, side, threads});
    }
  }
  return CHOOSE_TILE(emitter, tiles);
}

static Site *open_site(Hook *hook, const Planes *planes, bool along_rows) {
  Site *site = site_create(hook);
  site_take(site, &planes->planes, "plane", false);
  site_take(site, &planes->rows, "row", along_rows);
  site_take(site, &planes->columns, "column", !along_rows);
  return site;
}

static void emit_hooks(Emitter *emitter, const Planes *planes, int row_width, int width) {
  Hook *load = hook_open(emitter, row_width,
                         "INLINE void load(Io io, uint plane, uint row, uint column, INOUT uint "
                         "words[CROSSED][ROW_WORDS])");
  Hook *compute = hook_open(
      emitter, width,
      "INLINE void compute(Io io, uint plane, uint row, uint column, uint bits[CROSSED][WIDTH])");
  const int per_word = rows_per_word(emitter, planes);
  emit_constant(emitter, "PER_WORD", per_word);
  Site *loading = open_site(load, planes, true);
  Site *computing = open_site(compute, planes, false);
  for (int i = 0; i < planes->count; i++) {
    const Term *term = planes->crossed[i];
    const FritType type = per_word > 1 ? stored_type(term) : register_type(term->type);
    const char *format = frit_type_name(type);
    const char *lanes = gather_lanes(load, type, site_value(loading, term));
    for (int word = 0; word < row_width / per_word; word++) {
      text_append(&load->after, "  words[%d][%d] = %s;\n", i, word,
                  encode_lanes(load, type, lanes, word * per_word, per_word));
    }
    site_provide(computing, term,
                 arena_format(emitter->arena, "decode_%s(bits[%d][lane])", format, i));
  }
  site_store_all(computing);
  hook_close(load, NULL);
  hook_close(compute, NULL);
}

bool emit_transpose(Emitter *emitter) {
  const Group *group = emitter->group;
  if (group->kind != GROUP_POINTWISE || group->order.count < 2) return false;
  const Planes planes = find_planes(emitter);
  if (planes.count == 0) return false;

  const int64_t count = axes_product(group, &planes.planes);
  const int64_t rows = axes_product(group, &planes.rows);
  const int64_t columns = axes_product(group, &planes.columns);
  const Tile tile = choose_tile(emitter, &planes);
  emitter->kernel.tile = arena_format(emitter->arena, "%d threads, transposing %d x %d",
                                      tile.threads, tile.side, tile.side);

  emit_constant(emitter, "ROWS", rows);
  emit_constant(emitter, "COLUMNS", columns);
  emit_constant(emitter, "TILE", tile.side);
  emit_constant(emitter, "CROSSED", planes.count);
  emit_constant(emitter, "ROW_WIDTH", chunk_width(rows));
  emit_constant(emitter, "WIDTH", chunk_width(columns));
  emit_grid(emitter, tile.threads,
            count * ceil_divide(rows, tile.side) * ceil_divide(columns, tile.side));
  emit_template(emitter, kernel_common_transpose);
  emit_hooks(emitter, &planes, chunk_width(rows), chunk_width(columns));
  return true;
}
