/* protobuf-c recurses without a limit and never says why it refuses bytes, so they are first walked
 * here. */
#include "import/onnx/message.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/mistaken.h"
#include "core/base/status.h"
#include "import/file.h"

enum { MAX_MESSAGE_DEPTH = 128, MAX_MESSAGE_BYTES = INT_MAX };
enum { WIRE_TYPE_BITS = 3, VARINT_BITS = 7, VARINT_CONTINUES = 1 << VARINT_BITS };

static _Noreturn void fail_as_damaged(Arena *arena) {
  arena_fail(arena, FRIT_ERROR_INVALID, "the file is damaged, or is not in ONNX's format");
}

static Bytes take(Arena *arena, Bytes *rest, uint64_t size) {
  if (size > rest->size) {
    arena_fail(arena, FRIT_ERROR_INVALID, "the file is cut short, or is not in ONNX's format");
  }
  const Bytes taken = {rest->data, size};
  *rest = (Bytes){rest->data + size, rest->size - size};
  return taken;
}

static uint64_t take_varint(Arena *arena, Bytes *rest) {
  uint64_t number = 0;
  for (size_t shift = 0; shift < sizeof(number) * CHAR_BIT; shift += VARINT_BITS) {
    const uint64_t byte = *take(arena, rest, 1).data;
    number |= (byte % VARINT_CONTINUES) << shift;
    if (byte < VARINT_CONTINUES) return number;
  }
  fail_as_damaged(arena);
}

/* Takes one field, and gives its contents if they are of varying length. */
static Bytes take_field(Arena *arena, Bytes *rest, uint32_t *number) {
  const uint64_t key = take_varint(arena, rest);
  if (key > UINT32_MAX) fail_as_damaged(arena);
  *number = (uint32_t)key >> WIRE_TYPE_BITS;
  switch (key % (1 << WIRE_TYPE_BITS)) {
    case PROTOBUF_C_WIRE_TYPE_VARINT: take_varint(arena, rest); break;
    case PROTOBUF_C_WIRE_TYPE_32BIT: take(arena, rest, sizeof(uint32_t)); break;
    case PROTOBUF_C_WIRE_TYPE_64BIT: take(arena, rest, sizeof(uint64_t)); break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED: return take(arena, rest, take_varint(arena, rest));
    default: fail_as_damaged(arena);
  }
  return (Bytes){0};
}

static void check_message(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes rest,
                          int depth) {
  if (depth > MAX_MESSAGE_DEPTH) {
    arena_fail(arena, FRIT_ERROR_INVALID, "the file is nested more than %d messages deep",
               MAX_MESSAGE_DEPTH);
  }
  while (rest.size > 0) {
    uint32_t number = 0;
    const Bytes contents = take_field(arena, &rest, &number);
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(type, number);
    if (field && field->type == PROTOBUF_C_TYPE_MESSAGE) {
      check_message(arena, field->descriptor, contents, depth + 1);
    }
  }
}

static void *allocate(void *arena, size_t size) { return arena_allocate(arena, 1, size); }

static void leave_to_arena(void *arena, void *memory) {
  (void)arena;
  (void)memory;
}

static const void *unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes) {
  check_message(arena, type, bytes, 0);
  ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
  const void *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
  if (!message) fail_as_damaged(arena);
  return message;
}

static FritStatus check_size(size_t size) {
  if (size > MAX_MESSAGE_BYTES) {
    return frit_fail(FRIT_ERROR_INVALID, "the file is larger than the 2 GiB that ONNX allows");
  }
  return FRIT_OK;
}

FritStatus message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes,
                          const void **message) {
  TRY(check_size(bytes.size));
  TRY(refuse_mistaken_bytes(bytes.data, bytes.size));
  *arena = arena_limited("unpacking the file");
  arena->max_bytes +=
      bytes.size * sizeof(int64_t); /* A byte can hold one of a tensor's integers. */
  if (setjmp(arena->escape)) return arena->status;
  *message = unpack(arena, type, bytes);
  return FRIT_OK;
}

static FritStatus read_and_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                                  const char *path, size_t size, const void **message) {
  TRY(check_size(size));
  uint8_t *data = malloc(size + 1);
  if (!data) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", size);
  FritStatus status = file_read(path, 0, size, data);
  if (status == FRIT_OK) status = message_unpack(arena, type, (Bytes){data, size}, message);
  free(data);
  return status;
}

FritStatus message_load(Arena *arena, const ProtobufCMessageDescriptor *type, const char *path,
                        const void **message) {
  size_t size = 0;
  TRY(file_size(path, &size));
  const FritStatus status = read_and_unpack(arena, type, path, size, message);
  return status == FRIT_OK ? FRIT_OK : frit_fail(status, "%s: %s", path, frit_last_error());
}

/* Packing a message again brings its known and unknown fields into one form. */
static Bytes pack(Arena *arena, const ProtobufCMessage *message) {
  uint8_t *data = ARENA_NEW(arena, uint8_t, protobuf_c_message_get_packed_size(message));
  return (Bytes){data, protobuf_c_message_pack(message, data)};
}

/* The data is NULL if there is no such field in the rest of a message. */
static Bytes take_next(Arena *arena, Bytes *rest, uint32_t wanted) {
  while (rest->size > 0) {
    uint32_t number = 0;
    const Bytes contents = take_field(arena, rest, &number);
    if (number == wanted) return contents;
  }
  return (Bytes){0};
}

Messages message_children(Arena *arena, const ProtobufCMessage *message, uint32_t number,
                          const ProtobufCMessageDescriptor *type) {
  Messages children = {0};
  Bytes rest = pack(arena, message);
  for (Bytes next = take_next(arena, &rest, number); next.data;
       next = take_next(arena, &rest, number)) {
    VECTOR_PUSH(arena, &children, unpack(arena, type, next));
  }
  return children;
}

const char *message_string(Arena *arena, const ProtobufCMessage *message, uint32_t number) {
  Bytes rest = pack(arena, message);
  const Bytes text = take_next(arena, &rest, number);
  return text.data ? arena_format(arena, "%.*s", (int)text.size, (const char *)text.data) : "";
}
