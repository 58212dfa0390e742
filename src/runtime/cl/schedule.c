/* Enqueues a plan's kernels. Each launch has its own cl_kernel, which keeps its arguments. */
#include <stdlib.h>
#include <string.h>

#include "core/base/arena.h"
#include "runtime/cl/internal.h"

typedef struct Step {
  cl_kernel kernel;
  Range *arguments; /* What each slot was last set to. */
} Step;

struct Schedule {
  Device *device;
  const Plan *plan;
  Arena arena;
  Step *steps;
};

struct Stamps {
  size_t count;
  cl_event events[];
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

static FritStatus enqueue_step(Schedule *schedule, size_t index, cl_command_queue queue,
                               cl_event *event) {
  const Functions *cl = schedule->device->cl;
  const Launch *launch = &schedule->plan->launches[index];
  const FritKernelInfo *kernel = launch->kernel;
  Step *step = &schedule->steps[index];
  const size_t group[] = {kernel->group_size, 1};
  const size_t threads[] = {(size_t)kernel->grid[0] * kernel->group_size, kernel->grid[1]};
  TRY(set_changed_arguments(cl, launch, step));
  const FritStatus status = CALL(cl, clEnqueueNDRangeKernel, queue, step->kernel, 2, NULL, threads,
                                 group, 0, NULL, event);
  if (status == FRIT_OK) return FRIT_OK;
  return frit_fail(status, "kernel \"%s\": %s", kernel->name, frit_last_error());
}

FritStatus opencl_schedule_run(Schedule *schedule) {
  Device *device = schedule->device;
  FritStatus status = FRIT_OK;
  (void)pthread_mutex_lock(&device->run_lock);
  for (size_t i = 0; status == FRIT_OK && i < schedule->plan->launch_count; i++) {
    if (schedule->plan->launches[i].needs_barrier) status = opencl_queue_order(device);
    if (status == FRIT_OK) status = enqueue_step(schedule, i, device->queue, NULL);
  }
  (void)pthread_mutex_unlock(&device->run_lock);
  return status;
}

FritStatus opencl_queue_allow_timing(Device *device) {
  cl_int error = CL_SUCCESS;
  (void)pthread_mutex_lock(&device->run_lock);
  if (!device->timing_queue) {
    device->timing_queue = device->cl->clCreateCommandQueue(device->context, device->id,
                                                            CL_QUEUE_PROFILING_ENABLE, &error);
  }
  (void)pthread_mutex_unlock(&device->run_lock);
  return opencl_status(error, "clCreateCommandQueue");
}

/* The launches take a detour through the timing queue, which events tie to the device's at both
 * ends. The caller holds the device's lock. */
static FritStatus enqueue_timed_steps(Schedule *schedule, Stamps *stamps) {
  Device *device = schedule->device;
  const Functions *cl = device->cl;
  Marker *earlier_work = NULL;
  TRY(opencl_queue_mark(device, &earlier_work));
  const FritStatus status = CALL(cl, clEnqueueBarrierWithWaitList, device->timing_queue, 1,
                                 &(cl_event){(cl_event)earlier_work}, NULL);
  opencl_marker_destroy(device, earlier_work);
  TRY(status);
  for (; stamps->count < schedule->plan->launch_count; stamps->count++) {
    TRY(enqueue_step(schedule, stamps->count, device->timing_queue,
                     &stamps->events[stamps->count]));
  }
  TRY(CALL(cl, clFlush, device->timing_queue));
  return CALL(cl, clEnqueueBarrierWithWaitList, device->queue, 1,
              &stamps->events[stamps->count - 1], NULL);
}

FritStatus opencl_schedule_run_timed(Schedule *schedule, Stamps **stamps) {
  Device *device = schedule->device;
  Stamps *made = calloc(1, sizeof(*made) + schedule->plan->launch_count * sizeof(cl_event));
  if (!made) return no_host_memory();
  (void)pthread_mutex_lock(&device->run_lock);
  const FritStatus status = enqueue_timed_steps(schedule, made);
  if (status == FRIT_OK) {
    *stamps = made;
  } else {
    (void)device->cl->clFinish(device->timing_queue); /* No later work waits for it. */
    opencl_stamps_destroy(device, made);
  }
  (void)pthread_mutex_unlock(&device->run_lock);
  return status;
}

FritStatus opencl_stamps_read(Device *device, const Stamps *stamps, Interval *intervals) {
  const Functions *cl = device->cl;
  TRY(CALL(cl, clWaitForEvents, (cl_uint)stamps->count, stamps->events));
  for (size_t i = 0; i < stamps->count; i++) {
    TRY(CALL(cl, clGetEventProfilingInfo, stamps->events[i], CL_PROFILING_COMMAND_START,
             sizeof(cl_ulong), &intervals[i].start_ns, NULL));
    TRY(CALL(cl, clGetEventProfilingInfo, stamps->events[i], CL_PROFILING_COMMAND_END,
             sizeof(cl_ulong), &intervals[i].end_ns, NULL));
  }
  return FRIT_OK;
}

void opencl_stamps_destroy(Device *device, Stamps *stamps) {
  for (size_t i = 0; i < stamps->count; i++) (void)device->cl->clReleaseEvent(stamps->events[i]);
  free(stamps);
}
