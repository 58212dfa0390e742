/* Computes a value's operands before it, each once and in full. Constants, literals and positions
 * are read in place, so that a slice of a large constant costs only the slice. */
#include "core/ir/evaluate.h"

#include "core/base/arithmetic.h"
#include "core/ir/custom.h"

/* A few seconds of work, in at most 512 MiB. */
enum { MAX_STEPS = ARENA_USUAL_LIMIT / 4, STEPS_PER_ELEMENT = 4 };

/* A value and its computed elements, which are NULL if it is read in place. */
typedef struct Tensor {
  Value value;
  Scalar *elements;
} Tensor;

typedef struct Evaluator {
  Arena *arena;
  Table tensors;         /* By the value's id. */
  VECTOR(Tensor *) work; /* Each after its operands. */
} Evaluator;

static void locate(const Shape *shape, int64_t element, int64_t *coordinates) {
  for (int axis = shape->rank - 1; axis >= 0; axis--) {
    coordinates[axis] = element % shape->extents[axis];
    element /= shape->extents[axis];
  }
}

static Scalar read_element(const Tensor *tensor, int64_t element) {
  const Value value = tensor->value;
  if (tensor->elements) return tensor->elements[element];
  if (value->kind == PRIMITIVE_LITERAL) return value->literal;

  int64_t coordinates[MAX_AXES] = {0};
  locate(&value->shape, element, coordinates);
  if (value->kind == PRIMITIVE_POSITION) {
    const Scalar position = {.integer = index_evaluate(value->position, coordinates)};
    return scalar_cast(position, FRIT_I64, type_widened(value->type));
  }
  int64_t offset = 0;
  for (int axis = 0; axis < value->shape.rank; axis++) {
    offset += coordinates[axis] * value->port->desc.strides[axis];
  }
  return scalar_load(value->type, value->port->data->bytes, (size_t)offset);
}

static Scalar map_element(Value map, const Tensor *operands, int64_t element) {
  const int arity = scalar_op(map->op)->arity;
  const FritType type = map->operands[arity - 1]->type;
  Scalar numbers[MAX_OPERANDS] = {0};
  for (int i = 0; i < arity; i++) numbers[i] = read_element(&operands[i], element);
  if (op_converts(map->op)) return scalar_convert(map->op, numbers[0], type, map->type);
  return scalar_apply(map->op, type, numbers);
}

static int64_t clamped_lookup(const View *view, const Tensor *lookup, int64_t element) {
  const int64_t index = read_element(lookup, element).integer;
  const int64_t last = view->lookup_extent - 1;
  if (index < 0) return type_is_signed(lookup->value->type) ? 0 : last;
  return smaller(index, last);
}

static Scalar view_element(Value value, const Tensor *operands, int64_t element) {
  const View *view = value->view;
  int64_t variables[LOOKUP_VARIABLE + 1] = {0};
  locate(&value->shape, element, variables);
  if (value->operands[VIEW_LOOKUP]) {
    variables[LOOKUP_VARIABLE] = clamped_lookup(view, &operands[VIEW_LOOKUP], element);
  }
  if (view->valid && !index_evaluate(view->valid, variables)) {
    return read_element(&operands[VIEW_OTHERWISE], element);
  }
  const Shape *source = &operands[VIEW_SOURCE].value->shape;
  int64_t offset = 0;
  for (int axis = 0; axis < source->rank; axis++) {
    offset = offset * source->extents[axis] + index_evaluate(view->point.at[axis], variables);
  }
  return read_element(&operands[VIEW_SOURCE], offset);
}

/* Long sums of floats are kept in f64. */
static FritType accumulator_type(Value value) {
  return frit_type_is_float(value->type) ? FRIT_F64 : value->type;
}

static Scalar apply_binary(FritOp op, FritType type, Scalar a, Scalar b) {
  return scalar_apply(op, type, (Scalar[]){a, b});
}

static Scalar reduce_element(Value reduction, const Tensor *source, int64_t element) {
  const Shape *shape = &source->value->shape;
  Shape folded = *shape;
  for (int axis = 0; axis < shape->rank; axis++) {
    if (!axes_have(reduction->axes, axis)) folded.extents[axis] = 1;
  }
  int64_t outer[MAX_AXES] = {0};
  int64_t inner[MAX_AXES] = {0};
  locate(&reduction->shape, element, outer);

  const FritType type = accumulator_type(reduction);
  const int64_t count = shape_elements(&folded);
  Scalar total = scalar_identity(reduction->op, type);
  for (int64_t term = 0; term < count; term++) {
    locate(&folded, term, inner);
    int64_t offset = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
      offset = offset * shape->extents[axis] + outer[axis] + inner[axis];
    }
    total = apply_binary(reduction->op, type, total, read_element(source, offset));
  }
  return scalar_cast(total, type, type_widened(reduction->type));
}

