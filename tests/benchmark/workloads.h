/* The workloads that are stated with the graph API, each with a reference for its elements. */
#ifndef FRIT_BENCHMARK_WORKLOADS_H
#define FRIT_BENCHMARK_WORKLOADS_H

#include "cli/model.h"

enum { MAX_SIZES = 5, MAX_INPUTS = 3, MAX_CONSTANTS = 6 };

/* A workload at some sizes, with random data and one output. */
typedef struct Problem {
  const int64_t *sizes;
  FritType type;
  Model model;
  Array constants[MAX_CONSTANTS];
  size_t constant_count;
} Problem;

typedef struct Workload {
  const char *name;
  FritValue (*state)(Problem *problem);
  /* The output's element at `index` in the order of memory, by plain loops over doubles. */
  double (*reference)(const Problem *problem, int64_t index);
  FritType type;
  int64_t sizes[MAX_SIZES];
  int64_t small_sizes[MAX_SIZES]; /* For CPU drivers. */
  bool yields_image;              /* Its output is channels-last. */
  bool is_slow_to_check;          /* An element of it takes a million steps. */
} Workload;

extern const Workload workloads[];
extern const size_t workload_count;

FritStatus problem_create(Problem *problem, const Workload *workload, bool small);
void problem_release(Problem *problem);

#endif
