/* Every number here is a small integer, so that results are exact. */
#include "runtime_fixture.h"

#include <stdio.h>

#include "tap/tap.h"

void fill_ramp(float numbers[FIXTURE_LENGTH], int first) {
  for (int i = 0; i < FIXTURE_LENGTH; i++) numbers[i] = (float)(first + i);
}

static Fixture create(FritContext *context, const float *weights) {
  Fixture made = {.context = context};
  FritOperatorGraph *graph = frit_graph_create();
  made.x = frit_input(graph, "x", &FIXTURE_DESC);
  made.weights = frit_constant(graph, "weights", &FIXTURE_DESC, weights);
  const FritValue total = frit_reduce(graph, FRIT_REDUCE_SUM, made.x, FRIT_INTS(0), true);
  made.y = frit_output(graph, "y", frit_add(graph, frit_mul(graph, made.x, made.weights), total));
  ASSERT_OK(frit_workload_build(graph, frit_context_target(context),
                                FRIT_BUILD_OPTIONS(.no_fusion = true), &made.workload));
  frit_graph_destroy(graph);
  ASSERT_OK(frit_operator_create(context, made.workload, &made.op));
  return made;
}

Fixture fixture_create(FritContext *context) {
  float weights[FIXTURE_LENGTH];
  fill_ramp(weights, 0);
  const Fixture made = create(context, weights);
  ASSERT_OK(frit_operator_prepare(made.op, NULL));
  return made;
}

Fixture fixture_create_without_weights(FritContext *context) { return create(context, NULL); }

void fixture_destroy(Fixture *fixture) {
  frit_operator_destroy(fixture->op);
  frit_workload_destroy(fixture->workload);
}

static void write_ramp(FritTensor *tensor, int first) {
  float numbers[FIXTURE_LENGTH];
  fill_ramp(numbers, first);
  ASSERT_OK(frit_tensor_write(tensor, numbers, sizeof(numbers)));
}

FritTensor *ramp_tensor(FritContext *context, int first) {
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_tensor_create(context, &FIXTURE_DESC, &tensor));
  write_ramp(tensor, first);
  return tensor;
}

void give(FritTensorPack *pack, FritTensorId id, FritRole role, FritTensor *tensor) {
  ASSERT_OK(frit_tensor_pack_add(pack, id, role, tensor));
  frit_tensor_destroy(tensor);
}

FritTensorPack *fixture_pack(const Fixture *fixture, int first) {
  FritTensorPack *pack = NULL;
  ASSERT_OK(frit_tensor_pack_allocate(fixture->context, frit_workload_interface(fixture->workload),
                                      &pack));
  write_ramp(frit_tensor_pack_get(pack, fixture->x), first);
  write_ramp(frit_tensor_pack_get(pack, fixture->y), 0); /* Its memory may hold an old result. */
  return pack;
}

bool result_is_right(const float y[FIXTURE_LENGTH], int first_x, int first_weight) {
  const int total = FIXTURE_LENGTH * (2 * first_x + FIXTURE_LENGTH - 1) / 2;
  for (int i = 0; i < FIXTURE_LENGTH; i++) {
    if (y[i] != (float)((first_x + i) * (first_weight + i) + total)) return false;
  }
  return true;
}

bool fixture_is_right(const Fixture *fixture, const FritTensorPack *pack, int first_x,
                      int first_weight) {
  float y[FIXTURE_LENGTH];
  return frit_tensor_read(frit_tensor_pack_get(pack, fixture->y), y, sizeof(y)) == FRIT_OK &&
         result_is_right(y, first_x, first_weight);
}

FritContext *second_context(FritContextOptions *options) {
  const FritDeviceInfo *device = frit_context_device(test_context());
  options->api = device->api;
  options->index = device->index;
  FritContext *context = NULL;
  ASSERT_OK(frit_context_create(options, &context));
  return context;
}

FritContext *tapped_context(void) {
  (void)test_context();
  tap_drivers(true);
  FritContext *context = second_context(FRIT_CONTEXT_OPTIONS(.no_cache = true));
  tap_drivers(false);
  return context;
}

static void write_in_diary(FritLogLevel level, const char *message, void *user_data) {
  Diary *diary = user_data;
  (void)pthread_mutex_lock(&diary->lock);
  const size_t used = strlen(diary->text);
  (void)snprintf(diary->text + used, sizeof(diary->text) - used, "%s: %s\n",
                 frit_log_level_name(level), message);
  (void)pthread_mutex_unlock(&diary->lock);
}

FritContext *logging_context(FritContextOptions *options, Diary *diary) {
  *diary = (Diary){.lock = PTHREAD_MUTEX_INITIALIZER};
  options->log = write_in_diary;
  options->log_user_data = diary;
  return second_context(options);
}

int diary_count(const Diary *diary, const char *words) {
  int count = 0;
  for (const char *at = strstr(diary->text, words); at; at = strstr(at + 1, words)) count++;
  return count;
}

typedef struct Worker {
  pthread_t thread;
  int index;
  ThreadRound *round;
  const void *shared;
  int rounds_left;
} Worker;

static void *work(void *argument) {
  Worker *worker = argument;
  while (worker->rounds_left && worker->round(worker->shared, worker->index, worker->rounds_left)) {
    worker->rounds_left--;
  }
  return NULL;
}

void assert_on_threads(ThreadRound *round, const void *shared, int rounds) {
  Worker workers[WORKER_COUNT];
  for (int i = 0; i < WORKER_COUNT; i++) {
    workers[i] = (Worker){.index = i, .round = round, .shared = shared, .rounds_left = rounds};
    ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < WORKER_COUNT; i++) (void)pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < WORKER_COUNT; i++) ck_assert_int_eq(workers[i].rounds_left, 0);
}
