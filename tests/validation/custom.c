/* Custom components in graphs: their values, and what fuses with them. Each is checked against the
 * reference for built-in operators that do the same. */
#include "frit/custom.h"

#include "harness/case.h"
#include "harness/device.h"

#define ADDRESSED FRIT_CUSTOM_DEFINITIONS_ONLY

/* The elements of `reference`, as what `value` must have. */
static Twin *standing_for(const Twin *reference, FritValue value) {
  ASSERT_OK(frit_graph_status(reference->owner->graph));
  Twin *twin = case_allocate(reference->owner, 1, sizeof(Twin));
  *twin = *reference;
  twin->value = value;
  return twin;
}

static Twin *custom(const Twin *reference, const FritCustomComponent *component) {
  return standing_for(reference, frit_custom(reference->owner->graph, component, NULL));
}

static const FritTensorDesc *desc_like(const Twin *twin) {
  return frit_value_desc(twin->owner->graph, twin->value);
}

/* Its names are ones that the kernels' templates use too. */
static Twin *leaky(Twin *x, double slope) {
  return custom(twin_elementwise_with(FRIT_OP_LEAKY_RELU, x, slope, 0),
                FRIT_CUSTOM_COMPONENT(.name = "leaky", FRIT_CUSTOM_INPUTS({"x", x->value}),
                                      FRIT_CUSTOM_OUTPUTS({"y"}),
                                      FRIT_CUSTOM_PARAMETERS({"slope", FRIT_F32, slope}),
                                      .definitions = "#define BELOW(a) ((a) < 0.0f)\n"
                                                     "STRUCT(Shared) { float low; };\n"
                                                     "// Not this( one {\n"
                                                     "float store (float a) {\n"
                                                     "  const Shared scaled = {a * slope};\n"
                                                     "  return BELOW(a) ? scaled.low : a;\n"
                                                     "}",
                                      .source = "const float WIDTH = store(x); y = WIDTH; // End"));
}

/* Reverses the last axis of a matrix. */
static Twin *mirror(Twin *x) {
  return custom(
      twin_slice(x, 1, -1, INT64_MIN, -1),
      FRIT_CUSTOM_COMPONENT(.name = "mirror", FRIT_CUSTOM_INPUTS({"x", x->value, ADDRESSED}),
                            FRIT_CUSTOM_OUTPUTS({"y"}),
                            .source = "y = read_x(position[0], "
                                      "x_shape[1] - 1 - position[1]);"));
}

/* Transposes a matrix through shared memory. Its tiles reach past the edges. */
static Twin *transposed(Twin *x) {
  Twin *reference = twin_transpose(x, FRIT_INTS(1, 0));
  return custom(
      reference,
      FRIT_CUSTOM_COMPONENT(.name = "transposed", FRIT_CUSTOM_INPUTS({"x", x->value, ADDRESSED}),
                            FRIT_CUSTOM_OUTPUTS({"y", desc_like(reference), ADDRESSED}),
                            FRIT_CUSTOM_SHARED({"tile", FRIT_F32, 64}), .group_size = {8, 8},
                            .source =
                                "const int top = 8 * group_id[1], left = 8 * group_id[0];\n"
                                "const int down = thread_id[1], across = thread_id[0];\n"
                                "tile[down * 8 + across] = read_x(left + down, top + across);\n"
                                "sync_group();\n"
                                "write_y(top + down, left + across, tile[across * 8 + down]);"));
}

static Twin *convolved(Twin *x) {
  Twin *weights = CONSTANT(x->owner, x->type, SIZES(12, x->shape.at[1], 3, 3));
  return twin_conv(x, weights, NULL, FRIT_CONV_OPTIONS(.pads = {1, 1, 1, 1}));
}

TEST_LOOP(an_activation_after_a_convolution_is_one_kernel, ON_DEVICES, 2) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, _i ? FRIT_F16 : FRIT_F32, SIZES(2, 8, 6, 7), .layout = CHANNELS_LAST);
  case_output(leaky(twin_plus(leaky(convolved(x), 0.25), -0.5), 0.5));
  case_finish(test, (Run){.kernels = 1});
}

