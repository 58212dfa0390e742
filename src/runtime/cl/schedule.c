/* Enqueues a plan's kernels. Each launch has its own cl_kernel, which keeps its arguments. */
#include <stdlib.h>
#include <string.h>

#include "core/base/arena.h"
#include "runtime/cl/internal.h"

typedef struct Step {
  cl_kernel kernel;
  Range *arguments; /* What each slot was last set to. */
  cl_event event;   /* Only while profiling. */
} Step;

struct Schedule {
  Device *device;
  const Plan *plan;
  Arena arena;
  Step *steps;
  cl_command_queue profiling_queue; /* Apart from the device's, whose launches it would slow. */
};

static FritStatus create_steps(Schedule *schedule) {
  if (setjmp(schedule->arena.escape)) return schedule->arena.status;
  const Plan *plan = schedule->plan;
  schedule->steps = ARENA_NEW(&schedule->arena, Step, plan->launch_count);
  for (size_t i = 0; i < plan->launch_count; i++) {
    Step *step = &schedule->steps[i];
    step->arguments = ARENA_NEW(&schedule->arena, Range, plan->launches[i].slot_count);
    cl_int error = CL_SUCCESS;
    step->kernel = schedule->device->cl->clCreateKernel((cl_program)plan->launches[i].program,
                                                        "entry", &error);
    TRY(opencl_status(error, "clCreateKernel"));
  }
  return FRIT_OK;
}

FritStatus opencl_schedule_create(Device *device, const Plan *plan, Schedule **schedule) {
  Schedule *made = calloc(1, sizeof(*made));
  if (!made) return no_host_memory();
  made->device = device;
  made->plan = plan;
  const FritStatus status = create_steps(made);
  if (status == FRIT_OK) {
    *schedule = made;
  } else {
    opencl_schedule_destroy(made);
  }
  return status;
}

void opencl_schedule_destroy(Schedule *schedule) {
  const Functions *cl = schedule->device->cl;
  for (size_t i = 0; schedule->steps && i < schedule->plan->launch_count; i++) {
    if (schedule->steps[i].kernel) (void)cl->clReleaseKernel(schedule->steps[i].kernel);
  }
  if (schedule->profiling_queue) (void)cl->clReleaseCommandQueue(schedule->profiling_queue);
  arena_release(&schedule->arena);
  free(schedule);
}

static FritStatus set_changed_arguments(const Functions *cl, const Launch *launch, Step *step) {
  for (cl_uint slot = 0; slot < launch->slot_count; slot++) {
    const Range *range = launch->slots[slot];
    if (!memcmp(range, &step->arguments[slot], sizeof(Range))) continue;
    step->arguments[slot] = (Range){0};
    TRY(CALL(cl, clSetKernelArg, step->kernel, 2 * slot, sizeof(cl_mem), &range->buffer));
    TRY(CALL(cl, clSetKernelArg, step->kernel, 2 * slot + 1, sizeof(cl_ulong), &range->offset));
    step->arguments[slot] = *range;
  }
  return FRIT_OK;
}

static FritStatus enqueue_step(const Functions *cl, cl_command_queue queue, const Launch *launch,
                               Step *step, cl_event *event) {
  TRY(set_changed_arguments(cl, launch, step));
  const FritKernelInfo *kernel = launch->kernel;
  const size_t group[] = {kernel->group_size, 1};
  const size_t threads[] = {(size_t)kernel->grid[0] * kernel->group_size, kernel->grid[1]};
  return CALL(cl, clEnqueueNDRangeKernel, queue, step->kernel, 2, NULL, threads, group, 0, NULL,
              event);
}

/* The caller holds the device's lock. */
static FritStatus enqueue_steps(Schedule *schedule, bool is_profiled) {
  Device *device = schedule->device;
  cl_command_queue queue = is_profiled ? schedule->profiling_queue : device->queue;
  for (size_t i = 0; i < schedule->plan->launch_count; i++) {
    const Launch *launch = &schedule->plan->launches[i];
    Step *step = &schedule->steps[i];
    if (launch->needs_barrier && !is_profiled) TRY(opencl_queue_order(device));
    const FritStatus status =
        enqueue_step(device->cl, queue, launch, step, is_profiled ? &step->event : NULL);
    if (status == FRIT_OK) continue;
    return frit_fail(status, "kernel \"%s\": %s", launch->kernel->name, frit_last_error());
  }
  return FRIT_OK;
}

FritStatus opencl_schedule_run(Schedule *schedule) {
  (void)pthread_mutex_lock(&schedule->device->run_lock);
  const FritStatus status = enqueue_steps(schedule, false);
  (void)pthread_mutex_unlock(&schedule->device->run_lock);
  return status;
}

static FritStatus read_duration(const Functions *cl, cl_event event, uint64_t *duration_ns) {
  cl_ulong start = 0;
  cl_ulong end = 0;
  TRY(CALL(cl, clWaitForEvents, 1, &event));
  TRY(CALL(cl, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START, sizeof(start), &start,
           NULL));
  TRY(CALL(cl, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof(end), &end, NULL));
  *duration_ns = end - start;
  return FRIT_OK;
}

FritStatus opencl_schedule_profile(Schedule *schedule, uint64_t *kernel_ns) {
  Device *device = schedule->device;
  const Functions *cl = device->cl;
  if (!schedule->profiling_queue) {
    cl_int error = CL_SUCCESS;
    schedule->profiling_queue =
        cl->clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &error);
    TRY(opencl_status(error, "clCreateCommandQueue"));
  }
  (void)pthread_mutex_lock(&device->run_lock);
  FritStatus status = opencl_queue_finish(device);
  if (status == FRIT_OK) status = enqueue_steps(schedule, true);
  (void)cl->clFinish(schedule->profiling_queue); /* Each event tells of its own failure. */
  (void)pthread_mutex_unlock(&device->run_lock);
  for (size_t i = 0; i < schedule->plan->launch_count; i++) {
    Step *step = &schedule->steps[i];
    if (status == FRIT_OK) status = read_duration(cl, step->event, &kernel_ns[i]);
    if (step->event) (void)cl->clReleaseEvent(step->event);
    step->event = NULL;
  }
  return status;
}
