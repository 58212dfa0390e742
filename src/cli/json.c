/* Devices and kernels as JSON. */
#include "cli/json.h"

#include <stdio.h>
#include <string.h>

#include "cli/file.h"

FritStatus json_write(const cJSON *json, const char *path) {
  char *text = cJSON_Print(json);
  if (!text) return frit_fail(FRIT_ERROR_OUT_OF_MEMORY, "the host has no memory for the JSON");
  text_make_utf8(text);
  const Bytes parts[] = {{text, strlen(text)}, {"\n", 1}};
  const FritStatus status = path ? file_write(path, parts, LENGTH(parts)) : FRIT_OK;
  if (!path) puts(text);
  cJSON_free(text);
  return status;
}

cJSON *json_append_object(cJSON *array) {
  cJSON *object = cJSON_CreateObject();
  cJSON_AddItemToArray(array, object);
  return object;
}

void json_describe_device(cJSON *object, const FritDeviceInfo *device) {
  cJSON_AddStringToObject(object, "device", device->name);
  cJSON_AddStringToObject(object, "api", frit_api_name(device->api));
  cJSON_AddNumberToObject(object, "index", device->index);
  cJSON_AddStringToObject(object, "driver", device->driver);
}

static void add_numbers(cJSON *object, const char *key, const uint32_t *numbers, size_t count) {
  cJSON *array = cJSON_AddArrayToObject(object, key);
  for (size_t i = 0; i < count; i++) cJSON_AddItemToArray(array, cJSON_CreateNumber(numbers[i]));
}

static void add_tensors(cJSON *array, const FritWorkload *workload, const FritTensorDescPack *pack,
                        FritRole role) {
  for (size_t i = 0; i < frit_desc_pack_count(pack, role); i++) {
    const FritTensorId id = frit_desc_pack_id(pack, role, i);
    char desc[FRIT_DESC_TEXT_SIZE];
    cJSON *object = json_append_object(array);
    cJSON_AddNumberToObject(object, "id", id);
    cJSON_AddStringToObject(object, "name", frit_workload_find_tensor(workload, id)->name);
    cJSON_AddStringToObject(object, "desc", frit_desc_format(frit_desc_pack_get(pack, id), desc));
  }
}

void json_describe_kernel(cJSON *object, const FritWorkload *workload,
                          const FritKernelInfo *kernel) {
  cJSON_AddStringToObject(object, "name", kernel->name);
  cJSON_AddStringToObject(object, "component", kernel->component);
  cJSON *operators = cJSON_AddArrayToObject(object, "operators");
  for (size_t i = 0; i < kernel->operator_count; i++) {
    cJSON_AddItemToArray(operators, cJSON_CreateString(kernel->operators[i]));
  }
  cJSON_AddStringToObject(object, "tile", kernel->tile);
  cJSON_AddStringToObject(object, "cut", kernel->cut);
  cJSON_AddBoolToObject(object, "split", kernel->is_split);
  cJSON_AddNumberToObject(object, "group_size", kernel->group_size);
  add_numbers(object, "grid", kernel->grid, LENGTH(kernel->grid));
  add_numbers(object, "dependencies", kernel->dependencies, kernel->dependency_count);
  add_tensors(cJSON_AddArrayToObject(object, "reads"), workload, kernel->bindings, FRIT_SOURCE);
  add_tensors(cJSON_AddArrayToObject(object, "writes"), workload, kernel->bindings,
              FRIT_DESTINATION);
  cJSON_AddNumberToObject(object, "flops", (double)kernel->flops);
  cJSON_AddNumberToObject(object, "bytes", (double)kernel->bytes);
}
