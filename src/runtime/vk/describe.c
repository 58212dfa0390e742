/* What a Vulkan device reports of itself: its target, and the features to enable for that. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "runtime/vk/internal.h"

enum { MAX_QUEUE_FAMILIES = 32 };

typedef struct Query {
  VkInstance instance;
  const FritVulkanDevice *host; /* NULL unless a host has chosen what is enabled. */
  Abilities *abilities;
  VkExtensionProperties *extensions;
  uint32_t extension_count;
  bool has_graphics; /* The queue's family does. */

  VkPhysicalDeviceProperties2 base; /* The head of a chain through those below. */
  VkPhysicalDeviceMaintenance3Properties allocations;
  VkPhysicalDeviceMaintenance4Properties buffers;
  VkPhysicalDeviceSubgroupProperties subgroups;
  VkPhysicalDeviceSubgroupSizeControlProperties subgroup_control;
  VkPhysicalDeviceFloatControlsProperties float_controls;
  VkPhysicalDeviceDriverProperties driver;
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
  VkPhysicalDeviceShaderCorePropertiesAMD amd;
} Query;

static bool has_extension(const Query *query, const char *name) {
  for (size_t i = 0; i < query->extension_count; i++) {
    if (!strcmp(query->extensions[i].extensionName, name)) return true;
  }
  return false;
}

static bool enable_extension(const Query *query, const char *name) {
  if (!has_extension(query, name)) return false;
  query->abilities->extensions[query->abilities->extension_count++] = name;
  return true;
}

/* A link that the device lacks stays out of the chain, and so stays zero. */
static void link_if(bool is_present, void **chain, void *link, VkStructureType type) {
  if (!is_present) return;
  const VkBaseOutStructure header = {.sType = type, .pNext = *chain};
  memcpy(link, &header, sizeof(header));
  *chain = link;
}

/* Whether both the device and the instance have that version of Vulkan. */
static bool has_version(const Query *query, uint32_t version) {
  return query->base.properties.apiVersion >= version &&
         (!query->host || query->host->api_version >= version);
}

static bool enable_float_controls(const Query *query) {
  const char *name = VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME;
  if (!query->host) return enable_extension(query, name);
  return has_version(query, VK_API_VERSION_1_2) ||
         vulkan_host_has_extension(query->host->create_info, name);
}

static void read_properties(Query *query) {
  query->base.sType = TYPE_OF(PROPERTIES_2);
  void **chain = &query->base.pNext;
  link_if(true, chain, &query->allocations, TYPE_OF(MAINTENANCE_3_PROPERTIES));
  link_if(has_version(query, VK_API_VERSION_1_3) ||
              has_extension(query, VK_KHR_MAINTENANCE_4_EXTENSION_NAME),
          chain, &query->buffers, TYPE_OF(MAINTENANCE_4_PROPERTIES));
  link_if(true, chain, &query->subgroups, TYPE_OF(SUBGROUP_PROPERTIES));
  link_if(has_extension(query, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME), chain,
          &query->subgroup_control, TYPE_OF(SUBGROUP_SIZE_CONTROL_PROPERTIES));
  link_if(enable_float_controls(query), chain, &query->float_controls,
          TYPE_OF(FLOAT_CONTROLS_PROPERTIES));
  link_if(has_extension(query, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME), chain, &query->driver,
          TYPE_OF(DRIVER_PROPERTIES));
  link_if(has_extension(query, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME), chain, &query->nvidia,
          TYPE_OF(SHADER_SM_BUILTINS_PROPERTIES_NV));
  link_if(has_extension(query, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME), chain, &query->amd,
          TYPE_OF(SHADER_CORE_PROPERTIES_AMD));
  vkGetPhysicalDeviceProperties2(query->abilities->handle, &query->base);
}

/* The chain that the driver fills in is also the one that enables those features, less any that
 * would slow kernels down. */
