/* Shares out large blocks of memory, since a device may allow only 4,096 allocations. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "runtime/vk/internal.h"

enum { BLOCK_BYTES = 32 << 20 }; /* What needs over half of one gets a block to itself. */

struct Block {
  Block *next;
  uint32_t type;
  uint64_t bytes;
  VkDeviceMemory memory;
  char *mapped;
  Allocation *first; /* In order of offset. */
};

/* Memory of these kinds needs a feature, or a kind of buffer, that Frit does not ask for. */
enum { SPECIAL = VK_MEMORY_PROPERTY_PROTECTED_BIT | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD };

/* The first allowed type with the flags, which Vulkan makes the best, or -1. */
static int find_type(const Device *device, uint32_t allowed, VkMemoryPropertyFlags flags) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->abilities->memory;
  for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
    const bool has_flags = (memory->memoryTypes[i].propertyFlags & (flags | SPECIAL)) == flags;
    if (has_flags && (allowed >> i & 1)) return (int)i;
  }
  return -1;
}

static void destroy_block(Device *device, Block *block) {
  device->vk.vkFreeMemory(device->handle, block->memory, NULL);
  free(block);
}

static FritStatus back_block(Device *device, Block *block) {
  const VkPhysicalDeviceMemoryProperties *memory = &device->abilities->memory;
  const VkMemoryType *type = &memory->memoryTypes[block->type];
  const uint64_t heap_bytes = memory->memoryHeaps[type->heapIndex].size;
  if (block->bytes > heap_bytes) {
    return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "its memory has %" PRIu64 " bytes", heap_bytes);
  }
  const VkMemoryAllocateFlagsInfo addressable = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  const VkMemoryAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
      .pNext = device->abilities->addresses.bufferDeviceAddress ? &addressable : NULL,
      .allocationSize = block->bytes,
      .memoryTypeIndex = block->type};
  TRY(CREATE(device, vkAllocateMemory, &info, &block->memory));
  if ((type->propertyFlags & MAPPABLE) != MAPPABLE) return FRIT_OK;
  return CALL(device, vkMapMemory, block->memory, 0, VK_WHOLE_SIZE, 0, (void **)&block->mapped);
}

/* Takes the block's first gap that is large enough, if it has one. */
static bool place(Block *block, VkMemoryRequirements needs, Allocation *allocation) {
  uint64_t offset = 0;
  Allocation **link = &block->first;
  for (; *link && offset + needs.size > (*link)->offset; link = &(*link)->next) {
    offset =
        (uint64_t)round_up((int64_t)((*link)->offset + (*link)->bytes), (int64_t)needs.alignment);
  }
  if (offset + needs.size > block->bytes) return false;
  *allocation = (Allocation){.next = *link,
                             .block = block,
                             .memory = block->memory,
                             .offset = offset,
                             .bytes = needs.size,
                             .mapped = block->mapped ? block->mapped + offset : NULL};
  *link = allocation;
  return true;
}

/* The caller holds the lock. */
static FritStatus allocate(Device *device, uint32_t type, VkMemoryRequirements needs,
                           Allocation *allocation) {
  for (Block *block = device->blocks; block; block = block->next) {
    if (block->type == type && place(block, needs, allocation)) return FRIT_OK;
  }
  Block *block = malloc(sizeof(*block));
  if (!block) return no_host_memory();
  *block = (Block){.next = device->blocks,
                   .type = type,
                   .bytes = needs.size > BLOCK_BYTES / 2 ? needs.size : BLOCK_BYTES};
  const FritStatus status = back_block(device, block);
  if (status == FRIT_OK) {
    device->blocks = block;
    (void)place(block, needs, allocation);
  } else {
    destroy_block(device, block);
  }
  return status;
}

FritStatus vulkan_memory_allocate(Device *device, VkMemoryRequirements needs,
                                  VkMemoryPropertyFlags needed, VkMemoryPropertyFlags liked,
                                  Allocation *allocation) {
  int type = find_type(device, needs.memoryTypeBits, needed | liked);
  if (type < 0) type = find_type(device, needs.memoryTypeBits, needed);
  if (type < 0) return frit_fail(FRIT_ERROR_UNSUPPORTED, "no kind of memory suits a buffer");
  (void)pthread_mutex_lock(&device->memory_lock);
  const FritStatus status = allocate(device, (uint32_t)type, needs, allocation);
  (void)pthread_mutex_unlock(&device->memory_lock);
  return status;
}

/* One empty block of each type stays, so that a run of copies does not allocate for each. */
static bool is_worth_keeping(const Device *device, const Block *block) {
  if (block->first) return true;
  for (const Block *other = device->blocks; other; other = other->next) {
    const bool is_spare = !other->first && other->bytes == BLOCK_BYTES;
    if (other != block && other->type == block->type && is_spare) return false;
  }
  return block->bytes == BLOCK_BYTES;
}

/* Freeing one allocation makes at most one. */
static void destroy_needless_block(Device *device) {
  Block **link = &device->blocks;
  while (*link && is_worth_keeping(device, *link)) link = &(*link)->next;
  Block *block = *link;
  if (!block) return;
  *link = block->next;
  destroy_block(device, block);
}

void vulkan_memory_free(Device *device, Allocation *allocation) {
  Block *block = allocation->block;
  if (!block) return;
  (void)pthread_mutex_lock(&device->memory_lock);
  Allocation **link = &block->first;
  while (*link != allocation) link = &(*link)->next;
  *link = allocation->next;
  destroy_needless_block(device);
  (void)pthread_mutex_unlock(&device->memory_lock);
}

void vulkan_memory_destroy(Device *device) {
  while (device->blocks) {
    Block *block = device->blocks;
    device->blocks = block->next;
    destroy_block(device, block);
  }
}
