/* The graph's life, its sticky error, and its tensors: inputs, constants, results and outputs. */
#include "core/graph/graph.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/status.h"
#include "core/graph/descriptor.h"
#include "core/graph/lower.h"

Graph *frit_graph_create(void) {
  Graph *graph = calloc(1, sizeof(*graph));
  if (!graph) return NULL;
  graph->arena = arena_limited("the graph, without its constants,");
  graph->program = (Program){.arena = &graph->arena, .indices.arena = &graph->arena};
  return graph;
}

void frit_graph_destroy(Graph *graph) {
  if (!graph) return;
  for (size_t i = 0; i < graph->constants.count; i++) blob_release(graph->constants.items[i]->data);
  arena_release(&graph->arena);
  free(graph);
}

FritStatus frit_graph_status(const Graph *graph) {
  if (!graph) return frit_fail(FRIT_ERROR_INVALID, "the graph is NULL");
  return graph->status == FRIT_OK ? FRIT_OK : frit_fail(graph->status, "%s", graph->message);
}

void frit_graph_clear_error(Graph *graph) {
  if (graph) graph->status = FRIT_OK;
}

FritValue graph_record_failure(Graph *graph) {
  const Origin *origin = graph->program.origin;
  graph->status = graph->arena.status;
  if (origin) {
    frit_fail(graph->status, "node \"%s\" (%s): %s", origin->name, origin->kind, frit_last_error());
  }
  (void)snprintf(graph->message, sizeof(graph->message), "%s", frit_last_error());
  return FRIT_NONE;
}

FritStatus graph_program(const Graph *graph, const Program **program) {
  *program = NULL;
  TRY(frit_graph_status(graph));
  *program = &graph->program;
  return FRIT_OK;
}

FritTensorId graph_next_id(const Graph *graph) { return (FritTensorId)graph->tensors.count + 1; }

static FritValue keep_name(Graph *graph, const char *name) {
  BEGIN_CALL(graph);
  graph->given_name = name ? arena_format(&graph->arena, "%s", name) : NULL;
  return FRIT_NONE;
}

void frit_graph_name_operators(Graph *graph, const char *name) { keep_name(graph, name); }

/* "conv_transpose_3" for the kind "ConvTranspose". */
static const char *automatic_name(Graph *graph, const char *kind) {
  char *words = ARENA_NEW(&graph->arena, char, 2 * strlen(kind) + 1);
  char *end = words;
  for (const char *letter = kind; *letter; letter++) {
    const bool is_capital = *letter >= 'A' && *letter <= 'Z';
    if (is_capital && letter != kind) *end++ = '_';
    *end++ = (char)(is_capital ? *letter - 'A' + 'a' : *letter);
  }
  return arena_format(&graph->arena, "%s_%" PRIu32, words, graph->operator_count);
}

void graph_start_operator(Graph *graph, const char *kind) {
  Origin *origin = ARENA_NEW(&graph->arena, Origin, 1);
  origin->order = ++graph->operator_count;
  origin->kind = kind;
  origin->name = graph->given_name ? graph->given_name : automatic_name(graph, kind);
  graph->program.origin = origin;
}

static FritValue add_tensor(Graph *graph, Value value, const FritTensorDesc *desc) {
  graph_note_known(graph);
  VECTOR_PUSH(&graph->arena, &graph->tensors, (GraphTensor){value, desc});
  return (FritValue)graph->tensors.count;
}

const GraphTensor *graph_find_tensor(const Graph *graph, FritValue id) {
  return graph && id != FRIT_NONE && id <= graph->tensors.count ? &graph->tensors.items[id - 1]
                                                                : NULL;
}

static FritTensorDesc dense_desc(Graph *graph, FritType type, const Shape *shape) {
  if (shape->rank > FRIT_MAX_RANK) {
    UNSUPPORTED(graph, "the result %s has over %d axes", shape_text(graph, shape), FRIT_MAX_RANK);
  }
  FritTensorDesc given = {.size = sizeof(given), .type = type, .rank = shape->rank};
  memcpy(given.extents, shape->extents, (size_t)shape->rank * sizeof(int64_t));
  FritTensorDesc desc;
  arena_require(&graph->arena, desc_read(&given, &desc));
  return desc;
}

FritValue finish(Graph *graph, Value value, FritType type) {
  const FritTensorDesc desc = dense_desc(graph, type, &value->shape);
  value = stored_as(graph, value, type);
  if (value->origin == graph->program.origin) program_mark_result(&graph->program, value);
  return add_tensor(graph, value, arena_copy(&graph->arena, &desc, 1, sizeof(desc)));
}

/* It has the next id. `kind` is "input", "constant" or "output". */
static Port *make_port(Graph *graph, const char *kind, const char *name,
                       const FritTensorDesc *desc) {
  Port *port = ARENA_NEW(&graph->arena, Port, 1);
  port->id = graph_next_id(graph);
  port->name = name ? arena_format(&graph->arena, "%s", name)
                    : arena_format(&graph->arena, "%s_%" PRIu32, kind, port->id);
  const FritStatus status = desc_read(desc, &port->desc);
  if (status != FRIT_OK) {
    arena_fail(&graph->arena, status, "%s \"%s\": %s", kind, port->name, frit_last_error());
  }
  return port;
}

