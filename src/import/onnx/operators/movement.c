/* Operators that change a tensor's shape, or take and join its parts. */
#include <inttypes.h>

#include "core/base/arithmetic.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/shape.h"

static FritInts required_list(Node *node, const char *attribute, size_t index) {
  const FritInts list = node_list(node, attribute, index);
  if (!list.items) NODE_INVALID(node, "it has no \"%s\"", attribute);
  return list;
}

/* The axes that a node lists, or else the first `count`. */
static FritInts listed_axes(Node *node, size_t index, size_t count) {
  const FritInts axes = node_list(node, "axes", index);
  return axes.items ? axes : axis_range(node, 0, (int)count);
}

static FritValue import_reshape(Node *node) {
  const FritValue x = node_input(node, 0);
  const FritInts given = required_list(node, "shape", 1);
  const bool zero_copies = !attribute_flag(node, "allowzero", false);
  int64_t *extents = copy_ints(node, given);
  for (size_t axis = 0; axis < given.count; axis++) {
    if (zero_copies && extents[axis] == 0) extents[axis] = extent_of(node, x, (int64_t)axis);
  }
  return frit_reshape(node->graph, x, (FritInts){extents, given.count});
}

static FritValue import_flatten(Node *node) {
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  const int64_t given = attribute_int(node, "axis", 1);
  const int axis = given == rank ? rank : resolve_axis(node, given, rank);
  return frit_reshape(node->graph, x,
                      FRIT_INTS(span_of(node, x, 0, axis), span_of(node, x, axis, rank)));
}

static FritValue import_squeeze(Node *node) {
  const FritValue x = node_input(node, 0);
  FritInts axes = node_list(node, "axes", 1);
  int64_t unit_axes[FRIT_MAX_RANK];
  if (axes.count == 0) {
    axes.items = unit_axes;
    for (int axis = 0; axis < rank_of(node, x); axis++) {
      if (extent_of(node, x, axis) == 1) unit_axes[axes.count++] = axis;
    }
  }
  return frit_squeeze(node->graph, x, axes);
}

static FritValue import_unsqueeze(Node *node) {
  return frit_unsqueeze(node->graph, node_input(node, 0), required_list(node, "axes", 1));
}

static FritValue import_transpose(Node *node) {
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  int64_t reversed[FRIT_MAX_RANK];
  for (int axis = 0; axis < rank; axis++) reversed[axis] = rank - 1 - axis;
  const FritInts order = attribute_ints(node, "perm");
  return frit_transpose(node->graph, x, order.items ? order : (FritInts){reversed, (size_t)rank});
}

static FritValue import_expand(Node *node) {
  return frit_broadcast(node->graph, node_input(node, 0), node_ints(node, 1));
}

static FritValue import_tile(Node *node) {
  return frit_tile(node->graph, node_input(node, 0), node_ints(node, 1));
}

static FritValue import_slice(Node *node) {
  enum { STARTS = 1, ENDS, AXES, STEPS };
  FritValue x = node_input(node, 0);
  const FritInts starts = required_list(node, "starts", STARTS);
  const FritInts ends = required_list(node, "ends", ENDS);
  const FritInts axes = listed_axes(node, AXES, starts.count);
  const FritInts steps = node_has(node, STEPS) ? node_ints(node, STEPS) : FRIT_NO_INTS;
  expect_count(node, ends.count, "ends", starts.count);
  expect_count(node, axes.count, "axes", starts.count);
  if (steps.items) expect_count(node, steps.count, "steps", starts.count);
  for (size_t i = 0; i < starts.count; i++) {
    /* Going backwards from before the axis, Python takes nothing and ONNX the first element. */
    const int64_t start = larger(starts.items[i], -extent_of(node, x, axes.items[i]));
    x = frit_slice(node->graph, x, axes.items[i], start, ends.items[i],
                   steps.items ? steps.items[i] : 1);
  }
  return x;
}

static FritValue import_split(Node *node) {
  const FritValue x = node_input(node, 0);
  const int64_t axis = attribute_int(node, "axis", 0);
  const size_t count = node->outputs.count;
  const int64_t declared = attribute_int(node, "num_outputs", (int64_t)count);
  if (count == 0 || declared != (int64_t)count) {
    NODE_INVALID(node, "it has %zu outputs, but num_outputs is %" PRId64, count, declared);
  }
  FritInts extents = node_list(node, "split", 1);
  if (extents.count == 0) {
    const int64_t whole = extent_of(node, x, axis);
    extents = even_parts(node, whole, ceil_divide(whole, declared), count);
  }
  expect_count(node, extents.count, "split", count);
  FritValue *parts = ARENA_NEW(node->arena, FritValue, count);
  frit_split(node->graph, x, axis, extents, parts);
  for (size_t i = 0; i < count; i++) node_set(node, i, parts[i]);
  return FRIT_NONE;
}

