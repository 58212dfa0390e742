/* Which nodes Frit can run, found by importing them. A made-up input stands in for each of the
 * model's inputs, and for each output of a node that fails, so that the pass goes on. */
#include "core/base/sized.h"
#include "core/base/status.h"
#include "import/onnx/attempt.h"
#include "import/onnx/scope.h"

/* The extent halves five times, as in most convolutional networks. */
enum { GUESSED_EXTENT = 32, GUESSED_RANK = 4, MAX_DECIDING_ELEMENTS = 2 * FRIT_MAX_RANK };

typedef struct Survey {
  const FritOnnxModel *model;
  const FritTarget *target;
  Arena arena;    /* Outlives the passes, as do the tables. */
  Table declared; /* A tensor's name → its ValueInfoProto. */
  Table feeds;    /* The same → the Feed that stands in for it. */
  Table reasons;  /* A NodeProto's address → why the latest pass refused it. */
  bool has_guessed;
  Importer importer;
} Survey;

static FritTensorDesc guess_desc(Survey *survey, const FritOnnxPort *port) {
  const bool has_rank = port->rank != FRIT_ONNX_UNKNOWN;
  FritTensorDesc desc = {sizeof(desc), port->type, has_rank ? port->rank : GUESSED_RANK};
  for (int axis = 0; axis < desc.rank; axis++) {
    const bool is_open = !has_rank || port->extents[axis] == FRIT_ONNX_UNKNOWN;
    desc.extents[axis] = is_open ? GUESSED_EXTENT : port->extents[axis];
    survey->has_guessed |= is_open;
  }
  return desc;
}

static bool is_too_large(const Survey *survey, const FritOnnxPort *port) {
  const FritTensorDesc desc = port_desc(port);
  const uint64_t limit = survey->target->max_binding_bytes;
  const bool has_addresses = survey->target->features & FRIT_FEATURE_BUFFER_ADDRESSES;
  return limit && !has_addresses && frit_desc_bytes(&desc) > limit;
}

/* Only a short one gets a value, and so may decide a shape. NULL if no input could be the tensor.
 */
static Feed *find_feed(Survey *survey, const char *name) {
  Arena *arena = &survey->arena;
  const void **slot = name_slot(arena, &survey->feeds, name);
  const ValueInfoProto *info = *name_slot(arena, &survey->declared, name);
  if (*slot || !info) return (Feed *)*slot;
  FritOnnxPort *port = ARENA_NEW(arena, FritOnnxPort, 1);
  if (port_describe(arena, info, port) != FRIT_OK || is_too_large(survey, port)) return NULL;
  Feed *feed = ARENA_NEW(arena, Feed, 1);
  *feed = (Feed){.port = port, .desc = guess_desc(survey, port)};
  if (frit_desc_check(&feed->desc) != FRIT_OK) return NULL;
  if (frit_desc_elements(&feed->desc) <= MAX_DECIDING_ELEMENTS) {
    void *ones = ARENA_NEW(arena, uint64_t, MAX_DECIDING_ELEMENTS);
    for (size_t i = 0; i < MAX_DECIDING_ELEMENTS; i++) frit_element_set(port->type, ones, i, 1);
    feed->data = ones;
  }
  *slot = feed;
  return feed;
}

/* For a tensor that would come from outside Frit. */
static const Item *stand_in(Survey *survey, const char *name) {
  Importer *importer = &survey->importer;
  Feed *feed = find_feed(survey, name);
  if (!feed) return &REFUSED_ITEM;
  survey->has_guessed |= feed->is_constant;
  const Item item = item_from_feed(importer, feed);
  return arena_copy(importer->arena, &item, 1, sizeof(item));
}

/* For an output that the node would have given, had the guesses been right. */
static const Item *stand_in_for_result(Survey *survey, Node *node, const char *name) {
  const Feed *feed = find_feed(survey, name);
  if (!feed) return &REFUSED_ITEM;
  return node_result(node, frit_input(node->graph, name, &feed->desc));
}

