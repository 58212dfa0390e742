/* Branches and loops. The host takes every decision, so the graph has the branch that is taken and
 * a copy of a loop's body for each iteration. */
#include <inttypes.h>

#include "import/onnx/operators/constant.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/operators/sequence.h"
#include "import/onnx/operators/shape.h"
#include "import/onnx/scope.h"

enum { UNBATCHED_SCAN_OPSET = 9 };

static const GraphProto *read_body(Node *node, const char *name, size_t inputs, size_t outputs) {
  const GraphProto *body = attribute_graph(node, name);
  if (body->n_input < inputs || body->n_output < outputs) {
    NODE_INVALID(node, "%s has too few inputs or outputs", name);
  }
  return body;
}

static FritValue import_if(Node *node) {
  const GraphProto *if_true = read_body(node, "then_branch", 0, node->outputs.count);
  const GraphProto *if_false = read_body(node, "else_branch", 0, node->outputs.count);
  const Items results =
      scope_run_subgraph(node, node_int(node, 0) ? if_true : if_false, (Items){0});
  for (size_t i = 0; i < results.count; i++) node_set_item(node, i, results.items[i]);
  return FRIT_NONE;
}

/* A body that takes some values round the loop, and adds to lists with its other outputs. */
typedef struct Iteration {
  Node *node;
  const GraphProto *body;
  Items carried;
  Items *lists;
  size_t list_count;
} Iteration;

static Iteration start_iteration(Node *node, Items carried, size_t other_inputs) {
  const GraphProto *body = read_body(node, "body", carried.count + other_inputs, carried.count);
  const size_t list_count = body->n_output - carried.count;
  return (Iteration){node, body, carried, ARENA_NEW(node->arena, Items, list_count), list_count};
}

static void iterate(Iteration *iteration, Items before, Items after) {
  Arena *arena = iteration->node->arena;
  Items inputs = before;
  for (size_t i = 0; i < iteration->carried.count; i++) {
    VECTOR_PUSH(arena, &inputs, iteration->carried.items[i]);
  }
  for (size_t i = 0; i < after.count; i++) VECTOR_PUSH(arena, &inputs, after.items[i]);
  const Items results = scope_run_subgraph(iteration->node, iteration->body, inputs);
  iteration->carried.items = results.items;
  for (size_t i = 0; i < iteration->list_count; i++) {
    VECTOR_PUSH(arena, &iteration->lists[i], results.items[iteration->carried.count + i]);
  }
}

static void push_inputs(Node *node, size_t first, size_t end, Items *items) {
  for (size_t i = first; i < end; i++) VECTOR_PUSH(node->arena, items, node_item(node, i));
}

/* The condition is carried as the first value. */
static FritValue import_loop(Node *node) {
  enum { TRIP_COUNT, CONDITION, FIRST_VALUE };
  const int64_t trips = node_has(node, TRIP_COUNT) ? node_int(node, TRIP_COUNT) : INT64_MAX;
  const bool has_condition = node_has(node, CONDITION);
  Items carried = {0};
  VECTOR_PUSH(node->arena, &carried,
              has_condition ? node_item(node, CONDITION)
                            : node_result(node, frit_scalar(node->graph, FRIT_BOOL, 1)));
  push_inputs(node, FIRST_VALUE, node->inputs.count, &carried);
  Iteration loop = start_iteration(node, carried, 1);
  for (int64_t trip = 0; trip < trips; trip++) {
    if (has_condition && !node_item_int(node, loop.carried.items[0])) break;
    Items counter = {0};
    VECTOR_PUSH(node->arena, &counter, node_result(node, constant_int(node, trip)));
    iterate(&loop, counter, (Items){0});
  }
  const size_t value_count = carried.count - 1;
  for (size_t i = 0; i < value_count; i++) node_set_item(node, i, loop.carried.items[1 + i]);
  for (size_t i = 0; i < loop.list_count; i++) {
    node_set_item(node, value_count + i, join_items(node, loop.lists[i], 0, true));
  }
  return FRIT_NONE;
}

/* One of a Scan's axes or directions, which are zero by default. */
static int64_t scan_setting(Node *node, const char *name, size_t index) {
  const FritInts settings = attribute_ints(node, name);
  if (settings.count == 0) return 0;
  if (index >= settings.count) NODE_INVALID(node, "%s is too short", name);
  return settings.items[index];
}

static int64_t scan_length(Node *node, size_t first, size_t index) {
  return extent_of(node, node_input(node, first + index),
                   scan_setting(node, "scan_input_axes", index));
}

static const Item *slice_at(Node *node, FritValue x, int64_t axis, int64_t at) {
  return node_result(node, take_at(node, x, axis, at));
}

