/* A 128-bit hash, which stands for all that was added to it. */
#ifndef FRIT_CORE_BASE_DIGEST_H
#define FRIT_CORE_BASE_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It starts as zero. */
typedef struct Digest {
  uint64_t low;
  uint64_t high;
} Digest;

Digest digest_add(Digest digest, const void *data, size_t bytes);
Digest digest_add_text(Digest digest, const char *text);

static inline bool digest_equal(Digest a, Digest b) { return a.low == b.low && a.high == b.high; }

#endif
