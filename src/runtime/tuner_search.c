/* Searches for tiles. One workload tries a candidate for every kernel at once, so that they compile
 * in parallel and each is timed among its true neighbours. If that workload fails, its candidates
 * are halved until those at fault stand alone. */
#include <math.h>
#include <string.h>

#include "core/base/arithmetic.h"
#include "core/base/clock.h"
#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/base/table.h"
#include "frit/operator.h"
#include "runtime/tuner.h"

enum {
  DEFAULT_BUDGET_MS = 60000,
  DEFAULT_MAX_CANDIDATES = 24,
  WARM_UP_MS = 400, /* A GPU lowers its clocks while the host compiles. */
  SAMPLES = 7,
  MARGIN_PER_MILLE = 20, /* A smaller gain may be noise. */
  POISON = 0xff,         /* As a float of any type, NaN. */
};

/* Shares of an output's largest element. Another order of sums moves each stored result by a unit
 * in the last place of the narrowest type, and a deep network gathers some tens of those. */
#define F32_TOLERANCE 1e-4
#define F16_TOLERANCE 1e-2
#define BF16_TOLERANCE 8e-2

/* The kernels of a run that have one source. */
typedef struct Kind {
  const FritKernelInfo *kernel;
  size_t first; /* That kernel's index. */
  Winner winner;
  uint32_t candidate_count;
  bool is_on_trial; /* In the workload being tried, with rank `winner.searched`. */
} Kind;

/* A workload on the device, and each of its kernels' least time. */
typedef struct Contender {
  FritWorkload *workload;
  FritCompositeOperator *op;
  uint64_t *least_ns;
} Contender;

typedef struct Output {
  FritTensor *tensor;
  const char *name;
  void *expected;
  void *found;
} Output;

typedef struct Search {
  Arena arena;
  FritTuning *tuning;
  FritContext *context;
  const FritOperatorGraph *graph;
  const FritTensorPack *tensors;
  FritSearchOptions options;

  Contender defaults;
  Contender challenger;
  VECTOR(Output) outputs;
  VECTOR(Kind *) kinds;
  size_t kernel_count;
  Kind **kind_of; /* These three are by kernel. */
  uint32_t *ranks;
  uint64_t *sample_ns;

  size_t done;
  size_t total;
  bool is_stopped;
} Search;

static const char *tile_of(const Contender *contender, const Kind *kind) {
  return frit_workload_kernel(contender->workload, FRIT_STAGE_RUN, kind->first)->tile;
}

/* Builds with the kinds that are on trial at their next ranks, and the rest at their defaults. */
static FritStatus build_contender(Search *search, Contender *contender) {
  for (size_t i = 0; i < search->kernel_count; i++) {
    const Kind *kind = search->kind_of[i];
    search->ranks[i] = kind->is_on_trial ? kind->winner.searched : 0;
  }
  frit_operator_destroy(contender->op);
  contender->op = NULL;
  return build_with_ranks(search->graph, frit_context_target(search->context),
                          search->options.build, search->ranks, search->kernel_count,
                          &contender->workload);
}

static size_t bytes_of(const Output *output) {
  return frit_desc_bytes(frit_tensor_desc(output->tensor));
}

