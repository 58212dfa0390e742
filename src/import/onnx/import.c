/* From a model to a graph. A pass that finds an input's value deciding a shape is done again, with
 * that input as a constant. */
#include "core/base/sized.h"
#include "core/base/status.h"
#include "import/onnx/scope.h"

typedef struct Import {
  const FritOnnxModel *model;
  Arena arena; /* Outlives the passes. */
  FritOnnxOptions options;
  Feeds feeds; /* None for a model that is being refused. */
  FritTensorId *output_ids;
} Import;

static NamedItems add_inputs(const Import *import, Importer *importer) {
  const Ports *ports = &import->model->inputs;
  NamedItems items = {0};
  for (size_t i = 0; i < import->feeds.count; i++) {
    Feed *feed = &import->feeds.items[i];
    const Item item = item_from_feed(importer, feed);
    feed->id = item.feed ? item.value : 0;
    VECTOR_PUSH(importer->arena, &items,
                {feed->port->name, arena_copy(importer->arena, &item, 1, sizeof(item))});
  }
  for (size_t i = items.count; i < ports->count; i++) {
    VECTOR_PUSH(importer->arena, &items, {ports->items[i].name, &REFUSED_ITEM});
  }
  arena_require(importer->arena, frit_graph_status(importer->graph));
  return items;
}

/* A declared shape is only a hint, which exporters often get wrong. */
static FritTensorId add_output(Importer *importer, const FritOnnxPort *port, const Item *item) {
  const DataType *type = data_type_find(importer->arena, port->data_type);
  if (item->kind != ITEM_TENSOR || item_type(importer, item) != type) {
    arena_fail(importer->arena, FRIT_ERROR_INVALID,
               "output \"%s\" is not the tensor of %s that the model declares", port->name,
               type->name);
  }
  return frit_output(importer->graph, port->name, item->value);
}

static FritStatus run_pass(const Import *import, Importer *importer) {
  if (setjmp(importer->arena->escape)) return importer->arena->status;
  const FritOnnxModel *model = import->model;
  for (size_t i = 0; i < model->refusals.count; i++) {
    importer_refuse(importer, model->refusals.items[i], NULL);
  }
  const Items outputs = scope_run_model(importer, model, add_inputs(import, importer));
  if (importer->refusals.count > 0) importer_report_refusals(importer);
  for (size_t i = 0; i < outputs.count; i++) {
    const FritTensorId id = add_output(importer, &model->outputs.items[i], outputs.items[i]);
    if (import->output_ids) import->output_ids[i] = id;
  }
  return frit_graph_status(importer->graph);
}

static FritStatus run_passes(const Import *import, FritOperatorGraph **graph) {
  for (;;) {
    Arena arena = {0};
    Importer importer = importer_start(&arena, import->model);
    if (!importer.graph) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a graph");
    const FritStatus status = run_pass(import, &importer);
    arena_release(&arena);
    if (status == FRIT_OK) {
      *graph = importer.graph;
      return FRIT_OK;
    }
    frit_graph_destroy(importer.graph);
    if (!importer.should_retry) return status;
  }
}

static FritStatus bind_inputs(Import *import, const FritOnnxOptions *given) {
  TRY(sized_struct_read(given, "the ONNX options", sizeof(import->options), &import->options));
  if (setjmp(import->arena.escape)) return import->arena.status;
  if (import->model->refusals.count > 0) return FRIT_OK;
  import->feeds = feeds_create(&import->arena, import->model, &import->options);
  return FRIT_OK;
}

static void report_input_ids(const Import *import, FritTensorId *input_ids) {
  const FritOnnxOptions *options = &import->options;
  for (size_t i = 0; input_ids && i < import->model->inputs.count; i++) {
    input_ids[i] = import->feeds.items[i].id;
  }
  for (size_t i = 0; options->given_ids && i < options->input_count; i++) {
    options->given_ids[i] = feeds_find(import->feeds, options->inputs[i].name)->id;
  }
}

static void clear_ids(FritTensorId *ids, size_t count) {
  if (ids) memset(ids, 0, count * sizeof(*ids));
}

FritStatus frit_onnx_import(const FritOnnxModel *model, const FritOnnxOptions *options,
                            FritOperatorGraph **graph, FritTensorId *input_ids,
                            FritTensorId *output_ids) {
  if (graph) *graph = NULL;
  if (!model || !graph) return frit_fail(FRIT_ERROR_INVALID, "the model or the graph is NULL");
  Import import = {.model = model, .output_ids = output_ids};
  FritStatus status = bind_inputs(&import, options);
  if (status == FRIT_OK) status = run_passes(&import, graph);
  if (status == FRIT_OK) {
    report_input_ids(&import, input_ids);
  } else {
    clear_ids(input_ids, model->inputs.count);
    clear_ids(import.options.given_ids, import.options.input_count);
    clear_ids(output_ids, model->outputs.count);
  }
  arena_release(&import.arena);
  return status;
}
