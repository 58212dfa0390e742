/* The checks of an operator's arguments, and their messages. */
#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/graph/builder.h"

const char *shape_text(Graph *graph, const Shape *shape) {
  Text text = {.arena = &graph->arena};
  for (int axis = 0; axis < shape->rank; axis++) {
    text_append(&text, "%s%" PRId64, axis ? "," : "", shape->extents[axis]);
  }
  return arena_format(&graph->arena, "[%s]", text_string(&text));
}

const char *value_text(Graph *graph, Value value) {
  return arena_format(&graph->arena, "%s%s", frit_type_name(value->type),
                      shape_text(graph, &value->shape));
}

static const char *domain_text(Domain domain) {
  switch (domain) {
    case DOMAIN_FLOATS: return "floats";
    case DOMAIN_INTEGERS: return "integers";
    case DOMAIN_BOOLS: return "bools";
    case DOMAIN_BITS: return "integers or bools";
    default: return "floats or integers";
  }
}

void require_type(Graph *graph, FritType type, const char *role, Domain domain) {
  REQUIRE(graph, frit_type_name(type), "%s has type %d, which is no type", role, (int)type);
  REQUIRE(graph, domain_has(domain, type), "%s has type %s, but must hold %s", role,
          frit_type_name(type), domain_text(domain));
}

void require_positions(Graph *graph, FritType type, int64_t count) {
  require_type(graph, type, "the result", DOMAIN_INTEGERS);
  const uint64_t most = (uint64_t)scalar_identity(FRIT_OP_MIN, type).integer;
  REQUIRE(graph, count == 0 || (uint64_t)count - 1 <= most, "%s cannot number %" PRId64 " elements",
          frit_type_name(type), count);
}

Value operand(Graph *graph, FritValue id, const char *role, Domain domain) {
  REQUIRE(graph, id != FRIT_NONE, "%s is FRIT_NONE, but needs a value", role);
  const GraphTensor *tensor = graph_find_tensor(graph, id);
  REQUIRE(graph, tensor, "%s is value %" PRIu32 ", which the graph does not have", role, id);
  require_type(graph, tensor->value->type, role, domain);
  return tensor->value;
}

Value operand_of(Graph *graph, FritValue id, const char *role, FritType type) {
  const Value value = operand(graph, id, role, DOMAIN_ALL);
  REQUIRE(graph, value->type == type, "%s has type %s, but must have type %s", role,
          frit_type_name(value->type), frit_type_name(type));
  return value;
}

Value optional_operand(Graph *graph, FritValue id, const char *role, Domain domain) {
  return id == FRIT_NONE ? NULL : operand(graph, id, role, domain);
}

Value optional_operand_of(Graph *graph, FritValue id, const char *role, FritType type) {
  return id == FRIT_NONE ? NULL : operand_of(graph, id, role, type);
}

void require_rank(Graph *graph, Value value, const char *role, int least, int most) {
  if (value->shape.rank >= least && value->shape.rank <= most) return;
  const char *text = value_text(graph, value);
  if (least == most) INVALID(graph, "%s is %s, but must have rank %d", role, text, least);
  INVALID(graph, "%s is %s, but must have a rank from %d to %d", role, text, least, most);
}

void require_shape(Graph *graph, Value value, const char *role, const Shape *shape) {
  REQUIRE(graph, !value || shape_equal(&value->shape, shape), "%s is %s, but must have shape %s",
          role, value_text(graph, value), shape_text(graph, shape));
}

void require_broadcast(Graph *graph, Value value, const char *role, const Shape *shape) {
  if (!value) return;
  const int added = shape->rank - value->shape.rank;
  bool fits = added >= 0;
  for (int axis = 0; fits && axis < value->shape.rank; axis++) {
    const int64_t extent = value->shape.extents[axis];
    fits = extent == 1 || extent == shape->extents[added + axis];
  }
  REQUIRE(graph, fits, "%s is %s, which does not broadcast to %s", role, value_text(graph, value),
          shape_text(graph, shape));
}

int64_t read_number(Graph *graph, int64_t number, const char *role, int64_t least, int64_t most) {
  REQUIRE(graph, number >= least, "%s is %" PRId64 ", but must be at least %" PRId64, role, number,
          least);
  REQUIRE(graph, number <= most, "%s is %" PRId64 ", but must be at most %" PRId64, role, number,
          most);
  return number;
}

int read_axis(Graph *graph, int64_t axis, int rank) {
  REQUIRE(graph, axis >= -rank && axis < rank, "a tensor of rank %d has no axis %" PRId64, rank,
          axis);
  return (int)(axis < 0 ? axis + rank : axis);
}

Axes read_axes(Graph *graph, FritInts axes, int rank) {
  const int64_t *items = read_list(graph, axes, "axes", axes.count);
  Axes set = 0;
  for (size_t i = 0; i < axes.count; i++) {
    const int axis = read_axis(graph, items[i], rank);
    REQUIRE(graph, !axes_have(set, axis), "axis %d is listed twice", axis);
    set |= one_axis(axis);
  }
  return set;
}

const int64_t *read_list(Graph *graph, FritInts list, const char *role, size_t count) {
  REQUIRE(graph, list.count == count, "the list of %s has %zu items, but needs %zu", role,
          list.count, count);
  REQUIRE(graph, list.items || count == 0, "the list of %s is NULL", role);
  return list.items;
}

Shape read_shape(Graph *graph, FritInts extents) {
  const int64_t *items = read_list(graph, extents, "extents", extents.count);
  if (extents.count > FRIT_MAX_RANK) {
    UNSUPPORTED(graph, "a shape has %zu axes, but %d is the most", extents.count, FRIT_MAX_RANK);
  }
  Shape shape = {.rank = (int)extents.count};
  int64_t room = 1;
  for (int axis = 0; axis < shape.rank; axis++) {
    shape.extents[axis] = read_number(graph, items[axis], "an extent", 0, MAX_ELEMENTS);
    if (items[axis]) room = multiply_extents(graph, room, items[axis]);
  }
  return shape;
}

void read_options(Graph *graph, const void *given, const char *type, size_t size, void *options) {
  arena_require(&graph->arena, sized_struct_read(given, type, size, options));
}

int64_t multiply_extents(Graph *graph, int64_t a, int64_t b) {
  int64_t product = 0;
  REQUIRE(graph, !__builtin_mul_overflow(a, b, &product) && product <= MAX_ELEMENTS,
          "a size of %" PRId64 " times %" PRId64 " is too large for any memory", a, b);
  return product;
}
