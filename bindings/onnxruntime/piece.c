/* Inputs and outputs are in the host's memory. The session copies them, and has the only lock. */
#include "piece.h"

#include "core/base/status.h"
#include "inspect.h"
#include "write.h"

typedef struct Piece {
  OrtNodeComputeInfo base;
  const OrtApi *api;
  Arena weights; /* ONNX Runtime drops its own, and each new shape needs them again. */
  FritOnnxModel *model;
  FritSession *session;
} Piece;

static FritSessionInput read_input(Call *call, const OrtKernelContext *kernel, size_t index) {
  const OrtValue *value = NULL;
  ORT(call, KernelContext_GetInput, kernel, index, &value);
  FritTensorDesc *desc = ARENA_NEW(&call->arena, FritTensorDesc, 1);
  arena_require(&call->arena, shape_describe(tensor_shape(call, value), desc));
  FritSessionInput input = {.desc = desc};
  ORT(call, GetTensorData, value, &input.data);
  return input;
}

static FritSessionOutput make_output(Call *call, OrtKernelContext *kernel, size_t index,
                                     const FritTensorDesc *desc) {
  OrtValue *value = NULL;
  ORT(call, KernelContext_GetOutput, kernel, index, desc->extents, (size_t)desc->rank, &value);
  FritSessionOutput output = {.desc = desc};
  ORT(call, GetTensorMutableData, value, &output.data);
  return output;
}

static FritStatus describe_outputs(const Piece *piece, const FritSessionInput *inputs,
                                   FritTensorDesc *descs) {
  FritTensorDescPack *pack = NULL;
  TRY(frit_session_describe(piece->session, inputs, &pack));
  for (size_t i = 0; i < frit_onnx_output_count(piece->model); i++) {
    descs[i] = *frit_desc_pack_get(pack, (FritTensorId)i + 1);
  }
  frit_desc_pack_destroy(pack);
  return FRIT_OK;
}

static FritStatus run(Call *call, const Piece *piece, OrtKernelContext *kernel) {
  if (setjmp(call->arena.escape)) return call->arena.status;
  const size_t input_count = frit_onnx_input_count(piece->model);
  FritSessionInput *inputs = ARENA_NEW(&call->arena, FritSessionInput, input_count);
  for (size_t i = 0; i < input_count; i++) inputs[i] = read_input(call, kernel, i);

  const size_t output_count = frit_onnx_output_count(piece->model);
  FritTensorDesc *descs = ARENA_NEW(&call->arena, FritTensorDesc, output_count);
  FritSessionOutput *outputs = ARENA_NEW(&call->arena, FritSessionOutput, output_count);
  TRY(describe_outputs(piece, inputs, descs));
  for (size_t i = 0; i < output_count; i++) outputs[i] = make_output(call, kernel, i, &descs[i]);
  return frit_session_run(piece->session, inputs, outputs);
}

static OrtStatus *compute(OrtNodeComputeInfo *info, void *state, OrtKernelContext *kernel) {
  (void)state;
  const Piece *piece = (const Piece *)info;
  Call call = {.api = piece->api};
  return call_finish(&call, run(&call, piece, kernel));
}

static OrtStatus *create_state(OrtNodeComputeInfo *info, OrtNodeComputeContext *context,
                               void **state) {
  (void)context;
  *state = info;
  return NULL;
}

static void release_state(OrtNodeComputeInfo *info, void *state) {
  (void)info;
  (void)state;
}

static FritStatus load_model(Piece *piece, const Written *written) {
  Arena *arena = &piece->weights;
  if (setjmp(arena->escape)) return arena->status;
  FritOnnxFile *files = ARENA_NEW(arena, FritOnnxFile, written->files.count);
  for (size_t i = 0; i < written->files.count; i++) {
    const FritOnnxFile *file = &written->files.items[i];
    files[i] = (FritOnnxFile){arena_format(arena, "%s", file->location),
                              arena_copy(arena, file->data, 1, file->size), file->size};
  }
  return frit_onnx_parse_with_files(written->bytes, written->size, files, written->files.count,
                                    &piece->model);
}

static FritStatus read_graph(Call *call, Piece *piece, const OrtGraph *graph,
                             const OrtNode *fused) {
  if (setjmp(call->arena.escape)) return call->arena.status;
  const Written written = write_piece(call, graph, fused);
  return load_model(piece, &written);
}

OrtStatus *piece_create(const OrtApi *api, const OrtGraph *graph, const OrtNode *fused,
                        FritContext *context, const FritSessionOptions *options,
                        OrtNodeComputeInfo **info) {
  Piece *piece = malloc(sizeof(*piece));
  *info = (OrtNodeComputeInfo *)piece;
  if (!piece) return api->CreateStatus(ORT_EP_FAIL, "Frit: no host memory for a piece");
  *piece = (Piece){{ORT_API_VERSION, create_state, compute, release_state}, .api = api};
  Call call = {.api = api};
  FritStatus status = read_graph(&call, piece, graph, fused);
  if (status == FRIT_OK) {
    status = frit_session_create(context, piece->model, options, &piece->session);
  }
  return call_finish(&call, status);
}

void piece_destroy(OrtNodeComputeInfo *info) {
  Piece *piece = (Piece *)info;
  if (!piece) return;
  frit_session_destroy(piece->session);
  frit_onnx_destroy(piece->model);
  arena_release(&piece->weights);
  free(piece);
}
