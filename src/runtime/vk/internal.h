/* What the files of the Vulkan back end share. Most of its functions are those of `Backend`. */
#ifndef FRIT_RUNTIME_VK_INTERNAL_H
#define FRIT_RUNTIME_VK_INTERNAL_H

#include <pthread.h>
#include <shaderc/shaderc.h>
#include <stdatomic.h>
#include <volk.h>

#include "core/base/digest.h"
#include "core/base/status.h"
#include "core/graph/pack.h"
#include "frit/vulkan.h"
#include "runtime/backend.h"

/* Part of the disk cache's keys: it must change whenever program.c makes other binaries. */
#define COMPILER_SETTINGS "optimised"

#define TYPE_OF(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

enum {
  MAX_EXTENSIONS = 16,
  MAX_HELD_COMMANDS = 64,
  MAX_HELD_WAITS = 8,
  MAX_SEQUENCES = 8,
  MAPPABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
};

/* What a physical device has, and what Frit enables of it. It points into itself. */
typedef struct Abilities {
  VkPhysicalDevice handle;
  bool is_usable;
  Description description;

  VkPhysicalDeviceMemoryProperties memory;
  uint64_t max_allocation_bytes;
  uint32_t queue_family;
  uint32_t timestamp_bits;
  float timestamp_period_ns;
  bool can_require_subgroup_size;

  const char *extensions[MAX_EXTENSIONS];
  uint32_t extension_count;
  VkPhysicalDeviceFeatures2 features; /* The head of a chain through those below. */
  VkPhysicalDevice16BitStorageFeatures storage_16;
  VkPhysicalDevice8BitStorageFeatures storage_8;
  VkPhysicalDeviceShaderFloat16Int8Features narrow_arithmetic;
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
  VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_control;
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses;
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_products;
#if FRIT_WITH_COOPERATIVE_MATRIX
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV more_matrices;
#endif
} Abilities;

struct Driver {
  VkInstance instance;
  Abilities *devices;
  FritVulkanDevice host; /* Zero, unless the instance and the one device are a host's. */
};

/* The start of an object that must outlast the work in flight when it is given up. */
typedef struct Disposable {
  struct Disposable *next;
  void (*destroy)(Device *device, struct Disposable *object);
  void (*deliver)(struct Disposable *object); /* Optional: first, if that work has succeeded. */
} Disposable;

/* A timeline semaphore's value, or with zero a binary semaphore. */
typedef struct Signal {
  VkSemaphore semaphore;
  uint64_t value;
} Signal;

/* A kernel with its tensors, which can be recorded any number of times. */
typedef struct Dispatch {
  const Program *program;
  VkDescriptorSet set;
  uint32_t grid[2];
  bool needs_barrier;
  uint32_t address_count;
  VkDeviceAddress addresses[MAX_ADDRESSES];
} Dispatch;

typedef struct Run {
  uint64_t serial; /* No other run of the device ever has it. */
  Dispatch *dispatches;
  size_t count;
} Run;

typedef struct Held {
  VkCommandBuffer buffer;
  const Run *run; /* NULL unless that is all that the buffer holds. */
} Held;

typedef struct Joined Joined;

/* Runs that were once submitted one after another. */
typedef struct Sequence {
  Digest key;
  Joined *joined; /* NULL until they recur. */
} Sequence;

typedef struct Queue {
  VkQueue handle;
  pthread_mutex_t lock; /* Guards all of the queue, and its markers but for their fences' states. */
  Held held[MAX_HELD_COMMANDS]; /* For the next submission. */
  uint32_t held_count;
  Signal held_waits[MAX_HELD_WAITS];
  uint32_t held_wait_count;
  Disposable *held_disposables;
  Sequence sequences[MAX_SEQUENCES];
  size_t sequences_seen;
  Marker *oldest; /* The submissions in flight. */
  Marker *newest;
  Marker *spare;
  /* A submission or a wait has failed, so work that was accepted may never be done. No later call
   * may then succeed, or it could read that work's results. */
  bool is_lost;
} Queue;

/* A command buffer and its pool, which one thread at a time may use. */
typedef struct Commands {
  VkCommandPool pool;
  VkCommandBuffer buffer;
} Commands;

typedef struct Block Block;

/* Part of a block of memory. It must not move. */
typedef struct Allocation {
  struct Allocation *next;
  Block *block;
  VkDeviceMemory memory;
  uint64_t offset;
  uint64_t bytes;
  char *mapped; /* NULL if the host cannot reach it. */
} Allocation;

/* A thread that holds the queue's lock may take either of the others, and never the reverse. */
struct Device {
  const Abilities *abilities;
  const FritVulkanDevice *host;
  VkDevice handle;
  struct VolkDeviceTable vk;
  shaderc_compiler_t compiler;
  Queue queue;
  atomic_uint_least64_t last_serial;

  pthread_mutex_t memory_lock;
  Block *blocks;

  pthread_mutex_t transfer_lock;
  VkCommandPool transfer_pool;
};

struct Buffer {
  Disposable disposable;
  VkBuffer handle;
  bool is_borrowed;
  VkDeviceMemory aliased; /* A host's memory, if the buffer is bound to the start of that. */
  Allocation allocation;
};

struct Program {
  Disposable disposable;
  VkDescriptorSetLayout set_layout;
  VkPipelineLayout layout;
  VkPipeline pipeline;
};

/* The status for a result, with a message that names the call. */
FritStatus vulkan_status(VkResult result, const char *call);