/* Compiles and runs. The outputs are spoiled first, so that an element left unwritten shows. */
static FritStatus run_contender(Search *search, Contender *contender) {
  TRY(frit_operator_create(search->context, contender->workload, &contender->op));
  TRY(frit_operator_prepare(contender->op, search->options.constants));
  for (size_t i = 0; i < search->outputs.count; i++) {
    const Output *output = &search->outputs.items[i];
    memset(output->found, POISON, bytes_of(output));
    TRY(frit_tensor_write(output->tensor, output->found, bytes_of(output)));
  }
  TRY(frit_operator_run(contender->op, search->tensors, NULL, NULL));
  for (size_t i = 0; i < search->outputs.count; i++) {
    const Output *output = &search->outputs.items[i];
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

static bool output_agrees(const Output *output, double tolerance) {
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

static FritStatus verify_challenger(Search *search) {
  TRY(run_contender(search, &search->challenger));
  const double tolerance = tolerance_of(search->defaults.workload);
  for (size_t i = 0; i < search->outputs.count; i++) {
    const Output *output = &search->outputs.items[i];
    if (output_agrees(output, tolerance)) continue;
    return frit_fail(FRIT_ERROR_INVALID, "it changes output \"%s\"", output->name);
  }
  return FRIT_OK;
}

static FritStatus sample(Search *search, const Contender *contender, bool is_first) {
  uint64_t *ns = search->sample_ns;
  TRY(frit_operator_profile(contender->op, search->tensors, ns, search->kernel_count));
  for (size_t i = 0; i < search->kernel_count; i++) {
    if (is_first || ns[i] < contender->least_ns[i]) contender->least_ns[i] = ns[i];
  }
  return FRIT_OK;
}

/* Alternately, so that a drift in the device's speed bears on both. */
static FritStatus time_both(Search *search) {
  const uint64_t start = clock_ns();
  while (clock_ns() - start < (uint64_t)WARM_UP_MS * NANOSECONDS_PER_MS) {
    TRY(sample(search, &search->challenger, true));
  }
  for (int i = 0; i < SAMPLES; i++) {
    TRY(sample(search, &search->defaults, i == 0));
    TRY(sample(search, &search->challenger, i == 0));
  }
  return FRIT_OK;
}

static uint64_t mean_ns(const Search *search, const Contender *contender, const Kind *kind) {
  uint64_t sum = contender->least_ns[kind->first];
  uint64_t count = 1;
  for (size_t i = kind->first + 1; i < search->kernel_count; i++) {
    if (search->kind_of[i] != kind) continue;
    sum += contender->least_ns[i];
    count++;
  }
  return sum / count;
}

/* Records the challenger's candidate for `kind`, which has been timed unless it is rejected. */
static FritStatus conclude_trial(Search *search, Kind *kind, const char *rejection) {
  Winner *winner = &kind->winner;
  FritTrial trial = {.kernel = kind->kernel,
                     .rank = winner->searched++,
                     .tile = tile_of(&search->challenger, kind),
                     .rejection = rejection,
                     .done = ++search->done,
                     .total = search->total};
  if (!rejection) {
    trial.ns = mean_ns(search, &search->challenger, kind);
    trial.default_ns = mean_ns(search, &search->defaults, kind);
    const uint64_t per_mille = (trial.ns + 1) * PER_MILLE / (trial.default_ns + 1);
    trial.is_winner = per_mille < winner->per_mille && per_mille < PER_MILLE - MARGIN_PER_MILLE;
    if (trial.is_winner) {
      winner->rank = trial.rank;
      winner->per_mille = (uint32_t)per_mille;
      winner->tile = arena_format(&search->arena, "%s", trial.tile);
    }
  }
  TRY(tuning_put(search->tuning, *winner));
  const FritSearchOptions *options = &search->options;
  if (options->on_trial && !options->on_trial(&trial, options->user_data)) {
    search->is_stopped = true;
  }
  return FRIT_OK;
}

static FritStatus try_kinds(Search *search, Kind **kinds, size_t count) {
  for (size_t i = 0; i < count; i++) kinds[i]->is_on_trial = true;
  TRY(build_contender(search, &search->challenger));
  for (size_t i = 0; i < count; i++) kinds[i]->is_on_trial = false;

  const FritStatus status = verify_challenger(search);
  if (status == FRIT_OK) {
    TRY(time_both(search));
    for (size_t i = 0; i < count; i++) TRY(conclude_trial(search, kinds[i], NULL));
    return FRIT_OK;
  }
  if (status == FRIT_ERROR_DEVICE_LOST || status == FRIT_ERROR_OUT_OF_MEMORY) return status;
  if (count == 1) {
    return conclude_trial(search, kinds[0], arena_format(&search->arena, "%s", frit_last_error()));
  }
  TRY(try_kinds(search, kinds, count / 2));
  return try_kinds(search, kinds + count / 2, count - count / 2);
}

/* The challenger holds the tuning's winners, so it shows which of them still stand. */
static Kind *new_kind(Search *search, size_t index, const char *key) {
  const FritKernelInfo *kernel =
      frit_workload_kernel(search->defaults.workload, FRIT_STAGE_RUN, index);
  Kind *kind = ARENA_NEW(&search->arena, Kind, 1);
  *kind =
      (Kind){.kernel = kernel,
             .first = index,
             .winner = {.key = key, .searched = 1, .per_mille = PER_MILLE, .tile = kernel->tile},
             .candidate_count =
                 (uint32_t)smaller(kernel->candidate_count, search->options.max_candidates)};
  const Winner *known = tuning_find(search->tuning, key);
  if (known && strcmp(known->tile, tile_of(&search->challenger, kind)) == 0) kind->winner = *known;
  search->total += (size_t)larger((int64_t)kind->candidate_count - kind->winner.searched, 0);
  VECTOR_PUSH(&search->arena, &search->kinds, kind);
  return kind;
}

static void list_kinds(Search *search) {
  Arena *arena = &search->arena;
  const size_t count = frit_workload_kernel_count(search->defaults.workload, FRIT_STAGE_RUN);
  search->kernel_count = count;
  search->kind_of = ARENA_NEW(arena, Kind *, count);
  search->ranks = ARENA_NEW(arena, uint32_t, count);
  search->sample_ns = ARENA_NEW(arena, uint64_t, count);
  search->defaults.least_ns = ARENA_NEW(arena, uint64_t, count);
  search->challenger.least_ns = ARENA_NEW(arena, uint64_t, count);
  Table by_key = {0};
  for (size_t i = 0; i < count; i++) {
    const char *key =
        winner_key(arena, frit_context_device(search->context),
                   frit_workload_kernel(search->defaults.workload, FRIT_STAGE_RUN, i));
    const void **slot = table_slot(arena, &by_key, key, strlen(key));
    if (!*slot) *slot = new_kind(search, i, key);
    search->kind_of[i] = (Kind *)*slot;
  }
}

/* An output that is not bound is left for the first run to report. */
static void list_outputs(Search *search) {
  const FritWorkload *workload = search->defaults.workload;
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  for (size_t i = 0; i < frit_desc_pack_count(interface, FRIT_DESTINATION); i++) {
    const FritTensorId id = frit_desc_pack_id(interface, FRIT_DESTINATION, i);
    Output output = {frit_tensor_pack_get(search->tensors, id),
                     frit_workload_find_tensor(workload, id)->name};
    if (!output.tensor) continue;
    output.expected = arena_allocate(&search->arena, bytes_of(&output), 1);
    output.found = arena_allocate(&search->arena, bytes_of(&output), 1);
    VECTOR_PUSH(&search->arena, &search->outputs, output);
  }
}

static FritStatus run_reference(Search *search) {
  TRY(run_contender(search, &search->defaults));
  for (size_t i = 0; i < search->outputs.count; i++) {
    const Output *output = &search->outputs.items[i];
    memcpy(output->expected, output->found, bytes_of(output));
  }
  return FRIT_OK;
}

static FritStatus run_search(Search *search) {
  if (setjmp(search->arena.escape)) return search->arena.status;
  const uint64_t start = clock_ns();
  TRY(build_contender(search, &search->defaults));
  TRY(frit_tuning_build(search->tuning, frit_context_device(search->context), search->graph,
                        search->options.build, &search->challenger.workload));
  list_kinds(search);
  list_outputs(search);
  TRY(run_reference(search));

  Kind **round = ARENA_NEW(&search->arena, Kind *, search->kinds.count);
  while (search->done < search->total && !search->is_stopped) {
    size_t count = 0;
    for (size_t i = 0; i < search->kinds.count; i++) {
      Kind *kind = search->kinds.items[i];
      if (kind->winner.searched < kind->candidate_count) round[count++] = kind;
    }
    TRY(try_kinds(search, round, count));
    search->is_stopped |= (clock_ns() - start) / NANOSECONDS_PER_MS >= search->options.budget_ms;
  }
  return FRIT_OK;
}

static void release_contender(Contender *contender) {
  frit_operator_destroy(contender->op);
  frit_workload_destroy(contender->workload);
}

FritStatus frit_tuning_search(FritTuning *tuning, FritContext *context,
                              const FritOperatorGraph *graph, const FritTensorPack *tensors,
                              const FritSearchOptions *options) {
  if (!tuning) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_search: `tuning` is NULL");
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_tuning_search: `context` is NULL");
  Search search = {.tuning = tuning, .context = context, .graph = graph, .tensors = tensors};
  TRY(sized_struct_read(options, "FritSearchOptions", sizeof(search.options), &search.options));
  if (!search.options.budget_ms) search.options.budget_ms = DEFAULT_BUDGET_MS;
  if (!search.options.max_candidates) search.options.max_candidates = DEFAULT_MAX_CANDIDATES;

  const FritStatus status = run_search(&search);
  release_contender(&search.challenger);
  release_contender(&search.defaults);
  arena_release(&search.arena);
  return status;
}
