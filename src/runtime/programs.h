/* A context's compiled programs. Each distinct source is compiled once, and lasts as long as the
 * context. Several threads may ask at once. */
#ifndef FRIT_RUNTIME_PROGRAMS_H
#define FRIT_RUNTIME_PROGRAMS_H

#include <pthread.h>

#include "core/base/table.h"
#include "runtime/disk_cache.h"

typedef struct Programs {
  Digest device_key; /* Of all but the kernel that decides a binary. */
  DiskCache disk;
  bool stores_binaries; /* In the disk cache. */

  pthread_mutex_t lock; /* Guards the rest. */
  Arena arena;
  Table table;
  struct ProgramEntry *entries;
} Programs;

/* Both need the context's device to be open. */
void programs_open(FritContext *context, const FritContextOptions *options);
void programs_close(FritContext *context);

/* Gets a program for each kernel of an operator's workload, on all the host's cores. `loaded` is
 * that workload as the host gave it, with any binaries from its file. */
FritStatus programs_compile(FritContext *context, const FritWorkload *workload,
                            const FritWorkload *loaded);

/* The program of a kernel, compiled now if it is new. */
FritStatus programs_get(FritContext *context, const FritKernelInfo *kernel,
                        const Program **program);

#endif
