/* Every number here is a small integer, so that results are exact in f16 too. */
#include "runtime_host.h"

#include <semaphore.h>
#include <time.h>

enum { PLACE_BYTES = 256 }; /* Any device can bind at a multiple of this. */

static FritTensor *wrapped(Hosting hosting, uint64_t offset, const FritTensorDesc *desc) {
  FritTensor *tensor = NULL;
  ASSERT_OK(hosting.wrap(hosting.host, offset, desc, &tensor));
  return tensor;
}

enum { ROWS = 5, COLUMNS = 7 };

typedef struct Matrix {
  uint64_t offset;
  FritTensorDesc desc;
  FritTensorId id;
} Matrix;

static Matrix matrix_at(uint64_t place, FritType type, int64_t row_stride, int64_t column_stride) {
  Matrix matrix = {place * PLACE_BYTES, FRIT_DESC(type, ROWS, COLUMNS)};
  matrix.desc.strides[0] = row_stride;
  matrix.desc.strides[1] = column_stride;
  return matrix;
}

static void set_element(char *memory, const Matrix *matrix, int row, int column, int number) {
  const int64_t index = row * matrix->desc.strides[0] + column * matrix->desc.strides[1];
  frit_element_set(matrix->desc.type, memory + matrix->offset, (size_t)index, number);
}

static FritTensorPack *add_matrix(Hosting hosting, FritTensorPack *pack, const Matrix *matrix,
                                  FritRole role) {
  if (!pack) ASSERT_OK(frit_tensor_pack_create(&pack));
  give(pack, matrix->id, role, wrapped(hosting, matrix->offset, &matrix->desc));
  return pack;
}

/* y = x × w + the sum of each row of x. */
static FritCompositeOperator *create_in_scratch(FritContext *context, Matrix *x, Matrix *w,
                                                Matrix *y, FritTensor *scratch) {
  FritOperatorGraph *g = frit_graph_create();
  x->id = frit_input(g, "x", &x->desc);
  w->id = frit_constant(g, "w", &w->desc, NULL);
  const FritValue sums = frit_reduce(g, FRIT_REDUCE_SUM, x->id, FRIT_INTS(1), true);
  y->id = frit_output_as(g, "y", frit_add(g, frit_mul(g, x->id, w->id), sums), &y->desc);
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(g, frit_context_target(context),
                                FRIT_BUILD_OPTIONS(.no_fusion = true), &workload));
  ASSERT_OK(
      frit_operator_create_with(context, workload, FRIT_OPERATOR_OPTIONS(.scratch = scratch), &op));
  frit_workload_destroy(workload);
  frit_graph_destroy(g);
  return op;
}

void assert_strides_are_kept(Hosting hosting, FritType type) {
  enum { SCRATCH_AT = 10 * PLACE_BYTES, SCRATCH_BYTES = HOST_BYTES - SCRATCH_AT, NAN_BYTE = 0xff };
  Matrix x = matrix_at(1, type, COLUMNS + 4, 1);
  Matrix w = matrix_at(3, type, 2 * COLUMNS + 1, 2);
  Matrix y = matrix_at(6, type, 1, ROWS + 2);
  char memory[HOST_BYTES];
  memset(memory, NAN_BYTE, sizeof(memory));
  for (int i = 0; i < ROWS * COLUMNS; i++) {
    set_element(memory, &x, i / COLUMNS, i % COLUMNS, i);
    set_element(memory, &w, i / COLUMNS, i % COLUMNS, 3 - i);
  }
  ck_assert(hosting.write(hosting.host, 0, memory, sizeof(memory)));

  FritTensor *scratch = wrapped(hosting, SCRATCH_AT, &FRIT_DESC(FRIT_U8, SCRATCH_BYTES));
  FritCompositeOperator *op = create_in_scratch(hosting.context, &x, &w, &y, scratch);
  FritTensorPack *constants = add_matrix(hosting, NULL, &w, FRIT_SOURCE);
  FritTensorPack *tensors = add_matrix(hosting, NULL, &x, FRIT_SOURCE);
  ASSERT_OK(frit_operator_prepare(op, constants));
  ASSERT_OK(frit_operator_run(op, add_matrix(hosting, tensors, &y, FRIT_DESTINATION), NULL, NULL));
  char found[HOST_BYTES];
  ck_assert(hosting.read(hosting.host, 0, found, sizeof(found)));

  for (int i = 0; i < ROWS * COLUMNS; i++) {
    const int row = i / COLUMNS;
    const int sum = COLUMNS * (row * COLUMNS + (COLUMNS - 1) / 2);
    set_element(memory, &y, row, i % COLUMNS, i * (3 - i) + sum);
  }
  for (int i = 0; i < SCRATCH_AT; i++) ck_assert_msg(found[i] == memory[i], "byte %d is wrong", i);
  ck_assert_mem_ne(found + SCRATCH_AT, memory + SCRATCH_AT, SCRATCH_BYTES);
  frit_tensor_pack_destroy(tensors);
  frit_tensor_pack_destroy(constants);
  frit_operator_destroy(op);
  frit_tensor_destroy(scratch);
}

