/* A model on a device, ready to run. */
#ifndef FRIT_CLI_SESSION_H
#define FRIT_CLI_SESSION_H

#include "cli/device.h"
#include "cli/model.h"

typedef struct Session {
  const Device *device;
  const FritWorkload *workload; /* The operator's. */
  FritCompositeOperator *op;
  FritTensorPack *tensors;
  double plan_ms;
  double compile_ms;
  double prepare_ms;
} Session;

/* Plans, compiles and prepares the model's graph, and uploads its inputs. */
FritStatus session_start(Session *session, const Device *device, const Model *model,
                         const FritBuildOptions *options);

/* The same, but the model gives up its graph or workload first, so that the host's copy of each
 * weight goes as it is uploaded. */
FritStatus session_take_over(Session *session, const Device *device, Model *model,
                             const FritBuildOptions *options);

/* Runs once, and downloads the results into the model's outputs. */
FritStatus session_run(const Session *session, Model *model);

void session_release(Session *session);

/* Milliseconds on a clock that is never set back. */
double clock_ms(void);

#endif
