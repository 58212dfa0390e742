/* Tuning files. What is kept of one must survive an export and an import unchanged. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"

/* A new text: all that a tuning keeps of `text`. */
static char *kept_of(const char *text, size_t *skipped) {
  FritTuning *tuning = NULL;
  fuzz_require(frit_tuning_create(&tuning) == FRIT_OK);
  (void)frit_tuning_import(tuning, text, skipped);
  fuzz_require(frit_tuning_export(tuning, &text) == FRIT_OK);
  char *kept = strdup(text);
  frit_tuning_destroy(tuning);
  return kept;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  size_t skipped = 0;
  char *once = kept_of(text, &skipped);
  char *twice = kept_of(once, &skipped);
  fuzz_require(skipped == 0 && strcmp(once, twice) == 0);
  free(text);
  free(once);
  free(twice);
  return 0;
}
