/* The state of one pass over a model.
 *
 * Failures leave by the arena. Each node catches those that say "unsupported", so that the pass
 * goes on and one message can list them all. */
#ifndef FRIT_IMPORT_ONNX_IMPORTER_H
#define FRIT_IMPORT_ONNX_IMPORTER_H

#include "frit/operators.h"
#include "import/onnx/feed.h"
#include "import/onnx/tensor.h"

struct Node;

/* Nodes that are unsupported for one reason. */
typedef struct Refusal {
  const char *reason;
  const char *first_node; /* NULL if it is about no node. */
  size_t count;
} Refusal;

typedef struct Importer {
  Arena *arena;
  FritOperatorGraph *graph;
  TensorReader reader;
  Table operators; /* An ONNX name → its Operator. */
  Table functions; /* A domain, name and overload → its Function. */
  Table constants; /* A TensorProto's address → its Item, shared by every call and iteration. */
  Table reasons;   /* A reason → its Refusal. */
  VECTOR(Refusal *) refusals;
  size_t steps;       /* Nodes and bodies so far, with functions and loops expanded. */
  bool should_retry;  /* An input has turned out to be a constant. */
  bool is_node_named; /* The failure that is on its way out says which node it is in. */
  /* If set, it hears how each of the model's own nodes went, and deals with their failures. */
  void (*judge)(void *context, struct Node *node, FritStatus status);
  void *judge_context;
} Importer;

/* With a new graph, which the caller destroys. `arena` is empty, and is given a limit. */
Importer importer_start(Arena *arena, const FritOnnxModel *model);

void importer_refuse(Importer *importer, const char *reason, const char *node);
_Noreturn void importer_report_refusals(Importer *importer);

/* Leaves by the arena, with the graph's error, if there is no such value. */
const FritTensorDesc *importer_desc(Importer *importer, FritValue value);

/* The same, with no strides. */
FritTensorDesc importer_dense_desc(Importer *importer, FritValue value);

/* `data` is dense. */
FritValue importer_constant(Importer *importer, const char *name, const FritTensorDesc *desc,
                            const void *data);

/* The same with no copy. It takes over the caller's share of `data`. */
FritValue importer_constant_of(Importer *importer, const char *name, const FritTensorDesc *desc,
                               Blob *data);

/* The dense elements of a known value, in the arena. */
const void *importer_evaluate(Importer *importer, FritValue value);

#endif
