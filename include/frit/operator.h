/* A composite operator: a workload compiled for a context. Prepare it once, then run it often.
 *
 * An operator has its constants and its scratch memory. Several threads may use one, and its runs
 * then take turns. */
#ifndef FRIT_OPERATOR_H
#define FRIT_OPERATOR_H

#include "frit/context.h"
#include "frit/event.h"
#include "frit/tensor.h"
#include "frit/workload.h"

typedef struct FritCompositeOperator FritCompositeOperator;

/* Compiles the kernels that the context has not seen yet, in parallel, and allocates the operator's
 * memory. The workload's target must ask for no more than the context's has. */
FRIT_API FritStatus frit_operator_create(FritContext *context, const FritWorkload *workload,
                                         FritCompositeOperator **op);

typedef struct FritOperatorOptions {
  size_t size; /* sizeof(FritOperatorOptions) */

  /* Used in place of scratch memory of the operator's own: any tensor with at least the workload's
   * FRIT_REGION_SCRATCH bytes, at a multiple of FRIT_REGION_ALIGNMENT in its buffer. A context's
   * runs never overlap, so all its operators may share one. Runs leave its contents undefined. */
  FritTensor *scratch;

  /* A prepared operator of the same context, usually for another shape of the model. The new one
   * is born prepared, and shares each constant that this or another prepared one has. All that
   * follows from constants given by id must be the same, or the call is FRIT_ERROR_UNSUPPORTED; a
   * `prepare` of either operator then changes both. */
  FritCompositeOperator *constants_from;
} FritOperatorOptions;

#define FRIT_OPERATOR_OPTIONS(...) \
  (&(FritOperatorOptions){.size = sizeof(FritOperatorOptions), __VA_ARGS__})

/* The same with options, which may be NULL. The operator keeps the memory that they lend it. */
FRIT_API FritStatus frit_operator_create_with(FritContext *context, const FritWorkload *workload,
                                              const FritOperatorOptions *options,
                                              FritCompositeOperator **op);

/* Runs that it has been given still finish. */
FRIT_API void frit_operator_destroy(FritCompositeOperator *op);

/* Its workload, but with no constant's data, so that the host need not keep its own. It lives as
 * long as the operator. */
FRIT_API const FritWorkload *frit_operator_workload(const FritCompositeOperator *op);

/* The bytes of its scratch and constant regions that it allocated itself, and did not borrow. */
FRIT_API uint64_t frit_operator_own_bytes(const FritCompositeOperator *op);

/* Uploads the constants and does the work that depends on them alone, and returns when that is
 * done. `constants` holds, as sources, those that the graph declared without data, and may be NULL
 * if there are none. They are copied. Call it again to change them. A workload without constants
 * runs unprepared too.
 *
 * The data that came with the graph is freed as it is uploaded, if the graph and the workload have
 * been destroyed, and otherwise when they are. */
FRIT_API FritStatus frit_operator_prepare(FritCompositeOperator *op,
                                          const FritTensorPack *constants);

typedef struct FritHostConstant {
  FritTensorId id;
  const void *data;
  size_t bytes; /* `frit_desc_bytes` of the constant's descriptor. */
} FritHostConstant;

/* The same with those constants in the host's memory, which may be freed afterwards. */
FRIT_API FritStatus frit_operator_prepare_from_host(FritCompositeOperator *op,
                                                    const FritHostConstant *constants,
                                                    size_t count);

typedef struct FritRunOptions {
  size_t size; /* sizeof(FritRunOptions) */

  /* Events that come before the run. Those of its own context cost nothing. For those of another,
   * the call itself waits. */
  FritEvent *const *wait_events;
  size_t wait_event_count;

  /* More work follows, so this run may be held back and handed to the driver along with it, which
   * saves the cost of a submission. It starts no later than the context's next run that is not
   * deferred or has a `done` event, the next write or read, or `frit_context_finish`. */
  bool defer;
} FritRunOptions;

#define FRIT_RUN_OPTIONS(...) (&(FritRunOptions){.size = sizeof(FritRunOptions), __VA_ARGS__})

/* Enqueues one run and returns. `tensors` binds each id of the workload's interface, in its role,
 * to a tensor of the operator's context with that type, shape, strides and alignment; other ids are
 * ignored. No destination may overlap another binding. The pack may change as soon as this returns.
 *
 * `options` and `done` may be NULL. The caller destroys `*done`. */
FRIT_API FritStatus frit_operator_run(FritCompositeOperator *op, const FritTensorPack *tensors,
                                      const FritRunOptions *options, FritEvent **done);

/* Runs once with no two kernels overlapping, waits, and gives each kernel's time by the device's
 * clock. `count` must be the workload's number of FRIT_STAGE_RUN kernels. */
FRIT_API FritStatus frit_operator_profile(FritCompositeOperator *op, const FritTensorPack *tensors,
                                          uint64_t *kernel_ns, size_t count);

/* `frit_workload_save`, with the binaries that the context's driver makes of the kernels, in place
 * of any others. On the same device and driver, an operator of the loaded workload compiles
 * nothing. Elsewhere it is compiled from the sources. */
FRIT_API FritStatus frit_workload_save_compiled(const FritWorkload *workload, FritContext *context,
                                                const char *path);

#endif
