/* Immutable bytes with several owners: a constant's data, shared by a graph, its workloads and the
 * operators that have yet to upload it. */
#ifndef FRIT_CORE_BASE_BLOB_H
#define FRIT_CORE_BASE_BLOB_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

typedef struct Blob {
  atomic_size_t owners;
  size_t size;
  alignas(max_align_t) char bytes[];
} Blob;

/* A copy of `data` with one owner, or NULL when out of memory. With NULL `data`, the caller fills
 * it. */
Blob *blob_create(const void *data, size_t size);

/* These accept NULL. The first gives the blob whose `bytes` those are. */
Blob *blob_holding(const void *bytes);
Blob *blob_retain(Blob *blob);
void blob_release(Blob *blob);

#endif
