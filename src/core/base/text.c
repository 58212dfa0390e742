/* Formatted appends to a growing string. */
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

void text_append_list(Text *text, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  const int added = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  if (added < 0) arena_fail(text->arena, FRIT_ERROR_INVALID, "a text is too long to format");

  const size_t needed = text->length + (size_t)added + 1;
  if (needed > text->capacity) {
    char *larger = ARENA_NEW(text->arena, char, needed + text->length);
    if (text->length) memcpy(larger, text->characters, text->length);
    text->characters = larger;
    text->capacity = needed + text->length;
  }
  (void)vsnprintf(text->characters + text->length, (size_t)added + 1, format, arguments);
  text->length += (size_t)added;
}

void text_append(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_append_list(text, format, arguments);
  va_end(arguments);
}
