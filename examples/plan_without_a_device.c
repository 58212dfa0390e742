/* Plans a convolution for a named target and saves the workload. It opens no device, so it runs on
 * a build machine, and under qemu when it is cross-built for Arm.
 *
 *   plan_without_a_device [TARGET [FILE]] */
#include "support.h"

enum { CHANNELS = 16, SIDE = 32, WEIGHT_COUNT = CHANNELS * CHANNELS * 3 * 3 };

static FritOperatorGraph *create_graph(void) {
  float weights[WEIGHT_COUNT];
  for (int i = 0; i < WEIGHT_COUNT; i++) weights[i] = (float)(i % 5 - 2);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x = frit_input(graph, "x", &FRIT_DESC(FRIT_F32, 1, CHANNELS, SIDE, SIDE));
  const FritValue w =
      frit_constant(graph, "w", &FRIT_DESC(FRIT_F32, CHANNELS, CHANNELS, 3, 3), weights);
  const FritValue conv = frit_conv(graph, x, w, FRIT_NONE, FRIT_CONV_OPTIONS(.pads = {1, 1, 1, 1}));
  frit_output(graph, "y", frit_relu(graph, conv));
  return graph;
}

int main(int argc, char **argv) {
  const FritTarget *target = frit_target_preset(argc > 1 ? argv[1] : "vulkan-minimum");
  const char *path = argc > 2 ? argv[2] : "convolution.frit";
  if (!target) require(FRIT_ERROR_INVALID);

  FritOperatorGraph *graph = create_graph();
  FritWorkload *workload = NULL;
  require(frit_workload_build(graph, target, NULL, &workload));
  require(frit_workload_save(workload, path));
  printf("kernel:  %s\n", frit_workload_kernel(workload, FRIT_STAGE_RUN, 0)->tile);
  printf("saved:   %s\n", path);

  FritWorkload *loaded = NULL;
  require(frit_workload_load(path, &loaded));
  const bool is_whole = frit_workload_equal(workload, loaded);
  frit_workload_destroy(loaded);
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
  return is_whole ? EXIT_SUCCESS : EXIT_FAILURE;
}
