/* Long use leaves the library holding no more than short use does. --heavy runs the full counts. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime_fixture.h"
#include "runtime_journey.h"
#include "tap/tap.h"

/* Vulkan keeps a fence for each submission that has ever been in flight at once. */
enum { IN_FLIGHT = 10, SPARE_FENCE_BYTES = 64 };

/* What drivers hold shows only in the process's size, which their allocators make inexact. */
enum { RESIDENT_SLACK_BYTES = 8 << 20 };

static int64_t resident_bytes(void) {
  char line[128] = "";
  FILE *file = fopen("/proc/self/statm", "r");
  ck_assert(file && fgets(line, sizeof(line), file));
  (void)fclose(file);
  return strtoll(strchr(line, ' '), NULL, 0) * sysconf(_SC_PAGESIZE);
}

typedef void Round(Journey *journey, int number);

/* The first `settling` rounds fill the caches, which are bounded. */
static void assert_no_growth(Round *round, Journey *journey, int settling, int count) {
  for (int i = 0; i < settling; i++) round(journey, i);
  ASSERT_OK(frit_context_finish(journey->context));
  const Holdings early = tap_holdings();
  const int64_t early_resident = resident_bytes();
  for (int i = settling; i < settling + count; i++) round(journey, i);
  ASSERT_OK(frit_context_finish(journey->context));
  const Holdings late = tap_holdings();
  const int64_t grown = resident_bytes() - early_resident;
  if (test_settings()->is_verbose) {
    printf("%d rounds: %+ld bytes, %+ld handles, %+ld resident\n", count,
           (long)(late.bytes - early.bytes), (long)(late.handles - early.handles), (long)grown);
  }
  ck_assert_int_le(late.bytes, early.bytes + (int64_t)IN_FLIGHT * SPARE_FENCE_BYTES);
  ck_assert_int_le(late.handles, early.handles + IN_FLIGHT);
#ifndef __SANITIZE_ADDRESS__ /* It holds freed memory back. */
  ck_assert_int_le(grown, RESIDENT_SLACK_BYTES);
#endif
}

static void set_out(Journey *journey) {
  static Step *const STEPS[] = {step_parse,  step_import,  step_build,
                                step_create, step_prepare, step_allocate};
  for (int i = 0; i < LENGTH(STEPS); i++) ASSERT_OK(STEPS[i](journey));
}

/* Each kind of run in turn, and now and then new tensors. */
static void run_once(Journey *journey, int number) {
  FritEvent *done = NULL;
  const bool is_checked = number % IN_FLIGHT == 0;
  if (is_checked && number / IN_FLIGHT % 2) {
    frit_tensor_pack_destroy(journey->tensors);
    ASSERT_OK(step_allocate(journey));
  }
  const FritRunOptions *options = FRIT_RUN_OPTIONS(.defer = number % 2);
  ASSERT_OK(is_checked ? step_run_async(journey)
                       : frit_operator_run(journey->op, journey->tensors, options,
                                           number % 3 ? NULL : &done));
  frit_event_destroy(done);
}

TEST(runs, ON_DEVICES) {
  const Encoded model = sample_scaling();
  Journey journey = {.bytes = &model, .context = tapped_context()};
  set_out(&journey);
  ck_assert_uint_gt(frit_workload_kernel_count(journey.workload, FRIT_STAGE_PREPARE), 0);
  const long timings = tap_call_count("vkCreateQueryPool") + tap_call_count("*Profiling*");
  /* Vulkan keeps a recording for each of the last 32 sets of tensors. */
  assert_no_growth(run_once, &journey, 2 * IN_FLIGHT * 33,
                   test_settings()->is_heavy ? 100000 : 2000);
  ck_assert_int_eq(journey.wrong_results, 0);

  /* With no timeline, none of them was timed. */
  ck_assert_int_eq(tap_call_count("vkCreateQueryPool") + tap_call_count("*Profiling*"), timings);
  journey_end(&journey);
  frit_context_destroy(journey.context);
}

