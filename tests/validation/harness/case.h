/* A case: a graph of twins, which is run and compared with the reference.
 *
 *   Case *test = case_open((Setup){0});
 *   Twin *x = INPUT(test, FRIT_F16, SIZES(33, 17), .layout = GAPPED);
 *   case_output(twin_relu(twin_matmul(x, CONSTANT(test, FRIT_F16, SIZES(17, 35)))));
 *   case_run(test, (Run){.kernels = 1});
 *   case_close(test);
 *
 * A failure prints the graph and its kernels. */
#ifndef FRIT_TESTS_CASE_H
#define FRIT_TESTS_CASE_H

#include <stdio.h>

#include "frit/workload.h"
#include "harness/random.h"
#include "harness/runner.h"
#include "reference/twin.h"

typedef enum Layout {
  DENSE,
  CHANNELS_LAST,
  COLUMN_MAJOR,
  GAPPED,     /* Three unused elements follow each row. */
  SPREAD,     /* One follows each element. */
  MISALIGNED, /* Dense, at a place that is aligned for one element alone. */
  LAYOUT_COUNT,
} Layout;

typedef enum Source {
  FROM_INPUT,
  FROM_CONSTANT,
  FROM_PREPARE, /* A constant whose data comes at `prepare`. */
} Source;

/* An input or a constant. */
typedef struct Leaf {
  Source source;
  FritType type;
  Sizes shape;
  Layout layout;
  Domain domain;        /* Of its random elements: by default ±1, or ±9 for integers. */
  bool is_coarse;       /* They are multiples of COARSE_STEP. */
  const Number *values; /* In place of the first `value_count` of them. */
  int64_t value_count;
  int non_finite_count; /* So many of a float's elements, anywhere, are NaN or infinite. */
} Leaf;

/* Each value of an integer type. */
#define ALL_INTEGERS ((Domain){-INFINITY, INFINITY})

#define VALUES(...) \
  .values = (const Number[]){__VA_ARGS__}, .value_count = LENGTH(((const Number[]){__VA_ARGS__}))

/* The shape comes first, and then any other fields of a Leaf. */
#define LEAF(owner, from, element_type, ...) \
  case_leaf(owner, (Leaf){.source = (from), .type = (element_type), .shape = __VA_ARGS__})
#define INPUT(owner, element_type, ...) LEAF(owner, FROM_INPUT, element_type, __VA_ARGS__)
#define F32(owner, ...) INPUT(owner, FRIT_F32, __VA_ARGS__)
#define CONSTANT(owner, element_type, ...) LEAF(owner, FROM_CONSTANT, element_type, __VA_ARGS__)

typedef struct Setup {
  uint64_t seed;
  bool narrows;    /* It is built with FRIT_PRECISION_F16. */
  bool is_planned; /* It is built for presets and never run, so on the host it keeps its inputs. */
  bool may_be_loose; /* An output whose intervals are too wide to say much is no failure. */
} Setup;

/* A tensor that a run or `prepare` binds. */
typedef struct Binding {
  FritTensorId id;
  FritTensorDesc desc;
  const Twin *twin;
  bool is_output;
  bool is_for_prepare;
  struct Binding *next;
} Binding;

struct Case {
  Setup setup;
  Random random;
  FritOperatorGraph *graph;
  Binding *bindings;
  int output_count;
  int loose_output_count;   /* Of those, the ones whose intervals are too wide to say much. */
  uint32_t needed_features; /* For its 64-bit types. */
  FILE *log;
  char *log_text;
  size_t log_size;
  struct Allocation *allocations;
};

Case *case_open(Setup setup);
void case_close(Case *test);

Twin *case_leaf(Case *test, Leaf leaf);
Twin *case_fill(Case *test, FritType type, Sizes shape, double number);
Twin *case_iota(Case *test, FritType type, int64_t count);
void case_output(Twin *twin);
void case_output_as(Twin *twin, Layout layout);

/* An output whose elements the test knows to about six digits, which checks the reference too. */
void case_expect(Twin *twin, const double *values, int count);
#define EXPECT(twin, ...) \
  case_expect(twin, (const double[]){__VA_ARGS__}, LENGTH(((const double[]){__VA_ARGS__})))

/* The device's target, or a copy that is cut down or that leads to other tiles. */
typedef enum Variant {
  AS_IT_IS,
  AS_LARGE_GPU,        /* Many units, which small tiles and splits must fill. */
  AS_SMALL_GPU,        /* One unit, so the largest tiles. */
  AS_MINIMUM,          /* No features, and the least limits that the specification allows. */
  WITH_SMALL_BINDINGS, /* If it has buffer addresses, so that all but tiny tensors need them. */
  WITHOUT_MATRICES,
  WITHOUT_FIRST_FEATURE, /* And so on for each bit of FritFeature. */
} Variant;

static inline Variant variant_without(FritFeature feature) {
  return (Variant)(WITHOUT_FIRST_FEATURE + __builtin_ctz(feature));
}

typedef struct Run {
  bool no_fusion;
  Variant variant;
  int kernels;            /* If not zero, the most that a run may have before splits. */
  bool is_split;          /* The planner must split a sum. */
  uint32_t features;      /* Some kernel must use each of these that the target has. */
  uint32_t kept_features; /* The variant leaves these alone. */
  uint32_t split_rank;
  int tile; /* The rank of each kernel's candidate, counting on from the first after the last. */
} Run;

/* The device's target, as the run's variant has it. */
FritTarget case_target(const Case *test, Run run);

/* Builds the graph and checks its plan. NULL if it is refused with a message that names a 64-bit
 * type which the case has and the target lacks. Any other refusal is a failure. */
FritWorkload *case_plan(Case *test, const FritTarget *target, Run run);

/* On the host, evaluates the outputs. On a device, builds the graph and checks its plan, runs it
 * three times between guard bytes, and demands right outputs, the same bits each time, and every
 * other byte untouched. If `case_plan` gives NULL, it prints that the case was skipped. */
void case_run(Case *test, Run run);

/* Runs and closes. The second also runs without fusion, and the third on every variant. */
void case_finish(Case *test, Run run);
void case_finish_both_ways(Case *test, Run run);
void case_finish_on_variants(Case *test, Run run);

/* The host evaluator computes only what depends on no input, so such a case has none. */
static inline bool case_is_evaluated(const Case *test) {
  return test_settings()->place == ON_HOST && !test->setup.is_planned;
}

/* GLSL has none of these for f64, so Frit refuses them there. */
static inline bool is_transcendental(FritOp op) { return op == FRIT_OP_POW || op >= FRIT_OP_EXP; }
static inline bool has_transcendentals(FritType type) {
  return type != FRIT_F64 || test_settings()->place != ON_VULKAN;
}

/* For the harness and the reference. Memory is zeroed, and lasts as long as the case. */
void *case_allocate(Case *test, int64_t count, size_t size);
char *case_format(Case *test, const char *format, ...) __attribute__((format(printf, 2, 3)));
void case_log(Case *test, const char *format, ...) __attribute__((format(printf, 2, 3)));
void case_use_type(Case *test, FritType type);

_Noreturn void case_fail(Case *test, const char *message);
#define CASE_FAIL(test, ...) case_fail(test, case_format(test, __VA_ARGS__))

/* Runs `body`, and gives the message of a case that fails in it, or NULL. The test goes on, and
 * what that case held is lost. */
const char *case_failure(void (*body)(void *), void *context);

#endif
