/* Protocol buffer messages, unpacked into an arena. */
#ifndef FRIT_IMPORT_ONNX_MESSAGE_H
#define FRIT_IMPORT_ONNX_MESSAGE_H

#include <string.h>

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

/* Both take an empty `arena`, and arm it themselves. The message keeps no pointer to the bytes that
 * it came from. */
FritStatus message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type, Bytes bytes,
                          const void **message);
FritStatus message_load(Arena *arena, const ProtobufCMessageDescriptor *type, const char *path,
                        const void **message);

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
