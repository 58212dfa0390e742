/* What a back end needs of an operator, to run it in a way of its own. */
#ifndef FRIT_RUNTIME_OPERATOR_H
#define FRIT_RUNTIME_OPERATOR_H

#include "frit/operator.h"
#include "runtime/stage.h"

/* `frit_operator_destroy` releases. */
FritCompositeOperator *operator_retain(FritCompositeOperator *op);

FritContext *operator_context(const FritCompositeOperator *op);

typedef FritStatus StageUser(const Stage *stage, void *argument);

/* Checks and binds the tensors, then has `use` alone with the stage of a run, unless that has no
 * kernels. */
FritStatus operator_use(FritCompositeOperator *op, const FritTensorPack *tensors, StageUser *use,
                        void *argument);

#endif
