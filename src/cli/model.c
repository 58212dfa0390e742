/* From a model's file, and those of its inputs, to a graph. */
#include "cli/model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/array_file.h"
#include "cli/data_graph.h"
#include "cli/file.h"
#include "cli/onnx_model.h"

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

FritStatus model_open(Model *model, const char *path, const char *entry_point) {
  if (text_ends_with(path, ".spv")) {
    return file_diagnose(data_graph_open(model, path, entry_point), path);
  }
  if (entry_point) return frit_fail(FRIT_ERROR_INVALID, "only a SPIR-V module has entry points");
  const bool is_saved = text_ends_with(path, SAVED_SUFFIX);
  return file_diagnose((is_saved ? open_saved : onnx_model_open)(model, path), path);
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
  const Port *end = model->inputs + model->input_count + model->optional_count;
  for (Port *input = model->inputs; input < end; input++) {
    const size_t length = strlen(input->name);
    if (strncmp(input->name, pair, length) != 0 || pair[length] != '=') continue;
    if (!found || length > strlen(found->name)) found = input;
  }
  return found;
}

/* Moves an optional input among the others. */
static Port *admit(Model *model, Port *optional) {
  Port *place = &model->inputs[model->input_count++];
  const Port displaced = *place;
  *place = *optional;
  *optional = displaced;
  model->optional_count--;
  return place;
}

FritStatus model_load_input(Model *model, const char *pair) {
  Port *input = input_named_in(model, pair);
  if (!input) {
    frit_fail(FRIT_ERROR_INVALID, "the model has no input \"%.*s\"; it has%s",
              (int)strcspn(pair, "="), pair, model->input_count ? "" : " none");
    return fail_listing_inputs(model, false);
  }
  if (input >= model->inputs + model->input_count) input = admit(model, input);
  if (input->array.data) {
    return frit_fail(FRIT_ERROR_INVALID, "input \"%s\" is given twice", input->name);
  }
  return array_read(pair + strlen(input->name) + 1, input->type, &input->array);
}

FritStatus model_load_constant(Model *model, const char *id, const char *path) {
  for (size_t i = 0; i < model->constant_count; i++) {
    Port *constant = &model->constants[i];
    if (strcmp(constant->name + strlen("constant_"), id) != 0) continue;
    if (constant->array.data)
      return frit_fail(FRIT_ERROR_INVALID, "constant %s is given twice", id);
    return array_read(path, constant->type, &constant->array);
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
  return onnx_model_import(model, dimensions, dimension_count);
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
  release_ports(model->inputs, model->input_count + model->optional_count);
  release_ports(model->outputs, model->output_count);
  frit_onnx_destroy(model->onnx);
  frit_spirv_destroy(model->spirv);
}
