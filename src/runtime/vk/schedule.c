/* Records a plan once for each set of tensors that it meets, and replays that. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "runtime/vk/internal.h"

enum { MAX_RECORDINGS = 32, COMPUTE = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT };

/* It never changes, so any number of its runs may be in flight. `Stamps` are a timed one. */
typedef struct Recording {
  Disposable disposable;
  Commands commands;
  VkDescriptorPool descriptors;
  VkQueryPool timestamps; /* Only if it is timed: one before the kernels, and one after each. */
  Run run;
  Range externals[]; /* What it was recorded for. */
} Recording;

struct Schedule {
  Device *device;
  const Plan *plan;
  Recording *recordings[MAX_RECORDINGS]; /* The most recently used first. */
  size_t recording_count;
};

static FritStatus create_descriptor_pool(Device *device, const Plan *plan, VkDescriptorPool *pool) {
  VkDescriptorPoolSize size = {.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  for (size_t i = 0; i < plan->launch_count; i++) {
    size.descriptorCount += plan->launches[i].slot_count;
  }
  const VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = (uint32_t)plan->launch_count,
                                           .poolSizeCount = 1,
                                           .pPoolSizes = &size};
  return CREATE(device, vkCreateDescriptorPool, &info, pool);
}

static void write_descriptor(Device *device, VkDescriptorSet set, uint32_t slot, Range range) {
  const VkDescriptorBufferInfo buffer = {
      .buffer = range.buffer->handle,
      .offset = range.offset,
      .range = (VkDeviceSize)round_up((int64_t)range.bytes, WORD_BYTES)};
  const VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = slot,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &buffer};
  device->vk.vkUpdateDescriptorSets(device->handle, 1, &write, 0, NULL);
}

static VkDeviceAddress address_of(Device *device, Range range) {
  const VkBufferDeviceAddressInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                          .buffer = range.buffer->handle};
  /* A host may have enabled the feature as part of Vulkan 1.2, without the extension. */
  const PFN_vkGetBufferDeviceAddress get = device->vk.vkGetBufferDeviceAddressKHR
                                               ? device->vk.vkGetBufferDeviceAddressKHR
                                               : device->vk.vkGetBufferDeviceAddress;
  return get(device->handle, &info) + range.offset;
}

static FritStatus bind_launch(Device *device, const Launch *launch, VkDescriptorPool descriptors,
                              Dispatch *dispatch) {
  *dispatch = (Dispatch){.program = launch->program,
                         .grid = {launch->kernel->grid[0], launch->kernel->grid[1]},
                         .needs_barrier = launch->needs_barrier};
  const VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                            .descriptorPool = descriptors,
                                            .descriptorSetCount = 1,
                                            .pSetLayouts = &dispatch->program->set_layout};
  TRY(CALL(device, vkAllocateDescriptorSets, &info, &dispatch->set));
  uint64_t addressed = launch->kernel->addressed_slots;
  for (uint32_t slot = 0; slot < launch->slot_count; slot++, addressed >>= 1) {
    if (addressed & 1) {
      dispatch->addresses[dispatch->address_count++] = address_of(device, *launch->slots[slot]);
    } else {
      write_descriptor(device, dispatch->set, slot, *launch->slots[slot]);
    }
  }
  return FRIT_OK;
}

/* The caller frees the dispatches and destroys the pool, even after a failure. */
static FritStatus bind_run(Device *device, const Plan *plan, VkDescriptorPool *descriptors,
                           Run *run) {
  *run = (Run){++device->last_serial, calloc(plan->launch_count, sizeof(Dispatch)),
               plan->launch_count};
  if (!run->dispatches) return no_host_memory();
  TRY(create_descriptor_pool(device, plan, descriptors));
  for (size_t i = 0; i < run->count; i++) {
    TRY(bind_launch(device, &plan->launches[i], *descriptors, &run->dispatches[i]));
  }
  return FRIT_OK;
}

static FritStatus record_run(Device *device, Recording *recording) {
  vulkan_commands_run(device, &recording->commands, &recording->run);
  return FRIT_OK;
}

static FritStatus record_timed_run(Device *device, Recording *recording) {
  const Run *run = &recording->run;
  const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = (uint32_t)run->count + 1};
  TRY(CREATE(device, vkCreateQueryPool, &info, &recording->timestamps));
  VkCommandBuffer commands = recording->commands.buffer;
  device->vk.vkCmdResetQueryPool(commands, recording->timestamps, 0, info.queryCount);
  for (uint32_t i = 0; i < info.queryCount; i++) {
    vulkan_commands_barrier(device, &recording->commands, COMPUTE, COMPUTE);
    device->vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                   recording->timestamps, i);
    if (i < run->count) vulkan_commands_dispatch(device, &recording->commands, &run->dispatches[i]);
  }
  return FRIT_OK;
}

static void destroy_recording(Device *device, Disposable *object) {
  Recording *recording = (Recording *)object;
  device->vk.vkDestroyCommandPool(device->handle, recording->commands.pool, NULL);
  device->vk.vkDestroyDescriptorPool(device->handle, recording->descriptors, NULL);
  device->vk.vkDestroyQueryPool(device->handle, recording->timestamps, NULL);
  free(recording->run.dispatches);
  free(recording);
}

typedef FritStatus Recorder(Device *device, Recording *recording);

