/* The operators that onnxruntime writes for weights that alone are quantised, in blocks. */
#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/cast.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

static int read_bits(Node *node) {
  const int64_t bits = attribute_int(node, "bits", 4);
  if (bits != 2 && bits != 4 && bits != CHAR_BIT) NODE_UNSUPPORTED(node, "bits = %" PRId64, bits);
  return (int)bits;
}

/* Each row starts at a whole byte, and has `length` numbers at most. */
static FritValue unpack_rows(Node *node, FritValue bytes, int64_t length) {
  const int bits = read_bits(node);
  FritValue rows = bytes;
  if (bits < CHAR_BIT) {
    const int rank = rank_of(node, bytes);
    int64_t *extents = copy_ints(node, extents_of(node, bytes));
    extents[resolve_axis(node, -1, rank)] *= CHAR_BIT / bits;
    rows = frit_unpack(node->graph, bytes, FRIT_U8, bits, (FritInts){extents, (size_t)rank});
  }
  return frit_slice(node->graph, rows, -1, 0, length, 1);
}

static FritValue middle_level(Node *node) {
  return frit_scalar(node->graph, FRIT_U8, 1 << (read_bits(node) - 1));
}

/* The weights are [N, K], and a row's last block may be padded. */
static FritValue import_matmul(Node *node) {
  enum { WEIGHTS = 1, SCALES, ZERO_POINTS, BIAS = 5 };
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, 0);
  const int64_t depth = attribute_count(node, "K");
  const int64_t columns = attribute_count(node, "N");
  const int64_t block = attribute_count(node, "block_size");
  attribute_find(node, "accuracy_level"); /* The least that would do. */
  if (attribute_flag(node, "weight_prepacked", false)) NODE_UNSUPPORTED(node, "weight_prepacked");

  const FritInts by_column = FRIT_INTS(columns, -1);
  FritValue levels =
      unpack_rows(node, frit_reshape(graph, node_input(node, WEIGHTS), by_column), depth);
  FritValue zero_points = middle_level(node);
  if (node_has(node, ZERO_POINTS)) {
    zero_points = frit_reshape(graph, node_input(node, ZERO_POINTS), by_column);
    if (type_of(node, zero_points) == FRIT_U8) {
      zero_points = unpack_rows(node, zero_points, ceil_divide(depth, block));
    }
    levels = as_type(node, levels, type_of(node, zero_points));
  }
  const FritValue weights = frit_dequantize(
      graph, levels, frit_reshape(graph, node_input(node, SCALES), by_column), zero_points,
      type_of(node, x), FRIT_QUANTIZE_OPTIONS(.axis = 1, .block = block));
  const FritValue y = frit_matmul(graph, x, swap_axes(node, weights, 0, 1));
  return node_has(node, BIAS) ? frit_add(graph, y, node_input(node, BIAS)) : y;
}

/* An index that is out of range gives zeros. */
static FritValue gather_or_zero(Node *node, FritValue table, FritValue indices,
                                int64_t given_axis) {
  FritOperatorGraph *graph = node->graph;
  const int axis = resolve_axis(node, given_axis, rank_of(node, table));
  const double extent = (double)extent_of(node, table, axis);
  const FritValue y = frit_gather(graph, table, indices, axis);
  const FritValue nearest =
      frit_elementwise_with(graph, FRIT_OP_CLAMP, indices, -extent, extent - 1);
  const FritValue is_inside = frit_binary(graph, FRIT_OP_EQUAL, indices, nearest);
  const FritValue zero = frit_scalar(graph, type_of(node, y), 0);
  return frit_select(graph, align_to_axis(node, is_inside, axis, rank_of(node, y)), y, zero);
}

/* The table has a narrow type, or else is bytes with its numbers packed along the last axis. */
static FritValue import_gather(Node *node) {
  enum { TABLE, INDICES, SCALES, ZERO_POINTS, USUAL_BLOCK = 128 };
  const FritValue scales = node_input(node, SCALES);
  FritValue levels = node_numbers(node, TABLE);
  FritValue zero_points = node_has(node, ZERO_POINTS) ? node_numbers(node, ZERO_POINTS) : FRIT_NONE;
  attribute_find(node, "bits");
  if (node_input_type(node, TABLE)->is_small_float) NODE_UNSUPPORTED(node, "a table of floats");
  if (!node_item(node, TABLE)->narrow) {
    levels = unpack_rows(node, levels, INT64_MAX);
    zero_points = zero_points ? unpack_rows(node, zero_points, extent_of(node, scales, -1))
                              : middle_level(node);
  }
  const FritValue table = frit_dequantize(
      node->graph, levels, scales, zero_points, type_of(node, scales),
      FRIT_QUANTIZE_OPTIONS(.axis = attribute_int(node, "quantize_axis", 1),
                            .block = attribute_int(node, "block_size", USUAL_BLOCK)));
  return gather_or_zero(node, table, node_input(node, INDICES),
                        attribute_int(node, "gather_axis", 0));
}

const Operator WEIGHT_OPERATORS[] = {
    OPERATOR(MICROSOFT "GatherBlockQuantized", import_gather, 0),
    OPERATOR(MICROSOFT "MatMulNBits", import_matmul, 0),
    {0},
};
