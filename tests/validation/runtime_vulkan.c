/* Frit on a host's Vulkan device, with its buffers, semaphores and command buffers. */
#include "runtime_host.h"

#if FRIT_WITH_VULKAN
#include "runtime/context.h"
#include "runtime/vk/internal.h"

enum { HALF = FIXTURE_BYTES, BOTH = 2 * FIXTURE_BYTES };

#define ASSERT_SUCCESS(call) ck_assert_int_eq(call, VK_SUCCESS)

struct Host {
  FritVulkanDevice given;
  struct VolkDeviceTable vk;
  Fixture f;
  FritTensorPack *pack;

  /* These are zero until it lends them. */
  VkBuffer buffer;
  VkDeviceMemory memory;
  char *mapped;
  VkSemaphore gate;
};

/* ThreadSanitizer cannot see into a driver, so these counts stand for the queue. */
static struct {
  pthread_mutex_t lock;
  PFN_vkQueueSubmit submit;
  int submissions;
  int unlocked_submissions;
} the_queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local bool holds_the_lock;

static void lock_queue(void *lock) { holds_the_lock = pthread_mutex_lock(lock) == 0; }
static void unlock_queue(void *lock) { holds_the_lock = pthread_mutex_unlock(lock) != 0; }

static VkResult submit_counted(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                               VkFence fence) {
  the_queue.submissions++;
  the_queue.unlocked_submissions += !holds_the_lock;
  return the_queue.submit(queue, count, infos, fence);
}

static VkResult submit(const Host *host, VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  lock_queue(&the_queue.lock);
  const VkResult result = submit_counted(host->given.queue, 1, &info, fence);
  unlock_queue(&the_queue.lock);
  return result;
}

/* The instance that the tests' own context has found serves as the host's. */
static FritVulkanDevice hosts_instance(void) {
  const FritContext *context = test_context();
  const FritVulkanDevice given = {.size = sizeof(given),
                                  .instance = context->chosen->driver->instance,
                                  .api_version = VK_API_VERSION_1_3,
                                  .physical_device = context->device->abilities->handle,
                                  .queue_family = context->device->abilities->queue_family};
  volkLoadInstanceOnly(given.instance);
  return given;
}

/* `info` has what to enable. */
static void host_create(Host *host, VkDeviceCreateInfo info, uint32_t api_version) {
  *host = (Host){.given = hosts_instance()};
  FritVulkanDevice *given = &host->given;
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                         .queueFamilyIndex = given->queue_family,
                                         .queueCount = 1,
                                         .pQueuePriorities = &priority};
  info.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO;
  info.queueCreateInfoCount = 1;
  info.pQueueCreateInfos = &queue;
  ASSERT_SUCCESS(vkCreateDevice(given->physical_device, &info, NULL, &given->device));
  volkLoadDeviceTable(&host->vk, given->device);
  host->vk.vkGetDeviceQueue(given->device, given->queue_family, 0, &given->queue);
  given->api_version = api_version;
  given->create_info = &info;
  given->lock_queue = lock_queue;
  given->unlock_queue = unlock_queue;
  given->user_data = &the_queue.lock;
  FritContext *context = NULL;
  ASSERT_OK(frit_vulkan_context_create(given, NULL, &context));
  given->create_info = NULL;
  the_queue.submit = host->vk.vkQueueSubmit;
  context->device->vk.vkQueueSubmit = submit_counted;
  host->f = fixture_create(context);
  host->pack = fixture_pack(&host->f, 1);
}

static void host_destroy(Host *host) {
  frit_tensor_pack_destroy(host->pack);
  fixture_destroy(&host->f);
  frit_context_destroy(host->f.context);
  ck_assert(the_queue.submissions > 0 && the_queue.unlocked_submissions == 0 && !holds_the_lock);
  ASSERT_SUCCESS(host->vk.vkDeviceWaitIdle(host->given.device));
  host->vk.vkDestroySemaphore(host->given.device, host->gate, NULL);
  host->vk.vkDestroyBuffer(host->given.device, host->buffer, NULL);
  host->vk.vkFreeMemory(host->given.device, host->memory, NULL);
  host->vk.vkDestroyDevice(host->given.device, NULL);
}

static uint32_t features_with(VkDeviceCreateInfo info, uint32_t api_version) {
  Host host;
  host_create(&host, info, api_version);
  ASSERT_OK(frit_operator_run(host.f.op, host.pack, NULL, NULL));
  ck_assert(fixture_is_right(&host.f, host.pack, 1, 0));
  const uint32_t features = frit_context_target(host.f.context)->features;
  host_destroy(&host);
  return features;
}

