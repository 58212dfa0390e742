/* Tensors in the host's memory. */
#include "cli/array.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Random elements repeat after this many, since copying is far quicker than drawing. It is prime,
 * so that the repeats line up with no axis. */
enum { RANDOM_PERIOD = 1000003 };

Array array_create(const FritTensorDesc *desc) {
  return (Array){*desc, allocate(frit_desc_bytes(desc), 1)};
}

/* `fraction` is at least 0 and below 1. */
static double spread_over(FritType type, double fraction, double scale) {
  if (frit_type_is_float(type)) return (2 * fraction - 1) * scale;
  if (type == FRIT_U8) return floor(fraction * (UCHAR_MAX + 1));
  if (type == FRIT_I8) return floor(fraction * (UCHAR_MAX + 1)) + SCHAR_MIN;
  return round(fraction);
}

Array array_create_random(const FritTensorDesc *desc, double scale, uint32_t seed) {
  const Array array = array_create(desc);
  const size_t size = frit_type_size(desc->type);
  const size_t count = frit_desc_bytes(desc) / size;
  unsigned short state[3] = {1, (unsigned short)seed, (unsigned short)(seed >> 16)};
  for (size_t i = 0; i < count && i < RANDOM_PERIOD; i++) {
    frit_element_set(desc->type, array.data, i, spread_over(desc->type, erand48(state), scale));
  }
  for (size_t start = RANDOM_PERIOD; start < count; start += RANDOM_PERIOD) {
    const size_t copied = count - start < RANDOM_PERIOD ? count - start : RANDOM_PERIOD;
    memcpy((char *)array.data + start * size, array.data, copied * size);
  }
  return array;
}

Array array_convert(const Array *array, FritType type) {
  FritTensorDesc desc = array->desc;
  desc.type = type;
  const Array converted = array_create(&desc);
  const int64_t count = frit_desc_elements(&desc);
  for (int64_t i = 0; i < count; i++) {
    frit_element_set(type, converted.data, (size_t)i, array_get(array, i));
  }
  return converted;
}

void array_release(Array *array) {
  free(array->data);
  array->data = NULL;
}
