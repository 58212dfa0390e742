/* A Vulkan device with one queue. */
#include <stdlib.h>

#include "runtime/vk/internal.h"

static FritStatus set_up(const Driver *driver, Device *device) {
  TRY(vulkan_driver_create_device(driver, device));
  device->vk.vkGetDeviceQueue(device->handle, device->abilities->queue_family, 0,
                              &device->queue.handle);
  device->compiler = shaderc_compiler_initialize();
  if (!device->compiler) return no_host_memory();
  return vulkan_transfers_create(device);
}

FritStatus vulkan_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device) {
  (void)target; /* Vulkan tells everything beforehand. */
  Device *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->abilities = &driver->devices[index];
  (void)pthread_mutex_init(&made->queue.lock, NULL);
  (void)pthread_mutex_init(&made->transfers.lock, NULL);
  const FritStatus status = set_up(driver, made);
  if (status == FRIT_OK) {
    *device = made;
  } else {
    vulkan_device_close(made);
  }
  return status;
}

void vulkan_device_close(Device *device) {
  if (device->handle) {
    (void)device->vk.vkDeviceWaitIdle(device->handle);
    vulkan_transfers_destroy(device);
    vulkan_queue_destroy(device);
    device->vk.vkDestroyDevice(device->handle, NULL);
  }
  shaderc_compiler_release(device->compiler);
  (void)pthread_mutex_destroy(&device->queue.lock);
  (void)pthread_mutex_destroy(&device->transfers.lock);
  free(device);
}
