/* A host with its own OpenCL context runs its kernel, then Frit's softmax, then its kernel again.
 * They share one buffer, with no copy, and only events order them. */
#define CL_TARGET_OPENCL_VERSION 120
#include <math.h>

#include "frit/opencl.h"
#include "support.h"

enum { LENGTH = 64, BYTES = LENGTH * sizeof(float), MAX_PLATFORMS = 8 };

/* The buffer holds x and then y. Each launch scales both. */
static const char *source =
    "kernel void scale(global float *numbers) { numbers[get_global_id(0)] *= 2; }";

static void require_cl(cl_int error) {
  if (error != CL_SUCCESS) require(frit_fail(FRIT_ERROR_DEVICE_LOST, "OpenCL error %d", error));
}

static cl_device_id find_device(cl_device_type type) {
  cl_platform_id platforms[MAX_PLATFORMS];
  cl_uint count = 0;
  require_cl(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count));
  cl_device_id device = NULL;
  for (cl_uint i = 0; i < count && i < MAX_PLATFORMS; i++) {
    if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS) return device;
  }
  return NULL;
}

/* Everything here is the host's own. */
typedef struct Host {
  cl_context context;
  cl_command_queue own_queue;
  cl_command_queue frit_queue;
  cl_mem buffer;
  cl_program program;
  cl_kernel kernel;
} Host;

static Host host_create(float numbers[2][LENGTH]) {
  cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
  if (!device) device = find_device(CL_DEVICE_TYPE_ALL);
  cl_int error = CL_SUCCESS;
  Host host = {.context = clCreateContext(NULL, 1, &device, NULL, NULL, &error)};
  require_cl(error);
  host.own_queue = clCreateCommandQueue(host.context, device, 0, NULL);
  host.frit_queue = clCreateCommandQueue(host.context, device, 0, NULL);
  host.buffer =
      clCreateBuffer(host.context, CL_MEM_COPY_HOST_PTR, 2 * (size_t)BYTES, numbers, NULL);
  host.program = clCreateProgramWithSource(host.context, 1, &source, NULL, NULL);
  require_cl(clBuildProgram(host.program, 1, &device, "", NULL, NULL));
  host.kernel = clCreateKernel(host.program, "scale", NULL);
  require_cl(clSetKernelArg(host.kernel, 0, sizeof(cl_mem), &host.buffer));
  return host;
}

static void host_scale(const Host *host, const cl_event *after, cl_event *done) {
  const size_t threads = 2 * (size_t)LENGTH;
  require_cl(clEnqueueNDRangeKernel(host->own_queue, host->kernel, 1, NULL, &threads, NULL,
                                    after ? 1 : 0, after, done));
  require_cl(clFlush(host->own_queue));
}

static void host_destroy(const Host *host) {
  require_cl(clReleaseKernel(host->kernel));
  require_cl(clReleaseProgram(host->program));
  require_cl(clReleaseMemObject(host->buffer));
  require_cl(clReleaseCommandQueue(host->own_queue));
  require_cl(clReleaseCommandQueue(host->frit_queue));
  require_cl(clReleaseContext(host->context));
}

/* y = softmax(x), bound to the two halves of the host's buffer. */
static FritCompositeOperator *create_softmax(FritContext *context, cl_mem buffer,
                                             FritTensorPack **tensors) {
  const FritTensorDesc desc = FRIT_DESC(FRIT_F32, LENGTH);
  FritOperatorGraph *graph = frit_graph_create();
  const FritValue x_id = frit_input(graph, "x", &desc);
  const FritTensorId y_id = frit_output(graph, "y", frit_softmax(graph, x_id, 0));
  FritCompositeOperator *op = compile_graph(context, graph);

  FritTensor *x = NULL;
  FritTensor *y = NULL;
  require(frit_opencl_tensor_wrap(context, buffer, 0, &desc, &x));
  require(frit_opencl_tensor_wrap(context, buffer, BYTES, &desc, &y));
  *tensors = pack_of(x_id, x, y_id, y);
  return op;
}

int main(void) {
  float numbers[2][LENGTH] = {0};
  for (int i = 0; i < LENGTH; i++) numbers[0][i] = logf((float)(i + 1)) / 2;
  const Host host = host_create(numbers);
  FritContext *context = NULL;
  FritTensorPack *tensors = NULL;
  require(frit_opencl_context_create(host.frit_queue, NULL, &context));
  FritCompositeOperator *op = create_softmax(context, host.buffer, &tensors);

  /* None of these calls waits. */
  cl_event scaled = NULL;
  cl_event normalised = NULL;
  host_scale(&host, NULL, &scaled);
  require(frit_opencl_wait_event(context, scaled));
  require(frit_operator_run(op, tensors, NULL, NULL));
  require(frit_opencl_signal_event(context, &normalised));
  host_scale(&host, &normalised, NULL);

  require_cl(clEnqueueReadBuffer(host.own_queue, host.buffer, CL_TRUE, 0, sizeof(numbers), numbers,
                                 0, NULL, NULL));
  int wrong = 0;
  for (int i = 0; i < LENGTH; i++) {
    const double expected = 2 * (i + 1) / (LENGTH * (LENGTH + 1) / 2.0);
    wrong += !(fabs(numbers[1][i] / expected - 1) < 1e-4);
  }

  require_cl(clReleaseEvent(scaled));
  require_cl(clReleaseEvent(normalised));
  frit_tensor_pack_destroy(tensors);
  frit_operator_destroy(op);
  frit_context_destroy(context);
  host_destroy(&host);
  return verdict(wrong, LENGTH);
}
