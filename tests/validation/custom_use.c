/* Custom components as a program meets them: refusals, compile errors, files and caches. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/codegen/custom_log.h"
#include "runtime_fixture.h"

enum { X = 1, GAIN }; /* The ids of a graph's inputs. */

#define ONE_TO_ONE FRIT_CUSTOM_INPUTS({"x", X}), FRIT_CUSTOM_OUTPUTS({"y"})
#define MINE(...) FRIT_CUSTOM_COMPONENT(.name = "mine", __VA_ARGS__)

static FritOperatorGraph *open_graph(void) {
  FritOperatorGraph *graph = frit_graph_create();
  ck_assert_uint_eq(frit_input(graph, "x", &FIXTURE_DESC), X);
  ck_assert_uint_eq(frit_input(graph, "gain", &FRIT_DESC(FRIT_F32, 1)), GAIN);
  return graph;
}

/* With NULL for `workload`, only its status is wanted. */
static FritStatus build(const FritCustomComponent *component, const FritTarget *target,
                        FritWorkload **workload) {
  FritOperatorGraph *graph = open_graph();
  frit_output(graph, "y",
              frit_elementwise(graph, FRIT_OP_NEG, frit_custom(graph, component, NULL), FRIT_NONE,
                               FRIT_NONE));
  FritWorkload *built = NULL;
  const FritStatus status = frit_workload_build(graph, target, NULL, &built);
  frit_graph_destroy(graph);
  if (workload) *workload = built;
  if (!workload) frit_workload_destroy(built);
  return status;
}

#define ASSERT_BUILD_FAILS(component, status, words) \
  ASSERT_REFUSED(build(component, frit_target_preset("vulkan-minimum"), NULL), status, words)
#define ASSERT_INVALID(component, words) ASSERT_BUILD_FAILS(component, FRIT_ERROR_INVALID, words)

TEST(a_bad_component_is_refused, ON_HOST) {
  ASSERT_INVALID(NULL, "component is NULL");
  ASSERT_INVALID(FRIT_CUSTOM_COMPONENT(.name = "a\"\n#b", .source = "", ONE_TO_ONE), "a letter");
  ASSERT_INVALID(MINE(ONE_TO_ONE), "node \"mine_1\" (mine): its source is NULL");
  ASSERT_INVALID(MINE(.source = ""), "number of outputs");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, .object_count = 1), "is NULL");
  ASSERT_INVALID(MINE(.source = "", FRIT_CUSTOM_OUTPUTS({"y"})), "y needs a descriptor");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_PARAMETERS({"x"})), "used twice");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_PARAMETERS({"io"})), "Frit defines");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_PARAMETERS({"a", .value = X})),
                 "a is f32[64], but must have one element");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_OBJECTS({"a"})), "data of a is NULL");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_SHARED({"a", FRIT_F16, 4})),
                 "32 or 64");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, .features = FRIT_FEATURE_PTX_MMA), "no features");
  ASSERT_INVALID(MINE(.source = "", ONE_TO_ONE, .grid = {3}, .group_size = {16}),
                 "has 48 threads along axis 0, but its automatic tensors need 64");
  const FritTensorDesc *three = &FRIT_DESC(FRIT_F32, 3);
  ASSERT_INVALID(
      MINE(.source = "", FRIT_CUSTOM_INPUTS({"x", X}), FRIT_CUSTOM_OUTPUTS({"y", three})),
      "x is f32[64], which does not broadcast to [3]");
  ASSERT_INVALID(
      MINE(.source = "", FRIT_CUSTOM_INPUTS({"x", X}), FRIT_CUSTOM_OUTPUTS({"y"}, {"z", three})),
      "must have one");
}

TEST(a_component_beyond_its_target_is_unsupported, ON_HOST) {
  ASSERT_BUILD_FAILS(MINE(.source = "", ONE_TO_ONE, .group_size = {16, 16}), FRIT_ERROR_UNSUPPORTED,
                     "\"mine_1\" has 256 threads, but the target allows 128");
  ASSERT_BUILD_FAILS(MINE(.source = "", ONE_TO_ONE, FRIT_CUSTOM_SHARED({"a", FRIT_U32, 4097})),
                     FRIT_ERROR_UNSUPPORTED, "16388 shared bytes");
  ASSERT_BUILD_FAILS(MINE(.source = "", ONE_TO_ONE, .features = FRIT_FEATURE_INT64),
                     FRIT_ERROR_UNSUPPORTED, "\"mine_1\" needs int64");
  ASSERT_BUILD_FAILS(MINE(.source = "", ONE_TO_ONE, .grid = {UINT32_MAX, UINT32_MAX}),
                     FRIT_ERROR_UNSUPPORTED, "32 bits");
}

TEST(the_host_does_not_evaluate_a_component, ON_HOST) {
  FritOperatorGraph *graph = open_graph();
  const FritValue one = frit_custom(
      graph, MINE(.source = "y = 1;", FRIT_CUSTOM_OUTPUTS({"y", &FRIT_DESC(FRIT_F32, 1)})), NULL);
  float number = 0;
  ck_assert(one != FRIT_NONE && !frit_value_is_known(graph, one));
  ASSERT_REFUSED(frit_value_evaluate(graph, one, &number, sizeof(number)), FRIT_ERROR_INVALID,
                 "only a device");
  frit_graph_destroy(graph);
}

