/* Tensors in a device's memory, and packs that hold them by id. */
#ifndef FRIT_TENSOR_H
#define FRIT_TENSOR_H

#include "frit/context.h"
#include "frit/descriptor.h"
#include "frit/event.h"

/* Several threads may use one tensor. */
typedef struct FritTensor FritTensor;

/* Allocates a tensor, whose contents are undefined until written. It may be empty. */
FRIT_API FritStatus frit_tensor_create(FritContext *context, const FritTensorDesc *desc,
                                       FritTensor **tensor);

/* A tensor over the part of `parent`'s memory that starts `byte_offset` after its first element.
 * It must fit in `parent`, at a place that has `desc`'s alignment. Any such tensor can be written
 * and read; to be bound, it must also have the device's `binding_alignment`. */
FRIT_API FritStatus frit_tensor_create_sub(const FritTensor *parent, uint64_t byte_offset,
                                           const FritTensorDesc *desc, FritTensor **tensor);

/* Its memory lasts while a pack, a sub-tensor or an unfinished run needs it. */
FRIT_API void frit_tensor_destroy(FritTensor *tensor);

/* Lives as long as the tensor. */
FRIT_API const FritTensorDesc *frit_tensor_desc(const FritTensor *tensor);

/* Both copy the tensor as it lies in memory, with any gaps between its strides, so `bytes` must be
 * `frit_desc_bytes` of its descriptor. They follow the context's earlier work, and return when the
 * copy is done. */
FRIT_API FritStatus frit_tensor_write(FritTensor *tensor, const void *data, size_t bytes);
FRIT_API FritStatus frit_tensor_read(const FritTensor *tensor, void *data, size_t bytes);

/* The same, but they only enqueue the copy. `data` must stay as it is, and unread, until `*done` or
 * a later event of the context has been seen done, or the context has finished. `done` may be
 * NULL. */
FRIT_API FritStatus frit_tensor_write_async(FritTensor *tensor, const void *data, size_t bytes,
                                            FritEvent **done);
FRIT_API FritStatus frit_tensor_read_async(const FritTensor *tensor, void *data, size_t bytes,
                                           FritEvent **done);

/* Waits for the context's work, then lends the host the tensor's bytes to read and write: in place
 * where it can reach them, and otherwise as a copy. Until it is unmapped, nothing else may use the
 * tensor or its memory, on any thread. */
FRIT_API FritStatus frit_tensor_map(FritTensor *tensor, void **data);
FRIT_API FritStatus frit_tensor_unmap(FritTensor *tensor);

/* Maps ids to tensors, and keeps those alive. Threads may read a pack together while none changes
 * it. */
typedef struct FritTensorPack FritTensorPack;

FRIT_API FritStatus frit_tensor_pack_create(FritTensorPack **pack);
FRIT_API void frit_tensor_pack_destroy(FritTensorPack *pack);

/* Puts `tensor` in the pack, in place of any entry with that id. */
FRIT_API FritStatus frit_tensor_pack_add(FritTensorPack *pack, FritTensorId id, FritRole role,
                                         FritTensor *tensor);

/* NULL if the id is absent. The tensor is lent: it is valid while it is in the pack. */
FRIT_API FritTensor *frit_tensor_pack_get(const FritTensorPack *pack, FritTensorId id);

/* False if the id was absent. */
FRIT_API bool frit_tensor_pack_remove(FritTensorPack *pack, FritTensorId id);

/* The sources or the destinations, in the order of their adding. Past the last, the id is 0. */
FRIT_API size_t frit_tensor_pack_count(const FritTensorPack *pack, FritRole role);
FRIT_API FritTensorId frit_tensor_pack_id(const FritTensorPack *pack, FritRole role, size_t index);

/* True when both give the same ids the same roles and the very same tensors, in any order. */
FRIT_API bool frit_tensor_pack_equal(const FritTensorPack *a, const FritTensorPack *b);

/* A new pack with a new tensor for each entry of `descs`, such as a workload's interface. */
FRIT_API FritStatus frit_tensor_pack_allocate(FritContext *context, const FritTensorDescPack *descs,
                                              FritTensorPack **pack);

#endif
