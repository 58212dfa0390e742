/* Parses the command line. */
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_COUNT = 100000 };

typedef enum Flag {
  FLAG_HELP = 'h',
  FLAG_OUTPUT = 'o',
  FLAG_VERSION = 256, /* From here on they have no short form. */
  FLAG_OUTPUT_DIR,
  FLAG_INPUT,
  FLAG_CONSTANT,
  FLAG_ENTRY_POINT,
  FLAG_DIM,
  FLAG_DEVICE,
  FLAG_TARGET,
  FLAG_PRECISION,
  FLAG_NO_FUSE,
  FLAG_NO_SPLIT,
  FLAG_CACHE_DIR,
  FLAG_NO_CACHE,
  FLAG_LOG,
  FLAG_RTOL,
  FLAG_ATOL,
  FLAG_JSON,
  FLAG_DOT,
  FLAG_SOURCE,
  FLAG_TRACE,
  FLAG_RUNS,
  FLAG_SAMPLES,
  FLAG_TUNING,
  FLAG_NO_TUNING,
  FLAG_IMPORT,
  FLAG_BUDGET,
  FLAG_VERBOSE,
} Flag;

static const struct {
  struct option option;
  const char *commands; /* Those that take it, or NULL for all. */
} flags[] = {
    {{"help", no_argument, NULL, FLAG_HELP}},
    {{"version", no_argument, NULL, FLAG_VERSION}},
    {{"device", required_argument, NULL, FLAG_DEVICE}, "run check explain bench tune compile"},
    {{"precision", required_argument, NULL, FLAG_PRECISION},
     "run check explain bench tune compile"},
    {{"no-fuse", no_argument, NULL, FLAG_NO_FUSE}, "run check explain bench tune compile"},
    {{"no-split", no_argument, NULL, FLAG_NO_SPLIT}, "run check explain bench tune compile"},
    {{"cache-dir", required_argument, NULL, FLAG_CACHE_DIR}},
    {{"no-cache", no_argument, NULL, FLAG_NO_CACHE}},
    {{"log", no_argument, NULL, FLAG_LOG}},
    {{"input", required_argument, NULL, FLAG_INPUT}, "run explain bench tune compile"},
    {{"constant", required_argument, NULL, FLAG_CONSTANT}, "run explain bench tune compile"},
    {{"entry-point", required_argument, NULL, FLAG_ENTRY_POINT}, "run explain bench tune compile"},
    {{"dim", required_argument, NULL, FLAG_DIM}, "run explain bench tune compile"},
    {{"output-dir", required_argument, NULL, FLAG_OUTPUT_DIR}, "run"},
    {{"output", required_argument, NULL, FLAG_OUTPUT}, "compile"},
    {{"rtol", required_argument, NULL, FLAG_RTOL}, "check"},
    {{"atol", required_argument, NULL, FLAG_ATOL}, "check"},
    {{"json", no_argument, NULL, FLAG_JSON}, "devices explain bench"},
    {{"dot", no_argument, NULL, FLAG_DOT}, "explain"},
    {{"source", no_argument, NULL, FLAG_SOURCE}, "explain"},
    {{"target", required_argument, NULL, FLAG_TARGET}, "explain compile"},
    {{"trace", required_argument, NULL, FLAG_TRACE}, "bench"},
    {{"runs", required_argument, NULL, FLAG_RUNS}, "bench"},
    {{"samples", required_argument, NULL, FLAG_SAMPLES}, "bench"},
    {{"tuning", required_argument, NULL, FLAG_TUNING}, "run check explain bench tune compile"},
    {{"no-tuning", no_argument, NULL, FLAG_NO_TUNING}, "run check explain bench compile"},
    {{"import", required_argument, NULL, FLAG_IMPORT}, "tune"},
    {{"budget", required_argument, NULL, FLAG_BUDGET}, "tune"},
    {{"verbose", no_argument, NULL, FLAG_VERBOSE}, "tune"},
};

static FritStatus expected(const char *wanted, const char *text) {
  return frit_fail(FRIT_ERROR_INVALID, "expected %s, but got \"%s\"", wanted, text);
}

static FritStatus parse_whole(const char *text, int64_t least, int64_t greatest, int64_t *number) {
  char *end;
  errno = 0;
  *number = strtoll(text, &end, 10);
  if (isdigit((unsigned char)*text) && !*end && !errno && *number >= least && *number <= greatest) {
    return FRIT_OK;
  }
  return frit_fail(FRIT_ERROR_INVALID,
                   "expected a whole number from %" PRId64 " to %" PRId64 ", but got \"%s\"", least,
                   greatest, text);
}

