/* Products of quantized operands: integer sums, zero points, and weights that stay packed. */
#include <string.h>

#include "harness/case.h"
#include "harness/plan.h"

enum {
  BYTE_FEATURES = FRIT_FEATURE_INTEGER_MATRIX | FRIT_FEATURE_PTX_MMA,
  ANY = 1000, /* For a zero point: one for each scale, at random. */
};

/* How an operand is quantized. With `bits` it is packed. */
typedef struct Scheme {
  FritType type;
  int zero;
  bool per_channel;
  int block;
  int bits;
} Scheme;

static Twin *integers_of(Case *test, Source source, Scheme scheme, Sizes shape) {
  if (!scheme.bits) return LEAF(test, source, scheme.type, shape, .domain = ALL_INTEGERS);
  const int64_t bytes = (sizes_product(&shape) * scheme.bits + 7) / 8;
  return twin_unpack(LEAF(test, source, FRIT_U8, SIZES(bytes), .domain = ALL_INTEGERS), scheme.type,
                     scheme.bits, shape);
}

static Twin *zero_of(Case *test, Source source, Scheme scheme, Sizes shape) {
  if (scheme.zero == ANY) return integers_of(test, source, scheme, shape);
  return CONSTANT(test, scheme.type, shape, .domain = {scheme.zero - 0.25, scheme.zero + 0.25});
}

/* `axis` has the channels or the blocks. */
static Twin *dequantized(Case *test, Source source, Scheme scheme, Sizes shape, int axis,
                         FritType type) {
  Sizes parameters = scheme.per_channel ? (Sizes)SIZES(shape.at[axis]) : (Sizes){0};
  if (scheme.block) {
    parameters = shape;
    parameters.at[axis] = (shape.at[axis] + scheme.block - 1) / scheme.block;
  }
  Twin *integers = integers_of(test, source, scheme, shape);
  Twin *scale = LEAF(test, source, type, parameters, .domain = {0.002, 0.01});
  return twin_dequantize(integers, scale, zero_of(test, source, scheme, parameters), type,
                         FRIT_QUANTIZE_OPTIONS(.axis = axis, .block = scheme.block));
}

static const struct {
  Scheme left;
  Scheme right;
  Source source; /* Of the right one. */
  bool multiplies_bytes;
} PAIRS[] = {
    {{FRIT_I8, 0}, {FRIT_I8, 0}, FROM_CONSTANT, true},
    {{FRIT_U8, 3}, {FRIT_I8, 0, .per_channel = true}, FROM_CONSTANT, true},
    {{FRIT_I8, -128}, {FRIT_U8, 128, .per_channel = true}, FROM_PREPARE, true},
    {{FRIT_U8, ANY}, {FRIT_I8, 0, .bits = 4}, FROM_CONSTANT, true},
    {{FRIT_U8, 128}, {FRIT_I8, 0}, FROM_INPUT, true},
    {{FRIT_U8, ANY}, {FRIT_U8, ANY, .per_channel = true}, FROM_CONSTANT, false},
    {{FRIT_I8, ANY, .per_channel = true}, {FRIT_I8, ANY}, FROM_INPUT, false},
};

static Case *matmul_case(int pair, int rows, int columns, int depth) {
  Case *test = case_open((Setup){0});
  Twin *a = dequantized(test, FROM_INPUT, PAIRS[pair].left, (Sizes)SIZES(rows, depth), 0, FRIT_F32);
  Twin *b = dequantized(test, PAIRS[pair].source, PAIRS[pair].right, (Sizes)SIZES(depth, columns),
                        1, FRIT_F32);
  case_output(twin_relu(twin_matmul(a, b)));
  return test;
}

TEST_LOOP(matmuls, ON_ALL | SAMPLED, 2 * LENGTH(PAIRS)) {
  Case *test = _i % 2 ? matmul_case(_i / 2, 37, 51, 45) : matmul_case(_i / 2, 72, 96, 160);
  case_finish(test,
              (Run){.kernels = 1, .features = PAIRS[_i / 2].multiplies_bytes ? BYTE_FEATURES : 0});
}

TEST(matmuls_on_every_variant, ON_DEVICES | ONLY_FULL) {
  Case *test = matmul_case(1, 136, 152, 176);
  case_run(test, (Run){.variant = WITHOUT_MATRICES, .features = FRIT_FEATURE_INTEGER_DOT});
  case_finish_on_variants(test, (Run){0});
}

TEST_LOOP(thin_and_deep_matmuls, ON_ALL | SAMPLED, 4) {
  Case *test = _i % 2 ? matmul_case(_i, 1, 40, 256) : matmul_case(_i, 6, 16, 4100);
  case_finish(test, (Run){.variant = AS_LARGE_GPU});
}

