/* Whole layers: rotary embedding, recurrent cells, losses, quantization and grid sampling. */
#include "harness/case.h"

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
