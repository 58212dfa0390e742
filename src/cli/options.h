/* The command line. */
#ifndef FRIT_CLI_OPTIONS_H
#define FRIT_CLI_OPTIONS_H

#include "cli/compare.h"
#include "cli/timing.h"

typedef enum Format { FORMAT_TEXT, FORMAT_JSON, FORMAT_DOT, FORMAT_SOURCE } Format;

typedef struct InputFile {
  const char *name;
  const char *path;
} InputFile;

/* Its strings point into the arguments. */
typedef struct Options {
  const char *command;    /* NULL if there is none. */
  const char *stray_flag; /* The name of a flag that the command does not take, or NULL. */
  char **operands;
  size_t operand_count;
  const char **inputs; /* Each is NAME=FILE. */
  size_t input_count;
  InputFile *constants;
  size_t constant_count;
  const char *entry_point;
  FritOnnxDimension *dimensions;
  size_t dimension_count;
  FritContextOptions device;
  const FritTarget *target; /* Or NULL, for the device's. */
  FritBuildOptions build;
  Tolerance tolerance; /* A part that is NaN follows the type. */
  TimingMethod method;
  Format format;
  const char *output_folder;
  const char *output_path;
  const char *trace_path;
  const char *tuning_path;
  const char *import_path;
  int64_t budget_seconds;
  bool no_tuning;
  bool verbose;
  bool help;
  bool version;
} Options;

FritStatus options_parse(Options *options, int argc, char **argv);
void options_release(Options *options);

/* The argument of a flag such as --runs: a positive number of reasonable size. */
FritStatus options_parse_count(const char *text, int64_t *count);

#endif
