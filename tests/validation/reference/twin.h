/* A twin is a value of a Frit graph together with the reference's elements for it. Each function
 * here calls the operator of the same name and computes the same thing plainly, so that a test
 * states its graph once. */
#ifndef FRIT_TESTS_TWIN_H
#define FRIT_TESTS_TWIN_H

#include "frit/operators.h"
#include "reference/number.h"

typedef struct Case Case;

/* A shape, or a point in one. */
typedef struct Sizes {
  int rank;
  int64_t at[FRIT_MAX_RANK];
} Sizes;

/* An initialiser. */
#define SIZES(...)                                                      \
  {                                                                     \
    sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), { __VA_ARGS__ } \
  }

typedef struct Twin {
  Case *owner;
  FritValue value;
  FritType type;
  Sizes shape;
  int64_t count;
  Interval *elements;   /* Row-major. */
  bool follows_product; /* FRIT_PRECISION_F16 may narrow it. */
  bool follows_softmax; /* As a product's operand, it may be rounded before it is normalised. */
} Twin;

static inline FritInts ints_of(const Sizes *sizes) {
  return (FritInts){sizes->at, (size_t)sizes->rank};
}

int64_t sizes_product(const Sizes *sizes);

/* Elementwise. */

typedef struct Domain {
  double low;
  double high;
} Domain;

/* What the reference knows of an operation on one kind of number. */
typedef struct Operation {
  int arity; /* Zero if it does not take that kind. */
  unsigned traits;
  Domain first; /* Where to test it: the first operand, and the others. */
  Domain others;
  double ulps; /* The error allowed, in units of the last place. */
  double (*real)(double a, double b, double c);
  Wide (*integer)(Wide a, Wide b, Wide c, int bits);
} Operation;

/* NULL where `op` does not take `type`. */
const Operation *operation_of(FritOp op, FritType type);

Twin *twin_elementwise(FritOp op, Twin *a, Twin *b, Twin *c);
Twin *twin_elementwise_with(FritOp op, Twin *a, double b, double c);
Twin *twin_cast(Twin *x, FritType type);
Twin *twin_bit_cast(Twin *x, FritType type);
Twin *twin_encode(Twin *x, FritSmallFloat format, const FritEncodeOptions *options);
Twin *twin_decode(Twin *codes, FritSmallFloat format, FritType type);

static inline Twin *twin_unary(FritOp op, Twin *a) { return twin_elementwise(op, a, NULL, NULL); }
static inline Twin *twin_binary(FritOp op, Twin *a, Twin *b) {
  return twin_elementwise(op, a, b, NULL);
}
static inline Twin *twin_add(Twin *a, Twin *b) { return twin_binary(FRIT_OP_ADD, a, b); }
static inline Twin *twin_sub(Twin *a, Twin *b) { return twin_binary(FRIT_OP_SUB, a, b); }
static inline Twin *twin_mul(Twin *a, Twin *b) { return twin_binary(FRIT_OP_MUL, a, b); }
static inline Twin *twin_div(Twin *a, Twin *b) { return twin_binary(FRIT_OP_DIV, a, b); }
static inline Twin *twin_relu(Twin *x) { return twin_unary(FRIT_OP_RELU, x); }
static inline Twin *twin_plus(Twin *x, double number) {
  return twin_elementwise_with(FRIT_OP_ADD, x, number, 0);
}
static inline Twin *twin_times(Twin *x, double number) {
  return twin_elementwise_with(FRIT_OP_MUL, x, number, 0);
}

/* Movement. */

Twin *twin_reshape(Twin *x, FritInts extents);
Twin *twin_squeeze(Twin *x, FritInts axes);
Twin *twin_unsqueeze(Twin *x, FritInts axes);
Twin *twin_transpose(Twin *x, FritInts order);
Twin *twin_broadcast(Twin *x, FritInts extents);
Twin *twin_tile(Twin *x, FritInts repeats);
Twin *twin_slice(Twin *x, int axis, int64_t start, int64_t end, int64_t step);
void twin_split(Twin *x, int axis, FritInts extents, Twin **parts);
Twin *twin_concat(Twin *const *parts, int count, int axis);
Twin *twin_pad(Twin *x, FritInts pads, FritPadMode mode, Twin *fill);
Twin *twin_gather(Twin *x, Twin *indices, int axis);
Twin *twin_gather_elements(Twin *x, Twin *indices, int axis);
Twin *twin_gather_nd(Twin *x, Twin *indices, int batch_rank);
Twin *twin_one_hot(Twin *indices, int64_t depth, int axis);
Twin *twin_triangle(Twin *x, int64_t diagonal, bool upper);
Twin *twin_depth_to_space(Twin *x, int64_t block, FritBlockOrder order);
Twin *twin_space_to_depth(Twin *x, int64_t block, FritBlockOrder order);

