/* A model that has been read. */
#ifndef FRIT_IMPORT_ONNX_MODEL_H
#define FRIT_IMPORT_ONNX_MODEL_H

#include "frit/onnx.h"
#include "import/onnx/tensor.h"

typedef VECTOR(FritOnnxPort) Ports;

struct FritOnnxModel {
  Arena arena;
  Unpacked unpacked;
  const ModelProto *proto;
  const char *folder; /* NULL for a model from memory. */
  MemoryFiles files;
  Ports inputs;
  Ports optional_inputs;
  Ports outputs;
  /* Ports that cannot be described. Only a model that is being refused has any. */
  VECTOR(const char *) refusals;
};

/* The port gets its name even if the rest fails. */
FritStatus port_describe(Arena *arena, const ValueInfoProto *info, FritOnnxPort *port);

/* An extent or a rank that is open stays negative. */
FritTensorDesc port_desc(const FritOnnxPort *port);

#endif
