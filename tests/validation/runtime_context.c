/* Finding devices, opening them, and what an operator asks of one. */
#include <stdlib.h>

#include "runtime/context.h"
#include "runtime_fixture.h"

#if FRIT_WITH_OPENCL
#include "runtime/cl/nvidia.h"
#endif

TEST(no_driver_is_a_status, ON_HOST) {
  setenv("OCL_ICD_VENDORS", "/no/such/folder", true);
  setenv("VK_DRIVER_FILES", "/no/such/file.json", true);
  setenv("VK_ICD_FILENAMES", "/no/such/file.json", true);
  unsetenv("OCL_ICD_FILENAMES");
  FritDeviceList *list = NULL;
  ASSERT_OK(frit_device_list_create(&list));
  ck_assert_uint_eq(frit_device_list_count(list), 0);
  ck_assert_ptr_null(frit_device_list_get(list, 0));
  frit_device_list_destroy(list);

  FritContext *context = NULL;
  ASSERT_REFUSED(frit_context_create(NULL, &context), FRIT_ERROR_NO_DEVICE, "opencl: ");
  ASSERT_REFUSED(frit_context_create(FRIT_CONTEXT_OPTIONS(.api = FRIT_VULKAN), &context),
                 FRIT_ERROR_NO_DEVICE, "vulkan: ");
  ck_assert_ptr_null(context);
}

static bool looks_further(FritDeviceKind kind, uint32_t features, size_t wanted) {
  Survey survey = {.candidates = malloc(sizeof(Candidate)), .count = 1};
  *survey.candidates = (Candidate){.backend = &(Backend){.api = FRIT_OPENCL},
                                   .description = {.kind = kind, .target.features = features}};
  ASSERT_OK(survey_take(&survey, frit_context_device(test_context())->api, wanted));
  const bool found_more = survey.count > 1;
  survey_release(&survey);
  return found_more;
}

TEST(no_driver_is_loaded_that_cannot_have_a_better_device, ON_DEVICES) {
  ck_assert(!looks_further(FRIT_DEVICE_DISCRETE_GPU, FRIT_FEATURE_PTX_MMA, 1));
  ck_assert(looks_further(FRIT_DEVICE_DISCRETE_GPU, FRIT_FEATURE_PTX_MMA, 2));
  ck_assert(looks_further(FRIT_DEVICE_DISCRETE_GPU, 0, 1));
  ck_assert(looks_further(FRIT_DEVICE_INTEGRATED_GPU, FRIT_FEATURE_PTX_MMA, 1));
}

TEST(null_and_nonsense_are_refused, ON_HOST) {
  FritContext *context = NULL;
  FritTensor *tensor = NULL;
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = NULL;
  const FritStatus statuses[] = {
      frit_device_list_create(NULL),
      frit_context_create(NULL, NULL),
      frit_context_create(FRIT_CONTEXT_OPTIONS(.api = (FritApi)7), &context),
      frit_context_create(&(FritContextOptions){0}, &context),
      frit_context_finish(NULL),
      frit_tensor_create(NULL, &FIXTURE_DESC, &tensor),
      frit_tensor_create_sub(NULL, 0, &FIXTURE_DESC, &tensor),
      frit_tensor_write(NULL, "", 0),
      frit_tensor_read(NULL, NULL, 0),
      frit_tensor_pack_create(NULL),
      frit_tensor_pack_add(NULL, 1, FRIT_SOURCE, NULL),
      frit_tensor_pack_allocate(NULL, NULL, &pack),
      frit_operator_create(NULL, NULL, &op),
      frit_operator_prepare(NULL, NULL),
      frit_operator_run(NULL, NULL, NULL, NULL),
      frit_operator_profile(NULL, NULL, NULL, 0),
      frit_event_wait(NULL, 0),
  };
  for (int i = 0; i < LENGTH(statuses); i++) {
    ck_assert_msg(statuses[i] == FRIT_ERROR_INVALID, "call %d gave %d", i, statuses[i]);
  }
  ck_assert(!frit_context_target(NULL) && !frit_context_device(NULL) && !frit_tensor_desc(NULL));
  ck_assert(!frit_tensor_pack_get(NULL, 1) && !frit_tensor_pack_remove(NULL, 1));
  frit_device_list_destroy(NULL);
  frit_context_destroy(NULL);
  frit_tensor_destroy(NULL);
  frit_tensor_pack_destroy(NULL);
  frit_operator_destroy(NULL);
  frit_event_destroy(NULL);
}

