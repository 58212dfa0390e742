/* Matrix products: every kind of operand and tile, on each inner loop that the device has. */
#include <stdlib.h>
#include <string.h>

#include "harness/case.h"
#include "harness/device.h"

typedef enum Quirk {
  TRANSPOSED_A = 1 << 0,
  TRANSPOSED_B = 1 << 1,
  CONSTANT_A = 1 << 2,
  CONSTANT_B = 1 << 3,
} Quirk;

typedef struct Product {
  int rows;
  int columns;
  int depth;
  unsigned quirks;
} Product;

typedef enum Arithmetic { IN_F16, IN_F32, IN_NARROWED_F32 } Arithmetic;

static Case *open_in(Arithmetic arithmetic) {
  return case_open((Setup){.narrows = arithmetic == IN_NARROWED_F32});
}

static Twin *matrix(Case *test, Leaf leaf, bool is_transposed) {
  if (!is_transposed) return case_leaf(test, leaf);
  leaf.shape = (Sizes)SIZES(leaf.shape.at[1], leaf.shape.at[0]);
  return twin_transpose(case_leaf(test, leaf), FRIT_INTS(1, 0));
}

static Twin *multiply(Case *test, FritType type, Product product) {
  Leaf a = {product.quirks & CONSTANT_A ? FROM_CONSTANT : FROM_INPUT, type,
            SIZES(product.rows, product.depth), .is_coarse = product.depth > LONG_SUM};
  Leaf b = {product.quirks & CONSTANT_B ? FROM_CONSTANT : FROM_INPUT, type,
            SIZES(product.depth, product.columns), .is_coarse = a.is_coarse};
  Twin *left = matrix(test, a, product.quirks & TRANSPOSED_A);
  return twin_matmul(left, matrix(test, b, product.quirks & TRANSPOSED_B));
}

static Case *product_case(Arithmetic arithmetic, Product product) {
  Case *test = open_in(arithmetic);
  case_output(multiply(test, arithmetic == IN_F16 ? FRIT_F16 : FRIT_F32, product));
  return test;
}

static const Product SHAPES[] = {
    {1, 1, 1, 0},
    {1, 300, 200, CONSTANT_B},
    {1, 136, 512, TRANSPOSED_B},
    {250, 1, 77, 0},
    {40, 48, 1, 0},
    {2, 3, 5, CONSTANT_A},
    {8, 8, 8, TRANSPOSED_B},
    {16, 16, 16, CONSTANT_B},
    {17, 15, 33, TRANSPOSED_A},
    {64, 64, 64, 0},
    {65, 63, 129, TRANSPOSED_B | CONSTANT_B},
    {128, 256, 96, CONSTANT_B},
    {200, 136, 264, TRANSPOSED_B},
    {257, 130, 70, CONSTANT_B},
    {301, 24, 8, TRANSPOSED_A | TRANSPOSED_B},
    {5, 1000, 48, CONSTANT_B},
    {24, 40, 56, CONSTANT_A | CONSTANT_B},
};

TEST_LOOP(shapes, ON_ALL | SAMPLED, 2 * LENGTH(SHAPES)) {
  case_finish(product_case((Arithmetic)(_i % 2), SHAPES[_i / 2]), (Run){.kernels = 1});
}

TEST_LOOP(shapes_in_precision_f16, ON_DEVICES | ONLY_FULL | SAMPLED, LENGTH(SHAPES) / 2) {
  case_finish(product_case(IN_NARROWED_F32, SHAPES[2 * _i + 1]), (Run){0});
}

/* Both operands constant is among the shapes. */
enum { QUIRK_COUNT = CONSTANT_A + CONSTANT_B };

TEST_LOOP(operand_kinds, ON_ALL | SAMPLED, 2 * QUIRK_COUNT) {
  const unsigned quirks = (unsigned)_i / 2;
  const Product product = _i % 2 ? (Product){37, 51, 45, quirks} : (Product){72, 88, 104, quirks};
  case_finish(product_case(IN_F16, product), (Run){.kernels = 1});
}

static const Product VARIED[] = {
    {136, 152, 168, CONSTANT_B},
    {131, 77, 93, TRANSPOSED_A},
    {24, 16, 2056, TRANSPOSED_B},
    {264, 136, 72, 0},
};

TEST_LOOP(on_every_variant, ON_ALL | ONLY_FULL | SAMPLED, 2 * LENGTH(VARIED)) {
  case_finish_on_variants(product_case((Arithmetic)(_i % 2), VARIED[_i / 2]), (Run){0});
}

TEST_LOOP(on_other_targets, ON_DEVICES, WITHOUT_MATRICES) {
  case_finish(product_case(IN_F16, VARIED[0]), (Run){.variant = (Variant)(AS_LARGE_GPU + _i)});
}

