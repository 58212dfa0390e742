/* frit tune: searches a model's splits and tiles, merges other tunings in, and keeps the winners.
 */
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
  const char *saved;   /* What it last wrote there. */
  FritWorkload *plain; /* With the winning splits and the default tiles. */
  FritWorkload *tuned;
} Tune;

static bool holds_what_was_saved(const Tune *tune) {
  char *text;
  if (!tune->saved || file_read_text(tune->path, &text) != FRIT_OK) return false;
  const bool is_same = strcmp(text, tune->saved) == 0;
  free(text);
  return is_same;
}

/* First merges what another process may have added. Its own earlier text is not merged, since a
 * stale line in it could displace the one that the search has put in its place. */
static FritStatus save(Tune *tune) {
  if (access(tune->path, F_OK) == 0 && !holds_what_was_saved(tune))
    TRY(device_import_tuning(&tune->device, tune->path));
  char *copy = text_format("%s", tune->path);
  const FritStatus made = file_make_folder(dirname(copy));
  free(copy);
  TRY(made);
  TRY(frit_tuning_export(tune->device.tuning, &tune->saved));
  return file_write(tune->path, &(Bytes){tune->saved, strlen(tune->saved)}, 1);
}

static FritStatus print_winners(Tune *tune, const Options *options) {
  const FritOperatorGraph *graph = tune->model.graph;
  const FritDeviceInfo *device = frit_context_device(tune->device.context);
  FritBuildOptions build = options->build;
  TRY(frit_tuning_split_rank(tune->device.tuning, device, graph, &options->build,
                             &build.split_rank));
  if (build.split_rank) printf("split rank %u is faster than the default\n", build.split_rank);
  TRY(frit_workload_build(graph, device->target, &build, &tune->plain));
  TRY(device_build(&tune->device, graph, &build, &tune->tuned));
  const size_t count = frit_workload_kernel_count(tune->tuned, FRIT_STAGE_RUN);
  size_t changed = 0;
  for (size_t i = 0; i < count; i++) {
    const FritKernelInfo *before = frit_workload_kernel(tune->plain, FRIT_STAGE_RUN, i);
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
  printf("tried %zu candidates, and rejected %zu; %zu are left for another search\n", progress.done,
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
  frit_workload_destroy(tune.plain);
  free(tune.path);
  session_release(&tune.session);
  device_release(&tune.device);
  model_release(&tune.model);
  return result;
}
