/* frit tune: searches a model's tiles, merges other tunings in, and keeps the winners. */
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/file.h"
#include "cli/progress.h"

typedef struct Tune {
  Model model;
  Device device;
  Session session;
  char *path;
  FritWorkload *untuned;
  FritWorkload *tuned;
} Tune;

/* Reads the file again first, since another process may have added to it. */
static FritStatus save(const Tune *tune) {
  if (access(tune->path, F_OK) == 0) TRY(device_import_tuning(&tune->device, tune->path));
  char *copy = text_format("%s", tune->path);
  const FritStatus made = file_make_folder(dirname(copy));
  free(copy);
  TRY(made);
  const char *text;
  TRY(frit_tuning_export(tune->device.tuning, &text));
  return file_write(tune->path, &(Bytes){text, strlen(text)}, 1);
}

static FritStatus print_winners(Tune *tune, const Options *options) {
  const FritOperatorGraph *graph = tune->model.graph;
  const FritTarget *target = frit_context_target(tune->device.context);
  TRY(frit_workload_build(graph, target, &options->build, &tune->untuned));
  TRY(device_build(&tune->device, graph, &options->build, &tune->tuned));
  const size_t count = frit_workload_kernel_count(tune->tuned, FRIT_STAGE_RUN);
  size_t changed = 0;
  for (size_t i = 0; i < count; i++) {
    const FritKernelInfo *before = frit_workload_kernel(tune->untuned, FRIT_STAGE_RUN, i);
    const FritKernelInfo *after = frit_workload_kernel(tune->tuned, FRIT_STAGE_RUN, i);
    if (strcmp(before->source, after->source) == 0) continue;
    printf("%s\n  default %s\n  winner  %s\n", after->name, before->tile, after->tile);
    changed++;
  }
  printf("%zu of %zu kernels have a faster tile than their default\n", changed, count);
  return FRIT_OK;
}

static FritStatus search(Tune *tune, const Options *options) {
  TRY(session_start(&tune->session, &tune->device, &tune->model, &options->build));
  Progress progress = {.budget_seconds = options->budget_seconds, .is_verbose = options->verbose};
  const FritStatus status =
      progress_search(&progress, &tune->session, &tune->model, &options->build);
  if (status != FRIT_OK) {
    char *message = text_format("%s", frit_last_error());
    save(tune); /* The rounds before the failure still count. */
    frit_fail(status, "%s", message);
    free(message);
    return status;
  }
  TRY(save(tune));
  printf("tried %zu tiles, and rejected %zu; %zu are left for another search\n", progress.done,
         progress.rejected, progress.total - progress.done);
  return print_winners(tune, options);
}

static FritStatus tune_model(const Options *options, Tune *tune) {
  if (options->operand_count) {
    TRY(setup_open_model(options, &tune->model, &tune->device));
    if (tune->model.workload)
      return frit_fail(FRIT_ERROR_INVALID, "a saved workload's tiles are fixed");
    TRY(model_import(&tune->model, options->dimensions, options->dimension_count));
    model_make_up_inputs(&tune->model);
  } else if (!options->import_path) {
    return frit_fail(FRIT_ERROR_INVALID, "tune takes a MODEL, or --import FILE, or both");
  }
  TRY(device_open(&tune->device, &options->device, stdout));
  tune->path = setup_tuning_path(options, &tune->device);
  if (!tune->path) {
    return frit_fail(FRIT_ERROR_INVALID, "with no cache folder, tune needs --tuning FILE");
  }
  if (options->import_path) TRY(device_import_tuning(&tune->device, options->import_path));
  TRY(save(tune)); /* Also finds a file that cannot be written before time is spent. */
  if (options->operand_count) TRY(search(tune, options));
  printf("the winners are in %s\n", tune->path);
  return FRIT_OK;
}

ExitStatus command_tune(const Options *options) {
  Tune tune = {0};
  const ExitStatus result = conclude(tune_model(options, &tune));
  frit_workload_destroy(tune.tuned);
  frit_workload_destroy(tune.untuned);
  free(tune.path);
  session_release(&tune.session);
  device_release(&tune.device);
  model_release(&tune.model);
  return result;
}
