/* Large graphs: the time that a build takes grows with their size, and no kernel grows with it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "frit/frit.h"
#include "harness/plan.h"
#include "harness/runner.h"

#define SQUARE (&FRIT_DESC(FRIT_F32, 30, 30))

typedef FritValue Link(FritOperatorGraph *graph, FritValue x);

static FritValue diamond(FritOperatorGraph *graph, FritValue x) {
  const FritValue left = frit_tanh(graph, x);
  return frit_add(graph, left, frit_relu(graph, x));
}

static FritValue crossed_diamond(FritOperatorGraph *graph, FritValue x) {
  return frit_add(graph, x, frit_transpose(graph, x, FRIT_INTS(1, 0)));
}

static FritValue shuffle(FritOperatorGraph *graph, FritValue x) {
  const FritValue dealt =
      frit_transpose(graph, frit_reshape(graph, x, FRIT_INTS(25, 4, 9)), FRIT_INTS(2, 0, 1));
  return frit_reshape(graph, dealt, FRIT_INTS(30, 30));
}

static FritValue neighbours(FritOperatorGraph *graph, FritValue x) {
  return frit_add(graph, x,
                  frit_pad(graph, x, FRIT_INTS(0, 1, 0, -1), FRIT_PAD_CONSTANT, FRIT_NONE));
}

static FritValue rotation(FritOperatorGraph *graph, FritValue x) {
  FritValue parts[2];
  frit_split(graph, x, 1, FRIT_INTS(7, 23), parts);
  return frit_concat(graph, (FritValue[]){frit_tanh(graph, parts[1]), parts[0]}, 2, 1);
}

static FritValue window(FritOperatorGraph *graph, FritValue x) {
  const FritValue image = frit_reshape(graph, x, FRIT_INTS(1, 30, 30));
  const FritValue pooled =
      frit_pool(graph, FRIT_POOL_MAX, image, FRIT_POOL_OPTIONS(.window = {3}, .pads = {1, 1}));
  return frit_reshape(graph, pooled, FRIT_INTS(30, 30));
}

static FritValue normalization(FritOperatorGraph *graph, FritValue x) {
  return frit_softmax(graph, x, 1);
}
static FritValue squaring(FritOperatorGraph *graph, FritValue x) {
  return frit_matmul(graph, x, x);
}

static FritValue another_input(FritOperatorGraph *graph, FritValue x) {
  return frit_add(graph, x, frit_input(graph, NULL, SQUARE));
}

static FritValue another_output(FritOperatorGraph *graph, FritValue x) {
  frit_output(graph, NULL, x);
  return frit_tanh(graph, x);
}

typedef struct Chain {
  Link *link;
  int length;
  bool has_skips; /* Each link's result is used again on the way back, as in a U-Net. */
} Chain;

static const Chain CHAINS[] = {
    {frit_tanh, 10000}, {diamond, 1000},       {crossed_diamond, 300}, {shuffle, 300},
    {neighbours, 300},  {rotation, 300},       {window, 300},          {normalization, 300},
    {squaring, 300},    {another_input, 1000}, {another_output, 500},  {squaring, 300, true},
};

static double thread_seconds(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static FritWorkload *build_chain(Chain chain, double *seconds) {
  const double start = thread_seconds();
  FritOperatorGraph *graph = frit_graph_create();
  FritValue *skips = calloc((size_t)chain.length, sizeof(*skips));
  FritValue x = frit_input(graph, "x", SQUARE);
  for (int i = 0; i < chain.length; i++) skips[i] = x = chain.link(graph, x);
  for (int i = chain.length; chain.has_skips && i-- > 0;) {
    x = frit_add(graph, chain.link(graph, x), skips[i]);
  }
  free(skips);
  frit_output(graph, "y", x);
  FritWorkload *workload = NULL;
  ASSERT_OK(frit_workload_build(graph, frit_target_preset("vulkan"), NULL, &workload));
  frit_graph_destroy(graph);
  *seconds = thread_seconds() - start;
  return workload;
}

/* Work that grows with the number of paths would not end, nor would a driver given such source.
 * Time that grew with the square would grow a hundredfold; the margin is for a busy machine. */
TEST_LOOP(ten_times_the_chain_is_ten_times_the_work, ON_HOST, LENGTH(CHAINS)) {
  enum { MAX_SOURCE_BYTES = 1 << 20, MAX_GROWTH = 35 };
  Chain chain = CHAINS[_i];
  double short_seconds = 0;
  FritWorkload *workload = build_chain(chain, &short_seconds);
  const char *fault = plan_fault(workload);
  ck_assert_msg(!fault, "%s", fault);
  frit_workload_destroy(workload);

  chain.length *= 10;
  double long_seconds = 0;
  workload = build_chain(chain, &long_seconds);
  ck_assert_double_lt(long_seconds, MAX_GROWTH * short_seconds);
  ck_assert_int_le(plan_kernels(workload, FRIT_STAGE_RUN), chain.length << chain.has_skips);
  for (size_t i = 0; i < frit_workload_kernel_count(workload, FRIT_STAGE_RUN); i++) {
    const char *source = frit_workload_kernel(workload, FRIT_STAGE_RUN, i)->source;
    ck_assert_uint_lt(strlen(source), MAX_SOURCE_BYTES);
  }
  if (test_settings()->is_verbose) printf("%.3f s, then %.3f s\n", short_seconds, long_seconds);
  frit_workload_destroy(workload);
}
