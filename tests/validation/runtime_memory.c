/* Memory that operators share, and many small tensors in few allocations. */
#include <stdlib.h>

#include "runtime/constants.h"
#include "runtime_fixture.h"
#include "tap/tap.h"

static FritTensor *new_bytes(uint64_t count) {
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_tensor_create(test_context(), &FRIT_DESC(FRIT_U8, (int64_t)count), &tensor));
  return tensor;
}

static FritStatus create_with(const Fixture *f, const FritOperatorOptions *options,
                              FritCompositeOperator **op) {
  return frit_operator_create_with(f->context, f->workload, options, op);
}

TEST(operators_take_turns_in_one_scratch_tensor, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  const uint64_t needed = frit_workload_region_bytes(f.workload, FRIT_REGION_SCRATCH);
  FritTensor *pool = new_bytes(needed);
  char *seen = calloc(2, needed);
  ASSERT_OK(frit_tensor_write(pool, seen, needed));
  FritCompositeOperator *ops[2] = {0};
  FritTensorPack *packs[2] = {0};
  for (int i = 0; i < 2; i++) {
    ASSERT_OK(create_with(&f, FRIT_OPERATOR_OPTIONS(.scratch = pool), &ops[i]));
    ASSERT_OK(frit_operator_prepare(ops[i], NULL));
    packs[i] = fixture_pack(&f, i);
  }
  for (int i = 0; i < 2; i++) ASSERT_OK(frit_operator_run(ops[i], packs[i], NULL, NULL));
  for (int i = 0; i < 2; i++) ck_assert(fixture_is_right(&f, packs[i], i, 0));
  ASSERT_OK(frit_tensor_read(pool, seen, needed));
  ck_assert_mem_ne(seen, seen + needed, needed);
  free(seen);

  FritTensor *inside = NULL;
  ASSERT_OK(frit_tensor_create_sub(pool, 0, &FIXTURE_DESC, &inside));
  ASSERT_OK(frit_tensor_pack_add(packs[0], f.x, FRIT_SOURCE, inside));
  frit_tensor_destroy(inside);
  frit_tensor_destroy(pool);
  ASSERT_REFUSED(frit_operator_run(ops[0], packs[0], NULL, NULL), FRIT_ERROR_INVALID, "scratch");
  for (int i = 0; i < 2; i++) {
    frit_operator_destroy(ops[i]);
    frit_tensor_pack_destroy(packs[i]);
  }
  fixture_destroy(&f);
}

TEST(scratch_that_is_too_small_or_misplaced_is_refused, ON_DEVICES) {
  enum { SHIFT = 16 };
  Fixture f = fixture_create(test_context());
  const uint64_t needed = frit_workload_region_bytes(f.workload, FRIT_REGION_SCRATCH);
  FritTensor *small = new_bytes(needed - 1);
  FritTensor *large = new_bytes(needed + SHIFT);
  FritTensor *shifted = NULL;
  ASSERT_OK(frit_tensor_create_sub(large, SHIFT, &FRIT_DESC(FRIT_U8, (int64_t)needed), &shifted));
  FritCompositeOperator *op = NULL;
  ASSERT_REFUSED(create_with(&f, FRIT_OPERATOR_OPTIONS(.scratch = small), &op), FRIT_ERROR_INVALID,
                 "the workload needs");
  ASSERT_REFUSED(create_with(&f, FRIT_OPERATOR_OPTIONS(.scratch = shifted), &op),
                 FRIT_ERROR_INVALID, "alignment of 256");
  frit_tensor_destroy(small);
  frit_tensor_destroy(large);
  frit_tensor_destroy(shifted);
  fixture_destroy(&f);
}

static FritStatus prepare_with_ramp(FritCompositeOperator *op, FritTensorId id, int first,
                                    size_t bytes) {
  float weights[FIXTURE_LENGTH];
  fill_ramp(weights, first);
  const FritHostConstant constant = {.id = id, .data = weights, .bytes = bytes};
  return frit_operator_prepare_from_host(op, &constant, 1);
}

