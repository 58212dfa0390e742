/* The Vulkan back end's table, and the meaning of its result codes. */
#include <string.h>

#include "runtime/vk/internal.h"

FritStatus vulkan_status(VkResult result, const char *call) {
  FritStatus status = FRIT_ERROR_DEVICE_LOST;
  const char *meaning = "the driver failed";
  switch (result) {
    case VK_SUCCESS:
    case VK_INCOMPLETE: return FRIT_OK;
    case VK_NOT_READY:
    case VK_TIMEOUT: return FRIT_TIMEOUT;
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_MEMORY_MAP_FAILED:
    case VK_ERROR_TOO_MANY_OBJECTS:
      status = FRIT_ERROR_OUT_OF_MEMORY;
      meaning = "not enough memory";
      break;
    case VK_ERROR_INCOMPATIBLE_DRIVER:
    case VK_ERROR_INITIALIZATION_FAILED:
      status = FRIT_ERROR_NO_DEVICE;
      meaning = "no driver could start";
      break;
    case VK_ERROR_DEVICE_LOST: meaning = "the device was lost"; break;
    default: break;
  }
  return frit_fail(status, "%s: %s (Vulkan result %d)", call, meaning, result);
}

FritStatus vulkan_keep_handle(FritStatus status, void *handle) {
  if (status != FRIT_OK) memset(handle, 0, sizeof(uint64_t));
  return status;
}

const Backend vulkan_backend = {
    .api = FRIT_VULKAN,
    .driver_open = vulkan_driver_open,
    .driver_close = vulkan_driver_close,
    .driver_describe = vulkan_driver_describe,
    .device_open = vulkan_device_open,
    .device_close = vulkan_device_close,
    .buffer_create = vulkan_buffer_create,
    .buffer_destroy = vulkan_buffer_destroy,
    .buffer_locate = vulkan_buffer_locate,
    .buffer_write = vulkan_buffer_write,
    .buffer_read = vulkan_buffer_read,
    .buffer_copy = vulkan_buffer_copy,
    .buffer_map = vulkan_buffer_map,
    .buffer_unmap = vulkan_buffer_unmap,
    .program_compile = vulkan_program_compile,
    .program_load = vulkan_program_load,
    .program_destroy = vulkan_program_destroy,
    .schedule_create = vulkan_schedule_create,
    .schedule_destroy = vulkan_schedule_destroy,
    .schedule_run = vulkan_schedule_run,
    .queue_allow_timing = vulkan_queue_allow_timing,
    .schedule_run_timed = vulkan_schedule_run_timed,
    .stamps_read = vulkan_stamps_read,
    .stamps_destroy = vulkan_stamps_destroy,
    .queue_flush = vulkan_queue_flush,
    .queue_finish = vulkan_queue_finish,
    .queue_mark = vulkan_queue_mark,
    .marker_wait = vulkan_marker_wait,
    .marker_destroy = vulkan_marker_destroy,
};
