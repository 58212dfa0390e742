/* The `frit` command: its help, and the choice among its subcommands. */
#include <string.h>

#include "cli/commands.h"

static const char help[] =
    "Frit fuses a model's operators into a few kernels, and runs them on OpenCL or Vulkan.\n"
    "\n"
    "  frit devices [--json]                     every device, with its fast paths\n"
    "  frit run MODEL [--output-dir DIR]         summarises the outputs; writes DIR/output_K.npy\n"
    "  frit check DIR... [--rtol R] [--atol A]   runs folders in ONNX's test layout\n"
    "  frit explain MODEL [--json | --dot | --source] [--target PRESET]\n"
    "                                            the kernels, what each holds, and why each cut\n"
    "  frit bench MODEL [--json] [--trace FILE] [--runs N] [--samples N]\n"
    "                                            the time of a run, and of each kernel\n"
    "  frit tune MODEL [--budget SECONDS] [--import FILE] [--verbose]\n"
    "                                            searches splits and tiles, and keeps the winners\n"
    "  frit compile MODEL -o FILE.frit [--target PRESET]\n"
    "                                            saves the kernels, binaries and weights\n"
    "\n"
    "MODEL is an ONNX file, a SPIR-V data graph (.spv), or a .frit file from compile.\n"
    "\n"
    "  --input NAME=FILE          an input, as .npy or ONNX .pb; bench and tune make up others\n"
    "  --constant ID=FILE         a data graph's constant\n"
    "  --entry-point NAME         which graph of a module; by default the first\n"
    "  --dim NAME=N               the extent of a symbolic dimension\n"
    "  --device opencl|vulkan[:N] by default the best GPU, or else a CPU driver\n"
    "  --precision f32|f16        f16 narrows an f32 model's products, for the matrix units\n"
    "  --no-fuse                  a kernel for each operator\n"
    "  --no-split                 a long sum stays in one kernel\n"
    "  --cache-dir DIR            for compiled kernels and winners; by default ~/.cache/frit\n"
    "  --no-cache                 neither reads nor writes that folder\n"
    "  --log                      tells of the cache, compiling and memory on standard error\n"
    "  --tuning FILE, --no-tuning winners from another file, or none\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 success, 1 results differ, 2 bad usage or a bad file, 3 valid but\n"
    "unsupported, 4 no device or the device failed.\n"
    "\n"
    "With --target, explain and compile need no device. The presets:\n ";

typedef struct Command {
  const char *name;
  ExitStatus (*execute)(const Options *options);
  const char *operands; /* For messages. */
  size_t min_operands;
  size_t max_operands;
} Command;

static const Command commands[] = {
    {"devices", command_devices, "no operands", 0, 0},
    {"run", command_run, "one MODEL", 1, 1},
    {"check", command_check, "one or more folders", 1, SIZE_MAX},
    {"explain", command_explain, "one MODEL", 1, 1},
    {"bench", command_bench, "one MODEL", 1, 1},
    {"tune", command_tune, "at most one MODEL", 0, 1},
    {"compile", command_compile, "one MODEL", 1, 1},
};

static void print_help(FILE *stream) {
  fputs(help, stream);
  for (size_t i = 0; frit_target_preset_name(i); i++) {
    fprintf(stream, " %s", frit_target_preset_name(i));
  }
  fputc('\n', stream);
}

static FritStatus check_usage(const Command *command, const Options *options) {
  if (options->stray_flag) {
    return frit_fail(FRIT_ERROR_INVALID, "%s takes no --%s", command->name, options->stray_flag);
  }
  const size_t count = options->operand_count;
  if (count >= command->min_operands && count <= command->max_operands) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID, "%s takes %s, but got %zu", command->name, command->operands,
                   count);
}

static ExitStatus dispatch(const Options *options) {
  if (options->version) {
    printf("frit %s\n", frit_version());
    return EXIT_OK;
  }
  if (options->help || !options->command) {
    print_help(options->help ? stdout : stderr);
    return options->help ? EXIT_OK : EXIT_BAD_INPUT;
  }
  for (const Command *command = commands; command < commands + LENGTH(commands); command++) {
    if (strcmp(command->name, options->command) != 0) continue;
    const FritStatus status = check_usage(command, options);
    return status == FRIT_OK ? command->execute(options) : conclude(status);
  }
  return conclude(frit_fail(FRIT_ERROR_INVALID, "there is no command \"%s\"; see frit --help",
                            options->command));
}

int main(int argc, char **argv) {
  Options options;
  const FritStatus status = options_parse(&options, argc, argv);
  const ExitStatus result = status == FRIT_OK ? dispatch(&options) : conclude(status);
  options_release(&options);
  return (int)result;
}