TEST(the_target_has_what_the_host_enabled, ON_VULKAN) {
  const uint32_t all = frit_context_target(test_context())->features;
  ck_assert_uint_eq(features_with((VkDeviceCreateInfo){0}, VK_API_VERSION_1_1), 0);

  const FritVulkanDevice given = hosts_instance();
  FritVulkanFeatures *wanted = NULL;
  ASSERT_OK(frit_vulkan_features_create(given.instance, given.physical_device, &wanted));
  const VkDeviceCreateInfo advised = {.pNext = wanted->features,
                                      .enabledExtensionCount = wanted->extension_count,
                                      .ppEnabledExtensionNames = wanted->extensions};
  ck_assert_uint_eq(features_with(advised, VK_API_VERSION_1_3), all);
  ck_assert_uint_eq(features_with(advised, VK_API_VERSION_1_2),
                    all & ~FRIT_FEATURE_MATRIX_REDUCTIONS);
  frit_vulkan_features_destroy(wanted);

  const VkBool32 has_narrow = (all & FRIT_FEATURE_NARROW_STORAGE) != 0;
  VkPhysicalDeviceVulkan11Features first = {.sType = TYPE_OF(VULKAN_1_1_FEATURES),
                                            .storageBuffer16BitAccess = has_narrow};
  const VkPhysicalDeviceVulkan12Features second = {.sType = TYPE_OF(VULKAN_1_2_FEATURES),
                                                   .pNext = &first,
                                                   .storageBuffer8BitAccess = has_narrow};
  const VkPhysicalDeviceFeatures core = {.shaderInt64 = (all & FRIT_FEATURE_INT64) != 0};
  ck_assert_uint_eq(
      features_with((VkDeviceCreateInfo){.pNext = &second, .pEnabledFeatures = &core},
                    VK_API_VERSION_1_2),
      all & (FRIT_FEATURE_NARROW_STORAGE | FRIT_FEATURE_INT64 | FRIT_FEATURE_FLOAT_CONTROLS));
}

TEST(a_hosts_mistakes_are_named, ON_VULKAN) {
  Host host;
  host_create(&host, (VkDeviceCreateInfo){0}, 0);
  FritVulkanDevice given = host.given;
  FritContext *context = NULL;
  ASSERT_REFUSED(frit_vulkan_context_create(NULL, NULL, &context), FRIT_ERROR_INVALID, "instance");
  ASSERT_REFUSED(frit_vulkan_context_create(&given, NULL, &context), FRIT_ERROR_INVALID,
                 "create_info");
  given.create_info = &(VkDeviceCreateInfo){0};
  given.queue_family = UINT32_MAX;
  ASSERT_REFUSED(frit_vulkan_context_create(&given, NULL, &context), FRIT_ERROR_UNSUPPORTED,
                 "queue family");

  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  FritTensor *tensor = NULL;
  context = host.f.context;
  ASSERT_OK(frit_vulkan_tensor_buffer(frit_tensor_pack_get(host.pack, host.f.x), &buffer, &offset));
  ASSERT_REFUSED(frit_vulkan_tensor_wrap(context, buffer, 7, 0, &FRIT_DESC(FRIT_U8, 7), &tensor),
                 FRIT_ERROR_INVALID, "does not fit");
  ASSERT_OK(frit_vulkan_tensor_wrap(context, buffer, HALF, offset, &FIXTURE_DESC, &tensor));
  give(host.pack, host.f.y, FRIT_DESTINATION, tensor);
  ASSERT_REFUSED(frit_operator_run(host.f.op, host.pack, NULL, NULL), FRIT_ERROR_INVALID,
                 "overlaps");
  host_destroy(&host);
}

/* Frit knows nothing of a wrapped buffer's memory, so it maps such a tensor by a copy. */
TEST(wrapped_tensors_run_and_map, ON_VULKAN) {
  Host host;
  host_create(&host, (VkDeviceCreateInfo){0}, 0);
  FritTensor *memory = NULL;
  FritTensor *wrapped = NULL;
  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t offset = 0;
  ASSERT_OK(frit_tensor_create(host.f.context, &FRIT_DESC(FRIT_U8, BOTH), &memory));
  ASSERT_OK(frit_vulkan_tensor_buffer(memory, &buffer, &offset));
  ASSERT_OK(frit_vulkan_tensor_wrap(host.f.context, buffer, BOTH, HALF, &FIXTURE_DESC, &wrapped));
  void *data = NULL;
  ASSERT_OK(frit_tensor_map(wrapped, &data));
  fill_ramp(data, 9);
  ASSERT_OK(frit_tensor_unmap(wrapped));
  give(host.pack, host.f.x, FRIT_SOURCE, wrapped);
  ASSERT_OK(frit_operator_run(host.f.op, host.pack, NULL, NULL));
  ck_assert(fixture_is_right(&host.f, host.pack, 9, 0));

  ck_assert(frit_tensor_pack_remove(host.pack, host.f.x));
  float both[2][FIXTURE_LENGTH];
  ASSERT_OK(frit_tensor_read(memory, both, sizeof(both)));
  ck_assert(both[1][0] == 9);
  frit_tensor_destroy(memory);
  host_destroy(&host);
}

