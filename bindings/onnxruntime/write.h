/* ONNX Runtime's graphs, written out as ONNX models, so that Frit's importer can read them. */
#ifndef FRIT_ONNXRUNTIME_WRITE_H
#define FRIT_ONNXRUNTIME_WRITE_H

#include "call.h"
#include "frit/onnx.h"

/* Every tensor's data is a file, which is valid only during the call. */
typedef struct Written {
  const void *bytes;
  size_t size;
  VECTOR(FritOnnxFile) files;
} Written;

/* A model to survey. It has the graph's nodes in order, and one more that stands for the host. */
Written write_graph(Call *call, const OrtGraph *graph);

/* A model to run, with the inputs and outputs of the node that takes the graph's place. */
Written write_piece(Call *call, const OrtGraph *graph, const OrtNode *fused);

#endif