FritStatus options_parse_count(const char *text, int64_t *count) {
  return parse_whole(text, 1, MAX_COUNT, count);
}

static FritStatus parse_tolerance(const char *text, double *number) {
  char *end;
  *number = strtod(text, &end);
  if (*text && !*end && isfinite(*number) && *number >= 0) return FRIT_OK;
  return expected("a number that is not negative", text);
}

static FritStatus parse_precision(const char *text, FritPrecision *precision) {
  const bool is_f16 = strcmp(text, "f16") == 0;
  *precision = is_f16 ? FRIT_PRECISION_F16 : FRIT_PRECISION_EXACT;
  return is_f16 || strcmp(text, "f32") == 0 ? FRIT_OK : expected("f32 or f16", text);
}

/* Cuts `text` at its first equals sign, and returns what follows that, or NULL. */
static const char *split_pair(char *text) {
  char *sign = strchr(text, '=');
  if (!sign || sign == text) return NULL;
  *sign = '\0';
  return sign + 1;
}

static FritStatus add_input(Options *options, const char *text) {
  options->inputs[options->input_count++] = text;
  return *text && strchr(text + 1, '=') ? FRIT_OK : expected("NAME=FILE", text);
}

static FritStatus add_constant(Options *options, char *text) {
  const char *path = split_pair(text);
  options->constants[options->constant_count++] = (InputFile){text, path};
  return path ? FRIT_OK : expected("ID=FILE", text);
}

static FritStatus add_dimension(Options *options, char *text) {
  const char *extent = split_pair(text);
  FritOnnxDimension *dimension = &options->dimensions[options->dimension_count++];
  dimension->name = text;
  return extent ? parse_whole(extent, 0, INT64_MAX, &dimension->extent) : expected("NAME=N", text);
}

static FritStatus set_format(Options *options, Format format) {
  if (options->format != FORMAT_TEXT && options->format != format) {
    return frit_fail(FRIT_ERROR_INVALID, "give only one of --json, --dot and --source");
  }
  options->format = format;
  return FRIT_OK;
}

static FritStatus apply_flag(Options *options, Flag flag, char *argument) {
  switch (flag) {
    case FLAG_HELP: options->help = true; break;
    case FLAG_VERSION: options->version = true; break;
    case FLAG_INPUT: return add_input(options, argument);
    case FLAG_CONSTANT: return add_constant(options, argument);
    case FLAG_ENTRY_POINT: options->entry_point = argument; break;
    case FLAG_DIM: return add_dimension(options, argument);
    case FLAG_DEVICE: return frit_device_parse(argument, &options->device);
    case FLAG_TARGET:
      options->target = frit_target_preset(argument);
      return options->target ? FRIT_OK : FRIT_ERROR_INVALID;
    case FLAG_PRECISION: return parse_precision(argument, &options->build.precision);
    case FLAG_NO_FUSE: options->build.no_fusion = true; break;
    case FLAG_NO_SPLIT: options->build.no_splits = true; break;
    case FLAG_CACHE_DIR: options->device.cache_dir = argument; break;
    case FLAG_NO_CACHE: options->device.no_cache = true; break;
    case FLAG_LOG: options->device.log = device_print_log; break;
    case FLAG_OUTPUT_DIR: options->output_folder = argument; break;
    case FLAG_OUTPUT: options->output_path = argument; break;
    case FLAG_RTOL: return parse_tolerance(argument, &options->tolerance.relative);
    case FLAG_ATOL: return parse_tolerance(argument, &options->tolerance.absolute);
    case FLAG_JSON: return set_format(options, FORMAT_JSON);
    case FLAG_DOT: return set_format(options, FORMAT_DOT);
    case FLAG_SOURCE: return set_format(options, FORMAT_SOURCE);
    case FLAG_TRACE: options->trace_path = argument; break;
    case FLAG_RUNS: return options_parse_count(argument, &options->method.runs);
    case FLAG_SAMPLES: return options_parse_count(argument, &options->method.samples);
    case FLAG_TUNING: options->tuning_path = argument; break;
    case FLAG_NO_TUNING: options->no_tuning = true; break;
    case FLAG_IMPORT: options->import_path = argument; break;
    case FLAG_BUDGET: return options_parse_count(argument, &options->budget_seconds);
    case FLAG_VERBOSE: options->verbose = true; break;
  }
  return FRIT_OK;
}

