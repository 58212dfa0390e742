/* What a model's tensor names stand for. */
#ifndef FRIT_IMPORT_ONNX_ITEM_H
#define FRIT_IMPORT_ONNX_ITEM_H

#include "import/onnx/importer.h"

typedef enum ItemKind {
  ITEM_TENSOR,
  ITEM_SEQUENCE,
  ITEM_NOTHING, /* An optional with no element. One that has an element is that element. */
  ITEM_REFUSED, /* It follows from something unsupported. */
} ItemKind;

typedef struct Item Item;

/* An entry is NULL where a node leaves an input or an output out. */
typedef VECTOR(const Item *) Items;

struct Item {
  ItemKind kind;
  FritValue value;
  Items elements;
  Feed *feed;                     /* An input that it depends on, if the host cannot compute it. */
  const TensorProto *initializer; /* Where its data is, until a node first needs it. */
  const DataType *narrow;         /* The type that its bytes stand for, or NULL. */
  bool is_input; /* It is one of the model's, even if that has become a constant. */
};

extern const Item REFUSED_ITEM;

/* A tensor's type. */
const DataType *item_type(Importer *importer, const Item *item);

Item item_from_feed(Importer *importer, Feed *feed);

/* A tensor that was computed from `sources`. */
const Item *item_from_value(Importer *importer, FritValue value, Items sources);
const Item *item_from_elements(Importer *importer, Items elements);
const Item *item_from_proto(Importer *importer, const TensorProto *tensor);

#endif
