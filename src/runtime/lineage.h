/* How each of a workload's constants comes about. This needs no device. */
#ifndef FRIT_RUNTIME_LINEAGE_H
#define FRIT_RUNTIME_LINEAGE_H

#include "core/base/arena.h"
#include "core/base/digest.h"
#include "frit/workload.h"

typedef struct Lineage {
  /* Of the data and the kernels that lead to it. In any two workloads, equal recipes give equal
   * bytes from equal data by id. */
  Digest recipe;
  bool can_change;   /* It is given by id, or follows from one that is. */
  bool feeds_change; /* A kernel whose results can change reads it. */
} Lineage;

/* One for each of the workload's tensors, in their order. */
Lineage *lineages_trace(Arena *arena, const FritWorkload *workload);

/* Whether `prepare` gives the tensor any bytes. */
bool is_prepared_tensor(const FritTensorInfo *info);

/* The place among the workload's tensors of what a kernel has in a slot. */
size_t tensor_in_slot(const FritWorkload *workload, const FritKernelInfo *kernel, size_t slot);

#endif
