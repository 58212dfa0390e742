/* The pointwise component: its tile choices and its hook. */
#include "core/codegen/components.h"
#include "core/codegen/site.h"
#include "kernel_files.h"

enum {
  MIN_THREADS = 64,
  MAX_THREADS = 512,
  WANTED_THREADS = 256,
  MAX_CHUNKS = 4,
  AMPLE_WIDTH = 4, /* One narrower chunk keeps too few bytes in flight. */
};

typedef struct Tile {
  double cost;
  int threads;
  int chunks; /* Of each thread. */
} Tile;

static Tile choose_tile(Emitter *emitter, int width) {
  const int wanted_chunks = width < AMPLE_WIDTH && !emitter->target->is_cpu ? MAX_CHUNKS : 1;
  const int most = fit_threads(emitter, MAX_THREADS);
  VECTOR(Tile) tiles = {0};
  for (int threads = fit_threads(emitter, MIN_THREADS); threads <= most; threads *= 2) {
    for (int chunks = 1; chunks <= MAX_CHUNKS; chunks *= 2) {
      const double cost = doublings(chunks, wanted_chunks) + doublings(threads, WANTED_THREADS);
      VECTOR_PUSH(emitter->arena, &tiles, {cost, threads, chunks});
    }
  }
  return CHOOSE_TILE(emitter, tiles);
}

bool emit_pointwise(Emitter *emitter) {
  const Group *group = emitter->group;
  if (group->kind != GROUP_POINTWISE) return false;
  const int64_t elements = shape_elements(&group->domain);
  const int width = chunk_width(elements);
  const Tile tile = choose_tile(emitter, width);
  emitter->kernel.tile = arena_format(emitter->arena, "%d threads, %d x %d elements each",
                                      tile.threads, tile.chunks, width);
  emit_constant(emitter, "CHUNKS", elements / width);
  emit_constant(emitter, "CHUNKS_PER_THREAD", tile.chunks);
  emit_constant(emitter, "WIDTH", width);
  emit_grid(emitter, tile.threads,
            ceil_divide(elements / width, (int64_t)tile.threads * tile.chunks));
  emit_template(emitter, kernel_common_pointwise);

  Hook *hook = hook_open(emitter, width, "INLINE void compute(Io io, uint chunk)");
  Site *site = site_create(hook);
  site_take(site, &group->order, "chunk", true);
  site_store_all(site);
  hook_close(hook, NULL);
  return true;
}
