/* Reductions, softmax and norms. */
#include "harness/case.h"

typedef struct Rows {
  Sizes shape;
  Sizes axes;
} Rows;

static const Rows ROWS[] = {
    {SIZES(37, 64), SIZES(1)},         {SIZES(5, 1001), SIZES(-1)},
    {SIZES(300, 3), SIZES(1)},         {SIZES(130, 40), SIZES(0)},
    {SIZES(3, 77, 9), SIZES(1)},       {SIZES(4, 6, 5, 8), SIZES(0, 2, 3)},
    {SIZES(2, 16, 9, 9), SIZES(2, 3)}, {SIZES(7, 11, 13), SIZES(0, 1, 2)},
    {SIZES(9, 1, 4), SIZES(1)},        {SIZES(3, 4096), SIZES(1)},
    {SIZES(2, 50003), SIZES(1)},       {SIZES(20000, 8), SIZES(0)},
};

static Twin *rows_input(Case *test, const Rows *rows, int round) {
  int64_t length = 1;
  for (int i = 0; i < rows->axes.rank; i++) {
    length *= rows->shape.at[(rows->axes.at[i] + rows->shape.rank) % rows->shape.rank];
  }
  return INPUT(test, round % 2 ? FRIT_F32 : FRIT_F16, rows->shape, .is_coarse = length > LONG_SUM);
}

static Case *reductions_case(const Rows *rows, int round) {
  Case *test = case_open((Setup){0});
  Twin *x = rows_input(test, rows, round);
  case_output(twin_reduce(FRIT_REDUCE_SUM, x, ints_of(&rows->axes), round % 4 < 2));
  case_output(twin_reduce(FRIT_REDUCE_MAX, twin_plus(x, -3), ints_of(&rows->axes), round % 4 < 2));
  return test;
}

TEST_LOOP(sums_and_maxima, ON_ALL | SAMPLED, 2 * LENGTH(ROWS)) {
  case_finish(reductions_case(&ROWS[_i / 2], _i), (Run){0});
}

static Case *norm_case(const Rows *rows, int round) {
  Case *test = case_open((Setup){0});
  Twin *x = rows_input(test, rows, round);
  const Sizes last = SIZES(x->shape.at[x->shape.rank - 1]);
  Twin *scale = CONSTANT(test, round % 4 ? x->type : FRIT_F32, last);
  case_output(twin_layer_norm(x, scale, CONSTANT(test, x->type, last), ints_of(&rows->axes), 1e-5));
  return test;
}

TEST_LOOP(layer_norms, ON_ALL | SAMPLED, LENGTH(ROWS)) {
  case_finish(norm_case(&ROWS[_i], _i), (Run){0});
}

TEST_LOOP(softmaxes, ON_ALL | SAMPLED, LENGTH(ROWS)) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, _i % 2 ? FRIT_F16 : FRIT_F32, ROWS[_i].shape, .domain = {85, 100});
  case_output((_i % 4 < 2 ? twin_softmax : twin_log_softmax)(x, (int)ROWS[_i].axes.at[0]));
  case_finish(test, (Run){0});
}

/* Some CPU drivers end a thread's loops after 65,535 rounds in all. */
TEST(a_row_longer_than_a_thread_may_loop, ON_ALL) {
  Case *test = case_open((Setup){0});
  case_output(twin_log_softmax(INPUT(test, FRIT_F32, SIZES(1, 70001)), 1));
  case_finish(test, (Run){0});
}

/* The turns of loops within an operation count too. */
TEST_LOOP(a_row_of_long_operations, ON_VULKAN, 5) {
  static const FritOp OPS[] = {FRIT_OP_LOG, FRIT_OP_EXPM1, FRIT_OP_COS, FRIT_OP_POW, FRIT_OP_FMOD};
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(16376), .domain = {0.6, 1.1});
  Twin *y = twin_elementwise_with(OPS[_i], x, OPS[_i] == FRIT_OP_POW ? 31 : 1e-6, 0);
  case_output(twin_sub(y, twin_reduce(FRIT_REDUCE_MAX, y, FRIT_INTS(0), true)));
  case_finish(test, (Run){0});
}

