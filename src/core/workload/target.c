/* Targets: their defaults, their rules and the presets. */
#include "core/workload/target.h"

#include <string.h>

#include "core/base/arena.h"
#include "core/base/sized.h"
#include "core/base/status.h"

enum {
  COMMON_FEATURES = FRIT_FEATURE_NARROW_STORAGE | FRIT_FEATURE_FLOAT16 | FRIT_FEATURE_INT64,
  VULKAN_FEATURES = COMMON_FEATURES | FRIT_FEATURE_FLOAT_CONTROLS | FRIT_FEATURE_SUBGROUPS |
                    FRIT_FEATURE_BUFFER_ADDRESSES | FRIT_FEATURE_INTEGER_DOT,
  MATRIX_FEATURES = FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_INTEGER_MATRIX |
                    FRIT_FEATURE_MATRIX_REDUCTIONS,
  GLSL_FEATURES = MATRIX_FEATURES | FRIT_FEATURE_BUFFER_ADDRESSES | FRIT_FEATURE_INTEGER_DOT,
  MIN_BINDINGS = 4,
  MIN_GROUP_SIZE = 16,
  MIN_SHARED_BYTES = 4 << 10,
};

#define GIB (UINT64_C(1) << 30)
#define OPENCL .size = sizeof(FritTarget), .dialect = FRIT_DIALECT_OPENCL_C
#define VULKAN .size = sizeof(FritTarget), .dialect = FRIT_DIALECT_GLSL
#define LIMITS(units, threads, shared_kib, bindings, bytes)                                   \
  .unit_count = (units), .max_group_size = (threads), .max_shared_bytes = (shared_kib) << 10, \
  .max_bindings = (bindings), .max_binding_bytes = (bytes)

/* The first are the minimums, by dialect. OpenCL promises a work-group of only one thread; Frit
 * takes what the smallest devices in use have. */
static const struct {
  const char *name;
  FritTarget target;
} presets[] = {
    {"opencl-minimum", {OPENCL, LIMITS(1, 64, 32, 64, GIB / 8)}},
    {"vulkan-minimum", {VULKAN, LIMITS(1, 128, 16, MIN_BINDINGS, GIB / 8)}},
    {"opencl", {OPENCL, LIMITS(32, 256, 32, 64, 2 * GIB), .features = COMMON_FEATURES}},
    {"vulkan",
     {VULKAN, LIMITS(32, 256, 32, 32, 2 * GIB), .features = VULKAN_FEATURES, .subgroup_size = 32}},
    {"opencl-h100",
     {OPENCL, LIMITS(132, 1024, 227, 64, 16 * GIB), .subgroup_size = 32,
      .features = COMMON_FEATURES | FRIT_FEATURE_FLOAT64 | FRIT_FEATURE_SUBGROUPS | PTX_FEATURES}},
    {"vulkan-h100",
     {VULKAN, LIMITS(132, 1024, 48, 64, 4 * GIB - 1), .subgroup_size = 32, .matrix_rows = 16,
      .matrix_columns = 16, .matrix_depth = 16, .integer_matrix_depth = 32,
      .unit_shared_bytes = 96 << 10,
      .features = VULKAN_FEATURES | FRIT_FEATURE_FLOAT64 | MATRIX_FEATURES}},
};

const char *frit_feature_name(FritFeature feature) {
  switch (feature) {
    case FRIT_FEATURE_NARROW_STORAGE: return "narrow-storage";
    case FRIT_FEATURE_FLOAT16: return "float16";
    case FRIT_FEATURE_FLOAT_CONTROLS: return "float-controls";
    case FRIT_FEATURE_INT64: return "int64";
    case FRIT_FEATURE_FLOAT64: return "float64";
    case FRIT_FEATURE_SUBGROUPS: return "subgroups";
    case FRIT_FEATURE_COOPERATIVE_MATRIX: return "cooperative-matrix";
    case FRIT_FEATURE_PTX_MMA: return "ptx-mma";
    case FRIT_FEATURE_PTX_WGMMA: return "ptx-wgmma";
    case FRIT_FEATURE_BUFFER_ADDRESSES: return "buffer-addresses";
    case FRIT_FEATURE_INTEGER_DOT: return "integer-dot";
    case FRIT_FEATURE_INTEGER_MATRIX: return "integer-matrix";
    case FRIT_FEATURE_MATRIX_REDUCTIONS: return "matrix-reductions";
  }
  return NULL;
}

const char *frit_target_preset_name(size_t index) {
  return index < COUNT_OF(presets) ? presets[index].name : NULL;
}

const FritTarget *frit_target_preset(const char *name) {
  for (size_t i = 0; name && i < COUNT_OF(presets); i++) {
    if (strcmp(name, presets[i].name) == 0) return &presets[i].target;
  }
  frit_fail(FRIT_ERROR_INVALID, "no target preset is named \"%s\"", name ? name : "");
  return NULL;
}

static const char *broken_rule(const FritTarget *target) {
  const uint32_t foreign = target->dialect == FRIT_DIALECT_GLSL ? PTX_FEATURES : GLSL_FEATURES;
  const uint32_t subgroup = target->subgroup_size;
  if (target->features & foreign) return "has a feature of the other dialect";
  if (target->features & SUBGROUP_FEATURES && (subgroup == 0 || subgroup & (subgroup - 1))) {
    return "needs a subgroup size that is a power of two";
  }
  if (target->features & FRIT_FEATURE_COOPERATIVE_MATRIX &&
      !(target->matrix_rows && target->matrix_columns && target->matrix_depth)) {
    return "has cooperative matrices but not their shape";
  }
  if (target->features & FRIT_FEATURE_INTEGER_MATRIX && !target->integer_matrix_depth) {
    return "has integer matrices but not their depth";
  }
  if (target->max_bindings < MIN_BINDINGS || target->max_group_size < MIN_GROUP_SIZE ||
      target->max_shared_bytes < MIN_SHARED_BYTES) {
    return "needs at least 4 bindings, 16 threads and 4 KiB of shared memory";
  }
  return NULL;
}

FritStatus target_read(const FritTarget *given, FritTarget *target) {
  if (!given) return frit_fail(FRIT_ERROR_INVALID, "the target is NULL");
  TRY(sized_struct_read(given, "the target", sizeof(*target), target));
  TRY(refuse_later_fields(target->reserved, sizeof(target->reserved), "the target"));
  if ((size_t)target->dialect > FRIT_DIALECT_GLSL) {
    return frit_fail(FRIT_ERROR_INVALID, "the target's dialect is %d, which is none",
                     target->dialect);
  }
  const FritTarget *least = &presets[target->dialect].target;
  if (!target->unit_count) target->unit_count = least->unit_count;
  if (!target->max_group_size) target->max_group_size = least->max_group_size;
  if (!target->max_shared_bytes) target->max_shared_bytes = least->max_shared_bytes;
  if (!target->max_bindings) target->max_bindings = least->max_bindings;
  if (!target->max_binding_bytes) target->max_binding_bytes = least->max_binding_bytes;
  const char *rule = broken_rule(target);
  return rule ? frit_fail(FRIT_ERROR_INVALID, "the target %s", rule) : FRIT_OK;
}
