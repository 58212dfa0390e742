/* Opens the Vulkan loader, and does all that needs an instance. */
#include <stdlib.h>

#include "runtime/vk/internal.h"

/* volk keeps one instance's functions in globals, while each context has an instance of its own. So
 * they are loaded afresh, under this lock, for the few calls that need them. */
static pthread_mutex_t volk_lock = PTHREAD_MUTEX_INITIALIZER;

static void enter_instance(VkInstance instance) {
  (void)pthread_mutex_lock(&volk_lock);
  if (instance) volkLoadInstanceOnly(instance);
}

static void leave_instance(void) { (void)pthread_mutex_unlock(&volk_lock); }

static FritStatus open_loader(void) {
  if (volkInitialize() != VK_SUCCESS) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "libvulkan.so.1 cannot be opened");
  }
  if (volkGetInstanceVersion() < VK_API_VERSION_1_1) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "the loader is older than Vulkan 1.1");
  }
  return FRIT_OK;
}

static FritStatus create_instance(Driver *driver) {
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pEngineName = "Frit",
                                         .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance = VK_NULL_HANDLE;
  TRY(vulkan_status(vkCreateInstance(&info, NULL, &instance), "vkCreateInstance"));
  driver->instance = instance;
  volkLoadInstanceOnly(instance);
  return FRIT_OK;
}

static FritStatus find_devices(Driver *driver, size_t *device_count) {
  enum { MAX_DEVICES = 64 };
  TRY(open_loader());
  TRY(create_instance(driver));
  VkPhysicalDevice handles[MAX_DEVICES];
  uint32_t count = MAX_DEVICES;
  TRY(vulkan_status(vkEnumeratePhysicalDevices(driver->instance, &count, handles),
                    "vkEnumeratePhysicalDevices"));
  driver->devices = calloc(count + 1, sizeof(Abilities));
  if (!driver->devices) return no_host_memory();
  for (size_t i = 0; i < count; i++) {
    driver->devices[i].handle = handles[i];
    TRY(vulkan_find_abilities(driver, &driver->devices[i]));
  }
  *device_count = count;
  return FRIT_OK;
}

static FritStatus find_host_device(Driver *driver) {
  TRY(open_loader());
  driver->instance = driver->host.instance;
  volkLoadInstanceOnly(driver->instance);
  driver->devices = calloc(1, sizeof(Abilities));
  if (!driver->devices) return no_host_memory();
  driver->devices->handle = driver->host.physical_device;
  TRY(vulkan_find_abilities(driver, driver->devices));
  if (driver->devices->is_usable) return FRIT_OK;
  return frit_fail(FRIT_ERROR_UNSUPPORTED,
                   "the host's device needs Vulkan 1.1, and a queue family with compute");
}

static FritStatus create_driver(FritVulkanDevice host, Driver **driver, size_t *device_count) {
  Driver *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->host = host;
  enter_instance(VK_NULL_HANDLE);
  const FritStatus status =
      host.instance ? find_host_device(made) : find_devices(made, device_count);
  leave_instance();
  if (status == FRIT_OK) {
    *driver = made;
  } else {
    vulkan_driver_close(made);
  }
  return status;
}

FritStatus vulkan_driver_open(Driver **driver, size_t *device_count) {
  return create_driver((FritVulkanDevice){0}, driver, device_count);
}

FritStatus vulkan_driver_adopt(const FritVulkanDevice *host, Driver **driver) {
  return create_driver(*host, driver, &(size_t){0});
}

void vulkan_driver_close(Driver *driver) {
  if (driver->instance && !driver->host.instance) {
    enter_instance(driver->instance);
    vkDestroyInstance(driver->instance, NULL);
    leave_instance();
  }
  free(driver->devices);
  free(driver);
}

bool vulkan_driver_describe(const Driver *driver, size_t index, Description *description) {
  *description = driver->devices[index].description;
  return driver->devices[index].is_usable;
}

static VkResult create_device(const Abilities *abilities, VkDevice *handle) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = abilities->queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                   .pNext = &abilities->features,
                                   .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue,
                                   .enabledExtensionCount = abilities->extension_count,
                                   .ppEnabledExtensionNames = abilities->extensions};
  return vkCreateDevice(abilities->handle, &info, NULL, handle);
}

FritStatus vulkan_driver_connect(const Driver *driver, Device *device) {
  VkDevice handle = driver->host.device;
  enter_instance(driver->instance);
  const VkResult result = handle ? VK_SUCCESS : create_device(device->abilities, &handle);
  if (result == VK_SUCCESS) volkLoadDeviceTable(&device->vk, handle);
  leave_instance();
  TRY(vulkan_status(result, "vkCreateDevice"));
  device->handle = handle;
  device->queue.handle = driver->host.queue;
  if (!device->queue.handle) {
    device->vk.vkGetDeviceQueue(handle, device->abilities->queue_family, 0, &device->queue.handle);
  }
  return FRIT_OK;
}
