/* Compilers differ in the file's name and what follows, but each writes FILE:LINE: as one word. */
#include "core/codegen/custom_log.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/text.h"

#define SEPARATORS " =\n" /* PoCL writes <Spelling=FILE:LINE:COLUMN> too. */

/* "NAME:LINE" for a line of the whole source, or NULL if that is Frit's own. */
static const char *users_place(Arena *arena, const char *source, long wanted) {
  const char *name = NULL;
  long marked = 0;
  for (long line = 1; line < wanted; line++) {
    if (strncmp(source, TEXT_MARK, strlen(TEXT_MARK)) == 0) {
      name = source + strlen(TEXT_MARK);
      marked = line;
    }
    source = strchr(source, '\n');
    if (!source++) return NULL;
  }
  return name ? arena_format(arena, "%.*s:%ld", (int)strcspn(name, "\n"), name, wanted - marked)
              : NULL;
}

/* Appends one word of the log and the separator after it, and gives the rest. */
static const char *append_word(Text *text, const char *source, const char *word) {
  const char *end = word + strcspn(word, SEPARATORS);
  const char *colon = word + strcspn(word, SEPARATORS ":");
  const bool is_header = colon - word > 2 && strncmp(colon - 2, ".h", 2) == 0;
  if (*colon == ':' && !is_header && strspn(colon + 1, "0123456789")) {
    char *after = NULL;
    const long line = strtol(colon + 1, &after, 10);
    const char *place = *after == ':' ? users_place(text->arena, source, line) : NULL;
    if (place) {
      TEXT_APPEND_ALL(text, place);
      word = after;
    }
  }
  end += *end != '\0';
  text_append(text, "%.*s", (int)(end - word), word);
  return end;
}

static FritStatus restate(Arena *arena, FritStatus status, const char *source) {
  if (setjmp(arena->escape)) return arena->status;
  Text text = {.arena = arena};
  for (const char *rest = frit_last_error(); *rest;) rest = append_word(&text, source, rest);
  return frit_fail(status, "%s", text_string(&text));
}

FritStatus fail_in_users_lines(FritStatus status, const char *source) {
  Arena arena = {0};
  status = restate(&arena, status, source);
  arena_release(&arena);
  return status;
}
