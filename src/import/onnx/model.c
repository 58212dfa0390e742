/* Reading a model, and describing its inputs and outputs. */
#include "import/onnx/model.h"

#include <stdlib.h>

#include "core/base/status.h"
#include "import/file.h"
#include "import/onnx/attempt.h"
#include "import/onnx/tensor.h"

static void describe_shape(Arena *arena, const Onnx__TensorShapeProto *shape, FritOnnxPort *port) {
  if (shape->n_dim > FRIT_MAX_RANK) {
    arena_fail(arena, FRIT_ERROR_UNSUPPORTED, "rank %zu, above %d", shape->n_dim, FRIT_MAX_RANK);
  }
  port->rank = (int32_t)shape->n_dim;
  for (int axis = 0; axis < port->rank; axis++) {
    const Onnx__TensorShapeProto__Dimension *dimension = shape->dim[axis];
    port->extents[axis] = FRIT_ONNX_UNKNOWN;
    if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE) {
      if (dimension->dim_value >= 0) port->extents[axis] = dimension->dim_value;
    } else if (dimension->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM) {
      if (*or_empty(dimension->dim_param)) port->dimensions[axis] = dimension->dim_param;
    }
  }
}

typedef struct PortWork {
  Arena *arena;
  const ValueInfoProto *info;
  FritOnnxPort port;
} PortWork;

static void describe_port(void *context) {
  PortWork *work = context;
  const Onnx__TypeProto *type = work->info->type;
  if (!type || type->value_case == ONNX__TYPE_PROTO__VALUE__NOT_SET) {
    arena_fail(work->arena, FRIT_ERROR_INVALID, "it has no type");
  }
  if (type->value_case != ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE) {
    arena_fail(work->arena, FRIT_ERROR_UNSUPPORTED, "a sequence, map, optional or sparse tensor");
  }
  work->port.data_type = type->tensor_type->elem_type;
  work->port.type = data_type_find(work->arena, work->port.data_type)->type;
  if (type->tensor_type->shape) describe_shape(work->arena, type->tensor_type->shape, &work->port);
}

FritStatus port_describe(Arena *arena, const ValueInfoProto *info, FritOnnxPort *port) {
  PortWork work = {arena, info, {.name = or_empty(info->name), .rank = FRIT_ONNX_UNKNOWN}};
  const FritStatus status = attempt(arena, describe_port, &work);
  *port = work.port;
  return status;
}

FritTensorDesc port_desc(const FritOnnxPort *port) {
  FritTensorDesc desc = {.size = sizeof(desc), .type = port->type, .rank = port->rank};
  memcpy(desc.extents, port->extents, sizeof(desc.extents));
  return desc;
}

static void add_port(FritOnnxModel *model, const char *role, const ValueInfoProto *info,
                     Ports *ports) {
  Arena *arena = &model->arena;
  FritOnnxPort port;
  const FritStatus status = port_describe(arena, info, &port);
  VECTOR_PUSH(arena, ports, port);
  if (status == FRIT_OK) return;
  const char *cause = arena_format(arena, "%s \"%s\": %s", role, port.name, frit_last_error());
  if (status != FRIT_ERROR_UNSUPPORTED) arena_fail(arena, status, "%s", cause);
  VECTOR_PUSH(arena, &model->refusals, cause);
}

/* One that cannot be described stays a constant. */
static void add_optional_input(FritOnnxModel *model, const ValueInfoProto *info) {
  enum { FIRST_IR_VERSION = 4 };
  if (model->proto->ir_version < FIRST_IR_VERSION) return;
  FritOnnxPort port;
  const FritStatus status = port_describe(&model->arena, info, &port);
  if (status == FRIT_ERROR_OUT_OF_MEMORY) arena_require(&model->arena, status);
  if (status == FRIT_OK) VECTOR_PUSH(&model->arena, &model->optional_inputs, port);
}

