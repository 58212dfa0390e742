/* Statuses and messages, from each library to the other. */
#include "call.h"

#include <stdio.h>

#include "core/base/status.h"

enum { MESSAGE_BYTES = 4096 };

/* The plug-in has its own copy of the arena, which reports through this. */
void status_set_message(const char *format, va_list arguments) {
  char message[MESSAGE_BYTES];
  (void)vsnprintf(message, sizeof(message), format, arguments);
  frit_fail(FRIT_ERROR_INVALID, "%s", message);
}

static OrtErrorCode error_code(FritStatus status) {
  if (status == FRIT_ERROR_INVALID) return ORT_INVALID_ARGUMENT;
  return status == FRIT_ERROR_UNSUPPORTED ? ORT_NOT_IMPLEMENTED : ORT_EP_FAIL;
}

OrtStatus *call_finish(Call *call, FritStatus status) {
  const OrtApi *api = call->api;
  api->ReleaseTensorTypeAndShapeInfo(call->shape);
  api->ReleaseValue(call->value);
  api->ReleaseKeyValuePairs(call->pairs);
  arena_release(&call->arena);
  if (status == FRIT_OK) return NULL;
  frit_fail(status, "Frit: %s", frit_last_error());
  return api->CreateStatus(error_code(status), frit_last_error());
}

bool call_succeeds(Call *call, OrtStatus *status) {
  if (!status) return true;
  frit_fail(FRIT_ERROR_INVALID, "%s", call->api->GetErrorMessage(status));
  call->api->ReleaseStatus(status);
  return false;
}

void call_require(Call *call, OrtStatus *status) {
  if (!call_succeeds(call, status)) arena_require(&call->arena, FRIT_ERROR_INVALID);
}

void call_log(Call *call, const OrtLogger *logger, OrtLoggingLevel level, const char *message) {
  ORT(call, Logger_LogMessage, logger, level, message, PROVIDER_NAME, 0, "Frit");
}
