/* The tuner. Which tile wins depends on the clock, so these tests hold for any winner. */
#include "frit/tuner.h"

#include <stdio.h>

#include "runtime/tuner.h"
#include "runtime_fixture.h"

enum { COLUMNS = 1 << 15, MAX_TRIALS = 8, TEXT_BYTES = 256 };

#define HEADER "frit-tuning 1\n"
#define KEY_A "vulkan\tCard\tDriver 1\taaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"
#define KEY_B "vulkan\tCard\tDriver 1\tbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"

static FritTuning *new_tuning(const char *text) {
  FritTuning *tuning = NULL;
  ASSERT_OK(frit_tuning_create(&tuning));
  ASSERT_OK(frit_tuning_import(tuning, text, NULL));
  return tuning;
}

static const char *exported(FritTuning *tuning) {
  const char *text = NULL;
  ASSERT_OK(frit_tuning_export(tuning, &text));
  return text;
}

TEST(merging_prefers_the_longer_search_and_then_the_faster_tile, ON_HOST) {
  FritTuning *tuning = new_tuning(HEADER KEY_B "\t4\t1\t900\tslow\r\n\n" KEY_A "\t9\t2\t950\tlong");
  ASSERT_OK(frit_tuning_import(
      tuning, HEADER KEY_A "\t3\t1\t500\tshort\n" KEY_B "\t4\t3\t800\tfast\n", NULL));
  ck_assert_str_eq(exported(tuning),
                   HEADER KEY_A "\t9\t2\t950\tlong\n" KEY_B "\t4\t3\t800\tfast\n");
  frit_tuning_destroy(tuning);
}

static const struct {
  const char *line;
  const char *fault;
} BAD_LINES[] = {
    {KEY_A "\t4\t1", "too few"},
    {KEY_A "\t4\t1\t900\t", "tile"},
    {KEY_A "\t4\t1\t900\ttile\tmore", "tile"},
    {KEY_A "a\t4\t1\t900\ttile", "hash"},
    {KEY_A "\t4\t-1\t900\ttile", "numbers"},
    {KEY_A "\t4294967300\t1\t900\ttile", "numbers"},
    {KEY_A "\t4\t4\t900\ttile", "rank"},
};

TEST_LOOP(a_bad_line_is_skipped, ON_HOST, LENGTH(BAD_LINES)) {
  char text[TEXT_BYTES];
  (void)snprintf(text, sizeof(text), HEADER "%s\n" KEY_B "\t1\t0\t1000\ttile\n",
                 BAD_LINES[_i].line);
  FritTuning *tuning = new_tuning(HEADER);
  size_t skipped = 0;
  ASSERT_REFUSED(frit_tuning_import(tuning, text, &skipped), FRIT_OK, BAD_LINES[_i].fault);
  ck_assert_uint_eq(skipped, 1);
  ck_assert_str_eq(exported(tuning), HEADER KEY_B "\t1\t0\t1000\ttile\n");
  frit_tuning_destroy(tuning);
}

TEST(an_editor_may_have_saved_the_text, ON_HOST) {
  FritTuning *tuning = new_tuning(
      "\xef\xbb\xbf"
      "frit-tuning 1 \r\n" KEY_A "\t1\t0\t1000\ttile  \r \n" KEY_B "\t1\t0\t1000\ttile");
  ck_assert_str_eq(exported(tuning),
                   HEADER KEY_A "\t1\t0\t1000\ttile\n" KEY_B "\t1\t0\t1000\ttile\n");
  frit_tuning_destroy(tuning);
}

