/* Tensors over the memory of a host's linear images. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/arena.h"
#include "core/base/arithmetic.h"
#include "core/base/sized.h"
#include "runtime/tensor.h"
#include "runtime/vk/internal.h"

/* A format whose texels are whole channels of one type. */
typedef struct TexelFormat {
  VkFormat format;
  FritType type;
  int channels;
} TexelFormat;

#define ROW(layout, kind, type, channels) \
  { VK_FORMAT_##layout##_##kind, type, channels }
#define ONE_TO_FOUR(n, kind, type)                                                                \
  ROW(R##n, kind, type, 1), ROW(R##n##G##n, kind, type, 2), ROW(R##n##G##n##B##n, kind, type, 3), \
      ROW(R##n##G##n##B##n##A##n, kind, type, 4)
#define BYTES(kind, type) \
  ONE_TO_FOUR(8, kind, type), ROW(B8G8R8, kind, type, 3), ROW(B8G8R8A8, kind, type, 4)

static const TexelFormat formats[] = {
    BYTES(UNORM, FRIT_U8),
    BYTES(SRGB, FRIT_U8),
    BYTES(UINT, FRIT_U8),
    BYTES(SNORM, FRIT_I8),
    BYTES(SINT, FRIT_I8),
    ONE_TO_FOUR(16, UNORM, FRIT_U16),
    ONE_TO_FOUR(16, UINT, FRIT_U16),
    ONE_TO_FOUR(16, SNORM, FRIT_I16),
    ONE_TO_FOUR(16, SINT, FRIT_I16),
    ONE_TO_FOUR(16, SFLOAT, FRIT_F16),
    ONE_TO_FOUR(32, UINT, FRIT_U32),
    ONE_TO_FOUR(32, SINT, FRIT_I32),
    ONE_TO_FOUR(32, SFLOAT, FRIT_F32),
};

#define REFUSE(...) \
  frit_fail(FRIT_ERROR_UNSUPPORTED, "a tensor cannot alias the image: " __VA_ARGS__)

static const TexelFormat *find_format(VkFormat format) {
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (formats[i].format == format) return &formats[i];
  }
  return NULL;
}

static const void *find_in_chain(const VkBaseInStructure *link, VkStructureType type) {
  while (link && link->sType != type) link = link->pNext;
  return link;
}

static FritStatus check_kind(const FritVulkanImage *image) {
  const VkImageCreateInfo *info = image->create_info;
  const VkMemoryDedicatedAllocateInfo *dedication =
      find_in_chain(image->allocate_info->pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO);
  const VkExternalMemoryImageCreateInfo *external =
      find_in_chain(info->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO);
  if (info->tiling != VK_IMAGE_TILING_LINEAR) {
    return REFUSE("its tiling is not linear, so copy it to a tensor's buffer");
  }
  if (!find_format(info->format)) {
    return REFUSE("format %d is not colour channels of 8, 16 or 32 bits each", info->format);
  }
  if (info->flags & VK_IMAGE_CREATE_PROTECTED_BIT) return REFUSE("it is protected");
  if (external && external->handleTypes) return REFUSE("its memory is external");
  if (dedication && dedication->image) return REFUSE("its memory is dedicated to it");
  return FRIT_OK;
}

/* Gives the first mip level's descriptor, and where in the memory that starts. */
static FritStatus describe(const FritContext *context, const FritVulkanImage *image,
                           FritTensorDesc *desc, uint64_t *start) {
  const VkImageCreateInfo *info = image->create_info;
  const TexelFormat *texel = find_format(info->format);
  const VkImageSubresource first = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT};
  VkSubresourceLayout layout;
  context->device->vk.vkGetImageSubresourceLayout(context->device->handle, image->image, &first,
                                                  &layout);
  const int64_t planes = (int64_t)info->arrayLayers * info->extent.depth;
  uint64_t plane_pitch = info->extent.depth > 1 ? layout.depthPitch : layout.arrayPitch;
  if (planes == 1) plane_pitch = layout.rowPitch * info->extent.height;
  const uint64_t size = frit_type_size(texel->type);
  *desc = FRIT_DESC(texel->type, planes, info->extent.height, info->extent.width, texel->channels);
  desc->strides[0] = (int64_t)(plane_pitch / size);
  desc->strides[1] = (int64_t)(layout.rowPitch / size);
  desc->strides[2] = texel->channels;
  desc->strides[3] = 1;
  if (layout.rowPitch % size || plane_pitch % size) {
    return REFUSE("its pitches are not whole numbers of channels");
  }

  *start = image->memory_offset + layout.offset;
  const int64_t alignment =
      larger((int64_t)frit_context_device(context)->binding_alignment, FRIT_DEFAULT_ALIGNMENT);
  if (*start % (uint64_t)alignment == 0) return FRIT_OK;
  return REFUSE("it starts at byte %" PRIu64 " of its memory, which is no multiple of %" PRId64,
                *start, alignment);
}

static bool has_addresses(const Device *device, const VkMemoryAllocateInfo *allocation) {
  const VkMemoryAllocateFlagsInfo *info =
      find_in_chain(allocation->pNext, VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  return device->abilities->addresses.bufferDeviceAddress && info &&
         info->flags & VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT;
}

/* The buffer starts where the memory does, so it needs no alignment, and its offsets tell whether
 * two images overlap. The caller destroys it, even after a failure. */
static FritStatus cover_memory(Device *device, const FritVulkanImage *image, uint64_t bytes,
                               Buffer *buffer) {
  const VkMemoryAllocateInfo *allocation = image->allocate_info;
  VkMemoryRequirements needs;
  TRY(vulkan_buffer_declare(device, bytes, has_addresses(device, allocation), buffer, &needs));
  if (allocation->memoryTypeIndex >= VK_MAX_MEMORY_TYPES ||
      !(needs.memoryTypeBits >> allocation->memoryTypeIndex & 1)) {
    return REFUSE("this device keeps no buffer in memory type %" PRIu32 " (the mask is %#" PRIx32
                  ")",
                  allocation->memoryTypeIndex, needs.memoryTypeBits);
  }
  if (needs.size > allocation->allocationSize) {
    return REFUSE("its memory has %" PRIu64 " bytes, but a buffer over it needs %" PRIu64,
                  allocation->allocationSize, needs.size);
  }
  buffer->aliased = image->memory;
  return CALL(device, vkBindBufferMemory, buffer->handle, image->memory, 0);
}

static FritStatus check_reach(const FritContext *context, const FritVulkanImage *image,
                              const FritTensorDesc *desc) {
  if (frit_desc_bytes(desc) <= frit_context_target(context)->max_binding_bytes ||
      has_addresses(context->device, image->allocate_info)) {
    return FRIT_OK;
  }
  return REFUSE("it is larger than a binding, and its memory has no device address");
}

FritStatus frit_vulkan_tensor_alias(FritContext *context, const FritVulkanImage *given,
                                    FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the place for the tensor is NULL");
  *tensor = NULL;
  TRY(context_check_api(context, FRIT_VULKAN));
  FritVulkanImage image;
  TRY(sized_struct_read(given, "FritVulkanImage", sizeof(image), &image));
  if (!image.image || !image.create_info || !image.memory || !image.allocate_info) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "FritVulkanImage: the image, its memory or the info of one is NULL");
  }
  TRY(check_kind(&image));
  FritTensorDesc desc;
  uint64_t start = 0;
  TRY(describe(context, &image, &desc, &start));
  TRY(check_reach(context, &image, &desc));

  const uint64_t bytes = start + (uint64_t)round_up((int64_t)frit_desc_bytes(&desc), WORD_BYTES);
  Buffer *buffer = calloc(1, sizeof(*buffer));
  if (!buffer) return no_host_memory();
  const FritStatus status = cover_memory(context->device, &image, bytes, buffer);
  if (status == FRIT_OK) return tensor_wrap(context, buffer, bytes, start, &desc, tensor);
  vulkan_buffer_destroy(context->device, buffer);
  return status;
}
