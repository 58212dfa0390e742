/* The thread's error message, and passing a failure on. */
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

#endif
