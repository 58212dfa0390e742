/* Each workload is a pair of functions: one states its graph, one computes an element of it. */
#include "benchmark/workloads.h"

#include <math.h>

#define LAYER_NORM_EPSILON 1e-5
#define SOFTMAX_SCALE 0.125
#define RELU6_LIMIT 6

static Array random_array(const Problem *problem, const FritTensorDesc *desc, double scale) {
  const size_t seed = problem->model.input_count + problem->constant_count;
  return array_create_random(desc, scale, (uint32_t)seed);
}

static FritValue input(Problem *problem, const char *name, FritTensorDesc desc, double scale) {
  Model *model = &problem->model;
  const Port port = {text_format("%s", name), frit_input(model->graph, name, &desc),
                     random_array(problem, &desc, scale)};
  model->inputs[model->input_count++] = port;
  return port.id;
}

static FritValue constant(Problem *problem, const char *name, FritTensorDesc desc, double scale) {
  const Array array = random_array(problem, &desc, scale);
  problem->constants[problem->constant_count++] = array;
  return frit_constant(problem->model.graph, name, &desc, array.data);
}

/* Uniform weights of this size keep the variance through a sum of `terms` products. */
static double weight_scale(int64_t terms) { return sqrt(3.0 / (double)terms); }

static double input_at(const Problem *problem, size_t which, int64_t index) {
  return array_get(&problem->model.inputs[which].array, index);
}

static double constant_at(const Problem *problem, size_t which, int64_t index) {
  return array_get(&problem->constants[which], index);
}

/* Convolutions. The sizes are the batch, the channels, the image's side, and hidden channels. */

static FritValue image(Problem *problem, const char *name) {
  const int64_t *sizes = problem->sizes;
  FritTensorDesc desc = FRIT_DESC(problem->type, sizes[0], sizes[1], sizes[2], sizes[2]);
  frit_desc_set_channels_last(&desc);
  return input(problem, name, desc, 1);
}

/* Padded to keep the image's size. Layer N's weights and bias are constants 2N and 2N + 1. */
static FritValue conv_layer(Problem *problem, FritValue x, int64_t from, int64_t to, int64_t window,
                            int64_t groups) {
  const FritValue weights =
      constant(problem, "weights", FRIT_DESC(problem->type, to, from / groups, window, window),
               weight_scale(from / groups * window * window));
  const FritValue bias = constant(problem, "bias", FRIT_DESC(problem->type, to), 1);
  const int64_t pad = window / 2;
  return frit_conv(problem->model.graph, x, weights, bias,
                   FRIT_CONV_OPTIONS(.pads = {pad, pad, pad, pad}, .groups = groups));
}

/* A channel of a pixel of layer `layer`, in a chain of them with ReLU6 between. Pixels are numbered
 * through the whole batch. A layer whose weights have one channel is depthwise. */
static double conv_chain_at(const Problem *problem, size_t layer, int64_t pixel, int64_t channel) {
  const int64_t side = problem->sizes[2];
  const int64_t depth = problem->constants[2 * layer].desc.extents[1];
  const int64_t window = problem->constants[2 * layer].desc.extents[2];
  double sum = constant_at(problem, 2 * layer + 1, channel);
  for (int64_t tap = 0; tap < window * window; tap++) {
    const int64_t down = tap / window - window / 2;
    const int64_t right = tap % window - window / 2;
    const int64_t row = pixel / side % side + down;
    const int64_t column = pixel % side + right;
    if (row < 0 || row >= side || column < 0 || column >= side) continue;
    const int64_t neighbour = pixel + down * side + right;
    for (int64_t k = 0; k < depth; k++) {
      const int64_t from = depth == 1 ? channel : k;
      const double x =
          layer ? fmin(fmax(conv_chain_at(problem, layer - 1, neighbour, from), 0), RELU6_LIMIT)
                : input_at(problem, 0, neighbour * problem->sizes[1] + from);
      sum += x * constant_at(problem, 2 * layer, (channel * depth + k) * window * window + tap);
    }
  }
  return sum;
}

static FritValue conv_add_relu(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const int64_t channels = problem->sizes[1];
  const FritValue y = conv_layer(problem, image(problem, "x"), channels, channels, 3, 1);
  return frit_relu(graph, frit_add(graph, y, image(problem, "r")));
}

