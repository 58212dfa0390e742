/* Command buffers, barriers and dispatches. */
#include "runtime/vk/internal.h"

FritStatus vulkan_commands_create_pool(Device *device, VkCommandPool *pool) {
  const VkCommandPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                        .queueFamilyIndex = device->abilities->queue_family};
  return CREATE(device, vkCreateCommandPool, &info, pool);
}

FritStatus vulkan_commands_begin(Device *device, Commands *commands,
                                 VkCommandBufferUsageFlags usage) {
  const VkCommandBufferAllocateInfo allocation = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = commands->pool,
      .commandBufferCount = 1};
  TRY(CALL(device, vkAllocateCommandBuffers, &allocation, &commands->buffer));
  const VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                         .flags = usage};
  return vulkan_status(device->vk.vkBeginCommandBuffer(commands->buffer, &info),
                       "vkBeginCommandBuffer");
}

FritStatus vulkan_commands_end(Device *device, const Commands *commands) {
  return vulkan_status(device->vk.vkEndCommandBuffer(commands->buffer), "vkEndCommandBuffer");
}

static VkAccessFlags writes_of(VkPipelineStageFlags stages) {
  return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_WRITE_BIT : 0) |
         (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_WRITE_BIT : 0);
}

static VkAccessFlags reads_of(VkPipelineStageFlags stages) {
  return (stages & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT ? VK_ACCESS_SHADER_READ_BIT : 0) |
         (stages & VK_PIPELINE_STAGE_TRANSFER_BIT ? VK_ACCESS_TRANSFER_READ_BIT : 0) |
         (stages & VK_PIPELINE_STAGE_HOST_BIT ? VK_ACCESS_HOST_READ_BIT : 0);
}

void vulkan_commands_barrier(Device *device, const Commands *commands, VkPipelineStageFlags before,
                             VkPipelineStageFlags after) {
  const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = writes_of(before),
                                   .dstAccessMask = reads_of(after) | writes_of(after)};
  device->vk.vkCmdPipelineBarrier(commands->buffer, before, after, 0, 1, &barrier, 0, NULL, 0,
                                  NULL);
}

void vulkan_commands_dispatch(Device *device, const Commands *commands, const Dispatch *dispatch) {
  VkCommandBuffer buffer = commands->buffer;
  const Program *program = dispatch->program;
  if (dispatch->address_count) {
    device->vk.vkCmdPushConstants(buffer, program->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                  dispatch->address_count * sizeof(VkDeviceAddress),
                                  dispatch->addresses);
  }
  device->vk.vkCmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, program->pipeline);
  device->vk.vkCmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, program->layout, 0, 1,
                                     &dispatch->set, 0, NULL);
  device->vk.vkCmdDispatch(buffer, dispatch->grid[0], dispatch->grid[1], 1);
}

void vulkan_commands_run(Device *device, const Commands *commands, const Run *run) {
  const VkPipelineStageFlags compute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
  for (size_t i = 0; i < run->count; i++) {
    if (run->dispatches[i].needs_barrier)
      vulkan_commands_barrier(device, commands, compute, compute);
    vulkan_commands_dispatch(device, commands, &run->dispatches[i]);
  }
}
