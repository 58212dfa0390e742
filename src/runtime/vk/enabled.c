/* What a host enabled on its device, which only its VkDeviceCreateInfo can tell. */
#include <string.h>

#include "runtime/vk/internal.h"

bool vulkan_host_has_extension(const VkDeviceCreateInfo *info, const char *name) {
  for (size_t i = 0; i < info->enabledExtensionCount; i++) {
    if (!strcmp(info->ppEnabledExtensionNames[i], name)) return true;
  }
  return false;
}

static void read_version_1_2(const VkPhysicalDeviceVulkan12Features *given, Abilities *has) {
  has->storage_8.storageBuffer8BitAccess = given->storageBuffer8BitAccess;
  has->narrow_arithmetic.shaderFloat16 = given->shaderFloat16;
  has->narrow_arithmetic.shaderInt8 = given->shaderInt8;
  has->memory_model.vulkanMemoryModel = given->vulkanMemoryModel;
  has->addresses.bufferDeviceAddress = given->bufferDeviceAddress;
}

static void read_version_1_3(const VkPhysicalDeviceVulkan13Features *given, Abilities *has) {
  has->subgroup_control.subgroupSizeControl = given->subgroupSizeControl;
  has->subgroup_control.computeFullSubgroups = given->computeFullSubgroups;
  has->dot_products.shaderIntegerDotProduct = given->shaderIntegerDotProduct;
}

/* A feature comes in a struct of its own, or in that of the version which took it in. */
static void read_link(const void *link, VkStructureType type, Abilities *has) {
#define COPY_TO(field) memcpy(&has->field, link, sizeof(has->field))
  switch (type) {
    case TYPE_OF(FEATURES_2): COPY_TO(features); break;
    case TYPE_OF(16BIT_STORAGE_FEATURES): COPY_TO(storage_16); break;
    case TYPE_OF(8BIT_STORAGE_FEATURES): COPY_TO(storage_8); break;
    case TYPE_OF(SHADER_FLOAT16_INT8_FEATURES): COPY_TO(narrow_arithmetic); break;
    case TYPE_OF(SUBGROUP_SIZE_CONTROL_FEATURES): COPY_TO(subgroup_control); break;
    case TYPE_OF(VULKAN_MEMORY_MODEL_FEATURES): COPY_TO(memory_model); break;
    case TYPE_OF(BUFFER_DEVICE_ADDRESS_FEATURES): COPY_TO(addresses); break;
    case TYPE_OF(SHADER_INTEGER_DOT_PRODUCT_FEATURES): COPY_TO(dot_products); break;
#if FRIT_WITH_COOPERATIVE_MATRIX
    case TYPE_OF(COOPERATIVE_MATRIX_FEATURES_KHR): COPY_TO(matrices); break;
    case TYPE_OF(COOPERATIVE_MATRIX_2_FEATURES_NV): COPY_TO(more_matrices); break;
#endif
    case TYPE_OF(VULKAN_1_1_FEATURES):
      has->storage_16.storageBuffer16BitAccess =
          ((const VkPhysicalDeviceVulkan11Features *)link)->storageBuffer16BitAccess;
      break;
    case TYPE_OF(VULKAN_1_2_FEATURES): read_version_1_2(link, has); break;
    case TYPE_OF(VULKAN_1_3_FEATURES): read_version_1_3(link, has); break;
    default: break;
  }
#undef COPY_TO
}

void vulkan_read_host_features(const VkDeviceCreateInfo *info, Abilities *abilities) {
  if (info->pEnabledFeatures) abilities->features.features = *info->pEnabledFeatures;
  for (const VkBaseInStructure *link = info->pNext; link; link = link->pNext) {
    read_link(link, link->sType, abilities);
  }
}
