/* RNN, GRU and LSTM. ONNX stacks each weight and state for the two directions. */
#include <strings.h>

#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { X, WEIGHTS, RECURRENCE, BIASES, LENGTHS, INITIAL_HIDDEN, INITIAL_CELL, PEEPHOLES };
enum { ALL_HIDDEN, FINAL_HIDDEN, FINAL_CELL, OUTPUT_COUNT };
enum { FORWARD, REVERSE, BIDIRECTIONAL, MAX_DIRECTIONS = 2 };

static const size_t ACTIVATION_COUNTS[] = {
    [FRIT_CELL_RNN] = 1, [FRIT_CELL_GRU] = 2, [FRIT_CELL_LSTM] = 3};

typedef struct NamedActivation {
  const char *name;
  FritActivation defaults;
} NamedActivation;

static const NamedActivation ACTIVATIONS[] = {
    {"Elu", {FRIT_OP_ELU, 1, 0}},
    {"HardSigmoid", {FRIT_OP_HARD_SIGMOID, 0.2, 0.5}},
    {"LeakyRelu", {FRIT_OP_LEAKY_RELU, 0.01, 0}},
    {"Relu", {.op = FRIT_OP_RELU}},
    {"Sigmoid", {.op = FRIT_OP_SIGMOID}},
    {"Softplus", {.op = FRIT_OP_SOFTPLUS}},
    {"Softsign", {.op = FRIT_OP_SOFTSIGN}},
    {"Tanh", {.op = FRIT_OP_TANH}},
    {"ThresholdedRelu", {FRIT_OP_THRESHOLDED_RELU, 1, 0}},
};

static FritActivation find_activation(Node *node, const char *name) {
  for (size_t i = 0; i < COUNT_OF(ACTIVATIONS); i++) {
    if (strcasecmp(ACTIVATIONS[i].name, name) == 0) return ACTIVATIONS[i].defaults;
  }
  NODE_UNSUPPORTED(node, "activation \"%s\"", name);
}

static void take_parameter(Reals *list, double *parameter) {
  if (list->count == 0) return;
  *parameter = *list->items++;
  list->count--;
}

/* Those of each direction in turn. Only an activation that has a parameter uses one up. */
static const FritActivation *read_activations(Node *node, size_t count) {
  const Strings names = attribute_strings(node, "activations");
  Reals alphas = attribute_reals(node, "activation_alpha");
  Reals betas = attribute_reals(node, "activation_beta");
  if (names.count > 0 && names.count < count) expect_count(node, names.count, "activations", count);
  FritActivation *activations = ARENA_NEW(node->arena, FritActivation, count);
  for (size_t i = 0; names.count > 0 && i < count; i++) {
    activations[i] = find_activation(node, names.items[i]);
    if (frit_op_arity(activations[i].op) > 1) take_parameter(&alphas, &activations[i].b);
    if (frit_op_arity(activations[i].op) > 2) take_parameter(&betas, &activations[i].c);
  }
  return activations;
}

/* The batch then comes before the steps in x, and before the directions in a state. */
static bool is_batch_first(Node *node) { return attribute_flag(node, "layout", false); }

static FritValue for_direction(Node *node, size_t index, int64_t direction) {
  if (!node_has(node, index)) return FRIT_NONE;
  const bool is_state = index == INITIAL_HIDDEN || index == INITIAL_CELL;
  return take_at(node, node_input(node, index), is_state && is_batch_first(node), direction);
}

static FritRecurrentOptions read_options(Node *node, int64_t direction) {
  FritRecurrentOptions options = {.size = sizeof(options),
                                  .initial_hidden = for_direction(node, INITIAL_HIDDEN, direction),
                                  .initial_cell = for_direction(node, INITIAL_CELL, direction),
                                  .peepholes = for_direction(node, PEEPHOLES, direction),
                                  .lengths = node_optional(node, LENGTHS),
                                  .reset_after = attribute_flag(node, "linear_before_reset", false),
                                  .couple_gates = attribute_flag(node, "input_forget", false),
                                  .clip = attribute_real(node, "clip", 0)};
  const FritValue biases = for_direction(node, BIASES, direction);
  if (biases) {
    const int64_t half = extent_of(node, biases, 0) / 2;
    options.input_bias = frit_slice(node->graph, biases, 0, 0, half, 1);
    options.hidden_bias = frit_slice(node->graph, biases, 0, half, INT64_MAX, 1);
  }
  return options;
}

/* Sets an output to the results of the directions, along a new axis before the batch's. */
static void set_stacked(Node *node, size_t output, FritValue *results, size_t count) {
  const int axis = output == ALL_HIDDEN;
  for (size_t i = 0; i < count; i++) {
    results[i] = frit_unsqueeze(node->graph, results[i], FRIT_INTS(axis));
  }
  FritValue stacked = frit_concat(node->graph, results, count, axis);
  if (is_batch_first(node)) {
    const FritInts order = output == ALL_HIDDEN ? FRIT_INTS(2, 0, 1, 3) : FRIT_INTS(1, 0, 2);
    stacked = frit_transpose(node->graph, stacked, order);
  }
  node_set(node, output, stacked);
}

static FritValue import_recurrent(Node *node) {
  static const Choice DIRECTIONS[] = {
      {"forward", FORWARD}, {"reverse", REVERSE}, {"bidirectional", BIDIRECTIONAL}, {0}};
  const int kind = attribute_choice(node, "direction", DIRECTIONS);
  const size_t directions = kind == BIDIRECTIONAL ? MAX_DIRECTIONS : 1;
  const size_t per_direction = ACTIVATION_COUNTS[node->variant];
  const FritActivation *activations = read_activations(node, directions * per_direction);
  const bool has_cell = node->variant == FRIT_CELL_LSTM;
  attribute_find(node, "hidden_size");
  attribute_find(node, "output_sequence");
  const FritValue x = swap_axes(node, node_input(node, X), 0, is_batch_first(node));
  FritValue results[OUTPUT_COUNT][MAX_DIRECTIONS] = {0};
  for (size_t i = 0; i < directions; i++) {
    FritRecurrentOptions options = read_options(node, (int64_t)i);
    options.reverse = kind == REVERSE || i > 0;
    options.final_hidden = &results[FINAL_HIDDEN][i];
    options.final_cell = has_cell ? &results[FINAL_CELL][i] : NULL;
    memcpy(options.activations, activations + i * per_direction,
           per_direction * sizeof(*activations));
    const FritValue weights = for_direction(node, WEIGHTS, (int64_t)i);
    const FritValue recurrence = for_direction(node, RECURRENCE, (int64_t)i);
    results[ALL_HIDDEN][i] =
        frit_recurrent(node->graph, node->variant, x, weights, recurrence, &options);
  }
  for (size_t output = 0; output < (has_cell ? OUTPUT_COUNT : FINAL_CELL); output++) {
    set_stacked(node, output, results[output], directions);
  }
  return FRIT_NONE;
}

const Operator RECURRENT_OPERATORS[] = {
    OPERATOR("GRU", import_recurrent, FRIT_CELL_GRU),
    OPERATOR("LSTM", import_recurrent, FRIT_CELL_LSTM),
    OPERATOR("RNN", import_recurrent, FRIT_CELL_RNN),
    {0},
};
