/* The provider's options, which ONNX Runtime keeps among a session's. */
#ifndef FRIT_ONNXRUNTIME_OPTIONS_H
#define FRIT_ONNXRUNTIME_OPTIONS_H

#include "call.h"
#include "frit/session.h"

typedef struct Options {
  FritContextOptions context;
  FritSessionOptions session;
} Options;

/* Their strings are those of `entries`. */
FritStatus options_read(const OrtApi *api, const OrtKeyValuePairs *entries, Options *options);

#endif
