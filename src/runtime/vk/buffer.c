/* Buffers in the device's own memory, and copies that reach them through a staging buffer. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "runtime/vk/internal.h"

enum {
  STAGING_BYTES = 8 << 20,
  MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
  WORKING_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
};

/* The first allowed type with the flags, which Vulkan makes the best, or -1. */
static int find_memory_type(const Device *device, uint32_t allowed, VkMemoryPropertyFlags flags) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->abilities->memory;
  for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
    if ((allowed >> i & 1) && (memory->memoryTypes[i].propertyFlags & flags) == flags)
      return (int)i;
  }
  return -1;
}

static FritStatus allocate(Device *device, uint64_t bytes, VkMemoryPropertyFlags needed,
                           VkMemoryPropertyFlags liked, Buffer *buffer) {
  const VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                   .size = bytes,
                                   .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                            VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                            VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  TRY(CALL(device, vkCreateBuffer, &info, NULL, &buffer->handle));
  VkMemoryRequirements needs;
  device->vk.vkGetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
  int type = find_memory_type(device, needs.memoryTypeBits, needed | liked);
  if (type < 0) type = find_memory_type(device, needs.memoryTypeBits, needed);
  if (type < 0) return frit_fail(FRIT_ERROR_UNSUPPORTED, "no kind of memory suits a buffer");

  const VkPhysicalDeviceMemoryProperties *memory = &device->abilities->memory;
  const uint64_t heap_bytes = memory->memoryHeaps[memory->memoryTypes[type].heapIndex].size;
  if (needs.size > heap_bytes) {
    return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "its memory has %" PRIu64 " bytes", heap_bytes);
  }
  const VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                           .allocationSize = needs.size,
                                           .memoryTypeIndex = (uint32_t)type};
  TRY(CALL(device, vkAllocateMemory, &allocation, NULL, &buffer->memory));
  return CALL(device, vkBindBufferMemory, buffer->handle, buffer->memory, 0);
}

static void destroy_now(Device *device, Disposable *object) {
  Buffer *buffer = (Buffer *)object;
  device->vk.vkDestroyBuffer(device->handle, buffer->handle, NULL);
  device->vk.vkFreeMemory(device->handle, buffer->memory, NULL);
  free(buffer);
}

static FritStatus create_buffer(Device *device, uint64_t bytes, VkMemoryPropertyFlags needed,
                                VkMemoryPropertyFlags liked, Buffer **buffer) {
  Buffer *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->disposable.destroy = destroy_now;
  const FritStatus status = allocate(device, bytes, needed, liked, made);
  if (status == FRIT_OK) {
    *buffer = made;
  } else {
    destroy_now(device, &made->disposable);
  }
  return status;
}

FritStatus vulkan_buffer_create(Device *device, uint64_t bytes, Buffer **buffer) {
  const uint64_t most = device->abilities->max_allocation_bytes;
  if (bytes > most) {
    return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "one allocation may have %" PRIu64 " bytes", most);
  }
  return create_buffer(device, bytes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, buffer);
}

void vulkan_buffer_destroy(Device *device, Buffer *buffer) {
  vulkan_queue_dispose(device, &buffer->disposable);
}

FritStatus vulkan_transfers_create(Device *device) {
  Transfers *transfers = &device->transfers;
  TRY(create_buffer(device, STAGING_BYTES, MAPPABLE, VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
                    &transfers->staging));
  return CALL(device, vkMapMemory, transfers->staging->memory, 0, VK_WHOLE_SIZE, 0,
              &transfers->mapped);
}

void vulkan_transfers_destroy(Device *device) {
  vulkan_commands_destroy(device, &device->transfers.commands);
  if (device->transfers.staging) destroy_now(device, &device->transfers.staging->disposable);
}

/* A copy fences itself on both sides, so that runs need only be fenced from one another. The caller
 * holds the transfers' lock. */
static FritStatus copy_and_wait(Device *device, Range from, Range to) {
  Commands *commands = &device->transfers.commands;
  TRY(vulkan_commands_begin(device, commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
  vulkan_commands_barrier(device, commands, WORKING_STAGES, VK_PIPELINE_STAGE_TRANSFER_BIT);
  const VkBufferCopy copy = {.srcOffset = from.offset, .dstOffset = to.offset, .size = from.bytes};
  device->vk.vkCmdCopyBuffer(commands->buffer, from.buffer->handle, to.buffer->handle, 1, &copy);
  vulkan_commands_barrier(device, commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                          WORKING_STAGES | VK_PIPELINE_STAGE_HOST_BIT);
  TRY(vulkan_commands_end(device, commands));
  TRY(vulkan_queue_hold(device, commands));
  return vulkan_queue_finish(device);
}

/* As much of the range after its first `done` bytes as the staging buffer holds. */
static Range piece_of(Range range, uint64_t done) {
  range.offset += done;
  range.bytes = (uint64_t)smaller((int64_t)(range.bytes - done), STAGING_BYTES);
  return range;
}

FritStatus vulkan_buffer_write(Device *device, Range to, const void *data) {
  Transfers *transfers = &device->transfers;
  FritStatus status = FRIT_OK;
  (void)pthread_mutex_lock(&transfers->lock);
  for (uint64_t done = 0; done < to.bytes && status == FRIT_OK; done += STAGING_BYTES) {
    const Range piece = piece_of(to, done);
    memcpy(transfers->mapped, (const char *)data + done, piece.bytes);
    status =
        copy_and_wait(device, (Range){.buffer = transfers->staging, .bytes = piece.bytes}, piece);
  }
  (void)pthread_mutex_unlock(&transfers->lock);
  return status;
}

FritStatus vulkan_buffer_read(Device *device, Range from, void *data) {
  Transfers *transfers = &device->transfers;
  FritStatus status = FRIT_OK;
  (void)pthread_mutex_lock(&transfers->lock);
  for (uint64_t done = 0; done < from.bytes && status == FRIT_OK; done += STAGING_BYTES) {
    const Range piece = piece_of(from, done);
    status = copy_and_wait(device, piece, (Range){.buffer = transfers->staging});
    if (status == FRIT_OK) memcpy((char *)data + done, transfers->mapped, piece.bytes);
  }
  (void)pthread_mutex_unlock(&transfers->lock);
  return status;
}

FritStatus vulkan_buffer_copy(Device *device, Range from, Range to) {
  (void)pthread_mutex_lock(&device->transfers.lock);
  const FritStatus status = copy_and_wait(device, from, to);
  (void)pthread_mutex_unlock(&device->transfers.lock);
  return status;
}
