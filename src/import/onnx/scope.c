/* Functions and subgraphs are expanded where they are used, each time in a new scope of names. */
#include "import/onnx/scope.h"

#include <inttypes.h>

#include "import/onnx/attempt.h"
#include "import/onnx/attribute.h"
#include "import/onnx/operators/operators.h"
#include "import/onnx/order.h"

enum { LAST_OPSET = 29, MAX_DEPTH = 64, MAX_STEPS = 250000, MAX_PREFIX_LENGTH = 200 };

/* Fields that came after ONNX 1.12. */
enum { NODE_OVERLOAD_FIELD = 8, FUNCTION_DEFAULTS_FIELD = 11, FUNCTION_OVERLOAD_FIELD = 13 };

typedef struct Function {
  const FunctionProto *proto;
  Messages defaults; /* Attributes. */
} Function;

typedef struct Scope {
  Importer *importer;
  struct Scope *outer; /* Whose names a subgraph sees. */
  Table names;
  int64_t opset;
  int depth;
  const char *prefix; /* Of its nodes' names. */
  Node *call;         /* In a function, the node whose attributes it refers to. */
} Scope;

static bool is_onnx_domain(const char *domain) {
  return !*or_empty(domain) || strcmp(domain, "ai.onnx") == 0;
}

static int64_t find_opset(Onnx__OperatorSetIdProto *const *imports, size_t count,
                          int64_t fallback) {
  for (size_t i = 0; i < count; i++) {
    if (is_onnx_domain(imports[i]->domain)) return imports[i]->version;
  }
  return fallback;
}

static const char *qualified_name(Arena *arena, const char *domain, const char *name) {
  if (is_onnx_domain(domain)) return or_empty(name);
  return arena_format(arena, "%s.%s", domain, or_empty(name));
}

/* `owner` is a node or a function, which has its overload in `field`. */
static const void **function_slot(Importer *importer, const char *name,
                                  const ProtobufCMessage *owner, uint32_t field) {
  Arena *arena = importer->arena;
  const char *overload = message_string(arena, owner, field);
  return name_slot(arena, &importer->functions, arena_format(arena, "%s:%s", name, overload));
}

static void take_step(Importer *importer) {
  if (++importer->steps <= MAX_STEPS) return;
  arena_fail(importer->arena, FRIT_ERROR_UNSUPPORTED,
             "more than %d nodes, with functions and loops expanded", MAX_STEPS);
}

static void define(Scope *scope, const char *name, const Item *item) {
  Arena *arena = scope->importer->arena;
  const void **slot = name_slot(arena, &scope->names, name);
  if (*slot) arena_fail(arena, FRIT_ERROR_INVALID, "tensor \"%s\" is defined twice", name);
  *slot = item;
}

/* Stands for an input that a function's caller leaves out. */
static const Item OMITTED_ITEM = {.kind = ITEM_NOTHING};

static const Item *look_up(Scope *scope, const char *name) {
  Importer *importer = scope->importer;
  for (; scope; scope = scope->outer) {
    const Item *item = *name_slot(importer->arena, &scope->names, name);
    if (item) return item->initializer ? item_from_proto(importer, item->initializer) : item;
  }
  arena_fail(importer->arena, FRIT_ERROR_INVALID, "nothing defines tensor \"%s\"", or_empty(name));
}

static void gather_inputs(Node *node) {
  for (size_t i = 0; i < node->proto->n_input; i++) {
    const char *name = node->proto->input[i];
    const Item *item = *name ? look_up(node->scope, name) : &OMITTED_ITEM;
    VECTOR_PUSH(node->arena, &node->inputs, item == &OMITTED_ITEM ? NULL : item);
  }
  node->is_input_read = ARENA_NEW(node->arena, bool, node->inputs.count);
}

static void gather_attributes(Node *node) {
  for (size_t i = 0; i < node->proto->n_attribute; i++) {
    const AttributeProto *proto = node->proto->attribute[i];
    const char *name = or_empty(proto->name);
    if (*or_empty(proto->ref_attr_name)) {
      if (!node->scope->call) NODE_INVALID(node, "attribute \"%s\" refers to no function", name);
      proto = attribute_find(node->scope->call, proto->ref_attr_name);
    }
    if (proto) VECTOR_PUSH(node->arena, &node->attributes, {.name = name, .proto = proto});
  }
}

static bool has_refused(Items items) {
  for (size_t i = 0; i < items.count; i++) {
    if (items.items[i] && items.items[i]->kind == ITEM_REFUSED) return true;
  }
  return false;
}

/* For a node whose trouble is on the list already. */
static _Noreturn void give_up(Node *node) { NODE_UNSUPPORTED(node, "%s", ""); }

