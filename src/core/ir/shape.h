/* Shapes, sets of their axes, and symbolic points in them. */
#ifndef FRIT_CORE_IR_SHAPE_H
#define FRIT_CORE_IR_SHAPE_H

#include "core/ir/index.h"

/* More than a tensor's rank, since windows and products add axes. */
enum { MAX_AXES = 16 };

/* Extents, strides and element counts stay below this, so that bytes and sums of a few fit. */
#define MAX_ELEMENTS (INT64_C(1) << 56)

typedef struct Shape {
  int rank;
  int64_t extents[MAX_AXES];
} Shape;

/* The product of `count` extents from axis `first`, and of all. It saturates at INT64_MAX. */
int64_t shape_product(const Shape *shape, int first, int count);
int64_t shape_elements(const Shape *shape);
bool shape_equal(const Shape *a, const Shape *b);

/* Adds `count` axes of `source`, from `first`. */
void shape_append(Shape *shape, const Shape *source, int first, int count);

/* Bit N stands for axis N. */
typedef uint32_t Axes;

static inline bool axes_have(Axes axes, int axis) { return axes >> axis & 1; }
static inline Axes axes_range(int first, int count) { return ((1U << count) - 1) << first; }
static inline Axes one_axis(int axis) { return axes_range(axis, 1); }

/* The product of the extents of `axes`. */
int64_t shape_product_of(const Shape *shape, Axes axes);

/* An expression for each axis of some shape. Entries past its rank are NULL. */
typedef struct Point {
  const Index *at[MAX_AXES];
} Point;

/* Variable N for each axis N. */
Point point_of_axes(IndexPool *pool, const Shape *shape);

/* Between `count` axes from `first` and their row-major position. */
const Index *point_flatten(IndexPool *pool, const Point *point, const Shape *shape, int first,
                           int count);
void point_unflatten(IndexPool *pool, const Index *position, const Shape *shape, int first,
                     int count, Point *point);

/* The point with the same row-major position in a shape with as many elements. */
Point point_reshape(IndexPool *pool, const Point *point, const Shape *from, const Shape *to);

Point point_substitute(IndexPool *pool, const Point *point, const Index *const *values);
bool point_equal(const Point *a, const Point *b);

#endif
