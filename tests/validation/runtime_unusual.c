/* Vulkan devices that conform but are not at hand: made-up answers to Frit's queries, and the plans
 * for the targets that follow. */
#include <stdlib.h>
#include <string.h>

#include "frit/frit.h"
#include "harness/plan.h"
#include "harness/runner.h"

#if FRIT_WITH_VULKAN
#include "runtime/vk/internal.h"

#define GIB (UINT64_C(1) << 30)

typedef struct Extents {
  uint32_t rows;
  uint32_t columns;
  uint32_t depth;
  bool has_bytes;
} Extents;

/* It has Vulkan 1.3 and the least limits. */
typedef struct MadeUp {
  uint32_t subgroup_size;
  Extents matrices[6]; /* Ends with zeros. */
  uint64_t max_buffer_bytes;
  bool lacks_device_scope;
  uint32_t nvidia_units;
  VkQueueFamilyProperties more_families[4]; /* After one with graphics. Ends with zeros. */
} MadeUp;

static MadeUp made_up;

static const VkExtensionProperties EXTENSIONS[] = {
    {"VK_KHR_shader_float16_int8"}, {"VK_EXT_subgroup_size_control"},
    {"VK_KHR_vulkan_memory_model"}, {"VK_KHR_cooperative_matrix"},
    {"VK_NV_shader_sm_builtins"},
};

/* NULL if the chain lacks it. */
static void *link_of(void *chain, VkStructureType type) {
  VkBaseOutStructure *link = chain;
  while (link && link->sType != type) link = link->pNext;
  return link;
}

#define LINK(chain, Type, NAME) ((VkPhysicalDevice##Type *)link_of(chain, TYPE_OF(NAME)))

static void give_limits(VkPhysicalDevice handle, VkPhysicalDeviceProperties *properties) {
  (void)handle;
  *properties = (VkPhysicalDeviceProperties){.apiVersion = VK_API_VERSION_1_3,
                                             .limits = {.maxComputeWorkGroupInvocations = 128,
                                                        .maxComputeWorkGroupSize = {128},
                                                        .maxComputeSharedMemorySize = 16 << 10}};
}

static void give_properties(VkPhysicalDevice handle, VkPhysicalDeviceProperties2 *chain) {
  give_limits(handle, &chain->properties);
  VkPhysicalDeviceSubgroupProperties *subgroups =
      LINK(chain, SubgroupProperties, SUBGROUP_PROPERTIES);
  subgroups->subgroupSize = made_up.subgroup_size;
  subgroups->supportedStages = VK_SHADER_STAGE_COMPUTE_BIT;
  subgroups->supportedOperations = VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  VkPhysicalDeviceSubgroupSizeControlProperties *control =
      LINK(chain, SubgroupSizeControlProperties, SUBGROUP_SIZE_CONTROL_PROPERTIES);
  control->minSubgroupSize = control->maxSubgroupSize = made_up.subgroup_size;
  LINK(chain, Maintenance3Properties, MAINTENANCE_3_PROPERTIES)->maxMemoryAllocationSize = 4 * GIB;
  VkPhysicalDeviceMaintenance4Properties *buffers =
      LINK(chain, Maintenance4Properties, MAINTENANCE_4_PROPERTIES);
  if (buffers) buffers->maxBufferSize = made_up.max_buffer_bytes;
  LINK(chain, ShaderSMBuiltinsPropertiesNV, SHADER_SM_BUILTINS_PROPERTIES_NV)->shaderSMCount =
      made_up.nvidia_units;
}

static void give_features(VkPhysicalDevice handle, VkPhysicalDeviceFeatures2 *chain) {
  (void)handle;
  VkPhysicalDeviceShaderFloat16Int8Features *narrow =
      LINK(chain, ShaderFloat16Int8Features, SHADER_FLOAT16_INT8_FEATURES);
  narrow->shaderFloat16 = narrow->shaderInt8 = VK_TRUE;
  LINK(chain, SubgroupSizeControlFeatures, SUBGROUP_SIZE_CONTROL_FEATURES)->computeFullSubgroups =
      VK_TRUE;
  VkPhysicalDeviceVulkanMemoryModelFeatures *model =
      LINK(chain, VulkanMemoryModelFeatures, VULKAN_MEMORY_MODEL_FEATURES);
  model->vulkanMemoryModel = VK_TRUE;
  model->vulkanMemoryModelDeviceScope = !made_up.lacks_device_scope;
#if FRIT_WITH_COOPERATIVE_MATRIX
  LINK(chain, CooperativeMatrixFeaturesKHR, COOPERATIVE_MATRIX_FEATURES_KHR)->cooperativeMatrix =
      VK_TRUE;
#endif
}

