/* The many ways in which a TensorProto holds its data. Failures leave by the arena. */
#ifndef FRIT_IMPORT_ONNX_TENSOR_H
#define FRIT_IMPORT_ONNX_TENSOR_H

#include "frit/onnx.h"
#include "import/onnx/data_type.h"
#include "import/onnx/message.h"

FritTensorDesc tensor_desc(Arena *arena, const TensorProto *tensor);

typedef struct MemoryFiles {
  const FritOnnxFile *items;
  size_t count;
} MemoryFiles;

typedef struct TensorReader {
  Arena *arena;
  const Unpacked *unpacked; /* The file that the tensors are in. */
  const char *folder;       /* Of external data, or NULL. */
  MemoryFiles files;        /* In place of a folder. */
} TensorReader;

/* Dense elements, which may be unaligned, and which the caller releases. The first leaves several
 * in a byte, if they are stored so. */
Blob *tensor_read_stored(const TensorReader *reader, const TensorProto *tensor);
Blob *tensor_read(const TensorReader *reader, const TensorProto *tensor);

#endif
