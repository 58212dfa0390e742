/* Saved workloads. Each input is given a right checksum, or none would get past that. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < sizeof(uint64_t)) return 0;
  size -= sizeof(uint64_t);
  const uint64_t checksum = XXH3_64bits(data, size);
  FritWorkload *workload = NULL;
  (void)frit_workload_load(fuzz_file(data, size, &checksum, sizeof checksum), &workload);
  fuzz_require(!workload || frit_workload_equal(workload, workload));
  frit_workload_destroy(workload);
  return 0;
}
