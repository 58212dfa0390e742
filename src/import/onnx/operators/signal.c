/* Signal processing. A Fourier transform is a product with a constant matrix, which suits the short
 * transforms of audio models. */
#include <inttypes.h>
#include <math.h>

#include "import/onnx/operators/constant.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

enum { MAX_WINDOW_LENGTH = 1 << 20, MAX_TRANSFORM_LENGTH = 4096, AXIS_INPUT_OPSET = 20 };

/* The last axis of a complex tensor has its real and imaginary parts. */
enum { COMPLEX_PARTS = 2 };

static int64_t checked_length(Node *node, int64_t length, int64_t most) {
  if (length < 1) NODE_INVALID(node, "it has the length %" PRId64, length);
  if (length > most) NODE_UNSUPPORTED(node, "a length above %" PRId64, most);
  return length;
}

typedef enum WindowKind { BLACKMAN, HAMMING, HANN } WindowKind;

static FritValue import_window(Node *node) {
  /* The weights of 1, cos(angle) and cos(2 × angle). */
  static const double TERMS[][3] = {
      [BLACKMAN] = {0.42, -0.5, 0.08}, [HAMMING] = {25.0 / 46, -21.0 / 46}, [HANN] = {0.5, -0.5}};
  const double *terms = TERMS[node->variant];
  const int64_t length = checked_length(node, node_int(node, 0), MAX_WINDOW_LENGTH);
  const int64_t period = attribute_flag(node, "periodic", true) ? length : length - 1;
  double *numbers = ARENA_NEW(node->arena, double, length);
  for (int64_t i = 0; i < length; i++) {
    const double angle = 2 * M_PI * (double)i / (double)period;
    numbers[i] = terms[0] + terms[1] * cos(angle) + terms[2] * cos(2 * angle);
  }
  return constant_reals(node, attribute_type(node, "output_datatype", FRIT_F32), FRIT_INTS(length),
                        numbers);
}

/* A frequency f is at 2595 log10(1 + f / 700) mel. */
static const double MEL_CORNER_HERTZ = 700;

/* Each band is a triangle from the middle of the band below it to that of the band above. */
static FritValue import_mel_weights(Node *node) {
  enum { BANDS, LENGTH, SAMPLE_RATE, LOWEST, HIGHEST };
  const int64_t bands = checked_length(node, node_int(node, BANDS), MAX_TRANSFORM_LENGTH);
  const int64_t length =
      checked_length(node, node_int(node, LENGTH), MAX_WINDOW_LENGTH / bands * 2);
  const int64_t bins = length / 2 + 1;
  const double rate = node_real(node, SAMPLE_RATE);
  const double lowest = log1p(node_real(node, LOWEST) / MEL_CORNER_HERTZ);
  const double highest = log1p(node_real(node, HIGHEST) / MEL_CORNER_HERTZ);
  double *edges = ARENA_NEW(node->arena, double, bands + 2);
  for (int64_t i = 0; i < bands + 2; i++) {
    const double pitch = lowest + (highest - lowest) * (double)i / (double)(bands + 2);
    edges[i] = floor((double)(length + 1) * MEL_CORNER_HERTZ * expm1(pitch) / rate);
  }
  double *numbers = ARENA_NEW(node->arena, double, bins *bands);
  for (int64_t bin = 0; bin < bins; bin++) {
    for (int64_t band = 0; band < bands; band++) {
      const double middle = edges[band + 1];
      const double distance = (double)bin - middle;
      const double reach = edges[distance < 0 ? band : band + 2] - middle;
      numbers[bin * bands + band] = distance == 0 ? 1
                                    : reach == 0  ? 0
                                                  : fmax(1 - distance / reach, 0);
    }
  }
  return constant_reals(node, attribute_type(node, "output_datatype", FRIT_F32),
                        FRIT_INTS(bins, bands), numbers);
}

typedef struct Transform {
  int64_t length;
  bool is_inverse;
  bool is_one_sided; /* The spectrum leaves out the half that mirrors the rest. */
} Transform;

/* What element `from` of the input is multiplied by, but for its rotation. */
static double weight_of(Transform transform, int64_t from) {
  if (!transform.is_inverse) return 1;
  const bool has_mirror = transform.is_one_sided && from > 0 && 2 * from < transform.length;
  return (has_mirror ? 2.0 : 1.0) / (double)transform.length;
}

/* [inputs × their parts, outputs × their parts] */
static FritValue fourier_matrix(Node *node, FritType type, Transform transform, FritInts shape) {
  const int64_t *extent = shape.items;
  double *numbers = ARENA_NEW(node->arena, double, extent[0] * extent[1] * extent[2] * extent[3]);
  double *next = numbers;
  const double turn = (transform.is_inverse ? 2 : -2) * M_PI / (double)transform.length;
  for (int64_t row = 0; row < extent[0] * extent[1]; row++) {
    for (int64_t column = 0; column < extent[2] * extent[3]; column++) {
      const int64_t from = row / extent[1];
      const double angle = turn * (double)(from * (column / extent[3]) % transform.length);
      const int64_t part_change = column % extent[3] - row % extent[1];
      const double rotation = part_change == 0 ? cos(angle) : (double)part_change * sin(angle);
      *next++ = weight_of(transform, from) * rotation;
    }
  }
  return constant_reals(node, type, FRIT_INTS(extent[0] * extent[1], extent[2] * extent[3]),
                        numbers);
}

