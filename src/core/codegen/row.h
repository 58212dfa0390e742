/* What the row component's tile choice and its hooks share. */
#ifndef FRIT_CORE_CODEGEN_ROW_H
#define FRIT_CORE_CODEGEN_ROW_H

#include "core/codegen/emitter.h"

typedef struct Row {
  AxisList rows;
  AxisList columns; /* The summed axes. */
  bool across;      /* The lanes lie in neighbouring rows. */
  int width;
  int64_t row_count; /* Both count chunks along the axis that has the lanes. */
  int64_t column_count;
  bool has_long_words;       /* Some total has 64 bits. */
  bool stores_elements;      /* And not just totals. */
  bool reads_again;          /* Each element is needed more than once. */
  bool is_packed;            /* It multiplies packed weights by one vector. */
  bool sums_chunks;          /* `load` adds up its lanes, and keeps only that. */
  VECTOR(const Term *) kept; /* What the passes need that depends on no total. */
} Row;

/* Its fields are constants of `kernels/common/row.inc`. */
typedef struct RowTile {
  double cost;
  int threads;
  int team;
  int bundle;
  bool keeps;
  int run;
} RowTile;

RowTile choose_row_tile(Emitter *emitter, const Row *row);

#endif
