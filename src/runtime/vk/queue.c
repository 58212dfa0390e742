/* Submits command buffers, follows them by their fences, and destroys what they no longer use. */
#include <stdlib.h>

#include "core/base/clock.h"
#include "frit/event.h"
#include "runtime/vk/internal.h"

/* A blocked thread wakes some 20 µs late, which matters only to waits shorter than this. */
enum { POLLING_NS = 2000000 };

static const Signal NO_SIGNAL = {0};

/* One submission. Its fence is signalled after all earlier ones. */
struct Marker {
  Marker *next;
  VkFence fence;
  size_t owners; /* The queue while it is in flight, and each user. With none it is spare. */
  bool is_in_flight;
  Disposable *disposables;
};

/* The caller of each static function here holds the queue's lock. */

static FritStatus check_queue(const Queue *queue) {
  if (!queue->is_lost) return FRIT_OK;
  return frit_fail(FRIT_ERROR_DEVICE_LOST, "the context is lost: earlier work on it failed");
}

static FritStatus lose_queue(Queue *queue) {
  queue->is_lost = true;
  return frit_fail(FRIT_ERROR_DEVICE_LOST, "the context is lost: %s", frit_last_error());
}

static void destroy_all(Device *device, Disposable **list) {
  while (*list) {
    Disposable *object = *list;
    *list = object->next;
    if (!device->queue.is_lost && object->deliver) object->deliver(object);
    object->destroy(device, object);
  }
}

static void release(Queue *queue, Marker *marker) {
  if (--marker->owners > 0) return;
  marker->next = queue->spare;
  queue->spare = marker;
}

static void retire_oldest(Device *device) {
  Queue *queue = &device->queue;
  Marker *marker = queue->oldest;
  queue->oldest = marker->next;
  marker->is_in_flight = false;
  if (!queue->oldest) queue->newest = NULL;
  destroy_all(device, &marker->disposables);
  release(queue, marker);
}

static void retire_finished(Device *device) {
  while (device->queue.oldest &&
         device->vk.vkGetFenceStatus(device->handle, device->queue.oldest->fence) == VK_SUCCESS) {
    retire_oldest(device);
  }
}

/* Leaves a marker with an unsignalled fence first among the spares. */
static FritStatus ready_spare(Device *device) {
  Queue *queue = &device->queue;
  if (queue->spare) return CALL(device, vkResetFences, 1, &queue->spare->fence);
  Marker *marker = calloc(1, sizeof(*marker));
  if (!marker) return no_host_memory();
  const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  const FritStatus status = CREATE(device, vkCreateFence, &info, &marker->fence);
  if (status == FRIT_OK) {
    queue->spare = marker;
  } else {
    free(marker);
  }
  return status;
}

static FritStatus submit_with_fence(Device *device, Signal signal, VkFence fence) {
  const Queue *queue = &device->queue;
  VkCommandBuffer buffers[MAX_HELD_COMMANDS];
  uint32_t buffer_count = 0;
  TRY(vulkan_sequences_join(device, buffers, &buffer_count));
  VkSemaphore waits[MAX_HELD_WAITS];
  uint64_t values[MAX_HELD_WAITS];
  VkPipelineStageFlags stages[MAX_HELD_WAITS];
  bool has_timeline = signal.value != 0;
  for (size_t i = 0; i < queue->held_wait_count; i++) {
    waits[i] = queue->held_waits[i].semaphore;
    values[i] = queue->held_waits[i].value;
    stages[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    has_timeline |= values[i] != 0;
  }
  const VkTimelineSemaphoreSubmitInfo timeline = {
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = queue->held_wait_count,
      .pWaitSemaphoreValues = values,
      .signalSemaphoreValueCount = signal.semaphore ? 1 : 0,
      .pSignalSemaphoreValues = &signal.value};
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .pNext = has_timeline ? &timeline : NULL,
                             .waitSemaphoreCount = queue->held_wait_count,
                             .pWaitSemaphores = waits,
                             .pWaitDstStageMask = stages,
                             .commandBufferCount = buffer_count,
                             .pCommandBuffers = buffers,
                             .signalSemaphoreCount = timeline.signalSemaphoreValueCount,
                             .pSignalSemaphores = &signal.semaphore};
  const FritVulkanDevice *host = device->host;
  if (host->lock_queue) host->lock_queue(host->user_data);
  const VkResult result = device->vk.vkQueueSubmit(queue->handle, 1, &info, fence);
  if (host->unlock_queue) host->unlock_queue(host->user_data);
  return vulkan_status(result, "vkQueueSubmit");
}

