/* Compares a workload's target with a device's. */
#include "runtime/coverage.h"

#include <inttypes.h>

#include "core/base/arena.h"
#include "core/workload/target.h"

static const char *dialect_name(FritDialect dialect) {
  return dialect == FRIT_DIALECT_GLSL ? "GLSL" : "OpenCL C";
}

static FritStatus check_numbers(const FritDeviceInfo *device, const FritTarget *wanted) {
  const FritTarget *has = device->target;
  const bool uses_subgroups = wanted->features & SUBGROUP_FEATURES;
  const bool uses_matrices = wanted->features & FRIT_FEATURE_COOPERATIVE_MATRIX;
#define LIMIT(field) \
  { #field, wanted->field, has->field, wanted->field> has->field }
#define SHAPE(field, is_used) \
  { #field, wanted->field, has->field, (is_used) && wanted->field != has->field }
  const struct {
    const char *name;
    uint64_t wanted;
    uint64_t had;
    bool is_lacking;
  } numbers[] = {
      LIMIT(max_group_size),
      LIMIT(max_shared_bytes),
      LIMIT(max_bindings),
      LIMIT(max_binding_bytes),
      SHAPE(subgroup_size, uses_subgroups),
      SHAPE(matrix_rows, uses_matrices),
      SHAPE(matrix_columns, uses_matrices),
      SHAPE(matrix_depth, uses_matrices),
      SHAPE(integer_matrix_depth, wanted->features & FRIT_FEATURE_INTEGER_MATRIX),
  };
#undef LIMIT
#undef SHAPE
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    if (!numbers[i].is_lacking) continue;
    return frit_fail(FRIT_ERROR_UNSUPPORTED,
                     "the workload's target has %s %" PRIu64 ", but %s has %" PRIu64,
                     numbers[i].name, numbers[i].wanted, device->name, numbers[i].had);
  }
  return FRIT_OK;
}

FritStatus check_coverage(const FritDeviceInfo *device, const FritTarget *wanted) {
  if (wanted->dialect != device->target->dialect) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "the workload's dialect is %s, but %s takes %s",
                     dialect_name(wanted->dialect), device->name,
                     dialect_name(device->target->dialect));
  }
  const uint32_t lacking = wanted->features & ~device->target->features;
  if (lacking) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "the workload's target has %s, which %s lacks",
                     frit_feature_name((FritFeature)(lacking & -lacking)), device->name);
  }
  return check_numbers(device, wanted);
}