static void give_families(VkPhysicalDevice handle, uint32_t *count, VkQueueFamilyProperties *list) {
  (void)handle;
  list[0] = (VkQueueFamilyProperties){VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT, 1, 64};
  for (*count = 1; made_up.more_families[*count - 1].queueCount; ++*count) {
    list[*count] = made_up.more_families[*count - 1];
  }
}

static VkResult give_extensions(VkPhysicalDevice handle, const char *layer, uint32_t *count,
                                VkExtensionProperties *list) {
  (void)handle, (void)layer;
  *count = LENGTH(EXTENSIONS);
  if (list) memcpy(list, EXTENSIONS, sizeof(EXTENSIONS));
  return VK_SUCCESS;
}

/* No type's flags are among another's, so Vulkan allows any order. */
static void give_memory(VkPhysicalDevice handle, VkPhysicalDeviceMemoryProperties *memory) {
  (void)handle;
  const VkMemoryPropertyFlags local = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  *memory = (VkPhysicalDeviceMemoryProperties){
      .memoryTypeCount = 2,
      .memoryTypes = {{local | VK_MEMORY_PROPERTY_PROTECTED_BIT}, {local | MAPPABLE}},
      .memoryHeapCount = 1,
      .memoryHeaps = {{.size = 8 * GIB}}};
}

#if FRIT_WITH_COOPERATIVE_MATRIX
static VkResult give_matrices(VkPhysicalDevice handle, uint32_t *count,
                              VkCooperativeMatrixPropertiesKHR *list) {
  (void)handle;
  for (*count = 0; made_up.matrices[*count].rows; ++*count) {
    const Extents own = made_up.matrices[*count];
    VkCooperativeMatrixPropertiesKHR *shape = &list[*count];
    shape->MSize = own.rows;
    shape->NSize = own.columns;
    shape->KSize = own.depth;
    shape->scope = VK_SCOPE_SUBGROUP_KHR;
    shape->AType = shape->BType =
        own.has_bytes ? VK_COMPONENT_TYPE_SINT8_KHR : VK_COMPONENT_TYPE_FLOAT16_KHR;
    shape->CType = shape->ResultType =
        own.has_bytes ? VK_COMPONENT_TYPE_SINT32_KHR : VK_COMPONENT_TYPE_FLOAT32_KHR;
  }
  return VK_SUCCESS;
}

