/* Post-processing with no copy. The host draws a frame into one linear image, and a data graph,
 * vulkan_image_filter.spvasm, embosses it into another. Writes both, side by side, to the picture
 * that the argument names, or to filtered.ppm. */
#include "vulkan_support.h"

enum { WIDTH = 250, HEIGHT = 200, CHANNELS = 4, COLOURS = 3, SHEET_WIDTH = 2 * WIDTH };

typedef uint8_t Sheet[HEIGHT][SHEET_WIDTH][CHANNELS];

static const char DRAW_RINGS[] =
    "#version 450\n"
    "layout(local_size_x = 10, local_size_y = 10) in;\n"
    "layout(binding = 0, rgba8) writeonly uniform image2D frame;\n"
    "void main() {\n"
    "  const vec2 at = vec2(gl_GlobalInvocationID.xy) / imageSize(frame);\n"
    "  const float ring = step(0.5, fract(8 * distance(at, vec2(0.5))));\n"
    "  imageStore(frame, ivec2(gl_GlobalInvocationID.xy), vec4(at * ring, 0.7 - ring / 2, 1));\n"
    "}\n";

/* [row][column][channel], as DEPTHWISE_CONV2D takes them. Alpha passes through. */
static const int8_t WEIGHTS[3][3][CHANNELS] = {{{-2, -2, -2, 0}, {-1, -1, -1, 0}, {0}},
                                               {{-1, -1, -1, 0}, {1, 1, 1, 1}, {1, 1, 1, 0}},
                                               {{0}, {1, 1, 1, 0}, {2, 2, 2, 0}}};

typedef struct Frame {
  VkImage image;
  VkDeviceMemory memory;
  VkImageView view;
  FritTensor *tensor; /* Over the same memory. */
} Frame;

