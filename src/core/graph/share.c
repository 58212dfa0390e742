/* Holding equal constants of two graphs once. */
#include <string.h>

#include "core/graph/builder.h"

/* Smaller ones are not worth the search. */
enum { LEAST_SHARED_BYTES = 4096 };

static bool are_equal(const Blob *a, const Blob *b) {
  return b && a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}

void frit_graph_share_constants(Graph *graph, const Graph *other) {
  if (!graph || !other) return;
  size_t at = 0; /* Graphs of one model have one order, so a search starts at the last match. */
  for (size_t i = 0; i < graph->constants.count; i++) {
    Port *port = graph->constants.items[i];
    if (!port->data || port->data->size < LEAST_SHARED_BYTES) continue;
    for (size_t tried = 0; tried < other->constants.count; tried++) {
      at = (at + 1) % other->constants.count;
      if (!are_equal(port->data, other->constants.items[at]->data)) continue;
      Blob *own = port->data;
      port->data = blob_retain(other->constants.items[at]->data);
      blob_release(own);
      break;
    }
  }
}