/* Marks in `given` each row of `flags` that occurs. */
static FritStatus parse_flags(Options *options, int argc, char **argv, bool *given) {
  struct option table[LENGTH(flags) + 1] = {0};
  for (size_t i = 0; i < LENGTH(flags); i++) table[i] = flags[i].option;
  for (int flag; (flag = getopt_long(argc, argv, "ho:", table, NULL)) != -1;) {
    size_t row = 0;
    while (row < LENGTH(flags) && table[row].val != flag) row++;
    if (row == LENGTH(flags)) return frit_fail(FRIT_ERROR_INVALID, "see frit --help");
    given[row] = true;
    if (apply_flag(options, (Flag)flag, optarg) != FRIT_OK) {
      return frit_fail(FRIT_ERROR_INVALID, "--%s: %s", table[row].name, frit_last_error());
    }
  }
  return FRIT_OK;
}

FritStatus options_parse(Options *options, int argc, char **argv) {
  *options = (Options){.inputs = allocate((size_t)argc, sizeof(char *)),
                       .constants = allocate((size_t)argc, sizeof(InputFile)),
                       .dimensions = allocate((size_t)argc, sizeof(FritOnnxDimension)),
                       .device.size = sizeof(FritContextOptions),
                       .build.size = sizeof(FritBuildOptions),
                       .tolerance = {NAN, NAN},
                       .method = DEFAULT_TIMING_METHOD};
  bool given[LENGTH(flags)] = {0};
  TRY(parse_flags(options, argc, argv, given));
  if (optind >= argc) return FRIT_OK;
  options->command = argv[optind];
  options->operands = argv + optind + 1;
  options->operand_count = (size_t)(argc - optind - 1);
  for (size_t i = 0; i < LENGTH(flags); i++) {
    if (given[i] && flags[i].commands && !strstr(flags[i].commands, options->command)) {
      options->stray_flag = flags[i].option.name;
    }
  }
  return FRIT_OK;
}

void options_release(Options *options) {
  free(options->inputs);
  free(options->constants);
  free(options->dimensions);
}

FritStatus options_open_model(const Options *options, Model *model) {
  TRY(model_open(model, options->operands[0], options->entry_point));
  for (size_t i = 0; i < options->constant_count; i++) {
    TRY(model_load_constant(model, options->constants[i].name, options->constants[i].path));
  }
  const FritBuildOptions *build = &options->build;
  if (model->workload &&
      (options->target || build->precision || build->no_fusion || build->no_splits)) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "a saved workload's target, precision and fusion are fixed");
  }
  for (size_t i = 0; i < options->input_count; i++) {
    TRY(model_load_input(model, options->inputs[i]));
  }
  return FRIT_OK;
}

char *options_tuning_path(const Options *options, const Device *device) {
  if (options->tuning_path) return text_format("%s", options->tuning_path);
  const char *folder = frit_context_cache_dir(device->context);
  return folder ? text_format("%s/tuning.txt", folder) : NULL;
}

FritStatus options_open_device(const Options *options, const Model *model, Device *device) {
  FritContextOptions choice = options->device;
  if (model && model->workload && choice.api == FRIT_ANY_API) {
    const bool is_glsl = frit_workload_target(model->workload)->dialect == FRIT_DIALECT_GLSL;
    choice.api = is_glsl ? FRIT_VULKAN : FRIT_OPENCL;
  }
  TRY(device_open(device, &choice, options->format == FORMAT_TEXT ? stdout : stderr));
  if (options->no_tuning) return FRIT_OK;
  if (options->tuning_path) return device_import_tuning(device, options->tuning_path);

  /* A file that nobody asked for must not stop the command. */
  char *path = options_tuning_path(options, device);
  if (path && access(path, F_OK) == 0 && device_import_tuning(device, path) != FRIT_OK) {
    fprintf(stderr, "frit: going on untuned: %s\n", frit_last_error());
  }
  free(path);
  return FRIT_OK;
}

FritStatus options_plan_model(const Options *options, Model *model, Device *device) {
  TRY(options_open_model(options, model));
  TRY(model_import(model, options->dimensions, options->dimension_count));
  if (model->workload) return FRIT_OK;
  if (options->target) {
    return frit_workload_build(model->graph, options->target, &options->build, &model->workload);
  }
  TRY(options_open_device(options, model, device));
  return device_build(device, model->graph, &options->build, &model->workload);
}