TEST_LOOP(rows_on_every_variant, ON_DEVICES | ONLY_FULL | SAMPLED, 5) {
  static const int CHOSEN[] = {0, 1, 3, 9, 10};
  case_finish_on_variants(norm_case(&ROWS[CHOSEN[_i]], _i), (Run){0});
}

TEST_LOOP(rows_on_a_large_gpu, ON_DEVICES | SAMPLED, LENGTH(ROWS)) {
  case_finish(reductions_case(&ROWS[_i], _i), (Run){.variant = AS_LARGE_GPU});
}

TEST_LOOP(interfaces_have_any_layout, ON_ALL | SAMPLED, LAYOUT_COUNT - 1) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F16, SIZES(2, 24, 5, 16), .layout = (Layout)(_i + 1));
  case_output_as(twin_softmax(x, _i % 2 ? 1 : 3), (Layout)(_i + 1));
  case_finish(test, (Run){.kernels = 1});
}

TEST_LOOP(every_kind, ON_ALL | SAMPLED, 4) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, (FritType)_i, SIZES(6, 45), .domain = {-0.5, 2});
  const FritReduction last =
      has_transcendentals(x->type) ? FRIT_REDUCE_LOG_SUM_EXP : FRIT_REDUCE_SUM_SQUARE;
  for (FritReduction kind = 0; kind <= last; kind++) {
    case_output(twin_reduce(kind, x, FRIT_INTS(1), false));
  }
  case_finish(test, (Run){0});
}

TEST_LOOP(integers_are_exact, ON_ALL | SAMPLED, TYPE_COUNT - FRIT_BOOL) {
  static const FritReduction KINDS[] = {FRIT_REDUCE_MAX, FRIT_REDUCE_MIN, FRIT_REDUCE_SUM,
                                        FRIT_REDUCE_PRODUCT, FRIT_REDUCE_SUM_SQUARE};
  const FritType type = (FritType)(FRIT_BOOL + _i);
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, type, SIZES(23, type == FRIT_BOOL ? 3 : 70), .domain = ALL_INTEGERS);
  if (type != FRIT_BOOL) x = twin_elementwise_with(FRIT_OP_OR, x, 1, 0);
  for (int i = 0; i < (type == FRIT_BOOL ? 2 : LENGTH(KINDS)); i++) {
    case_output(twin_reduce(KINDS[i], x, FRIT_INTS(1), false));
  }
  case_finish(test, (Run){0});
}

TEST(nan_and_infinity_survive, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x =
      INPUT(test, FRIT_F32, SIZES(4, 3),
            VALUES(1, NAN, 2, INFINITY, 1, 2, -INFINITY, -INFINITY, -INFINITY, 0, -INFINITY, 0));
  EXPECT(twin_reduce(FRIT_REDUCE_MAX, x, FRIT_INTS(1), false), NAN, INFINITY, -INFINITY, 0);
  EXPECT(twin_reduce(FRIT_REDUCE_MIN, x, FRIT_INTS(1), false), NAN, 1, -INFINITY, -INFINITY);
  EXPECT(twin_reduce(FRIT_REDUCE_SUM, x, FRIT_INTS(1), false), NAN, INFINITY, -INFINITY, -INFINITY);
  EXPECT(twin_reduce(FRIT_REDUCE_LOG_SUM_EXP, x, FRIT_INTS(1), false), NAN, INFINITY, -INFINITY,
         M_LN2);
  EXPECT(twin_arg_reduce(FRIT_REDUCE_MAX, x, 1, FRIT_I32, FRIT_ARG_OPTIONS()), 1, 0, 0, 0);
  case_output(twin_softmax(x, 1));
  case_finish(test, (Run){0});
}

