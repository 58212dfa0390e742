/* A hook: a generated function that handles `width` neighbouring elements, its lanes.
 *
 * Whatever is the same in every lane is written once, before a loop over the lanes. So is a load
 * that the simplifier proves contiguous and aligned, which then moves all lanes at once. */
#ifndef FRIT_CORE_CODEGEN_HOOK_H
#define FRIT_CORE_CODEGEN_HOOK_H

#include "core/codegen/emitter.h"

/* An expression in a hook that needs no parentheses. */
typedef struct Operand {
  const char *text;
  bool varies; /* From lane to lane, so it exists only inside the loop. */
} Operand;

typedef struct Hook {
  Emitter *emitter;
  int width;
  const Index *lane;
  Text before;
  Text loop;
  Text after;
  VECTOR(const Index *) variables; /* By number. */
  VECTOR(const char *) variable_names;
  uint64_t varying; /* The bits of the variables that vary. */
  Table known;      /* The names of the indices and loads so far. */
  unsigned serial;  /* Keeps names apart. */
} Hook;

/* Starts a function, or a block within one, with `opening` and a brace. */
Hook *hook_open(Emitter *emitter, int width, const char *opening);

/* Writes the hook out, with `closing` after its last statement. */
void hook_close(Hook *hook, const char *closing);

/* A variable that the kernel calls `name`, from 0 to extent - 1. */
const Index *hook_variable(Hook *hook, const char *name, int64_t extent, bool varies);

/* The coordinate of a parameter that counts `extent` elements: one by one, or with `is_chunked` in
 * chunks, each of which the lanes go through. */
const Index *hook_coordinate(Hook *hook, const char *name, int64_t extent, bool is_chunked);

/* Adds a line before the loop or, if it varies, in it. */
void hook_line(Hook *hook, bool varies, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A new name that starts with `stem`. */
const char *hook_name(Hook *hook, const char *stem);

/* Gives `expression` a name. `comment` may be NULL. */
Operand hook_define(Hook *hook, const char *type, const char *stem, Operand expression,
                    const char *comment);

/* An index as a `uint`, and a condition as a `bool`. */
Operand hook_index(Hook *hook, const Index *index);
Operand hook_condition(Hook *hook, const Index *condition);

#endif
