/* From a graph to results, by the library's calls in their usual order. */
#include "cli/session.h"

#include <time.h>

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static FritStatus upload_inputs(const Session *session, const Model *model) {
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (!input->id) continue;
    TRY(frit_tensor_write(frit_tensor_pack_get(session->tensors, input->id), input->array.data,
                          frit_desc_bytes(&input->array.desc)));
  }
  return FRIT_OK;
}

FritStatus session_start(Session *session, const Device *device, const Model *model,
                         const FritBuildOptions *options) {
  session->device = device;
  const double start = clock_ms();
  if (!model->workload) TRY(device_build(device, model->graph, options, &session->built));
  session->workload = model->workload ? model->workload : session->built;
  const double planned = clock_ms();
  TRY(frit_operator_create(device->context, session->workload, &session->op));
  const double compiled = clock_ms();
  TRY(frit_operator_prepare(session->op, NULL));
  session->plan_ms = planned - start;
  session->compile_ms = compiled - planned;
  session->prepare_ms = clock_ms() - compiled;

  const FritTensorDescPack *interface = frit_workload_interface(session->workload);
  TRY(frit_tensor_pack_allocate(device->context, interface, &session->tensors));
  return upload_inputs(session, model);
}

FritStatus session_run(const Session *session, Model *model) {
  TRY(frit_operator_run(session->op, session->tensors, NULL, NULL));
  for (Port *output = model->outputs; output < model->outputs + model->output_count; output++) {
    const FritTensor *tensor = frit_tensor_pack_get(session->tensors, output->id);
    array_release(&output->array);
    output->array = array_create(frit_tensor_desc(tensor));
    TRY(frit_tensor_read(tensor, output->array.data, frit_desc_bytes(&output->array.desc)));
  }
  return FRIT_OK;
}

void session_release(Session *session) {
  frit_tensor_pack_destroy(session->tensors);
  frit_operator_destroy(session->op);
  frit_workload_destroy(session->built);
}
