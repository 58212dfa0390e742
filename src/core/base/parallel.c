/* Threads last for one loop, and each takes the next round that is left. */
#include "core/base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/base/arithmetic.h"

enum {
  MAX_THREADS = 32,
  STACK_BYTES = 8 << 20, /* Compilers recurse deeply, and some C libraries give little. */
};

typedef struct Loop {
  ParallelRound *round;
  void *context;
  size_t count;
  atomic_size_t next;
} Loop;

static void *take_rounds(void *argument) {
  Loop *loop = argument;
  for (size_t index = loop->next++; index < loop->count; index = loop->next++) {
    loop->round(loop->context, index);
  }
  return NULL;
}

void parallel_for(size_t count, size_t max_threads, ParallelRound *round, void *context) {
  Loop loop = {round, context, count};
  int64_t threads = smaller((int64_t)(count < max_threads ? count : max_threads), MAX_THREADS);
  if (threads > 1) threads = smaller(threads, sysconf(_SC_NPROCESSORS_ONLN));
  pthread_attr_t attributes;
  (void)pthread_attr_init(&attributes);
  (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t helpers[MAX_THREADS];
  int64_t started = 0;
  while (started < threads - 1 &&
         pthread_create(&helpers[started], &attributes, take_rounds, &loop) == 0) {
    started++;
  }
  (void)pthread_attr_destroy(&attributes);
  (void)take_rounds(&loop);
  while (started > 0) (void)pthread_join(helpers[--started], NULL);
}