static FritValue import_concat(Node *node) {
  return frit_concat(node->graph, node_all_inputs(node), node->inputs.count,
                     attribute_int(node, "axis", 1));
}

static FritValue import_pad(Node *node) {
  enum { PADS = 1, FILL, AXES };
  static const Choice MODES[] = {{"constant", FRIT_PAD_CONSTANT},
                                 {"reflect", FRIT_PAD_REFLECT},
                                 {"edge", FRIT_PAD_EDGE},
                                 {"wrap", FRIT_PAD_WRAP},
                                 {0}};
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  const FritInts given = required_list(node, "pads", PADS);
  const FritInts axes = listed_axes(node, AXES, (size_t)rank);
  expect_count(node, given.count, "pads", 2 * axes.count);
  int64_t pads[2 * FRIT_MAX_RANK] = {0};
  for (size_t i = 0; i < axes.count; i++) {
    const int axis = resolve_axis(node, axes.items[i], rank);
    pads[axis] = given.items[i];
    pads[rank + axis] = given.items[axes.count + i];
  }
  const FritPadMode mode = attribute_choice(node, "mode", MODES);
  const double number = attribute_real(node, "value", 0);
  const FritValue fill = node_has(node, FILL) ? node_input(node, FILL)
                                              : frit_scalar(node->graph, type_of(node, x), number);
  return frit_pad(node->graph, x, (FritInts){pads, 2 * (size_t)rank}, mode,
                  mode == FRIT_PAD_CONSTANT ? fill : FRIT_NONE);
}

static FritValue import_center_crop_pad(Node *node) {
  const FritValue x = node_input(node, 0);
  const int rank = rank_of(node, x);
  const FritInts extents = node_ints(node, 1);
  const FritInts axes = listed_axes(node, node->inputs.count, (size_t)rank);
  expect_count(node, extents.count, "the shape", axes.count);
  int64_t pads[2 * FRIT_MAX_RANK] = {0};
  for (size_t i = 0; i < axes.count; i++) {
    if (extents.items[i] < 0) NODE_INVALID(node, "the shape has a negative extent");
    const int axis = resolve_axis(node, axes.items[i], rank);
    const int64_t growth = extents.items[i] - extent_of(node, x, axis);
    pads[axis] = growth / 2;
    pads[rank + axis] = growth - growth / 2;
  }
  return frit_pad(node->graph, x, (FritInts){pads, 2 * (size_t)rank}, FRIT_PAD_CONSTANT, FRIT_NONE);
}

static FritValue import_trilu(Node *node) {
  return frit_triangle(node->graph, node_input(node, 0), node_has(node, 1) ? node_int(node, 1) : 0,
                       attribute_flag(node, "upper", true));
}

static const Choice BLOCK_ORDERS[] = {
    {"DCR", FRIT_BLOCK_PIXELS_FIRST}, {"CRD", FRIT_BLOCK_CHANNELS_FIRST}, {0}};

static FritValue import_depth_to_space(Node *node) {
  return frit_depth_to_space(node->graph, node_input(node, 0),
                             attribute_required_int(node, "blocksize"),
                             attribute_choice(node, "mode", BLOCK_ORDERS));
}

static FritValue import_space_to_depth(Node *node) {
  return frit_space_to_depth(node->graph, node_input(node, 0),
                             attribute_required_int(node, "blocksize"),
                             attribute_choice(node, "mode", BLOCK_ORDERS));
}

const Operator MOVEMENT_OPERATORS[] = {
    OPERATOR("CenterCropPad", import_center_crop_pad, 0),
    OPERATOR("Concat", import_concat, 0),
    OPERATOR("DepthToSpace", import_depth_to_space, 0),
    OPERATOR("Expand", import_expand, 0),
    OPERATOR("Flatten", import_flatten, 0),
    OPERATOR("Pad", import_pad, 0),
    OPERATOR("Reshape", import_reshape, 0),
    OPERATOR("Slice", import_slice, 0),
    OPERATOR("SpaceToDepth", import_space_to_depth, 0),
    OPERATOR("Split", import_split, 0),
    OPERATOR("Squeeze", import_squeeze, 0),
    OPERATOR("Tile", import_tile, 0),
    OPERATOR("Transpose", import_transpose, 0),
    OPERATOR("Trilu", import_trilu, 0),
    OPERATOR("Unsqueeze", import_unsqueeze, 0),
    {0},
};
