/* Frit in a host's OpenCL queue, on its buffers and between its events. */
#include "runtime_fixture.h"

#if FRIT_WITH_OPENCL
#include <dlfcn.h>

#include "runtime/cl/internal.h"
#include "runtime/context.h"

/* After the header that sets OpenCL's version. */
#include "frit/opencl.h"

enum { HALF = FIXTURE_BYTES, BOTH = 2 * FIXTURE_BYTES, SETTLING_NS = 50000000 };

static void *loader_function(const char *name) {
  void *function = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
  ck_assert_ptr_nonnull(function);
  return function;
}

#define CL(name) ((__typeof__(name) *)loader_function(#name))

typedef struct Host {
  cl_context context;
  cl_command_queue queue;
  Fixture f;
  FritTensorPack *pack;
} Host;

static Host host_create(cl_command_queue_properties properties) {
  cl_device_id device = test_context()->device->id;
  Host host = {.context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL)};
  host.queue = CL(clCreateCommandQueue)(host.context, device, properties, NULL);
  FritContext *context = NULL;
  ASSERT_OK(frit_opencl_context_create(host.queue, NULL, &context));
  ck_assert_ptr_eq(frit_opencl_context_queue(context), host.queue);
  ck_assert_uint_eq(frit_context_target(context)->features,
                    frit_context_target(test_context())->features);
  host.f = fixture_create(context);
  host.pack = fixture_pack(&host.f, 0);
  return host;
}

static void host_destroy(Host *host) {
  frit_tensor_pack_destroy(host->pack);
  fixture_destroy(&host->f);
  frit_context_destroy(host->f.context);
  ck_assert_int_eq(CL(clFinish)(host->queue), CL_SUCCESS);
  ck_assert_int_eq(CL(clReleaseCommandQueue)(host->queue), CL_SUCCESS);
  ck_assert_int_eq(CL(clReleaseContext)(host->context), CL_SUCCESS);
}

static void bind(Host *host, FritTensorId id, FritTensor *tensor) {
  ASSERT_OK(frit_tensor_pack_add(host->pack, id, id == host->f.x ? FRIT_SOURCE : FRIT_DESTINATION,
                                 tensor));
  frit_tensor_destroy(tensor);
}

static void bind_buffer(Host *host, FritTensorId id, cl_mem buffer, uint64_t offset) {
  FritTensor *tensor = NULL;
  ASSERT_OK(frit_opencl_tensor_wrap(host->f.context, buffer, offset, &FIXTURE_DESC, &tensor));
  bind(host, id, tensor);
}

static FritStatus run(const Host *host) {
  return frit_operator_run(host->f.op, host->pack, NULL, NULL);
}

