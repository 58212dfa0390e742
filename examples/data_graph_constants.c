/* A data graph with graph constants, data_graph_constants.spvasm. Its weights come with the import.
 * Its bias comes at `prepare`, and is then replaced with no recompile. */
#include "support.h"

enum { WEIGHTS_ID = 10, CONSTANTS = 2, ROWS = 5, DEPTH = 8, COLUMNS = 4 };

static float x[ROWS][DEPTH];
static float weights[DEPTH][COLUMNS];
static float bias[COLUMNS];
static float y[ROWS][COLUMNS];

static FritTensor *new_tensor(FritContext *context, const FritTensorDesc *desc, const void *data) {
  FritTensor *tensor = NULL;
  require(frit_tensor_create(context, desc, &tensor));
  if (data) require(frit_tensor_write(tensor, data, frit_desc_bytes(desc)));
  return tensor;
}

static void prepare_with_bias(FritContext *context, FritCompositeOperator *op, FritTensorId id) {
  FritTensor *tensor = new_tensor(context, &FRIT_DESC(FRIT_F32, 1, 1, COLUMNS), bias);
  FritTensorPack *constants = NULL;
  require(frit_tensor_pack_create(&constants));
  require(frit_tensor_pack_add(constants, id, FRIT_SOURCE, tensor));
  require(frit_operator_prepare(op, constants));
  frit_tensor_pack_destroy(constants);
  frit_tensor_destroy(tensor);
}

/* The numbers are small and whole, so the result is exact. */
static int count_wrong(int row, int column) {
  float sum = bias[column];
  for (int i = 0; i < DEPTH; i++) sum += x[row][i] * weights[i][column];
  return y[row][column] != sum;
}

int main(int argc, char **argv) {
  (void)argc;
  for (int i = 0; i < ROWS * DEPTH; i++) x[i / DEPTH][i % DEPTH] = (float)(i % 7 - 3);
  for (int i = 0; i < DEPTH * COLUMNS; i++) weights[i / COLUMNS][i % COLUMNS] = (float)(i % 5 - 2);

  /* A port tells which graph constant it is. The input's descriptor settles its open shape. */
  FritSpirvModule *module = load_module(argv[0], NULL);
  const int weights_at = frit_spirv_port(module, FRIT_SPIRV_CONSTANT, 0)->constant_id != WEIGHTS_ID;
  FritSpirvTensor constants[CONSTANTS] = {0};
  constants[weights_at].data = weights;
  FritSpirvTensor input = {.desc = &FRIT_DESC(FRIT_F32, 1, ROWS, DEPTH)};
  FritSpirvTensor output = {0};
  FritOperatorGraph *graph = NULL;
  require(frit_spirv_import(module, &input, constants, &output, &graph));

  FritContext *context = NULL;
  require(frit_context_create(NULL, &context));
  FritTensor *result = new_tensor(context, frit_value_desc(graph, output.id), NULL);
  FritTensorPack *tensors =
      pack_of(input.id, new_tensor(context, input.desc, x), output.id, result);
  FritCompositeOperator *op = compile_graph(context, graph);

  int wrong = 0;
  for (int round = 1; round <= 2; round++) {
    for (int i = 0; i < COLUMNS; i++) bias[i] = (float)(100 * round + i);
    prepare_with_bias(context, op, constants[1 - weights_at].id);
    require(frit_operator_run(op, tensors, NULL, NULL));
    require(frit_tensor_read(result, y, sizeof(y)));
    for (int i = 0; i < ROWS * COLUMNS; i++) wrong += count_wrong(i / COLUMNS, i % COLUMNS);
  }

  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_context_destroy(context);
  frit_spirv_destroy(module);
  return verdict(wrong, 2 * ROWS * COLUMNS);
}
