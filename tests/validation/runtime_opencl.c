/* Frit in a host's OpenCL queue, on its buffers and between its events. */
#include "runtime_host.h"

#if FRIT_WITH_OPENCL
#include <dlfcn.h>
#include <string.h>

#include "runtime/cl/internal.h"
#include "runtime/context.h"

/* After the header that sets OpenCL's version. */
#include "frit/opencl.h"

enum { HALF = FIXTURE_BYTES, BOTH = 2 * FIXTURE_BYTES };

static void *loader_function(const char *name) {
  return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
}

#define CL(name) ((__typeof__(name) *)loader_function(#name))

/* These are OpenCL 2.0's, which the headers hide here. */
void *clSVMAlloc(cl_context, cl_bitfield, size_t, cl_uint);
void clSVMFree(cl_context, void *);
cl_int clEnqueueSVMMemcpy(cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint,
                          const cl_event *, cl_event *);

struct Host {
  cl_context context;
  cl_command_queue queue;
  Fixture f;
  FritTensorPack *pack;

  cl_mem buffer; /* Its memory is one of these two, once it has any. */
  char *shared;
  cl_event gate;
};

static Host host_create(bool is_out_of_order) {
  const cl_command_queue_properties properties =
      is_out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0;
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
  if (host->buffer) ck_assert_int_eq(CL(clReleaseMemObject)(host->buffer), CL_SUCCESS);
  if (host->shared) CL(clSVMFree)(host->context, host->shared);
  if (host->gate) ck_assert_int_eq(CL(clReleaseEvent)(host->gate), CL_SUCCESS);
  ck_assert_int_eq(CL(clReleaseCommandQueue)(host->queue), CL_SUCCESS);
  ck_assert_int_eq(CL(clReleaseContext)(host->context), CL_SUCCESS);
}

