/* Status names and the thread's error message. */
#include "core/base/status.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 8192, LARGEST_STRUCT = 4096 };

static _Thread_local char message[MESSAGE_BYTES];

const char *frit_status_name(FritStatus status) {
  switch (status) {
    case FRIT_OK: return "ok";
    case FRIT_ERROR_INVALID: return "invalid";
    case FRIT_ERROR_UNSUPPORTED: return "unsupported";
    case FRIT_ERROR_OUT_OF_MEMORY: return "out of memory";
    case FRIT_ERROR_COMPILE: return "compile failure";
    case FRIT_ERROR_NO_DEVICE: return "no device";
    case FRIT_ERROR_DEVICE_LOST: return "device lost";
    case FRIT_TIMEOUT: return "timeout";
  }
  return "unknown status";
}

const char *frit_last_error(void) { return message; }

const char *frit_version(void) { return FRIT_VERSION; }

void status_set_message(const char *format, va_list arguments) {
  char next[MESSAGE_BYTES]; /* An argument may be the present message. */
  (void)vsnprintf(next, sizeof(next), format, arguments);
  memcpy(message, next, strlen(next) + 1);
}

FritStatus frit_fail(FritStatus status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  status_set_message(format, arguments);
  va_end(arguments);
  return status;
}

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
