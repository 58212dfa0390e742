/* RNN, GRU and LSTM, unrolled. The inputs of all steps are projected in one product. */
#include "core/graph/operators/product.h"

enum { MAX_STEPS = 1 << 14 };
enum { GRU_UPDATE, GRU_RESET, GRU_CANDIDATE, GRU_GATES };
enum { LSTM_INPUT, LSTM_OUTPUT, LSTM_FORGET, LSTM_CANDIDATE, LSTM_GATES };
enum { GATE_ACTIVATION, CANDIDATE_ACTIVATION, CELL_ACTIVATION, ACTIVATION_COUNT };

typedef struct Layer {
  FritCell cell;
  FritRecurrentOptions options;
  int64_t width;
  Value weights; /* [G × H, H] */
  Value bias;    /* These three may be NULL. */
  Value peepholes;
  Value lengths;
} Layer;

/* Each is [batch, H]. Only an LSTM has a cell. */
typedef struct State {
  Value hidden;
  Value cell;
} State;

/* `count` gates of the last axis. NULL stays NULL. */
static Value gates_of(Graph *graph, const Layer *layer, Value x, int first, int count) {
  return x ? slice(graph, x, x->shape.rank - 1, first * layer->width, count * layer->width, 1)
           : NULL;
}

static Value project_hidden(Graph *graph, const Layer *layer, Value hidden, int first, int count) {
  const Value weights =
      gates_of(graph, layer, transpose_matrices(graph, layer->weights), first, count);
  const Value product = matmul(graph, stored_as(graph, hidden, weights->type), weights);
  return scale_and_shift(graph, product, NULL, gates_of(graph, layer, layer->bias, first, count));
}

static Value activate(Graph *graph, const Layer *layer, int which, Value x) {
  const FritActivation *activation = &layer->options.activations[which];
  const int arity = scalar_op(activation->op)->arity;
  const double clip = layer->options.clip;
  if (clip > 0 && which != CELL_ACTIVATION) x = clamp(graph, x, -clip, clip);
  return map3(graph, activation->op, x, arity > 1 ? number(graph, x, activation->b) : NULL,
              arity > 2 ? number(graph, x, activation->c) : NULL);
}

static Value complement(Graph *graph, Value gate) {
  return map2(graph, FRIT_OP_SUB, number(graph, gate, 1), gate);
}

/* The input's and the hidden state's parts of the first `count` gates. */
static Value gate_sums(Graph *graph, const Layer *layer, Value input, Value hidden, int count) {
  const Value projected = project_hidden(graph, layer, hidden, 0, count);
  return map2(graph, FRIT_OP_ADD, gates_of(graph, layer, input, 0, count), projected);
}

static State step_gru(Graph *graph, const Layer *layer, Value input, Value hidden) {
  const bool reset_after = layer->options.reset_after;
  const Value projected =
      project_hidden(graph, layer, hidden, 0, reset_after ? GRU_GATES : GRU_CANDIDATE);
  Value gates[GRU_CANDIDATE];
  for (int gate = 0; gate < GRU_CANDIDATE; gate++) {
    const Value of_hidden = gates_of(graph, layer, projected, gate, 1);
    const Value sum = map2(graph, FRIT_OP_ADD, gates_of(graph, layer, input, gate, 1), of_hidden);
    gates[gate] = activate(graph, layer, GATE_ACTIVATION, sum);
  }
  const Value before_reset =
      reset_after ? gates_of(graph, layer, projected, GRU_CANDIDATE, 1) : hidden;
  Value memory = map2(graph, FRIT_OP_MUL, gates[GRU_RESET], before_reset);
  if (!reset_after) memory = project_hidden(graph, layer, memory, GRU_CANDIDATE, 1);
  const Value sum =
      map2(graph, FRIT_OP_ADD, gates_of(graph, layer, input, GRU_CANDIDATE, 1), memory);
  const Value candidate = activate(graph, layer, CANDIDATE_ACTIVATION, sum);
  const Value kept = map2(graph, FRIT_OP_MUL, gates[GRU_UPDATE], hidden);
  return (State){scale_and_shift(graph, candidate, complement(graph, gates[GRU_UPDATE]), kept)};
}

