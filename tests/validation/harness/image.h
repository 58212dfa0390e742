/* A twin as it lies in memory, with poison in every byte that is not one of its elements. The
 * poison is a NaN in each float type, so a stray read spoils a result. */
#ifndef FRIT_TESTS_IMAGE_H
#define FRIT_TESTS_IMAGE_H

#include "harness/case.h"

typedef struct Image {
  const Twin *twin;
  FritTensorDesc desc;
  size_t guard; /* The bytes before the first element, and after the last. */
  size_t size;
  unsigned char *bytes;
} Image;

FritTensorDesc desc_of(const Twin *twin, Layout layout);

/* Unless `has_elements`, it is all poison. */
Image image_of(const Twin *twin, const FritTensorDesc *desc, size_t guard, bool has_elements);

/* What is wrong, or NULL if each element is within its interval and all else is still poison. */
const char *image_fault(const Image *image);

#endif
