/* Every elementwise operation and cast on every type, and broadcasting. */
#include "harness/case.h"

/* Odd, so that a kernel has both whole vectors and a tail. */
enum { ELEMENTS = 613 };

/* Operations that share a graph, and so a kernel. */
enum { OPS_IN_CASE = 12, OP_CASES = 6 };

static const Number REAL_EDGES[] = {NAN,   INFINITY, -INFINITY, 0,   -0.0, 1,    -1,   2,
                                    -3,    0.5,      -0.5,      1.5, 2.5,  1e-3, 1e-6, -1e-6,
                                    0.999, 20.625,   -13.24,    100, -100, 3000, -3000};

static int edges_of(FritType type, Number *edges) {
  const Interval range = range_of(type);
  const Number integers[] = {0,
                             1,
                             2,
                             -1,
                             -2,
                             range.low,
                             range.high,
                             range.low + 1,
                             range.high - 1,
                             format_of(type)->bits - 1,
                             format_of(type)->bits};
  const int count = is_real(type) ? LENGTH(REAL_EDGES) : LENGTH(integers);
  for (int i = 0; i < count; i++) edges[i] = is_real(type) ? REAL_EDGES[i] : integers[i];
  return count;
}

/* The first two operands start with every pair of edge cases, unless the second is a parameter. */
static Twin *operand(Case *test, FritType type, Domain domain, int place) {
  Leaf leaf = {.type = type, .shape = SIZES(ELEMENTS), .domain = domain};
  Number edges[LENGTH(REAL_EDGES)];
  Number values[LENGTH(edges) * LENGTH(edges)];
  const int count = edges_of(type, edges);
  if (place == 0 || (place == 1 && domain.low < 0)) leaf.value_count = (int64_t)count * count;
  for (int i = 0; i < leaf.value_count; i++) values[i] = edges[place ? i / count : i % count];
  leaf.values = values;
  return case_leaf(test, leaf);
}

static Twin *apply(Case *test, FritOp op, FritType type) {
  const Operation *operation = operation_of(op, type);
  Twin *operands[3] = {0};
  for (int i = 0; i < operation->arity; i++) {
    const FritType own = op == FRIT_OP_SELECT && i == 0 ? FRIT_BOOL : type;
    operands[i] = operand(test, own, i == 0 ? operation->first : operation->others, i);
  }
  return twin_elementwise(op, operands[0], operands[1], operands[2]);
}

static void test_operations(FritType type, int part) {
  Case *test = case_open((Setup){0});
  /* A part may hold nothing else that the place can run. */
  if (!has_transcendentals(type)) case_output(apply(test, FRIT_OP_IDENTITY, type));
  for (int op = part * OPS_IN_CASE; op < (part + 1) * OPS_IN_CASE; op++) {
    if (!operation_of((FritOp)op, type) ||
        (is_transcendental((FritOp)op) && !has_transcendentals(type)))
      continue;
    case_output(apply(test, (FritOp)op, type));
  }
  case_finish(test, (Run){0});
}

TEST_LOOP(f32_operations, ON_ALL, OP_CASES) { test_operations(FRIT_F32, _i); }

TEST_LOOP(narrow_float_operations, ON_ALL | SAMPLED, 2 * OP_CASES) {
  test_operations(_i < OP_CASES ? FRIT_F16 : FRIT_BF16, _i % OP_CASES);
}

TEST_LOOP(f64_operations, ON_ALL | ONLY_FULL | SAMPLED, OP_CASES) { test_operations(FRIT_F64, _i); }

/* The operations on integers come first. */
enum { INTEGER_TYPES = TYPE_COUNT - FRIT_BOOL, INTEGER_CASES = 3 };

TEST_LOOP(integer_operations, ON_ALL | SAMPLED, INTEGER_TYPES *INTEGER_CASES) {
  test_operations((FritType)(FRIT_BOOL + _i / INTEGER_CASES),
                  (_i + _i / INTEGER_CASES) % INTEGER_CASES);
}

TEST(the_reference_has_every_operation, ON_HOST) {
  int op = 0;
  for (; frit_op_name((FritOp)op); op++) {
    if (op == FRIT_OP_CAST || op == FRIT_OP_BIT_CAST) continue;
    const Operation *real = operation_of((FritOp)op, FRIT_F32);
    const Operation *integer = operation_of((FritOp)op, FRIT_I32);
    ck_assert_msg(real || integer, "%s has no row", frit_op_name((FritOp)op));
    ck_assert_int_eq((real ? real : integer)->arity, frit_op_arity((FritOp)op));
    ck_assert(!integer || op < INTEGER_CASES * OPS_IN_CASE);
  }
  ck_assert_int_le(op, (intmax_t)OP_CASES * OPS_IN_CASE);
}

