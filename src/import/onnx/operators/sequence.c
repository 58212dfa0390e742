/* Sequences and optionals. They exist only on the host, as lists of the graph's values. */
#include "import/onnx/operators/sequence.h"

#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/constant.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { MAX_SEQUENCE_LENGTH = 4096 };

Items node_sequence(Node *node, size_t index) {
  const Item *item = node_item(node, index);
  if (item->kind != ITEM_SEQUENCE) NODE_INVALID(node, "input %zu is no sequence", index);
  return item->elements;
}

const Item *join_items(Node *node, Items elements, int64_t axis, bool is_new_axis) {
  if (elements.count == 0) NODE_UNSUPPORTED(node, "joining no tensors");
  FritValue *parts = ARENA_NEW(node->arena, FritValue, elements.count);
  for (size_t i = 0; i < elements.count; i++) {
    parts[i] = node_tensor(node, elements.items[i]);
    if (is_new_axis) parts[i] = frit_unsqueeze(node->graph, parts[i], FRIT_INTS(axis));
  }
  const FritValue joined = frit_concat(node->graph, parts, elements.count, axis);
  return item_from_value(node->importer, joined, elements);
}

static void check_length(Node *node, size_t length) {
  if (length <= MAX_SEQUENCE_LENGTH) return;
  NODE_UNSUPPORTED(node, "a sequence of more than %d tensors", MAX_SEQUENCE_LENGTH);
}

static FritValue set_sequence(Node *node, Items elements) {
  check_length(node, elements.count);
  return node_return_item(node, item_from_elements(node->importer, elements));
}

/* A position among `count` elements, which must be less than `limit`. */
static size_t read_position(Node *node, size_t index, size_t count, size_t limit) {
  const int64_t given = node_has(node, index) ? node_int(node, index) : (int64_t)limit - 1;
  const int64_t position = given < 0 ? given + (int64_t)count : given;
  if (position < 0 || position >= (int64_t)limit) {
    NODE_INVALID(node, "a sequence of %zu has no position %" PRId64, count, given);
  }
  return (size_t)position;
}

static FritValue import_construct(Node *node) {
  attribute_find(node, "dtype");
  node_all_inputs(node);
  return set_sequence(node, node->inputs);
}

static FritValue import_at(Node *node) {
  const Items elements = node_sequence(node, 0);
  return node_return_item(node,
                          elements.items[read_position(node, 1, elements.count, elements.count)]);
}

static FritValue import_insert(Node *node) {
  const Items old = node_sequence(node, 0);
  const size_t position = read_position(node, 2, old.count, old.count + 1);
  Items elements = {0};
  for (size_t i = 0; i <= old.count; i++) {
    if (i == position) VECTOR_PUSH(node->arena, &elements, node_item(node, 1));
    if (i < old.count) VECTOR_PUSH(node->arena, &elements, old.items[i]);
  }
  return set_sequence(node, elements);
}

static FritValue import_erase(Node *node) {
  const Items old = node_sequence(node, 0);
  const size_t position = read_position(node, 1, old.count, old.count);
  Items elements = {0};
  for (size_t i = 0; i < old.count; i++) {
    if (i != position) VECTOR_PUSH(node->arena, &elements, old.items[i]);
  }
  return set_sequence(node, elements);
}

static FritValue import_length(Node *node) {
  return constant_int(node, (int64_t)node_sequence(node, 0).count);
}

static FritValue import_concat(Node *node) {
  return node_return_item(
      node, join_items(node, node_sequence(node, 0), attribute_required_int(node, "axis"),
                       attribute_flag(node, "new_axis", false)));
}

static FritInts split_extents(Node *node, int64_t whole) {
  if (node_has(node, 1) && rank_of(node, node_input(node, 1)) > 0) return node_ints(node, 1);
  const int64_t part = node_has(node, 1) ? node_int(node, 1) : 1;
  if (part < 1) NODE_INVALID(node, "its split is %" PRId64, part);
  const size_t count = (size_t)ceil_divide(whole, part);
  check_length(node, count);
  return even_parts(node, whole, part, count);
}

static FritValue import_split(Node *node) {
  const FritValue x = node_input(node, 0);
  const int64_t axis = attribute_int(node, "axis", 0);
  const bool drops_axis = !attribute_flag(node, "keepdims", true) && !node_has(node, 1);
  const FritInts extents = split_extents(node, extent_of(node, x, axis));
  FritValue *parts = ARENA_NEW(node->arena, FritValue, extents.count);
  if (extents.count > 0) frit_split(node->graph, x, axis, extents, parts);
  Items elements = {0};
  for (size_t i = 0; i < extents.count; i++) {
    if (drops_axis) parts[i] = frit_squeeze(node->graph, parts[i], FRIT_INTS(axis));
    VECTOR_PUSH(node->arena, &elements, node_result(node, parts[i]));
  }
  return set_sequence(node, elements);
}

static FritValue import_optional(Node *node) {
  static const Item NOTHING = {.kind = ITEM_NOTHING};
  attribute_find(node, "type");
  return node_return_item(node, node_has(node, 0) ? node_item(node, 0) : &NOTHING);
}

static FritValue import_has_element(Node *node) {
  return frit_scalar(node->graph, FRIT_BOOL,
                     node_has(node, 0) && node_item(node, 0)->kind != ITEM_NOTHING);
}

static FritValue import_get_element(Node *node) {
  if (node_item(node, 0)->kind == ITEM_NOTHING) NODE_INVALID(node, "the optional is empty");
  return node_return_item(node, node_item(node, 0));
}

const Operator SEQUENCE_OPERATORS[] = {
    OPERATOR("ConcatFromSequence", import_concat, 0),
    OPERATOR("Optional", import_optional, 0),
    OPERATOR("OptionalGetElement", import_get_element, 0),
    OPERATOR("OptionalHasElement", import_has_element, 0),
    OPERATOR("SequenceAt", import_at, 0),
    OPERATOR("SequenceConstruct", import_construct, 0),
    OPERATOR("SequenceEmpty", import_construct, 0),
    OPERATOR("SequenceErase", import_erase, 0),
    OPERATOR("SequenceInsert", import_insert, 0),
    OPERATOR("SequenceLength", import_length, 0),
    OPERATOR("SplitToSequence", import_split, 0),
    {0},
};
