/* Checks and arithmetic of sliding windows. */
#include "core/graph/operators/window.h"

static int64_t read_step(Graph *graph, int64_t step, const char *role) {
  return larger(read_number(graph, step, role, 0, INT32_MAX), 1);
}

Window read_window(Graph *graph, Value x, const int64_t *taps, const int64_t *strides,
                   const int64_t *dilations, const int64_t *pads) {
  Window window = {.rank = x->shape.rank - FIRST_SPATIAL_AXIS};
  for (int i = 0; i < window.rank; i++) {
    Slide *slide = &window.slides[i];
    slide->extent = extent_of(x, FIRST_SPATIAL_AXIS + i);
    slide->taps = read_number(graph, taps[i], "a window's extent", 1, MAX_ELEMENTS);
    slide->stride = read_step(graph, strides[i], "a stride");
    slide->dilation = read_step(graph, dilations[i], "a dilation");
    slide->before = read_number(graph, pads[i], "a pad", -INT32_MAX, INT32_MAX);
    slide->after = read_number(graph, pads[window.rank + i], "a pad", -INT32_MAX, INT32_MAX);
    multiply_extents(graph, slide->taps, slide->dilation);
  }
  return window;
}

void share_padding(Slide *slide, FritPadding padding, int64_t total) {
  slide->before =
      padding == FRIT_PADDING_SAME_UPPER ? floor_divide(total, 2) : ceil_divide(total, 2);
  slide->after = total - slide->before;
}

static int64_t count_windows(const Slide *slide, bool ceil_mode) {
  const int64_t travel = slide->before + slide->extent + slide->after - slide_span(slide);
  if (!ceil_mode) return floor_divide(travel, slide->stride) + 1;
  const int64_t last = ceil_divide(travel, slide->stride);
  return last * slide->stride < slide->before + slide->extent ? last + 1 : last;
}

void fit_window(Graph *graph, Window *window, FritPadding padding, bool ceil_mode) {
  read_number(graph, padding, "the padding", FRIT_PADDING_EXPLICIT, FRIT_PADDING_SAME_LOWER);
  for (int i = 0; i < window->rank; i++) {
    Slide *slide = &window->slides[i];
    if (padding == FRIT_PADDING_EXPLICIT) {
      slide->count = larger(count_windows(slide, ceil_mode), 0);
    } else {
      slide->count = ceil_divide(slide->extent, slide->stride);
      const int64_t reach = (slide->count - 1) * slide->stride + slide_span(slide);
      share_padding(slide, padding, larger(reach - slide->extent, 0));
    }
    REQUIRE(graph, slide->count > 0 || slide->extent == 0,
            "the window spans %" PRId64 " along axis %d, but the padded input has only %" PRId64,
            slide_span(slide), FIRST_SPATIAL_AXIS + i,
            slide->before + slide->extent + slide->after);
  }
}

void append_window(Graph *graph, const Window *window, Shape *shape, View *view) {
  IndexPool *pool = pool_of(graph);
  view->valid = index_constant(pool, 1);
  for (int i = 0; i < window->rank; i++) {
    const Slide *slide = &window->slides[i];
    const int window_axis = shape->rank + i;
    const int tap_axis = window_axis + window->rank;
    shape->extents[window_axis] = slide->count;
    shape->extents[tap_axis] = slide->taps;
    const Index *start = index_affine(pool, index_variable(pool, window_axis, slide->count),
                                      slide->stride, -slide->before);
    const Index *position = index_multiply_add(pool, index_variable(pool, tap_axis, slide->taps),
                                               slide->dilation, start);
    view->point.at[FIRST_SPATIAL_AXIS + i] = position;
    view->valid = index_and(pool, view->valid, index_within(pool, position, 0, slide->extent));
  }
  shape->rank += 2 * window->rank;
}
