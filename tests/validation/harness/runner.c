/* The validation program: reads the command line, and hands the chosen tests to Check. */
#include "harness/runner.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frit/target.h"
#include "harness/device.h"

enum { MAX_PLACES = 8, NAME_SIZE = 256, EXIT_USAGE = 2, HOST_TIMEOUT_SECONDS = 300 };

/* CPU drivers compile slowly. Primes, so that a sample follows no table's order. */
enum { QUICK_SAMPLE = 11, FULL_SAMPLE = 5 };

/* A failure may hold a whole graph. */
enum { MESSAGE_BYTES = 1 << 16 };

static const char USAGE[] =
    "Usage: %s [OPTION]... [PATTERN]...\n"
    "Runs the tests whose suite/test:round matches a pattern, such as 'matmul/*', or all.\n"
    "  --on PLACE        host, opencl[:N] or vulkan[:N]; may be repeated (default: all three)\n"
    "  --full            add the tests that the quick run leaves out\n"
    "  --heavy           add the sizes that need a GPU\n"
    "  --sample N        on a device, run one round in N of the long tables (default: 11;\n"
    "                    5 with --full; 1 with --heavy, --seeds or a pattern)\n"
    "  --shard I/N       run every Nth test, from the Ith; I is 0 to N - 1\n"
    "  --seeds FIRST:N   make the random graphs of N seeds, in place of the fixed set\n"
    "  --steps N         give a random graph at most N steps, from 2 on\n"
    "  --without FEATURE plan each graph without it, as in --without subgroups; may be repeated.\n"
    "                    \"all\" also takes the least limits that the specification allows\n"
    "  --list            print the tests' names, and run none\n"
    "  --verbose         print each graph and its kernels\n"
    "CK_FORK=yes gives each test on a device a process of its own, as host tests have.\n";

typedef struct Selection {
  const char *places[MAX_PLACES];
  int place_count;
  char **patterns;
  int pattern_count;
  bool *has_matched; /* For each pattern. */
  long shard;
  long shard_count;
  long matched; /* So far, in all shards. */
  long sample;
  long offered; /* To the sample so far, in this place. */
  bool is_listing;
  bool wants_help;
} Selection;

static Test *tests;
static Settings settings;

const Settings *test_settings(void) { return &settings; }

static bool comes_before(const Test *a, const Test *b) {
  const int order = strcmp(a->check.file, b->check.file);
  return order != 0 ? order < 0 : a->check.line < b->check.line;
}

/* The list is sorted, so that shards do not depend on the order of linking. */
void test_register(Test *test) {
  Test **link = &tests;
  while (*link && comes_before(*link, test)) link = &(*link)->next;
  test->next = *link;
  *link = test;
}

static Place place_named(const char *name) {
  if (strcmp(name, "host") == 0) return ON_HOST;
  if (fnmatch("opencl*", name, 0) == 0) return ON_OPENCL;
  return fnmatch("vulkan*", name, 0) == 0 ? ON_VULKAN : 0;
}

static bool read_pair(const char *text, char separator, long *first, long *second) {
  char *end = NULL;
  *first = strtol(text, &end, 0);
  if (end == text || *end != separator) return false;
  *second = strtol(end + 1, &end, 0);
  return *end == '\0' && *first >= 0 && *second > 0;
}

static bool read_seeds(const char *text) {
  long first = 0;
  long count = 0;
  if (!read_pair(text, ':', &first, &count)) return false;
  settings.first_seed = (uint64_t)first;
  settings.seed_count = (int)count;
  return true;
}

static bool read_feature(const char *name) {
  uint32_t bits = strcmp(name, "all") == 0 ? UINT32_MAX : 0;
  for (FritFeature feature = 1; frit_feature_name(feature); feature <<= 1) {
    if (strcmp(name, frit_feature_name(feature)) == 0) bits = feature;
  }
  settings.lacked_features |= bits;
  return bits != 0;
}

static bool read_option(int option, Selection *selection) {
  switch (option) {
    case 'o':
      if (!place_named(optarg) || selection->place_count == MAX_PLACES) return false;
      selection->places[selection->place_count++] = optarg;
      return true;
    case 's':
      return read_pair(optarg, '/', &selection->shard, &selection->shard_count) &&
             selection->shard < selection->shard_count;
    case 'n': selection->sample = strtol(optarg, NULL, 0); return selection->sample > 0;
    case 'r': return read_seeds(optarg);
    case 'p': settings.max_steps = (int)strtol(optarg, NULL, 0); return settings.max_steps >= 2;
    case 'w': return read_feature(optarg);
    case 'f': settings.is_full = true; return true;
    case 'h': settings.is_heavy = true; return true;
    case 'v': settings.is_verbose = true; return true;
    case 'l': selection->is_listing = true; return true;
    case 'u': selection->wants_help = true; return true;
    default: return false;
  }
}

static long default_sample(const Selection *selection) {
  if (selection->pattern_count > 0 || settings.is_heavy || settings.seed_count > 0) return 1;
  return settings.is_full ? FULL_SAMPLE : QUICK_SAMPLE;
}

