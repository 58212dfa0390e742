/* The frame of an operator: how its function starts, reads its arguments, fails and ends.
 *
 *   FritValue frit_twice(Graph *graph, FritValue x_id) {
 *     BEGIN_OPERATOR(graph, "Twice");
 *     const Value x = operand(graph, x_id, "x", DOMAIN_NUMBERS);
 *     return finish(graph, map2(graph, FRIT_OP_ADD, x, x), x->type);
 *   }
 *
 * Everything here that checks leaves by the arena's escape, so nothing returns an error. */
#ifndef FRIT_CORE_GRAPH_BUILDER_H
#define FRIT_CORE_GRAPH_BUILDER_H

#include <inttypes.h>

#include "core/ir/primitive.h"
#include "frit/operators.h"

enum { GRAPH_MESSAGE_BYTES = 2048 };

typedef struct GraphTensor {
  Value value;
  const FritTensorDesc *desc;
} GraphTensor;

typedef struct FritOperatorGraph {
  Arena arena;
  Program program;
  VECTOR(GraphTensor) tensors; /* By id, from 1. */
  VECTOR(bool) is_known;       /* By a primitive's id: the host can evaluate it. */
  VECTOR(Port *) constants;    /* Those with data, which it must release. */
  const char *given_name;      /* For the next operators, or NULL. */
  uint32_t operator_count;
  FritStatus status;                 /* The first error, */
  char message[GRAPH_MESSAGE_BYTES]; /* and its cause. */
} Graph;

/* Opens a public function that returns a value. A failure anywhere below comes back here. */
#define BEGIN_CALL(graph)                                       \
  if (!(graph) || (graph)->status != FRIT_OK) return FRIT_NONE; \
  (graph)->program.origin = NULL;                               \
  if (setjmp((graph)->arena.escape)) return graph_record_failure(graph)

/* The same for an operator. `kind` is a literal in CamelCase. */
#define BEGIN_OPERATOR(graph, kind) \
  BEGIN_CALL(graph);                \
  graph_start_operator(graph, kind)

FritValue graph_record_failure(Graph *graph);
void graph_start_operator(Graph *graph, const char *kind);

/* NULL for an id that the graph does not have. */
const GraphTensor *graph_find_tensor(const Graph *graph, FritValue id);

/* Brings `is_known` up to date with the program. */
void graph_note_known(Graph *graph);

/* Gives the operator's result an id. `type` is how it is stored, and has the same arithmetic. */
FritValue finish(Graph *graph, Value value, FritType type);

/* A constant that the lowering computed. */
Value table_of(Graph *graph, FritType type, const Shape *shape, const void *data);

/* The elements of a value that the host knows, or NULL. They live in the graph's arena. */
const Scalar *known_elements(Graph *graph, Value value);

/* The message gets the operator's name in front. */
#define INVALID(graph, ...) arena_fail(&(graph)->arena, FRIT_ERROR_INVALID, __VA_ARGS__)
#define UNSUPPORTED(graph, ...) arena_fail(&(graph)->arena, FRIT_ERROR_UNSUPPORTED, __VA_ARGS__)
#define REQUIRE(graph, condition, ...) ((condition) ? (void)0 : INVALID(graph, __VA_ARGS__))

/* For messages: "[2,3]" and "f32[2,3]". */
const char *shape_text(Graph *graph, const Shape *shape);
const char *value_text(Graph *graph, Value value);

/* The value of an id, whose type is in `domain`. Here and below, `role` names it in a message. */
Value operand(Graph *graph, FritValue id, const char *role, Domain domain);

/* The same, with exactly this type. */
Value operand_of(Graph *graph, FritValue id, const char *role, FritType type);

/* These two give NULL for FRIT_NONE. */
Value optional_operand(Graph *graph, FritValue id, const char *role, Domain domain);
Value optional_operand_of(Graph *graph, FritValue id, const char *role, FritType type);

void require_type(Graph *graph, FritType type, const char *role, Domain domain);

/* The result's `type` is an integer type that holds 0 to count - 1. */
void require_positions(Graph *graph, FritType type, int64_t count);

void require_rank(Graph *graph, Value value, const char *role, int least, int most);

/* Both accept a NULL value. */
void require_shape(Graph *graph, Value value, const char *role, const Shape *shape);
void require_broadcast(Graph *graph, Value value, const char *role, const Shape *shape);

/* Returns `number`, which is from `least` to `most`. It also serves for enums. */
int64_t read_number(Graph *graph, int64_t number, const char *role, int64_t least, int64_t most);

/* An axis of a tensor of `rank`, which may count from the end; and several, each at most once. */
int read_axis(Graph *graph, int64_t axis, int rank);
Axes read_axes(Graph *graph, FritInts axes, int rank);

/* The items of a list that has exactly `count`. */
const int64_t *read_list(Graph *graph, FritInts list, const char *role, size_t count);

Shape read_shape(Graph *graph, FritInts extents);

/* Declares `name`, a copy of the options struct that `given` points to. */
#define READ_OPTIONS(graph, Type, name, given) \
  Type name;                                   \
  read_options(graph, given, #Type, sizeof(Type), &(name))
void read_options(Graph *graph, const void *given, const char *type, size_t size, void *options);

/* a × b, for extents. Fails if no tensor could be so large. */
int64_t multiply_extents(Graph *graph, int64_t a, int64_t b);

#endif
