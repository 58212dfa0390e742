/* Matrix products, of floats or integers. */
#ifndef FRIT_OPERATORS_PRODUCT_H
#define FRIT_OPERATORS_PRODUCT_H

#include "frit/graph.h"

/* NumPy's matmul: […, M, K] × […, K, N] → […, M, N]. The leading axes broadcast, and an operand of
 * rank 1 is a row on the left or a column on the right. */
FRIT_API FritValue frit_matmul(FritOperatorGraph *graph, FritValue a, FritValue b);

typedef struct FritGemmOptions {
  size_t size; /* sizeof(FritGemmOptions) */
  bool transpose_a;
  bool transpose_b;
} FritGemmOptions;

#define FRIT_GEMM_OPTIONS(...) (&(FritGemmOptions){.size = sizeof(FritGemmOptions), __VA_ARGS__})

/* alpha × a × b + beta × c, for matrices a and b. c broadcasts to the result, or is FRIT_NONE. */
FRIT_API FritValue frit_gemm(FritOperatorGraph *graph, FritValue a, FritValue b, FritValue c,
                             double alpha, double beta, const FritGemmOptions *options);

/* NumPy's einsum, such as "bhqd,bhkd->bhqk", with "..." and an optional result. The operands are
 * multiplied from left to right. */
FRIT_API FritValue frit_einsum(FritOperatorGraph *graph, const char *equation,
                               const FritValue *operands, size_t count);

/* […, M, M] floats → […]. The M steps of the elimination are unrolled, so M is at most 256. */
FRIT_API FritValue frit_determinant(FritOperatorGraph *graph, FritValue x);

#endif
