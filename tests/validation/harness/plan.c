/* Checks a workload through its public description alone. */
#include "harness/plan.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_GROUPS = 65535, OFFSET_ALIGNMENT = 256, FAULT_SIZE = 512 };

static char fault[FAULT_SIZE];

/* Records the fault and yields false. */
#define BROKEN(...) ((void)snprintf(fault, sizeof fault, __VA_ARGS__), false)

/* One kernel's use of one tensor. */
typedef struct Access {
  size_t kernel;
  const FritTensorInfo *tensor;
  uint64_t end;
  bool is_write;
} Access;

typedef struct Stage {
  const FritWorkload *workload;
  FritStage stage;
  size_t kernel_count;
  bool *follows; /* [later][earlier]: through any chain of dependencies. */
  Access *accesses;
  size_t access_count;
} Stage;

static const FritKernelInfo *kernel_at(const Stage *stage, size_t index) {
  return frit_workload_kernel(stage->workload, stage->stage, index);
}

static size_t binding_count(const FritKernelInfo *kernel) {
  return frit_desc_pack_count(kernel->bindings, FRIT_SOURCE) +
         frit_desc_pack_count(kernel->bindings, FRIT_DESTINATION);
}

static bool fits_target(const FritKernelInfo *kernel, const FritTarget *target) {
  const size_t bindings = binding_count(kernel);
  if (bindings > target->max_bindings) return BROKEN("%s binds %zu", kernel->name, bindings);
  if (kernel->features & ~target->features) return BROKEN("%s needs a feature", kernel->name);
  if (kernel->group_size == 0 || kernel->group_size > target->max_group_size) {
    return BROKEN("%s has %u threads", kernel->name, kernel->group_size);
  }
  for (int axis = 0; axis < 2; axis++) {
    const bool is_limited = target->dialect == FRIT_DIALECT_GLSL;
    if (kernel->grid[axis] == 0 || (is_limited && kernel->grid[axis] > MAX_GROUPS)) {
      return BROKEN("%s has %u groups on an axis", kernel->name, kernel->grid[axis]);
    }
  }
  return true;
}

static bool add_dependencies(Stage *stage, size_t index) {
  const FritKernelInfo *kernel = kernel_at(stage, index);
  bool *row = stage->follows + index * stage->kernel_count;
  for (size_t i = 0; i < kernel->dependency_count; i++) {
    const size_t earlier = kernel->dependencies[i];
    if (earlier >= index || (i > 0 && earlier <= kernel->dependencies[i - 1])) {
      return BROKEN("the dependencies of %s are out of order", kernel->name);
    }
    row[earlier] = true;
    for (size_t j = 0; j < earlier; j++)
      row[j] |= stage->follows[earlier * stage->kernel_count + j];
  }
  return true;
}

static bool add_accesses(Stage *stage, size_t index, FritRole role) {
  const FritKernelInfo *kernel = kernel_at(stage, index);
  for (size_t i = 0; i < frit_desc_pack_count(kernel->bindings, role); i++) {
    const FritTensorId id = frit_desc_pack_id(kernel->bindings, role, i);
    const FritTensorInfo *tensor = frit_workload_find_tensor(stage->workload, id);
    if (!tensor) return BROKEN("%s binds %u, which is no tensor", kernel->name, id);
    const uint64_t end = tensor->offset + frit_desc_bytes(tensor->desc);
    const bool is_placed = tensor->region == FRIT_REGION_EXTERNAL ||
                           end <= frit_workload_region_bytes(stage->workload, tensor->region);
    if (end == tensor->offset || !is_placed || tensor->offset % OFFSET_ALIGNMENT != 0) {
      return BROKEN("%s binds %s, which is empty or misplaced", kernel->name, tensor->name);
    }
    stage->accesses[stage->access_count++] = (Access){index, tensor, end, role == FRIT_DESTINATION};
  }
  return true;
}

static bool overlaps(const Access *a, const Access *b) {
  if (a->tensor->region != b->tensor->region) return false;
  if (a->tensor->region == FRIT_REGION_EXTERNAL) return a->tensor == b->tensor;
  return a->tensor->offset < b->end && b->tensor->offset < a->end;
}

