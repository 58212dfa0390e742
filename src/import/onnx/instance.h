/* A model for one set of input shapes, and for the values of those inputs that decide shapes. */
#ifndef FRIT_IMPORT_ONNX_INSTANCE_H
#define FRIT_IMPORT_ONNX_INSTANCE_H

#include "frit/session.h"

/* An input or an output. That of an optional input which is left out is all zero. */
typedef struct Slot {
  const char *name;
  FritTensorId id; /* 0 for an input that became a constant, */
  void *value;     /* which then had these bytes. */
  FritTensorDesc desc;
  FritTensor *tensor; /* For the host's data, once there has been some. */
} Slot;

typedef struct Instance {
  struct Instance *older;
  FritCompositeOperator *op;
  size_t input_count;
  size_t output_count;
  Slot slots[]; /* The inputs, then the outputs. */
} Instance;

/* The optional inputs follow the others. */
static inline const FritOnnxPort *input_port(const FritOnnxModel *model, size_t index) {
  const size_t count = frit_onnx_input_count(model);
  return index < count ? frit_onnx_input(model, index)
                       : frit_onnx_optional_input(model, index - count);
}

/* NULL for an optional input that is left out. */
static inline const FritTensorDesc *input_desc(const FritSessionInput *input) {
  return input->tensor ? frit_tensor_desc(input->tensor) : input->desc;
}

/* It has no operator yet. The caller destroys both results, even after a failure. */
FritStatus instance_import(const FritOnnxModel *model, const FritSessionInput *inputs,
                           size_t input_count, Instance **instance, FritOperatorGraph **graph);

/* Also destroys those that are older. */
void instance_destroy(Instance *instance);

bool instance_serves(const Instance *instance, const FritSessionInput *inputs);

FritStatus instance_run(Instance *instance, FritContext *context, const FritSessionInput *inputs,
                        const FritSessionOutput *outputs);

#endif
