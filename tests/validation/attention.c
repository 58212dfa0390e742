/* Attention: its masks, head sizes and splits. */
#include <string.h>

#include "harness/case.h"

typedef enum Mask { NO_MASK, ADDED_MASK, BOOL_MASK, RISING_MASK } Mask;

typedef struct Attention {
  Sizes query;
  Sizes value; /* The key differs from it in having the query's depth. */
  Mask mask;
  FritAttentionOptions options;
} Attention;

static const Attention ATTENTIONS[] = {
    {SIZES(2, 2, 24, 16), SIZES(2, 2, 24, 16), NO_MASK, {0}},
    {SIZES(1, 3, 37, 20), SIZES(1, 3, 37, 20), NO_MASK, {.causal = true}},
    {SIZES(2, 4, 9, 32), SIZES(2, 2, 70, 24), ADDED_MASK, {.scale = 0.3}},
    {SIZES(1, 6, 1, 64), SIZES(1, 1, 300, 64), NO_MASK, {.causal = true, .causal_offset = 280}},
    {SIZES(3, 1, 40, 8), SIZES(3, 1, 3, 5), BOOL_MASK, {.soft_cap = 0.5}},
    {SIZES(1, 2, 130, 64), SIZES(1, 2, 130, 64), BOOL_MASK, {.causal = true, .causal_offset = -2}},
    {SIZES(1, 2, 77, 40), SIZES(1, 2, 131, 24), ADDED_MASK, {0}},
    {SIZES(2, 1, 20, 32), SIZES(2, 1, 333, 48), RISING_MASK, {0}},
    {SIZES(1, 1, 33, 128), SIZES(1, 1, 320, 64), RISING_MASK, {0}},
    {SIZES(1, 1, 18, 256), SIZES(1, 1, 50, 256), NO_MASK, {0}},
    {SIZES(1, 2, 65, 8), SIZES(1, 2, 64, 136), NO_MASK, {0}},
    {SIZES(1, 2, 19, 530), SIZES(1, 1, 70, 300), RISING_MASK, {0}},
    {SIZES(1, 4, 100, 16), SIZES(1, 2, 260, 16), NO_MASK, {.causal = true, .causal_offset = 30}},
    {SIZES(1, 1, 17, 24), SIZES(1, 1, 21, 1100), BOOL_MASK, {0}},
    {SIZES(1, 2, 1, 70), SIZES(1, 2, 4, 70), NO_MASK, {.causal = true, .causal_offset = -1}},
    {SIZES(1, 1, 20, 2), SIZES(1, 1, 12, 2), RISING_MASK, {0}},
    {SIZES(1, 1, 20, 24), SIZES(1, 1, 12, 24), RISING_MASK, {0}},
};

/* Each block of keys raises a row's maximum, so earlier sums must be rescaled. Odd rows see none of
 * the first keys, and row 2 sees none at all. */
static Twin *rising_mask(Case *test, FritType type, Sizes shape) {
  enum { HIDDEN_KEYS = 140, BLIND_ROW = 2, KEYS_PER_STEP = 64 };
  const int64_t count = sizes_product(&shape);
  Number *values = case_allocate(test, count, sizeof(Number));
  for (int64_t i = 0; i < count; i++) {
    const int64_t row = i / shape.at[3];
    const int64_t key = i % shape.at[3];
    const bool is_hidden = row == BLIND_ROW || (row % 2 && key < HIDDEN_KEYS);
    values[i] = is_hidden ? -INFINITY : (Number)key / KEYS_PER_STEP;
  }
  return INPUT(test, type, shape, .values = values, .value_count = count);
}

static Twin *mask_of(Case *test, Mask mask, FritType type, Sizes shape) {
  if (mask == RISING_MASK) return rising_mask(test, type, shape);
  return mask == NO_MASK ? NULL : INPUT(test, mask == BOOL_MASK ? FRIT_BOOL : type, shape);
}

static Case *attention_case(const Attention *row, FritType type, bool narrows) {
  FritAttentionOptions options = row->options;
  options.size = sizeof options;
  Sizes key_shape = row->value;
  key_shape.at[3] = row->query.at[3];
  const Sizes mask_shape = SIZES(row->query.at[0], 1, row->query.at[2], row->value.at[2]);
  Case *test = case_open((Setup){.narrows = narrows});
  Twin *query = INPUT(test, type, row->query, .domain = {-2, 2});
  Twin *key = INPUT(test, type, key_shape, .domain = {-2, 2});
  Twin *mask = mask_of(test, row->mask, type, mask_shape);
  case_output(twin_attention(query, key, INPUT(test, type, row->value), mask, &options));
  return test;
}