/* Opens the gate when asked, or else when its patience ends, so that a stall is no hang. */
typedef struct Keeper {
  Hosting hosting;
  pthread_t thread;
  sem_t request;
  bool was_asked;
} Keeper;

static void *keep_gate(void *argument) {
  enum { PATIENCE_SECONDS = 30 };
  Keeper *keeper = argument;
  const struct timespec end = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
  keeper->was_asked = sem_timedwait(&keeper->request, &end) == 0;
  keeper->hosting.open_gate(keeper->hosting.host);
  return NULL;
}

static void keeper_shut_gate(Keeper *keeper) {
  keeper->hosting.shut_gate(keeper->hosting.host);
  ck_assert_int_eq(sem_init(&keeper->request, 0, 0), 0);
  ck_assert_int_eq(pthread_create(&keeper->thread, NULL, keep_gate, keeper), 0);
}

static void keeper_open_gate(Keeper *keeper) {
  (void)sem_post(&keeper->request);
  (void)pthread_join(keeper->thread, NULL);
  (void)sem_destroy(&keeper->request);
  ck_assert_msg(keeper->was_asked, "a call did not return until the gate opened");
}

void assert_nothing_stalls(Hosting hosting, GatedWork work) {
  enum { RUNS = 6 };
  Fixture f = fixture_create(hosting.context);
  FritTensorPack *packs[RUNS];
  for (int i = 0; i < RUNS; i++) packs[i] = fixture_pack(&f, i);
  float given[FIXTURE_LENGTH];
  float copied[FIXTURE_LENGTH] = {0};
  fill_ramp(given, RUNS);
  if (work == GATED_TIMED_RUNS) ASSERT_OK(frit_timeline_start(f.context));

  Keeper keeper = {hosting};
  keeper_shut_gate(&keeper);
  if (work == GATED_COPIES) {
    FritTensor *x = frit_tensor_pack_get(packs[0], f.x);
    ASSERT_OK(frit_tensor_write_async(x, given, sizeof(given), NULL));
    ASSERT_OK(frit_tensor_read_async(x, copied, sizeof(copied), NULL));
  }
  FritEvent *done = NULL;
  for (int i = 0; i < RUNS; i++) {
    ASSERT_OK(frit_operator_run(f.op, packs[i], FRIT_RUN_OPTIONS(.defer = i % 2),
                                i == RUNS - 1 ? &done : NULL));
  }
  const FritStatus polled = frit_event_poll(done);
  const FritStatus waited = frit_event_wait(done, SETTLING_NS);
  keeper_open_gate(&keeper);
  ck_assert(polled == FRIT_TIMEOUT && waited == FRIT_TIMEOUT);

  ASSERT_OK(frit_event_wait(done, FRIT_FOREVER));
  if (work == GATED_COPIES) ck_assert_mem_eq(copied, given, sizeof(given));
  for (int i = 0; i < RUNS; i++) {
    ck_assert(fixture_is_right(&f, packs[i], work == GATED_COPIES && i == 0 ? RUNS : i, 0));
    frit_tensor_pack_destroy(packs[i]);
  }
  frit_event_destroy(done);
  fixture_destroy(&f);
}

typedef struct Sharers {
  Hosting hosting;
  Fixture fixture;
  FritTensorPack *packs[WORKER_COUNT];
} Sharers;

static uint64_t place_of(int worker, FritRole role) {
  return (uint64_t)(2 * worker + role) * FIXTURE_BYTES;
}

static bool write_run_and_read(const void *shared, int worker, int number) {
  const Sharers *sharers = shared;
  const Hosting *hosting = &sharers->hosting;
  const Fixture *f = &sharers->fixture;
  const int first = WORKER_COUNT * number + worker;
  float numbers[FIXTURE_LENGTH];
  fill_ramp(numbers, first);
  return hosting->write(hosting->host, place_of(worker, FRIT_SOURCE), numbers, FIXTURE_BYTES) &&
         !frit_operator_run(f->op, sharers->packs[worker], NULL, NULL) &&
         hosting->read(hosting->host, place_of(worker, FRIT_DESTINATION), numbers, FIXTURE_BYTES) &&
         result_is_right(numbers, first, 0) &&
         fixture_is_right(f, sharers->packs[worker], first, 0);
}

void assert_queue_is_shared(Hosting hosting) {
  enum { ROUNDS = 25 };
  Sharers sharers = {hosting, fixture_create(hosting.context)};
  for (int i = 0; i < WORKER_COUNT; i++) {
    ASSERT_OK(frit_tensor_pack_create(&sharers.packs[i]));
    for (FritRole role = FRIT_SOURCE; role <= FRIT_DESTINATION; role++) {
      give(sharers.packs[i], role == FRIT_SOURCE ? sharers.fixture.x : sharers.fixture.y, role,
           wrapped(hosting, place_of(i, role), &FIXTURE_DESC));
    }
  }
  assert_on_threads(write_run_and_read, &sharers, ROUNDS);
  for (int i = 0; i < WORKER_COUNT; i++) frit_tensor_pack_destroy(sharers.packs[i]);
  fixture_destroy(&sharers.fixture);
}
