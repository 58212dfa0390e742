/* frit run: runs a model once, summarises its outputs, and saves them. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/file.h"
#include "cli/npy.h"

enum { SHOWN_ELEMENTS = 8 };

/* NaN is counted, and left out of the rest. */
static void print_statistics(const Array *array, int64_t count) {
  int64_t nans = 0;
  int64_t least = -1;
  int64_t greatest = -1;
  double sum = 0;
  for (int64_t i = 0; i < count; i++) {
    const double value = array_get(array, i);
    if (isnan(value)) {
      nans++;
      continue;
    }
    if (least < 0 || value < array_get(array, least)) least = i;
    if (greatest < 0 || value > array_get(array, greatest)) greatest = i;
    sum += value;
  }
  if (nans < count) {
    printf(", min %g, mean %g, max %g at %" PRId64, array_get(array, least),
           sum / (double)(count - nans), array_get(array, greatest), greatest);
  }
  if (nans) printf(", %" PRId64 " NaN", nans);
}

static void print_summary(size_t index, const Port *output) {
  const Array *array = &output->array;
  const int64_t count = frit_desc_elements(&array->desc);
  char desc[FRIT_DESC_TEXT_SIZE];
  printf("output %zu \"", index);
  text_print_inline(output->name);
  printf("\": %s", frit_desc_format(&array->desc, desc));
  print_statistics(array, count);
  printf("\n  [");
  for (int64_t i = 0; i < count && i < SHOWN_ELEMENTS; i++) {
    printf("%s%g", i ? ", " : "", array_get(array, i));
  }
  puts(count > SHOWN_ELEMENTS ? ", ...]" : "]");
}

static FritStatus save_output(const char *folder, size_t index, const Port *output) {
  char *path = text_format("%s/output_%zu.npy", folder, index);
  const FritStatus status = npy_write(path, &output->array);
  free(path);
  return status;
}

static FritStatus run(const Options *options, Model *model, Device *device, Session *session) {
  TRY(setup_open_model(options, model, device));
  TRY(model_require_inputs(model));
  TRY(model_import(model, options->dimensions, options->dimension_count));
  if (options->output_folder) TRY(file_make_folder(options->output_folder));
  TRY(setup_open_device(options, model, device));
  TRY(session_take_over(session, device, model, &options->build));
  TRY(session_run(session, model));
  for (size_t i = 0; i < model->output_count; i++) {
    print_summary(i, &model->outputs[i]);
    if (options->output_folder) TRY(save_output(options->output_folder, i, &model->outputs[i]));
  }
  return FRIT_OK;
}

ExitStatus command_run(const Options *options) {
  Model model = {0};
  Device device = {0};
  Session session = {0};
  const ExitStatus result = conclude(run(options, &model, &device, &session));
  session_release(&session);
  device_release(&device);
  model_release(&model);
  return result;
}
