/* The messages are built in the call's arena. They borrow ONNX Runtime's strings and weights. */
#include "write.h"

#include "core/base/table.h"
#include "inspect.h"
#include "onnx.pb-c.h"

/* The importer knows no operator of this domain, and so leaves its nodes to the host. */
#define HOST_DOMAIN "frit.host"

#define KIND(name) ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__##name
#define NEW_MESSAGE(writer, Type, INIT)                                                \
  ((Onnx__##Type *)arena_copy((writer)->arena, &(Onnx__##Type)ONNX__##INIT##__INIT, 1, \
                              sizeof(Onnx__##Type)))

/* Appends to one of a message's repeated fields, whose capacity is always a power of two. */
#define APPEND(writer, message, field, item)                                \
  do {                                                                      \
    const size_t appended_at = (message)->n_##field++;                      \
    (message)->field = grow((writer)->arena, (message)->field, appended_at, \
                            sizeof(__typeof__(*(message)->field)));         \
    (message)->field[appended_at] = (item);                                 \
  } while (0)

typedef struct Writer {
  Call *call;
  Arena *arena;
  Onnx__ModelProto *model;
  Onnx__GraphProto *graph;
  Table declared; /* The names of the values so far. */
  Values outer;   /* Those that come from no node, and are not constant. */
  Written written;
} Writer;

static void *grow(Arena *arena, void *items, size_t count, size_t size) {
  if (count & (count - 1)) return items;
  size_t capacity = count;
  return vector_reserve(arena, items, count, &capacity, size);
}

static Onnx__ValueInfoProto *write_info(Writer *writer, const char *name, Shape shape) {
  Onnx__ValueInfoProto *info = NEW_MESSAGE(writer, ValueInfoProto, VALUE_INFO_PROTO);
  info->name = (char *)name;
  if (shape.data_type == 0) return info;
  Onnx__TypeProto__Tensor *tensor = NEW_MESSAGE(writer, TypeProto__Tensor, TYPE_PROTO__TENSOR);
  tensor->has_elem_type = true;
  tensor->elem_type = shape.data_type;
  info->type = NEW_MESSAGE(writer, TypeProto, TYPE_PROTO);
  info->type->value_case = ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
  info->type->tensor_type = tensor;
  if (!shape.has_rank) return info;
  tensor->shape = NEW_MESSAGE(writer, TensorShapeProto, TENSOR_SHAPE_PROTO);
  for (size_t axis = 0; axis < shape.rank; axis++) {
    Onnx__TensorShapeProto__Dimension *dimension =
        NEW_MESSAGE(writer, TensorShapeProto__Dimension, TENSOR_SHAPE_PROTO__DIMENSION);
    dimension->value_case = ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE;
    dimension->dim_value = shape.extents[axis];
    APPEND(writer, tensor->shape, dim, dimension);
  }
  return info;
}

static Onnx__ValueInfoProto *write_value(Writer *writer, const OrtValueInfo *value) {
  return write_info(writer, value_name(writer->call, value), value_shape(writer->call, value));
}

/* Strings get no data: the importer refuses them by their type. */
static Onnx__TensorProto *write_tensor(Writer *writer, const OrtValue *value, bool must_copy) {
  const Shape shape = tensor_shape(writer->call, value);
  Onnx__TensorProto *tensor = NEW_MESSAGE(writer, TensorProto, TENSOR_PROTO);
  tensor->has_data_type = true;
  tensor->data_type = shape.data_type;
  tensor->n_dims = shape.rank;
  tensor->dims = shape.extents;
  if (shape.data_type == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) return tensor;

  FritOnnxFile file = {.location = arena_format(writer->arena, "%zu", writer->written.files.count)};
  ORT(writer->call, GetTensorSizeInBytes, value, &file.size);
  if (file.size == 0) return tensor;
  ORT(writer->call, GetTensorData, value, &file.data);
  if (must_copy) file.data = arena_copy(writer->arena, file.data, 1, file.size);
  VECTOR_PUSH(writer->arena, &writer->written.files, file);

  Onnx__StringStringEntryProto *entry =
      NEW_MESSAGE(writer, StringStringEntryProto, STRING_STRING_ENTRY_PROTO);
  entry->key = (char *)"location";
  entry->value = (char *)file.location;
  APPEND(writer, tensor, external_data, entry);
  tensor->has_data_location = true;
  tensor->data_location = ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL;
  return tensor;
}

static bool write_tensor_attribute(Writer *writer, const OrtOpAttr *attribute,
                                   Onnx__AttributeProto *proto) {
  Call *call = writer->call;
  call->api->ReleaseValue(call->value);
  call->value = NULL;
  OrtStatus *status = call->api->OpAttr_GetTensorAttributeAsOrtValue(attribute, &call->value);
  if (!call_succeeds(call, status)) return false;
  proto->type = KIND(TENSOR);
  proto->t = write_tensor(writer, call->value, true);
  return true;
}

/* Zeros follow the data, enough for one number. The first read fails, and gives the size. */
static ProtobufCBinaryData read_attribute(Call *call, const OrtOpAttr *attribute,
                                          OrtOpAttrType type) {
  size_t size = 0;
  (void)call_succeeds(call, call->api->ReadOpAttr(attribute, type, NULL, 0, &size));
  uint8_t *data = ARENA_NEW(&call->arena, uint8_t, size + sizeof(int64_t));
  if (size > 0) ORT(call, ReadOpAttr, attribute, type, data, size, &size);
  return (ProtobufCBinaryData){size, data};
}

static ProtobufCBinaryData first_string(uint8_t *data) {
  return (ProtobufCBinaryData){strlen((const char *)data), data};
}

static bool write_plain_attribute(Writer *writer, OrtOpAttrType type, ProtobufCBinaryData bytes,
                                  Onnx__AttributeProto *proto) {
  switch (type) {
    case ORT_OP_ATTR_INT:
      proto->type = KIND(INT);
      proto->has_i = true;
      memcpy(&proto->i, bytes.data, sizeof(proto->i));
      return true;
    case ORT_OP_ATTR_FLOAT:
      proto->type = KIND(FLOAT);
      proto->has_f = true;
      memcpy(&proto->f, bytes.data, sizeof(proto->f));
      return true;
    case ORT_OP_ATTR_STRING:
      proto->type = KIND(STRING);
      proto->has_s = true;
      proto->s = first_string(bytes.data);
      return true;
    case ORT_OP_ATTR_INTS:
      proto->type = KIND(INTS);
      proto->n_ints = bytes.len / sizeof(int64_t);
      proto->ints = (int64_t *)bytes.data;
      return true;
    case ORT_OP_ATTR_FLOATS:
      proto->type = KIND(FLOATS);
      proto->n_floats = bytes.len / sizeof(float);
      proto->floats = (float *)bytes.data;
      return true;
    case ORT_OP_ATTR_STRINGS:
      proto->type = KIND(STRINGS);
      for (size_t at = 0; at < bytes.len; at += first_string(bytes.data + at).len + 1) {
        APPEND(writer, proto, strings, first_string(bytes.data + at));
      }
      return true;
    default: return false;
  }
}

/* False for a subgraph, and for what ONNX Runtime cannot give. */
static bool write_attribute(Writer *writer, const OrtOpAttr *attribute, Onnx__NodeProto *node) {
  Call *call = writer->call;
  OrtOpAttrType type = ORT_OP_ATTR_UNDEFINED;
  if (!call_succeeds(call, call->api->OpAttr_GetType(attribute, &type))) return false;
  Onnx__AttributeProto *proto = NEW_MESSAGE(writer, AttributeProto, ATTRIBUTE_PROTO);
  APPEND(writer, node, attribute, proto);
  ORT(call, OpAttr_GetName, attribute, (const char **)&proto->name);
  proto->has_type = true;
  if (type == ORT_OP_ATTR_TENSOR) return write_tensor_attribute(writer, attribute, proto);
  return write_plain_attribute(writer, type, read_attribute(call, attribute, type), proto);
}

/* Gives the value's name. Nodes come in order, so an input that is new comes from no node. */
static char *declare(Writer *writer, const OrtValueInfo *value, bool is_input) {
  char *name = (char *)value_name(writer->call, value);
  const void **slot = table_slot(writer->arena, &writer->declared, name, strlen(name));
  if (!value || *slot) return name;
  *slot = value;
  if (value_is_constant(writer->call, value)) {
    const OrtValue *data = NULL;
    ORT(writer->call, ValueInfo_GetInitializerValue, value, &data);
    Onnx__TensorProto *tensor = write_tensor(writer, data, false);
    tensor->name = name;
    APPEND(writer, writer->graph, initializer, tensor);
  } else {
    APPEND(writer, writer->graph, value_info, write_value(writer, value));
    if (is_input) VECTOR_PUSH(writer->arena, &writer->outer, value);
  }
  return name;
}

static Onnx__NodeProto *write_node(Writer *writer, const OrtNode *node) {
  Call *call = writer->call;
  Onnx__NodeProto *proto = NEW_MESSAGE(writer, NodeProto, NODE_PROTO);
  ORT(call, Node_GetName, node, (const char **)&proto->name);
  ORT(call, Node_GetOperatorType, node, (const char **)&proto->op_type);
  ORT(call, Node_GetDomain, node, (const char **)&proto->domain);
  const Values inputs = node_inputs(call, node);
  for (size_t i = 0; i < inputs.count; i++) {
    APPEND(writer, proto, input, declare(writer, inputs.items[i], true));
  }
  const Values outputs = node_outputs(call, node);
  for (size_t i = 0; i < outputs.count; i++) {
    APPEND(writer, proto, output, declare(writer, outputs.items[i], false));
  }
  VECTOR(const OrtOpAttr *) attributes;
  ORT_LIST(call, attributes, node, Node_GetNumAttributes, Node_GetAttributes);
  for (size_t i = 0; i < attributes.count; i++) {
    if (!write_attribute(writer, attributes.items[i], proto)) proto->domain = (char *)HOST_DOMAIN;
  }
  return proto;
}

static void write_opsets(Writer *writer, const OrtGraph *graph) {
  size_t count = 0;
  ORT(writer->call, Graph_GetNumOperatorSets, graph, &count);
  const char **domains = ARENA_NEW(writer->arena, const char *, count);
  int64_t *versions = ARENA_NEW(writer->arena, int64_t, count);
  ORT(writer->call, Graph_GetOperatorSets, graph, domains, versions, count);
  for (size_t i = 0; i < count; i++) {
    Onnx__OperatorSetIdProto *opset =
        NEW_MESSAGE(writer, OperatorSetIdProto, OPERATOR_SET_ID_PROTO);
    opset->domain = (char *)domains[i];
    opset->has_version = true;
    opset->version = versions[i];
    APPEND(writer, writer->model, opset_import, opset);
  }
}

/* All of a model but its inputs and outputs. */
static Writer write_nodes(Call *call, const OrtGraph *graph) {
  Writer writer = {.call = call, .arena = &call->arena};
  writer.model = NEW_MESSAGE(&writer, ModelProto, MODEL_PROTO);
  writer.graph = writer.model->graph = NEW_MESSAGE(&writer, GraphProto, GRAPH_PROTO);
  write_opsets(&writer, graph);
  const Nodes nodes = graph_nodes(call, graph);
  for (size_t i = 0; i < nodes.count; i++) {
    APPEND(&writer, writer.graph, node, write_node(&writer, nodes.items[i]));
  }
  return writer;
}

static Written pack(Writer *writer) {
  uint8_t *bytes =
      ARENA_NEW(writer->arena, uint8_t, onnx__model_proto__get_packed_size(writer->model));
  writer->written.size = onnx__model_proto__pack(writer->model, bytes);
  writer->written.bytes = bytes;
  return writer->written;
}

/* The host's node gives the graph's inputs, which may be of types that a model's inputs cannot
 * have. It also gives the one output that a model must have. */
Written write_graph(Call *call, const OrtGraph *graph) {
  Writer writer = write_nodes(call, graph);
  Onnx__NodeProto *host = NEW_MESSAGE(&writer, NodeProto, NODE_PROTO);
  host->domain = (char *)HOST_DOMAIN;
  APPEND(&writer, writer.graph, node, host);
  for (size_t i = 0; i < writer.outer.count; i++) {
    APPEND(&writer, host, output, (char *)value_name(call, writer.outer.items[i]));
  }
  APPEND(&writer, host, output, (char *)HOST_DOMAIN);
  const Shape floats = {.data_type = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT};
  APPEND(&writer, writer.graph, output, write_info(&writer, HOST_DOMAIN, floats));
  return pack(&writer);
}

Written write_piece(Call *call, const OrtGraph *graph, const OrtNode *fused) {
  Writer writer = write_nodes(call, graph);
  const Values inputs = node_inputs(call, fused);
  for (size_t i = 0; i < inputs.count; i++) {
    APPEND(&writer, writer.graph, input, write_value(&writer, inputs.items[i]));
  }
  const Values outputs = node_outputs(call, fused);
  for (size_t i = 0; i < outputs.count; i++) {
    APPEND(&writer, writer.graph, output, write_value(&writer, outputs.items[i]));
  }
  return pack(&writer);
}