/* FRIT_TEST_REQUIRE lists features by name, so that CI cannot lose one unnoticed. */
TEST(matrix_units_are_used, ON_DEVICES) {
  const bool is_vulkan = test_settings()->place == ON_VULKAN;
  const FritFeature feature = is_vulkan ? FRIT_FEATURE_COOPERATIVE_MATRIX : FRIT_FEATURE_PTX_MMA;
  const char *required = getenv("FRIT_TEST_REQUIRE");
  if (required && strstr(required, frit_feature_name(feature))) {
    ck_assert_msg(frit_context_target(test_context())->features & feature, "the device lacks %s",
                  frit_feature_name(feature));
  }
  case_finish(product_case(IN_F16, VARIED[0]), (Run){.features = feature});
  case_finish(product_case(IN_NARROWED_F32, VARIED[0]), (Run){.features = feature});
}

static const Product DEEP[] = {
    {1, 1, 20000, 0},
    {16, 32, 4096, CONSTANT_B},
    {7, 9, 5003, TRANSPOSED_A},
    {49, 64, 4608, TRANSPOSED_B | CONSTANT_B},
};

TEST_LOOP(a_long_depth_on_a_small_grid, ON_ALL | SAMPLED, 2 * LENGTH(DEEP)) {
  const FritType type = _i % 2 ? FRIT_F32 : FRIT_F16;
  Case *test = case_open((Setup){0});
  Twin *product = multiply(test, type, DEEP[_i / 2]);
  Twin *bias = CONSTANT(test, type, SIZES(DEEP[_i / 2].columns), .domain = {100, 200});
  case_output(twin_relu(twin_add(product, bias)));
  case_finish(test, (Run){.variant = AS_LARGE_GPU, .kernels = 1, .is_split = product->count > 1});
}

/* Some CPU drivers end a thread's loops after 65,535 rounds in all. */
TEST(a_depth_longer_than_a_thread_may_loop, ON_ALL) {
  case_finish(product_case(IN_F32, (Product){3, 5, 70001, 0}), (Run){0});
}

static const Sizes BATCHES[][2] = {
    {SIZES(3, 24, 40), SIZES(3, 40, 16)},
    {SIZES(2, 5, 9, 33), SIZES(33, 21)},
    {SIZES(19, 16), SIZES(4, 16, 24)},
    {SIZES(2, 1, 7, 10), SIZES(3, 10, 5)},
    {SIZES(70), SIZES(2, 70, 12)},
    {SIZES(3, 20, 64), SIZES(64)},
    {SIZES(99), SIZES(99)},
    {SIZES(300, 2, 3), SIZES(300, 3, 2)},
    {SIZES(0, 4, 8), SIZES(8, 8)},
};

TEST_LOOP(batches_broadcast, ON_ALL | SAMPLED, 2 * LENGTH(BATCHES)) {
  const FritType type = _i % 2 ? FRIT_F32 : FRIT_F16;
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, BATCHES[_i / 2][0]);
  Twin *b = LEAF(test, (Source)(_i / 4 % 3), type, BATCHES[_i / 2][1]);
  case_output(twin_matmul(a, b));
  case_finish(test, (Run){.kernels = 1});
}

TEST_LOOP(interfaces_have_any_layout, ON_ALL | SAMPLED, LAYOUT_COUNT - 1) {
  const Layout layout = (Layout)(_i + 1);
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, FRIT_F16, SIZES(2, 40, 48), .layout = layout);
  Twin *b = INPUT(test, FRIT_F16, SIZES(2, 48, 56), .layout = layout);
  case_output_as(twin_matmul(a, b), layout);
  case_finish(test, (Run){0});
}

/* None of these is zero where its operand is, so a tile's padding must come after them. */
TEST_LOOP(operands_are_computed, ON_ALL | SAMPLED, 6) {
  const FritType type = _i / 2 == IN_F16 ? FRIT_F16 : FRIT_F32;
  const int depth = _i % 2 ? 21 : 40;
  Case *test = open_in((Arithmetic)(_i / 2));
  Twin *a = twin_unary(FRIT_OP_EXP, INPUT(test, type, SIZES(35, depth)));
  Twin *b = twin_add(INPUT(test, type, SIZES(depth, 24)), CONSTANT(test, type, SIZES(24)));
  case_output(twin_matmul(a, b));
  case_finish(test, (Run){.kernels = 1});
}

TEST_LOOP(operands_are_views, ON_ALL | SAMPLED, 4) {
  const FritType type = _i % 2 ? FRIT_F32 : FRIT_F16;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, type, SIZES(30, 64));
  Twin *weights = CONSTANT(test, type, SIZES(48, 32));
  if (_i < 2) {
    Twin *parts[] = {twin_slice(x, 1, 3, 19, 1), INPUT(test, type, SIZES(30, 24))};
    Twin *fill = case_fill(test, type, (Sizes){0}, 2);
    x = twin_pad(twin_concat(parts, 2, 1), FRIT_INTS(1, 0, 2, 8), FRIT_PAD_CONSTANT, fill);
  } else {
    x = twin_gather(twin_slice(x, 1, 8, 56, 1), INPUT(test, FRIT_I32, SIZES(2, 13)), 0);
  }
  case_output(twin_matmul(x, weights));
  case_finish(test, (Run){0});
}

