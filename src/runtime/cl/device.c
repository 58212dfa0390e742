/* An OpenCL context with one queue: new ones, or a host's. */
#include <stdlib.h>

#include "runtime/cl/internal.h"
#include "runtime/cl/nvidia.h"

typedef FritStatus QueueSource(const Driver *driver, Device *device);

static FritStatus create_queue(const Driver *driver, Device *device) {
  const Functions *cl = &driver->cl;
  cl_platform_id platform = NULL;
  TRY(CALL(cl, clGetDeviceInfo, device->id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
           NULL));
  const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform,
                                              0};
  cl_int error = CL_SUCCESS;
  device->context = cl->clCreateContext(properties, 1, &device->id, NULL, NULL, &error);
  TRY(opencl_status(error, "clCreateContext"));
  device->queue = cl->clCreateCommandQueue(device->context, device->id, 0, &error);
  return opencl_status(error, "clCreateCommandQueue");
}

static FritStatus borrow_queue(const Driver *driver, Device *device) {
  const Functions *cl = &driver->cl;
  cl_command_queue queue = driver->host_queue;
  cl_context context = NULL;
  cl_command_queue_properties properties = 0;
  TRY(CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL));
  TRY(CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof(properties), &properties,
           NULL));
  device->is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  TRY(CALL(cl, clRetainContext, context));
  device->context = context;
  TRY(CALL(cl, clRetainCommandQueue, queue));
  device->queue = queue;
  return FRIT_OK;
}

static FritStatus open_with(QueueSource *source, const Driver *driver, size_t index,
                            const FritTarget *target, Device **device) {
  Device *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  *made = (Device){.cl = &driver->cl,
                   .id = driver->devices[index],
                   .max_buffer_bytes = target->max_binding_bytes};
  (void)pthread_mutex_init(&made->run_lock, NULL);
  const FritStatus status = source(driver, made);
  if (status == FRIT_OK) {
    *device = made;
  } else {
    opencl_device_close(made);
  }
  return status;
}

/* A probe may fault, so it never runs in a host's context, and one that it has spoilt is left. */
FritStatus opencl_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device) {
  if (nvidia_is_maker(&driver->cl, driver->devices[index])) {
    TRY(open_with(create_queue, driver, index, target, device));
    if (nvidia_probe(*device, target) && !driver->host_queue) return FRIT_OK;
    opencl_device_close(*device);
    *device = NULL;
  }
  return open_with(driver->host_queue ? borrow_queue : create_queue, driver, index, target, device);
}

void opencl_device_close(Device *device) {
  if (device->timing_queue) (void)device->cl->clReleaseCommandQueue(device->timing_queue);
  if (device->queue) (void)device->cl->clReleaseCommandQueue(device->queue);
  if (device->context) (void)device->cl->clReleaseContext(device->context);
  (void)pthread_mutex_destroy(&device->run_lock);
  free(device);
}