static void bind(Host *host, FritTensorId id, FritTensor *tensor) {
  give(host->pack, id, id == host->f.x ? FRIT_SOURCE : FRIT_DESTINATION, tensor);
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
  Host host = host_create(_i);
  cl_command_queue other =
      CL(clCreateCommandQueue)(host.context, test_context()->device->id, 0, NULL);
  cl_mem buffer = CL(clCreateBuffer)(host.context, CL_MEM_READ_WRITE, BOTH, NULL, NULL);
  bind_buffer(&host, host.f.x, buffer, HALF);
  bind_buffer(&host, host.f.y, buffer, 0);
  float numbers[FIXTURE_LENGTH];
  fill_ramp(numbers, 3);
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
  Host host = host_create(false);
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

static FritStatus wrap(Host *host, uint64_t offset, const FritTensorDesc *desc,
                       FritTensor **tensor) {
  FritContext *context = host->f.context;
  if (host->buffer) return frit_opencl_tensor_wrap(context, host->buffer, offset, desc, tensor);
  return frit_opencl_tensor_wrap_svm(context, host->shared, HOST_BYTES, offset, desc, tensor);
}

static bool write_memory(Host *host, uint64_t offset, const void *data, size_t bytes) {
  return !(host->buffer ? CL(clEnqueueWriteBuffer)(host->queue, host->buffer, CL_TRUE, offset,
                                                   bytes, data, 0, NULL, NULL)
                        : CL(clEnqueueSVMMemcpy)(host->queue, CL_TRUE, host->shared + offset, data,
                                                 bytes, 0, NULL, NULL));
}

/* In a queue that is out of order, only the event puts it after Frit's work. */
static bool read_memory(Host *host, uint64_t offset, void *data, size_t bytes) {
  cl_event earlier = NULL;
  if (frit_opencl_signal_event(host->f.context, &earlier) != FRIT_OK) return false;
  const cl_int error =
      host->buffer ? CL(clEnqueueReadBuffer)(host->queue, host->buffer, CL_TRUE, offset, bytes,
                                             data, 1, &earlier, NULL)
                   : CL(clEnqueueSVMMemcpy)(host->queue, CL_TRUE, data, host->shared + offset,
                                            bytes, 1, &earlier, NULL);
  return !CL(clReleaseEvent)(earlier) && !error;
}

static void shut_gate(Host *host) {
  host->gate = CL(clCreateUserEvent)(host->context, NULL);
  ASSERT_OK(frit_opencl_wait_event(host->f.context, host->gate));
}

static void open_gate(Host *host) { CL(clSetUserEventStatus)(host->gate, CL_COMPLETE); }

static Hosting hosting_of(Host *host, bool is_shared_virtual) {
  if (is_shared_virtual) {
    host->shared = CL(clSVMAlloc)(host->context, CL_MEM_READ_WRITE, HOST_BYTES, 0);
  } else {
    host->buffer = CL(clCreateBuffer)(host->context, CL_MEM_READ_WRITE, HOST_BYTES, NULL, NULL);
  }
  ck_assert(host->shared || host->buffer);
  return (Hosting){host, host->f.context, wrap, write_memory, read_memory, shut_gate, open_gate};
}

TEST_LOOP(tensors_have_offsets_and_strides_in_a_buffer, ON_OPENCL, 2) {
  Host host = host_create(_i);
  assert_strides_are_kept(hosting_of(&host, false), _i ? FRIT_F16 : FRIT_F32);
  host_destroy(&host);
}

TEST_LOOP(tensors_have_offsets_and_strides_in_shared_virtual_memory, ON_OPENCL, 2) {
  Host host = host_create(!_i);
  assert_strides_are_kept(hosting_of(&host, true), _i ? FRIT_F16 : FRIT_F32);
  host_destroy(&host);
}

TEST(overlap_is_seen_in_shared_virtual_memory, ON_OPENCL) {
  Host host = host_create(false);
  (void)hosting_of(&host, true);
  FritTensor *tensor = NULL;
  ASSERT_OK(wrap(&host, 0, &FIXTURE_DESC, &tensor));
  bind(&host, host.f.x, tensor);
  ASSERT_OK(wrap(&host, 16, &FIXTURE_DESC, &tensor));
  bind(&host, host.f.y, tensor);
  ASSERT_REFUSED(run(&host), FRIT_ERROR_INVALID, "overlaps");
  host_destroy(&host);
}

TEST_LOOP(an_unsignalled_event_stalls_no_call, ON_OPENCL, 2 * GATED_WORK_COUNT) {
  Host host = host_create(_i % 2);
  assert_nothing_stalls(hosting_of(&host, false), (GatedWork)(_i / 2));
  host_destroy(&host);
}

TEST_LOOP(threads_share_the_hosts_queue, ON_OPENCL, 2) {
  Host host = host_create(_i);
  assert_queue_is_shared(hosting_of(&host, false));
  host_destroy(&host);
}

enum { USUAL_FLOATS = CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST };

/* What a device of the embedded profile says. For the rest it is the real one. */
static const struct Embedded {
  const char *extensions;
  cl_device_fp_config floats;
  cl_ulong shared_bytes;
  size_t group_size;
  bool is_usable;
} EMBEDDED[] =
    {
        {"cl_khr_fp16 cles_khr_int64", USUAL_FLOATS, 4096, 16, true},
        {"cl_khr_fp16", USUAL_FLOATS, 4096, 16},
        {"cles_khr_int64", CL_FP_ROUND_TO_NEAREST, 4096, 16},
        {"cles_khr_int64", CL_FP_INF_NAN | CL_FP_ROUND_TO_ZERO, 4096, 16},
        {"cles_khr_int64", USUAL_FLOATS, 1024, 16},
        {"cles_khr_int64", USUAL_FLOATS, 4096, 1},
},
  *embedded;

static cl_int answer(void *value, const void *fact, size_t bytes) {
  memcpy(value, fact, bytes);
  return CL_SUCCESS;
}

static cl_int embedded_device_info(cl_device_id id, cl_device_info name, size_t size, void *value,
                                   size_t *used) {
  static const char PROFILE[] = "EMBEDDED_PROFILE";
  switch (name) {
    case CL_DEVICE_PROFILE: return answer(value, PROFILE, sizeof(PROFILE));
    case CL_DEVICE_EXTENSIONS:
      return answer(value, embedded->extensions, strlen(embedded->extensions) + 1);
    case CL_DEVICE_SINGLE_FP_CONFIG: return answer(value, &embedded->floats, sizeof(cl_ulong));
    case CL_DEVICE_LOCAL_MEM_SIZE: return answer(value, &embedded->shared_bytes, sizeof(cl_ulong));
    case CL_DEVICE_MAX_WORK_GROUP_SIZE: return answer(value, &embedded->group_size, sizeof(size_t));
    default: return CL(clGetDeviceInfo)(id, name, size, value, used);
  }
}

TEST_LOOP(a_device_that_kernels_cannot_run_on_is_not_listed, ON_OPENCL, LENGTH(EMBEDDED)) {
  const Candidate *chosen = test_context()->chosen;
  Driver driver = *chosen->driver;
  driver.cl.clGetDeviceInfo = embedded_device_info;
  embedded = &EMBEDDED[_i];
  ck_assert_int_eq(opencl_driver_describe(&driver, chosen->driver_index, &(Description){0}),
                   embedded->is_usable);
}

TEST(opencl_calls_refuse_a_vulkan_context, ON_VULKAN) {
  cl_event event = NULL;
  FritContext *context = NULL;
  ASSERT_REFUSED(frit_opencl_signal_event(test_context(), &event), FRIT_ERROR_INVALID, "vulkan");
  ck_assert_ptr_null(frit_opencl_context_queue(test_context()));
  ASSERT_STATUS(frit_opencl_context_create(NULL, NULL, &context), FRIT_ERROR_INVALID);
}
#endif