static double conv_add_relu_at(const Problem *problem, int64_t index) {
  const int64_t channels = problem->sizes[1];
  const double y = conv_chain_at(problem, 0, index / channels, index % channels);
  return fmax(y + input_at(problem, 1, index), 0);
}

static FritValue inverted_residual(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const int64_t channels = problem->sizes[1];
  const int64_t hidden = problem->sizes[3];
  const FritValue x = image(problem, "x");
  FritValue y = conv_layer(problem, x, channels, hidden, 1, 1);
  y = frit_elementwise_with(graph, FRIT_OP_CLAMP, y, 0, RELU6_LIMIT);
  y = conv_layer(problem, y, hidden, hidden, 3, hidden);
  y = frit_elementwise_with(graph, FRIT_OP_CLAMP, y, 0, RELU6_LIMIT);
  return frit_add(graph, x, conv_layer(problem, y, hidden, channels, 1, 1));
}

static double inverted_residual_at(const Problem *problem, int64_t index) {
  const int64_t channels = problem->sizes[1];
  return input_at(problem, 0, index) +
         conv_chain_at(problem, 2, index / channels, index % channels);
}

/* Products. The sizes are M, N and K. */

typedef FritValue Operand(Problem *problem, const char *name, FritTensorDesc desc, double scale);

/* `operand` is `input` or `constant`, for the right-hand matrix. */
static FritValue product(Problem *problem, Operand *operand) {
  const int64_t *sizes = problem->sizes;
  const FritValue a = input(problem, "a", FRIT_DESC(problem->type, sizes[0], sizes[2]), 1);
  const FritValue b =
      operand(problem, "b", FRIT_DESC(problem->type, sizes[2], sizes[1]), weight_scale(sizes[2]));
  return frit_matmul(problem->model.graph, a, b);
}

static double product_at(const Problem *problem, int64_t index) {
  const Model *model = &problem->model;
  const Array *b = model->input_count > 1 ? &model->inputs[1].array : &problem->constants[0];
  const int64_t columns = problem->sizes[1];
  const int64_t depth = problem->sizes[2];
  double sum = 0;
  for (int64_t k = 0; k < depth; k++) {
    sum += input_at(problem, 0, index / columns * depth + k) *
           array_get(b, k * columns + index % columns);
  }
  return sum;
}

static FritValue product_of_inputs(Problem *problem) { return product(problem, input); }

static FritValue product_with_weights(Problem *problem) { return product(problem, constant); }

static FritValue linear(Problem *problem, Operand *operand) {
  const FritValue y = product(problem, operand);
  const FritValue bias = constant(problem, "bias", FRIT_DESC(problem->type, problem->sizes[1]), 1);
  return frit_add(problem->model.graph, y, bias);
}

static double linear_at(const Problem *problem, int64_t index) {
  return product_at(problem, index) +
         constant_at(problem, problem->constant_count - 1, index % problem->sizes[1]);
}

static FritValue linear_gelu(Problem *problem) {
  return frit_gelu(problem->model.graph, linear(problem, constant));
}

static double linear_gelu_at(const Problem *problem, int64_t index) {
  const double y = linear_at(problem, index);
  return y * (1 + erf(y / sqrt(2))) / 2;
}

static FritValue linear_relu(Problem *problem) {
  return frit_relu(problem->model.graph, linear(problem, constant));
}

static FritValue linear_relu_of_inputs(Problem *problem) {
  return frit_relu(problem->model.graph, linear(problem, input));
}

static double linear_relu_at(const Problem *problem, int64_t index) {
  return fmax(linear_at(problem, index), 0);
}

/* Quantized products. The fourth size is the weights' bits. Those of 8 have a scale for each
 * column, and others one for each block of a column. */

enum { BYTE_BITS = 8, WEIGHT_BLOCK = 32 };

#define INPUT_SCALE (1.0 / 128)

