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

static FritStatus create_instance(Driver *driver) {
  if (volkInitialize() != VK_SUCCESS) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "libvulkan.so.1 cannot be opened");
  }
  if (volkGetInstanceVersion() < VK_API_VERSION_1_1) {
    return frit_fail(FRIT_ERROR_NO_DEVICE, "the loader is older than Vulkan 1.1");
  }
  const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                         .pEngineName = "Frit",
                                         .apiVersion = VK_API_VERSION_1_2};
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
  TRY(create_instance(driver));
  VkPhysicalDevice handles[MAX_DEVICES];
  uint32_t count = MAX_DEVICES;
  TRY(vulkan_status(vkEnumeratePhysicalDevices(driver->instance, &count, handles),
                    "vkEnumeratePhysicalDevices"));
  driver->devices = calloc(count + 1, sizeof(Abilities));
  if (!driver->devices) return no_host_memory();
  for (size_t i = 0; i < count; i++) {
    driver->devices[i].handle = handles[i];
    TRY(vulkan_find_abilities(driver->instance, &driver->devices[i]));
  }
  *device_count = count;
  return FRIT_OK;
}

FritStatus vulkan_driver_open(Driver **driver, size_t *device_count) {
  Driver *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  enter_instance(VK_NULL_HANDLE);
  const FritStatus status = find_devices(made, device_count);
  leave_instance();
  if (status == FRIT_OK) {
    *driver = made;
  } else {
    vulkan_driver_close(made);
  }
  return status;
}

void vulkan_driver_close(Driver *driver) {
  if (driver->instance) {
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

FritStatus vulkan_driver_create_device(const Driver *driver, Device *device) {
  const Abilities *abilities = device->abilities;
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
  VkDevice handle = VK_NULL_HANDLE;
  enter_instance(driver->instance);
  const VkResult result = vkCreateDevice(abilities->handle, &info, NULL, &handle);
  if (result == VK_SUCCESS) {
    device->handle = handle;
    volkLoadDeviceTable(&device->vk, handle);
  }
  leave_instance();
  return vulkan_status(result, "vkCreateDevice");
}
