/* Chooses the order in which each group walks its domain, and the strides of every tensor that the
 * graph leaves open. A result lies as its kernel produces it, unless a contraction needs another
 * axis to be fastest; a prepared constant lies as its reader walks. */
#include <math.h>

#include "core/fusion/cost.h"
#include "core/fusion/plan.h"

enum { HALVES_PER_VECTOR = VECTOR_BYTES / sizeof(uint16_t) };

/* Sorts the axes that have more than one element by falling key. Ties keep their order. */
static AxisList sort_axes(const Shape *shape, const double *keys) {
  AxisList list = {0};
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->extents[axis] < 2) continue;
    int at = list.count++;
    for (; at > 0 && keys[list.axes[at - 1]] < keys[axis]; at--) list.axes[at] = list.axes[at - 1];
    list.axes[at] = axis;
  }
  return list;
}

/* An offset at a position along one axis, with every other variable 0. */
static int64_t offset_at(IndexPool *pool, const Index *offset, int axis, int64_t position) {
  const Index *values[LOOKUP_VARIABLE + MAX_LOOKUPS];
  values[0] = index_constant(pool, 0);
  for (size_t i = 1; i < COUNT_OF(values); i++) values[i] = values[0];
  values[axis] = index_constant(pool, position);
  return index_substitute(pool, offset, values)->number;
}

/* How far an offset moves with one step along an axis: the first step, or else the mean one. */
static double stride_along(IndexPool *pool, const Index *offset, int axis, int64_t extent) {
  const int64_t start = offset_at(pool, offset, axis, 0);
  const int64_t first = offset_at(pool, offset, axis, 1) - start;
  const int64_t whole = offset_at(pool, offset, axis, extent - 1) - start;
  return fabs(first ? (double)first : (double)whole / (double)(extent - 1));
}

AxisList order_of_access(Plan *plan, const Group *group, const Tensor *tensor, const Point *point) {
  const Index *offset = tensor_offset(&plan->program.indices, tensor, point);
  double keys[MAX_AXES] = {0};
  double next = 0;
  for (int axis = group->domain.rank - 1; axis >= 0; axis--) {
    if (group->domain.extents[axis] < 2) continue;
    const double stride =
        stride_along(&plan->program.indices, offset, axis, group->domain.extents[axis]);
    next = keys[axis] = stride > 0 ? stride : next; /* An axis that repeats stays by the next. */
  }
  return sort_axes(&group->domain, keys);
}

/* A tensor's axes, ordered by the fastest of the group's axes that each depends on. */
static AxisList order_as_walked(const Group *group, const Tensor *tensor, const Point *point) {
  double keys[MAX_AXES] = {0};
  for (int axis = 0; axis < tensor->value->shape.rank; axis++) {
    keys[axis] = MAX_AXES + 1;
    for (int i = 0; i < group->order.count; i++) {
      if (point->at[axis]->variables & index_variable_bit(group->order.axes[i])) {
        keys[axis] = MAX_AXES - i;
      }
    }
  }
  return sort_axes(&tensor->value->shape, keys);
}

static void set_dense_layout(Tensor *tensor, const AxisList *order) {
  int64_t stride = 1;
  for (int i = order->count - 1; i >= 0; i--) {
    tensor->strides[order->axes[i]] = stride;
    stride *= tensor->value->shape.extents[order->axes[i]];
  }
  tensor->bytes = (uint64_t)stride * frit_type_size(tensor->value->type);
  tensor->alignment = VECTOR_BYTES;
  tensor->has_layout = true;
}

static void set_port_layout(Tensor *tensor) {
  const FritTensorDesc *desc = &tensor->port->desc;
  for (int axis = 0; axis < desc->rank; axis++) tensor->strides[axis] = desc->strides[axis];
  tensor->bytes = frit_desc_bytes(desc);
  /* Frit places constants itself. */
  tensor->alignment = tensor->value->kind == PRIMITIVE_CONSTANT ? VECTOR_BYTES : desc->alignment;
  tensor->has_layout = true;
}

