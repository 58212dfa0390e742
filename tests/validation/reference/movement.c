/* The reference for operators that move elements. */
#include <string.h>

#include "reference/plain.h"

Twin *plain_reshape(const Twin *x, Sizes shape) {
  Twin *result = plain_new(x, x->type, shape);
  memcpy(result->elements, x->elements, (size_t)x->count * sizeof(Interval));
  return result;
}

Twin *plain_transpose(const Twin *x, FritInts order) {
  const int rank = x->shape.rank;
  Sizes shape = x->shape;
  for (int i = 0; i < rank; i++) shape.at[i] = x->shape.at[axis_from(order.items[i], rank)];
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t position = 0; position < result->count; position++) {
    const Sizes point = point_at(&shape, position);
    Sizes source = point;
    for (int i = 0; i < rank; i++) source.at[axis_from(order.items[i], rank)] = point.at[i];
    result->elements[position] = x->elements[position_at(&x->shape, &source)];
  }
  return result;
}

Twin *plain_take(const Twin *x, int axis, const int64_t *sources, int64_t count, Interval fill) {
  Sizes shape = x->shape;
  shape.at[axis] = count;
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    Sizes point = point_at(&shape, i);
    point.at[axis] = sources[point.at[axis]];
    result->elements[i] = point.at[axis] < 0 ? fill : x->elements[position_at(&x->shape, &point)];
  }
  return result;
}

Twin *plain_steps(const Twin *x, int axis, int64_t start, int64_t count, int64_t step) {
  int64_t *sources = case_allocate(x->owner, count, sizeof(int64_t));
  for (int64_t i = 0; i < count; i++) sources[i] = (start + i * step) % x->shape.at[axis];
  return plain_take(x, axis, sources, count, UNKNOWN);
}

static Twin *finish_view(const Twin *result, FritValue value, const char *name, FritInts ints,
                         Twin *x) {
  const char *call = case_format(x->owner, "%s%s", name, ints_text(x, ints));
  return plain_finish(result, x->type, value, call, OPERANDS(x));
}

Twin *twin_reshape(Twin *x, FritInts extents) {
  Sizes shape = sizes_from(extents);
  for (int axis = 0; axis < shape.rank; axis++) {
    if (shape.at[axis] == -1) shape.at[axis] = x->count / -sizes_product(&shape);
  }
  const FritValue value = frit_reshape(graph_of(x), x->value, extents);
  return finish_view(plain_reshape(x, shape), value, "reshape", extents, x);
}

Twin *twin_squeeze(Twin *x, FritInts axes) {
  const Sizes shape = sizes_without(&x->shape, mask_from(axes, x->shape.rank));
  const FritValue value = frit_squeeze(graph_of(x), x->value, axes);
  return finish_view(plain_reshape(x, shape), value, "squeeze", axes, x);
}

Twin *twin_unsqueeze(Twin *x, FritInts axes) {
  Sizes shape = {.rank = x->shape.rank + (int)axes.count};
  const unsigned mask = mask_from(axes, shape.rank);
  for (int axis = 0, old = 0; axis < shape.rank; axis++) {
    shape.at[axis] = mask >> axis & 1 ? 1 : x->shape.at[old++];
  }
  const FritValue value = frit_unsqueeze(graph_of(x), x->value, axes);
  return finish_view(plain_reshape(x, shape), value, "unsqueeze", axes, x);
}

Twin *twin_transpose(Twin *x, FritInts order) {
  const FritValue value = frit_transpose(graph_of(x), x->value, order);
  return finish_view(plain_transpose(x, order), value, "transpose", order, x);
}

Twin *twin_broadcast(Twin *x, FritInts extents) {
  const Sizes other = sizes_from(extents);
  Twin *result = plain_new(x, x->type, sizes_broadcast(&x->shape, &other));
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&result->shape, i);
    result->elements[i] = x->elements[position_at(&x->shape, &point)];
  }
  const FritValue value = frit_broadcast(graph_of(x), x->value, extents);
  return finish_view(result, value, "broadcast", extents, x);
}

