/* ONNX Runtime's getters, with their statuses checked. */
#include "inspect.h"

#include "core/base/status.h"
#include "frit/onnx.h"

Nodes graph_nodes(Call *call, const OrtGraph *graph) {
  Nodes nodes;
  ORT_LIST(call, nodes, graph, Graph_GetNumNodes, Graph_GetNodes);
  return nodes;
}

Values node_inputs(Call *call, const OrtNode *node) {
  Values values;
  ORT_LIST(call, values, node, Node_GetNumInputs, Node_GetInputs);
  return values;
}

Values node_outputs(Call *call, const OrtNode *node) {
  Values values;
  ORT_LIST(call, values, node, Node_GetNumOutputs, Node_GetOutputs);
  return values;
}

const char *value_name(Call *call, const OrtValueInfo *value) {
  const char *name = "";
  if (value) ORT(call, GetValueInfoName, value, &name);
  return name;
}

bool value_is_constant(Call *call, const OrtValueInfo *value) {
  bool is_constant = false;
  ORT(call, ValueInfo_IsConstantInitializer, value, &is_constant);
  return is_constant;
}

static Shape read_shape(Call *call, const OrtTensorTypeAndShapeInfo *info) {
  ONNXTensorElementDataType type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
  ORT(call, GetTensorElementType, info, &type);
  Shape shape = {.data_type = (int32_t)type,
                 .has_rank = call->api->TensorTypeAndShape_HasShape(info)};
  ORT(call, GetDimensionsCount, info, &shape.rank);
  shape.extents = ARENA_NEW(&call->arena, int64_t, shape.rank);
  ORT(call, GetDimensions, info, shape.extents, shape.rank);
  return shape;
}

Shape value_shape(Call *call, const OrtValueInfo *value) {
  const OrtTypeInfo *type = NULL;
  if (!call_succeeds(call, call->api->GetValueInfoTypeInfo(value, &type))) return (Shape){0};
  ONNXType kind = ONNX_TYPE_UNKNOWN;
  ORT(call, GetOnnxTypeFromTypeInfo, type, &kind);
  if (kind != ONNX_TYPE_TENSOR) return (Shape){0};
  const OrtTensorTypeAndShapeInfo *info = NULL;
  ORT(call, CastTypeInfoToTensorInfo, type, &info);
  return read_shape(call, info);
}

Shape tensor_shape(Call *call, const OrtValue *tensor) {
  call->api->ReleaseTensorTypeAndShapeInfo(call->shape);
  call->shape = NULL;
  ORT(call, GetTensorTypeAndShape, tensor, &call->shape);
  return read_shape(call, call->shape);
}

FritStatus shape_describe(Shape shape, FritTensorDesc *desc) {
  if (shape.data_type == 0) return frit_fail(FRIT_ERROR_UNSUPPORTED, "a value that is no tensor");
  if (shape.rank > FRIT_MAX_RANK) {
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "rank %zu, above %d", shape.rank, FRIT_MAX_RANK);
  }
  *desc = (FritTensorDesc){.size = sizeof(*desc), .rank = (int32_t)shape.rank};
  memcpy(desc->extents, shape.extents, shape.rank * sizeof(int64_t));
  return frit_onnx_type(shape.data_type, &desc->type);
}
