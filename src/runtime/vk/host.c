/* The calls of frit/vulkan.h. */
#include <stdlib.h>

#include "core/base/sized.h"
#include "runtime/operator.h"
#include "runtime/tensor.h"
#include "runtime/vk/internal.h"

/* The public part points into the driver. */
typedef struct OwnedFeatures {
  FritVulkanFeatures features;
  Driver *driver;
} OwnedFeatures;

FritStatus frit_vulkan_features_create(VkInstance instance, VkPhysicalDevice physical_device,
                                       FritVulkanFeatures **features) {
  if (features) *features = NULL;
  if (!instance || !physical_device || !features) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_vulkan_features_create: an argument is NULL");
  }
  Driver *driver = NULL;
  TRY(vulkan_driver_adopt(
      FRIT_VULKAN_DEVICE(.instance = instance, .physical_device = physical_device), &driver));
  OwnedFeatures *made = malloc(sizeof(*made));
  if (!made) {
    vulkan_driver_close(driver);
    return no_host_memory();
  }
  const Abilities *abilities = driver->devices;
  *made = (OwnedFeatures){.features = {.extensions = abilities->extensions,
                                       .extension_count = abilities->extension_count,
                                       .features = &abilities->features},
                          .driver = driver};
  *features = &made->features;
  return FRIT_OK;
}

void frit_vulkan_features_destroy(FritVulkanFeatures *features) {
  if (!features) return;
  vulkan_driver_close(((OwnedFeatures *)features)->driver);
  free(features);
}

static const char *missing_field(const FritVulkanDevice *host) {
  if (!host->instance) return "instance";
  if (!host->physical_device) return "physical_device";
  if (!host->device) return "device";
  if (!host->create_info) return "create_info";
  if (!host->queue) return "queue";
  if (!host->lock_queue == !host->unlock_queue) return NULL;
  return host->lock_queue ? "unlock_queue" : "lock_queue";
}

FritStatus frit_vulkan_context_create(const FritVulkanDevice *device,
                                      const FritContextOptions *options, FritContext **context) {
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "the place for the context is NULL");
  *context = NULL;
  FritVulkanDevice host;
  TRY(sized_struct_read(device, "FritVulkanDevice", sizeof(host), &host));
  const char *missing = missing_field(&host);
  if (missing) return frit_fail(FRIT_ERROR_INVALID, "FritVulkanDevice: `%s` is NULL", missing);
  Driver *driver = NULL;
  TRY(vulkan_driver_adopt(&host, &driver));
  return context_adopt(&vulkan_backend, driver, options, context);
}

FritStatus frit_vulkan_tensor_wrap(FritContext *context, VkBuffer buffer, uint64_t buffer_bytes,
                                   uint64_t byte_offset, const FritTensorDesc *desc,
                                   FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the place for the tensor is NULL");
  *tensor = NULL;
  TRY(context_check_api(context, FRIT_VULKAN));
  if (!buffer) return frit_fail(FRIT_ERROR_INVALID, "the host's buffer is NULL");
  Buffer *borrowed = malloc(sizeof(*borrowed));
  if (!borrowed) return no_host_memory();
  *borrowed = (Buffer){.handle = buffer, .is_borrowed = true};
  return tensor_wrap(context, borrowed, buffer_bytes, byte_offset, desc, tensor);
}

FritStatus frit_vulkan_tensor_buffer(const FritTensor *tensor, VkBuffer *buffer,
                                     uint64_t *byte_offset) {
  if (buffer) *buffer = VK_NULL_HANDLE;
  if (byte_offset) *byte_offset = 0;
  if (!tensor || !buffer || !byte_offset) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_vulkan_tensor_buffer: an argument is NULL");
  }
  TRY(context_check_api(tensor->context, FRIT_VULKAN));
  if (tensor->range.buffer) *buffer = tensor->range.buffer->handle;
  *byte_offset = tensor->range.offset;
  return FRIT_OK;
}

FritStatus frit_vulkan_wait_semaphore(FritContext *context, VkSemaphore semaphore, uint64_t value) {
  TRY(context_check_api(context, FRIT_VULKAN));
  if (!semaphore) return frit_fail(FRIT_ERROR_INVALID, "the host's semaphore is NULL");
  return vulkan_queue_wait(context->device, (Signal){.semaphore = semaphore, .value = value});
}

FritStatus frit_vulkan_signal_semaphore(FritContext *context, VkSemaphore semaphore,
                                        uint64_t value) {
  TRY(context_check_api(context, FRIT_VULKAN));
  if (!semaphore) return frit_fail(FRIT_ERROR_INVALID, "the host's semaphore is NULL");
  return vulkan_queue_signal(context->device, (Signal){.semaphore = semaphore, .value = value});
}

struct FritVulkanRecording {
  FritCompositeOperator *op;
  FritTensorPack *tensors;
  VkCommandBuffer commands;
  VkDescriptorPool descriptors;
};

static FritStatus record_stage(const Stage *stage, void *argument) {
  FritVulkanRecording *recording = argument;
  return vulkan_schedule_record(stage->schedule, recording->commands, &recording->descriptors);
}

static FritStatus fill_recording(FritVulkanRecording *recording, const FritTensorPack *tensors) {
  TRY(frit_tensor_pack_create(&recording->tensors));
  TRY(tensor_pack_add_all(recording->tensors, tensors));
  return operator_use(recording->op, tensors, record_stage, recording);
}

FritStatus frit_vulkan_record(FritCompositeOperator *op, const FritTensorPack *tensors,
                              VkCommandBuffer commands, FritVulkanRecording **recording) {
  if (recording) *recording = NULL;
  if (!op || !commands || !recording) {
    return frit_fail(FRIT_ERROR_INVALID, "frit_vulkan_record: an argument is NULL");
  }
  TRY(context_check_api(operator_context(op), FRIT_VULKAN));
  FritVulkanRecording *made = malloc(sizeof(*made));
  if (!made) return no_host_memory();
  *made = (FritVulkanRecording){.op = operator_retain(op), .commands = commands};
  const FritStatus status = fill_recording(made, tensors);
  if (status == FRIT_OK) {
    *recording = made;
  } else {
    frit_vulkan_recording_destroy(made);
  }
  return status;
}

void frit_vulkan_recording_destroy(FritVulkanRecording *recording) {
  if (!recording) return;
  const Device *device = operator_context(recording->op)->device;
  device->vk.vkDestroyDescriptorPool(device->handle, recording->descriptors, NULL);
  frit_tensor_pack_destroy(recording->tensors);
  frit_operator_destroy(recording->op);
  free(recording);
}
