/* What the files of the OpenCL back end share. Its functions are those of `Backend`. */
#ifndef FRIT_RUNTIME_CL_INTERNAL_H
#define FRIT_RUNTIME_CL_INTERNAL_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <pthread.h>

#include "core/base/status.h"
#include "runtime/backend.h"

/* Warnings stay off because some drivers print them. */
#define BUILD_OPTIONS "-cl-std=CL1.2 -w"

/* clang-format off */
#define OPENCL_FUNCTIONS(X)                                                                       \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                   \
  X(clCreateContext) X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue)         \
  X(clCreateBuffer) X(clReleaseMemObject)                                                         \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueCopyBuffer)                           \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram) X(clReleaseProgram) \
  X(clGetProgramInfo) X(clGetProgramBuildInfo)                                                    \
  X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) X(clEnqueueNDRangeKernel)                \
  X(clFlush) X(clFinish) X(clEnqueueMarkerWithWaitList)                                           \
  X(clRetainContext) X(clRetainCommandQueue) X(clGetCommandQueueInfo)                             \
  X(clRetainMemObject) X(clGetMemObjectInfo) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)     \
  X(clEnqueueBarrierWithWaitList)                                                                 \
  X(clWaitForEvents) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clReleaseEvent)
/* clang-format on */

typedef struct Functions {
#define AS_FIELD(name) __typeof__(name) *(name);
  OPENCL_FUNCTIONS(AS_FIELD)
#undef AS_FIELD
} Functions;

struct Driver {
  Functions cl;
  cl_device_id *devices;
  cl_command_queue host_queue; /* If it has only that queue's device. */
};

/* A `Buffer` is a cl_mem, a `Program` a cl_program and a `Marker` a cl_event. OpenCL itself keeps
 * each alive for the work that uses it. */
struct Device {
  const Functions *cl;
  cl_device_id id;
  cl_context context;
  cl_command_queue queue;
  uint64_t max_buffer_bytes;
  bool is_out_of_order;
  pthread_mutex_t run_lock; /* Keeps a run's kernels together, as operators may share scratch. */
  cl_command_queue timing_queue; /* Made on demand, as profiling slows a queue's launches. */
};

/* The status for an error code, with a message that names the call. */
FritStatus opencl_status(cl_int error, const char *call);
#define CALL(cl, function, ...) opencl_status((cl)->function(__VA_ARGS__), #function)

FritStatus opencl_driver_open(Driver **driver, size_t *device_count);
FritStatus opencl_driver_adopt(cl_command_queue queue, Driver **driver);
void opencl_driver_close(Driver *driver);
bool opencl_driver_describe(const Driver *driver, size_t index, Description *description);

FritStatus opencl_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device);
void opencl_device_close(Device *device);

FritStatus opencl_buffer_create(Device *device, uint64_t bytes, Buffer **buffer);
void opencl_buffer_destroy(Device *device, Buffer *buffer);
Location opencl_buffer_locate(Device *device, Buffer *buffer);
FritStatus opencl_buffer_write(Device *device, Range to, const void *data);
FritStatus opencl_buffer_read(Device *device, Range from, void *data);
FritStatus opencl_buffer_copy(Device *device, Range from, Range to);
FritStatus opencl_buffer_map(Device *device, Range range, void **data);
FritStatus opencl_buffer_unmap(Device *device, Range range, void *data);

/* A number or a handle of any width. Zero if the buffer has none. */
uint64_t opencl_buffer_fact(const Device *device, cl_mem buffer, cl_mem_info name);

FritStatus opencl_program_compile(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                  Program **program);
FritStatus opencl_program_load(Device *device, const FritKernelInfo *kernel, Binary binary,
                               Program **program);
void opencl_program_destroy(Device *device, Program *program);

FritStatus opencl_schedule_create(Device *device, const Plan *plan, Schedule **schedule);
void opencl_schedule_destroy(Schedule *schedule);
FritStatus opencl_schedule_run(Schedule *schedule);

FritStatus opencl_queue_allow_timing(Device *device);
FritStatus opencl_schedule_run_timed(Schedule *schedule, Stamps **stamps);
FritStatus opencl_stamps_read(Device *device, const Stamps *stamps, Interval *intervals);
void opencl_stamps_destroy(Device *device, Stamps *stamps);

/* Makes what is enqueued next follow all before it, in any kind of queue. */
FritStatus opencl_queue_order(Device *device);
FritStatus opencl_queue_flush(Device *device);
FritStatus opencl_queue_finish(Device *device);
FritStatus opencl_queue_mark(Device *device, Marker **marker);
FritStatus opencl_marker_wait(Device *device, Marker *marker, uint64_t timeout_ns);
void opencl_marker_destroy(Device *device, Marker *marker);

#endif
