/* Views: reshape, transpose, slice, concat, pad, gather, resize and their kin. */
#include "harness/case.h"

static const FritType TYPES[] = {FRIT_F32, FRIT_F16, FRIT_I8, FRIT_I64};

static const struct {
  Sizes shape;
  Sizes order;
} TRANSPOSES[] = {
    {SIZES(64, 128), SIZES(1, 0)},
    {SIZES(67, 131), SIZES(1, 0)},
    {SIZES(2, 24, 9, 8), SIZES(0, 2, 3, 1)},
    {SIZES(2, 17, 4, 16), SIZES(0, 2, 1, 3)},
    {SIZES(3, 50, 70), SIZES(-1, 0, 1)},
    {SIZES(2, 3, 1, 2, 3, 2, 2, 5), SIZES(7, 5, 3, 1, 6, 4, 2, 0)},
    {SIZES(1000, 3), SIZES(1, 0)},
};

TEST_LOOP(transposes, ON_ALL | SAMPLED, 2 * LENGTH(TRANSPOSES)) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i % LENGTH(TYPES)], TRANSPOSES[_i / 2].shape);
  case_output(twin_transpose(x, ints_of(&TRANSPOSES[_i / 2].order)));
  case_run(test, (Run){.kernels = 1});
  case_finish(test, (Run){.variant = AS_LARGE_GPU});
}

TEST_LOOP(reshapes, ON_ALL | SAMPLED, LAYOUT_COUNT) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i % 2], SIZES(2, 6, 1, 20), .layout = (Layout)_i);
  case_output(twin_reshape(x, FRIT_INTS(15, -1)));
  case_output(twin_reshape(twin_unsqueeze(twin_squeeze(x, FRIT_INTS(-2)), FRIT_INTS(0, -1)),
                           FRIT_INTS(15, 16)));
  case_output(twin_reshape(INPUT(test, x->type, SIZES(1, 1)), FRIT_NO_INTS));
  case_finish(test, (Run){0});
}

TEST_LOOP(slices, ON_ALL | SAMPLED, LENGTH(TYPES)) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i], SIZES(5, 48));
  case_output(twin_slice(x, 1, 8, 24, 1));
  case_output(twin_slice(x, 1, 3, 19, 1));
  case_output(twin_slice(x, -1, 1, INT64_MAX, 3));
  case_output(twin_slice(x, 1, -1, -17, -1));
  case_output(twin_slice(x, 1, INT64_MAX, INT64_MIN, -3));
  case_output(twin_slice(x, 0, 2, 100, INT64_MAX));
  case_output(twin_slice(x, 0, 4, 2, 1));
  case_finish(test, (Run){0});
}

TEST_LOOP(concats_and_splits, ON_ALL | SAMPLED, 9) {
  static const int64_t EXTENTS[][3] = {{8, 16, 8}, {3, 0, 10}, {1, 1, 1}};
  const int axis = _i / 3;
  const int64_t *extents = EXTENTS[(_i + axis) % 3];
  Case *test = case_open((Setup){0});
  Twin *parts[3];
  for (int i = 0; i < 3; i++) {
    Sizes shape = SIZES(3, 5, 8);
    shape.at[axis] = extents[i];
    parts[i] = LEAF(test, i == 2 ? FROM_CONSTANT : FROM_INPUT, TYPES[_i % LENGTH(TYPES)], shape);
  }
  Twin *whole = twin_concat(parts, 3, axis - 3);
  case_output(whole);
  twin_split(whole, axis, FRIT_INTS(2, whole->shape.at[axis] - 2), parts);
  case_output(twin_concat((Twin *[]){parts[1], twin_relu(parts[0])}, 2, axis));
  case_finish(test, (Run){0});
}

TEST_LOOP(pads, ON_ALL | SAMPLED, 8) {
  const FritPadMode mode = (FritPadMode)(_i / 2);
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i % LENGTH(TYPES)], SIZES(1, 4, 16));
  Twin *fill = mode == FRIT_PAD_CONSTANT ? INPUT(test, x->type, {0}) : NULL;
  case_output(twin_pad(x, FRIT_INTS(0, 1, 8, 0, 2, 8), mode, NULL));
  case_output(twin_pad(x, FRIT_INTS(2, 9, -3, 1, 10, 2), mode, fill));
  case_finish(test, (Run){0});
}