static Twin *centred(Case *test, Source source, FritType type, Sizes shape, Sizes zero_shape) {
  Twin *x = twin_cast(LEAF(test, source, type, shape, .domain = ALL_INTEGERS), FRIT_I32);
  return twin_sub(
      x, twin_cast(LEAF(test, source, type, zero_shape, .domain = ALL_INTEGERS), FRIT_I32));
}

/* Large enough that summing rows apart pays, so both zero points are taken off the byte sums. */
TEST_LOOP(integer_sums_are_exact, ON_DEVICES | ONLY_FULL, 2) {
  Case *test = case_open((Setup){0});
  Twin *a = centred(test, FROM_INPUT, FRIT_U8, (Sizes)SIZES(260, 1008), (Sizes)SIZES(260, 1));
  Twin *b = centred(test, _i ? FROM_INPUT : FROM_CONSTANT, FRIT_I8, (Sizes)SIZES(1008, 264),
                    (Sizes)SIZES(264));
  case_output(twin_matmul(a, b));
  case_finish(test, (Run){.kernels = 2 + _i, .features = BYTE_FEATURES});
}

TEST(zero_points_may_differ_along_the_depth, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *a = centred(test, FROM_INPUT, FRIT_I8, (Sizes)SIZES(20, 48), (Sizes)SIZES(48));
  case_output(twin_matmul(
      a, centred(test, FROM_CONSTANT, FRIT_U8, (Sizes)SIZES(48, 24), (Sizes)SIZES(48, 1))));
  case_finish(test, (Run){.kernels = 1});
}

/* Padding is the zero point, not the integer 0. The last rounds are depthwise. */
TEST_LOOP(padded_convolutions, ON_ALL | SAMPLED, 6) {
  const int pair = _i < 4 ? _i : 4 * (_i - 4) + 1;
  const int groups = _i < 4 ? 1 + _i % 2 : 32;
  Case *test = case_open((Setup){0});
  Twin *x = dequantized(test, FROM_INPUT, PAIRS[pair].left, (Sizes)SIZES(2, 32, 7, 9), 1, FRIT_F32);
  Twin *weights = dequantized(test, PAIRS[pair].source, PAIRS[pair].right,
                              (Sizes)SIZES(32, 32 / groups, 3, 3), 0, FRIT_F32);
  case_output(
      twin_conv(x, weights, NULL, FRIT_CONV_OPTIONS(.pads = {1, 2, 1, 0}, .groups = groups)));
  case_finish(test, (Run){.kernels = 1, .features = _i < 4 ? BYTE_FEATURES : 0});
}

static const Scheme WEIGHTS[] = {
    {FRIT_I8, 0, .per_channel = true},
    {FRIT_U8, ANY, .block = 32},
    {FRIT_I8, 0, .block = 32, .bits = 4},
    {FRIT_U8, ANY, .block = 64, .bits = 4},
    {FRIT_U8, 2, .per_channel = true, .bits = 2},
};

static void multiply_by_weights(Twin *x, Scheme scheme, int columns) {
  const Sizes shape = SIZES(x->shape.at[1], columns);
  case_output(
      twin_matmul(x, dequantized(x->owner, FROM_CONSTANT, scheme, shape, !scheme.block, x->type)));
}

TEST_LOOP(floats_times_weights, ON_ALL | SAMPLED, 3 * LENGTH(WEIGHTS)) {
  static const int rows[] = {1, 40, 5};
  const FritType type = _i % 2 ? FRIT_F16 : FRIT_F32;
  Case *test = case_open((Setup){0});
  multiply_by_weights(INPUT(test, type, SIZES(rows[_i % 3], _i % 3 == 2 ? 77 : 128)),
                      WEIGHTS[_i / 3], 64);
  case_finish(test, (Run){.kernels = 1});
}

/* The last bundle is not full. */
TEST_LOOP(rows_of_weights_go_in_bundles, ON_DEVICES | SAMPLED, LENGTH(WEIGHTS)) {
  Case *test = case_open((Setup){0});
  multiply_by_weights(INPUT(test, FRIT_F16, SIZES(1, 320)), WEIGHTS[_i], 39);
  Run run = {.variant = AS_LARGE_GPU, .kernels = 1};
  const FritTarget target = case_target(test, run);
  for (;; run.tile++) {
    FritWorkload *workload = case_plan(test, &target, run);
    const FritKernelInfo *kernel = frit_workload_kernel(workload, FRIT_STAGE_RUN, 0);
    const bool is_bundled = strstr(kernel->tile, "4 rows");
    ck_assert_int_lt(run.tile, kernel->candidate_count);
    frit_workload_destroy(workload);
    if (is_bundled) break;
  }
  case_finish(test, run);
}