static long set_up_calls(void) {
  static const char *const KINDS[] = {"??Create*", "vkAllocate*", "vkBeginCommandBuffer",
                                      "clBuildProgram", "clSetKernelArg"};
  long count = 0;
  for (int i = 0; i < LENGTH(KINDS); i++) count += tap_call_count(KINDS[i]);
  return count;
}

static FritStatus run_and_finish(const Journey *journey) {
  const FritStatus status = frit_operator_run(journey->op, journey->tensors, NULL, NULL);
  return status == FRIT_OK ? frit_context_finish(journey->context) : status;
}

TEST(a_steady_run_allocates_records_and_sets_nothing, ON_DEVICES) {
  const Encoded model = sample_scaling();
  Journey journey = {.bytes = &model, .context = tapped_context()};
  set_out(&journey);
  const long at_start = set_up_calls();
  ASSERT_OK(run_and_finish(&journey));
  const long after_one = set_up_calls();
  ck_assert_int_gt(after_one, at_start);

  FritStatus status = FRIT_OK;
  tap_arm(FAULT_HOST, 0); /* Check's assertions allocate, so they wait. */
  for (int i = 0; status == FRIT_OK && i < IN_FLIGHT; i++) status = run_and_finish(&journey);
  const char *allocation = tap_disarm();
  ck_assert_pstr_eq(allocation, NULL);
  ASSERT_OK(status);
  ck_assert_int_eq(set_up_calls(), after_one);
  journey_end(&journey);
  frit_context_destroy(journey.context);
}

static void build_and_destroy(Journey *start, int number) {
  Journey journey = *start;
  set_out(&journey);
  ASSERT_OK(number % 2 ? step_run(&journey) : step_run_timed(&journey));
  ck_assert_int_eq(journey.right_results, 1);
  ASSERT_OK(frit_operator_run(journey.op, journey.tensors, NULL, NULL));
  journey_end(&journey);
}

TEST(cycles_of_building_and_destroying, ON_DEVICES) {
  const Encoded model = sample_scaling();
  Journey start = {.bytes = &model, .context = tapped_context()};
  assert_no_growth(build_and_destroy, &start, 10, test_settings()->is_heavy ? 1000 : 100);
  frit_context_destroy(start.context);
}

/* Destroyed while it runs, so its program may go before the device has done with it. */
static void run_a_new_kernel(FritContext *context, int64_t length) {
  FritOperatorGraph *g = frit_graph_create();
  frit_output(g, "y", frit_relu(g, frit_input(g, "x", &FRIT_DESC(FRIT_F32, length))));
  Journey journey = {.context = context, .graph = g};
  ASSERT_OK(step_build(&journey));
  ASSERT_OK(step_create(&journey));
  ASSERT_OK(step_allocate(&journey));
  ASSERT_OK(frit_operator_run(journey.op, journey.tensors, FRIT_RUN_OPTIONS(.defer = true), NULL));
  journey_end(&journey);
}

TEST(ever_new_shapes, ON_DEVICES) {
  enum { KEPT = 2 };
  FritContext *context = tapped_context();
  context->programs.store.max_unused = KEPT;
  static const int64_t LENGTHS[] = {64, 65, 64, 66, 64, 65};
  static const long PROGRAMS_SO_FAR[] = {1, 2, 2, 3, 3, 4};
  const char *making = test_settings()->place == ON_OPENCL ? "clBuildProgram" : "vkCreateCompute*";
  const char *freeing =
      test_settings()->place == ON_OPENCL ? "clReleaseProgram" : "vkDestroyPipeline";
  const long made = tap_call_count(making);
  const long freed = tap_call_count(freeing);
  for (int i = 0; i < LENGTH(LENGTHS); i++) {
    run_a_new_kernel(context, LENGTHS[i]);
    ck_assert_int_eq(tap_call_count(making) - made, PROGRAMS_SO_FAR[i]);
  }
  ASSERT_OK(frit_context_finish(context));
  ck_assert_int_eq(tap_call_count(making) - made - KEPT, tap_call_count(freeing) - freed);
  frit_context_destroy(context);
}
