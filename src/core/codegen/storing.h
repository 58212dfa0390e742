/* How the sums of a product reach memory. `kernels/common/slices.inc` has the terms. */
#ifndef FRIT_CORE_CODEGEN_STORING_H
#define FRIT_CORE_CODEGEN_STORING_H

#include "core/codegen/staging.h"

/* How the store hook goes through the result: its lanes, and whether those lie along the rows. */
typedef struct Storing {
  int width;
  bool along_rows;
} Storing;

Storing describe_storing(Emitter *emitter, const Staging *staging);

/* Writes the store hook and its constants, for the rows of the first side and the columns of the
 * last. */
void emit_storing(Emitter *emitter, const Staging *staging, Storing storing, const SideTile *tiles,
                  int slice_columns, int slice_stride);

#endif