static PFN_vkVoidFunction give_function(VkInstance instance, const char *name) {
  (void)instance;
  ck_assert_str_eq(name, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR");
  return (PFN_vkVoidFunction)give_matrices;
}
#endif

/* The library loads an instance's functions afresh before it uses them, all through one. */
static void find_abilities(MadeUp device, Abilities *abilities) {
  const PFN_vkGetInstanceProcAddr real = vkGetInstanceProcAddr;
  made_up = device;
  vkGetPhysicalDeviceProperties = give_limits;
  vkGetPhysicalDeviceProperties2 = give_properties;
  vkGetPhysicalDeviceFeatures2 = give_features;
  vkGetPhysicalDeviceQueueFamilyProperties = give_families;
  vkEnumerateDeviceExtensionProperties = give_extensions;
  vkGetPhysicalDeviceMemoryProperties = give_memory;
#if FRIT_WITH_COOPERATIVE_MATRIX
  vkGetInstanceProcAddr = give_function;
#endif
  *abilities = (Abilities){0};
  const FritStatus status = vulkan_find_abilities(&(Driver){0}, abilities);
  vkGetInstanceProcAddr = real;
  ASSERT_OK(status);
}

TEST_LOOP(a_buffer_is_within_the_limit_on_it_and_that_on_its_memory, ON_HOST, 2) {
  Abilities has;
  find_abilities((MadeUp){32, .max_buffer_bytes = _i ? GIB : UINT64_MAX}, &has);
  ck_assert_uint_eq(has.max_allocation_bytes, _i ? GIB : 4 * GIB);
}

TEST_LOOP(the_memory_model_is_enabled_only_with_its_device_scope, ON_HOST, 2) {
  Abilities has;
  find_abilities((MadeUp){32, .lacks_device_scope = !_i}, &has);
  ck_assert_int_eq(has.memory_model.vulkanMemoryModel, _i);
}

TEST_LOOP(a_queue_without_graphics_is_taken_if_it_can_be_timed, ON_HOST, 3) {
  const VkQueueFamilyProperties copying = {VK_QUEUE_TRANSFER_BIT, 1, 64};
  const VkQueueFamilyProperties computing = {VK_QUEUE_COMPUTE_BIT, 1, _i ? 64 : 0};
  Abilities has;
  find_abilities((MadeUp){32, .nvidia_units = _i == 1 ? 0 : 8,
                          .more_families = {copying, computing, computing}},
                 &has);
  ck_assert_uint_eq(has.queue_family, _i ? 2 : 0);
  ck_assert_uint_eq(has.description.target.unit_shared_bytes, _i == 2 ? 32 << 10 : 0);
}

static VkResult give_block(VkDevice handle, const VkMemoryAllocateInfo *info,
                           const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
  (void)handle, (void)allocator;
  ck_assert_uint_eq(info->memoryTypeIndex, 1);
  *memory = VK_NULL_HANDLE;
  return VK_SUCCESS;
}

static VkResult refuse_mapping(VkDevice handle, VkDeviceMemory memory, VkDeviceSize offset,
                               VkDeviceSize bytes, VkMemoryMapFlags flags, void **data) {
  (void)handle, (void)memory, (void)offset, (void)bytes, (void)flags, (void)data;
  return VK_ERROR_MEMORY_MAP_FAILED;
}

static void take_block(VkDevice handle, VkDeviceMemory memory,
                       const VkAllocationCallbacks *allocator) {
  (void)handle, (void)memory, (void)allocator;
}

TEST(protected_memory_is_passed_over_and_a_failed_mapping_loses_no_device, ON_HOST) {
  Abilities has;
  find_abilities((MadeUp){32}, &has);
  Device device = {.abilities = &has,
                   .vk = {.vkAllocateMemory = give_block,
                          .vkMapMemory = refuse_mapping,
                          .vkFreeMemory = take_block},
                   .memory_lock = PTHREAD_MUTEX_INITIALIZER};
  const VkMemoryRequirements needs = {.size = 4, .alignment = 4, .memoryTypeBits = 3};
  ASSERT_STATUS(vulkan_memory_allocate(&device, needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                       &(Allocation){0}),
                FRIT_ERROR_OUT_OF_MEMORY);
}

#if FRIT_WITH_COOPERATIVE_MATRIX
static const struct {
  MadeUp device;
  uint32_t taken[4]; /* Rows, columns, depth, and the depth for bytes. */
} LISTS[] = {
    {{64, {{16, 8, 8}, {16, 16, 16}, {16, 16, 16, true}}}, {16, 16, 16, 16}},
    {{32, {{1, 16, 16}, {8, 16, 16}, {8, 16, 32, true}, {8, 16, 4, true}}}, {8, 16, 16, 32}},
    {{8, {{16, 16, 16}, {8, 8, 16}}}, {8, 8, 16}},
    {{64, {{64, 64, 16}, {64, 64, 32, true}}}},
    {{16, {{4, 8, 8}, {4, 16, 16, true}}}},
};

TEST_LOOP(only_a_matrix_shape_that_suits_is_taken, ON_HOST, LENGTH(LISTS)) {
  Abilities has;
  find_abilities(LISTS[_i].device, &has);
  const FritTarget *target = &has.description.target;
  const uint32_t *taken = LISTS[_i].taken;
  ck_assert_uint_eq(target->matrix_rows, taken[0]);
  ck_assert_uint_eq(target->matrix_columns, taken[1]);
  ck_assert_uint_eq(target->matrix_depth, taken[2]);
  ck_assert_uint_eq(target->integer_matrix_depth, taken[3]);
  ck_assert_uint_eq(target->features, FRIT_FEATURE_SUBGROUPS |
                                          (taken[0] ? FRIT_FEATURE_COOPERATIVE_MATRIX : 0) |
                                          (taken[3] ? FRIT_FEATURE_INTEGER_MATRIX : 0));
}
#endif

/* Each kind of kernel that subgroups or matrices shape. */
static FritOperatorGraph *products_and_rows(int64_t side) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue halves = frit_input(graph, "halves", &FRIT_DESC(FRIT_F16, side, side));
  frit_output(graph, "product", frit_matmul(graph, halves, halves));
  const FritValue bytes = frit_input(graph, "bytes", &FRIT_DESC(FRIT_I8, side, side));
  const FritValue words = frit_cast(graph, bytes, FRIT_I32);
  frit_output(graph, "byte product", frit_matmul(graph, words, words));
  const FritValue heads = frit_input(graph, "heads", &FRIT_DESC(FRIT_F16, 1, 2, side, 64));
  frit_output(graph, "attention", frit_attention(graph, heads, heads, heads, FRIT_NONE, NULL));
  const FritValue rows = frit_input(graph, "rows", &FRIT_DESC(FRIT_F32, side, 1000));
  frit_output(graph, "softmax", frit_softmax(graph, rows, 1));
  return graph;
}

