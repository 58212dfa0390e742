/* A node, as the function that imports its operator sees it.
 *
 * A node is refused unless each input and attribute was read and each output was set, so whatever
 * that function does not know of is never dropped in silence. */
#ifndef FRIT_IMPORT_ONNX_NODE_H
#define FRIT_IMPORT_ONNX_NODE_H

#include "import/onnx/item.h"

typedef struct Attribute {
  const char *name;
  const AttributeProto *proto; /* In a function, this may be one of its caller's. */
  bool is_read;
} Attribute;

typedef struct Node {
  Importer *importer;
  Arena *arena;
  FritOperatorGraph *graph;
  struct Scope *scope;
  const NodeProto *proto;
  const char *name;
  const char *kind; /* Its operator, after the domain unless that is ONNX's own. */
  int64_t opset;
  int variant; /* From its operator's row. */
  Items inputs;
  bool *is_input_read;
  Items outputs;
  VECTOR(Attribute) attributes;
} Node;

#define NODE_INVALID(node, ...) arena_fail((node)->arena, FRIT_ERROR_INVALID, __VA_ARGS__)
#define NODE_UNSUPPORTED(node, ...) arena_fail((node)->arena, FRIT_ERROR_UNSUPPORTED, __VA_ARGS__)

typedef struct Reals {
  const double *items;
  size_t count;
} Reals;

/* Inputs. `node_has` does not count as reading; `node_optional` gives FRIT_NONE for one left out.
 */
bool node_has(const Node *node, size_t index);
const Item *node_item(Node *node, size_t index);
FritValue node_input(Node *node, size_t index);
FritValue node_optional(Node *node, size_t index);
const FritValue *node_all_inputs(Node *node);

/* A copy that shares the node's attributes and outputs. */
Node node_with_inputs(const Node *node, Items inputs);

/* The value of an item that must be a tensor. */
FritValue node_tensor(Node *node, const Item *item);

/* Values that the host must know. The node is refused if they come from the device. */
FritInts node_item_ints(Node *node, const Item *item);
int64_t node_item_int(Node *node, const Item *item);
FritInts node_ints(Node *node, size_t index);
int64_t node_int(Node *node, size_t index);
Reals node_reals(Node *node, size_t index);
double node_real(Node *node, size_t index);

/* A list that is an attribute in early opsets and an input in later ones. Its `items` are NULL if
 * it is neither. */
FritInts node_list(Node *node, const char *attribute, size_t index);

/* For a point on which ONNX 1.21's reference code and onnxruntime disagree. A model that stores
 * the operand was made for runtimes, and gets their result. One that takes it as an input, as
 * ONNX's own cases do, is refused. */
void node_dispute(Node *node, size_t index, const char *point);

/* A value that the node has computed from its inputs, as an item. */
const Item *node_result(Node *node, FritValue value);

/* Outputs. One that the node leaves out may still be set. */
bool node_wants(const Node *node, size_t index);
void node_set(Node *node, size_t index, FritValue value);
void node_set_item(Node *node, size_t index, const Item *item);

/* Sets the first output, and gives what an operator's function then returns. */
FritValue node_return_item(Node *node, const Item *item);

/* Fails unless all was read and set. */
void node_finish(Node *node);

#endif
