/* NVIDIA's warpgroup product, as inline PTX. */
#ifndef FRIT_CORE_CODEGEN_WGMMA_H
#define FRIT_CORE_CODEGEN_WGMMA_H

#include "core/codegen/staging.h"

/* Writes WGMMA_`side`. Its left operand is a descriptor, or with `from_registers` four words. */
void emit_wgmma(Emitter *emitter, const Staging *staging, int side, int columns,
                bool from_registers);

#endif