static void read_features(const Query *query) {
  Abilities *has = query->abilities;
  has->features.sType = TYPE_OF(FEATURES_2);
  void **chain = &has->features.pNext;
  link_if(true, chain, &has->storage_16, TYPE_OF(16BIT_STORAGE_FEATURES));
  link_if(enable_extension(query, VK_KHR_8BIT_STORAGE_EXTENSION_NAME), chain, &has->storage_8,
          TYPE_OF(8BIT_STORAGE_FEATURES));
  link_if(enable_extension(query, VK_KHR_SHADER_FLOAT16_INT8_EXTENSION_NAME), chain,
          &has->narrow_arithmetic, TYPE_OF(SHADER_FLOAT16_INT8_FEATURES));
  link_if(enable_extension(query, VK_KHR_SHADER_SUBGROUP_EXTENDED_TYPES_EXTENSION_NAME), chain,
          &has->subgroup_types, TYPE_OF(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES));
  link_if(enable_extension(query, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME), chain,
          &has->subgroup_control, TYPE_OF(SUBGROUP_SIZE_CONTROL_FEATURES));
  link_if(enable_extension(query, VK_KHR_VULKAN_MEMORY_MODEL_EXTENSION_NAME), chain,
          &has->memory_model, TYPE_OF(VULKAN_MEMORY_MODEL_FEATURES));
  link_if(enable_extension(query, VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME), chain,
          &has->addresses, TYPE_OF(BUFFER_DEVICE_ADDRESS_FEATURES));
  link_if(enable_extension(query, VK_KHR_SHADER_INTEGER_DOT_PRODUCT_EXTENSION_NAME), chain,
          &has->dot_products, TYPE_OF(SHADER_INTEGER_DOT_PRODUCT_FEATURES));
#if FRIT_WITH_COOPERATIVE_MATRIX
  link_if(enable_extension(query, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME), chain, &has->matrices,
          TYPE_OF(COOPERATIVE_MATRIX_FEATURES_KHR));
  link_if(enable_extension(query, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME), chain,
          &has->more_matrices, TYPE_OF(COOPERATIVE_MATRIX_2_FEATURES_NV));
#endif
  vkGetPhysicalDeviceFeatures2(has->handle, &has->features);

  const VkPhysicalDeviceFeatures core = has->features.features;
  has->features.features = (VkPhysicalDeviceFeatures){.shaderInt16 = core.shaderInt16,
                                                      .shaderInt64 = core.shaderInt64,
                                                      .shaderFloat64 = core.shaderFloat64};
  /* The model alone would forbid the atomics that stand in for narrow stores. */
  has->memory_model.vulkanMemoryModel &= has->memory_model.vulkanMemoryModelDeviceScope;
  has->addresses.bufferDeviceAddressCaptureReplay = VK_FALSE;
  has->addresses.bufferDeviceAddressMultiDevice = VK_FALSE;
#if FRIT_WITH_COOPERATIVE_MATRIX
  has->matrices.cooperativeMatrixRobustBufferAccess = VK_FALSE;
#endif
}

static uint32_t number_features(const Query *query) {
  const Abilities *has = query->abilities;
  uint32_t features = 0;
  if (has->storage_16.storageBuffer16BitAccess && has->storage_8.storageBuffer8BitAccess) {
    features |= FRIT_FEATURE_NARROW_STORAGE;
  }
  if (has->narrow_arithmetic.shaderFloat16 && query->float_controls.shaderRoundingModeRTEFloat16) {
    features |= FRIT_FEATURE_FLOAT16;
  }
  if (query->float_controls.shaderSignedZeroInfNanPreserveFloat32 &&
      (query->float_controls.shaderSignedZeroInfNanPreserveFloat64 ||
       !has->features.features.shaderFloat64)) {
    features |= FRIT_FEATURE_FLOAT_CONTROLS;
  }
  if (has->features.features.shaderInt64) features |= FRIT_FEATURE_INT64;
  if (has->features.features.shaderFloat64) features |= FRIT_FEATURE_FLOAT64;
  if (has->addresses.bufferDeviceAddress) features |= FRIT_FEATURE_BUFFER_ADDRESSES;
  if (has->dot_products.shaderIntegerDotProduct) features |= FRIT_FEATURE_INTEGER_DOT;
  return features;
}

