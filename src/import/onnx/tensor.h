/* ONNX's element types, and the many ways in which a TensorProto holds its data. */
#ifndef FRIT_IMPORT_ONNX_TENSOR_H
#define FRIT_IMPORT_ONNX_TENSOR_H

#include <limits.h>

#include "frit/onnx.h"
#include "frit/operators/encoding.h"
#include "import/onnx/message.h"

/* An element type. A narrow one is none of Frit's own, and each element is held as a byte: an
 * integer's value, or a float's bits. */
typedef struct DataType {
  const char *name;
  FritType type;
  int bits; /* Zero for a type that Frit cannot hold. */
  bool is_small_float;
  FritSmallFloat format;
} DataType;

static inline bool data_type_is_narrow(const DataType *type) {
  return type->is_small_float || type->bits < CHAR_BIT;
}

const DataType *data_type_of(FritType type);

/* These leave by the arena on failure. */

/* By ONNX's `DataType` number. The second refuses a narrow type. */
const DataType *data_type_find(Arena *arena, int64_t number);
FritType type_from_onnx(Arena *arena, int64_t number);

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
