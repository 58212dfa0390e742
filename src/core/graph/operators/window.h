/* The geometry of a sliding window, which convolutions and pools share. */
#ifndef FRIT_CORE_GRAPH_OPERATORS_WINDOW_H
#define FRIT_CORE_GRAPH_OPERATORS_WINDOW_H

#include "core/graph/lower.h"

/* Along one axis, tap t of window w reads element w × stride + t × dilation - before. */
typedef struct Slide {
  int64_t extent; /* Of the tensor that it slides over. */
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
  int64_t count; /* Of windows. */
} Slide;

typedef struct Window {
  int rank;
  Slide slides[FRIT_MAX_SPATIAL_RANK];
} Window;

/* Checks the options and fills in their defaults. `x` is [N, C, …]. Leaves each `count` unset. */
Window read_window(Graph *graph, Value x, const int64_t *taps, const int64_t *strides,
                   const int64_t *dilations, const int64_t *pads);

/* From a window's first tap to its last, inclusive. */
static inline int64_t slide_span(const Slide *slide) {
  return (slide->taps - 1) * slide->dilation + 1;
}

/* Divides padding between both ends, as one of the SAME kinds does. */
void share_padding(Slide *slide, FritPadding padding, int64_t total);

/* Settles the padding and counts the windows. */
void fit_window(Graph *graph, Window *window, FritPadding padding, bool ceil_mode);

/* Appends an axis for the windows along each spatial axis, then one for the taps, to a view's
 * shape. Sets the view's spatial positions, and its test that they are inside the source. */
void append_window(Graph *graph, const Window *window, Shape *shape, View *view);

#endif
