/* ONNX's element types, and the many ways in which a TensorProto holds its data. */
#ifndef FRIT_IMPORT_ONNX_TENSOR_H
#define FRIT_IMPORT_ONNX_TENSOR_H

#include "frit/onnx.h"
#include "import/onnx/message.h"

/* These leave by the arena on failure. */

/* The type for one of ONNX's `DataType` numbers. */
FritType type_from_onnx(Arena *arena, int64_t data_type);

/* A tensor of 4-bit or 2-bit integers is described, and read, as one of bytes. */
FritTensorDesc tensor_desc(Arena *arena, const TensorProto *tensor);
bool tensor_is_packed(const TensorProto *tensor);

typedef struct MemoryFiles {
  const FritOnnxFile *items;
  size_t count;
} MemoryFiles;

/* Starts as `{.arena = arena, .folder = folder}`. */
typedef struct TensorReader {
  Arena *arena;
  const char *folder; /* Of external data, or NULL. */
  MemoryFiles files;  /* In place of a folder. */
  void *buffer;       /* Used for one tensor after another, so that weights are not held twice. */
  size_t capacity;
} TensorReader;

/* Dense elements, valid until the reader's next use. */
const void *tensor_read(TensorReader *reader, const TensorProto *tensor);

#endif
