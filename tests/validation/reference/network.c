/* The reference for whole layers: attention, rotary embedding, recurrent cells and losses. */
#include <float.h>

#include "reference/plain.h"

static Twin *add(const Twin *a, const Twin *b) { return plain_binary(FRIT_OP_ADD, a, b); }
static Twin *multiply(const Twin *a, const Twin *b) { return plain_binary(FRIT_OP_MUL, a, b); }

static Twin *complement(const Twin *x) { return plain_binary(FRIT_OP_SUB, plain_number(x, 1), x); }

static Twin *for_each_head(const Twin *x, int64_t heads) {
  int64_t *sources = case_allocate(x->owner, heads, sizeof(int64_t));
  for (int64_t head = 0; head < heads; head++) sources[head] = head / (heads / x->shape.at[1]);
  return plain_take(x, 1, sources, heads, UNKNOWN);
}

static Twin *masked(Twin *scores, const Twin *mask, const FritAttentionOptions *options) {
  if (mask && mask->type != FRIT_BOOL) scores = add(scores, mask);
  if (mask && mask->type == FRIT_BOOL) {
    scores = plain_map(FRIT_OP_SELECT, mask, scores, plain_number(scores, -INFINITY));
  }
  for (int64_t i = 0; options->causal && i < scores->count; i++) {
    const Sizes point = point_at(&scores->shape, i);
    if (point.at[3] > point.at[2] + options->causal_offset)
      scores->elements[i] = exactly(-INFINITY);
  }
  return scores;
}

/* A weight of exactly zero may be skipped, so NaN or infinity among the values need not pass it. */
static void allow_skipping(Twin *shares, const Twin *value) {
  if (is_finite(value)) return;
  for (int64_t i = 0; i < shares->count; i++) {
    if (shares->elements[i].high == 0) shares->elements[i].high = DBL_MIN;
  }
}

Twin *twin_attention(Twin *query, Twin *key, Twin *value, Twin *mask,
                     const FritAttentionOptions *options) {
  const int64_t heads = query->shape.at[1];
  const double scale = options->scale != 0 ? options->scale : 1 / sqrt((double)query->shape.at[3]);
  const Twin *keys = plain_transpose(for_each_head(key, heads), FRIT_INTS(0, 1, 3, 2));
  Twin *scores = plain_with(FRIT_OP_MUL, plain_matmul(query, keys), scale);
  if (options->soft_cap != 0) {
    scores = plain_unary(FRIT_OP_TANH, plain_with(FRIT_OP_DIV, scores, options->soft_cap));
    scores = plain_with(FRIT_OP_MUL, scores, options->soft_cap);
  }
  scores = masked(scores, mask, options);
  Twin *shares = plain_softmax(scores, 3, false);
  if (mask || (options->causal && options->causal_offset < 0)) {
    const Twin *is_blind =
        plain_with(FRIT_OP_EQUAL, plain_fold(FRIT_OP_MAX, scores, 1U << 3), -INFINITY);
    shares = plain_map(FRIT_OP_SELECT, is_blind, plain_number(scores, 0), shares);
  }
  allow_skipping(shares, value);
  shares->type = query->type;
  shares->follows_softmax = true;
  Twin *result = plain_matmul(shares, for_each_head(value, heads));
  result->follows_product = true;
  const FritValue stated = frit_attention(graph_of(query), query->value, key->value, value->value,
                                          value_of(mask), options);
  const char *call = case_format(query->owner, "attention(causal %d)", options->causal);
  return plain_finish(result, query->type, stated, call, OPERANDS(query, key, value, mask));
}

Twin *twin_rotary_embedding(Twin *x, Twin *cosines, Twin *sines, bool interleaved) {
  const int last = x->shape.rank - 1;
  const int64_t pairs = cosines->shape.at[cosines->shape.rank - 1];
  const int64_t step = interleaved ? 2 : 1;
  const int64_t apart = interleaved ? 1 : pairs;
  const Twin *a = plain_steps(x, last, 0, pairs, step);
  const Twin *b = plain_steps(x, last, apart, pairs, step);
  const Twin *first = plain_binary(FRIT_OP_SUB, multiply(a, cosines), multiply(b, sines));
  const Twin *second = add(multiply(a, sines), multiply(b, cosines));
  Twin *result = plain_reshape(x, x->shape);
  for (int64_t i = 0; i < first->count; i++) {
    const int64_t position = i / pairs * x->shape.at[last] + i % pairs * step;
    result->elements[position] = first->elements[i];
    result->elements[position + apart] = second->elements[i];
  }
  const FritValue value =
      frit_rotary_embedding(graph_of(x), x->value, cosines->value, sines->value, interleaved);
  return plain_finish(result, x->type, value, "rotary_embedding", OPERANDS(x, cosines, sines));
}

