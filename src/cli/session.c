/* From a graph to results, by the library's calls in their usual order. */
#include "cli/session.h"

#include <time.h>

double clock_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

FritStatus device_open(const FritContextOptions *options, FILE *stream, FritContext **context) {
  TRY(frit_context_create(options, context));
  const FritDeviceInfo *device = frit_context_device(*context);
  fprintf(stream, "device %s:%u, %s\n", frit_api_name(device->api), device->index, device->name);
  fflush(stream);
  return FRIT_OK;
}

static FritStatus upload_inputs(const Session *session, const Model *model) {
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (!input->id) continue;
    TRY(frit_tensor_write(frit_tensor_pack_get(session->tensors, input->id), input->array.data,
                          frit_desc_bytes(&input->array.desc)));
  }
  return FRIT_OK;
}

FritStatus session_start(Session *session, FritContext *context, const Model *model,
                         const FritBuildOptions *options) {
  session->context = context;
  const double start = clock_ms();
  TRY(frit_workload_build(model->graph, frit_context_target(context), options, &session->workload));
  const double planned = clock_ms();
  TRY(frit_operator_create(context, session->workload, &session->op));
  const double compiled = clock_ms();
  TRY(frit_operator_prepare(session->op, NULL));
  session->plan_ms = planned - start;
  session->compile_ms = compiled - planned;
  session->prepare_ms = clock_ms() - compiled;

  const FritTensorDescPack *interface = frit_workload_interface(session->workload);
  TRY(frit_tensor_pack_allocate(context, interface, &session->tensors));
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
  frit_workload_destroy(session->workload);
}
