/* Random graphs of every kind of operator, with shared values and several outputs. */
#ifndef FRIT_TESTS_GENERATOR_H
#define FRIT_TESTS_GENERATOR_H

#include "harness/case.h"

/* The same seed gives the same case. */
Case *generate_case(uint64_t seed, bool is_planned);

/* The result of each step passes through `filter`, which keeps its type and shape. */
typedef Twin *Filter(Twin *x);
Case *generate_filtered_case(uint64_t seed, bool is_planned, Filter *filter);

#endif
