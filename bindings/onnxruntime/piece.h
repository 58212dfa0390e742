/* A piece of a model that Frit has claimed: a session, which ONNX Runtime runs as one node. */
#ifndef FRIT_ONNXRUNTIME_PIECE_H
#define FRIT_ONNXRUNTIME_PIECE_H

#include "call.h"
#include "frit/session.h"

/* Destroy the result even after a failure, and before the context. */
OrtStatus *piece_create(const OrtApi *api, const OrtGraph *graph, const OrtNode *fused,
                        FritContext *context, const FritSessionOptions *options,
                        OrtNodeComputeInfo **info);
void piece_destroy(OrtNodeComputeInfo *info);

#endif
