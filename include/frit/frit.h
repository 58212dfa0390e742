/* Frit fuses a graph of operators into a few kernels, and runs them on OpenCL or Vulkan.
 *
 * State a graph (graph.h), plan it for a device's target (workload.h), compile that on a context
 * (operator.h), and run it on tensors (tensor.h). This header includes every other but
 * opencl.h and vulkan.h, which need those APIs' own. */
#ifndef FRIT_FRIT_H
#define FRIT_FRIT_H

#include "frit/context.h"
#include "frit/custom.h"
#include "frit/descriptor.h"
#include "frit/elementwise.h"
#include "frit/event.h"
#include "frit/graph.h"
#include "frit/onnx.h"
#include "frit/operator.h"
#include "frit/operators.h"
#include "frit/session.h"
#include "frit/spirv.h"
#include "frit/status.h"
#include "frit/target.h"
#include "frit/tensor.h"
#include "frit/timeline.h"
#include "frit/tuner.h"
#include "frit/types.h"
#include "frit/workload.h"

#endif
