/* Walking a graph, a subgraph or a function's body, node by node. */
#ifndef FRIT_IMPORT_ONNX_SCOPE_H
#define FRIT_IMPORT_ONNX_SCOPE_H

#include "import/onnx/node.h"

typedef struct NamedItem {
  const char *name;
  const Item *item;
} NamedItem;

typedef VECTOR(NamedItem) NamedItems;

/* Gives the items of the model's outputs. */
Items scope_run_model(Importer *importer, const FritOnnxModel *model, NamedItems inputs);

/* Runs a subgraph of `node` once. `inputs` and the result match its inputs and outputs. */
Items scope_run_subgraph(Node *node, const GraphProto *graph, Items inputs);

#endif
