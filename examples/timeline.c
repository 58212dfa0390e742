/* Prints a context's log, and then a small network's timeline from its build to its run. */
#include "support.h"

enum { WIDTH = 64 };

static void print_log(FritLogLevel level, const char *message, void *file) {
  (void)fprintf(file, "%s: %s\n", frit_log_level_name(level), message);
}

/* y = softmax(relu(x × w)) */
static void build_and_run(FritContext *context) {
  static const float zeros[WIDTH][WIDTH];
  const FritTensorDesc square = FRIT_DESC(FRIT_F32, WIDTH, WIDTH);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &square);
  const FritValue product = frit_matmul(graph, x, frit_constant(graph, "w", &square, zeros));
  frit_output(graph, "y", frit_softmax(graph, frit_relu(graph, product), -1));

  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  FritTensorPack *tensors = NULL;
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  require(frit_operator_create(context, workload, &op));
  require(frit_operator_prepare(op, NULL));
  require(frit_tensor_pack_allocate(context, frit_workload_interface(workload), &tensors));
  require(frit_tensor_write(frit_tensor_pack_get(tensors, x), zeros, sizeof(zeros)));
  require(frit_operator_run(op, tensors, NULL, NULL));

  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
}

static void print_slice(const FritSlice *slice, uint64_t origin_ns) {
  printf("%12.1f us %12.1f us  %-8s", (double)(slice->start_ns - origin_ns) / 1e3,
         (double)slice->duration_ns / 1e3, frit_slice_kind_name(slice->kind));
  if (slice->kernel) printf(" %s:", slice->name);
  for (size_t i = 0; slice->kernel && i < slice->kernel->operator_count; i++) {
    printf(" %s", slice->kernel->operators[i]);
  }
  printf("\n");
}

int main(void) {
  FritContext *context = NULL;
  require(frit_context_create(FRIT_CONTEXT_OPTIONS(.log = print_log, .log_user_data = stdout),
                              &context));
  require(frit_timeline_start(context));
  build_and_run(context);
  FritTimeline *timeline = NULL;
  require(frit_timeline_stop(context, &timeline));

  const size_t count = frit_timeline_count(timeline);
  size_t kernels = 0;
  for (size_t i = 0; i < count; i++) {
    print_slice(frit_timeline_get(timeline, i), frit_timeline_get(timeline, 0)->start_ns);
    kernels += frit_timeline_get(timeline, i)->kind == FRIT_SLICE_KERNEL;
  }
  frit_timeline_destroy(timeline);
  frit_context_destroy(context);
  return kernels >= 2 ? EXIT_SUCCESS : EXIT_FAILURE;
}
