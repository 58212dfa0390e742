/* What a component fills in to make a kernel. The parts are joined in this order:
 *
 *   dialect prelude · constants and bindings · declarations · templates · hooks */
#ifndef FRIT_CORE_CODEGEN_EMITTER_H
#define FRIT_CORE_CODEGEN_EMITTER_H

#include <math.h>

#include "core/base/text.h"
#include "core/codegen/kernel.h"

typedef struct Emitter {
  Arena *arena;
  IndexPool *pool;
  Plan *plan;
  const FritTarget *target;
  const Group *group;
  size_t candidate;
  Kernel kernel;
  Text constants;
  Text declarations;
  Text templates;
  Text hooks;
} Emitter;

void emit_constant(Emitter *emitter, const char *name, int64_t value);
void emit_macro(Emitter *emitter, const char *name, const char *text);

/* Defines `name` as UNROLL or ROLLED. */
void emit_loop_hint(Emitter *emitter, const char *name, bool unrolls);

/* Defines `Number`, `decode_number` and `encode_number` for the register type of `type`. */
void emit_number_type(Emitter *emitter, FritType type);

void emit_template(Emitter *emitter, const char *text);
void emit_grid(Emitter *emitter, int64_t threads, int64_t groups);

/* Sorts tile candidates, structs that start with a `double` cost, and gives the one to use. */
const void *choose_candidate(Emitter *emitter, void *candidates, size_t count, size_t size);

/* How far apart two sizes are, as a cost. */
static inline double doublings(int64_t a, int64_t b) { return fabs(log2((double)a / (double)b)); }

/* The name of the buffer that the group reads or writes `tensor` through. */
const char *buffer_name(const Emitter *emitter, const Tensor *tensor);

/* The axes of the group's order that are among `axes`, and the product of their extents. */
AxisList axes_among(const AxisList *order, Axes axes);
int64_t axes_product(const Group *group, const AxisList *list);

/* The most neighbours, up to 8, that divide `extent`. */
int chunk_width(int64_t extent);

/* The components. Each returns false, having emitted nothing, for a group that is not for it. */
bool emit_transpose(Emitter *emitter);
bool emit_pointwise(Emitter *emitter);
bool emit_stencil(Emitter *emitter);
bool emit_row(Emitter *emitter);
bool emit_contraction(Emitter *emitter);
bool emit_attention(Emitter *emitter);
bool emit_custom_kernel(Emitter *emitter);

#endif