/* GLSL has few functions of f64, so that type counts as missing there. */
static FritStatus check_types(const Survey *survey, const Node *node, Items items) {
  const FritTarget *target = survey->target;
  for (size_t i = 0; i < items.count; i++) {
    const Item *item = items.items[i];
    if (item && item->kind == ITEM_REFUSED) {
      return frit_fail(FRIT_ERROR_UNSUPPORTED, "a tensor that Frit or this device cannot hold");
    }
    if (!item || item->kind != ITEM_TENSOR) continue;
    if (item->narrow && !frit_value_is_known(node->graph, item->value)) {
      return frit_fail(FRIT_ERROR_UNSUPPORTED, "type %s, unless it is constant",
                       item->narrow->name);
    }
    const FritType type = frit_value_desc(node->graph, item->value)->type;
    const bool has_f64 =
        (target->features & FRIT_FEATURE_FLOAT64) && target->dialect != FRIT_DIALECT_GLSL;
    const bool has_type = type == FRIT_F64 ? has_f64 : target->features & FRIT_FEATURE_INT64;
    if (frit_type_size(type) < sizeof(uint64_t) || has_type) continue;
    if (type != FRIT_F64 && frit_value_is_known(node->graph, item->value)) continue;
    return frit_fail(FRIT_ERROR_UNSUPPORTED, "type %s on this device", frit_type_name(type));
  }
  return FRIT_OK;
}

static const void **reason_slot(Survey *survey, const NodeProto *proto) {
  const uintptr_t address = (uintptr_t)proto;
  return table_slot(&survey->arena, &survey->reasons, &address, sizeof(address));
}

static void judge_node(void *context, Node *node, FritStatus status) {
  Survey *survey = context;
  if (status == FRIT_ERROR_OUT_OF_MEMORY) arena_require(node->arena, status);
  frit_graph_clear_error(node->graph);
  node->importer->is_node_named = false;
  if (check_types(survey, node, node->inputs) != FRIT_OK) status = FRIT_ERROR_UNSUPPORTED;
  if (status == FRIT_OK) status = check_types(survey, node, node->outputs);

  /* A node that is invalid for guessed shapes is taken to be valid for the real ones. */
  const bool is_refused =
      status == FRIT_ERROR_UNSUPPORTED || (status != FRIT_OK && !survey->has_guessed);
  *reason_slot(survey, node->proto) =
      is_refused ? arena_format(&survey->arena, "%s", frit_last_error()) : NULL;
  for (size_t i = 0; status != FRIT_OK && i < node->outputs.count; i++) {
    const char *name = node->proto->output[i];
    node_set_item(node, i,
                  is_refused ? stand_in(survey, name) : stand_in_for_result(survey, node, name));
  }
}

static void run_pass(void *context) {
  Survey *survey = context;
  const Ports *ports = &survey->model->inputs;
  NamedItems inputs = {0};
  for (size_t i = 0; i < ports->count; i++) {
    const char *name = ports->items[i].name;
    VECTOR_PUSH(survey->importer.arena, &inputs, {name, stand_in(survey, name)});
  }
  scope_run_model(&survey->importer, survey->model, inputs);
}

static void declare(Survey *survey, ValueInfoProto *const *infos, size_t count) {
  for (size_t i = 0; i < count; i++) {
    *name_slot(&survey->arena, &survey->declared, infos[i]->name) = infos[i];
  }
}

static void release_pass(Survey *survey, Arena *arena) {
  frit_graph_destroy(survey->importer.graph);
  survey->importer.graph = NULL;
  arena_release(arena);
}

static FritStatus run_survey(Survey *survey, Arena *arena, FritOnnxRefusalFunction *on_refusal,
                             void *user_data) {
  if (setjmp(survey->arena.escape)) return survey->arena.status;
  const GraphProto *graph = survey->model->proto->graph;
  declare(survey, graph->value_info, graph->n_value_info);
  declare(survey, graph->output, graph->n_output);
  declare(survey, graph->input, graph->n_input);
  do {
    release_pass(survey, arena);
    survey->importer = importer_start(arena, survey->model);
    if (!survey->importer.graph)
      return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a graph");
    survey->importer.judge = judge_node;
    survey->importer.judge_context = survey;
    TRY(attempt(arena, run_pass, survey));
  } while (survey->importer.should_retry);
  for (size_t i = 0; i < graph->n_node; i++) {
    const char *reason = *reason_slot(survey, graph->node[i]);
    if (reason) on_refusal(i, reason, user_data);
  }
  return FRIT_OK;
}

FritStatus frit_onnx_survey(const FritOnnxModel *model, const FritTarget *target,
                            FritOnnxRefusalFunction *on_refusal, void *user_data) {
  if (!model || !target || !on_refusal) {
    return frit_fail(FRIT_ERROR_INVALID, "the model, the target or the handler is NULL");
  }
  FritTarget known;
  TRY(sized_struct_read(target, "the target", sizeof(known), &known));
  Survey survey = {.model = model, .target = &known};
  Arena arena = {0};
  const FritStatus status = run_survey(&survey, &arena, on_refusal, user_data);
  release_pass(&survey, &arena);
  arena_release(&survey.arena);
  return status;
}
