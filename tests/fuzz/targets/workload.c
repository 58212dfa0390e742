/* Saved workloads. Each input is given a right checksum, or none would get past that. What
 * loads must load as the same once it is saved again. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "fuzz/fuzz.h"

static void require_round_trip(const FritWorkload *workload) {
  const char *path = fuzz_file("", 0, "", 0);
  FritWorkload *again = NULL;
  fuzz_require(frit_workload_save(workload, path) == FRIT_OK);
  fuzz_require(frit_workload_load(path, &again) == FRIT_OK);
  fuzz_require(frit_workload_equal(workload, again));
  frit_workload_destroy(again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < sizeof(uint64_t)) return 0;
  size -= sizeof(uint64_t);
  const uint64_t checksum = XXH3_64bits(data, size);
  FritWorkload *workload = NULL;
  (void)frit_workload_load(fuzz_file(data, size, &checksum, sizeof checksum), &workload);
  if (workload) require_round_trip(workload);
  frit_workload_destroy(workload);
  return 0;
}
