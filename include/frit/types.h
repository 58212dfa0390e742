/* Element types, and their conversion on the host. */
#ifndef FRIT_TYPES_H
#define FRIT_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "frit/status.h"

/* How an element is stored. F16 and BF16 are storage types: their arithmetic is in f32. A BOOL is
 * one byte, 0 or 1. The 64-bit types need FRIT_FEATURE_INT64 or FRIT_FEATURE_FLOAT64. */
typedef enum FritType {
  FRIT_F32 = 0,
  FRIT_F16 = 1,
  FRIT_BF16 = 2,
  FRIT_F64 = 3,
  FRIT_BOOL = 4,
  FRIT_I8 = 5,
  FRIT_I16 = 6,
  FRIT_I32 = 7,
  FRIT_I64 = 8,
  FRIT_U8 = 9,
  FRIT_U16 = 10,
  FRIT_U32 = 11,
  FRIT_U64 = 12,
} FritType;

/* A name such as "f16", or NULL for a number that is no type. */
FRIT_API const char *frit_type_name(FritType type);

/* The bytes of one element, or 0 for a number that is no type. */
FRIT_API size_t frit_type_size(FritType type);

FRIT_API bool frit_type_is_float(FritType type);

/* Element `index` of a host array. */
FRIT_API double frit_element_get(FritType type, const void *data, size_t index);

/* Sets element `index` of a host array. Floats round to nearest even; integers round to zero. */
FRIT_API void frit_element_set(FritType type, void *data, size_t index, double value);

#endif
