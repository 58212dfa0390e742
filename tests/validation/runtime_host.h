/* What Frit owes a host of either API. Each API's tests supply the host. */
#ifndef FRIT_TESTS_RUNTIME_HOST_H
#define FRIT_TESTS_RUNTIME_HOST_H

#include "runtime_fixture.h"

enum { HOST_BYTES = 4096, SETTLING_NS = 50000000 };

/* Each API has its own definition. It has HOST_BYTES of memory, and shares one queue with Frit. */
typedef struct Host Host;

typedef struct Hosting {
  Host *host;
  FritContext *context;
  FritStatus (*wrap)(Host *host, uint64_t offset, const FritTensorDesc *desc, FritTensor **tensor);

  /* The host's own commands in the queue, from any thread. They are done on return. */
  bool (*write)(Host *host, uint64_t offset, const void *data, size_t bytes);
  bool (*read)(Host *host, uint64_t offset, void *data, size_t bytes);

  /* Frit's later work waits for an event or a semaphore, which any thread may then signal. */
  void (*shut_gate)(Host *host);
  void (*open_gate)(Host *host);
} Hosting;

/* An input, a constant, an output and scratch memory lie in the host's memory, at offsets and with
 * gaps. No byte but the output's elements and the scratch may change. */
void assert_strides_are_kept(Hosting hosting, FritType type);

/* What is enqueued behind a shut gate returns at once, and is done only after the gate opens. */
typedef enum GatedWork { GATED_RUNS, GATED_TIMED_RUNS, GATED_COPIES, GATED_WORK_COUNT } GatedWork;
void assert_nothing_stalls(Hosting hosting, GatedWork work);

/* Threads mix the host's commands with Frit's. */
void assert_queue_is_shared(Hosting hosting);

#endif