static VkSemaphore new_semaphore(const Host *host, VkSemaphoreType type) {
  const VkSemaphoreTypeCreateInfo kind = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = type};
  const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO,
                                      .pNext = &kind};
  VkSemaphore semaphore = VK_NULL_HANDLE;
  ASSERT_SUCCESS(host->vk.vkCreateSemaphore(host->given.device, &info, NULL, &semaphore));
  return semaphore;
}

static VkResult wait_on_host(const Host *host, VkSemaphore semaphore, uint64_t value, uint64_t ns) {
  const VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                    .semaphoreCount = 1,
                                    .pSemaphores = &semaphore,
                                    .pValues = &value};
  return host->vk.vkWaitSemaphores(host->given.device, &info, ns);
}

static void host_create_with_timelines(Host *host) {
  const VkPhysicalDeviceVulkan12Features timelines = {.sType = TYPE_OF(VULKAN_1_2_FEATURES),
                                                      .timelineSemaphore = VK_TRUE};
  host_create(host, (VkDeviceCreateInfo){.pNext = &timelines}, VK_API_VERSION_1_2);
}

enum { GATE_OPEN = 5 };

static void shut_gate(Host *host) {
  host->gate = new_semaphore(host, VK_SEMAPHORE_TYPE_TIMELINE);
  ASSERT_OK(frit_vulkan_wait_semaphore(host->f.context, host->gate, GATE_OPEN));
}

static void open_gate(Host *host) {
  const VkSemaphoreSignalInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
                                      .semaphore = host->gate,
                                      .value = GATE_OPEN};
  (void)host->vk.vkSignalSemaphore(host->given.device, &info);
}

TEST(a_run_waits_for_and_signals_semaphores_in_one_submission, ON_VULKAN) {
  Host host;
  host_create_with_timelines(&host);
  FritContext *context = host.f.context;
  VkSemaphore binary = new_semaphore(&host, VK_SEMAPHORE_TYPE_BINARY);
  VkSemaphore finished = new_semaphore(&host, VK_SEMAPHORE_TYPE_TIMELINE);
  ASSERT_OK(frit_vulkan_signal_semaphore(context, binary, 0));

  const int earlier = the_queue.submissions;
  ASSERT_OK(frit_vulkan_wait_semaphore(context, binary, 0));
  shut_gate(&host);
  ASSERT_OK(frit_operator_run(host.f.op, host.pack, FRIT_RUN_OPTIONS(.defer = true), NULL));
  ASSERT_OK(frit_vulkan_signal_semaphore(context, finished, 7));
  const VkResult early = wait_on_host(&host, finished, 7, SETTLING_NS);
  open_gate(&host);
  ck_assert_int_eq(early, VK_TIMEOUT);
  ck_assert_int_eq(the_queue.submissions, earlier + 1);
  ASSERT_SUCCESS(wait_on_host(&host, finished, 7, UINT64_MAX));
  ck_assert(fixture_is_right(&host.f, host.pack, 1, 0));

  host.vk.vkDestroySemaphore(host.given.device, binary, NULL);
  host.vk.vkDestroySemaphore(host.given.device, finished, NULL);
  host_destroy(&host);
}

TEST(a_recording_replays_after_its_operator_and_pack_are_gone, ON_VULKAN) {
  Host host;
  host_create(&host, (VkDeviceCreateInfo){0}, 0);
  Device *device = host.f.context->device;
  Commands commands = {0};
  ASSERT_OK(vulkan_commands_create_pool(device, &commands.pool));
  ASSERT_OK(vulkan_commands_begin(device, &commands, 0));
  FritVulkanRecording *recording = NULL;
  FritTensorPack *pack = fixture_pack(&host.f, 4);
  ck_assert(frit_tensor_pack_remove(pack, host.f.y));
  ASSERT_REFUSED(frit_vulkan_record(host.f.op, pack, commands.buffer, &recording),
                 FRIT_ERROR_INVALID, "output \"y\"");
  FritTensor *y = frit_tensor_pack_get(host.pack, host.f.y);
  ASSERT_OK(frit_tensor_pack_add(pack, host.f.y, FRIT_DESTINATION, y));
  ASSERT_OK(frit_vulkan_record(host.f.op, pack, commands.buffer, &recording));
  ASSERT_OK(vulkan_commands_end(device, &commands));
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(host.f.op);
  host.f.op = NULL;

  for (int round = 0; round < 2; round++) {
    ASSERT_OK(frit_tensor_write(y, (float[FIXTURE_LENGTH]){0}, HALF));
    ASSERT_SUCCESS(submit(&host, commands.buffer, VK_NULL_HANDLE));
    ck_assert(fixture_is_right(&host.f, host.pack, 4, 0));
  }
  host.vk.vkDestroyCommandPool(host.given.device, commands.pool, NULL);
  frit_vulkan_recording_destroy(recording);
  host_destroy(&host);
}

