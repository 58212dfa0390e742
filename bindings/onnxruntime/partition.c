/* The host and Frit take turns, and each node runs in the first turn of its side in which its
 * inputs are ready. Each of Frit's turns is a piece. No partition has fewer. */
#include "partition.h"

#include <stdio.h>

#include "core/base/table.h"
#include "inspect.h"
#include "write.h"

enum { REASON_BYTES = 256 };

typedef struct Place {
  const OrtNode *node;
  Values inputs;   /* With those that its subgraphs read, and without constants or gaps. */
  bool is_refused; /* The host runs it. */
  char reason[REASON_BYTES];
  bool is_constant; /* Frit runs it, and it depends on no input. */
  size_t turn;      /* The host has the even ones. */
  size_t first_use; /* The turn of its first reader. */
  bool leaves_turn; /* A result of it is needed outside its turn. */
} Place;

typedef struct Partition {
  Call *call;
  VECTOR(Place) places;
  Values outputs;
  Table producers; /* A value's name → its Place. */
  bool has_changed;
} Partition;

static const void **producer_slot(Partition *partition, const OrtValueInfo *value) {
  const char *name = value_name(partition->call, value);
  return table_slot(&partition->call->arena, &partition->producers, name, strlen(name));
}

static Place *producer_of(Partition *partition, const OrtValueInfo *value) {
  return (Place *)*producer_slot(partition, value);
}

/* It allocates nothing, so that the survey may call it. */
static void refuse(Partition *partition, Place *place, const char *reason) {
  if (!place || place->is_refused) return;
  place->is_refused = true;
  (void)snprintf(place->reason, sizeof(place->reason), "%s", reason);
  partition->has_changed = true;
}

static void add_inputs(Call *call, Place *place, Values values) {
  for (size_t i = 0; i < values.count; i++) {
    const OrtValueInfo *value = values.items[i];
    if (value && !value_is_constant(call, value)) VECTOR_PUSH(&call->arena, &place->inputs, value);
  }
}

static void read_node(Partition *partition, Place *place) {
  Call *call = partition->call;
  Values implicit;
  ORT_LIST(call, implicit, place->node, Node_GetNumImplicitInputs, Node_GetImplicitInputs);
  add_inputs(call, place, implicit);
  add_inputs(call, place, node_inputs(call, place->node));
  const Values outputs = node_outputs(call, place->node);
  for (size_t i = 0; i < outputs.count; i++) *producer_slot(partition, outputs.items[i]) = place;

  const char *provider = NULL;
  size_t subgraphs = 0;
  ORT(call, Node_GetEpName, place->node, &provider);
  ORT(call, Node_GetNumSubgraphs, place->node, &subgraphs);
  if (provider && *provider) refuse(partition, place, "it has a provider already");
  if (subgraphs > 0) refuse(partition, place, "only the nodes of its subgraphs can be taken");
}

static void read_graph(Partition *partition, const OrtGraph *graph) {
  Call *call = partition->call;
  const Nodes nodes = graph_nodes(call, graph);
  for (size_t i = 0; i < nodes.count; i++) {
    VECTOR_PUSH(&call->arena, &partition->places, {.node = nodes.items[i]});
  }
  for (size_t i = 0; i < nodes.count; i++) read_node(partition, &partition->places.items[i]);
  ORT_LIST(call, partition->outputs, graph, Graph_GetNumOutputs, Graph_GetOutputs);
}

static void hear_refusal(size_t node, const char *reason, void *user_data) {
  Partition *partition = user_data;
  if (node < partition->places.count) refuse(partition, &partition->places.items[node], reason);
}

static void survey(Partition *partition, const OrtGraph *graph, const FritTarget *target) {
  Arena *arena = &partition->call->arena;
  const Written written = write_graph(partition->call, graph);
  FritOnnxModel *model = NULL;
  arena_require(arena, frit_onnx_parse_with_files(written.bytes, written.size, written.files.items,
                                                  written.files.count, &model));
  const FritStatus status = frit_onnx_survey(model, target, hear_refusal, partition);
  frit_onnx_destroy(model);
  arena_require(arena, status);
}

static void take_first_turn(Partition *partition, Place *place) {
  place->turn = 0;
  place->first_use = SIZE_MAX;
  place->is_constant = !place->is_refused;
  place->leaves_turn = false;
  for (size_t i = 0; i < place->inputs.count; i++) {
    const Place *producer = producer_of(partition, place->inputs.items[i]);
    place->is_constant &= producer && producer->is_constant;
    if (producer && producer->turn > place->turn) place->turn = producer->turn;
  }
  if ((place->turn % 2 == 0) != place->is_refused) place->turn++;
}

