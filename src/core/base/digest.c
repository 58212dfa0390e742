/* Each part is hashed alone first, so that where one ends and the next begins counts too. */
#include "core/base/digest.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

Digest digest_add(Digest digest, const void *data, size_t bytes) {
  const XXH128_hash_t added = XXH3_128bits(data, bytes);
  const uint64_t both[] = {digest.low, digest.high, added.low64, added.high64};
  const XXH128_hash_t mixed = XXH3_128bits(both, sizeof(both));
  return (Digest){.low = mixed.low64, .high = mixed.high64};
}

Digest digest_add_text(Digest digest, const char *text) {
  return digest_add(digest, text, strlen(text));
}
