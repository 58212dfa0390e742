/* A host with its own Vulkan device runs its shader, then Frit's softmax, then its shader again, in
 * one command buffer. They share one buffer, with no copy. */
#include <math.h>
#include <shaderc/shaderc.h>
#include <stdio.h>
#include <stdlib.h>

#include "frit/frit.h"
#include "frit/vulkan.h"

enum { LENGTH = 64, BYTES = LENGTH * sizeof(float), BUFFER_BYTES = 2 * BYTES, MAX_LISTED = 16 };

/* The buffer holds x and then y. Each dispatch scales both. */
static const char SOURCE[] =
    "#version 450\n"
    "layout(local_size_x = 128) in;\n"
    "layout(binding = 0) buffer Both { float numbers[]; };\n"
    "void main() { numbers[gl_LocalInvocationID.x] *= 2; }\n";

#define INFO(type, name, ...) (&(type){.sType = VK_STRUCTURE_TYPE_##name##_INFO, __VA_ARGS__})

static void require(FritStatus status) {
  if (status == FRIT_OK) return;
  (void)fprintf(stderr, "%s: %s\n", frit_status_name(status), frit_last_error());
  exit(EXIT_FAILURE);
}

static void require_vk(VkResult result) {
  if (result < 0) require(frit_fail(FRIT_ERROR_DEVICE_LOST, "Vulkan result %d", result));
}

/* Everything here is the host's own. */
typedef struct Host {
  FritVulkanDevice gpu;
  VkBuffer buffer;
  VkDeviceMemory memory;
  float *numbers;
  VkDescriptorSetLayout set_layout;
  VkDescriptorPool descriptor_pool;
  VkDescriptorSet set;
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkCommandPool command_pool;
} Host;

static void choose_device(FritVulkanDevice *gpu) {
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
static FritContext *open_device(FritVulkanDevice *gpu) {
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

static void create_buffer(Host *host) {
  VkDevice device = host->gpu.device;
  require_vk(vkCreateBuffer(device,
                            INFO(VkBufferCreateInfo, BUFFER_CREATE, .size = BUFFER_BYTES,
                                 .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                            NULL, &host->buffer));
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties kinds;
  vkGetBufferMemoryRequirements(device, host->buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(host->gpu.physical_device, &kinds);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(kinds.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)) {
    type++;
  }
  require_vk(vkAllocateMemory(device,
                              INFO(VkMemoryAllocateInfo, MEMORY_ALLOCATE,
                                   .allocationSize = needs.size, .memoryTypeIndex = type),
                              NULL, &host->memory));
  require_vk(vkBindBufferMemory(device, host->buffer, host->memory, 0));
  require_vk(vkMapMemory(device, host->memory, 0, VK_WHOLE_SIZE, 0, (void **)&host->numbers));
}

static void create_descriptors(Host *host) {
  VkDevice device = host->gpu.device;
  const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
  const VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  const VkDescriptorSetLayoutCreateInfo *layout =
      INFO(VkDescriptorSetLayoutCreateInfo, DESCRIPTOR_SET_LAYOUT_CREATE, .bindingCount = 1,
           .pBindings = &binding);
  require_vk(vkCreateDescriptorSetLayout(device, layout, NULL, &host->set_layout));
  const VkDescriptorPoolCreateInfo *pool =
      INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE, .maxSets = 1, .poolSizeCount = 1,
           .pPoolSizes = &(VkDescriptorPoolSize){type, 1});
  require_vk(vkCreateDescriptorPool(device, pool, NULL, &host->descriptor_pool));
  const VkDescriptorSetAllocateInfo *set = INFO(
      VkDescriptorSetAllocateInfo, DESCRIPTOR_SET_ALLOCATE, .descriptorPool = host->descriptor_pool,
      .descriptorSetCount = 1, .pSetLayouts = &host->set_layout);
  require_vk(vkAllocateDescriptorSets(device, set, &host->set));
  const VkWriteDescriptorSet write = {
      .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
      .dstSet = host->set,
      .descriptorCount = 1,
      .descriptorType = type,
      .pBufferInfo = &(VkDescriptorBufferInfo){host->buffer, 0, BUFFER_BYTES}};
  vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void create_pipeline(Host *host) {
  VkDevice device = host->gpu.device;
  shaderc_compiler_t compiler = shaderc_compiler_initialize();
  shaderc_compilation_result_t spirv = shaderc_compile_into_spv(
      compiler, SOURCE, sizeof(SOURCE) - 1, shaderc_compute_shader, "scale", "main", NULL);
  const VkShaderModuleCreateInfo *code = INFO(
      VkShaderModuleCreateInfo, SHADER_MODULE_CREATE, .codeSize = shaderc_result_get_length(spirv),
      .pCode = (const uint32_t *)shaderc_result_get_bytes(spirv));
  VkShaderModule module = VK_NULL_HANDLE;
  require_vk(vkCreateShaderModule(device, code, NULL, &module));
  const VkPipelineLayoutCreateInfo *layout =
      INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE, .setLayoutCount = 1,
           .pSetLayouts = &host->set_layout);
  require_vk(vkCreatePipelineLayout(device, layout, NULL, &host->layout));
  const VkPipelineShaderStageCreateInfo *stage =
      INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE,
           .stage = VK_SHADER_STAGE_COMPUTE_BIT, .module = module, .pName = "main");
  const VkComputePipelineCreateInfo *pipeline =
      INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE, .stage = *stage,
           .layout = host->layout);
  require_vk(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, pipeline, NULL, &host->pipeline));
  vkDestroyShaderModule(device, module, NULL);
  shaderc_result_release(spirv);
  shaderc_compiler_release(compiler);
}

