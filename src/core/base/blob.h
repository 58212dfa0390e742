/* Immutable bytes with several owners: a constant's data, shared by a model, its graphs, their
 * workloads and the operators that have yet to upload it. */
#ifndef FRIT_CORE_BASE_BLOB_H
#define FRIT_CORE_BASE_BLOB_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct Blob {
  atomic_size_t owners;
  char *bytes; /* Aligned only if they are its own. */
  size_t size;
  struct Blob *whole;               /* Of a part. */
  void (*release)(void *user_data); /* Of lent bytes, or NULL. */
  void *user_data;
  alignas(max_align_t) char own[];
} Blob;

/* These three give a blob with one owner, or NULL when out of memory. */

/* A copy of `data`. With NULL `data`, the caller fills it. */
Blob *blob_create(const void *data, size_t size);

/* Someone else's bytes, which go back by `release` with the blob, or at once if there is none. */
Blob *blob_of_lent(const void *data, size_t size, void (*release)(void *), void *user_data);

/* Bytes of `whole`, which are discarded with the part. */
Blob *blob_of_part(Blob *whole, const void *data, size_t size);

/* Lets the system have the memory of some of the blob's own bytes, which nobody will read again. */
void blob_discard(Blob *blob, const void *data, size_t size);

/* These accept NULL. */
Blob *blob_retain(Blob *blob);
void blob_release(Blob *blob);

#endif