TEST(the_list_is_ranked_and_agrees_with_a_context, ON_DEVICES) {
  const FritDeviceInfo *open = frit_context_device(test_context());
  FritDeviceList *list = NULL;
  ASSERT_OK(frit_device_list_create(&list));
  uint32_t of_this_api = 0;
  for (size_t i = 0; i < frit_device_list_count(list); i++) {
    const FritDeviceInfo *listed = frit_device_list_get(list, i);
    if (i > 0) ck_assert_int_le(frit_device_list_get(list, i - 1)->kind, listed->kind);
    if (listed->api != open->api) continue;
    ck_assert_uint_eq(listed->index, of_this_api++);
    if (listed->index != open->index) continue;
    ck_assert_str_eq(listed->name, open->name);
    ck_assert_uint_eq(listed->target->features, open->target->features);
    ck_assert_uint_eq(listed->target->max_shared_bytes, open->target->max_shared_bytes);
  }
  frit_device_list_destroy(list);
  ck_assert_uint_gt(of_this_api, open->index);

  FritContext *context = NULL;
  ASSERT_REFUSED(
      frit_context_create(FRIT_CONTEXT_OPTIONS(.api = open->api, .index = of_this_api), &context),
      FRIT_ERROR_NO_DEVICE, "has index");
}

static FritStatus create_for_target(const FritTarget *target) {
  FritOperatorGraph *graph = frit_graph_create();
  frit_output(graph, "y", frit_relu(graph, frit_input(graph, "x", &FIXTURE_DESC)));
  FritWorkload *workload = NULL;
  FritStatus status = frit_workload_build(graph, target, NULL, &workload);
  frit_graph_destroy(graph);
  FritCompositeOperator *op = NULL;
  if (status == FRIT_OK) status = frit_operator_create(test_context(), workload, &op);
  ck_assert((status == FRIT_OK) == (op != NULL));
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
  return status;
}

TEST(an_operator_needs_a_target_that_the_device_covers, ON_DEVICES) {
  const FritTarget *own = frit_context_target(test_context());
  const bool is_glsl = own->dialect == FRIT_DIALECT_GLSL;
  ASSERT_OK(create_for_target(frit_target_preset(is_glsl ? "vulkan-minimum" : "opencl-minimum")));
  ASSERT_REFUSED(create_for_target(frit_target_preset(is_glsl ? "opencl" : "vulkan")),
                 FRIT_ERROR_UNSUPPORTED, "dialect");

  FritTarget more = *own;
  more.max_shared_bytes *= 2;
  ASSERT_REFUSED(create_for_target(&more), FRIT_ERROR_UNSUPPORTED, "max_shared_bytes");

  more = *own;
  more.reserved[LENGTH(more.reserved) - 1] = 1;
  ASSERT_REFUSED(create_for_target(&more), FRIT_ERROR_UNSUPPORTED, "sets a field");

  more = *own;
  more.features |= FRIT_FEATURE_SUBGROUPS;
  more.subgroup_size = own->subgroup_size ? own->subgroup_size / 2 : 8;
  more.features &=
      ~(FRIT_FEATURE_COOPERATIVE_MATRIX | FRIT_FEATURE_PTX_MMA | FRIT_FEATURE_PTX_WGMMA);
  ASSERT_REFUSED(create_for_target(&more), FRIT_ERROR_UNSUPPORTED,
                 own->subgroup_size ? "subgroup_size" : frit_feature_name(FRIT_FEATURE_SUBGROUPS));
}

TEST(equal_sources_share_a_program_and_a_bad_one_tells_why, ON_DEVICES) {
  Fixture first = fixture_create(test_context());
  Fixture second = fixture_create(test_context());
  const FritKernelInfo *ours = frit_workload_kernel(first.workload, FRIT_STAGE_RUN, 0);
  FritKernelInfo *theirs =
      (FritKernelInfo *)frit_workload_kernel(second.workload, FRIT_STAGE_RUN, 0);
  const Program *program = programs_find(test_context(), ours);
  ck_assert_ptr_eq(program, programs_find(test_context(), &theirs[0]));
  ck_assert_ptr_ne(program, programs_find(test_context(), &theirs[1]));

  theirs->source = frit_context_target(test_context())->dialect == FRIT_DIALECT_GLSL
                       ? "#version 450\nvoid main() { never_declared = 1; }"
                       : "kernel void entry() { never_declared = 1; }";
  FritCompositeOperator *op = NULL;
  ASSERT_REFUSED(frit_operator_create(test_context(), second.workload, &op), FRIT_ERROR_COMPILE,
                 "never_declared");
  ck_assert_ptr_nonnull(strstr(frit_last_error(), theirs->name));
  fixture_destroy(&first);
  fixture_destroy(&second);
}

#if FRIT_WITH_OPENCL
TEST(ptx_is_retargeted_for_wgmma, ON_HOST) {
  char ptx[] = ".version 7.8\n.target sm_90, texmode_independent\n//HOPPER a;\n// b\n//HOPPER c;";
  Binary retargeted = {0};
  ASSERT_OK(nvidia_retarget((Binary){.bytes = ptx, .size = strlen(ptx)}, &retargeted));
  ck_assert_str_eq(retargeted.bytes,
                   ".version 8.0\n.target sm_90a, texmode_independent\na;\n// b\nc;");
  ck_assert_uint_eq(retargeted.size, strlen(retargeted.bytes) + 1);
  free(retargeted.bytes);

  char older[] = ".version 7.0\n.target sm_80\n";
  ASSERT_STATUS(nvidia_retarget((Binary){.bytes = older, .size = sizeof(older)}, &retargeted),
                FRIT_ERROR_COMPILE);
}
#endif
