/* A node's inputs and outputs. */
#include "import/onnx/node.h"

#include "import/onnx/attribute.h"

enum { MAX_HOST_ELEMENTS = 1 << 20 };

bool node_has(const Node *node, size_t index) {
  return index < node->inputs.count && node->inputs.items[index];
}

const Item *node_item(Node *node, size_t index) {
  if (!node_has(node, index)) NODE_INVALID(node, "input %zu is missing", index);
  node->is_input_read[index] = true;
  return node->inputs.items[index];
}

FritValue node_tensor(Node *node, const Item *item) {
  if (item->kind != ITEM_TENSOR) NODE_INVALID(node, "it needs a tensor, but has something else");
  if (item->narrow) NODE_UNSUPPORTED(node, "type %s", item->narrow->name);
  return item->value;
}

FritValue node_input(Node *node, size_t index) { return node_tensor(node, node_item(node, index)); }

FritValue node_optional(Node *node, size_t index) {
  return node_has(node, index) ? node_input(node, index) : FRIT_NONE;
}

const FritValue *node_all_inputs(Node *node) {
  FritValue *values = ARENA_NEW(node->arena, FritValue, node->inputs.count);
  for (size_t i = 0; i < node->inputs.count; i++) values[i] = node_input(node, i);
  return values;
}

Node node_with_inputs(const Node *node, Items inputs) {
  Node copy = *node;
  copy.inputs = inputs;
  copy.is_input_read = ARENA_NEW(node->arena, bool, inputs.count);
  return copy;
}

/* If the cause is an input whose data was given, the next pass has that input as a constant. */
static _Noreturn void refuse_unknown(Node *node, Feed *feed) {
  if (!feed || !feed_may_decide_shapes(feed)) {
    NODE_UNSUPPORTED(node, "a shape or a branch that depends on data on the device");
  }
  if (feed->data) feed->is_constant = node->importer->should_retry = true;
  NODE_UNSUPPORTED(node, "a shape or a branch that depends on input \"%s\", unless that is given",
                   feed->port->name);
}

/* The elements of an item, as `type`. */
static const void *evaluate_as(Node *node, const Item *item, FritType type, size_t *count) {
  const FritValue value = node_tensor(node, item);
  if (!frit_value_is_known(node->graph, value)) refuse_unknown(node, item->feed);
  *count = (size_t)frit_desc_elements(importer_desc(node->importer, value));
  if (*count > MAX_HOST_ELEMENTS) NODE_UNSUPPORTED(node, "a list of %zu numbers", *count);
  return importer_evaluate(node->importer, frit_cast(node->graph, value, type));
}

static void require_one(Node *node, size_t count) {
  if (count != 1) NODE_INVALID(node, "it needs one number, but has a tensor of %zu", count);
}

FritInts node_item_ints(Node *node, const Item *item) {
  FritInts ints = {0};
  ints.items = evaluate_as(node, item, FRIT_I64, &ints.count);
  return ints;
}

int64_t node_item_int(Node *node, const Item *item) {
  const FritInts ints = node_item_ints(node, item);
  require_one(node, ints.count);
  return ints.items[0];
}

FritInts node_ints(Node *node, size_t index) {
  return node_item_ints(node, node_item(node, index));
}

int64_t node_int(Node *node, size_t index) { return node_item_int(node, node_item(node, index)); }

Reals node_reals(Node *node, size_t index) {
  Reals reals = {0};
  reals.items = evaluate_as(node, node_item(node, index), FRIT_F64, &reals.count);
  return reals;
}

double node_real(Node *node, size_t index) {
  const Reals reals = node_reals(node, index);
  require_one(node, reals.count);
  return reals.items[0];
}

FritInts node_list(Node *node, const char *attribute, size_t index) {
  return node_has(node, index) ? node_ints(node, index) : attribute_ints(node, attribute);
}

void node_dispute(Node *node, size_t index, const char *point) {
  if (!node_item(node, index)->is_input) return;
  NODE_UNSUPPORTED(
      node,
      "%s, on which ONNX 1.21 and onnxruntime disagree, unless input %zu is stored in the model",
      point, index);
}

const Item *node_result(Node *node, FritValue value) {
  return item_from_value(node->importer, value, node->inputs);
}

bool node_wants(const Node *node, size_t index) {
  return index < node->outputs.count && *node->proto->output[index];
}

void node_set_item(Node *node, size_t index, const Item *item) {
  if (index < node->outputs.count) node->outputs.items[index] = item;
}

void node_set(Node *node, size_t index, FritValue value) {
  node_set_item(node, index, node_result(node, value));
}

FritValue node_return_item(Node *node, const Item *item) {
  node_set_item(node, 0, item);
  return FRIT_NONE;
}

void node_finish(Node *node) {
  arena_require(node->arena, frit_graph_status(node->graph));
  for (size_t i = 0; i < node->attributes.count; i++) {
    const Attribute *attribute = &node->attributes.items[i];
    if (!attribute->is_read) NODE_UNSUPPORTED(node, "attribute \"%s\"", attribute->name);
  }
  for (size_t i = 0; i < node->inputs.count; i++) {
    if (node_has(node, i) && !node->is_input_read[i]) NODE_UNSUPPORTED(node, "input %zu", i);
  }
  for (size_t i = 0; i < node->outputs.count; i++) {
    if (node_wants(node, i) && !node->outputs.items[i]) NODE_UNSUPPORTED(node, "output %zu", i);
  }
}
