/* The way from an ONNX model to its result, as steps that can each fail and be taken again. */
#ifndef FRIT_TESTS_RUNTIME_JOURNEY_H
#define FRIT_TESTS_RUNTIME_JOURNEY_H

#include "frit/frit.h"
#include "frit/session.h"
#include "onnx_sample.h"

/* The caller fills in the first fields, and leaves the rest zero. */
typedef struct Journey {
  const Encoded *bytes;
  const char *path;     /* For a saved workload. */
  FritContext *context; /* NULL for the steps up to loading, which then plan for "vulkan". */

  FritOnnxModel *model;
  FritOperatorGraph *graph;
  FritTensorId x;
  FritTensorId y;
  FritWorkload *workload;
  FritCompositeOperator *op;
  FritTensorPack *tensors;
  FritSession *session;
  int right_results;
  int wrong_results;
} Journey;

typedef FritStatus Step(Journey *journey);

Step step_parse, step_import, step_build, step_save, step_save_compiled, step_load;
Step step_create, step_prepare, step_share, step_allocate, step_unmap, step_open_session;

/* Each of these checks a result of `sample_scaling`. */
Step step_run, step_run_async, step_run_timed, step_profile_and_map, step_run_session;

/* Destroys all but the context. */
void journey_end(Journey *journey);

#endif
