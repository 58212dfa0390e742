/* Declares tests. A test registers itself, and its file's name is its suite's, so adding one means
 * editing no list. The body sees `_i`, from 0 to `count` - 1. Each round is selected, sharded and
 * reported on its own. */
#ifndef FRIT_TESTS_RUNNER_H
#define FRIT_TESTS_RUNNER_H

#include <check.h>
#include <stdbool.h>
#include <stdint.h>

#include "frit/status.h"

/* Where a test runs. */
typedef enum Place {
  ON_HOST = 1 << 0, /* With no device. A graph is run by the host evaluator. */
  ON_OPENCL = 1 << 1,
  ON_VULKAN = 1 << 2,
  ON_DEVICES = ON_OPENCL | ON_VULKAN,
  ON_ALL = ON_HOST | ON_DEVICES,
  /* These qualify the places above. */
  ONLY_FULL = 1 << 3,  /* Left out of the quick run on a device. */
  ONLY_HEAVY = 1 << 4, /* Too large for a CPU driver: run with --heavy. */
  SEEDED = 1 << 5,     /* --seeds sets the number of rounds. */
  SAMPLED = 1 << 6,    /* On a device, --sample takes only some of its rounds. */
  ONLY_NAMED = 1 << 7, /* Run only if a pattern selects it. */
} Place;

typedef struct Test {
  TTest check;
  unsigned places;
  int count;
  struct Test *next;
} Test;

void test_register(Test *test);

#define TEST_LOOP(name, places, count)                                                  \
  static void name(int _i);                                                             \
  __attribute__((constructor)) static void register_##name(void) {                      \
    static Test test = {{#name, name, __FILE__, __LINE__}, places, (int)(count), NULL}; \
    test_register(&test);                                                               \
  }                                                                                     \
  static void name(int _i __attribute__((unused)))

#define TEST(name, places) TEST_LOOP(name, places, 1)

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Fails with the library's message unless `call` gives `expected`. */
#define ASSERT_STATUS(call, expected)                                      \
  do {                                                                     \
    const FritStatus given_status = (call);                                \
    ck_assert_msg(given_status == (expected), "%s gave \"%s\": %s", #call, \
                  frit_status_name(given_status), frit_last_error());      \
  } while (0)

#define ASSERT_OK(call) ASSERT_STATUS(call, FRIT_OK)

/* What the command line chose. */
typedef struct Settings {
  Place place;        /* Of the running test: ON_HOST, ON_OPENCL or ON_VULKAN. */
  const char *device; /* Its device as given, such as "vulkan:1". */
  bool is_full;
  bool is_heavy;
  bool is_verbose;
  uint32_t lacked_features; /* Left out of each target. With all bits, its limits are the least. */
  uint64_t first_seed;      /* Of the random graphs. */
  int max_steps;            /* Of a random graph, or zero. */
  int seed_count;           /* Zero means the fixed set. */
} Settings;

const Settings *test_settings(void);

#endif
