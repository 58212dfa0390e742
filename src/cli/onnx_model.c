/* From an ONNX model's ports to a model's, and back. */
#include "cli/onnx_model.h"

#include <stdlib.h>

typedef const FritOnnxPort *PortGetter(const FritOnnxModel *onnx, size_t index);

static void list_ports(const FritOnnxModel *onnx, PortGetter *get, Port *ports) {
  for (size_t i = 0; get(onnx, i); i++) {
    ports[i] = (Port){text_format("%s", get(onnx, i)->name), .type = get(onnx, i)->type};
  }
}

FritStatus onnx_model_open(Model *model, const char *path) {
  TRY(frit_onnx_load(path, &model->onnx));
  model->input_count = frit_onnx_input_count(model->onnx);
  model->optional_count = frit_onnx_optional_input_count(model->onnx);
  model->inputs = allocate(model->input_count + model->optional_count, sizeof(Port));
  list_ports(model->onnx, frit_onnx_input, model->inputs);
  list_ports(model->onnx, frit_onnx_optional_input, model->inputs + model->input_count);
  model->output_count = frit_onnx_output_count(model->onnx);
  model->outputs = allocate(model->output_count, sizeof(Port));
  list_ports(model->onnx, frit_onnx_output, model->outputs);
  return FRIT_OK;
}

FritStatus onnx_model_import(Model *model, const FritOnnxDimension *dimensions,
                             size_t dimension_count) {
  FritOnnxInput *given = allocate(model->input_count, sizeof *given);
  size_t given_count = 0;
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (!input->array.data) continue;
    given[given_count++] = (FritOnnxInput){input->name, &input->array.desc, input->array.data};
  }
  FritTensorId *input_ids = allocate(model->input_count, sizeof *input_ids);
  FritTensorId *given_ids = allocate(given_count, sizeof *given_ids);
  FritTensorId *output_ids = allocate(model->output_count, sizeof *output_ids);
  const FritOnnxOptions *options =
      FRIT_ONNX_OPTIONS(.inputs = given, .input_count = given_count, .dimensions = dimensions,
                        .dimension_count = dimension_count, .default_extent = 1,
                        .given_ids = given_ids);
  const FritStatus status =
      frit_onnx_import(model->onnx, options, &model->graph, input_ids, output_ids);
  for (size_t i = 0, at = 0; i < model->input_count; i++) {
    model->inputs[i].id = model->inputs[i].array.data ? given_ids[at++] : input_ids[i];
  }
  for (size_t i = 0; i < model->output_count; i++) model->outputs[i].id = output_ids[i];
  free(output_ids);
  free(given_ids);
  free(input_ids);
  free(given);
  frit_onnx_destroy(model->onnx); /* The weights last as long as the graph needs them. */
  model->onnx = NULL;
  return status;
}