static void assert_compile_error(const FritCustomComponent *component, const char *place) {
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(build(component, frit_context_target(test_context()), &workload));
  ASSERT_REFUSED(frit_operator_create(test_context(), workload, &op), FRIT_ERROR_COMPILE, place);
  frit_workload_destroy(workload);
}

TEST(a_compile_error_names_the_component_and_its_line, ON_DEVICES) {
  assert_compile_error(
      MINE(ONE_TO_ONE, .definitions = "\n\n\n\n",
           .source = "\xef\xbb\xbf// A comment.\r\ny = x;\r\ny += unknown;\r\ny += 1;"),
      "mine:3:");
  assert_compile_error(MINE(ONE_TO_ONE, .group_size = {32}, .source = "y = twice(x);",
                            .definitions = "float twice(float a) {\n  return a + b;\n}"),
                       "mine.definitions:2:");
  assert_compile_error(
      MINE(FRIT_CUSTOM_INPUTS({"x", X}), FRIT_CUSTOM_OUTPUTS({"while"}), .source = ""),
      "mine.names:");
}

TEST(the_places_in_any_compilers_log_become_the_users, ON_HOST) {
  const char *source = "own\n" TEXT_MARK "first\na\nb\n" TEXT_MARK "second\nc\n";
  (void)frit_fail(FRIT_ERROR_COMPILE,
                  "<kernel>:4:6: error\n1:3:2: error\nERROR: source:6: <Spelling=/a/b.cl:3:1>\n"
                  "<kernel>:1:2: c.h:3:1: <kernel>:99:1: a ? b:3");
  ck_assert_int_eq(fail_in_users_lines(FRIT_ERROR_COMPILE, source), FRIT_ERROR_COMPILE);
  ck_assert_str_eq(frit_last_error(),
                   "first:2:6: error\nfirst:1:2: error\nERROR: second:1: <Spelling=first:1:1>\n"
                   "<kernel>:1:2: c.h:3:1: <kernel>:99:1: a ? b:3");
}

/* Runs it on x = 0, 1, 2 and so on, and gives the last result. */
static float last_result(FritContext *context, FritCompositeOperator *op,
                         const FritWorkload *workload, float gain) {
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  FritTensorPack *pack = NULL;
  FritTensor *x = ramp_tensor(context, 0);
  float y[FIXTURE_LENGTH];
  ASSERT_OK(frit_tensor_pack_allocate(context, interface, &pack));
  ASSERT_OK(frit_tensor_pack_add(pack, X, FRIT_SOURCE, x));
  ASSERT_OK(frit_tensor_write(frit_tensor_pack_get(pack, GAIN), &gain, sizeof(gain)));
  ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
  const FritTensorId y_id = frit_desc_pack_id(interface, FRIT_DESTINATION, 0);
  ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(pack, y_id), y, sizeof(y)));
  frit_tensor_destroy(x);
  frit_tensor_pack_destroy(pack);
  return y[FIXTURE_LENGTH - 1];
}

static void assert_saved_component_runs(int base) {
  const int32_t table[] = {5, 7};
  char source[] = "y = x * gain + float(base + read_table(position[0] % 2));";
  const FritCustomComponent *component =
      MINE(ONE_TO_ONE, .source = source, .group_size = {16},
           FRIT_CUSTOM_PARAMETERS({"gain", .value = GAIN}, {"base", FRIT_I32, base}),
           FRIT_CUSTOM_OBJECTS({"table", FRIT_I32, FRIT_INTS(2), table}));
  FritWorkload *built = NULL;
  FritWorkload *loaded = NULL;
  char path[] = "/tmp/frit-custom-XXXXXX";
  ck_assert_int_eq(close(mkstemp(path)), 0);
  ASSERT_OK(build(component, frit_context_target(test_context()), &built));
  ASSERT_OK(frit_workload_save(built, path));
  ASSERT_OK(frit_workload_load(path, &loaded));
  ck_assert(remove(path) == 0 && frit_workload_equal(built, loaded));
  ck_assert_str_eq(frit_workload_kernel(loaded, FRIT_STAGE_RUN, 0)->operators[0], "mine_1");
  frit_workload_destroy(built);

  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_operator_create(test_context(), loaded, &op));
  ASSERT_OK(frit_operator_prepare(op, NULL));
  for (int gain = 1; gain <= 2; gain++) {
    const int expected = -(63 * gain + base + table[1]);
    ck_assert_float_eq(last_result(test_context(), op, loaded, (float)gain), (float)expected);
  }
  frit_operator_destroy(op);
  frit_workload_destroy(loaded);
}

/* Two components that differ in a built-in parameter meet the same context, and so its cache. As
 * two rounds they would go to different shards. */
TEST(a_saved_component_keeps_its_code_objects_and_parameters, ON_DEVICES) {
  assert_saved_component_runs(1000015);
  assert_saved_component_runs(1000025);
}
