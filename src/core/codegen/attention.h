/* What the attention component's tile choice and its hooks share. */
#ifndef FRIT_CORE_CODEGEN_ATTENTION_H
#define FRIT_CORE_CODEGEN_ATTENTION_H

#include "core/codegen/staging.h"

enum { SIDE_QUERIES, SIDE_KEYS, SIDE_WEIGHTS, SIDE_VALUES };

/* Where scores become weights. Each has a template. */
typedef enum Weighing { WEIGH_SHARED, WEIGH_COOPERATIVE, WEIGH_PTX } Weighing;

typedef struct Attention {
  Staging staging;
  Weighing weighing;
  ContractionSize size; /* Of the second product, whose depth is the keys. */
  int64_t head;         /* The depth of the first. */
} Attention;

/* Its fields are constants of `kernels/common/attention.inc`. */
typedef struct AttentionTile {
  double cost;
  SideTile sides[MAX_SIDES];
  int threads;
  int stages;
  int slice_columns;
  int query_start;
  int key_start;
  int key_chunks;
  int stage_chunks;
  int shared_chunks;
} AttentionTile;

AttentionTile choose_attention_tile(Emitter *emitter, const Attention *attention);

#endif