Twin *twin_tile(Twin *x, FritInts repeats) {
  const Twin *result = x;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    result = plain_steps(result, axis, 0, x->shape.at[axis] * repeats.items[axis], 1);
  }
  return finish_view(result, frit_tile(graph_of(x), x->value, repeats), "tile", repeats, x);
}

static int64_t slice_bound(int64_t bound, int64_t extent, int64_t step) {
  const int64_t least = step < 0 ? -1 : 0;
  const int64_t counted = bound < 0 ? bound + extent : bound;
  if (counted < least) return least;
  return counted > least + extent ? least + extent : counted;
}

Twin *twin_slice(Twin *x, int axis, int64_t start, int64_t end, int64_t step) {
  const int along = axis_from(axis, x->shape.rank);
  const int64_t first = slice_bound(start, x->shape.at[along], step);
  const int64_t stop = slice_bound(end, x->shape.at[along], step);
  int64_t count = 0;
  for (Wide at = first; step > 0 ? at < stop : at > stop; at += step) count++;
  const FritValue value = frit_slice(graph_of(x), x->value, axis, start, end, step);
  return finish_view(plain_steps(x, along, first, count, step), value, "slice",
                     FRIT_INTS(axis, start, end, step), x);
}

void twin_split(Twin *x, int axis, FritInts extents, Twin **parts) {
  FritValue *values = case_allocate(x->owner, (int64_t)extents.count, sizeof(FritValue));
  frit_split(graph_of(x), x->value, axis, extents, values);
  int64_t start = 0;
  for (size_t i = 0; i < extents.count; start += extents.items[i++]) {
    const Twin *part = plain_steps(x, axis_from(axis, x->shape.rank), start, extents.items[i], 1);
    parts[i] = finish_view(part, values[i], "split", FRIT_INTS(axis, start), x);
  }
}

Twin *twin_concat(Twin *const *parts, int count, int axis) {
  const Twin *first = parts[0];
  const int along = axis_from(axis, first->shape.rank);
  FritValue *values = case_allocate(first->owner, count, sizeof(FritValue));
  Twin **operands = (Twin **)case_allocate(first->owner, count + 1, sizeof(Twin *));
  Sizes shape = first->shape;
  shape.at[along] = 0;
  for (int i = 0; i < count; i++) {
    values[i] = parts[i]->value;
    operands[i] = parts[i];
    shape.at[along] += parts[i]->shape.at[along];
  }
  Twin *result = plain_new(first, first->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    Sizes point = point_at(&shape, i);
    Twin *const *part = parts;
    while (point.at[along] >= (*part)->shape.at[along])
      point.at[along] -= (*part++)->shape.at[along];
    result->elements[i] = (*part)->elements[position_at(&(*part)->shape, &point)];
  }
  const FritValue value = frit_concat(graph_of(first), values, (size_t)count, axis);
  return plain_finish(result, first->type, value, case_format(first->owner, "concat(%d)", axis),
                      operands);
}

static int64_t padded_source(FritPadMode mode, int64_t at, int64_t extent) {
  while (at < 0 || at >= extent) {
    if (mode == FRIT_PAD_CONSTANT) return -1;
    if (mode == FRIT_PAD_EDGE || extent == 1) return at < 0 ? 0 : extent - 1;
    if (mode == FRIT_PAD_WRAP) at += at < 0 ? extent : -extent;
    if (mode == FRIT_PAD_REFLECT) at = at < 0 ? -at : 2 * (extent - 1) - at;
  }
  return at;
}

static Twin *pad_axis(const Twin *x, int axis, int64_t before, int64_t after, FritPadMode mode,
                      Interval fill) {
  const int64_t skipped = before < 0 ? -before : 0;
  const int64_t kept = x->shape.at[axis] - skipped + (after < 0 ? after : 0);
  const int64_t count = x->shape.at[axis] + before + after;
  int64_t *sources = case_allocate(x->owner, count, sizeof(int64_t));
  for (int64_t i = 0; i < count; i++) {
    const int64_t source = padded_source(mode, i - before - skipped, kept);
    sources[i] = source < 0 ? source : source + skipped;
  }
  return plain_take(x, axis, sources, count, fill);
}

