/* Measures a session, and reports the times. */
#include "cli/timing.h"

#include <stdlib.h>

/* An idle GPU lowers its clocks, and takes this long to raise them. */
enum { WARM_UP_MS = 400 };

static FritStatus take_sample(const Session *session, int64_t runs, double *run_us) {
  const double start = clock_ms();
  for (int64_t run = 0; run < runs; run++) {
    TRY(frit_operator_run(session->op, session->tensors, FRIT_RUN_OPTIONS(.defer = true), NULL));
  }
  TRY(frit_context_finish(session->device->context));
  *run_us = (clock_ms() - start) * 1e3 / (double)runs;
  return FRIT_OK;
}

static int compare_numbers(const void *a, const void *b) {
  const double left = *(const double *)a;
  const double right = *(const double *)b;
  return (left > right) - (left < right);
}

static double sort_for_median(double *values, size_t count) {
  qsort(values, count, sizeof *values, compare_numbers);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static FritStatus measure_runs(Timing *timing, const Session *session, int64_t runs,
                               double *samples, size_t count) {
  const double start = clock_ms();
  while (clock_ms() - start < WARM_UP_MS) TRY(take_sample(session, runs, samples));
  for (size_t i = 0; i < count; i++) TRY(take_sample(session, runs, &samples[i]));
  timing->median_us = sort_for_median(samples, count);
  timing->least_us = samples[0];
  timing->greatest_us = samples[count - 1];
  return FRIT_OK;
}

static FritStatus measure_kernels(Timing *timing, const Session *session, double *samples,
                                  size_t count) {
  const size_t kernels = timing->kernel_count;
  uint64_t *kernel_ns = allocate(count * kernels, sizeof *kernel_ns);
  FritStatus status = FRIT_OK;
  for (size_t i = 0; i < count && status == FRIT_OK; i++) {
    status = frit_operator_profile(session->op, session->tensors, kernel_ns + i * kernels, kernels);
  }
  for (size_t kernel = 0; kernel < kernels; kernel++) {
    for (size_t i = 0; i < count; i++) samples[i] = (double)kernel_ns[i * kernels + kernel] * 1e-3;
    timing->kernel_us[kernel] = sort_for_median(samples, count);
  }
  free(kernel_ns);
  return status;
}

FritStatus timing_measure(Timing *timing, const Session *session, TimingMethod method) {
  timing->kernel_count = frit_workload_kernel_count(session->workload, FRIT_STAGE_RUN);
  timing->kernel_us = allocate(timing->kernel_count, sizeof(double));
  const size_t count = (size_t)method.samples;
  double *samples = allocate(count, sizeof *samples);
  FritStatus status = measure_runs(timing, session, method.runs, samples, count);
  if (status == FRIT_OK) status = measure_kernels(timing, session, samples, count);
  free(samples);
  return status;
}

void timing_release(Timing *timing) { free(timing->kernel_us); }

static const FritKernelInfo *run_kernel(const Session *session, size_t index) {
  return frit_workload_kernel(session->workload, FRIT_STAGE_RUN, index);
}

static Rates rates_of(uint64_t bytes, uint64_t flops, double microseconds) {
  if (microseconds <= 0) return (Rates){0};
  return (Rates){(double)bytes / microseconds * 1e-3, (double)flops / microseconds * 1e-6};
}

Rates timing_rates(const Timing *timing, const Session *session) {
  uint64_t bytes = 0;
  uint64_t flops = 0;
  for (size_t i = 0; i < timing->kernel_count; i++) {
    bytes += run_kernel(session, i)->bytes;
    flops += run_kernel(session, i)->flops;
  }
  return rates_of(bytes, flops, timing->median_us);
}

void timing_print_kernels(const Timing *timing, const Session *session) {
  printf("  %-28s %12s %9s %9s  %s\n", "kernel", "us", "GB/s", "TFLOP/s", "tile");
  for (size_t i = 0; i < timing->kernel_count; i++) {
    const FritKernelInfo *kernel = run_kernel(session, i);
    const Rates rates = rates_of(kernel->bytes, kernel->flops, timing->kernel_us[i]);
    printf("  %-28s %12.1f %9.1f %9.3f  %s\n", kernel->name, timing->kernel_us[i], rates.gb_per_s,
           rates.tflop_per_s, kernel->tile);
  }
}

static void describe_rates(cJSON *object, Rates rates) {
  cJSON_AddNumberToObject(object, "gb_per_s", rates.gb_per_s);
  cJSON_AddNumberToObject(object, "tflop_per_s", rates.tflop_per_s);
}

void timing_describe(cJSON *object, const Timing *timing, const Session *session) {
  cJSON_AddNumberToObject(object, "median_us", timing->median_us);
  cJSON_AddNumberToObject(object, "min_us", timing->least_us);
  cJSON_AddNumberToObject(object, "max_us", timing->greatest_us);
  describe_rates(object, timing_rates(timing, session));
  cJSON_AddNumberToObject(object, "build_ms", session->plan_ms + session->compile_ms);
  cJSON_AddNumberToObject(object, "plan_ms", session->plan_ms);
  cJSON_AddNumberToObject(object, "prepare_ms", session->prepare_ms);
  cJSON *kernels = cJSON_AddArrayToObject(object, "kernels");
  for (size_t i = 0; i < timing->kernel_count; i++) {
    const FritKernelInfo *kernel = run_kernel(session, i);
    cJSON *entry = json_append_object(kernels);
    json_describe_kernel(entry, session->workload, kernel);
    cJSON_AddNumberToObject(entry, "median_us", timing->kernel_us[i]);
    describe_rates(entry, rates_of(kernel->bytes, kernel->flops, timing->kernel_us[i]));
  }
}
