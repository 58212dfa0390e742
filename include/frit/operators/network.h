/* Whole layers of neural networks, on floats. Each fuses as if it had been spelled out. */
#ifndef FRIT_OPERATORS_NETWORK_H
#define FRIT_OPERATORS_NETWORK_H

#include "frit/elementwise.h"

/* The scores, [batch, heads, queries, keys], after each step of attention. */
typedef enum FritScores {
  FRIT_SCORES_SCALED = 0,
  FRIT_SCORES_CAPPED = 1,
  FRIT_SCORES_MASKED = 2,
  FRIT_SCORES_SOFTMAX = 3,
} FritScores;

typedef struct FritAttentionOptions {
  size_t size;     /* sizeof(FritAttentionOptions) */
  double scale;    /* By default 1 / √depth. */
  double soft_cap; /* If set, a score becomes soft_cap × tanh(score / soft_cap). */
  /* Query i sees only the keys up to i + causal_offset. The values of the others may go unread, so
   * NaN among them need not reach its result. */
  bool causal;
  int64_t causal_offset; /* With a cache, its length. */
  FritValue *scores;     /* If set, it receives the scores after `scores_step`. */
  FritScores scores_step;
} FritAttentionOptions;

#define FRIT_ATTENTION_OPTIONS(...) \
  (&(FritAttentionOptions){.size = sizeof(FritAttentionOptions), __VA_ARGS__})

/* softmax(query × keyᵀ × scale + mask) × value.
 *
 * Each operand is [batch, heads, positions, depth]. Keys and values may have fewer heads, each of
 * which serves a run of the query's. `mask` broadcasts to the scores: floats to add, bools that are
 * true where a key is seen, or FRIT_NONE. A query that sees no key gives zeros, unless
 * the values hold NaN or infinity, which may reach a query that does not see them. */
FRIT_API FritValue frit_attention(FritOperatorGraph *graph, FritValue query, FritValue key,
                                  FritValue value, FritValue mask,
                                  const FritAttentionOptions *options);

/* Rotates P pairs of the last axis of x, and leaves the rest of it. `cosines` and `sines` broadcast
 * to […, P]. Pair i is elements i and i + P, or 2i and 2i + 1 if `interleaved`. */
FRIT_API FritValue frit_rotary_embedding(FritOperatorGraph *graph, FritValue x, FritValue cosines,
                                         FritValue sines, bool interleaved);

/* The cells are ONNX's. Weights and biases have H rows for each of G gates, in this order. */
typedef enum FritCell {
  FRIT_CELL_RNN = 0,  /* One gate. Its activation is tanh. */
  FRIT_CELL_GRU = 1,  /* Update, reset, candidate. Its activations are sigmoid and tanh. */
  FRIT_CELL_LSTM = 2, /* Input, output, forget, candidate. Sigmoid, tanh, and tanh on the cell. */
} FritCell;

/* As the arguments of `frit_elementwise_with`. FRIT_OP_IDENTITY takes the cell's default. */
typedef struct FritActivation {
  FritOp op;
  double b;
  double c;
} FritActivation;

/* Any value here may be FRIT_NONE. */
typedef struct FritRecurrentOptions {
  size_t size;              /* sizeof(FritRecurrentOptions) */
  FritValue input_bias;     /* [G × H] */
  FritValue hidden_bias;    /* [G × H] */
  FritValue initial_hidden; /* [batch, H] */
  FritValue initial_cell;   /* LSTM: [batch, H] */
  FritValue peepholes;      /* LSTM: [3 × H], for the input, output and forget gates. */
  FritValue lengths;        /* Integers, [batch]. Later steps give zeros and change no state. */
  bool reverse;             /* It runs from the last step to the first. */
  bool reset_after;         /* GRU: the reset gate applies after the product, as in PyTorch. */
  bool couple_gates;        /* LSTM: the forget gate is 1 - the input gate. */
  double clip;              /* If set, it bounds the magnitude of each gate's sum. */
  FritActivation activations[3];
  FritValue *final_hidden; /* If set, these receive the states after the last step. */
  FritValue *final_cell;
} FritRecurrentOptions;

#define FRIT_RECURRENT_OPTIONS(...) \
  (&(FritRecurrentOptions){.size = sizeof(FritRecurrentOptions), __VA_ARGS__})

/* Runs a cell over x [steps, batch, I], with `input_weights` [G × H, I] and `hidden_weights`
 * [G × H, H], and gives each step's hidden state: [steps, batch, H]. The steps are unrolled. */
FRIT_API FritValue frit_recurrent(FritOperatorGraph *graph, FritCell cell, FritValue x,
                                  FritValue input_weights, FritValue hidden_weights,
                                  const FritRecurrentOptions *options);

typedef enum FritLossReduction {
  FRIT_LOSS_MEAN = 0, /* The sum, over the sum of the targets' weights. */
  FRIT_LOSS_SUM = 1,
  FRIT_LOSS_EACH = 2, /* A loss for each target. */
} FritLossReduction;

typedef struct FritLossOptions {
  size_t size; /* sizeof(FritLossOptions) */
  FritLossReduction reduction;
  bool ignores;           /* Whether some targets count for nothing: */
  int64_t ignored_target; /* those with this value. */
} FritLossOptions;

#define FRIT_LOSS_OPTIONS(...) (&(FritLossOptions){.size = sizeof(FritLossOptions), __VA_ARGS__})

/* The negative log likelihood of integer `targets` [N, …] under `log_probabilities` [N, C, …], with
 * `weights` [C] or FRIT_NONE. After `frit_log_softmax` it is the cross entropy. */
FRIT_API FritValue frit_likelihood_loss(FritOperatorGraph *graph, FritValue log_probabilities,
                                        FritValue targets, FritValue weights,
                                        const FritLossOptions *options);

#endif
