/* Random graphs. `--seeds FIRST:N` tries others, and a failure prints its seed and a smaller graph
 * that fails too. */
#include <string.h>

#include "generator/generator.h"

static void run_recipe(void *recipe) {
  Run run;
  Case *test = generate_case(*(const Recipe *)recipe, &run);
  case_finish(test, run);
}

static bool fails(Recipe recipe) { return case_failure(run_recipe, &recipe) != NULL; }

static FritType type_of_round(int round) {
  static const FritType TYPES[] = {FRIT_F32, FRIT_F16, ANY_TYPE};
  return TYPES[(test_settings()->first_seed + round) % LENGTH(TYPES)];
}

static void run_round(int round, FritType type) {
  Recipe recipe = {.seed = test_settings()->first_seed + round, .type = type};
  const char *failure = case_failure(run_recipe, &recipe);
  if (!failure) return;
  recipe = shrink_recipe(recipe, fails);
  run_recipe(&recipe);
  ck_abort_msg("this failed only once: %s", failure);
}

TEST_LOOP(graphs_in_f32, ON_DEVICES | SEEDED | SAMPLED, 20) { run_round(_i, FRIT_F32); }
TEST_LOOP(graphs_in_f16, ON_DEVICES | SEEDED | SAMPLED, 20) { run_round(_i, FRIT_F16); }
TEST_LOOP(graphs_in_any_type, ON_DEVICES | SEEDED | SAMPLED, 20) { run_round(_i, ANY_TYPE); }
TEST_LOOP(graphs_on_the_host, ON_HOST | SEEDED, 200) { run_round(_i, type_of_round(_i)); }

TEST_LOOP(plans, ON_HOST | SEEDED, 150) {
  const uint64_t seed = test_settings()->first_seed + _i;
  Run run;
  Case *test = generate_case((Recipe){seed, type_of_round(_i), .is_planned = true}, &run);
  for (size_t i = 0; frit_target_preset_name(i); i++) {
    const FritTarget *target = frit_target_preset(frit_target_preset_name(i));
    FritWorkload *first = case_plan(test, target, (Run){.tile = run.tile});
    FritWorkload *second = case_plan(test, target, (Run){.tile = run.tile});
    if (!frit_workload_equal(first, second)) CASE_FAIL(test, "two builds differ");
    frit_workload_destroy(first);
    frit_workload_destroy(second);
    frit_workload_destroy(case_plan(test, target, (Run){.no_fusion = true}));
  }
  case_close(test);
}

/* A random graph may have loose outputs, which pass whatever they hold. */
TEST(few_outputs_are_loose, ON_HOST) {
  enum { GRAPHS = 150, OUTPUTS_PER_LOOSE_ONE = 10 };
  int outputs = 0;
  int loose = 0;
  for (int i = 0; i < GRAPHS; i++) {
    Run run;
    Case *test = generate_case((Recipe){(uint64_t)i, i % 2 ? FRIT_F16 : FRIT_F32}, &run);
    outputs += test->output_count;
    loose += test->loose_output_count;
    case_close(test);
  }
  ck_assert_int_lt((intmax_t)loose * OUTPUTS_PER_LOOSE_ONE, outputs);
}

/* The number of a graph's values if it has a softmax, and else zero. */
static int values_with_softmax(Recipe recipe) {
  Run run;
  Case *test = generate_case(recipe, &run);
  int count = 0;
  for (const char *line = test->log_text; (line = strstr(line, "\nv")); line++) count++;
  if (!strstr(test->log_text, "softmax")) count = 0;
  case_close(test);
  return count;
}

static bool has_softmax(Recipe recipe) { return values_with_softmax(recipe) > 0; }

TEST(a_graph_shrinks_to_its_cause, ON_HOST) {
  enum { LARGE = 20, SMALL = 6 };
  Recipe recipe = {.type = FRIT_F32};
  while (values_with_softmax(recipe) < LARGE) recipe.seed++;
  const int shrunk = values_with_softmax(shrink_recipe(recipe, has_softmax));
  ck_assert_msg(0 < shrunk && shrunk <= SMALL, "%d values are left", shrunk);
}
