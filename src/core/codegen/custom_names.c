/* Reads just enough of C's tokens to tell a definition from a use. */
#include "core/codegen/custom_names.h"

#include <stdbool.h>
#include <string.h>

#define BLANKS " \t\r"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static bool is_word(const char *text, const char *word) {
  return starts_with(text, word) && strspn(text, WORD) == strlen(word);
}

/* The next token at or after `at`, past blanks and comments. */
static const char *skip_space(const char *at) {
  for (;;) {
    at += strspn(at, BLANKS "\n");
    const char *end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
    if (end) {
      at = end + 2;
    } else if (starts_with(at, "//")) {
      at += strcspn(at, "\n");
    } else {
      return at;
    }
  }
}

/* The token after the one at `at`. A whole directive is one token. */
static const char *next_token(const char *at) {
  if (*at != '#') return skip_space(at + (strspn(at, WORD) ? strspn(at, WORD) : *at != '\0'));
  for (; *at && *at != '\n'; at++) {
    if (*at == '\\' && at[1 + strspn(at + 1, "\r")] == '\n') at = strchr(at, '\n');
  }
  return skip_space(at);
}

void undefine_macros(Text *out, const char *text) {
  for (const char *at = skip_space(text); *at; at = next_token(at)) {
    if (*at != '#' || !is_word(skip_space(at + 1), "define")) continue;
    const char *name = next_token(skip_space(at + 1));
    if (is_word(name, "THREADS") || is_word(name, "GROUPS")) continue;
    text_append(out, "#undef %.*s\n", (int)strspn(name, WORD), name);
  }
}

void rename_definitions(Text *out, const char *function, const char *definitions) {
  int depth = 0;
  bool follows_word = false;
  for (const char *at = skip_space(definitions); *at; at = next_token(at)) {
    const char *name = NULL;
    if (depth == 0 && strspn(at, WORD) && *next_token(at) == '(') {
      if (follows_word) name = at;
      if (is_word(at, "STRUCT")) name = next_token(next_token(at));
    }
    const int length = name ? (int)strspn(name, WORD) : 0;
    if (length) {
      text_append(out, "#undef %.*s\n#define %.*s %s_own_%.*s\n", length, name, length, name,
                  function, length, name);
    }
    depth += (*at == '{') - (*at == '}');
    follows_word = strspn(at, WORD) > 0;
  }
}