/* One step of a cell. */
typedef struct Step {
  const Recurrence *recurrence;
  const Twin *x; /* [batch, I] */
  const Twin *hidden;
  const Twin *cell;
} Step;

static Twin *gate_rows(const Step *step, const Twin *all, int gate) {
  const int64_t size = step->hidden->shape.at[1];
  return plain_steps(all, 0, gate * size, size, 1);
}

static Twin *project(const Step *step, const Twin *x, const Twin *weights, const Twin *bias,
                     int gate) {
  Twin *product = plain_matmul(x, plain_transpose(gate_rows(step, weights, gate), FRIT_INTS(1, 0)));
  return bias ? add(product, gate_rows(step, bias, gate)) : product;
}

static Twin *from_input(const Step *step, int gate) {
  return project(step, step->x, step->recurrence->input_weights, step->recurrence->input_bias,
                 gate);
}

static Twin *from_hidden(const Step *step, const Twin *hidden, int gate) {
  return project(step, hidden, step->recurrence->hidden_weights, step->recurrence->hidden_bias,
                 gate);
}

static Twin *activate(const Step *step, FritOp op, const Twin *sum) {
  const double clip =
      step->recurrence->options.clip != 0 ? step->recurrence->options.clip : INFINITY;
  return plain_unary(
      op, plain_map(FRIT_OP_CLAMP, sum, plain_number(sum, -clip), plain_number(sum, clip)));
}

/* `cell` is what the gate's peephole sees, or NULL. */
static Twin *gate_of(const Step *step, FritOp op, int gate, const Twin *cell) {
  const Twin *sum = add(from_input(step, gate), from_hidden(step, step->hidden, gate));
  const Twin *peepholes = step->recurrence->peepholes;
  if (cell && peepholes) sum = add(sum, multiply(gate_rows(step, peepholes, gate), cell));
  return activate(step, op, sum);
}

static void step_gru(Step *step) {
  const Twin *update = gate_of(step, FRIT_OP_SIGMOID, 0, NULL);
  const Twin *reset = gate_of(step, FRIT_OP_SIGMOID, 1, NULL);
  const Twin *recalled = step->recurrence->options.reset_after
                             ? multiply(reset, from_hidden(step, step->hidden, 2))
                             : from_hidden(step, multiply(reset, step->hidden), 2);
  const Twin *candidate = activate(step, FRIT_OP_TANH, add(from_input(step, 2), recalled));
  step->hidden = add(multiply(complement(update), candidate), multiply(update, step->hidden));
}

static void step_lstm(Step *step) {
  const Twin *admit = gate_of(step, FRIT_OP_SIGMOID, 0, step->cell);
  const Twin *keep = step->recurrence->options.couple_gates
                         ? complement(admit)
                         : gate_of(step, FRIT_OP_SIGMOID, 2, step->cell);
  step->cell =
      add(multiply(keep, step->cell), multiply(admit, gate_of(step, FRIT_OP_TANH, 3, NULL)));
  step->hidden = multiply(gate_of(step, FRIT_OP_SIGMOID, 1, step->cell),
                          plain_unary(FRIT_OP_TANH, step->cell));
}