TEST_LOOP(an_operation_refuses_other_types, ON_HOST, TYPE_COUNT) {
  for (FritOp op = FRIT_OP_MAX; frit_op_name(op); op++) {
    FritOperatorGraph *graph = frit_graph_create();
    const FritValue x = frit_input(graph, "x", &FRIT_DESC((FritType)_i, 4));
    const int arity = frit_op_arity(op);
    frit_elementwise(graph, op, x, arity > 1 ? x : FRIT_NONE, arity > 2 ? x : FRIT_NONE);
    const bool is_taken = frit_graph_status(graph) == FRIT_OK;
    ck_assert_msg(is_taken == (operation_of(op, (FritType)_i) != NULL), "%s of %s",
                  frit_op_name(op), frit_type_name((FritType)_i));
    frit_graph_destroy(graph);
  }
}

TEST_LOOP(casts_to_every_type, ON_ALL | SAMPLED, TYPE_COUNT) {
  const FritType from = (FritType)_i;
  Case *test = case_open((Setup){0});
  Twin *any = operand(test, from, is_real(from) ? (Domain){-70000, 70000} : ALL_INTEGERS, 0);
  Twin *small = INPUT(test, from, SIZES(ELEMENTS), .domain = {-127, 127});
  Twin *positive = INPUT(test, from, SIZES(ELEMENTS), .domain = {0, 255});
  for (FritType to = 0; to < (FritType)TYPE_COUNT; to++) {
    const bool must_fit = is_real(from) && !is_real(to) && to != FRIT_BOOL;
    case_output(twin_cast(!must_fit ? any : format_of(to)->is_signed ? small : positive, to));
  }
  case_finish(test, (Run){0});
}

TEST(floats_reach_the_ends_of_wide_integers, ON_ALL) {
  Case *test = case_open((Setup){0});
  case_output(twin_cast(INPUT(test, FRIT_F32, SIZES(99), .domain = {-2.1e9, 2.1e9}), FRIT_I32));
  case_output(twin_cast(INPUT(test, FRIT_F32, SIZES(99), .domain = {0, 4.2e9}), FRIT_U32));
  case_output(twin_cast(INPUT(test, FRIT_F32, SIZES(99), .domain = {-9.2e18, 9.2e18}), FRIT_I64));
  case_output(twin_cast(INPUT(test, FRIT_F32, SIZES(99), .domain = {0, 1.8e19}), FRIT_U64));
  case_finish(test, (Run){0});
}

/* Every 16-bit pattern, and the numbers at and beside the middle between it and the next. */
TEST_LOOP(narrowing_rounds_to_nearest_even, ON_ALL, 2) {
  enum { PATTERNS = 1 << 16, NEIGHBOURS = 3 };
  const FritType type = _i ? FRIT_BF16 : FRIT_F16;
  Case *test = case_open((Setup){0});
  Number *held = case_allocate(test, PATTERNS, sizeof(Number));
  Number *between = case_allocate(test, (int64_t)NEIGHBOURS * PATTERNS, sizeof(Number));
  for (int bits = 0; bits < PATTERNS; bits++) {
    held[bits] = number_read(type, &(uint16_t){(uint16_t)bits});
    /* Devices may flush what is subnormal in f32. */
    if (fpclassify((float)held[bits]) == FP_SUBNORMAL) held[bits] = 0;
    const float middle = (float)((held[bits] + number_read(type, &(uint16_t){bits + 1})) / 2);
    if (!isnormal(middle)) continue;
    between[bits] = nextafterf(middle, 0);
    between[PATTERNS + bits] = middle;
    between[2 * PATTERNS + bits] = nextafterf(middle, 2 * middle);
  }
  Twin *narrow = INPUT(test, type, SIZES(PATTERNS), .values = held, .value_count = PATTERNS);
  Twin *wide = INPUT(test, FRIT_F32, SIZES(NEIGHBOURS, PATTERNS), .values = between,
                     .value_count = (int64_t)NEIGHBOURS * PATTERNS);
  case_output(twin_cast(narrow, FRIT_F32));
  case_output(twin_cast(wide, type));
  case_output(twin_cast(twin_cast(wide, type), FRIT_F32));
  case_run(test, (Run){0});
  case_finish(test, (Run){.variant = AS_MINIMUM});
}

TEST_LOOP(parameters_are_not_narrowed, ON_ALL | SAMPLED, 3) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, (FritType)_i, SIZES(5, 21), .domain = {-8, 8});
  case_output(twin_elementwise_with(FRIT_OP_CLAMP, x, -INFINITY, 6));
  case_output(twin_elementwise_with(FRIT_OP_LEAKY_RELU, x, 0.1, 0));
  case_output(twin_elementwise_with(FRIT_OP_SELU, x, 1.67326324, 1.05070098));
  case_output(twin_elementwise_with(FRIT_OP_GREATER, x, -1e-9, 0));
  case_output(twin_times(twin_times(x, 1e-3), 1e5));
  const double exponents[] = {0, 1, 2, 3, -1, -2, 0.5, 2.5};
  for (int i = 0; i < LENGTH(exponents); i++) {
    case_output(twin_elementwise_with(FRIT_OP_POW, x, exponents[i], 0));
  }
  case_finish(test, (Run){0});
}

