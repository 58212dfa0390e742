/* The OpenCL back end's table, and the meaning of its error codes. */
#include "runtime/cl/internal.h"

FritStatus opencl_status(cl_int error, const char *call) {
  FritStatus status = FRIT_ERROR_DEVICE_LOST;
  const char *meaning = "the driver failed";
  switch (error) {
    case CL_SUCCESS: return FRIT_OK;
    case CL_OUT_OF_HOST_MEMORY:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
      status = FRIT_ERROR_OUT_OF_MEMORY;
      meaning = "not enough memory";
      break;
    case CL_BUILD_PROGRAM_FAILURE:
    case CL_INVALID_BINARY:
    case CL_INVALID_KERNEL_NAME:
      status = FRIT_ERROR_COMPILE;
      meaning = "the program was refused";
      break;
    case CL_INVALID_CONTEXT:
    case CL_INVALID_EVENT_WAIT_LIST:
    case CL_INVALID_OPERATION:
      status = FRIT_ERROR_INVALID;
      meaning = "one of the host's objects does not allow it";
      break;
    case CL_INVALID_WORK_GROUP_SIZE:
      status = FRIT_ERROR_UNSUPPORTED;
      meaning = "the work-group is too large for this kernel";
      break;
    case CL_OUT_OF_RESOURCES: meaning = "a kernel faulted or needs more than the device has"; break;
    default: break;
  }
  return frit_fail(status, "%s: %s (OpenCL error %d)", call, meaning, error);
}

const Backend opencl_backend = {
    .api = FRIT_OPENCL,
    .has_own_cache_on_cpus = true,
    .driver_open = opencl_driver_open,
    .driver_close = opencl_driver_close,
    .driver_describe = opencl_driver_describe,
    .device_open = opencl_device_open,
    .device_close = opencl_device_close,
    .buffer_create = opencl_buffer_create,
    .buffer_destroy = opencl_buffer_destroy,
    .buffer_locate = opencl_buffer_locate,
    .buffer_write = opencl_buffer_write,
    .buffer_read = opencl_buffer_read,
    .buffer_copy = opencl_buffer_copy,
    .buffer_map = opencl_buffer_map,
    .buffer_unmap = opencl_buffer_unmap,
    .program_compile = opencl_program_compile,
    .program_load = opencl_program_load,
    .program_destroy = opencl_program_destroy,
    .schedule_create = opencl_schedule_create,
    .schedule_destroy = opencl_schedule_destroy,
    .schedule_run = opencl_schedule_run,
    .queue_allow_timing = opencl_queue_allow_timing,
    .schedule_run_timed = opencl_schedule_run_timed,
    .stamps_read = opencl_stamps_read,
    .stamps_destroy = opencl_stamps_destroy,
    .queue_flush = opencl_queue_flush,
    .queue_finish = opencl_queue_finish,
    .queue_mark = opencl_queue_mark,
    .marker_wait = opencl_marker_wait,
    .marker_destroy = opencl_marker_destroy,
};
