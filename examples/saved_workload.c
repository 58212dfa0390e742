/* Plans y = relu(x × w) once, saves that, and runs it again from the file alone. */
#include <unistd.h>

#include "support.h"

/* The file has the driver's binaries too. Without them, `frit_workload_save` needs no device. */
static void build_and_save(FritContext *context, const char *path) {
  const float w[2][2] = {{1, -2}, {3, -4}};
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 1, 2));
  const FritValue weights = frit_constant(graph, "w", &FRIT_DESC(FRIT_F32, 2, 2), w);
  frit_output(graph, "y", frit_relu(graph, frit_matmul(graph, x, weights)));

  FritWorkload *workload = NULL;
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  require(frit_workload_save_compiled(workload, context, path));
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
}

static void load_and_run(FritContext *context, const char *path, const float x[2], float y[2]) {
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  FritTensorPack *tensors = NULL;
  require(frit_workload_load(path, &workload));
  require(frit_operator_create(context, workload, &op));
  require(frit_operator_prepare(op, NULL));
  require(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &tensors));

  const FritTensorId x_id = frit_tensor_pack_id(tensors, FRIT_SOURCE, 0);
  const FritTensorId y_id = frit_tensor_pack_id(tensors, FRIT_DESTINATION, 0);
  require(frit_tensor_write(frit_tensor_pack_get(tensors, x_id), x, 2 * sizeof(float)));
  require(frit_operator_run(op, tensors, NULL, NULL));
  require(frit_tensor_read(frit_tensor_pack_get(tensors, y_id), y, 2 * sizeof(float)));

  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
}

int main(void) {
  char path[] = "/tmp/frit-example-XXXXXX";
  if (close(mkstemp(path)) != 0) return EXIT_FAILURE;
  FritContext *context = NULL;
  require(frit_context_create(NULL, &context));

  const float x[2] = {10, 1};
  float y[2] = {0};
  build_and_save(context, path);
  load_and_run(context, path, x, y);
  printf("y = [%g, %g]\n", y[0], y[1]);

  frit_context_destroy(context);
  (void)remove(path);
  return y[0] == 13 && y[1] == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