FritValue frit_input(Graph *graph, const char *name, const FritTensorDesc *desc) {
  BEGIN_CALL(graph);
  const Port *port = make_port(graph, "input", name, desc);
  add_tensor(graph, ir_input(&graph->program, port), &port->desc);
  VECTOR_PUSH(&graph->arena, &graph->program.inputs, port);
  return port->id;
}

/* The graph releases whatever data the caller then gives the port. */
static Port *make_constant_port(Graph *graph, const char *name, const FritTensorDesc *desc) {
  Port *port = make_port(graph, "constant", name, desc);
  VECTOR_PUSH(&graph->arena, &graph->constants, port);
  return port;
}

static Value add_constant(Graph *graph, const Port *port) {
  const Value value = ir_constant(&graph->program, port);
  add_tensor(graph, value, &port->desc);
  return value;
}

static Value add_copy(Graph *graph, const char *name, const FritTensorDesc *desc,
                      const void *data) {
  Port *port = make_constant_port(graph, name, desc);
  const size_t bytes = frit_desc_bytes(desc);
  if (!data && bytes > 0) return add_constant(graph, port);
  port->data = blob_create(data, bytes);
  if (port->data) return add_constant(graph, port);
  arena_fail(&graph->arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for %zu bytes", bytes);
}

FritValue frit_constant(Graph *graph, const char *name, const FritTensorDesc *desc,
                        const void *data) {
  BEGIN_CALL(graph);
  return add_copy(graph, name, desc, data)->port->id;
}

static FritValue add_lent(Graph *graph, const char *name, const FritTensorDesc *desc, Blob *lent) {
  BEGIN_CALL(graph);
  if (!lent) arena_fail(&graph->arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a constant");
  Port *port = make_constant_port(graph, name, desc);
  REQUIRE(graph, lent->bytes, "constant \"%s\": the data that is lent is NULL", port->name);
  lent->size = frit_desc_bytes(desc);
  port->data = blob_retain(lent);
  return add_constant(graph, port)->port->id;
}

FritValue frit_constant_lent(Graph *graph, const char *name, const FritTensorDesc *desc,
                             const void *data, FritReleaseFunction *release, void *user_data) {
  Blob *lent = blob_of_lent(data, 0, release, user_data);
  const FritValue value = add_lent(graph, name, desc, lent);
  blob_release(lent);
  return value;
}

Value table_of(Graph *graph, FritType type, const Shape *shape, const void *data) {
  const Shape flat = SHAPE(shape_elements(shape));
  const FritTensorDesc desc = dense_desc(graph, type, &flat);
  const char *name = arena_format(&graph->arena, "%s.table", graph->program.origin->name);
  return reshape(graph, add_copy(graph, name, &desc, data), shape);
}

FritValue frit_fill(Graph *graph, FritType type, FritInts extents, double number) {
  BEGIN_OPERATOR(graph, "Fill");
  require_type(graph, type, "the result", DOMAIN_ALL);
  const Shape shape = read_shape(graph, extents);
  return finish(graph, ir_literal(&graph->program, type, &shape, scalar_of(type, number)), type);
}

FritValue frit_scalar(Graph *graph, FritType type, double number) {
  return frit_fill(graph, type, FRIT_NO_INTS, number);
}

FritValue frit_iota(Graph *graph, FritType type, int64_t count) {
  BEGIN_OPERATOR(graph, "Iota");
  require_type(graph, type, "the result", DOMAIN_NUMBERS);
  const Shape shape = read_shape(graph, FRIT_INTS(count));
  return finish(graph, positions(graph, type_widened(type), &shape, 0), type);
}

static FritTensorId add_output(Graph *graph, const char *name, Value value,
                               const FritTensorDesc *desc) {
  const Port *port = make_port(graph, "output", name, desc);
  const FritTensorDesc dense = dense_desc(graph, value->type, &value->shape);
  char text[FRIT_DESC_TEXT_SIZE];
  REQUIRE(graph,
          port->desc.type == dense.type && port->desc.rank == dense.rank &&
              !memcmp(port->desc.extents, dense.extents, sizeof(dense.extents)),
          "output \"%s\" is described as %s, but its value is %s", port->name,
          frit_desc_format(desc, text), value_text(graph, value));
  REQUIRE(graph, desc_is_writable(&port->desc), "output \"%s\": the elements of %s overlap",
          port->name, frit_desc_format(desc, text));
  add_tensor(graph, value, &port->desc);
  VECTOR_PUSH(&graph->arena, &graph->program.outputs, (Output){port, value});
  return port->id;
}

FritTensorId frit_output(Graph *graph, const char *name, FritValue value_id) {
  BEGIN_CALL(graph);
  const Value value = operand(graph, value_id, "an output", DOMAIN_ALL);
  const FritTensorDesc desc = dense_desc(graph, value->type, &value->shape);
  return add_output(graph, name, value, &desc);
}

FritTensorId frit_output_as(Graph *graph, const char *name, FritValue value_id,
                            const FritTensorDesc *desc) {
  BEGIN_CALL(graph);
  return add_output(graph, name, operand(graph, value_id, "an output", DOMAIN_ALL), desc);
}

const FritTensorDesc *frit_value_desc(const Graph *graph, FritValue value) {
  const GraphTensor *tensor = graph_find_tensor(graph, value);
  return tensor ? tensor->desc : NULL;
}
