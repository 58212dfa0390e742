/* Numbers as bits: the bits of any element, and floats of 8 or 4 bits, which are held as bytes. */
#ifndef FRIT_OPERATORS_ENCODING_H
#define FRIT_OPERATORS_ENCODING_H

#include "frit/graph.h"

/* The same bits as another type of the same size. A NaN's other bits may change. */
FRIT_API FritValue frit_bit_cast(FritOperatorGraph *graph, FritValue x, FritType type);

/* Each is named by its bits of exponent and of fraction. */
typedef enum FritSmallFloat {
  FRIT_FLOAT_E4M3 = 0,    /* Up to 448. It has no infinity. */
  FRIT_FLOAT_E4M3_UZ = 1, /* Up to 240. It has no infinity, and NaN in place of -0. */
  FRIT_FLOAT_E5M2 = 2,    /* Up to 57344: the high byte of an f16. */
  FRIT_FLOAT_E5M2_UZ = 3, /* Up to 57344. It has no infinity, and NaN in place of -0. */
  FRIT_FLOAT_E2M1 = 4,    /* Up to 6, in the low half of a byte. NaN becomes -0. */
  FRIT_FLOAT_E8M0 = 5,    /* NaN, and the powers of two from 2^-127 to 2^127. It has no sign. */
} FritSmallFloat;

/* Which power of two a number becomes in FRIT_FLOAT_E8M0. The others round to nearest even. */
typedef enum FritPowerRounding {
  FRIT_POWER_UP = 0,
  FRIT_POWER_DOWN = 1,
  FRIT_POWER_NEAREST = 2, /* Ties go up. */
} FritPowerRounding;

typedef struct FritEncodeOptions {
  size_t size; /* sizeof(FritEncodeOptions) */
  /* A number out of range becomes infinity, or else NaN, if the format has that. By default it
   * becomes the nearest that is in range. */
  bool overflows;
  FritPowerRounding rounding;
} FritEncodeOptions;

#define FRIT_ENCODE_OPTIONS(...) \
  (&(FritEncodeOptions){.size = sizeof(FritEncodeOptions), __VA_ARGS__})

/* From floats, by way of f32, to a u8 for each. */
FRIT_API FritValue frit_encode(FritOperatorGraph *graph, FritValue x, FritSmallFloat format,
                               const FritEncodeOptions *options);

/* From u8 to the float `type`. */
FRIT_API FritValue frit_decode(FritOperatorGraph *graph, FritValue codes, FritSmallFloat format,
                               FritType type);

#endif
