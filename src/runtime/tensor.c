/* Tensors: in new memory, in another tensor, or in a host's buffer. */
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

/* One with no memory yet. */
static FritStatus new_tensor(FritContext *context, const FritTensorDesc *desc,
                             FritTensor **tensor) {
  FritTensorDesc read;
  TRY(desc_read(desc, &read));
  FritTensor *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->context = context_retain(context);
  made->serial = context_new_serial(context);
  made->desc = read;
  made->range = (Range){.serial = made->serial, .bytes = frit_desc_bytes(&read)};
  *tensor = tensor_retain(made);
  return FRIT_OK;
}

/* Passes `status` on, having destroyed the tensor if that is a failure. */
static FritStatus settle(FritStatus status, FritTensor **tensor) {
  if (status == FRIT_OK) return FRIT_OK;
  frit_tensor_destroy(*tensor);
  *tensor = NULL;
  return status;
}

static FritStatus allocate(FritTensor *tensor) {
  const uint64_t bytes = tensor->range.bytes;
  if (bytes == 0) return FRIT_OK;
  const uint64_t padded = bytes + -bytes % WORD_BYTES;
  const Backend *backend = tensor->context->backend;
  Device *device = tensor->context->device;
  FritStatus status = backend->buffer_create(device, padded, &tensor->range.buffer);
  if (status == FRIT_ERROR_OUT_OF_MEMORY) {
    /* Work in flight may be all that keeps destroyed buffers. */
    TRY(backend->queue_finish(device));
    status = backend->buffer_create(device, padded, &tensor->range.buffer);
  }
  if (status != FRIT_OK) {
    return frit_fail(status, "cannot allocate %" PRIu64 " bytes on %s: %s", bytes,
                     frit_context_device(tensor->context)->name, frit_last_error());
  }
  tensor->location = backend->buffer_locate(device, tensor->range.buffer);
  return FRIT_OK;
}

/* Moves a tensor `offset` on from the start of `room` bytes. */
static FritStatus move_within(FritTensor *tensor, uint64_t room, uint64_t offset) {
  char text[FRIT_DESC_TEXT_SIZE];
  if (offset > room || tensor->range.bytes > room - offset) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "a tensor %s of %" PRIu64 " bytes at offset %" PRIu64
                     " does not fit in %" PRIu64,
                     frit_desc_format(&tensor->desc, text), tensor->range.bytes, offset, room);
  }
  tensor->range.offset += offset;
  tensor->location.address += offset;
  if (tensor->location.address % tensor->desc.alignment == 0) return FRIT_OK;
  return frit_fail(
      FRIT_ERROR_INVALID,
      "a tensor %s at byte %" PRIu64 " of its buffer lacks its descriptor's alignment of %" PRIu64,
      frit_desc_format(&tensor->desc, text), tensor->range.offset, tensor->desc.alignment);
}

FritStatus frit_tensor_create(FritContext *context, const FritTensorDesc *desc,
                              FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create: `tensor` is NULL");
  *tensor = NULL;
  if (!context) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create: `context` is NULL");
  TRY(new_tensor(context, desc, tensor));
  return settle(allocate(*tensor), tensor);
}

FritStatus frit_tensor_create_sub(const FritTensor *parent, uint64_t byte_offset,
                                  const FritTensorDesc *desc, FritTensor **tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create_sub: `tensor` is NULL");
  *tensor = NULL;
  if (!parent) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_create_sub: `parent` is NULL");
  TRY(new_tensor(parent->context, desc, tensor));
  FritTensor *made = *tensor;
  const uint64_t bytes = made->range.bytes;
  made->whole = tensor_retain(parent->whole ? parent->whole : parent);
  made->location = parent->location;
  made->range = parent->range;
  made->range.bytes = bytes;
  return settle(move_within(made, parent->range.bytes, byte_offset), tensor);
}

FritStatus tensor_wrap(FritContext *context, Buffer *buffer, uint64_t buffer_bytes, uint64_t offset,
                       const FritTensorDesc *desc, FritTensor **tensor) {
  const FritStatus status = new_tensor(context, desc, tensor);
  if (status != FRIT_OK) {
    context->backend->buffer_destroy(context->device, buffer);
    return status;
  }
  (*tensor)->range.buffer = buffer;
  (*tensor)->location = context->backend->buffer_locate(context->device, buffer);
  const uint64_t whole_words = buffer_bytes - buffer_bytes % WORD_BYTES;
  return settle(move_within(*tensor, whole_words, offset), tensor);
}

void frit_tensor_destroy(FritTensor *tensor) {
  while (tensor && atomic_fetch_sub(&tensor->owners, 1) == 1) {
    FritContext *context = tensor->context;
    FritTensor *whole = tensor->whole;
    (void)tensor_drop_mapping(tensor);
    if (!whole && tensor->range.buffer) {
      context->backend->buffer_destroy(context->device, tensor->range.buffer);
    }
    frit_context_destroy(context);
    free(tensor);
    tensor = whole;
  }
}

const FritTensorDesc *frit_tensor_desc(const FritTensor *tensor) {
  return tensor ? &tensor->desc : NULL;
}
