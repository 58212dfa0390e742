/* frit check: runs folders in ONNX's test layout, and gives each a verdict. */
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/data_set.h"
#include "cli/file.h"

/* ONNX's own, and for the narrow types about ten and five units in the last place. */
static Tolerance default_tolerance(FritType type, FritPrecision precision) {
  if (type == FRIT_BF16) return (Tolerance){.relative = 4e-2, .absolute = 1e-2};
  if (type == FRIT_F16 || precision == FRIT_PRECISION_F16) {
    return (Tolerance){.relative = 1e-2, .absolute = 2e-3};
  }
  return (Tolerance){.relative = 1e-3, .absolute = 1e-5};
}

static bool outputs_match(const Options *options, const DataSet *set) {
  for (size_t i = 0; i < set->model.output_count; i++) {
    const Port *output = &set->model.outputs[i];
    Tolerance tolerance = default_tolerance(output->array.desc.type, options->build.precision);
    if (!isnan(options->tolerance.relative)) tolerance.relative = options->tolerance.relative;
    if (!isnan(options->tolerance.absolute)) tolerance.absolute = options->tolerance.absolute;
    if (!arrays_match(output->name, &output->array, &set->expected[i], tolerance)) return false;
  }
  return true;
}

/* Anything but EXIT_OK comes with the line's reason in `reason`, which the caller frees. */
static ExitStatus check_data_set(const Options *options, const Device *device, const char *folder,
                                 const char *name, char **reason) {
  DataSet set = {0};
  Session session = {0};
  FritStatus status = data_set_open(&set, folder, name);
  if (status == FRIT_OK) status = session_take_over(&session, device, &set.model, &options->build);
  if (status == FRIT_OK) status = session_run(&session, &set.model);
  const bool differs = status == FRIT_OK && !outputs_match(options, &set);
  if (differs) *reason = text_format("%s: %s", name, frit_last_error());
  if (status != FRIT_OK) *reason = text_format("%s", frit_last_error());
  session_release(&session);
  data_set_release(&set);
  return differs ? EXIT_RESULTS_DIFFER : exit_status(status);
}

static int is_data_set(const struct dirent *entry) {
  return strncmp(entry->d_name, DATA_SET_PREFIX, strlen(DATA_SET_PREFIX)) == 0;
}

static ExitStatus check_folder(const Options *options, const Device *device, const char *folder,
                               char **reason) {
  struct dirent **sets = NULL;
  const int count = scandir(folder, &sets, is_data_set, alphasort);
  ExitStatus verdict = EXIT_OK;
  if (count <= 0) {
    if (count < 0) file_fail("read", folder);
    *reason = text_format("%s", count < 0 ? frit_last_error() : "it has no " DATA_SET_PREFIX "N");
    verdict = EXIT_BAD_INPUT;
  }
  for (int i = 0; i < count; i++) {
    if (verdict == EXIT_OK) {
      verdict = check_data_set(options, device, folder, sets[i]->d_name, reason);
    }
    free(sets[i]);
  }
  free(sets);
  return verdict;
}

static ExitStatus report_folder(const Options *options, const Device *device, const char *folder) {
  char *reason = NULL;
  const ExitStatus verdict = check_folder(options, device, folder, &reason);
  fputs(verdict == EXIT_OK            ? "PASS "
        : verdict == EXIT_UNSUPPORTED ? "UNSUPPORTED "
                                      : "FAIL ",
        stdout);
  text_print_inline(folder);
  if (reason) {
    fputs(": ", stdout);
    text_print_inline(reason);
  }
  putchar('\n');
  fflush(stdout);
  free(reason);
  return verdict;
}

static ExitStatus report_folders(const Options *options, const Device *device) {
  size_t passed = 0;
  size_t skipped = 0;
  ExitStatus worst = EXIT_OK;
  for (size_t i = 0; i < options->operand_count; i++) {
    const ExitStatus verdict = report_folder(options, device, options->operands[i]);
    passed += verdict == EXIT_OK;
    skipped += verdict == EXIT_UNSUPPORTED;
    if (verdict != EXIT_UNSUPPORTED && verdict > worst) worst = verdict;
  }
  printf("%zu passed, %zu failed, %zu skipped\n", passed, options->operand_count - passed - skipped,
         skipped);
  return skipped == options->operand_count ? EXIT_UNSUPPORTED : worst;
}

ExitStatus command_check(const Options *options) {
  Device device = {0};
  const FritStatus status = setup_open_device(options, NULL, &device);
  const ExitStatus result = status == FRIT_OK ? report_folders(options, &device) : conclude(status);
  device_release(&device);
  return result;
}