/* Products and windows. Options are never NULL. */

Twin *twin_matmul(Twin *a, Twin *b);
Twin *twin_gemm(Twin *a, Twin *b, Twin *c, double alpha, double beta,
                const FritGemmOptions *options);
Twin *twin_conv(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options);
Twin *twin_conv_transpose(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options);
Twin *twin_deform_conv(Twin *x, Twin *weights, Twin *offsets, Twin *mask,
                       const FritConvOptions *options);
Twin *twin_pool(FritPool pool, Twin *x, const FritPoolOptions *options);
Twin *twin_max_pool_positions(Twin *x, FritType type, const FritPoolOptions *options);
Twin *twin_grid_sample(Twin *x, Twin *grid, const FritGridSampleOptions *options);
Twin *twin_region_pool(FritRegionPool pool, Twin *x, Twin *boxes, Twin *images, FritInts bins,
                       const FritRegionPoolOptions *options);
Twin *twin_determinant(Twin *x);
Twin *twin_resize(Twin *x, FritInts extents, const FritResizeOptions *options);

/* The reference reads `spelled_out`: the same equation with its result, and letters for "...".
 * `operands` ends with NULL. */
Twin *twin_einsum(const char *equation, const char *spelled_out, Twin *const *operands);

/* Reductions and norms. */

Twin *twin_reduce(FritReduction reduction, Twin *x, FritInts axes, bool keep_axes);
Twin *twin_arg_reduce(FritReduction reduction, Twin *x, int axis, FritType type,
                      const FritArgOptions *options);
Twin *twin_softmax(Twin *x, int axis);
Twin *twin_log_softmax(Twin *x, int axis);
Twin *twin_layer_norm(Twin *x, Twin *scale, Twin *bias, FritInts axes, double epsilon);
Twin *twin_rms_norm(Twin *x, Twin *scale, FritInts axes, double epsilon);
Twin *twin_batch_norm(Twin *x, Twin *scale, Twin *bias, Twin *mean, Twin *variance, double epsilon);
Twin *twin_group_norm(Twin *x, Twin *scale, Twin *bias, int64_t groups, double epsilon);
Twin *twin_instance_norm(Twin *x, Twin *scale, Twin *bias, double epsilon);
Twin *twin_lp_norm(Twin *x, int axis, double power);
Twin *twin_local_response_norm(Twin *x, int64_t window, double alpha, double beta, double bias);

/* Ordering. */

Twin *twin_scan(FritReduction reduction, Twin *x, int axis, const FritScanOptions *options);
Twin *twin_top_k(FritReduction reduction, Twin *x, int axis, int64_t count, FritType type);
Twin *twin_scatter_elements(FritOp op, Twin *x, Twin *indices, Twin *updates, int axis);
Twin *twin_scatter_nd(FritOp op, Twin *x, Twin *indices, Twin *updates);

/* Whole layers. */

Twin *twin_quantize(Twin *x, Twin *scale, Twin *zero_point, FritType type,
                    const FritQuantizeOptions *options);
Twin *twin_dequantize(Twin *x, Twin *scale, Twin *zero_point, FritType type,
                      const FritQuantizeOptions *options);
Twin *twin_unpack(Twin *bytes, FritType type, int bits, Sizes shape);
Twin *twin_attention(Twin *query, Twin *key, Twin *value, Twin *mask,
                     const FritAttentionOptions *options);
Twin *twin_rotary_embedding(Twin *x, Twin *cosines, Twin *sines, bool interleaved);
Twin *twin_likelihood_loss(Twin *log_probabilities, Twin *targets, Twin *weights,
                           const FritLossOptions *options);

/* The twins stand for the values of `options`. The activations are the cell's own. */
typedef struct Recurrence {
  FritCell cell;
  FritRecurrentOptions options;
  Twin *input_weights;
  Twin *hidden_weights;
  Twin *input_bias;
  Twin *hidden_bias;
  Twin *initial_hidden;
  Twin *initial_cell;
  Twin *peepholes;
  Twin *lengths;
  Twin *final_hidden; /* A result. */
} Recurrence;

Twin *twin_recurrent(Twin *x, Recurrence *recurrence);

#endif
