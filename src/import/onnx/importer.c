/* Items, the folding of shape arithmetic, and the list of what is unsupported. */
#include "import/onnx/importer.h"

#include "core/base/arithmetic.h"
#include "core/base/text.h"
#include "import/onnx/attempt.h"

/* Work on no more elements than this is done by the host, so that shapes never reach a device. */
enum { MAX_FOLDED_ELEMENTS = 1024 };

const Item REFUSED_ITEM = {.kind = ITEM_REFUSED};

Importer importer_start(Arena *arena, const FritOnnxModel *model) {
  *arena = arena_limited("expanding the model");
  return (Importer){.arena = arena,
                    .graph = frit_graph_create(),
                    .reader = {.arena = arena, .folder = model->folder, .files = model->files}};
}

void importer_refuse(Importer *importer, const char *reason, const char *node) {
  Arena *arena = importer->arena;
  const void **slot = name_slot(arena, &importer->reasons, reason);
  Refusal *refusal = (Refusal *)*slot;
  if (!refusal) {
    *slot = refusal = ARENA_NEW(arena, Refusal, 1);
    *refusal = (Refusal){.reason = reason, .first_node = node};
    VECTOR_PUSH(arena, &importer->refusals, refusal);
  }
  refusal->count++;
}

void importer_report_refusals(Importer *importer) {
  Text text = {.arena = importer->arena};
  for (size_t i = 0; i < importer->refusals.count; i++) {
    const Refusal *refusal = importer->refusals.items[i];
    text_append(&text, "%s%s", i > 0 ? "; " : "", refusal->reason);
    if (!refusal->first_node) continue;
    text_append(&text, " (node \"%s\"", refusal->first_node);
    if (refusal->count > 1) text_append(&text, " and %zu more", refusal->count - 1);
    text_append(&text, ")");
  }
  arena_fail(importer->arena, FRIT_ERROR_UNSUPPORTED, "the model needs what Frit lacks: %s",
             text_string(&text));
}

const FritTensorDesc *importer_desc(Importer *importer, FritValue value) {
  arena_require(importer->arena, frit_graph_status(importer->graph));
  const FritTensorDesc *desc = frit_value_desc(importer->graph, value);
  if (!desc) arena_fail(importer->arena, FRIT_ERROR_INVALID, "an operand is missing");
  return desc;
}

FritValue importer_constant(Importer *importer, const char *name, const FritTensorDesc *desc,
                            const void *data) {
  /* A lone number takes no memory, if a double carries it exactly. */
  static const double EXACT_INTEGERS = 0x1p53;
  if (frit_desc_elements(desc) == 1) {
    const double number = frit_element_get(desc->type, data, 0);
    if (frit_type_is_float(desc->type) || (number > -EXACT_INTEGERS && number < EXACT_INTEGERS)) {
      return frit_fill(importer->graph, desc->type, (FritInts){desc->extents, desc->rank}, number);
    }
  }
  return frit_constant(importer->graph, name, desc, data);
}

static FritTensorDesc dense_desc(Importer *importer, FritValue value) {
  FritTensorDesc desc = *importer_desc(importer, value);
  memset(desc.strides, 0, sizeof(desc.strides));
  return desc;
}

const void *importer_evaluate(Importer *importer, FritValue value) {
  const FritTensorDesc desc = dense_desc(importer, value);
  const size_t bytes = frit_desc_bytes(&desc);
  void *data = arena_allocate(importer->arena, 1, bytes);
  arena_require(importer->arena, frit_value_evaluate(importer->graph, value, data, bytes));
  return data;
}

static bool is_small(Importer *importer, FritValue value) {
  return frit_desc_elements(importer_desc(importer, value)) <= MAX_FOLDED_ELEMENTS;
}

static bool should_fold(Importer *importer, FritValue value, Items sources) {
  for (size_t i = 0; i < sources.count; i++) {
    const Item *source = sources.items[i];
    if (!source || source->kind != ITEM_TENSOR) continue;
    if (source->value == value || !is_small(importer, source->value)) return false;
  }
  return sources.count > 0 && is_small(importer, value);
}

