/* One model at two batch sizes, with one copy of its weights and one scratch pool. */
#include <math.h>

#include "support.h"

enum { WIDTH = 32, SHAPE_COUNT = 2, LARGEST_BATCH = 8 };

static const int64_t BATCHES[SHAPE_COUNT] = {2, LARGEST_BATCH};

/* y = x × w × w, where the data of w comes later. */
static FritWorkload *build(const FritContext *context, int64_t batch, FritTensorId *w) {
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, batch, WIDTH));
  *w = frit_constant(graph, "w", &FRIT_DESC(FRIT_F32, WIDTH, WIDTH), NULL);
  frit_output(graph, "y", frit_matmul(graph, frit_matmul(graph, x, *w), *w));
  FritWorkload *workload = NULL;
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  frit_graph_destroy(graph);
  return workload;
}

/* With w at twice the identity, y is four times x. */
static int count_wrong(FritContext *context, const FritWorkload *workload,
                       FritCompositeOperator *op, int64_t batch) {
  float numbers[LARGEST_BATCH * WIDTH];
  const size_t count = (size_t)batch * WIDTH;
  for (size_t i = 0; i < count; i++) numbers[i] = (float)i;
  FritTensorPack *tensors = NULL;
  require(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &tensors));
  FritTensor *x = frit_tensor_pack_get(tensors, frit_tensor_pack_id(tensors, FRIT_SOURCE, 0));
  FritTensor *y = frit_tensor_pack_get(tensors, frit_tensor_pack_id(tensors, FRIT_DESTINATION, 0));
  require(frit_tensor_write(x, numbers, count * sizeof(float)));
  require(frit_operator_run(op, tensors, NULL, NULL));
  require(frit_tensor_read(y, numbers, count * sizeof(float)));
  frit_tensor_pack_destroy(tensors);
  int wrong = 0;
  for (size_t i = 0; i < count; i++) wrong += numbers[i] != (float)(4 * i);
  return wrong;
}

int main(void) {
  FritContext *context = NULL;
  require(frit_context_create(NULL, &context));

  /* Workloads tell their sizes before anything is allocated. */
  FritWorkload *workloads[SHAPE_COUNT];
  FritTensorId w_ids[SHAPE_COUNT];
  uint64_t pool_bytes = 0;
  for (int i = 0; i < SHAPE_COUNT; i++) {
    workloads[i] = build(context, BATCHES[i], &w_ids[i]);
    const uint64_t bytes = frit_workload_region_bytes(workloads[i], FRIT_REGION_SCRATCH);
    if (bytes > pool_bytes) pool_bytes = bytes;
  }
  FritTensor *pool = NULL;
  require(frit_tensor_create(context, &FRIT_DESC(FRIT_U8, (int64_t)pool_bytes), &pool));

  /* The first operator is prepared, and the second borrows the result. */
  float w[WIDTH][WIDTH] = {0};
  for (int i = 0; i < WIDTH; i++) w[i][i] = 2;
  const FritHostConstant weights = {.id = w_ids[0], .data = w, .bytes = sizeof(w)};
  FritCompositeOperator *ops[SHAPE_COUNT];
  require(frit_operator_create_with(context, workloads[0], FRIT_OPERATOR_OPTIONS(.scratch = pool),
                                    &ops[0]));
  require(frit_operator_prepare_from_host(ops[0], &weights, 1));
  require(frit_operator_create_with(
      context, workloads[1], FRIT_OPERATOR_OPTIONS(.scratch = pool, .constants_from = ops[0]),
      &ops[1]));

  int wrong = 0;
  for (int i = 0; i < SHAPE_COUNT; i++) {
    wrong += count_wrong(context, workloads[i], ops[i], BATCHES[i]);
    frit_operator_destroy(ops[i]);
    frit_workload_destroy(workloads[i]);
  }
  frit_tensor_destroy(pool);
  frit_context_destroy(context);
  return verdict(wrong, (int)(BATCHES[0] + BATCHES[1]) * WIDTH);
}
