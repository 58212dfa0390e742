/* Makes items, and folds the shape arithmetic among them. */
#include "import/onnx/item.h"

#include "core/base/arithmetic.h"
#include "import/onnx/attempt.h"

/* Work on no more elements than this is done by the host, so that shapes never reach a device. */
enum { MAX_FOLDED_ELEMENTS = 1024 };

const Item REFUSED_ITEM = {.kind = ITEM_REFUSED};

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
  const FritTensorDesc desc = importer_dense_desc(importer, value);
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
    return importer_constant_of(importer, tensor->name, &desc,
                                tensor_read(&importer->reader, tensor));
  }
  const FritValue bytes = importer_constant_of(
      importer, tensor->name, &FRIT_DESC(FRIT_U8, ceil_divide(count, CHAR_BIT / bits)),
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