TEST(a_table_a_position_and_a_parameter_join_an_epilogue, ON_DEVICES) {
  static const float scales[] = {1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11, -12};
  Case *test = case_open((Setup){0});
  Twin *sums = convolved(INPUT(test, FRIT_F32, SIZES(1, 8, 5, 4)));
  Twin *table = CONSTANT(test, FRIT_F32, SIZES(12, 1, 1),
                         VALUES(1, -2, 3, -4, 5, -6, 7, -8, 9, -10, 11, -12));
  Twin *shift = INPUT(test, FRIT_F32, SIZES(1));
  Twin *scaled = twin_mul(sums, table);
  FritValue outputs[2];
  frit_custom(
      test->graph,
      FRIT_CUSTOM_COMPONENT(.name = "scale", FRIT_CUSTOM_INPUTS({"x", sums->value}),
                            FRIT_CUSTOM_OUTPUTS({"scaled"}, {"shifted"}),
                            FRIT_CUSTOM_OBJECTS({"scales", FRIT_F32, FRIT_INTS(12), scales}),
                            FRIT_CUSTOM_PARAMETERS({"shift", FRIT_F32, .value = shift->value}),
                            .source =
                                "scaled = x * read_scales(position[1]); shifted = scaled + shift;"),
      outputs);
  case_output(standing_for(scaled, outputs[0]));
  case_output(standing_for(twin_add(scaled, shift), outputs[1]));
  case_finish(test, (Run){.kernels = 1});
}

static void before_a_padded_window(Case *test) {
  Twin *x = INPUT(test, FRIT_F32, SIZES(1, 8, 5, 5));
  case_output(convolved(leaky(twin_plus(x, -0.5), 0.25)));
}

static void inside_a_row(Case *test) {
  Twin *x = mirror(twin_relu(INPUT(test, FRIT_F32, SIZES(5, 40))));
  case_output(leaky(twin_log_softmax(x, -1), 0.5));
}

static void around_a_pool(Case *test) {
  Twin *x = leaky(INPUT(test, FRIT_F16, SIZES(1, 8, 6, 6), .layout = CHANNELS_LAST), 0.5);
  const FritPoolOptions *options = FRIT_POOL_OPTIONS(.window = {3, 3}, .pads = {1, 1, 1, 1});
  case_output(leaky(twin_pool(FRIT_POOL_MAX, x, options), 0.25));
}

static void on_the_scores_of_attention(Case *test) {
  Twin *keys = INPUT(test, FRIT_F32, SIZES(16, 24));
  Twin *scores = leaky(twin_matmul(INPUT(test, FRIT_F32, SIZES(20, 16)), keys), 0.25);
  case_output(twin_matmul(twin_softmax(scores, -1), INPUT(test, FRIT_F32, SIZES(24, 16))));
}

static void inside_another_ones_accessor(Case *test) {
  Twin *x = INPUT(test, FRIT_F16, SIZES(9, 11), .layout = GAPPED);
  case_output(twin_sub(mirror(twin_add(mirror(leaky(x, 0.5)), x)), x));
}

static void (*const fused_graphs[])(Case *) = {before_a_padded_window, inside_a_row, around_a_pool,
                                               on_the_scores_of_attention,
                                               inside_another_ones_accessor};

TEST_LOOP(elementwise_code_fuses_anywhere, ON_DEVICES | ONLY_FULL, LENGTH(fused_graphs)) {
  Case *test = case_open((Setup){0});
  fused_graphs[_i](test);
  case_finish(test, (Run){.kernels = 1});
}

TEST(code_that_addresses_a_sum_waits_for_all_of_it, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *sums = twin_matmul(INPUT(test, FRIT_F32, SIZES(9, 8)), INPUT(test, FRIT_F32, SIZES(8, 40)));
  case_output(twin_add(mirror(sums), sums));
  case_finish(test, (Run){.kernels = 2});
}