Twin *twin_pad(Twin *x, FritInts pads, FritPadMode mode, Twin *fill) {
  const Twin *result = x;
  for (int axis = 0; axis < x->shape.rank; axis++) {
    result = pad_axis(result, axis, pads.items[axis], pads.items[x->shape.rank + axis], mode,
                      fill ? fill->elements[0] : exactly(0));
  }
  const FritValue value = frit_pad(graph_of(x), x->value, pads, mode, value_of(fill));
  const char *call = case_format(x->owner, "pad(%s, mode %d)", ints_text(x, pads), mode);
  return plain_finish(result, x->type, value, call, OPERANDS(x, fill));
}

/* Negative if the index is not known. */
static int64_t place_of_index(Interval index, int64_t extent) {
  const Number counted = index.low < 0 ? index.low + extent : index.low;
  return is_exact(index) ? (int64_t)fminl(fmaxl(counted, 0), extent - 1) : -1;
}

Twin *twin_gather(Twin *x, Twin *indices, int axis) {
  const int along = axis_from(axis, x->shape.rank);
  int64_t *sources = case_allocate(x->owner, indices->count, sizeof(int64_t));
  for (int64_t i = 0; i < indices->count; i++) {
    sources[i] = place_of_index(indices->elements[i], x->shape.at[along]);
  }
  Sizes shape = {0};
  for (int i = 0; i < x->shape.rank; i++) {
    if (i != along) shape.at[shape.rank++] = x->shape.at[i];
    for (int j = 0; i == along && j < indices->shape.rank; j++) {
      shape.at[shape.rank++] = indices->shape.at[j];
    }
  }
  const Twin *result = plain_reshape(plain_take(x, along, sources, indices->count, UNKNOWN), shape);
  const FritValue value = frit_gather(graph_of(x), x->value, indices->value, axis);
  return plain_finish(result, x->type, value, case_format(x->owner, "gather(%d)", axis),
                      OPERANDS(x, indices));
}

static Interval element_at(const Twin *x, const Sizes *point) {
  for (int axis = 0; axis < point->rank; axis++) {
    if (point->at[axis] < 0) return UNKNOWN;
  }
  return x->elements[position_at(&x->shape, point)];
}

Twin *plain_gather_elements(const Twin *x, const Twin *indices, int axis) {
  const int along = axis_from(axis, x->shape.rank);
  Twin *result = plain_new(x, x->type, indices->shape);
  for (int64_t i = 0; i < result->count; i++) {
    Sizes point = point_at(&result->shape, i);
    point.at[along] = place_of_index(indices->elements[i], x->shape.at[along]);
    result->elements[i] = element_at(x, &point);
  }
  return result;
}

Twin *twin_gather_elements(Twin *x, Twin *indices, int axis) {
  const Twin *result = plain_gather_elements(x, indices, axis);
  const FritValue value = frit_gather_elements(graph_of(x), x->value, indices->value, axis);
  return plain_finish(result, x->type, value, case_format(x->owner, "gather_elements(%d)", axis),
                      OPERANDS(x, indices));
}

Twin *plain_gather_nd(const Twin *x, const Twin *indices, int batch_rank) {
  Sizes lookups = indices->shape;
  const int depth = (int)lookups.at[--lookups.rank];
  Sizes shape = lookups;
  for (int axis = batch_rank + depth; axis < x->shape.rank; axis++) {
    shape.at[shape.rank++] = x->shape.at[axis];
  }
  Twin *result = plain_new(x, x->type, shape);
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&shape, i);
    const Interval *lookup =
        indices->elements + i / (result->count / sizes_product(&lookups)) * depth;
    Sizes source = point;
    source.rank = batch_rank;
    for (int j = 0; j < depth; j++) {
      source.at[source.rank++] = place_of_index(lookup[j], x->shape.at[batch_rank + j]);
    }
    for (int axis = lookups.rank; axis < shape.rank; axis++)
      source.at[source.rank++] = point.at[axis];
    result->elements[i] = element_at(x, &source);
  }
  return result;
}