static Scope inner_scope(Node *node) {
  if (node->scope->depth == MAX_DEPTH) {
    NODE_INVALID(node, "functions are recursive, or nested more than %d deep", MAX_DEPTH);
  }
  take_step(node->importer);
  return (Scope){.importer = node->importer,
                 .opset = node->opset,
                 .depth = node->scope->depth + 1,
                 .prefix = arena_format(node->arena, "%.*s/", MAX_PREFIX_LENGTH, node->name)};
}

static void run_nodes(Scope *scope, NodeProto *const *nodes, size_t count);
static Items run_subgraph(Node *node, const GraphProto *graph, Items inputs);

static void call_function(Node *node, const Function *function) {
  const FunctionProto *proto = function->proto;
  if (node->inputs.count > proto->n_input || node->outputs.count > proto->n_output) {
    NODE_INVALID(node, "it has more inputs or outputs than its function");
  }
  /* Defaults come last, so that the node's own attributes are found first. */
  for (size_t i = 0; i < function->defaults.count; i++) {
    const AttributeProto *fallback = function->defaults.items[i];
    VECTOR_PUSH(node->arena, &node->attributes, {or_empty(fallback->name), fallback, false});
  }
  Scope scope = inner_scope(node);
  scope.opset = find_opset(proto->opset_import, proto->n_opset_import, node->opset);
  scope.call = node;
  for (size_t i = 0; i < proto->n_input; i++) {
    define(&scope, proto->input[i], node_has(node, i) ? node_item(node, i) : &OMITTED_ITEM);
  }
  run_nodes(&scope, proto->node, proto->n_node);
  for (size_t i = 0; i < node->outputs.count; i++) {
    if (node_wants(node, i)) node_set_item(node, i, look_up(&scope, proto->output[i]));
  }
}

/* A node that cannot run may still hold operators that belong on the list. */
static _Noreturn void survey_subgraphs(Node *node) {
  for (size_t i = 0; i < node->attributes.count; i++) {
    const GraphProto *graph = node->attributes.items[i].proto->g;
    if (!graph) continue;
    Items inputs = {0};
    for (size_t k = 0; k < graph->n_input; k++) VECTOR_PUSH(node->arena, &inputs, &REFUSED_ITEM);
    run_subgraph(node, graph, inputs);
  }
  give_up(node);
}

static void apply_operator(Node *node, const Operator *row) {
  if (!row) NODE_UNSUPPORTED(node, "no such operator");
  if (row->refusal) NODE_UNSUPPORTED(node, "%s", row->refusal);
  const bool has_domain = !is_onnx_domain(node->proto->domain);
  if (node->opset < 1 && !has_domain)
    NODE_INVALID(node, "the model does not say which opset it uses");
  if (node->opset > LAST_OPSET) {
    NODE_UNSUPPORTED(node, "opset %" PRId64 ", above %d", node->opset, LAST_OPSET);
  }
  if (has_refused(node->inputs)) survey_subgraphs(node);
  node->variant = row->variant;
  frit_graph_name_operators(node->graph, node->name);
  const FritValue first = row->import(node);
  if (first != FRIT_NONE) node_set(node, 0, first);
  node_finish(node);
}

static void import_node(void *context) {
  Node *node = context;
  Importer *importer = node->importer;
  gather_inputs(node);
  gather_attributes(node);
  const Operator *row = *name_slot(node->arena, &importer->operators, node->kind);
  const Function *function =
      row ? NULL : *function_slot(importer, node->kind, &node->proto->base, NODE_OVERLOAD_FIELD);
  if (function) {
    call_function(node, function);
  } else {
    apply_operator(node, row);
  }
}

/* The latest message, without the start that the graph gives its own. */
static const char *cause_of_failure(const Node *node) {
  const char *message = frit_last_error();
  const char *start = arena_format(node->arena, "node \"%s\"", node->name);
  if (strncmp(message, start, strlen(start)) != 0) return message;
  const char *colon = strstr(message + strlen(start), ": ");
  return colon ? colon + strlen(": ") : message;
}

/* Once something is refused, later nodes may be wrong through no fault of the model's. */
static void handle_failure(Node *node, FritStatus status) {
  Importer *importer = node->importer;
  const char *cause = cause_of_failure(node);
  if (status == FRIT_ERROR_UNSUPPORTED) {
    if (*cause) {
      importer_refuse(importer, arena_format(node->arena, "%s: %s", node->kind, cause), node->name);
    }
  } else if (status != FRIT_ERROR_INVALID || importer->refusals.count == 0) {
    if (importer->is_node_named) arena_require(node->arena, status);
    importer->is_node_named = true;
    arena_fail(node->arena, status, "node \"%s\" (%s): %s", node->name, node->kind, cause);
  }
  frit_graph_clear_error(node->graph);
  for (size_t i = 0; i < node->outputs.count; i++) node_set_item(node, i, &REFUSED_ITEM);
}

