/* What a back end needs of an operator, to run it in a way of its own. */
#ifndef FRIT_RUNTIME_OPERATOR_H
#define FRIT_RUNTIME_OPERATOR_H

#include "frit/operator.h"
#include "runtime/backend.h"

/* `frit_operator_destroy` releases. */
FritCompositeOperator *operator_retain(FritCompositeOperator *op);

FritContext *operator_context(const FritCompositeOperator *op);

typedef FritStatus ScheduleUser(Schedule *schedule, void *argument);

/* Checks and binds the tensors, then has `use` alone with the schedule of a run, unless that has no
 * kernels. */
FritStatus operator_use(FritCompositeOperator *op, const FritTensorPack *tensors, ScheduleUser *use,
                        void *argument);

#endif
