/* Binding symbolic dimensions: by name, from the inputs that are given, then by default. */
#include "import/onnx/feed.h"

#include <inttypes.h>

#include "core/base/sized.h"
#include "core/base/status.h"
#include "core/base/text.h"

/* As long as Resize's longest list. */
enum { MAX_DECIDING_FLOATS = 2 * FRIT_MAX_RANK };

typedef struct Binder {
  Arena *arena;
  const FritOnnxOptions *options;
  Table named; /* A dimension's name → its extent, from the options. */
  Table seen;  /* The same, from the first input that has it. */
} Binder;

/* Such as "f32[batch,3,224,224]". */
static const char *format_port(Arena *arena, const FritOnnxPort *port) {
  Text text = {.arena = arena};
  text_append(&text, "%s[%s", frit_type_name(port->type), port->rank < 0 ? "..." : "");
  for (int axis = 0; axis < port->rank; axis++) {
    if (axis > 0) text_append(&text, ",");
    if (port->extents[axis] == FRIT_ONNX_UNKNOWN) {
      text_append(&text, "%s", port->dimensions[axis] ? port->dimensions[axis] : "?");
    } else {
      text_append(&text, "%" PRId64, port->extents[axis]);
    }
  }
  text_append(&text, "]");
  return text_string(&text);
}

static void list_dimensions(Arena *arena, const Ports *ports, Table *names) {
  for (size_t i = 0; i < ports->count; i++) {
    const FritOnnxPort *port = &ports->items[i];
    for (int axis = 0; axis < port->rank; axis++) {
      if (port->dimensions[axis]) *name_slot(arena, names, port->dimensions[axis]) = port;
    }
  }
}

static void bind_named_dimensions(Binder *binder, const FritOnnxModel *model) {
  Arena *arena = binder->arena;
  Table declared = {0};
  list_dimensions(arena, &model->inputs, &declared);
  list_dimensions(arena, &model->outputs, &declared);
  for (size_t i = 0; i < binder->options->dimension_count; i++) {
    const FritOnnxDimension *dimension = &binder->options->dimensions[i];
    const char *name = or_empty(dimension->name);
    if (!*name_slot(arena, &declared, name)) {
      arena_fail(arena, FRIT_ERROR_INVALID, "the model has no dimension \"%s\"", name);
    }
    if (dimension->extent < 0) {
      arena_fail(arena, FRIT_ERROR_INVALID, "dimension \"%s\" cannot be negative", name);
    }
    *name_slot(arena, &binder->named, name) = &dimension->extent;
  }
}

static bool port_accepts(const FritOnnxPort *port, const FritTensorDesc *desc) {
  if (port->type != desc->type) return false;
  if (port->rank != FRIT_ONNX_UNKNOWN && port->rank != desc->rank) return false;
  for (int axis = 0; axis < port->rank; axis++) {
    const int64_t extent = port->extents[axis];
    if (extent != FRIT_ONNX_UNKNOWN && extent != desc->extents[axis]) return false;
  }
  return true;
}

/* Inputs may disagree on a dimension: exporters reuse names, and the operators have the last word.
 */
static void bind_given_input(Binder *binder, Feed *feed, const FritOnnxInput *given) {
  Arena *arena = binder->arena;
  const FritOnnxPort *port = feed->port;
  char text[FRIT_DESC_TEXT_SIZE];
  const FritStatus status = frit_desc_check(given->desc);
  if (status != FRIT_OK)
    arena_fail(arena, status, "input \"%s\": %s", port->name, frit_last_error());
  if (!port_accepts(port, given->desc)) {
    arena_fail(arena, FRIT_ERROR_INVALID, "input \"%s\" is %s, but the model expects %s",
               port->name, frit_desc_format(given->desc, text), format_port(arena, port));
  }
  arena_require(arena, sized_struct_read(given->desc, "an input", sizeof(feed->desc), &feed->desc));
  feed->data = given->data;
  for (int axis = 0; axis < port->rank; axis++) {
    const char *name = port->dimensions[axis];
    if (!name) continue;
    const int64_t *named = *name_slot(arena, &binder->named, name);
    if (named && *named != feed->desc.extents[axis]) {
      arena_fail(arena, FRIT_ERROR_INVALID, "input \"%s\" is %s, but \"%s\" is set to %" PRId64,
                 port->name, frit_desc_format(given->desc, text), name, *named);
    }
    const void **seen = name_slot(arena, &binder->seen, name);
    if (!*seen) *seen = &feed->desc.extents[axis];
  }
}

