/* ONNX models, from bytes to kernels, and ONNX's tensor files. */
#include "frit/onnx.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  FritOnnxModel *model = NULL;
  FritOperatorGraph *graph = NULL;
  FritOnnxTensor *tensor = NULL;
  if (frit_onnx_parse(data, size, &model) != FRIT_OK) {
    (void)frit_onnx_tensor_load(fuzz_file(data, size, "", 0), &tensor);
  } else if (frit_onnx_import(model, FRIT_ONNX_OPTIONS(.default_extent = 2), &graph, NULL, NULL) ==
             FRIT_OK) {
    fuzz_plan(graph, size);
  }
  frit_onnx_tensor_destroy(tensor);
  frit_onnx_destroy(model);
  return 0;
}