static Scalar contract_element(Value product, const Tensor *operands, int64_t element) {
  const ContractionSize size =
      contraction_size(operands[0].value, operands[1].value, product->contraction);
  const int64_t row = element / size.columns;
  const int64_t column = row / size.rows * size.columns + element % size.columns;

  const FritType type = accumulator_type(product);
  Scalar total = scalar_identity(FRIT_OP_ADD, type);
  for (int64_t k = 0; k < size.depth; k++) {
    const Scalar a = read_element(&operands[0], row * size.depth + k);
    const Scalar b = read_element(&operands[1], column * size.depth + k);
    total = apply_binary(FRIT_OP_ADD, type, total, apply_binary(FRIT_OP_MUL, type, a, b));
  }
  return scalar_cast(total, type, type_widened(product->type));
}

static Scalar compute_element(Value value, const Tensor *operands, int64_t element) {
  switch (value->kind) {
    case PRIMITIVE_MAP: return map_element(value, operands, element);
    case PRIMITIVE_VIEW: return view_element(value, operands, element);
    case PRIMITIVE_REDUCE: return reduce_element(value, operands, element);
    case PRIMITIVE_CONTRACT: return contract_element(value, operands, element);
    default: return read_element(&(Tensor){.value = value}, element);
  }
}

static const void **slot_of(Evaluator *evaluator, Value value) {
  return table_slot(evaluator->arena, &evaluator->tensors, &value->id, sizeof(value->id));
}

/* An operand that has not been listed yet, or NULL. */
static Value missing_operand(Evaluator *evaluator, Value value) {
  for (int i = 0; i < MAX_OPERANDS; i++) {
    if (value->operands[i] && !*slot_of(evaluator, value->operands[i])) return value->operands[i];
  }
  return NULL;
}

static void compute(Evaluator *evaluator, Tensor *tensor) {
  const Value value = tensor->value;
  Tensor operands[MAX_OPERANDS];
  for (int i = 0; i < MAX_OPERANDS; i++) {
    operands[i] =
        value->operands[i] ? *(const Tensor *)*slot_of(evaluator, value->operands[i]) : *tensor;
  }
  const int64_t count = shape_elements(&value->shape);
  tensor->elements = ARENA_NEW(evaluator->arena, Scalar, (size_t)count);
  for (int64_t i = 0; i < count; i++) tensor->elements[i] = compute_element(value, operands, i);
}

/* What computing a value costs, in the work of one term of a sum. */
static double steps_of(Value value) {
  const double stored = (double)shape_elements(&value->shape) * STEPS_PER_ELEMENT;
  if (value->kind == PRIMITIVE_REDUCE) {
    return stored + (double)shape_elements(&value->operands[0]->shape);
  }
  if (value->kind != PRIMITIVE_CONTRACT) return stored;
  const ContractionSize size =
      contraction_size(value->operands[0], value->operands[1], value->contraction);
  return stored + (double)shape_elements(&value->shape) * (double)size.depth;
}

/* Lists all that `value` needs, and then itself. The stack is explicit because a graph may be
 * deeper than a thread's stack. */
static void list_work(Evaluator *evaluator, Value value) {
  Arena *arena = evaluator->arena;
  VECTOR(Value) stack = {0};
  VECTOR_PUSH(arena, &stack, value);
  double steps = 0;
  while (stack.count > 0) {
    const Value top = stack.items[stack.count - 1];
    if (is_custom(top)) {
      arena_fail(arena, FRIT_ERROR_INVALID,
                 "the value depends on \"%s\", which only a device can run", value_name(top));
    }
    const Value missing = missing_operand(evaluator, top);
    if (missing) {
      VECTOR_PUSH(arena, &stack, missing);
      continue;
    }
    stack.count--;
    if (top->kind == PRIMITIVE_INPUT || (top->kind == PRIMITIVE_CONSTANT && !top->port->data)) {
      arena_fail(arena, FRIT_ERROR_INVALID,
                 "the value depends on \"%s\", whose data the host does not have", top->port->name);
    }
    Tensor *tensor = arena_copy(arena, &(Tensor){.value = top}, 1, sizeof(Tensor));
    *slot_of(evaluator, top) = tensor;
    if (!top->operands[0] && top != value) continue;
    VECTOR_PUSH(arena, &evaluator->work, tensor);
    steps += steps_of(top);
  }
  if (steps <= MAX_STEPS) return;
  arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "a value takes the host %.3g steps, above its %.3g",
             steps, (double)MAX_STEPS);
}

const Scalar *evaluate(Arena *arena, Value value) {
  Evaluator evaluator = {.arena = arena};
  list_work(&evaluator, value);
  for (size_t i = 0; i < evaluator.work.count; i++) compute(&evaluator, evaluator.work.items[i]);
  return ((const Tensor *)*slot_of(&evaluator, value))->elements;
}
