/* What a run and `prepare` accept, and what they refuse. */
#include "runtime_fixture.h"

static FritTensor *new_tensor(FritTensorDesc desc) {
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_tensor_create(test_context(), &desc, &tensor));
  return tensor;
}

static FritTensor *part_of(const FritTensor *parent, uint64_t offset, FritTensorDesc desc) {
  FritTensor *tensor = NULL;
  desc.alignment = frit_type_size(desc.type);
  ASSERT_OK(frit_tensor_create_sub(parent, offset, &desc, &tensor));
  return tensor;
}

TEST(a_wrong_binding_is_named_and_harms_no_later_run, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 1);
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  ASSERT_REFUSED(frit_operator_run(f.op, NULL, NULL, NULL), FRIT_ERROR_INVALID, "NULL");

  FritTensorDesc strided = FIXTURE_DESC;
  strided.strides[0] = 2;
  const FritTensorDesc wrong[] = {FRIT_DESC(FRIT_I32, FIXTURE_LENGTH),
                                  FRIT_DESC(FRIT_F32, FIXTURE_LENGTH + 1),
                                  FRIT_DESC(FRIT_F32, 1, FIXTURE_LENGTH), strided};
  for (int i = 0; i < LENGTH(wrong); i++) {
    give(pack, f.x, FRIT_SOURCE, new_tensor(wrong[i]));
    char text[FRIT_DESC_TEXT_SIZE];
    ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "input \"x\"");
    ck_assert_ptr_nonnull(strstr(frit_last_error(), frit_desc_format(&wrong[i], text)));
  }
  give(pack, f.x, FRIT_DESTINATION, ramp_tensor(test_context(), 0));
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "as a source");
  ck_assert(frit_tensor_pack_remove(pack, f.x));
  FritEvent *done = (FritEvent *)&f;
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, &done), FRIT_ERROR_INVALID, "not in the pack");
  ck_assert_ptr_null(done);

  FritContext *other = second_context(FRIT_CONTEXT_OPTIONS());
  give(pack, f.x, FRIT_SOURCE, ramp_tensor(other, 0));
  frit_context_destroy(other);
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "another context");

  give(pack, f.x, FRIT_SOURCE, ramp_tensor(test_context(), 5));
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 5, 0));
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
}

TEST(a_destination_may_touch_another_binding_but_not_overlap_it, ON_DEVICES) {
  Fixture f = fixture_create(test_context());
  FritTensorPack *pack = fixture_pack(&f, 3);
  float x[FIXTURE_LENGTH];
  ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(pack, f.x), x, sizeof(x)));
  FritTensor *memory = new_tensor(FRIT_DESC(FRIT_F32, 2, FIXTURE_LENGTH));
  give(pack, f.x, FRIT_SOURCE, part_of(memory, 0, FIXTURE_DESC));
  give(pack, f.y, FRIT_DESTINATION, part_of(memory, FIXTURE_BYTES, FIXTURE_DESC));
  ASSERT_OK(frit_tensor_write(frit_tensor_pack_get(pack, f.x), x, sizeof(x)));
  ASSERT_OK(frit_operator_run(f.op, pack, NULL, NULL));
  ck_assert(fixture_is_right(&f, pack, 3, 0));

  const uint64_t step = frit_context_device(test_context())->binding_alignment;
  const uint64_t shared = step > FRIT_DEFAULT_ALIGNMENT ? step : FRIT_DEFAULT_ALIGNMENT;
  give(pack, f.y, FRIT_DESTINATION, part_of(memory, FIXTURE_BYTES - shared, FIXTURE_DESC));
  for (int attempt = 0; attempt < 2; attempt++) {
    ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID,
                   "overlaps input \"x\"");
  }
  ASSERT_OK(frit_tensor_pack_add(pack, f.y, FRIT_DESTINATION, frit_tensor_pack_get(pack, f.x)));
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "overlaps");

  give(pack, f.y, FRIT_DESTINATION, new_tensor(FIXTURE_DESC));
  give(pack, f.x, FRIT_SOURCE, part_of(memory, sizeof(float), FIXTURE_DESC));
  ASSERT_REFUSED(frit_operator_run(f.op, pack, NULL, NULL), FRIT_ERROR_INVALID, "alignment of 16");
  frit_tensor_destroy(memory);
  frit_tensor_pack_destroy(pack);
  fixture_destroy(&f);
}

/* Destroys the graph. */
static FritCompositeOperator *compile(FritOperatorGraph *graph, FritTensorPack **pack) {
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  ASSERT_OK(frit_workload_build(graph, frit_context_target(test_context()), NULL, &workload));
  ASSERT_OK(frit_operator_create(test_context(), workload, &op));
  ASSERT_OK(frit_tensor_pack_allocate(test_context(), frit_workload_interface(workload), pack));
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
  return op;
}

