/* A string that grows in an arena. */
#ifndef FRIT_CORE_BASE_TEXT_H
#define FRIT_CORE_BASE_TEXT_H

#include <stdarg.h>

#include "core/base/arena.h"

/* Starts as `{.arena = arena}`. */
typedef struct Text {
  Arena *arena;
  char *characters;
  size_t length;
  size_t capacity;
} Text;

void text_append(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
void text_append_list(Text *text, const char *format, va_list arguments);

/* Appends strings as they are, which for long ones is many times quicker than a format. */
void text_append_all(Text *text, const char *const *pieces, size_t count);
#define TEXT_APPEND_ALL(text, ...)                          \
  text_append_all(text, (const char *const[]){__VA_ARGS__}, \
                  COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* Valid until the next append, and for good after the last. */
static inline const char *text_string(const Text *text) {
  return text->characters ? text->characters : "";
}

#endif
