/* Failures, exit statuses, memory and text. */
#include "cli/support.h"

#include <ctype.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { FAILURE_BYTES = 8192, LAST_CODE_POINT = 0x10ffff };

ExitStatus exit_status(FritStatus status) {
  switch (status) {
    case FRIT_OK: return EXIT_OK;
    case FRIT_ERROR_INVALID: return EXIT_BAD_INPUT;
    case FRIT_ERROR_UNSUPPORTED: return EXIT_UNSUPPORTED;
    default: return EXIT_DEVICE;
  }
}

/* A name in it must not drive the terminal. A compiler's log keeps its lines. */
static void print_failure(const char *message) {
  char shown[FAILURE_BYTES];
  snprintf(shown, sizeof shown, "%s", message);
  for (char *at = shown; *at; at++) {
    if (iscntrl((unsigned char)*at) && *at != '\n') *at = ' ';
  }
  fprintf(stderr, "frit: %s\n", shown);
}

ExitStatus conclude(FritStatus status) {
  if (status == FRIT_OK && (fflush(stdout) != 0 || ferror(stdout))) {
    status = frit_fail(FRIT_ERROR_INVALID, "cannot write to standard output");
  }
  if (status != FRIT_OK) print_failure(frit_last_error());
  return exit_status(status);
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (memory) return memory;
  exit(conclude(frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "the host is out of memory")));
}

char *text_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);

  char *text = allocate(size, 1);
  va_start(arguments, format);
  vsnprintf(text, size, format, arguments);
  va_end(arguments);
  return text;
}

bool text_ends_with(const char *text, const char *suffix) {
  const size_t length = strlen(text);
  return length >= strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
}

void text_make_utf8(char *text) {
  setlocale(LC_CTYPE, "C.UTF-8");
  while (*text) {
    wchar_t code = 0;
    const int length = mbtowc(&code, text, MB_CUR_MAX);
    if (length > 0 && code <= LAST_CODE_POINT) {
      text += length;
    } else {
      *text++ = '?';
    }
  }
}

void text_print_inline(const char *text) {
  for (; *text; text++) putchar(iscntrl((unsigned char)*text) ? ' ' : *text);
}
