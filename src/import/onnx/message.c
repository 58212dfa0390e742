/* protobuf-c recurses without a limit and never says why it refuses bytes, so they are first walked
 * here. It also copies all that it is given, so a long message is given to it piece by piece, and
 * its long fields of bytes not at all. */
#include "import/onnx/message.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/mistaken.h"
#include "core/base/status.h"
#include "import/file.h"

enum { MAX_MESSAGE_DEPTH = 128, MAX_MESSAGE_BYTES = INT_MAX };
enum { LONG_BYTES = 1024 };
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

static void *unpack_whole(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes) {
  ProtobufCAllocator allocator = {allocate, leave_to_arena, arena};
  void *message = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
  if (!message) fail_as_damaged(arena);
  return message;
}

/* A long message. */
typedef struct Pieces {
  Arena *arena;
  const ProtobufCMessageDescriptor *type;
  Bytes bytes;
  size_t *counts; /* How often each of the type's fields occurs. */
} Pieces;

/* Takes one field, and says which it is if the type knows it and it has contents. */
static const ProtobufCFieldDescriptor *take_known(const Pieces *pieces, Bytes *rest,
                                                  Bytes *contents) {
  uint32_t number = 0;
  *contents = take_field(pieces->arena, rest, &number);
  return contents->data ? protobuf_c_message_descriptor_get_field(pieces->type, number) : NULL;
}

/* Takes one field, and says which it is if it is kept from protobuf-c. That is left to settle
 * fields that replace or merge with one another. */
static const ProtobufCFieldDescriptor *take_withheld(const Pieces *pieces, Bytes *rest,
                                                     Bytes *contents) {
  const ProtobufCFieldDescriptor *field = take_known(pieces, rest, contents);
  if (!field || field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) return NULL;
  const bool is_message = field->type == PROTOBUF_C_TYPE_MESSAGE;
  if (field->label == PROTOBUF_C_LABEL_REPEATED) return is_message ? field : NULL;
  const bool is_lone = field->label == PROTOBUF_C_LABEL_OPTIONAL &&
                       pieces->counts[field - pieces->type->fields] == 1;
  const bool is_long_bytes = field->type == PROTOBUF_C_TYPE_BYTES && contents->size >= LONG_BYTES;
  return is_lone && (is_message || is_long_bytes) ? field : NULL;
}

static Pieces count_fields(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes) {
  const Pieces pieces = {arena, type, bytes, ARENA_NEW(arena, size_t, type->n_fields)};
  for (Bytes rest = bytes, contents; rest.size > 0;) {
    const ProtobufCFieldDescriptor *field = take_known(&pieces, &rest, &contents);
    if (field) pieces.counts[field - type->fields]++;
  }
  return pieces;
}

/* The size of the fields that are not withheld. They are copied to `kept`, unless that is NULL. */
static size_t gather_kept(const Pieces *pieces, uint8_t *kept) {
  size_t size = 0;
  for (Bytes rest = pieces->bytes, contents; rest.size > 0;) {
    const Bytes before = rest;
    if (take_withheld(pieces, &rest, &contents)) continue;
    if (kept) memcpy(kept + size, before.data, before.size - rest.size);
    size += before.size - rest.size;
  }
  return size;
}

static char *unpack_kept(const Pieces *pieces) {
  const size_t size = gather_kept(pieces, NULL);
  if (size == pieces->bytes.size) return unpack_whole(pieces->arena, pieces->type, pieces->bytes);
  uint8_t *kept = ARENA_NEW(pieces->arena, uint8_t, size);
  return unpack_whole(pieces->arena, pieces->type, (Bytes){kept, gather_kept(pieces, kept)});
}

typedef struct Unpacker {
  Arena *arena;
  Blob *file;
  Unpacked *unpacked;
} Unpacker;

