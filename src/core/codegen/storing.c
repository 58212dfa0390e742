/* The store hook of contractions and attention, and its constants. */
#include "core/codegen/storing.h"

#include "core/codegen/spelling.h"

enum { MAX_UNROLLED_STORES = 16 };

Storing describe_storing(Emitter *emitter, const Staging *staging) {
  const Group *group = emitter->group;
  const Store *last = &group->stores.items[group->stores.count - 1];
  const AxisList order = order_of_access(emitter->plan, group, last->tensor, &last->point);
  const AxisList stored = axes_among(&order, ~group->summed);
  const AxisList *rows = &staging->sides[0].across;
  const AxisList *columns = &staging->sides[staging->count - 1].across;
  const bool along_rows = rows->count && fastest_of(&stored) == fastest_of(rows);
  return (Storing){chunk_width(axes_product(group, along_rows ? rows : columns)), along_rows};
}

void emit_storing(Emitter *emitter, const Staging *staging, Storing storing, const SideTile *tiles,
                  int slice_columns, int slice_stride) {
  const Group *group = emitter->group;
  const AxisList *rows = &staging->sides[0].across;
  const AxisList *columns = &staging->sides[staging->count - 1].across;
  const bool unrolls = !emitter->target->is_cpu;
  const int64_t stores =
      (int64_t)tiles[0].side * slice_columns / emitter->kernel.threads / storing.width;
  Value anchor = group->anchors.items[0];
  emit_number_type(emitter, anchor->type);
  emit_constant(emitter, "ROWS", axes_product(group, rows));
  emit_constant(emitter, "COLUMNS", axes_product(group, columns));
  emit_constant(emitter, "TILE_ROWS", tiles[0].side);
  emit_constant(emitter, "TILE_COLUMNS", tiles[staging->count - 1].side);
  emit_constant(emitter, "SLICE_COLUMNS", slice_columns);
  emit_constant(emitter, "SLICE_STRIDE", slice_stride);
  emit_constant(emitter, "STORES_ALONG_ROWS", storing.along_rows);
  emit_constant(emitter, "WIDTH", storing.width);
  emit_loop_hint(emitter, "STORE_LOOP", unrolls && stores <= MAX_UNROLLED_STORES);
  emit_loop_hint(emitter, "SLICE_LOOP", unrolls);

  Hook *hook = hook_open(
      emitter, storing.width,
      "INLINE void store(Io io, uint batch, uint row, uint column, Number totals[WIDTH])");
  Site *site = site_create(hook);
  site_take(site, &staging->batch, "batch", false);
  site_take(site, rows, "row", storing.along_rows);
  site_take(site, columns, "column", !storing.along_rows);
  const char *total =
      spell_cast(emitter->arena, "totals[lane]", register_type(anchor->type), anchor->type);
  site_provide_result(site, anchor, (Operand){total, true});
  site_store_all(site);
  hook_close(hook, NULL);
}
