/* The components. Each returns false, having emitted nothing, for a group that is not for it. */
#ifndef FRIT_CORE_CODEGEN_COMPONENTS_H
#define FRIT_CORE_CODEGEN_COMPONENTS_H

#include "core/codegen/emitter.h"

bool emit_transpose(Emitter *emitter);
bool emit_pointwise(Emitter *emitter);
bool emit_stencil(Emitter *emitter);
bool emit_row(Emitter *emitter);
bool emit_contraction(Emitter *emitter);
bool emit_attention(Emitter *emitter);
bool emit_custom_kernel(Emitter *emitter);

#endif