static long constant_of(const FritKernelInfo *kernel, const char *definition) {
  const char *at = strstr(kernel->source, definition);
  ck_assert_msg(at, "%s has no %s", kernel->name, definition);
  return strtol(at + strlen(definition), NULL, 10);
}

#define CONSTANT_OF(kernel, name) constant_of(kernel, "#define " #name " ")

static void assert_assumptions_hold(const FritKernelInfo *kernel, const FritTarget *target) {
  if (!(kernel->features & (FRIT_FEATURE_SUBGROUPS | FRIT_FEATURE_COOPERATIVE_MATRIX))) return;
  ck_assert_uint_eq(kernel->group_size % target->subgroup_size, 0);
  if (!(kernel->features & FRIT_FEATURE_COOPERATIVE_MATRIX)) return;
  ck_assert_int_le(CONSTANT_OF(kernel, SHARED_CHUNKS) * 16, target->max_shared_bytes);
  /* A matrix is spilled whole, and is loaded from the start of a chunk. */
  ck_assert_int_eq(CONSTANT_OF(kernel, SLICE_COLUMNS) % target->matrix_columns, 0);
  const long chunk = CONSTANT_OF(kernel, CHUNK);
  ck_assert_int_eq(CONSTANT_OF(kernel, MATRIX_DEPTH) % chunk, 0);
  if (CONSTANT_OF(kernel, HAS_BYTES)) return;
  ck_assert(target->matrix_rows % chunk == 0 && target->matrix_columns % chunk == 0);
}

static void assert_plans_hold(const FritTarget *target, int64_t side) {
  FritOperatorGraph *graph = products_and_rows(side);
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(graph, target, NULL, &workload));
  const char *fault = plan_fault(workload);
  ck_assert_msg(!fault, "%s", fault);
  const uint32_t wanted = FRIT_FEATURE_SUBGROUPS | FRIT_FEATURE_COOPERATIVE_MATRIX;
  ck_assert_uint_eq(plan_features(workload) & wanted, target->features & wanted);
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    assert_assumptions_hold(frit_workload_kernel(workload, FRIT_STAGE_RUN, i), target);
  }
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
}

static const Extents SHAPES[] = {{8, 8, 8},    {8, 8, 16},   {8, 16, 16}, {16, 8, 8},
                                 {16, 16, 16}, {16, 16, 32}, {4, 8, 8},   {16, 16, 4},
                                 {32, 32, 8},  {64, 16, 16}, {64, 64, 16}};

TEST_LOOP(kernels_hold_for_any_subgroup_size_and_matrix_shape, ON_HOST, LENGTH(SHAPES)) {
  const Extents shape = SHAPES[_i];
  for (uint32_t size = 4; size <= 128; size *= 2) {
    Abilities has;
    find_abilities((MadeUp){size, {shape, {shape.rows, shape.columns, 2 * shape.depth, true}}},
                   &has);
    assert_plans_hold(&has.description.target, 24);
    assert_plans_hold(&has.description.target, 1024);
  }
}
#endif
