/* Typed access to attributes. */
#include "import/onnx/attribute.h"

#include <inttypes.h>

#define KIND(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name

const AttributeProto *attribute_find(Node *node, const char *name) {
  for (size_t i = 0; i < node->attributes.count; i++) {
    Attribute *attribute = &node->attributes.items[i];
    if (strcmp(attribute->name, name) != 0) continue;
    attribute->is_read = true;
    return attribute->proto;
  }
  return NULL;
}

static const AttributeProto *find_typed(Node *node, const char *name,
                                        Onnx__AttributeProto__AttributeType kind) {
  const AttributeProto *proto = attribute_find(node, name);
  if (!proto || proto->type == kind) return proto;
  const ProtobufCEnumValue *expected = protobuf_c_enum_descriptor_get_value(
      &onnx__attribute_proto__attribute_type__descriptor, (int)kind);
  NODE_INVALID(node, "attribute \"%s\" should have the type %s", name, expected->name);
}

static _Noreturn void fail_as_missing(Node *node, const char *name) {
  NODE_INVALID(node, "attribute \"%s\" is missing", name);
}

static const char *string_of(Node *node, ProtobufCBinaryData bytes) {
  return arena_format(node->arena, "%.*s", (int)bytes.len, or_empty((const char *)bytes.data));
}

int64_t attribute_int(Node *node, const char *name, int64_t fallback) {
  const AttributeProto *proto = find_typed(node, name, KIND(INT));
  return proto ? proto->i : fallback;
}

bool attribute_flag(Node *node, const char *name, bool fallback) {
  return attribute_int(node, name, fallback) != 0;
}

bool attribute_is_test(Node *node) {
  enum { NO_IS_TEST_OPSET = 7 };
  return attribute_flag(node, "is_test", node->opset >= NO_IS_TEST_OPSET);
}

double attribute_real(Node *node, const char *name, double fallback) {
  const AttributeProto *proto = find_typed(node, name, KIND(FLOAT));
  return proto ? proto->f : fallback;
}

const char *attribute_string(Node *node, const char *name, const char *fallback) {
  const AttributeProto *proto = find_typed(node, name, KIND(STRING));
  return proto ? string_of(node, proto->s) : fallback;
}

FritType attribute_type(Node *node, const char *name, FritType fallback) {
  const int64_t number = attribute_int(node, name, 0);
  return number == 0 ? fallback : type_from_onnx(node->arena, number);
}

FritInts attribute_ints(Node *node, const char *name) {
  const AttributeProto *proto = find_typed(node, name, KIND(INTS));
  if (!proto) return FRIT_NO_INTS;
  return (FritInts){arena_copy(node->arena, proto->ints, proto->n_ints, sizeof(int64_t)),
                    proto->n_ints};
}

Reals attribute_reals(Node *node, const char *name) {
  const AttributeProto *proto = find_typed(node, name, KIND(FLOATS));
  if (!proto) return (Reals){0};
  double *items = ARENA_NEW(node->arena, double, proto->n_floats);
  for (size_t i = 0; i < proto->n_floats; i++) items[i] = proto->floats[i];
  return (Reals){items, proto->n_floats};
}

Strings attribute_strings(Node *node, const char *name) {
  const AttributeProto *proto = find_typed(node, name, KIND(STRINGS));
  if (!proto) return (Strings){0};
  const char **items = ARENA_NEW(node->arena, const char *, proto->n_strings);
  for (size_t i = 0; i < proto->n_strings; i++) items[i] = string_of(node, proto->strings[i]);
  return (Strings){items, proto->n_strings};
}

const TensorProto *attribute_tensor(Node *node, const char *name) {
  const AttributeProto *proto = find_typed(node, name, KIND(TENSOR));
  if (proto && !proto->t) fail_as_missing(node, name);
  return proto ? proto->t : NULL;
}

int64_t attribute_required_int(Node *node, const char *name) {
  if (!attribute_find(node, name)) fail_as_missing(node, name);
  return attribute_int(node, name, 0);
}

int64_t attribute_count(Node *node, const char *name) {
  const int64_t count = attribute_required_int(node, name);
  if (count < 1 || count > INT32_MAX) NODE_INVALID(node, "%s is %" PRId64, name, count);
  return count;
}

const GraphProto *attribute_graph(Node *node, const char *name) {
  const AttributeProto *proto = find_typed(node, name, KIND(GRAPH));
  if (!proto || !proto->g) fail_as_missing(node, name);
  return proto->g;
}

int attribute_choice(Node *node, const char *name, const Choice *choices) {
  const char *word = attribute_string(node, name, choices[0].word);
  for (const Choice *choice = choices; choice->word; choice++) {
    if (strcmp(choice->word, word) == 0) return choice->value;
  }
  NODE_UNSUPPORTED(node, "%s \"%s\"", name, word);
}
