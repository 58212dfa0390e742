/* NVIDIA's driver reports 48 KiB of local memory whatever the card has, and compiles for sm_90,
 * which refuses wgmma. Both limits can be passed, but nothing promises so: hence the probes. */
#include "runtime/cl/nvidia.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arena.h"
#include "kernel_files.h"

enum {
  NVIDIA_VENDOR = 0x10de,
  WARP_SIZE = 32,
  KIB = 1024,
  COMPILERS = 4, /* One has the driver's compiler, while the others assemble. More are slower. */

  /* Compute capabilities, as ten times the major number plus the minor. */
  MINORS_PER_MAJOR = 10,
  FIRST_WITH_SHUFFLES = 30,
  FIRST_WITH_MMA = 80,
  ONLY_WITH_WGMMA = 90,

  FIRST_DRIVER_FOR_COPIES = 495, /* It brought the form of cp.async that products use. */
  VERSION_BYTES = 64,

  PROBE_THREADS = 128,
  PROBE_HEADER_BYTES = 128,
};

/* The shared memory that one block may have. */
static const struct {
  uint32_t capability;
  uint32_t kibibytes;
} shared_limits[] = {{70, 96},  {72, 96},   {75, 64},   {80, 163},  {86, 99},  {87, 163}, {89, 99},
                     {90, 227}, {100, 227}, {103, 227}, {110, 227}, {120, 99}, {121, 99}};

static cl_uint number(const Functions *cl, cl_device_id id, cl_device_info name) {
  cl_uint value = 0;
  return cl->clGetDeviceInfo(id, name, sizeof(value), &value, NULL) == CL_SUCCESS ? value : 0;
}

/* Zero under any driver but NVIDIA's own, which alone answers these queries. */
static uint32_t compute_capability(const Functions *cl, cl_device_id id) {
  if (number(cl, id, CL_DEVICE_VENDOR_ID) != NVIDIA_VENDOR) return 0;
  return number(cl, id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) * MINORS_PER_MAJOR +
         number(cl, id, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
}

static long driver_release(const Functions *cl, cl_device_id id) {
  char version[VERSION_BYTES] = "";
  (void)cl->clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof(version), version, NULL);
  return strtol(version, NULL, 0);
}

bool nvidia_is_maker(const Functions *cl, cl_device_id id) {
  return compute_capability(cl, id) > 0;
}

void nvidia_describe(const Functions *cl, cl_device_id id, Description *description) {
  const uint32_t capability = compute_capability(cl, id);
  if (capability < FIRST_WITH_SHUFFLES) return;
  description->max_compilers = COMPILERS;
  FritTarget *target = &description->target;
  target->features |= FRIT_FEATURE_SUBGROUPS;
  target->subgroup_size = WARP_SIZE;
  if (capability >= FIRST_WITH_MMA && driver_release(cl, id) >= FIRST_DRIVER_FOR_COPIES) {
    target->features |= FRIT_FEATURE_PTX_MMA;
  }
}

static bool starts_with(const char *text, const char *start) {
  return !strncmp(text, start, strlen(start));
}

static void remove_all(char *text, const char *unwanted) {
  char *end = text;
  while (*text) {
    if (starts_with(text, unwanted)) {
      text += strlen(unwanted);
    } else {
      *end++ = *text++;
    }
  }
  *end = '\0';
}

FritStatus nvidia_retarget(Binary ptx, Binary *retargeted) {
  static const char target[] = ".target sm_90";
  static const char old_version[] = ".version 7.8"; /* The only one with sm_90 but not sm_90a. */
  static const char new_version[] = ".version 8.0";

  char *text = calloc(ptx.size + sizeof("a"), 1);
  if (!text) return no_host_memory();
  memcpy(text, ptx.bytes, ptx.size);
  remove_all(text, "//HOPPER ");
  remove_all(text, "exit; //DRAFT");
  char *suffix = strstr(text, target);
  if (!suffix) {
    free(text);
    return frit_fail(FRIT_ERROR_COMPILE, "the driver's binary is not PTX for sm_90");
  }
  suffix += strlen(target);
  if (*suffix != 'a') {
    memmove(suffix + 1, suffix, strlen(suffix) + 1);
    *suffix = 'a';
  }
  char *version = strstr(text, old_version);
  if (version) memcpy(version, new_version, sizeof(new_version) - 1);
  *retargeted = (Binary){.bytes = text, .size = strlen(text) + 1};
  return FRIT_OK;
}

