/* The thread's error message, and the reading of structs that start with their size. */
#ifndef FRIT_CORE_BASE_STATUS_H
#define FRIT_CORE_BASE_STATUS_H

#include <stdarg.h>
#include <stddef.h>

#include "frit/status.h"

/* Returns a failed status from the enclosing function. */
#define TRY(call)                       \
  do {                                  \
    const FritStatus tried = (call);    \
    if (tried != FRIT_OK) return tried; \
  } while (0)

void status_set_message(const char *format, va_list arguments);

/* Copies a caller's struct, built against any version of the headers, into this version's. Fields
 * that it lacks become zero, as does all of `copy` for NULL. `what` names it in a message. */
FritStatus sized_struct_read(const void *given, const char *what, size_t size, void *copy);

/* Fails unless the bytes, which only a later version could give a meaning, are all zero. */
FritStatus refuse_later_fields(const void *start, size_t bytes, const char *what);

#endif
