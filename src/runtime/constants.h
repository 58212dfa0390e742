/* Where a workload's constants come from, and when two workloads can share them. */
#ifndef FRIT_RUNTIME_CONSTANTS_H
#define FRIT_RUNTIME_CONSTANTS_H

#include "frit/operator.h"
#include "runtime/tensor.h"

/* The constants that `prepare` is given by id, on the device or on the host. */
typedef struct GivenConstants {
  const FritTensorPack *tensors;
  const FritHostConstant *host;
  size_t host_count;
} GivenConstants;

/* Whether they are just those that the workload lacks. */
FritStatus constants_check(const FritContext *context, const FritWorkload *workload,
                           GivenConstants given);

/* Puts each checked constant in its place in `regions`, which is indexed by FritRegion. */
FritStatus constants_upload(const FritWorkload *workload, GivenConstants given,
                            FritTensor *const *regions);

/* True when preparing either leaves the same bytes in the constant region. */
bool constants_are_shareable(const FritWorkload *a, const FritWorkload *b);

/* The range of a tensor that is not external. */
Range range_in_region(FritTensor *const *regions, const FritTensorInfo *info);

#endif