/* x is […, samples, parts]. Samples past the length are dropped, and missing ones are zero. */
static FritValue transform_rows(Node *node, FritValue x, Transform transform) {
  FritOperatorGraph *graph = node->graph;
  const int rank = rank_of(node, x);
  const int64_t parts = extent_of(node, x, -1);
  if (parts != 1 && parts != COMPLEX_PARTS) NODE_INVALID(node, "the last extent must be 1 or 2");
  const int64_t length = checked_length(node, transform.length, MAX_TRANSFORM_LENGTH);
  const int64_t bins = transform.is_one_sided ? length / 2 + 1 : length;
  const bool yields_real = transform.is_inverse && transform.is_one_sided;
  x = frit_slice(graph, x, -2, 0, transform.is_inverse ? bins : length, 1);
  const int64_t inputs = extent_of(node, x, -2);
  int64_t *extents = copy_ints(node, extents_of(node, x));
  extents[rank - 2] = transform.is_inverse ? length : bins;
  extents[rank - 1] = yields_real ? 1 : COMPLEX_PARTS;
  const FritValue matrix =
      fourier_matrix(node, type_of(node, x), transform,
                     FRIT_INTS(inputs, parts, extents[rank - 2], extents[rank - 1]));
  const FritValue rows =
      frit_reshape(graph, x, FRIT_INTS(span_of(node, x, 0, rank - 2), inputs * parts));
  return frit_reshape(graph, frit_matmul(graph, rows, matrix), (FritInts){extents, (size_t)rank});
}

static FritValue import_dft(Node *node) {
  enum { LENGTH = 1, AXIS };
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  const int64_t usual_axis = node->opset < AXIS_INPUT_OPSET ? attribute_int(node, "axis", 1) : -2;
  const int axis =
      resolve_axis(node, node_has(node, AXIS) ? node_int(node, AXIS) : usual_axis, rank);
  if (axis == rank - 1) NODE_INVALID(node, "the last axis holds complex parts");
  Transform transform = {extent_of(node, x, axis), attribute_flag(node, "inverse", false),
                         attribute_flag(node, "onesided", false)};
  if (transform.is_inverse && transform.is_one_sided) transform.length = 2 * (transform.length - 1);
  if (node_has(node, LENGTH)) transform.length = node_int(node, LENGTH);
  const FritValue rows = swap_axes(node, x, axis, rank - 2);
  return swap_axes(node, transform_rows(node, rows, transform), axis, rank - 2);
}

static FritValue import_stft(Node *node) {
  enum { STEP = 1, WINDOW, FRAME_LENGTH };
  FritOperatorGraph *graph = node->graph;
  FritValue signal = node_input(node, 0);
  /* PyTorch leaves out the last axis of a real signal. */
  if (rank_of(node, signal) == 2) signal = frit_unsqueeze(graph, signal, FRIT_INTS(-1));
  expect_rank(node, signal, "the signal", 3);
  const FritValue window = node_optional(node, WINDOW);
  const int64_t samples = extent_of(node, signal, 1);
  const int64_t usual_length = window ? extent_of(node, window, 0) : samples;
  const int64_t length = node_has(node, FRAME_LENGTH) ? node_int(node, FRAME_LENGTH) : usual_length;
  const int64_t step = checked_length(node, node_int(node, STEP), INT32_MAX);
  if (length < 1 || length > samples) NODE_INVALID(node, "a frame does not fit in the signal");
  const FritValue starts = frit_elementwise_with(
      graph, FRIT_OP_MUL, frit_iota(graph, FRIT_I32, (samples - length) / step + 1), (double)step,
      0);
  const FritValue offsets = frit_iota(graph, FRIT_I32, length);
  const FritValue positions = frit_add(graph, align_to_axis(node, starts, 0, 2), offsets);
  FritValue frames = frit_gather(graph, signal, positions, 1);
  if (window) frames = frit_mul(graph, frames, align_to_axis(node, window, 0, 2));
  return transform_rows(
      node, frames, (Transform){length, .is_one_sided = attribute_flag(node, "onesided", true)});
}

const Operator SIGNAL_OPERATORS[] = {
    OPERATOR("BlackmanWindow", import_window, BLACKMAN),
    OPERATOR("DFT", import_dft, 0),
    OPERATOR("HammingWindow", import_window, HAMMING),
    OPERATOR("HannWindow", import_window, HANN),
    OPERATOR("MelWeightMatrix", import_mel_weights, 0),
    OPERATOR("STFT", import_stft, 0),
    {0},
};