TEST(sources_may_share_memory_but_destinations_may_not, ON_DEVICES) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue a = frit_input(graph, "a", &FIXTURE_DESC);
  const FritValue b = frit_input(graph, "b", &FIXTURE_DESC);
  const FritTensorId sum = frit_output(graph, "sum", frit_add(graph, a, b));
  const FritTensorId product = frit_output(graph, "product", frit_mul(graph, a, b));
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = compile(graph, &pack);
  give(pack, a, FRIT_SOURCE, ramp_tensor(test_context(), 0));
  ASSERT_OK(frit_tensor_pack_add(pack, b, FRIT_SOURCE, frit_tensor_pack_get(pack, a)));
  ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
  float squares[FIXTURE_LENGTH];
  ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(pack, product), squares, sizeof(squares)));
  for (int i = 0; i < FIXTURE_LENGTH; i++) ck_assert(squares[i] == (float)(i * i));

  ASSERT_OK(frit_tensor_pack_add(pack, sum, FRIT_DESTINATION, frit_tensor_pack_get(pack, product)));
  ASSERT_REFUSED(frit_operator_run(op, pack, NULL, NULL), FRIT_ERROR_INVALID, "overlaps output");
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
}

TEST(a_small_alignment_runs_where_the_device_can_bind_it, ON_DEVICES) {
  FritTensorDesc desc = FRIT_DESC(FRIT_F32, 3);
  desc.alignment = sizeof(float);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &desc);
  const FritTensorId y = frit_output(graph, "y", frit_add(graph, x, x));
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = compile(graph, &pack);
  FritTensor *ramp = ramp_tensor(test_context(), 0);
  give(pack, x, FRIT_SOURCE, part_of(ramp, sizeof(float), desc));
  frit_tensor_destroy(ramp);
  if (frit_context_device(test_context())->binding_alignment > sizeof(float)) {
    ASSERT_REFUSED(frit_operator_run(op, pack, NULL, NULL), FRIT_ERROR_UNSUPPORTED, "at byte 4");
  } else {
    float doubled[3];
    ASSERT_OK(frit_operator_run(op, pack, NULL, NULL));
    ASSERT_OK(frit_tensor_read(frit_tensor_pack_get(pack, y), doubled, sizeof(doubled)));
    ck_assert(doubled[0] == 2 && doubled[1] == 4 && doubled[2] == 6);
  }
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
}

TEST(an_operator_on_empty_tensors_has_no_kernels_and_still_runs, ON_DEVICES) {
  FritOperatorGraph *graph = frit_graph_create();
  frit_output(graph, "y", frit_relu(graph, frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 2, 0))));
  FritTensorPack *pack = NULL;
  FritCompositeOperator *op = compile(graph, &pack);
  FritEvent *done = NULL;
  ASSERT_OK(frit_operator_prepare(op, NULL));
  ASSERT_OK(frit_operator_run(op, pack, NULL, &done));
  ASSERT_OK(frit_event_wait(done, FRIT_FOREVER));
  ASSERT_OK(frit_operator_profile(op, pack, NULL, 0));
  frit_event_destroy(done);
  frit_tensor_pack_destroy(pack);
  frit_operator_destroy(op);
}

TEST(constants_given_at_prepare_are_copied_and_can_change, ON_DEVICES) {
  Fixture f = fixture_create_without_weights(test_context());
  FritTensorPack *before = fixture_pack(&f, 2);
  FritTensorPack *after = fixture_pack(&f, 2);
  FritTensorPack *constants = NULL;
  ASSERT_OK(frit_tensor_pack_create(&constants));
  ASSERT_REFUSED(frit_operator_prepare(f.op, NULL), FRIT_ERROR_INVALID, "constant \"weights\"");
  give(constants, f.weights, FRIT_SOURCE, new_tensor(FRIT_DESC(FRIT_F16, FIXTURE_LENGTH)));
  ASSERT_REFUSED(frit_operator_prepare(f.op, constants), FRIT_ERROR_INVALID, "f16[64]");
  ASSERT_REFUSED(frit_operator_run(f.op, before, NULL, NULL), FRIT_ERROR_INVALID,
                 "frit_operator_prepare");

  give(constants, f.weights, FRIT_SOURCE, ramp_tensor(test_context(), 10));
  ASSERT_OK(frit_operator_prepare(f.op, constants));
  give(constants, f.weights, FRIT_SOURCE, ramp_tensor(test_context(), 20));
  ASSERT_OK(frit_operator_run(f.op, before, FRIT_RUN_OPTIONS(.defer = true), NULL));
  ASSERT_OK(frit_operator_prepare(f.op, constants));
  ASSERT_OK(frit_operator_run(f.op, after, NULL, NULL));
  ck_assert(fixture_is_right(&f, before, 2, 10) && fixture_is_right(&f, after, 2, 20));

  Fixture settled = fixture_create(test_context());
  ASSERT_REFUSED(frit_operator_prepare(settled.op, constants), FRIT_ERROR_INVALID, "cannot change");
  fixture_destroy(&settled);
  frit_tensor_pack_destroy(constants);
  frit_tensor_pack_destroy(before);
  frit_tensor_pack_destroy(after);
  fixture_destroy(&f);
}
