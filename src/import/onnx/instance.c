/* Importing a model for some inputs, and running it on those of the same shapes. */
#include "import/onnx/instance.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/arena.h"
#include "core/base/sized.h"
#include "core/base/status.h"

static void *allocate_or_leave(Arena *arena, size_t bytes) {
  void *memory = calloc(1, bytes + 1);
  if (!memory) arena_fail(arena, FRIT_ERROR_OUT_OF_MEMORY, "no host memory for a session");
  return memory;
}

static void fill_input_slot(Arena *arena, Slot *slot, const FritOnnxInput *given, FritTensorId id) {
  *slot = (Slot){.name = given->name, .id = id};
  arena_require(arena, sized_struct_read(given->desc, "an input", sizeof(slot->desc), &slot->desc));
  const size_t bytes = frit_desc_bytes(&slot->desc);
  if (!id) slot->value = memcpy(allocate_or_leave(arena, bytes), given->data, bytes);
}

static FritStatus import(Arena *arena, const FritOnnxModel *model, const FritSessionInput *inputs,
                         size_t input_count, Instance **result, FritOperatorGraph **graph) {
  if (setjmp(arena->escape)) return arena->status;
  const size_t output_count = frit_onnx_output_count(model);
  Instance *instance = *result =
      allocate_or_leave(arena, sizeof(Instance) + (input_count + output_count) * sizeof(Slot));
  instance->input_count = input_count;
  instance->output_count = output_count;

  VECTOR(FritOnnxInput) given = {0};
  for (size_t i = 0; i < input_count; i++) {
    const FritTensorDesc *desc = input_desc(&inputs[i]);
    const void *data = inputs[i].tensor ? NULL : inputs[i].data;
    if (frit_desc_bytes(desc) == 0) data = ""; /* Its value is known. */
    if (desc) VECTOR_PUSH(arena, &given, {input_port(model, i)->name, desc, data});
  }
  FritTensorId *ids = ARENA_NEW(arena, FritTensorId, input_count + output_count);
  const FritOnnxOptions *options =
      FRIT_ONNX_OPTIONS(.inputs = given.items, .input_count = given.count, .given_ids = ids);
  TRY(frit_onnx_import(model, options, graph, NULL, ids + input_count));

  for (size_t i = 0, at = 0; at < given.count; i++) {
    if (!input_desc(&inputs[i])) continue;
    fill_input_slot(arena, &instance->slots[i], &given.items[at], ids[at]);
    at++;
  }
  for (size_t i = 0; i < output_count; i++) {
    const FritTensorId id = ids[input_count + i];
    instance->slots[input_count + i] = (Slot){
        .name = frit_onnx_output(model, i)->name, .id = id, .desc = *frit_value_desc(*graph, id)};
  }
  return FRIT_OK;
}

FritStatus instance_import(const FritOnnxModel *model, const FritSessionInput *inputs,
                           size_t input_count, Instance **instance, FritOperatorGraph **graph) {
  *instance = NULL;
  Arena arena = {0};
  const FritStatus status = import(&arena, model, inputs, input_count, instance, graph);
  arena_release(&arena);
  return status;
}

void instance_destroy(Instance *instance) {
  while (instance) {
    for (size_t i = 0; i < instance->input_count + instance->output_count; i++) {
      free(instance->slots[i].value);
      frit_tensor_destroy(instance->slots[i].tensor);
    }
    frit_operator_destroy(instance->op);
    Instance *older = instance->older;
    free(instance);
    instance = older;
  }
}

bool instance_serves(const Instance *instance, const FritSessionInput *inputs) {
  for (size_t i = 0; i < instance->input_count; i++) {
    const Slot *slot = &instance->slots[i];
    if (!slot->name && !input_desc(&inputs[i])) continue;
    if (!frit_desc_equal(&slot->desc, input_desc(&inputs[i]))) return false;
    const size_t bytes = frit_desc_bytes(&slot->desc);
    if (slot->id || bytes == 0) continue;
    if (inputs[i].tensor || memcmp(slot->value, inputs[i].data, bytes) != 0) return false;
  }
  return true;
}

static FritStatus check_output(const Slot *slot, const FritSessionOutput *output) {
  if (output->tensor || !output->data || frit_desc_equal(output->desc, &slot->desc)) return FRIT_OK;
  char made[FRIT_DESC_TEXT_SIZE];
  char given[FRIT_DESC_TEXT_SIZE];
  return frit_fail(FRIT_ERROR_INVALID, "output \"%s\" is %s, but its place is %s", slot->name,
                   frit_desc_format(&slot->desc, made), frit_desc_format(output->desc, given));
}

/* Binds the caller's tensor, or else the slot's own. Those stay the same from run to run, so that
 * what the back end has recorded for them can be replayed. */
static FritStatus bind_slot(FritContext *context, FritTensorPack *pack, Slot *slot, FritRole role,
                            FritTensor *tensor) {
  if (!tensor && !slot->tensor) TRY(frit_tensor_create(context, &slot->desc, &slot->tensor));
  return frit_tensor_pack_add(pack, slot->id, role, tensor ? tensor : slot->tensor);
}

static FritStatus enqueue(Instance *instance, FritContext *context, FritTensorPack *pack,
                          const FritSessionInput *inputs, const FritSessionOutput *outputs,
                          bool *uses_host) {
  for (size_t i = 0; i < instance->input_count; i++) {
    Slot *slot = &instance->slots[i];
    if (!slot->id) continue;
    TRY(bind_slot(context, pack, slot, FRIT_SOURCE, inputs[i].tensor));
    if (inputs[i].tensor) continue;
    *uses_host = true;
    TRY(frit_tensor_write_async(slot->tensor, inputs[i].data, frit_desc_bytes(&slot->desc), NULL));
  }
  Slot *results = &instance->slots[instance->input_count];
  for (size_t i = 0; i < instance->output_count; i++) {
    TRY(check_output(&results[i], &outputs[i]));
    TRY(bind_slot(context, pack, &results[i], FRIT_DESTINATION, outputs[i].tensor));
  }
  TRY(frit_operator_run(instance->op, pack, NULL, NULL));
  for (size_t i = 0; i < instance->output_count; i++) {
    if (outputs[i].tensor || !outputs[i].data) continue;
    *uses_host = true;
    TRY(frit_tensor_read_async(results[i].tensor, outputs[i].data,
                               frit_desc_bytes(&results[i].desc), NULL));
  }
  return FRIT_OK;
}

FritStatus instance_run(Instance *instance, FritContext *context, const FritSessionInput *inputs,
                        const FritSessionOutput *outputs) {
  FritTensorPack *pack = NULL;
  TRY(frit_tensor_pack_create(&pack));
  bool uses_host = false;
  const FritStatus status = enqueue(instance, context, pack, inputs, outputs, &uses_host);
  frit_tensor_pack_destroy(pack);
  const FritStatus finished = uses_host ? frit_context_finish(context) : FRIT_OK;
  return status == FRIT_OK ? finished : status;
}
