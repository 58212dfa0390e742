/* TensorProto: its types, its data, and files that hold one. Hosts are little-endian, as it is. */
#include "import/onnx/tensor.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/mistaken.h"
#include "core/base/status.h"
#include "frit/onnx.h"
#include "import/file.h"

#define SMALL_FLOAT(name, bits, format) \
  { name, FRIT_U8, bits, true, FRIT_FLOAT_##format }

/* By ONNX's number, since the build's `onnx.proto` may not name the later ones. */
static const DataType DATA_TYPES[] = {
    [1] = {"float", FRIT_F32, 32},
    [2] = {"uint8", FRIT_U8, 8},
    [3] = {"int8", FRIT_I8, 8},
    [4] = {"uint16", FRIT_U16, 16},
    [5] = {"int16", FRIT_I16, 16},
    [6] = {"int32", FRIT_I32, 32},
    [7] = {"int64", FRIT_I64, 64},
    [8] = {.name = "string"},
    [9] = {"bool", FRIT_BOOL, 8},
    [10] = {"float16", FRIT_F16, 16},
    [11] = {"double", FRIT_F64, 64},
    [12] = {"uint32", FRIT_U32, 32},
    [13] = {"uint64", FRIT_U64, 64},
    [14] = {.name = "complex64"},
    [15] = {.name = "complex128"},
    [16] = {"bfloat16", FRIT_BF16, 16},
    [17] = SMALL_FLOAT("float8e4m3fn", 8, E4M3),
    [18] = SMALL_FLOAT("float8e4m3fnuz", 8, E4M3_UZ),
    [19] = SMALL_FLOAT("float8e5m2", 8, E5M2),
    [20] = SMALL_FLOAT("float8e5m2fnuz", 8, E5M2_UZ),
    [21] = {"uint4", FRIT_U8, 4},
    [22] = {"int4", FRIT_I8, 4},
    [23] = SMALL_FLOAT("float4e2m1", 4, E2M1),
    [24] = SMALL_FLOAT("float8e8m0", 8, E8M0),
    [25] = {"uint2", FRIT_U8, 2},
    [26] = {"int2", FRIT_I8, 2},
};

/* The types that are not narrow come first. */
const DataType *data_type_of(FritType type) {
  const DataType *row = DATA_TYPES;
  while (!row->bits || row->type != type) row++;
  return row;
}

const DataType *data_type_find(Arena *arena, int64_t number) {
  if (number <= 0) arena_fail(arena, FRIT_ERROR_INVALID, "the element type is not given");
  if (number >= (int64_t)COUNT_OF(DATA_TYPES)) {
    arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "element type %" PRId64, number);
  }
  const DataType *type = &DATA_TYPES[number];
  if (!type->bits) arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "type %s", type->name);
  return type;
}

FritType type_from_onnx(Arena *arena, int64_t number) {
  const DataType *type = data_type_find(arena, number);
  if (data_type_is_narrow(type)) arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "type %s", type->name);
  return type->type;
}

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

static void *reserve(TensorReader *reader, size_t bytes) {
  if (!reader->buffer || bytes > reader->capacity) {
    reader->capacity = bytes > 2 * reader->capacity ? bytes : 2 * reader->capacity;
    /* The data is in a file, so it is no expansion. */
    if (reader->arena->max_bytes) reader->arena->max_bytes += reader->capacity;
    reader->buffer = arena_allocate(reader->arena, 1, reader->capacity);
  }
  return reader->buffer;
}

/* A tensor's data as it is stored, and the room that it needs once unpacked. */
typedef struct Storage {
  size_t bytes;
  size_t unpacked_bytes;
} Storage;