static FritStatus submit_held(Device *device, Signal signal) {
  Queue *queue = &device->queue;
  TRY(check_queue(queue));
  if (!queue->held_count && !queue->held_wait_count && !signal.semaphore) return FRIT_OK;
  FritStatus status = ready_spare(device);
  Marker *marker = queue->spare;
  if (status == FRIT_OK) status = submit_with_fence(device, signal, marker->fence);
  queue->held_count = queue->held_wait_count = 0;
  if (status != FRIT_OK) return lose_queue(queue);
  queue->spare = marker->next;
  *marker = (Marker){.fence = marker->fence,
                     .owners = 1,
                     .is_in_flight = true,
                     .disposables = queue->held_disposables};
  queue->held_disposables = NULL;
  *(queue->newest ? &queue->newest->next : &queue->oldest) = marker;
  queue->newest = marker;
  retire_finished(device); /* Now, while the device is busy, rather than before it can start. */
  return FRIT_OK;
}

FritStatus vulkan_queue_hold(Device *device, Held held) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  FritStatus status = check_queue(queue);
  if (status == FRIT_OK) queue->held[queue->held_count++] = held;
  if (queue->held_count == MAX_HELD_COMMANDS) status = submit_held(device, NO_SIGNAL);
  (void)pthread_mutex_unlock(&queue->lock);
  return status;
}

/* Earlier work goes first, since the signal may itself depend on that. */
FritStatus vulkan_queue_wait(Device *device, Signal signal) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  const bool must_submit = queue->held_count || queue->held_wait_count == MAX_HELD_WAITS;
  const FritStatus status = must_submit ? submit_held(device, NO_SIGNAL) : check_queue(queue);
  if (status == FRIT_OK) queue->held_waits[queue->held_wait_count++] = signal;
  (void)pthread_mutex_unlock(&queue->lock);
  return status;
}

FritStatus vulkan_queue_signal(Device *device, Signal signal) {
  (void)pthread_mutex_lock(&device->queue.lock);
  const FritStatus status = submit_held(device, signal);
  (void)pthread_mutex_unlock(&device->queue.lock);
  return status;
}

FritStatus vulkan_queue_flush(Device *device) { return vulkan_queue_signal(device, NO_SIGNAL); }

FritStatus vulkan_queue_mark(Device *device, Marker **marker) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  const FritStatus status = submit_held(device, NO_SIGNAL);
  *marker = status == FRIT_OK ? queue->newest : NULL;
  if (*marker) (*marker)->owners++;
  (void)pthread_mutex_unlock(&queue->lock);
  return status;
}

FritStatus vulkan_queue_finish(Device *device) {
  Marker *marker = NULL;
  TRY(vulkan_queue_mark(device, &marker));
  if (!marker) return FRIT_OK;
  const FritStatus status = vulkan_marker_wait(device, marker, FRIT_FOREVER);
  vulkan_marker_destroy(device, marker);
  return status;
}

/* A CPU driver needs the core that polling would take. */
FritStatus vulkan_marker_wait(Device *device, Marker *marker, uint64_t timeout_ns) {
  const uint64_t polling_ns = device->abilities->description.target.is_cpu ? 0 : POLLING_NS;
  const uint64_t start = clock_ns();
  uint64_t waited = 0;
  while (waited < polling_ns && waited < timeout_ns &&
         device->vk.vkGetFenceStatus(device->handle, marker->fence) == VK_NOT_READY) {
    waited = clock_ns() - start;
  }
  uint64_t left = waited < timeout_ns ? timeout_ns - waited : 0;
  if (timeout_ns == FRIT_FOREVER) left = UINT64_MAX;
  FritStatus status = CALL(device, vkWaitForFences, 1, &marker->fence, VK_TRUE, left);
  if (status == FRIT_TIMEOUT) return status;

  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  status = status == FRIT_OK ? check_queue(queue) : lose_queue(queue);
  while (status == FRIT_OK && marker->is_in_flight) retire_oldest(device);
  (void)pthread_mutex_unlock(&queue->lock);
  return status;
}

void vulkan_marker_destroy(Device *device, Marker *marker) {
  (void)pthread_mutex_lock(&device->queue.lock);
  release(&device->queue, marker);
  (void)pthread_mutex_unlock(&device->queue.lock);
}

void vulkan_queue_dispose(Device *device, Disposable *object) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  retire_finished(device);
  if (queue->held_count || queue->newest) {
    Disposable **list = queue->held_count ? &queue->held_disposables : &queue->newest->disposables;
    object->next = *list;
    *list = object;
  } else {
    object->next = NULL;
    destroy_all(device, &object);
  }
  (void)pthread_mutex_unlock(&queue->lock);
}

/* It has no other user. Only a lost queue still has work. */
void vulkan_queue_destroy(Device *device) {
  Queue *queue = &device->queue;
  if (queue->newest)
    (void)device->vk.vkWaitForFences(device->handle, 1, &queue->newest->fence, VK_TRUE, UINT64_MAX);
  while (queue->oldest) retire_oldest(device);
  vulkan_sequences_forget(queue);
  destroy_all(device, &queue->held_disposables);
  while (queue->spare) {
    Marker *marker = queue->spare;
    queue->spare = marker->next;
    device->vk.vkDestroyFence(device->handle, marker->fence, NULL);
    free(marker);
  }
}