/* One that cannot become a constant settles the matter, and so comes first. */
static Feed *choose_feed(Items sources) {
  Feed *chosen = NULL;
  for (size_t i = 0; i < sources.count; i++) {
    Feed *feed = sources.items[i] ? sources.items[i]->feed : NULL;
    if (feed && (!chosen || !feed_may_decide_shapes(feed))) chosen = feed;
  }
  return chosen;
}

const Item *item_from_value(Importer *importer, FritValue value, Items sources) {
  const FritTensorDesc desc = dense_desc(importer, value);
  Item *item = ARENA_NEW(importer->arena, Item, 1);
  item->value = value;
  if (!frit_value_is_known(importer->graph, value)) {
    item->feed = choose_feed(sources);
  } else if (should_fold(importer, value, sources)) {
    const size_t bytes = frit_desc_bytes(&desc);
    void *data = arena_allocate(importer->arena, 1, bytes);
    const FritStatus status = frit_value_evaluate(importer->graph, value, data, bytes);
    if (status == FRIT_ERROR_UNSUPPORTED) return item; /* Too much work lies beneath it. */
    arena_require(importer->arena, status);
    item->value = importer_constant(importer, NULL, &desc, data);
  }
  return item;
}

const DataType *item_type(Importer *importer, const Item *item) {
  return item->narrow ? item->narrow : data_type_of(importer_desc(importer, item->value)->type);
}

static const DataType *find_narrow(Importer *importer, int32_t number) {
  const DataType *type = data_type_find(importer->arena, number);
  return data_type_is_narrow(type) ? type : NULL;
}

Item item_from_feed(Importer *importer, Feed *feed) {
  const char *name = feed->port->name;
  Item item = {.narrow = find_narrow(importer, feed->port->data_type), .is_input = true};
  if (feed->is_constant) {
    item.value = frit_constant(importer->graph, name, &feed->desc, feed->data);
  } else {
    item.value = frit_input(importer->graph, name, &feed->desc);
    item.feed = feed;
  }
  return item;
}

const Item *item_from_elements(Importer *importer, Items elements) {
  Item *item = ARENA_NEW(importer->arena, Item, 1);
  *item = (Item){.kind = ITEM_SEQUENCE, .elements = elements, .feed = choose_feed(elements)};
  return item;
}

typedef struct ProtoWork {
  Importer *importer;
  const TensorProto *tensor;
  Item item;
} ProtoWork;

/* Large weights of less than a byte stay packed. */
static FritValue constant_from_proto(Importer *importer, const TensorProto *tensor) {
  const FritTensorDesc desc = tensor_desc(importer->arena, tensor);
  const int bits = data_type_find(importer->arena, tensor->data_type)->bits;
  const int64_t count = frit_desc_elements(&desc);
  if (bits >= CHAR_BIT || count <= MAX_FOLDED_ELEMENTS) {
    return importer_constant(importer, tensor->name, &desc, tensor_read(&importer->reader, tensor));
  }
  const FritValue bytes = frit_constant(importer->graph, tensor->name,
                                        &FRIT_DESC(FRIT_U8, ceil_divide(count, CHAR_BIT / bits)),
                                        tensor_read_stored(&importer->reader, tensor));
  return frit_unpack(importer->graph, bytes, desc.type, bits, (FritInts){desc.extents, desc.rank});
}

static void read_proto(void *context) {
  ProtoWork *work = context;
  Importer *importer = work->importer;
  work->item.value = constant_from_proto(importer, work->tensor);
  work->item.narrow = find_narrow(importer, work->tensor->data_type);
  arena_require(importer->arena, frit_graph_status(importer->graph));
}

const Item *item_from_proto(Importer *importer, const TensorProto *tensor) {
  Arena *arena = importer->arena;
  const uintptr_t address = (uintptr_t)tensor;
  const void **slot = table_slot(arena, &importer->constants, &address, sizeof(address));
  if (*slot) return *slot;
  ProtoWork work = {.importer = importer, .tensor = tensor};
  const FritStatus status = attempt(arena, read_proto, &work);
  if (status == FRIT_ERROR_INVALID) {
    arena_fail(arena, status, "tensor \"%s\": %s", or_empty(tensor->name), frit_last_error());
  }
  arena_require(arena, status);
  return *slot = arena_copy(arena, &work.item, 1, sizeof(Item));
}
