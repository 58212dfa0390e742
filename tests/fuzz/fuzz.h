/* What the fuzz targets share. A reader may refuse any input, but must not crash, leak or hang. */
#ifndef FRIT_TESTS_FUZZ_H
#define FRIT_TESTS_FUZZ_H

#include <stdbool.h>
#include <stdint.h>

#include "frit/frit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Ends the process with the library's message, which libFuzzer records as a finding. */
void fuzz_require(bool holds);

/* The path of a file in memory that holds these bytes, and `suffix` after them, until the next
 * call. */
const char *fuzz_file(const void *data, size_t size, const void *suffix, size_t suffix_size);

/* Builds the graph for a preset that `choice` selects, checks the plan, and destroys the graph. */
void fuzz_plan(FritOperatorGraph *graph, size_t choice);

#endif
