/* frit-benchmark: checks each workload's result, then times it as `frit bench` does. */
#include <dirent.h>
#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "benchmark/workloads.h"
#include "cli/data_set.h"
#include "cli/file.h"
#include "cli/options.h"
#include "cli/progress.h"

static const char help[] =
    "usage: frit-benchmark [OPTION]... [PATTERN]...\n"
    "Checks and times the workloads whose names match, by default all of them.\n"
    "\n"
    "  --device opencl|vulkan[:N]  by default the best GPU, or else a CPU driver\n"
    "  --models DIR                each subfolder, in ONNX's test layout, is a workload too\n"
    "  --mode fused|unfused|both   by default fused\n"
    "  --kernels                   prints each kernel's time, GB/s and TFLOP/s\n"
    "  --json FILE                 writes everything, after each workload\n"
    "  --runs N, --samples N       runs in a sample (20), and samples (9)\n"
    "  --tune SECONDS              first searches splits and tiles; --kernels shows the "
    "trials\n"
    "  --small                     sizes that suit a CPU driver\n"
    "  --list                      prints the names, and runs nothing\n";

/* Errors are measured against the largest expected element. Unfused, a workload rounds each of its
 * few intermediates to f16, by 5e-4 of its size; a network has about a hundred. */
#define F32_ERROR 1e-4
#define F16_ERROR 4e-3
#define NETWORK_ERROR 3e-2

enum { CHECKED_ELEMENTS = 512, FEW_CHECKED_ELEMENTS = 32 };

typedef struct Runner {
  FritContextOptions device_options;
  TimingMethod method;
  int64_t tune_seconds; /* Zero for no search. */
  const char *models;
  const char *json_path;
  char **patterns;
  int pattern_count;
  bool skips_fused;
  bool runs_unfused;
  bool prints_kernels;
  bool small;
  bool lists;
  bool helps;

  Device device;
  cJSON *report;
  size_t selected;
  ExitStatus worst;
} Runner;

/* One workload, and what its first output must be. */
typedef struct Entrant {
  const char *name;
  Model *model;
  const Array *expected;
  const int64_t *indices; /* Where those elements are in the output, or NULL if they are all. */
  double error;
} Entrant;

static double largest_magnitude(const Array *array) {
  const int64_t count = frit_desc_elements(&array->desc);
  double largest = 0;
  for (int64_t i = 0; i < count; i++) largest = fmax(largest, fabs(array_get(array, i)));
  return largest;
}

static bool result_is_right(const Entrant *entrant) {
  const Port *output = entrant->model->outputs;
  const Tolerance tolerance = {.absolute = entrant->error * largest_magnitude(entrant->expected)};
  if (!entrant->indices) {
    return arrays_match(output->name, &output->array, entrant->expected, tolerance);
  }
  double values[CHECKED_ELEMENTS];
  for (int64_t i = 0; i < entrant->expected->desc.extents[0]; i++) {
    values[i] = array_get(&output->array, entrant->indices[i]);
  }
  return arrays_match(output->name, &(Array){entrant->expected->desc, values}, entrant->expected,
                      tolerance);
}

/* Starts a row of the table, and returns its entry in the report. */
static cJSON *start_row(Runner *runner, const char *name, bool fused) {
  printf("%-24s %-8s ", name, fused ? "fused" : "unfused");
  fflush(stdout);
  cJSON *row = json_append_object(cJSON_GetObjectItem(runner->report, "workloads"));
  cJSON_AddStringToObject(row, "name", name);
  cJSON_AddBoolToObject(row, "fused", fused);
  return row;
}

static void fail_row(Runner *runner, cJSON *row, ExitStatus status) {
  printf("FAIL: %s\n", frit_last_error());
  cJSON_AddStringToObject(row, "error", frit_last_error());
  if (status > runner->worst) runner->worst = status;
}

static void finish_row(const Runner *runner, cJSON *row, const Timing *timing,
                       const Session *session) {
  const Rates rates = timing_rates(timing, session);
  printf("%7zu %12.1f %9.1f %9.3f %9.0f\n", timing->kernel_count, timing->median_us, rates.gb_per_s,
         rates.tflop_per_s, session->plan_ms + session->compile_ms);
  if (runner->prints_kernels) timing_print_kernels(timing, session);
  timing_describe(row, timing, session);
}