TEST(neighbours_fuse_into_the_accessors_of_a_kernel, ON_DEVICES) {
  Case *test = case_open((Setup){0});
  Twin *x = twin_relu(INPUT(test, FRIT_F16, SIZES(13, 21), .layout = COLUMN_MAJOR));
  Twin *y = transposed(twin_pad(x, FRIT_INTS(1, 0, 0, 1), FRIT_PAD_CONSTANT, NULL));
  case_output_as(y, GAPPED);
  case_output(
      twin_reshape(leaky(twin_sub(y, INPUT(test, FRIT_F16, SIZES(14))), 0.5), FRIT_INTS(-1)));
  case_finish(test, (Run){.kernels = 1});
}

TEST(a_reader_of_other_positions_stays_out_of_a_kernel, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *y = transposed(INPUT(test, FRIT_F32, SIZES(9, 9)));
  case_output(twin_add(y, twin_transpose(y, FRIT_INTS(1, 0))));
  case_output(twin_reduce(FRIT_REDUCE_SUM, y, FRIT_INTS(1), false));
  case_finish(test, (Run){.kernels = 3});
}

/* One work-group finds a vector's greatest element, and each thread's distance from it. Of what
 * follows, only that which mixes the two kinds of output needs another kernel. */
TEST_LOOP(a_kernel_has_automatic_and_addressed_outputs, ON_DEVICES, 2) {
  Case *test = case_open((Setup){0});
  Twin *x = twin_times(INPUT(test, FRIT_F32, SIZES(37)), 2);
  Twin *floor = INPUT(test, FRIT_F32, SIZES(1), VALUES(-5));
  Twin *most = twin_reduce(FRIT_REDUCE_MAX, x, FRIT_INTS(0), false);
  Twin *gap = twin_sub(most, x);
  FritValue outputs[4];
  frit_custom(
      test->graph,
      FRIT_CUSTOM_COMPONENT(.name = "gaps", FRIT_CUSTOM_INPUTS({"x", x->value}),
                            FRIT_CUSTOM_OUTPUTS({"most", desc_like(most), ADDRESSED}, {"gap"},
                                                {"same"}, {"unused"}),
                            FRIT_CUSTOM_PARAMETERS({"least", FRIT_F32, .value = floor->value}),
                            FRIT_CUSTOM_SHARED({"all", FRIT_F32, 64}), .grid = {1},
                            .group_size = {64},
                            .source =
                                "all[THREAD] = inside ? x : least;\n"
                                "sync_group();\n"
                                "float best = least;\n"
                                "for (int i = 0; i < THREADS; i++) best = max(best, all[i]);\n"
                                "if (THREAD == 63) write_most(best);\n"
                                "gap = best - x; same = x;"),
      outputs);
  most = standing_for(most, outputs[0]);
  gap = standing_for(gap, outputs[1]);
  case_output(twin_times(most, 3));
  case_output(twin_add(gap, _i ? most : standing_for(x, outputs[2])));
  case_finish(test, (Run){.kernels = 1 + _i});
}

TEST(three_axes_of_threads_meet_their_elements, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_I32, SIZES(2, 3, 5, 11));
  Twin *rows = twin_reshape(case_iota(test, FRIT_I32, 30), FRIT_INTS(2, 3, 5, 1));
  case_output(custom(
      twin_add(twin_add(x, rows), case_iota(test, FRIT_I32, 11)),
      FRIT_CUSTOM_COMPONENT(.name = "number", FRIT_CUSTOM_INPUTS({"x", x->value}),
                            FRIT_CUSTOM_OUTPUTS({"y"}), .group_size = {4, 2, 4},
                            .source =
                                "y = x + position[3] + 5 * (4 * group_id[2] + thread_id[2]) + "
                                "2 * group_id[1] + thread_id[1];")));
  case_finish(test, (Run){.kernels = 1});
}