static ProtobufCBinaryData add_part(const Unpacker *unpacker, Bytes bytes) {
  Unpacked *unpacked = unpacker->unpacked;
  VECTOR_PUSH(unpacker->arena, &unpacked->parts, NULL); /* First, so that nothing leaks. */
  Blob **part = &unpacked->parts.items[unpacked->parts.count - 1];
  *part = blob_of_part(unpacker->file, bytes.data, bytes.size);
  if (!*part) arena_fail(unpacker->arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a tensor");
  return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

static void *unpack_in_place(const Unpacker *unpacker, const ProtobufCMessageDescriptor *type,
                             Bytes bytes) {
  Arena *arena = unpacker->arena;
  if (bytes.size < LONG_BYTES) return unpack_whole(arena, type, bytes);
  const Pieces pieces = count_fields(arena, type, bytes);
  char *message = unpack_kept(&pieces);
  for (Bytes rest = bytes, contents; rest.size > 0;) {
    const ProtobufCFieldDescriptor *field = take_withheld(&pieces, &rest, &contents);
    if (!field) continue;
    void *member = message + field->offset;
    void *quantifier = message + field->quantifier_offset;
    if (field->type == PROTOBUF_C_TYPE_BYTES) {
      *(ProtobufCBinaryData *)member = add_part(unpacker, contents);
      *(protobuf_c_boolean *)quantifier = true;
    } else if (field->label == PROTOBUF_C_LABEL_REPEATED) {
      void ***items = member;
      size_t *count = quantifier;
      if (*count == 0) *items = ARENA_NEW(arena, void *, pieces.counts[field - type->fields]);
      (*items)[(*count)++] = unpack_in_place(unpacker, field->descriptor, contents);
    } else {
      *(void **)member = unpack_in_place(unpacker, field->descriptor, contents);
    }
  }
  return message;
}

/* All else has been copied out, and some of it, such as weights that are lists, may be large. */
static void keep_only_parts(Blob *file, const Unpacked *unpacked) {
  const char *start = file->bytes;
  for (size_t i = 0; i < unpacked->parts.count; i++) {
    const Blob *part = unpacked->parts.items[i];
    blob_discard(file, start, (size_t)(part->bytes - start));
    start = part->bytes + part->size;
  }
  blob_discard(file, start, (size_t)(file->bytes + file->size - start));
}

static FritStatus unpack_file(Arena *arena, const ProtobufCMessageDescriptor *type, Blob *file,
                              Unpacked *unpacked) {
  const Bytes bytes = {(const uint8_t *)file->bytes, file->size};
  TRY(refuse_mistaken_bytes(bytes.data, bytes.size));
  *arena = arena_limited("unpacking the file");
  arena->max_bytes +=
      bytes.size * sizeof(int64_t); /* A byte can hold one of a tensor's integers. */
  if (setjmp(arena->escape)) return arena->status;
  check_message(arena, type, bytes, 0);
  unpacked->message = unpack_in_place(&(Unpacker){arena, file, unpacked}, type, bytes);
  keep_only_parts(file, unpacked);
  return FRIT_OK;
}

/* From `path`, or else from the bytes' data. */
static FritStatus copy_and_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                                  const char *path, Bytes bytes, Unpacked *unpacked) {
  if (bytes.size > MAX_MESSAGE_BYTES) {
    return frit_fail(FRIT_ERROR_INVALID, "the file is larger than the 2 GiB that ONNX allows");
  }
  Blob *file = blob_create(bytes.data, bytes.size);
  if (!file) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", bytes.size);
  FritStatus status = path ? file_read(path, 0, file->size, file->bytes) : FRIT_OK;
  if (status == FRIT_OK) status = unpack_file(arena, type, file, unpacked);
  blob_release(file);
  return status;
}

FritStatus message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes,
                          Unpacked *unpacked) {
  return copy_and_unpack(arena, type, NULL, bytes, unpacked);
}

FritStatus message_load(Arena *arena, const ProtobufCMessageDescriptor *type, const char *path,
                        Unpacked *unpacked) {
  size_t size = 0;
  TRY(file_size(path, &size));
  const FritStatus status = copy_and_unpack(arena, type, path, (Bytes){NULL, size}, unpacked);
  return status == FRIT_OK ? FRIT_OK : frit_fail(status, "%s: %s", path, frit_last_error());
}

void unpacked_release(Unpacked *unpacked) {
  for (size_t i = 0; i < unpacked->parts.count; i++) blob_release(unpacked->parts.items[i]);
}

static int compare_with_part(const void *data, const void *part) {
  const uintptr_t start = (uintptr_t)(*(Blob *const *)part)->bytes;
  return ((uintptr_t)data > start) - ((uintptr_t)data < start);
}

Blob *unpacked_part(const Unpacked *unpacked, ProtobufCBinaryData field) {
  if (unpacked->parts.count == 0) return NULL;
  Blob *const *found = bsearch(field.data, unpacked->parts.items, unpacked->parts.count,
                               sizeof(Blob *), compare_with_part);
  return found ? *found : NULL;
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
    check_message(arena, type, next, 0);
    VECTOR_PUSH(arena, &children, unpack_whole(arena, type, next));
  }
  return children;
}

const char *message_string(Arena *arena, const ProtobufCMessage *message, uint32_t number) {
  Bytes rest = pack(arena, message);
  const Bytes text = take_next(arena, &rest, number);
  return text.data ? arena_format(arena, "%.*s", (int)text.size, (const char *)text.data) : "";
}
