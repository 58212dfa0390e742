/* A later version only appends fields, and zero is each one's default. */
#include "core/base/sized.h"

#include <string.h>

#include "core/base/status.h"

enum { LARGEST_STRUCT = 4096 };

FritStatus refuse_later_fields(const void *start, size_t bytes, const char *what) {
  unsigned char any = 0;
  for (size_t i = 0; i < bytes; i++) any |= ((const unsigned char *)start)[i];
  if (!any) return FRIT_OK;
  return frit_fail(FRIT_ERROR_UNSUPPORTED, "%s sets a field that Frit %s does not have", what,
                   FRIT_VERSION);
}

FritStatus sized_struct_read(const void *given, const char *what, size_t size, void *copy) {
  memset(copy, 0, size);
  if (given) {
    const size_t given_size = *(const size_t *)given;
    if (given_size < sizeof(size_t) || given_size > LARGEST_STRUCT) {
      return frit_fail(FRIT_ERROR_INVALID, "%s: its `size` is %zu, but should be its sizeof, %zu",
                       what, given_size, size);
    }
    if (given_size > size)
      TRY(refuse_later_fields((const char *)given + size, given_size - size, what));
    memcpy(copy, given, given_size < size ? given_size : size);
  }
  memcpy(copy, &size, sizeof(size));
  return FRIT_OK;
}
