/* Shrinks greedily, since each try may compile kernels. */
#include "generator/generator.h"

typedef struct Search {
  Recipe best;
  bool (*fails)(Recipe);
} Search;

static bool accepts(Search *search, Recipe simpler) {
  const bool fails = search->fails(simpler);
  if (fails) search->best = simpler;
  return fails;
}

static bool skip_steps(Search *search) {
  bool has_shrunk = false;
  for (uint32_t step = 1U << (MAX_STEPS - 1); step; step >>= 1) {
    Recipe simpler = search->best;
    simpler.skipped_steps |= step;
    if (!(search->best.skipped_steps & step)) has_shrunk |= accepts(search, simpler);
  }
  return has_shrunk;
}

static void spare_twists(Search *search) {
  for (uint32_t twist = 1; twist <= LAST_TWIST; twist <<= 1) {
    Recipe simpler = search->best;
    simpler.spared_twists |= twist;
    accepts(search, simpler);
  }
}

static void shorten_axes(Search *search) {
  static const int EXTENTS[] = {2, 3, 8, 17, 64};
  for (int i = 0; i < LENGTH(EXTENTS); i++) {
    Recipe simpler = search->best;
    simpler.max_extent = EXTENTS[i];
    if (accepts(search, simpler)) return;
  }
}

Recipe shrink_recipe(Recipe recipe, bool (*fails)(Recipe)) {
  Search search = {recipe, fails};
  skip_steps(&search);
  spare_twists(&search);
  shorten_axes(&search);
  while (skip_steps(&search)) continue;
  return search.best;
}
