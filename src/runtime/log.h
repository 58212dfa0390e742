/* Messages for the host's log function. */
#ifndef FRIT_RUNTIME_LOG_H
#define FRIT_RUNTIME_LOG_H

#include "frit/context.h"

/* Zero is no log. */
typedef struct Log {
  FritLogFunction *function;
  void *user_data;
  bool takes_only_warnings;
} Log;

static inline Log log_of(const FritContextOptions *options) {
  return (Log){options->log, options->log_user_data, options->logs_only_warnings};
}

/* Leaves the thread's error message alone, which may be one of the arguments. */
void log_write(Log log, FritLogLevel level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
