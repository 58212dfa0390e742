/* ONNX's element types. */
#ifndef FRIT_IMPORT_ONNX_DATA_TYPE_H
#define FRIT_IMPORT_ONNX_DATA_TYPE_H

#include <limits.h>

#include "core/base/arena.h"
#include "frit/operators/encoding.h"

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

/* By ONNX's `DataType` number. They leave by the arena on failure, and the second refuses a narrow
 * type. */
const DataType *data_type_find(Arena *arena, int64_t number);
FritType type_from_onnx(Arena *arena, int64_t number);

#endif
