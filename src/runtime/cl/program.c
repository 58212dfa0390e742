/* Builds OpenCL programs from source and from binaries. */
#include <stdlib.h>

#include "runtime/cl/internal.h"
#include "runtime/cl/nvidia.h"

enum { MAX_CONTEXT_DEVICES = 64 };

static FritStatus fail_with_log(const Device *device, cl_program program, FritStatus status) {
  const Functions *cl = device->cl;
  size_t size = 0;
  (void)cl->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = calloc(size + 1, 1);
  if (!log) return status;
  (void)cl->clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
  (void)frit_fail(status, "%s\n%s", frit_last_error(), log);
  free(log);
  return status;
}

/* Releases a program that does not build. */
static FritStatus build(const Device *device, cl_program made, Program **program) {
  const Functions *cl = device->cl;
  const cl_int error = cl->clBuildProgram(made, 1, &device->id, BUILD_OPTIONS, NULL, NULL);
  if (error == CL_SUCCESS) {
    *program = (Program *)made;
    return FRIT_OK;
  }
  const FritStatus status = fail_with_log(device, made, opencl_status(error, "clBuildProgram"));
  (void)cl->clReleaseProgram(made);
  return status;
}

static FritStatus build_source(const Device *device, const char *source, Program **program) {
  cl_int error = CL_SUCCESS;
  cl_program made =
      device->cl->clCreateProgramWithSource(device->context, 1, &source, NULL, &error);
  TRY(opencl_status(error, "clCreateProgramWithSource"));
  return build(device, made, program);
}

static FritStatus build_binary(const Device *device, Binary binary, Program **program) {
  const unsigned char *bytes = (const unsigned char *)binary.bytes;
  cl_int error = CL_SUCCESS;
  cl_program made = device->cl->clCreateProgramWithBinary(device->context, 1, &device->id,
                                                          &binary.size, &bytes, NULL, &error);
  TRY(opencl_status(error, "clCreateProgramWithBinary"));
  return build(device, made, program);
}

/* A program has a binary for each device of its cl_context, and a host's may have several. The
 * caller frees the bytes, even after a failure. */
static FritStatus read_binary(const Device *device, Program *program, Binary *binary) {
  const Functions *cl = device->cl;
  cl_program built = (cl_program)program;
  cl_device_id devices[MAX_CONTEXT_DEVICES] = {0};
  size_t sizes[MAX_CONTEXT_DEVICES] = {0};
  char *places[MAX_CONTEXT_DEVICES] = {0};
  size_t list_bytes = 0;
  TRY(CALL(cl, clGetProgramInfo, built, CL_PROGRAM_DEVICES, sizeof(devices), devices, &list_bytes));
  TRY(CALL(cl, clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES, list_bytes, sizes, NULL));
  size_t own = 0;
  while (own + 1 < MAX_CONTEXT_DEVICES && devices[own] != device->id) own++;
  places[own] = binary->bytes = calloc(sizes[own] + 1, 1);
  if (!binary->bytes) return no_host_memory();
  TRY(CALL(cl, clGetProgramInfo, built, CL_PROGRAM_BINARIES, list_bytes, places, NULL));
  binary->size = sizes[own];
  return FRIT_OK;
}

FritStatus opencl_program_load(Device *device, const FritKernelInfo *kernel, Binary binary,
                               Program **program) {
  if (!(kernel->features & FRIT_FEATURE_PTX_WGMMA)) return build_binary(device, binary, program);
  Binary retargeted = {0};
  TRY(nvidia_retarget(binary, &retargeted));
  const FritStatus status = build_binary(device, retargeted, program);
  free(retargeted.bytes);
  return status;
}

/* The driver's compiler makes the PTX, which is then loaded for another target. */
static FritStatus compile_through_ptx(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                      Program **program) {
  Program *draft = NULL;
  TRY(build_source(device, kernel->source, &draft));
  Binary ptx = {0};
  FritStatus status = read_binary(device, draft, &ptx);
  opencl_program_destroy(device, draft);
  if (status == FRIT_OK) status = opencl_program_load(device, kernel, ptx, program);
  if (binary) {
    *binary = ptx;
  } else {
    free(ptx.bytes);
  }
  return status;
}

FritStatus opencl_program_compile(Device *device, const FritKernelInfo *kernel, Binary *binary,
                                  Program **program) {
  if (kernel->features & FRIT_FEATURE_PTX_WGMMA) {
    return compile_through_ptx(device, kernel, binary, program);
  }
  TRY(build_source(device, kernel->source, program));
  if (binary) (void)read_binary(device, *program, binary);
  return FRIT_OK;
}

void opencl_program_destroy(Device *device, Program *program) {
  (void)device->cl->clReleaseProgram((cl_program)program);
}
