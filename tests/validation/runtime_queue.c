/* Runs in flight: their order, events, and destroying what they use. */
#include "core/base/clock.h"
#include "runtime_fixture.h"

/* More packs than a back end keeps recordings for, and more runs than it holds back. */
TEST_LOOP(many_runs_in_flight_each_have_their_own_tensors, ON_DEVICES, 2) {
  enum { PACK_COUNT = 80 };
  Fixture f = fixture_create(test_context());
  FritTensorPack *packs[PACK_COUNT];
  for (int i = 0; i < PACK_COUNT; i++) packs[i] = fixture_pack(&f, i);
  for (int i = 0; i < PACK_COUNT; i++) {
    ASSERT_OK(frit_operator_run(f.op, packs[i], FRIT_RUN_OPTIONS(.defer = _i), NULL));
    ASSERT_OK(frit_operator_run(f.op, packs[i / 2], FRIT_RUN_OPTIONS(.defer = _i), NULL));
  }
  for (int i = 0; i < PACK_COUNT; i++) {
    ck_assert_msg(fixture_is_right(&f, packs[i], i, 0), "pack %d is wrong", i);
    frit_tensor_pack_destroy(packs[i]);
  }
  fixture_destroy(&f);
}

TEST(a_new_tensor_is_not_taken_for_a_destroyed_one, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  for (int i = 0; i < 10; i++) {
    FritTensorPack *pack = fixture_pack(&f, i);
    ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
    ck_assert(fixture_is_right(&f, pack, i, 0));
    frit_tensor_pack_destroy(pack);
  }
  fixture_destroy(&f);
}

/* Adds 1 to each element of a large tensor, back and forth between two. */
typedef struct Counter {
  FritCompositeOperator *op;
  FritTensorPack *packs[2];
  FritTensorId x;
  int runs;
} Counter;

enum { COUNTER_LENGTH = 1 << 18 };

static float counts[COUNTER_LENGTH];

static Counter counter_create(FritContext *context) {
  FritOperatorGraph *graph = frit_graph_create();
  Counter made = {.x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, COUNTER_LENGTH))};
  const FritTensorId y =
      frit_output(graph, "y", frit_add(graph, made.x, frit_scalar(graph, FRIT_F32, 1)));
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  ASSERT_OK(frit_operator_create(context, workload, &made.op));
  ASSERT_OK(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &made.packs[0]));
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);

  FritTensor *first = frit_tensor_pack_get(made.packs[0], made.x);
  FritTensor *second = frit_tensor_pack_get(made.packs[0], y);
  ASSERT_OK(frit_tensor_pack_create(&made.packs[1]));
  ASSERT_OK(frit_tensor_pack_add(made.packs[1], made.x, FRIT_SOURCE, second));
  ASSERT_OK(frit_tensor_pack_add(made.packs[1], y, FRIT_DESTINATION, first));
  memset(counts, 0, sizeof(counts));
  ASSERT_OK(frit_tensor_write(first, counts, sizeof(counts)));
  return made;
}

static FritEvent *counter_run(Counter *counter, int runs) {
  FritEvent *done = NULL;
  for (int i = 1; i <= runs; i++) {
    ASSERT_OK(frit_operator_run(counter->op, counter->packs[counter->runs++ % 2],
                                FRIT_RUN_OPTIONS(.defer = true), i == runs ? &done : NULL));
  }
  return done;
}

static void counter_check_and_destroy(Counter *counter) {
  const FritTensor *latest = frit_tensor_pack_get(counter->packs[counter->runs % 2], counter->x);
  ASSERT_OK(frit_tensor_read(latest, counts, sizeof(counts)));
  int wrong = 0;
  for (int i = 0; i < COUNTER_LENGTH; i++) wrong += counts[i] != (float)counter->runs;
  ck_assert_int_eq(wrong, 0);
  frit_tensor_pack_destroy(counter->packs[0]);
  frit_tensor_pack_destroy(counter->packs[1]);
  frit_operator_destroy(counter->op);
}

/* More sequences than a back end remembers. Each comes often enough to be joined and replayed. */
TEST(deferred_runs_that_recur_are_each_done_once_and_in_order, ON_DEVICES) {
  enum { SEQUENCES = 12, REPEATS = 3 };
  Counter counter = counter_create(test_context());
  for (int i = 0; i < SEQUENCES * REPEATS; i++) {
    frit_event_destroy(counter_run(&counter, 2 + i / REPEATS * 2));
  }
  counter_check_and_destroy(&counter);
}