static VkCommandBuffer begin_commands(Host *host) {
  const VkCommandPoolCreateInfo *pool = INFO(VkCommandPoolCreateInfo, COMMAND_POOL_CREATE,
                                             .queueFamilyIndex = host->gpu.queue_family);
  require_vk(vkCreateCommandPool(host->gpu.device, pool, NULL, &host->command_pool));
  const VkCommandBufferAllocateInfo *one =
      INFO(VkCommandBufferAllocateInfo, COMMAND_BUFFER_ALLOCATE, .commandPool = host->command_pool,
           .commandBufferCount = 1);
  VkCommandBuffer commands = VK_NULL_HANDLE;
  require_vk(vkAllocateCommandBuffers(host->gpu.device, one, &commands));
  require_vk(vkBeginCommandBuffer(commands, INFO(VkCommandBufferBeginInfo, COMMAND_BUFFER_BEGIN)));
  return commands;
}

static void record_scale(const Host *host, VkCommandBuffer commands) {
  const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
  vkCmdBindPipeline(commands, compute, host->pipeline);
  vkCmdBindDescriptorSets(commands, compute, host->layout, 0, 1, &host->set, 0, NULL);
  vkCmdDispatch(commands, 1, 1, 1);
}

static void submit_and_wait(const Host *host, VkCommandBuffer commands) {
  const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                       0, 1, &to_host, 0, NULL, 0, NULL);
  require_vk(vkEndCommandBuffer(commands));
  const VkSubmitInfo *submit =
      INFO(VkSubmitInfo, SUBMIT, .commandBufferCount = 1, .pCommandBuffers = &commands);
  require_vk(vkQueueSubmit(host->gpu.queue, 1, submit, VK_NULL_HANDLE));
  require_vk(vkQueueWaitIdle(host->gpu.queue));
}

static void host_destroy(const Host *host) {
  VkDevice device = host->gpu.device;
  vkDestroyCommandPool(device, host->command_pool, NULL);
  vkDestroyPipeline(device, host->pipeline, NULL);
  vkDestroyPipelineLayout(device, host->layout, NULL);
  vkDestroyDescriptorPool(device, host->descriptor_pool, NULL);
  vkDestroyDescriptorSetLayout(device, host->set_layout, NULL);
  vkDestroyBuffer(device, host->buffer, NULL);
  vkFreeMemory(device, host->memory, NULL);
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(host->gpu.instance, NULL);
}

/* y = softmax(x), bound to the two halves of the host's buffer. */
static FritCompositeOperator *create_softmax(FritContext *context, VkBuffer buffer,
                                             FritTensorPack **tensors) {
  const FritTensorDesc desc = FRIT_DESC(FRIT_F32, LENGTH);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x_id = frit_input(graph, "x", &desc);
  const FritTensorId y_id = frit_output(graph, "y", frit_softmax(graph, x_id, 0));
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  require(frit_operator_create(context, workload, &op));

  FritTensor *x = NULL;
  FritTensor *y = NULL;
  require(frit_vulkan_tensor_wrap(context, buffer, BUFFER_BYTES, 0, &desc, &x));
  require(frit_vulkan_tensor_wrap(context, buffer, BUFFER_BYTES, BYTES, &desc, &y));
  require(frit_tensor_pack_create(tensors));
  require(frit_tensor_pack_add(*tensors, x_id, FRIT_SOURCE, x));
  require(frit_tensor_pack_add(*tensors, y_id, FRIT_DESTINATION, y));
  frit_tensor_destroy(x);
  frit_tensor_destroy(y);
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
  return op;
}

int main(void) {
  Host host = {.gpu = *FRIT_VULKAN_DEVICE(.api_version = VK_API_VERSION_1_2)};
  choose_device(&host.gpu);
  FritContext *context = open_device(&host.gpu);
  create_buffer(&host);
  create_descriptors(&host);
  create_pipeline(&host);
  for (int i = 0; i < LENGTH; i++) host.numbers[i] = logf((float)(i + 1)) / 2;
  FritTensorPack *tensors = NULL;
  FritCompositeOperator *op = create_softmax(context, host.buffer, &tensors);

  /* Frit adds the barriers on both sides of its own kernels. */
  VkCommandBuffer commands = begin_commands(&host);
  FritVulkanRecording *recording = NULL;
  record_scale(&host, commands);
  require(frit_vulkan_record(op, tensors, commands, &recording));
  record_scale(&host, commands);
  submit_and_wait(&host, commands);

  int wrong = 0;
  for (int i = 0; i < LENGTH; i++) {
    const double expected = 2 * (i + 1) / (LENGTH * (LENGTH + 1) / 2.0);
    wrong += !(fabs(host.numbers[LENGTH + i] / expected - 1) < 1e-4);
  }
  printf("%s: %d of %d wrong\n", frit_context_device(context)->name, wrong, LENGTH);

  frit_vulkan_recording_destroy(recording);
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_context_destroy(context);
  host_destroy(&host);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
