/* An OpenCL context with one in-order queue. */
#include <stdlib.h>

#include "runtime/cl/internal.h"
#include "runtime/cl/nvidia.h"

static FritStatus create_queue(Device *device) {
  const Functions *cl = device->cl;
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

static FritStatus open_plainly(const Driver *driver, size_t index, bool is_cpu, Device **device) {
  Device *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  *made = (Device){.cl = &driver->cl, .id = driver->devices[index], .gives_binaries = !is_cpu};
  const FritStatus status = create_queue(made);
  if (status == FRIT_OK) {
    *device = made;
  } else {
    opencl_device_close(made);
  }
  return status;
}

FritStatus opencl_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device) {
  TRY(open_plainly(driver, index, target->is_cpu, device));
  if (nvidia_probe(*device, target)) return FRIT_OK;
  opencl_device_close(*device);
  *device = NULL;
  return open_plainly(driver, index, target->is_cpu, device);
}

void opencl_device_close(Device *device) {
  if (device->queue) (void)device->cl->clReleaseCommandQueue(device->queue);
  if (device->context) (void)device->cl->clReleaseContext(device->context);
  free(device);
}
