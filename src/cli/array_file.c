/* A file's extension tells its format. */
#include "cli/array_file.h"

#include <string.h>

#include "cli/file.h"
#include "cli/npy.h"

static FritStatus read_tensor_proto(const char *path, Array *array) {
  FritOnnxTensor *tensor;
  TRY(frit_onnx_tensor_load(path, &tensor));
  *array = array_create(frit_onnx_tensor_desc(tensor));
  const uint64_t bytes = frit_desc_bytes(&array->desc);
  if (bytes) memcpy(array->data, frit_onnx_tensor_data(tensor), bytes);
  frit_onnx_tensor_destroy(tensor);
  return FRIT_OK;
}

/* NumPy has no bf16, so files hold it as its bits in u16, or as f32. */
static void restore_bf16(Array *array) {
  if (array->desc.type == FRIT_U16) array->desc.type = FRIT_BF16;
  if (array->desc.type != FRIT_F32) return;
  Array wide = *array;
  *array = array_convert(&wide, FRIT_BF16);
  array_release(&wide);
}

FritStatus array_read(const char *path, FritType type, Array *array) {
  TRY(file_diagnose((text_ends_with(path, ".pb") ? read_tensor_proto : npy_read)(path, array),
                    path));
  if (type == FRIT_BF16) restore_bf16(array);
  return FRIT_OK;
}