static int64_t settle_extent(Binder *binder, const FritOnnxPort *port, int axis) {
  Arena *arena = binder->arena;
  if (port->extents[axis] != FRIT_ONNX_UNKNOWN) return port->extents[axis];
  const char *name = port->dimensions[axis];
  const int64_t *extent = *name_slot(arena, &binder->named, name);
  if (!extent) extent = *name_slot(arena, &binder->seen, name);
  if (extent) return *extent;
  if (binder->options->default_extent > 0) return binder->options->default_extent;
  arena_fail(arena, FRIT_ERROR_INVALID, "input \"%s\" is %s: give the input%s", port->name,
             format_port(arena, port),
             name ? arena_format(arena, ", or a value for dimension \"%s\"", name) : "");
}

static void settle_shape(Binder *binder, Feed *feed) {
  const FritOnnxPort *port = feed->port;
  if (port->rank == FRIT_ONNX_UNKNOWN) {
    arena_fail(binder->arena, FRIT_ERROR_INVALID, "input \"%s\" has no shape: give the input",
               port->name);
  }
  feed->desc = port_desc(port);
  for (int axis = 0; axis < port->rank; axis++) {
    feed->desc.extents[axis] = settle_extent(binder, port, axis);
  }
}

Feed *feeds_find(Feeds feeds, const char *name) {
  for (size_t i = 0; i < feeds.count; i++) {
    if (strcmp(feeds.items[i].port->name, or_empty(name)) == 0) return &feeds.items[i];
  }
  return NULL;
}

static void require_feed(Arena *arena, const FritOnnxModel *model, Feeds *feeds, const char *name) {
  if (feeds_find(*feeds, name)) return;
  for (size_t i = 0; i < model->optional_inputs.count; i++) {
    const FritOnnxPort *port = &model->optional_inputs.items[i];
    if (strcmp(port->name, name) != 0) continue;
    VECTOR_PUSH(arena, feeds, {.port = port});
    return;
  }
  const Ports *ports = &model->inputs;
  Text names = {.arena = arena};
  for (size_t i = 0; i < ports->count; i++) text_append(&names, " \"%s\"", ports->items[i].name);
  arena_fail(arena, FRIT_ERROR_INVALID, "the model has no input \"%s\"; it has%s", name,
             ports->count > 0 ? text_string(&names) : " none");
}

Feeds feeds_create(Arena *arena, const FritOnnxModel *model, const FritOnnxOptions *options) {
  if ((options->input_count && !options->inputs) ||
      (options->dimension_count && !options->dimensions)) {
    arena_fail(arena, FRIT_ERROR_INVALID, "the options have a count for a list that is NULL");
  }
  Feeds feeds = {0};
  for (size_t i = 0; i < model->inputs.count; i++) {
    VECTOR_PUSH(arena, &feeds, {.port = &model->inputs.items[i]});
  }
  for (size_t i = 0; i < options->input_count; i++) {
    require_feed(arena, model, &feeds, or_empty(options->inputs[i].name));
  }
  Binder binder = {.arena = arena, .options = options};
  bind_named_dimensions(&binder, model);
  for (size_t i = 0; i < options->input_count; i++) {
    const FritOnnxInput *given = &options->inputs[i];
    bind_given_input(&binder, feeds_find(feeds, given->name), given);
  }
  for (size_t i = 0; i < feeds.count; i++) {
    if (feeds.items[i].desc.size == 0) settle_shape(&binder, &feeds.items[i]);
  }
  return feeds;
}

bool feed_may_decide_shapes(const Feed *feed) {
  return !frit_type_is_float(feed->desc.type) ||
         (feed->desc.rank <= 1 && frit_desc_elements(&feed->desc) <= MAX_DECIDING_FLOATS);
}
