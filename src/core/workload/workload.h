/* What a workload holds. The runtime sees it through `frit/workload.h`, and shares in owning it. */
#ifndef FRIT_CORE_WORKLOAD_WORKLOAD_H
#define FRIT_CORE_WORKLOAD_WORKLOAD_H

#include "core/base/arena.h"
#include "core/base/blob.h"
#include "frit/workload.h"

struct FritWorkload {
  atomic_size_t owners;
  Arena arena;
  FritTarget target;
  FritTensorDescPack *interface;
  uint64_t region_bytes[FRIT_REGION_STAGING + 1];
  VECTOR(FritTensorInfo) tensors;
  VECTOR(FritKernelInfo) kernels[2];  /* By FritStage. */
  VECTOR(Blob *) blobs;               /* What it must release: the constants' data, */
  VECTOR(FritTensorDescPack *) packs; /* and every pack. */
};

/* Adds an owner, which `frit_workload_destroy` takes away. */
FritWorkload *workload_retain(const FritWorkload *workload);

/* Orders two FritTensorInfo, for sorting and searching. */
int compare_tensor_ids(const void *left, const void *right);

#endif
