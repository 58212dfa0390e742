/* Two workloads of one graph on a device: a challenger is checked, and timed against a default. */
#ifndef FRIT_RUNTIME_TUNER_DUEL_H
#define FRIT_RUNTIME_TUNER_DUEL_H

#include "core/base/arena.h"
#include "frit/operator.h"

/* A workload on the device, and each of its kernels' least time. */
typedef struct Contender {
  FritCompositeOperator *op;
  size_t kernel_count;
  uint64_t *least_ns;
  uint64_t *sample_ns;
} Contender;

typedef struct CheckedOutput {
  FritTensor *tensor;
  const char *name;
  void *expected;
  void *found;
} CheckedOutput;

/* The caller sets the first four fields. */
typedef struct Duel {
  Arena *arena;
  FritContext *context;
  const FritTensorPack *tensors;
  const FritTensorPack *constants;

  Contender defaults;
  Contender challenger;
  VECTOR(CheckedOutput) outputs;
  double tolerance;
} Duel;

/* Makes `untuned` the default, and its outputs what every challenger must give. */
FritStatus duel_start(Duel *duel, const FritWorkload *untuned);

/* Later challengers are timed against this one. The expected outputs stay. */
FritStatus duel_replace_default(Duel *duel, const FritWorkload *workload);

/* Either times both contenders, or gives the reason why the challenger cannot be used. */
FritStatus duel_challenge(Duel *duel, const FritWorkload *challenger, const char **rejection);

void duel_release(Duel *duel);

#endif
