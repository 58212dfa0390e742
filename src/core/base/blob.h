/* Immutable bytes with several owners: a constant's data, shared by a graph and its workloads. */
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

/* A copy of `data` with one owner, or NULL when out of memory. */
Blob *blob_create(const void *data, size_t size);

/* Both accept NULL. */
Blob *blob_retain(Blob *blob);
void blob_release(Blob *blob);

#endif