TEST(shared_constants_are_one_copy_that_outlives_the_lender, ON_DEVICES) {
  Fixture f = fixture_create_without_weights(test_context());
  FritTensorPack *pack = fixture_pack(&f, 1);
  const FritOperatorOptions *sharing = FRIT_OPERATOR_OPTIONS(.constants_from = f.op);
  FritCompositeOperator *op = NULL;
  ASSERT_REFUSED(create_with(&f, sharing, &op), FRIT_ERROR_INVALID, "must be prepared");
  ASSERT_REFUSED(prepare_with_ramp(f.op, f.weights, 0, 1), FRIT_ERROR_INVALID, "is given 1");
  ASSERT_REFUSED(prepare_with_ramp(f.op, f.x, 0, FIXTURE_BYTES), FRIT_ERROR_INVALID, "has no data");
  ASSERT_OK(prepare_with_ramp(f.op, f.weights, 10, FIXTURE_BYTES));
  ASSERT_OK(create_with(&f, sharing, &op));
  ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 1, 10));

  Fixture other = fixture_create(test_context());
  FritCompositeOperator *refused = NULL;
  ASSERT_REFUSED(create_with(&other, sharing, &refused), FRIT_ERROR_UNSUPPORTED, "other constants");
  ASSERT_REFUSED(create_with(&f, FRIT_OPERATOR_OPTIONS(.constants_from = other.op), &refused),
                 FRIT_ERROR_UNSUPPORTED, "other constants");
  fixture_destroy(&other);

  ASSERT_OK(prepare_with_ramp(f.op, f.weights, 20, FIXTURE_BYTES));
  fixture_destroy(&f);
  ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 1, 20));
  frit_operator_destroy(op);
  frit_tensor_pack_destroy(pack);
}

/* Destroys the graph. */
static FritCompositeOperator *create_prepared(FritOperatorGraph *g, FritCompositeOperator *lender) {
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(g, frit_context_target(test_context()), NULL, &workload));
  ASSERT_OK(frit_operator_create_with(test_context(), workload,
                                      FRIT_OPERATOR_OPTIONS(.constants_from = lender), &op));
  if (!lender) ASSERT_OK(frit_operator_prepare(op, NULL));
  frit_workload_destroy(workload);
  frit_graph_destroy(g);
  return op;
}

static void run_on_a_ramp(FritCompositeOperator *op, int first, float *y, size_t y_bytes) {
  FritTensorPack *pack = NULL;
  ASSERT_OK(frit_tensor_pack_allocate(test_context(),
                                      frit_workload_interface(frit_operator_workload(op)), &pack));
  float x[FIXTURE_LENGTH];
  fill_ramp(x, first);
  ASSERT_OK(frit_tensor_write(frit_tensor_pack_get(pack, frit_tensor_pack_id(pack, FRIT_SOURCE, 0)),
                              x, sizeof(x)));
  ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
  ASSERT_OK(frit_tensor_read(
      frit_tensor_pack_get(pack, frit_tensor_pack_id(pack, FRIT_DESTINATION, 0)), y, y_bytes));
  frit_tensor_pack_destroy(pack);
}

/* y = x × a + b, where `a` is a ramp from 0 and `b` one from `second`. It has no scratch. */
static FritCompositeOperator *create_scaler(float second, FritCompositeOperator *lender) {
  float numbers[2][FIXTURE_LENGTH];
  for (int i = 0; i < FIXTURE_LENGTH; i++) {
    numbers[0][i] = (float)i;
    numbers[1][i] = second + (float)i;
  }
  FritOperatorGraph *g = frit_graph_create();
  FritValue y = frit_input(g, "x", &FIXTURE_DESC);
  y = frit_mul(g, y, frit_constant(g, "a", &FIXTURE_DESC, numbers[0]));
  frit_output(g, "y", frit_add(g, y, frit_constant(g, "b", &FIXTURE_DESC, numbers[1])));
  return create_prepared(g, lender);
}

