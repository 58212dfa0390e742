/* Frit on a host's own Vulkan device, buffers, images, semaphores and command buffers. Frit
 * destroys none of them, and each must outlast Frit's use of it. `frit.h` does not include this
 * header. */
#ifndef FRIT_VULKAN_H
#define FRIT_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "frit/operator.h"

/* What a host should enable for all of Frit's fast paths on a physical device. */
typedef struct FritVulkanFeatures {
  const char *const *extensions;
  uint32_t extension_count;
  const VkPhysicalDeviceFeatures2 *features; /* A chain, for VkDeviceCreateInfo's `pNext`. */
} FritVulkanFeatures;

/* The instance needs Vulkan 1.1, 1.2 for cooperative matrices, and 1.3 for fast attention. */
FRIT_API FritStatus frit_vulkan_features_create(VkInstance instance,
                                                VkPhysicalDevice physical_device,
                                                FritVulkanFeatures **features);
FRIT_API void frit_vulkan_features_destroy(FritVulkanFeatures *features);

typedef struct FritVulkanDevice {
  size_t size; /* sizeof(FritVulkanDevice) */
  VkInstance instance;
  uint32_t api_version; /* As in the instance's VkApplicationInfo. By default 1.1. */
  VkPhysicalDevice physical_device;
  VkDevice device;
  /* What `device` was made with, which Frit reads once: the target has only what this enabled. */
  const VkDeviceCreateInfo *create_info;
  uint32_t queue_family; /* It must support compute. */
  VkQueue queue;

  /* Called around each use of the queue, unless both are NULL. They must not call Frit, and the
   * host must not call Frit while it holds this lock. */
  void (*lock_queue)(void *user_data);
  void (*unlock_queue)(void *user_data);
  void *user_data;
} FritVulkanDevice;

#define FRIT_VULKAN_DEVICE(...) (&(FritVulkanDevice){.size = sizeof(FritVulkanDevice), __VA_ARGS__})

/* `api` and `index` of `options` are ignored. */
FRIT_API FritStatus frit_vulkan_context_create(const FritVulkanDevice *device,
                                               const FritContextOptions *options,
                                               FritContext **context);

/* A tensor `byte_offset` into a buffer of `buffer_bytes`, which must hold it and the rest of its
 * last 4-byte word. The buffer needs storage usage to be bound, and transfer usage to be written,
 * read or mapped. A tensor that is larger than the target's `max_binding_bytes` needs device
 * address usage too. Frit cannot tell when two buffers share memory. */
FRIT_API FritStatus frit_vulkan_tensor_wrap(FritContext *context, VkBuffer buffer,
                                            uint64_t buffer_bytes, uint64_t byte_offset,
                                            const FritTensorDesc *desc, FritTensor **tensor);

/* A host's image, and the memory that it is bound to. The two infos are read once. */
typedef struct FritVulkanImage {
  size_t size; /* sizeof(FritVulkanImage) */
  VkImage image;
  const VkImageCreateInfo *create_info;
  VkDeviceMemory memory;
  const VkMemoryAllocateInfo *allocate_info;
  uint64_t memory_offset; /* As given to vkBindImageMemory. */
} FritVulkanImage;

#define FRIT_VULKAN_IMAGE(...) (&(FritVulkanImage){.size = sizeof(FritVulkanImage), __VA_ARGS__})

/* A tensor over the texels of a linear image: [layers or depth, height, width, channels], at the
 * image's pitches, in the type that a channel is stored as. Declare a graph's input or output with
 * its `frit_tensor_desc`. The image must be in the general layout while Frit uses it. Where the
 * tiling, format or memory allows no such tensor, the status is FRIT_ERROR_UNSUPPORTED. */
FRIT_API FritStatus frit_vulkan_tensor_alias(FritContext *context, const FritVulkanImage *image,
                                             FritTensor **tensor);

/* Where any tensor lies. Frit's own buffers have storage and transfer usage, and an empty tensor
 * may have none. */
FRIT_API FritStatus frit_vulkan_tensor_buffer(const FritTensor *tensor, VkBuffer *buffer,
                                              uint64_t *byte_offset);

/* The context's later work waits for a timeline semaphore to reach `value`, or with a `value` of 0
 * for a binary one. The wait is submitted along with that work. */
FRIT_API FritStatus frit_vulkan_wait_semaphore(FritContext *context, VkSemaphore semaphore,
                                               uint64_t value);

/* Submits any deferred runs, and signals likewise after all the context's work so far. */
FRIT_API FritStatus frit_vulkan_signal_semaphore(FritContext *context, VkSemaphore semaphore,
                                                 uint64_t value);

/* Keeps all that a recorded run uses: descriptor sets, the operator and the tensors. */
typedef struct FritVulkanRecording FritVulkanRecording;

/* Records one run into `commands`, outside any render pass, between barriers that order it after
 * earlier compute shaders and before later ones. It replaces the bound compute pipeline, descriptor
 * sets and push constants. Submit it to the context's queue, any number of times; on another queue,
 * the host must keep it from overlapping other uses of the operator's scratch memory. */
FRIT_API FritStatus frit_vulkan_record(FritCompositeOperator *op, const FritTensorPack *tensors,
                                       VkCommandBuffer commands, FritVulkanRecording **recording);

/* Only once the command buffer is not pending, and will not be submitted again. */
FRIT_API void frit_vulkan_recording_destroy(FritVulkanRecording *recording);

#endif
