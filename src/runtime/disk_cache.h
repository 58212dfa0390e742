/* Compiled programs on disk, a file for each, shared by any number of threads and processes.
 *
 * Nothing here can fail: a missing, damaged or foreign entry is a miss, and a folder that cannot be
 * written stays empty. */
#ifndef FRIT_RUNTIME_DISK_CACHE_H
#define FRIT_RUNTIME_DISK_CACHE_H

#include <limits.h>
#include <stdatomic.h>

#include "core/base/digest.h"
#include "runtime/backend.h"
#include "runtime/log.h"

typedef struct DiskCache {
  char folder[PATH_MAX]; /* Empty when the cache is off. */
  uint64_t max_bytes;
  Log log;
  atomic_bool has_grown;
  atomic_bool has_failed_to_write; /* Which is logged once. */
} DiskCache;

/* Chooses the folder, which is made when the first entry is written. */
void disk_cache_open(DiskCache *cache, const FritContextOptions *options);

static inline bool disk_cache_is_on(const DiskCache *cache) { return cache->folder[0] != '\0'; }

/* A key stands for all that decides an entry's contents. False for a miss. Otherwise the caller
 * frees `binary->bytes`. */
bool disk_cache_read(const DiskCache *cache, Digest key, Binary *binary);
void disk_cache_write(DiskCache *cache, Digest key, Binary binary);

/* After writes, removes the entries that were used longest ago until the rest fit. */
void disk_cache_trim(DiskCache *cache);

#endif
