/* What ONNX Runtime says of its graphs and tensors, in the call's memory. */
#ifndef FRIT_ONNXRUNTIME_INSPECT_H
#define FRIT_ONNXRUNTIME_INSPECT_H

#include "call.h"
#include "frit/descriptor.h"

typedef VECTOR(const OrtNode *) Nodes;

/* An item is NULL where a node leaves an input or an output out. */
typedef VECTOR(const OrtValueInfo *) Values;

/* Fills a vector from the pair of functions that count and get a list. */
#define ORT_LIST(call, vector, owner, GetCount, GetItems)                            \
  do {                                                                               \
    ORT(call, GetCount, owner, &(vector).count);                                     \
    (vector).capacity = (vector).count;                                              \
    (vector).items = arena_allocate(&(call)->arena, (vector).count, sizeof(void *)); \
    ORT(call, GetItems, owner, (vector).items, (vector).count);                      \
  } while (0)

/* Each comes after those that it reads. */
Nodes graph_nodes(Call *call, const OrtGraph *graph);

Values node_inputs(Call *call, const OrtNode *node);
Values node_outputs(Call *call, const OrtNode *node);

/* Empty for NULL. */
const char *value_name(Call *call, const OrtValueInfo *value);
bool value_is_constant(Call *call, const OrtValueInfo *value);

typedef struct Shape {
  int32_t data_type; /* ONNX's number, or 0 for what is no tensor. */
  bool has_rank;
  size_t rank;
  int64_t *extents; /* Negative where they are open. */
} Shape;

Shape value_shape(Call *call, const OrtValueInfo *value);
Shape tensor_shape(Call *call, const OrtValue *tensor);

/* FRIT_ERROR_UNSUPPORTED if no input or output of a model can be such a tensor. */
FritStatus shape_describe(Shape shape, FritTensorDesc *desc);

#endif
