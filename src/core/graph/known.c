/* The values of a graph that the host knows, and their evaluation. */
#include "core/base/status.h"
#include "core/graph/builder.h"
#include "core/ir/custom.h"
#include "core/ir/evaluate.h"

void graph_note_known(Graph *graph) {
  while (graph->is_known.count < graph->program.primitives.count) {
    const Value value = graph->program.primitives.items[graph->is_known.count];
    bool is_known = value->is_constant && !is_custom(value) &&
                    (value->kind != PRIMITIVE_CONSTANT || value->port->data);
    for (int i = 0; i < MAX_OPERANDS; i++) {
      if (value->operands[i] && !graph->is_known.items[value->operands[i]->id]) is_known = false;
    }
    VECTOR_PUSH(&graph->arena, &graph->is_known, is_known);
  }
}

bool frit_value_is_known(const Graph *graph, FritValue value) {
  const GraphTensor *tensor = graph_find_tensor(graph, value);
  return tensor && graph->is_known.items[tensor->value->id];
}

const Scalar *known_elements(Graph *graph, Value value) {
  graph_note_known(graph);
  return graph->is_known.items[value->id] ? evaluate(&graph->arena, value) : NULL;
}

static FritStatus evaluate_into(Arena *arena, Value value, void *data) {
  if (setjmp(arena->escape)) return arena->status;
  const Scalar *elements = evaluate(arena, value);
  const size_t count = (size_t)shape_elements(&value->shape);
  for (size_t i = 0; i < count; i++) scalar_store(value->type, data, i, elements[i]);
  return FRIT_OK;
}

FritStatus frit_value_evaluate(Graph *graph, FritValue value, void *data, size_t bytes) {
  const GraphTensor *tensor = graph_find_tensor(graph, value);
  if (!tensor) {
    TRY(frit_graph_status(graph));
    return frit_fail(FRIT_ERROR_INVALID, "the graph has no value %" PRIu32, value);
  }
  const uint64_t needed =
      (uint64_t)frit_desc_elements(tensor->desc) * frit_type_size(tensor->desc->type);
  const size_t room = data ? bytes : 0;
  if (needed > room) {
    return frit_fail(FRIT_ERROR_INVALID,
                     "the value has %" PRIu64 " bytes, but there is room for %zu", needed, room);
  }
  Arena arena = {0};
  const FritStatus status = evaluate_into(&arena, tensor->value, data);
  arena_release(&arena);
  return status;
}