/* Work on weights joins its reader instead, where it is done once and stays on the device. */
static void join_readers(Partition *partition, Place *place) {
  if (place->is_constant && place->first_use != SIZE_MAX) place->turn = place->first_use;
  for (size_t i = 0; i < place->inputs.count; i++) {
    Place *producer = producer_of(partition, place->inputs.items[i]);
    if (!producer || !producer->is_constant) continue;
    if (place->is_refused) refuse(partition, producer, "it makes a constant for the host");
    if (place->turn < producer->first_use) producer->first_use = place->turn;
  }
}

/* For a value that goes from one turn to another. A place is NULL for the graph's own ends. */
static void check_crossing(Partition *partition, const OrtValueInfo *value, Place *reader) {
  Place *producer = producer_of(partition, value);
  if (producer && reader && producer->turn == reader->turn) return;
  if (producer) producer->leaves_turn = true;
  FritTensorDesc desc;
  if (shape_describe(value_shape(partition->call, value), &desc) == FRIT_OK) return;
  const char *reason =
      arena_format(&partition->call->arena, "\"%s\" cannot pass between Frit and the host: %s",
                   value_name(partition->call, value), frit_last_error());
  refuse(partition, producer, reason);
  refuse(partition, reader, reason);
}

static void assign_turns(Partition *partition) {
  Place *places = partition->places.items;
  const size_t count = partition->places.count;
  for (size_t i = 0; i < count; i++) take_first_turn(partition, &places[i]);
  for (size_t i = count; i-- > 0;) join_readers(partition, &places[i]);
  if (partition->has_changed) return;
  for (size_t i = 0; i < count; i++) {
    for (size_t k = 0; k < places[i].inputs.count; k++) {
      check_crossing(partition, places[i].inputs.items[k], &places[i]);
    }
  }
  for (size_t i = 0; i < partition->outputs.count; i++) {
    check_crossing(partition, partition->outputs.items[i], NULL);
  }
}

static void log_refusal(Call *call, const OrtLogger *logger, const Place *place) {
  const char *name = NULL;
  const char *kind = NULL;
  ORT(call, Node_GetName, place->node, &name);
  ORT(call, Node_GetOperatorType, place->node, &kind);
  call_log(call, logger, ORT_LOGGING_LEVEL_INFO,
           arena_format(&call->arena, "leaves node \"%s\" (%s): %s", name, kind, place->reason));
}

static void claim_pieces(Partition *partition, OrtEpGraphSupportInfo *claims) {
  Call *call = partition->call;
  const size_t turn_count = partition->places.count + 1;
  Nodes *pieces = ARENA_NEW(&call->arena, Nodes, turn_count);
  bool *has_results = ARENA_NEW(&call->arena, bool, turn_count);
  for (size_t i = 0; i < partition->places.count; i++) {
    const Place *place = &partition->places.items[i];
    VECTOR_PUSH(&call->arena, &pieces[place->turn], place->node);
    has_results[place->turn] |= place->leaves_turn;
  }
  const OrtNodeFusionOptions options = {ORT_API_VERSION, .drop_constant_initializers = true};
  for (size_t turn = 1; turn < turn_count; turn += 2) {
    if (!has_results[turn]) continue;
    ORT(call, GetEpApi()->EpGraphSupportInfo_AddNodesToFuse, claims, pieces[turn].items,
        pieces[turn].count, &options);
  }
}

/* ONNX Runtime later expands a SequenceMap, and fails if the body has a piece by then. It asks
 * again about the loop that results. */
static bool is_body_of_function(Call *call, const OrtGraph *graph) {
  const OrtNode *parent = NULL;
  const char *kind = "";
  ORT(call, Graph_GetParentNode, graph, &parent);
  if (parent) ORT(call, Node_GetOperatorType, parent, &kind);
  return strcmp(kind, "SequenceMap") == 0;
}

void partition_claim(Call *call, const OrtGraph *graph, const FritTarget *target,
                     const OrtLogger *logger, OrtEpGraphSupportInfo *claims) {
  if (is_body_of_function(call, graph)) return;
  Partition partition = {.call = call};
  read_graph(&partition, graph);
  survey(&partition, graph, target);
  do {
    partition.has_changed = false;
    assign_turns(&partition);
  } while (partition.has_changed);
  claim_pieces(&partition, claims);
  for (size_t i = 0; i < partition.places.count; i++) {
    if (partition.places.items[i].is_refused) log_refusal(call, logger, &partition.places.items[i]);
  }
}
