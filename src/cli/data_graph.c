/* From a SPIR-V module's ports to a model's, and back. */
#include "cli/data_graph.h"

#include <stdlib.h>

static Port *list_ports(const FritSpirvModule *module, FritSpirvRole role, size_t *count) {
  *count = frit_spirv_port_count(module, role);
  Port *ports = allocate(*count, sizeof(Port));
  for (size_t i = 0; i < *count; i++) {
    const FritSpirvPort *port = frit_spirv_port(module, role, i);
    ports[i] = (Port){text_format("%s", port->name), .type = port->type};
  }
  return ports;
}

FritStatus data_graph_open(Model *model, const char *path, const char *entry_point) {
  TRY(frit_spirv_load(path, FRIT_SPIRV_OPTIONS(.entry_point = entry_point), &model->spirv));
  model->inputs = list_ports(model->spirv, FRIT_SPIRV_INPUT, &model->input_count);
  model->constants = list_ports(model->spirv, FRIT_SPIRV_CONSTANT, &model->constant_count);
  model->outputs = list_ports(model->spirv, FRIT_SPIRV_OUTPUT, &model->output_count);
  return FRIT_OK;
}

static FritSpirvTensor *tensors_of(const Port *ports, size_t count) {
  FritSpirvTensor *tensors = allocate(count, sizeof(FritSpirvTensor));
  for (size_t i = 0; i < count; i++) {
    if (ports[i].array.data)
      tensors[i] = (FritSpirvTensor){&ports[i].array.desc, ports[i].array.data};
  }
  return tensors;
}

static void take_ids(Port *ports, size_t count, FritSpirvTensor *tensors) {
  for (size_t i = 0; i < count; i++) ports[i].id = tensors[i].id;
  free(tensors);
}

FritStatus data_graph_import(Model *model) {
  for (size_t i = 0; i < model->constant_count; i++) {
    if (model->constants[i].array.data) continue;
    const FritSpirvPort *port = frit_spirv_port(model->spirv, FRIT_SPIRV_CONSTANT, i);
    return frit_fail(FRIT_ERROR_INVALID,
                     "instruction at word %zu: graph constant %u is missing: give --constant "
                     "%u=FILE, or put %s.pb in the folder for check",
                     port->position, port->constant_id, port->constant_id, port->name);
  }
  FritSpirvTensor *inputs = tensors_of(model->inputs, model->input_count);
  FritSpirvTensor *constants = tensors_of(model->constants, model->constant_count);
  FritSpirvTensor *outputs = tensors_of(model->outputs, model->output_count);
  const FritStatus status =
      frit_spirv_import(model->spirv, inputs, constants, outputs, &model->graph);
  take_ids(model->inputs, model->input_count, inputs);
  take_ids(model->constants, model->constant_count, constants);
  take_ids(model->outputs, model->output_count, outputs);
  return status;
}
