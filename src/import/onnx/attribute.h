/* A node's attributes. Each function marks one as read, and fails if it has another type. */
#ifndef FRIT_IMPORT_ONNX_ATTRIBUTE_H
#define FRIT_IMPORT_ONNX_ATTRIBUTE_H

#include "import/onnx/node.h"

/* NULL if the node has none. Also the way to accept one that changes nothing. */
const AttributeProto *attribute_find(Node *node, const char *name);

/* The last argument is the result if the node has none. */
int64_t attribute_int(Node *node, const char *name, int64_t fallback);
bool attribute_flag(Node *node, const char *name, bool fallback);
double attribute_real(Node *node, const char *name, double fallback);
const char *attribute_string(Node *node, const char *name, const char *fallback);
FritType attribute_type(Node *node, const char *name, FritType fallback);

/* Opset 6 trains unless `is_test` is set. Later ones lack that attribute. */
bool attribute_is_test(Node *node);

/* Their `items` are NULL if the node has none. */
FritInts attribute_ints(Node *node, const char *name);
Reals attribute_reals(Node *node, const char *name);

typedef struct Strings {
  const char **items;
  size_t count;
} Strings;
Strings attribute_strings(Node *node, const char *name);

/* NULL if the node has none. */
const TensorProto *attribute_tensor(Node *node, const char *name);

/* These must be there. */
int64_t attribute_required_int(Node *node, const char *name);
int64_t attribute_count(Node *node, const char *name); /* From 1 to INT32_MAX. */
const GraphProto *attribute_graph(Node *node, const char *name);

/* A list of the words that a string may be, the default first, which ends with a NULL word. */
typedef struct Choice {
  const char *word;
  int value;
} Choice;
int attribute_choice(Node *node, const char *name, const Choice *choices);

#endif