static Items scan_slices(Node *node, size_t first, int64_t step) {
  const int64_t length = scan_length(node, first, 0);
  Items slices = {0};
  for (size_t i = 0; first + i < node->inputs.count; i++) {
    if (scan_length(node, first, i) != length) NODE_INVALID(node, "its inputs differ in length");
    const int64_t axis = scan_setting(node, "scan_input_axes", i);
    const int64_t at = scan_setting(node, "scan_input_directions", i) ? length - 1 - step : step;
    VECTOR_PUSH(node->arena, &slices, slice_at(node, node_input(node, first + i), axis, at));
  }
  return slices;
}

static void reverse(Items *list) {
  for (size_t i = 0; i < list->count / 2; i++) {
    const Item *item = list->items[i];
    list->items[i] = list->items[list->count - 1 - i];
    list->items[list->count - 1 - i] = item;
  }
}

static void run_scan(Node *node) {
  const int64_t scanned = attribute_required_int(node, "num_scan_inputs");
  if (scanned < 1 || scanned > (int64_t)node->inputs.count) {
    NODE_INVALID(node, "num_scan_inputs is %" PRId64, scanned);
  }
  const size_t state_count = node->inputs.count - (size_t)scanned;
  Items states = {0};
  push_inputs(node, 0, state_count, &states);
  Iteration scan = start_iteration(node, states, (size_t)scanned);
  for (int64_t step = 0; step < scan_length(node, state_count, 0); step++) {
    iterate(&scan, (Items){0}, scan_slices(node, state_count, step));
  }
  for (size_t i = 0; i < state_count; i++) node_set_item(node, i, scan.carried.items[i]);
  attribute_find(node, "scan_output_axes");
  attribute_find(node, "scan_output_directions");
  for (size_t i = 0; i < scan.list_count; i++) {
    if (scan_setting(node, "scan_output_directions", i)) reverse(&scan.lists[i]);
    const int64_t axis = scan_setting(node, "scan_output_axes", i);
    node_set_item(node, state_count + i, join_items(node, scan.lists[i], axis, true));
  }
}

/* The first Scan has an optional input of lengths, and then a batch in each tensor. */
static void run_batched_scan(Node *node) {
  if (node->inputs.count < 2) NODE_INVALID(node, "it has nothing to scan");
  const AttributeProto *directions = attribute_find(node, "directions");
  if (directions)
    VECTOR_PUSH(node->arena, &node->attributes, {"scan_input_directions", directions, true});
  const int64_t batch = extent_of(node, node_input(node, 1), 0);
  Items *results = ARENA_NEW(node->arena, Items, node->outputs.count);
  for (int64_t sample = 0; sample < batch; sample++) {
    Items inputs = {0};
    for (size_t i = 1; i < node->inputs.count; i++) {
      VECTOR_PUSH(node->arena, &inputs, slice_at(node, node_input(node, i), 0, sample));
    }
    Node one = node_with_inputs(node, inputs);
    run_scan(&one);
    for (size_t i = 0; i < node->outputs.count; i++) {
      if (!node->outputs.items[i]) NODE_INVALID(node, "its body has too few outputs");
      VECTOR_PUSH(node->arena, &results[i], node->outputs.items[i]);
    }
  }
  for (size_t i = 0; i < node->outputs.count; i++) {
    node_set_item(node, i, join_items(node, results[i], 0, true));
  }
}

static FritValue import_scan(Node *node) {
  (node->opset < UNBATCHED_SCAN_OPSET ? run_batched_scan : run_scan)(node);
  return FRIT_NONE;
}

static FritValue import_sequence_map(Node *node) {
  const size_t length = node_sequence(node, 0).count;
  Iteration map = start_iteration(node, (Items){0}, node->inputs.count);
  for (size_t step = 0; step < length; step++) {
    Items inputs = {0};
    for (size_t i = 0; i < node->inputs.count; i++) {
      const Item *item = node_item(node, i);
      const bool is_sequence = item->kind == ITEM_SEQUENCE;
      if (is_sequence) expect_count(node, item->elements.count, "a sequence", length);
      VECTOR_PUSH(node->arena, &inputs, is_sequence ? item->elements.items[step] : item);
    }
    iterate(&map, inputs, (Items){0});
  }
  for (size_t i = 0; i < map.list_count; i++) {
    node_set_item(node, i, item_from_elements(node->importer, map.lists[i]));
  }
  return FRIT_NONE;
}

const Operator CONTROL_OPERATORS[] = {
    OPERATOR("If", import_if, 0),
    OPERATOR("Loop", import_loop, 0),
    OPERATOR("Scan", import_scan, 0),
    OPERATOR("SequenceMap", import_sequence_map, 0),
    {0},
};
