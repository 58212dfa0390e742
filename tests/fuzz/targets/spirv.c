/* SPIR-V data graphs, from bytes to kernels. Their constants are left for `prepare`. */
#include "frit/spirv.h"

#include <stdlib.h>

#include "fuzz/fuzz.h"

static FritSpirvTensor *tensors_for(const FritSpirvModule *module, FritSpirvRole role) {
  return calloc(frit_spirv_port_count(module, role) + 1, sizeof(FritSpirvTensor));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FritSpirvModule *module = NULL;
  if (frit_spirv_parse(data, size, NULL, &module) != FRIT_OK) return 0;
  FritSpirvTensor *inputs = tensors_for(module, FRIT_SPIRV_INPUT);
  FritSpirvTensor *constants = tensors_for(module, FRIT_SPIRV_CONSTANT);
  FritSpirvTensor *outputs = tensors_for(module, FRIT_SPIRV_OUTPUT);
  FritOperatorGraph *graph = NULL;
  if (frit_spirv_import(module, inputs, constants, outputs, &graph) == FRIT_OK) {
    fuzz_plan(graph, size / sizeof(uint32_t));
  }
  free(inputs);
  free(constants);
  free(outputs);
  frit_spirv_destroy(module);
  return 0;
}