static Value lstm_gate(Graph *graph, const Layer *layer, Value sums, int gate, Value cell) {
  const Value peephole = gates_of(graph, layer, layer->peepholes, gate, 1);
  const Value sum = gates_of(graph, layer, sums, gate, 1);
  return activate(graph, layer, GATE_ACTIVATION,
                  peephole ? scale_and_shift(graph, cell, peephole, sum) : sum);
}

static State step_lstm(Graph *graph, const Layer *layer, Value input, State state) {
  const Value sums = gate_sums(graph, layer, input, state.hidden, LSTM_GATES);
  const Value admitted = lstm_gate(graph, layer, sums, LSTM_INPUT, state.cell);
  const Value kept = layer->options.couple_gates
                         ? complement(graph, admitted)
                         : lstm_gate(graph, layer, sums, LSTM_FORGET, state.cell);
  const Value candidate =
      activate(graph, layer, CANDIDATE_ACTIVATION, gates_of(graph, layer, sums, LSTM_CANDIDATE, 1));
  const Value cell =
      scale_and_shift(graph, state.cell, kept, map2(graph, FRIT_OP_MUL, admitted, candidate));
  const Value shown = lstm_gate(graph, layer, sums, LSTM_OUTPUT, cell);
  return (State){map2(graph, FRIT_OP_MUL, shown, activate(graph, layer, CELL_ACTIVATION, cell)),
                 cell};
}

static State step_cell(Graph *graph, const Layer *layer, Value input, State state) {
  if (layer->cell == FRIT_CELL_GRU) return step_gru(graph, layer, input, state.hidden);
  if (layer->cell == FRIT_CELL_LSTM) return step_lstm(graph, layer, input, state);
  return (State){
      activate(graph, layer, GATE_ACTIVATION, gate_sums(graph, layer, input, state.hidden, 1))};
}

/* Moves `state` on, and gives the step's output. */
static Value advance(Graph *graph, const Layer *layer, Value inputs, int64_t step, State *state) {
  const Value input = squeeze(graph, slice(graph, inputs, 0, step, 1, 1), one_axis(0));
  const State next = step_cell(graph, layer, input, *state);
  if (!layer->lengths) {
    *state = next;
    return next.hidden;
  }
  const Value is_running = map_with(graph, FRIT_OP_GREATER, layer->lengths, (double)step);
  state->hidden = map3(graph, FRIT_OP_SELECT, is_running, next.hidden, state->hidden);
  if (next.cell) state->cell = map3(graph, FRIT_OP_SELECT, is_running, next.cell, state->cell);
  return select_or(graph, is_running, next.hidden, 0);
}

static void read_activations(Graph *graph, Layer *layer) {
  for (int which = 0; which < ACTIVATION_COUNT; which++) {
    FritOp *op = &layer->options.activations[which].op;
    const bool is_gate = which == GATE_ACTIVATION && layer->cell != FRIT_CELL_RNN;
    if (*op == FRIT_OP_IDENTITY) *op = is_gate ? FRIT_OP_SIGMOID : FRIT_OP_TANH;
    const ScalarOp *row = scalar_op(*op);
    REQUIRE(graph,
            row && row->real_formula && !row->is_test && !op_converts(*op) && *op != FRIT_OP_SELECT,
            "activation %d is no operation from floats to floats", which);
  }
}

static Value parameter(Graph *graph, FritValue id, const char *role, FritType type, Shape shape) {
  const Value value = optional_operand_of(graph, id, role, type);
  require_shape(graph, value, role, &shape);
  return value;
}

static Value initial_state(Graph *graph, const Layer *layer, Value x, FritValue id,
                           const char *role) {
  const Shape shape = SHAPE(extent_of(x, 1), layer->width);
  const Value given = parameter(graph, id, role, x->type, shape);
  return given ? given : broadcast(graph, number(graph, x, 0), &shape);
}

