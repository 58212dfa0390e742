/* Flushes the OpenCL queue and waits on it. */
#include "core/base/clock.h"
#include "frit/event.h"
#include "runtime/cl/internal.h"

enum { POLL_INTERVAL_NS = 20000 };

FritStatus opencl_queue_order(Device *device) {
  if (!device->is_out_of_order) return FRIT_OK;
  return CALL(device->cl, clEnqueueBarrierWithWaitList, device->queue, 0, NULL, NULL);
}

FritStatus opencl_queue_flush(Device *device) { return CALL(device->cl, clFlush, device->queue); }

/* A driver with no memory to wait goes on working, perhaps on data that the host would free. */
FritStatus opencl_queue_finish(Device *device) {
  const FritStatus status = CALL(device->cl, clFinish, device->queue);
  return status == FRIT_ERROR_OUT_OF_MEMORY ? CALL(device->cl, clFinish, device->queue) : status;
}

FritStatus opencl_queue_mark(Device *device, Marker **marker) {
  cl_event event = NULL;
  TRY(CALL(device->cl, clEnqueueMarkerWithWaitList, device->queue, 0, NULL, &event));
  const FritStatus status = opencl_queue_flush(device);
  if (status == FRIT_OK) {
    *marker = (Marker *)event;
  } else {
    (void)device->cl->clReleaseEvent(event);
  }
  return status;
}

static FritStatus poll_event(const Device *device, cl_event event) {
  cl_int state = CL_QUEUED;
  TRY(CALL(device->cl, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state),
           &state, NULL));
  return state > CL_COMPLETE ? FRIT_TIMEOUT : opencl_status(state, "a run");
}

/* OpenCL's own wait has no timeout. */
FritStatus opencl_marker_wait(Device *device, Marker *marker, uint64_t timeout_ns) {
  cl_event event = (cl_event)marker;
  if (timeout_ns == FRIT_FOREVER) return CALL(device->cl, clWaitForEvents, 1, &event);
  const uint64_t start = clock_ns();
  FritStatus status = poll_event(device, event);
  while (status == FRIT_TIMEOUT && clock_ns() - start < timeout_ns) {
    (void)nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL_NS}, NULL);
    status = poll_event(device, event);
  }
  return status;
}

void opencl_marker_destroy(Device *device, Marker *marker) {
  (void)device->cl->clReleaseEvent((cl_event)marker);
}
