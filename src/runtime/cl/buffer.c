/* OpenCL buffers, copies and mappings. */
#include <inttypes.h>

#include "runtime/cl/internal.h"

FritStatus opencl_buffer_create(Device *device, uint64_t bytes, Buffer **buffer) {
  /* Some drivers accept any size, and fail only when the buffer is first used. */
  if (bytes > device->max_buffer_bytes) {
    return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "one allocation may have %" PRIu64 " bytes",
                     device->max_buffer_bytes);
  }
  cl_int error = CL_SUCCESS;
  *buffer =
      (Buffer *)device->cl->clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  return opencl_status(error, "clCreateBuffer");
}

void opencl_buffer_destroy(Device *device, Buffer *buffer) {
  (void)device->cl->clReleaseMemObject((cl_mem)buffer);
}

uint64_t opencl_buffer_fact(const Device *device, cl_mem buffer, cl_mem_info name) {
  uint64_t fact = 0;
  (void)device->cl->clGetMemObjectInfo(buffer, name, sizeof(fact), &fact, NULL);
  return fact;
}

/* Buffers over the host's memory, and so over shared virtual memory, share one address space. */
Location opencl_buffer_locate(Device *device, Buffer *buffer) {
  cl_mem handle = (cl_mem)buffer;
  Location location = {
      .address = opencl_buffer_fact(device, handle, CL_MEM_HOST_PTR),
      .is_read_only = opencl_buffer_fact(device, handle, CL_MEM_FLAGS) & CL_MEM_READ_ONLY};
  if (location.address) return location;
  const uint64_t parent = opencl_buffer_fact(device, handle, CL_MEM_ASSOCIATED_MEMOBJECT);
  location.space = parent ? parent : (uintptr_t)handle;
  location.address = opencl_buffer_fact(device, handle, CL_MEM_OFFSET);
  return location;
}

FritStatus opencl_buffer_write(Device *device, Range to, const void *data) {
  TRY(opencl_queue_order(device));
  return CALL(device->cl, clEnqueueWriteBuffer, device->queue, (cl_mem)to.buffer, CL_FALSE,
              to.offset, to.bytes, data, 0, NULL, NULL);
}

FritStatus opencl_buffer_read(Device *device, Range from, void *data) {
  TRY(opencl_queue_order(device));
  return CALL(device->cl, clEnqueueReadBuffer, device->queue, (cl_mem)from.buffer, CL_FALSE,
              from.offset, from.bytes, data, 0, NULL, NULL);
}

FritStatus opencl_buffer_copy(Device *device, Range from, Range to) {
  TRY(opencl_queue_order(device));
  return CALL(device->cl, clEnqueueCopyBuffer, device->queue, (cl_mem)from.buffer,
              (cl_mem)to.buffer, from.offset, to.offset, from.bytes, 0, NULL, NULL);
}

FritStatus opencl_buffer_map(Device *device, Range range, void **data) {
  TRY(opencl_queue_order(device));
  cl_int error = CL_SUCCESS;
  *data = device->cl->clEnqueueMapBuffer(device->queue, (cl_mem)range.buffer, CL_TRUE,
                                         CL_MAP_READ | CL_MAP_WRITE, range.offset, range.bytes, 0,
                                         NULL, NULL, &error);
  return opencl_status(error, "clEnqueueMapBuffer");
}

FritStatus opencl_buffer_unmap(Device *device, Range range, void *data) {
  return CALL(device->cl, clEnqueueUnmapMemObject, device->queue, (cl_mem)range.buffer, data, 0,
              NULL, NULL);
}
