/* The constants that a module spells out, as values of a graph. */
#ifndef FRIT_IMPORT_SPIRV_CONSTANT_H
#define FRIT_IMPORT_SPIRV_CONSTANT_H

#include "import/spirv/module.h"

/* Of a scalar or a composite. */
FritValue spirv_constant(const Cursor *cursor, FritOperatorGraph *graph,
                         const Definition *constant);

/* A dense descriptor. Fails, naming `what`, if the type leaves its shape open. */
FritTensorDesc spirv_declared_desc(const Cursor *cursor, const SpirvType *type, const char *what);

#endif
