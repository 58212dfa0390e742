/* Runs a SPIR-V data graph, data_graph.spvasm, on the best device of either API. */
#include <math.h>

#include "support.h"

enum { SIDE = 16, HALF = SIDE / 2, CHANNELS = 3, RESULTS = HALF * HALF * CHANNELS };

static float x[SIDE][SIDE][CHANNELS];
static float y[HALF][HALF][CHANNELS];

static FritTensor *tensor_for(FritContext *context, const FritOperatorGraph *graph,
                              const FritSpirvPort *port, FritTensorId id) {
  char text[FRIT_DESC_TEXT_SIZE];
  printf("%s: %s, set %u, binding %u\n", port->name,
         frit_desc_format(frit_value_desc(graph, id), text), port->set, port->binding);
  FritTensor *tensor = NULL;
  require(frit_tensor_create(context, frit_value_desc(graph, id), &tensor));
  return tensor;
}

static int count_wrong(int row, int column, int channel) {
  float most = -INFINITY;
  for (int tap = 0; tap < 4; tap++) {
    most = fmaxf(most, x[2 * row + tap / 2][2 * column + tap % 2][channel]);
  }
  return !(fabsf(y[row][column][channel] - tanhf(most)) < 1e-5F);
}

int main(int argc, char **argv) {
  (void)argc;
  for (int i = 0; i < SIDE * SIDE * CHANNELS; i++) ((float *)x)[i] = sinf((float)(i * i));

  /* The module declares its shapes, so the import needs to be told nothing. It gives the ids. */
  FritSpirvModule *module = load_module(argv[0], FRIT_SPIRV_OPTIONS(.entry_point = "shrink"));
  FritSpirvTensor input = {0};
  FritSpirvTensor output = {0};
  FritOperatorGraph *graph = NULL;
  require(frit_spirv_import(module, &input, NULL, &output, &graph));

  FritContext *context = NULL;
  require(frit_context_create(NULL, &context));
  FritTensor *from =
      tensor_for(context, graph, frit_spirv_port(module, FRIT_SPIRV_INPUT, 0), input.id);
  FritTensor *to =
      tensor_for(context, graph, frit_spirv_port(module, FRIT_SPIRV_OUTPUT, 0), output.id);
  FritTensorPack *tensors = pack_of(input.id, from, output.id, to);
  FritCompositeOperator *op = compile_graph(context, graph);
  require(frit_operator_prepare(op, NULL));

  require(frit_tensor_write(from, x, sizeof(x)));
  require(frit_operator_run(op, tensors, NULL, NULL));
  require(frit_tensor_read(to, y, sizeof(y)));

  int wrong = 0;
  for (int i = 0; i < RESULTS; i++) {
    wrong += count_wrong(i / CHANNELS / HALF, i / CHANNELS % HALF, i % CHANNELS);
  }

  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_context_destroy(context);
  frit_spirv_destroy(module);
  return verdict(wrong, RESULTS);
}
