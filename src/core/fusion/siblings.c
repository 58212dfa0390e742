/* Merges contractions that multiply one value by constants, such as a layer's queries, keys and
 * values. Each becomes a slice of the merged one, and what follows it still joins that kernel. */
#include "core/base/arithmetic.h"
#include "core/fusion/rewrite.h"

/* Two stay apart: they are often a gated pair, whose product joins the second one's kernel. */
enum { MIN_SIBLINGS = 3, MAX_SIBLINGS = 8 };

enum {
  COLUMN_MULTIPLE = 8, /* No chunk of a store then spans two siblings. */
  MAX_WIDENING = 128,  /* Primitives that widen one contraction's packed weights. */
};

/* What a value is made from: the last of these that applies. */
typedef enum Makeup { OF_LITERALS, OF_CONSTANTS, OF_INPUTS } Makeup;

typedef struct Family {
  int count;
  Value members[MAX_SIBLINGS];
  Value merged;
} Family;

typedef struct Merging {
  Program *program;
  Family **families; /* By old id, as are the next two. */
  Value *replaced;
  const Makeup *makeups;
  int budget;
} Merging;

/* The shape of an operand with its `rank` axes of columns, from `first` on, as one. */
static Shape flatten_columns(const Shape *shape, int first, int rank) {
  Shape result = {0};
  shape_append(&result, shape, 0, first);
  result.extents[result.rank++] = shape_product(shape, first, rank);
  shape_append(&result, shape, first + rank, shape->rank - first - rank);
  return result;
}

static Shape joint_shape(const Value *parts, int count, int axis) {
  Shape shape = parts[0]->shape;
  for (int i = 1; i < count; i++) shape.extents[axis] += parts[i]->shape.extents[axis];
  return shape;
}

static Value concatenate(Program *program, const Value *parts, int count, int axis) {
  const Shape shape = joint_shape(parts, count, axis);
  Value joined = ir_literal(program, parts[0]->type, &shape, (Scalar){0});
  int64_t start = 0;
  for (int i = 0; i < count; i++) {
    joined = ir_place(program, parts[i], axis, start, joined);
    start += parts[i]->shape.extents[axis];
  }
  return ir_store_as(program, joined, joined->type);
}

/* Whether `prepare` stores the value as it stands. */
static bool is_stored(const Merging *merging, Value value) {
  return holds_weights(value) && merging->makeups[value->id] == OF_CONSTANTS;
}

/* Whether two values are stored, or else take the same step from their operands, which treats all
 * of `axis` alike. */
static bool are_alike(const Merging *merging, Value a, Value b, int axis) {
  Shape shape = b->shape;
  shape.extents[axis] = a->shape.extents[axis];
  if (a->type != b->type || !shape_equal(&a->shape, &shape)) return false;
  if (is_stored(merging, a) || is_stored(merging, b))
    return is_stored(merging, a) == is_stored(merging, b);
  if (a->kind != b->kind) return false;
  switch (a->kind) {
    case PRIMITIVE_LITERAL: return a->literal.integer == b->literal.integer;
    case PRIMITIVE_POSITION:
      return a->position == b->position && !(a->position->variables & index_variable_bit(axis));
    case PRIMITIVE_MAP: return a->op == b->op && !is_custom(a);
    case PRIMITIVE_VIEW: {
      const int passed = passed_axis(a, axis);
      if (passed < 0 || passed != passed_axis(b, axis)) return false;
      Point point = b->view->point;
      point.at[passed] = a->view->point.at[passed];
      return a->view->valid == b->view->valid && point_equal(&a->view->point, &point);
    }
    default: return false;
  }
}

/* Concatenates packed weights beneath the work that widens them, so that they stay packed. NULL if
 * that work differs. */
static Value join_packed(Merging *merging, const Value *parts, int count, int axis) {
  Value first = parts[0];
  if (--merging->budget < 0) return NULL;
  for (int i = 1; i < count; i++) {
    if (!are_alike(merging, first, parts[i], axis)) return NULL;
  }
  Value beneath[MAX_SIBLINGS] = {0};
  if (is_stored(merging, first)) {
    for (int i = 0; i < count; i++) beneath[i] = merging->replaced[parts[i]->id];
    return concatenate(merging->program, beneath, count, axis);
  }
  if (first->kind == PRIMITIVE_VIEW) {
    for (int i = 0; i < count; i++) beneath[i] = parts[i]->operands[VIEW_SOURCE];
    Value source = join_packed(merging, beneath, count, passed_axis(first, axis));
    return source ? ir_repeat_view(merging->program, first, source, axis) : NULL;
  }
  Primitive joined = *first;
  joined.shape = joint_shape(parts, count, axis);
  for (int operand = 0; operand < MAX_OPERANDS && first->operands[operand]; operand++) {
    for (int i = 0; i < count; i++) beneath[i] = parts[i]->operands[operand];
    joined.operands[operand] = join_packed(merging, beneath, count, axis);
    if (!joined.operands[operand]) return NULL;
  }
  return program_add(merging->program, &joined);
}