static bool read_command_line(int count, char **arguments, Selection *selection) {
  static const struct option OPTIONS[] = {
      {"on", required_argument, NULL, 'o'},      {"shard", required_argument, NULL, 's'},
      {"seeds", required_argument, NULL, 'r'},   {"steps", required_argument, NULL, 'p'},
      {"without", required_argument, NULL, 'w'}, {"full", no_argument, NULL, 'f'},
      {"heavy", no_argument, NULL, 'h'},         {"verbose", no_argument, NULL, 'v'},
      {"list", no_argument, NULL, 'l'},          {"sample", required_argument, NULL, 'n'},
      {"help", no_argument, NULL, 'u'},          {0},
  };
  for (int option = 0; (option = getopt_long(count, arguments, "", OPTIONS, NULL)) != -1;) {
    if (!read_option(option, selection)) return false;
  }
  selection->patterns = arguments + optind;
  selection->pattern_count = count - optind;
  if (selection->sample == 0) selection->sample = default_sample(selection);
  return true;
}

static bool runs_here(const Test *test) {
  if (!(test->places & settings.place)) return false;
  if (test->places & ONLY_HEAVY) return settings.is_heavy;
  return !(test->places & ONLY_FULL) || settings.is_full || settings.place == ON_HOST;
}

/* The two back ends take different rounds. */
static bool is_in_sample(Selection *selection, const Test *test) {
  if (!(test->places & SAMPLED) || settings.place == ON_HOST) return true;
  return (selection->offered++ + (settings.place == ON_VULKAN)) % selection->sample == 0;
}

static void format_name(const Test *test, int round, char name[NAME_SIZE]) {
  const char *slash = strrchr(test->check.file, '/');
  const char *file = slash ? slash + 1 : test->check.file;
  (void)snprintf(name, NAME_SIZE, "%.*s/%s:%d", (int)strcspn(file, "."), file, test->check.name,
                 round);
}

static bool is_selected(Selection *selection, const char *name) {
  bool matches = selection->pattern_count == 0;
  for (int i = 0; i < selection->pattern_count; i++) {
    if (fnmatch(selection->patterns[i], name, 0) == 0) matches = selection->has_matched[i] = true;
  }
  return matches && selection->matched++ % selection->shard_count == selection->shard;
}

static void add_tests(Selection *selection, TCase *chosen) {
  for (const Test *test = tests; test; test = test->next) {
    if (!runs_here(test) || (test->places & ONLY_NAMED && !selection->pattern_count)) continue;
    const bool takes_seeds = (test->places & SEEDED) && settings.seed_count > 0;
    const int count = takes_seeds ? settings.seed_count : test->count;
    for (int round = 0; round < count; round++) {
      char name[NAME_SIZE];
      format_name(test, round, name);
      if (!is_in_sample(selection, test) || !is_selected(selection, name)) continue;
      if (selection->is_listing) printf("%s %s\n", settings.device, name);
      tcase_add_loop_test(chosen, &test->check, round, round + 1);
    }
  }
}

/* Returns the number of failures. */
static int run_place(Selection *selection, const char *place) {
  settings.place = place_named(place);
  settings.device = place;
  selection->offered = 0;
  TCase *chosen = tcase_create(place);
  tcase_set_timeout(chosen, HOST_TIMEOUT_SECONDS);
  add_tests(selection, chosen);
  Suite *suite = suite_create(place);
  suite_add_tcase(suite, chosen);
  SRunner *runner = srunner_create(suite);
  /* A driver does not survive a fork, and opening one for each test is slow. */
  if (settings.place != ON_HOST && !getenv("CK_FORK")) srunner_set_fork_status(runner, CK_NOFORK);
  if (!selection->is_listing) srunner_run_all(runner, CK_ENV);
  const int failures = srunner_ntests_failed(runner);
  srunner_free(runner);
  test_context_close();
  return failures;
}

/* Else a test that was renamed would drop out of a script's list unnoticed. */
static bool each_pattern_matched(const Selection *selection) {
  for (int i = 0; i < selection->pattern_count; i++) {
    if (selection->has_matched[i]) continue;
    (void)fprintf(stderr, "No test matches '%s'.\n", selection->patterns[i]);
    return false;
  }
  return true;
}

int main(int count, char **arguments) {
  Selection selection = {.places = {"host", "opencl", "vulkan"}, .shard_count = 1};
  if (!read_command_line(count, arguments, &selection)) {
    (void)fprintf(stderr, USAGE, arguments[0]);
    return EXIT_USAGE;
  }
  if (selection.wants_help) {
    printf(USAGE, arguments[0]);
    return EXIT_SUCCESS;
  }
  (void)setvbuf(stdout, NULL, _IOLBF, 0);
  check_set_max_msg_size(MESSAGE_BYTES);
  selection.has_matched = calloc((size_t)count, sizeof(bool));
  if (!selection.has_matched) abort();
  int failures = 0;
  const int place_count = selection.place_count > 0 ? selection.place_count : 3;
  for (int i = 0; i < place_count; i++) failures += run_place(&selection, selection.places[i]);
  const bool is_complete = each_pattern_matched(&selection);
  free(selection.has_matched);
  if (!is_complete || selection.matched == 0) return EXIT_USAGE;
  return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
