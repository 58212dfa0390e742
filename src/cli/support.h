/* What every part of the command needs: failures, exit statuses, memory and text. */
#ifndef FRIT_CLI_SUPPORT_H
#define FRIT_CLI_SUPPORT_H

#include "frit/frit.h"

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

/* Passes a failure to the caller. What has been made so far belongs to a struct that starts as
 * zeros, and that its owner releases whether or not the call succeeded. */
#define TRY(call)                       \
  do {                                  \
    const FritStatus tried = (call);    \
    if (tried != FRIT_OK) return tried; \
  } while (0)

typedef enum ExitStatus {
  EXIT_OK = 0,
  EXIT_RESULTS_DIFFER = 1,
  EXIT_BAD_INPUT = 2,
  EXIT_UNSUPPORTED = 3,
  EXIT_DEVICE = 4,
} ExitStatus;

ExitStatus exit_status(FritStatus status);

/* The same, after printing a failure's message. */
ExitStatus conclude(FritStatus status);

/* Zeroed memory, never NULL: the command ends with a message when there is none. */
void *allocate(size_t count, size_t size);

/* A new string, which the caller frees. */
char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* In either case, as a file's extension may be. */
bool text_ends_with(const char *text, const char *suffix);

/* Replaces each byte that is not part of a UTF-8 character by a question mark. */
void text_make_utf8(char *text);

/* Prints to standard output, with a space for each control character: a model's names must not
 * break a line or steer the terminal. */
void text_print_inline(const char *text);

#endif
