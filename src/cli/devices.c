/* frit devices: every device, best first, with its limits and fast paths. */
#include <inttypes.h>

#include "cli/commands.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static void print_device(const FritDeviceInfo *device) {
  const FritTarget *target = device->target;
  printf("%s:%u  %s (%s)\n", frit_api_name(device->api), device->index, device->name,
         frit_device_kind_name(device->kind));
  printf("  driver    %s\n", device->driver);
  if (target->unit_count) printf("  units     %u\n", target->unit_count);
  printf("  limits    %u threads and %u KiB a group, %u bindings of %" PRIu64 " MiB\n",
         target->max_group_size, target->max_shared_bytes / KIB, target->max_bindings,
         target->max_binding_bytes / MIB);
  printf("  features %s", target->features ? "" : " none");
  for (uint32_t bit = 1; frit_feature_name(bit); bit <<= 1) {
    if (target->features & bit) printf(" %s", frit_feature_name(bit));
  }
  putchar('\n');
  if (target->subgroup_size) printf("  subgroup  %u\n", target->subgroup_size);
  if (target->features & FRIT_FEATURE_COOPERATIVE_MATRIX) {
    printf("  matrices  %ux%ux%u\n", target->matrix_rows, target->matrix_columns,
           target->matrix_depth);
  }
}

static void describe_device(cJSON *object, const FritDeviceInfo *device) {
  const FritTarget *target = device->target;
  json_describe_device(object, device);
  cJSON_AddStringToObject(object, "kind", frit_device_kind_name(device->kind));
  cJSON *features = cJSON_AddArrayToObject(object, "features");
  for (uint32_t bit = 1; frit_feature_name(bit); bit <<= 1) {
    if (!(target->features & bit)) continue;
    cJSON_AddItemToArray(features, cJSON_CreateString(frit_feature_name(bit)));
  }
  cJSON_AddNumberToObject(object, "unit_count", target->unit_count);
  cJSON_AddNumberToObject(object, "max_group_size", target->max_group_size);
  cJSON_AddNumberToObject(object, "max_shared_bytes", target->max_shared_bytes);
  cJSON_AddNumberToObject(object, "unit_shared_bytes", target->unit_shared_bytes);
  cJSON_AddNumberToObject(object, "max_bindings", target->max_bindings);
  cJSON_AddNumberToObject(object, "max_binding_bytes", (double)target->max_binding_bytes);
  cJSON_AddNumberToObject(object, "subgroup_size", target->subgroup_size);
  cJSON_AddNumberToObject(object, "matrix_rows", target->matrix_rows);
  cJSON_AddNumberToObject(object, "matrix_columns", target->matrix_columns);
  cJSON_AddNumberToObject(object, "matrix_depth", target->matrix_depth);
  cJSON_AddNumberToObject(object, "integer_matrix_depth", target->integer_matrix_depth);
}

static FritStatus print_json(const FritDeviceList *list) {
  cJSON *devices = cJSON_CreateArray();
  for (size_t i = 0; i < frit_device_list_count(list); i++) {
    describe_device(json_append_object(devices), frit_device_list_get(list, i));
  }
  const FritStatus status = json_write(devices, NULL);
  cJSON_Delete(devices);
  return status;
}

static FritStatus list_devices(const Options *options, FritDeviceList **list) {
  TRY(frit_device_list_create(list));
  const size_t count = frit_device_list_count(*list);
  if (options->format == FORMAT_JSON) {
    TRY(print_json(*list));
  } else {
    for (size_t i = 0; i < count; i++) print_device(frit_device_list_get(*list, i));
  }
  if (count) return FRIT_OK;
  return frit_fail(FRIT_ERROR_NO_DEVICE,
                   "there is no OpenCL or Vulkan device; PoCL and lavapipe run on any CPU");
}

ExitStatus command_devices(const Options *options) {
  FritDeviceList *list = NULL;
  const ExitStatus result = conclude(list_devices(options, &list));
  frit_device_list_destroy(list);
  return result;
}
