/* frit compile: saves a model's workload, weights and binaries included, as a file that is itself a
 * model. */
#include "cli/commands.h"

static FritStatus compile(const Options *options, Model *model, Device *device) {
  if (!options->output_path || !text_ends_with(options->output_path, SAVED_SUFFIX)) {
    return frit_fail(FRIT_ERROR_INVALID, "compile needs -o FILE" SAVED_SUFFIX);
  }
  TRY(setup_plan_model(options, model, device));
  if (!device->context && !options->target) TRY(setup_open_device(options, model, device));
  TRY(device->context
          ? frit_workload_save_compiled(model->workload, device->context, options->output_path)
          : frit_workload_save(model->workload, options->output_path));
  model_print_inputs(model);
  const size_t count = frit_workload_kernel_count(model->workload, FRIT_STAGE_RUN);
  printf("saved %zu kernel%s in %s\n", count, count == 1 ? "" : "s", options->output_path);
  return FRIT_OK;
}

ExitStatus command_compile(const Options *options) {
  Model model = {0};
  Device device = {0};
  const ExitStatus result = conclude(compile(options, &model, &device));
  device_release(&device);
  model_release(&model);
  return result;
}
