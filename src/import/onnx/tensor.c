/* Reading a TensorProto's data. Hosts are little-endian, as it is. */
#include "import/onnx/tensor.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/mistaken.h"
#include "core/base/status.h"
#include "import/file.h"

FritTensorDesc tensor_desc(Arena *arena, const TensorProto *tensor) {
  FritTensorDesc desc = {.size = sizeof(desc),
                         .type = data_type_find(arena, tensor->data_type)->type};
  if (tensor->segment) arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "a tensor in segments");
  if (tensor->n_dims > FRIT_MAX_RANK) {
    arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "rank %zu, above %d", tensor->n_dims, FRIT_MAX_RANK);
  }
  for (size_t i = 0; i < tensor->n_dims; i++) desc.extents[desc.rank++] = tensor->dims[i];
  arena_require(arena, frit_desc_check(&desc));
  return desc;
}

static Blob *require_memory(Arena *arena, Blob *blob, size_t bytes) {
  if (!blob) arena_fail(arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", bytes);
  return blob;
}

static Blob *new_blob(Arena *arena, const void *data, size_t bytes) {
  return require_memory(arena, blob_create(data, bytes), bytes);
}

static void check_length(Arena *arena, size_t needed, size_t bytes) {
  if (bytes == needed) return;
  arena_fail(arena, FRIT_ERROR_INVALID, "it has %zu bytes of data, but its shape needs %zu", bytes,
             needed);
}

static const char *external_entry(const TensorProto *tensor, const char *key) {
  for (size_t i = 0; i < tensor->n_external_data; i++) {
    const Onnx__StringStringEntryProto *entry = tensor->external_data[i];
    if (strcmp(or_empty(entry->key), key) == 0) return or_empty(entry->value);
  }
  return NULL;
}

static size_t external_number(Arena *arena, const TensorProto *tensor, const char *key,
                              size_t fallback) {
  enum { DECIMAL = 10 };
  const char *text = external_entry(tensor, key);
  if (!text) return fallback;
  char *end = NULL;
  const long long number = strtoll(text, &end, DECIMAL);
  if (end == text || *end || number < 0) {
    arena_fail(arena, FRIT_ERROR_INVALID, "its external data has the %s \"%s\"", key, text);
  }
  return (size_t)number;
}

static const FritOnnxFile *find_memory_file(const TensorReader *reader, const char *location) {
  for (size_t i = 0; i < reader->files.count; i++) {
    const FritOnnxFile *file = &reader->files.items[i];
    if (file->data && strcmp(or_empty(file->location), location) == 0) return file;
  }
  if (reader->folder) return NULL;
  arena_fail(reader->arena, FRIT_ERROR_INVALID,
             "external data \"%s\" needs a model that is read from a file", location);
}

static Blob *read_external(const TensorReader *reader, const TensorProto *tensor, size_t bytes) {
  Arena *arena = reader->arena;
  const char *location = external_entry(tensor, "location");
  if (!location) arena_fail(arena, FRIT_ERROR_INVALID, "its external data has no location");
  const FritOnnxFile *file = find_memory_file(reader, location);
  char path[PATH_MAX];
  size_t size = file ? file->size : 0;
  if (!file && (file_inside(reader->folder, location, path) || file_size(path, &size))) {
    arena_fail(arena, FRIT_ERROR_INVALID, "external data: %s", frit_last_error());
  }
  /* A pointer is longer than a small tensor, and would pass for its data. */
  char start[MISTAKEN_START_BYTES];
  if (!file && size >= sizeof(start) && file_read(path, 0, sizeof(start), start) == FRIT_OK &&
      refuse_lfs_pointer(start, sizeof(start)) != FRIT_OK) {
    arena_fail(arena, FRIT_ERROR_INVALID, "external data \"%s\": %s", location, frit_last_error());
  }
  check_length(arena, bytes, external_number(arena, tensor, "length", bytes));
  const size_t offset = external_number(arena, tensor, "offset", 0);
  if (offset > size || bytes > size - offset) {
    arena_fail(arena, FRIT_ERROR_INVALID,
               "external data: \"%s\" is cut short, with %zu bytes where %zu are needed", location,
               size, offset + bytes);
  }
  if (file) return new_blob(arena, (const char *)file->data + offset, bytes);
  Blob *data = new_blob(arena, NULL, bytes);
  const FritStatus status = file_read(path, offset, bytes, data->bytes);
  if (status != FRIT_OK) blob_release(data);
  arena_require(arena, status);
  return data;
}

/* The repeated field that holds a type's elements, each in the low bytes of an entry. */
typedef struct Entries {
  const void *data;
  size_t count;
  size_t size;
} Entries;

static Entries typed_entries(const TensorProto *tensor, FritType type) {
  switch (type) {
    case FRIT_F32: return (Entries){tensor->float_data, tensor->n_float_data, sizeof(float)};
    case FRIT_F64: return (Entries){tensor->double_data, tensor->n_double_data, sizeof(double)};
    case FRIT_I64: return (Entries){tensor->int64_data, tensor->n_int64_data, sizeof(int64_t)};
    case FRIT_U32:
    case FRIT_U64: return (Entries){tensor->uint64_data, tensor->n_uint64_data, sizeof(uint64_t)};
    default: return (Entries){tensor->int32_data, tensor->n_int32_data, sizeof(int32_t)};
  }
}

static Blob *read_internal(const TensorReader *reader, const TensorProto *tensor, FritType type,
                           size_t bytes) {
  if (tensor->raw_data.len > 0) {
    check_length(reader->arena, bytes, tensor->raw_data.len);
    Blob *part = unpacked_part(reader->unpacked, tensor->raw_data);
    return part ? blob_retain(part) : new_blob(reader->arena, tensor->raw_data.data, bytes);
  }
  const Entries entries = typed_entries(tensor, type);
  const size_t size = frit_type_size(type);
  check_length(reader->arena, bytes, entries.count * size);
  Blob *data = new_blob(reader->arena, NULL, bytes);
  for (size_t i = 0; i < entries.count; i++) {
    memcpy(data->bytes + i * size, (const char *)entries.data + i * entries.size, size);
  }
  return data;
}

Blob *tensor_read_stored(const TensorReader *reader, const TensorProto *tensor) {
  const FritTensorDesc desc = tensor_desc(reader->arena, tensor);
  const DataType *type = data_type_find(reader->arena, tensor->data_type);
  size_t bytes = frit_desc_bytes(&desc);
  if (type->bits < CHAR_BIT) bytes = (bytes * type->bits + CHAR_BIT - 1) / CHAR_BIT;
  return tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL
             ? read_external(reader, tensor, bytes)
             : read_internal(reader, tensor, desc.type, bytes);
}

/* Of a truth value, or of a type with less than a byte. */
static uint8_t element_as_byte(const uint8_t *stored, size_t index, const DataType *type) {
  if (type->type == FRIT_BOOL) return stored[index] != 0;
  const size_t bits = (size_t)type->bits;
  const unsigned sign = type->type == FRIT_I8 ? 1U << (bits - 1) : 0;
  const unsigned field =
      (stored[index * bits / CHAR_BIT] >> (index * bits % CHAR_BIT)) % (1U << bits);
  return (uint8_t)((field ^ sign) - sign);
}

Blob *tensor_read(const TensorReader *reader, const TensorProto *tensor) {
  const FritTensorDesc desc = tensor_desc(reader->arena, tensor);
  const DataType *type = data_type_find(reader->arena, tensor->data_type);
  Blob *stored = tensor_read_stored(reader, tensor);
  if (type->bits >= CHAR_BIT && desc.type != FRIT_BOOL) return stored;
  const size_t count = frit_desc_bytes(&desc);
  Blob *data = blob_create(NULL, count);
  for (size_t i = 0; data && i < count; i++) {
    data->bytes[i] = (char)element_as_byte((const uint8_t *)stored->bytes, i, type);
  }
  blob_release(stored);
  return require_memory(reader->arena, data, count);
}
