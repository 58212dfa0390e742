/* Protocol buffer messages, unpacked into an arena. */
#ifndef FRIT_IMPORT_ONNX_MESSAGE_H
#define FRIT_IMPORT_ONNX_MESSAGE_H

#include <string.h>

#include "core/base/blob.h"
#include "core/base/table.h"
#include "onnx.pb-c.h"

typedef Onnx__AttributeProto AttributeProto;
typedef Onnx__FunctionProto FunctionProto;
typedef Onnx__GraphProto GraphProto;
typedef Onnx__ModelProto ModelProto;
typedef Onnx__NodeProto NodeProto;
typedef Onnx__TensorProto TensorProto;
typedef Onnx__ValueInfoProto ValueInfoProto;

typedef struct Bytes {
  const uint8_t *data;
  size_t size;
} Bytes;

/* A whole file's message. Long fields of bytes, such as weights, point into the one copy of the
 * file that is made. Each is a part of that copy, which lasts for as long as it has an owner. */
typedef struct Unpacked {
  const void *message;
  VECTOR(Blob *) parts; /* In the file's order. */
} Unpacked;

/* Both take an empty `arena`, and arm it themselves. `bytes` are not kept. The caller releases
 * `unpacked` before the arena, even after a failure. */
FritStatus message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes,
                          Unpacked *unpacked);
FritStatus message_load(Arena *arena, const ProtobufCMessageDescriptor *type, const char *path,
                        Unpacked *unpacked);
void unpacked_release(Unpacked *unpacked);

/* The part that a field is, or NULL if it lies in an arena. */
Blob *unpacked_part(const Unpacked *unpacked, ProtobufCBinaryData field);

/* These find a field by its number, so that it may be newer than the build's `onnx.proto`. They
 * leave by the arena on failure. */
typedef VECTOR(const void *) Messages;
Messages message_children(Arena *arena, const ProtobufCMessage *message, uint32_t number,
                          const ProtobufCMessageDescriptor *type);
const char *message_string(Arena *arena, const ProtobufCMessage *message, uint32_t number);

/* A string field that is left out is NULL. */
static inline const char *or_empty(const char *text) { return text ? text : ""; }

static inline const void **name_slot(Arena *arena, Table *table, const char *name) {
  return table_slot(arena, table, or_empty(name), strlen(or_empty(name)));
}

#endif
