/* Convolutions and pools. */
#include "harness/case.h"

typedef struct Convolution {
  Sizes input;
  Sizes weights;
  FritConvOptions options;
} Convolution;

#define PADDED .pads = {1, 1, 1, 1}
#define HALVING .strides = {2, 2}

typedef Twin *Convolve(Twin *x, Twin *weights, Twin *bias, const FritConvOptions *options);

/* `form` chooses the type by its lowest bit and the layout by the next. */
static Case *convolution_case(Convolve *convolve, const Convolution *row, int form, Source source,
                              bool narrows) {
  const FritType type = form & 1 ? FRIT_F32 : FRIT_F16;
  const Layout layout = form & 2 ? DENSE : CHANNELS_LAST;
  const bool is_coarse = sizes_product(&row->weights) > row->weights.at[0] * LONG_SUM;
  FritConvOptions options = row->options;
  options.size = sizeof options;
  const int64_t groups = options.groups ? options.groups : 1;
  const int64_t filters = convolve == twin_conv ? row->weights.at[0] : row->weights.at[1] * groups;
  Case *test = case_open((Setup){.narrows = narrows});
  Twin *x = INPUT(test, type, row->input, .layout = layout, .is_coarse = is_coarse);
  Twin *weights = LEAF(test, source, type, row->weights, .is_coarse = is_coarse);
  case_output_as(convolve(x, weights, LEAF(test, source, type, SIZES(filters)), &options), layout);
  return test;
}

static const Convolution CONVOLUTIONS[] = {
    {SIZES(2, 16, 9, 11), SIZES(24, 16, 3, 3), {PADDED}},
    {SIZES(1, 3, 23, 21), SIZES(16, 3, 7, 7), {HALVING, .pads = {3, 3, 3, 3}}},
    {SIZES(2, 64, 7, 7), SIZES(40, 64, 1, 1), {0}},
    {SIZES(1, 32, 10, 10), SIZES(64, 32, 1, 1), {HALVING}},
    {SIZES(3, 5, 12, 13), SIZES(7, 5, 3, 2), {.strides = {2, 3}, .pads = {0, 2, 1, 0}}},
    {SIZES(1, 8, 14, 14), SIZES(8, 8, 3, 3), {.dilations = {2, 3}, .pads = {2, 3, 2, 3}}},
    {SIZES(2, 32, 8, 8), SIZES(48, 8, 3, 3), {PADDED, .groups = 4}},
    {SIZES(1, 6, 9, 9), SIZES(9, 2, 3, 3), {HALVING, .groups = 3}},
    {SIZES(2, 24, 11, 12), SIZES(24, 1, 3, 3), {PADDED, .groups = 24}},
    {SIZES(1, 13, 15, 15), SIZES(13, 1, 5, 5), {HALVING, .pads = {2, 2, 2, 2}, .groups = 13}},
    {SIZES(1, 8, 9, 9), SIZES(16, 1, 3, 3), {.dilations = {2, 2}, .groups = 8}},
    {SIZES(2, 10, 50), SIZES(12, 10, 5), {.strides = {2}, .pads = {4, 0}}},
    {SIZES(1, 8, 5, 6, 7),
     SIZES(8, 8, 3, 2, 3),
     {.strides = {1, 2, 1}, .pads = {1, 0, 1, 1, 1, 1}}},
    {SIZES(1, 3, 32, 32), SIZES(24, 3, 8, 8), {.strides = {8, 8}}},
    {SIZES(1, 256, 4, 4), SIZES(32, 256, 3, 3), {PADDED}},
    {SIZES(1, 1, 8, 9), SIZES(1, 1, 4, 4), {.padding = FRIT_PADDING_SAME_LOWER}},
    {SIZES(1, 16, 2, 2), SIZES(8, 16, 3, 3), {.pads = {4, 1, 0, 3}}},
    {SIZES(2, 8, 7, 7), SIZES(5, 8, 7, 7), {0}},
    {SIZES(1, 8, 9, 9), SIZES(8, 8, 2, 2), {.pads = {-1, 1, -2, 0}}},
    {SIZES(0, 8, 5, 5), SIZES(8, 8, 3, 3), {PADDED}},
};

