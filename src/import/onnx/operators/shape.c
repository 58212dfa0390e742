/* Reading values' shapes and types, and the small changes to them that many operators make. */
#include "import/onnx/operators/shape.h"

#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/data_type.h"

FritType type_of(Node *node, FritValue value) { return importer_desc(node->importer, value)->type; }

int rank_of(Node *node, FritValue value) { return importer_desc(node->importer, value)->rank; }

FritInts extents_of(Node *node, FritValue value) {
  const FritTensorDesc *desc = importer_desc(node->importer, value);
  return (FritInts){desc->extents, (size_t)desc->rank};
}

int64_t extent_of(Node *node, FritValue value, int64_t axis) {
  return extents_of(node, value).items[resolve_axis(node, axis, rank_of(node, value))];
}

int64_t span_of(Node *node, FritValue value, int first, int end) {
  int64_t product = 1;
  for (int axis = first; axis < end; axis++) {
    if (__builtin_mul_overflow(product, extent_of(node, value, axis), &product)) {
      NODE_UNSUPPORTED(node, "extents whose product overflows");
    }
  }
  return product;
}

int resolve_axis(Node *node, int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    NODE_INVALID(node, "a tensor of rank %d has no axis %" PRId64, rank, axis);
  }
  return (int)(axis < 0 ? axis + rank : axis);
}

FritInts axis_range(Node *node, int first, int end) {
  const size_t count = end > first ? (size_t)(end - first) : 0;
  int64_t *axes = ARENA_NEW(node->arena, int64_t, count);
  for (int axis = first; axis < end; axis++) axes[axis - first] = axis;
  return (FritInts){axes, count};
}

int64_t *copy_ints(Node *node, FritInts ints) {
  return arena_copy(node->arena, ints.items, ints.count, sizeof(int64_t));
}

FritInts even_parts(Node *node, int64_t whole, int64_t part, size_t count) {
  int64_t *extents = ARENA_NEW(node->arena, int64_t, count);
  for (size_t i = 0; i < count; i++) {
    extents[i] = smaller(part, whole);
    whole -= extents[i];
  }
  return (FritInts){extents, count};
}

void refuse_unless_floats(Node *node, FritValue value) {
  const FritType type = type_of(node, value);
  if (!frit_type_is_float(type)) NODE_UNSUPPORTED(node, "type %s", data_type_of(type)->name);
}

void expect_rank(Node *node, FritValue value, const char *what, int rank) {
  if (rank_of(node, value) == rank) return;
  NODE_INVALID(node, "%s has rank %d, but should have %d", what, rank_of(node, value), rank);
}

void expect_count(Node *node, size_t count, const char *what, size_t expected) {
  if (count == expected) return;
  NODE_INVALID(node, "%s has %zu entries, but should have %zu", what, count, expected);
}

FritValue align_to_axis(Node *node, FritValue value, int axis, int rank) {
  const int own_rank = rank_of(node, value);
  if (own_rank >= rank - axis) return value;
  return frit_unsqueeze(node->graph, value, axis_range(node, own_rank, rank - axis));
}

FritValue swap_axes(Node *node, FritValue value, int a, int b) {
  const int rank = rank_of(node, value);
  int64_t *order = copy_ints(node, axis_range(node, 0, rank));
  order[resolve_axis(node, a, rank)] = b;
  order[resolve_axis(node, b, rank)] = a;
  return frit_transpose(node->graph, value, (FritInts){order, (size_t)rank});
}

FritValue take_at(Node *node, FritValue value, int64_t axis, int64_t at) {
  const FritValue part = frit_slice(node->graph, value, axis, at, at + 1, 1);
  return frit_squeeze(node->graph, part, FRIT_INTS(axis));
}

FritValue positions_along(Node *node, FritValue x, int axis, FritType type) {
  const FritValue positions = frit_iota(node->graph, type, extent_of(node, x, axis));
  return align_to_axis(node, positions, axis, rank_of(node, x));
}

FritValue as_type(Node *node, FritValue value, FritType type) {
  return type_of(node, value) == type ? value : frit_cast(node->graph, value, type);
}

FritValue as_wide(Node *node, FritValue value) {
  const FritType type = type_of(node, value);
  return type == FRIT_F16 || type == FRIT_BF16 ? frit_cast(node->graph, value, FRIT_F32) : value;
}