TEST(what_the_lender_lacks_comes_from_another_or_is_made, ON_DEVICES) {
  enum { SECOND = 1000 };
  FritCompositeOperator *first = create_scaler(SECOND, NULL);
  FritCompositeOperator *second = create_scaler(-SECOND, first);
  FritCompositeOperator *third = create_scaler(SECOND, second);
  ck_assert_uint_eq(frit_operator_own_bytes(first), 2 * (uint64_t)FIXTURE_BYTES);
  ck_assert_uint_eq(frit_operator_own_bytes(second), FIXTURE_BYTES);
  ck_assert_uint_eq(frit_operator_own_bytes(third), 0);
  frit_operator_destroy(first);
  frit_operator_destroy(second);

  float y[FIXTURE_LENGTH];
  run_on_a_ramp(third, 2, y, sizeof(y));
  for (int i = 0; i < FIXTURE_LENGTH; i++)
    ck_assert_float_eq(y[i], (float)((2 + i) * i + SECOND + i));
  frit_operator_destroy(third);
}

enum { DEPTH = 32, WIDTH = 16 };

/* y = x × w, where element i of w is i. */
static FritCompositeOperator *create_product(int64_t batch, FritCompositeOperator *lender) {
  float weights[DEPTH * WIDTH];
  for (int i = 0; i < LENGTH(weights); i++) weights[i] = (float)i;
  FritOperatorGraph *g = frit_graph_create();
  const FritValue x = frit_input(g, "x", &FRIT_DESC(FRIT_F32, batch, DEPTH));
  const FritValue w = frit_constant(g, "w", &FRIT_DESC(FRIT_F32, DEPTH, WIDTH), weights);
  frit_output(g, "y", frit_matmul(g, x, w));
  return create_prepared(g, lender);
}

TEST(another_shape_runs_on_the_same_packed_weights, ON_DEVICES) {
  enum { BATCH = FIXTURE_LENGTH / DEPTH };
  FritCompositeOperator *first = create_product(24, NULL);
  FritCompositeOperator *second = create_product(BATCH, first);
  ck_assert_uint_eq(
      frit_operator_own_bytes(second),
      frit_workload_region_bytes(frit_operator_workload(second), FRIT_REGION_SCRATCH));
  frit_operator_destroy(first);
  float y[BATCH * WIDTH];
  run_on_a_ramp(second, 0, y, sizeof(y));
  for (int i = 0; i < LENGTH(y); i++) {
    int sum = 0;
    for (int k = 0; k < DEPTH; k++) sum += (i / WIDTH * DEPTH + k) * (k * WIDTH + i % WIDTH);
    ck_assert_float_eq(y[i], (float)sum);
  }
  frit_operator_destroy(second);
}

/* A convolution, a pool and a classifier, whose weights are scaled and packed in `prepare`. */
static FritWorkload *build_classifier(const char *preset, int64_t batch, float last_weight,
                                      double scale) {
  enum { CHANNELS = 32, SIDE = 16, CLASSES = 10 };
  static float weights[CHANNELS * CHANNELS * 3 * 3];
  weights[LENGTH(weights) - 1] = last_weight;
  FritOperatorGraph *g = frit_graph_create();
  const FritValue x = frit_input(g, "x", &FRIT_DESC(FRIT_F32, batch, CHANNELS, SIDE, SIDE));
  const FritValue w =
      frit_constant(g, "w", &FRIT_DESC(FRIT_F32, CHANNELS, CHANNELS, 3, 3), weights);
  const FritValue last = frit_constant(g, "last", &FRIT_DESC(FRIT_F32, CHANNELS, CLASSES), NULL);
  const FritValue scaled = frit_mul(g, w, frit_scalar(g, FRIT_F32, scale));
  const FritValue features = frit_relu(g, frit_conv(g, x, scaled, FRIT_NONE, NULL));
  const FritValue pooled = frit_reduce(g, FRIT_REDUCE_MEAN, features, FRIT_INTS(2, 3), false);
  frit_output(g, "y", frit_matmul(g, pooled, last));
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(g, frit_target_preset(preset),
                                FRIT_BUILD_OPTIONS(.precision = FRIT_PRECISION_F16), &workload));
  frit_graph_destroy(g);
  return workload;
}

