/* A file that holds one TensorProto, as ONNX's test data does. */
#include <stdlib.h>

#include "core/base/status.h"
#include "import/file.h"
#include "import/onnx/tensor.h"

struct FritOnnxTensor {
  FritTensorDesc desc;
  Blob *data;
};

static FritStatus read_tensor(FritOnnxTensor *tensor, const TensorReader *reader,
                              const char *path) {
  Arena *arena = reader->arena;
  if (setjmp(arena->escape)) return frit_fail(arena->status, "%s: %s", path, frit_last_error());
  const TensorProto *proto = reader->unpacked->message;
  tensor->desc = tensor_desc(arena, proto);
  Blob *unaligned = tensor_read(reader, proto);
  tensor->data = blob_create(unaligned->bytes, unaligned->size);
  blob_release(unaligned);
  return tensor->data ? FRIT_OK
                      : frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a tensor");
}

static FritStatus load_tensor(FritOnnxTensor *tensor, const char *path) {
  Arena arena = {0};
  Unpacked unpacked = {0};
  char folder[PATH_MAX];
  FritStatus status = message_load(&arena, &onnx__tensor_proto__descriptor, path, &unpacked);
  if (status == FRIT_OK) status = file_folder(path, folder);
  if (status == FRIT_OK)
    status = read_tensor(tensor, &(TensorReader){&arena, &unpacked, folder}, path);
  unpacked_release(&unpacked);
  arena_release(&arena);
  return status;
}

FritStatus frit_onnx_tensor_load(const char *path, FritOnnxTensor **tensor) {
  if (tensor) *tensor = NULL;
  if (!path || !tensor) return frit_fail(FRIT_ERROR_INVALID, "the path or the tensor is NULL");
  FritOnnxTensor *loaded = calloc(1, sizeof(*loaded));
  if (!loaded) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a tensor");
  const FritStatus status = load_tensor(loaded, path);
  if (status == FRIT_OK) {
    *tensor = loaded;
  } else {
    frit_onnx_tensor_destroy(loaded);
  }
  return status;
}

void frit_onnx_tensor_destroy(FritOnnxTensor *tensor) {
  if (tensor) blob_release(tensor->data);
  free(tensor);
}

const FritTensorDesc *frit_onnx_tensor_desc(const FritOnnxTensor *tensor) {
  return tensor ? &tensor->desc : NULL;
}

const void *frit_onnx_tensor_data(const FritOnnxTensor *tensor) {
  return tensor ? tensor->data->bytes : NULL;
}
