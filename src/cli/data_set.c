/* Reads a folder in ONNX's test layout. */
#include "cli/data_set.h"

#include <stdlib.h>
#include <unistd.h>

#include "cli/array_file.h"

static FritStatus read_port(const char *folder, const char *name, const char *kind, size_t index,
                            FritType type, Array *array) {
  char *path = text_format("%s/%s/%s_%zu.pb", folder, name, kind, index);
  const FritStatus status = array_read(path, type, array);
  free(path);
  return status;
}

static FritStatus open_model(Model *model, const char *folder) {
  char *module = text_format("%s/model.spv", folder);
  char *onnx = text_format("%s/model.onnx", folder);
  FritStatus status = model_open(model, access(module, F_OK) == 0 ? module : onnx, NULL);
  free(onnx);
  free(module);
  for (size_t i = 0; status == FRIT_OK && i < model->constant_count; i++) {
    char *path = text_format("%s/%s.pb", folder, model->constants[i].name);
    Port *constant = &model->constants[i]; /* The import names one that is missing. */
    if (access(path, F_OK) == 0) status = array_read(path, constant->type, &constant->array);
    free(path);
  }
  return status;
}

/* SPIR-V's integers have no sign, so a file may hold the same bits with either. */
static void adopt_sign(Array *expected, FritType type) {
  const FritType own = expected->desc.type;
  const bool are_integers = !frit_type_is_float(own) && !frit_type_is_float(type) &&
                            own != FRIT_BOOL && type != FRIT_BOOL;
  if (are_integers && frit_type_size(own) == frit_type_size(type)) expected->desc.type = type;
}

FritStatus data_set_open(DataSet *set, const char *folder, const char *name) {
  Model *model = &set->model;
  const FritStatus opened = open_model(model, folder);
  set->expected = allocate(model->output_count, sizeof(Array));
  TRY(opened);

  for (size_t i = 0; i < model->input_count; i++) {
    TRY(read_port(folder, name, "input", i, model->inputs[i].type, &model->inputs[i].array));
  }
  TRY(model_import(model, NULL, 0));
  for (size_t i = 0; i < model->output_count; i++) {
    const Port *output = &model->outputs[i];
    TRY(read_port(folder, name, "output", i, output->type, &set->expected[i]));
    const FritType type = frit_value_desc(model->graph, output->id)->type;
    if (model->spirv) adopt_sign(&set->expected[i], type);
  }
  return FRIT_OK;
}

void data_set_release(DataSet *set) {
  for (size_t i = 0; i < set->model.output_count; i++) array_release(&set->expected[i]);
  free(set->expected);
  model_release(&set->model);
}