/* NULL if the family must stay apart. */
static Value merge(Merging *merging, const Family *family, Value left) {
  Program *program = merging->program;
  Contraction parts = family->members[0]->contraction;
  const int axis = parts.batch_rank;
  const bool is_packed = !family->members[0]->operands[1]->is_constant;
  Value weights[MAX_SIBLINGS] = {0};
  for (int i = 0; i < family->count; i++) {
    Value right = family->members[i]->operands[1];
    const int rank = family->members[i]->contraction.column_rank;
    if (is_packed && rank != 1) return NULL;
    const Shape flat = flatten_columns(&right->shape, axis, rank);
    weights[i] = is_packed ? right : ir_reshape(program, merging->replaced[right->id], &flat);
  }
  merging->budget = MAX_WIDENING;
  Value joined = is_packed ? join_packed(merging, weights, family->count, axis)
                           : concatenate(program, weights, family->count, axis);
  parts.column_rank = 1;
  return joined ? ir_contract(program, left, joined, parts) : NULL;
}

static Value take_share(Program *program, const Family *family, Value member) {
  int64_t start = 0;
  for (int i = 0; family->members[i] != member; i++)
    start += product_size(family->members[i]).columns;
  Value merged = family->merged;
  Value share =
      slice_axis(program, merged, merged->shape.rank - 1, start, product_size(member).columns, 1);
  return ir_reshape(program, share, &member->shape);
}

static Value merge_primitive(Program *program, Value old, Primitive *draft, void *context) {
  Merging *merging = context;
  Family *family = merging->families[old->id];
  if (family && family->count >= MIN_SIBLINGS && old == family->members[0])
    family->merged = merge(merging, family, draft->operands[0]);
  if (family && family->merged) return take_share(program, family, old);
  return merging->replaced[old->id] = program_add(program, draft);
}

static Makeup *find_makeups(const Program *program) {
  Makeup *makeups = ARENA_NEW(program->arena, Makeup, program->primitives.count);
  for (size_t id = 0; id < program->primitives.count; id++) {
    Value value = program->primitives.items[id];
    if (value->kind == PRIMITIVE_CONSTANT) makeups[id] = OF_CONSTANTS;
    if (!value->is_constant && !value->operands[0]) makeups[id] = OF_INPUTS;
    for (int i = 0; i < MAX_OPERANDS; i++) {
      if (value->operands[i])
        makeups[id] = (Makeup)larger(makeups[id], makeups[value->operands[i]->id]);
    }
  }
  return makeups;
}

static bool may_merge(Value value, const Makeup *makeups) {
  if (!is_plain_contraction(value) || value->is_constant ||
      makeups[value->operands[1]->id] == OF_INPUTS) {
    return false;
  }
  const ContractionSize size = product_size(value);
  return size.rows > 1 && size.columns % COLUMN_MULTIPLE == 0;
}

/* Whether the merged weights and the merged sums would still fit in a binding each. */
static bool has_room(const Family *family, Value value, const FritTarget *target) {
  const ContractionSize size = product_size(value);
  int64_t columns = size.columns;
  for (int i = 0; i < family->count; i++) columns += product_size(family->members[i]).columns;
  const double elements =
      (double)size.batch * (double)larger(size.rows, size.depth) * (double)columns;
  return family->count < MAX_SIBLINGS &&
         elements * (double)frit_type_size(value->type) <= (double)target->max_binding_bytes;
}

void merge_siblings(Program *program, const FritTarget *target) {
  Arena *arena = program->arena;
  const size_t count = program->primitives.count;
  const uint32_t *readers = count_readers(arena, program);
  Merging merging = {program, ARENA_NEW(arena, Family *, count), ARENA_NEW(arena, Value, count),
                     find_makeups(program)};
  Table families = {0};
  for (size_t id = 0; id < count; id++) {
    Value value = program->primitives.items[id];
    if (!readers[id] || !may_merge(value, merging.makeups)) continue;
    const int64_t key[] = {value->operands[0]->id,
                           value->operands[1]->type,
                           value->contraction.batch_rank,
                           value->contraction.depth_rank,
                           value->type,
                           value->operands[1]->is_constant};
    Family **family = (Family **)table_slot(arena, &families, key, sizeof(key));
    if (!*family || !has_room(*family, value, target)) *family = ARENA_NEW(arena, Family, 1);
    (*family)->members[(*family)->count++] = value;
    merging.families[id] = *family;
  }
  rewrite(program, program, merge_primitive, &merging);
}