/* A row gets f16 in one layout and f32 in the other. The full run adds the other two. */
static int form_of(int round) { return round % 2 + 2 * ((round + round / 2) % 2); }

TEST_LOOP(convolutions, ON_ALL | SAMPLED, 2 * LENGTH(CONVOLUTIONS)) {
  const Convolution *row = &CONVOLUTIONS[_i / 2];
  case_finish(convolution_case(twin_conv, row, form_of(_i), FROM_CONSTANT, false), (Run){0});
}

TEST_LOOP(convolutions_in_the_other_layout, ON_DEVICES | ONLY_FULL | SAMPLED,
          LENGTH(CONVOLUTIONS)) {
  const Source source = _i % 3 ? FROM_INPUT : FROM_PREPARE;
  case_finish(convolution_case(twin_conv, &CONVOLUTIONS[_i], form_of(2 * _i) ^ 2, source, false),
              (Run){0});
}

TEST_LOOP(convolutions_in_precision_f16, ON_DEVICES | SAMPLED, 9) {
  case_finish(convolution_case(twin_conv, &CONVOLUTIONS[_i], 1 + _i % 2 * 2, FROM_CONSTANT, true),
              (Run){0});
}

TEST_LOOP(convolutions_on_every_variant, ON_DEVICES | ONLY_FULL | SAMPLED, 4) {
  static const int ROWS[] = {0, 1, 8, 14};
  case_finish_on_variants(
      convolution_case(twin_conv, &CONVOLUTIONS[ROWS[_i]], _i == 1 ? 2 : 0, FROM_CONSTANT, false),
      (Run){0});
}

static const Convolution TRANSPOSED[] = {
    {SIZES(2, 8, 5, 6), SIZES(8, 16, 2, 2), {HALVING}},
    {SIZES(1, 16, 6, 5), SIZES(16, 8, 4, 4), {HALVING, PADDED}},
    {SIZES(1, 3, 4, 5), SIZES(3, 5, 3, 3), {.strides = {3, 2}, PADDED, .output_pads = {2, 1}}},
    {SIZES(1, 6, 5, 5), SIZES(6, 2, 3, 2), {.dilations = {2, 1}, .groups = 3}},
    {SIZES(2, 8, 9),
     SIZES(8, 1, 3),
     {.strides = {2}, .groups = 8, .padding = FRIT_PADDING_SAME_UPPER}},
    {SIZES(1, 2, 3, 3, 3), SIZES(2, 2, 3, 2, 1), {.strides = {2, 1, 2}}},
};

TEST_LOOP(transposed_convolutions, ON_ALL | SAMPLED, LENGTH(TRANSPOSED)) {
  case_finish(convolution_case(twin_conv_transpose, &TRANSPOSED[_i], _i, FROM_CONSTANT, false),
              (Run){0});
}

/* Layers of ResNet-50 and MobileNet. */
static const Convolution LAYERS[] = {
    {SIZES(8, 3, 224, 224), SIZES(64, 3, 7, 7), {HALVING, .pads = {3, 3, 3, 3}}},
    {SIZES(16, 64, 56, 56), SIZES(64, 64, 3, 3), {PADDED}},
    {SIZES(32, 128, 28, 28), SIZES(128, 128, 3, 3), {PADDED}},
    {SIZES(32, 256, 28, 28), SIZES(256, 256, 3, 3), {HALVING, PADDED}},
    {SIZES(32, 256, 14, 14), SIZES(1024, 256, 1, 1), {0}},
    {SIZES(32, 1024, 14, 14), SIZES(2048, 1024, 1, 1), {HALVING}},
    {SIZES(32, 512, 7, 7), SIZES(512, 512, 3, 3), {PADDED}},
    {SIZES(1, 512, 7, 7), SIZES(512, 512, 3, 3), {PADDED}},
    {SIZES(8, 144, 56, 56), SIZES(144, 1, 3, 3), {PADDED, .groups = 144}},
};

