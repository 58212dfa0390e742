/* One stub for each driver call that can fail, or that makes or frees a handle. Their arguments are
 * all integers or pointers, which 64-bit ABIs pass alike, so one signature serves them all. */
#include <fnmatch.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tap/tap.h"

/* As the two APIs define them, whose headers a build may lack. */
enum { CL_NO_MEMORY = -6, CL_LOST = -5, VK_NO_MEMORY = -1, VK_LOST = -4 };

typedef struct Traits {
  /* Places among the arguments, from 1. */
  int error; /* Where its status goes, if it returns something else. */
  int made;  /* Where a new handle goes, unless that is NULL. */
  int freed; /* A handle that it lets go. Such a call does not fail. */

  bool retains; /* It returns a handle, or adds an owner to one. */
  bool sees_loss;
  bool waits; /* Which it does even on a lost device, since the real one is still working. */
  bool polls; /* Its repeats count as one call. */
} Traits;

/* clang-format off */
#define CALLS(X)                                                                                   \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo)                    \
  X(clGetCommandQueueInfo) X(clGetMemObjectInfo) X(clGetProgramInfo) X(clGetProgramBuildInfo)      \
  X(clBuildProgram) X(clSetKernelArg) X(clGetEventProfilingInfo)                                   \
  X(clCreateContext, .error = 6, .retains = true)                                                  \
  X(clCreateCommandQueue, .error = 4, .retains = true)                                             \
  X(clCreateBuffer, .error = 5, .retains = true)                                                   \
  X(clCreateProgramWithSource, .error = 5, .retains = true)                                        \
  X(clCreateProgramWithBinary, .error = 7, .retains = true)                                        \
  X(clCreateKernel, .error = 3, .retains = true)                                                   \
  X(clRetainContext, .retains = true) X(clReleaseContext, .freed = 1)                              \
  X(clRetainCommandQueue, .retains = true) X(clReleaseCommandQueue, .freed = 1)                    \
  X(clRetainMemObject, .retains = true) X(clReleaseMemObject, .freed = 1)                          \
  X(clReleaseProgram, .freed = 1) X(clReleaseKernel, .freed = 1) X(clReleaseEvent, .freed = 1)     \
  X(clEnqueueWriteBuffer, .sees_loss = true) X(clEnqueueReadBuffer, .sees_loss = true)             \
  X(clEnqueueCopyBuffer, .sees_loss = true) X(clEnqueueBarrierWithWaitList, .sees_loss = true)     \
  X(clEnqueueMapBuffer, .error = 10, .sees_loss = true)                                            \
  X(clEnqueueUnmapMemObject, .sees_loss = true) X(clFlush, .sees_loss = true)                      \
  X(clEnqueueNDRangeKernel, .made = 9, .sees_loss = true)                                          \
  X(clEnqueueMarkerWithWaitList, .made = 4, .sees_loss = true)                                     \
  X(clFinish, .sees_loss = true, .waits = true)                                                    \
  X(clWaitForEvents, .sees_loss = true, .waits = true)                                             \
  X(clGetEventInfo, .sees_loss = true, .polls = true)                                              \
                                                                                                   \
  X(vkEnumeratePhysicalDevices) X(vkEnumerateDeviceExtensionProperties) X(vkMapMemory)             \
  X(vkBindBufferMemory) X(vkAllocateCommandBuffers) X(vkBeginCommandBuffer) X(vkEndCommandBuffer)  \
  X(vkAllocateDescriptorSets) X(vkGetPipelineCacheData) X(vkResetFences)                           \
  X(vkCreateInstance, .made = 3) X(vkDestroyInstance, .freed = 1)                                  \
  X(vkCreateDevice, .made = 4) X(vkDestroyDevice, .freed = 1)                                      \
  X(vkAllocateMemory, .made = 4) X(vkFreeMemory, .freed = 2)                                       \
  X(vkCreateComputePipelines, .made = 6) X(vkDestroyPipeline, .freed = 2)                          \
  OBJECT(X, Buffer) OBJECT(X, Fence) OBJECT(X, CommandPool) OBJECT(X, DescriptorPool)              \
  OBJECT(X, QueryPool) OBJECT(X, ShaderModule) OBJECT(X, PipelineCache)                            \
  OBJECT(X, PipelineLayout) OBJECT(X, DescriptorSetLayout)                                         \
  X(vkQueueSubmit, .sees_loss = true) X(vkGetQueryPoolResults, .sees_loss = true)                  \
  X(vkWaitForFences, .sees_loss = true, .waits = true)                                             \
  X(vkGetFenceStatus, .sees_loss = true, .polls = true)
