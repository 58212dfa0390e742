/* What only the C API can ask of a data graph. The command's tests hold its operators. */
#include "frit/spirv.h"

#include "harness/runner.h"
#include "tap/tap.h"

enum { SET = 1, UINT, BF16, ZERO, ONE, TWO, HALF, EXTENT, ARRAY, SHAPE, TENSOR, POINTER };
enum { WEIGHTS = POINTER + 1, VARIABLE, SIGNATURE, GRAPH, SUM, GROUP, BOUND };
enum { SPEC_ID = 7, CONSTANT_ID = 40 };

#define OP(opcode, ...) (sizeof((uint32_t[]){0, __VA_ARGS__}) / 4) << 16 | (opcode), __VA_ARGS__

/* Twice a graph constant of bf16, whose extent is twice a specialization constant. */
/* clang-format off */
static const uint32_t MODULE[] = {
    0x07230203, 0x10600, 0, BOUND, 0,
    OP(11, SET, 0x41534f54, 0x3130302e, 0x2e303030, 0x31), /* OpExtInstImport "TOSA.001000.1" */
    OP(71, HALF, 1, SPEC_ID),                              /* OpDecorate SpecId */
    OP(71, GROUP, 34, 2),                                  /* OpDecorate DescriptorSet */
    OP(71, VARIABLE, 33, 5),                               /* OpDecorate Binding */
    OP(73, GROUP),                                         /* OpDecorationGroup */
    OP(74, GROUP, VARIABLE),                               /* OpGroupDecorate */
    OP(21, UINT, 32, 0),                                   /* OpTypeInt */
    OP(22, BF16, 16, 0),                                   /* OpTypeFloat BFloat16KHR */
    OP(43, UINT, ZERO, 0),                                 /* OpConstant */
    OP(43, UINT, ONE, 1),
    OP(43, UINT, TWO, 2),
    OP(50, UINT, HALF, 3),                                 /* OpSpecConstant */
    OP(52, UINT, EXTENT, 132, HALF, TWO),                  /* OpSpecConstantOp IMul */
    OP(28, ARRAY, UINT, ONE),                              /* OpTypeArray */
    OP(51, ARRAY, SHAPE, EXTENT),                          /* OpSpecConstantComposite */
    OP(4163, TENSOR, BF16, ONE, SHAPE),                    /* OpTypeTensorARM */
    OP(32, POINTER, 0, TENSOR),                            /* OpTypePointer */
    OP(4181, TENSOR, WEIGHTS, CONSTANT_ID),                /* OpGraphConstantARM */
    OP(59, POINTER, VARIABLE, 0),                          /* OpVariable */
    OP(4190, SIGNATURE, 0, TENSOR),                        /* OpTypeGraphARM */
    OP(4182, GRAPH, 'g', VARIABLE),                        /* OpGraphEntryPointARM */
    OP(4183, SIGNATURE, GRAPH),                            /* OpGraphARM */
    OP(12, TENSOR, SUM, SET, 14, WEIGHTS, WEIGHTS),        /* OpExtInst ADD */
    OP(4185, SUM, ZERO),                                   /* OpGraphSetOutputARM */
    1 << 16 | 4186,                                        /* OpGraphEndARM */
};
/* clang-format on */

static FritSpirvModule *parse_with_half_extent(uint64_t half) {
  const FritSpirvSpecialization given[] = {{SPEC_ID + 1, 99}, {SPEC_ID, half}};
  const FritSpirvOptions *options =
      FRIT_SPIRV_OPTIONS(.specializations = given, .specialization_count = half ? 2 : 1);
  FritSpirvModule *module;
  ASSERT_OK(frit_spirv_parse(MODULE, sizeof(MODULE), options, &module));
  return module;
}

TEST_LOOP(ports_follow_specialization, ON_HOST, 2) {
  FritSpirvModule *module = parse_with_half_extent(_i ? 10 : 0);
  const FritSpirvPort *output = frit_spirv_port(module, FRIT_SPIRV_OUTPUT, 0);
  ck_assert_int_eq(output->extents[0], _i ? 20 : 6);
  ck_assert_int_eq(output->type, FRIT_BF16);
  ck_assert_uint_eq(output->set, 2);
  ck_assert_uint_eq(output->binding, 5);
  ck_assert_uint_eq(frit_spirv_port(module, FRIT_SPIRV_CONSTANT, 0)->constant_id, CONSTANT_ID);
  ck_assert_ptr_null(frit_spirv_port(module, FRIT_SPIRV_INPUT, 0));
  frit_spirv_destroy(module);
}

TEST(a_constant_comes_with_the_import_or_later, ON_HOST) {
  FritSpirvModule *module = parse_with_half_extent(1);
  const uint16_t one_and_minus_three[] = {0x3f80, 0xc040};
  FritSpirvTensor constant = {.data = one_and_minus_three};
  FritSpirvTensor output = {0};
  FritOperatorGraph *graph;
  ASSERT_OK(frit_spirv_import(module, NULL, &constant, &output, &graph));
  uint16_t sum[2];
  ASSERT_OK(frit_value_evaluate(graph, output.id, sum, sizeof(sum)));
  ck_assert(frit_element_get(FRIT_BF16, sum, 0) == 2 && frit_element_get(FRIT_BF16, sum, 1) == -6);
  frit_graph_destroy(graph);

  constant.data = NULL;
  ASSERT_OK(frit_spirv_import(module, NULL, &constant, &output, &graph));
  ck_assert(!frit_value_is_known(graph, constant.id));
  frit_graph_destroy(graph);
  frit_spirv_destroy(module);
}

TEST(an_output_takes_strides_but_no_other_shape, ON_HOST) {
  FritSpirvModule *module = parse_with_half_extent(1);
  FritTensorDesc desc = FRIT_DESC(FRIT_BF16, 2);
  desc.strides[0] = 8;
  FritSpirvTensor constant = {0};
  FritSpirvTensor output = {.desc = &desc};
  FritOperatorGraph *graph;
  ASSERT_OK(frit_spirv_import(module, NULL, &constant, &output, &graph));
  ck_assert(frit_desc_equal(frit_value_desc(graph, output.id), &desc));
  frit_graph_destroy(graph);

  desc.extents[0] = 3;
  ASSERT_STATUS(frit_spirv_import(module, NULL, &constant, &output, &graph), FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_spirv_import(module, NULL, NULL, &output, &graph), FRIT_ERROR_INVALID);
  ck_assert_ptr_null(graph);
  frit_spirv_destroy(module);
}

TEST_LOOP(each_allocation_may_fail, ON_HOST, FAULT_ARENA + 1) {
  const int64_t blocks = tap_holdings().blocks;
  long skipped = 0;
  for (FritStatus status = FRIT_ERROR_OUT_OF_MEMORY; status != FRIT_OK; skipped++) {
    FritSpirvModule *module = NULL;
    FritOperatorGraph *graph = NULL;
    FritSpirvTensor constant = {0};
    FritSpirvTensor output = {0};
    tap_arm((Fault)_i, skipped);
    status = frit_spirv_parse(MODULE, sizeof(MODULE), NULL, &module);
    if (status == FRIT_OK) status = frit_spirv_import(module, NULL, &constant, &output, &graph);
    frit_graph_destroy(graph);
    frit_spirv_destroy(module);
    const FritStatus expected = tap_disarm() ? FRIT_ERROR_OUT_OF_MEMORY : FRIT_OK;
    ASSERT_STATUS(status, expected);
    ck_assert_int_eq(tap_holdings().blocks, blocks);
  }
  ck_assert_int_gt(skipped, 1);
}
