/* Random graphs. `--seeds FIRST:N` tries others, and a failure prints its seed and its graph. */
#include "harness/generator.h"

static void run_seed(uint64_t seed) {
  Case *test = generate_case(seed, false);
  Run run = {.no_fusion = random_one_in(&test->random, 8)};
  if (random_one_in(&test->random, 2)) {
    run.variant = (Variant)random_integer(&test->random, 0, variant_without(FRIT_FEATURE_FLOAT16));
  }
  case_finish(test, run);
}

TEST_LOOP(graphs_on_the_host, ON_HOST | SEEDED, 200) { run_seed(test_settings()->first_seed + _i); }

TEST_LOOP(graphs, ON_DEVICES | SEEDED | SAMPLED, 50) { run_seed(test_settings()->first_seed + _i); }

TEST_LOOP(plans, ON_HOST | SEEDED, 150) {
  Case *test = generate_case(test_settings()->first_seed + _i, true);
  for (size_t i = 0; frit_target_preset_name(i); i++) {
    const FritTarget *target = frit_target_preset(frit_target_preset_name(i));
    FritWorkload *first = case_plan(test, target, (Run){0});
    FritWorkload *second = case_plan(test, target, (Run){0});
    if (!frit_workload_equal(first, second)) CASE_FAIL(test, "two builds differ");
    frit_workload_destroy(first);
    frit_workload_destroy(second);
    frit_workload_destroy(case_plan(test, target, (Run){.no_fusion = true}));
  }
  case_close(test);
}