TEST(bad_arguments_are_named, ON_HOST) {
  FritTuning *tuning = new_tuning(HEADER);
  FritWorkload *workload = NULL;
  const FritDeviceInfo device = {.target = frit_target_preset("vulkan")};
  ASSERT_REFUSED(frit_tuning_create(NULL), FRIT_ERROR_INVALID, "NULL");
  ASSERT_REFUSED(frit_tuning_import(tuning, NULL, NULL), FRIT_ERROR_INVALID, "`text`");
  ASSERT_REFUSED(frit_tuning_import(tuning, "", NULL), FRIT_ERROR_INVALID, "starts with");
  ASSERT_REFUSED(frit_tuning_import(tuning, "frit-tuning 12\n", NULL), FRIT_ERROR_UNSUPPORTED,
                 "version");
  ASSERT_REFUSED(frit_tuning_export(tuning, NULL), FRIT_ERROR_INVALID, "`text`");
  ASSERT_REFUSED(frit_tuning_search(tuning, NULL, NULL, NULL, NULL), FRIT_ERROR_INVALID, "context");
  ASSERT_REFUSED(frit_tuning_build(tuning, NULL, NULL, NULL, &workload), FRIT_ERROR_INVALID,
                 "device");
  ASSERT_REFUSED(frit_tuning_split_rank(tuning, &device, NULL, NULL, NULL), FRIT_ERROR_INVALID,
                 "`rank`");
  ASSERT_REFUSED(frit_tuning_split_rank(tuning, NULL, NULL, NULL, &(uint32_t){0}),
                 FRIT_ERROR_INVALID, "`device`");
  ASSERT_REFUSED(
      frit_tuning_build(tuning, &device, NULL, FRIT_BUILD_OPTIONS(.candidate_count = 1), &workload),
      FRIT_ERROR_INVALID, "candidates");
  frit_tuning_destroy(tuning);
}

/* Three kernels of two kinds, when it is not fused. */
static FritOperatorGraph *new_graph(void) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, COLUMNS));
  frit_output(graph, "y", frit_tanh(graph, frit_exp(graph, frit_tanh(graph, x))));
  return graph;
}

#define UNFUSED FRIT_BUILD_OPTIONS(.no_fusion = true)

static const FritKernelInfo *kernel_of(const FritWorkload *workload, size_t index) {
  return frit_workload_kernel(workload, FRIT_STAGE_RUN, index);
}

typedef enum Change { NO_CHANGE, NEW_DRIVER, NEW_RANKING, CHANGE_COUNT } Change;

TEST_LOOP(a_winner_holds_for_its_driver_and_its_tile, ON_HOST, CHANGE_COUNT) {
  FritOperatorGraph *graph = new_graph();
  FritDeviceInfo device = {FRIT_VULKAN, .name = "Card\twith a tab", .driver = "Driver 1",
                           .target = frit_target_preset("vulkan")};
  FritWorkload *plain = NULL;
  FritWorkload *second = NULL;
  ASSERT_OK(frit_tuning_build(NULL, &device, graph, UNFUSED, &plain));
  ASSERT_OK(build_with_ranks(graph, device.target, UNFUSED, (uint32_t[]){1, 0, 1}, 3, &second));
  ck_assert(!frit_workload_equal(plain, second));

  Arena arena = {0};
  FritTuning *original = new_tuning(HEADER);
  const char *tile = _i == NEW_RANKING ? "another tile" : kernel_of(second, 0)->tile;
  const char *key = winner_key(&arena, &device, kernel_of(plain, 0));
  ASSERT_OK(tuning_put(original, (Winner){key, .searched = 2, .rank = 1, .tile = tile}));
  FritTuning *copy = new_tuning(exported(original));
  if (_i == NEW_DRIVER) device.driver = "Driver 2";

  FritWorkload *tuned = NULL;
  ASSERT_OK(frit_tuning_build(copy, &device, graph, UNFUSED, &tuned));
  ck_assert(frit_workload_equal(tuned, _i == NO_CHANGE ? second : plain));
  frit_workload_destroy(tuned);
  frit_tuning_destroy(copy);
  frit_tuning_destroy(original);
  arena_release(&arena);
  frit_workload_destroy(second);
  frit_workload_destroy(plain);
  frit_graph_destroy(graph);
}

/* A product of x, whose depth any device splits under rank 4 and under no other. */
static FritOperatorGraph *new_sum(void) {
  enum { DEPTH = 512, SPLIT_COLUMNS = COLUMNS / DEPTH };
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, SPLIT_COLUMNS, DEPTH));
  frit_output(graph, "y", frit_matmul(graph, x, frit_transpose(graph, x, FRIT_INTS(1, 0))));
  return graph;
}

enum { SPLITTING_RANK = 4 };