static FritValue quantized_weights(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const int64_t columns = problem->sizes[1];
  const int64_t depth = problem->sizes[2];
  const int64_t bits = problem->sizes[3];
  const bool is_packed = bits < BYTE_BITS;
  FritValue b = constant(
      problem, "b", FRIT_DESC(is_packed ? FRIT_U8 : FRIT_I8, columns, depth * bits / BYTE_BITS), 1);
  if (is_packed) b = frit_unpack(graph, b, FRIT_I8, bits, FRIT_INTS(columns, depth));
  const FritValue scale =
      constant(problem, "scale",
               is_packed ? FRIT_DESC(problem->type, columns, depth / WEIGHT_BLOCK)
                         : FRIT_DESC(problem->type, columns),
               ldexp(weight_scale(depth), 1 - (int)bits));
  b = frit_dequantize(
      graph, b, scale, FRIT_NONE, problem->type,
      FRIT_QUANTIZE_OPTIONS(.axis = is_packed, .block = is_packed ? WEIGHT_BLOCK : 0));
  return frit_transpose(graph, b, FRIT_INTS(1, 0));
}

static double quantized_weight_at(const Problem *problem, int64_t column, int64_t k) {
  const int64_t bits = problem->sizes[3];
  const int64_t at = column * problem->sizes[2] + k;
  if (bits == BYTE_BITS) return constant_at(problem, 0, at) * constant_at(problem, 1, column);
  const int levels = 1 << bits;
  const int field =
      ((int)constant_at(problem, 0, at * bits / BYTE_BITS) >> at * bits % BYTE_BITS) % levels;
  return (field < levels / 2 ? field : field - levels) * constant_at(problem, 1, at / WEIGHT_BLOCK);
}

static FritValue floats_by_integers(Problem *problem) {
  const FritValue a =
      input(problem, "a", FRIT_DESC(problem->type, problem->sizes[0], problem->sizes[2]), 1);
  return frit_matmul(problem->model.graph, a, quantized_weights(problem));
}

static double floats_by_integers_at(const Problem *problem, int64_t index) {
  const int64_t columns = problem->sizes[1];
  const int64_t depth = problem->sizes[2];
  double sum = 0;
  for (int64_t k = 0; k < depth; k++) {
    sum += input_at(problem, 0, index / columns * depth + k) *
           quantized_weight_at(problem, index % columns, k);
  }
  return sum;
}

static FritValue integers_by_integers(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  FritValue a = input(problem, "a", FRIT_DESC(FRIT_I8, problem->sizes[0], problem->sizes[2]), 1);
  a = frit_dequantize(graph, a, frit_scalar(graph, problem->type, INPUT_SCALE), FRIT_NONE,
                      problem->type, NULL);
  return frit_matmul(graph, a, quantized_weights(problem));
}

static double integers_by_integers_at(const Problem *problem, int64_t index) {
  return floats_by_integers_at(problem, index) * INPUT_SCALE;
}

/* Work on matrices. The sizes are rows and columns. */

static FritValue matrix(Problem *problem, const char *name) {
  return input(problem, name, FRIT_DESC(problem->type, problem->sizes[0], problem->sizes[1]), 2);
}

static FritValue elementwise_chain(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const FritValue a = matrix(problem, "a");
  const FritValue b = matrix(problem, "b");
  const FritValue c = matrix(problem, "c");
  const FritValue gate = frit_sigmoid(graph, frit_add(graph, frit_mul(graph, a, b), c));
  const FritValue y = frit_sub(graph, frit_mul(graph, gate, a), b);
  return frit_elementwise_with(graph, FRIT_OP_CLAMP, y, -1, 1);
}

static double elementwise_chain_at(const Problem *problem, int64_t index) {
  const double a = input_at(problem, 0, index);
  const double b = input_at(problem, 1, index);
  const double gate = 1 / (1 + exp(-(a * b + input_at(problem, 2, index))));
  return fmin(fmax(gate * a - b, -1), 1);
}

static FritValue transpose(Problem *problem) {
  return frit_transpose(problem->model.graph, matrix(problem, "x"), FRIT_INTS(1, 0));
}

static double transpose_at(const Problem *problem, int64_t index) {
  const int64_t rows = problem->sizes[0];
  return input_at(problem, 0, index % rows * problem->sizes[1] + index / rows);
}

static FritValue add_layernorm(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const FritValue x = matrix(problem, "x");
  const FritValue sum = frit_add(graph, x, matrix(problem, "r"));
  const FritTensorDesc row = FRIT_DESC(problem->type, problem->sizes[1]);
  const FritValue scale = constant(problem, "scale", row, 1);
  const FritValue bias = constant(problem, "bias", row, 1);
  return frit_layer_norm(graph, sum, scale, bias, FRIT_INTS(-1), LAYER_NORM_EPSILON);
}