/* Of all that runs read. */
static Digest recipe_of_constants(const FritWorkload *workload) {
  Arena arena = {0};
  if (setjmp(arena.escape)) ck_abort_msg("%s", frit_last_error());
  const Lineage *lineages = lineages_trace(&arena, workload);
  Digest all = {0};
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    if (frit_workload_tensor(workload, i)->region != FRIT_REGION_CONSTANT) continue;
    all = digest_add(all, &lineages[i].recipe, sizeof(Digest));
  }
  arena_release(&arena);
  return all;
}

static bool constants_are_shareable(const FritWorkload *a, const FritWorkload *b) {
  return digest_equal(recipe_of_constants(a), recipe_of_constants(b));
}

TEST(batch_sizes_of_one_model_can_share_constants, ON_HOST) {
  for (size_t i = 0; frit_target_preset_name(i); i++) {
    const char *preset = frit_target_preset_name(i);
    FritWorkload *workloads[] = {
        build_classifier(preset, 2, 1, 3), build_classifier(preset, 32, 1, 3),
        build_classifier(preset, 2, 5, 3), build_classifier(preset, 2, 1, 7)};
    ck_assert_msg(constants_are_shareable(workloads[0], workloads[1]), "not on %s", preset);
    ck_assert(!constants_are_shareable(workloads[0], workloads[2]));
    ck_assert(!constants_are_shareable(workloads[0], workloads[3]));
    for (int j = 0; j < LENGTH(workloads); j++) frit_workload_destroy(workloads[j]);
  }
}

enum { TENSOR_COUNT = 5000, MOST_WORDS = 300 }; /* Past Vulkan's least limit of 4,096. */

static size_t words_of(int index, int generation) {
  return (size_t)(1 + (index * (7 + generation)) % MOST_WORDS);
}

/* Each word tells which tensor it belongs to. */
static FritTensor *marked_tensor(FritContext *context, int index, int generation) {
  int32_t words[MOST_WORDS];
  const size_t count = words_of(index, generation);
  for (size_t i = 0; i < count; i++) words[i] = index;
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_tensor_create(context, &FRIT_DESC(FRIT_I32, (int64_t)count), &tensor));
  ASSERT_OK(frit_tensor_write(tensor, words, count * sizeof(int32_t)));
  return tensor;
}

TEST(thousands_of_tensors_stay_apart_in_a_few_allocations, ON_VULKAN) {
  static FritTensor *tensors[TENSOR_COUNT];
  FritContext *context = tapped_context();
  const long earlier = tap_call_count("vkAllocateMemory");
  for (int i = 0; i < TENSOR_COUNT; i++) tensors[i] = marked_tensor(context, i, 0);
  for (int i = 1; i < TENSOR_COUNT; i += 2) frit_tensor_destroy(tensors[i]);
  for (int i = 1; i < TENSOR_COUNT; i += 2) tensors[i] = marked_tensor(context, i, 1);
  int wrong = 0;
  for (int i = 0; i < TENSOR_COUNT; i++) {
    int32_t words[MOST_WORDS];
    const size_t count = words_of(i, i % 2);
    ASSERT_OK(frit_tensor_read(tensors[i], words, count * sizeof(int32_t)));
    for (size_t at = 0; at < count; at++) wrong += words[at] != i;
    frit_tensor_destroy(tensors[i]);
  }
  ck_assert_int_eq(wrong, 0);
  const long allocations = tap_call_count("vkAllocateMemory") - earlier;
  ck_assert(allocations == 1 || allocations == 2); /* Staging may take another kind of memory. */
  frit_context_destroy(context);
}

