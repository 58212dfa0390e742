/* A data graph, vulkan_data_graph.spvasm, between two of the host's compute shaders, in one command
 * buffer. The first makes vectors, the graph gives each unit length, and the second squares them.
 */
#include <math.h>

#include "vulkan_support.h"

enum { ROWS = 6, LENGTH = 32, BYTES = sizeof(float[ROWS][LENGTH]), ROWS_SPEC_ID = 0 };

#define SHADER(statement)                                  \
  "#version 450\n"                                         \
  "layout(local_size_x = 32) in;\n"                        \
  "layout(binding = 0) buffer All { float numbers[]; };\n" \
  "void main() { uint i = gl_GlobalInvocationID.x; " statement " }\n"

/* The host keeps a buffer for each binding of the module. */
static FritTensor *wrap_port(const Host *host, const Buffer *buffers, const FritSpirvPort *port) {
  FritTensor *tensor = NULL;
  require(frit_vulkan_tensor_wrap(host->context, buffers[port->binding].handle, BYTES, 0,
                                  &FRIT_DESC(port->type, port->extents[0], port->extents[1]),
                                  &tensor));
  return tensor;
}

static int count_wrong(const float *squares, int row) {
  double total = 0;
  for (int i = 0; i < LENGTH; i++) total += pow(row * LENGTH + i + 1, 2);
  int wrong = 0;
  for (int i = row * LENGTH; i < (row + 1) * LENGTH; i++) {
    wrong += !(fabs(squares[i] * total / pow(i + 1, 2) - 1) < 1e-5);
  }
  return wrong;
}

int main(int argc, char **argv) {
  (void)argc;
  const Host host = host_create();
  const Buffer buffers[] = {buffer_create(&host, BYTES, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT),
                            buffer_create(&host, BYTES, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)};
  const Shader shaders[] = {
      shader_create(&host, SHADER("numbers[i] = i + 1;"), buffers[0].handle, VK_NULL_HANDLE),
      shader_create(&host, SHADER("numbers[i] *= numbers[i];"), buffers[1].handle, VK_NULL_HANDLE)};

  const FritSpirvSpecialization rows = {ROWS_SPEC_ID, ROWS};
  FritSpirvModule *module =
      load_module(argv[0], FRIT_SPIRV_OPTIONS(.specializations = &rows, .specialization_count = 1));
  FritSpirvTensor input = {0};
  FritSpirvTensor output = {0};
  FritOperatorGraph *graph = NULL;
  require(frit_spirv_import(module, &input, NULL, &output, &graph));
  FritCompositeOperator *op = compile_graph(host.context, graph);
  require(frit_operator_prepare(op, NULL));
  FritTensorPack *tensors =
      pack_of(input.id, wrap_port(&host, buffers, frit_spirv_port(module, FRIT_SPIRV_INPUT, 0)),
              output.id, wrap_port(&host, buffers, frit_spirv_port(module, FRIT_SPIRV_OUTPUT, 0)));

  /* The recording takes the place of vkCmdDispatchDataGraphARM, and of the barriers around that. */
  FritVulkanRecording *recording = NULL;
  record_shader(&host, &shaders[0], ROWS, 1);
  require(frit_vulkan_record(op, tensors, host.commands, &recording));
  record_shader(&host, &shaders[1], ROWS, 1);
  submit_and_wait(&host);

  int wrong = 0;
  for (int row = 0; row < ROWS; row++) wrong += count_wrong(buffers[1].mapped, row);

  frit_vulkan_recording_destroy(recording);
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_spirv_destroy(module);
  for (int i = 0; i < 2; i++) {
    shader_destroy(&host, &shaders[i]);
    buffer_destroy(&host, &buffers[i]);
  }
  host_destroy(&host);
  return verdict(wrong, ROWS * LENGTH);
}
