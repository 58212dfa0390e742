/* The attributes of a convolution, which its quantised forms share. */
#ifndef FRIT_IMPORT_ONNX_OPERATORS_WINDOW_H
#define FRIT_IMPORT_ONNX_OPERATORS_WINDOW_H

#include "import/onnx/node.h"

FritConvOptions read_conv_options(Node *node, FritValue weights);

#endif
