/* Appends to a growing string. */
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

/* Most pieces are short, and are then formatted only once. */
enum { SHORT_PIECE_BYTES = 512 };

/* Lengthens the text, and gives the place of what is added. */
static char *extend(Text *text, size_t added) {
  const size_t needed = text->length + added + 1;
  if (needed > text->capacity) {
    char *larger = ARENA_NEW(text->arena, char, needed + text->length);
    if (text->length) memcpy(larger, text->characters, text->length);
    text->characters = larger;
    text->capacity = needed + text->length;
  }
  text->length += added;
  return text->characters + text->length - added;
}

void text_append_list(Text *text, const char *format, va_list arguments) {
  char piece[SHORT_PIECE_BYTES];
  va_list first_try;
  va_copy(first_try, arguments);
  const int added = vsnprintf(piece, sizeof(piece), format, first_try);
  va_end(first_try);
  if (added < 0) arena_fail(text->arena, FRIT_ERROR_INVALID, "a text is too long to format");
  char *end = extend(text, (size_t)added);
  if (added < SHORT_PIECE_BYTES) {
    memcpy(end, piece, (size_t)added + 1);
  } else {
    (void)vsnprintf(end, (size_t)added + 1, format, arguments);
  }
}

void text_append(Text *text, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  text_append_list(text, format, arguments);
  va_end(arguments);
}

void text_append_all(Text *text, const char *const *pieces, size_t count) {
  size_t added = 0;
  for (size_t i = 0; i < count; i++) added += strlen(pieces[i]);
  char *end = extend(text, added);
  for (size_t i = 0; i < count; i++) end = stpcpy(end, pieces[i]);
}
