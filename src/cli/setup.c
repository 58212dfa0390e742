/* The steps that several commands begin with. */
#include "cli/setup.h"

#include <stdlib.h>
#include <unistd.h>

/* A saved workload may yet choose the API, and a log would speak of the device out of turn. */
static bool may_open_ahead(const Options *options) {
  if (options->target || options->device.log) return false;
  return options->device.api != FRIT_ANY_API || !text_ends_with(options->operands[0], SAVED_SUFFIX);
}

FritStatus setup_open_model(const Options *options, Model *model, Device *device) {
  if (may_open_ahead(options)) device_open_ahead(device, &options->device);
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

char *setup_tuning_path(const Options *options, const Device *device) {
  if (options->tuning_path) return text_format("%s", options->tuning_path);
  const char *folder = frit_context_cache_dir(device->context);
  return folder ? text_format("%s/tuning.txt", folder) : NULL;
}

FritStatus setup_open_device(const Options *options, const Model *model, Device *device) {
  FritContextOptions choice = options->device;
  if (model && model->workload && choice.api == FRIT_ANY_API) {
    const bool is_glsl = frit_workload_target(model->workload)->dialect == FRIT_DIALECT_GLSL;
    choice.api = is_glsl ? FRIT_VULKAN : FRIT_OPENCL;
  }
  TRY(device_open(device, &choice, options->format == FORMAT_TEXT ? stdout : stderr));
  if (options->no_tuning) return FRIT_OK;
  if (options->tuning_path) return device_import_tuning(device, options->tuning_path);

  /* A file that nobody asked for must not stop the command. */
  char *path = setup_tuning_path(options, device);
  if (path && access(path, F_OK) == 0 && device_import_tuning(device, path) != FRIT_OK) {
    fprintf(stderr, "frit: going on untuned: %s\n", frit_last_error());
  }
  free(path);
  return FRIT_OK;
}

FritStatus setup_plan_model(const Options *options, Model *model, Device *device) {
  TRY(setup_open_model(options, model, device));
  TRY(model_import(model, options->dimensions, options->dimension_count));
  if (model->workload) return FRIT_OK;
  if (options->target) {
    if (options->device.api || options->tuning_path) {
      fputs("frit: --target needs no device, so --device and --tuning are ignored\n", stderr);
    }
    return frit_workload_build(model->graph, options->target, &options->build, &model->workload);
  }
  TRY(setup_open_device(options, model, device));
  return device_build(device, model->graph, &options->build, &model->workload);
}