Twin *twin_gather_nd(Twin *x, Twin *indices, int batch_rank) {
  const Twin *result = plain_gather_nd(x, indices, batch_rank);
  const FritValue value = frit_gather_nd(graph_of(x), x->value, indices->value, batch_rank);
  return plain_finish(result, x->type, value, case_format(x->owner, "gather_nd(%d)", batch_rank),
                      OPERANDS(x, indices));
}

Twin *twin_one_hot(Twin *indices, int64_t depth, int axis) {
  Sizes flat = {.rank = indices->shape.rank + 1};
  const int along = axis_from(axis, flat.rank);
  for (int i = 0; i < flat.rank; i++)
    flat.at[i] = i == along ? 1 : indices->shape.at[i - (i > along)];
  Sizes shape = flat;
  shape.at[along] = depth;
  Twin *result = plain_new(indices, FRIT_BOOL, shape);
  for (int64_t i = 0; i < result->count; i++) {
    const Sizes point = point_at(&shape, i);
    const Interval index = indices->elements[position_at(&flat, &point)];
    const bool is_hot = index.low == point.at[along] || index.low == point.at[along] - depth;
    result->elements[i] = is_exact(index) ? exactly(is_hot) : UNKNOWN;
  }
  const FritValue value = frit_one_hot(graph_of(indices), indices->value, depth, axis);
  return plain_finish(result, FRIT_BOOL, value, "one_hot", OPERANDS(indices));
}

Twin *twin_triangle(Twin *x, int64_t diagonal, bool upper) {
  Twin *result = plain_reshape(x, x->shape);
  for (int64_t i = 0; i < x->count; i++) {
    const Sizes point = point_at(&x->shape, i);
    const int64_t own = point.at[point.rank - 1] - point.at[point.rank - 2];
    if (upper ? own < diagonal : own > diagonal) result->elements[i] = exactly(0);
  }
  const FritValue value = frit_triangle(graph_of(x), x->value, diagonal, upper);
  return finish_view(result, value, "triangle", FRIT_INTS(diagonal, upper), x);
}

/* Where an element of the form with more pixels lies in the form with more channels. */
static int64_t deep_position(const Twin *wide, int64_t position, const Twin *deep, int64_t block,
                             FritBlockOrder order) {
  const Sizes point = point_at(&wide->shape, position);
  const int64_t pixel = point.at[2] % block * block + point.at[3] % block;
  const int64_t channel = order == FRIT_BLOCK_PIXELS_FIRST ? pixel * wide->shape.at[1] + point.at[1]
                                                           : point.at[1] * block * block + pixel;
  const Sizes source = SIZES(point.at[0], channel, point.at[2] / block, point.at[3] / block);
  return position_at(&deep->shape, &source);
}

Twin *twin_depth_to_space(Twin *x, int64_t block, FritBlockOrder order) {
  const int64_t *old = x->shape.at;
  Twin *result = plain_new(
      x, x->type, (Sizes)SIZES(old[0], old[1] / block / block, old[2] * block, old[3] * block));
  for (int64_t i = 0; i < x->count; i++)
    result->elements[i] = x->elements[deep_position(result, i, x, block, order)];
  const FritValue value = frit_depth_to_space(graph_of(x), x->value, block, order);
  return finish_view(result, value, "depth_to_space", FRIT_INTS(block, order), x);
}

Twin *twin_space_to_depth(Twin *x, int64_t block, FritBlockOrder order) {
  const int64_t *old = x->shape.at;
  Twin *result = plain_new(
      x, x->type, (Sizes)SIZES(old[0], old[1] * block * block, old[2] / block, old[3] / block));
  for (int64_t i = 0; i < x->count; i++)
    result->elements[deep_position(x, i, result, block, order)] = x->elements[i];
  const FritValue value = frit_space_to_depth(graph_of(x), x->value, block, order);
  return finish_view(result, value, "space_to_depth", FRIT_INTS(block, order), x);
}
