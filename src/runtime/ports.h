/* The places where a host's tensors meet an operator, and the rules for binding them. */
#ifndef FRIT_RUNTIME_PORTS_H
#define FRIT_RUNTIME_PORTS_H

#include "core/base/arena.h"
#include "runtime/tensor.h"

typedef struct Port {
  const FritTensorInfo *info;
  FritRole role;
  uint64_t serial; /* Of the tensor that is bound, which need not be checked again. */
  Location location;
} Port;

/* A workload's interface, and what is bound to each of its tensors. */
typedef struct Ports {
  Port *items;
  Range *ranges;
  size_t count;
  const FritTensor *scratch; /* Which no binding may overlap. */
  bool are_disjoint;         /* Known of the present ranges. */
} Ports;

Ports ports_create(Arena *arena, const FritWorkload *workload, const FritTensor *scratch);

/* The range of the port with that id, or NULL. */
const Range *ports_range(const Ports *ports, FritTensorId id);

/* Takes each port's range from the pack, if all of them may be bound together. */
FritStatus ports_bind(Ports *ports, const FritContext *context, const FritTensorPack *pack);

/* The pack's tensor for one of a workload's, if it has the right role, context and layout. */
FritStatus find_matching_tensor(const FritContext *context, const FritTensorPack *pack,
                                const FritTensorInfo *info, FritRole role,
                                const FritTensor **tensor);

/* Passes `status` on, with the tensor's name before the message of a failure. */
FritStatus blame_tensor(FritStatus status, const FritTensorInfo *info, FritRole role);

#endif
