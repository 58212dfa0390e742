/* A small Vulkan host for the examples: its device, buffers, shaders and commands. */
#ifndef FRIT_EXAMPLES_VULKAN_SUPPORT_H
#define FRIT_EXAMPLES_VULKAN_SUPPORT_H

#include <shaderc/shaderc.h>
#include <string.h>

#include "frit/vulkan.h"
#include "support.h"

enum { MAX_LISTED = 16 };

#define INFO(type, name, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##name##_INFO, __VA_ARGS__})

static inline void require_vk(VkResult result) {
  if (result < 0) require(frit_fail(FRIT_ERROR_DEVICE_LOST, "Vulkan result %d", result));
}

typedef struct Host {
  FritVulkanDevice gpu;
  FritContext *context; /* On that device. */
  VkCommandPool command_pool;
  VkCommandBuffer commands;
} Host;

static inline void choose_device(FritVulkanDevice *gpu) {
  const VkApplicationInfo *application =
      INFO(VkApplicationInfo, APPLICATION, .apiVersion = gpu->api_version);
  require_vk(
      vkCreateInstance(INFO(VkInstanceCreateInfo, INSTANCE_CREATE, .pApplicationInfo = application),
                       NULL, &gpu->instance));
  VkPhysicalDevice devices[MAX_LISTED];
  uint32_t count = MAX_LISTED;
  require_vk(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
  if (count == 0) require(frit_fail(FRIT_ERROR_NO_DEVICE, "Vulkan has no device"));
  for (uint32_t i = 0; i < count; i++) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(devices[i], &properties);
    gpu->physical_device = devices[i];
    if (properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU) break;
  }
  VkQueueFamilyProperties families[MAX_LISTED];
  count = MAX_LISTED;
  vkGetPhysicalDeviceQueueFamilyProperties(gpu->physical_device, &count, families);
  while (count-- > 0) {
    if (families[count].queueFlags & VK_QUEUE_COMPUTE_BIT) gpu->queue_family = count;
  }
}

/* The host makes its device with what Frit advises, and then lends it. */
static inline FritContext *open_device(FritVulkanDevice *gpu) {
  FritVulkanFeatures *advice = NULL;
  require(frit_vulkan_features_create(gpu->instance, gpu->physical_device, &advice));
  const VkDeviceQueueCreateInfo *queue =
      INFO(VkDeviceQueueCreateInfo, DEVICE_QUEUE_CREATE, .queueFamilyIndex = gpu->queue_family,
           .queueCount = 1, .pQueuePriorities = &(float){1});
  const VkDeviceCreateInfo *info =
      INFO(VkDeviceCreateInfo, DEVICE_CREATE, .pNext = advice->features, .queueCreateInfoCount = 1,
           .pQueueCreateInfos = queue, .enabledExtensionCount = advice->extension_count,
           .ppEnabledExtensionNames = advice->extensions);
  require_vk(vkCreateDevice(gpu->physical_device, info, NULL, &gpu->device));
  vkGetDeviceQueue(gpu->device, gpu->queue_family, 0, &gpu->queue);

  FritVulkanDevice lent = *gpu;
  lent.create_info = info;
  FritContext *context = NULL;
  require(frit_vulkan_context_create(&lent, NULL, &context));
  frit_vulkan_features_destroy(advice);
  return context;
}

/* Its command buffer is ready to record into. */
static inline Host host_create(void) {
  Host host = {.gpu = *FRIT_VULKAN_DEVICE(.api_version = VK_API_VERSION_1_3)};
  choose_device(&host.gpu);
  host.context = open_device(&host.gpu);
  const VkCommandPoolCreateInfo *pool =
      INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE, .queueFamilyIndex = host.gpu.queue_family);
  require_vk(vkCreateCommandPool(host.gpu.device, pool, NULL, &host.command_pool));
  const VkCommandBufferAllocateInfo *one =
      INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE, .commandPool = host.command_pool,
           .commandBufferCount = 1);
  require_vk(vkAllocateCommandBuffers(host.gpu.device, one, &host.commands));
  require_vk(
      vkBeginCommandBuffer(host.commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN)));
  return host;
}

static inline void host_destroy(const Host *host) {
  frit_context_destroy(host->context);
  vkDestroyCommandPool(host->gpu.device, host->command_pool, NULL);
  vkDestroyDevice(host->gpu.device, NULL);
  vkDestroyInstance(host->gpu.instance, NULL);
}

/* All earlier writes precede `access` in `stage`, through whichever buffer or image they went. */
static inline void record_barrier(const Host *host, VkPipelineStageFlags stage,
                                  VkAccessFlags access) {
  const VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .dstAccessMask = access};
  vkCmdPipelineBarrier(host->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, stage, 0, 1, &barrier, 0,
                       NULL, 0, NULL);
}

static inline void submit_and_wait(const Host *host) {
  record_barrier(host, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  require_vk(vkEndCommandBuffer(host->commands));
  const VkSubmitInfo *submit =
      INFO(VkSubmitInfo, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &host->commands);
  require_vk(vkQueueSubmit(host->gpu.queue, 1, submit, VK_NULL_HANDLE));
  require_vk(vkQueueWaitIdle(host->gpu.queue));
}

static inline VkMemoryAllocateInfo allocation_for(const Host *host, VkMemoryRequirements needs,
                                                  VkMemoryPropertyFlags property) {
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetPhysicalDeviceMemoryProperties(host->gpu.physical_device, &kinds);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(kinds.memoryTypes[type].propertyFlags & property)) {
    if (++type == kinds.memoryTypeCount) require_vk(VK_ERROR_FEATURE_NOT_PRESENT);
  }
  return *INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE, .allocationSize = needs.size,
               .memoryTypeIndex = type);
}

