/* Between floats and the integers that stand for them: real = (integer - zero point) × scale. */
#ifndef FRIT_OPERATORS_QUANTIZATION_H
#define FRIT_OPERATORS_QUANTIZATION_H

#include "frit/graph.h"

/* A scale of one element serves the whole tensor. Otherwise it is a vector along `axis`, or with a
 * `block` it has the shape of x but for one element a block along `axis`. A zero point is laid out
 * likewise and has the integers' type, or is FRIT_NONE for zero. */
typedef struct FritQuantizeOptions {
  size_t size; /* sizeof(FritQuantizeOptions) */
  int64_t axis;
  int64_t block;
  int64_t bits; /* That quantizing saturates to. By default all of the type's. */
} FritQuantizeOptions;

#define FRIT_QUANTIZE_OPTIONS(...) \
  (&(FritQuantizeOptions){.size = sizeof(FritQuantizeOptions), __VA_ARGS__})

/* Rounds to nearest even and saturates, into an integer `type` of 8 or 16 bits. A float `type`
 * leaves both to `frit_encode`. */
FRIT_API FritValue frit_quantize(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                 FritValue zero_point, FritType type,
                                 const FritQuantizeOptions *options);

/* Integers of 2 or 4 `bits`, as FRIT_I8 or FRIT_U8, from the u8 tensor that they are packed in: in
 * row-major order, low bits first. Constants that a product or a gather reads stay packed. */
FRIT_API FritValue frit_unpack(FritOperatorGraph *graph, FritValue bytes, FritType type,
                               int64_t bits, FritInts extents);

/* x has integers, or floats from `frit_decode`. The result has the float `type`. */
FRIT_API FritValue frit_dequantize(FritOperatorGraph *graph, FritValue x, FritValue scale,
                                   FritValue zero_point, FritType type,
                                   const FritQuantizeOptions *options);

#endif
