/* The part of a model that is particular to ONNX. */
#ifndef FRIT_CLI_ONNX_MODEL_H
#define FRIT_CLI_ONNX_MODEL_H

#include "cli/model.h"

FritStatus onnx_model_open(Model *model, const char *path);
FritStatus onnx_model_import(Model *model, const FritOnnxDimension *dimensions,
                             size_t dimension_count);

#endif