TEST(reads_outside_give_zero_and_outputs_wrap, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_I8, SIZES(19), .domain = {-128, 127});
  Twin *padded = twin_pad(x, FRIT_INTS(1, 1), FRIT_PAD_CONSTANT, NULL);
  Twin *sum = twin_add(twin_slice(padded, 0, 0, 19, 1), twin_slice(padded, 0, 2, 21, 1));
  Twin *is_odd = twin_cast(twin_elementwise_with(FRIT_OP_AND, x, 1, 0), FRIT_BOOL);
  FritValue outputs[2];
  frit_custom(
      test->graph,
      FRIT_CUSTOM_COMPONENT(.name = "sides", FRIT_CUSTOM_INPUTS({"x", x->value, ADDRESSED}),
                            FRIT_CUSTOM_OUTPUTS({"sum"}, {"odd", desc_like(is_odd)}),
                            FRIT_CUSTOM_PARAMETERS({"back", FRIT_I32, -1}),
                            .source =
                                "sum = read_x(position[0] + back) + read_x(position[0] + 1);\n"
                                "odd = uint(read_x(position[0]) & 1) * 256u;"),
      outputs);
  case_output(twin_cast(standing_for(sum, outputs[0]), FRIT_I32));
  case_output(twin_cast(standing_for(is_odd, outputs[1]), FRIT_I32));
  case_finish(test, (Run){.kernels = 1});
}

TEST(code_on_constants_runs_in_prepare, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *weights = transposed(leaky(LEAF(test, FROM_PREPARE, FRIT_F32, SIZES(5, 6)), 0.5));
  case_output(twin_mul(INPUT(test, FRIT_F32, SIZES(6, 5)), mirror(weights)));
  case_finish(test, (Run){.kernels = 1});
}

/* Its five inputs and two outputs fit in four buffers only once the inputs are stored as one. */
TEST(a_kernel_keeps_to_the_limit_on_buffers, ON_VULKAN) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(50));
  for (int i = 0; i < 4; i++) x = twin_add(x, INPUT(test, FRIT_F32, SIZES(50)));
  FritValue outputs[2];
  frit_custom(test->graph,
              FRIT_CUSTOM_COMPONENT(.name = "twice", FRIT_CUSTOM_INPUTS({"x", x->value}),
                                    FRIT_CUSTOM_OUTPUTS({"a"}, {"b", NULL, ADDRESSED}),
                                    .source = "a = -x; if (inside) write_b(position[0], x);"),
              outputs);
  case_output(standing_for(twin_unary(FRIT_OP_NEG, x), outputs[0]));
  case_output(twin_mul(standing_for(x, outputs[1]), INPUT(test, FRIT_F32, SIZES(50))));
  case_finish_both_ways(test, (Run){.variant = AS_MINIMUM});
}

TEST(code_may_use_subgroups_and_64_bits, ON_DEVICES | ONLY_FULL) {
  const uint32_t subgroups = frit_context_target(test_context())->features & FRIT_FEATURE_SUBGROUPS;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_I64, SIZES(70, 2), .domain = {0, 1e6});
  Twin *factor = case_fill(test, FRIT_I64, (Sizes)SIZES(1), 1e12);
  case_output(custom(
      twin_mul(subgroups ? twin_slice(x, 1, -1, INT64_MIN, -1) : x, factor),
      FRIT_CUSTOM_COMPONENT(.name = "swap", FRIT_CUSTOM_INPUTS({"x", x->value}),
                            FRIT_CUSTOM_OUTPUTS({"y"}),
                            FRIT_CUSTOM_PARAMETERS({"factor", FRIT_I64, 1e12}),
                            .features = subgroups,
                            .source = subgroups ? "y = long(shuffle_xor(uint(x), 1u)) * factor;"
                                                : "y = x * factor;")));
  case_finish(test, (Run){.kernels = 1, .features = subgroups | FRIT_FEATURE_INT64});
}

