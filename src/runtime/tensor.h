/* The inside of a tensor, for packs, operators and the back ends' own calls. */
#ifndef FRIT_RUNTIME_TENSOR_H
#define FRIT_RUNTIME_TENSOR_H

#include "frit/tensor.h"
#include "runtime/context.h"

struct FritTensor {
  atomic_size_t owners; /* The user, and each pack, operator and sub-tensor. */
  FritContext *context;
  FritTensor *whole; /* The tensor that owns the buffer, or NULL if this one does. */
  uint64_t serial;
  FritTensorDesc desc;
  Range range;
  Location location; /* Of its first element. */

  _Atomic(void *) mapped;
  bool is_mapped_by_copy;
};

/* `frit_tensor_destroy` releases. */
FritTensor *tensor_retain(const FritTensor *tensor);

/* A tensor in a host's buffer. It takes over `buffer`, even if it fails. */
FritStatus tensor_wrap(FritContext *context, Buffer *buffer, uint64_t buffer_bytes, uint64_t offset,
                       const FritTensorDesc *desc, FritTensor **tensor);

/* Returns when the copy is done. */
FritStatus range_write(FritContext *context, Range to, const void *data);

/* Ends any mapping, without writing a copy back. */
FritStatus tensor_drop_mapping(FritTensor *tensor);

/* NULL unless the pack has that id in that role. */
const FritTensor *tensor_pack_find(const FritTensorPack *pack, FritTensorId id, FritRole role);

/* Adds all the entries of `from`. */
FritStatus tensor_pack_add_all(FritTensorPack *pack, const FritTensorPack *from);

#endif
