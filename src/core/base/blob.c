/* A large blob has pages of its own, which go back to the system with it. `free` would keep those
 * of a model's weights in the process for as long as anything lay above them in the heap. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS. */
#include "core/base/blob.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGE_BYTES = 64 << 10 };

static Blob *allocate(size_t size) {
  if (size < LARGE_BYTES) return malloc(sizeof(Blob) + size);
  if (size > PTRDIFF_MAX) return NULL;
  void *pages =
      mmap(NULL, sizeof(Blob) + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return pages == MAP_FAILED ? NULL : pages; /* NOLINT(performance-no-int-to-ptr) */
}

Blob *blob_create(const void *data, size_t size) {
  Blob *blob = allocate(size);
  if (!blob) return NULL;
  atomic_init(&blob->owners, 1);
  blob->size = size;
  if (data) memcpy(blob->bytes, data, size);
  return blob;
}

Blob *blob_holding(const void *bytes) {
  return bytes ? (Blob *)((const char *)bytes - offsetof(Blob, bytes)) : NULL;
}

Blob *blob_retain(Blob *blob) {
  if (blob) atomic_fetch_add(&blob->owners, 1);
  return blob;
}

void blob_release(Blob *blob) {
  if (!blob || atomic_fetch_sub(&blob->owners, 1) > 1) return;
  if (blob->size < LARGE_BYTES) {
    free(blob);
  } else {
    (void)munmap(blob, sizeof(Blob) + blob->size);
  }
}
