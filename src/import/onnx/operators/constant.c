/* Operators whose results the host knows: constants, shapes and ranges. */
#include "import/onnx/operators/constant.h"

#include <math.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

FritValue constant_int(Node *node, int64_t number) {
  const FritTensorDesc desc = {.size = sizeof(desc), .type = FRIT_I64};
  return importer_constant(node->importer, NULL, &desc, &number);
}

FritValue constant_ints(Node *node, FritInts ints) {
  if (ints.count == 0) return frit_fill(node->graph, FRIT_I64, FRIT_INTS(0), 0);
  return importer_constant(node->importer, NULL, &FRIT_DESC(FRIT_I64, (int64_t)ints.count),
                           ints.items);
}

FritValue constant_reals(Node *node, FritType type, FritInts extents, const double *numbers) {
  const FritTensorDesc *desc =
      importer_desc(node->importer, frit_fill(node->graph, type, extents, 0));
  const size_t count = (size_t)frit_desc_elements(desc);
  void *data = arena_allocate(node->arena, count, frit_type_size(type));
  for (size_t i = 0; i < count; i++) frit_element_set(type, data, i, numbers[i]);
  return importer_constant(node->importer, NULL, desc, data);
}

static FritValue import_constant(Node *node) {
  const TensorProto *tensor = attribute_tensor(node, "value");
  if (tensor) return node_return_item(node, item_from_proto(node->importer, tensor));
  if (attribute_find(node, "value_float")) {
    return frit_scalar(node->graph, FRIT_F32, attribute_real(node, "value_float", 0));
  }
  if (attribute_find(node, "value_int")) {
    return constant_int(node, attribute_int(node, "value_int", 0));
  }
  const FritInts ints = attribute_ints(node, "value_ints");
  if (ints.items) return constant_ints(node, ints);
  const Reals reals = attribute_reals(node, "value_floats");
  if (!reals.items) return FRIT_NONE;
  return constant_reals(node, FRIT_F32, FRIT_INTS((int64_t)reals.count), reals.items);
}

static FritValue import_constant_of_shape(Node *node) {
  const TensorProto *tensor = attribute_tensor(node, "value");
  const FritValue number = tensor ? node_tensor(node, item_from_proto(node->importer, tensor))
                                  : frit_scalar(node->graph, FRIT_F32, 0);
  return frit_broadcast(node->graph, frit_reshape(node->graph, number, FRIT_NO_INTS),
                        node_ints(node, 0));
}

static int64_t clamp_to_rank(int64_t axis, int64_t rank) {
  return smaller(larger(axis < 0 ? axis + rank : axis, 0), rank);
}

static FritValue import_shape(Node *node) {
  const FritInts extents = extents_of(node, node_input(node, 0));
  const int64_t rank = (int64_t)extents.count;
  const int64_t start = clamp_to_rank(attribute_int(node, "start", 0), rank);
  const int64_t end = clamp_to_rank(attribute_int(node, "end", rank), rank);
  return constant_ints(node, (FritInts){extents.items + start, (size_t)larger(end - start, 0)});
}

static FritValue import_size(Node *node) {
  return constant_int(node, frit_desc_elements(importer_desc(node->importer, node_input(node, 0))));
}

static int64_t range_count(Node *node) {
  enum { START, LIMIT, DELTA };
  static const double MOST_ELEMENTS = 0x1p56;
  if (node_real(node, DELTA) == 0) NODE_INVALID(node, "its delta is zero");
  const double count =
      ceil((node_real(node, LIMIT) - node_real(node, START)) / node_real(node, DELTA));
  if (isnan(count) || count > MOST_ELEMENTS) NODE_INVALID(node, "the range has no end");
  if (frit_type_is_float(type_of(node, node_input(node, START)))) return (int64_t)fmax(count, 0);
  /* Large integers that are close together round to one double. */
  int64_t length = 0;
  const int64_t delta = node_int(node, DELTA);
  if (__builtin_sub_overflow(node_int(node, LIMIT), node_int(node, START), &length) ||
      length == INT64_MIN || delta == INT64_MIN) {
    NODE_UNSUPPORTED(node, "a range whose length overflows");
  }
  return larger(delta > 0 ? ceil_divide(length, delta) : ceil_divide(-length, -delta), 0);
}

static FritValue import_range(Node *node) {
  FritOperatorGraph *graph = node->graph;
  attribute_find(node, "stash_type");
  const FritValue start = as_wide(node, node_input(node, 0));
  const FritValue steps = frit_iota(graph, type_of(node, start), range_count(node));
  const FritValue offsets = frit_mul(graph, steps, as_wide(node, node_input(node, 2)));
  return as_type(node, frit_add(graph, start, offsets), type_of(node, node_input(node, 0)));
}

static FritValue import_eye_like(Node *node) {
  const FritValue x = node_input(node, 0);
  expect_rank(node, x, "the input", 2);
  const FritValue rows = positions_along(node, x, 0, FRIT_I32);
  const FritValue diagonal = frit_sub(node->graph, positions_along(node, x, 1, FRIT_I32), rows);
  const int64_t wanted = smaller(larger(attribute_int(node, "k", 0), INT32_MIN), INT32_MAX);
  const FritValue ones =
      frit_elementwise_with(node->graph, FRIT_OP_EQUAL, diagonal, (double)wanted, 0);
  return frit_cast(node->graph, ones, attribute_type(node, "dtype", type_of(node, x)));
}

/* Only of a tensor that is constant in the model, since its values decide the result's shape. */
static FritValue import_non_zero(Node *node) {
  const FritValue x = node_input(node, 0);
  if (!frit_value_is_known(node->graph, x)) NODE_UNSUPPORTED(node, "a shape that depends on data");
  const Reals numbers = node_reals(node, 0);
  const FritInts extents = extents_of(node, x);
  VECTOR(int64_t) indices = {0};
  int64_t count = 0;
  for (size_t i = 0; i < numbers.count; i++) count += numbers.items[i] != 0;
  for (int axis = 0; axis < (int)extents.count; axis++) {
    const int64_t stride = span_of(node, x, axis + 1, (int)extents.count);
    for (size_t i = 0; i < numbers.count; i++) {
      if (numbers.items[i] == 0) continue;
      VECTOR_PUSH(node->arena, &indices, (int64_t)i / stride % extents.items[axis]);
    }
  }
  return frit_reshape(node->graph, constant_ints(node, (FritInts){indices.items, indices.count}),
                      FRIT_INTS((int64_t)extents.count, count));
}

const Operator CONSTANT_OPERATORS[] = {
    OPERATOR("Constant", import_constant, 0),
    OPERATOR("ConstantOfShape", import_constant_of_shape, 0),
    OPERATOR("EyeLike", import_eye_like, 0),
    OPERATOR("NonZero", import_non_zero, 0),
    OPERATOR("Range", import_range, 0),
    OPERATOR("Shape", import_shape, 0),
    OPERATOR("Size", import_size, 0),
    {0},
};