/* Two kernels that touch the same bytes are ordered, unless both only read. */
static bool is_ordered(const Stage *stage, const Access *later) {
  for (const Access *earlier = stage->accesses; earlier->kernel < later->kernel; earlier++) {
    if (!overlaps(earlier, later) || !(earlier->is_write || later->is_write)) continue;
    if (stage->follows[later->kernel * stage->kernel_count + earlier->kernel]) continue;
    return BROKEN("%s races with %s on %s", kernel_at(stage, later->kernel)->name,
                  kernel_at(stage, earlier->kernel)->name, later->tensor->name);
  }
  return true;
}

/* What a kernel reads was written, and nothing has been put in its place since. */
static bool is_intact(const Stage *stage, const Access *read) {
  const char *reader = kernel_at(stage, read->kernel)->name;
  bool is_written = read->tensor->region != FRIT_REGION_SCRATCH;
  bool is_live = is_written && (read->tensor->is_constant || stage->stage == FRIT_STAGE_RUN);
  for (const Access *write = stage->accesses; write->kernel < read->kernel; write++) {
    if (!write->is_write || !overlaps(write, read)) continue;
    if (write->tensor == read->tensor) is_written = is_live = true;
    if (write->tensor != read->tensor && is_live) {
      return BROKEN("%s reads %s, which %s overwrote", reader, read->tensor->name,
                    write->tensor->name);
    }
  }
  return is_written || BROKEN("%s reads %s, which nothing wrote", reader, read->tensor->name);
}

static bool is_in_its_stage(const Stage *stage, const Access *access) {
  const FritRegion region = access->tensor->region;
  const bool is_allowed =
      stage->stage == FRIT_STAGE_PREPARE
          ? region != FRIT_REGION_EXTERNAL
          : region != FRIT_REGION_STAGING && !(region == FRIT_REGION_CONSTANT && access->is_write);
  return is_allowed || BROKEN("%s uses %s in the wrong stage",
                              kernel_at(stage, access->kernel)->name, access->tensor->name);
}

static bool is_sound(Stage *stage) {
  const FritTarget *target = frit_workload_target(stage->workload);
  for (size_t i = 0; i < stage->kernel_count; i++) {
    if (!fits_target(kernel_at(stage, i), target) || !add_dependencies(stage, i) ||
        !add_accesses(stage, i, FRIT_SOURCE) || !add_accesses(stage, i, FRIT_DESTINATION)) {
      return false;
    }
  }
  for (size_t i = 0; i < stage->access_count; i++) {
    const Access *access = &stage->accesses[i];
    if (!is_in_its_stage(stage, access) || !is_ordered(stage, access)) return false;
    if (!access->is_write && !is_intact(stage, access)) return false;
  }
  return true;
}

static bool is_stage_sound(const FritWorkload *workload, FritStage which) {
  const size_t count = frit_workload_kernel_count(workload, which);
  Stage stage = {.workload = workload, .stage = which, .kernel_count = count};
  stage.follows = calloc(count * count + 1, sizeof(bool));
  size_t bindings = 0;
  for (size_t i = 0; i < count; i++) bindings += binding_count(kernel_at(&stage, i));
  stage.accesses = calloc(bindings + 1, sizeof(Access));
  const bool result = stage.follows && stage.accesses ? is_sound(&stage) : BROKEN("out of memory");
  free(stage.follows);
  free(stage.accesses);
  return result;
}

const char *plan_fault(const FritWorkload *workload) {
  const bool is_right =
      is_stage_sound(workload, FRIT_STAGE_PREPARE) && is_stage_sound(workload, FRIT_STAGE_RUN);
  return is_right ? NULL : fault;
}

int plan_kernels(const FritWorkload *workload, FritStage stage) {
  int count = 0;
  for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++) {
    count += !frit_workload_kernel(workload, stage, i)->is_split;
  }
  return count;
}

uint32_t plan_features(const FritWorkload *workload) {
  uint32_t features = 0;
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    features |= frit_workload_kernel(workload, FRIT_STAGE_RUN, i)->features;
  }
  return features;
}
