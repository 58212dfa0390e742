/* Reads the public structs that start with their size. */
#ifndef FRIT_CORE_BASE_SIZED_H
#define FRIT_CORE_BASE_SIZED_H

#include <stddef.h>

#include "frit/status.h"

/* Copies a caller's struct, built against any version of the headers, into this version's. Fields
 * that it lacks become zero, as does all of `copy` for NULL. `what` names it in a message. */
FritStatus sized_struct_read(const void *given, const char *what, size_t size, void *copy);

/* Fails unless the bytes, which only a later version could give a meaning, are all zero. */
FritStatus refuse_later_fields(const void *start, size_t bytes, const char *what);

#endif
