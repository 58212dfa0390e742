/* Choosing the nodes that Frit takes, and gathering them into pieces. */
#ifndef FRIT_ONNXRUNTIME_PARTITION_H
#define FRIT_ONNXRUNTIME_PARTITION_H

#include "call.h"
#include "frit/target.h"

/* Adds each piece to `claims`, and logs why each other node is left out. */
void partition_claim(Call *call, const OrtGraph *graph, const FritTarget *target,
                     const OrtLogger *logger, OrtEpGraphSupportInfo *claims);

#endif