TEST(weights_are_held_once_and_leave_the_host_in_prepare, ON_DEVICES) {
  enum { SIDE = 1024, WEIGHT_BYTES = sizeof(float) * SIDE * SIDE, OTHER_BYTES = WEIGHT_BYTES / 2 };
  static float weights[SIDE * SIDE];
  const FritTensorDesc square = FRIT_DESC(FRIT_F32, SIDE, SIDE);
  FritContext *context = test_context();
  const int64_t before = tap_holdings().bytes;
  FritOperatorGraph *g = frit_graph_create();
  const FritValue staged = frit_relu(g, frit_constant(g, "w", &square, weights));
  frit_output(g, "y", frit_mul(g, frit_input(g, "x", &square), staged));
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(g, frit_context_target(context), NULL, &workload));
  ASSERT_OK(frit_operator_create(context, workload, &op));
  ck_assert_int_lt(tap_holdings().bytes - before, WEIGHT_BYTES + OTHER_BYTES);
  frit_graph_destroy(g);
  frit_workload_destroy(workload);
  ck_assert_int_ge(tap_holdings().bytes - before, WEIGHT_BYTES);
  ASSERT_OK(frit_operator_prepare(op, NULL));
  ck_assert_int_lt(tap_holdings().bytes - before, OTHER_BYTES);
  frit_operator_destroy(op);
}

static void count_release(void *count) { ++*(int *)count; }

TEST(lent_data_is_used_where_it_lies_and_given_back_by_prepare, ON_DEVICES) {
  float numbers[FIXTURE_LENGTH];
  char bytes[1 + FIXTURE_BYTES];
  fill_ramp(numbers, 0);
  const void *unaligned = memcpy(bytes + 1, numbers, sizeof(numbers));
  int releases = 0;
  FritOperatorGraph *g = frit_graph_create();
  const FritValue x = frit_input(g, "x", &FIXTURE_DESC);
  const FritValue a =
      frit_constant_lent(g, "a", &FIXTURE_DESC, unaligned, count_release, &releases);
  const FritValue b = frit_constant_lent(g, "b", &FIXTURE_DESC, unaligned, NULL, NULL);
  frit_output(g, "y", frit_add(g, frit_mul(g, x, a), b));
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(g, frit_context_target(test_context()), NULL, &workload));
  ck_assert_ptr_eq(frit_workload_find_tensor(workload, a)->data, unaligned);
  ASSERT_OK(frit_operator_create(test_context(), workload, &op));
  frit_graph_destroy(g);
  frit_workload_destroy(workload);
  ck_assert_int_eq(releases, 0);
  ASSERT_OK(frit_operator_prepare(op, NULL));
  ck_assert_int_eq(releases, 1);

  memset(bytes, 0, sizeof(bytes));
  run_on_a_ramp(op, 2, numbers, sizeof(numbers));
  for (int i = 0; i < FIXTURE_LENGTH; i++) ck_assert_float_eq(numbers[i], (float)((2 + i) * i + i));
  frit_operator_destroy(op);
  ck_assert_int_eq(releases, 1);
}

TEST(lent_data_is_given_back_once_by_a_call_that_fails, ON_HOST) {
  const float numbers[FIXTURE_LENGTH] = {0};
  int releases = 0;
  FritOperatorGraph *g = frit_graph_create();
  frit_constant_lent(g, "w", &FIXTURE_DESC, NULL, count_release, &releases);
  ASSERT_REFUSED(frit_graph_status(g), FRIT_ERROR_INVALID, "lent is NULL");
  ck_assert(!frit_constant_lent(g, "w", &FIXTURE_DESC, numbers, count_release, &releases));
  frit_graph_clear_error(g);
  ck_assert(!frit_constant_lent(g, "w", NULL, numbers, count_release, &releases));
  ck_assert(!frit_constant_lent(NULL, "w", &FIXTURE_DESC, numbers, count_release, &releases));
  frit_graph_destroy(g);
  ck_assert_int_eq(releases, 4);
}
