/* TOSA's operators that move elements, and RESIZE. Each enum lists an instruction's operands. */
#include "import/spirv/operators/tosa.h"

static size_t rank_of(const Tosa *tosa, size_t operand) {
  return (size_t)tosa_desc(tosa, tosa->operands[operand])->rank;
}

static int64_t axis_of(const Tosa *tosa) { return tosa_integer(tosa, 0, 0, FRIT_MAX_RANK); }

FritValue tosa_concat(Tosa *tosa) {
  return frit_concat(tosa->graph, tosa->operands + 1, tosa->count - 1, axis_of(tosa));
}

FritValue tosa_pad(Tosa *tosa) {
  enum { INPUT, PADS, FILL };
  const size_t rank = rank_of(tosa, INPUT);
  const int64_t *given = tosa_integers(tosa, PADS, 2 * rank, 0).items;
  int64_t pads[2 * FRIT_MAX_RANK];
  for (size_t i = 0; i < 2 * rank; i++) pads[i % 2 * rank + i / 2] = given[i];
  return frit_pad(tosa->graph, tosa->operands[INPUT], (FritInts){pads, 2 * rank}, FRIT_PAD_CONSTANT,
                  tosa->operands[FILL]);
}

/* Converters leave an extent of -1 where a shape is open. */
FritValue tosa_reshape(Tosa *tosa) {
  enum { INPUT, SHAPE };
  const int64_t rank = frit_desc_elements(tosa_desc(tosa, tosa->operands[SHAPE]));
  if (rank > FRIT_MAX_RANK)
    SPIRV_UNSUPPORTED(tosa->cursor, "Frit has no tensors of rank %" PRId64, rank);
  return frit_reshape(tosa->graph, tosa->operands[INPUT],
                      tosa_integers(tosa, SHAPE, (size_t)rank, -1));
}

FritValue tosa_reverse(Tosa *tosa) {
  return frit_slice(tosa->graph, tosa->operands[1], axis_of(tosa), -1, INT64_MIN, -1);
}

FritValue tosa_slice(Tosa *tosa) {
  enum { INPUT, STARTS, SIZES };
  FritValue x = tosa->operands[INPUT];
  const FritTensorDesc *desc = tosa_desc(tosa, x);
  const int64_t *starts = tosa_integers(tosa, STARTS, (size_t)desc->rank, 0).items;
  const int64_t *sizes = tosa_integers(tosa, SIZES, (size_t)desc->rank, 1).items;
  for (int axis = 0; axis < desc->rank; axis++) {
    const int64_t end = starts[axis] + sizes[axis];
    SPIRV_REQUIRE(tosa->cursor, end <= desc->extents[axis],
                  "SLICE ends at %" PRId64 " on axis %d, which has %" PRId64, end, axis,
                  desc->extents[axis]);
    x = frit_slice(tosa->graph, x, axis, starts[axis], end, 1);
  }
  return x;
}

FritValue tosa_tile(Tosa *tosa) {
  enum { INPUT, REPEATS };
  return frit_tile(tosa->graph, tosa->operands[INPUT],
                   tosa_integers(tosa, REPEATS, rank_of(tosa, INPUT), 1));
}

FritValue tosa_transpose(Tosa *tosa) {
  enum { ORDER, INPUT };
  return frit_transpose(tosa->graph, tosa->operands[INPUT],
                        tosa_integers(tosa, ORDER, rank_of(tosa, INPUT), 0));
}

/* Values are [batch, rows, channels], and indices [batch, count]. */
enum { VALUES, INDICES, UPDATES };

static FritValue row_indices(const Tosa *tosa) {
  return frit_unsqueeze(tosa->graph, tosa_tensor(tosa, INDICES, 2), FRIT_INTS(2));
}

FritValue tosa_gather(Tosa *tosa) {
  const FritValue values = tosa_tensor(tosa, VALUES, 3);
  return frit_gather_nd(tosa->graph, values, row_indices(tosa), 1);
}

FritValue tosa_scatter(Tosa *tosa) {
  FritOperatorGraph *graph = tosa->graph;
  const FritValue rows = row_indices(tosa);
  const FritTensorDesc *desc = tosa_desc(tosa, rows);
  const int64_t batch = tosa_desc(tosa, tosa_tensor(tosa, VALUES, 3))->extents[0];
  SPIRV_REQUIRE(tosa->cursor, desc->extents[0] == batch,
                "SCATTER has indices for %" PRId64 " of %" PRId64 " samples", desc->extents[0],
                batch);
  const FritValue samples =
      frit_unsqueeze(graph, frit_iota(graph, desc->type, batch), FRIT_INTS(1, 2));
  const FritValue places[] = {frit_broadcast(graph, samples, (FritInts){desc->extents, 3}), rows};
  const FritValue indices = frit_concat(graph, places, COUNT_OF(places), 2);
  return frit_scatter_nd(graph, FRIT_OP_IDENTITY, tosa->operands[VALUES], indices,
                         tosa->operands[UPDATES]);
}

/* Output i lies at (i × step + offset) / unit of the input. */
typedef struct Stretch {
  int axis;
  int64_t unit;
  int64_t step;
  int64_t offset;
  int64_t extent; /* Of the input. */
  int64_t count;  /* Of outputs. */
} Stretch;