static Layer read_layer(Graph *graph, FritCell cell, Value x, FritValue weights,
                        const FritRecurrentOptions *given) {
  static const int gate_counts[] = {
      [FRIT_CELL_RNN] = 1, [FRIT_CELL_GRU] = GRU_GATES, [FRIT_CELL_LSTM] = LSTM_GATES};
  READ_OPTIONS(graph, FritRecurrentOptions, options, given);
  const int gates = gate_counts[read_number(graph, cell, "the cell", 0, FRIT_CELL_LSTM)];
  REQUIRE(
      graph,
      cell == FRIT_CELL_LSTM || !(options.initial_cell || options.peepholes || options.final_cell),
      "only an LSTM has a cell state and peepholes");
  Layer layer = {cell, options, .weights = operand_of(graph, weights, "hidden_weights", x->type)};
  require_rank(graph, layer.weights, "hidden_weights", 2, 2);
  layer.width = extent_of(layer.weights, 1);
  require_shape(graph, layer.weights, "hidden_weights", &SHAPE(gates * layer.width, layer.width));
  layer.bias =
      parameter(graph, options.hidden_bias, "hidden_bias", x->type, SHAPE(gates * layer.width));
  layer.peepholes = parameter(graph, options.peepholes, "peepholes", x->type,
                              SHAPE(LSTM_CANDIDATE * layer.width));
  const Value lengths = optional_operand(graph, options.lengths, "lengths", DOMAIN_INTEGERS);
  require_shape(graph, lengths, "lengths", &SHAPE(extent_of(x, 1)));
  if (lengths)
    layer.lengths = place_at(graph, convert(graph, lengths, at_least_32_bits(lengths->type)), 0, 2);
  read_activations(graph, &layer);
  return layer;
}

static Value project_inputs(Graph *graph, const Layer *layer, Value x, FritValue weights_id) {
  const int64_t rows = extent_of(layer->weights, 0);
  const Value weights = operand_of(graph, weights_id, "input_weights", x->type);
  require_shape(graph, weights, "input_weights", &SHAPE(rows, extent_of(x, 2)));
  const Value bias =
      parameter(graph, layer->options.input_bias, "input_bias", x->type, SHAPE(rows));
  return scale_and_shift(graph, matmul(graph, x, transpose_matrices(graph, weights)), NULL, bias);
}

FritValue frit_recurrent(Graph *graph, FritCell cell, FritValue x_id, FritValue input_weights,
                         FritValue hidden_weights, const FritRecurrentOptions *given) {
  BEGIN_OPERATOR(graph, "Recurrent");
  const Value x = operand(graph, x_id, "input", DOMAIN_FLOATS);
  require_rank(graph, x, "input", 3, 3);
  const Layer layer = read_layer(graph, cell, x, hidden_weights, given);
  const FritRecurrentOptions *options = &layer.options;
  const int64_t steps = extent_of(x, 0);
  if (steps > MAX_STEPS) UNSUPPORTED(graph, "over %d steps are too many to unroll", MAX_STEPS);
  const Value inputs = project_inputs(graph, &layer, x, input_weights);
  State state = {.hidden =
                     initial_state(graph, &layer, x, options->initial_hidden, "initial_hidden")};
  state.cell = initial_state(graph, &layer, x, options->initial_cell, "initial_cell");

  /* An empty part after the last gives the result its shape when there are no steps. */
  Value *outputs = ARENA_NEW(&graph->arena, Value, (size_t)steps + 1);
  outputs[steps] = broadcast(graph, number(graph, x, 0), &SHAPE(0, extent_of(x, 1), layer.width));
  for (int64_t i = 0; i < steps; i++) {
    const int64_t step = options->reverse ? steps - 1 - i : i;
    outputs[step] = unsqueeze(graph, advance(graph, &layer, inputs, step, &state), one_axis(0));
  }
  if (options->final_hidden) *options->final_hidden = finish(graph, state.hidden, x->type);
  if (options->final_cell) *options->final_cell = finish(graph, state.cell, x->type);
  return finish(graph, concat(graph, outputs, (size_t)steps + 1, 0), x->type);
}