static FritStatus tune(const Runner *runner, const Model *model, const FritBuildOptions *options) {
  Session session = {0};
  Progress progress = {.budget_seconds = runner->tune_seconds,
                       .is_verbose = runner->prints_kernels};
  FritStatus status = session_start(&session, &runner->device, model, options);
  if (status == FRIT_OK) status = progress_search(&progress, &session, model, options);
  session_release(&session);
  return status;
}

static void run_mode(Runner *runner, const Entrant *entrant, bool fused) {
  const FritBuildOptions *options = FRIT_BUILD_OPTIONS(.no_fusion = !fused);
  FritStatus status = runner->tune_seconds ? tune(runner, entrant->model, options) : FRIT_OK;
  Session session = {0};
  Timing timing = {0};
  if (status == FRIT_OK) status = session_start(&session, &runner->device, entrant->model, options);
  cJSON *row = start_row(runner, entrant->name, fused);
  if (status == FRIT_OK) status = session_run(&session, entrant->model);
  if (status == FRIT_OK && !result_is_right(entrant)) {
    fail_row(runner, row, EXIT_RESULTS_DIFFER);
  } else {
    if (status == FRIT_OK) status = timing_measure(&timing, &session, runner->method);
    if (status == FRIT_OK) finish_row(runner, row, &timing, &session);
    if (status != FRIT_OK) fail_row(runner, row, exit_status(status));
  }
  timing_release(&timing);
  session_release(&session);
}

static void run_entrant(Runner *runner, const Entrant *entrant) {
  if (!runner->skips_fused) run_mode(runner, entrant, true);
  if (runner->runs_unfused) run_mode(runner, entrant, false);
}

static void fail_to_load(Runner *runner, const char *name, FritStatus status) {
  fail_row(runner, start_row(runner, name, !runner->skips_fused), exit_status(status));
}

/* Checks the first element, the last, and others at random. */
static void run_problem(Runner *runner, const Workload *workload, Problem *problem) {
  Model *model = &problem->model;
  const int64_t count = frit_desc_elements(frit_value_desc(model->graph, model->outputs[0].id));
  int64_t indices[CHECKED_ELEMENTS] = {0, count - 1};
  double values[CHECKED_ELEMENTS];
  unsigned short random_state[3] = {0};
  const int64_t checked = workload->is_slow_to_check ? FEW_CHECKED_ELEMENTS : CHECKED_ELEMENTS;
  for (int64_t i = 0; i < checked; i++) {
    if (i > 1) indices[i] = (int64_t)(erand48(random_state) * (double)count);
    values[i] = workload->reference(problem, indices[i]);
  }
  const Array expected = {FRIT_DESC(FRIT_F64, checked), values};
  const double error = workload->type == FRIT_F32 ? F32_ERROR : F16_ERROR;
  run_entrant(runner, &(Entrant){workload->name, model, &expected, indices, error});
}

static void run_workload(Runner *runner, const Workload *workload) {
  Problem problem;
  const FritStatus status = problem_create(&problem, workload, runner->small);
  if (status == FRIT_OK) run_problem(runner, workload, &problem);
  if (status != FRIT_OK) fail_to_load(runner, workload->name, status);
  problem_release(&problem);
}

static void run_network(Runner *runner, const char *name) {
  char *folder = text_format("%s/%s", runner->models, name);
  DataSet set = {0};
  FritStatus status = data_set_open(&set, folder, DATA_SET_PREFIX "0");
  if (status == FRIT_OK && set.model.output_count != 1) {
    status = frit_fail(FRIT_ERROR_INVALID, "a workload has one output");
  }
  if (status == FRIT_OK) {
    run_entrant(runner, &(Entrant){name, &set.model, set.expected, NULL, NETWORK_ERROR});
  } else {
    fail_to_load(runner, name, status);
  }
  data_set_release(&set);
  free(folder);
}

static bool is_selected(const Runner *runner, const char *name) {
  for (int i = 0; i < runner->pattern_count; i++) {
    if (fnmatch(runner->patterns[i], name, 0) == 0) return true;
  }
  return runner->pattern_count == 0;
}

