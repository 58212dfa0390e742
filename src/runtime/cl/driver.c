/* Opens the OpenCL loader and finds the devices of all its platforms. */
#include <dlfcn.h>
#include <stdlib.h>

#include "core/base/arena.h"
#include "runtime/cl/internal.h"

#define LOADER "libOpenCL.so.1"

enum { MAX_PLATFORMS = 32 };

/* The loader is never closed: drivers leave threads and exit handlers behind. */
static FritStatus load_functions(Functions *cl) {
  void *loader = dlopen(LOADER, RTLD_NOW | RTLD_LOCAL);
  if (!loader) return frit_fail(FRIT_ERROR_NO_DEVICE, "%s", dlerror());
  bool is_whole = true;
#define LOAD(name)                 \
  cl->name = dlsym(loader, #name); \
  is_whole &= cl->name != NULL;
  OPENCL_FUNCTIONS(LOAD)
#undef LOAD
  return is_whole ? FRIT_OK : frit_fail(FRIT_ERROR_NO_DEVICE, LOADER " is older than OpenCL 1.2");
}

/* A platform that fails hides no other. */
static FritStatus add_platform(Driver *driver, cl_platform_id platform, size_t *count) {
  const Functions *cl = &driver->cl;
  cl_uint added = 0;
  if (cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &added) != CL_SUCCESS || !added) {
    return FRIT_OK;
  }
  cl_device_id *grown = realloc(driver->devices, (*count + added) * sizeof(cl_device_id));
  if (!grown) return no_host_memory();
  driver->devices = grown;
  if (cl->clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, added, grown + *count, NULL) == CL_SUCCESS) {
    *count += added;
  }
  return FRIT_OK;
}

static FritStatus find_devices(Driver *driver, size_t *count) {
  TRY(load_functions(&driver->cl));
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint platform_count = 0;
  const cl_int error = driver->cl.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count);
  if (error == CL_PLATFORM_NOT_FOUND_KHR) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "no driver is installed");
  }
  TRY(opencl_status(error, "clGetPlatformIDs"));
  for (size_t i = 0; i < platform_count && i < COUNT_OF(platforms); i++) {
    TRY(add_platform(driver, platforms[i], count));
  }
  return FRIT_OK;
}

static FritStatus find_device_of_queue(Driver *driver) {
  TRY(load_functions(&driver->cl));
  driver->devices = malloc(sizeof(cl_device_id));
  if (!driver->devices) return no_host_memory();
  return CALL(&driver->cl, clGetCommandQueueInfo, driver->host_queue, CL_QUEUE_DEVICE,
              sizeof(cl_device_id), driver->devices, NULL);
}

static FritStatus create_driver(cl_command_queue host_queue, Driver **driver,
                                size_t *device_count) {
  Driver *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->host_queue = host_queue;
  const FritStatus status =
      host_queue ? find_device_of_queue(made) : find_devices(made, device_count);
  if (status == FRIT_OK) {
    *driver = made;
  } else {
    opencl_driver_close(made);
  }
  return status;
}

FritStatus opencl_driver_open(Driver **driver, size_t *device_count) {
  *device_count = 0;
  return create_driver(NULL, driver, device_count);
}

FritStatus opencl_driver_adopt(cl_command_queue queue, Driver **driver) {
  return create_driver(queue, driver, &(size_t){0});
}

void opencl_driver_close(Driver *driver) {
  free(driver->devices);
  free(driver);
}
