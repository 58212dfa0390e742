/* frit bench: times a model, as a whole and kernel by kernel. */
#include "cli/commands.h"
#include "cli/trace.h"

enum { START_UP, SAMPLE, TIMELINE_COUNT };

typedef struct Bench {
  Model model;
  Device device;
  Session session;
  Timing timing;
  FritTimeline *timelines[TIMELINE_COUNT];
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

/* The timing itself stays off the timeline, which would slow it. */
static FritStatus trace_one_sample(const Options *options, Bench *bench) {
  FritContext *context = bench->device.context;
  TRY(frit_timeline_start(context));
  for (int64_t run = 0; run < options->method.runs; run++) {
    TRY(frit_operator_run(bench->session.op, bench->session.tensors, NULL, NULL));
  }
  TRY(frit_timeline_stop(context, &bench->timelines[SAMPLE]));
  return trace_write(bench->timelines, TIMELINE_COUNT, frit_context_device(context),
                     options->trace_path);
}

static FritStatus measure(const Options *options, Bench *bench) {
  TRY(setup_open_model(options, &bench->model, &bench->device));
  TRY(model_import(&bench->model, options->dimensions, options->dimension_count));
  model_make_up_inputs(&bench->model);
  TRY(setup_open_device(options, &bench->model, &bench->device));
  FritContext *context = bench->device.context;
  if (options->trace_path) TRY(frit_timeline_start(context));
  TRY(session_take_over(&bench->session, &bench->device, &bench->model, &options->build));
  if (options->trace_path) TRY(frit_timeline_stop(context, &bench->timelines[START_UP]));
  TRY(timing_measure(&bench->timing, &bench->session, options->method));
  if (options->trace_path) TRY(trace_one_sample(options, bench));
  if (options->format == FORMAT_JSON) return print_json(bench);
  print_text(bench, options->method);
  return FRIT_OK;
}

ExitStatus command_bench(const Options *options) {
  Bench bench = {0};
  const ExitStatus result = conclude(measure(options, &bench));
  for (size_t i = 0; i < TIMELINE_COUNT; i++) frit_timeline_destroy(bench.timelines[i]);
  timing_release(&bench.timing);
  session_release(&bench.session);
  device_release(&bench.device);
  model_release(&bench.model);
  return result;
}