TEST_LOOP(gemms, ON_ALL | SAMPLED, 4) {
  static const Sizes ADDENDS[] = {SIZES(24), SIZES(19, 1), SIZES(19, 24), {0}};
  const FritGemmOptions *options = FRIT_GEMM_OPTIONS(.transpose_a = _i & 1, .transpose_b = _i & 2);
  const FritType type = _i == 1 || _i == 2 ? FRIT_F16 : FRIT_F32;
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, options->transpose_a ? (Sizes)SIZES(40, 19) : (Sizes)SIZES(19, 40));
  Twin *b =
      CONSTANT(test, type, options->transpose_b ? (Sizes)SIZES(24, 40) : (Sizes)SIZES(40, 24));
  case_output(twin_gemm(a, b, INPUT(test, type, ADDENDS[_i]), 0.3, -1.7, options));
  case_finish(test, (Run){.kernels = 1});
}

static const struct {
  const char *equation;
  const char *spelled_out;
  FritType type;
  Sizes shapes[3];
} EINSUMS[] = {
    {"bhqd,bhkd->bhqk", NULL, FRIT_F16, {SIZES(2, 3, 9, 16), SIZES(2, 3, 11, 16)}},
    {"bqhd,hde->ebq", NULL, FRIT_F16, {SIZES(2, 9, 3, 8), SIZES(3, 8, 24)}},
    {"kj, ij", "kj,ij->ik", FRIT_F32, {SIZES(5, 13), SIZES(7, 13)}},
    {"...ij,...j->...i", "abij,bj->abi", FRIT_F32, {SIZES(2, 3, 4, 5), SIZES(1, 5)}},
    {"i,j->ij", NULL, FRIT_F32, {SIZES(6), SIZES(10)}},
    {"bii->b", NULL, FRIT_F32, {SIZES(3, 5, 5)}},
    {"ij,kl->il", NULL, FRIT_I32, {SIZES(3, 4), SIZES(5, 6)}},
    {"ij,jk,kl->li", NULL, FRIT_F32, {SIZES(3, 4), SIZES(4, 5), SIZES(5, 6)}},
};

TEST_LOOP(einsums, ON_ALL | SAMPLED, LENGTH(EINSUMS)) {
  Case *test = case_open((Setup){0});
  Twin *operands[LENGTH(EINSUMS[0].shapes) + 1] = {0};
  for (int i = 0; i < LENGTH(EINSUMS[0].shapes) && EINSUMS[_i].shapes[i].rank > 0; i++) {
    operands[i] = INPUT(test, EINSUMS[_i].type, EINSUMS[_i].shapes[i]);
  }
  const char *equation = EINSUMS[_i].equation;
  case_output(twin_einsum(equation, EINSUMS[_i].spelled_out ? EINSUMS[_i].spelled_out : equation,
                          operands));
  case_finish(test, (Run){0});
}

TEST_LOOP(other_types, ON_ALL | SAMPLED, 6) {
  static const FritType TYPES[] = {FRIT_BF16, FRIT_I32, FRIT_I8, FRIT_F64, FRIT_U32, FRIT_I64};
  const FritType type = TYPES[_i];
  const Domain domain = is_real(type) ? (Domain){-1, 1} : ALL_INTEGERS;
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, SIZES(21, 40), .domain = domain);
  case_output(twin_matmul(a, CONSTANT(test, type, SIZES(40, 35), .domain = domain)));
  case_finish(test, (Run){0});
}

TEST_LOOP(nan_and_infinity_stay_in_their_rows, ON_ALL, 2) {
  const FritType type = _i ? FRIT_F32 : FRIT_F16;
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, SIZES(20, 3), VALUES(1, 1, 1, NAN, 1, 1, 1, 1, 1, 1, -INFINITY, 1));
  case_output(twin_matmul(a, INPUT(test, type, SIZES(3, 20), .domain = {0.5, 1})));
  case_finish(test, (Run){0});
}

static const Product LARGE[] = {
    {2048, 2048, 2048, CONSTANT_B}, {2048, 2048, 1024, TRANSPOSED_B},
    {2048, 1536, 1024, 0},          {1536, 2048, 520, TRANSPOSED_A},
    {1000, 3000, 520, CONSTANT_B},  {1001, 2999, 517, TRANSPOSED_B},
    {128, 3072, 768, CONSTANT_B},   {1, 4096, 4096, CONSTANT_B},
    {100000, 32, 48, CONSTANT_B},
};

TEST_LOOP(large_tiles, ON_DEVICES | ONLY_HEAVY, 3 * LENGTH(LARGE)) {
  const Arithmetic arithmetic = (Arithmetic)(_i % 3);
  const FritType type = arithmetic == IN_F16 ? FRIT_F16 : FRIT_F32;
  Case *test = open_in(arithmetic);
  Twin *product = multiply(test, type, LARGE[_i / 3]);
  case_output(twin_relu(twin_add(product, CONSTANT(test, type, SIZES(LARGE[_i / 3].columns)))));
  if (arithmetic == IN_F16)
    case_run(test, (Run){.variant = variant_without(FRIT_FEATURE_PTX_WGMMA)});
  case_finish(test, (Run){0});
}
