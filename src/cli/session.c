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

static FritStatus compile(Session *session, const Device *device, const Model *model,
                          const FritBuildOptions *options) {
  session->device = device;
  const double start = clock_ms();
  FritWorkload *built = NULL;
  if (!model->workload) TRY(device_build(device, model->graph, options, &built));
  const double planned = clock_ms();
  const FritStatus status =
      frit_operator_create(device->context, built ? built : model->workload, &session->op);
  session->plan_ms = planned - start;
  session->compile_ms = clock_ms() - planned;
  session->workload = frit_operator_workload(session->op);
  frit_workload_destroy(built);
  return status;
}

static FritStatus upload(Session *session, const Model *model) {
  const double start = clock_ms();
  TRY(frit_operator_prepare(session->op, NULL));
  session->prepare_ms = clock_ms() - start;
  const FritTensorDescPack *interface = frit_workload_interface(session->workload);
  TRY(frit_tensor_pack_allocate(session->device->context, interface, &session->tensors));
  return upload_inputs(session, model);
}

FritStatus session_start(Session *session, const Device *device, const Model *model,
                         const FritBuildOptions *options) {
  TRY(compile(session, device, model, options));
  return upload(session, model);
}

FritStatus session_take_over(Session *session, const Device *device, Model *model,
                             const FritBuildOptions *options) {
  TRY(compile(session, device, model, options));
  model_drop_weights(model);
  return upload(session, model);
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
}