/* The zero point, which stands for the padding, does not fit the weights' four bits. */
TEST(padding_may_outgrow_packed_weights, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *weights = dequantized(test, FROM_CONSTANT, (Scheme){FRIT_U8, 100, .bits = 4},
                              (Sizes)SIZES(32, 16), 0, FRIT_F32);
  weights =
      twin_pad(twin_slice(weights, 0, 0, 24, 1), FRIT_INTS(8, 0, 0, 0), FRIT_PAD_CONSTANT, NULL);
  case_output(twin_matmul(INPUT(test, FRIT_F32, SIZES(4, 32)), weights));
  case_finish(test, (Run){.kernels = 1});
}

/* The last has another scheme in the last round, so they stay apart. */
TEST_LOOP(packed_siblings_merge, ON_ALL | SAMPLED, LENGTH(WEIGHTS) + 1) {
  const bool differs = _i == LENGTH(WEIGHTS);
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(9, 128));
  for (int i = 0; i < 3; i++) multiply_by_weights(x, WEIGHTS[differs ? 2 + i / 2 : _i], i ? 8 : 24);
  case_finish(test, (Run){.kernels = differs ? 3 : 1});
}

/* In every third round, three siblings merge. */
TEST_LOOP(weights_stay_packed, ON_HOST, 3 * LENGTH(WEIGHTS)) {
  enum { DEPTH = 1024 };
  const Scheme scheme = WEIGHTS[_i / 3];
  const int products = _i % 3 == 2 ? 3 : 1;
  const uint64_t count = (uint64_t)products * DEPTH * 64;
  Case *test = case_open((Setup){.is_planned = true});
  Twin *x = INPUT(test, FRIT_F16, SIZES(_i % 3 ? 16 : 1, DEPTH));
  for (int i = 0; i < products; i++) multiply_by_weights(x, scheme, 64);
  FritWorkload *workload = case_plan(test, frit_target_preset("opencl-h100"), (Run){.kernels = 1});
  const uint64_t integers = count * (scheme.bits ? scheme.bits : 8) / 8;
  const uint64_t parameters =
      2 * sizeof(uint16_t) * count / (scheme.block ? scheme.block : DEPTH / 2);
  ck_assert_uint_le(frit_workload_region_bytes(workload, FRIT_REGION_CONSTANT),
                    integers + parameters);
  frit_workload_destroy(workload);
  case_close(test);
}

TEST_LOOP(gathers_from_packed_tables, ON_ALL | SAMPLED, 2) {
  Case *test = case_open((Setup){0});
  Twin *table =
      dequantized(test, FROM_CONSTANT, WEIGHTS[_i ? 3 : 0], (Sizes)SIZES(50, 128), _i, FRIT_F32);
  case_output(twin_gather(table, INPUT(test, FRIT_I32, SIZES(3, 7), .domain = {0, 49}), 0));
  case_finish(test, (Run){.kernels = 1});
}

/* Rounding and flooring turn a quotient's last bit into a whole step. */
TEST(quotients_are_rounded_to_nearest, ON_ALL) {
  enum { SIDE = 200 };
  Case *test = case_open((Setup){0});
  Twin *divisors = INPUT(test, FRIT_I32, SIZES(SIDE, SIDE), .domain = {1, 4000});
  Twin *quotients = INPUT(test, FRIT_I32, SIZES(SIDE, SIDE), .domain = {-4000, 4000});
  Twin *products = twin_cast(twin_mul(divisors, quotients), FRIT_F32);
  const FritValue found =
      frit_div(test->graph, products->value, twin_cast(divisors, FRIT_F32)->value);
  quotients = twin_cast(quotients, FRIT_F32);
  quotients->value = found; /* The reference's own division allows a few units. */
  case_output(twin_cast(twin_unary(FRIT_OP_FLOOR, quotients), FRIT_I32));
  case_finish(test, (Run){0});
}

TEST(an_odd_count_is_unpacked, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *bytes = INPUT(test, FRIT_U8, SIZES(2), VALUES(0x9f, 0x07));
  EXPECT(twin_unpack(bytes, FRIT_I8, 4, (Sizes)SIZES(3)), -1, -7, 7);
  EXPECT(twin_unpack(bytes, FRIT_U8, 2, (Sizes)SIZES(1, 5)), 3, 3, 1, 2, 3);
  case_finish(test, (Run){0});
}

TEST_LOOP(large_tiles, ON_DEVICES | ONLY_HEAVY, LENGTH(PAIRS)) {
  Case *test = _i % 2 ? matmul_case(_i, 1001, 1500, 517) : matmul_case(_i, 2048, 1024, 512);
  case_run(test, (Run){.variant = variant_without(FRIT_FEATURE_PTX_WGMMA)});
  case_finish(test, (Run){.features = BYTE_FEATURES});
}