/* Padding would read as 0, which never halves to 1. Nor might the poison that an input gets. */
TEST(code_runs_on_real_elements_alone, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *x = CONSTANT(test, FRIT_I32, SIZES(3), VALUES(1, 8, 64));
  Twin *bits = custom(
      CONSTANT(test, FRIT_I32, SIZES(3), VALUES(0, 3, 6)),
      FRIT_CUSTOM_COMPONENT(.name = "bits", FRIT_CUSTOM_INPUTS({"x", x->value}),
                            FRIT_CUSTOM_OUTPUTS({"y"}), .source = "for (; x != 1; x >>= 1) y++;"));
  case_output(twin_pad(bits, FRIT_INTS(2, 3), FRIT_PAD_CONSTANT, NULL));
  case_finish(test, (Run){.kernels = 1});
}

/* docs/custom-components.md lists these functions. */
TEST(both_dialects_have_the_same_functions, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(4), VALUES(-100, -0.5, 0.75, 100));
  const Twin *expected[] = {twin_unary(FRIT_OP_TANH, x), twin_unary(FRIT_OP_ERF, x), x};
  FritValue outputs[4];
  frit_custom(
      test->graph,
      FRIT_CUSTOM_COMPONENT(
              .name = "all", FRIT_CUSTOM_INPUTS({"x", x->value}),
              FRIT_CUSTOM_OUTPUTS({"a"}, {"b"}, {"c"}, {"others"}),
              .source =
                  "a = tanh(x); b = erf(x);\n"
                  "c = fmin(copysign(fabs(x), as_float(uint(as_int(x)))), INFINITY);\n"
                  "others = min(x, x) + max(x, x) + clamp(x, x, x) + fmax(x, x) + mix(x, x, x) +\n"
                  "  fma(x, x, x) + sign(x) + floor(x) + ceil(x) + trunc(x) + rint(x) + sqrt(x) +\n"
                  "  fmod(x, x) + rsqrt(x) + exp(x) + exp2(x) + expm1(x) + log(x) + log2(x) +\n"
                  "  log1p(x) + pow(x, x) + sin(x) + cos(x) + tan(x) + asin(x) + acos(x) +\n"
                  "  atan(x) + sinh(x) + cosh(x) + asinh(x) + acosh(x) + atanh(x) +\n"
                  "  (isnan(x) || isinf(x) ? NAN : float(as_uint(x)));"),
      outputs);
  for (int i = 0; i < LENGTH(expected); i++) case_output(standing_for(expected[i], outputs[i]));
  case_finish(test, (Run){.kernels = 1});
}

TEST(functions_reach_accessors_and_names_may_be_keywords, ON_DEVICES | ONLY_FULL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(20));
  Twin *other = INPUT(test, FRIT_F32, SIZES(20));
  Twin *sum = custom(
      twin_add(x, other),
      FRIT_CUSTOM_COMPONENT(.name = "sum",
                            FRIT_CUSTOM_INPUTS({"in", x->value}, {"local", other->value}),
                            FRIT_CUSTOM_OUTPUTS({"output"}), .source = "output = in + local;"));
  case_output(custom(
      twin_times(sum, 2),
      FRIT_CUSTOM_COMPONENT(.name = "twice", FRIT_CUSTOM_INPUTS({"input", sum->value, ADDRESSED}),
                            FRIT_CUSTOM_OUTPUTS({"out", NULL, ADDRESSED}),
                            FRIT_CUSTOM_SHARED({"shared", FRIT_F32, 8}), .group_size = {8},
                            .definitions =
                                "INLINE void fetch(Io io, int at, INOUT float both[2]) {\n"
                                "  shared[THREAD] = read_input(at);\n"
                                "  UNROLL for (int i = 0; i < 2; i++)\n"
                                "    both[i] = shared[THREAD];\n"
                                "}",
                            .source = "if (!inside) return;\n"
                                      "float both[2];\n"
                                      "fetch(io, position[0], both);\n"
                                      "write_out(position[0], both[0] + both[1]);")));
  case_finish(test, (Run){.kernels = 1});
}
