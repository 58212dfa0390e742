/* Col2Im, which adds overlapping blocks into an image. Here each pixel gathers what lands on it. */
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

/* With these, positions fit in 32 bits. */
enum { MAX_SETTING = 1 << 14, MAX_IMAGE_RANK = (FRIT_MAX_RANK - 2) / 2 };

typedef struct Blocks {
  int rank;
  FritInts image;
  FritInts window;
  int64_t count; /* Of blocks, along the axes so far. */
  /* These two are by [an element's place in its block…, a pixel…]. */
  FritValue block; /* The block that has that element on that pixel, */
  FritValue lands; /* if there is one. */
} Blocks;

static int64_t setting(Node *node, FritInts list, size_t index, int64_t least) {
  if (list.count == 0) return least;
  if (index >= list.count || list.items[index] < least) {
    NODE_INVALID(node, "a shape, stride, dilation or pad is missing or too small");
  }
  if (list.items[index] > MAX_SETTING) NODE_UNSUPPORTED(node, "a setting above %d", MAX_SETTING);
  return list.items[index];
}

static FritValue apply(Node *node, FritOp op, FritValue x, int64_t number) {
  return frit_elementwise_with(node->graph, op, x, (double)number, 0);
}

static FritValue count_along(Node *node, const Blocks *blocks, int axis, int64_t extent) {
  return align_to_axis(node, frit_iota(node->graph, FRIT_I32, extent), axis, 2 * blocks->rank);
}

static void add_axis(Node *node, Blocks *blocks, int axis) {
  FritOperatorGraph *graph = node->graph;
  const int64_t extent = setting(node, blocks->image, axis, 1);
  const int64_t window = setting(node, blocks->window, axis, 1);
  const int64_t stride = setting(node, attribute_ints(node, "strides"), axis, 1);
  const int64_t dilation = setting(node, attribute_ints(node, "dilations"), axis, 1);
  const int64_t before = setting(node, attribute_ints(node, "pads"), axis, 0);
  const int64_t after = setting(node, attribute_ints(node, "pads"), blocks->rank + axis, 0);
  const int64_t room = extent + before + after - (window - 1) * dilation - 1;
  if (room < 0) NODE_INVALID(node, "a block is larger than the image");
  const int64_t last = room / stride;

  const FritValue pixel = count_along(node, blocks, blocks->rank + axis, extent);
  const FritValue element = count_along(node, blocks, axis, window);
  const FritValue reach = apply(node, FRIT_OP_MUL, element, dilation);
  const FritValue start = frit_sub(graph, apply(node, FRIT_OP_ADD, pixel, before), reach);
  const FritValue block = frit_elementwise_with(
      graph, FRIT_OP_CLAMP, apply(node, FRIT_OP_DIV, start, stride), 0, (double)last);
  const FritValue lands =
      frit_binary(graph, FRIT_OP_EQUAL, apply(node, FRIT_OP_MUL, block, stride), start);
  blocks->count *= last + 1;
  blocks->block = frit_add(graph, apply(node, FRIT_OP_MUL, blocks->block, last + 1), block);
  blocks->lands = frit_binary(graph, FRIT_OP_AND, blocks->lands, lands);
}

static FritValue import_col2im(Node *node) {
  FritOperatorGraph *graph = node->graph;
  const FritValue x = node_input(node, 0);
  Blocks blocks = {.image = node_ints(node, 1),
                   .window = node_ints(node, 2),
                   .count = 1,
                   .block = frit_scalar(graph, FRIT_I32, 0),
                   .lands = frit_scalar(graph, FRIT_BOOL, 1)};
  expect_rank(node, x, "the input", 3);
  if (type_of(node, x) == FRIT_BOOL) NODE_UNSUPPORTED(node, "type bool");
  expect_count(node, blocks.window.count, "block_shape", blocks.image.count);
  if (blocks.image.count > MAX_IMAGE_RANK) NODE_UNSUPPORTED(node, "over %d axes", MAX_IMAGE_RANK);
  if (span_of(node, x, 1, 3) > INT32_MAX) NODE_UNSUPPORTED(node, "2^31 elements in a sample");
  blocks.rank = (int)blocks.image.count;
  int64_t elements = 1;
  for (int axis = 0; axis < blocks.rank; axis++) {
    add_axis(node, &blocks, axis);
    elements *= blocks.window.items[axis];
  }
  expect_count(node, (size_t)extent_of(node, x, 2), "the last axis", (size_t)blocks.count);
  if (extent_of(node, x, 1) < elements) NODE_INVALID(node, "axis 1 is shorter than a block");

  const FritValue element =
      frit_reshape(graph, frit_iota(graph, FRIT_I32, elements), blocks.window);
  const FritValue row = align_to_axis(node, element, 0, 2 * blocks.rank);
  const FritValue position =
      frit_add(graph, apply(node, FRIT_OP_MUL, row, blocks.count), blocks.block);
  const FritValue channels =
      frit_reshape(graph, x, FRIT_INTS(extent_of(node, x, 0), -1, elements * blocks.count));
  const FritValue zero = frit_scalar(graph, type_of(node, x), 0);
  const FritValue parts =
      frit_select(graph, blocks.lands, frit_gather(graph, channels, position, 2), zero);
  return frit_reduce(graph, FRIT_REDUCE_SUM, parts, axis_range(node, 2, 2 + blocks.rank), false);
}

const Operator COLUMN_OPERATORS[] = {
    OPERATOR("Col2Im", import_col2im, 0),
    {0},
};
