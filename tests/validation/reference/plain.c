/* Shapes, and the step that ties the reference's result to Frit's value. */
#include "reference/plain.h"

#include "harness/runner.h"

int64_t sizes_product(const Sizes *sizes) {
  int64_t product = 1;
  for (int axis = 0; axis < sizes->rank; axis++) product *= sizes->at[axis];
  return product;
}

Sizes sizes_from(FritInts ints) {
  Sizes sizes = {.rank = (int)ints.count};
  for (int axis = 0; axis < sizes.rank; axis++) sizes.at[axis] = ints.items[axis];
  return sizes;
}

Sizes sizes_without(const Sizes *sizes, unsigned mask) {
  Sizes kept = {0};
  for (int axis = 0; axis < sizes->rank; axis++) {
    if (!(mask >> axis & 1)) kept.at[kept.rank++] = sizes->at[axis];
  }
  return kept;
}

Sizes sizes_broadcast(const Sizes *a, const Sizes *b) {
  Sizes result = a->rank >= b->rank ? *a : *b;
  const Sizes *shorter = a->rank >= b->rank ? b : a;
  for (int axis = 0; axis < shorter->rank; axis++) {
    if (shorter->at[axis] != 1) result.at[result.rank - shorter->rank + axis] = shorter->at[axis];
  }
  return result;
}

unsigned mask_from(FritInts axes, int rank) {
  unsigned mask = 0;
  for (size_t i = 0; i < axes.count; i++) mask |= 1U << axis_from(axes.items[i], rank);
  return mask;
}

Sizes point_at(const Sizes *shape, int64_t position) {
  Sizes point = {.rank = shape->rank};
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    point.at[axis] = position % shape->at[axis];
    position /= shape->at[axis];
  }
  return point;
}

int64_t position_at(const Sizes *shape, const Sizes *point) {
  int64_t position = 0;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->at[axis] == 1) continue;
    position = position * shape->at[axis] + point->at[point->rank - shape->rank + axis];
  }
  return position;
}

const char *ints_text(const Twin *like, FritInts ints) {
  const char *text = "";
  for (size_t i = 0; i < ints.count; i++) {
    text = case_format(like->owner, "%s%s%lld", text, i ? "," : "", (long long)ints.items[i]);
  }
  return case_format(like->owner, "[%s]", text);
}

Twin *plain_new(const Twin *like, FritType type, Sizes shape) {
  Twin *twin = case_allocate(like->owner, 1, sizeof(Twin));
  *twin = (Twin){.owner = like->owner, .type = type, .shape = shape};
  twin->count = sizes_product(&shape);
  twin->elements = case_allocate(like->owner, twin->count, sizeof(Interval));
  return twin;
}

Twin *plain_number(const Twin *like, double number) {
  Twin *twin = plain_new(like, arithmetic_of(like->type), (Sizes){0});
  twin->elements[0] = exactly(number_as(twin->type, number));
  return twin;
}

bool is_settled(const Twin *x) {
  for (int64_t i = 0; i < x->count; i++) {
    if (!is_exact(x->elements[i])) return false;
  }
  return true;
}

bool is_finite(const Twin *x) {
  for (int64_t i = 0; i < x->count; i++) {
    if (!isfinite(x->elements[i].low) || !isfinite(x->elements[i].high)) return false;
  }
  return true;
}

static void assert_same_form(const Twin *twin) {
  const FritStatus status = frit_graph_status(graph_of(twin));
  if (status != FRIT_OK) CASE_FAIL(twin->owner, "%s", frit_last_error());
  const FritTensorDesc *desc = frit_value_desc(graph_of(twin), twin->value);
  bool is_same = desc->type == twin->type && desc->rank == twin->shape.rank;
  for (int axis = 0; axis < desc->rank; axis++) {
    is_same = is_same && desc->extents[axis] == twin->shape.at[axis];
  }
  char text[FRIT_DESC_TEXT_SIZE];
  if (!is_same) CASE_FAIL(twin->owner, "the last value is %s", frit_desc_format(desc, text));
}

Twin *plain_finish(const Twin *result, FritType type, FritValue value, const char *call,
                   Twin *const *operands) {
  Case *owner = result->owner;
  Twin *twin = plain_new(result, type, result->shape);
  twin->value = value;
  twin->follows_product = result->follows_product;
  twin->follows_softmax = result->follows_softmax;
  const char *names = "";
  for (; *operands; operands++) {
    twin->follows_product |= (*operands)->follows_product;
    twin->follows_softmax |= (*operands)->follows_softmax && !result->follows_product;
    names = case_format(owner, "%s v%u", names, (*operands)->value);
  }
  case_log(owner, "v%u %s%s = %s%s\n", value, format_of(type)->name,
           ints_text(twin, ints_of(&twin->shape)), call, names);
  assert_same_form(twin);

  const bool narrows = owner->setup.narrows && type == FRIT_F32 && twin->follows_product;
  for (int64_t i = 0; i < twin->count; i++) {
    const Interval computed = perhaps_rounded(arithmetic_of(type), result->elements[i]);
    twin->elements[i] = perhaps_rounded(narrows ? FRIT_F16 : type, computed);
  }
  return twin;
}
