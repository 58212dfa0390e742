/* A depth-first search with a stack of its own, since a chain of nodes may be very long. */
#include "import/onnx/order.h"

typedef VECTOR(const char *) Names;

typedef enum Progress { UNSEEN, ON_STACK, PLACED } Progress;

typedef struct Visit {
  const NodeProto *node;
  Progress progress;
  Names reads; /* Those that are still to be followed. */
} Visit;

static void list_reads(Arena *arena, const NodeProto *node, Names *reads);

/* The names that a subgraph takes from the graphs around it. */
static void list_captures(Arena *arena, const GraphProto *graph, Names *captures) {
  Table own = {0};
  Names reads = {0};
  for (size_t i = 0; i < graph->n_input; i++)
    *name_slot(arena, &own, graph->input[i]->name) = graph;
  for (size_t i = 0; i < graph->n_initializer; i++) {
    *name_slot(arena, &own, graph->initializer[i]->name) = graph;
  }
  for (size_t i = 0; i < graph->n_node; i++) {
    const NodeProto *node = graph->node[i];
    for (size_t k = 0; k < node->n_output; k++) *name_slot(arena, &own, node->output[k]) = graph;
    list_reads(arena, node, &reads);
  }
  for (size_t i = 0; i < graph->n_output; i++) VECTOR_PUSH(arena, &reads, graph->output[i]->name);
  for (size_t i = 0; i < reads.count; i++) {
    if (!*name_slot(arena, &own, reads.items[i])) VECTOR_PUSH(arena, captures, reads.items[i]);
  }
}

static void list_reads(Arena *arena, const NodeProto *node, Names *reads) {
  for (size_t i = 0; i < node->n_input; i++) VECTOR_PUSH(arena, reads, node->input[i]);
  for (size_t i = 0; i < node->n_attribute; i++) {
    if (node->attribute[i]->g) list_captures(arena, node->attribute[i]->g, reads);
  }
}

/* The writer of something that `visit` reads, if one is not yet placed. */
static Visit *next_writer(Arena *arena, Table *writers, Visit *visit) {
  while (visit->reads.count > 0) {
    const char *name = visit->reads.items[--visit->reads.count];
    Visit *writer = (Visit *)*name_slot(arena, writers, name);
    if (!writer || writer->progress == PLACED) continue;
    if (writer->progress == ON_STACK) {
      arena_fail(arena, FRIT_ERROR_INVALID, "the graph has a cycle through tensor \"%s\"", name);
    }
    return writer;
  }
  return NULL;
}

const NodeProto **order_nodes(Arena *arena, NodeProto *const *nodes, size_t count) {
  Visit *visits = ARENA_NEW(arena, Visit, count);
  Table writers = {0};
  for (size_t i = 0; i < count; i++) {
    visits[i].node = nodes[i];
    list_reads(arena, nodes[i], &visits[i].reads);
    for (size_t k = 0; k < nodes[i]->n_output; k++) {
      if (*nodes[i]->output[k]) *name_slot(arena, &writers, nodes[i]->output[k]) = &visits[i];
    }
  }
  const NodeProto **order = ARENA_NEW(arena, const NodeProto *, count);
  Visit **stack = ARENA_NEW(arena, Visit *, count);
  size_t placed = 0;
  for (size_t i = 0; i < count; i++) {
    size_t depth = 0;
    if (visits[i].progress == UNSEEN) stack[depth++] = &visits[i];
    while (depth > 0) {
      Visit *visit = stack[depth - 1];
      visit->progress = ON_STACK;
      Visit *writer = next_writer(arena, &writers, visit);
      if (writer) {
        stack[depth++] = writer;
      } else {
        visit->progress = PLACED;
        order[placed++] = visit->node;
        depth--;
      }
    }
  }
  return order;
}
