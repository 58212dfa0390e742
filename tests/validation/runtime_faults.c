/* Fails each allocation and each driver call in turn. A step that meets the fault gives a status
 * and works when it is taken again, or else the context says that it is lost. No result is ever
 * wrong, and nothing is left over. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "runtime/context.h"
#include "runtime_fixture.h"
#include "runtime_journey.h"
#include "tap/tap.h"

enum { MAX_STEPS = 12, COMPILING_STRIDE = 7, GPU_OPENING_STRIDE = 11 };

typedef struct Route {
  Step *before[MAX_STEPS]; /* These meet no fault. */
  Step *steps[MAX_STEPS];
  bool keeps_no_programs; /* So that each journey compiles. */
} Route;

typedef struct Sweep {
  const Route *route;
  Fault fault;
  Encoded model;
  char path[sizeof("/tmp/frit-faults-XXXXXX")];
  FritContext *context;
  Holdings at_start;
} Sweep;

static void assert_nothing_held(Holdings at_start, const char *call, long skipped) {
  const Holdings now = tap_holdings();
  ck_assert_msg(now.blocks == at_start.blocks && now.handles == at_start.handles,
                "%ld blocks and %ld handles are left by call %ld, %s",
                (long)(now.blocks - at_start.blocks), (long)(now.handles - at_start.handles),
                skipped, call ? call : "or an earlier one");
}

/* False if the context is lost. The steps after a failure meet no fault. */
static bool take_step(const Sweep *sweep, Step *step, Journey *journey) {
  const FritStatus status = step(journey);
  if (status == FRIT_OK) return true;
  const char *call = tap_disarm();
  ck_assert_msg(call, "a step failed with no fault: %s", frit_last_error());
  ck_assert_msg(status == FRIT_ERROR_DEVICE_LOST ||
                    (status == FRIT_ERROR_OUT_OF_MEMORY && sweep->fault != FAULT_LOSS),
                "%s led to \"%s\": %s", call, frit_status_name(status), frit_last_error());
  if (journey->context && frit_context_finish(journey->context) == FRIT_ERROR_DEVICE_LOST) {
    ck_assert_int_eq(status, FRIT_ERROR_DEVICE_LOST);
    return false;
  }
  ck_assert_msg(step(journey) == FRIT_OK, "after %s: %s", call, frit_last_error());
  return true;
}

static void open_context(Sweep *sweep) {
  if (sweep->context || test_settings()->place == ON_HOST) return;
  sweep->context = second_context(FRIT_CONTEXT_OPTIONS(.no_cache = true));
  if (sweep->route->keeps_no_programs) sweep->context->programs.store.max_unused = 0;
}

/* False once the journey ends before the fault. */
static bool travel(Sweep *sweep, long skipped) {
  open_context(sweep);
  Journey journey = {.bytes = &sweep->model, .path = sweep->path, .context = sweep->context};
  for (Step *const *step = sweep->route->before; *step; step++) ASSERT_OK((*step)(&journey));
  tap_arm(sweep->fault, skipped);
  bool is_lost = false;
  for (Step *const *step = sweep->route->steps; *step && !is_lost; step++) {
    is_lost = !take_step(sweep, *step, &journey);
  }
  journey_end(&journey);
  const char *call = tap_disarm();
  ck_assert_msg(!journey.wrong_results, "a result is wrong after call %ld, %s", skipped, call);
  ck_assert(is_lost || journey.right_results > 0);
  if (!call || frit_context_finish(sweep->context) != FRIT_OK) {
    frit_context_destroy(sweep->context);
    sweep->context = NULL;
    assert_nothing_held(sweep->at_start, call, skipped);
  }
  return call != NULL;
}

/* Where a journey is slow, all but --heavy takes one fault in `stride`. */
static void sweep_route(const Route *route, Encoded model, Fault fault, long stride) {
  Sweep sweep = {route, fault, model, "/tmp/frit-faults-XXXXXX"};
  ck_assert_int_eq(close(mkstemp(sweep.path)), 0);
  if (test_settings()->place != ON_HOST) (void)test_context();
  if (test_settings()->is_heavy) stride = 1;
  sweep.at_start = tap_holdings();
  tap_drivers(true);
  long skipped = 0;
  while (travel(&sweep, skipped)) skipped += stride;
  tap_drivers(false);
  (void)remove(sweep.path);
  if (test_settings()->is_verbose) printf("failed %ld calls\n", skipped);
  ck_assert_int_gt(skipped, 0);
}

TEST_LOOP(from_import_to_a_loaded_workload, ON_HOST, FAULT_ARENA + 1) {
  static const Route route = {.steps = {step_parse, step_import, step_build, step_save, step_load}};
  sweep_route(&route, sample_network(), (Fault)_i, 1);
}

TEST_LOOP(from_a_workload_to_its_results, ON_DEVICES | ONLY_FULL, FAULT_COUNT) {
  static const Route route = {
      .before = {step_parse, step_import, step_build},
      .steps = {step_create, step_prepare, step_share, step_allocate, step_run, step_run_async,
                step_run_timed, step_profile_and_map, step_unmap}};
  sweep_route(&route, sample_scaling(), (Fault)_i, 1);
}

TEST(in_a_session, ON_DEVICES | ONLY_FULL) {
  static const Route route = {.steps = {step_parse, step_open_session, step_run_session}};
  sweep_route(&route, sample_scaling(), FAULT_HOST, 1);
}

TEST_LOOP(while_compiling_and_loading_binaries, ON_DEVICES | ONLY_FULL, FAULT_DRIVER + 1) {
  static const Route route = {.before = {step_parse, step_import, step_build},
                              .steps = {step_save_compiled, step_load, step_create},
                              .keeps_no_programs = true};
  sweep_route(&route, sample_scaling(), (Fault)_i, COMPILING_STRIDE);
}

/* A failed query may also hide the device, or leave it with less than it has. */
TEST_LOOP(while_opening_a_device, ON_DEVICES | ONLY_FULL, 2) {
  const FritDeviceInfo *device = frit_context_device(test_context());
  const Holdings at_start = tap_holdings();
  tap_drivers(true);
  long failures = 0;
  const char *call = "";
  const long stride = device->target->is_cpu || test_settings()->is_heavy ? 1 : GPU_OPENING_STRIDE;
  for (long skipped = 0; call; skipped += stride) {
    FritContext *context = NULL;
    tap_arm(_i ? FAULT_DRIVER : FAULT_HOST, skipped);
    const FritStatus status = frit_context_create(
        FRIT_CONTEXT_OPTIONS(.api = device->api, .index = device->index), &context);
    frit_context_destroy(context);
    call = tap_disarm();
    ck_assert((status == FRIT_OK) == (context != NULL));
    ck_assert_msg(status == FRIT_OK || (call && (status == FRIT_ERROR_OUT_OF_MEMORY ||
                                                 status == FRIT_ERROR_NO_DEVICE)),
                  "%s led to: %s", call, frit_last_error());
    assert_nothing_held(at_start, call, skipped);
    failures += status != FRIT_OK;
  }
  tap_drivers(false);
  ck_assert_int_gt(failures, 0);
}
