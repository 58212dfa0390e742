/* No step asserts, since Check allocates when it does. */
#include "runtime_journey.h"

#include <stdatomic.h>

#include "core/base/status.h"

enum { RUN_KERNELS = 2, SAMPLE_BYTES = SAMPLE_LENGTH * sizeof(float) };

FritStatus step_parse(Journey *j) {
  return frit_onnx_parse(j->bytes->bytes, j->bytes->size, &j->model);
}

FritStatus step_import(Journey *j) {
  const FritOnnxInput x = {.name = "x", .desc = &SAMPLE_DESC};
  return frit_onnx_import(j->model, FRIT_ONNX_OPTIONS(.inputs = &x, .input_count = 1), &j->graph,
                          &j->x, &j->y);
}

/* Without fusion, even `sample_scaling` has scratch memory and two kernels. */
FritStatus step_build(Journey *j) {
  if (!j->context)
    return frit_workload_build(j->graph, frit_target_preset("vulkan"), NULL, &j->workload);
  return frit_workload_build(j->graph, frit_context_target(j->context),
                             FRIT_BUILD_OPTIONS(.no_fusion = true), &j->workload);
}

FritStatus step_save(Journey *j) { return frit_workload_save(j->workload, j->path); }

FritStatus step_save_compiled(Journey *j) {
  return frit_workload_save_compiled(j->workload, j->context, j->path);
}

FritStatus step_load(Journey *j) {
  FritWorkload *loaded = NULL;
  TRY(frit_workload_load(j->path, &loaded));
  *(frit_workload_equal(loaded, j->workload) ? &j->right_results : &j->wrong_results) += 1;
  frit_workload_destroy(j->workload);
  j->workload = loaded;
  return FRIT_OK;
}

FritStatus step_create(Journey *j) { return frit_operator_create(j->context, j->workload, &j->op); }

FritStatus step_prepare(Journey *j) { return frit_operator_prepare(j->op, NULL); }

FritStatus step_share(Journey *j) {
  FritCompositeOperator *second = NULL;
  TRY(frit_operator_create_with(j->context, j->workload,
                                FRIT_OPERATOR_OPTIONS(.constants_from = j->op), &second));
  frit_operator_destroy(j->op);
  j->op = second;
  return FRIT_OK;
}

FritStatus step_allocate(Journey *j) {
  return frit_tensor_pack_allocate(j->context, frit_workload_interface(j->workload), &j->tensors);
}

FritStatus step_open_session(Journey *j) {
  return frit_session_create(j->context, j->model, NULL, &j->session);
}

/* Each run has an input of its own, so that an earlier result cannot pass for its. */
static float fill_input(float x[SAMPLE_LENGTH]) {
  static atomic_int runs;
  const float number = (float)(1 + runs++ % 1000);
  for (int i = 0; i < SAMPLE_LENGTH; i++) x[i] = number;
  return number * SAMPLE_LENGTH;
}

static void judge(Journey *j, float sum, const float y[SAMPLE_LENGTH]) {
  bool is_right = true;
  for (int i = 0; i < SAMPLE_LENGTH; i++) is_right &= y[i] == (float)-i * sum;
  *(is_right ? &j->right_results : &j->wrong_results) += 1;
}

FritStatus step_run(Journey *j) {
  float numbers[SAMPLE_LENGTH];
  const float sum = fill_input(numbers);
  TRY(frit_tensor_write(frit_tensor_pack_get(j->tensors, j->x), numbers, SAMPLE_BYTES));
  TRY(frit_operator_run(j->op, j->tensors, FRIT_RUN_OPTIONS(.defer = true), NULL));
  TRY(frit_tensor_read(frit_tensor_pack_get(j->tensors, j->y), numbers, SAMPLE_BYTES));
  judge(j, sum, numbers);
  return FRIT_OK;
}

FritStatus step_run_async(Journey *j) {
  float x[SAMPLE_LENGTH];
  float y[SAMPLE_LENGTH] = {0};
  const float sum = fill_input(x);
  TRY(frit_tensor_write_async(frit_tensor_pack_get(j->tensors, j->x), x, SAMPLE_BYTES, NULL));
  FritEvent *done = NULL;
  FritStatus status = frit_operator_run(j->op, j->tensors, NULL, NULL);
  if (status == FRIT_OK) {
    status = frit_tensor_read_async(frit_tensor_pack_get(j->tensors, j->y), y, SAMPLE_BYTES, &done);
  }
  if (status == FRIT_OK) status = frit_event_wait(done, FRIT_FOREVER);
  frit_event_destroy(done);
  if (status == FRIT_OK) {
    judge(j, sum, y);
  } else {
    (void)frit_context_finish(j->context);
  }
  return status;
}

FritStatus step_profile_and_map(Journey *j) {
  FritTensor *x = frit_tensor_pack_get(j->tensors, j->x);
  FritTensor *y = frit_tensor_pack_get(j->tensors, j->y);
  float numbers[SAMPLE_LENGTH];
  const float sum = fill_input(numbers);
  uint64_t kernel_ns[RUN_KERNELS];
  TRY(frit_tensor_write(x, numbers, SAMPLE_BYTES));
  TRY(frit_operator_profile(j->op, j->tensors, kernel_ns, RUN_KERNELS));
  void *mapped = NULL;
  TRY(frit_tensor_map(y, &mapped));
  judge(j, sum, mapped);
  return FRIT_OK;
}

FritStatus step_unmap(Journey *j) {
  return frit_tensor_unmap(frit_tensor_pack_get(j->tensors, j->y));
}

FritStatus step_run_timed(Journey *j) {
  TRY(frit_timeline_start(j->context));
  const FritStatus ran = step_run(j);
  FritTimeline *timeline = NULL;
  const FritStatus stopped = frit_timeline_stop(j->context, &timeline);
  frit_timeline_destroy(timeline);
  return ran == FRIT_OK ? stopped : ran;
}

FritStatus step_run_session(Journey *j) {
  float x[SAMPLE_LENGTH];
  float y[SAMPLE_LENGTH] = {0};
  const float sum = fill_input(x);
  TRY(frit_session_run(j->session, &(FritSessionInput){.desc = &SAMPLE_DESC, .data = x},
                       &(FritSessionOutput){.desc = &SAMPLE_DESC, .data = y}));
  judge(j, sum, y);
  return FRIT_OK;
}

void journey_end(Journey *j) {
  frit_session_destroy(j->session);
  frit_tensor_pack_destroy(j->tensors);
  frit_operator_destroy(j->op);
  frit_workload_destroy(j->workload);
  frit_graph_destroy(j->graph);
  frit_onnx_destroy(j->model);
}
