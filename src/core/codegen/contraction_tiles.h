/* The tile candidates of a contraction, and the model of their cost. */
#ifndef FRIT_CORE_CODEGEN_CONTRACTION_TILES_H
#define FRIT_CORE_CODEGEN_CONTRACTION_TILES_H

#include "core/codegen/emitter.h"

/* The inner loops. */
typedef enum Product { PRODUCT_SCALAR, PRODUCT_COOPERATIVE, PRODUCT_MMA, PRODUCT_WGMMA } Product;

/* Pairs are for the left operand and its rows, then the right operand and its columns. */
typedef struct ContractionProblem {
  ContractionSize size;
  Product product;
  int chunk; /* The numbers in 16 bytes of a staged tile. */
  bool along_depth[2];
  bool is_direct[2]; /* It moves from memory a chunk at a time, unchanged. */
} ContractionProblem;

typedef struct ContractionTile {
  double cost;
  int sides[2];
  int team_sides[2];
  int depth;
  int stages;
  int ahead;
  int threads;
  int slice_columns;
  int slice_stride;
  int left_chunks;
  int stage_chunks;
  int shared_chunks;
} ContractionTile;

static inline bool is_swizzled(Product product) {
  return product == PRODUCT_MMA || product == PRODUCT_WGMMA;
}

ContractionTile choose_contraction_tile(Emitter *emitter, const ContractionProblem *problem);

#endif
