/* Reads a folder in ONNX's test layout. */
#include "cli/data_set.h"

#include <stdlib.h>

static FritStatus read_port(const char *folder, const char *name, const char *kind, size_t index,
                            FritType type, Array *array) {
  char *path = text_format("%s/%s/%s_%zu.pb", folder, name, kind, index);
  const FritStatus status = model_read_array(path, type, array);
  free(path);
  return status;
}

FritStatus data_set_open(DataSet *set, const char *folder, const char *name) {
  Model *model = &set->model;
  char *path = text_format("%s/model.onnx", folder);
  const FritStatus opened = model_open(model, path);
  free(path);
  set->expected = allocate(model->output_count, sizeof(Array));
  TRY(opened);

  for (size_t i = 0; i < model->input_count; i++) {
    const FritType type = frit_onnx_input(model->onnx, i)->type;
    TRY(read_port(folder, name, "input", i, type, &model->inputs[i].array));
  }
  TRY(model_import(model, NULL, 0));
  for (size_t i = 0; i < model->output_count; i++) {
    const FritType type = frit_onnx_output(model->onnx, i)->type;
    TRY(read_port(folder, name, "output", i, type, &set->expected[i]));
  }
  return FRIT_OK;
}

void data_set_release(DataSet *set) {
  for (size_t i = 0; i < set->model.output_count; i++) array_release(&set->expected[i]);
  free(set->expected);
  model_release(&set->model);
}
