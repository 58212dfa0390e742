/* Gets the programs of a workload's kernels. Each distinct source is compiled once, though several
 * threads ask for it. */
#ifndef FRIT_RUNTIME_PROGRAMS_H
#define FRIT_RUNTIME_PROGRAMS_H

#include "runtime/disk_cache.h"
#include "runtime/program_store.h"

typedef struct Programs {
  Digest device_key; /* Of all but the kernel that decides a binary. */
  ProgramStore store;
  DiskCache disk;
  bool stores_binaries; /* In the disk cache. */
} Programs;

/* The context's device is open. */
void programs_open(FritContext *context, const FritContextOptions *options);

/* The programs of one workload, which last while it is held. */
typedef struct Batch Batch;

/* Gets a program for each kernel of an operator's workload, in parallel. `loaded` is
 * that workload as the host gave it, with any binaries from its file. The caller destroys the
 * batch, even after a failure. */
FritStatus programs_compile(FritContext *context, const FritWorkload *workload,
                            const FritWorkload *loaded, Batch **batch);
void programs_destroy_batch(Batch *batch);

/* The program of a kernel whose batch the caller holds. */
const Program *programs_find(FritContext *context, const FritKernelInfo *kernel);

#endif
