/* Stating a case: its memory, its log, its leaves and its outputs. */
#include "harness/case.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "harness/image.h"
#include "reference/plain.h"

typedef struct Allocation {
  struct Allocation *next;
  max_align_t data[];
} Allocation;

void *case_allocate(Case *test, int64_t count, size_t size) {
  Allocation *allocation = calloc(1, sizeof(Allocation) + (size_t)count * size);
  if (!allocation) abort();
  allocation->next = test->allocations;
  test->allocations = allocation;
  return allocation->data;
}

char *case_format(Case *test, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int size = vsnprintf(NULL, 0, format, arguments) + 1;
  va_end(arguments);
  char *text = case_allocate(test, size, 1);
  va_start(arguments, format);
  (void)vsnprintf(text, (size_t)size, format, arguments);
  va_end(arguments);
  return text;
}

void case_log(Case *test, const char *format, ...) {
  const size_t start = test->log_size;
  va_list arguments;
  va_start(arguments, format);
  (void)vfprintf(test->log, format, arguments);
  va_end(arguments);
  (void)fflush(test->log);
  if (test_settings()->is_verbose) printf("%s", test->log_text + start);
}

static jmp_buf *catcher;
static const char *caught;

void case_fail(Case *test, const char *message) {
  caught = case_format(test, "%s\n%s", message, test->log_text);
  if (catcher) longjmp(*catcher, 1);
  ck_abort_msg("%s", caught);
  abort();
}

const char *case_failure(void (*body)(void *), void *context) {
  jmp_buf escape;
  caught = NULL;
  catcher = &escape;
  if (!setjmp(escape)) body(context);
  catcher = NULL;
  return caught;
}

Case *case_open(Setup setup) {
  Case *test = calloc(1, sizeof(Case));
  ck_assert_ptr_nonnull(test);
  *test = (Case){.setup = setup, .random = {setup.seed}, .graph = frit_graph_create()};
  test->log = open_memstream(&test->log_text, &test->log_size);
  case_log(test, "graph of seed %llu:\n", (unsigned long long)setup.seed);
  return test;
}

void case_close(Case *test) {
  while (test->allocations) {
    Allocation *next = test->allocations->next;
    free(test->allocations);
    test->allocations = next;
  }
  (void)fclose(test->log);
  free(test->log_text);
  frit_graph_destroy(test->graph);
  free(test);
}

void case_use_type(Case *test, FritType type) {
  if (format_of(type)->bits < 64) return;
  test->needed_features |= is_real(type) ? FRIT_FEATURE_FLOAT64 : FRIT_FEATURE_INT64;
}

static void add_binding(Case *test, Binding binding) {
  Binding **link = &test->bindings;
  while (*link) link = &(*link)->next;
  *link = case_allocate(test, 1, sizeof(Binding));
  **link = binding;
}

static Number random_element(Random *random, const Leaf *leaf) {
  Domain domain = leaf->domain;
  if (domain.low == 0 && domain.high == 0) {
    domain = is_real(leaf->type) ? (Domain){-1, 1} : (Domain){-9, 9};
  }
  if (is_real(leaf->type)) {
    const double real = random_real(random, domain.low, domain.high);
    return leaf->is_coarse ? rint(real / COARSE_STEP) * COARSE_STEP : real;
  }
  const Wide low = (Wide)ceill(fmaxl(domain.low, range_of(leaf->type).low));
  const Wide high = (Wide)fminl(domain.high, range_of(leaf->type).high);
  return (Number)(low + (Wide)random_bits(random) % (high - low + 1));
}

static Twin *new_leaf(Case *test, FritType type, Sizes shape) {
  case_use_type(test, type);
  return plain_new(&(Twin){.owner = test}, type, shape);
}

static const char *layout_text(Case *test, const char *what, Layout layout) {
  static const char *const NAMES[LAYOUT_COUNT] = {"dense",  "channels-last", "column-major",
                                                  "gapped", "spread",        "misaligned"};
  return layout == DENSE ? what : case_format(test, "%s, %s", what, NAMES[layout]);
}

