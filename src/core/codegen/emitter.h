/* What a component fills in to make a kernel. The parts are joined in this order:
 *
 *   dialect prelude · constants and bindings · declarations · templates · hooks */
#ifndef FRIT_CORE_CODEGEN_EMITTER_H
#define FRIT_CORE_CODEGEN_EMITTER_H

#include <math.h>

#include "core/base/text.h"
#include "core/codegen/kernel.h"
#include "core/fusion/cost.h"
#include "core/fusion/values.h"

enum {
  WORD_BYTES = 4,
  CHUNK_WORDS = VECTOR_BYTES / WORD_BYTES,
  USUAL_WIDTH = 8, /* The lanes of a hook, if its extent allows. */
};

typedef struct Emitter {
  Arena *arena;
  IndexPool *pool;
  Plan *plan;
  const FritTarget *target;
  const Group *group;
  size_t candidate; /* The rank of the tile to use. */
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

/* Ranks tile candidates, structs that start with a `double` cost, and gives the one to use. */
const void *choose_candidate(Emitter *emitter, const void *candidates, size_t count, size_t size);

/* The same for a VECTOR of them, by value. */
#define CHOOSE_TILE(emitter, tiles)                                                               \
  (*(const __typeof__((tiles).items[0]) *)choose_candidate(emitter, (tiles).items, (tiles).count, \
                                                           sizeof((tiles).items[0])))

/* So many threads, or the most that the target has in a group. */
static inline int fit_threads(const Emitter *emitter, int threads) {
  return (int)smaller(threads, emitter->target->max_group_size);
}

/* "1 stage", "2 stages": for a tile's description. */
const char *count_words(const Emitter *emitter, int count, const char *noun);

/* How far apart two sizes are, as a cost. */
static inline double doublings(int64_t a, int64_t b) { return fabs(log2((double)a / (double)b)); }

/* The name of the buffer that the group reads or writes `tensor` through. */
const char *buffer_name(const Emitter *emitter, const Tensor *tensor);

/* The axes of the group's order that are among `axes`, and the product of their extents. */
AxisList axes_among(const AxisList *order, Axes axes);
int64_t axes_product(const Group *group, const AxisList *list);

/* The most neighbours, up to USUAL_WIDTH, that divide `extent`. */
int chunk_width(int64_t extent);

#endif
