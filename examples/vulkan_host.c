/* A host with its own Vulkan device runs its shader, then Frit's softmax, then its shader again, in
 * one command buffer. They share one buffer, with no copy. `open_device`, in vulkan_support.h, is
 * where the host lends its device. */
#include <math.h>

#include "vulkan_support.h"

enum { LENGTH = 64, BYTES = LENGTH * sizeof(float), BUFFER_BYTES = 2 * BYTES };

/* The buffer holds x and then y. Each dispatch scales both. */
static const char SOURCE[] =
    "#version 450\n"
    "layout(local_size_x = 128) in;\n"
    "layout(binding = 0) buffer Both { float numbers[]; };\n"
    "void main() { numbers[gl_LocalInvocationID.x] *= 2; }\n";

int main(void) {
  const Host host = host_create();
  const Buffer buffer = buffer_create(&host, BUFFER_BYTES, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  const Shader scale = shader_create(&host, SOURCE, buffer.handle, VK_NULL_HANDLE);
  float *numbers = buffer.mapped;
  for (int i = 0; i < LENGTH; i++) numbers[i] = logf((float)(i + 1)) / 2;

  const FritTensorDesc desc = FRIT_DESC(FRIT_F32, LENGTH);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x_id = frit_input(graph, "x", &desc);
  const FritTensorId y_id = frit_output(graph, "y", frit_softmax(graph, x_id, 0));
  FritCompositeOperator *op = compile_graph(host.context, graph);

  FritTensor *x = NULL;
  FritTensor *y = NULL;
  require(frit_vulkan_tensor_wrap(host.context, buffer.handle, BUFFER_BYTES, 0, &desc, &x));
  require(frit_vulkan_tensor_wrap(host.context, buffer.handle, BUFFER_BYTES, BYTES, &desc, &y));
  FritTensorPack *tensors = pack_of(x_id, x, y_id, y);

  /* Frit adds the barriers on both sides of its own kernels. */
  FritVulkanRecording *recording = NULL;
  record_shader(&host, &scale, 1, 1);
  require(frit_vulkan_record(op, tensors, host.commands, &recording));
  record_shader(&host, &scale, 1, 1);
  submit_and_wait(&host);

  int wrong = 0;
  for (int i = 0; i < LENGTH; i++) {
    const double expected = 2 * (i + 1) / (LENGTH * (LENGTH + 1) / 2.0);
    wrong += !(fabs(numbers[LENGTH + i] / expected - 1) < 1e-4);
  }

  frit_vulkan_recording_destroy(recording);
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  shader_destroy(&host, &scale);
  buffer_destroy(&host, &buffer);
  host_destroy(&host);
  return verdict(wrong, LENGTH);
}
