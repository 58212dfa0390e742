/* The calls of frit/opencl.h. */
#include "runtime/cl/internal.h"

/* After the header that sets OpenCL's version. */
#include "frit/opencl.h"
#include "runtime/tensor.h"

/* CL_DEVICE_SVM_CAPABILITIES, which OpenCL 1.2's headers do not have. */
enum { SVM_CAPABILITIES = 0x1053 };

FritStatus frit_opencl_context_create(cl_command_queue queue, const FritContextOptions *options,
                                      FritContext **context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "the place for the context is NULL");
  *context = NULL;
  if (!queue) return frit_fail(FRIT_ERROR_INVALID, "the host's queue is NULL");
  Driver *driver = NULL;
  TRY(opencl_driver_adopt(queue, &driver));
  return context_adopt(&opencl_backend, driver, options, context);
}

cl_command_queue frit_opencl_context_queue(const FritContext *context) {
  return context_check_api(context, FRIT_OPENCL) == FRIT_OK ? context->device->queue : NULL;
}

FritStatus frit_opencl_tensor_wrap(FritContext *context, cl_mem buffer, uint64_t byte_offset,
                                   const FritTensorDesc *desc, FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the place for the tensor is NULL");
  *tensor = NULL;
  TRY(context_check_api(context, FRIT_OPENCL));
  const Device *device = context->device;
  if (!buffer || opencl_buffer_fact(device, buffer, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER) {
    return frit_fail(FRIT_ERROR_INVALID, "the host's cl_mem is not a buffer");
  }
  if (opencl_buffer_fact(device, buffer, CL_MEM_CONTEXT) != (uintptr_t)device->context) {
    return frit_fail(FRIT_ERROR_INVALID, "the host's buffer is of another cl_context");
  }
  if (opencl_buffer_fact(device, buffer, CL_MEM_FLAGS) & CL_MEM_WRITE_ONLY) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the host's buffer is write-only, but kernels may read it");
  }
  TRY(CALL(device->cl, clRetainMemObject, buffer));
  return tensor_wrap(context, (Buffer *)buffer, opencl_buffer_fact(device, buffer, CL_MEM_SIZE),
                     byte_offset, desc, tensor);
}

/* OpenCL lays a buffer over shared virtual memory with no copy. */
FritStatus frit_opencl_tensor_wrap_svm(FritContext *context, void *memory, size_t bytes,
                                       uint64_t byte_offset, const FritTensorDesc *desc,
                                       FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the place for the tensor is NULL");
  *tensor = NULL;
  TRY(context_check_api(context, FRIT_OPENCL));
  if (!memory || !bytes) return frit_fail(FRIT_ERROR_INVALID, "the host's memory is NULL or empty");
  const Device *device = context->device;
  cl_bitfield kinds = 0;
  (void)device->cl->clGetDeviceInfo(device->id, SVM_CAPABILITIES, sizeof(kinds), &kinds, NULL);
  if (!kinds) return frit_fail(FRIT_ERROR_UNSUPPORTED, "the device has no shared virtual memory");
  cl_int error = CL_SUCCESS;
  cl_mem buffer = device->cl->clCreateBuffer(
      device->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, memory, &error);
  TRY(opencl_status(error, "clCreateBuffer"));
  return tensor_wrap(context, (Buffer *)buffer, bytes, byte_offset, desc, tensor);
}

FritStatus frit_opencl_tensor_buffer(const FritTensor *tensor, cl_mem *buffer,
                                     uint64_t *byte_offset) {
  if (buffer) *buffer = NULL;
  if (byte_offset) *byte_offset = 0;
  if (!tensor || !buffer || !byte_offset) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_opencl_tensor_buffer: an argument is NULL");
  }
  TRY(context_check_api(tensor->context, FRIT_OPENCL));
  *buffer = (cl_mem)tensor->range.buffer;
  *byte_offset = tensor->range.offset;
  return FRIT_OK;
}

FritStatus frit_opencl_wait_event(FritContext *context, cl_event event) {
  TRY(context_check_api(context, FRIT_OPENCL));
  if (!event) return frit_fail(FRIT_ERROR_INVALID, "the host's event is NULL");
  const Device *device = context->device;
  return CALL(device->cl, clEnqueueBarrierWithWaitList, device->queue, 1, &event, NULL);
}

FritStatus frit_opencl_signal_event(FritContext *context, cl_event *event) {
  if (!event) return frit_fail(FRIT_ERROR_INVALID, "the place for the event is NULL");
  *event = NULL;
  TRY(context_check_api(context, FRIT_OPENCL));
  Marker *marker = NULL;
  TRY(opencl_queue_mark(context->device, &marker));
  *event = (cl_event)marker;
  return FRIT_OK;
}