static const char *name_node(const Scope *scope, const NodeProto *proto) {
  const char *name = or_empty(proto->name);
  if (!*name && proto->n_output > 0) name = proto->output[0];
  return arena_format(scope->importer->arena, "%s%s", scope->prefix, name);
}

static void run_node(Scope *scope, const NodeProto *proto) {
  Importer *importer = scope->importer;
  Arena *arena = importer->arena;
  Node node = {.importer = importer,
               .arena = arena,
               .graph = importer->graph,
               .scope = scope,
               .proto = proto,
               .name = name_node(scope, proto),
               .kind = qualified_name(arena, proto->domain, proto->op_type),
               .opset = scope->opset};
  for (size_t i = 0; i < proto->n_output; i++) VECTOR_PUSH(arena, &node.outputs, NULL);
  const FritStatus status = attempt(arena, import_node, &node);
  if (importer->judge && scope->depth == 0) {
    importer->judge(importer->judge_context, &node, status);
  } else if (status != FRIT_OK) {
    handle_failure(&node, status);
  }
  for (size_t i = 0; i < proto->n_output; i++) {
    if (node_wants(&node, i)) define(scope, proto->output[i], node.outputs.items[i]);
  }
}

static void run_nodes(Scope *scope, NodeProto *const *nodes, size_t count) {
  const NodeProto **order = order_nodes(scope->importer->arena, nodes, count);
  for (size_t i = 0; i < count; i++) {
    take_step(scope->importer);
    run_node(scope, order[i]);
  }
}

/* The scope has the graph's inputs, which replace any initializers of their names. */
static Items run_graph(Scope *scope, const GraphProto *graph) {
  Arena *arena = scope->importer->arena;
  for (size_t i = 0; i < graph->n_initializer; i++) {
    const Item *earlier = *name_slot(arena, &scope->names, graph->initializer[i]->name);
    if (earlier && !earlier->initializer) continue;
    const Item item = {.initializer = graph->initializer[i]};
    define(scope, graph->initializer[i]->name, arena_copy(arena, &item, 1, sizeof(item)));
  }
  for (size_t i = 0; i < graph->n_sparse_initializer; i++) {
    const TensorProto *values = graph->sparse_initializer[i]->values;
    importer_refuse(scope->importer, "a sparse initializer", NULL);
    if (values) define(scope, values->name, &REFUSED_ITEM);
  }
  run_nodes(scope, graph->node, graph->n_node);
  Items outputs = {0};
  for (size_t i = 0; i < graph->n_output; i++) {
    VECTOR_PUSH(arena, &outputs, look_up(scope, graph->output[i]->name));
  }
  return outputs;
}

static Items run_subgraph(Node *node, const GraphProto *graph, Items inputs) {
  if (inputs.count > graph->n_input) {
    NODE_INVALID(node, "its subgraph has %zu inputs, but gets %zu", graph->n_input, inputs.count);
  }
  Scope scope = inner_scope(node);
  scope.outer = node->scope;
  scope.call = node->scope->call;
  for (size_t i = 0; i < inputs.count; i++) define(&scope, graph->input[i]->name, inputs.items[i]);
  return run_graph(&scope, graph);
}

Items scope_run_subgraph(Node *node, const GraphProto *graph, Items inputs) {
  const Items outputs = run_subgraph(node, graph, inputs);
  if (has_refused(outputs)) give_up(node);
  frit_graph_name_operators(node->graph, node->name);
  return outputs;
}

static void list_functions(Importer *importer, const ModelProto *model) {
  Arena *arena = importer->arena;
  for (size_t i = 0; i < model->n_functions; i++) {
    const FunctionProto *proto = model->functions[i];
    const Function function = {proto, message_children(arena, &proto->base, FUNCTION_DEFAULTS_FIELD,
                                                       &onnx__attribute_proto__descriptor)};
    const char *name = qualified_name(arena, proto->domain, proto->name);
    *function_slot(importer, name, &proto->base, FUNCTION_OVERLOAD_FIELD) =
        arena_copy(arena, &function, 1, sizeof(function));
  }
}

Items scope_run_model(Importer *importer, const FritOnnxModel *model, NamedItems inputs) {
  const ModelProto *proto = model->proto;
  operators_list(importer->arena, &importer->operators);
  list_functions(importer, proto);
  Scope scope = {.importer = importer,
                 .opset = find_opset(proto->opset_import, proto->n_opset_import, 0),
                 .prefix = ""};
  for (size_t i = 0; i < inputs.count; i++) {
    define(&scope, inputs.items[i].name, inputs.items[i].item);
  }
  return run_graph(&scope, proto->graph);
}
