/* Status names and the thread's error message. */
#include "core/base/status.h"

#include <stdio.h>
#include <string.h>

enum { MESSAGE_BYTES = 8192 };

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
