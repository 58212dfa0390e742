/* Writes protocol buffers by hand. The field numbers are those of onnx.proto. */
#include "onnx_sample.h"

#include <string.h>

enum { MODEL_IR_VERSION = 1, MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_TYPE = 4 };
enum { TENSOR_EXTENT = 1, TENSOR_ELEMENT = 2, TENSOR_NAME = 8, TENSOR_DATA = 9 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1 };
enum { WIRE_BYTES = 2, ONNX_FLOAT = 1, IR_VERSION = 8, OPSET = 17 };

static void put_varint(Encoded *to, size_t number) {
  for (; number >= 0x80; number >>= 7) to->bytes[to->size++] = (unsigned char)(number | 0x80);
  to->bytes[to->size++] = (unsigned char)number;
}

static void put_number(Encoded *to, size_t field, size_t number) {
  put_varint(to, field << 3);
  put_varint(to, number);
}

static void put_bytes(Encoded *to, size_t field, const void *bytes, size_t size) {
  put_varint(to, field << 3 | WIRE_BYTES);
  put_varint(to, size);
  memcpy(to->bytes + to->size, bytes, size);
  to->size += size;
}

static void put_message(Encoded *to, size_t field, const Encoded *message) {
  put_bytes(to, field, message->bytes, message->size);
}

/* `names` has a letter for each input, and then one for the output. */
static void put_node(Encoded *graph, const char *type, const char *names) {
  Encoded node = {0};
  for (; *names; names++) put_bytes(&node, names[1] ? NODE_INPUT : NODE_OUTPUT, names, 1);
  put_bytes(&node, NODE_TYPE, type, strlen(type));
  put_message(graph, GRAPH_NODE, &node);
}

static void put_port(Encoded *graph, size_t field, const char *name) {
  Encoded tensor = {0};
  Encoded type = {0};
  Encoded value = {0};
  put_number(&tensor, TYPE_ELEMENT, ONNX_FLOAT);
  put_message(&type, TYPE_TENSOR, &tensor);
  put_bytes(&value, VALUE_NAME, name, 1);
  put_message(&value, VALUE_TYPE, &type);
  put_message(graph, field, &value);
}

static void put_weights(Encoded *graph) {
  float numbers[SAMPLE_LENGTH];
  for (int i = 0; i < SAMPLE_LENGTH; i++) numbers[i] = (float)i;
  const FritTensorDesc desc = SAMPLE_DESC;
  Encoded tensor = {0};
  for (int i = 0; i < desc.rank; i++) put_number(&tensor, TENSOR_EXTENT, (size_t)desc.extents[i]);
  put_number(&tensor, TENSOR_ELEMENT, ONNX_FLOAT);
  put_bytes(&tensor, TENSOR_NAME, "w", 1);
  put_bytes(&tensor, TENSOR_DATA, numbers, sizeof(numbers));
  put_message(graph, GRAPH_INITIALIZER, &tensor);
}

static Encoded model_of(Encoded *graph) {
  put_weights(graph);
  put_port(graph, GRAPH_INPUT, "x");
  put_port(graph, GRAPH_OUTPUT, "y");
  Encoded opset = {0};
  Encoded model = {0};
  put_number(&opset, OPSET_VERSION, OPSET);
  put_number(&model, MODEL_IR_VERSION, IR_VERSION);
  put_message(&model, MODEL_GRAPH, graph);
  put_message(&model, MODEL_OPSET, &opset);
  return model;
}

Encoded sample_scaling(void) {
  Encoded graph = {0};
  put_node(&graph, "Neg", "wn");
  put_node(&graph, "ReduceSum", "xs");
  put_node(&graph, "Mul", "nsy");
  return model_of(&graph);
}

Encoded sample_network(void) {
  Encoded graph = {0};
  put_node(&graph, "MatMul", "xxs");
  put_node(&graph, "Softmax", "sp");
  put_node(&graph, "MatMul", "pxa");
  put_node(&graph, "Conv", "awc");
  put_node(&graph, "Add", "cxy");
  return model_of(&graph);
}
