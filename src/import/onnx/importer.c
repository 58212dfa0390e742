/* A pass's graph, and its list of what is unsupported. */
#include "import/onnx/importer.h"

#include "core/base/text.h"

Importer importer_start(Arena *arena, const FritOnnxModel *model) {
  *arena = arena_limited("expanding the model");
  return (Importer){.arena = arena,
                    .graph = frit_graph_create(),
                    .reader = {arena, &model->unpacked, model->folder, model->files}};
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

static void release_blob(void *blob) { blob_release(blob); }

FritValue importer_constant_of(Importer *importer, const char *name, const FritTensorDesc *desc,
                               Blob *data) {
  if (frit_desc_elements(desc) != 1) {
    return frit_constant_lent(importer->graph, name, desc, data->bytes, release_blob, data);
  }
  const FritValue value = importer_constant(importer, name, desc, data->bytes);
  blob_release(data);
  return value;
}

FritTensorDesc importer_dense_desc(Importer *importer, FritValue value) {
  FritTensorDesc desc = *importer_desc(importer, value);
  memset(desc.strides, 0, sizeof(desc.strides));
  return desc;
}

const void *importer_evaluate(Importer *importer, FritValue value) {
  const FritTensorDesc desc = importer_dense_desc(importer, value);
  const size_t bytes = frit_desc_bytes(&desc);
  void *data = arena_allocate(importer->arena, 1, bytes);
  arena_require(importer->arena, frit_value_evaluate(importer->graph, value, data, bytes));
  return data;
}
