/* A track for the device and for each host thread, in microseconds from the first slice. */
#include "cli/trace.h"

#include <stdlib.h>

#include "cli/json.h"

static cJSON *add_event(cJSON *events, const char *phase, const char *name, uint32_t thread) {
  cJSON *event = json_append_object(events);
  cJSON_AddStringToObject(event, "name", name);
  cJSON_AddStringToObject(event, "ph", phase);
  cJSON_AddNumberToObject(event, "pid", 1);
  cJSON_AddNumberToObject(event, "tid", thread + 1); /* Perfetto takes 0 for the process. */
  return event;
}

static void add_slice(cJSON *events, const FritSlice *slice, uint64_t origin_ns) {
  cJSON *event = add_event(events, "X", slice->name, slice->thread);
  cJSON_AddStringToObject(event, "cat", frit_slice_kind_name(slice->kind));
  cJSON_AddNumberToObject(event, "ts", (double)(slice->start_ns - origin_ns) / 1e3);
  cJSON_AddNumberToObject(event, "dur", (double)slice->duration_ns / 1e3);
  if (slice->kind != FRIT_SLICE_KERNEL) return;
  json_describe_kernel(cJSON_AddObjectToObject(event, "args"), slice->workload, slice->kernel);
}

static void name_track(cJSON *events, uint32_t thread, const FritDeviceInfo *device) {
  char *name = thread ? text_format("host thread %u", thread) : text_format("%s", device->name);
  cJSON *event = add_event(events, "M", "thread_name", thread);
  cJSON_AddStringToObject(cJSON_AddObjectToObject(event, "args"), "name", name);
  free(name);
}

FritStatus trace_write(FritTimeline *const *timelines, size_t count, const FritDeviceInfo *device,
                       const char *path) {
  cJSON *root = cJSON_CreateObject();
  cJSON *events = cJSON_AddArrayToObject(root, "traceEvents");
  uint64_t origin_ns = 0;
  uint32_t last_thread = 0;
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < frit_timeline_count(timelines[i]); j++) {
      const FritSlice *slice = frit_timeline_get(timelines[i], j);
      if (!origin_ns) origin_ns = slice->start_ns;
      if (slice->thread > last_thread) last_thread = slice->thread;
      add_slice(events, slice, origin_ns);
    }
  }
  for (uint32_t thread = 0; thread <= last_thread; thread++) name_track(events, thread, device);
  const FritStatus status = json_write(root, path);
  cJSON_Delete(root);
  return status;
}
