/* Files in memory, and the check of what an importer made. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for memfd_create. */
#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "validation/harness/plan.h"

enum { PATH_SIZE = 32, MAX_CHECKED_KERNELS = 200 };

void fuzz_require(bool holds) {
  if (holds) return;
  (void)fprintf(stderr, "%s\n", frit_last_error());
  abort();
}

const char *fuzz_file(const void *data, size_t size, const void *suffix, size_t suffix_size) {
  static int file;
  static char path[PATH_SIZE];
  if (!file) file = memfd_create("input", 0);
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  fuzz_require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size &&
               pwrite(file, suffix, suffix_size, (off_t)size) == (ssize_t)suffix_size);
  return path;
}

void fuzz_plan(FritOperatorGraph *graph, size_t choice) {
  static const char *const PRESETS[] = {"vulkan-minimum", "opencl", "vulkan-h100", "opencl-h100"};
  const char *preset = PRESETS[choice % (sizeof PRESETS / sizeof *PRESETS)];
  FritWorkload *workload = NULL;
  const FritStatus status = frit_workload_build(graph, frit_target_preset(preset), NULL, &workload);
  frit_graph_destroy(graph);
  fuzz_require(status == FRIT_OK || status == FRIT_ERROR_UNSUPPORTED);
  if (workload && frit_workload_kernel_count(workload, FRIT_STAGE_RUN) <= MAX_CHECKED_KERNELS) {
    const char *fault = plan_fault(workload);
    if (fault) fuzz_require(frit_fail(FRIT_ERROR_INVALID, "%s", fault) == FRIT_OK);
  }
  frit_workload_destroy(workload);
}