static void check_length(Arena *arena, Storage storage, size_t bytes) {
  if (bytes == storage.bytes) return;
  arena_fail(arena, FRIT_ERROR_INVALID, "it has %zu bytes of data, but its shape needs %zu", bytes,
             storage.bytes);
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

static void *read_external(TensorReader *reader, const TensorProto *tensor, Storage storage) {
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
  check_length(arena, storage, external_number(arena, tensor, "length", storage.bytes));
  const size_t offset = external_number(arena, tensor, "offset", 0);
  if (offset > size || storage.bytes > size - offset) {
    arena_fail(arena, FRIT_ERROR_INVALID,
               "external data: \"%s\" is cut short, with %zu bytes where %zu are needed", location,
               size, offset + storage.bytes);
  }
  void *data = reserve(reader, storage.unpacked_bytes);
  if (file) return memcpy(data, (const char *)file->data + offset, storage.bytes);
  arena_require(arena, file_read(path, offset, storage.bytes, data));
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

static void *read_internal(TensorReader *reader, const TensorProto *tensor, FritType type,
                           Storage storage) {
  if (tensor->raw_data.len > 0) {
    check_length(reader->arena, storage, tensor->raw_data.len);
    return memcpy(reserve(reader, storage.unpacked_bytes), tensor->raw_data.data, storage.bytes);
  }
  const Entries entries = typed_entries(tensor, type);
  const size_t size = frit_type_size(type);
  check_length(reader->arena, storage, entries.count * size);
  char *data = reserve(reader, storage.unpacked_bytes);
  for (size_t i = 0; i < entries.count; i++) {
    memcpy(data + i * size, (const char *)entries.data + i * entries.size, size);
  }
  return data;
}

/* In place, so from the last element to the first. */
static void unpack(uint8_t *data, size_t count, const DataType *type) {
  const size_t bits = (size_t)type->bits;
  const unsigned sign = type->type == FRIT_I8 ? 1U << (bits - 1) : 0;
  for (size_t i = count; i-- > 0;) {
    const unsigned field = (data[i * bits / CHAR_BIT] >> (i * bits % CHAR_BIT)) % (1U << bits);
    data[i] = (uint8_t)((field ^ sign) - sign);
  }
}

void *tensor_read_stored(TensorReader *reader, const TensorProto *tensor) {
  const FritTensorDesc desc = tensor_desc(reader->arena, tensor);
  const DataType *type = &DATA_TYPES[tensor->data_type];
  Storage storage = {frit_desc_bytes(&desc), frit_desc_bytes(&desc)};
  if (type->bits < CHAR_BIT) storage.bytes = (storage.bytes * type->bits + CHAR_BIT - 1) / CHAR_BIT;
  return tensor->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL
             ? read_external(reader, tensor, storage)
             : read_internal(reader, tensor, desc.type, storage);
}

const void *tensor_read(TensorReader *reader, const TensorProto *tensor) {
  uint8_t *data = tensor_read_stored(reader, tensor);
  const FritTensorDesc desc = tensor_desc(reader->arena, tensor);
  const DataType *type = &DATA_TYPES[tensor->data_type];
  const size_t count = (size_t)frit_desc_elements(&desc);
  if (type->bits < CHAR_BIT) unpack(data, count, type);
  for (size_t i = 0; desc.type == FRIT_BOOL && i < count; i++) data[i] = data[i] != 0;
  return data;
}

struct FritOnnxTensor {
  Arena arena;
  FritTensorDesc desc;
  const void *data;
};

static FritStatus load_tensor(FritOnnxTensor *tensor, const char *path) {
  const void *message = NULL;
  char folder[PATH_MAX];
  TRY(message_load(&tensor->arena, &onnx__tensor_proto__descriptor, path, &message));
  TRY(file_folder(path, folder));
  if (setjmp(tensor->arena.escape)) {
    return frit_fail(tensor->arena.status, "%s: %s", path, frit_last_error());
  }
  const TensorProto *proto = message;
  tensor->desc = tensor_desc(&tensor->arena, proto);
  tensor->data = tensor_read(&(TensorReader){.arena = &tensor->arena, .folder = folder}, proto);
  return FRIT_OK;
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
  if (tensor) arena_release(&tensor->arena);
  free(tensor);
}

const FritTensorDesc *frit_onnx_tensor_desc(const FritOnnxTensor *tensor) {
  return tensor ? &tensor->desc : NULL;
}

const void *frit_onnx_tensor_data(const FritOnnxTensor *tensor) {
  return tensor ? tensor->data : NULL;
}