TEST_LOOP(attention, ON_ALL | SAMPLED, 2 * LENGTH(ATTENTIONS)) {
  case_finish(attention_case(&ATTENTIONS[_i / 2], _i % 2 ? FRIT_F32 : FRIT_F16, false),
              (Run){.kernels = 1});
}

static Twin *scores_of(Case *test, FritType type, int queries, int keys) {
  return twin_matmul(INPUT(test, type, SIZES(2, queries, 16)),
                     INPUT(test, type, SIZES(2, 16, keys)));
}

static Twin *weigh_values(Twin *weights) {
  const Sizes shape = SIZES(2, weights->shape.at[2], 24);
  return twin_matmul(weights, INPUT(weights->owner, weights->type, shape));
}

/* Sinks take a share of the weights and have no values. The longest keys are split. */
TEST_LOOP(sinks, ON_ALL | SAMPLED, 4) {
  enum { QUERIES = 5 };
  const FritType type = _i < 2 ? FRIT_F32 : FRIT_F16;
  const bool is_long = _i % 3 == 0;
  const int keys = is_long ? 1100 : 32;
  const int first = _i % 2 ? 2 : 0;
  Case *test = case_open((Setup){0});
  Twin *sinks =
      twin_broadcast(INPUT(test, type, SIZES(2, 1, 2), .domain = {2, 5}), FRIT_INTS(2, QUERIES, 2));
  Twin *scores = scores_of(test, type, QUERIES, keys);
  scores = twin_concat(first ? (Twin *[]){sinks, scores} : (Twin *[]){scores, sinks}, 2, 2);
  if (type == FRIT_F32)
    scores = twin_sub(scores, twin_reduce(FRIT_REDUCE_MAX, scores, FRIT_INTS(2), true));
  case_output(weigh_values(twin_slice(twin_softmax(scores, 2), 2, first, first + keys, 1)));
  case_finish(test, (Run){.kernels = 1, .variant = AS_LARGE_GPU, .is_split = is_long});
}

/* Keys times queries, values times weights, and both. */
TEST_LOOP(either_product_may_be_transposed, ON_ALL | SAMPLED, 3) {
  const FritType type = _i == 1 ? FRIT_F16 : FRIT_F32;
  const FritInts swap = FRIT_INTS(0, 2, 1);
  Case *test = case_open((Setup){0});
  Twin *weights = _i == 1 ? twin_transpose(twin_softmax(scores_of(test, type, 9, 21), 2), swap)
                          : twin_softmax(scores_of(test, type, 21, 9), 1);
  case_output(_i == 0 ? weigh_values(twin_transpose(weights, swap))
                      : twin_matmul(INPUT(test, type, SIZES(2, 24, 21)), weights));
  case_finish(test, (Run){.kernels = 1});
}

TEST(scores_may_be_quantized, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *step = case_fill(test, FRIT_F32, (Sizes){0}, 0.03125);
  Twin *zero = case_fill(test, FRIT_U8, (Sizes){0}, 200);
  const FritQuantizeOptions *options = FRIT_QUANTIZE_OPTIONS();
  Twin *levels = twin_quantize(scores_of(test, FRIT_F32, 9, 21), step, zero, FRIT_U8, options);
  case_output(
      weigh_values(twin_softmax(twin_dequantize(levels, step, zero, FRIT_F32, options), 2)));
  case_finish(test, (Run){.kernels = 1});
}

TEST(a_second_product_is_a_bias_of_the_scores, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *bias = scores_of(test, FRIT_F32, 9, 21);
  case_output(weigh_values(twin_softmax(twin_add(scores_of(test, FRIT_F32, 9, 21), bias), 2)));
  case_finish(test, (Run){.kernels = 2});
}

TEST(rotary_sines_are_computed_before_attention, ON_HOST) {
  Case *test = case_open((Setup){.is_planned = true});
  Twin *angles = INPUT(test, FRIT_F16, SIZES(20, 8));
  Twin *x = INPUT(test, FRIT_F16, SIZES(1, 4, 20, 16));
  Twin *turned = twin_rotary_embedding(x, twin_unary(FRIT_OP_COS, angles),
                                       twin_unary(FRIT_OP_SIN, angles), false);
  case_output(twin_attention(turned, turned, x, NULL, FRIT_ATTENTION_OPTIONS()));
  FritWorkload *workload = case_plan(test, frit_target_preset("opencl-h100"), (Run){.kernels = 2});
  ck_assert_ptr_nonnull(
      strstr(frit_workload_kernel(workload, FRIT_STAGE_RUN, 0)->source, "// Sin"));
  ck_assert_ptr_null(strstr(frit_workload_kernel(workload, FRIT_STAGE_RUN, 1)->source, "// Sin"));
  frit_workload_destroy(workload);
  case_close(test);
}

