/* One call from ONNX Runtime: its memory, and the one way out for a failure of either library. */
#ifndef FRIT_ONNXRUNTIME_CALL_H
#define FRIT_ONNXRUNTIME_CALL_H

#include <onnxruntime_c_api.h>

#include "core/base/arena.h"

#define PROVIDER_NAME "FritExecutionProvider"

/* Starts as `{.api = api}`. The function that does the work arms the arena. */
typedef struct Call {
  const OrtApi *api;
  Arena arena;
  /* What ONNX Runtime has handed over. Each is released when it is replaced, or at the end. */
  OrtTensorTypeAndShapeInfo *shape;
  OrtValue *value;
  OrtKeyValuePairs *pairs;
} Call;

/* Releases the call, and gives its status in ONNX Runtime's form. */
OrtStatus *call_finish(Call *call, FritStatus status);

/* Both release `status`. The first leaves by the arena if it is a failure. */
void call_require(Call *call, OrtStatus *status);
bool call_succeeds(Call *call, OrtStatus *status);

#define ORT(call, Function, ...) call_require(call, (call)->api->Function(__VA_ARGS__))

void call_log(Call *call, const OrtLogger *logger, OrtLoggingLevel level, const char *message);

#endif
