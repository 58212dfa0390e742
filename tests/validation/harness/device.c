/* One context for all the tests of a place, so that equal kernels compile once. */
#include "harness/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FritContext *context;

FritContext *test_context(void) {
  if (context) return context;
  const Settings *settings = test_settings();
  const char *colon = strchr(settings->device, ':');
  const FritApi api = settings->place == ON_OPENCL ? FRIT_OPENCL : FRIT_VULKAN;
  const uint32_t index = colon ? (uint32_t)strtoul(colon + 1, NULL, 0) : 0;
  const FritContextOptions *options =
      FRIT_CONTEXT_OPTIONS(.api = api, .index = index, .no_cache = true);
  ASSERT_OK(frit_context_create(options, &context));
  const FritDeviceInfo *device = frit_context_device(context);
  printf("%s: %s, %s\n", settings->device, device->name, device->driver);
  return context;
}

void test_context_close(void) {
  frit_context_destroy(context);
  context = NULL;
}
