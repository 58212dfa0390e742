/* A small operator for the runtime's tests: y = x × weights + the sum of all x, without fusion, so
 * that it has constants, scratch memory, and kernels that do and do not depend on each other. */
#ifndef FRIT_TESTS_RUNTIME_FIXTURE_H
#define FRIT_TESTS_RUNTIME_FIXTURE_H

#include <pthread.h>
#include <string.h>

#include "harness/device.h"

enum { FIXTURE_KERNELS = 3, FIXTURE_LENGTH = 64, FIXTURE_BYTES = FIXTURE_LENGTH * sizeof(float) };

#define FIXTURE_DESC FRIT_DESC(FRIT_F32, FIXTURE_LENGTH)

/* Fails unless `call` gives `status`, with a message that has `words` in it. */
#define ASSERT_REFUSED(call, status, words)                                           \
  do {                                                                                \
    ASSERT_STATUS(call, status);                                                      \
    ck_assert_msg(strstr(frit_last_error(), words), "%s: \"%s\" lacks \"%s\"", #call, \
                  frit_last_error(), words);                                          \
  } while (0)

typedef struct Fixture {
  FritContext *context;
  FritWorkload *workload;
  FritCompositeOperator *op;
  FritTensorId x;
  FritTensorId weights;
  FritTensorId y;
} Fixture;

/* The weights are 0, 1, 2 and so on, and the operator is prepared. */
Fixture fixture_create(FritContext *context);

/* The weights have no data, and the operator is not prepared. */
Fixture fixture_create_without_weights(FritContext *context);

void fixture_destroy(Fixture *fixture);

/* A ramp is `first`, `first` + 1 and so on. */
void fill_ramp(float numbers[FIXTURE_LENGTH], int first);
FritTensor *ramp_tensor(FritContext *context, int first);

/* Hands the caller's share of the tensor to the pack. */
void give(FritTensorPack *pack, FritTensorId id, FritRole role, FritTensor *tensor);

/* New tensors for a run, with x a ramp from `first`. */
FritTensorPack *fixture_pack(const Fixture *fixture, int first);

/* Whether y, or the pack's, is right for ramps from these numbers. Any thread may ask. */
bool result_is_right(const float y[FIXTURE_LENGTH], int first_x, int first_weight);
bool fixture_is_right(const Fixture *fixture, const FritTensorPack *pack, int first_x,
                      int first_weight);

/* Another context on the device of `test_context`. `options` need not name the device. */
FritContext *second_context(FritContextOptions *options);

/* One with no cache, whose driver calls tap/tap.h counts. */
FritContext *tapped_context(void);

/* What a context has logged, a line each, which starts with the level. */
typedef struct Diary {
  pthread_mutex_t lock;
  char text[1 << 14];
} Diary;

/* The same, with a log. The diary outlasts the context. */
FritContext *logging_context(FritContextOptions *options, Diary *diary);
int diary_count(const Diary *diary, const char *words);

/* Check's assertions are not for threads, so a round only says whether all went well. */
enum { WORKER_COUNT = 4 };
typedef bool ThreadRound(const void *shared, int worker, int number);
void assert_on_threads(ThreadRound *round, const void *shared, int rounds);

#endif
