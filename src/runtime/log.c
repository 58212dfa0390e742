/* Formats a message only if there is a function to take it. */
#include "runtime/log.h"

#include <stdarg.h>
#include <stdio.h>

enum { MESSAGE_BYTES = 8192 };

const char *frit_log_level_name(FritLogLevel level) {
  switch (level) {
    case FRIT_LOG_WARNING: return "warning";
    case FRIT_LOG_INFO: return "info";
    case FRIT_LOG_DEBUG: return "debug";
  }
  return NULL;
}

void log_write(Log log, FritLogLevel level, const char *format, ...) {
  if (!log.function || (log.takes_only_warnings && level != FRIT_LOG_WARNING)) return;
  char message[MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof(message), format, arguments);
  va_end(arguments);
  log.function(level, message, log.user_data);
}