/* The host fills x on another queue, and only after the run has been enqueued. */
TEST_LOOP(a_run_waits_for_the_hosts_event_and_signals_one, ON_OPENCL, 2) {
  Host host = host_create(_i ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
  cl_command_queue other =
      CL(clCreateCommandQueue)(host.context, test_context()->device->id, 0, NULL);
  cl_mem buffer = CL(clCreateBuffer)(host.context, CL_MEM_READ_WRITE, BOTH, NULL, NULL);
  bind_buffer(&host, host.f.x, buffer, HALF);
  bind_buffer(&host, host.f.y, buffer, 0);
  float numbers[FIXTURE_LENGTH];
  for (int i = 0; i < FIXTURE_LENGTH; i++) numbers[i] = (float)(3 + i);
  cl_event gate = CL(clCreateUserEvent)(host.context, NULL);
  cl_event written = NULL;
  cl_event finished = NULL;
  FritEvent *done = NULL;
  CL(clEnqueueWriteBuffer)(other, buffer, CL_FALSE, HALF, HALF, numbers, 1, &gate, &written);
  CL(clFlush)(other);
  ASSERT_OK(frit_opencl_wait_event(host.f.context, written));
  ASSERT_OK(frit_operator_run(host.f.op, host.pack, NULL, &done));
  ASSERT_OK(frit_opencl_signal_event(host.f.context, &finished));
  const FritStatus early = frit_event_wait(done, SETTLING_NS);
  CL(clSetUserEventStatus)(gate, CL_COMPLETE);
  ck_assert_int_eq(early, FRIT_TIMEOUT);

  float first = 0;
  CL(clEnqueueReadBuffer)(other, buffer, CL_TRUE, 0, sizeof(first), &first, 1, &finished, NULL);
  ck_assert(first == 64 * (3 + 66) / 2.0F);
  CL(clReleaseMemObject)(buffer); /* Frit has its own share. */
  ck_assert(fixture_is_right(&host.f, host.pack, 3, 0));
  frit_event_destroy(done);
  CL(clReleaseEvent)(gate);
  CL(clReleaseEvent)(written);
  CL(clReleaseEvent)(finished);
  CL(clReleaseCommandQueue)(other);
  host_destroy(&host);
}

TEST(a_hosts_buffer_is_checked_through_every_handle, ON_OPENCL) {
  enum { ORIGIN = 4096 }; /* Any device can start a sub-buffer here. */
  Host host = host_create(0);
  FritContext *context = host.f.context;
  FritTensor *tensor = NULL;
  cl_mem buffer = NULL;
  uint64_t offset = 0;
  ASSERT_OK(frit_opencl_tensor_buffer(frit_tensor_pack_get(host.pack, host.f.x), &buffer, &offset));
  bind_buffer(&host, host.f.y, buffer, offset);
  ASSERT_REFUSED(run(&host), FRIT_ERROR_INVALID, "overlaps");
  ASSERT_REFUSED(frit_opencl_tensor_wrap(test_context(), buffer, 0, &FIXTURE_DESC, &tensor),
                 FRIT_ERROR_INVALID, "another cl_context");
  ASSERT_REFUSED(frit_opencl_tensor_wrap(context, buffer, 16, &FIXTURE_DESC, &tensor),
                 FRIT_ERROR_INVALID, "does not fit");
  ASSERT_REFUSED(frit_opencl_tensor_wrap(context, buffer, 4, &FRIT_DESC(FRIT_F32, 1), &tensor),
                 FRIT_ERROR_INVALID, "alignment");
  ASSERT_STATUS(frit_opencl_tensor_wrap(context, NULL, 0, &FIXTURE_DESC, &tensor),
                FRIT_ERROR_INVALID);
  ASSERT_STATUS(frit_opencl_tensor_wrap(context, buffer, 0, NULL, &tensor), FRIT_ERROR_INVALID);

  cl_mem parent = CL(clCreateBuffer)(host.context, CL_MEM_READ_WRITE, ORIGIN + HALF, NULL, NULL);
  cl_mem part = CL(clCreateSubBuffer)(parent, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
                                      &(cl_buffer_region){ORIGIN, HALF}, NULL);
  bind_buffer(&host, host.f.x, part, 0);
  bind_buffer(&host, host.f.y, parent, ORIGIN - 16);
  ASSERT_REFUSED(run(&host), FRIT_ERROR_INVALID, "overlaps");
  bind_buffer(&host, host.f.x, parent, 0);
  bind_buffer(&host, host.f.y, part, 0);
  ASSERT_REFUSED(run(&host), FRIT_ERROR_INVALID, "read-only");
  CL(clReleaseMemObject)(part);
  CL(clReleaseMemObject)(parent);
  host_destroy(&host);
}

/* These are OpenCL 2.0's, which the headers hide here. */
typedef void *SvmAllocate(cl_context, cl_bitfield, size_t, cl_uint);
typedef void SvmFree(cl_context, void *);
typedef cl_int SvmCopy(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint,
                       const cl_event *, cl_event *);

TEST(tensors_lie_in_shared_virtual_memory, ON_OPENCL) {
  Host host = host_create(0);
  char *memory =
      ((SvmAllocate *)loader_function("clSVMAlloc"))(host.context, CL_MEM_READ_WRITE, BOTH, 0);
  ck_assert_ptr_nonnull(memory);
  SvmCopy *copy = loader_function("clEnqueueSVMMemcpy");
  float numbers[FIXTURE_LENGTH];
  for (int i = 0; i < FIXTURE_LENGTH; i++) numbers[i] = 1;
  ck_assert_int_eq(copy(host.queue, CL_TRUE, memory, numbers, HALF, 0, NULL, NULL), CL_SUCCESS);

  FritTensor *whole = NULL;
  FritTensor *part = NULL;
  const FritTensorDesc both = FRIT_DESC(FRIT_U8, BOTH);
  ASSERT_OK(frit_opencl_tensor_wrap_svm(host.f.context, memory, BOTH, 0, &both, &whole));
  ASSERT_OK(frit_tensor_create_sub(whole, 0, &FIXTURE_DESC, &part));
  bind(&host, host.f.x, part);
  ASSERT_OK(frit_opencl_tensor_wrap_svm(host.f.context, memory, BOTH, 16, &FIXTURE_DESC, &part));
  bind(&host, host.f.y, part);
  ASSERT_REFUSED(run(&host), FRIT_ERROR_INVALID, "overlaps");
  ASSERT_OK(frit_tensor_create_sub(whole, HALF, &FIXTURE_DESC, &part));
  bind(&host, host.f.y, part);
  frit_tensor_destroy(whole);
  ASSERT_OK(run(&host));
  ck_assert_int_eq(copy(host.queue, CL_TRUE, numbers, memory + HALF, HALF, 0, NULL, NULL),
                   CL_SUCCESS);
  for (int i = 0; i < FIXTURE_LENGTH; i++) ck_assert(numbers[i] == (float)(i + FIXTURE_LENGTH));

  ck_assert(frit_tensor_pack_remove(host.pack, host.f.x) &&
            frit_tensor_pack_remove(host.pack, host.f.y));
  ((SvmFree *)loader_function("clSVMFree"))(host.context, memory);
  host_destroy(&host);
}

TEST(opencl_calls_refuse_a_vulkan_context, ON_VULKAN) {
  cl_event event = NULL;
  FritContext *context = NULL;
  ASSERT_REFUSED(frit_opencl_signal_event(test_context(), &event), FRIT_ERROR_INVALID, "vulkan");
  ck_assert_ptr_null(frit_opencl_context_queue(test_context()));
  ASSERT_STATUS(frit_opencl_context_create(NULL, NULL, &context), FRIT_ERROR_INVALID);
}
#endif