static const Sizes BROADCASTS[][2] = {
    {SIZES(3, 5, 16), SIZES(16)},
    {SIZES(3, 5, 16), SIZES(5, 1)},
    {SIZES(7, 1), SIZES(1, 9)},
    {SIZES(2, 1, 4, 1, 3, 1, 2, 1), SIZES(3, 1, 2, 1, 2, 1, 5)},
    {{0}, SIZES(33)},
    {{0}, {0}},
    {SIZES(1, 0, 3), SIZES(2, 1, 1)},
    {SIZES(2, 24, 5, 8), SIZES(24, 1, 1)},
};

TEST_LOOP(operands_broadcast_either_way, ON_ALL | SAMPLED, 2 * LENGTH(BROADCASTS)) {
  const FritType type = _i % 2 ? FRIT_F16 : FRIT_F32;
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, BROADCASTS[_i / 2][0]);
  Twin *b = INPUT(test, type, BROADCASTS[_i / 2][1]);
  case_output(twin_sub(a, b));
  case_output(twin_sub(b, a));
  case_output(twin_elementwise(FRIT_OP_SELECT, INPUT(test, FRIT_BOOL, b->shape), a, b));
  case_finish(test, (Run){.kernels = 1});
}

static const FritType STORED_TYPES[] = {FRIT_F32, FRIT_F16, FRIT_U8, FRIT_I64};

/* Each input has another layout than the output's. */
TEST_LOOP(layouts_mix, ON_ALL | SAMPLED, LENGTH(STORED_TYPES) * LAYOUT_COUNT) {
  const Layout layout = (Layout)(_i / LENGTH(STORED_TYPES));
  const FritType type = STORED_TYPES[_i % LENGTH(STORED_TYPES)];
  const Sizes shape = _i % 5 < 3 ? (Sizes)SIZES(2, 40, 3, 24) : (Sizes)SIZES(3, 35, 5, 7);
  Case *test = case_open((Setup){0});
  Twin *a = INPUT(test, type, shape, .layout = (layout + 1) % LAYOUT_COUNT);
  Twin *b = CONSTANT(test, type, shape, .layout = (layout + 2) % LAYOUT_COUNT);
  case_output_as(twin_sub(a, b), layout);
  case_finish(test, (Run){.kernels = 1});
}

/* Without narrow storage, threads share the words that they write. */
TEST_LOOP(narrow_types_need_no_feature, ON_ALL | SAMPLED, LAYOUT_COUNT) {
  static const FritType TYPES[] = {FRIT_F16, FRIT_BF16, FRIT_BOOL, FRIT_I8, FRIT_U16};
  Case *test = case_open((Setup){0});
  for (int i = 0; i < LENGTH(TYPES); i++) {
    Twin *x = INPUT(test, TYPES[i], SIZES(3, 7, 11), .layout = (Layout)_i);
    case_output_as(twin_binary(FRIT_OP_MAX, x, INPUT(test, TYPES[i], SIZES(11))), (Layout)_i);
  }
  case_finish(test, (Run){.variant = AS_MINIMUM});
}

TEST(lengths_around_a_vector_and_a_group, ON_ALL | ONLY_FULL) {
  static const int LENGTHS[] = {1, 7, 8, 9, 255, 2048, 2049, 100003};
  Case *test = case_open((Setup){0});
  for (int i = 0; i < LENGTH(LENGTHS); i++) {
    case_output(twin_relu(INPUT(test, i % 2 ? FRIT_F32 : FRIT_F16, SIZES(LENGTHS[i]))));
  }
  case_run(test, (Run){0});
  case_finish(test, (Run){.variant = AS_LARGE_GPU});
}

TEST(literals_and_positions, ON_ALL) {
  Case *test = case_open((Setup){0});
  const Sizes shape = SIZES(19);
  const double numbers[] = {0.1, -INFINITY, NAN, 1e-30, 3e38};
  for (int i = 0; i < LENGTH(numbers); i++)
    case_output(case_fill(test, FRIT_F32, shape, numbers[i]));
  case_output(twin_cast(case_fill(test, FRIT_F16, shape, 0.1), FRIT_F32));
  case_output(case_fill(test, FRIT_BOOL, shape, 1));
  case_output(case_fill(test, FRIT_I32, shape, INT32_MIN));
  case_output(case_fill(test, FRIT_U32, shape, UINT32_MAX));
  case_output(case_fill(test, FRIT_I64, shape, -0x1p63));
  case_output(case_iota(test, FRIT_U8, 19));
  case_output(twin_mul(case_iota(test, FRIT_F16, 19), INPUT(test, FRIT_F16, shape)));
  case_finish(test, (Run){0});
}