typedef enum Staleness {
  FRESH,
  OTHER_DRIVER,
  OTHER_PLAN,
  NO_SUCH_RANK,
  FORBIDDEN,
  STALENESS_COUNT
} Staleness;

TEST_LOOP(winning_splits_hold_for_their_driver_and_their_plan, ON_HOST, STALENESS_COUNT) {
  FritOperatorGraph *graph = new_sum();
  FritDeviceInfo device = {FRIT_VULKAN, .name = "Card", .driver = "Driver 1",
                           .target = frit_target_preset("vulkan-h100")};
  const FritBuildOptions *splitting = FRIT_BUILD_OPTIONS(.split_rank = SPLITTING_RANK);
  FritWorkload *plain = NULL;
  FritWorkload *split = NULL;
  FritWorkload *retiled = NULL;
  ASSERT_OK(frit_workload_build(graph, device.target, NULL, &plain));
  ASSERT_OK(frit_workload_build(graph, device.target, splitting, &split));
  ASSERT_OK(build_with_ranks(graph, device.target, splitting, (uint32_t[]){1}, 1, &retiled));
  ck_assert(!frit_workload_equal(plain, split) && !frit_workload_equal(split, retiled));

  Arena arena = {0};
  FritTuning *original = new_tuning(HEADER);
  const Winner splits = {
      splits_key(&arena, &device, plain), .searched = SPLITTING_RANK + 2,
      .rank = SPLITTING_RANK + (_i == NO_SUCH_RANK),
      .tile = describe_splits(&arena, SPLITTING_RANK, _i == OTHER_PLAN ? retiled : split)};
  const Winner tile = {winner_key(&arena, &device, kernel_of(split, 0)), .searched = 2, .rank = 1,
                       .tile = kernel_of(retiled, 0)->tile};
  ASSERT_OK(tuning_put(original, splits));
  ASSERT_OK(tuning_put(original, tile));
  FritTuning *copy = new_tuning(exported(original));
  if (_i == OTHER_DRIVER) device.driver = "Driver 2";

  const FritBuildOptions *options = FRIT_BUILD_OPTIONS(.no_splits = _i == FORBIDDEN);
  FritWorkload *tuned = NULL;
  uint32_t rank = 1;
  ASSERT_OK(frit_tuning_build(copy, &device, graph, options, &tuned));
  ASSERT_OK(frit_tuning_split_rank(copy, &device, graph, options, &rank));
  ck_assert(frit_workload_equal(tuned, _i == FRESH ? retiled : plain));
  ck_assert_uint_eq(rank, _i == FRESH ? SPLITTING_RANK : 0);
  frit_workload_destroy(tuned);
  frit_tuning_destroy(copy);
  frit_tuning_destroy(original);
  arena_release(&arena);
  frit_workload_destroy(retiled);
  frit_workload_destroy(split);
  frit_workload_destroy(plain);
  frit_graph_destroy(graph);
}

typedef struct Bench {
  FritOperatorGraph *graph;
  FritTensorPack *tensors;
  FritTuning *tuning;
  uint32_t ranks[MAX_TRIALS];
  size_t trials;
  size_t rejections;
  bool spoils_input; /* After the first trial, which makes every later result a wrong one. */
  bool stops;
} Bench;

static void fill_input(const Bench *bench, float scale) {
  static float data[COLUMNS];
  for (int i = 0; i < COLUMNS; i++) data[i] = scale * (float)i / COLUMNS;
  const FritTensorId x = frit_tensor_pack_id(bench->tensors, FRIT_SOURCE, 0);
  ASSERT_OK(frit_tensor_write(frit_tensor_pack_get(bench->tensors, x), data, sizeof(data)));
}

static Bench bench_create(FritOperatorGraph *graph) {
  Bench bench = {.graph = graph, .tuning = new_tuning(HEADER)};
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(bench.graph, frit_context_target(test_context()), NULL, &workload));
  ASSERT_OK(
      frit_tensor_pack_allocate(test_context(), frit_workload_interface(workload), &bench.tensors));
  frit_workload_destroy(workload);
  fill_input(&bench, 1);
  return bench;
}

