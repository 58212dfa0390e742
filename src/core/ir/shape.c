/* Arithmetic on shapes and points. */
#include "core/ir/shape.h"

#include <string.h>

#include "core/base/arithmetic.h"

int64_t shape_product_of(const Shape *shape, Axes axes) {
  int64_t product = 1;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (axes_have(axes, axis) && __builtin_mul_overflow(product, shape->extents[axis], &product)) {
      product = INT64_MAX;
    }
  }
  return product;
}

int64_t shape_product(const Shape *shape, int first, int count) {
  return shape_product_of(shape, axes_range(first, count));
}

int64_t shape_elements(const Shape *shape) { return shape_product(shape, 0, shape->rank); }

bool shape_equal(const Shape *a, const Shape *b) {
  return a->rank == b->rank &&
         memcmp(a->extents, b->extents, (size_t)a->rank * sizeof(a->extents[0])) == 0;
}

void shape_append(Shape *shape, const Shape *source, int first, int count) {
  for (int i = 0; i < count; i++) shape->extents[shape->rank++] = source->extents[first + i];
}

Point point_of_axes(IndexPool *pool, const Shape *shape) {
  Point point = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    point.at[axis] = index_variable(pool, axis, shape->extents[axis]);
  }
  return point;
}

const Index *point_flatten(IndexPool *pool, const Point *point, const Shape *shape, int first,
                           int count) {
  const Index *position = index_constant(pool, 0);
  for (int axis = first; axis < first + count; axis++) {
    position = index_multiply_add(pool, position, shape->extents[axis], point->at[axis]);
  }
  return position;
}

void point_unflatten(IndexPool *pool, const Index *position, const Shape *shape, int first,
                     int count, Point *point) {
  /* The slowest axis that has any extent takes what is left, with no remainder to compute. */
  int slowest = first;
  while (slowest < first + count && shape->extents[slowest] < 2) slowest++;
  int64_t stride = 1;
  for (int axis = first + count - 1; axis >= first; axis--) {
    const int64_t extent = larger(shape->extents[axis], 1);
    const Index *high = index_divide(pool, position, stride);
    point->at[axis] = axis == slowest ? high : index_modulo(pool, high, extent);
    stride *= extent;
  }
}

/* Works on one run of axes at a time, where both shapes have the same product. An axis that the
 * reshape leaves alone then keeps its expression, whatever is known of that expression's range. */
Point point_reshape(IndexPool *pool, const Point *point, const Shape *from, const Shape *to) {
  Point result = {0};
  for (int axis = 0; axis < to->rank; axis++) result.at[axis] = index_constant(pool, 0);
  if (shape_elements(to) == 0) return result;
  int from_first = 0;
  int to_first = 0;
  while (from_first < from->rank && to_first < to->rank) {
    int from_count = 1;
    int to_count = 1;
    for (;;) {
      const int64_t taken = shape_product(from, from_first, from_count);
      const int64_t given = shape_product(to, to_first, to_count);
      if (taken < given && from_first + from_count < from->rank) {
        from_count++;
      } else if (given < taken && to_first + to_count < to->rank) {
        to_count++;
      } else {
        break;
      }
    }
    const Index *position = point_flatten(pool, point, from, from_first, from_count);
    point_unflatten(pool, position, to, to_first, to_count, &result);
    from_first += from_count;
    to_first += to_count;
  }
  return result;
}

Point point_substitute(IndexPool *pool, const Point *point, const Index *const *values) {
  Point result = {0};
  for (int axis = 0; axis < MAX_AXES && point->at[axis]; axis++) {
    result.at[axis] = index_substitute(pool, point->at[axis], values);
  }
  return result;
}

bool point_equal(const Point *a, const Point *b) { return memcmp(a, b, sizeof(*a)) == 0; }
