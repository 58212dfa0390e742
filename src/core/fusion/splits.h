/* The ranked ways to split a graph's sums, among which `split_rank` chooses. */
#ifndef FRIT_CORE_FUSION_SPLITS_H
#define FRIT_CORE_FUSION_SPLITS_H

#include <stdint.h>

enum { SPLIT_RANK_COUNT = 5 };

/* For people. A rank past the last means the last. */
const char *split_rank_name(uint32_t rank);

#endif
