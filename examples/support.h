/* Chores that several examples share. */
#ifndef FRIT_EXAMPLES_SUPPORT_H
#define FRIT_EXAMPLES_SUPPORT_H

#include <stdio.h>
#include <stdlib.h>

#include "frit/frit.h"

static inline void require(FritStatus status) {
  if (status == FRIT_OK) return;
  (void)fprintf(stderr, "%s: %s\n", frit_status_name(status), frit_last_error());
  exit(EXIT_FAILURE);
}

/* The build assembles an example's NAME.spvasm into NAME.spv, beside the program. */
static inline FritSpirvModule *load_module(const char *program, const FritSpirvOptions *options) {
  char path[FILENAME_MAX];
  (void)snprintf(path, sizeof(path), "%s.spv", program);
  FritSpirvModule *module = NULL;
  require(frit_spirv_load(path, options, &module));
  return module;
}

/* Plans a graph for the context's device, compiles it there, and destroys it. */
static inline FritCompositeOperator *compile_graph(FritContext *context, FritOperatorGraph *graph) {
  FritWorkload *workload = NULL;
  FritCompositeOperator *op = NULL;
  require(frit_workload_build(graph, frit_context_target(context), NULL, &workload));
  require(frit_operator_create(context, workload, &op));
  printf("device:  %s\n", frit_context_device(context)->name);
  printf("kernels: %zu\n", frit_workload_kernel_count(workload, FRIT_STAGE_RUN));
  frit_workload_destroy(workload);
  frit_graph_destroy(graph);
  return op;
}

/* A pack of one input and one output, which takes both tensors over. */
static inline FritTensorPack *pack_of(FritTensorId x_id, FritTensor *x, FritTensorId y_id,
                                      FritTensor *y) {
  FritTensorPack *pack = NULL;
  require(frit_tensor_pack_create(&pack));
  require(frit_tensor_pack_add(pack, x_id, FRIT_SOURCE, x));
  require(frit_tensor_pack_add(pack, y_id, FRIT_DESTINATION, y));
  frit_tensor_destroy(x);
  frit_tensor_destroy(y);
  return pack;
}

/* Reports an example's check of its own result, and gives its exit status. */
static inline int verdict(int wrong, int count) {
  printf("wrong:   %d of %d elements\n", wrong, count);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}

#endif
