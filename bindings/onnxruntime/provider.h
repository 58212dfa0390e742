/* The execution provider of one of ONNX Runtime's sessions: a context, which its pieces share. */
#ifndef FRIT_ONNXRUNTIME_PROVIDER_H
#define FRIT_ONNXRUNTIME_PROVIDER_H

#include "call.h"

OrtStatus *provider_create(const OrtApi *api, const OrtSessionOptions *options,
                           const OrtLogger *logger, OrtEp **ep);
void provider_destroy(OrtEp *ep);

#endif