Twin *case_leaf(Case *test, Leaf leaf) {
  static const char *const SOURCES[] = {"input", "constant", "constant at prepare"};
  Twin *twin = new_leaf(test, leaf.type, leaf.shape);
  for (int64_t i = 0; i < twin->count; i++) {
    const Number number =
        i < leaf.value_count ? leaf.values[i] : random_element(&test->random, &leaf);
    twin->elements[i] = exactly(number_as(leaf.type, number));
  }
  for (int i = 0; i < leaf.non_finite_count && is_real(leaf.type) && twin->count > 1; i++) {
    static const Number NON_FINITE[] = {NAN, INFINITY, -INFINITY};
    const int position = random_integer(&test->random, 0, (int)twin->count - 1);
    twin->elements[position] = exactly(RANDOM_ITEM(&test->random, NON_FINITE));
  }
  const Source source = case_is_evaluated(test) ? FROM_CONSTANT : leaf.source;
  const FritTensorDesc desc = desc_of(twin, leaf.layout);
  const void *data = source == FROM_CONSTANT ? image_of(twin, &desc, 0, true).bytes : NULL;
  const FritValue value = source == FROM_INPUT ? frit_input(test->graph, NULL, &desc)
                                               : frit_constant(test->graph, NULL, &desc, data);
  const char *call = layout_text(test, SOURCES[leaf.source], leaf.layout);
  twin = plain_finish(twin, leaf.type, value, call, OPERANDS(NULL));
  if (source != FROM_CONSTANT) {
    add_binding(test, (Binding){value, desc, twin, .is_for_prepare = source == FROM_PREPARE});
  }
  return twin;
}

Twin *case_fill(Case *test, FritType type, Sizes shape, double number) {
  Twin *twin = new_leaf(test, type, shape);
  for (int64_t i = 0; i < twin->count; i++) twin->elements[i] = exactly(number_as(type, number));
  const FritValue value = shape.rank ? frit_fill(test->graph, type, ints_of(&shape), number)
                                     : frit_scalar(test->graph, type, number);
  return plain_finish(twin, type, value, case_format(test, "fill(%g)", number), OPERANDS(NULL));
}

Twin *case_iota(Case *test, FritType type, int64_t count) {
  Twin *twin = new_leaf(test, type, (Sizes)SIZES(count));
  for (int64_t i = 0; i < count; i++) twin->elements[i] = exactly(i);
  return plain_finish(twin, type, frit_iota(test->graph, type, count), "iota", OPERANDS(NULL));
}

/* Whether enough of its intervals are narrow, beside its largest element, to catch a fault. */
static bool is_telling(const Twin *twin) {
  enum { ENOUGH = 1000, WIDTHS_IN_LARGEST = 8 };
  Number largest = 0;
  for (int64_t i = 0; i < twin->count; i++) {
    const Interval element = twin->elements[i];
    if (isfinite(element.low) && isfinite(element.high)) {
      largest = fmaxl(largest, fabsl(element.low + element.high) / 2);
    }
  }
  int64_t narrow = 0;
  for (int64_t i = 0; i < twin->count && narrow < ENOUGH; i++) {
    const Interval element = rounded(twin->type, twin->elements[i]);
    const Number width = element.high - element.low;
    narrow += is_exact(element) || width * WIDTHS_IN_LARGEST <= largest || width < 1e-5;
  }
  return narrow == ENOUGH || 2 * narrow >= twin->count;
}

void case_output_as(Twin *twin, Layout layout) {
  Case *test = twin->owner;
  const FritTensorDesc desc = desc_of(twin, layout);
  const FritTensorId id = layout == DENSE ? frit_output(test->graph, NULL, twin->value)
                                          : frit_output_as(test->graph, NULL, twin->value, &desc);
  case_log(test, "%s: v%u\n", layout_text(test, "output", layout), twin->value);
  if (frit_graph_status(test->graph) != FRIT_OK) CASE_FAIL(test, "%s", frit_last_error());
  test->output_count++;
  test->loose_output_count += !is_telling(twin);
  if (test->loose_output_count && !test->setup.may_be_loose) {
    CASE_FAIL(test, "the reference is too loose to test v%u", twin->value);
  }
  add_binding(test, (Binding){id, desc, twin, .is_output = true});
}

void case_output(Twin *twin) { case_output_as(twin, DENSE); }

void case_expect(Twin *twin, const double *values, int count) {
  ck_assert_int_eq(twin->count, count);
  for (int i = 0; i < count; i++) {
    const Interval near = widened(twin->elements[i], 1e-5, 1e-5);
    const bool is_near =
        isnan(values[i]) ? is_nan(near) : near.low <= values[i] && values[i] <= near.high;
    if (is_near && !is_unknown(near)) continue;
    CASE_FAIL(twin->owner, "the reference has %Lg to %Lg for element %d of v%u, not %g",
              twin->elements[i].low, twin->elements[i].high, i, twin->value, values[i]);
  }
  case_output(twin);
}
