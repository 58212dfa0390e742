/* Tensors in the host's memory. */
#ifndef FRIT_CLI_ARRAY_H
#define FRIT_CLI_ARRAY_H

#include "cli/support.h"

/* `data` is NULL only in an array that has not been made. */
typedef struct Array {
  FritTensorDesc desc;
  void *data;
} Array;

/* Filled with zeros. */
Array array_create(const FritTensorDesc *desc);

/* Floats are uniform within ±`scale`, and 8-bit integers within their type. Other integers are 0 or
 * 1, which suits both masks and indices. The same seed gives the same numbers. */
Array array_create_random(const FritTensorDesc *desc, double scale, uint32_t seed);

/* A copy of a dense array in another type. */
Array array_convert(const Array *array, FritType type);

void array_release(Array *array);

/* The element at `index` in the order of memory. */
static inline double array_get(const Array *array, int64_t index) {
  return frit_element_get(array->desc.type, array->data, (size_t)index);
}

#endif
