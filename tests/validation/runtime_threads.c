/* Each rule on threads that the headers state, for ThreadSanitizer to watch. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime_fixture.h"
#include "runtime_journey.h"

typedef struct Workshop {
  Fixture fixture;
  FritTensor *scratch;
  FritTensorPack *packs[WORKER_COUNT];
  FritEvent *event;
} Workshop;

/* Takes turns between the operator that all share and a new one, which shares its memory. */
static bool use_one_context(const void *shared, int worker, int number) {
  const Workshop *shop = shared;
  const Fixture *f = &shop->fixture;
  const FritTensorPack *pack = shop->packs[worker];
  static const float zeros[FIXTURE_LENGTH];
  FritCompositeOperator *own = NULL;
  FritEvent *done = NULL;
  const FritOperatorOptions *sharing =
      FRIT_OPERATOR_OPTIONS(.scratch = shop->scratch, .constants_from = number % 3 ? f->op : NULL);
  const bool is_right =
      !frit_event_wait(shop->event, FRIT_FOREVER) &&
      !frit_tensor_write_async(frit_tensor_pack_get(pack, f->y), zeros, sizeof(zeros), NULL) &&
      !frit_operator_create_with(f->context, f->workload, sharing, &own) &&
      !frit_operator_prepare(own, NULL) &&
      !frit_operator_run(number % 2 ? own : f->op, pack, NULL, &done) &&
      !frit_event_wait(done, FRIT_FOREVER) && fixture_is_right(f, pack, worker, 0);
  frit_event_destroy(done);
  frit_operator_destroy(own);
  return is_right;
}

/* One worker starts and stops timelines under the others. */
static bool use_one_context_on_a_timeline(const void *shared, int worker, int number) {
  if (worker > 0) return use_one_context(shared, worker, number);
  FritContext *context = ((const Workshop *)shared)->fixture.context;
  FritTimeline *timeline = NULL;
  const bool is_right = !frit_timeline_start(context) && use_one_context(shared, worker, number) &&
                        !frit_timeline_stop(context, &timeline) &&
                        frit_timeline_count(timeline) > FIXTURE_KERNELS;
  frit_timeline_destroy(timeline);
  return is_right;
}

TEST_LOOP(share_a_context_and_its_objects, ON_DEVICES, 2) {
  Workshop shop = {fixture_create(test_context())};
  const uint64_t bytes = frit_workload_region_bytes(shop.fixture.workload, FRIT_REGION_SCRATCH);
  ASSERT_OK(frit_tensor_create(test_context(), &FRIT_DESC(FRIT_U8, (int64_t)bytes), &shop.scratch));
  for (int i = 0; i < WORKER_COUNT; i++) shop.packs[i] = fixture_pack(&shop.fixture, i);
  ASSERT_OK(frit_operator_run(shop.fixture.op, shop.packs[0], NULL, &shop.event));
  assert_on_threads(_i ? use_one_context_on_a_timeline : use_one_context, &shop, 25);
  for (int i = 0; i < WORKER_COUNT; i++) frit_tensor_pack_destroy(shop.packs[i]);
  frit_event_destroy(shop.event);
  frit_tensor_destroy(shop.scratch);
  fixture_destroy(&shop.fixture);
}

static bool takes_steps(Journey *journey, Step *const *steps) {
  while (*steps && (*steps)(journey) == FRIT_OK) steps++;
  return !*steps && journey->right_results > 0 && journey->wrong_results == 0;
}

/* The workers compile the same kernels at once, two of them in contexts of their own. */
static bool travel_alone(const void *shared, int worker, int number) {
  (void)number;
  Journey journey = *(const Journey *)shared;
  const FritDeviceInfo *device = frit_context_device(journey.context);
  const FritContextOptions *options =
      FRIT_CONTEXT_OPTIONS(.api = device->api, .index = device->index, .no_cache = true);
  if (worker % 2 && frit_context_create(options, &journey.context) != FRIT_OK) return false;
  const bool is_right =
      takes_steps(&journey, (Step *[]){step_import, step_build, step_save, step_create,
                                       step_prepare, step_allocate, step_run, NULL});
  journey.model = NULL;
  journey_end(&journey);
  if (worker % 2) frit_context_destroy(journey.context);
  return is_right;
}

TEST(share_a_model_and_a_file_among_contexts, ON_DEVICES) {
  const Encoded bytes = sample_scaling();
  char path[] = "/tmp/frit-threads-XXXXXX";
  ck_assert_int_eq(close(mkstemp(path)), 0);
  Journey start = {&bytes, path, second_context(FRIT_CONTEXT_OPTIONS(.no_cache = true))};
  ASSERT_OK(step_parse(&start));
  assert_on_threads(travel_alone, &start, 1);
  ASSERT_OK(frit_workload_load(path, &start.workload));
  journey_end(&start);
  frit_context_destroy(start.context);
  (void)remove(path);
}

static bool use_one_session(const void *shared, int worker, int number) {
  (void)worker, (void)number;
  Journey journey = *(const Journey *)shared;
  return takes_steps(&journey, (Step *[]){step_run_session, NULL});
}

TEST(share_a_session, ON_DEVICES) {
  const Encoded bytes = sample_scaling();
  Journey start = {.bytes = &bytes, .context = test_context()};
  ASSERT_OK(step_parse(&start));
  ASSERT_OK(step_open_session(&start));
  assert_on_threads(use_one_session, &start, 10);
  journey_end(&start);
}
