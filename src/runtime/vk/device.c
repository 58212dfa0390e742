/* A Vulkan device with one queue: new ones, or a host's. */
#include <stdlib.h>

#include "runtime/vk/internal.h"

static FritStatus set_up(const Driver *driver, Device *device) {
  TRY(vulkan_driver_connect(driver, device));
  device->compiler = shaderc_compiler_initialize();
  if (!device->compiler) return no_host_memory();
  return vulkan_commands_create_pool(device, &device->transfer_pool);
}

FritStatus vulkan_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device) {
  (void)target; /* Vulkan tells everything beforehand. */
  Device *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->abilities = &driver->devices[index];
  made->host = &driver->host;
  (void)pthread_mutex_init(&made->queue.lock, NULL);
  (void)pthread_mutex_init(&made->memory_lock, NULL);
  (void)pthread_mutex_init(&made->transfer_lock, NULL);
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
    vulkan_queue_destroy(device);
    vulkan_memory_destroy(device);
    device->vk.vkDestroyCommandPool(device->handle, device->transfer_pool, NULL);
    if (!device->host->device) device->vk.vkDestroyDevice(device->handle, NULL);
  }
  shaderc_compiler_release(device->compiler);
  (void)pthread_mutex_destroy(&device->queue.lock);
  (void)pthread_mutex_destroy(&device->memory_lock);
  (void)pthread_mutex_destroy(&device->transfer_lock);
  free(device);
}