/* Also records its change to the general layout, in which alone an image may be aliased. */
static Frame frame_create(const Host *host) {
  VkDevice device = host->gpu.device;
  const VkImageCreateInfo *info =
      INFO(VkImageCreateInfo, IMAGE_CREATE, .imageType = VK_IMAGE_TYPE_2D,
           .format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {WIDTH, HEIGHT, 1}, .mipLevels = 1,
           .arrayLayers = 1, .samples = VK_SAMPLE_COUNT_1_BIT, .tiling = VK_IMAGE_TILING_LINEAR,
           .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  if (vkGetPhysicalDeviceImageFormatProperties(host->gpu.physical_device, info->format,
                                               info->imageType, info->tiling, info->usage, 0,
                                               &(VkImageFormatProperties){0}) != VK_SUCCESS) {
    require(frit_fail(FRIT_ERROR_UNSUPPORTED, "this device's shaders cannot write a linear image"));
  }
  Frame frame;
  VkMemoryRequirements needs;
  require_vk(vkCreateImage(device, info, NULL, &frame.image));
  vkGetImageMemoryRequirements(device, frame.image, &needs);
  const VkMemoryAllocateInfo allocation =
      allocation_for(host, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  require_vk(vkAllocateMemory(device, &allocation, NULL, &frame.memory));
  require_vk(vkBindImageMemory(device, frame.image, frame.memory, 0));

  const FritVulkanImage *lent =
      FRIT_VULKAN_IMAGE(.image = frame.image, .create_info = info, .memory = frame.memory,
                        .allocate_info = &allocation);
  require(frit_vulkan_tensor_alias(host->context, lent, &frame.tensor));

  const VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  const VkImageViewCreateInfo *view =
      INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE, .image = frame.image,
           .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = info->format, .subresourceRange = whole);
  require_vk(vkCreateImageView(device, view, NULL, &frame.view));
  const VkImageMemoryBarrier change = {.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       .dstAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                       .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                       .image = frame.image,
                                       .subresourceRange = whole};
  vkCmdPipelineBarrier(host->commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, NULL, 0, NULL, 1, &change);
  return frame;
}

static void frame_destroy(const Host *host, const Frame *frame) {
  vkDestroyImageView(host->gpu.device, frame->view, NULL);
  vkDestroyImage(host->gpu.device, frame->image, NULL);
  vkFreeMemory(host->gpu.device, frame->memory, NULL);
}

/* Stands for presenting the frames: it reads them as images. */
static void record_readback(const Host *host, const Frame frames[2], const Buffer *sheet) {
  record_barrier(host, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT);
  for (VkDeviceSize i = 0; i < 2; i++) {
    const VkBufferImageCopy copy = {.bufferOffset = i * WIDTH * CHANNELS,
                                    .bufferRowLength = SHEET_WIDTH,
                                    .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                    .imageExtent = {WIDTH, HEIGHT, 1}};
    if (i) record_barrier(host, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT);
    vkCmdCopyImageToBuffer(host->commands, frames[i].image, VK_IMAGE_LAYOUT_GENERAL, sheet->handle,
                           1, &copy);
  }
}

static int count_wrong(Sheet sheet, int row, int column, int channel) {
  int sum = 0;
  for (int tap = 0; tap < 9; tap++) {
    const int down = row + tap / 3 - 1;
    const int across = column + tap % 3 - 1;
    if (down < 0 || down >= HEIGHT || across < 0 || across >= WIDTH) continue;
    sum += sheet[down][across][channel] * WEIGHTS[tap / 3][tap % 3][channel];
  }
  return sheet[row][WIDTH + column][channel] != (sum < 0 ? 0 : sum > UINT8_MAX ? UINT8_MAX : sum);
}

static void write_picture(Sheet sheet, const char *path) {
  FILE *file = fopen(path, "wb");
  bool is_written = file && fprintf(file, "P6\n%d %d\n255\n", SHEET_WIDTH, HEIGHT) > 0;
  for (int i = 0; is_written && i < HEIGHT * SHEET_WIDTH; i++) {
    is_written = fwrite(sheet[i / SHEET_WIDTH][i % SHEET_WIDTH], COLOURS, 1, file) == 1;
  }
  if (!file || fclose(file) != 0 || !is_written) {
    require(frit_fail(FRIT_ERROR_INVALID, "cannot write \"%s\"", path));
  }
  printf("picture: %s\n", path);
}

int main(int argc, char **argv) {
  const Host host = host_create();
  const Frame frames[] = {frame_create(&host), frame_create(&host)};
  const Shader draw = shader_create(&host, DRAW_RINGS, VK_NULL_HANDLE, frames[0].view);
  const Buffer sheet = buffer_create(&host, sizeof(Sheet), VK_BUFFER_USAGE_TRANSFER_DST_BIT);

  /* The tensors' descriptors give the graph its shapes, and the images' row pitches. */
  FritSpirvModule *module = load_module(argv[0], NULL);
  FritSpirvTensor input = {.desc = frit_tensor_desc(frames[0].tensor)};
  FritSpirvTensor output = {.desc = frit_tensor_desc(frames[1].tensor)};
  FritOperatorGraph *graph = NULL;
  require(frit_spirv_import(module, &input, &(FritSpirvTensor){.data = WEIGHTS}, &output, &graph));
  FritCompositeOperator *op = compile_graph(host.context, graph);
  require(frit_operator_prepare(op, NULL));
  FritTensorPack *tensors = pack_of(input.id, frames[0].tensor, output.id, frames[1].tensor);

  FritVulkanRecording *recording = NULL;
  record_shader(&host, &draw, WIDTH / 10, HEIGHT / 10);
  require(frit_vulkan_record(op, tensors, host.commands, &recording));
  record_readback(&host, frames, &sheet);
  submit_and_wait(&host);

  int wrong = 0;
  for (int i = 0; i < HEIGHT * WIDTH * CHANNELS; i++) {
    wrong += count_wrong(sheet.mapped, i / CHANNELS / WIDTH, i / CHANNELS % WIDTH, i % CHANNELS);
  }
  write_picture(sheet.mapped, argc > 1 ? argv[1] : "filtered.ppm");

  frit_vulkan_recording_destroy(recording);
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_spirv_destroy(module);
  buffer_destroy(&host, &sheet);
  shader_destroy(&host, &draw);
  for (int i = 0; i < 2; i++) frame_destroy(&host, &frames[i]);
  host_destroy(&host);
  return verdict(wrong, HEIGHT * WIDTH * CHANNELS);
}
