/* Casts, and the types that are held as bytes. */
#include "import/onnx/operators/cast.h"

#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

/* The bytes of a narrow input, or any other as it is. */
static FritValue stored_input(Node *node, size_t index) {
  const Item *item = node_item(node, index);
  return item->narrow ? item->value : node_tensor(node, item);
}

static FritValue set_stored(Node *node, FritValue stored, const DataType *type) {
  Item item = *node_result(node, stored);
  item.narrow = data_type_is_narrow(type) ? type : NULL;
  return node_return_item(node, arena_copy(node->arena, &item, 1, sizeof(item)));
}

const DataType *node_input_type(Node *node, size_t index) {
  stored_input(node, index);
  return item_type(node->importer, node_item(node, index));
}

FritValue node_numbers(Node *node, size_t index) {
  const FritValue stored = stored_input(node, index);
  const DataType *type = node_input_type(node, index);
  return type->is_small_float ? frit_decode(node->graph, stored, type->format, FRIT_F32) : stored;
}

FritValue node_set_numbers(Node *node, FritValue numbers, const DataType *type) {
  static const Choice ROUNDINGS[] = {
      {"up", FRIT_POWER_UP}, {"down", FRIT_POWER_DOWN}, {"nearest", FRIT_POWER_NEAREST}, {0}};
  const FritEncodeOptions *options =
      FRIT_ENCODE_OPTIONS(.overflows = !attribute_flag(node, "saturate", true),
                          .rounding = attribute_choice(node, "round_mode", ROUNDINGS));
  const FritValue stored =
      type->is_small_float
          ? frit_encode(node->graph, as_type(node, numbers, FRIT_F32), type->format, options)
          : as_type(node, numbers, type->type);
  return set_stored(node, stored, type);
}

/* Keeps the low bits of the nearest integer. */
static FritValue wrap(Node *node, FritValue x, const DataType *type) {
  FritOperatorGraph *graph = node->graph;
  if (frit_type_is_float(type_of(node, x))) {
    x = frit_cast(graph, frit_unary(graph, FRIT_OP_ROUND, x), FRIT_I32);
  }
  const int spare = CHAR_BIT - type->bits;
  x = frit_elementwise_with(graph, FRIT_OP_SHIFT_LEFT, as_type(node, x, type->type), spare, 0);
  return frit_elementwise_with(graph, FRIT_OP_SHIFT_RIGHT, x, spare, 0);
}

static FritValue cast_to(Node *node, const DataType *type) {
  FritValue x = node_numbers(node, 0);
  if (!type->is_small_float) {
    x = type->bits < CHAR_BIT ? wrap(node, x, type) : frit_cast(node->graph, x, type->type);
  }
  return node_set_numbers(node, x, type);
}

static const DataType *read_target(Node *node) {
  return data_type_find(node->arena, attribute_required_int(node, "to"));
}

static FritValue import_cast(Node *node) { return cast_to(node, read_target(node)); }
static FritValue import_cast_like(Node *node) { return cast_to(node, node_input_type(node, 1)); }

static FritValue import_bit_cast(Node *node) {
  const DataType *from = node_input_type(node, 0);
  const DataType *to = read_target(node);
  if (from->bits != to->bits) NODE_INVALID(node, "%s and %s differ in size", from->name, to->name);
  const FritValue x = stored_input(node, 0);
  return set_stored(
      node, to->bits < CHAR_BIT ? wrap(node, x, to) : frit_bit_cast(node->graph, x, to->type), to);
}

const Operator CAST_OPERATORS[] = {
    OPERATOR("BitCast", import_bit_cast, 0),
    OPERATOR("Cast", import_cast, 0),
    OPERATOR("CastLike", import_cast_like, 0),
    {0},
};