static double add_layernorm_at(const Problem *problem, int64_t index) {
  const int64_t columns = problem->sizes[1];
  const int64_t column = index % columns;
  double mean = 0;
  double mean_square = 0;
  for (int64_t i = index - column; i < index - column + columns; i++) {
    const double sum = input_at(problem, 0, i) + input_at(problem, 1, i);
    mean += sum / (double)columns;
    mean_square += sum * sum / (double)columns;
  }
  const double centred = input_at(problem, 0, index) + input_at(problem, 1, index) - mean;
  const double normal = centred / sqrt(mean_square - mean * mean + LAYER_NORM_EPSILON);
  return normal * constant_at(problem, 0, column) + constant_at(problem, 1, column);
}

/* Attention and its softmax. The sizes are the batch, the heads, the tokens, a head's size, and the
 * queries. */

static FritValue masked_softmax(Problem *problem) {
  FritOperatorGraph *graph = problem->model.graph;
  const int64_t *sizes = problem->sizes;
  const FritType type = problem->type;
  const FritValue x = input(problem, "x", FRIT_DESC(type, sizes[0], sizes[1], sizes[2], sizes[2]),
                            1 / SOFTMAX_SCALE);
  const FritValue mask = input(problem, "mask", FRIT_DESC(type, sizes[0], 1, 1, sizes[2]), 1);
  const FritValue scaled = frit_mul(graph, frit_scalar(graph, type, SOFTMAX_SCALE), x);
  return frit_softmax(graph, frit_add(graph, scaled, mask), -1);
}

static double masked_weight_at(const Problem *problem, int64_t index) {
  const int64_t tokens = problem->sizes[2];
  const int64_t batch = index / (problem->sizes[1] * tokens * tokens);
  return exp(SOFTMAX_SCALE * input_at(problem, 0, index) +
             input_at(problem, 1, batch * tokens + index % tokens));
}

static double masked_softmax_at(const Problem *problem, int64_t index) {
  const int64_t tokens = problem->sizes[2];
  double total = 0;
  for (int64_t i = 0; i < tokens; i++) {
    total += masked_weight_at(problem, index - index % tokens + i);
  }
  return masked_weight_at(problem, index) / total;
}

static FritValue attend(Problem *problem, bool causal) {
  const int64_t *sizes = problem->sizes;
  const FritTensorDesc desc = FRIT_DESC(problem->type, sizes[0], sizes[1], sizes[2], sizes[3]);
  const FritValue query =
      input(problem, "query", FRIT_DESC(problem->type, sizes[0], sizes[1], sizes[4], sizes[3]), 2);
  const FritValue key = input(problem, "key", desc, 2);
  const FritValue value = input(problem, "value", desc, 2);
  return frit_attention(problem->model.graph, query, key, value, FRIT_NONE,
                        FRIT_ATTENTION_OPTIONS(.causal = causal));
}

/* Over the first `seen` keys. */
static double attend_at(const Problem *problem, int64_t index, int64_t seen) {
  const int64_t size = problem->sizes[3];
  const int64_t query = index - index % size;
  const int64_t head = index / (problem->sizes[4] * size) * problem->sizes[2] * size;
  double total = 0;
  double sum = 0;
  for (int64_t key = head; key < head + seen * size; key += size) {
    double score = 0;
    for (int64_t i = 0; i < size; i++) {
      score += input_at(problem, 0, query + i) * input_at(problem, 1, key + i);
    }
    const double weight = exp(score / sqrt((double)size));
    total += weight;
    sum += weight * input_at(problem, 2, key + index % size);
  }
  return sum / total;
}

static FritValue attention(Problem *problem) { return attend(problem, false); }

static double attention_at(const Problem *problem, int64_t index) {
  return attend_at(problem, index, problem->sizes[2]);
}

static FritValue causal_attention(Problem *problem) { return attend(problem, true); }

static double causal_attention_at(const Problem *problem, int64_t index) {
  return attend_at(problem, index, index / problem->sizes[3] % problem->sizes[4] + 1);
}