static void add_ports(FritOnnxModel *model, const GraphProto *graph) {
  Arena *arena = &model->arena;
  Table initializers = {0};
  for (size_t i = 0; i < graph->n_initializer; i++) {
    *name_slot(arena, &initializers, graph->initializer[i]->name) = graph->initializer[i];
  }
  for (size_t i = 0; i < graph->n_input; i++) {
    if (*name_slot(arena, &initializers, graph->input[i]->name)) {
      add_optional_input(model, graph->input[i]);
    } else {
      add_port(model, "input", graph->input[i], &model->inputs);
    }
  }
  for (size_t i = 0; i < graph->n_output; i++) {
    add_port(model, "output", graph->output[i], &model->outputs);
  }
}

static FritStatus describe_model(FritOnnxModel *model, const char *folder) {
  if (setjmp(model->arena.escape)) return model->arena.status;
  const GraphProto *graph = model->proto->graph;
  if (!graph) return frit_fail(FRIT_ERROR_INVALID, "the file has no graph: it is no ONNX model");
  if (graph->n_output == 0) return frit_fail(FRIT_ERROR_INVALID, "the model has no outputs");
  if (folder) model->folder = arena_format(&model->arena, "%s", folder);
  add_ports(model, graph);
  if (model->refusals.count == 0) return FRIT_OK;
  /* The import fails, with a message that has the unsupported nodes as well. */
  FritOperatorGraph *none = NULL;
  return frit_onnx_import(model, NULL, &none, NULL, NULL);
}

static FritStatus read_model(FritOnnxModel *model, const char *path, Bytes bytes) {
  char folder[PATH_MAX];
  if (path) {
    TRY(message_load(&model->arena, &onnx__model_proto__descriptor, path, &model->unpacked));
    TRY(file_folder(path, folder));
  } else {
    TRY(message_unpack(&model->arena, &onnx__model_proto__descriptor, bytes, &model->unpacked));
  }
  model->proto = model->unpacked.message;
  return describe_model(model, path ? folder : NULL);
}

/* From the path, or else from the bytes. */
static FritStatus create_model(const char *path, Bytes bytes, MemoryFiles files,
                               FritOnnxModel **model) {
  if (!model) return frit_fail(FRIT_ERROR_INVALID, "the place for the model is NULL");
  *model = NULL;
  if (!path && !bytes.data) return frit_fail(FRIT_ERROR_INVALID, "the model's source is NULL");
  FritOnnxModel *created = calloc(1, sizeof(*created));
  if (!created) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a model");
  created->files = files;
  const FritStatus status = read_model(created, path, bytes);
  if (status == FRIT_OK) {
    *model = created;
  } else {
    frit_onnx_destroy(created);
  }
  return status;
}

FritStatus frit_onnx_load(const char *path, FritOnnxModel **model) {
  return create_model(path, (Bytes){0}, (MemoryFiles){0}, model);
}

FritStatus frit_onnx_parse(const void *bytes, size_t size, FritOnnxModel **model) {
  return frit_onnx_parse_with_files(bytes, size, NULL, 0, model);
}

FritStatus frit_onnx_parse_with_files(const void *bytes, size_t size, const FritOnnxFile *files,
                                      size_t file_count, FritOnnxModel **model) {
  return create_model(NULL, (Bytes){bytes, size}, (MemoryFiles){files, files ? file_count : 0},
                      model);
}

void frit_onnx_destroy(FritOnnxModel *model) {
  if (!model) return;
  unpacked_release(&model->unpacked);
  arena_release(&model->arena);
  free(model);
}

size_t frit_onnx_input_count(const FritOnnxModel *model) { return model ? model->inputs.count : 0; }

const FritOnnxPort *frit_onnx_input(const FritOnnxModel *model, size_t index) {
  return index < frit_onnx_input_count(model) ? &model->inputs.items[index] : NULL;
}

size_t frit_onnx_optional_input_count(const FritOnnxModel *model) {
  return model ? model->optional_inputs.count : 0;
}

const FritOnnxPort *frit_onnx_optional_input(const FritOnnxModel *model, size_t index) {
  return index < frit_onnx_optional_input_count(model) ? &model->optional_inputs.items[index]
                                                       : NULL;
}

size_t frit_onnx_output_count(const FritOnnxModel *model) {
  return model ? model->outputs.count : 0;
}

const FritOnnxPort *frit_onnx_output(const FritOnnxModel *model, size_t index) {
  return index < frit_onnx_output_count(model) ? &model->outputs.items[index] : NULL;
}
