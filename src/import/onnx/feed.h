/* A model's inputs, with their shapes settled by the caller's options. */
#ifndef FRIT_IMPORT_ONNX_FEED_H
#define FRIT_IMPORT_ONNX_FEED_H

#include "import/onnx/model.h"

typedef struct Feed {
  const FritOnnxPort *port;
  FritTensorDesc desc;
  const void *data; /* Or NULL. */
  bool is_constant; /* Its value has been found to decide a shape. */
  FritTensorId id;  /* In the latest graph, or 0 if it is a constant. */
} Feed;

typedef VECTOR(Feed) Feeds;

/* One for each input, and then for each optional one that is given. Leaves by the arena if the
 * options and the model disagree. */
Feeds feeds_create(Arena *arena, const FritOnnxModel *model, const FritOnnxOptions *options);

/* NULL if there is none of that name. */
Feed *feeds_find(Feeds feeds, const char *name);

/* False for what looks like an image or an activation, which must not be worked on by the host. */
bool feed_may_decide_shapes(const Feed *feed);

#endif