static FritStatus wrap(Host *host, uint64_t offset, const FritTensorDesc *desc,
                       FritTensor **tensor) {
  return frit_vulkan_tensor_wrap(host->f.context, host->buffer, HOST_BYTES, offset, desc, tensor);
}

/* With no bytes it is only the barrier that shows earlier work to the host. */
static bool record_write(const Host *host, Commands *commands, uint64_t offset, const void *data,
                         size_t bytes) {
  enum { WORKING = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };
  Device *device = host->f.context->device;
  if (vulkan_commands_create_pool(device, &commands->pool) ||
      vulkan_commands_begin(device, commands, 0)) {
    return false;
  }
  vulkan_commands_barrier(device, commands, WORKING, WORKING);
  if (bytes) host->vk.vkCmdUpdateBuffer(commands->buffer, host->buffer, offset, bytes, data);
  vulkan_commands_barrier(device, commands, WORKING, WORKING | VK_PIPELINE_STAGE_HOST_BIT);
  return !vulkan_commands_end(device, commands);
}

static bool write_memory(Host *host, uint64_t offset, const void *data, size_t bytes) {
  VkDevice device = host->given.device;
  const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  VkFence fence = VK_NULL_HANDLE;
  Commands commands = {0};
  const bool is_done = record_write(host, &commands, offset, data, bytes) &&
                       !host->vk.vkCreateFence(device, &info, NULL, &fence) &&
                       !submit(host, commands.buffer, fence) &&
                       !host->vk.vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX);
  host->vk.vkDestroyFence(device, fence, NULL);
  host->vk.vkDestroyCommandPool(device, commands.pool, NULL);
  return is_done;
}

static bool read_memory(Host *host, uint64_t offset, void *data, size_t bytes) {
  return write_memory(host, 0, NULL, 0) && memcpy(data, host->mapped + offset, bytes);
}

static Hosting hosting_of(Host *host) {
  Device *device = host->f.context->device;
  Buffer buffer = {0};
  VkMemoryRequirements needs;
  ASSERT_OK(vulkan_buffer_declare(device, HOST_BYTES, false, &buffer, &needs));
  host->buffer = buffer.handle;
  VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                               .allocationSize = needs.size};
  const VkMemoryType *types = device->abilities->memory.memoryTypes;
  while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
         (types[info.memoryTypeIndex].propertyFlags & MAPPABLE) != MAPPABLE) {
    info.memoryTypeIndex++;
  }
  ASSERT_OK(CREATE(device, vkAllocateMemory, &info, &host->memory));
  ASSERT_OK(CALL(device, vkBindBufferMemory, host->buffer, host->memory, 0));
  ASSERT_OK(CALL(device, vkMapMemory, host->memory, 0, HOST_BYTES, 0, (void **)&host->mapped));
  return (Hosting){host, host->f.context, wrap, write_memory, read_memory, shut_gate, open_gate};
}

/* With nothing enabled, a kernel stores an f16 by way of the word that holds it. */
TEST_LOOP(tensors_have_offsets_and_strides_in_a_buffer, ON_VULKAN, 2) {
  Host host;
  host_create(&host, (VkDeviceCreateInfo){0}, 0);
  assert_strides_are_kept(hosting_of(&host), _i ? FRIT_F16 : FRIT_F32);
  host_destroy(&host);
}

TEST_LOOP(an_unsignalled_semaphore_stalls_no_call, ON_VULKAN, GATED_WORK_COUNT) {
  Host host;
  host_create_with_timelines(&host);
  assert_nothing_stalls(hosting_of(&host), (GatedWork)_i);
  host_destroy(&host);
}

TEST(threads_share_the_hosts_queue, ON_VULKAN) {
  Host host;
  host_create(&host, (VkDeviceCreateInfo){0}, 0);
  assert_queue_is_shared(hosting_of(&host));
  host_destroy(&host);
}
#endif