/* Calls a function whose first parameter is the device. */
#define CALL(device, function, ...) \
  vulkan_status((device)->vk.function((device)->handle, __VA_ARGS__), #function)

/* Makes an object. A driver that fails may leave anything in the handle, so this empties it. */
#define CREATE(device, function, info, handle) \
  vulkan_keep_handle(CALL(device, function, info, NULL, handle), handle)
FritStatus vulkan_keep_handle(FritStatus status, void *handle);

FritStatus vulkan_driver_open(Driver **driver, size_t *device_count);
FritStatus vulkan_driver_adopt(const FritVulkanDevice *host, Driver **driver);
void vulkan_driver_close(Driver *driver);
bool vulkan_driver_describe(const Driver *driver, size_t index, Description *description);

/* Sets the device's handle, functions and queue: the host's, or new ones with all its abilities. */
FritStatus vulkan_driver_connect(const Driver *driver, Device *device);

/* Fills in all but `handle`. Only driver.c may call it, as it uses the instance's functions. */
FritStatus vulkan_find_abilities(const Driver *driver, Abilities *abilities);

/* Sets the features in `abilities` that the host enabled. They no longer form a chain. */
void vulkan_read_host_features(const VkDeviceCreateInfo *info, Abilities *abilities);
bool vulkan_host_has_extension(const VkDeviceCreateInfo *info, const char *name);

FritStatus vulkan_device_open(const Driver *driver, size_t index, FritTarget *target,
                              Device **device);
void vulkan_device_close(Device *device);

/* Makes the buffer's handle, with no memory. */
FritStatus vulkan_buffer_declare(Device *device, uint64_t bytes, bool has_address, Buffer *buffer,
                                 VkMemoryRequirements *needs);

FritStatus vulkan_buffer_create(Device *device, uint64_t bytes, Buffer **buffer);
void vulkan_buffer_destroy(Device *device, Buffer *buffer);
Location vulkan_buffer_locate(Device *device, Buffer *buffer);
FritStatus vulkan_buffer_write(Device *device, Range to, const void *data);
FritStatus vulkan_buffer_read(Device *device, Range from, void *data);
FritStatus vulkan_buffer_copy(Device *device, Range from, Range to);
FritStatus vulkan_buffer_map(Device *device, Range range, void **data);
FritStatus vulkan_buffer_unmap(Device *device, Range range, void *data);

/* In memory that has the flags `needed`, and also those `liked` if there is any such. */
FritStatus vulkan_memory_allocate(Device *device, VkMemoryRequirements needs,
                                  VkMemoryPropertyFlags needed, VkMemoryPropertyFlags liked,
                                  Allocation *allocation);
void vulkan_memory_free(Device *device, Allocation *allocation);
void vulkan_memory_destroy(Device *device);

FritStatus vulkan_program_compile(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                  Program **program);
FritStatus vulkan_program_load(Device *device, const FritKernelInfo *kernel, Binary binary,
                               Program **program);
void vulkan_program_destroy(Device *device, Program *program);

FritStatus vulkan_schedule_create(Device *device, const Plan *plan, Schedule **schedule);
void vulkan_schedule_destroy(Schedule *schedule);
FritStatus vulkan_schedule_run(Schedule *schedule);

FritStatus vulkan_queue_allow_timing(Device *device);
FritStatus vulkan_schedule_run_timed(Schedule *schedule, Stamps **stamps);
FritStatus vulkan_stamps_read(Device *device, const Stamps *stamps, Interval *intervals);
void vulkan_stamps_destroy(Device *device, Stamps *stamps);

/* Records a run into a host's command buffer. The caller destroys the pool, even after failure. */
FritStatus vulkan_schedule_record(Schedule *schedule, VkCommandBuffer commands,
                                  VkDescriptorPool *descriptors);

FritStatus vulkan_commands_create_pool(Device *device, VkCommandPool *pool);

/* Allocates the buffer from the pool, and starts recording it. */
FritStatus vulkan_commands_begin(Device *device, Commands *commands,
                                 VkCommandBufferUsageFlags usage);
FritStatus vulkan_commands_end(Device *device, const Commands *commands);

/* All earlier work in the stages `before`, of any submission, precedes later work in `after`. */
void vulkan_commands_barrier(Device *device, const Commands *commands, VkPipelineStageFlags before,
                             VkPipelineStageFlags after);

void vulkan_commands_dispatch(Device *device, const Commands *commands, const Dispatch *dispatch);

/* Its dispatches, with the barriers that they need. */
void vulkan_commands_run(Device *device, const Commands *commands, const Run *run);

/* Lists the buffers that do what the queue holds. The caller of both has the queue's lock. */
FritStatus vulkan_sequences_join(Device *device, VkCommandBuffer *buffers, uint32_t *count);
void vulkan_sequences_forget(Queue *queue);

/* Both add to the next submission. */
FritStatus vulkan_queue_hold(Device *device, Held held);
FritStatus vulkan_queue_wait(Device *device, Signal signal);

FritStatus vulkan_queue_signal(Device *device, Signal signal);
FritStatus vulkan_queue_flush(Device *device);
FritStatus vulkan_queue_finish(Device *device);
FritStatus vulkan_queue_mark(Device *device, Marker **marker);
FritStatus vulkan_marker_wait(Device *device, Marker *marker, uint64_t timeout_ns);
void vulkan_marker_destroy(Device *device, Marker *marker);

/* Destroys the object once all work so far is done. */
void vulkan_queue_dispose(Device *device, Disposable *object);
void vulkan_queue_destroy(Device *device);

#endif
