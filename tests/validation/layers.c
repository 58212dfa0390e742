/* Whole layers: attention, recurrent cells, losses, quantization and grid sampling. */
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
  /* A deeper head may not fit a device's shared memory. */
  enum { FUSED_DEPTH = 128 };
  const Attention *row = &ATTENTIONS[_i / 2];
  case_finish(attention_case(row, _i % 2 ? FRIT_F32 : FRIT_F16, false),
              (Run){.kernels = row->query.at[3] <= FUSED_DEPTH ? 1 : 3});
}

TEST_LOOP(attention_in_precision_f16, ON_DEVICES | ONLY_FULL | SAMPLED, 3) {
  case_finish(attention_case(&ATTENTIONS[_i], FRIT_F32, true), (Run){0});
}

TEST_LOOP(attention_on_every_variant, ON_DEVICES | ONLY_FULL | SAMPLED, 4) {
  static const int ROWS[] = {1, 2, 6, 7};
  case_finish_on_variants(attention_case(&ATTENTIONS[ROWS[_i]], FRIT_F16, false),
                          (Run){.kernels = 1});
}

static const Attention LARGE_ATTENTIONS[] = {
    {SIZES(2, 4, 256, 64), SIZES(2, 4, 256, 64), ADDED_MASK, {0}},
    {SIZES(1, 2, 500, 128), SIZES(1, 1, 500, 128), NO_MASK, {.causal = true}},
    {SIZES(4, 3, 197, 80), SIZES(4, 3, 197, 80), BOOL_MASK, {0}},
    {SIZES(1, 8, 1, 128), SIZES(1, 2, 2048, 128), NO_MASK, {.scale = 0.25}},
};

TEST_LOOP(large_attention, ON_DEVICES | ONLY_HEAVY, 2 * LENGTH(LARGE_ATTENTIONS)) {
  case_finish(attention_case(&LARGE_ATTENTIONS[_i / 2], _i % 2 ? FRIT_F32 : FRIT_F16, false),
              (Run){0});
}

TEST_LOOP(rotary_embedding, ON_ALL | SAMPLED, 4) {
  const FritType type = _i % 2 ? FRIT_F32 : FRIT_F16;
  const Sizes angles = SIZES(7, _i % 3 ? 8 : 5);
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, type, SIZES(2, 3, 7, 16));
  Twin *cosines = CONSTANT(test, type, angles);
  case_output(twin_rotary_embedding(x, cosines, CONSTANT(test, type, angles), _i / 2));
  case_finish(test, (Run){.kernels = 1});
}

/* Each cell bare, and then with every option. */
TEST_LOOP(recurrent_cells, ON_ALL | SAMPLED, 7) {
  enum { STEPS = 3, BATCH = 3, INPUTS = 5, HIDDEN = 8 };
  static const int64_t GATES[] = {1, 3, 4};
  const FritCell cell = _i < 6 ? (FritCell)(_i / 2) : FRIT_CELL_LSTM;
  const int64_t rows = GATES[cell] * HIDDEN;
  Case *test = case_open((Setup){0});
  Recurrence recurrence = {.cell = cell, .options = {.couple_gates = _i == 6}};
  recurrence.input_weights = CONSTANT(test, FRIT_F32, SIZES(rows, INPUTS));
  recurrence.hidden_weights = CONSTANT(test, FRIT_F32, SIZES(rows, HIDDEN));
  if (_i % 2) {
    recurrence.options = (FritRecurrentOptions){.reverse = true, .reset_after = true, .clip = 1.5};
    recurrence.input_bias = CONSTANT(test, FRIT_F32, SIZES(rows));
    recurrence.hidden_bias = CONSTANT(test, FRIT_F32, SIZES(rows));
    recurrence.initial_hidden = INPUT(test, FRIT_F32, SIZES(BATCH, HIDDEN));
    recurrence.lengths = INPUT(test, FRIT_I32, SIZES(BATCH), VALUES(2, STEPS, 1));
  }
  if (_i % 2 && cell == FRIT_CELL_LSTM) {
    recurrence.initial_cell = INPUT(test, FRIT_F32, SIZES(BATCH, HIDDEN));
    recurrence.peepholes = CONSTANT(test, FRIT_F32, SIZES(INT64_C(3) * HIDDEN));
  }
  case_output(twin_recurrent(INPUT(test, FRIT_F32, SIZES(STEPS, BATCH, INPUTS)), &recurrence));
  case_output(recurrence.final_hidden);
  case_finish(test, (Run){0});
}

