/* Compiles GLSL to SPIR-V, and that to a pipeline.
 *
 * A program's binary is the size of its SPIR-V, the SPIR-V, and then a pipeline cache's data. */
#include <stdlib.h>
#include <string.h>

#include "runtime/vk/internal.h"

typedef struct Code {
  const void *spirv;
  uint64_t spirv_bytes;
  const void *cache_data;
  size_t cache_bytes;
} Code;

static FritStatus create_layouts(Device *device, const FritKernelInfo *kernel, Program *program) {
  const uint32_t slot_count = pack_slot_count(kernel->bindings);
  VkDescriptorSetLayoutBinding *bindings = calloc(slot_count, sizeof(*bindings));
  if (!bindings) return no_host_memory();
  for (uint32_t slot = 0; slot < slot_count; slot++) {
    bindings[slot] =
        (VkDescriptorSetLayoutBinding){.binding = slot,
                                       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                       .descriptorCount = 1,
                                       .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  }
  const VkDescriptorSetLayoutCreateInfo set = {
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = slot_count,
      .pBindings = bindings};
  const FritStatus status = CREATE(device, vkCreateDescriptorSetLayout, &set, &program->set_layout);
  free(bindings);
  TRY(status);
  const VkPushConstantRange addresses = {
      .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
      .size = __builtin_popcountll(kernel->addressed_slots) * sizeof(VkDeviceAddress)};
  const VkPipelineLayoutCreateInfo info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 1,
                                           .pSetLayouts = &program->set_layout,
                                           .pushConstantRangeCount = addresses.size > 0,
                                           .pPushConstantRanges = &addresses};
  return CREATE(device, vkCreatePipelineLayout, &info, &program->layout);
}

/* What is needed only until the pipeline exists. */
typedef struct Scaffold {
  VkShaderModule module;
  VkPipelineCache cache;
} Scaffold;

static FritStatus create_scaffold(Device *device, Code code, Scaffold *scaffold) {
  const VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                           .codeSize = code.spirv_bytes,
                                           .pCode = code.spirv};
  TRY(CREATE(device, vkCreateShaderModule, &module, &scaffold->module));
  const VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                           .initialDataSize = code.cache_bytes,
                                           .pInitialData = code.cache_data};
  return CREATE(device, vkCreatePipelineCache, &cache, &scaffold->cache);
}

static FritStatus create_pipeline(Device *device, const FritKernelInfo *kernel, Scaffold scaffold,
                                  Program *program) {
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroup_size = {
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = device->abilities->description.target.subgroup_size};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = scaffold.module,
                .pName = "main"},
      .layout = program->layout};
  if (kernel->features & (FRIT_FEATURE_SUBGROUPS | FRIT_FEATURE_COOPERATIVE_MATRIX)) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (device->abilities->can_require_subgroup_size) info.stage.pNext = &subgroup_size;
  }
  const VkResult result = device->vk.vkCreateComputePipelines(device->handle, scaffold.cache, 1,
                                                              &info, NULL, &program->pipeline);
  if (result == VK_SUCCESS || result == VK_ERROR_OUT_OF_HOST_MEMORY ||
      result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    return vulkan_status(result, "vkCreateComputePipelines");
  }
  return frit_fail(FRIT_ERROR_COMPILE, "the driver refused its SPIR-V (Vulkan result %d)", result);
}

/* Leaves the binary's size zero if it cannot be had. */
static void save_binary(Device *device, Code code, VkPipelineCache cache, Binary *binary) {
  const size_t cache_start = sizeof(code.spirv_bytes) + code.spirv_bytes;
  size_t cache_bytes = 0;
  if (device->vk.vkGetPipelineCacheData(device->handle, cache, &cache_bytes, NULL) != VK_SUCCESS) {
    return;
  }
  binary->bytes = malloc(cache_start + cache_bytes);
  if (!binary->bytes) return;
  memcpy(binary->bytes, &code.spirv_bytes, sizeof(code.spirv_bytes));
  memcpy(binary->bytes + sizeof(code.spirv_bytes), code.spirv, code.spirv_bytes);
  if (device->vk.vkGetPipelineCacheData(device->handle, cache, &cache_bytes,
                                        binary->bytes + cache_start) == VK_SUCCESS) {
    binary->size = cache_start + cache_bytes;
  }
}