TEST(a_softmax_in_f64_stays_apart, ON_HOST) {
  Case *test = case_open((Setup){.is_planned = true});
  Twin *x = INPUT(test, FRIT_F32, SIZES(16, 16));
  Twin *weights = twin_softmax(twin_cast(twin_matmul(x, x), FRIT_F64), 1);
  case_output(twin_matmul(twin_cast(weights, FRIT_F32), x));
  FritWorkload *workload = case_plan(test, frit_target_preset("opencl-h100"), (Run){0});
  ck_assert_uint_gt(frit_workload_kernel_count(workload, FRIT_STAGE_RUN), 1);
  frit_workload_destroy(workload);
  case_close(test);
}

TEST(a_deep_head_fits_the_least_shared_memory, ON_DEVICES | ONLY_FULL) {
  case_finish(attention_case(&ATTENTIONS[9], FRIT_F32, false),
              (Run){.kernels = 1, .variant = AS_MINIMUM});
}

TEST_LOOP(attention_in_precision_f16, ON_DEVICES | ONLY_FULL | SAMPLED, 3) {
  case_finish(attention_case(&ATTENTIONS[_i], FRIT_F32, true), (Run){0});
}

TEST_LOOP(attention_on_every_variant, ON_DEVICES | ONLY_FULL | SAMPLED, 4) {
  static const int ROWS[] = {1, 2, 6, 7};
  case_finish_on_variants(attention_case(&ATTENTIONS[ROWS[_i]], FRIT_F16, false),
                          (Run){.kernels = 1});
}

static const Attention LONG_CACHES[] = {
    {SIZES(1, 4, 1, 32), SIZES(1, 2, 1280, 32), NO_MASK, {0}},
    {SIZES(1, 1, 4, 24), SIZES(1, 1, 1301, 21), RISING_MASK, {0}},
    {SIZES(1, 2, 3, 16), SIZES(1, 1, 1100, 16), BOOL_MASK, {.causal = true, .causal_offset = 400}},
};

TEST_LOOP(a_long_cache_is_split, ON_ALL | SAMPLED, 2 * LENGTH(LONG_CACHES)) {
  case_finish(attention_case(&LONG_CACHES[_i / 2], _i % 2 ? FRIT_F32 : FRIT_F16, false),
              (Run){.kernels = 1, .variant = AS_LARGE_GPU, .is_split = true});
}

/* Its kernels are like no other test's, so no sample may leave it out. */
TEST(split_keys_compile, ON_VULKAN) {
  case_finish(attention_case(&LONG_CACHES[2], FRIT_F32, false),
              (Run){.variant = AS_LARGE_GPU, .is_split = true});
}

TEST(a_long_cache_fills_the_device, ON_HOST) {
  enum { HEADS = 8, KEYS = 4096 };
  Case *test = case_open((Setup){.is_planned = true});
  Twin *cache = INPUT(test, FRIT_F16, SIZES(1, HEADS, KEYS, 16));
  case_output(twin_attention(INPUT(test, FRIT_F16, SIZES(1, HEADS, 1, 16)), cache, cache, NULL,
                             FRIT_ATTENTION_OPTIONS()));
  FritWorkload *workload = case_plan(test, frit_target_preset("opencl-h100"), (Run){.kernels = 1});
  ck_assert_uint_eq(frit_workload_kernel_count(workload, FRIT_STAGE_RUN), 2);
  ck_assert_uint_ge(frit_workload_kernel(workload, FRIT_STAGE_RUN, 0)->grid[0], 128);
  ck_assert_uint_lt(frit_workload_region_bytes(workload, FRIT_REGION_SCRATCH),
                    sizeof(uint16_t) * HEADS * KEYS);
  frit_workload_destroy(workload);
  case_close(test);
}

static const Attention LARGE_ATTENTIONS[] = {
    {SIZES(2, 4, 256, 64), SIZES(2, 4, 256, 64), ADDED_MASK, {0}},
    {SIZES(1, 2, 500, 128), SIZES(1, 1, 500, 128), NO_MASK, {.causal = true}},
    {SIZES(4, 3, 197, 80), SIZES(4, 3, 197, 80), BOOL_MASK, {0}},
    {SIZES(1, 8, 1, 128), SIZES(1, 2, 2048, 128), NO_MASK, {.scale = 0.25}},
    {SIZES(1, 1, 300, 512), SIZES(1, 1, 300, 512), NO_MASK, {.causal = true}},
};

TEST_LOOP(large_attention, ON_DEVICES | ONLY_HEAVY, 2 * LENGTH(LARGE_ATTENTIONS)) {
  case_finish(attention_case(&LARGE_ATTENTIONS[_i / 2], _i % 2 ? FRIT_F32 : FRIT_F16, false),
              (Run){0});
}