/* clang-format off */
const Workload workloads[] = {
    {"conv_add_relu_b1", conv_add_relu, conv_add_relu_at,
     FRIT_F16, {1, 64, 56}, {1, 16, 14}, .yields_image = true},
    {"conv_add_relu_b32", conv_add_relu, conv_add_relu_at,
     FRIT_F16, {32, 128, 28}, {2, 32, 7}, .yields_image = true},
    {"inverted_residual_b32", inverted_residual, inverted_residual_at,
     FRIT_F16, {32, 24, 56, 144}, {2, 24, 14, 144}, .yields_image = true},
    {"linear_gelu_128", linear_gelu, linear_gelu_at,
     FRIT_F16, {128, 3072, 768}, {16, 192, 48}},
    {"linear_gelu_4096", linear_gelu, linear_gelu_at,
     FRIT_F16, {4096, 4096, 4096}, {64, 96, 128}},
    {"elementwise_chain", elementwise_chain, elementwise_chain_at,
     FRIT_F16, {8192, 8192}, {256, 512}},
    {"add_layernorm", add_layernorm, add_layernorm_at,
     FRIT_F16, {16384, 4096}, {128, 512}},
    {"masked_softmax", masked_softmax, masked_softmax_at,
     FRIT_F16, {8, 16, 1024}, {2, 3, 64}},
    {"attention", attention, attention_at,
     FRIT_F16, {8, 16, 1024, 64, 1024}, {2, 3, 64, 16, 64}},
    {"attention_causal", causal_attention, causal_attention_at,
     FRIT_F16, {2, 16, 2048, 128, 2048}, {2, 3, 64, 16, 64}, .is_slow_to_check = true},
    {"attention_one_query", attention, attention_at,
     FRIT_F16, {2, 32, 4096, 128, 1}, {1, 2, 512, 16, 1}, .is_slow_to_check = true},
    {"matmul_bias_relu_4096", linear_relu, linear_relu_at,
     FRIT_F16, {4096, 4096, 4096}, {64, 96, 128}},
    {"matmul_inputs_4096", linear_relu_of_inputs, linear_relu_at,
     FRIT_F16, {4096, 4096, 4096}, {64, 96, 128}},
    {"matmul_f32_4096", product_of_inputs, product_at,
     FRIT_F32, {4096, 4096, 4096}, {64, 96, 128}},
    {"matrix_vector", product_with_weights, product_at,
     FRIT_F16, {1, 16384, 8192}, {1, 256, 512}},
    {"matrix_vector_i8", floats_by_integers, floats_by_integers_at,
     FRIT_F16, {1, 16384, 16384, 8}, {1, 256, 512, 8}},
    {"matrix_vector_i4", floats_by_integers, floats_by_integers_at,
     FRIT_F16, {1, 32768, 16384, 4}, {1, 256, 512, 4}},
    {"matmul_i8_4096", integers_by_integers, integers_by_integers_at,
     FRIT_F16, {4096, 4096, 4096, 8}, {64, 96, 128, 8}},
    {"transpose", transpose, transpose_at,
     FRIT_F16, {8192, 16384}, {256, 512}},
};
/* clang-format on */
const size_t workload_count = LENGTH(workloads);

FritStatus problem_create(Problem *problem, const Workload *workload, bool small) {
  *problem = (Problem){.sizes = small ? workload->small_sizes : workload->sizes,
                       .type = workload->type,
                       .model = {.graph = frit_graph_create(),
                                 .inputs = allocate(MAX_INPUTS, sizeof(Port)),
                                 .outputs = allocate(1, sizeof(Port)),
                                 .output_count = 1}};
  FritOperatorGraph *graph = problem->model.graph;
  const FritValue y = workload->state(problem);
  TRY(frit_graph_status(graph));
  FritTensorDesc desc = *frit_value_desc(graph, y);
  if (workload->yields_image) frit_desc_set_channels_last(&desc);
  problem->model.outputs[0] = (Port){text_format("y"), frit_output_as(graph, "y", y, &desc)};
  return frit_graph_status(graph);
}

void problem_release(Problem *problem) {
  for (size_t i = 0; i < problem->constant_count; i++) array_release(&problem->constants[i]);
  model_release(&problem->model);
}
