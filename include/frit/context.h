/* Devices, and the context that owns one of them with its queue and its compiled kernels.
 *
 * A context does its work in the order of the calls that asked for it. Several threads may use one
 * context, and a process may hold several. */
#ifndef FRIT_CONTEXT_H
#define FRIT_CONTEXT_H

#include "frit/target.h"

typedef enum FritApi {
  FRIT_ANY_API = 0,
  FRIT_OPENCL = 1,
  FRIT_VULKAN = 2,
} FritApi;

/* "opencl" or "vulkan", or NULL for any other number. */
FRIT_API const char *frit_api_name(FritApi api);

typedef enum FritDeviceKind {
  FRIT_DEVICE_DISCRETE_GPU = 0,
  FRIT_DEVICE_INTEGRATED_GPU = 1,
  FRIT_DEVICE_OTHER = 2,
  FRIT_DEVICE_CPU = 3,
} FritDeviceKind;

/* A few words such as "discrete GPU", or NULL for a number that is no kind. */
FRIT_API const char *frit_device_kind_name(FritDeviceKind kind);

typedef struct FritDeviceInfo {
  FritApi api;
  uint32_t index; /* Among the devices of its API, best first. */
  FritDeviceKind kind;
  const char *name;
  const char *driver; /* Its name and version. */
  const FritTarget *target;
  uint64_t binding_alignment; /* A run can bind a sub-tensor only at a multiple of this. */
} FritDeviceInfo;

/* Every usable device, best first: by kind, and then those with matrix units. */
typedef struct FritDeviceList FritDeviceList;

/* A missing loader or driver is no error: the list is then shorter, or empty. */
FRIT_API FritStatus frit_device_list_create(FritDeviceList **list);
FRIT_API void frit_device_list_destroy(FritDeviceList *list);
FRIT_API size_t frit_device_list_count(const FritDeviceList *list);

/* NULL past the last. Lives as long as the list. */
FRIT_API const FritDeviceInfo *frit_device_list_get(const FritDeviceList *list, size_t index);

typedef struct FritContext FritContext;

/* A failure is a status, and is not logged. */
typedef enum FritLogLevel {
  FRIT_LOG_WARNING = 0, /* Something was lost that costs only time, such as a cache entry. */
  FRIT_LOG_INFO = 1,    /* The device, and each operator's kernels and memory. */
  FRIT_LOG_DEBUG = 2,   /* Where each program came from. */
} FritLogLevel;

/* A word such as "warning", or NULL for a number that is no level. */
FRIT_API const char *frit_log_level_name(FritLogLevel level);

/* Called only during a call into Frit, but from several threads at once while kernels compile. It
 * must not use the context or its objects. `message` lasts until it returns. */
typedef void FritLogFunction(FritLogLevel level, const char *message, void *user_data);

typedef struct FritContextOptions {
  size_t size; /* sizeof(FritContextOptions) */
  FritApi api;
  uint32_t index; /* Among the devices of `api`, best first. */

  /* Keeps compiled kernels for later processes: by default `frit` in the XDG cache folder. A
   * damaged entry is rebuilt, and a folder that cannot be written costs only time. */
  const char *cache_dir;
  uint64_t cache_max_bytes; /* Beyond it, the least recently used entries go. By default 256 MiB. */
  bool no_cache;            /* Nothing is read from disk or written to it. */

  FritLogFunction *log; /* Optional. */
  void *log_user_data;
  bool logs_only_warnings; /* For a host in which each call of `log` is costly. */
} FritContextOptions;

#define FRIT_CONTEXT_OPTIONS(...) \
  (&(FritContextOptions){.size = sizeof(FritContextOptions), __VA_ARGS__})

/* Sets `api` and `index` from text as users write it: "opencl" or "vulkan", then perhaps ":1". */
FRIT_API FritStatus frit_device_parse(const char *text, FritContextOptions *options);

/* With NULL `options`, opens the best GPU, or else a CPU driver. */
FRIT_API FritStatus frit_context_create(const FritContextOptions *options, FritContext **context);

/* Its tensors, operators and events stay usable. The device closes with the last of them, once its
 * work is done. */
FRIT_API void frit_context_destroy(FritContext *context);

/* Both live as long as the context. */
FRIT_API const FritDeviceInfo *frit_context_device(const FritContext *context);
FRIT_API const FritTarget *frit_context_target(const FritContext *context);

/* The folder of its kernel cache, which may not exist yet, or NULL if the cache is off. */
FRIT_API const char *frit_context_cache_dir(const FritContext *context);

/* Gives a message to its log function, if it has one. For layers that are built on this API. */
FRIT_API void frit_context_log(const FritContext *context, FritLogLevel level, const char *message);

/* Waits for all work so far, deferred runs included. */
FRIT_API FritStatus frit_context_finish(FritContext *context);

#endif
