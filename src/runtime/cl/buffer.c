/* OpenCL buffers and copies. */
#include "runtime/cl/internal.h"

FritStatus opencl_buffer_create(Device *device, uint64_t bytes, Buffer **buffer) {
  cl_int error = CL_SUCCESS;
  *buffer =
      (Buffer *)device->cl->clCreateBuffer(device->context, CL_MEM_READ_WRITE, bytes, NULL, &error);
  return opencl_status(error, "clCreateBuffer");
}

void opencl_buffer_destroy(Device *device, Buffer *buffer) {
  (void)device->cl->clReleaseMemObject((cl_mem)buffer);
}

FritStatus opencl_buffer_write(Device *device, Range to, const void *data) {
  TRY(CALL(device->cl, clEnqueueWriteBuffer, device->queue, (cl_mem)to.buffer, CL_TRUE, to.offset,
           to.bytes, data, 0, NULL, NULL));
  /* A blocking write promises only that the driver has taken the data. */
  return opencl_queue_finish(device);
}

FritStatus opencl_buffer_read(Device *device, Range from, void *data) {
  return CALL(device->cl, clEnqueueReadBuffer, device->queue, (cl_mem)from.buffer, CL_TRUE,
              from.offset, from.bytes, data, 0, NULL, NULL);
}

FritStatus opencl_buffer_copy(Device *device, Range from, Range to) {
  return CALL(device->cl, clEnqueueCopyBuffer, device->queue, (cl_mem)from.buffer,
              (cl_mem)to.buffer, from.offset, to.offset, from.bytes, 0, NULL, NULL);
}
