/* Buffers in the device's own memory, and copies that reach them through staging buffers. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/vk/internal.h"

enum { WORKING_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };

FritStatus vulkan_buffer_declare(Device *device, uint64_t bytes, bool has_address, Buffer *buffer,
                                 VkMemoryRequirements *needs) {
  VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                             .size = bytes,
                             .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  if (has_address) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  TRY(CREATE(device, vkCreateBuffer, &info, &buffer->handle));
  device->vk.vkGetBufferMemoryRequirements(device->handle, buffer->handle, needs);
  return FRIT_OK;
}

/* The caller empties the buffer, even after a failure. */
static FritStatus fill_buffer(Device *device, uint64_t bytes, VkMemoryPropertyFlags needed,
                              VkMemoryPropertyFlags liked, Buffer *buffer) {
  VkMemoryRequirements needs;
  TRY(vulkan_buffer_declare(device, bytes, device->abilities->addresses.bufferDeviceAddress, buffer,
                            &needs));
  /* A driver may ask for less than whole cache lines, which kernels are fastest on. */
  if (needs.alignment < FRIT_REGION_ALIGNMENT) needs.alignment = FRIT_REGION_ALIGNMENT;
  Allocation *allocation = &buffer->allocation;
  TRY(vulkan_memory_allocate(device, needs, needed, liked, allocation));
  return CALL(device, vkBindBufferMemory, buffer->handle, allocation->memory, allocation->offset);
}

static void empty_buffer(Device *device, Buffer *buffer) {
  if (!buffer->is_borrowed) device->vk.vkDestroyBuffer(device->handle, buffer->handle, NULL);
  vulkan_memory_free(device, &buffer->allocation);
}

static void destroy_buffer(Device *device, Disposable *object) {
  empty_buffer(device, (Buffer *)object);
  free(object);
}

FritStatus vulkan_buffer_create(Device *device, uint64_t bytes, Buffer **buffer) {
  const uint64_t most = device->abilities->max_allocation_bytes;
  if (bytes > most) {
    return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "one allocation may have %" PRIu64 " bytes", most);
  }
  Buffer *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  const FritStatus status =
      fill_buffer(device, bytes, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, made);
  if (status == FRIT_OK) {
    *buffer = made;
  } else {
    destroy_buffer(device, &made->disposable);
  }
  return status;
}

void vulkan_buffer_destroy(Device *device, Buffer *buffer) {
  buffer->disposable.destroy = destroy_buffer;
  vulkan_queue_dispose(device, &buffer->disposable);
}

Location vulkan_buffer_locate(Device *device, Buffer *buffer) {
  (void)device;
  return (Location){.space =
                        buffer->aliased ? (uint64_t)buffer->aliased : (uint64_t)buffer->handle};
}

/* One copy. A side that has no buffer is the host, and passes through `staging`. */
typedef struct Transfer {
  Disposable disposable;
  Commands commands;
  Buffer staging;
  Range from;
  Range to;
  const void *upload;
  void *download;
} Transfer;

static void deliver_download(Disposable *object) {
  const Transfer *transfer = (Transfer *)object;
  memcpy(transfer->download, transfer->staging.allocation.mapped, transfer->from.bytes);
}

static void destroy_transfer(Device *device, Disposable *object) {
  Transfer *transfer = (Transfer *)object;
  (void)pthread_mutex_lock(&device->transfer_lock);
  device->vk.vkFreeCommandBuffers(device->handle, device->transfer_pool, 1,
                                  &transfer->commands.buffer);
  (void)pthread_mutex_unlock(&device->transfer_lock);
  empty_buffer(device, &transfer->staging);
  free(transfer);
}

/* A copy fences itself on both sides, so that runs need only be fenced from one another. One of no
 * bytes is just that fence, which shows the device's writes to the host. */
static FritStatus record_transfer(Device *device, Transfer *transfer) {
  Commands *commands = &transfer->commands;
  commands->pool = device->transfer_pool;
  TRY(vulkan_commands_begin(device, commands, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT));
  const Range from = transfer->from;
  const Range to = transfer->to;
  if (from.bytes) {
    const VkBufferCopy copy = {
        .srcOffset = from.offset, .dstOffset = to.offset, .size = from.bytes};
    vulkan_commands_barrier(device, commands, WORKING_STAGES, VK_PIPELINE_STAGE_TRANSFER_BIT);
    device->vk.vkCmdCopyBuffer(commands->buffer, from.buffer->handle, to.buffer->handle, 1, &copy);
  }
  vulkan_commands_barrier(device, commands, WORKING_STAGES,
                          WORKING_STAGES | VK_PIPELINE_STAGE_HOST_BIT);
  return vulkan_commands_end(device, commands);
}

static FritStatus start_transfer(Device *device, Transfer *transfer) {
  if (transfer->upload || transfer->download) {
    const uint64_t bytes = transfer->upload ? transfer->to.bytes : transfer->from.bytes;
    Buffer *staging = &transfer->staging;
    TRY(fill_buffer(device, bytes, MAPPABLE, VK_MEMORY_PROPERTY_HOST_CACHED_BIT, staging));
    *(transfer->upload ? &transfer->from : &transfer->to) =
        (Range){.buffer = staging, .bytes = bytes};
    if (transfer->upload) memcpy(staging->allocation.mapped, transfer->upload, bytes);
  }
  (void)pthread_mutex_lock(&device->transfer_lock);
  const FritStatus status = record_transfer(device, transfer);
  (void)pthread_mutex_unlock(&device->transfer_lock);
  TRY(status);
  TRY(vulkan_queue_hold(device, (Held){transfer->commands.buffer}));
  if (transfer->download) transfer->disposable.deliver = deliver_download;
  return FRIT_OK;
}

static FritStatus enqueue_transfer(Device *device, Transfer transfer) {
  Transfer *made = malloc(sizeof(*made));
  if (!made) return no_host_memory();
  *made = transfer;
  made->disposable.destroy = destroy_transfer;
  const FritStatus status = start_transfer(device, made);
  vulkan_queue_dispose(device, &made->disposable);
  return status;
}

FritStatus vulkan_buffer_write(Device *device, Range to, const void *data) {
  return enqueue_transfer(device, (Transfer){.upload = data, .to = to});
}

FritStatus vulkan_buffer_read(Device *device, Range from, void *data) {
  return enqueue_transfer(device, (Transfer){.from = from, .download = data});
}

FritStatus vulkan_buffer_copy(Device *device, Range from, Range to) {
  return enqueue_transfer(device, (Transfer){.from = from, .to = to});
}

FritStatus vulkan_buffer_map(Device *device, Range range, void **data) {
  if (!range.buffer->allocation.mapped) return FRIT_OK;
  TRY(enqueue_transfer(device, (Transfer){0}));
  TRY(vulkan_queue_finish(device));
  *data = range.buffer->allocation.mapped + range.offset;
  return FRIT_OK;
}

/* Blocks stay mapped, and a submission shows the device what the host wrote before it. */
FritStatus vulkan_buffer_unmap(Device *device, Range range, void *data) {
  (void)device, (void)range, (void)data;
  return FRIT_OK;
}
