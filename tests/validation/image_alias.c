/* Tensors that alias a host's images. The test's own context stands for the host's device. */
#include "runtime_fixture.h"

#if FRIT_WITH_VULKAN
#include "runtime/context.h"
#include "runtime/vk/internal.h"

enum { WIDTH = 13, HEIGHT = 5, MAX_BYTES = WIDTH * HEIGHT * 16, SPACING = 1 << 16 };

/* Two images in one memory. */
typedef struct Pair {
  Device *device;
  VkImageCreateInfo create_info;
  VkMemoryAllocateInfo allocate_info;
  FritVulkanImage images[2];
} Pair;

static void pair_create(Pair *pair, VkFormat format) {
  Device *device = test_context()->device;
  *pair =
      (Pair){device,
             {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
              .imageType = VK_IMAGE_TYPE_2D,
              .format = format,
              .extent = {WIDTH, HEIGHT, 1},
              .mipLevels = 1,
              .arrayLayers = 1,
              .samples = VK_SAMPLE_COUNT_1_BIT,
              .tiling = VK_IMAGE_TILING_LINEAR,
              .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT},
             {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = 2UL * SPACING}};
  VkMemoryRequirements needs;
  for (uint64_t i = 0; i < 2; i++) {
    pair->images[i] =
        *FRIT_VULKAN_IMAGE(.create_info = &pair->create_info, .allocate_info = &pair->allocate_info,
                           .memory_offset = i * SPACING);
    ASSERT_OK(CALL(device, vkCreateImage, &pair->create_info, NULL, &pair->images[i].image));
    device->vk.vkGetImageMemoryRequirements(device->handle, pair->images[i].image, &needs);
  }
  const VkMemoryType *types = device->abilities->memory.memoryTypes;
  uint32_t *type = &pair->allocate_info.memoryTypeIndex;
  while (!(needs.memoryTypeBits >> *type & 1) ||
         !(types[*type].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)) {
    ck_assert_uint_lt(++*type, VK_MAX_MEMORY_TYPES);
  }
  ASSERT_OK(CALL(device, vkAllocateMemory, &pair->allocate_info, NULL, &pair->images[0].memory));
  pair->images[1].memory = pair->images[0].memory;
  for (const FritVulkanImage *image = pair->images; image < pair->images + 2; image++) {
    ASSERT_OK(CALL(device, vkBindImageMemory, image->image, image->memory, image->memory_offset));
  }
}

static void pair_destroy(const Pair *pair) {
  const Device *device = pair->device;
  ASSERT_OK(frit_context_finish(test_context()));
  for (int i = 0; i < 2; i++)
    device->vk.vkDestroyImage(device->handle, pair->images[i].image, NULL);
  device->vk.vkFreeMemory(device->handle, pair->images[0].memory, NULL);
}

static void make_general(const Pair *pair, VkCommandBuffer commands, VkImage image) {
  const VkImageMemoryBarrier barrier = {
      .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
      .newLayout = VK_IMAGE_LAYOUT_GENERAL,
      .image = image,
      .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  pair->device->vk.vkCmdPipelineBarrier(commands, all, all, 0, 0, NULL, 0, NULL, 1, &barrier);
}

/* The driver copies dense texels into the first image, and after the run out of the second. */
static void run_between_copies(const Pair *pair, FritCompositeOperator *op,
                               const FritTensorPack *pack, const FritTensor *dense) {
  enum { STAGES = VK_PIPELINE_STAGE_TRANSFER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT };
  Device *device = pair->device;
  VkBuffer buffer = VK_NULL_HANDLE;
  VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                            .imageExtent = pair->create_info.extent};
  ASSERT_OK(frit_vulkan_tensor_buffer(dense, &buffer, &copy.bufferOffset));
  Commands commands = {0};
  FritVulkanRecording *recording = NULL;
  ASSERT_OK(vulkan_commands_create_pool(device, &commands.pool));
  ASSERT_OK(vulkan_commands_begin(device, &commands, 0));
  for (int i = 0; i < 2; i++) make_general(pair, commands.buffer, pair->images[i].image);
  device->vk.vkCmdCopyBufferToImage(commands.buffer, buffer, pair->images[0].image,
                                    VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
  vulkan_commands_barrier(device, &commands, STAGES, STAGES);
  ASSERT_OK(frit_vulkan_record(op, pack, commands.buffer, &recording));
  vulkan_commands_barrier(device, &commands, STAGES, STAGES);
  device->vk.vkCmdCopyImageToBuffer(commands.buffer, pair->images[1].image, VK_IMAGE_LAYOUT_GENERAL,
                                    buffer, 1, &copy);
  ASSERT_OK(vulkan_commands_end(device, &commands));
  ASSERT_OK(vulkan_queue_hold(device, (Held){commands.buffer}));
  ASSERT_OK(frit_context_finish(test_context()));
  device->vk.vkDestroyCommandPool(device->handle, commands.pool, NULL);
  frit_vulkan_recording_destroy(recording);
}

/* An operator that turns the first image upside down, and adds 1, into the second. */
static FritCompositeOperator *create_flip(const Pair *pair, FritTensorPack **pack) {
  FritTensor *tensors[2];
  for (int i = 0; i < 2; i++) {
    ASSERT_OK(frit_vulkan_tensor_alias(test_context(), &pair->images[i], &tensors[i]));
  }
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", frit_tensor_desc(tensors[0]));
  const FritValue y =
      frit_elementwise_with(graph, FRIT_OP_ADD, frit_slice(graph, x, 1, -1, INT64_MIN, -1), 1, 0);
  const FritTensorId y_id = frit_output_as(graph, "y", y, frit_tensor_desc(tensors[1]));
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(graph, frit_context_target(test_context()), NULL, &workload));
  ASSERT_OK(frit_operator_create(test_context(), workload, &op));
  ASSERT_OK(frit_tensor_pack_create(pack));
  ASSERT_OK(frit_tensor_pack_add(*pack, x, FRIT_SOURCE, tensors[0]));
  ASSERT_OK(frit_tensor_pack_add(*pack, y_id, FRIT_DESTINATION, tensors[1]));
  for (int i = 0; i < 2; i++) frit_tensor_destroy(tensors[i]);
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
  return op;
}

