/* Submits command buffers, follows them by their fences, and destroys what they no longer use. */
#include <stdlib.h>

#include "frit/event.h"
#include "runtime/clock.h"
#include "runtime/vk/internal.h"

/* A blocked thread wakes some 20 µs late, which matters only to waits shorter than this. */
enum { POLLING_NS = 2000000 };

/* One submission. Its fence is signalled after all earlier ones. */
struct Marker {
  Marker *next;
  VkFence fence;
  size_t owners; /* The queue while it is in flight, and each user. With none it is spare. */
  Disposable *disposables;
};

/* The caller of each static function here holds the queue's lock. */

static void destroy_all(Device *device, Disposable **list) {
  while (*list) {
    Disposable *object = *list;
    *list = object->next;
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
  const FritStatus status = CALL(device, vkCreateFence, &info, NULL, &marker->fence);
  if (status == FRIT_OK) {
    queue->spare = marker;
  } else {
    free(marker);
  }
  return status;
}

/* What fails to be submitted is dropped. */
static FritStatus submit_held(Device *device) {
  Queue *queue = &device->queue;
  if (queue->held_count == 0) return FRIT_OK;
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = queue->held_count,
                             .pCommandBuffers = queue->held};
  queue->held_count = 0;
  TRY(ready_spare(device));
  Marker *marker = queue->spare;
  TRY(vulkan_status(device->vk.vkQueueSubmit(queue->handle, 1, &info, marker->fence),
                    "vkQueueSubmit"));
  queue->spare = marker->next;
  *marker = (Marker){.fence = marker->fence, .owners = 1, .disposables = queue->held_disposables};
  queue->held_disposables = NULL;
  *(queue->newest ? &queue->newest->next : &queue->oldest) = marker;
  queue->newest = marker;
  retire_finished(device); /* Now, while the device is busy, rather than before it can start. */
  return FRIT_OK;
}

FritStatus vulkan_queue_hold(Device *device, const Commands *commands) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  queue->held[queue->held_count++] = commands->buffer;
  const FritStatus status = queue->held_count == MAX_HELD_COMMANDS ? submit_held(device) : FRIT_OK;
  (void)pthread_mutex_unlock(&queue->lock);
  return status;
}

FritStatus vulkan_queue_flush(Device *device) {
  (void)pthread_mutex_lock(&device->queue.lock);
  const FritStatus status = submit_held(device);
  (void)pthread_mutex_unlock(&device->queue.lock);
  return status;
}

FritStatus vulkan_queue_mark(Device *device, Marker **marker) {
  Queue *queue = &device->queue;
  (void)pthread_mutex_lock(&queue->lock);
  const FritStatus status = submit_held(device);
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
  TRY(CALL(device, vkWaitForFences, 1, &marker->fence, VK_TRUE, left));

  (void)pthread_mutex_lock(&device->queue.lock);
  retire_finished(device);
  (void)pthread_mutex_unlock(&device->queue.lock);
  return FRIT_OK;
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
    object->destroy(device, object);
  }
  (void)pthread_mutex_unlock(&queue->lock);
}

/* The device is idle, and has no other user. */
void vulkan_queue_destroy(Device *device) {
  Queue *queue = &device->queue;
  while (queue->oldest) retire_oldest(device);
  destroy_all(device, &queue->held_disposables);
  while (queue->spare) {
    Marker *marker = queue->spare;
    queue->spare = marker->next;
    device->vk.vkDestroyFence(device->handle, marker->fence, NULL);
    free(marker);
  }
}