#define OBJECT(X, Type) X(vkCreate##Type, .made = 4) X(vkDestroy##Type, .freed = 2)

#define PARAMETERS \
  void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j
/* clang-format on */

typedef intptr_t Function(PARAMETERS);

typedef struct Call {
  const char *name;
  Function *stub;
  Traits traits;
  Function *_Atomic real;
  atomic_long count;
} Call;

static atomic_bool is_tapping;
static atomic_int_least64_t handles;

void tap_drivers(bool is_on) { is_tapping = is_on; }

int64_t tap_handle_count(void) { return handles; }

static intptr_t call_driver(const Call *call, void *const *at) {
  return call->real(at[1], at[2], at[3], at[4], at[5], at[6], at[7], at[8], at[9], at[10]);
}

/* Zero, unless the call is to fail. */
static int32_t planted_error(const Call *call) {
  static _Thread_local const Call *last;
  const bool is_repeat = call->traits.polls && call == last;
  last = call;
  if (call->traits.freed || is_repeat) return 0;
  const bool is_vulkan = call->name[0] == 'v';
  if (tap_fails(FAULT_DRIVER, call->name)) return is_vulkan ? VK_NO_MEMORY : CL_NO_MEMORY;
  if (!call->traits.sees_loss || !tap_fails(FAULT_LOSS, call->name)) return 0;
  return is_vulkan ? VK_LOST : CL_LOST;
}

/* Vulkan leaves a failed call's handle undefined, unless it is a pipeline. */
static intptr_t fail(const Call *call, void *const *arguments, int32_t error) {
  const Traits *traits = &call->traits;
  if (traits->waits && (error == VK_LOST || error == CL_LOST)) (void)call_driver(call, arguments);
  if (traits->made && call->name[0] == 'v') {
    memset(arguments[traits->made], strstr(call->name, "Pipelines") ? 0 : '?', sizeof(uint64_t));
  }
  if (!traits->error) return error;
  *(int32_t *)arguments[traits->error] = error;
  return 0;
}

static intptr_t pass_on(Call *call, void *const *arguments) {
  const Traits *traits = &call->traits;
  call->count++;
  const int32_t error = planted_error(call);
  if (error) return fail(call, arguments, error);
  const intptr_t result = call_driver(call, arguments);
  if (traits->freed) {
    handles -= arguments[traits->freed] != NULL;
  } else if (traits->error ? result != 0 : (int32_t)result == 0) {
    handles += traits->retains || (traits->made && arguments[traits->made]);
  }
  return result;
}

#define DEFINE(function, ...)                                                         \
  static Function stub_##function;                                                    \
  static Call call_##function = {#function, stub_##function, {__VA_ARGS__}};          \
  static intptr_t stub_##function(PARAMETERS) {                                       \
    return pass_on(&call_##function, (void *[]){NULL, a, b, c, d, e, f, g, h, i, j}); \
  }
CALLS(DEFINE)

#define LIST(function, ...) &call_##function,
static Call *const calls[] = {CALLS(LIST) NULL};

long tap_call_count(const char *pattern) {
  long count = 0;
  for (Call *const *call = calls; *call; call++) {
    if (fnmatch(pattern, (*call)->name, 0) == 0) count += (*call)->count;
  }
  return count;
}

typedef void *Finder(void *owner, const char *name);

static Finder *_Atomic find_in_instance;
static Finder *_Atomic find_in_device;

static void *stub_find_in_instance(void *instance, const char *name) {
  return tap_driver_function(name, find_in_instance(instance, name));
}

static void *stub_find_in_device(void *device, const char *name) {
  return tap_driver_function(name, find_in_device(device, name));
}

void *tap_driver_function(const char *name, void *real) {
  if (!is_tapping || !real) return real;
  if (!strcmp(name, "vkGetInstanceProcAddr")) {
    find_in_instance = real;
    return stub_find_in_instance;
  }
  if (!strcmp(name, "vkGetDeviceProcAddr")) {
    find_in_device = real;
    return stub_find_in_device;
  }
  for (Call *const *call = calls; *call; call++) {
    if (strcmp(name, (*call)->name) != 0) continue;
    (*call)->real = real;
    return (*call)->stub;
  }
  /* A call that is missing above would go untested. Vulkan's loader asks for all that exist. */
  if (name[0] == 'c') abort();
  return real;
}
