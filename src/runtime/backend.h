/* The table behind which OpenCL and Vulkan look alike.
 *
 * Arguments are checked above this table, never below it. A back end does its work in the order of
 * the calls, allows several threads on a device but one at a time on a schedule, and lets anything
 * be destroyed while work that uses it is in flight. */
#ifndef FRIT_RUNTIME_BACKEND_H
#define FRIT_RUNTIME_BACKEND_H

#include "core/graph/pack.h"
#include "frit/context.h"
#include "frit/workload.h"

/* Each back end has its own definition of these. */
typedef struct Driver Driver;     /* A loader and the devices that it found. */
typedef struct Device Device;     /* One of them, open, with its queue. */
typedef struct Buffer Buffer;     /* Device memory. */
typedef struct Program Program;   /* A compiled source. */
typedef struct Schedule Schedule; /* A plan, ready to be enqueued. */
typedef struct Marker Marker;     /* A point in the queue. */
typedef struct Stamps Stamps;     /* The device's clock around each launch of one run. */

enum {
  DESCRIPTION_TEXT_BYTES = 640,
  WORD_BYTES = 4, /* Kernels may reach narrow elements through the words that hold them. */
};

typedef struct Description {
  FritDeviceKind kind;
  char name[DESCRIPTION_TEXT_BYTES];
  char driver[DESCRIPTION_TEXT_BYTES];
  char compiler[DESCRIPTION_TEXT_BYTES]; /* Whatever else decides what a source compiles to. */
  FritTarget target;
  uint64_t binding_alignment;
  uint32_t max_compilers; /* Threads that should compile at once, or 0 for any number. */
} Description;

/* Part of a buffer. It has no padding, so that `memcmp` compares two. */
typedef struct Range {
  Buffer *buffer;
  uint64_t serial; /* Tells the buffer from an earlier one that had its address. */
  uint64_t offset;
  uint64_t bytes;
} Range;

/* Where bytes really are, whichever of a host's handles leads to them. */
typedef struct Location {
  uint64_t space; /* Addresses compare only within one. */
  uint64_t address;
  bool is_read_only;
} Location;

typedef struct Launch {
  const FritKernelInfo *kernel;
  const Program *program;
  const Range **slots;
  uint32_t slot_count;
  bool needs_barrier; /* Without one, it may overlap the launches since the last. */
} Launch;

/* The kernels of one stage. Only the ranges in `externals` may change between runs. */
typedef struct Plan {
  const Launch *launches;
  size_t launch_count;
  const Range *externals;
  size_t external_count;
} Plan;

/* A compiled program as bytes, from `malloc`. */
typedef struct Binary {
  char *bytes;
  size_t size;
} Binary;

/* On the device's clock, which has an origin of its own. */
typedef struct Interval {
  uint64_t start_ns;
  uint64_t end_ns;
} Interval;

typedef struct Backend {
  FritApi api;
  /* Its drivers for CPUs compile a kernel at the first launch, and cache that themselves. Asking
   * them for a binary compiles everything twice. */
  bool has_own_cache_on_cpus;

  FritStatus (*driver_open)(Driver **driver, size_t *device_count);
  void (*driver_close)(Driver *driver);
  /* False for a device that is below the baseline. */
  bool (*driver_describe)(const Driver *driver, size_t index, Description *description);

  /* Corrects `target` by what only an open device can tell. */
  FritStatus (*device_open)(const Driver *driver, size_t index, FritTarget *target,
                            Device **device);
  void (*device_close)(Device *device); /* After its queue has finished. */

  /* Sizes are never zero. Copies are enqueued like runs, and use `data` until they are done. */
  FritStatus (*buffer_create)(Device *device, uint64_t bytes, Buffer **buffer);
  void (*buffer_destroy)(Device *device, Buffer *buffer);
  Location (*buffer_locate)(Device *device, Buffer *buffer);
  FritStatus (*buffer_write)(Device *device, Range to, const void *data);
  FritStatus (*buffer_read)(Device *device, Range from, void *data);
  FritStatus (*buffer_copy)(Device *device, Range from, Range to);
  /* Waits for all work, or leaves `data` alone if the host cannot reach the buffer. */
  FritStatus (*buffer_map)(Device *device, Range range, void **data);
  FritStatus (*buffer_unmap)(Device *device, Range range, void *data);

  /* Also fills `binary`, unless that is NULL or the driver gives none. */
  FritStatus (*program_compile)(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                Program **program);
  FritStatus (*program_load)(Device *device, const FritKernelInfo *kernel, Binary binary,
                             Program **program);
  void (*program_destroy)(Device *device, Program *program);

  /* `plan` outlives the schedule. A run may be held back until the queue is next flushed. */
  FritStatus (*schedule_create)(Device *device, const Plan *plan, Schedule **schedule);
  void (*schedule_destroy)(Schedule *schedule);
  FritStatus (*schedule_run)(Schedule *schedule);

  /* A run with no two launches overlapping, after `queue_allow_timing`. Its stamps may outlive the
   * schedule, and give an interval for each launch once it is done. */
  FritStatus (*queue_allow_timing)(Device *device);
  FritStatus (*schedule_run_timed)(Schedule *schedule, Stamps **stamps);
  FritStatus (*stamps_read)(Device *device, const Stamps *stamps, Interval *intervals);
  void (*stamps_destroy)(Device *device, Stamps *stamps);

  /* Finishing and marking flush too. The marker is NULL if all work is done already. */
  FritStatus (*queue_flush)(Device *device);
  FritStatus (*queue_finish)(Device *device);
  FritStatus (*queue_mark)(Device *device, Marker **marker);
  FritStatus (*marker_wait)(Device *device, Marker *marker, uint64_t timeout_ns);
  void (*marker_destroy)(Device *device, Marker *marker);
} Backend;

extern const Backend opencl_backend;
extern const Backend vulkan_backend;

/* Always FRIT_ERROR_OUT_OF_MEMORY, with a message. */
static inline FritStatus no_host_memory(void) {
  (void)frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory");
  return FRIT_ERROR_OUT_OF_MEMORY;
}

#endif
