/* What the contraction and attention components share: products, the staged sides that they
 * multiply, and the hooks that fetch those. `kernels/common/staging.inc` has the terms. */
#ifndef FRIT_CORE_CODEGEN_STAGING_H
#define FRIT_CORE_CODEGEN_STAGING_H

#include "core/codegen/site.h"

/* The inner loops. */
typedef enum Product { PRODUCT_SCALAR, PRODUCT_COOPERATIVE, PRODUCT_MMA, PRODUCT_WGMMA } Product;

enum { WGMMA_ROWS = 64 }; /* Of one instruction. */

static inline bool is_ptx(Product product) {
  return product == PRODUCT_MMA || product == PRODUCT_WGMMA;
}

/* The threads that sum one part of a tile together. */
int team_threads(const FritTarget *target, Product product);

/* An operand. One with no term is made in shared memory. */
typedef struct Side {
  const char *name;
  const Term *term;
  AxisList across;
  AxisList depth;
  bool along_depth;
  bool is_direct; /* It moves from memory a chunk at a time, unchanged. */
} Side;

typedef struct SideTile {
  int side;
  int depth;
  int team_side;
  int line_stride; /* In chunks, or 0 for the least that avoids bank conflicts. */
} SideTile;

enum { MAX_SIDES = 4 };

typedef struct Staging {
  Product product;
  FritType type; /* Of the numbers in shared memory, */
  int chunk;     /* and how many of them a chunk of 16 bytes holds. */
  int packing;   /* `chunk` over that of the product's usual type: more than 1 for bytes. */
  AxisList batch;
  int count;
  Side sides[MAX_SIDES];
} Staging;

/* Chooses the best product for a `product_type` and so many rows. It starts with no sides. */
Staging staging_create(const Emitter *emitter, FritType type, int64_t rows);

/* The inner loop, for people. */
const char *product_name(const Staging *staging);

/* The depth of one cooperative matrix. */
int matrix_depth(const FritTarget *target, FritType type);

/* Adds an operand over some of the domain's axes, with lines along whichever makes it direct. */
void staging_add_side(Emitter *emitter, Staging *staging, const char *name, const Term *term,
                      Axes across, Axes depth);

/* The chunks of shared memory that a side's tile takes. */
int staged_chunks(const Staging *staging, int side, SideTile tile);

/* Writes the sides' constants, the templates up to the product's own, and the fetch hooks. */
void emit_staging(Emitter *emitter, const Staging *staging, const SideTile *tiles);

#endif
