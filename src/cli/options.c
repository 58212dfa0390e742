/* Parses the command line. */
#include "cli/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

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

#define MODEL_TAKERS "run explain bench tune compile"
#define BUILDERS MODEL_TAKERS " check"

static const struct {
  struct option option;
  const char *commands; /* Those that take it, or NULL for all. */
} flags[] = {
    {{"help", no_argument, NULL, FLAG_HELP}},
    {{"version", no_argument, NULL, FLAG_VERSION}},
    {{"device", required_argument, NULL, FLAG_DEVICE}, BUILDERS},
    {{"precision", required_argument, NULL, FLAG_PRECISION}, BUILDERS},
    {{"no-fuse", no_argument, NULL, FLAG_NO_FUSE}, BUILDERS},
    {{"no-split", no_argument, NULL, FLAG_NO_SPLIT}, BUILDERS},
    {{"cache-dir", required_argument, NULL, FLAG_CACHE_DIR}},
    {{"no-cache", no_argument, NULL, FLAG_NO_CACHE}},
    {{"log", no_argument, NULL, FLAG_LOG}},
    {{"input", required_argument, NULL, FLAG_INPUT}, MODEL_TAKERS},
    {{"constant", required_argument, NULL, FLAG_CONSTANT}, MODEL_TAKERS},
    {{"entry-point", required_argument, NULL, FLAG_ENTRY_POINT}, MODEL_TAKERS},
    {{"dim", required_argument, NULL, FLAG_DIM}, MODEL_TAKERS},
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
    {{"tuning", required_argument, NULL, FLAG_TUNING}, BUILDERS},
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
    case FLAG_PRECISION: return frit_precision_parse(argument, &options->build.precision);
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
