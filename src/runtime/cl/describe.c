/* What an OpenCL device reports of itself, as a target. */
#include <stdio.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/workload/target.h"
#include "runtime/cl/internal.h"
#include "runtime/cl/nvidia.h"

enum {
  QUERY_TEXT_BYTES = 256,
  EXTENSIONS_BYTES = 16 << 10,
  MAX_DIMENSIONS = 8,
  SLOT_ARGUMENT_BYTES = 16,
  USUAL_FLOATS = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST,
};

typedef struct Query {
  const Functions *cl;
  cl_device_id id;
} Query;

/* A number of any width, as Frit is little-endian throughout. Zero if the device has none. */
static uint64_t number(Query query, cl_device_info name) {
  uint64_t values[MAX_DIMENSIONS] = {0};
  const cl_int error = query.cl->clGetDeviceInfo(query.id, name, sizeof(values), values, NULL);
  return error == CL_SUCCESS ? values[0] : 0;
}

static const char *text(Query query, cl_device_info name, char value[QUERY_TEXT_BYTES]) {
  const cl_int error = query.cl->clGetDeviceInfo(query.id, name, QUERY_TEXT_BYTES, value, NULL);
  return error == CL_SUCCESS ? value : "";
}

static bool has_extension(Query query, const char *name) {
  char names[EXTENSIONS_BYTES];
  return query.cl->clGetDeviceInfo(query.id, CL_DEVICE_EXTENSIONS, sizeof(names), names, NULL) ==
             CL_SUCCESS &&
         strstr(names, name);
}

/* The embedded profile may lack these. Every kernel takes its buffers' offsets in 64 bits. */
static bool has_usual_numbers(Query query) {
  char profile[QUERY_TEXT_BYTES];
  if (strcmp(text(query, CL_DEVICE_PROFILE, profile), "EMBEDDED_PROFILE") != 0) return true;
  return (number(query, CL_DEVICE_SINGLE_FP_CONFIG) & USUAL_FLOATS) == USUAL_FLOATS &&
         has_extension(query, "cles_khr_int64");
}

static bool meets_baseline(Query query) {
  char value[QUERY_TEXT_BYTES];
  return number(query, CL_DEVICE_AVAILABLE) && number(query, CL_DEVICE_COMPILER_AVAILABLE) &&
         number(query, CL_DEVICE_ENDIAN_LITTLE) && has_usual_numbers(query) &&
         strcmp(text(query, CL_DEVICE_OPENCL_C_VERSION, value), "OpenCL C 1.2") >= 0;
}

static FritDeviceKind kind_of(Query query) {
  const cl_device_type type = number(query, CL_DEVICE_TYPE);
  if (type & CL_DEVICE_TYPE_CPU) return FRIT_DEVICE_CPU;
  if (!(type & CL_DEVICE_TYPE_GPU)) return FRIT_DEVICE_OTHER;
  return number(query, CL_DEVICE_HOST_UNIFIED_MEMORY) ? FRIT_DEVICE_INTEGRATED_GPU
                                                      : FRIT_DEVICE_DISCRETE_GPU;
}

static uint32_t features_of(Query query) {
  char profile[QUERY_TEXT_BYTES];
  uint32_t features = FRIT_FEATURE_NARROW_STORAGE | FRIT_FEATURE_FLOAT16;
  if (!strcmp(text(query, CL_DEVICE_PROFILE, profile), "FULL_PROFILE")) {
    features |= FRIT_FEATURE_INT64;
  }
  if (number(query, CL_DEVICE_DOUBLE_FP_CONFIG)) features |= FRIT_FEATURE_FLOAT64;
  return features;
}

static FritTarget target_of(Query query) {
  const int64_t group_size = smaller((int64_t)number(query, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                     (int64_t)number(query, CL_DEVICE_MAX_WORK_ITEM_SIZES));
  return (FritTarget){
      .size = sizeof(FritTarget),
      .dialect = FRIT_DIALECT_OPENCL_C,
      .features = features_of(query),
      .unit_count = (uint32_t)number(query, CL_DEVICE_MAX_COMPUTE_UNITS),
      .max_group_size = (uint32_t)group_size,
      .max_shared_bytes = (uint32_t)number(query, CL_DEVICE_LOCAL_MEM_SIZE),
      .max_bindings = (uint32_t)(number(query, CL_DEVICE_MAX_PARAMETER_SIZE) / SLOT_ARGUMENT_BYTES),
      .max_binding_bytes = number(query, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .is_cpu = kind_of(query) == FRIT_DEVICE_CPU};
}

static void describe_driver(Query query, Description *description) {
  cl_platform_id platform = NULL;
  char name[QUERY_TEXT_BYTES] = "";
  char version[QUERY_TEXT_BYTES];
  (void)query.cl->clGetDeviceInfo(query.id, CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                                  NULL);
  (void)query.cl->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof(name), name, NULL);
  (void)snprintf(description->driver, sizeof(description->driver), "%s %s", name,
                 text(query, CL_DRIVER_VERSION, version));
  (void)snprintf(description->compiler, sizeof(description->compiler), "%s " BUILD_OPTIONS,
                 text(query, CL_DEVICE_VERSION, version));
}

bool opencl_driver_describe(const Driver *driver, size_t index, Description *description) {
  const Query query = {.cl = &driver->cl, .id = driver->devices[index]};
  if (!meets_baseline(query)) return false;
  char name[QUERY_TEXT_BYTES];
  (void)snprintf(description->name, sizeof(description->name), "%s",
                 text(query, CL_DEVICE_NAME, name));
  describe_driver(query, description);
  description->kind = kind_of(query);
  description->target = target_of(query);
  description->binding_alignment = 1; /* A kernel takes a buffer and an offset. */
  if (strstr(name, "Oclgrind")) description->max_compilers = 1; /* It crashes with more. */
  nvidia_describe(query.cl, query.id, description);
  /* OpenCL allows limits that no workload can be planned within. */
  return target_read(&description->target, &(FritTarget){0}) == FRIT_OK;
}