TEST(nothing_reduces_to_the_identity, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(2, 0));
  EXPECT(twin_reduce(FRIT_REDUCE_SUM, x, FRIT_INTS(1), false), 0, 0);
  EXPECT(twin_reduce(FRIT_REDUCE_PRODUCT, x, FRIT_INTS(1), false), 1, 1);
  EXPECT(twin_reduce(FRIT_REDUCE_MAX, x, FRIT_INTS(1), false), -INFINITY, -INFINITY);
  EXPECT(twin_reduce(FRIT_REDUCE_MIN, INPUT(test, FRIT_I8, SIZES(0, 2)), FRIT_INTS(0), false), 127,
         127);
  EXPECT(twin_reduce(FRIT_REDUCE_L1, INPUT(test, FRIT_F32, SIZES(2), VALUES(-1, 2)), FRIT_NO_INTS,
                     false),
         1, 2);
  case_output(twin_softmax(x, 0));
  case_output(twin_softmax(x, 1));
  case_finish(test, (Run){0});
}

/* Coarse data has many ties. */
TEST_LOOP(places_of_extremes, ON_ALL | SAMPLED, 6) {
  static const FritType TYPES[] = {FRIT_F32, FRIT_F16, FRIT_I8};
  static const int CHOSEN[] = {0, 1, 2, 3, 4, 10};
  const Rows *rows = &ROWS[CHOSEN[_i]];
  const int axis = (int)rows->axes.at[0];
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i / 2], rows->shape, .is_coarse = true);
  case_output(
      twin_arg_reduce(FRIT_REDUCE_MAX, x, axis, FRIT_I64, FRIT_ARG_OPTIONS(.last = _i % 2)));
  case_output(twin_arg_reduce(FRIT_REDUCE_MIN, x, axis, FRIT_I32,
                              FRIT_ARG_OPTIONS(.keep_axis = true, .last = _i % 2 == 0)));
  case_finish(test, (Run){0});
}

static Twin *channel_norm(Twin *x, int kind) {
  const Sizes channels = SIZES(x->shape.at[1]);
  Twin *scale = CONSTANT(x->owner, x->type, channels);
  Twin *bias = CONSTANT(x->owner, x->type, channels);
  Twin *variance = CONSTANT(x->owner, FRIT_F32, channels, .domain = {0.01, 2});
  switch (kind) {
    case 0:
      return twin_batch_norm(x, scale, bias, CONSTANT(x->owner, FRIT_F32, channels), variance,
                             1e-3);
    case 1: return twin_group_norm(x, scale, bias, 3, 1e-5);
    case 2: return twin_instance_norm(x, scale, NULL, 1e-5);
    case 3: return twin_local_response_norm(x, 4, 0.5, 0.75, 2);
    case 4: return twin_lp_norm(twin_relu(x), -1, x->type == FRIT_F32 ? 1 : 2);
    default: return twin_rms_norm(x, NULL, FRIT_INTS(1), 1e-6);
  }
}

TEST_LOOP(norms_of_channels, ON_ALL | SAMPLED, 12) {
  const Layout layout = _i % 2 ? DENSE : CHANNELS_LAST;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, _i % 2 ? FRIT_F32 : FRIT_F16, SIZES(2, 24, 5, 7), .layout = layout);
  case_output_as(channel_norm(x, _i / 2), layout);
  case_finish(test, (Run){.kernels = 1});
}

static const Rows LARGE_ROWS[] = {
    {SIZES(2048, 768), SIZES(1)}, {SIZES(256, 8192), SIZES(1)},        {SIZES(8, 151936), SIZES(1)},
    {SIZES(4096, 500), SIZES(0)}, {SIZES(4, 64, 64, 64), SIZES(2, 3)},
};

TEST_LOOP(large_rows, ON_DEVICES | ONLY_HEAVY, 2 * LENGTH(LARGE_ROWS)) {
  case_finish((_i % 2 ? reductions_case : norm_case)(&LARGE_ROWS[_i / 2], _i / 2), (Run){0});
}