TEST_LOOP(large_layers, ON_DEVICES | ONLY_HEAVY, 2 * LENGTH(LAYERS)) {
  const bool is_f16 = _i % 2 == 0;
  Case *test =
      convolution_case(twin_conv, &LAYERS[_i / 2], is_f16 ? 0 : 3, FROM_CONSTANT, _i % 4 == 1);
  if (is_f16) case_run(test, (Run){.variant = variant_without(FRIT_FEATURE_PTX_WGMMA)});
  case_finish(test, (Run){0});
}

static const struct {
  Sizes input;
  FritPoolOptions options;
} POOLS[] = {
    {SIZES(2, 16, 13, 13), {.window = {3, 3}, HALVING, PADDED}},
    {SIZES(1, 5, 8, 10), {.window = {2, 2}, HALVING}},
    {SIZES(1, 8, 10, 9), {.window = {3, 2}, HALVING, .ceil_mode = true}},
    {SIZES(1, 3, 6, 5), {.window = {3, 2}, HALVING, PADDED, .ceil_mode = true, .count_pads = true}},
    {SIZES(2, 40, 7, 7), {0}},
    {SIZES(1, 3, 40, 50), {0}},
    {SIZES(2, 4, 30), {.window = {4}, .dilations = {3}, .pads = {2, 3}, .power = 3}},
    {SIZES(1, 8, 5, 6, 7), {.window = {2, 3, 2}, HALVING, .padding = FRIT_PADDING_SAME_UPPER}},
    {SIZES(1, 8, 16, 16), {.window = {13, 13}, .pads = {6, 6, 6, 6}}},
};

TEST_LOOP(pools, ON_ALL | SAMPLED, 2 * LENGTH(POOLS)) {
  FritPoolOptions options = POOLS[_i / 2].options;
  options.size = sizeof options;
  const Layout layout = form_of(_i) & 2 ? DENSE : CHANNELS_LAST;
  Case *test = case_open((Setup){0});
  /* Mostly negative, so that padding with zeros would show in a maximum. */
  const Leaf leaf = {
      FROM_INPUT, _i % 2 ? FRIT_F32 : FRIT_F16, POOLS[_i / 2].input, layout, {-4, 0.25}};
  /* Pools of one value share a row kernel, so one has its own, and is a stencil. */
  Twin *shared = case_leaf(test, leaf);
  for (FritPool pool = FRIT_POOL_MAX; pool <= FRIT_POOL_LP; pool++) {
    const bool is_apart = (int)pool == _i % (FRIT_POOL_LP + 1);
    case_output_as(twin_pool(pool, is_apart ? case_leaf(test, leaf) : shared, &options), layout);
  }
  case_finish(test, (Run){0});
}

/* Coarse data has many ties. */
TEST_LOOP(positions_of_maxima, ON_ALL | SAMPLED, LENGTH(POOLS)) {
  FritPoolOptions options = POOLS[_i].options;
  options.size = sizeof options;
  Case *test = case_open((Setup){0});
  Twin *x = INPUT(test, FRIT_F16, POOLS[_i].input, .layout = _i % 2 ? DENSE : CHANNELS_LAST,
                  .is_coarse = true);
  case_output(twin_max_pool_positions(x, _i % 2 ? FRIT_I32 : FRIT_I64, &options));
  case_finish(test, (Run){0});
}

TEST(maximum_pools_take_integers_and_nan, ON_ALL) {
  const FritPoolOptions *options = FRIT_POOL_OPTIONS(.window = {3, 3}, HALVING, PADDED);
  Case *test = case_open((Setup){0});
  Twin *integers = INPUT(test, FRIT_I8, SIZES(1, 3, 7, 7), .domain = {-128, -100});
  Twin *reals = INPUT(test, FRIT_F32, SIZES(1, 3, 7, 7), VALUES(NAN, 1, 2, 3, INFINITY, 0, NAN));
  case_output(twin_pool(FRIT_POOL_MAX, integers, options));
  case_output(twin_pool(FRIT_POOL_MAX, reals, options));
  case_finish(test, (Run){0});
}