static void bench_destroy(Bench *bench) {
  frit_tuning_destroy(bench->tuning);
  frit_tensor_pack_destroy(bench->tensors);
  frit_graph_destroy(bench->graph);
}

static bool note_trial(const FritTrial *trial, void *user_data) {
  Bench *bench = user_data;
  ck_assert_uint_lt(bench->trials, MAX_TRIALS);
  bench->ranks[bench->trials++] = trial->rank;
  ck_assert_str_ne(trial->tile, trial->kernel->tile);
  if (trial->rejection) {
    ck_assert_str_eq(trial->rejection, "it changes output \"y\"");
    ck_assert(!trial->is_winner);
    bench->rejections++;
  } else {
    ck_assert(trial->ns > 0 && (!trial->is_winner || trial->ns < trial->default_ns));
  }
  if (bench->spoils_input) fill_input(bench, 1.01F);
  return !bench->stops;
}

static void search(Bench *bench, uint64_t budget_ms) {
  ASSERT_OK(frit_tuning_search(
      bench->tuning, test_context(), bench->graph, bench->tensors,
      FRIT_SEARCH_OPTIONS(.build = UNFUSED, .budget_ms = budget_ms, .max_candidates = 3,
                          .on_trial = note_trial, .user_data = bench)));
}

TEST_LOOP(a_search_that_was_cut_short_goes_on, ON_DEVICES, 2) {
  Bench bench = bench_create(new_graph());
  bench.stops = _i == 0;
  search(&bench, bench.stops ? 0 : 1);
  ck_assert_uint_eq(bench.trials, 2);
  bench.stops = false;
  search(&bench, 0);
  search(&bench, 0);
  ck_assert_mem_eq(bench.ranks, ((uint32_t[MAX_TRIALS]){1, 1, 2, 2}), sizeof(bench.ranks));
  ck_assert_uint_eq(bench.rejections, 0);
  bench_destroy(&bench);
}

TEST(a_candidate_with_other_results_is_rejected, ON_DEVICES) {
  Bench bench = bench_create(new_graph());
  bench.spoils_input = true;
  search(&bench, 0);
  ck_assert_uint_eq(bench.trials, 4);
  ck_assert_uint_eq(bench.rejections, 2);
  ASSERT_STATUS(frit_tuning_search(bench.tuning, test_context(), bench.graph, NULL, NULL),
                FRIT_ERROR_INVALID);
  bench_destroy(&bench);
}

static bool keep_and_stop(const FritTrial *trial, void *kept) {
  *(FritTrial *)kept = *trial;
  return false;
}

/* The first trial of a search that stops there. Its pointers only say what was NULL. */
static FritTrial next_trial(const Bench *bench, const FritBuildOptions *build) {
  FritTrial trial = {0};
  ASSERT_OK(frit_tuning_search(
      bench->tuning, test_context(), bench->graph, bench->tensors,
      FRIT_SEARCH_OPTIONS(.build = build, .on_trial = keep_and_stop, .user_data = &trial)));
  ck_assert(trial.done > 0 && trial.done < trial.total && !trial.rejection);
  return trial;
}

TEST(splits_are_tried_first_and_once, ON_DEVICES) {
  Bench bench = bench_create(new_sum());
  ck_assert_ptr_nonnull(next_trial(&bench, FRIT_BUILD_OPTIONS(.no_splits = true)).kernel);
  const FritTrial splits = next_trial(&bench, NULL);
  ck_assert_ptr_null(splits.kernel);
  ck_assert_uint_eq(splits.rank, SPLITTING_RANK);
  ck_assert(splits.ns > 0 && (!splits.is_winner || splits.ns < splits.default_ns));

  uint32_t rank = 1;
  ASSERT_OK(frit_tuning_split_rank(bench.tuning, frit_context_device(test_context()), bench.graph,
                                   NULL, &rank));
  ck_assert_uint_eq(rank, splits.is_winner ? SPLITTING_RANK : 0);
  const FritTrial tile = next_trial(&bench, NULL);
  ck_assert_ptr_nonnull(tile.kernel);
  ck_assert_uint_eq(tile.total, splits.total - 1);
  bench_destroy(&bench);
}