/* The axis of a load that moves in step with the last of the domain's `axes`, or -1. */
static int axis_in_step(Plan *plan, const Group *group, const Term *load, Axes axes) {
  int last = group->domain.rank - 1;
  while (last >= 0 && (!axes_have(axes, last) || group->domain.extents[last] < 2)) last--;
  if (last < 0) return -1;
  const Index *variable = index_variable(&plan->program.indices, last, group->domain.extents[last]);
  for (int axis = load->value->shape.rank - 1; axis >= 0; axis--) {
    if (index_step(load->point.at[axis], variable) == 1) return axis;
  }
  return -1;
}

/* The axis that a contraction among the tensor's readers needs in place of `fastest`, or -1. It can
 * copy along its depth, or along its rows if no window shifts them and they are not bytes. */
static int wanted_axis(Plan *plan, const Tensor *tensor, int fastest) {
  for (size_t i = 0; i < tensor->readers.count; i++) {
    const Group *reader = tensor->readers.items[i];
    for (size_t side = 0; reader->kind == GROUP_CONTRACTION && side < 2; side++) {
      const Term *load = reader->operands.items[side];
      if (load->kind != TERM_LOAD || load->tensor != tensor) continue;
      const int wanted = axis_in_step(plan, reader, load, reader->summed);
      const Index *along = load->point.at[fastest];
      const bool suits_rows = !(along->variables & reader->summed) && index_is(load->index, 1) &&
                              load->type != FRIT_I8 &&
                              tensor->value->shape.extents[fastest] % HALVES_PER_VECTOR == 0;
      if (wanted >= 0 && wanted != fastest && !suits_rows) return wanted;
    }
  }
  return -1;
}

static void lay_out_store(Plan *plan, const Group *group, const Store *store) {
  AxisList order = order_as_walked(group, store->tensor, &store->point);
  const bool may_differ = !has_products(group) && order.count > 1;
  const int wanted = may_differ ? wanted_axis(plan, store->tensor, fastest_of(&order)) : -1;
  for (int i = 0; i + 1 < order.count; i++) {
    if (order.axes[i] != wanted) continue;
    order.axes[i] = order.axes[i + 1];
    order.axes[i + 1] = wanted;
  }
  set_dense_layout(store->tensor, &order);
}

/* Follows the load that varies along the most of the domain, and among those the largest. */
static AxisList order_of_loads(Plan *plan, const Group *group) {
  const Term *best = NULL;
  double best_score = 0;
  for (size_t i = 0; !has_products(group) && i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    if (term->kind != TERM_LOAD || !term->tensor->has_layout) continue;
    const Index *offset = tensor_offset(&plan->program.indices, term->tensor, &term->point);
    const double score = (double)shape_product_of(&group->domain, (Axes)offset->variables) + 1 -
                         1 / (double)term->tensor->bytes;
    if (score > best_score) best = term;
    best_score = fmax(score, best_score);
  }
  const double logical[MAX_AXES] = {0};
  return best ? order_of_access(plan, group, best->tensor, &best->point)
              : sort_axes(&group->domain, logical);
}

static void lay_out_group(Plan *plan, Group *group) {
  group->order = order_of_loads(plan, group);
  for (size_t i = 0; i < group->stores.count; i++) {
    const Store *store = &group->stores.items[i];
    if (!store->tensor->has_layout) lay_out_store(plan, group, store);
  }
  /* Scattered stores cost more than scattered loads. */
  if (group->kind == GROUP_POINTWISE) {
    const Store *store = &group->stores.items[group->stores.count - 1];
    group->order = order_of_access(plan, group, store->tensor, &store->point);
  }
  for (size_t i = 0; i < group->terms.count; i++) {
    const Term *term = group->terms.items[i];
    if (term->kind != TERM_LOAD || term->tensor->has_layout) continue;
    const AxisList order = order_as_walked(group, term->tensor, &term->point);
    set_dense_layout(term->tensor, &order);
  }
}

void choose_layouts(Plan *plan) {
  for (size_t i = 0; i < plan->tensors.count; i++) {
    if (plan->tensors.items[i]->port) set_port_layout(plan->tensors.items[i]);
  }
  for (int stage = FRIT_STAGE_RUN; stage <= FRIT_STAGE_PREPARE; stage++) {
    const Groups *groups = &plan->groups[stage];
    for (size_t i = 0; i < groups->count; i++) lay_out_group(plan, groups->items[i]);
  }
}