/* Each output's place in units, from one element before the first so that none is negative. */
static FritValue places_of(const Tosa *tosa, const Stretch *stretch) {
  const FritValue steps = tosa_with(
      tosa, FRIT_OP_MUL, frit_iota(tosa->graph, FRIT_I32, stretch->count), (double)stretch->step);
  return tosa_with(tosa, FRIT_OP_ADD, steps, (double)(stretch->offset + stretch->unit));
}

/* Reads the element at or before each place, once that has been moved by `shift` units. */
static FritValue read_before(const Tosa *tosa, FritValue x, const Stretch *stretch, int64_t shift) {
  const FritValue places = tosa_with(tosa, FRIT_OP_ADD, places_of(tosa, stretch), (double)shift);
  const FritValue indices =
      tosa_with(tosa, FRIT_OP_SUB, tosa_with(tosa, FRIT_OP_DIV, places, (double)stretch->unit), 1);
  const FritValue inside =
      frit_elementwise_with(tosa->graph, FRIT_OP_CLAMP, indices, 0, (double)stretch->extent - 1);
  return frit_gather(tosa->graph, x, inside, stretch->axis);
}

/* Integer weights add up to the unit, and the result keeps that factor. */
static FritValue interpolate(const Tosa *tosa, FritValue x, const Stretch *stretch) {
  FritOperatorGraph *graph = tosa->graph;
  const FritType type = tosa_desc(tosa, x)->type;
  const double unit = (double)stretch->unit;
  const FritValue rest =
      tosa_as(tosa, tosa_with(tosa, FRIT_OP_MODULO, places_of(tosa, stretch), unit), type);
  const FritValue parts[] = {frit_sub(graph, frit_scalar(graph, type, unit), rest), rest};
  FritValue terms[COUNT_OF(parts)];
  for (size_t side = 0; side < COUNT_OF(parts); side++) {
    const FritValue weights =
        frit_type_is_float(type) ? tosa_with(tosa, FRIT_OP_DIV, parts[side], unit) : parts[side];
    const FritValue placed =
        frit_unsqueeze(graph, weights, stretch->axis == 1 ? FRIT_INTS(1, 2) : FRIT_INTS(1));
    terms[side] = frit_mul(graph, read_before(tosa, x, stretch, side ? stretch->unit : 0), placed);
  }
  return frit_add(graph, terms[0], terms[1]);
}

enum { RESIZE_MODE, RESIZE_INPUT, RESIZE_SCALES, RESIZE_OFFSETS, RESIZE_BORDERS };

/* `plane_axis` is 0 for the height and 1 for the width. */
static Stretch read_stretch(const Tosa *tosa, size_t plane_axis) {
  enum { MAX_UNIT = 1 << 11, MAX_EXTENT = 1 << 14, MAX_SHRINK = 16 };
  const int64_t *scale = tosa_integers(tosa, RESIZE_SCALES, 4, 1).items + 2 * plane_axis;
  Stretch stretch = {1 + (int)plane_axis, scale[0], scale[1]};
  stretch.offset = tosa_integers(tosa, RESIZE_OFFSETS, 2, INT32_MIN).items[plane_axis];
  stretch.extent = tosa_desc(tosa, tosa->operands[RESIZE_INPUT])->extents[stretch.axis];
  const int64_t border = tosa_integers(tosa, RESIZE_BORDERS, 2, INT32_MIN).items[plane_axis];
  const int64_t reach = MAX_SHRINK * stretch.unit;
  SPIRV_REQUIRE(tosa->cursor,
                stretch.unit <= MAX_UNIT && stretch.step < reach &&
                    stretch.offset >= -stretch.unit && stretch.offset < reach && border >= -reach &&
                    border < stretch.unit && stretch.extent < MAX_EXTENT,
                "the scale, offset, border or extent of RESIZE is out of range on axis %d",
                stretch.axis);
  const int64_t span = (stretch.extent - 1) * stretch.unit - stretch.offset + border;
  stretch.count = span / stretch.step + 1;
  SPIRV_REQUIRE(tosa->cursor, span >= 0 && span % stretch.step == 0 && stretch.count < MAX_EXTENT,
                "RESIZE gives no whole extent below %d on axis %d", MAX_EXTENT, stretch.axis);
  return stretch;
}

FritValue tosa_resize(Tosa *tosa) {
  enum { NEAREST = 1, BILINEAR };
  const bool is_nearest = tosa_integer(tosa, RESIZE_MODE, NEAREST, BILINEAR) == NEAREST;
  FritValue x = tosa_tensor(tosa, RESIZE_INPUT, 4);
  if (!is_nearest) {
    x = tosa_widened(tosa, x, tosa->type);
    x = tosa_as(tosa, x, frit_type_size(tosa->type) < sizeof(float) ? FRIT_F32 : tosa->type);
  }
  for (size_t plane_axis = 0; plane_axis < 2; plane_axis++) {
    const Stretch stretch = read_stretch(tosa, plane_axis);
    x = is_nearest ? read_before(tosa, x, &stretch, stretch.unit / 2)
                   : interpolate(tosa, x, &stretch);
  }
  return is_nearest ? x : tosa_as(tosa, x, tosa->type);
}
