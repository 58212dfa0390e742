/* A session runs an ONNX model on inputs of any shape. It builds an operator for each new set of
 * shapes, and keeps the latest few, which share their weights and their scratch memory.
 *
 * Several threads may use one session, and their calls then take turns. */
#ifndef FRIT_SESSION_H
#define FRIT_SESSION_H

#include "frit/onnx.h"
#include "frit/operator.h"

typedef struct FritSession FritSession;

typedef struct FritSessionOptions {
  size_t size; /* sizeof(FritSessionOptions) */
  FritPrecision precision;
  uint32_t max_workloads; /* Beyond it, the one that was used longest ago goes. By default 8. */

  /* A file that `frit tune` wrote. By default `tuning.txt` in the context's cache folder, if that
   * can be read. Bad lines are skipped, with a warning in the context's log. */
  const char *tuning_path;

  /* Each array of inputs goes on with an item for each `frit_onnx_optional_input`. One that is all
   * zero stands for its initializer, and each set of those counts as a new shape. */
  bool takes_optional_inputs;
} FritSessionOptions;

#define FRIT_SESSION_OPTIONS(...) \
  (&(FritSessionOptions){.size = sizeof(FritSessionOptions), __VA_ARGS__})

/* Destroy the session before its context and its model. `options` may be NULL. A model whose shapes
 * are all fixed is built here, and any other when it is first given inputs. */
FRIT_API FritStatus frit_session_create(FritContext *context, const FritOnnxModel *model,
                                        const FritSessionOptions *options, FritSession **session);
FRIT_API void frit_session_destroy(FritSession *session);

/* Either `desc` and `data` on the host, or a `tensor` of the session's context. An input whose
 * value decides a shape must be on the host, and each new value counts as a new shape. */
typedef struct FritSessionInput {
  const FritTensorDesc *desc;
  const void *data;
  FritTensor *tensor;
} FritSessionInput;

/* The same, dense and of the output's type and shape. With neither, the output is dropped. */
typedef struct FritSessionOutput {
  const FritTensorDesc *desc;
  void *data;
  FritTensor *tensor;
} FritSessionOutput;

/* Here and below, the arrays have an item for each of the model's ports, in order. It returns when
 * the host's data has been read and written, so with tensors alone it only enqueues. */
FRIT_API FritStatus frit_session_run(FritSession *session, const FritSessionInput *inputs,
                                     const FritSessionOutput *outputs);

/* What such a run gives: a new pack in which output N is a destination with the id N + 1. */
FRIT_API FritStatus frit_session_describe(FritSession *session, const FritSessionInput *inputs,
                                          FritTensorDescPack **outputs);

/* A new workload that equals the one that such a run uses, to look at or to save. */
FRIT_API FritStatus frit_session_build(FritSession *session, const FritSessionInput *inputs,
                                       FritWorkload **workload);

/* How many workloads it keeps now. */
FRIT_API size_t frit_session_workload_count(FritSession *session);

#endif
