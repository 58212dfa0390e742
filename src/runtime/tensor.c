/* Tensors, sub-tensors, and copies to and from the host. */
#include "runtime/tensor.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/base/status.h"
#include "core/graph/descriptor.h"

FritTensor *tensor_retain(const FritTensor *tensor) {
  FritTensor *shared = (FritTensor *)tensor;
  atomic_fetch_add(&shared->owners, 1);
  return shared;
}

static FritStatus place_within(FritTensor *tensor, const FritTensor *parent, uint64_t offset) {
  char text[FRIT_DESC_TEXT_SIZE];
  const uint64_t bytes = frit_desc_bytes(&tensor->desc);
  if (offset > parent->range.bytes || bytes > parent->range.bytes - offset) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "a sub-tensor %s of %" PRIu64 " bytes at offset %" PRIu64
                     " does not fit in its parent's %" PRIu64,
                     frit_desc_format(&tensor->desc, text), bytes, offset, parent->range.bytes);
  }
  tensor->whole = tensor_retain(parent->whole ? parent->whole : parent);
  tensor->range = parent->range;
  tensor->range.offset += offset;
  tensor->range.bytes = bytes;
  const uint64_t alignment = tensor->desc.alignment;
  if (tensor->range.offset % alignment == 0) return FRIT_OK;
  return frit_fail(FRIT_ERROR_INVALID,
                   "a sub-tensor %s at byte %" PRIu64
                   " of its buffer lacks its descriptor's alignment of %" PRIu64,
                   frit_desc_format(&tensor->desc, text), tensor->range.offset, alignment);
}

/* In new memory if `parent` is NULL. */
static FritStatus create_tensor(FritContext *context, const FritTensor *parent, uint64_t offset,
                                const FritTensorDesc *desc, FritTensor **tensor) {
  FritTensorDesc read;
  TRY(desc_read(desc, &read));
  FritTensor *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->owners = 1;
  made->context = context_retain(context);
  made->serial = context_new_serial(context);
  made->desc = read;
  const FritStatus status = parent
                                ? place_within(made, parent, offset)
                                : context_allocate(context, frit_desc_bytes(&read), &made->range);
  if (status == FRIT_OK) {
    *tensor = made;
  } else {
    frit_tensor_destroy(made);
  }
  return status;
}

FritStatus frit_tensor_create(FritContext *context, const FritTensorDesc *desc,
                              FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create: `tensor` is NULL");
  *tensor = NULL;
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create: `context` is NULL");
  return create_tensor(context, NULL, 0, desc, tensor);
}

FritStatus frit_tensor_create_sub(const FritTensor *parent, uint64_t byte_offset,
                                  const FritTensorDesc *desc, FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create_sub: `tensor` is NULL");
  *tensor = NULL;
  if (!parent) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create_sub: `parent` is NULL");
  return create_tensor(parent->context, parent, byte_offset, desc, tensor);
}

void frit_tensor_destroy(FritTensor *tensor) {
  while (tensor && atomic_fetch_sub(&tensor->owners, 1) == 1) {
    FritTensor *whole = tensor->whole;
    if (!whole) context_free(tensor->context, &tensor->range);
    frit_context_destroy(tensor->context);
    free(tensor);
    tensor = whole;
  }
}

const FritTensorDesc *frit_tensor_desc(const FritTensor *tensor) {
  return tensor ? &tensor->desc : NULL;
}

static FritStatus check_transfer(const FritTensor *tensor, const void *data, size_t bytes) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the tensor to copy is NULL");
  if (bytes != tensor->range.bytes) {
    char text[FRIT_DESC_TEXT_SIZE];
    return frit_fail(FRIT_ERROR_INVALID, "a tensor %s has %" PRIu64 " bytes, but the copy has %zu",
                     frit_desc_format(&tensor->desc, text), tensor->range.bytes, bytes);
  }
  if (bytes && !data) return frit_fail(FRIT_ERROR_INVALID, "the host's data to copy is NULL");
  return FRIT_OK;
}

FritStatus frit_tensor_write(FritTensor *tensor, const void *data, size_t bytes) {
  TRY(check_transfer(tensor, data, bytes));
  FritContext *context = tensor->context;
  if (bytes == 0) return frit_context_finish(context);
  return context->backend->buffer_write(context->device, tensor->range, data);
}

FritStatus frit_tensor_read(const FritTensor *tensor, void *data, size_t bytes) {
  TRY(check_transfer(tensor, data, bytes));
  FritContext *context = tensor->context;
  if (bytes == 0) return frit_context_finish(context);
  return context->backend->buffer_read(context->device, tensor->range, data);
}