static const struct {
  VkFormat format;
  FritType type;
  int channels;
} FORMATS[] = {{VK_FORMAT_B8G8R8A8_UNORM, FRIT_U8, 4},
               {VK_FORMAT_R8_SNORM, FRIT_I8, 1},
               {VK_FORMAT_R16G16_SFLOAT, FRIT_F16, 2},
               {VK_FORMAT_R32G32B32A32_SFLOAT, FRIT_F32, 4}};

TEST_LOOP(a_frame_goes_from_image_to_image, ON_VULKAN, LENGTH(FORMATS)) {
  enum { PERIOD = 101 };
  const FritType type = FORMATS[_i].type;
  const int row = WIDTH * FORMATS[_i].channels;
  const FritTensorDesc desc = FRIT_DESC(type, HEIGHT, row);
  uint32_t texels[MAX_BYTES / sizeof(uint32_t)];
  for (int i = 0; i < HEIGHT * row; i++) frit_element_set(type, texels, (size_t)i, i % PERIOD);
  FritTensor *dense = NULL;
  ASSERT_OK(frit_tensor_create(test_context(), &desc, &dense));
  ASSERT_OK(frit_tensor_write(dense, texels, frit_desc_bytes(&desc)));

  Pair pair;
  pair_create(&pair, FORMATS[_i].format);
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = create_flip(&pair, &pack);
  run_between_copies(&pair, op, pack, dense);
  ASSERT_OK(frit_tensor_read(dense, texels, frit_desc_bytes(&desc)));
  for (int i = 0; i < HEIGHT * row; i++) {
    const int from = (HEIGHT - 1 - i / row) * row + i % row;
    ck_assert_double_eq(frit_element_get(type, texels, (size_t)i), from % PERIOD + 1);
  }
  frit_tensor_destroy(dense);
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
  pair_destroy(&pair);
}

TEST(two_tensors_of_one_image_overlap, ON_VULKAN) {
  Pair pair;
  pair_create(&pair, VK_FORMAT_R8G8B8A8_UNORM);
  Pair same = pair;
  same.images[1] = same.images[0];
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = create_flip(&same, &pack);
  ASSERT_REFUSED(frit_operator_run(op, pack, NULL, NULL), FRIT_ERROR_INVALID, "overlaps input");
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
  pair_destroy(&pair);
}

static void assert_no_alias(const FritVulkanImage *image, FritStatus status, const char *words) {
  FritTensor *tensor = NULL;
  ASSERT_REFUSED(frit_vulkan_tensor_alias(test_context(), image, &tensor), status, words);
  ck_assert_ptr_null(tensor);
}

/* Frit learns of an image from its infos, so each round changes those of a real one. */
TEST(what_cannot_be_aliased_is_said, ON_VULKAN) {
  Pair pair;
  pair_create(&pair, VK_FORMAT_R8G8B8A8_UNORM);
  const Pair real = pair;
  FritVulkanImage *image = &pair.images[1];
  assert_no_alias(NULL, FRIT_ERROR_INVALID, "is NULL");
  pair.create_info.tiling = VK_IMAGE_TILING_OPTIMAL;
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "tiling is not linear");
  pair = real;
  pair.create_info.format = VK_FORMAT_A2B10G10R10_UNORM_PACK32;
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "format 64");
  pair = real;
  pair.allocate_info.pNext = &(VkMemoryDedicatedAllocateInfo){
      .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = image->image};
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "dedicated");
  pair = real;
  pair.allocate_info.allocationSize = SPACING;
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "has 65536 bytes");
  pair = real;
  pair.allocate_info.memoryTypeIndex = VK_MAX_MEMORY_TYPES - 1;
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "memory type 31");
  pair = real;
  image->memory_offset += 4;
  assert_no_alias(image, FRIT_ERROR_UNSUPPORTED, "byte 65540");
  pair_destroy(&pair);
}
#endif