/* Kernels count on full subgroups of one known size: the device has only one, or can be told. */
static void add_subgroups(const Query *query, FritTarget *target) {
  Abilities *has = query->abilities;
  const VkPhysicalDeviceSubgroupSizeControlProperties *control = &query->subgroup_control;
  has->can_require_subgroup_size =
      has->subgroup_control.subgroupSizeControl &&
      (control->requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT);
  const bool has_shuffles =
      (query->subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
      (query->subgroups.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT);
  const bool has_known_size =
      has->can_require_subgroup_size || control->minSubgroupSize == control->maxSubgroupSize;
  if (!has_shuffles || !has_known_size || !has->subgroup_control.computeFullSubgroups) return;

  target->features |= FRIT_FEATURE_SUBGROUPS;
  target->subgroup_size = query->subgroups.subgroupSize;
  if (has->can_require_subgroup_size) {
    const int64_t most = (int64_t)control->maxComputeWorkgroupSubgroups * target->subgroup_size;
    target->max_group_size = (uint32_t)smaller(target->max_group_size, most);
  }
}

#if FRIT_WITH_COOPERATIVE_MATRIX
enum { MAX_MATRIX_SHAPES = 256, LEAST_MATRIX_EXTENT = 8, USUAL_MATRIX_EXTENT = 16 };

/* A matrix starts where a chunk of eight numbers does, and divides the least tile and slice. */
static bool is_tile_extent(uint32_t extent) {
  return extent == LEAST_MATRIX_EXTENT || extent == USUAL_MATRIX_EXTENT;
}

/* Attention also needs a thread for each row. Any other shape is left to the scalar product. */
static bool suits_kernels(const VkCooperativeMatrixPropertiesKHR *shape, const FritTarget *target) {
  return is_tile_extent(shape->MSize) && is_tile_extent(shape->NSize) &&
         (is_tile_extent(shape->KSize) || shape->KSize == 2 * USUAL_MATRIX_EXTENT) &&
         shape->MSize <= target->subgroup_size;
}

static bool has_types(const VkCooperativeMatrixPropertiesKHR *shape, VkComponentTypeKHR operands,
                      VkComponentTypeKHR sums) {
  return shape->scope == VK_SCOPE_SUBGROUP_KHR && !shape->saturatingAccumulation &&
         shape->AType == operands && shape->BType == operands && shape->CType == sums &&
         shape->ResultType == sums;
}

static bool allows_matrices(const Query *query, const FritTarget *target) {
  const Abilities *has = query->abilities;
  return has->matrices.cooperativeMatrix && has->memory_model.vulkanMemoryModel &&
         has->narrow_arithmetic.shaderFloat16 && (target->features & FRIT_FEATURE_SUBGROUPS) &&
         has_version(query, VK_API_VERSION_1_2);
}

/* Takes 16×16×16 if the device has it, and otherwise the first listed shape that suits. */
static void add_matrices(const Query *query, FritTarget *target) {
  if (!allows_matrices(query, target)) return;
  /* By name, since volk may be older than the extension. */
  const PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR list_shapes =
      (PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)vkGetInstanceProcAddr(
          query->instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  VkCooperativeMatrixPropertiesKHR shapes[MAX_MATRIX_SHAPES] = {0};
  uint32_t count = MAX_MATRIX_SHAPES;
  for (size_t i = 0; i < count; i++) {
    shapes[i].sType = VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR;
  }
  if (!list_shapes || list_shapes(query->abilities->handle, &count, shapes) < VK_SUCCESS) return;

  for (const VkCooperativeMatrixPropertiesKHR *shape = shapes; shape < shapes + count; shape++) {
    const bool is_usual = shape->MSize == USUAL_MATRIX_EXTENT &&
                          shape->NSize == USUAL_MATRIX_EXTENT &&
                          shape->KSize == USUAL_MATRIX_EXTENT;
    if (!has_types(shape, VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR)) continue;
    if (!suits_kernels(shape, target) || (target->matrix_rows && !is_usual)) continue;
    target->features |= FRIT_FEATURE_COOPERATIVE_MATRIX;
    target->matrix_rows = shape->MSize;
    target->matrix_columns = shape->NSize;
    target->matrix_depth = shape->KSize;
  }
  if (!target->matrix_rows) return;
  const VkPhysicalDeviceCooperativeMatrix2FeaturesNV *more = &query->abilities->more_matrices;
  if (more->cooperativeMatrixReductions && more->cooperativeMatrixConversions &&
      more->cooperativeMatrixPerElementOperations && has_version(query, VK_API_VERSION_1_3)) {
    target->features |= FRIT_FEATURE_MATRIX_REDUCTIONS;
  }
  if (!query->abilities->narrow_arithmetic.shaderInt8) return;
  for (const VkCooperativeMatrixPropertiesKHR *shape = shapes; shape < shapes + count; shape++) {
    if (!has_types(shape, VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR)) continue;
    if (shape->MSize != target->matrix_rows || shape->NSize != target->matrix_columns) continue;
    if (!suits_kernels(shape, target)) continue;
    target->features |= FRIT_FEATURE_INTEGER_MATRIX;
    target->integer_matrix_depth = shape->KSize;
  }
}
#endif

/* Zero where the device does not tell. */
static uint32_t unit_count(const Query *query) {
  if (query->nvidia.shaderSMCount) return query->nvidia.shaderSMCount;
  return query->amd.shaderEngineCount * query->amd.shaderArraysPerEngineCount *
         query->amd.computeUnitsPerShaderArray;
}

/* No query tells this. On NVIDIA's queues with graphics, a unit has only one work-group's limit. */
static uint32_t unit_shared_bytes(const Query *query) {
  const bool has_more = query->nvidia.shaderSMCount && !query->has_graphics;
  return has_more ? 2 * query->base.properties.limits.maxComputeSharedMemorySize : 0;
}

static FritTarget target_of(const Query *query) {
  const VkPhysicalDeviceLimits *limits = &query->base.properties.limits;
  const int64_t stage_bindings =
      smaller(limits->maxPerStageDescriptorStorageBuffers, limits->maxPerStageResources);
  FritTarget target = {
      .size = sizeof(FritTarget),
      .dialect = FRIT_DIALECT_GLSL,
      .features = number_features(query),
      .unit_count = unit_count(query),
      .max_group_size = (uint32_t)smaller(limits->maxComputeWorkGroupInvocations,
                                          limits->maxComputeWorkGroupSize[0]),
      .max_shared_bytes = limits->maxComputeSharedMemorySize,
      .unit_shared_bytes = unit_shared_bytes(query),
      .max_bindings = (uint32_t)smaller(stage_bindings, limits->maxDescriptorSetStorageBuffers),
      .max_binding_bytes =
          limits->maxStorageBufferRange - limits->maxStorageBufferRange % WORD_BYTES,
      .is_cpu = query->base.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU};
  add_subgroups(query, &target);
#if FRIT_WITH_COOPERATIVE_MATRIX
  add_matrices(query, &target);
#endif
  return target;
}

static FritDeviceKind kind_of(VkPhysicalDeviceType type) {
  switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU: return FRIT_DEVICE_DISCRETE_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU: return FRIT_DEVICE_INTEGRATED_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_CPU: return FRIT_DEVICE_CPU;
    default: return FRIT_DEVICE_OTHER;
  }
}

static void describe(const Query *query, Description *description) {
  const VkPhysicalDeviceProperties *properties = &query->base.properties;
  description->kind = kind_of(properties->deviceType);
  description->target = target_of(query);
  description->binding_alignment =
      (uint64_t)larger((int64_t)properties->limits.minStorageBufferOffsetAlignment, WORD_BYTES);
  (void)snprintf(description->name, sizeof(description->name), "%s", properties->deviceName);
  if (query->driver.driverName[0]) {
    (void)snprintf(description->driver, sizeof(description->driver), "%s %s",
                   query->driver.driverName, query->driver.driverInfo);
  } else {
    (void)snprintf(description->driver, sizeof(description->driver), "version %#x",
                   properties->driverVersion);
  }
  uint64_t cache_id[2];
  memcpy(cache_id, properties->pipelineCacheUUID, sizeof(cache_id));
  (void)snprintf(description->compiler, sizeof(description->compiler),
                 "%x %" PRIx64 " %" PRIx64 " headers %d features %x " COMPILER_SETTINGS,
                 properties->driverVersion, cache_id[0], cache_id[1], VK_HEADER_VERSION,
                 description->target.features);
}

/* Without a host, passes over a family with graphics for one without, if that can be timed. */
static bool find_compute_queue(Query *query) {
  Abilities *abilities = query->abilities;
  VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
  uint32_t count = MAX_QUEUE_FAMILIES;
  vkGetPhysicalDeviceQueueFamilyProperties(abilities->handle, &count, families);
  bool is_found = false;
  for (uint32_t i = 0; i < count; i++) {
    const VkQueueFamilyProperties *family = &families[i];
    if (!(family->queueFlags & VK_QUEUE_COMPUTE_BIT)) continue;
    if (query->host && query->host->queue_family != i) continue;
    const bool has_graphics = family->queueFlags & VK_QUEUE_GRAPHICS_BIT;
    if (is_found && (!query->has_graphics || has_graphics || !family->timestampValidBits)) continue;
    query->has_graphics = has_graphics;
    abilities->queue_family = i;
    abilities->timestamp_bits = family->timestampValidBits;
    is_found = true;
  }
  return is_found;
}

/* A device that does not tell of a limit on buffers has only that on their memory. */
static uint64_t max_buffer_bytes(const Query *query) {
  const uint64_t buffer = query->buffers.maxBufferSize;
  const uint64_t memory = query->allocations.maxMemoryAllocationSize;
  return buffer && buffer < memory ? buffer : memory;
}

FritStatus vulkan_find_abilities(const Driver *driver, Abilities *abilities) {
  Query query = {.instance = driver->instance,
                 .host = driver->host.create_info ? &driver->host : NULL,
                 .abilities = abilities};
  VkPhysicalDevice handle = abilities->handle;
  vkGetPhysicalDeviceProperties(handle, &query.base.properties);
  if (query.base.properties.apiVersion < VK_API_VERSION_1_1 || !find_compute_queue(&query)) {
    return FRIT_OK;
  }
  (void)vkEnumerateDeviceExtensionProperties(handle, NULL, &query.extension_count, NULL);
  query.extensions = calloc(query.extension_count + 1, sizeof(VkExtensionProperties));
  if (!query.extensions) return no_host_memory();
  (void)vkEnumerateDeviceExtensionProperties(handle, NULL, &query.extension_count,
                                             query.extensions);
  read_properties(&query);
  if (query.host) {
    vulkan_read_host_features(query.host->create_info, abilities);
  } else {
    read_features(&query);
  }
  describe(&query, &abilities->description);
  free(query.extensions);

  vkGetPhysicalDeviceMemoryProperties(handle, &abilities->memory);
  abilities->max_allocation_bytes = max_buffer_bytes(&query);
  abilities->timestamp_period_ns = query.base.properties.limits.timestampPeriod;
  abilities->is_usable = true;
  return FRIT_OK;
}