/* A device that outruns the host may be done at once, so this tries until it is caught working. */
static FritEvent *unfinished_event(Counter *counter) {
  enum { ATTEMPTS = 200, RUNS = 50 };
  for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
    FritEvent *done = counter_run(counter, RUNS);
    if (frit_event_poll(done) == FRIT_TIMEOUT) return done;
    frit_event_destroy(done);
  }
  ck_abort_msg("no run was ever seen unfinished");
  return NULL;
}

TEST(each_run_sees_the_one_before_and_events_tell_when, ON_DEVICES) {
  Counter counter = counter_create(test_context());
  FritEvent *done = unfinished_event(&counter);
  ASSERT_OK(frit_event_wait(done, UINT64_C(100) * NANOSECONDS_PER_SECOND));
  ASSERT_OK(frit_event_poll(done));

  FritEvent *later = unfinished_event(&counter);
  ASSERT_OK(frit_event_poll(done));
  ASSERT_OK(frit_context_finish(test_context()));
  ASSERT_OK(frit_event_poll(later));
  frit_event_destroy(done);
  frit_event_destroy(later);
  frit_event_destroy(unfinished_event(&counter));
  counter_check_and_destroy(&counter);
}

TEST(a_run_waits_for_the_events_of_any_context, ON_DEVICES) {
  FritContext *other = second_context(FRIT_CONTEXT_OPTIONS());
  Counter counter = counter_create(other);
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 1);
  FritEvent *events[2] = {0};
  const FritRunOptions *after_both = FRIT_RUN_OPTIONS(.wait_events = events, .wait_event_count = 2);
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, &events[0]));
  ASSERT_REFUSED(frit_operator_run(f.op, pack, after_both, NULL), FRIT_ERROR_INVALID, "event 1");

  events[1] = unfinished_event(&counter);
  FritEvent *done = NULL;
  ASSERT_OK(frit_operator_run(f.op, pack, after_both, &done));
  ASSERT_OK(frit_event_wait(done, FRIT_FOREVER));
  for (int i = 0; i < LENGTH(events); i++) {
    ASSERT_OK(frit_event_poll(events[i]));
    frit_event_destroy(events[i]);
  }
  frit_event_destroy(done);
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
  frit_context_destroy(other);
  counter_check_and_destroy(&counter);
}

TEST(profiling_times_every_kernel_of_a_real_run, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 4);
  uint64_t kernel_ns[FIXTURE_KERNELS] = {0};
  ASSERT_REFUSED(frit_operator_profile(f.op, pack, kernel_ns, FIXTURE_KERNELS - 1),
                 FRIT_ERROR_INVALID, "3 kernels");
  const uint64_t start = clock_ns();
  ASSERT_OK(frit_operator_profile(f.op, pack, kernel_ns, FIXTURE_KERNELS));
  const uint64_t on_the_host = clock_ns() - start;
  for (int i = 0; i < FIXTURE_KERNELS; i++) ck_assert_uint_gt(kernel_ns[i], 0);
  ck_assert_uint_le(kernel_ns[0] + kernel_ns[1] + kernel_ns[2], on_the_host);
  ck_assert(fixture_is_right(&f, pack, 4, 0));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
}

enum { CONTEXT, WORKLOAD, OPERATOR, PACK, EVENT, OBJECT_COUNT };

/* Each object has a turn at going first, and one at going last. */
TEST_LOOP(objects_may_go_in_any_order_while_runs_are_in_flight, ON_DEVICES, OBJECT_COUNT) {
  Fixture f = fixture_create(second_context(FRIT_CONTEXT_OPTIONS()));
  FritTensorPack *pack = fixture_pack(&f, 7);
  FritTensorPack *kept = NULL;
  FritEvent *done = NULL;
  ASSERT_OK(frit_tensor_pack_create(&kept));
  ASSERT_OK(frit_tensor_pack_add(kept, f.y, FRIT_SOURCE, frit_tensor_pack_get(pack, f.y)));
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, &done));
  ASSERT_OK(frit_operator_run(f.op, pack, FRIT_RUN_OPTIONS(.defer = true), NULL));
  for (int turn = 0; turn < OBJECT_COUNT; turn++) {
    if (turn == OBJECT_COUNT - 1) {
      ck_assert(fixture_is_right(&f, kept, 7, 0));
      frit_tensor_pack_destroy(kept);
    }
    switch ((_i + turn) % OBJECT_COUNT) {
      case CONTEXT: frit_context_destroy(f.context); break;
      case WORKLOAD: frit_workload_destroy(f.workload); break;
      case OPERATOR: frit_operator_destroy(f.op); break;
      case PACK: frit_tensor_pack_destroy(pack); break;
      default: frit_event_destroy(done); break;
    }
  }
}
