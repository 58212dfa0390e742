/* A large blob has pages of its own, which go back to the system with it. `free` would keep those
 * of a model's weights in the process for as long as anything lay above them in the heap. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for MAP_ANONYMOUS and madvise. */
#include "core/base/blob.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LARGE_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };

static bool has_own_pages(const Blob *blob) {
  return blob->bytes == blob->own && blob->size >= LARGE_BYTES;
}

static Blob *allocate(size_t size) {
  if (size < LARGE_BYTES) return malloc(sizeof(Blob) + size);
  if (size > PTRDIFF_MAX) return NULL;
  void *pages =
      mmap(NULL, sizeof(Blob) + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return NULL; /* NOLINT(performance-no-int-to-ptr) */
  /* A fault for each small page takes longer than filling it. */
  if (size >= HUGE_PAGE_BYTES) (void)madvise(pages, sizeof(Blob) + size, MADV_HUGEPAGE);
  return pages;
}

Blob *blob_create(const void *data, size_t size) {
  Blob *blob = allocate(size);
  if (!blob) return NULL;
  *blob = (Blob){.owners = 1, .bytes = blob->own, .size = size};
  if (data) memcpy(blob->bytes, data, size);
  return blob;
}

Blob *blob_of_lent(const void *data, size_t size, void (*release)(void *), void *user_data) {
  Blob *blob = allocate(1); /* So that no bytes that follow it pass for its own. */
  if (blob) {
    *blob = (Blob){1, (char *)data, size, .release = release, .user_data = user_data};
  } else if (release) {
    release(user_data);
  }
  return blob;
}

Blob *blob_of_part(Blob *whole, const void *data, size_t size) {
  Blob *blob = blob_of_lent(data, size, NULL, NULL);
  if (blob) blob->whole = blob_retain(whole);
  return blob;
}

/* Only whole pages go, since those at the ends hold other bytes too. */
void blob_discard(Blob *blob, const void *data, size_t size) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  const size_t skipped = -(uintptr_t)data % page;
  if (!has_own_pages(blob) || size < skipped + page) return;
  (void)madvise((char *)data + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

Blob *blob_retain(Blob *blob) {
  if (blob) atomic_fetch_add(&blob->owners, 1);
  return blob;
}

void blob_release(Blob *blob) {
  if (!blob || atomic_fetch_sub(&blob->owners, 1) > 1) return;
  if (blob->release) blob->release(blob->user_data);
  if (blob->whole) blob_discard(blob->whole, blob->bytes, blob->size);
  blob_release(blob->whole);
  if (has_own_pages(blob)) {
    (void)munmap(blob, sizeof(Blob) + blob->size);
  } else {
    free(blob);
  }
}
