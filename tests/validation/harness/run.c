/* Running a case: by the host evaluator, or on a device between guard bytes. */
#include <string.h>

#include "harness/case.h"
#include "harness/device.h"
#include "harness/image.h"
#include "harness/plan.h"

/* More than the widest access, and than any device's alignment. */
enum { GUARD_BYTES = 1024 };

enum {
  MATRIX_FEATURES = FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA,
  LARGE_GPU_UNITS = 132,
  SMALL_BINDING_BYTES = 256,
};

#define REQUIRE(test, call)                                                     \
  do {                                                                          \
    if ((call) != FRIT_OK) CASE_FAIL(test, "%s: %s", #call, frit_last_error()); \
  } while (0)

/* A binding on the device, inside a larger tensor. */
typedef struct Guarded {
  const Binding *binding;
  Image image;
  FritTensor *whole;
  struct Guarded *next;
} Guarded;

typedef struct Bound {
  FritTensorPack *pack;
  Guarded *tensors;
} Bound;

typedef enum Purpose { FOR_PREPARE, FOR_RUN, FOR_POISONED_RUN } Purpose;

static void image_check(const Image *image) {
  const char *fault = image_fault(image);
  if (fault) CASE_FAIL(image->twin->owner, "%s", fault);
}

static void evaluate(Case *test) {
  for (const Binding *binding = test->bindings; binding; binding = binding->next) {
    const FritTensorDesc desc = desc_of(binding->twin, DENSE);
    const Image image = image_of(binding->twin, &desc, GUARD_BYTES, false);
    REQUIRE(test, frit_value_evaluate(test->graph, binding->twin->value, image.bytes + image.guard,
                                      image.size - 2 * image.guard));
    image_check(&image);
  }
}

static uint32_t feature_left_out(Variant variant) {
  return variant < WITHOUT_FIRST_FEATURE ? 0 : 1U << (variant - WITHOUT_FIRST_FEATURE);
}

FritTarget case_target(const Case *test, Run run) {
  const uint32_t lacked = test_settings()->lacked_features;
  const Variant variant = lacked == UINT32_MAX ? AS_MINIMUM : run.variant;
  const FritTarget *own = frit_context_target(test_context());
  FritTarget target = *own;
  if (variant == AS_MINIMUM) {
    target = (FritTarget){.size = sizeof target, .dialect = own->dialect, .is_cpu = own->is_cpu};
  } else if (variant == AS_LARGE_GPU || variant == AS_SMALL_GPU) {
    target.is_cpu = false;
    target.unit_count = variant == AS_LARGE_GPU ? LARGE_GPU_UNITS : 1;
  } else if (variant == WITH_SMALL_BINDINGS && own->features & FRIT_FEATURE_BUFFER_ADDRESSES) {
    target.max_binding_bytes = SMALL_BINDING_BYTES;
  }
  target.features &= ~(variant == WITHOUT_MATRICES ? MATRIX_FEATURES : feature_left_out(variant));
  target.features &= ~lacked;
  if (lacked == UINT32_MAX) run.kept_features |= FRIT_FEATURE_FLOAT_CONTROLS; /* Tests use NaN. */
  /* A case keeps its 64-bit types, unless they were taken away by name. */
  run.kept_features |= test->needed_features & (lacked == UINT32_MAX ? lacked : ~lacked);
  target.features |= own->features & run.kept_features;
  return target;
}

static void log_kernels(Case *test, const FritWorkload *workload, FritStage stage) {
  for (size_t i = 0; i < frit_workload_kernel_count(workload, stage); i++) {
    const FritKernelInfo *kernel = frit_workload_kernel(workload, stage, i);
    case_log(test, "  %s%s: %s, %s; %s\n", stage == FRIT_STAGE_PREPARE ? "prepare " : "",
             kernel->name, kernel->component, kernel->tile, kernel->cut);
  }
}

static void check_plan(Case *test, const FritWorkload *workload, Run run) {
  log_kernels(test, workload, FRIT_STAGE_PREPARE);
  log_kernels(test, workload, FRIT_STAGE_RUN);
  const char *fault = plan_fault(workload);
  if (fault) CASE_FAIL(test, "%s", fault);
  if (test_settings()->lacked_features) return; /* Fewer bindings take more kernels. */
  const int kernels = plan_kernels(workload, FRIT_STAGE_RUN);
  if (run.kernels && kernels > run.kernels) {
    CASE_FAIL(test, "there are %d kernels, more than %d", kernels, run.kernels);
  }
  if (run.is_split && (size_t)kernels == frit_workload_kernel_count(workload, FRIT_STAGE_RUN)) {
    CASE_FAIL(test, "no sum is split");
  }
  const uint32_t unused =
      run.features & frit_workload_target(workload)->features & ~plan_features(workload);
  if (unused) CASE_FAIL(test, "no kernel uses %s", frit_feature_name(unused & -unused));
}

static void choose_tiles(Case *test, const FritWorkload *plain, int tile,
                         FritBuildOptions *options) {
  options->candidate_count = frit_workload_kernel_count(plain, FRIT_STAGE_RUN);
  uint32_t *ranks = case_allocate(test, (int64_t)options->candidate_count, sizeof *ranks);
  for (size_t i = 0; i < options->candidate_count; i++) {
    ranks[i] = tile % frit_workload_kernel(plain, FRIT_STAGE_RUN, i)->candidate_count;
  }
  options->candidates = ranks;
}

/* Whether the last error blames one of these features. */
static bool blames_one_of(uint32_t features) {
  const char *message = frit_last_error();
  for (FritFeature feature = 1; frit_feature_name(feature); feature <<= 1) {
    if (features & feature && strstr(message, frit_feature_name(feature))) return true;
  }
  return false;
}

FritWorkload *case_plan(Case *test, const FritTarget *target, Run run) {
  FritBuildOptions *options =
      FRIT_BUILD_OPTIONS(.precision =
                             test->setup.narrows ? FRIT_PRECISION_F16 : FRIT_PRECISION_EXACT,
                         .no_fusion = run.no_fusion, .split_rank = run.split_rank);
  case_log(test, "%s%s, for features %#x, %u units and %u bindings:\n",
           run.no_fusion ? "unfused" : "fused", test->setup.narrows ? " in precision f16" : "",
           target->features, target->unit_count, target->max_bindings);
  FritWorkload *workload = NULL;
  const FritStatus status = frit_workload_build(test->graph, target, options, &workload);
  const uint32_t missing = test->needed_features & ~target->features;
  if (status == FRIT_ERROR_UNSUPPORTED && blames_one_of(missing)) return NULL;
  REQUIRE(test, status);
  if (run.tile) {
    choose_tiles(test, workload, run.tile, options);
    frit_workload_destroy(workload);
    REQUIRE(test, frit_workload_build(test->graph, target, options, &workload));
  }
  check_plan(test, workload, run);
  return workload;
}

/* Puts the tensor at a place that is no better aligned than it must be. */
static Guarded *bind_one(Case *test, const Binding *binding, bool has_elements,
                         FritTensorPack *pack) {
  const uint64_t least = frit_context_device(test_context())->binding_alignment;
  const size_t guard =
      GUARD_BYTES + (least > binding->desc.alignment ? least : binding->desc.alignment);
  Guarded *guarded = case_allocate(test, 1, sizeof(Guarded));
  guarded->binding = binding;
  guarded->image = image_of(binding->twin, &binding->desc, guard, has_elements);
  FritTensorDesc whole = FRIT_DESC(FRIT_U8, (int64_t)guarded->image.size);
  REQUIRE(test, frit_tensor_create(test_context(), &whole, &guarded->whole));
  REQUIRE(test, frit_tensor_write(guarded->whole, guarded->image.bytes, guarded->image.size));
  FritTensor *part = NULL;
  REQUIRE(test, frit_tensor_create_sub(guarded->whole, guard, &binding->desc, &part));
  REQUIRE(test, frit_tensor_pack_add(pack, binding->id,
                                     binding->is_output ? FRIT_DESTINATION : FRIT_SOURCE, part));
  frit_tensor_destroy(part);
  return guarded;
}

static Bound bind_all(Case *test, Purpose purpose) {
  Bound bound = {0};
  REQUIRE(test, frit_tensor_pack_create(&bound.pack));
  Guarded **link = &bound.tensors;
  for (const Binding *binding = test->bindings; binding; binding = binding->next) {
    if (binding->is_for_prepare != (purpose == FOR_PREPARE)) continue;
    *link = bind_one(test, binding, !binding->is_output && purpose != FOR_POISONED_RUN, bound.pack);
    link = &(*link)->next;
  }
  return bound;
}

/* Leaves each output in its image, and frees the device's tensors. */
static void read_back(Case *test, const Bound *bound) {
  for (Guarded *tensor = bound->tensors; tensor; tensor = tensor->next) {
    const Image *image = &tensor->image;
    unsigned char *bytes =
        tensor->binding->is_output ? image->bytes : case_allocate(test, (int64_t)image->size, 1);
    REQUIRE(test, frit_tensor_read(tensor->whole, bytes, image->size));
    frit_tensor_destroy(tensor->whole);
    if (memcmp(bytes, image->bytes, image->size) != 0) {
      CASE_FAIL(test, "the source v%u was written to", tensor->binding->id);
    }
  }
  frit_tensor_pack_destroy(bound->pack);
}

static const Guarded *run_once(Case *test, FritCompositeOperator *op, Purpose purpose) {
  const Bound bound = bind_all(test, purpose);
  if (purpose == FOR_PREPARE) REQUIRE(test, frit_operator_prepare(op, bound.pack));
  if (purpose != FOR_PREPARE) REQUIRE(test, frit_operator_run(op, bound.pack, NULL, NULL));
  read_back(test, &bound);
  return bound.tensors;
}

static void run_thrice(Case *test, FritCompositeOperator *op) {
  run_once(test, op, FOR_PREPARE);
  const Guarded *first = run_once(test, op, FOR_RUN);
  for (const Guarded *tensor = first; tensor; tensor = tensor->next) {
    if (tensor->binding->is_output) image_check(&tensor->image);
  }
  /* This fills the scratch memory with NaN, which the next run must not depend on. */
  run_once(test, op, FOR_POISONED_RUN);
  for (const Guarded *last = run_once(test, op, FOR_RUN); last && first; last = last->next) {
    if (memcmp(first->image.bytes, last->image.bytes, last->image.size) != 0) {
      CASE_FAIL(test, "the third run gives other bits for v%u", last->image.twin->value);
    }
    first = first->next;
  }
}

void case_run(Case *test, Run run) {
  if (test->output_count == 0) CASE_FAIL(test, "there is no output to check");
  if (test_settings()->place == ON_HOST) {
    evaluate(test);
    return;
  }
  const FritTarget target = case_target(test, run);
  FritWorkload *workload = case_plan(test, &target, run);
  if (!workload) {
    printf("%s: skipped a case of %s: %s\n", test_settings()->device, tcase_name(),
           frit_last_error());
    return;
  }
  FritCompositeOperator *op = NULL;
  REQUIRE(test, frit_operator_create(test_context(), workload, &op));
  frit_workload_destroy(workload);
  run_thrice(test, op);
  frit_operator_destroy(op);
}

void case_finish(Case *test, Run run) {
  case_run(test, run);
  case_close(test);
}

void case_finish_both_ways(Case *test, Run run) {
  case_run(test, run);
  case_finish(test, (Run){.no_fusion = true, .variant = run.variant});
}

void case_finish_on_variants(Case *test, Run run) {
  case_run(test, run);
  if (test_settings()->place != ON_HOST) {
    const uint32_t features = frit_context_target(test_context())->features;
    for (Variant variant = AS_LARGE_GPU; feature_left_out(variant) <= features; variant++) {
      const uint32_t left_out = feature_left_out(variant);
      if (left_out == 0 || (left_out & features)) case_run(test, (Run){.variant = variant});
    }
  }
  case_close(test);
}
