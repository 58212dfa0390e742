/* Frit on a host's own OpenCL queue, buffers and events. Frit retains what it is given, and
 * releases only that share. `frit.h` does not include this header. */
#ifndef FRIT_OPENCL_H
#define FRIT_OPENCL_H

#include <CL/cl.h>

#include "frit/context.h"
#include "frit/tensor.h"

/* A context that works in `queue`, on the queue's device and in its cl_context. If the queue is out
 * of order, Frit's work still follows all that was enqueued before it. `api` and `index` of
 * `options` are ignored. */
FRIT_API FritStatus frit_opencl_context_create(cl_command_queue queue,
                                               const FritContextOptions *options,
                                               FritContext **context);

/* The queue of any OpenCL context, not retained. NULL for another API. */
FRIT_API cl_command_queue frit_opencl_context_queue(const FritContext *context);

/* A tensor `byte_offset` into a buffer or sub-buffer, which must hold it and the rest of its last
 * 4-byte word. A read-only buffer can be only a source. */
FRIT_API FritStatus frit_opencl_tensor_wrap(FritContext *context, cl_mem buffer,
                                            uint64_t byte_offset, const FritTensorDesc *desc,
                                            FritTensor **tensor);

/* The same over the `bytes` that clSVMAlloc gave as `memory`, which the host frees only after the
 * tensor and its runs are gone. */
FRIT_API FritStatus frit_opencl_tensor_wrap_svm(FritContext *context, void *memory, size_t bytes,
                                                uint64_t byte_offset, const FritTensorDesc *desc,
                                                FritTensor **tensor);

/* Where any tensor lies. The buffer is not retained, and an empty tensor may have none. */
FRIT_API FritStatus frit_opencl_tensor_buffer(const FritTensor *tensor, cl_mem *buffer,
                                              uint64_t *byte_offset);

/* The context's later work waits for `event`, of any queue in its cl_context. The call does not. */
FRIT_API FritStatus frit_opencl_wait_event(FritContext *context, cl_event event);

/* A new event that completes after all the context's work so far. The host releases it. */
FRIT_API FritStatus frit_opencl_signal_event(FritContext *context, cl_event *event);

#endif