TEST_LOOP(gathers, ON_ALL | SAMPLED, 6) {
  static const FritType INDEX_TYPES[] = {FRIT_I64, FRIT_I32, FRIT_U8, FRIT_I16, FRIT_U64, FRIT_I8};
  const int axis = _i / 2;
  Case *test = case_open((Setup){0});
  Twin *x = LEAF(test, _i % 2 ? FROM_CONSTANT : FROM_INPUT, TYPES[_i % 2], SIZES(9, 11, 16));
  Twin *indices = INPUT(test, INDEX_TYPES[_i], SIZES(2, 7), .domain = {-9, 8});
  case_output(twin_gather(x, indices, axis));
  case_output(twin_gather(x, CONSTANT(test, FRIT_I32, {0}, VALUES(-2)), axis - 3));
  case_finish(test, (Run){0});
}

TEST_LOOP(gathers_by_element_and_by_point, ON_ALL | SAMPLED, 3) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i], SIZES(6, 7, 8));
  const Domain within = {-6, 5};
  case_output(twin_gather_elements(x, INPUT(test, FRIT_I64, SIZES(4, 7, 5), .domain = within), _i));
  case_output(
      twin_gather_nd(x, INPUT(test, FRIT_I32, SIZES(6, 5, _i ? _i : 3), .domain = within), _i > 0));
  case_output(twin_one_hot(INPUT(test, FRIT_I32, SIZES(3, 9)), 6, _i - 1));
  case_finish(test, (Run){0});
}

TEST(indices_out_of_range_are_clamped, ON_DEVICES) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F32, SIZES(3), VALUES(10, 20, 30));
  EXPECT(twin_gather(x, INPUT(test, FRIT_I32, SIZES(4), VALUES(3, -4, INT32_MAX, INT32_MIN)), 0),
         30, 10, 30, 10);
  EXPECT(twin_gather(x, INPUT(test, FRIT_I64, SIZES(4), VALUES(0x1p32, -0x1p32, -0x1p63, -1)), 0),
         30, 10, 10, 30);
  EXPECT(twin_gather(x, INPUT(test, FRIT_U32, SIZES(4), VALUES(UINT32_MAX, 0x1p31, 1, 0)), 0), 30,
         30, 20, 10);
  case_finish(test, (Run){0});
}

TEST_LOOP(tiles_and_broadcasts, ON_ALL | SAMPLED, 3) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i], SIZES(3, 1, 4));
  case_output(twin_tile(x, FRIT_INTS(2, 5, 4)));
  case_output(twin_tile(x, FRIT_INTS(1, 0, 1)));
  case_output(twin_broadcast(x, FRIT_INTS(2, 1, 6, 1)));
  case_finish(test, (Run){0});
}

TEST_LOOP(triangles_and_blocks, ON_ALL | SAMPLED, 2) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, TYPES[_i], SIZES(2, 36, 4, 6), .layout = _i ? CHANNELS_LAST : DENSE);
  case_output(twin_triangle(x, 1, _i));
  case_output(twin_triangle(x, -2, !_i));
  case_output(twin_depth_to_space(x, 3, (FritBlockOrder)_i));
  case_output(twin_space_to_depth(x, 2, (FritBlockOrder)_i));
  case_finish(test, (Run){0});
}

TEST(leaves_are_outputs_as_they_are, ON_ALL) {
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F16, SIZES(4, 9));
  INPUT(test, FRIT_F32, SIZES(5));
  case_output(x);
  case_output_as(x, COLUMN_MAJOR);
  case_output(CONSTANT(test, FRIT_F32, SIZES(4, 9), .layout = GAPPED));
  case_output(LEAF(test, FROM_PREPARE, FRIT_I32, SIZES(4, 9)));
  case_finish(test, (Run){0});
}

typedef struct Resize {
  Sizes extents;
  FritResizeOptions options;
} Resize;

#define LINEAR .interpolation = FRIT_INTERPOLATE_LINEAR
#define CUBIC .interpolation = FRIT_INTERPOLATE_CUBIC

