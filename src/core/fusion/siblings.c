/* Merges contractions that multiply one value by constants, such as a layer's queries, keys and
 * values. Each becomes a slice of the merged one, and what follows it still joins that kernel. */
#include "core/base/arithmetic.h"
#include "core/fusion/rewrite.h"

/* Two stay apart: they are often a gated pair, whose product joins the second one's kernel. */
enum { MIN_SIBLINGS = 3, MAX_SIBLINGS = 8, COLUMN_MULTIPLE = 8 };

typedef struct Family {
  int count;
  Value members[MAX_SIBLINGS];
  Value merged;
} Family;

typedef struct Merging {
  Family **families; /* By old id. */
  Value *replaced;
} Merging;

static int64_t columns_of(Value product) {
  return contraction_size(product->operands[0], product->operands[1], product->contraction).columns;
}

/* The shape of an operand or a result with `extent` columns on one axis, in place of `rank` axes.
 */
static Shape with_columns(const Shape *shape, int first, int rank, int64_t extent) {
  Shape result = {0};
  shape_append(&result, shape, 0, first);
  result.extents[result.rank++] = extent;
  shape_append(&result, shape, first + rank, shape->rank - first - rank);
  return result;
}

static View shifted(Program *program, const Shape *shape, int axis, int64_t shift) {
  View view = {.point = point_of_axes(&program->indices, shape)};
  view.point.at[axis] = index_affine(&program->indices, view.point.at[axis], 1, shift);
  return view;
}

static Value merge(Program *program, const Merging *merging, const Family *family, Value left) {
  Contraction parts = family->members[0]->contraction;
  const int axis = parts.batch_rank;
  int64_t total = 0;
  for (int i = 0; i < family->count; i++) total += columns_of(family->members[i]);

  Value first = family->members[0]->operands[1];
  const Shape all = with_columns(&first->shape, axis, parts.column_rank, total);
  Value joined = ir_literal(program, first->type, &all, (Scalar){0});
  int64_t start = 0;
  for (int i = 0; i < family->count; i++) {
    Value member = family->members[i];
    Shape own = all;
    own.extents[axis] = columns_of(member);
    View view = shifted(program, &all, axis, -start);
    view.valid = index_within(&program->indices, view.point.at[axis], 0, own.extents[axis]);
    Value right = ir_reshape(program, merging->replaced[member->operands[1]->id], &own);
    joined = ir_view(program, &all, &view, right, joined, NULL);
    start += own.extents[axis];
  }
  parts.column_rank = 1;
  return ir_contract(program, left, ir_store_as(program, joined, first->type), parts);
}

static Value take_share(Program *program, const Family *family, Value member) {
  int64_t start = 0;
  for (int i = 0; family->members[i] != member; i++) start += columns_of(family->members[i]);
  Shape shape = family->merged->shape;
  shape.extents[shape.rank - 1] = columns_of(member);
  const View view = shifted(program, &shape, shape.rank - 1, start);
  return ir_reshape(program, ir_view(program, &shape, &view, family->merged, NULL, NULL),
                    &member->shape);
}

static Value merge_primitive(Program *program, Value old, Primitive *draft, void *context) {
  Merging *merging = context;
  Family *family = merging->families[old->id];
  if (!family || family->count < MIN_SIBLINGS)
    return merging->replaced[old->id] = program_add(program, draft);
  if (!family->merged) family->merged = merge(program, merging, family, draft->operands[0]);
  return take_share(program, family, old);
}

static bool may_merge(Value value) {
  if (!is_plain_contraction(value) || value->is_constant || !value->operands[1]->is_constant)
    return false;
  const ContractionSize size =
      contraction_size(value->operands[0], value->operands[1], value->contraction);
  return size.rows > 1 && size.columns % COLUMN_MULTIPLE == 0;
}

/* Whether the merged weights and the merged sums would still fit in a binding each. */
static bool has_room(const Family *family, Value value, const FritTarget *target) {
  const ContractionSize size =
      contraction_size(value->operands[0], value->operands[1], value->contraction);
  int64_t columns = size.columns;
  for (int i = 0; i < family->count; i++) columns += columns_of(family->members[i]);
  const double elements =
      (double)size.batch * (double)larger(size.rows, size.depth) * (double)columns;
  return family->count < MAX_SIBLINGS &&
         elements * (double)frit_type_size(value->type) <= (double)target->max_binding_bytes;
}

void merge_siblings(Program *program, const FritTarget *target) {
  Arena *arena = program->arena;
  const size_t count = program->primitives.count;
  const uint32_t *readers = count_readers(arena, program);
  Merging merging = {ARENA_NEW(arena, Family *, count), ARENA_NEW(arena, Value, count)};
  Table families = {0};
  for (size_t id = 0; id < count; id++) {
    Value value = program->primitives.items[id];
    if (!readers[id] || !may_merge(value)) continue;
    const int64_t key[] = {value->operands[0]->id, value->operands[1]->type,
                           value->contraction.batch_rank, value->contraction.depth_rank,
                           value->type};
    Family **family = (Family **)table_slot(arena, &families, key, sizeof(key));
    if (!*family || !has_room(*family, value, target)) *family = ARENA_NEW(arena, Family, 1);
    (*family)->members[(*family)->count++] = value;
    merging.families[id] = *family;
  }
  rewrite(program, program, merge_primitive, &merging);
}
