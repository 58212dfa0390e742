/* From a model's file, and those of its inputs, to a graph. */
#include "cli/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/data_graph.h"
#include "cli/file.h"
#include "cli/npy.h"

static FritStatus list_saved_ports(const FritWorkload *workload, FritRole role, Port **ports,
                                   size_t *count) {
  const FritTensorDescPack *interface = frit_workload_interface(workload);
  *count = frit_desc_pack_count(interface, role);
  *ports = allocate(*count, sizeof(Port));
  for (size_t i = 0; i < *count; i++) {
    const FritTensorInfo *tensor =
        frit_workload_find_tensor(workload, frit_desc_pack_id(interface, role, i));
    (*ports)[i] = (Port){text_format("%s", tensor->name), tensor->id, .type = tensor->desc->type};
    FritTensorDesc dense = *tensor->desc;
    memset(dense.strides, 0, sizeof dense.strides);
    if (frit_desc_equal(&dense, tensor->desc)) continue;
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "\"%s\" is not dense, so only the C API can bind it",
                     tensor->name);
  }
  return FRIT_OK;
}

static FritStatus open_saved(Model *model, const char *path) {
  TRY(frit_workload_load(path, &model->workload));
  TRY(list_saved_ports(model->workload, FRIT_SOURCE, &model->inputs, &model->input_count));
  return list_saved_ports(model->workload, FRIT_DESTINATION, &model->outputs, &model->output_count);
}

/* Of an input that has an id. */
static const FritTensorDesc *input_desc(const Model *model, const Port *input) {
  if (model->graph) return frit_value_desc(model->graph, input->id);
  return frit_workload_find_tensor(model->workload, input->id)->desc;
}

static FritStatus open_onnx(Model *model, const char *path) {
  TRY(frit_onnx_load(path, &model->onnx));
  model->input_count = frit_onnx_input_count(model->onnx);
  model->inputs = allocate(model->input_count, sizeof(Port));
  for (size_t i = 0; i < model->input_count; i++) {
    const FritOnnxPort *port = frit_onnx_input(model->onnx, i);
    model->inputs[i] = (Port){text_format("%s", port->name), .type = port->type};
  }
  model->output_count = frit_onnx_output_count(model->onnx);
  model->outputs = allocate(model->output_count, sizeof(Port));
  for (size_t i = 0; i < model->output_count; i++) {
    const FritOnnxPort *port = frit_onnx_output(model->onnx, i);
    model->outputs[i] = (Port){text_format("%s", port->name), .type = port->type};
  }
  return FRIT_OK;
}

FritStatus model_open(Model *model, const char *path, const char *entry_point) {
  if (text_ends_with(path, ".spv")) {
    return file_diagnose(data_graph_open(model, path, entry_point), path);
  }
  if (entry_point) return frit_fail(FRIT_ERROR_INVALID, "only a SPIR-V module has entry points");
  const bool is_saved = text_ends_with(path, SAVED_SUFFIX);
  return file_diagnose((is_saved ? open_saved : open_onnx)(model, path), path);
}

static FritStatus read_tensor_proto(const char *path, Array *array) {
  FritOnnxTensor *tensor;
  TRY(frit_onnx_tensor_load(path, &tensor));
  *array = array_create(frit_onnx_tensor_desc(tensor));
  const uint64_t bytes = frit_desc_bytes(&array->desc);
  if (bytes) memcpy(array->data, frit_onnx_tensor_data(tensor), bytes);
  frit_onnx_tensor_destroy(tensor);
  return FRIT_OK;
}

/* NumPy has no bf16, so files hold it as its bits in u16, or as f32. */
static void restore_bf16(Array *array) {
  if (array->desc.type == FRIT_U16) array->desc.type = FRIT_BF16;
  if (array->desc.type != FRIT_F32) return;
  Array wide = *array;
  *array = array_convert(&wide, FRIT_BF16);
  array_release(&wide);
}

FritStatus model_read_array(const char *path, FritType type, Array *array) {
  TRY(file_diagnose((text_ends_with(path, ".pb") ? read_tensor_proto : npy_read)(path, array),
                    path));
  if (type == FRIT_BF16) restore_bf16(array);
  return FRIT_OK;
}

/* Fails with the latest message, followed by the inputs' names. */
static FritStatus fail_listing_inputs(const Model *model, bool only_missing) {
  const char *separator = " ";
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (only_missing && input->array.data) continue;
    frit_fail(FRIT_ERROR_INVALID, "%s%s\"%s\"", frit_last_error(), separator, input->name);
    separator = ", ";
  }
  return FRIT_ERROR_INVALID;
}

/* A name may hold equals signs, and so may a path: the longest name that fits is meant. */
static Port *input_named_in(const Model *model, const char *pair) {
  Port *found = NULL;
  for (Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    const size_t length = strlen(input->name);
    if (strncmp(input->name, pair, length) != 0 || pair[length] != '=') continue;
    if (!found || length > strlen(found->name)) found = input;
  }
  return found;
}

