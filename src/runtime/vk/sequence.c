/* Joins runs that follow one another into one command buffer, since each buffer costs a GPU about
 * as much as a small kernel. Recording costs the host, so a sequence is joined when it recurs. */
#include <stdlib.h>

#include "runtime/vk/internal.h"

enum { MAX_JOINED_DISPATCHES = 64 }; /* Of one run. A longer one gains too little. */

struct Joined {
  Disposable disposable;
  Commands commands;
};

static void destroy_joined(Device *device, Disposable *object) {
  device->vk.vkDestroyCommandPool(device->handle, ((Joined *)object)->commands.pool, NULL);
  free(object);
}

static FritStatus record_joined(Device *device, const Held *held, size_t count,
                                Commands *commands) {
  TRY(vulkan_commands_create_pool(device, &commands->pool));
  TRY(vulkan_commands_begin(device, commands, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT));
  for (size_t i = 0; i < count; i++) vulkan_commands_run(device, commands, held[i].run);
  return vulkan_commands_end(device, commands);
}

static FritStatus join(Device *device, const Held *held, size_t count, Sequence *sequence) {
  Joined *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->disposable.destroy = destroy_joined;
  const FritStatus status = record_joined(device, held, count, &made->commands);
  if (status == FRIT_OK) {
    sequence->joined = made;
  } else {
    destroy_joined(device, &made->disposable);
  }
  return status;
}

static void forget(Queue *queue, Sequence *sequence) {
  if (!sequence->joined) return;
  sequence->joined->disposable.next = queue->held_disposables;
  queue->held_disposables = &sequence->joined->disposable;
  sequence->joined = NULL;
}

/* NULL if these runs are new, and then they take the place of the oldest sequence. */
static Sequence *recall(Queue *queue, const Held *held, size_t count) {
  Digest key = {0};
  for (size_t i = 0; i < count; i++) key = digest_add(key, &held[i].run->serial, sizeof(uint64_t));
  for (size_t i = 0; i < MAX_SEQUENCES; i++) {
    if (digest_equal(queue->sequences[i].key, key)) return &queue->sequences[i];
  }
  Sequence *oldest = &queue->sequences[queue->sequences_seen++ % MAX_SEQUENCES];
  forget(queue, oldest);
  oldest->key = key;
  return NULL;
}

static size_t count_short_runs(const Held *held, const Held *end) {
  const Held *at = held;
  while (at < end && at->run && at->run->count <= MAX_JOINED_DISPATCHES) at++;
  return (size_t)(at - held);
}

FritStatus vulkan_sequences_join(Device *device, VkCommandBuffer *buffers, uint32_t *count) {
  Queue *queue = &device->queue;
  const Held *end = queue->held + queue->held_count;
  *count = 0;
  for (const Held *held = queue->held; held < end;) {
    const size_t runs = count_short_runs(held, end);
    Sequence *sequence = runs > 1 ? recall(queue, held, runs) : NULL;
    if (sequence && !sequence->joined) TRY(join(device, held, runs, sequence));
    if (sequence) {
      buffers[(*count)++] = sequence->joined->commands.buffer;
      held += runs;
    } else {
      const Held *next = held + (runs ? runs : 1);
      while (held < next) buffers[(*count)++] = held++->buffer;
    }
  }
  return FRIT_OK;
}

void vulkan_sequences_forget(Queue *queue) {
  for (size_t i = 0; i < MAX_SEQUENCES; i++) forget(queue, &queue->sequences[i]);
}
