/* Holds results against expected ones. */
#ifndef FRIT_CLI_COMPARE_H
#define FRIT_CLI_COMPARE_H

#include "cli/array.h"

/* A float may be off by absolute + relative × |expected|. Integers, NaN and infinity are exact. */
typedef struct Tolerance {
  double relative;
  double absolute;
} Tolerance;

/* Compares two dense arrays. If they differ, `frit_last_error` says where. */
bool arrays_match(const char *name, const Array *actual, const Array *expected,
                  Tolerance tolerance);

#endif