FritStatus model_load_input(Model *model, const char *pair) {
  Port *input = input_named_in(model, pair);
  if (!input) {
    frit_fail(FRIT_ERROR_INVALID, "the model has no input \"%.*s\"; it has%s",
              (int)strcspn(pair, "="), pair, model->input_count ? "" : " none");
    return fail_listing_inputs(model, false);
  }
  if (input->array.data) {
    return frit_fail(FRIT_ERROR_INVALID, "input \"%s\" is given twice", input->name);
  }
  return model_read_array(pair + strlen(input->name) + 1, input->type, &input->array);
}

FritStatus model_load_constant(Model *model, const char *id, const char *path) {
  for (size_t i = 0; i < model->constant_count; i++) {
    Port *constant = &model->constants[i];
    if (strcmp(constant->name + strlen("constant_"), id) != 0) continue;
    if (constant->array.data)
      return frit_fail(FRIT_ERROR_INVALID, "constant %s is given twice", id);
    return model_read_array(path, constant->type, &constant->array);
  }
  return frit_fail(FRIT_ERROR_INVALID, "the model uses no graph constant %s", id);
}

FritStatus model_require_inputs(const Model *model) {
  for (size_t i = 0; i < model->input_count; i++) {
    if (model->inputs[i].array.data) continue;
    frit_fail(FRIT_ERROR_INVALID, "--input NAME=FILE is missing for");
    return fail_listing_inputs(model, true);
  }
  return FRIT_OK;
}

static FritStatus check_fixed_inputs(const Model *model, size_t dimension_count) {
  if (dimension_count) return frit_fail(FRIT_ERROR_INVALID, "the model has no symbolic dimensions");
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    const FritTensorDesc *desc = input_desc(model, input);
    if (!input->array.data || frit_desc_equal(&input->array.desc, desc)) continue;
    char given[FRIT_DESC_TEXT_SIZE];
    char wanted[FRIT_DESC_TEXT_SIZE];
    return frit_fail(FRIT_ERROR_INVALID, "input \"%s\" is %s, but the model takes %s", input->name,
                     frit_desc_format(&input->array.desc, given), frit_desc_format(desc, wanted));
  }
  return FRIT_OK;
}

FritStatus model_import(Model *model, const FritOnnxDimension *dimensions, size_t dimension_count) {
  if (model->spirv && !dimension_count) return data_graph_import(model);
  if (!model->onnx) return check_fixed_inputs(model, dimension_count);
  FritOnnxInput *given = allocate(model->input_count, sizeof *given);
  size_t given_count = 0;
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (!input->array.data) continue;
    given[given_count++] = (FritOnnxInput){input->name, &input->array.desc, input->array.data};
  }
  FritTensorId *input_ids = allocate(model->input_count, sizeof *input_ids);
  FritTensorId *output_ids = allocate(model->output_count, sizeof *output_ids);
  const FritOnnxOptions *options =
      FRIT_ONNX_OPTIONS(.inputs = given, .input_count = given_count, .dimensions = dimensions,
                        .dimension_count = dimension_count, .default_extent = 1);
  const FritStatus status =
      frit_onnx_import(model->onnx, options, &model->graph, input_ids, output_ids);
  for (size_t i = 0; i < model->input_count; i++) model->inputs[i].id = input_ids[i];
  for (size_t i = 0; i < model->output_count; i++) model->outputs[i].id = output_ids[i];
  free(output_ids);
  free(input_ids);
  free(given);
  frit_onnx_destroy(model->onnx); /* The graph has its own copy of the weights. */
  model->onnx = NULL;
  return status;
}

void model_make_up_inputs(Model *model) {
  for (Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (input->array.data) continue;
    input->array = array_create_random(input_desc(model, input), 1, input->id);
  }
}

void model_print_inputs(const Model *model) {
  for (const Port *input = model->inputs; input < model->inputs + model->input_count; input++) {
    if (!input->id) continue;
    const FritTensorDesc *known = input->array.data ? &input->array.desc : input_desc(model, input);
    char desc[FRIT_DESC_TEXT_SIZE];
    fputs("input \"", stdout);
    text_print_inline(input->name);
    printf("\": %s\n", frit_desc_format(known, desc));
  }
}

void model_drop_weights(Model *model) {
  frit_workload_destroy(model->workload);
  frit_graph_destroy(model->graph);
  model->workload = NULL;
  model->graph = NULL;
  for (size_t i = 0; i < model->constant_count; i++) array_release(&model->constants[i].array);
}

static void release_ports(Port *ports, size_t count) {
  for (size_t i = 0; i < count; i++) {
    free(ports[i].name);
    array_release(&ports[i].array);
  }
  free(ports);
}

void model_release(Model *model) {
  model_drop_weights(model);
  release_ports(model->constants, model->constant_count);
  release_ports(model->inputs, model->input_count);
  release_ports(model->outputs, model->output_count);
  frit_onnx_destroy(model->onnx);
  frit_spirv_destroy(model->spirv);
}