/* Writes the step's part of `result`. */
static void advance(Step *state, const Twin *x, int64_t time, Twin *result) {
  const Recurrence *recurrence = state->recurrence;
  const int64_t batch = x->shape.at[1];
  Step next = *state;
  next.x = plain_reshape(plain_steps(x, 0, time, 1, 1), (Sizes)SIZES(batch, x->shape.at[2]));
  if (recurrence->cell == FRIT_CELL_RNN) next.hidden = gate_of(&next, FRIT_OP_TANH, 0, NULL);
  if (recurrence->cell == FRIT_CELL_GRU) step_gru(&next);
  if (recurrence->cell == FRIT_CELL_LSTM) step_lstm(&next);
  Twin *is_live = plain_new(x, FRIT_BOOL, (Sizes)SIZES(batch, 1));
  for (int64_t i = 0; i < batch; i++) {
    is_live->elements[i] =
        exactly(!recurrence->lengths || time < recurrence->lengths->elements[i].low);
  }
  state->hidden = plain_map(FRIT_OP_SELECT, is_live, next.hidden, state->hidden);
  state->cell = plain_map(FRIT_OP_SELECT, is_live, next.cell, state->cell);
  const Twin *given = plain_map(FRIT_OP_SELECT, is_live, next.hidden, plain_number(x, 0));
  for (int64_t i = 0; i < given->count; i++)
    result->elements[time * given->count + i] = given->elements[i];
}

Twin *twin_recurrent(Twin *x, Recurrence *recurrence) {
  const int64_t steps = x->shape.at[0];
  const Sizes state_shape = SIZES(x->shape.at[1], recurrence->hidden_weights->shape.at[1]);
  const Twin *zeros = plain_new(x, x->type, state_shape);
  Step state = {.recurrence = recurrence,
                .hidden = recurrence->initial_hidden ? recurrence->initial_hidden : zeros,
                .cell = recurrence->initial_cell ? recurrence->initial_cell : zeros};
  Twin *result = plain_new(x, x->type, (Sizes)SIZES(steps, state_shape.at[0], state_shape.at[1]));
  for (int64_t i = 0; i < steps; i++)
    advance(&state, x, recurrence->options.reverse ? steps - 1 - i : i, result);

  FritValue final_hidden = FRIT_NONE;
  FritRecurrentOptions options = recurrence->options;
  options.size = sizeof options;
  options.input_bias = value_of(recurrence->input_bias);
  options.hidden_bias = value_of(recurrence->hidden_bias);
  options.initial_hidden = value_of(recurrence->initial_hidden);
  options.initial_cell = value_of(recurrence->initial_cell);
  options.peepholes = value_of(recurrence->peepholes);
  options.lengths = value_of(recurrence->lengths);
  options.final_hidden = &final_hidden;
  const FritValue value =
      frit_recurrent(graph_of(x), recurrence->cell, x->value, recurrence->input_weights->value,
                     recurrence->hidden_weights->value, &options);
  recurrence->final_hidden =
      plain_finish(state.hidden, x->type, final_hidden, "final_hidden", OPERANDS(x));
  return plain_finish(result, x->type, value, "recurrent", OPERANDS(x));
}

Twin *twin_likelihood_loss(Twin *log_probabilities, Twin *targets, Twin *weights,
                           const FritLossOptions *options) {
  const Twin *x = log_probabilities;
  const int64_t inner = targets->count / targets->shape.at[0];
  Twin *picked = plain_new(x, x->type, targets->shape);
  Twin *shares = plain_new(x, x->type, targets->shape);
  for (int64_t i = 0; i < targets->count; i++) {
    const int64_t target = (int64_t)targets->elements[i].low;
    if (options->ignores && target == options->ignored_target) continue;
    picked->elements[i] = x->elements[(i / inner * x->shape.at[1] + target) * inner + i % inner];
    shares->elements[i] = weights ? weights->elements[target] : exactly(1);
  }
  const Twin *result = multiply(plain_unary(FRIT_OP_NEG, picked), shares);
  if (options->reduction != FRIT_LOSS_EACH)
    result = plain_reshape(plain_fold(FRIT_OP_ADD, result, ~0U), (Sizes){0});
  if (options->reduction == FRIT_LOSS_MEAN) {
    result = plain_binary(FRIT_OP_DIV, result,
                          plain_reshape(plain_fold(FRIT_OP_ADD, shares, ~0U), (Sizes){0}));
  }
  const FritValue value =
      frit_likelihood_loss(graph_of(x), x->value, targets->value, value_of(weights), options);
  return plain_finish(result, x->type, value, "likelihood_loss",
                      OPERANDS(log_probabilities, targets, weights));
}
