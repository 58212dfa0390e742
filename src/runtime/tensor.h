/* The inside of a tensor, for packs and operators. */
#ifndef FRIT_RUNTIME_TENSOR_H
#define FRIT_RUNTIME_TENSOR_H

#include "frit/tensor.h"
#include "runtime/context.h"

struct FritTensor {
  atomic_size_t owners; /* The user, and each pack and sub-tensor. */
  FritContext *context;
  FritTensor *whole; /* The tensor that owns the buffer, or NULL if this one does. */
  uint64_t serial;
  FritTensorDesc desc;
  Range range;
};

/* `frit_tensor_destroy` releases. */
FritTensor *tensor_retain(const FritTensor *tensor);

/* NULL unless the pack has that id in that role. */
const FritTensor *tensor_pack_find(const FritTensorPack *pack, FritTensorId id, FritRole role);

#endif