static FritStatus create_program(Device *device, const FritKernelInfo *kernel, Code code,
                                 Binary *binary, Program **program) {
  Program *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  Scaffold scaffold = {0};
  FritStatus status = create_layouts(device, kernel, made);
  if (status == FRIT_OK) status = create_scaffold(device, code, &scaffold);
  if (status == FRIT_OK) status = create_pipeline(device, kernel, scaffold, made);
  if (status == FRIT_OK) {
    if (binary) save_binary(device, code, scaffold.cache, binary);
    *program = made;
  } else {
    vulkan_program_destroy(device, made);
  }
  device->vk.vkDestroyShaderModule(device->handle, scaffold.module, NULL);
  device->vk.vkDestroyPipelineCache(device->handle, scaffold.cache, NULL);
  return status;
}

static shaderc_env_version least_version(const FritKernelInfo *kernel) {
  if (kernel->features & FRIT_FEATURE_MATRIX_REDUCTIONS) return shaderc_env_version_vulkan_1_3;
  if (kernel->features & FRIT_FEATURE_COOPERATIVE_MATRIX) return shaderc_env_version_vulkan_1_2;
  return shaderc_env_version_vulkan_1_1;
}

/* NULL when out of memory. */
static shaderc_compilation_result_t compile_glsl(Device *device, const FritKernelInfo *kernel) {
  shaderc_compile_options_t options = shaderc_compile_options_initialize();
  if (!options) return NULL;
  shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan, least_version(kernel));
  shaderc_compile_options_set_suppress_warnings(options);
  if (device->abilities->description.target.is_cpu) {
    static const char MACRO[] = "FOLDS_ZEROS"; /* As lavapipe does. */
    shaderc_compile_options_add_macro_definition(options, MACRO, strlen(MACRO), NULL, 0);
  } else {
    /* Without this, NVIDIA's driver keeps arrays that functions take in memory, not registers. */
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_performance);
  }
  shaderc_compilation_result_t result =
      shaderc_compile_into_spv(device->compiler, kernel->source, strlen(kernel->source),
                               shaderc_compute_shader, "source", "main", options);
  shaderc_compile_options_release(options);
  return result;
}

FritStatus vulkan_program_compile(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                  Program **program) {
  shaderc_compilation_result_t result = compile_glsl(device, kernel);
  if (!result) return no_host_memory();
  FritStatus status = FRIT_ERROR_COMPILE;
  if (shaderc_result_get_compilation_status(result) == shaderc_compilation_status_success) {
    const Code code = {.spirv = shaderc_result_get_bytes(result),
                       .spirv_bytes = shaderc_result_get_length(result)};
    status = create_program(device, kernel, code, binary, program);
  } else {
    (void)frit_fail(status, "shaderc refused its GLSL\n%s",
                    shaderc_result_get_error_message(result));
  }
  shaderc_result_release(result);
  return status;
}

FritStatus vulkan_program_load(Device *device, const FritKernelInfo *kernel, Binary binary,
                               Program **program) {
  Code code = {0};
  const size_t header_bytes = sizeof(code.spirv_bytes);
  if (binary.size > header_bytes) memcpy(&code.spirv_bytes, binary.bytes, header_bytes);
  if (code.spirv_bytes == 0 || code.spirv_bytes > binary.size - header_bytes) {
    return frit_fail(FRIT_ERROR_INVALID, "a program's binary is cut short");
  }
  code.spirv = binary.bytes + header_bytes;
  code.cache_data = binary.bytes + header_bytes + code.spirv_bytes;
  code.cache_bytes = binary.size - header_bytes - code.spirv_bytes;
  return create_program(device, kernel, code, NULL, program);
}

static void destroy_program(Device *device, Disposable *object) {
  Program *program = (Program *)object;
  device->vk.vkDestroyPipeline(device->handle, program->pipeline, NULL);
  device->vk.vkDestroyPipelineLayout(device->handle, program->layout, NULL);
  device->vk.vkDestroyDescriptorSetLayout(device->handle, program->set_layout, NULL);
  free(program);
}

void vulkan_program_destroy(Device *device, Program *program) {
  program->disposable.destroy = destroy_program;
  vulkan_queue_dispose(device, &program->disposable);
}