typedef struct Buffer {
  VkBuffer handle;
  VkDeviceMemory memory;
  void *mapped;
} Buffer;

static inline Buffer buffer_create(const Host *host, VkDeviceSize bytes, VkBufferUsageFlags usage) {
  VkDevice device = host->gpu.device;
  Buffer buffer;
  require_vk(vkCreateBuffer(device,
                            INFO(VkBufferCreateInfo, BUFFER_CREATE, .size = bytes, .usage = usage),
                            NULL, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  const VkMemoryAllocateInfo allocation =
      allocation_for(host, needs, VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  require_vk(vkAllocateMemory(device, &allocation, NULL, &buffer.memory));
  require_vk(vkBindBufferMemory(device, buffer.handle, buffer.memory, 0));
  require_vk(vkMapMemory(device, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
  return buffer;
}

static inline void buffer_destroy(const Host *host, const Buffer *buffer) {
  vkDestroyBuffer(host->gpu.device, buffer->handle, NULL);
  vkFreeMemory(host->gpu.device, buffer->memory, NULL);
}

/* A compute shader, bound to one storage buffer or storage image. */
typedef struct Shader {
  VkDescriptorSetLayout set_layout;
  VkDescriptorPool descriptor_pool;
  VkDescriptorSet set;
  VkPipelineLayout layout;
  VkPipeline pipeline;
} Shader;

static inline void create_descriptors(VkDevice device, VkBuffer buffer, VkImageView view,
                                      Shader *shader) {
  const VkDescriptorType type =
      buffer ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo *layout =
      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE, .bindingCount = 1,
           .pBindings = &binding);
  require_vk(vkCreateDescriptorSetLayout(device, layout, NULL, &shader->set_layout));
  const VkDescriptorPoolCreateInfo *pool =
      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE, .maxSets = 1, .poolSizeCount = 1,
           .pPoolSizes = &(VkDescriptorPoolSize){type, 1});
  require_vk(vkCreateDescriptorPool(device, pool, NULL, &shader->descriptor_pool));
  const VkDescriptorSetAllocateInfo *set =
      INFO(VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE,
           .descriptorPool = shader->descriptor_pool, .descriptorSetCount = 1,
           .pSetLayouts = &shader->set_layout);
  require_vk(vkAllocateDescriptorSets(device, set, &shader->set));
  const VkWriteDescriptorSet write = {
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .dstSet = shader->set,
      .descriptorCount = 1,
      .descriptorType = type,
      .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, VK_WHOLE_SIZE},
      .pImageInfo = &(VkDescriptorImageInfo){VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static inline void create_pipeline(VkDevice device, const char *source, Shader *shader) {
  shaderc_compiler_t compiler = shaderc_compiler_initialize();
  shaderc_compilation_result_t spirv = shaderc_compile_into_spv(
      compiler, source, strlen(source), shaderc_compute_shader, "host", "main", NULL);
  const VkShaderModuleCreateInfo *code = INFO(
      VkShaderModuleCreateInfo, SHADER_MODULE_CREATE, .codeSize = shaderc_result_get_length(spirv),
      .pCode = (const uint32_t *)shaderc_result_get_bytes(spirv));
  VkShaderModule module = VK_NULL_HANDLE;
  require_vk(vkCreateShaderModule(device, code, NULL, &module));
  const VkPipelineLayoutCreateInfo *layout =
      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE, .setLayoutCount = 1,
           .pSetLayouts = &shader->set_layout);
  require_vk(vkCreatePipelineLayout(device, layout, NULL, &shader->layout));
  const VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main");
  const VkComputePipelineCreateInfo *pipeline =
      INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE, .stage = *stage,
           .layout = shader->layout);
  require_vk(
      vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, pipeline, NULL, &shader->pipeline));
  vkDestroyShaderModule(device, module, NULL);
  shaderc_result_release(spirv);
  shaderc_compiler_release(compiler);
}

/* One of `buffer` and `view` is null. */
static inline Shader shader_create(const Host *host, const char *source, VkBuffer buffer,
                                   VkImageView view) {
  Shader shader;
  create_descriptors(host->gpu.device, buffer, view, &shader);
  create_pipeline(host->gpu.device, source, &shader);
  return shader;
}

static inline void record_shader(const Host *host, const Shader *shader, uint32_t across,
                                 uint32_t down) {
  const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
  vkCmdBindPipeline(host->commands, compute, shader->pipeline);
  vkCmdBindDescriptorSets(host->commands, compute, shader->layout, 0, 1, &shader->set, 0, NULL);
  vkCmdDispatch(host->commands, across, down, 1);
}

static inline void shader_destroy(const Host *host, const Shader *shader) {
  VkDevice device = host->gpu.device;
  vkDestroyPipeline(device, shader->pipeline, NULL);
  vkDestroyPipelineLayout(device, shader->layout, NULL);
  vkDestroyDescriptorPool(device, shader->descriptor_pool, NULL);
  vkDestroyDescriptorSetLayout(device, shader->set_layout, NULL);
}

#endif
