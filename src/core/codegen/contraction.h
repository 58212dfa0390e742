/* What the contraction component's tile choice, cost model and hooks share. */
#ifndef FRIT_CORE_CODEGEN_CONTRACTION_H
#define FRIT_CORE_CODEGEN_CONTRACTION_H

#include "core/codegen/storing.h"

typedef struct ContractionProblem {
  ContractionSize size;
  Staging staging;
  Storing storing;
} ContractionProblem;

/* Its fields are the constants of `kernels/common/contraction.inc`. */
typedef struct ContractionTile {
  double cost;
  SideTile sides[2];
  int stages;
  int ahead;
  int threads;
  bool is_interleaved;
  int slice_columns;
  int slice_stride;
  int left_chunks;
  int stage_chunks;
  int shared_chunks;
} ContractionTile;

ContractionTile choose_contraction_tile(Emitter *emitter, const ContractionProblem *problem);

/* How many work-groups, each with so many chunks of shared memory, fit in one unit. */
int groups_that_share(const FritTarget *target, int chunks);

/* The cycles that a tile would take, or 0 if it cannot run. */
double estimate_contraction(const FritTarget *target, const ContractionProblem *problem,
                            const ContractionTile *tile);

#endif
