/* frit bench: times a model, as a whole and kernel by kernel. */
#include "cli/commands.h"

typedef struct Bench {
  Model model;
  Device device;
  Session session;
  Timing timing;
} Bench;

static void print_text(const Bench *bench, TimingMethod method) {
  model_print_inputs(&bench->model);
  const Session *session = &bench->session;
  const Timing *timing = &bench->timing;
  timing_print_kernels(timing, session);
  printf("planned in %.1f ms, compiled in %.1f ms, prepared in %.1f ms\n", session->plan_ms,
         session->compile_ms, session->prepare_ms);
  printf("%.1f us a run: the median of %d samples of %d runs, from %.1f to %.1f\n",
         timing->median_us, (int)method.samples, (int)method.runs, timing->least_us,
         timing->greatest_us);
}

static FritStatus print_json(const Bench *bench) {
  cJSON *root = cJSON_CreateObject();
  json_describe_device(root, frit_context_device(bench->device.context));
  timing_describe(root, &bench->timing, &bench->session);
  const FritStatus status = json_write(root, NULL);
  cJSON_Delete(root);
  return status;
}

/* The Trace Event format, which Perfetto reads: each kernel's median, laid end to end. */
static FritStatus write_trace(const Bench *bench, const char *path) {
  const FritWorkload *workload = bench->session.workload;
  cJSON *root = cJSON_CreateObject();
  cJSON *events = cJSON_AddArrayToObject(root, "traceEvents");
  double start_us = 0;
  for (size_t i = 0; i < bench->timing.kernel_count; i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, i);
    cJSON *event = json_append_object(events);
    cJSON_AddStringToObject(event, "name", kernel->name);
    cJSON_AddStringToObject(event, "cat", kernel->component);
    cJSON_AddStringToObject(event, "ph", "X");
    cJSON_AddNumberToObject(event, "pid", 1);
    cJSON_AddNumberToObject(event, "tid", 1);
    cJSON_AddNumberToObject(event, "ts", start_us);
    cJSON_AddNumberToObject(event, "dur", bench->timing.kernel_us[i]);
    json_describe_kernel(cJSON_AddObjectToObject(event, "args"), workload, kernel);
    start_us += bench->timing.kernel_us[i];
  }
  const FritStatus status = json_write(root, path);
  cJSON_Delete(root);
  return status;
}

static FritStatus measure(const Options *options, Bench *bench) {
  TRY(options_open_model(options, &bench->model));
  TRY(model_import(&bench->model, options->dimensions, options->dimension_count));
  model_make_up_inputs(&bench->model);
  TRY(options_open_device(options, &bench->model, &bench->device));
  TRY(session_start(&bench->session, &bench->device, &bench->model, &options->build));
  TRY(timing_measure(&bench->timing, &bench->session, options->method));
  if (options->trace_path) TRY(write_trace(bench, options->trace_path));
  if (options->format == FORMAT_JSON) return print_json(bench);
  print_text(bench, options->method);
  return FRIT_OK;
}

ExitStatus command_bench(const Options *options) {
  Bench bench = {0};
  const ExitStatus result = conclude(measure(options, &bench));
  timing_release(&bench.timing);
  session_release(&bench.session);
  device_release(&bench.device);
  model_release(&bench.model);
  return result;
}
