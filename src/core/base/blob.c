/* Reference counting for blobs. */
#include "core/base/blob.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

Blob *blob_create(const void *data, size_t size) {
  Blob *blob = size < PTRDIFF_MAX - sizeof(Blob) ? malloc(sizeof(Blob) + size) : NULL;
  if (!blob) return NULL;
  atomic_init(&blob->owners, 1);
  blob->size = size;
  if (size) memcpy(blob->bytes, data, size);
  return blob;
}

Blob *blob_retain(Blob *blob) {
  if (blob) atomic_fetch_add(&blob->owners, 1);
  return blob;
}

void blob_release(Blob *blob) {
  if (blob && atomic_fetch_sub(&blob->owners, 1) == 1) free(blob);
}