static FritStatus fill_recording(Device *device, const Plan *plan, Recorder *record,
                                 Recording *recording) {
  TRY(bind_run(device, plan, &recording->descriptors, &recording->run));
  TRY(vulkan_commands_create_pool(device, &recording->commands.pool));
  TRY(vulkan_commands_begin(device, &recording->commands,
                            VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT));
  TRY(record(device, recording));
  return vulkan_commands_end(device, &recording->commands);
}

static FritStatus create_recording(const Schedule *schedule, Recorder *record,
                                   Recording **recording) {
  const Plan *plan = schedule->plan;
  const size_t key_bytes = plan->external_count * sizeof(Range);
  Recording *made = calloc(1, sizeof(*made) + key_bytes);
  if (!made) return no_host_memory();
  made->disposable.destroy = destroy_recording;
  if (key_bytes) memcpy(made->externals, plan->externals, key_bytes);
  const FritStatus status = fill_recording(schedule->device, plan, record, made);
  if (status == FRIT_OK) {
    *recording = made;
  } else {
    destroy_recording(schedule->device, &made->disposable);
  }
  return status;
}

FritStatus vulkan_schedule_create(Device *device, const Plan *plan, Schedule **schedule) {
  *schedule = calloc(1, sizeof(Schedule));
  if (!*schedule) return no_host_memory();
  **schedule = (Schedule){.device = device, .plan = plan};
  return FRIT_OK;
}

static void drop_last_recording(Schedule *schedule) {
  Recording *last = schedule->recordings[--schedule->recording_count];
  vulkan_queue_dispose(schedule->device, &last->disposable);
}

void vulkan_schedule_destroy(Schedule *schedule) {
  while (schedule->recording_count > 0) drop_last_recording(schedule);
  free(schedule);
}

/* The place of the recording for the tensors now bound, or the count if there is none. */
static size_t find_recording(const Schedule *schedule) {
  const Plan *plan = schedule->plan;
  const size_t key_bytes = plan->external_count * sizeof(Range);
  size_t at = 0;
  while (at < schedule->recording_count &&
         memcmp(schedule->recordings[at]->externals, plan->externals, key_bytes) != 0) {
    at++;
  }
  return at;
}

FritStatus vulkan_schedule_run(Schedule *schedule) {
  Recording **recordings = schedule->recordings;
  size_t at = find_recording(schedule);
  if (at == schedule->recording_count) {
    if (at == MAX_RECORDINGS) drop_last_recording(schedule);
    TRY(create_recording(schedule, record_run, &recordings[schedule->recording_count]));
    at = schedule->recording_count++;
  }
  Recording *chosen = recordings[at];
  for (; at > 0; at--) recordings[at] = recordings[at - 1];
  recordings[0] = chosen;
  return vulkan_queue_hold(schedule->device, (Held){chosen->commands.buffer, &chosen->run});
}

FritStatus vulkan_schedule_record(Schedule *schedule, VkCommandBuffer commands,
                                  VkDescriptorPool *descriptors) {
  Device *device = schedule->device;
  Run run = {0};
  const FritStatus status = bind_run(device, schedule->plan, descriptors, &run);
  if (status == FRIT_OK) {
    vulkan_commands_run(device, &(Commands){.buffer = commands}, &run);
    vulkan_commands_barrier(device, &(Commands){.buffer = commands}, COMPUTE, COMPUTE);
  }
  free(run.dispatches);
  return status;
}

FritStatus vulkan_queue_allow_timing(Device *device) {
  if (device->abilities->timestamp_bits > 0) return FRIT_OK;
  return frit_fail(FRIT_ERROR_UNSUPPORTED, "the device's queue has no timestamps");
}

FritStatus vulkan_schedule_run_timed(Schedule *schedule, Stamps **stamps) {
  Recording *recording = NULL;
  TRY(create_recording(schedule, record_timed_run, &recording));
  const FritStatus status = vulkan_queue_hold(schedule->device, (Held){recording->commands.buffer});
  if (status == FRIT_OK) {
    *stamps = (Stamps *)recording;
  } else {
    vulkan_queue_dispose(schedule->device, &recording->disposable);
  }
  return status;
}

/* A double cannot hold every timestamp, so only the first one's is rounded. */
FritStatus vulkan_stamps_read(Device *device, const Stamps *stamps, Interval *intervals) {
  const Recording *recording = (const Recording *)stamps;
  const double period_ns = device->abilities->timestamp_period_ns;
  const uint64_t valid =
      UINT64_MAX >> (sizeof(valid) * CHAR_BIT - device->abilities->timestamp_bits);
  for (uint32_t i = 0; i < recording->run.count; i++) {
    uint64_t ticks[2];
    TRY(CALL(device, vkGetQueryPoolResults, recording->timestamps, i, 2, sizeof(ticks), ticks,
             sizeof(ticks[0]), VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    const uint64_t start_ns =
        i ? intervals[i - 1].end_ns : (uint64_t)((double)(ticks[0] & valid) * period_ns);
    const uint64_t elapsed_ns = (uint64_t)((double)((ticks[1] - ticks[0]) & valid) * period_ns);
    intervals[i] = (Interval){start_ns, start_ns + elapsed_ns};
  }
  return FRIT_OK;
}

void vulkan_stamps_destroy(Device *device, Stamps *stamps) {
  vulkan_queue_dispose(device, &((Recording *)stamps)->disposable);
}