/* Each starts from [2, 3, 6, 10]. */
static const Resize RESIZES[] = {
    {SIZES(2, 3, 12, 20),
     {.coordinates = FRIT_COORDINATES_ASYMMETRIC, .rounding = FRIT_ROUND_DOWN}},
    {SIZES(2, 3, 9, 4), {.rounding = FRIT_ROUND_HALF_DOWN}},
    {SIZES(2, 3, 3, 25), {.rounding = FRIT_ROUND_HALF_UP}},
    {SIZES(2, 3, 11, 7),
     {.coordinates = FRIT_COORDINATES_ALIGN_CORNERS, .rounding = FRIT_ROUND_UP}},
    {SIZES(2, 3, 4, 13), {.coordinates = FRIT_COORDINATES_CENTRES, .rounding = FRIT_ROUND_DOWN}},
    {SIZES(2, 3, 12, 20), {LINEAR}},
    {SIZES(2, 5, 13, 7), {LINEAR, .coordinates = FRIT_COORDINATES_ALIGN_CORNERS}},
    {SIZES(2, 3, 1, 15), {LINEAR, .coordinates = FRIT_COORDINATES_PYTORCH_HALF_PIXEL}},
    {SIZES(2, 3, 3, 23),
     {LINEAR, .coordinates = FRIT_COORDINATES_HALF_PIXEL_SYMMETRIC, .scales = {1, 1, 0.6, 2.35}}},
    {SIZES(2, 3, 4, 3), {LINEAR, .antialias = true}},
    {SIZES(2, 3, 14, 7), {CUBIC}},
    {SIZES(2, 3, 9, 16), {CUBIC, .cubic_coefficient = -0.5, .exclude_outside = true}},
    {SIZES(2, 3, 4, 4), {CUBIC, .antialias = true}},
    {SIZES(2, 3, 5, 8),
     {LINEAR, .coordinates = FRIT_COORDINATES_CROP, .crop_start = {0, 0, 0.25, -0.25},
      .crop_end = {1, 1, 0.75, 1.5}, .crop_fill = 10}},
};

TEST_LOOP(resizes, ON_ALL | SAMPLED, LENGTH(RESIZES)) {
  FritResizeOptions options = RESIZES[_i].options;
  options.size = sizeof options;
  Case *test = case_open((Setup){0});
  Twin *x =
      INPUT(test, TYPES[_i % 2], SIZES(2, 3, 6, 10), .layout = _i % 4 < 2 ? DENSE : CHANNELS_LAST);
  case_output(twin_resize(x, ints_of(&RESIZES[_i].extents), &options));
  case_finish(test, (Run){0});
}

/* Between them these reach memory in every size of access, in both directions. */
TEST_LOOP(tensors_may_be_larger_than_a_binding, ON_VULKAN, 3) {
  static const FritType types[] = {FRIT_U8, FRIT_F16, FRIT_F32};
  Case *test = case_open((Setup){0});
  Twin *table = CONSTANT(test, types[_i], SIZES(70, 24));
  case_output(twin_gather(table, INPUT(test, FRIT_I32, SIZES(30), .domain = {0, 69}), 0));
  case_output_as(twin_unary(FRIT_OP_NEG, INPUT(test, types[_i], SIZES(301), .layout = MISALIGNED)),
                 SPREAD);
  case_finish(test,
              (Run){.variant = WITH_SMALL_BINDINGS, .features = FRIT_FEATURE_BUFFER_ADDRESSES});
}

/* A kernel has fewer addresses than bindings. */
TEST(many_large_tensors_take_several_kernels, ON_VULKAN) {
  enum { COUNT = 20 };
  Case *test = case_open((Setup){0});
  Twin *sum = INPUT(test, FRIT_F32, SIZES(301));
  for (int i = 1; i < COUNT; i++) sum = twin_add(sum, INPUT(test, FRIT_F32, SIZES(301)));
  for (int i = 0; i < COUNT; i++)
    case_output(twin_add(sum, case_fill(test, FRIT_F32, sum->shape, i)));
  case_finish(test,
              (Run){.variant = WITH_SMALL_BINDINGS, .features = FRIT_FEATURE_BUFFER_ADDRESSES});
}
