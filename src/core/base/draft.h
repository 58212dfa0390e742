/* Writes a file whole or not at all. The bytes go to a draft beside it, which then takes its place,
 * so a reader, a full disk or a killed process never meets half of one.
 *
 * It needs only the C library, and the command has a copy of its object. */
#ifndef FRIT_CORE_BASE_DRAFT_H
#define FRIT_CORE_BASE_DRAFT_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct Draft {
  FILE *file;            /* Its errors are sticky, so a writer need not look at each. */
  char path[PATH_MAX];   /* Empty for a pipe or a device, which is written in place. */
  char target[PATH_MAX]; /* With links followed, so that they stay links. */
} Draft;

/* Both give false, and set `errno`, on failure. After `draft_open` succeeds, one of the other two
 * must follow. */
bool draft_open(Draft *draft, const char *path);
bool draft_commit(Draft *draft);

void draft_discard(Draft *draft);

#endif
