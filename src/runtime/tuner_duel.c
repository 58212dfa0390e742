/* Checks a challenger's outputs, and times its kernels and the default's. */
#include "runtime/tuner_duel.h"

#include <math.h>
#include <string.h>

#include "core/base/clock.h"
#include "core/base/status.h"

enum {
  WARM_UP_MS = 400, /* A GPU lowers its clocks while the host compiles. */
  SAMPLES = 7,
  POISON = 0xff, /* As a float of any type, NaN. */
};

/* Shares of an output's largest element. Another order of sums moves each stored result by a unit
 * in the last place of the narrowest type, and a deep network gathers some tens of those. */
#define F32_TOLERANCE 1e-4
#define F16_TOLERANCE 1e-2
#define BF16_TOLERANCE 8e-2

static size_t bytes_of(const CheckedOutput *output) {
  return frit_desc_bytes(frit_tensor_desc(output->tensor));
}

/* Compiles and runs. The outputs are spoiled first, so that an element left unwritten shows. */
static FritStatus run_contender(Duel *duel, Contender *contender, const FritWorkload *workload) {
  frit_operator_destroy(contender->op);
  const size_t count = frit_workload_kernel_count(workload, FRIT_STAGE_RUN);
  *contender = (Contender){.kernel_count = count};
  contender->least_ns = ARENA_NEW(duel->arena, uint64_t, count);
  contender->sample_ns = ARENA_NEW(duel->arena, uint64_t, count);
  TRY(frit_operator_create(duel->context, workload, &contender->op));
  TRY(frit_operator_prepare(contender->op, duel->constants));
  for (size_t i = 0; i < duel->outputs.count; i++) {
    const CheckedOutput *output = &duel->outputs.items[i];
    memset(output->found, POISON, bytes_of(output));
    TRY(frit_tensor_write(output->tensor, output->found, bytes_of(output)));
  }
  TRY(frit_operator_run(contender->op, duel->tensors, NULL, NULL));
  for (size_t i = 0; i < duel->outputs.count; i++) {
    const CheckedOutput *output = &duel->outputs.items[i];
    TRY(frit_tensor_read(output->tensor, output->found, bytes_of(output)));
  }
  return FRIT_OK;
}

static double tolerance_of(const FritWorkload *workload) {
  double tolerance = F32_TOLERANCE;
  for (size_t i = 0; i < frit_workload_tensor_count(workload); i++) {
    const FritType type = frit_workload_tensor(workload, i)->desc->type;
    if (type == FRIT_F16) tolerance = fmax(tolerance, F16_TOLERANCE);
    if (type == FRIT_BF16) tolerance = fmax(tolerance, BF16_TOLERANCE);
  }
  return tolerance;
}

static bool output_agrees(const CheckedOutput *output, double tolerance) {
  if (memcmp(output->found, output->expected, bytes_of(output)) == 0) return true;
  const FritType type = frit_tensor_desc(output->tensor)->type;
  if (!frit_type_is_float(type)) return false;
  double largest = 0;
  double error = 0;
  for (size_t i = 0; i < bytes_of(output) / frit_type_size(type); i++) {
    const double expected = frit_element_get(type, output->expected, i);
    const double found = frit_element_get(type, output->found, i);
    if (isfinite(expected) && isfinite(found)) {
      largest = fmax(largest, fabs(expected));
      error = fmax(error, fabs(found - expected));
    } else if (found != expected && !(isnan(found) && isnan(expected))) {
      return false;
    }
  }
  return error <= tolerance * largest;
}

static FritStatus verify_challenger(Duel *duel, const FritWorkload *workload) {
  TRY(run_contender(duel, &duel->challenger, workload));
  for (size_t i = 0; i < duel->outputs.count; i++) {
    const CheckedOutput *output = &duel->outputs.items[i];
    if (output_agrees(output, duel->tolerance)) continue;
    return frit_fail(FRIT_ERROR_INVALID, "it changes output \"%s\"", output->name);
  }
  return FRIT_OK;
}

static FritStatus sample(Duel *duel, const Contender *contender, bool is_first) {
  uint64_t *ns = contender->sample_ns;
  TRY(frit_operator_profile(contender->op, duel->tensors, ns, contender->kernel_count));
  for (size_t i = 0; i < contender->kernel_count; i++) {
    if (is_first || ns[i] < contender->least_ns[i]) contender->least_ns[i] = ns[i];
  }
  return FRIT_OK;
}

/* Alternately, so that a drift in the device's speed bears on both. */
static FritStatus time_both(Duel *duel) {
  const uint64_t start = clock_ns();
  while (clock_ns() - start < (uint64_t)WARM_UP_MS * NANOSECONDS_PER_MS) {
    TRY(sample(duel, &duel->challenger, true));
  }
  for (int i = 0; i < SAMPLES; i++) {
    TRY(sample(duel, &duel->defaults, i == 0));
    TRY(sample(duel, &duel->challenger, i == 0));
  }
  return FRIT_OK;
}

/* An output that is not bound is left for the first run to report. */
static void list_outputs(Duel *duel, const FritWorkload *workload) {
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  for (size_t i = 0; i < frit_desc_pack_count(interface, FRIT_DESTINATION); i++) {
    const FritTensorId id = frit_desc_pack_id(interface, FRIT_DESTINATION, i);
    CheckedOutput output = {
        frit_tensor_pack_get(duel->tensors, id),
        arena_format(duel->arena, "%s", frit_workload_find_tensor(workload, id)->name)};
    if (!output.tensor) continue;
    output.expected = arena_allocate(duel->arena, bytes_of(&output), 1);
    output.found = arena_allocate(duel->arena, bytes_of(&output), 1);
    VECTOR_PUSH(duel->arena, &duel->outputs, output);
  }
}

FritStatus duel_start(Duel *duel, const FritWorkload *untuned) {
  duel->tolerance = tolerance_of(untuned);
  list_outputs(duel, untuned);
  TRY(run_contender(duel, &duel->defaults, untuned));
  for (size_t i = 0; i < duel->outputs.count; i++) {
    const CheckedOutput *output = &duel->outputs.items[i];
    memcpy(output->expected, output->found, bytes_of(output));
  }
  return FRIT_OK;
}

FritStatus duel_replace_default(Duel *duel, const FritWorkload *workload) {
  return run_contender(duel, &duel->defaults, workload);
}

FritStatus duel_challenge(Duel *duel, const FritWorkload *challenger, const char **rejection) {
  *rejection = NULL;
  const FritStatus status = verify_challenger(duel, challenger);
  if (status == FRIT_OK) return time_both(duel);
  if (status == FRIT_ERROR_DEVICE_LOST || status == FRIT_ERROR_OUT_OF_MEMORY) return status;
  *rejection = arena_format(duel->arena, "%s", frit_last_error());
  return FRIT_OK;
}

void duel_release(Duel *duel) {
  frit_operator_destroy(duel->challenger.op);
  frit_operator_destroy(duel->defaults.op);
}
