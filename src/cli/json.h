/* The JSON that several commands share. */
#ifndef FRIT_CLI_JSON_H
#define FRIT_CLI_JSON_H

#include <cjson/cJSON.h>

#include "cli/support.h"

/* Writes to a file, or with a NULL path to standard output. */
FritStatus json_write(const cJSON *json, const char *path);

/* Appends an empty object to an array, and returns that object. */
cJSON *json_append_object(cJSON *array);

/* Both add fields to `object`. */
void json_describe_device(cJSON *object, const FritDeviceInfo *device);
void json_describe_kernel(cJSON *object, const FritWorkload *workload,
                          const FritKernelInfo *kernel);

#endif