/* The probe kernel, and all that is made to run it once. */
typedef struct Trial {
  Device *device;
  Program *program;
  Range verdicts;
  Schedule *schedule;
} Trial;

static FritStatus run_trial(Trial *trial, const Plan *plan, uint32_t verdicts[PROBE_THREADS]) {
  Device *device = trial->device;
  TRY(opencl_buffer_create(device, trial->verdicts.bytes, &trial->verdicts.buffer));
  TRY(opencl_buffer_write(device, trial->verdicts, verdicts));
  TRY(opencl_queue_finish(device));
  TRY(opencl_schedule_create(device, plan, &trial->schedule));
  TRY(opencl_schedule_run(trial->schedule));
  TRY(opencl_buffer_read(device, trial->verdicts, verdicts));
  return opencl_queue_finish(device);
}

static bool all_threads_agree(Trial *trial, const FritKernelInfo *kernel) {
  uint32_t verdicts[PROBE_THREADS] = {0};
  trial->verdicts.bytes = sizeof(verdicts);
  const Range *slot = &trial->verdicts;
  const Launch launch = {
      .kernel = kernel, .program = trial->program, .slots = &slot, .slot_count = 1};
  const Plan plan = {.launches = &launch, .launch_count = 1};
  bool agree = run_trial(trial, &plan, verdicts) == FRIT_OK;
  for (size_t i = 0; i < PROBE_THREADS; i++) agree &= verdicts[i] == 1;
  if (trial->schedule) opencl_schedule_destroy(trial->schedule);
  if (trial->verdicts.buffer) opencl_buffer_destroy(trial->device, trial->verdicts.buffer);
  return agree;
}

static bool probe_passes(Device *device, uint32_t shared_bytes, uint32_t features) {
  const size_t size = PROBE_HEADER_BYTES + strlen(kernel_cl_probe);
  char *source = malloc(size);
  if (!source) return false;
  (void)snprintf(source, size, "#define THREADS %d\n#define SHARED_BYTES %u\n#define WGMMA %d\n%s",
                 PROBE_THREADS, shared_bytes, features == FRIT_FEATURE_PTX_WGMMA, kernel_cl_probe);
  const FritKernelInfo kernel = {.name = "probe",
                                 .source = source,
                                 .features = features,
                                 .group_size = PROBE_THREADS,
                                 .grid = {1, 1}};
  Trial trial = {.device = device};
  const bool passes = opencl_program_compile(device, &kernel, NULL, &trial.program) == FRIT_OK &&
                      all_threads_agree(&trial, &kernel);
  if (trial.program) opencl_program_destroy(device, trial.program);
  free(source);
  return passes;
}

/* The driver may take some of the memory for itself. */
static bool try_adding(Device *device, uint32_t limit, uint32_t features, FritTarget *target) {
  const uint32_t sizes[] = {limit, limit - KIB, target->max_shared_bytes};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    if (!probe_passes(device, sizes[i], features)) continue;
    target->max_shared_bytes = sizes[i];
    target->features |= features;
    return true;
  }
  return false;
}

/* Each probe takes a compilation, so the first tries everything at once. */
bool nvidia_probe(Device *device, FritTarget *target) {
  const uint32_t capability = compute_capability(device->cl, device->id);
  for (size_t i = 0; i < COUNT_OF(shared_limits); i++) {
    if (shared_limits[i].capability != capability) continue;
    const uint32_t limit = shared_limits[i].kibibytes * KIB;
    const bool has_wgmma =
        capability == ONLY_WITH_WGMMA && try_adding(device, limit, FRIT_FEATURE_PTX_WGMMA, target);
    if (!has_wgmma) (void)try_adding(device, limit, 0, target);
  }
  return opencl_queue_finish(device) == FRIT_OK;
}