TEST_LOOP(losses, ON_ALL | SAMPLED, 3) {
  const FritLossOptions *options = FRIT_LOSS_OPTIONS(.reduction = (FritLossReduction)_i,
                                                     .ignores = _i != 1, .ignored_target = -1);
  Case *test = case_open((Setup){0});
  Twin *x = twin_log_softmax(INPUT(test, FRIT_F32, SIZES(6, 10, 7)), 1);
  Twin *targets = INPUT(test, FRIT_I64, SIZES(6, 7), .domain = {options->ignores ? -1 : 0, 9});
  Twin *weights = _i == 1 ? NULL : CONSTANT(test, FRIT_F32, SIZES(10), .domain = {0.5, 2});
  case_output(twin_likelihood_loss(x, targets, weights, options));
  case_finish(test, (Run){0});
}

static const struct {
  FritType type;
  Sizes parameters;
  FritQuantizeOptions options;
} QUANTIZATIONS[] = {
    {FRIT_U8, {0}, {0}},
    {FRIT_I8, SIZES(6), {0}},
    {FRIT_I16, SIZES(40), {.axis = -1}},
    {FRIT_I8, SIZES(6, 3), {.axis = 1, .block = 16, .bits = 4}},
    {FRIT_U8, SIZES(3, 40), {.block = 2, .bits = 4}},
};

/* With a scale of 1/4, half of the coarse elements are ties. */
TEST_LOOP(quantization, ON_ALL | SAMPLED, LENGTH(QUANTIZATIONS)) {
  const FritType type = QUANTIZATIONS[_i].type;
  FritQuantizeOptions options = QUANTIZATIONS[_i].options;
  options.size = sizeof options;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(6, 40), .domain = {-4, 4}, .is_coarse = true,
                  VALUES(1e9, -INFINITY));
  Twin *scale =
      CONSTANT(test, FRIT_F32, QUANTIZATIONS[_i].parameters, .domain = {0.01, 0.5}, VALUES(0.25));
  Twin *zero = _i == 1 ? NULL : CONSTANT(test, type, scale->shape, .domain = {-3, 7});
  Twin *integers = twin_quantize(x, scale, zero, type, &options);
  case_output(integers);
  case_output(twin_dequantize(integers, scale, zero, _i % 2 ? FRIT_F16 : FRIT_F32, &options));
  case_finish(test, (Run){.kernels = 1});
}

/* Each interpolation with each border. */
TEST_LOOP(grid_sampling, ON_ALL | SAMPLED, 9) {
  const FritGridSampleOptions *options =
      FRIT_GRID_SAMPLE_OPTIONS(.interpolation = (FritInterpolation)(_i / 3),
                               .border = (FritBorder)((_i + _i / 3) % 3), .align_corners = _i % 2);
  const bool is_solid = _i == 4;
  Case *test = case_open((Setup){0});
  Twin *x =
      INPUT(test, FRIT_F32, is_solid ? (Sizes)SIZES(1, 2, 3, 4, 5) : (Sizes)SIZES(2, 3, 5, 7));
  Twin *grid =
      INPUT(test, FRIT_F32, is_solid ? (Sizes)SIZES(1, 2, 5, 4, 3) : (Sizes)SIZES(2, 9, 8, 2),
            .domain = {-1.6, 1.6});
  case_output(twin_grid_sample(x, grid, options));
  case_finish(test, (Run){0});
}
