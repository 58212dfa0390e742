/* A loop whose rounds are shared among the host's cores. */
#ifndef FRIT_CORE_BASE_PARALLEL_H
#define FRIT_CORE_BASE_PARALLEL_H

#include <stddef.h>

typedef void ParallelRound(void *context, size_t index);

/* Does rounds 0 to `count` - 1, and returns after the last. The caller's thread is one of the
 * `max_threads`, and does the share of any that cannot start. */
void parallel_for(size_t count, size_t max_threads, ParallelRound *round, void *context);

#endif
