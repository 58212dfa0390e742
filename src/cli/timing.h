/* How long a session takes, as a whole and kernel by kernel. */
#ifndef FRIT_CLI_TIMING_H
#define FRIT_CLI_TIMING_H

#include "cli/json.h"
#include "cli/session.h"

/* A sample is `runs` runs enqueued back to back and one wait, on the host's clock. */
typedef struct TimingMethod {
  int64_t runs;
  int64_t samples;
} TimingMethod;

#define DEFAULT_TIMING_METHOD ((TimingMethod){.runs = 20, .samples = 9})

/* All are times of one run. */
typedef struct Timing {
  double median_us;
  double least_us;
  double greatest_us;
  double *kernel_us; /* Each kernel's median on the device's clock, with none overlapping. */
  size_t kernel_count;
} Timing;

typedef struct Rates {
  double gb_per_s;
  double tflop_per_s;
} Rates;

/* Warms the device up first. */
FritStatus timing_measure(Timing *timing, const Session *session, TimingMethod method);

void timing_release(Timing *timing);

/* All kernels' bytes and operations over the median. */
Rates timing_rates(const Timing *timing, const Session *session);

void timing_print_kernels(const Timing *timing, const Session *session);

/* Adds fields to `object`. */
void timing_describe(cJSON *object, const Timing *timing, const Session *session);

#endif