/* `workload` is NULL for a network. */
static FritStatus visit(Runner *runner, const char *name, const Workload *workload) {
  if (!is_selected(runner, name)) return FRIT_OK;
  runner->selected++;
  if (runner->lists) {
    puts(name);
    return FRIT_OK;
  }
  if (workload) run_workload(runner, workload);
  if (!workload) run_network(runner, name);
  return runner->json_path ? json_write(runner->report, runner->json_path) : FRIT_OK;
}

static int is_visible(const struct dirent *entry) { return entry->d_name[0] != '.'; }

static FritStatus visit_networks(Runner *runner) {
  struct dirent **entries;
  const int count = scandir(runner->models, &entries, is_visible, alphasort);
  if (count < 0) return file_fail("read", runner->models);
  FritStatus status = FRIT_OK;
  for (int i = 0; i < count; i++) {
    if (status == FRIT_OK) status = visit(runner, entries[i]->d_name, NULL);
    free(entries[i]);
  }
  free(entries);
  return status;
}

static FritStatus parse_mode(Runner *runner, const char *mode) {
  runner->skips_fused = strcmp(mode, "unfused") == 0;
  runner->runs_unfused = runner->skips_fused || strcmp(mode, "both") == 0;
  if (runner->runs_unfused || strcmp(mode, "fused") == 0) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "expected fused, unfused or both, but got \"%s\"", mode);
}

static FritStatus parse_arguments(Runner *runner, int argc, char **argv) {
  static const struct option flags[] = {
      {"device", required_argument, NULL, 'd'},  {"models", required_argument, NULL, 'm'},
      {"mode", required_argument, NULL, 'f'},    {"kernels", no_argument, NULL, 'k'},
      {"json", required_argument, NULL, 'j'},    {"runs", required_argument, NULL, 'r'},
      {"samples", required_argument, NULL, 'n'}, {"tune", required_argument, NULL, 't'},
      {"small", no_argument, NULL, 's'},         {"list", no_argument, NULL, 'l'},
      {"help", no_argument, NULL, 'h'},          {0},
  };
  for (int flag; (flag = getopt_long(argc, argv, "", flags, NULL)) != -1;) {
    switch (flag) {
      case 'd': TRY(frit_device_parse(optarg, &runner->device_options)); break;
      case 'm': runner->models = optarg; break;
      case 'f': TRY(parse_mode(runner, optarg)); break;
      case 'k': runner->prints_kernels = true; break;
      case 'j': runner->json_path = optarg; break;
      case 'r': TRY(options_parse_count(optarg, &runner->method.runs)); break;
      case 'n': TRY(options_parse_count(optarg, &runner->method.samples)); break;
      case 't': TRY(options_parse_count(optarg, &runner->tune_seconds)); break;
      case 's': runner->small = true; break;
      case 'l': runner->lists = true; break;
      case 'h': runner->helps = true; break;
      default: return frit_fail(FRIT_ERROR_INVALID, "see frit-benchmark --help");
    }
  }
  runner->patterns = argv + optind;
  runner->pattern_count = argc - optind;
  return FRIT_OK;
}

static FritStatus start_table(Runner *runner) {
  TRY(device_open(&runner->device, &runner->device_options, stdout));
  json_describe_device(runner->report, frit_context_device(runner->device.context));
  cJSON_AddArrayToObject(runner->report, "workloads");
  printf("%-24s %-8s %7s %12s %9s %9s %9s\n", "workload", "mode", "kernels", "us", "GB/s",
         "TFLOP/s", "build ms");
  return FRIT_OK;
}

static FritStatus run_all(Runner *runner, int argc, char **argv) {
  TRY(parse_arguments(runner, argc, argv));
  if (runner->helps) {
    fputs(help, stdout);
    return FRIT_OK;
  }
  if (!runner->lists) TRY(start_table(runner));
  for (size_t i = 0; i < workload_count; i++) TRY(visit(runner, workloads[i].name, &workloads[i]));
  if (runner->models) TRY(visit_networks(runner));
  if (runner->selected) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "no workload matches; see frit-benchmark --list");
}

int main(int argc, char **argv) {
  Runner runner = {.device_options.size = sizeof(FritContextOptions),
                   .method = DEFAULT_TIMING_METHOD,
                   .report = cJSON_CreateObject()};
  const ExitStatus result = conclude(run_all(&runner, argc, argv));
  cJSON_Delete(runner.report);
  device_release(&runner.device);
  return (int)(result == EXIT_OK ? runner.worst : result);
}
