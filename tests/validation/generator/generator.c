/* Grows a graph step by step, each from an earlier value. */
#include "generator/steps.h"

/* A family that is listed more often is taken more often. */
static Step *const *const FAMILIES[] = {
    ELEMENTWISE_STEPS, ELEMENTWISE_STEPS, ELEMENTWISE_STEPS, ELEMENTWISE_STEPS, MOVEMENT_STEPS,
    MOVEMENT_STEPS,    MOVEMENT_STEPS,    INDEXING_STEPS,    REDUCTION_STEPS,   REDUCTION_STEPS,
    PRODUCT_STEPS,     PRODUCT_STEPS,     WINDOW_STEPS,      WINDOW_STEPS,      ENCODING_STEPS,
};

/* The parts of a graph that are no steps. */
enum { START = MAX_STEPS, OUTPUTS, RUN };

static void begin_part(Generator *generator, int part) {
  Random mixer = {generator->recipe.seed << 16 | generator->recipe.type << 8 | part};
  generator->random = (Random){random_bits(&mixer)};
}

static Twin *take_step(Generator *generator, Twin *x) {
  if (bulk_of(&x->shape) > MAX_ELEMENTS) {
    return (one_in(generator, 2) ? slice_step : reduce_step)(generator, x);
  }
  if (x->shape.rank == 0) return twin_broadcast(x, FRIT_INTS(pick_extent(generator)));
  Step *const *steps = PICK_FROM(generator, FAMILIES);
  int count = 0;
  while (steps[count]) count++;
  return steps[pick(generator, 0, count - 1)](generator, x);
}

static void grow(Generator *generator) {
  const int last = generator->count - 1;
  const int any = pick(generator, 0, last);
  const int from = one_in(generator, 4) ? any : last;
  Twin *result = NULL;
  while (!result) result = take_step(generator, generator->values[from]);
  if (generator->has_components && one_in(generator, 2))
    result = copy_by_component(generator, result);
  generator->is_read[from] = true;
  generator->values[generator->count++] = result;
}

/* Few rows, so long that a planner splits their sums. */
static Sizes long_shape(Generator *generator) {
  static const int LENGTHS[] = {1024, 2050, 4096, 5003, 9000};
  Sizes shape = {.rank = pick(generator, 1, 3)};
  for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = pick(generator, 1, 2);
  const int length = PICK_FROM(generator, LENGTHS);
  const int most = generator->recipe.max_extent;
  shape.at[pick(generator, 0, shape.rank - 1)] = most ? most : length;
  return shape;
}

static Sizes first_shape(Generator *generator) {
  if (one_in(generator, 6)) return long_shape(generator);
  Sizes shape = {.rank = pick(generator, 1, MAX_RANK - 1)};
  shape.rank += one_in(generator, 2);
  do {
    for (int axis = 0; axis < shape.rank; axis++) shape.at[axis] = pick_extent(generator);
  } while (bulk_of(&shape) > MAX_ELEMENTS / 2);
  return shape;
}

/* Short graphs come more often: they find more for the time that they take to compile. */
static int pick_steps(Generator *generator) {
  enum { MIN_STEPS = 2, SHARES_OF_LONGEST = 4 };
  const int limit = test_settings()->max_steps;
  int most = pick(generator, MIN_STEPS, MAX_STEPS + SHARES_OF_LONGEST);
  if (most > MAX_STEPS) most = MAX_STEPS;
  return pick(generator, MIN_STEPS, limit && limit < most ? limit : most);
}

static void start(Generator *generator) {
  const FritType any = pick_type(generator);
  const FritType type = generator->recipe.type == ANY_TYPE ? any : generator->recipe.type;
  generator->test->setup.narrows = twists(generator, TWIST_NARROWING, 4) && type == FRIT_F32;
  generator->has_empties = one_in(generator, 16);
  generator->has_non_finite = twists(generator, TWIST_NON_FINITE, 6);
  generator->has_components = twists(generator, TWIST_COMPONENTS, 8);
  generator->prefers_vectors = one_in(generator, 2);
  generator->values[0] = new_leaf(generator, type, first_shape(generator));
  generator->count = 1;
}

/* Any graph may make a NaN, which a Vulkan device keeps only if it is told to. */
static Run pick_run(Generator *generator) {
  enum { MAX_TILE = 100 };
  int feature_count = 0;
  while (frit_feature_name((FritFeature)(1 << feature_count))) feature_count++;
  const Variant shape = (Variant)pick(generator, AS_LARGE_GPU, WITHOUT_MATRICES);
  const Variant lack = WITHOUT_FIRST_FEATURE + pick(generator, 0, feature_count - 1);
  const Variant variant = one_in(generator, 3) ? lack : shape;
  const int tile = pick(generator, 1, MAX_TILE);
  Run run = {.kept_features = FRIT_FEATURE_FLOAT_CONTROLS};
  run.no_fusion = twists(generator, TWIST_NO_FUSION, 8);
  if (twists(generator, TWIST_VARIANT, 2)) run.variant = variant;
  if (twists(generator, TWIST_TILES, 3)) run.tile = tile;
  return run;
}

Case *generate_case(Recipe recipe, Run *run) {
  Case *test = case_open(
      (Setup){.seed = recipe.seed, .is_planned = recipe.is_planned, .may_be_loose = true});
  Generator generator = {.recipe = recipe, .test = test};
  begin_part(&generator, START);
  const int steps = pick_steps(&generator);
  start(&generator);
  for (int step = 0; step < steps; step++) {
    begin_part(&generator, step);
    if (!(recipe.skipped_steps >> step & 1)) grow(&generator);
  }
  begin_part(&generator, OUTPUTS);
  for (int i = generator.count - 1; i >= 0; i--) {
    const Layout layout = pick_layout(&generator);
    const bool is_output = twists(&generator, TWIST_OUTPUTS, 6) || !generator.is_read[i];
    if (is_output) case_output_as(generator.values[i], layout);
  }
  begin_part(&generator, RUN);
  *run = pick_run(&generator);
  return test;
}
