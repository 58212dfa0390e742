/* The host's ways to a tensor's bytes: copies that wait, copies that do not, and mapping. */
#include <inttypes.h>
#include <stdlib.h>

#include "core/base/arithmetic.h"
#include "core/base/status.h"
#include "runtime/event.h"
#include "runtime/tensor.h"

/* A back end may stage a whole copy, so one that waits goes in pieces. */
enum { PIECE_BYTES = 8 << 20 };

static Range piece_of(Range range, uint64_t start) {
  range.offset += start;
  range.bytes = (uint64_t)smaller((int64_t)(range.bytes - start), PIECE_BYTES);
  return range;
}

FritStatus range_write(FritContext *context, Range to, const void *data) {
  for (uint64_t at = 0; at < to.bytes; at += PIECE_BYTES) {
    TRY(context->backend->buffer_write(context->device, piece_of(to, at), (const char *)data + at));
    TRY(frit_context_finish(context));
  }
  return to.bytes ? FRIT_OK : frit_context_finish(context);
}

static FritStatus range_read(FritContext *context, Range from, void *data) {
  for (uint64_t at = 0; at < from.bytes; at += PIECE_BYTES) {
    TRY(context->backend->buffer_read(context->device, piece_of(from, at), (char *)data + at));
    TRY(frit_context_finish(context));
  }
  return from.bytes ? FRIT_OK : frit_context_finish(context);
}

static FritStatus check_copy(const FritTensor *tensor, const void *data, size_t bytes) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "the tensor to copy is NULL");
  if (bytes != tensor->range.bytes) {
    char text[FRIT_DESC_TEXT_SIZE];
    return frit_fail(FRIT_ERROR_INVALID, "a tensor %s has %" PRIu64 " bytes, but the copy has %zu",
                     frit_desc_format(&tensor->desc, text), tensor->range.bytes, bytes);
  }
  if (bytes && !data) return frit_fail(FRIT_ERROR_INVALID, "the host's data to copy is NULL");
  return tensor->mapped ? frit_fail(FRIT_ERROR_INVALID, "the tensor to copy is mapped") : FRIT_OK;
}

FritStatus frit_tensor_write(FritTensor *tensor, const void *data, size_t bytes) {
  TRY(check_copy(tensor, data, bytes));
  return range_write(tensor->context, tensor->range, data);
}

FritStatus frit_tensor_read(const FritTensor *tensor, void *data, size_t bytes) {
  TRY(check_copy(tensor, data, bytes));
  return range_read(tensor->context, tensor->range, data);
}

/* After a failure the host has no event to wait for, so its data must be out of use. */
static FritStatus start_copy(FritContext *context, FritEvent **done) {
  const FritStatus status = flush_with_event(context, done);
  if (status != FRIT_OK) TRY(frit_context_finish(context));
  return status;
}

FritStatus frit_tensor_write_async(FritTensor *tensor, const void *data, size_t bytes,
                                   FritEvent **done) {
  if (done) *done = NULL;
  TRY(check_copy(tensor, data, bytes));
  FritContext *context = tensor->context;
  if (bytes) TRY(context->backend->buffer_write(context->device, tensor->range, data));
  return start_copy(context, done);
}

FritStatus frit_tensor_read_async(const FritTensor *tensor, void *data, size_t bytes,
                                  FritEvent **done) {
  if (done) *done = NULL;
  TRY(check_copy(tensor, data, bytes));
  FritContext *context = tensor->context;
  if (bytes) TRY(context->backend->buffer_read(context->device, tensor->range, data));
  return start_copy(context, done);
}

static FritStatus map_by_copy(FritTensor *tensor, void **data) {
  void *copy = malloc(tensor->range.bytes + 1);
  if (!copy) return no_host_memory();
  const FritStatus status = range_read(tensor->context, tensor->range, copy);
  if (status == FRIT_OK) {
    *data = copy;
  } else {
    free(copy);
  }
  return status;
}

FritStatus frit_tensor_map(FritTensor *tensor, void **data) {
  if (!data) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_map: `data` is NULL");
  *data = NULL;
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_map: `tensor` is NULL");
  if (tensor->mapped) return frit_fail(FRIT_ERROR_INVALID, "the tensor is mapped already");
  const FritContext *context = tensor->context;
  if (tensor->range.bytes) TRY(context->backend->buffer_map(context->device, tensor->range, data));
  tensor->is_mapped_by_copy = !*data;
  if (tensor->is_mapped_by_copy) TRY(map_by_copy(tensor, data));
  tensor->mapped = *data;
  return FRIT_OK;
}

FritStatus tensor_drop_mapping(FritTensor *tensor) {
  const FritContext *context = tensor->context;
  if (tensor->is_mapped_by_copy) {
    free(tensor->mapped);
  } else if (tensor->mapped) {
    TRY(context->backend->buffer_unmap(context->device, tensor->range, tensor->mapped));
  }
  tensor->mapped = NULL;
  return FRIT_OK;
}

FritStatus frit_tensor_unmap(FritTensor *tensor) {
  if (!tensor) return frit_fail(FRIT_ERROR_INVALID, "frit_tensor_unmap: `tensor` is NULL");
  if (!tensor->mapped) return frit_fail(FRIT_ERROR_INVALID, "the tensor is not mapped");
  if (tensor->is_mapped_by_copy) TRY(range_write(tensor->context, tensor->range, tensor->mapped));
  return tensor_drop_mapping(tensor);
}
